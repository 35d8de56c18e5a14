//! Choosing geometry and separate parts by name.

use bvhcook::{Collision, ImportOptions};
use serde_json::json;

use crate::level::*;

fn globs(include: &[&str], exclude: &[&str]) -> ImportOptions {
    ImportOptions { include: strings(include), exclude: strings(exclude), ..ImportOptions::default() }
}

fn house() -> Level {
    Level::with_nodes(json!([
        {"name": "House", "children": [1, 2]},
        {"name": "Wall [é]", "mesh": 0},
        {"name": "Door", "mesh": 0, "children": [3]},
        {"name": "Knob", "mesh": 0},
        {"name": "Tree", "mesh": 0},
    ]))
}

#[test]
fn a_glob_covers_a_subtree_and_exclusion_wins() {
    assert_eq!(kept(&house(), &globs(&["House"], &[])), [1, 2, 3]);
    assert_eq!(kept(&house(), &globs(&[], &["D*r"])), [1, 4]);
    assert_eq!(kept(&house(), &globs(&["Knob", "Wall [?]"], &["Door"])), [1]);
}

#[test]
fn a_filter_that_matches_nothing_shows_names() {
    assert_refused(house().import(&globs(&["House", "wall*"], &[])), &["--include \"wall*\"", "Wall [é]", "Tree"]);
    assert_refused(house().import(&globs(&[], &["Doo"])), &["--exclude", "Door"]);
    assert_refused(house().import(&globs(&["Knob"], &["House"])), &["leave no node", "Knob"]);
    assert_refused(house().import(&collision(Collision::Godot)), &["--collision godot", "Door"]);
    assert_refused(house().import(&collision(Collision::Unreal)), &["--collision unreal", "Door"]);
    assert_eq!(kept(&house(), &ImportOptions { allow_unmatched: true, ..globs(&[], &["Doo"]) }), [1, 2, 3, 4]);
}

#[test]
fn a_mesh_that_is_left_out_is_not_decoded() {
    let mut level = Level::with_nodes(json!([{"mesh": 0}, {"name": "Broken", "mesh": 1}]));
    level.push("meshes", json!({"primitives": [{"attributes": {"POSITION": 99}}]}));
    assert_eq!(kept(&level, &globs(&[], &["Broken"])), [0]);
}

#[test]
fn godot_reads_hints_as_its_importer_does() {
    let solid = [
        "a-col",
        "b-colonly.001",
        "c-ConvCol",
        "d-convcolonly.1234",
        "e_col",
        "f$col",
        "g$colour of",
        "h-col2",
        "i-col_001",
        "j-col 3",
        "k.col",
        "l-rigid",
    ];
    let plain = ["m-color", "n-col.x", "col", "o-col-h", "protocol", "p-col-noimp", "q col"];
    let names = [&solid[..], &plain].concat();
    assert_eq!(kept(&Level::named(&names), &collision(Collision::Godot)), Vec::from_iter(0..solid.len()));
}

#[test]
fn godot_takes_a_hint_from_the_mesh_drops_noimp_subtrees_and_makes_a_rigid_body_a_part() {
    let level = Level::with_nodes(json!([
        {"name": "Wall", "mesh": 0},
        {"name": "Ground-navmesh", "mesh": 0},
        {"name": "Old_noimp.002", "children": [3]},
        {"name": "Floor-col", "mesh": 0},
        {"name": "Barrel-rigid", "mesh": 0},
    ]));
    let level = level.with("/meshes/0/name", json!("Wall-col.001"));
    assert_eq!(kept(&level, &collision(Collision::Godot)), [0, 4]);
    let nodes = level.import(&collision(Collision::Godot)).unwrap().nodes;
    assert_eq!([nodes[0].part, nodes[4].part], [None, Some(4)]);
}

#[test]
fn each_rule_counts_what_it_kept_and_dropped() {
    let level = Level::named(&["a-col", "b-col", "bb-col", "c-col", "d-col", "lamp"]);
    let options =
        ImportOptions { collision: Some(Collision::Godot), ..globs(&["a*", "b*", "c*"], &["b*", "b-col", "c*"]) };
    let rules = level.import(&options).unwrap().notes.rules;
    assert_eq!(
        Vec::from_iter(rules.iter().map(|count| (count.rule.as_str(), count.kept, count.dropped))),
        [
            ("--collision godot", 5, 1),
            (r#"--include "a*", "b*", "c*""#, 4, 1),
            (r#"--exclude "b*""#, 2, 2),
            (r#"--exclude "b-col""#, 2, 0),
            (r#"--exclude "c*""#, 1, 1),
        ]
    );
}

#[test]
fn many_exact_names_each_match_their_own_node_and_no_longer_name() {
    let names = Vec::from_iter((0..20_000).map(|number| format!("Door{number}")));
    let nodes = json!(Vec::from_iter(names.iter().map(|name| json!({"name": name, "mesh": 0}))));
    let level = Level::triangle().with("/nodes", nodes).with("/scenes", json!([]));
    let options = ImportOptions { separate: names.into_iter().step_by(2).collect(), ..ImportOptions::default() };
    let nodes = level.import(&options).unwrap().nodes;
    assert!(nodes.iter().zip(0..).all(|(node, index)| node.part == (index % 2 == 0).then_some(index)));
}

#[test]
fn an_unnamed_child_goes_by_the_name_of_its_empty_parent() {
    let nodes = json!([{"name": "a-col", "children": [1, 2]}, {"mesh": 0}, {"name": "lamp", "mesh": 0}]);
    assert_eq!(kept(&Level::with_nodes(nodes), &collision(Collision::Godot)), [1]);
}

#[test]
fn a_node_belongs_to_the_nearest_separate_part() {
    let options = ImportOptions { separate: strings(&["House", "Door"]), ..ImportOptions::default() };
    let scene = house().import(&options).unwrap();
    assert_eq!(
        scene.nodes.iter().map(|node| node.part).collect::<Vec<_>>(),
        [Some(0), Some(0), Some(2), Some(2), None]
    );
    assert_eq!(json!(scene.import_options), json!({"separate": ["House", "Door"]}));
}
