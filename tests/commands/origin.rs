//! `--origin`, and the warning that asks for it.

use bvhcook::{Axes, Options, Origin, Scene};
use bvhcook_loader::Level;
use bvhcook_tests::folder::Folder;
use glam::DMat4;

use crate::levels::*;

const TILE: [f64; 3] = [4_510_000.0, 4_510_000.0, 0.0];

fn from(origin: Option<Origin>) -> Options {
    Options { origin, ..Options::default() }
}

fn warnings(scene: &Scene, origin: Option<Origin>) -> String {
    bvhcook::cook(scene, &from(origin)).unwrap().notes().warnings.concat()
}

#[test]
fn it_is_taken_off_before_rounding_axes_and_scale() {
    let mut far = earth_centred();
    far.nodes[0].part = Some(0);
    let mut near = far.clone();
    near.nodes[0].transform[12..15].fill(0.0);
    let files = [(far, Some(Origin::At(TILE))), (near, None)]
        .map(|(scene, origin)| cook_with(&scene, "soa", Options { axes: Axes::Unreal, scale: 100.0, ..from(origin) }));
    let [far, near] = files.each_ref().map(|file| Level::from_bytes(file).unwrap());
    assert_eq!(far.piece_tree(0).unwrap().triangles, near.piece_tree(0).unwrap().triangles);
    assert_eq!(far.parts().next().unwrap().pose(), near.parts().next().unwrap().pose());
    assert_eq!([&far, &near].map(|level| bvhcook::see::origin(level)), [Some(TILE), None]);
}

#[test]
fn auto_is_round_and_is_recorded_and_an_export_puts_it_back() {
    let nodes = vec![node("Tile", 0, at(4_510_123.0, 7.0, -2_000_456.0) * DMat4::from_scale([100.0; 3].into()))];
    let folder = Folder::new();
    let scene = Scene { nodes, meshes: vec![terrain(10, |_, _| 0.0)], ..Scene::default() };
    folder.write("tile.bvh", cook_with(&scene, "soa", from(Some(Origin::Auto))));
    let report = folder.json("inspect tile.bvh", 0);
    assert_eq!(report["origin"], serde_json::json!([4_510_600.0, 0.0, -2_000_000.0]));
    assert_eq!(report["bounds"]["min"], serde_json::json!([-477.0, 7.0, -456.0]));

    folder.run("export tile.bvh -o tile.glb", 0);
    folder.run("tile.glb -o again.bvh --origin 4510600,0,-2000000", 0);
    assert_eq!(folder.json("inspect again.bvh", 0)["bounds"], report["bounds"]);
    for wrong in ["1,2", "1,2,inf", "middle"] {
        folder.run(&format!("tile.glb --origin {wrong}"), 2);
    }
}

#[test]
fn a_cook_warns_only_where_rounding_does_harm() {
    assert!(warnings(&earth_centred(), None).ends_with("--origin auto, which is 4510001,4510000,1 here"));
    assert_eq!(warnings(&earth_centred(), Some(Origin::Auto)), "");
    assert!(warnings(&yard(4), Some(Origin::At(TILE))).contains("--origin auto"));

    let mut nearby = earth_centred();
    nearby.nodes[0].transform[12..15].fill(900.0);
    assert_eq!(warnings(&nearby, None) + &warnings(&yard(4), None), "");

    let mut two_sides = earth_centred();
    two_sides.nodes.push(two_sides.nodes[0].clone());
    two_sides.nodes[1].transform[12..14].fill(-4_510_000.0);
    assert!(warnings(&two_sides, Some(Origin::Auto)).contains("files of their own"));
}
