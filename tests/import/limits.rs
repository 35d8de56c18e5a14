//! Small files that ask for a great deal.

use bvhcook::{Error, ImportOptions, Limits};
use serde_json::{Value, json};

use crate::level::*;
use crate::{compression, posing};

fn limited(limits: Limits) -> ImportOptions {
    ImportOptions { limits, ..ImportOptions::default() }
}

fn zeros(count: u64) -> Value {
    json!({"componentType": FLOAT, "type": "VEC3", "count": count})
}

#[test]
fn a_level_at_a_limit_passes_and_one_past_it_is_told_the_flag() {
    let level = Level::named(&["a", "b", "c"]).indexed(&[0, 1, 2, 2, 1, 0]);
    let import = |triangles, placed_triangles| {
        level.import(&limited(Limits { triangles, placed_triangles, ..Limits::default() }))
    };
    assert_eq!(world_triangles(&import(2, 6).unwrap()).len(), 6);
    assert_refused(import(1, 6), &["Crate", "limit of 1", "--max-triangles"]);
    assert_refused(import(2, 5), &["node 2 \"c\"", "limit of 5", "--max-placed-triangles"]);
    assert!(matches!(import(2, 1 << 32), Err(Error::Usage(_))));
}

#[test]
fn accessors_without_views_cannot_ask_for_terabytes() {
    for count in [1 << 40, u64::MAX] {
        Level::triangle().with("/accessors/0", zeros(count)).assert_refused(&["Crate", "--max-triangles"]);
    }
    let instanced = |count| {
        let mut level = Level::triangle();
        let accessor = level.push("accessors", zeros(count));
        level.with("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/SCALE", json!(accessor))
    };
    instanced(1 << 40).assert_refused(&["Box", "--max-placed-triangles"]);
    instanced(1 << 30).assert_refused(&["Box", "instances", "--max-decoded-bytes"]);
}

#[test]
fn a_huge_accessor_costs_only_what_is_used_of_it() {
    let level = Level::triangle().with("/accessors/0", zeros(1 << 40)).indexed(&[0, u32::MAX - 1, 5]);
    assert_eq!(level.triangles(), [[[0.0; 3]; 3]]);
}

#[test]
fn each_pose_of_a_mesh_counts() {
    let options = limited(Limits { triangles: 2, ..Limits::default() });
    let mut morphed = Level::with_nodes((1..=3).map(|weight| json!({"mesh": 0, "weights": [weight]})).collect());
    morphed.primitive()["targets"] = json!([{"POSITION": 0}]);
    assert_refused(morphed.import(&options), &["node 2", "--max-triangles"]);

    let guard = json!({"mesh": 0, "skin": 0});
    let crowd = posing::skinned(posing::ON_FIRST_JOINT).with("/nodes/1", guard.clone()).with("/nodes/2", guard);
    assert_refused(crowd.with("/scenes/0/nodes", json!([0, 1, 2])).import(&options), &["node 2", "--max-triangles"]);
}

#[test]
fn morph_targets_count_as_decoded_bytes() {
    let level = Level::triangle()
        .with("/accessors/0", zeros(3_000_000))
        .with("/meshes/0/primitives/0/targets", json!(vec![json!({"POSITION": 0}); 1000]))
        .with("/meshes/0/weights", json!(vec![1; 1000]));
    level.assert_refused(&["Crate", "--max-decoded-bytes"]);
}

#[test]
fn draco_triangles_count_as_decoded_not_as_declared() {
    let level = compression::draco("draco/edgebreaker").with("/accessors/1/count", json!(3000));
    assert_refused(level.import(&limited(Limits { placed_triangles: 2047, ..Limits::default() })), &["2048 placed"]);
}
