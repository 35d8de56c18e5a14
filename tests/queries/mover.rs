//! The mover, on levels whose answers are worked out on paper.

use bvhcook_loader::{Level, Mover, Scratch, Shape};
use glam::{DQuat, DVec3, Vec3};

use crate::body::{Body, Form, ROCKS, forms};
use crate::guarantees::{grid, posed};
use crate::referee::Referee;
use crate::seams::strip;
use crate::world::{assert_near, level_of};

/// A level through these points of x and y, from -5 to 5 in z.
fn profile(points: &[[f32; 2]]) -> Level<'static> {
    level_of(&Vec::from_iter(points.windows(2).flat_map(|pair| strip(pair[0], pair[1]))))
}

fn walkers() -> [Form<'static>; 4] {
    [Form::Capsule(0.6, 0.3), Form::Box(Vec3::new(0.3, 0.9, 0.3)), Form::Cylinder(0.9, 0.3), Form::Hull(&ROCKS[0])]
}

fn stepping(step: f32) -> Mover {
    Mover { step, snap: step, ..Mover::new(Vec3::Y) }
}

/// Makes the same move many times. Gives where the body's foot ends, and how many moves ended in the air.
#[track_caller]
fn walk(level: &Level, form: Form, foot: [f32; 3], by: [f32; 3], moves: usize, mover: &Mover) -> (Vec3, usize) {
    let (mut body, mut referee) = (Body::standing(form, foot), Referee::new(level));
    let airborne = (0..moves).filter(|_| !referee.move_by(&mut body, by.into(), mover)).count();
    referee.assert_clean("a walk");
    (body.position.with_y(body.lowest(DVec3::Y) as f32), airborne)
}

#[test]
fn lands_a_skin_above_the_floor_and_slides_along_a_wall() {
    let (level, scratch) = (profile(&[[-5.0, 0.0], [0.0, 0.0], [0.0, 5.0]]), &mut Scratch::new());
    let cube = Shape::aligned_box([0.0, 0.5, 0.0], [0.5; 3]);
    let moved = level.move_shape(cube, [-3.0, 1.0, 0.0], [6.0, -4.0, 1.0], &Mover::new(Vec3::Y), scratch);
    assert_near(moved.position, [-0.505, 0.005, 1.0], 1e-6);
    assert_eq!(Vec::from_iter(moved.hits.iter().map(|hit| hit.normal)), [[0.0, 1.0, 0.0], [-1.0, 0.0, 0.0]]);
    assert_eq!(moved.ground.map(|ground| (ground.normal, ground.point[1])), Some(([0.0, 1.0, 0.0], 0.0)));

    let jumped = level.move_shape(cube, [-3.0, 0.005, 0.0], [0.0, 0.1, 0.0], &stepping(0.3), scratch);
    assert!(!jumped.is_grounded() && jumped.hits.is_empty() && (jumped.position[1] - 0.105).abs() < 1e-6);
    for (by, skin) in [(f32::NAN, 0.1), (f32::INFINITY, 0.1), (1.0, -1.0)] {
        let mover = Mover { skin: Some(skin), ..Mover::new(Vec3::Y) };
        assert_eq!(level.move_shape(cube, [-3.0, 1.0, 0.0], [by; 3], &mover, scratch).position, [-3.0, 1.0, 0.0]);
    }
}

#[test]
fn pushes_out_first() {
    let level = profile(&[[-5.0, 0.0], [0.0, 0.0], [0.0, 5.0]]);
    for form in walkers() {
        for depth in [0.0, 0.05, 0.35] {
            let (foot, airborne) = walk(&level, form, [-0.2, -depth, 0.0], [0.0, 0.0, 1.0], 1, &stepping(0.0));
            assert!(
                airborne == 0
                    && (0.002..0.005).contains(&foot.y)
                    && (-0.41..-0.3).contains(&foot.x)
                    && (foot.z - 1.0).abs() < 1e-3,
                "{foot}"
            );
        }
    }
}

#[test]
fn runs_along_a_crease_and_a_tight_corridor() {
    let trough = profile(&[[-1.0, 3.0], [0.0, 0.0], [1.0, 3.0]]);
    let corridor = profile(&[[-0.301, 3.0], [-0.301, 0.0], [0.301, 0.0], [0.301, 3.0]]);
    for form in forms() {
        let (foot, airborne) = walk(&trough, form, [0.0, 2.4, -4.0], [0.0, -0.1, 0.1], 80, &stepping(0.0));
        assert!((foot.z - 4.0).abs() < 0.2 && airborne == 80, "{foot}");
    }
    for form in &walkers()[..3] {
        let (foot, airborne) = walk(&corridor, *form, [0.0, 0.0, -4.0], [0.01, -0.01, 0.1], 80, &stepping(0.3));
        assert!((foot.z - 4.0).abs() < 0.01 && foot.y < 0.007 && airborne == 0, "{foot}");
    }
}

#[test]
fn stands_on_and_climbs_a_slope_only_up_to_the_limit() {
    for form in walkers() {
        for (degrees, is_ground) in [(10.0_f32, true), (44.0, true), (47.0, false), (70.0, false)] {
            let (grade, mover) = (degrees.to_radians().tan(), stepping(0.2));
            let level = profile(&[[-9.0, 0.0], [0.0, 0.0], [9.0, 9.0 * grade]]);
            let (foot, airborne) = walk(&level, form, [-1.0, 0.0, 0.0], [0.05, -0.01, 0.02], 100, &mover);
            assert!((foot.z - 2.0).abs() < 0.01 && airborne == 0, "{degrees}°: {foot}, {airborne}");
            assert!(
                if is_ground { (foot.x - 4.0).abs() < 0.02 } else { foot.x < 0.0 && foot.y < 0.01 },
                "{degrees}°: {foot}"
            );
            let (foot, _) = walk(&level, form, [2.0, 2.5 * grade, 0.0], [0.0, -0.1, 0.0], 100, &mover);
            assert!(if is_ground { (foot.x - 2.0).abs() < 1e-4 } else { foot.y < 0.01 }, "{degrees}°: {foot}");
        }
    }
}

#[test]
fn climbs_and_descends_stairs_at_any_speed() {
    let stairs = (0..6_u8).map(f32::from).flat_map(|n| [[n * 0.3, n * 0.18], [n * 0.3, n * 0.18 + 0.18]]);
    let level = profile(&Vec::from_iter([[-9.0, 0.0]].into_iter().chain(stairs).chain([[9.0, 1.08]])));
    for form in walkers() {
        for (speed, moves) in [(0.002, 2000), (0.02, 200), (0.2, 20), (4.0, 1)] {
            let (foot, airborne) =
                walk(&level, form, [-1.0, 0.0, 0.0], [speed, -0.01, speed / 4.0], moves, &stepping(0.2));
            assert!(
                (foot.x - 3.0).abs() < 0.1 && (foot.y - 1.08).abs() < 0.01 && airborne == 0,
                "{speed}: {foot}, {airborne}"
            );
            let (foot, _) = walk(&level, form, [-1.0, 0.0, 0.0], [speed, -0.01, 0.0], moves, &stepping(0.17));
            assert!(foot.x < -0.2 && foot.y < 0.01, "{speed}: {foot} is up too high a step");
        }
        let (foot, airborne) = walk(&level, form, [3.0, 1.08, 0.0], [-0.05, 0.0, 0.0], 80, &stepping(0.2));
        assert!(foot.y < 0.01 && airborne == 0, "{foot}, {airborne}");
        let (foot, airborne) = walk(&level, form, [3.0, 1.08, 0.0], [-0.05, 0.0, 0.0], 80, &stepping(0.0));
        assert!(foot.y > 1.07 && airborne > 40, "{foot}, {airborne}");
    }
}

#[test]
fn does_not_step_under_a_low_ceiling() {
    let level = level_of(
        &[
            strip([-5.0, 0.0], [0.0, 0.0]),
            strip([0.0, 0.0], [0.0, 0.2]),
            strip([0.0, 0.2], [5.0, 0.2]),
            strip([-5.0, 1.9], [5.0, 1.9]),
        ]
        .concat(),
    );
    for form in &walkers()[..3] {
        assert!(walk(&level, *form, [-1.0, 0.0, 0.0], [0.05, -0.01, 0.0], 60, &stepping(0.3)).0.x < -0.1);
    }
}

#[test]
fn passes_ledges_that_are_lower_than_its_skin() {
    let level = profile(&[[-5.0, 0.0], [0.0, 0.0], [0.0, 0.015], [5.0, 0.015]]);
    for form in walkers() {
        for (speed, moves) in [(0.002, 1000), (2.0, 1)] {
            let mover = Mover { skin: Some(0.02), ..Mover::new(Vec3::Y) };
            let (foot, airborne) = walk(&level, form, [-1.0, 0.0, 0.0], [speed, -0.003, 0.0], moves, &mover);
            assert!(
                (foot.x - 1.0).abs() < 0.05 && (0.028..0.036).contains(&foot.y) && airborne == 0,
                "{speed}: {foot}"
            );
        }
    }
}

#[test]
fn a_turned_wall_far_out_holds_for_ever() {
    let (turn, origin) =
        (DQuat::from_rotation_y(0.6) * DQuat::from_rotation_z(std::f64::consts::FRAC_PI_2), DVec3::new(4e3, 0.0, 4e3));
    let (level, out, along) = (posed(&grid(5, |_, _| 0.0), turn, origin), turn * DVec3::Y, turn * DVec3::Z);
    for form in walkers() {
        let (mut body, mut referee) = (Body::new(form, DQuat::IDENTITY, origin + out), Referee::new(&level));
        for frame in 0..3000 {
            let by = along * if frame % 200 < 100 { 0.013 } else { -0.013 } - out * 0.05;
            referee.move_by(&mut body, by.as_vec3(), &stepping(0.0));
        }
        referee.assert_clean("a wall");
        assert!((0.0..0.01).contains(&(body.lowest(out) - origin.dot(out))), "{body:?}");
    }
}
