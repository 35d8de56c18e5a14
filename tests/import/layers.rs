//! Assigning layers.

use bvhcook::{Error, ImportOptions};
use serde_json::json;

use crate::level::*;

fn rules(nodes: &[&str], materials: &[&str]) -> ImportOptions {
    let parse = |rules: &[&str]| rules.iter().map(|rule| rule.parse().unwrap()).collect();
    ImportOptions { layers: parse(nodes), material_layers: parse(materials), ..ImportOptions::default() }
}

#[test]
fn rules_and_extras_add_up_and_cover_subtrees() {
    let level = Level::with_nodes(json!([
        {"name": "Yard", "children": [1]},
        {"name": "Fence", "mesh": 0, "extras": {"bvh_layers": "climbable, outdoors"}},
        {"name": "Pond", "mesh": 0, "extras": {"bvh_layers": ["water", "default"]}},
        {"name": "Rock", "mesh": 0, "extras": ["bvh_layers"]},
    ]));
    let level = level.with("/materials", json!([{"name": "Stone"}, {"name": "Glass.002"}]));
    let scene = level.import(&rules(&["outdoors=Yard", "fences=Fen*"], &["glass=Glass*"])).unwrap();
    assert_eq!(scene.layers, ["outdoors", "fences", "glass", "climbable", "water"]);
    assert_eq!(scene.nodes.iter().map(|node| node.layers).collect::<Vec<_>>(), [0b10, 0b10110, 0b100001, 0]);
    assert_eq!(scene.materials.iter().map(|material| material.layers).collect::<Vec<_>>(), [0, 0b1000]);
}

#[test]
fn there_are_32_layers_counting_default() {
    let in_layers = |count: u32| {
        Level::triangle().with("/nodes/0/extras/bvh_layers", (1..=count).map(|layer| format!("L{layer}")).collect())
    };
    assert_eq!(in_layers(31).scene().nodes[0].layers, u32::MAX - 1);
    in_layers(32).assert_refused(&["Box", "L32", "32 layers"]);

    let layers = (1..=32).map(|layer| format!("L{layer}=*").parse().unwrap()).collect();
    assert!(matches!(ImportOptions { layers, ..ImportOptions::default() }.check(), Err(Error::Usage(_))));
}

#[test]
fn a_rule_that_does_nothing_is_refused() {
    let level = Level::triangle().with("/materials", json!([{"name": "Stone"}]));
    assert_refused(level.import(&rules(&["a=Stone"], &[])), &["--layer", "no node", "Box"]);
    assert_refused(level.import(&rules(&[], &["a=Box"])), &["--material-layer", "no material", "Stone"]);
    assert!(matches!(level.import(&rules(&["=Box"], &[])), Err(Error::Usage(_))));
    level.with("/nodes/0/extras/bvh_layers", json!(3)).assert_refused(&["Box", "bvh_layers"]);
}
