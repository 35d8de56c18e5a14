//! Every target, scheduler, set of instructions and mode of instancing gives the same bits.

use bvhcook::{Instances, Scene};
use bvhcook_loader::{Cull, Hit, OpenOptions, PartId, Ray, Shape, Sweep, World};
use bvhcook_tests::agree::{self, trace_cooks, varied_cooks};
use bvhcook_tests::{cook, levels, mode, oracle, rays, scenes};
use fastrand::Rng;
use glam::{DMat4, DVec3, dvec3};

fn assert_agreement(rng: &mut Rng, scene: &Scene, reach: f64, count: usize) {
    let rays = rays::awkward(rng, &oracle::place(scene), reach, count);
    let rays = rays::with_fans(rng, rays, 13);
    let hits = trace_cooks(scene, &varied_cooks(), &rays).iter().flatten().count();
    assert!(hits * 5 > rays.len(), "only {hits} of {} rays hit", rays.len());
}

#[test]
fn on_a_level_with_everything() {
    assert_agreement(&mut Rng::with_seed(1), &scenes::village(1, 3), 8.0, 2000);
}

#[test]
fn on_overlapping_coplanar_triangles() {
    let rng = &mut Rng::with_seed(2);
    let flat = scenes::moved(scenes::soup(rng, 60, 2.0, 2.0), DMat4::from_scale(dvec3(1.0, 0.0, 1.0)));
    for tilt in [DMat4::IDENTITY, DMat4::from_translation(DVec3::splat(100.0)) * scenes::rotation(rng)] {
        let turns = [0.0, 0.0, 1.0, 2.5].map(|angle| tilt * DMat4::from_rotation_y(angle));
        assert_agreement(rng, &scenes::instanced(flat.clone(), turns), 3.0, 700);
    }
}

#[test]
fn on_slivers() {
    let rng = &mut Rng::with_seed(3);
    let slivers = scenes::loose((0..150).map(|index| {
        let (from, to) = (scenes::point(rng) * 5.0, scenes::point(rng) * 5.0);
        [from, to, from.lerp(to, rng.f64()) + scenes::point(rng) * 0.1f64.powi(index % 8)]
    }));
    let matrices = [0, 4].map(|kind| scenes::distortion(rng, kind));
    assert_agreement(rng, &scenes::instanced(slivers, matrices), 5.0, 2000);
}

#[test]
fn under_extreme_and_singular_transforms() {
    let rng = &mut Rng::with_seed(4);
    let scales = [
        dvec3(1e3, 1.0, -1e-2),
        dvec3(1.0, 1e-5, 1.0),
        dvec3(1.0, -1e-9, 1.0),
        dvec3(2.0, 0.0, 1.0),
        dvec3(0.0, 0.0, 1.0),
        dvec3(1e-6, 2.0, -1e-6),
        DVec3::ZERO,
        DVec3::splat(1e-4),
        DVec3::splat(-30.0),
    ];
    for (offset, pivot) in [(3.0, 0.0), (1e4, 0.0), (3.0, 1e3)] {
        // A mesh may lie far from its own origin, and its matrix bring it back.
        let pivot = DMat4::from_translation(DVec3::splat(pivot));
        let mut matrices = Vec::new();
        for scale in scales.map(DMat4::from_scale) {
            for linear in [scale, scenes::rotation(rng) * scale, scenes::rotation(rng) * scale * scenes::rotation(rng)]
            {
                matrices.push(DMat4::from_translation(scenes::point(rng) * offset) * linear * pivot.inverse());
            }
        }
        let scene = scenes::instanced(scenes::moved(scenes::rock(rng, 2), pivot), matrices);
        assert_agreement(rng, &scene, 3.0, 1200);
        let [flattened, kept] = [Instances::Flatten, Instances::Keep].map(|instances| {
            let summary = *bvhcook::cook(&scene, &mode(instances)).unwrap().summary();
            (summary.triangles, summary.degenerate_triangles, summary.bounds)
        });
        assert_eq!(flattened, kept);
    }
}

#[test]
fn on_directions_of_any_length_and_origins_at_any_distance() {
    let rng = &mut Rng::with_seed(5);
    for scale in [1e-25, 1e-15, 1e-9, 1.0, 1e15] {
        let scaled = |kind| DMat4::from_scale(DVec3::splat(scale)) * scenes::distortion(rng, kind);
        let matrices = [0, 4].map(scaled);
        let scene = scenes::instanced(scenes::rock(rng, 3), matrices);
        let mut rays = Vec::new();
        for length in [1e-44, 1e-38, 1e-20, 1.0, 1e20, 1e38] {
            for _ in 0..30 {
                rays.push(rays::ray(scenes::point(rng) * scale * 2.0, scenes::point(rng) * length));
                rays.push(rays::ray(scenes::point(rng) * scale * 0.5, scenes::point(rng) * length));
                let (axis, mut origin) = (rng.usize(..3), scenes::point(rng) * scale * 0.3);
                origin[axis] = -10f64.powi(rng.i32(0..=30));
                rays.push(rays::ray(origin, DVec3::AXES[axis] * length));
            }
        }
        let rays = rays::with_fans(rng, rays, 4);
        assert!(trace_cooks(&scene, &varied_cooks(), &rays).iter().flatten().count() > 50);
    }
}

#[test]
fn a_tie_goes_to_the_lowest_id() {
    let scene = scenes::instanced(scenes::cube(2), [DMat4::IDENTITY; 40]);
    let placed = oracle::place(&scene);
    // The middle of a face is a corner of six triangles in each copy.
    let rays = [DVec3::X, DVec3::Y, DVec3::Z, DVec3::NEG_Y].map(|out| rays::ray(out * 3.0, -out));
    for (ray, hit) in rays.iter().zip(trace_cooks(&scene, &varied_cooks(), &rays)) {
        let middle = DVec3::from(ray.at(2.0).map(f64::from));
        let lowest = placed.iter().find(|placed| placed.corners.contains(&middle)).unwrap();
        assert_eq!(hit.map(|hit| (hit.t, hit.triangle.id())), Some((2.0, lowest.id)));
    }
}

#[test]
fn on_batches_of_any_size() {
    let (scene, rng) = (scenes::village(6, 1), &mut Rng::with_seed(6));
    let mut rays = rays::through(rng, &oracle::place(&scene), 8.0, 130);
    rays.iter_mut().step_by(3).for_each(|ray| ray.direction = [0.0; 3]);
    for level in levels(&cook(&scene, &mode(Instances::Keep))) {
        for size in [0, 1, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 130] {
            agree::trace(&level, &rays[..size]);
        }
        assert!(agree::trace(&level, &[rays[0]; 70]).iter().all(Option::is_none));
    }
}

#[test]
fn on_batches_under_each_filter() {
    let rng = &mut Rng::with_seed(9);
    let pose = scenes::distortion(rng, 4).as_mat4().to_cols_array_2d();
    for scene in [scenes::of([scenes::rock(rng, 16)]), scenes::village(3, 1), scenes::ground_with_village(3)] {
        let lone = rays::awkward(rng, &oracle::place(&scene), 3.0, 300);
        let (rays, bytes) = (rays::with_fans(rng, lone, 12), cook(&scene, &mode(Instances::Keep)));
        let [others @ .., soa] = levels(&bytes).map(|level| {
            let views = [
                level.view().cull(Cull::Back),
                level.view().cull(Cull::Material),
                level.view().layers(!1),
                level.view().skipping(&[PartId(0)]),
                level.view().posed(PartId(1), pose).cull(Cull::Front),
            ];
            let hits = views.iter().flat_map(|view| agree::trace(view, &rays));
            Vec::from_iter(hits.map(|hit| hit.as_ref().map(agree::bits)))
        });
        assert!(others.iter().all(|other| *other == soa) && soa.iter().flatten().count() > 300);
    }
}

/// Alone, these start in the top tree. In a batch they start in the ground.
#[test]
fn on_closest_points_and_sweeps_beside_a_piece_that_is_nearly_all_of_the_level() {
    let (bytes, rng) = (cook(&scenes::ground_with_village(3), &mode(Instances::Keep)), &mut Rng::with_seed(10));
    let points = Vec::from_iter((0..200).map(|_| (scenes::point(rng) * 7.0).as_vec3().to_array()));
    let sweep = |&point| Sweep::new(Shape::sphere(point, 0.1), scenes::point(rng).as_vec3(), 9.0);
    let sweeps = Vec::from_iter(points.iter().map(sweep));
    for level in levels(&bytes) {
        assert!(level.summary().triangles / 8 * 7 <= 2500);
        for view in [level.view(), level.view().layers(!1), level.view().skipping(&[PartId(1)])] {
            let (mut nearest, mut stops) = (vec![None; points.len()], vec![None; points.len()]);
            view.closest_batch(&points, f32::INFINITY, &mut nearest);
            view.sweep_batch(&sweeps, &mut stops);
            assert_eq!(nearest, Vec::from_iter(points.iter().map(|&point| view.closest(point, f32::INFINITY))));
            assert_eq!(stops, Vec::from_iter(sweeps.iter().map(|&sweep| view.sweep(sweep))));
            assert!(nearest.iter().flatten().any(|hit| hit.triangle.id() > 2500) && stops.iter().any(Option::is_some));
        }
    }
}

#[test]
fn on_a_large_batch_of_fans_and_lone_rays() {
    // One piece, with more nodes than a batch keeps opened.
    let rng = &mut Rng::with_seed(7);
    let scene = scenes::of([scenes::rock(rng, 30)]);
    let lone = rays::through(rng, &oracle::place(&scene), 3.0, 17_003);
    let rays = rays::with_fans(rng, lone, 16);
    assert!(trace_cooks(&scene, &[mode(Instances::Auto)], &rays).iter().flatten().count() > 10_000);
}

/// A binary layout keeps the top nodes of each piece opened, but not after a lazy open, where a batch does so itself.
#[test]
fn with_and_without_nodes_kept_opened() {
    let rng = &mut Rng::with_seed(11);
    let mut rocks = scenes::of([30, 12, 9].map(|cells| scenes::rock(rng, cells)));
    let flat = Scene { nodes: rocks.nodes[..1].into(), ..rocks.clone() };
    rocks.nodes.extend((0..6).map(|kind| scenes::node("", 1 + kind as u32 % 2, scenes::distortion(rng, kind))));
    for scene in [flat, rocks] {
        let (bytes, rays) =
            (cook(&scene, &mode(Instances::Keep)), rays::through(rng, &oracle::place(&scene), 3.0, 900));
        let [soa, others @ ..] =
            [("soa", false), ("q16", false), ("q16", true), ("gpu", false), ("gpu", true)].map(|(target, lazy)| {
                let level = OpenOptions::new().target(target).lazy(lazy).borrow(&bytes).unwrap();
                let mut world = World::new();
                world.add(&level, World::translation([0.0; 3])).unwrap();
                [&*level, &*world].map(|view| {
                    let hits = rays.iter().zip(agree::trace(view, &rays));
                    let distance = |ray: &Ray| view.closest(ray.origin, f32::INFINITY).map(|it| it.distance);
                    Vec::from_iter(hits.map(|(ray, hit)| (hit.as_ref().map(agree::bits), distance(ray))))
                })
            });
        assert!(others.iter().all(|other| *other == soa));
        assert!(soa[0].iter().filter(|(hit, _)| hit.is_some()).count() > 400);
    }
}

/// A leaf drops triangles, and stops occlusion rays, by a rough `t`. That drops none from a range without ends.
#[test]
fn a_range_may_end_at_a_hit_or_one_ulp_short_of_it() {
    let (rng, mut hits) = (&mut Rng::with_seed(8), 0);
    let cubes = [-40, -30, -20, -12, 0, 0, 0, 9, 12, 13, 19, 24].map(|exponent| DVec3::splat(10f64.powi(exponent)));
    // In a slab, depths underflow where areas do not.
    for scale in cubes.into_iter().chain([dvec3(1e8, 1e8, 1e-41), dvec3(1e15, 1e15, 1e-43)]) {
        let scene = scenes::of([scenes::loose((0..40).map(|index| {
            let (from, to) = (scenes::point(rng), scenes::point(rng));
            let third = from.lerp(to, rng.f64()) + scenes::point(rng) * 0.1f64.powi(index % 8);
            [from, to, third].map(|corner| corner * scale)
        }))]);
        let mut rays = rays::awkward(rng, &oracle::place(&scene), scale.x, 3000);
        rays.extend((0..1000).map(|_| rays::ray(scenes::point(rng) * scale, DVec3::Z * scale.z)));
        // A range that starts at a near miss starts beyond its plane.
        let bytes = crate::sealed::unsealed(&cook(&scene, &mode(Instances::Auto)));
        let [.., level] = levels(&bytes);
        let (mut narrowed, mut expected) = (Vec::new(), Vec::new());
        for ray in rays {
            let length = [1.0, 1.0, 1e-12, 1e9][rng.usize(..4)];
            let line = Ray::new(ray.origin, ray.direction.map(|part| part * length));
            let mut all = Vec::new();
            level.raycast_filtered(line.range(f32::NEG_INFINITY, f32::INFINITY), |&hit| (all.push(hit), false).1);
            all.sort_by(|a, b| a.t.total_cmp(&b.t));
            for &Hit { t, .. } in &all {
                for (min, max) in [(t, t), (t.next_up(), f32::INFINITY), (f32::NEG_INFINITY, t.next_down())] {
                    narrowed.push(line.range(min, max));
                    expected.push(all.iter().map(|hit| hit.t).find(|t| (min..=max).contains(t)));
                }
            }
        }
        for ((ray, hit), t) in narrowed.iter().zip(agree::trace(&level, &narrowed)).zip(expected) {
            assert_eq!(hit.map(|hit| hit.t), t, "{ray:?} at a scale of {scale}");
            hits += usize::from(t.is_some());
        }
    }
    assert!(hits > 10_000, "only {hits} hits");
}
