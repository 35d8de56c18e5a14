//! Writes small glTF levels, and reads triangles back out of a scene.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bvhcook::{Collision, Error, ImportOptions, Result, Scene};
pub use bvhcook_tests::folder::Folder;
pub use bvhcook_tests::oracle::world_triangles;
use bytemuck::Pod;
use glam::Vec3;
use serde_json::{Value, json};

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

pub const BYTE: u32 = 5120;
pub const UNSIGNED_BYTE: u32 = 5121;
pub const SHORT: u32 = 5122;
pub const UNSIGNED_SHORT: u32 = 5123;
pub const UNSIGNED_INT: u32 = 5125;
pub const FLOAT: u32 = 5126;

#[derive(Clone)]
pub struct Level {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Level {
    /// Node 0 "Box" places mesh 0 "Crate", whose one primitive takes its positions from accessor 0.
    pub fn of(positions: &[[f32; 3]]) -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"name": "Box", "mesh": 0}],
            "meshes": [{"name": "Crate", "primitives": [{"attributes": {"POSITION": 0}}]}],
        });
        let mut level = Self { json, buffer: Vec::new() };
        level.accessor(positions, FLOAT, "VEC3");
        level
    }

    pub fn triangle() -> Self {
        Self::of(&TRIANGLE)
    }

    /// The triangle's mesh under other nodes. Those that are no node's child make the scene.
    pub fn with_nodes(nodes: Value) -> Self {
        let list = nodes.as_array().unwrap();
        let children: Vec<_> = list.iter().filter_map(|node| node["children"].as_array()).flatten().collect();
        let roots: Vec<_> = (0..list.len()).filter(|&node| !children.contains(&&json!(node))).collect();
        Self::triangle().with("/scenes/0/nodes", json!(roots)).with("/nodes", nodes)
    }

    /// A root that places the triangle for each name.
    pub fn named(names: &[&str]) -> Self {
        Self::with_nodes(names.iter().map(|name| json!({"name": name, "mesh": 0})).collect())
    }

    /// Sets the value at a JSON pointer, making objects on the way.
    pub fn with(mut self, pointer: &str, value: Value) -> Self {
        let mut place = &mut self.json;
        for step in pointer.split('/').skip(1) {
            place = match step.parse::<usize>() {
                Ok(index) => &mut place[index],
                Err(_) => &mut place[step],
            };
        }
        *place = value;
        self
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn push(&mut self, array: &str, object: Value) -> usize {
        let array = self.json.as_object_mut().unwrap().entry(array).or_insert(json!([])).as_array_mut().unwrap();
        array.push(object);
        array.len() - 1
    }

    pub fn view<T: Pod>(&mut self, data: &[T]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": size_of_val(data)});
        self.buffer.extend(bytemuck::cast_slice(data));
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.buffer.len()}]);
        self.push("bufferViews", view)
    }

    pub fn accessor<T: Pod>(&mut self, elements: &[T], component: u32, shape: &str) -> usize {
        let view = self.view(elements);
        let accessor = json!({"bufferView": view, "componentType": component, "count": elements.len(), "type": shape});
        self.push("accessors", accessor)
    }

    pub fn attribute<T: Pod>(&mut self, name: &str, elements: &[T], component: u32, shape: &str) -> &mut Value {
        let accessor = self.accessor(elements, component, shape);
        self.primitive()["attributes"][name] = json!(accessor);
        &mut self.json["accessors"][accessor]
    }

    pub fn indexed(mut self, indices: &[u32]) -> Self {
        self.primitive()["indices"] = json!(self.accessor(indices, UNSIGNED_INT, "SCALAR"));
        self
    }

    /// A `.gltf` whose buffer is at `uri`.
    pub fn gltf_at(&self, uri: &str) -> String {
        self.clone().with("/buffers/0/uri", json!(uri)).json.to_string()
    }

    pub fn gltf(&self) -> String {
        self.gltf_at(&format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&self.buffer)))
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        glb(&[(b"JSON", &json), (b"BIN\0", &self.buffer)])
    }

    pub fn import(&self, options: &ImportOptions) -> Result<Scene> {
        import_bytes(&self.glb(), options)
    }

    pub fn scene(&self) -> Scene {
        self.import(&ImportOptions::default()).unwrap()
    }

    pub fn triangles(&self) -> Vec<[[f32; 3]; 3]> {
        world_triangles(&self.scene())
    }

    #[track_caller]
    pub fn assert_refused(&self, mentions: &[&str]) {
        assert_refused(self.import(&ImportOptions::default()), mentions);
    }
}

pub fn glb(chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let chunk = |(kind, data): &(&[u8; 4], &[u8])| [&(data.len() as u32).to_le_bytes(), *kind, *data].concat();
    let body: Vec<u8> = chunks.iter().flat_map(chunk).collect();
    [b"glTF", &2u32.to_le_bytes(), &(body.len() as u32 + 12).to_le_bytes(), &body[..]].concat()
}

pub fn import_bytes(bytes: &[u8], options: &ImportOptions) -> Result<Scene> {
    // `tests/fuzz/run` starts from the levels that these tests make.
    if let Some(seeds) = std::env::var_os("BVHCOOK_FUZZ_SEEDS") {
        let name = format!("{:016x}.glb", bvhcook_format::checksum(bytes));
        std::fs::write(std::path::Path::new(&seeds).join(name), bytes).unwrap();
    }
    bvhcook::import(Folder::new().write("level.gltf", bytes).path("level.gltf"), options)
}

/// The fault must be one of input, and name the file.
#[track_caller]
pub fn assert_refused(result: Result<Scene>, mentions: &[&str]) {
    let Err(Error::Input(message)) = result else { panic!("not refused for {mentions:?}: {:?}", result.err()) };
    for words in mentions.iter().chain(&["level.gltf"]) {
        assert!(message.contains(words), "{message:?} does not mention {words:?}");
    }
}

pub fn moved(offset: [f32; 3]) -> [[f32; 3]; 3] {
    TRIANGLE.map(|corner| (Vec3::from(corner) + Vec3::from(offset)).into())
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

pub fn with_surfaces() -> ImportOptions {
    ImportOptions { surfaces: true, ..ImportOptions::default() }
}

/// The nodes that place a mesh.
pub fn kept(level: &Level, options: &ImportOptions) -> Vec<usize> {
    let nodes = level.import(options).unwrap().nodes;
    (0..nodes.len()).filter(|&node| nodes[node].mesh.is_some()).collect()
}

pub fn collision(engine: Collision) -> ImportOptions {
    ImportOptions { collision: Some(engine), ..ImportOptions::default() }
}
