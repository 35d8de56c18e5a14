//! `--collision gltf`: the colliders that a level declares.

use bvhcook::{Collision, ImportOptions, Scene};
use glam::Vec3;
use serde_json::{Value, json};

use crate::level::*;

const KHR: &str = "KHR_physics_rigid_bodies";
const OMI: &str = "OMI_physics_body";

fn cook(level: &Level) -> Scene {
    level.import(&collision(Collision::Gltf)).unwrap()
}

fn khr_geometry(geometry: Value) -> Value {
    json!({KHR: {"collider": {"geometry": geometry}}})
}

/// Node 0 has the triangle to look at, and this shape to collide with.
fn khr(shape: Value) -> Level {
    let level = Level::triangle().with("/extensionsRequired", json!([KHR, "KHR_implicit_shapes"]));
    level
        .with("/extensions/KHR_implicit_shapes/shapes", json!([shape]))
        .with("/nodes/0/extensions", khr_geometry(json!({"shape": 0})))
}

fn omi(shape: Value) -> Level {
    let level = Level::triangle().with("/extensionsRequired", json!([OMI, "OMI_physics_shape"]));
    level
        .with("/extensions/OMI_physics_shape/shapes", json!([shape]))
        .with("/nodes/0/extensions", json!({OMI: {"collider": {"shape": 0}}}))
}

fn corners(level: &Level) -> Vec<[Vec3; 3]> {
    world_triangles(&cook(level)).into_iter().map(|triangle| triangle.map(Vec3::from)).collect()
}

fn highest(level: &Level) -> [f32; 3] {
    corners(level).into_iter().flatten().fold(Vec3::MIN, Vec3::max).into()
}

/// Positive for a closed surface that faces out.
fn volume(level: &Level) -> f32 {
    corners(level).iter().map(|[a, b, c]| a.dot(b.cross(*c)) / 6.0).sum()
}

#[test]
fn each_extension_has_its_own_defaults_and_heights() {
    for (level, expected) in [
        (khr(json!({"type": "box"})), [0.5; 3]),
        (omi(json!({"type": "box", "box": {"size": [1, 2, 3]}})), [0.5, 1.0, 1.5]),
        (khr(json!({"type": "sphere", "sphere": {}})), [0.5; 3]),
        (khr(json!({"type": "capsule"})), [0.25, 0.5, 0.25]),
        (omi(json!({"type": "capsule"})), [0.5, 1.0, 0.5]),
        (omi(json!({"type": "capsule", "capsule": {"height": 3, "radiusTop": 1, "radiusBottom": 1}})), [1.0, 2.5, 1.0]),
        (omi(json!({"type": "capsule", "capsule": {"height": 3, "radius": 1}})), [1.0, 1.5, 1.0]),
        (khr(json!({"type": "cylinder"})), [0.25; 3]),
        (omi(json!({"type": "cylinder", "cylinder": {"radius": 2}})), [2.0, 1.0, 2.0]),
        (khr(json!({"type": "plane", "plane": {"sizeX": 4, "sizeZ": 6}})), [2.0, 0.0, 3.0]),
    ] {
        assert_eq!(highest(&level), expected, "{}", level.json["extensions"]);
    }
    assert_eq!(volume(&omi(json!({"type": "box", "box": {"size": [1, 2, 3]}}))), 6.0);
}

/// A convex shape's every face must be within 2% of how far the true shape reaches that way, and face out.
#[test]
fn round_shapes_are_within_two_percent_of_their_radius() {
    for (kind, [height, bottom, top]) in [
        ("capsule", [0.0, 2.0, 2.0]),
        ("capsule", [3.0, 1.0, 1.0]),
        ("capsule", [2.0, 1.0, 0.3]),
        ("capsule", [0.2, 0.1, 1.0]),
        ("cylinder", [5.0, 1.0, 1.0]),
        ("cylinder", [1.0, 1.0, 0.0_f32]),
    ] {
        let level = khr(json!({"type": kind, kind: {"height": height, "radiusBottom": bottom, "radiusTop": top}}));
        assert!(volume(&level) > 0.9);
        for [a, b, c] in corners(&level) {
            let normal = (b - a).cross(c - a).normalize();
            let spread = if kind == "capsule" { 1.0 } else { normal.with_y(0.0).length() };
            let reach = (bottom * spread - normal.y * height / 2.0).max(top * spread + normal.y * height / 2.0);
            assert!((-1e-4..0.02).contains(&((reach - normal.dot(a)) / bottom.max(top))), "{kind} {a} {b} {c}");
        }
    }
}

#[test]
fn a_plane_faces_up_and_an_endless_one_is_cut_off_with_a_warning() {
    let ups = |plane| {
        let triangles = corners(&khr(json!({"type": "plane", "plane": plane})));
        Vec::from_iter(triangles.into_iter().map(|[a, b, c]| (b - a).cross(c - a).y))
    };
    assert_eq!(ups(json!({"sizeX": 2, "sizeZ": 3})), [6.0; 2]);
    assert_eq!(ups(json!({"sizeX": 2, "sizeZ": 3, "doubleSided": true})), [6.0, 6.0, -6.0, -6.0]);
    let endless = khr(json!({"type": "plane", "plane": {"sizeZ": 8}})).with("/nodes/0/scale", json!([0.5, 1, 0.5]));
    assert_eq!(highest(&endless), [10_000.0, 0.0, 2.0]);
    assert!(cook(&endless).notes.warnings[0].contains("sizeX"));
}

#[test]
fn a_mesh_is_itself_and_a_convex_one_is_its_hull() {
    let corner = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.0], [0.1, 0.1, 0.1], [0.2, 0.1, 0.1]];
    let with_corner = |mut level: Level| {
        let positions = level.accessor(&corner, FLOAT, "VEC3");
        level.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
        level.push("nodes", json!({"mesh": 1, "translation": [50, 0, 0]}));
        level
    };
    let of_geometry = |geometry| with_corner(Level::triangle().with("/nodes/0/extensions", khr_geometry(geometry)));
    let of_shape = |kind: &str| with_corner(omi(json!({"type": kind, kind: {"mesh": 1}})));
    for level in [of_shape("trimesh"), of_geometry(json!({"mesh": 1})), of_geometry(json!({"node": 1}))] {
        assert_eq!(world_triangles(&cook(&level)).concat(), corner);
    }
    let hull_of = |key: &str| of_geometry(json!({key: 1, "convexHull": true}));
    for level in [of_shape("convex"), hull_of("mesh"), hull_of("node")] {
        assert_eq!((corners(&level).len(), volume(&level)), (4, 1.0));
    }
}

#[test]
fn a_node_as_geometry_brings_its_children_where_they_stand() {
    let level = Level::with_nodes(json!([
        {"mesh": 0, "translation": [0, 0, 5], "children": [1], "extensions": khr_geometry(json!({"node": 0}))},
        {"mesh": 0, "translation": [9, 0, 0], "scale": [-1, 1, 1]},
    ]));
    let mirrored = [[9.0, 0.0, 5.0], [9.0, 1.0, 5.0], [8.0, 0.0, 5.0]];
    assert_eq!(world_triangles(&cook(&level)), [moved([0.0, 0.0, 5.0]), mirrored]);
}

#[test]
fn triggers_are_counted_and_a_body_that_moves_is_a_part() {
    let solid = json!({OMI: {"collider": {"shape": 0}}});
    let level = Level::with_nodes(json!([
        {"children": [1], "extensions": {OMI: {"motion": {"type": "static"}, "collider": {"shape": -1}}}},
        {"extensions": solid},
        {"children": [3], "extensions": {OMI: {"motion": {"type": "kinematic"}}}},
        {"extensions": solid},
        {"extensions": {KHR: {"motion": {}, "collider": {"geometry": {"mesh": 0}}}}},
        {"mesh": 0, "children": [6], "extensions": {OMI: {"trigger": {"nodes": [6]}}}},
        {"extensions": {OMI: {"trigger": {"shape": 0}}}},
        {"extensions": {KHR: {"trigger": {"geometry": {"mesh": 0}}}}},
        {"children": [9], "extensions": {OMI: {"type": "rigid"}}},
        {"extensions": {"OMI_collider": {"collider": 0}}},
        {"extensions": {"OMI_collider": {"collider": 1}}},
    ]));
    let drafts = json!([{"type": "hull", "mesh": 0}, {"type": "box", "isTrigger": true}]);
    let level = level.with(
        "/extensions",
        json!({"OMI_physics_shape": {"shapes": [{"type": "box"}]}, "OMI_collider": {"colliders": drafts}}),
    );
    let scene = cook(&level);
    let solids = scene.nodes.iter().enumerate().filter(|(_, node)| node.mesh.is_some());
    let parts = Vec::from_iter(solids.map(|(index, node)| (index, node.part)));
    assert_eq!(parts, [(1, None), (3, Some(2)), (4, Some(4)), (9, Some(8))]);
    assert_eq!((scene.notes.triggers, scene.nodes[1].mesh), (3, scene.nodes[3].mesh));
}

#[test]
fn a_broken_collider_is_refused_by_name_unless_it_is_left_out() {
    for (level, cause) in [
        (khr(json!({"type": "torus"})), "\"torus\""),
        (khr(json!({"type": "sphere", "sphere": {"radius": -1}})), "`radius`"),
        (omi(json!({"type": "box", "box": {"size": [1, 2]}})), "`size`"),
        (omi(json!({"type": "trimesh", "trimesh": {"mesh": 7}})), "mesh 7 does not exist"),
        (khr(json!({})).with("/extensions", json!({})), "shape 0 does not exist"),
        (khr(json!({})).with("/nodes/0/extensions", khr_geometry(json!({}))), "names no shape, mesh or node"),
    ] {
        assert_refused(level.import(&collision(Collision::Gltf)), &["node 0 \"Box\"", "its collider", cause]);
        let without = ImportOptions { exclude: strings(&["Box"]), allow_unmatched: true, ..collision(Collision::Gltf) };
        assert!(kept(&level, &without).is_empty());
        assert_eq!(level.triangles(), [TRIANGLE]);
    }
    assert_refused(Level::triangle().import(&collision(Collision::Gltf)), &["--collision gltf"]);
}

#[test]
fn a_cook_says_when_it_passes_over_colliders_or_one_comes_to_nothing() {
    for level in [khr(json!({"type": "box"})), omi(json!({"type": "box"}))] {
        assert!(level.scene().notes.warnings[0].contains("node 0 \"Box\" are passed over: --collision gltf"));
        assert!(cook(&level).notes.warnings.is_empty());
    }
    assert!(cook(&khr(json!({"type": "sphere", "sphere": {"radius": 0}}))).notes.warnings[0].contains("no triangles"));
}
