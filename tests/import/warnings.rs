//! What a cook passes over: aloud where it changes geometry, and without a word where it does not.

use bvhcook::{Collision, ImportOptions};
use bvhcook_tests::folder::Outcome;
use serde_json::json;

use crate::level::*;
use crate::posing;

#[test]
fn a_centre_and_external_assets_are_named_with_a_remedy() {
    let centred = |center| Level::triangle().with("/extensions/CESIUM_RTC/center", center).scene().notes.warnings;
    assert!(centred(json!([1000, 0, 0]))[0].starts_with("CESIUM_RTC puts the level at [1000.0, 0.0, 0.0]"));
    assert!(centred(json!([0, 0, 0])).is_empty());
    let level = Level::with_nodes(json!([{"mesh": 0}, {"name": "House", "externalAsset": 0}]));
    let warnings = level.with("/asset/version", json!("2.1")).scene().notes.warnings;
    assert!(warnings[0].contains("external assets") && warnings[0].contains("node 1 \"House\""), "{warnings:?}");
}

#[test]
fn a_part_without_triangles_is_named() {
    let level = Level::named(&["Door", "Door-colonly", "Gate_LOD0", "Gate_LOD1", "UCX_Gate"]);
    let warnings = |rules, glob| {
        level.import(&ImportOptions { separate: strings(&[glob]), ..collision(rules) }).unwrap().notes.warnings.concat()
    };
    assert!(warnings(Collision::Godot, "Door*").starts_with("--separate makes no part of node 0 \"Door\", for"));
    assert_eq!(warnings(Collision::Unreal, "Gate*"), "");
}

#[test]
fn required_metadata_loads() {
    let required =
        json!(["EXT_mesh_features", "EXT_structural_metadata", "EXT_instance_features", "GODOT_single_root"]);
    let scene = Level::triangle().with("/extensionsRequired", required).scene();
    assert_eq!((world_triangles(&scene), scene.notes.warnings), (vec![TRIANGLE], vec![]));
}

#[test]
fn a_broken_transform_matters_only_where_it_places_something() {
    for (member, value) in [("matrix", json!(vec![0; 16])), ("matrix", json!([1])), ("scale", json!([null, 1, 1]))] {
        let level = Level::with_nodes(json!([{"mesh": 0}, {"name": "Camera", "children": [2], member: value}, {}]));
        assert_eq!(level.triangles(), [TRIANGLE]);
        let level = level.with("/nodes/2/mesh", json!(0));
        level.assert_refused(&["node 1 \"Camera\"", member]);
        assert_eq!(kept(&level, &ImportOptions { exclude: strings(&["Camera"]), ..ImportOptions::default() }), [0]);
    }
    posing::skinned(posing::ON_FIRST_JOINT).with("/nodes/1/matrix", json!([1])).assert_refused(&["joint 0", "matrix"]);
}

#[test]
fn a_skinned_mesh_far_out_keeps_its_precision_for_the_origin() {
    let near = posing::skinned(posing::ON_FIRST_JOINT).with("/nodes/1/translation", json!([0.1, 0, 0]));
    let far = near.clone().with("/nodes/1/translation", json!([4_510_000.1, 0, 0]));
    let options = bvhcook::Options { origin: "4510000,0,0".parse().ok(), ..Default::default() };
    let bounds = bvhcook::cook(&far.scene(), &options).unwrap().summary().bounds;
    assert_eq!(bounds, bvhcook::cook(&near.scene(), &Default::default()).unwrap().summary().bounds);
}

#[test]
fn the_command_prints_counts_in_its_summary_and_warnings_even_when_quiet() {
    let level = Level::with_nodes(json!([
        {"name": "Poster\u{1b}[2J", "mesh": 0},
        {"extensions": {"KHR_physics_rigid_bodies": {"collider": {"geometry": {"mesh": 0}}}}},
        {"extensions": {"KHR_physics_rigid_bodies": {"trigger": {"geometry": {"mesh": 0}}}}},
    ]));
    let folder = Folder::new();
    folder.write("level.glb", level.glb());
    let run = |flags: &str| folder.run(&format!("level.glb {flags}"), 0);
    let Outcome { stdout: summary, stderr: warnings } = run("--collision gltf");
    assert!(
        summary.ends_with("--collision gltf kept 1 node and dropped 1\nLeft out 1 trigger\n") && warnings.is_empty()
    );
    let Outcome { stdout: summary, stderr: warnings } = run("--collision gltf --separate Poster* --quiet");
    assert!(
        summary.is_empty()
            && warnings.starts_with("warning: \"level.glb\": --separate")
            && !warnings.contains('\u{1b}')
    );
}
