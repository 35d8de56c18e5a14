//! Preparing hulls, from tidy points and from untidy ones.

use bvhcook_loader::{Convex, Hull, HullError, Scratch, Shape, Sweep};
use fastrand::Rng;
use glam::{DQuat, DVec3, Quat, Vec3};

use crate::body::{Body, Form, Rock};
use crate::guarantees::{grid, posed};
use crate::oracle::{self, wide};
use crate::referee::Referee;
use crate::world::{WORLDS, point, rotation};

fn lattice(half: DVec3, turn: DQuat) -> Vec<[f32; 3]> {
    let at = |n: i32| DVec3::new(f64::from(n % 3 - 1), f64::from(n / 3 % 3 - 1), f64::from(n / 9 % 3 - 1));
    (0..40).map(|n| (turn * (at(n) * half)).as_vec3().to_array()).collect()
}

#[test]
fn the_hull_of_a_box_answers_as_the_box() {
    let (world, rng, scratch, mut hits) = (&WORLDS[0], &mut Rng::with_seed(36), &mut Scratch::new(), 0);
    for round in 0..600 {
        // Turned before they are rounded, the points of a side are not quite in one plane.
        let (half, turn) = (point(rng).abs() * 0.6 + 0.05, rotation(rng));
        let (own, pose) = if round % 2 == 0 { (turn, DQuat::IDENTITY) } else { (DQuat::IDENTITY, turn) };
        let (hull, center) = (Hull::new(&lattice(half, own), 0.0).unwrap(), world.near_surface(rng, 1.5).as_vec3());
        let shapes: [Convex; 2] = [
            hull.posed(center, pose.as_quat()).into(),
            Shape::oriented_box(center, half.as_vec3(), turn.as_quat()).into(),
        ];
        let direction = point(rng).as_vec3();
        let [of_hull, of_box] = shapes.map(|shape| {
            world.ask(|level| {
                (level.overlap(shape, scratch).len(), level.sweep(Sweep::new(shape, direction, 3.0)).map(|hit| hit.t))
            })
        });
        assert_eq!(of_hull.0, of_box.0, "{:?}", shapes[1]);
        // Once one has no thickness left, they shrink in different ways.
        if world.levels[0]
            .contacts(shapes[1], scratch)
            .first()
            .is_none_or(|deepest| f64::from(deepest.depth) < half.min_element())
        {
            assert!(
                (of_hull.1.unwrap_or(9.0) - of_box.1.unwrap_or(9.0)).abs() < 1e-4,
                "{:?}: {of_hull:?} {of_box:?}",
                shapes[1]
            );
            hits += usize::from(of_box.1.is_some());
        }
    }
    assert!(hits > 100, "{hits}");
}

#[test]
fn any_hull_keeps_the_guarantees() {
    let (rng, level) = (
        &mut Rng::with_seed(37),
        posed(&grid(16, |x, z| (x * 3.0).sin() * z.cos() * 0.4), DQuat::IDENTITY, DVec3::ZERO),
    );
    let mut referee = Referee::new(&level);
    for round in 0..40 {
        let (stretch, offset) = (point(rng).abs() * 0.7 + 0.1, point(rng) * 0.3);
        let rim = |n: usize| DQuat::from_rotation_y(n as f64 * std::f64::consts::TAU / 7.0) * DVec3::X;
        let points = Vec::from_iter((0..[4, 9, 14, 8][round % 4]).map(|n| match round % 4 {
            2 => rim(n).with_y(if n < 7 { -1.0 } else { 1.0 }),
            3 if n < 7 => rim(n).with_y(-1.0),
            _ => point(rng).normalize(),
        }));
        let rock = Rock::new(
            &Vec::from_iter(points.iter().map(|&point| (point * stretch + offset).as_vec3())),
            [0.0, 0.0, 0.03][round % 3],
        );
        let body = Body::new(Form::Hull(&rock), rotation(rng), point(rng).with_y(2.5));
        referee.wander(body, Vec3::Y, (rng.f64() * body.half_width() * 0.8) as f32, 6);
    }
    referee.assert_clean("hulls");
}

#[test]
fn points_that_have_no_volume_make_a_hull_too() {
    let (world, rng, scratch, mut touched) = (&WORLDS[0], &mut Rng::with_seed(38), &mut Scratch::new(), 0);
    for round in 0..300 {
        let half = [DVec3::ZERO, DVec3::X, DVec3::new(0.5, 0.0, 0.8)][round % 3];
        let (points, radius) = (lattice(half, [DQuat::IDENTITY, rotation(rng)][round % 2]), rng.f32() * 0.3);
        let (hull, center) = (Hull::new(&points, radius).unwrap(), world.near_surface(rng, 0.5).as_vec3());
        let points = Vec::from_iter(points.iter().map(|&point| wide(point) + center.as_dvec3()));
        let exact = oracle::Hull { radius: radius.into(), ..oracle::Hull::of(&points) };
        let expected = world.triangles.iter().filter(|triangle| exact.touches(triangle)).count();
        let shape = hull.posed(center, Quat::IDENTITY);
        assert_eq!(world.levels[0].overlap(shape, scratch).len(), expected, "{half} at {center}");
        assert_eq!(world.levels[0].manifolds(shape, 0.0, scratch).is_empty(), expected == 0);
        touched += expected;
    }
    assert!(touched > 200);
}

#[test]
fn bad_points_are_refused() {
    assert_eq!(Hull::new(&[], 0.0), Err(HullError::NoPoints));
    assert_eq!(Hull::new(&[[0.0; 3], [0.0, f32::NAN, 0.0]], 0.0), Err(HullError::BadPoint(1)));
    assert_eq!(Hull::new(&[[0.0; 3]], -1.0), Err(HullError::BadRadius));
    let rng = &mut Rng::with_seed(39);
    let ball = Vec::from_iter((0..1100).map(|_| point(rng).normalize().as_vec3().to_array()));
    assert_eq!(Hull::new(&ball, 0.0), Err(HullError::TooManyCorners));
    let cloud = Vec::from_iter((0..20_000).map(|_| point(rng).as_vec3().to_array()));
    assert!(Hull::new(&cloud, 0.0).is_ok() && Hull::new(&ball[..Hull::MAX_CORNERS], 0.0).is_ok());
}
