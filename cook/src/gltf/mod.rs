//! Reads a glTF level into a [`Scene`].

mod accessor;
mod assemble;
mod buffers;
mod collision;
mod container;
mod document;
mod draco;
mod fault;
mod hierarchy;
mod image;
mod images;
mod json;
mod layers;
mod material;
mod mesh_list;
mod meshopt;
mod names;
mod options;
mod pose;
mod primitive;
mod select;
mod storage;
mod transform;
mod uri;
mod vertices;
mod visibility;
mod warnings;

use std::collections::HashSet;
use std::path::Path;

pub use options::{Collision, ImportOptions, LayerRule, Limits};

use crate::pack::footprint;
use crate::scene::{Matrix, Scene, SourceFile};
use crate::{Error, Inputs, Options, Result, memory};
use assemble::Assembly;
use buffers::Buffers;
use collision::unreal;
use hierarchy::Hierarchy;
use json::Gltf;
use material::Materials;
use mesh_list::{MeshList, Quota};
use select::Selection;
use storage::Storage;

/// Reads a `.gltf` or `.glb` file. Meshes are decoded on the current rayon pool.
pub fn import(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Scene> {
    Ok(import_with_files(path.as_ref(), options, None)?.0)
}

/// Also gives the level's file and those of all its buffers and images. With the options of the `cook` that will follow, it
/// refuses a level that is too large for that before it decodes any.
pub(crate) fn import_with_files(
    path: &Path,
    options: &ImportOptions,
    cook: Option<&Options>,
) -> Result<(Scene, Inputs)> {
    options.check()?;
    let (gltf, mut buffers) = read(path, options.asset_root.as_deref())?;
    let scene = assemble(&gltf, &mut buffers, options, cook).map_err(|error| error.in_file(path))?;
    Ok((Scene { sources: buffers.sources, import_options: options.record(), ..scene }, buffers.inputs))
}

/// The files that [`import`] reads for this level, whatever its filters, besides images. No geometry is decoded.
pub fn source_files(path: impl AsRef<Path>, asset_root: Option<&Path>) -> Result<Vec<SourceFile>> {
    source_files_with(path.as_ref(), asset_root, [])
}

/// Also those of these URIs that are the level's images or the buffers of those. No other is opened.
pub(crate) fn source_files_with<'a>(
    path: &Path,
    asset_root: Option<&Path>,
    uris: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<SourceFile>> {
    let (gltf, mut buffers) = read(path, asset_root)?;
    let of_images = gltf.images.0.iter().flatten().map(|image| &image.uri);
    let mut unread: HashSet<&str> =
        of_images.chain(gltf.buffers.iter().map(|it| &it.uri)).flatten().map(|it| &**it).collect();
    for uri in uris.into_iter().filter(|uri| unread.remove(uri)) {
        buffers.fetch(uri, "an image").map_err(|error| error.in_file(path))?;
    }
    Ok(buffers.sources)
}

fn read(path: &Path, asset_root: Option<&Path>) -> Result<(Gltf, Buffers)> {
    let file = std::fs::read(path).map_err(Error::io("cannot read", path))?;
    let (text, binary_chunk) = container::split(&file).map_err(fault::in_file(path))?;
    let mut gltf = document::parse(text).map_err(fault::in_file(path))?;
    let buffers =
        Buffers::load(&mut gltf, path, file, binary_chunk, asset_root).map_err(|error| error.in_file(path))?;
    Ok((gltf, buffers))
}

fn assemble(gltf: &Gltf, buffers: &mut Buffers, options: &ImportOptions, cook: Option<&Options>) -> Result<Scene> {
    let (storage, mut quota) = (Storage::new(gltf, buffers), Quota::new(&options.limits));
    let hierarchy = Hierarchy::new(gltf, options.scene.as_deref()).map_err(Error::Input)?;
    quota.charge_storage(gltf).map_err(Error::Input)?;
    let require_memory = |bytes| memory::require(bytes, cook.and_then(|it| it.max_memory), "use a smaller level");

    let mut pairs = None;
    if options.collision == Some(Collision::Unreal) {
        // Pairing expands instances and buffer views before there is a list.
        let room = options.limits.decoded_bytes / size_of::<Matrix>() as u64;
        let instances = gltf.nodes.iter().filter_map(|node| transform::instance_count(gltf, node).ok()?);
        let instances = instances.map(|count| count as u64).filter(|&count| count <= room).fold(0, u64::saturating_add);
        let needed = instances.min(room).saturating_mul(unreal::PLACEMENT_BYTES);
        require_memory(needed.saturating_add(quota.bytes.used as u64))?;
        pairs = Some(unreal::Pairs::find(&storage, &hierarchy, room));
    }
    let selection = Selection::new(gltf, &hierarchy, pairs, options).map_err(Error::Input)?;
    let layers = layers::assign(gltf, &hierarchy, &selection, options).map_err(Error::Input)?;
    let materials = Materials::new(gltf, options).map_err(Error::Input)?;
    let list = MeshList::new(gltf, &selection, quota, options.surface_bytes()).map_err(Error::Input)?;
    match cook {
        Some(cook) => drop(footprint::admit(&list.counts, layers.names.len() + 1, list.held_bytes, cook)?),
        None => require_memory(list.held_bytes)?,
    }

    let decode = || {
        let assembly = Assembly::new(&storage, &hierarchy, &list)?;
        let meshes = assembly.meshes(&materials, options)?;
        let used: HashSet<u32> = meshes.iter().flat_map(|mesh| &mesh.primitives).filter_map(|it| it.material).collect();
        let material = |(index, layers)| materials.convert(index, layers, used.contains(&(index as u32)));
        let hidden = visibility::hidden(gltf, &hierarchy, options);
        let mut scene = Scene {
            meshes,
            mesh_extras: assembly.mesh_extras(),
            nodes: assembly.nodes(&selection, &layers.of_node, &hidden)?,
            materials: layers.of_material.into_iter().enumerate().map(material).collect::<Result<_, _>>()?,
            layers: layers.names,
            skipped_primitives: list.skipped_primitives,
            notes: selection.notes.clone(),
            ..Scene::default()
        };
        mesh_list::check_decoded(&scene, &options.limits)?;
        scene.notes.warnings.extend(warnings::passed_over(gltf, &hierarchy, &selection, &scene));
        Ok(scene)
    };
    let scene = decode().map_err(Error::Input)?;
    drop(storage);
    Ok(Scene {
        images: images::read(gltf, buffers, &scene.materials, options, list.held_bytes, require_memory)?,
        ..scene
    })
}
