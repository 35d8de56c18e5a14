//! A level keeps its names, materials, layers, parts and totals.

use bvhcook::{Instances, Options};
use bvhcook_loader::{AlphaMode, Bounds, Level, Material};
use bvhcook_tests::{MODES, cook, levels, mode, oracle, scenes};
use glam::DVec3;

#[test]
fn names_and_extras_reach_the_game() {
    let mut scene = scenes::village(1, 1);
    scene.nodes[1].name = Some("\"Grüße\"\u{1b}[31m\0".into());
    scene.nodes[2].name = Some(String::new());
    for level in levels(&cook(&scene, &Options::default())) {
        assert_eq!(level.nodes().len(), scene.nodes.len());
        for (node, source) in level.nodes().zip(&scene.nodes) {
            assert_eq!((node.name(), node.extras()), (source.name.as_deref(), source.extras.as_deref()));
            assert_eq!(node.parent().map(|parent| parent.index()), source.parent);
        }
        let glass =
            Material { index: 1, name: Some("Glass"), double_sided: true, alpha_mode: AlphaMode::Blend, extras: None };
        assert_eq!([level.material(1), level.material(2)], [Some(glass), None]);
        assert_eq!(Vec::from_iter(level.layer_names()), ["default", "fence", "glass"]);
        assert_eq!(["default", "glass", "Glass"].map(|name| level.layer(name)), [Some(1), Some(4), None]);
        let parts = Vec::from_iter(level.parts().map(|part| (part.name().unwrap(), part.instance())));
        assert_eq!(parts, [("Door", 0), ("Train", 0), ("Crates", 0), ("Crates", 1)]);
    }
}

#[test]
fn every_id_leads_to_its_source() {
    let scene = scenes::village(2, 1);
    let (bytes, placed) = (cook(&scene, &Options::default()), oracle::place(&scene));
    let level = &levels(&bytes)[0];
    for placed in &placed {
        let source = level.source_of_id(placed.id).unwrap();
        assert_eq!(
            (source.node_index(), source.instance(), source.primitive(), source.triangle()),
            (placed.node, placed.instance, placed.primitive, placed.triangle)
        );
    }
    assert!(level.source_of_id(placed.last().unwrap().id + 1).is_none() && level.source_of_id(u32::MAX).is_none());
}

/// Most of a large mesh's vertices are passed over, by their boxes.
#[test]
fn a_large_instance_has_the_bounds_and_the_area_of_its_flattened_copy() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for kind in 0..10 {
        let scene = scenes::instanced(scenes::rock(rng, 25), [kind, kind + 2].map(|it| scenes::distortion(rng, it)));
        let [flat, kept] =
            [Instances::Flatten, Instances::Keep].map(|it| *bvhcook::cook(&scene, &mode(it)).unwrap().summary());
        assert_eq!(flat.bounds, kept.bounds);
        assert!((flat.surface_area / kept.surface_area - 1.0).abs() < 1e-9);
    }
}

#[test]
fn totals_are_of_placed_triangles_in_the_world() {
    let scene = scenes::village(3, 3);
    let placed = oracle::place(&scene);
    let area: f64 = placed.iter().map(oracle::Placed::area).sum();
    let corner = |pick: fn(DVec3, DVec3) -> DVec3| {
        placed.iter().flat_map(|placed| placed.corners).reduce(pick).unwrap().as_vec3().into()
    };
    for instances in MODES {
        let cooked = bvhcook::cook(&scene, &mode(instances)).unwrap();
        let summary = cooked.summary();
        assert_eq!((summary.triangles, summary.degenerate_triangles), (placed.len() as u64, 1));
        assert_eq!(summary.bounds, Bounds { min: corner(DVec3::min), max: corner(DVec3::max) });
        assert!((summary.surface_area / area - 1.0).abs() < 1e-6, "{} against {area}", summary.surface_area);
        assert_eq!(Level::from_bytes(&cooked.to_bytes()).unwrap().summary(), summary);
    }
}

#[test]
fn the_last_of_32_layers_works() {
    let mut scene = scenes::of([scenes::cube(1)]);
    (scene.layers, scene.nodes[0].layers) = ((1..32).map(|bit| format!("layer {bit}")).collect(), 1 << 31);
    let ray = bvhcook_loader::Ray::new([0.0; 3], [1.0; 3]);
    for level in levels(&cook(&scene, &Options::default())) {
        let mask = level.layer("layer 31").unwrap();
        assert!(level.view().layers(mask).occluded(ray) && !level.view().layers(!mask).occluded(ray));
    }
}

#[test]
fn a_part_is_found_by_name_among_many_and_the_first_of_a_name_wins() {
    let mut scene = scenes::of([scenes::cube(1)]);
    let part = |index: u32| bvhcook::scene::Node {
        part: Some(index),
        ..scenes::node(&format!("Door{}", index % 3000), 0, glam::DMat4::IDENTITY)
    };
    scene.nodes = (0..4000).map(part).collect();
    scene.nodes[7].name = None;
    let bytes = cook(&scene, &Options::default());
    for lazy in [false, true] {
        let level = bvhcook_loader::OpenOptions::new().lazy(lazy).borrow(&bytes).unwrap();
        for index in 0..3000 {
            let found = level.part_named(&format!("Door{index}")).map(|part| part.node().index());
            assert_eq!(found, Some(if index == 7 { 3007 } else { index }));
        }
        assert!(level.part_named("Door").is_none() && level.part_named("").is_none());
    }
}
