//! Finds the nodes whose meshes a renderer would not draw.

use super::collision::{godot, unreal};
use super::hierarchy::Hierarchy;
use super::json::Gltf;
use super::options::ImportOptions;

/// By node. Under `--collision`, proxies stand in for what is drawn, and nothing is hidden.
pub fn hidden(gltf: &Gltf, hierarchy: &Hierarchy, options: &ImportOptions) -> Vec<bool> {
    if options.collision.is_some() {
        return vec![false; gltf.nodes.len()];
    }
    let invisible =
        gltf.nodes.iter().map(|it| it.extensions.visibility.0.as_ref().is_ok_and(|it| it.visible == Some(false)));
    let (invisible, by_hint) = (hierarchy.subtrees(invisible.collect()), godot::undrawn(gltf, hierarchy));
    (0..gltf.nodes.len())
        .map(|node| invisible[node] || by_hint[node] || unreal::is_hull(gltf, hierarchy, node))
        .collect()
}
