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
mod warnings;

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
use mesh_list::{MeshList, Quota};
use select::Selection;
use storage::Storage;

/// Reads a `.gltf` or `.glb` file. Meshes are decoded on the current rayon pool.
pub fn import(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Scene> {
    Ok(import_with_files(path.as_ref(), options, None)?.0)
}

/// Also gives the level's file and those of all its buffers. With the options of the `cook` that will follow, it
/// refuses a level that is too large for that before it decodes any.
pub(crate) fn import_with_files(
    path: &Path,
    options: &ImportOptions,
    cook: Option<&Options>,
) -> Result<(Scene, Inputs)> {
    options.check()?;
    let (gltf, buffers) = read(path, options.asset_root.as_deref())?;
    let scene = assemble(&gltf, &buffers, options, cook).map_err(|error| error.in_file(path))?;
    Ok((Scene { sources: buffers.sources, import_options: options.record(), ..scene }, buffers.inputs))
}

/// The files that [`import`] reads for this level, whatever its filters. No geometry is decoded.
pub fn source_files(path: impl AsRef<Path>, asset_root: Option<&Path>) -> Result<Vec<SourceFile>> {
    Ok(read(path.as_ref(), asset_root)?.1.sources)
}

fn read(path: &Path, asset_root: Option<&Path>) -> Result<(Gltf, Buffers)> {
    let file = std::fs::read(path).map_err(Error::io("cannot read", path))?;
    let (text, binary_chunk) = container::split(&file).map_err(fault::in_file(path))?;
    let mut gltf = document::parse(text).map_err(fault::in_file(path))?;
    let buffers = Buffers::load(&mut gltf, path, file, binary_chunk, asset_root)?;
    Ok((gltf, buffers))
}

fn assemble(gltf: &Gltf, buffers: &Buffers, options: &ImportOptions, cook: Option<&Options>) -> Result<Scene> {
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
    let list = MeshList::new(gltf, &selection, quota, options.surfaces).map_err(Error::Input)?;
    match cook {
        Some(cook) => drop(footprint::admit(&list.counts, layers.names.len() + 1, list.held_bytes, cook)?),
        None => require_memory(list.held_bytes)?,
    }

    let decode = || {
        let assembly = Assembly::new(&storage, &hierarchy, &list)?;
        let mut scene = Scene {
            meshes: assembly.meshes(options)?,
            nodes: assembly.nodes(&selection, &layers.of_node)?,
            materials: gltf.materials.iter().zip(layers.of_material).map(material::convert).collect(),
            layers: layers.names,
            skipped_primitives: list.skipped_primitives,
            notes: selection.notes.clone(),
            ..Scene::default()
        };
        mesh_list::check_decoded(&scene, &options.limits)?;
        scene.notes.warnings.extend(warnings::passed_over(gltf, &hierarchy, &selection, &scene));
        Ok(scene)
    };
    decode().map_err(Error::Input)
}
