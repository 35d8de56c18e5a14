//! Every target answers as brute force in `f64` does.

use bvhcook::{Axes, Instances, Options, Scene};
use bvhcook_loader::{Cull, PartId, Ray};
use bvhcook_tests::oracle::{self, Oracle, Placed};
use bvhcook_tests::{MODES, QUALITIES, agree, cook, levels, mode, rays, scenes};
use fastrand::Rng;
use glam::{DMat3, DMat4, DVec3, Mat4, dvec3};

fn oracle_for(placed: &[Placed], reach: f64, count: usize) -> Oracle {
    let rng = &mut Rng::with_seed(7);
    let rays = rays::through(rng, placed, reach, count);
    Oracle::new(placed, rays::with_fans(rng, rays, 33))
}

#[test]
fn every_quality_and_leaf_size() {
    let rng = &mut Rng::with_seed(1);
    // Long triangles among short ones call for spatial splits, and stacked ones for large leaves.
    let mix = [scenes::soup(rng, 600, 4.0, 0.5), scenes::soup(rng, 30, 1.0, 5.0), scenes::soup(rng, 60, 0.01, 1.0)];
    let scene = scenes::of(mix.into_iter().chain([scenes::rock(rng, 6)]));
    let oracle = oracle_for(&oracle::place(&scene), 5.0, 300);
    for quality in QUALITIES {
        for max_leaf in [1, 2, 4, 8, 9, 15, 32] {
            let bytes = cook(&scene, &Options { quality, max_leaf, ..Options::default() });
            levels(&bytes).iter().for_each(|level| oracle.check(level));
        }
    }
}

#[test]
fn levels_of_a_few_triangles() {
    for count in 1..=34 {
        let scene = scenes::of([scenes::soup(&mut Rng::with_seed(count as u64), count, 0.1, 1.0)]);
        let oracle = oracle_for(&oracle::place(&scene), 2.0, 40);
        let bytes = cook(&scene, &Options { max_leaf: 32, ..Options::default() });
        levels(&bytes).iter().for_each(|level| oracle.check(level));
    }
}

#[test]
fn a_flat_level_on_each_axis() {
    for (axis, height) in [(0, 0.0), (1, 3.7), (2, -1e-20)] {
        let mut floor = scenes::soup(&mut Rng::with_seed(2), 200, 4.0, 0.5);
        floor.positions.iter_mut().for_each(|position| position[axis] = height);
        let scene = scenes::of([floor]);
        let oracle = oracle_for(&oracle::place(&scene), 5.0, 200);
        levels(&cook(&scene, &Options::default())).iter().for_each(|level| oracle.check(level));
    }
}

#[test]
fn instances_culling_layers_and_skipped_parts() {
    check_filters(&scenes::village(3, 3));
}

#[test]
fn the_same_beside_a_piece_that_is_nearly_all_of_the_level() {
    check_filters(&scenes::ground_with_village(3));
}

fn check_filters(scene: &Scene) {
    let oracle = oracle_for(&oracle::place(scene), 8.0, 400);
    for instances in MODES {
        for level in levels(&cook(scene, &mode(instances))) {
            oracle.check(&level);
            for cull in [Cull::Back, Cull::Front, Cull::Material] {
                assert!(oracle.check_filtered(&level, cull, |_| true) > 100);
            }
            for mask in [0b001, 0b010, 0b100, 0b110, !0b001] {
                let view = level.view().layers(mask);
                assert!(oracle.check_filtered(&view, Cull::None, |placed| placed.layers & mask != 0) > 10);
            }
            oracle.check_filtered(&level.view().layers(0), Cull::None, |_| false);

            let skipped = ["Door", "Train", "Crates"].map(|name| level.part_named(name).unwrap().id());
            let stays = |placed: &Placed| placed.part.is_none_or(|part| part == (8, 1));
            assert!(oracle.check_filtered(&level.view().skipping(&skipped), Cull::Back, stays) > 100);
        }
    }
}

#[test]
fn parts_in_new_poses() {
    let (scene, rng) = (scenes::village(4, 2), &mut Rng::with_seed(4));
    let cooks = [Instances::Flatten, Instances::Keep].map(|instances| cook(&scene, &mode(instances)));
    let levels = Vec::from_iter(cooks.iter().flat_map(|bytes| levels(bytes)));
    for (index, (node, instance)) in [(4, 0), (6, 0), (8, 0), (8, 1)].into_iter().enumerate() {
        let source = &scene.nodes[node as usize];
        let copy = source.instances.as_ref().map_or(DMat4::IDENTITY, |all| DMat4::from_cols_array(&all[instance]));
        let cooked = DMat4::from_cols_array(&source.transform) * copy;
        for kind in 0..5 {
            let pose = (DMat4::from_translation(DVec3::X * 40.0) * scenes::distortion(rng, kind)).as_mat4();
            let mut placed = oracle::place_under(&scene, pose.as_dmat4() * cooked.inverse());
            placed.retain(|placed| placed.part == Some((node, instance as u32)));
            let oracle = oracle_for(&placed, 8.0, 100);
            for level in &levels {
                let part = level.part(PartId(index as u32)).unwrap();
                assert!(Mat4::from_cols_array_2d(&part.pose()).abs_diff_eq(cooked.as_mat4(), 1e-6));
                oracle.check(&level.view().posed(part.id(), pose.to_cols_array_2d()));
            }
        }
    }
}

#[test]
fn a_posed_part_of_any_number_of_placements() {
    for count in (1..=23).chain([700]) {
        let along = |index| DMat4::from_translation(DVec3::X * 3.0 * f64::from(index));
        let mut scene = scenes::instanced(scenes::cube(1), (0..count).map(along));
        scene.nodes[0].part = Some(1);
        scene.nodes.push(bvhcook::scene::Node::default());
        let above = |index| Ray::new([3.0 * index as f32, 20.0, 0.5], [0.0, -1.0, 0.0]);
        let rays = Vec::from_iter((0..=count).rev().take(40).map(above));
        let raised = Mat4::from_translation(glam::Vec3::Y * 9.0).to_cols_array_2d();
        for level in levels(&cook(&scene, &mode(Instances::Keep))) {
            let hits = agree::trace(&level.view().posed(PartId(0), raised), &rays);
            let found = hits.iter().map(|hit| hit.map(|hit| (hit.t, level.source(&hit).instance())));
            let expected = (0..=count).rev().take(40).map(|index| (index < count).then_some((10.0, index)));
            assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
        }
    }
}

#[test]
fn a_pose_without_an_inverse_or_a_part_misses() {
    let scene = scenes::village(5, 1);
    let oracle = oracle_for(&oracle::place(&scene), 8.0, 100);
    let flat = Mat4::from_scale(glam::vec3(1.0, 0.0, 1.0));
    for level in levels(&cook(&scene, &Options::default())) {
        for (part, pose) in [(1, flat), (1, Mat4::NAN), (1, Mat4::ZERO), (99, Mat4::IDENTITY)] {
            oracle.check_filtered(&level.view().posed(PartId(part), pose.to_cols_array_2d()), Cull::None, |_| false);
        }
    }
}

#[test]
fn axes_and_scale_move_the_level_and_are_recorded() {
    let (village, ball) = (scenes::village(6, 1), scenes::of([scenes::cube(2)]));
    // Where each convention puts glTF's x, y and z.
    let (x, y, z) = (DVec3::X, DVec3::Y, DVec3::Z);
    for (axes, name, images, scale) in [
        (Axes::Gltf, "gltf", [x, y, z], 1e-3),
        (Axes::Blender, "blender", [x, z, -y], 1.0),
        (Axes::Unity, "unity", [-x, y, z], 1.0),
        (Axes::Unreal, "unreal", [x, z, y], 100.0),
    ] {
        let matrix = DMat3::from_cols(images[0], images[1], images[2]) * scale;
        let oracle = oracle_for(&oracle::place_under(&village, DMat4::from_mat3(matrix)), 8.0 * scale, 200);
        for instances in [Instances::Flatten, Instances::Keep] {
            for level in levels(&cook(&village, &Options { axes, scale, ..mode(instances) })) {
                oracle.check(&level);
                assert_eq!(level.summary().from_gltf, matrix.transpose().to_cols_array_2d());
                let record: serde_json::Value = serde_json::from_str(level.record()).unwrap();
                assert_eq!((&record["options"]["axes"], &record["options"]["scale"]), (&name.into(), &scale.into()));
            }
        }
        for level in levels(&cook(&ball, &Options { axes, scale, ..Options::default() })) {
            for out in [x, y, z, -x, -y, -z] {
                let hit = level.raycast(rays::ray((out * 3.0 + dvec3(0.1, 0.2, 0.3)) * scale, -out)).unwrap();
                assert_eq!((hit.front_face, level.normal(&hit)), (true, out.as_vec3().into()), "{name}");
            }
        }
    }
}

#[test]
fn no_unit_is_special() {
    let scene = scenes::village(8, 1);
    for scale in [1e-30, 1e-15, 1e-6, 1e6, 1e15, 1e27] {
        let oracle = oracle_for(&oracle::place_under(&scene, DMat4::from_scale(DVec3::splat(scale))), 8.0 * scale, 150);
        for instances in [Instances::Flatten, Instances::Keep] {
            levels(&cook(&scene, &Options { scale, ..mode(instances) })).iter().for_each(|level| oracle.check(level));
        }
    }
}

#[test]
fn a_range_includes_both_its_ends() {
    let ray = Ray::new([0.25, 0.5, 5.0], [0.0, 0.0, -2.0]);
    let ranges = [(2.0, 2.0), (0.0, 2f32.next_down()), (2f32.next_up(), 3.0), (2f32.next_up(), 3f32.next_down())];
    let rays = ranges.map(|(min, max)| ray.range(min, max));
    let hits = agree::trace_cooks(&scenes::of([scenes::cube(3)]), &agree::varied_cooks(), &rays);
    assert_eq!(Vec::from_iter(hits.iter().map(|hit| hit.map(|hit| hit.t))), [Some(2.0), None, Some(3.0), None]);
}

#[test]
fn senseless_rays_miss() {
    let sound = Ray::new([0.1, 0.2, 0.3], [1.0, 2.0, 3.0]);
    let mut rays = vec![sound, Ray::new(sound.origin, [0.0, -0.0, 0.0]), sound.range(1.0, 0.0)];
    rays.extend([sound.range(f32::NAN, 9.0), sound.range(0.0, f32::NAN), sound.range(f32::INFINITY, f32::INFINITY)]);
    for wild in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        for axis in 0..3 {
            let (mut from, mut along) = (sound, sound);
            (from.origin[axis], along.direction[axis]) = (wild, wild);
            rays.extend([from, along]);
        }
    }
    let hits = agree::trace_cooks(&scenes::of([scenes::cube(3)]), &[Options::default()], &rays);
    assert!(hits[0].is_some() && hits[1..].iter().all(Option::is_none), "{hits:?}");
}
