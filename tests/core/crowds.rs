//! A level of many placements stores them, and its top tree, in short records, and answers with the same bits.

use bvhcook::check::{Checks, Code, Severity, validate};
use bvhcook::{Instances, Options, Scene};
use bvhcook_format::{Container, Placement, ShortPlacement, ShortTopNode};
use bvhcook_loader::{Level, OpenOptions, PartId, Ray, Scratch, Shape, Sweep, View, World};
use bvhcook_tests::agree::{bits, trace, trace_cooks};
use bvhcook_tests::oracle::{self, Oracle};
use bvhcook_tests::tamper::{records, with_records};
use bvhcook_tests::{allocations, cook, mode, rays, scenes};
use fastrand::Rng;
use glam::{DMat4, DVec3, dvec3};

fn cook_packed(scene: &Scene, instances: Instances) -> Vec<u8> {
    cook(scene, &Options { targets: vec!["packed".into()], ..mode(instances) })
}

fn short_placements(bytes: &[u8]) -> usize {
    Level::from_bytes(bytes).unwrap().tables().placements.short.len()
}

/// Upright and turned any way, on a square of ground.
fn forest(rng: &mut Rng, trees: usize) -> Scene {
    let half_side = 2.0 * (trees as f64).sqrt();
    let crown = scenes::rock(rng, 1);
    let place = |_| {
        DMat4::from_translation(scenes::point(rng) * dvec3(half_side, 1.0, half_side))
            * DMat4::from_rotation_y(7.0 * rng.f64())
            * DMat4::from_scale(dvec3(1.0, 2.0, 1.0) * (0.7 + rng.f64()))
    };
    scenes::instanced(crown, (0..trees).map(place))
}

#[test]
fn a_tree_of_a_forest_takes_half_the_bytes_of_full_records() {
    let bytes = cook_packed(&forest(&mut Rng::with_seed(1), 5000), Instances::Keep);
    assert!(bytes.len() < 5000 * 108, "{}", bytes.len() / 5000);
    let counted = Container::parse(&bytes).unwrap().target_bytes("packed");
    assert!(bytes.len() - (counted as usize) < 8192, "{counted} of {}", bytes.len());
    let few = cook_packed(&forest(&mut Rng::with_seed(1), 255), Instances::Keep);
    assert!(Container::parse(&few).unwrap().find("packed", "short-top").is_none());
}

#[test]
fn rays_agree_with_brute_force_and_with_a_flattened_cook() {
    let (scene, rng) = (scenes::thicket(1, 400), &mut Rng::with_seed(2));
    let (placed, bytes) = (oracle::place(&scene), cook_packed(&scene, Instances::Keep));
    let level = Level::from_bytes(&bytes).unwrap();
    let (top, placements) = (&level.tables().top, &level.tables().placements);
    assert!(placements.short.len() > 340 && placements.full.len() > 60 && top.short.len() > top.full.len());
    Oracle::new(&placed, rays::through(rng, &placed, 9.0, 500)).check(&level);
    let rays = rays::awkward(rng, &placed, 9.0, 1500);
    trace_cooks(&scene, &[Instances::Flatten, Instances::Keep].map(mode), &rays::with_fans(rng, rays, 50));
}

#[test]
fn filters_shapes_and_worlds_see_what_a_flattened_cook_has() {
    let (scene, rng) = (scenes::thicket(2, 400), &mut Rng::with_seed(3));
    let rays = rays::through(rng, &oracle::place(&scene), 9.0, 300);
    let answers = |view: &View| {
        let scratch = &mut Scratch::default();
        let each = |&ray: &Ray| {
            let hit = view.raycast(ray).map(|hit| (bits(&hit), view.layers_of(&hit), view.part_of(&hit).is_some()));
            let swept = view.sweep(Sweep::new(Shape::sphere(ray.origin, 0.2), ray.direction, 1.0));
            let touched = view.overlap(Shape::sphere(ray.at(0.5), 0.7), scratch).len();
            (hit, swept.map(|hit| hit.t), touched)
        };
        Vec::from_iter(rays.iter().map(each))
    };
    let files = [Instances::Flatten, Instances::Keep].map(|instances| cook_packed(&scene, instances));
    let [flat, kept] = files.each_ref().map(|bytes| Level::from_bytes(bytes).unwrap());
    for layers in [u32::MAX, 0b001, 0b010] {
        let [flat, kept] = [&flat, &kept].map(|level| level.view().layers(layers).skipping(&[PartId(0)]));
        assert_eq!(answers(&kept), answers(&flat));
    }
    let mut world = World::new();
    world.add(&kept, DMat4::IDENTITY.to_cols_array_2d()).unwrap();
    assert_eq!(answers(&world), answers(&flat));
}

/// A short record's inverse is only nearly right. These rays aim at the corners that touch its boxes' planes.
#[test]
fn no_hit_is_lost_to_a_matrix_that_is_barely_square_or_far_from_unit_size() {
    let rng = &mut Rng::with_seed(4);
    let askew = DMat4 { y_axis: glam::dvec4(2.3e-7, 1.0, -2.3e-7, 0.0), ..DMat4::IDENTITY };
    for scale in [DVec3::ONE, DVec3::splat(2e-6), DVec3::splat(-5e5), dvec3(300.0, 0.01, 1.0)] {
        let reach = 30.0 * scale.abs().max_element();
        let place = |_| {
            DMat4::from_translation(scenes::point(rng) * reach)
                * scenes::rotation(rng)
                * askew
                * DMat4::from_scale(scale)
        };
        let scene = scenes::instanced(scenes::cube(1), (0..256).map(place));
        let files = [Instances::Flatten, Instances::Keep].map(|instances| cook_packed(&scene, instances));
        assert_eq!(short_placements(&files[1]), 256);
        let rays = rays::awkward(rng, &oracle::place(&scene), 3.0 * reach, 1500);
        let [flat, kept] = files.each_ref().map(|bytes| {
            Vec::from_iter(trace(&Level::from_bytes(bytes).unwrap(), &rays).iter().map(|hit| hit.as_ref().map(bits)))
        });
        assert!(flat == kept && flat.iter().flatten().count() > 300, "{scale}");
    }
}

#[test]
fn what_a_short_record_cannot_hold_stays_full() {
    let mut scene = forest(&mut Rng::with_seed(5), 300);
    scene.layers = Vec::from_iter((1..20).map(|layer| format!("layer {layer}")));
    let (lying, huge) = (DMat4::from_rotation_x(1.0), DMat4::from_scale(DVec3::splat(3e6)));
    scene.nodes.push(bvhcook::scene::Node { layers: 1 << 19, ..scenes::node("Log", 0, lying) });
    scene.nodes.extend([scenes::node("Sky", 0, huge), scenes::node("Stump", 0, DMat4::IDENTITY)]);
    let bytes = cook_packed(&scene, Instances::Keep);
    assert_eq!((records::<Placement>(&bytes, "", "placements").len(), short_placements(&bytes)), (3, 300));
    let level = Level::from_bytes(&bytes).unwrap();
    let hit = level.view().layers(1 << 19).raycast(Ray::new([0.0, 9.0, 0.0], [0.0, -1.0, 0.0])).unwrap();
    assert_eq!(level.source(&hit).node_name(), Some("Log"));
}

#[test]
fn a_lazy_open_and_its_queries_copy_no_record() {
    let rng = &mut Rng::with_seed(6);
    let bytes = cook_packed(&forest(rng, 3000), Instances::Keep);
    let level = OpenOptions::new().lazy(true).borrow(&bytes).unwrap();
    let query = || {
        let hit = level.raycast(Ray::new([-200.0, 0.0, 0.0], [1.0, 0.0, 0.01])).unwrap();
        assert!(level.layers_of(&hit) == 1 && level.normal(&hit) != [0.0; 3]);
    };
    assert_eq!(allocations(query), 0);
}

#[test]
fn a_target_with_placements_of_its_own_has_none_of_the_shared_short_ones() {
    let options = Options { targets: vec!["packed".into(), "gpu-bake".into()], ..mode(Instances::Keep) };
    let bytes = cook(&scenes::thicket(3, 400), &options);
    assert!(short_placements(&bytes) > 0);
    assert!(OpenOptions::new().target("gpu-bake").borrow(&bytes).unwrap().tables().placements.short.is_empty());
    for (target, has_short) in [("packed", true), ("gpu-bake", false)] {
        let stripped = bvhcook::strip(&bytes, &[target]).unwrap().to_bytes();
        let sections = Container::parse(&stripped).unwrap().sections();
        assert_eq!(sections.iter().any(|section| section.name.as_str() == "short-top"), has_short);
    }
}

#[test]
fn validate_passes_short_records_and_finds_faults_in_them() {
    let errors = |bytes: &[u8]| {
        let findings = validate(bytes, &Checks::default()).findings.into_iter();
        Vec::from_iter(findings.filter(|found| found.severity == Severity::Error).map(|found| found.code))
    };
    let bytes = cook_packed(&scenes::thicket(4, 400), Instances::Keep);
    assert_eq!(errors(&bytes), []);
    let placement = |change: fn(&mut ShortPlacement)| {
        errors(&with_records(&bytes, "", "short-placements", |all| change(&mut all[7])))
    };
    assert_eq!(placement(|it| it.to_world[0][1] += 1e-3), [Code::BadPlacement]);
    assert_eq!(placement(|it| it.piece ^= 1), [Code::BadPlacement]);
    assert_eq!(placement(|it| it.to_world[0][3] += 1.0), [Code::BoxTooSmall]);
    let node =
        |change: fn(&mut ShortTopNode)| errors(&with_records(&bytes, "", "short-top", |all| change(&mut all[3])));
    assert_eq!(node(|it| it.planes[1][1][0] -= 2), [Code::BoxTooSmall]);
    assert_eq!(node(|it| it.step[0] = it.step[0].next_up()), [Code::BadTree]);
}
