//! Writes `level.gltf` and `level.bin` into `sample-assets/`.

mod architecture;
mod atlas;
mod blocks;
mod furnishing;
mod gltf;
mod materials;
mod props;
mod shapes;
#[cfg(test)]
mod tests;
mod vine;

use std::path::Path;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn files() -> [(&'static str, Vec<u8>); 2] {
    let mut document = gltf::Document::default();
    let mut children = Vec::new();
    for (name, patches) in architecture::lightmapped() {
        let mesh = document.mesh(name, &patches);
        children.push(document.node(serde_json::json!({"name": name, "mesh": mesh})));
    }
    let mut roots = vec![document.group("Architecture", children)];
    roots.extend(furnishing::furnish(&mut document));
    let (json, buffer) = document.finish("Cloister", roots, "level.bin");
    [("level.gltf", json.into_bytes()), ("level.bin", buffer)]
}

fn main() -> std::io::Result<()> {
    files().into_iter().try_for_each(|(name, bytes)| std::fs::write(Path::new(FOLDER).join(name), bytes))
}
