//! `--collision unreal`: a placement loses its mesh only to a hull that stands in for it.

use bvhcook::{Collision, ImportOptions};
use serde_json::json;

use crate::level::*;

const INSTANCES: &str = "extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION";

fn unreal() -> ImportOptions {
    collision(Collision::Unreal)
}

fn excluding(glob: &str) -> ImportOptions {
    ImportOptions { exclude: strings(&[glob]), ..unreal() }
}

/// Nodes whose mesh fills a unit cube, each this far along x.
fn row(nodes: &[(&str, f64)]) -> Level {
    let nodes = nodes.iter().map(|(name, x)| json!({"name": name, "mesh": 0, "translation": [x, 0, 0]}));
    let cube = Level::of(&[[0.0, 0.0, 0.0], [1.0, 0.0, 1.0], [0.0, 1.0, 1.0]]);
    cube.with("/nodes", nodes.collect()).with("/scenes", json!([]))
}

fn warnings(level: &Level) -> String {
    level.import(&unreal()).unwrap().notes.warnings.concat()
}

#[test]
fn unreal_hulls_replace_the_node_that_they_name() {
    for (names, expected) in [
        (&["wall", "floor", "UCX_wall"][..], &[1, 2][..]),
        (&["wall", "UBX_wall_01", "USP_wall_02", "UCP_wall_03.001"], &[1, 2, 3]),
        (&["wall", "wall_01", "UCX_wall_01"], &[0, 2]),
        (&["wall", "wall.001", "UCX_wall_00.001"], &[0, 2]),
        (&["wall", "wall.001", "UCX_wall_00"], &[1, 2]),
        (&["wall.001", "UCX_wall_00"], &[1]),
        (&["wall", "UCX_wallpaper"], &[0, 1]),
        (&["Wall", "UBX_Wall_Left", "MCDCX_wall_Right"], &[1, 2]),
        (&["Wall", "Wall_Left", "UBX_Wall_Left"], &[0, 2]),
        (&["Rock_LOD0", "Rock_LOD1", "Rock_lod12", "UCX_Rock"], &[3]),
        (&["Rock_LOD0", "Rock_LOD1", "UCX_Rock_LOD0_01"], &[2]),
        (&["Rock_LOD0.001", "Rock_Lodge", "UCX_Rock_LOD0.001"], &[1, 2]),
        // "Crate" is the mesh's name. One hull cannot stand in for two placements.
        (&["box", "UCX_Crate"], &[1]),
        (&["box", "other box", "UCX_Crate"], &[0, 1, 2]),
    ] {
        assert_eq!(kept(&Level::named(names), &unreal()), expected, "{names:?}");
    }
}

#[test]
fn a_hull_follows_the_rules_for_its_node() {
    let level = Level::named(&["door", "UCX_door_01", "wall", "UCX_wall_01"]);
    assert_eq!(kept(&level, &ImportOptions { include: strings(&["door"]), ..unreal() }), [1]);
    assert_eq!(kept(&level, &excluding("door")), [3]);
    assert_eq!(kept(&level, &excluding("UCX_door*")), [0, 3]);

    let layers = vec!["doors=door".parse().unwrap()];
    let options = ImportOptions { layers, separate: strings(&["door"]), ..unreal() };
    let nodes = level.import(&options).unwrap().nodes;
    assert_eq!([(nodes[1].layers, nodes[1].part), (nodes[3].layers, nodes[3].part)], [(2, Some(0)), (0, None)]);
}

#[test]
fn where_a_hull_lies_says_which_copy_it_is_for() {
    for (nodes, expected) in [
        (&[("Box.001", 0.0), ("Box.002", 1.0), ("UCX_Box_01", 0.1), ("UCX_Box_02", -0.1)][..], &[1, 2, 3][..]),
        // Blender numbers a mesh's copies and its hull's separately.
        (&[("Box.001", 0.0), ("Box.002", 1.0), ("UCX_Box.001", 1.0)], &[0, 2]),
        (&[("a", 0.0), ("b", 1.0), ("UCX_Crate", 1.0), ("UCX_Crate", 0.0)], &[2, 3]),
        (&[("R_LOD0", 0.0), ("R_LOD1", 0.0), ("R_LOD0.001", 1.0), ("R_LOD1.001", 1.0), ("UCX_R", 1.0)], &[0, 1, 4]),
        // Beside two copies, midway between them, and far from the only one.
        (&[("Box.001", 0.0), ("Box.002", 1.0), ("UCX_Box", 2.0)], &[0, 1, 2]),
        (&[("Box.001", 0.0), ("Box.002", 1.0), ("UCX_Box", 0.5)], &[0, 1, 2]),
        (&[("Box", 0.0), ("UCX_Box", 50.0)], &[0, 1]),
    ] {
        assert_eq!(kept(&row(nodes), &unreal()), expected, "{nodes:?}");
    }
}

#[test]
fn a_piece_inside_the_boxes_of_two_copies_replaces_only_the_one_whose_transform_it_has() {
    // Two walls run side by side across the axes, and the second has a hull for each third.
    let walls = |shift: f32| {
        let wall = |from: f32, to: f32| [[from, 0.0, from], [to, 0.0, to], [to, 2.0, to]];
        let beside = |name, mesh, shift| json!({"name": name, "mesh": mesh, "translation": [1.0 - shift, 0, -1]});
        let mut level = Level::of(&wall(0.0, 9.0)).with("/scenes", json!([])).with("/nodes/0/name", json!("Wall"));
        level.push("nodes", beside("Wall.001", 0, 0.0));
        for from in [0.0, 3.0, 6.0] {
            let positions = level.accessor(&wall(from, from + 3.0).map(|[x, y, z]| [x + shift, y, z]), FLOAT, "VEC3");
            let mesh = level.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
            level.push("nodes", beside("UCX_Wall_01", mesh, shift));
        }
        level
    };
    assert_eq!((kept(&walls(0.0), &unreal()), kept(&walls(5.0), &unreal())), (vec![0, 2, 3, 4], vec![0, 2, 3, 4]));
    let is_in_doubt = |level| warnings(&level).contains("cooks node 3 \"UCX_Wall_01\" as plain geometry");
    assert!(!is_in_doubt(walls(0.0)) && is_in_doubt(walls(5.0)));
}

#[test]
fn a_hull_that_is_only_beside_its_mesh_replaces_it_with_a_warning() {
    let level = row(&[("Box", 0.0), ("UCX_Box_03", 2.0)]);
    assert_eq!(kept(&level, &unreal()), [1]);
    assert!(warnings(&level).contains("replaces node 0 \"Box\" with a collision mesh that lies beside it"));
    assert_eq!(warnings(&row(&[("Box", 0.0), ("UCX_Box_01", 0.0), ("UCX_Box_02", 2.0)])), "");
}

#[test]
fn instances_are_replaced_only_when_each_has_a_hull() {
    let forest = |hulls: &[f32]| {
        let mut level = row(&[("Tree", 0.0), ("UCX_Tree", 0.0)]);
        for (node, xs) in [&[0.0, 10.0, 20.0], hulls].into_iter().enumerate() {
            let accessor = level.accessor(&Vec::from_iter(xs.iter().map(|&x| [x, 0.0, 0.0])), FLOAT, "VEC3");
            level = level.with(&format!("/nodes/{node}/{INSTANCES}"), json!(accessor));
        }
        level
    };
    assert_eq!(
        (kept(&forest(&[20.0, 0.0, 10.0]), &unreal()), warnings(&forest(&[20.0, 0.0, 10.0]))),
        (vec![1], "".into())
    );
    for hulls in [&[0.0][..], &[0.0, 0.1, 10.0]] {
        assert_eq!(kept(&forest(hulls), &unreal()), [0, 1]);
        assert!(warnings(&forest(hulls)).contains("keeps the visible mesh of node 0 \"Tree\""));
    }
}

#[test]
fn a_hull_without_triangles_or_size_replaces_nothing() {
    let level = row(&[("Box", 0.0), ("UCX_Box", 0.0)]);
    assert_eq!(kept(&level.clone().with("/nodes/1/scale", json!([0, 0, 0])), &unreal()), [0, 1]);
    let mut lines = level.with("/nodes/1/mesh", json!(1));
    lines.push("meshes", json!({"primitives": [{"attributes": {"POSITION": 0}, "mode": 1}]}));
    assert_eq!(kept(&lines, &unreal()), [0]);
    assert!(warnings(&lines).contains("cooks node 1 \"UCX_Box\" as plain geometry"));
}

#[test]
fn a_hull_stays_while_any_level_of_detail_would() {
    let level = Level::named(&["Rock_LOD0", "Rock_LOD1", "UCX_Rock", "Floor"]);
    assert_eq!(kept(&level, &excluding("*_LOD1")), [2, 3]);
    assert_eq!(kept(&level, &excluding("Rock*")), [3]);
}

#[test]
fn each_of_many_copies_finds_its_own_hull() {
    let boxes = (0..3000).map(|x| ("Box", f64::from(x)));
    let hulls = (0..3000).step_by(3).map(|x| ("UCX_Box", f64::from(x)));
    let expected = (0..4000).filter(|node| node % 3 != 0 || *node >= 3000);
    assert_eq!(kept(&row(&Vec::from_iter(boxes.chain(hulls))), &unreal()), Vec::from_iter(expected));
}

#[test]
fn instances_past_a_limit_are_refused_by_it_and_can_be_excluded() {
    let mut level = Level::named(&["Tree", "UCX_Tree"]);
    let zeros = level.push("accessors", json!({"componentType": FLOAT, "type": "VEC3", "count": 1u64 << 40}));
    let level = level.with(&format!("/nodes/0/{INSTANCES}"), json!(zeros));
    assert_refused(level.import(&unreal()), &["Tree", "--max-placed-triangles"]);
    assert_eq!(kept(&level, &excluding("Tree")), [1]);
}
