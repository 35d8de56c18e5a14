//! Says where a level has more to its geometry than is cooked, and what to do about it.

use super::collision::physics::{PLANE_REACH, has_collider};
use super::fault::some_nodes;
use super::hierarchy::Hierarchy;
use super::json::Gltf;
use super::select::Selection;
use crate::Scene;

/// Early drafts of `KHR_physics_rigid_bodies`.
const UNREAD_PHYSICS: [&str; 3] = ["KHR_rigid_bodies", "MSFT_rigid_bodies", "MSFT_RigidBodies"];

pub fn passed_over(gltf: &Gltf, hierarchy: &Hierarchy, selection: &Selection, scene: &Scene) -> Vec<String> {
    let nodes = |test: &dyn Fn(usize) -> bool| some_nodes(gltf, (0..gltf.nodes.len()).filter(|&node| test(node)));
    let has_triangles =
        |node: usize| scene.nodes[node].mesh.is_some_and(|it| !scene.meshes[it as usize].primitives.is_empty());
    let mut warnings = Vec::new();
    match &selection.colliders {
        None => warnings.extend(nodes(&|node| has_collider(gltf, hierarchy, node)).map(|nodes| {
            format!("the colliders of {nodes} are passed over: --collision gltf cooks them in place of the meshes")
        })),
        Some(colliders) => {
            let endless = some_nodes(gltf, colliders.endless.iter().copied().filter(|&node| selection.kept[node]));
            warnings.extend(endless.map(|nodes| {
                format!("the endless plane of {nodes} is cooked {PLANE_REACH} m each way: give it `sizeX` and `sizeZ`")
            }));
            warnings.extend(nodes(&|node| selection.kept[node] && !has_triangles(node)).map(|nodes| {
                format!("the collider of {nodes} has no triangles: give it a size, or a mesh of triangles")
            }));
        }
    }
    let used = gltf.extensions_used.0.iter().flatten().filter(|name| UNREAD_PHYSICS.contains(&name.as_str()));
    warnings.extend(
        used.map(|name| format!("the colliders of {name} are passed over: export them as KHR_physics_rigid_bodies")),
    );

    let center = gltf.extensions.0.iter().filter_map(|root| root.relative_to_center["center"].as_array()).flatten();
    let center = Vec::from_iter(center.take(3).map(|number| number.as_f64().unwrap_or_default()));
    if center.iter().any(|&number| number != 0.0) {
        warnings.push(format!(
            "CESIUM_RTC puts the level at {center:?}, and is passed over: take that point off positions before a \
             query, or make it a root node's translation and cook with --origin"
        ));
    }
    warnings
        .extend(nodes(&|node| hierarchy.in_scene[node] && gltf.nodes[node].external_asset.is_some()).map(|nodes| {
        format!(
            "the external assets (`externalAsset`) of {nodes} are passed over: export the level as one file, or cook \
             each asset by itself"
        )
    }));
    warnings.extend(selection.empty_parts(gltf, has_triangles));
    warnings
}
