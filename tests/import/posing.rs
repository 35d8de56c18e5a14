//! Morph targets and skins.

use glam::{DMat4, Mat4, Vec3};
use serde_json::json;

use crate::level::*;

#[test]
fn a_nodes_weights_override_its_meshs_and_equal_poses_share_a_mesh() {
    let weights = [json!(null), json!([0.5, 0]), json!([1, -1]), json!([1, -1]), json!([0, 0])];
    let mut level = Level::with_nodes(weights.iter().map(|weights| json!({"mesh": 0, "weights": weights})).collect());
    level.primitive()["targets"] = json!([
        {"POSITION": level.accessor(&[[0f32, 0., 2.]; 3], FLOAT, "VEC3")},
        {"POSITION": level.accessor(&[[4f32, 0., 0.]; 3], FLOAT, "VEC3")},
    ]);
    let scene = level.with("/meshes/0/weights", json!([0.5, 0])).scene();
    let (default, own) = (moved([0.0, 0.0, 1.0]), moved([-4.0, 0.0, 2.0]));
    assert_eq!(world_triangles(&scene), [default, default, own, own, TRIANGLE]);
    assert_eq!(scene.nodes.iter().map(|node| node.mesh.unwrap()).collect::<Vec<_>>(), [0, 0, 1, 1, 2]);
}

#[test]
fn an_rgb_morph_leaves_alpha_alone_and_colours_are_clamped() {
    let mut level = Level::triangle().with("/meshes/0/weights", json!([-1]));
    level.attribute("COLOR_0", &[[0.5f32; 4]; 3], FLOAT, "VEC4");
    level.primitive()["targets"] = json!([{"COLOR_0": level.accessor(&[[1f32, 0.25, -1.]; 3], FLOAT, "VEC3")}]);
    let scene = level.import(&with_surfaces()).unwrap();
    assert_eq!(scene.meshes[0].primitives[0].surface.colors, [[0.0, 0.25, 1.0, 0.5]; 3]);
}

/// Joint 0 moves by (0, 0, 4) and joint 1, through its inverse bind matrix, by (0, 8, 0).
pub fn skinned(weights: [[f32; 4]; 3]) -> Level {
    let mut level = Level::with_nodes(json!([
        {"name": "Guard", "mesh": 0, "skin": 0, "translation": [100, 0, 0]},
        {"translation": [0, 0, 4], "children": [2]},
        {"translation": [0, 8, 0]},
    ]));
    level.attribute("JOINTS_0", &[[0u8, 1, 200, 0]; 3], UNSIGNED_BYTE, "VEC4");
    level.attribute("WEIGHTS_0", &weights, FLOAT, "VEC4");
    let binds = [Mat4::IDENTITY, Mat4::from_translation(Vec3::new(0.0, 0.0, -4.0))].map(|it| it.to_cols_array());
    let binds = level.accessor(&binds, FLOAT, "MAT4");
    level.with("/skins", json!([{"joints": [1, 2], "inverseBindMatrices": binds}]))
}

pub const ON_FIRST_JOINT: [[f32; 4]; 3] = [[1.0, 0.0, 0.0, 0.0]; 3];

#[test]
fn joints_place_a_skinned_mesh_and_its_node_does_not() {
    let level = skinned([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.75, 0.25, 0.0, 0.0]]);
    assert_eq!(level.triangles(), [[[0.0, 0.0, 4.0], [1.0, 8.0, 0.0], [0.0, 3.0, 3.0]]]);
}

#[test]
fn weights_are_normalised_over_every_set() {
    let mut level = skinned([[0.375, 0.0, 0.0, 0.0]; 3]);
    level.attribute("JOINTS_1", &[[1u16, 0, 0, 0]; 3], UNSIGNED_SHORT, "VEC4");
    level.attribute("WEIGHTS_1", &[[0.125f32, 0., 0., 0.]; 3], FLOAT, "VEC4");
    assert_eq!(level.triangles(), [moved([0.0, 2.0, 3.0])]);
    assert_eq!(skinned([[0.0; 4]; 3]).triangles(), [moved([0.0, 0.0, 4.0])]);
}

#[test]
fn morphs_come_before_the_skin_which_also_turns_normals() {
    let mut level = skinned(ON_FIRST_JOINT).with("/nodes/1/scale", json!([4, 3, 1]));
    level.attribute("NORMAL", &[[0.6f32, 0.6, 0.]; 3], FLOAT, "VEC3");
    level.primitive()["targets"] = json!([{"POSITION": level.accessor(&[[1f32, 0., 0.]; 3], FLOAT, "VEC3")}]);
    let scene = level.with("/nodes/0/weights", json!([1])).import(&with_surfaces()).unwrap();
    assert_eq!(world_triangles(&scene), [[[4.0, 0.0, 4.0], [8.0, 0.0, 4.0], [4.0, 3.0, 4.0]]]);
    assert_eq!(scene.meshes[0].primitives[0].surface.normals, [[0.6, 0.8, 0.0]; 3]);
}

#[test]
fn a_mirrored_skinned_mesh_keeps_its_front() {
    let mut level = skinned(ON_FIRST_JOINT);
    let root = level.push("nodes", json!({"scale": [1, 1, -1], "children": [0, 1]}));
    let scene = level.with("/scenes/0/nodes", json!([root])).scene();
    assert_eq!(world_triangles(&scene), [moved([0.0, 0.0, -4.0])]);
    assert_eq!(DMat4::from_cols_array(&scene.nodes[0].transform).determinant(), -1.0);
}

#[test]
fn a_primitive_without_joints_stays_with_its_node() {
    let rigid = json!({"attributes": {"POSITION": 0}});
    let mut level = skinned(ON_FIRST_JOINT);
    level.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(rigid.clone());
    assert_eq!(level.triangles(), [moved([0.0, 0.0, 4.0]), moved([100.0, 0.0, 0.0])]);
    assert_eq!(level.with("/meshes/0/primitives", json!([rigid])).triangles(), [moved([100.0, 0.0, 0.0])]);
}

#[test]
fn a_broken_skin_is_named() {
    skinned([[0.0, 0.0, 1.0, 0.0]; 3]).assert_refused(&["Crate", "vertex 0", "joint 200"]);
    skinned(ON_FIRST_JOINT).with("/accessors/3/count", json!(1)).assert_refused(&["skin 0", "joint 1", "inverse bind"]);
    skinned(ON_FIRST_JOINT).with("/skins/0/joints/1", json!(9)).assert_refused(&["skin 0", "node 9"]);
    skinned(ON_FIRST_JOINT).with("/nodes/0/skin", json!(9)).assert_refused(&["Guard", "skin 9"]);
}
