//! Tells a level's collision geometry from the rest: by an engine's names, or as the glTF declares it.

mod box_tree;
pub mod godot;
mod hull;
mod mesh_bounds;
pub mod physics;
pub mod tessellate;
pub mod unreal;

use super::hierarchy::Hierarchy;
use super::json::Gltf;

/// gltfpack and others move a named node's mesh to an unnamed child, which then goes by its parent's name.
fn node_name<'a>(gltf: &'a Gltf, hierarchy: &Hierarchy, node: usize) -> &'a str {
    let holder = hierarchy.parent[node].map(|parent| &gltf.nodes[parent]).filter(|parent| parent.mesh.is_none());
    let own = gltf.nodes[node].name.as_deref().filter(|name| !name.is_empty());
    own.or_else(|| holder?.name.as_deref()).unwrap_or("").trim()
}

fn mesh_name(gltf: &Gltf, node: usize) -> &str {
    gltf.nodes[node].mesh.and_then(|mesh| gltf.meshes.get(mesh.0)?.name.as_deref()).unwrap_or("").trim()
}
