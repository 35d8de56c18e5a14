//! `diff` names the nodes that changed, and no others.

use bvhcook::scene::Material;
use bvhcook::see::{self, Change, Diff, NodeChange};
use bvhcook::{Instances, Options, Quality, Scene};
use bvhcook_loader::Level;
use bvhcook_tests::folder::Folder;

use crate::levels::*;

const MODES: [Instances; 2] = [Instances::Keep, Instances::Flatten];

/// The diffs of each way to cook the old scene with each way to cook the new one.
fn diffs(old: &Scene, new: &Scene) -> Vec<Diff> {
    let cooks = |scene, quality| {
        MODES.map(|instances| cook_with(scene, "soa", Options { instances, quality, ..Options::default() }))
    };
    let (old, new) = (cooks(old, Quality::Fast), cooks(new, Quality::Best));
    let pairs =
        old.iter().flat_map(|old| new.iter().map(move |new| [old, new].map(|it| Level::from_bytes(it).unwrap())));
    pairs.map(|[old, new]| see::diff([&old, &new]).unwrap()).collect()
}

fn names(nodes: &[NodeChange]) -> Vec<&str> {
    nodes.iter().map(|change| change.node.name.as_deref().unwrap()).collect()
}

#[test]
fn order_quality_and_instancing_change_no_node() {
    let mut reordered = yard(4);
    reordered.nodes.reverse();
    for diff in diffs(&yard(4), &reordered) {
        assert_eq!((diff.unchanged, diff.added.len(), diff.removed.len()), (4, 0, 0), "{diff:?}");
    }
}

#[test]
fn added_removed_and_changed_nodes_are_named() {
    let mut new = yard(5);
    new.nodes[1] = node("Statue", 1, at(0.0, 9.0, 0.0));
    new.nodes[3].transform[12] += 0.001;
    for diff in diffs(&yard(4), &new) {
        assert_eq!(
            [&diff.added, &diff.removed, &diff.changed].map(|it| names(it)),
            [&["Statue"][..], &["Rock"], &["Ground", "Sheared"]]
        );
        assert_eq!((diff.changed[0].triangles, diff.triangles, diff.unchanged), ([32, 50], [56, 74], 1));
        assert!(diff.changed.iter().all(|change| change.changes == [Change::Geometry]));
    }
}

#[test]
fn materials_layers_and_extras_are_changes_too() {
    let mut new = Scene { layers: vec!["props".into()], materials: vec![Material::default()], ..yard(4) };
    (new.meshes[0].primitives[0].material, new.nodes[1].layers, new.nodes[2].extras) = (Some(0), 2, Some("{}".into()));
    for diff in diffs(&yard(4), &new) {
        let changes = Vec::from_iter(diff.changed.iter().map(|change| change.changes.as_slice()));
        assert_eq!(changes, [[Change::Materials], [Change::Layers], [Change::Extras]]);
    }
}

#[test]
fn of_many_namesakes_only_the_one_that_went_is_reported() {
    let old = Scene { nodes: (0..40).map(|x| node("Crate", 1, at(f64::from(x) * 3.0, 0.0, 0.0))).collect(), ..yard(1) };
    let mut new = old.clone();
    new.nodes.remove(7);
    for diff in diffs(&old, &new) {
        assert_eq!((diff.removed.len(), diff.removed[0].node.index, diff.unchanged), (1, 7, 39));
    }
}

#[test]
fn the_command_shows_what_a_change_did_to_size_and_cost() {
    let (folder, mut new) = (Folder::new(), yard(4));
    new.meshes.push(hills(40));
    new.nodes.push(node(AWKWARD, 2, at(0.0, -3.0, 0.0)));
    folder.write("old.bvh", cook(&yard(4), "gpu,soa")).write("new.bvh", cook(&new, "soa"));
    let text = folder.run("diff old.bvh new.bvh", 0).stdout;
    assert!(text.starts_with(&format!("+ node 4 {AWKWARD:?}: 3,200 triangles\nnodes: 1 added, 0 removed")), "{text}");
    let report = folder.json("diff old.bvh new.bvh", 0);
    assert!(report["added"][0]["node"] == AWKWARD && report["targets"]["gpu"]["bytes"][1].is_null());
    for pair in [&report["bytes"], &report["targets"]["soa"]["bytes"], &report["targets"]["soa"]["cost"]] {
        assert!(pair[0].as_f64().unwrap() < pair[1].as_f64().unwrap(), "{report}");
    }
    assert!(!folder.run("diff new.bvh new.bvh", 0).stdout.contains('%'));
}
