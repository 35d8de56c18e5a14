//! Manifolds: their points, their margin and their ids.

use bvhcook_loader::{Level, Manifold, Scratch, Shape};
use fastrand::Rng;
use glam::{DQuat, DVec3, Quat, Vec3};

use crate::body::{Body, Form, ROCKS, forms};
use crate::guarantees::{grid, posed};
use crate::oracle::{Hull, wide};
use crate::seams::strip;
use crate::world::{WORLDS, assert_near, level_of, point, rotation};

fn floor(cells: u32) -> Level<'static> {
    posed(&grid(cells, |_, _| 0.0), DQuat::IDENTITY, DVec3::ZERO)
}

#[track_caller]
fn only(level: &Level, body: &Body, margin: f32) -> Manifold {
    match level.manifolds(body.convex(), margin, &mut Scratch::new()) {
        [manifold] => *manifold,
        many => panic!("{body:?}: {many:?}"),
    }
}

fn ids(manifold: &Manifold) -> Vec<u32> {
    let mut ids = Vec::from_iter(manifold.points().iter().map(|point| point.id));
    ids.sort_unstable();
    ids
}

#[test]
fn a_resting_body_keeps_its_points_as_it_rocks_and_slides() {
    let rng = &mut Rng::with_seed(41);
    let (upright, lying) = (DQuat::IDENTITY, DQuat::from_rotation_z(std::f64::consts::FRAC_PI_2));
    let bodies = [
        (Form::Box(Vec3::splat(0.4)), upright, 4),
        (Form::Cylinder(0.6, 0.3), upright, 4),
        (Form::Hull(&ROCKS[0]), upright, 4),
        (Form::Hull(&ROCKS[2]), upright, 4),
        (Form::Capsule(0.6, 0.3), lying, 2),
        (Form::Cylinder(0.6, 0.3), lying, 2),
        (Form::Capsule(0.6, 0.3), upright, 1),
        (Form::Sphere(0.4), upright, 1),
    ];
    for level in [1, 7, 80].map(floor) {
        for (form, turn, count) in bodies {
            let mut first = None;
            for height in [-0.005, 0.0, 0.01].repeat(20) {
                let body = Body::new(form, DQuat::from_scaled_axis(point(rng) * 1e-3) * turn, DVec3::ZERO);
                let body = body.at(point(rng).with_y(height - body.lowest(DVec3::Y)).as_vec3());
                let manifold = only(&level, &body, 0.02);
                assert_near(manifold.normal, Vec3::Y, if matches!(form, Form::Cylinder(..)) { 1e-4 } else { 1e-6 });
                assert_eq!(manifold.count, count, "{body:?}: {manifold:?}");
                assert_eq!(*first.get_or_insert_with(|| ids(&manifold)), ids(&manifold), "{body:?}");
                // Four points that stay put on a rim may miss its very lowest.
                let tolerance = if matches!(form, Form::Cylinder(..)) { 1.5e-4 } else { 5e-5 };
                assert!((f64::from(manifold.points[0].depth) + height).abs() < tolerance, "{body:?}: {manifold:?}");
                for point in manifold.points() {
                    let own = wide(point.point) - DVec3::Y * f64::from(point.depth);
                    assert!(
                        point.point[1].abs() < 1e-6 && body.eroded(-1e-5).unwrap().touches(&[own; 3]),
                        "{body:?}: {point:?}"
                    );
                    assert!(!body.eroded(1e-5).unwrap().touches(&[own; 3]), "{body:?}: {point:?}");
                }
                assert!(
                    level
                        .manifolds(body.at(body.position + Vec3::Y * 0.03).convex(), 0.02, &mut Scratch::new())
                        .is_empty()
                );
            }
        }
    }
}

#[test]
fn a_floor_gives_the_same_manifold_however_it_is_cut() {
    let (rng, levels) = (&mut Rng::with_seed(42), [1, 80].map(floor));
    for form in forms().repeat(40) {
        let body = Body::new(form, rotation(rng), DVec3::ZERO);
        let body = body.at(point(rng).with_y(rng.f64() * 0.05 - 0.04 - body.lowest(DVec3::Y)).as_vec3());
        let [coarse, fine] = levels.each_ref().map(|level| only(level, &body, 0.02));
        assert_eq!(ids(&coarse), ids(&fine), "{body:?}: {coarse:?} {fine:?}");
        assert_near(fine.normal, Vec3::Y, 1e-4);
        assert!((f64::from(fine.points[0].depth) + body.lowest(DVec3::Y)).abs() < 1e-5, "{body:?}: {fine:?}");
    }
}

#[test]
fn the_points_span_what_is_under_the_shape() {
    let assert_points = |level: &Level, shape: Shape, expected: &[[f32; 3]]| {
        let scratch = &mut Scratch::new();
        let [manifold] = level.manifolds(shape, 0.02, scratch) else { panic!("{shape:?}") };
        assert_near(manifold.normal, Vec3::Y, 1e-6);
        let has =
            |&place: &[f32; 3]| manifold.points().iter().any(|point| wide(point.point).distance(wide(place)) < 1e-5);
        assert!(manifold.points().len() == expected.len() && expected.iter().all(has), "{shape:?}: {manifold:?}");
        assert!(manifold.points().iter().all(|point| (point.depth - 0.01).abs() < 1e-5), "{manifold:?}");
    };
    let cube = Shape::aligned_box([-0.2, 0.49, 0.0], [0.5; 3]);
    let ledge = level_of(
        &[strip([-5.0, 0.0], [-0.3, 0.0]), strip([-0.3, 0.0], [0.0, 0.0]), strip([0.0, 0.0], [0.0, -1.0])].concat(),
    );
    assert_points(&ledge, cube, &[[-0.7, 0.0, -0.5], [-0.7, 0.0, 0.5], [0.0, 0.0, -0.5], [0.0, 0.0, 0.5]]);
    assert_points(
        &ledge,
        Shape::capsule([-0.6, 0.19, 1.0], [0.4, 0.19, 1.0], 0.2),
        &[[-0.6, 0.0, 1.0], [0.0, 0.0, 1.0]],
    );
    let ridge = level_of(&[strip([-2.0, -2.0], [0.0, 0.0]), strip([0.0, 0.0], [2.0, -2.0])].concat());
    assert_points(&ridge, cube, &[[0.0, 0.0, -0.5], [0.0, 0.0, 0.5]]);
    assert_points(
        &ridge,
        Shape::capsule([0.0, 0.19, -1.0], [0.0, 0.19, 1.0], 0.2),
        &[[0.0, 0.0, -1.0], [0.0, 0.0, 1.0]],
    );
    let rails = level_of(&[strip([-0.6, -1.0], [-0.6, 0.0]), strip([0.1, -1.0], [0.1, 0.0])].concat());
    assert_points(&rails, cube, &[[-0.6, 0.0, -0.5], [-0.6, 0.0, 0.5], [0.1, 0.0, -0.5], [0.1, 0.0, 0.5]]);
}

#[test]
fn a_wall_has_its_own_and_the_foot_of_a_ramp_has_none() {
    let against = |top: [f32; 2], x: f32| {
        let level = level_of(&[strip([-5.0, 0.0], [0.0, 0.0]), strip([0.0, 0.0], top)].concat());
        let cube = Shape::oriented_box([x, 0.495, 0.0], [0.5; 3], Quat::IDENTITY);
        Vec::from_iter(
            level.manifolds(cube, 0.02, &mut Scratch::new()).iter().map(|manifold| (manifold.normal, manifold.count)),
        )
    };
    assert_eq!(against([0.0, 3.0], -0.498), [([0.0, 1.0, 0.0], 4), ([-1.0, 0.0, 0.0], 4)]);
    assert!(against([4.0, 0.4], -0.498).iter().all(|(normal, _)| normal[1] > 0.99));
}

#[test]
fn every_cook_gives_the_same_points_and_each_is_near_the_shape() {
    for world in &*WORLDS {
        let (rng, scratch, mut points) = (&mut Rng::with_seed(43), &mut Scratch::new(), 0);
        for _ in 0..150 {
            let (shape, margin) = (world.shape(rng, 0.4), world.unit * 0.05);
            let manifolds = world.ask(|level| level.manifolds(shape, margin as f32, scratch).to_vec());
            assert!(!manifolds.is_empty() || !world.levels[0].overlaps(shape), "{shape:?}");
            let near = Hull::grown(shape, 2.0 * margin).unwrap();
            for manifold in &manifolds {
                assert!(ids(manifold).windows(2).all(|pair| pair[0] != pair[1]), "{manifold:?}");
                for point in manifold.points() {
                    let own = wide(point.point) - wide(manifold.normal) * f64::from(point.depth);
                    assert!(f64::from(point.depth) >= -margin - world.tolerance, "{shape:?}: {manifold:?}");
                    assert!(
                        near.touches(&[own; 3]) || near.touches(&[wide(point.point); 3]),
                        "{shape:?}: {manifold:?}"
                    );
                    points += 1;
                }
            }
        }
        assert!(points > 200, "{points}");
    }
}
