//! Scenes, transforms, instances and levels of detail.

use bvhcook::ImportOptions;
use serde_json::{Value, json};

use crate::level::*;

const QUARTER_TURN_ABOUT_Z: [f32; 4] = [0.0, 0.0, std::f32::consts::FRAC_1_SQRT_2, std::f32::consts::FRAC_1_SQRT_2];

#[test]
fn transforms_scale_then_turn_then_move_from_child_to_parent() {
    let level = Level::with_nodes(json!([
        {"mesh": 0, "translation": [1, 0, 0], "rotation": QUARTER_TURN_ABOUT_Z, "scale": [2, 3, 1]},
        {"children": [0], "matrix": [10, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1]},
    ]));
    assert_eq!(level.triangles(), [[[10.0, 0.0, 5.0], [10.0, 2.0, 5.0], [-20.0, 0.0, 5.0]]]);
    assert_eq!(level.scene().nodes[0].parent, Some(1));
}

#[test]
fn a_rounded_quarter_turn_is_exact() {
    let level = Level::triangle().with("/nodes/0/rotation", json!([0, 0, 0.707, 0.707]));
    assert_eq!(level.triangles(), [[[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0]]]);
}

#[test]
fn large_offsets_cancel_in_double_precision() {
    let nodes = json!([{"children": [1], "translation": [1e9, 0, 0]}, {"mesh": 0, "translation": [0.25 - 1e9, 0, 0]}]);
    assert_eq!(Level::with_nodes(nodes).triangles(), [moved([0.25, 0.0, 0.0])]);
}

#[test]
fn a_chain_of_a_hundred_thousand_nodes_shares_one_mesh() {
    const NODES: usize = 100_000;
    // Children come before their parents, so that no node's parent is known when it is met.
    let node =
        |index: usize| json!({"mesh": 0, "translation": [0, 0, 1], "children": Vec::from_iter(index.checked_sub(1))});
    let level = Level::triangle().with("/nodes", (0..NODES).map(node).collect());
    let scene = level.with("/scenes/0/nodes", json!([NODES - 1])).scene();
    assert_eq!(scene.meshes.len(), 1);
    let triangles = world_triangles(&scene);
    assert_eq!((triangles.len(), triangles[0]), (NODES, moved([0.0, 0.0, NODES as f32])));
}

#[test]
fn the_scene_is_the_chosen_one_else_the_default_else_the_first() {
    let scenes = json!([{"name": "Attic", "nodes": [0]}, {"name": "Cellar", "nodes": [1]}, {"name": "Attic"}]);
    let level = Level::named(&["a", "b"]).with("/scenes", scenes);
    let import = |level: &Level, scene: Option<&str>| {
        level.import(&ImportOptions { scene: scene.map(String::from), ..ImportOptions::default() })
    };
    let placed = |level: &Level, scene| -> Vec<_> {
        import(level, scene).unwrap().nodes.iter().map(|node| node.mesh.is_some()).collect()
    };
    assert_eq!(placed(&level, None), [true, false]);
    assert_eq!(placed(&level.clone().with("/scene", json!(1)), None), [false, true]);
    assert_eq!(placed(&level, Some("Cellar")), [false, true]);
    assert_eq!(placed(&level, Some("2")), [false, false]);
    assert_eq!(placed(&level.clone().with("/scenes", Value::Null), None), [true, true]);
    assert_refused(import(&level, Some("Roof")), &["Roof", "Attic", "Cellar"]);
    assert_refused(import(&level, Some("3")), &["3 scenes"]);
    assert_refused(import(&level, Some("Attic")), &["scenes 0 and 2"]);
}

#[test]
fn a_node_listed_twice_is_placed_once() {
    let level = Level::with_nodes(json!([{"children": [1, 1], "translation": [0, 0, 2]}, {"mesh": 0}]));
    assert_eq!(level.with("/scenes/0/nodes", json!([0, 1, 0])).triangles(), [moved([0.0, 0.0, 2.0])]);
}

#[test]
fn nodes_that_are_no_tree_are_named() {
    let cycle = json!([{"mesh": 0}, {"name": "Loop", "children": [2]}, {"children": [1]}]);
    Level::with_nodes(cycle).assert_refused(&["node 1 \"Loop\"", "cycle"]);
    Level::with_nodes(json!([{"children": [0]}])).assert_refused(&["node 0", "cycle"]);
    let shared = json!([{"name": "Left", "children": [2]}, {"name": "Right", "children": [2]}, {"name": "Shared"}]);
    Level::with_nodes(shared).assert_refused(&["Left", "Right", "node 2 \"Shared\""]);
    let adopted = Level::with_nodes(json!([{"children": [1]}, {"mesh": 0}])).with("/scenes/0/nodes", json!([1]));
    adopted.assert_refused(&["scene 0", "node 1", "child of node 0"]);
}

#[test]
fn only_the_finest_level_of_detail_is_placed_and_hidden_nodes_are_kept() {
    let extensions = json!({"MSFT_lod": {"ids": [1]}, "KHR_node_visibility": {"visible": false}});
    let nodes =
        json!([{"mesh": 0, "extensions": extensions}, {"children": [2]}, {"mesh": 0, "translation": [5, 0, 0]}]);
    assert_eq!(Level::with_nodes(nodes).triangles(), [TRIANGLE]);
}

#[test]
fn instances_apply_before_their_node_and_not_to_its_children() {
    let nodes = json!([{"name": "Grass", "mesh": 0, "scale": [1, 1, 10], "children": [1]}, {"mesh": 0}]);
    let mut level = Level::with_nodes(nodes);
    let attributes = json!({
        "TRANSLATION": level.accessor(&[[0f32, 0., 1.], [0., 0., 2.]], FLOAT, "VEC3"),
        "ROTATION": level.accessor(&[[0i8, 0, 0, 127], [0, 0, 90, 90]], BYTE, "VEC4"),
        "SCALE": level.accessor(&[[1f32; 3], [2., 3., 1.]], FLOAT, "VEC3"),
    });
    let level = level
        .with("/accessors/2/normalized", json!(true))
        .with("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes", attributes);
    let turned = [[0.0, 0.0, 20.0], [0.0, 2.0, 20.0], [-3.0, 0.0, 20.0]];
    assert_eq!(level.triangles(), [moved([0.0, 0.0, 10.0]), turned, TRIANGLE]);
    level.with("/accessors/3/count", json!(1)).assert_refused(&["Grass", "2 of ROTATION", "1 of SCALE"]);
}

#[test]
fn extras_lose_only_their_layout() {
    let extras = r#"{ "z": 18446744073709551617,
        "a": [ "two  words \" \\", 1.50 ] }"#;
    let text = Level::triangle().with("/nodes/0/extras", json!("EXTRAS")).gltf().replace("\"EXTRAS\"", extras);
    let scene = import_bytes(text.as_bytes(), &ImportOptions::default()).unwrap();
    assert_eq!(scene.nodes[0].extras.as_deref(), Some(r#"{"z":18446744073709551617,"a":["two  words \" \\",1.50]}"#));
}
