//! Refuses scenes that cannot be cooked.

use bvhcook_format::MAX_COORDINATE;
use bvhcook_format::surfaces::Texture;
use rayon::prelude::*;

use crate::scene::{Material, Pixels, Primitive};
use crate::{Error, Options, Result, Scene, memory};

/// Keeps every index of the builder and of the format in range.
pub const MOST_STORED: u64 = 500_000_000;
/// The most memory that a placement takes during a cook.
pub const PLACEMENT_BYTES: u64 = 800;

fn describe(kind: &str, index: usize, name: Option<&String>) -> String {
    name.map_or_else(|| format!("{kind} {index}"), |name| format!("{kind} {index} {name:?}"))
}

/// An error about a node.
pub fn at_node(scene: &Scene, index: u32, cause: &str) -> Error {
    let name = scene.nodes.get(index as usize).and_then(|node| node.name.as_ref());
    Error::Input(format!("{}: {cause}", describe("node", index as usize, name)))
}

/// An importer makes only sound scenes, but one built in memory can be anything.
pub fn scene(scene: &Scene) -> Result<()> {
    if scene.layers.len() > 31 {
        return Err(Error::Input(format!("{} layers are more than the limit of 32", scene.layers.len() + 1)));
    }
    let beyond = |index: Option<u32>, count: usize| index.is_some_and(|index| index as usize >= count);
    for (node, index) in scene.nodes.iter().zip(0..) {
        if beyond(node.mesh, scene.meshes.len()) || beyond(node.parent.max(node.part), scene.nodes.len()) {
            return Err(at_node(scene, index, "its mesh, parent or part does not exist"));
        }
        let mut numbers = node.instances.iter().flatten().chain([&node.transform]).flatten();
        if node.mesh.is_some() && !numbers.all(|number| number.is_finite()) {
            return Err(at_node(scene, index, "its transform is not finite"));
        }
    }
    let lacks_image = |material: &Material| beyond(material.texture.map(|it| it.image), scene.images.len());
    if let Some(index) = scene.materials.iter().position(lacks_image) {
        let material = describe("material", index, scene.materials[index].name.as_ref());
        return Err(Error::Input(format!("{material}: its image does not exist")));
    }
    if let Some(index) = scene.images.iter().position(|it| !(it.alpha.iter().all(fits) && it.color.iter().all(fits))) {
        return Err(Error::Input(format!("image {index}: its size is out of range, or is not that of its values")));
    }
    let fault = scene.meshes.par_iter().enumerate().find_map_first(|(index, mesh)| {
        mesh.primitives.iter().find_map(|primitive| {
            let missing =
                beyond(primitive.material, scene.materials.len()).then(|| "its material does not exist".into());
            let cause = missing.or_else(|| fault_of(primitive))?;
            Some(format!("{}, primitive {}: {cause}", describe("mesh", index, mesh.name.as_ref()), primitive.index))
        })
    });
    fault.map_or(Ok(()), |fault| Err(Error::Input(fault)))
}

fn fits<T>(Pixels { size, values }: &Pixels<T>) -> bool {
    size.iter().all(|side| (1..=Texture::MAX_SIDE).contains(side)) && values.len() == (size[0] * size[1]) as usize
}

fn fault_of(Primitive { positions, triangles, surface, .. }: &Primitive) -> Option<String> {
    let vertices = positions.len();
    if let Some(at) = positions.as_flattened().iter().position(|coordinate| !coordinate.is_finite()) {
        return Some(format!("vertex {} is not finite", at / 3));
    }
    if let Some(at) = triangles.as_flattened().iter().position(|&vertex| vertex as usize >= vertices) {
        return Some(format!("triangle {} uses vertex {}, of {vertices}", at / 3, triangles.as_flattened()[at]));
    }
    let lengths = [
        surface.normals.len(),
        surface.uvs[0].len(),
        surface.uvs[1].len(),
        surface.colors.len(),
        surface.texture_uvs.len(),
    ];
    let ragged = lengths.iter().any(|&length| length != 0 && length != vertices);
    ragged.then(|| "its attributes differ in length".into())
}

/// A sparse mesh is many pieces, and each of its instances places them all. A placement counts as a stored triangle.
pub fn placements(count: u64, options: &Options) -> Result<()> {
    match options.max_triangles.min(MOST_STORED) {
        limit if count <= limit => memory::require(count * PLACEMENT_BYTES, options.max_memory, "use --exclude"),
        limit => Err(Error::Input(format!(
            "its instances would place {count} pieces, past the limit of {limit}: raise --max-triangles"
        ))),
    }
}

/// Refuses points that a node has put too far out.
pub fn within_reach(scene: &Scene, node: u32, points: &[[f32; 3]]) -> Result<()> {
    match points.as_flattened().iter().find(|coordinate| !(..=MAX_COORDINATE).contains(&coordinate.abs())) {
        None => Ok(()),
        Some(far) => {
            Err(at_node(scene, node, &format!("it has a vertex at {far:e}, past the limit of {MAX_COORDINATE:.2e}")))
        }
    }
}
