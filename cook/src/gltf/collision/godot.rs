//! Reads the hints in names as Godot's scene importer does (`resource_importer_scene.cpp`).

use super::{mesh_name, node_name};
use crate::gltf::hierarchy::Hierarchy;
use crate::gltf::json::Gltf;

/// Godot makes an underscore of each of these in a name, so Blender's `.001` is `_001` when it looks for a hint.
const UNDERSCORES: [char; 7] = ['_', '.', ':', '@', '/', '"', '%'];

/// What Godot makes of a node's mesh.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Nothing that collides.
    None,
    Static,
    /// A body that moves.
    Rigid,
}

/// By node.
pub fn roles(gltf: &Gltf, hierarchy: &Hierarchy) -> Vec<Role> {
    let names = Vec::from_iter((0..gltf.nodes.len()).map(|node| Hints::of(node_name(gltf, hierarchy, node))));
    let removed = hierarchy.subtrees(names.iter().map(|name| name.has(&["noimp"])).collect());
    let role = |(node, name): (usize, &Hints)| match () {
        () if removed[node] => Role::None,
        () if name.has(&["colonly", "convcolonly"]) => Role::Static,
        () if name.has(&["rigid"]) => Role::Rigid,
        () if name.has(&["col", "convcol"]) => Role::Static,
        // The mesh's name counts only where the node's has no hint.
        () if name.has(&["navmesh", "occ", "occonly", "vehicle", "wheel"]) => Role::None,
        () if Hints::of(mesh_name(gltf, node)).has(&["col", "convcol"]) => Role::Static,
        () => Role::None,
    };
    names.iter().enumerate().map(role).collect()
}

/// By node: whether Godot drops its mesh, or keeps it only as a collider, a navigation mesh or an occluder.
pub fn undrawn(gltf: &Gltf, hierarchy: &Hierarchy) -> Vec<bool> {
    let names = Vec::from_iter((0..gltf.nodes.len()).map(|node| Hints::of(node_name(gltf, hierarchy, node))));
    let removed = hierarchy.subtrees(names.iter().map(|name| name.has(&["noimp"])).collect());
    let is_proxy = |name: &Hints| name.has(&["colonly", "convcolonly", "navmesh", "occonly"]);
    names.iter().zip(removed).map(|(name, removed)| removed || is_proxy(name)).collect()
}

/// A name in lower case, without the numbers that tools add to a copy's.
struct Hints(String);

impl Hints {
    fn of(name: &str) -> Self {
        let is_numbering = |c: char| c.is_ascii_digit() || c <= ' ' || UNDERSCORES.contains(&c);
        Self(name.trim_end_matches(is_numbering).to_ascii_lowercase())
    }

    /// A hint ends the name, after `-` or `_`, or stands anywhere after `$`.
    fn has(&self, hints: &[&str]) -> bool {
        hints.iter().any(|hint| {
            self.0.strip_suffix(hint).is_some_and(|rest| rest.ends_with('-') || rest.ends_with(UNDERSCORES))
                || self.0.split('$').skip(1).any(|rest| rest.starts_with(hint))
        })
    }
}
