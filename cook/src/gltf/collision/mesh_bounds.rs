//! Says roughly where a node puts its mesh, without decoding the mesh.

use std::collections::HashMap;

use bvhcook_format::checksum;
use glam::{DMat4, DVec3};

use crate::bounds::Box3;
use crate::gltf::fault::{Fallible, find};
use crate::gltf::hierarchy::Hierarchy;
use crate::gltf::json::{Int, Primitive};
use crate::gltf::primitive::Declared;
use crate::gltf::storage::{SCALAR, Storage, VEC3};
use crate::gltf::transform;
use crate::scene::IDENTITY;

/// The most corners of a primitive that are looked at.
const SAMPLE: usize = 4096;

/// Where one placement of a mesh is, in the world.
#[derive(Clone, Copy)]
pub struct PlacedMesh {
    pub bounds: Box3,
    /// A digest of its matrix. `None` for the identity, which any mesh has once its transform is applied.
    pub pose: Option<u64>,
}

impl PlacedMesh {
    fn new(local: Box3, matrix: DMat4) -> Self {
        let rounded = matrix.to_cols_array().map(|value| value as f32 + 0.0);
        let pose = (matrix != DMat4::IDENTITY).then(|| checksum(bytemuck::bytes_of(&rounded)));
        Self { bounds: local.moved(&matrix), pose }
    }
}

pub struct MeshBounds<'a> {
    storage: &'a Storage<'a>,
    hierarchy: &'a Hierarchy,
    of_mesh: HashMap<Int, Box3>,
    /// How many more instances may be expanded.
    room: u64,
}

impl<'a> MeshBounds<'a> {
    pub fn new(storage: &'a Storage<'a>, hierarchy: &'a Hierarchy, room: u64) -> Self {
        Self { storage, hierarchy, of_mesh: HashMap::new(), room }
    }

    /// Each placement that has any size. What is broken has none; if it is kept, it is refused.
    pub fn placements(&mut self, index: usize) -> Vec<PlacedMesh> {
        let (storage, node) = (self.storage, &self.storage.gltf.nodes[index]);
        let count = transform::instance_count(storage.gltf, node).ok().flatten().unwrap_or(0);
        let Some(room) = self.room.checked_sub(count as u64) else { return Vec::new() };
        self.room = room;
        let (Some(mesh), Ok(instances)) = (node.mesh, transform::instances(storage, node)) else { return Vec::new() };
        let local = *self.of_mesh.entry(mesh).or_insert_with(|| {
            let primitives = storage.gltf.meshes.get(mesh.0).into_iter().flat_map(|mesh| &mesh.primitives);
            primitives.filter_map(|primitive| of_primitive(storage, primitive).ok()).fold(Box3::EMPTY, Box3::union)
        });
        let to_world = |instance| self.hierarchy.world[index] * DMat4::from_cols_array(instance);
        let placed = instances.as_deref().unwrap_or(&[IDENTITY]).iter().map(|it| PlacedMesh::new(local, to_world(it)));
        placed.filter(|it| it.bounds.size().max_element() > 0.0).collect()
    }
}

/// The corners themselves where they can be read in place: `min` and `max` may be missing, or a shared accessor's.
fn of_primitive(storage: &Storage, primitive: &Primitive) -> Fallible<Box3> {
    if Declared::of(storage.gltf, primitive)?.is_none() {
        return Ok(Box3::EMPTY);
    }
    let positions = primitive.attributes["POSITION"];
    if primitive.extensions.draco.is_some() {
        let accessor = find(&storage.gltf.accessors, positions)?;
        return Ok(Box3::of_points(
            [*accessor.min.get()?, *accessor.max.get()?].into_iter().flatten().map(DVec3::from),
        ));
    }
    let positions = storage.accessor(positions, &[VEC3])?;
    let indices = primitive.indices.map(|indices| storage.accessor(indices, &[SCALAR])).transpose()?;
    let corners = indices.as_ref().map_or(positions.count, |indices| indices.count);
    let sample = (0..corners).step_by(corners.div_ceil(SAMPLE).max(1));
    let vertices = sample.map(|corner| indices.as_ref().map_or(corner, |indices| indices.get::<1>(corner)[0] as usize));
    Ok(Box3::of_points(vertices.filter(|&vertex| vertex < positions.count).map(|vertex| positions.get(vertex).into())))
}
