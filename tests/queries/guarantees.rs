//! The guarantees of `docs/queries.md`, for every shape, from chained poses.

use std::f64::consts::TAU;
use std::time::Instant;

use bvhcook_loader::{Level, Ray, Scratch, Shape, Sweep};
use fastrand::Rng;
use glam::{DQuat, DVec3, Vec3};

use crate::body::{Body, forms};
use crate::oracle::{Triangle, wide};
use crate::referee::Referee;
use crate::seams::strip;
use crate::world::{assert_near, level_of, point, rotation};

/// From -4 to 4 in x and z.
pub fn grid(cells: u32, height: impl Fn(f64, f64) -> f64) -> Vec<Triangle> {
    let at = |x: u32, z: u32| {
        let [x, z] = [x, z].map(|line| f64::from(line) * 8.0 / f64::from(cells) - 4.0);
        DVec3::new(x, height(x, z), z)
    };
    let quads = (0..cells * cells).map(|n| (n % cells, n / cells));
    quads
        .flat_map(|(x, z)| [[at(x, z), at(x, z + 1), at(x + 1, z + 1)], [at(x, z), at(x + 1, z + 1), at(x + 1, z)]])
        .collect()
}

fn fan(sides: u32, tip: f64) -> Vec<Triangle> {
    let rim = |side: u32| DQuat::from_rotation_y(f64::from(side % sides) * TAU / f64::from(sides)) * DVec3::X * 5.0;
    (0..sides).map(|side| [DVec3::Y * tip, rim(side), rim(side + 1)]).collect()
}

/// Coarse, fine, doubled and fanned.
fn flat_floors() -> [Vec<Triangle>; 4] {
    let flat = |cells| grid(cells, |_, _| 0.0);
    [flat(1), flat(40), [flat(3), flat(3), flat(7)].concat(), fan(96, 0.0)]
}

pub fn posed(triangles: &[Triangle], turn: DQuat, origin: DVec3) -> Level<'static> {
    level_of(&Vec::from_iter(
        triangles.iter().map(|corners| corners.map(|corner| (origin + turn * corner).as_vec3().to_array())),
    ))
}

/// Level and tilted, from the origin to 16 km.
fn poses(rng: &mut Rng) -> [(DQuat, DVec3); 5] {
    let (level, far) = (DQuat::IDENTITY, DVec3::new(16e3, 30.0, -9e3));
    [
        (level, DVec3::ZERO),
        (level, far),
        (rotation(rng), DVec3::ZERO),
        (rotation(rng), point(rng) * 300.0),
        (rotation(rng), far),
    ]
}

/// Upright, turned about its own axis, or tumbled.
fn any_turn(rng: &mut Rng) -> DQuat {
    [DQuat::IDENTITY, DQuat::from_rotation_y(rng.f64() * TAU), rotation(rng)][rng.usize(..3)]
}

/// From nothing to half of the body's half-width, with as many small depths as large ones.
fn any_depth(rng: &mut Rng, body: &Body) -> f64 {
    [0.0, 0.0, rng.f64().powi(8), rng.f64()][rng.usize(..4)] * body.half_width() * 0.5
}

#[test]
fn nothing_tunnels_and_every_depth_is_honest() {
    let rng = &mut Rng::with_seed(33);
    let clutter = (0..150).map(|_| {
        let corner = point(rng) * DVec3::new(2.0, 0.4, 2.0);
        [corner, corner + point(rng) * 0.5, corner + point(rng) * 0.2]
    });
    let rough = [
        [clutter.collect(), grid(2, |_, _| 0.0)].concat(),
        grid(24, |x, z| (x * 2.0).sin() * (z * 3.0).cos() * 0.3),
        grid(32, |x, z| (x * 1.5).floor() * 0.2 + z.abs() * 0.001),
        grid(8, |x, _| x.abs() * 2.0 - 1.0),
        fan(64, -1.5),
        fan(64, 0.8),
    ];
    for (number, triangles) in flat_floors().iter().chain(&rough).enumerate() {
        for (turn, origin) in poses(rng) {
            let level = posed(triangles, turn, origin);
            let mut referee = Referee::new(&level);
            for form in forms() {
                let body = Body::new(form, turn * any_turn(rng), origin + turn * (point(rng) * 0.6).with_y(2.5));
                referee.wander(body, (turn * DVec3::Y).as_vec3(), any_depth(rng, &body) as f32, 5);
            }
            assert!(referee.steps > 80);
            referee.assert_clean(&format!("mesh {number} at {origin}"));
        }
    }
}

#[test]
fn a_flat_floor_is_one_face_however_it_is_cut() {
    let (rng, scratch) = (&mut Rng::with_seed(34), &mut Scratch::new());
    for (number, triangles) in flat_floors().iter().enumerate() {
        for (turn, origin) in poses(rng) {
            let (level, up) = (posed(triangles, turn, origin), turn * DVec3::Y);
            // How far rounding has moved the corners, and so how far it has tilted the smallest triangles.
            let rounding = (up.abs().dot(origin.abs()) + 8.0) / f64::from(1 << 23);
            let allowance = origin.abs().max_element() / f64::from(1 << 21);
            let tilt = 2e-4 + 40.0 * rounding;
            for form in forms().repeat(12) {
                let body = Body::new(form, turn * any_turn(rng), DVec3::ZERO);
                let (depth, spot) = (any_depth(rng, &body), [DVec3::ZERO, point(rng)][rng.usize(..2)]);
                let body = body.at((origin + turn * spot.with_y(-body.lowest(up) - depth)).as_vec3());
                let depth = origin.dot(up) - body.lowest(up);
                let (along, what) =
                    (turn * point(rng).with_y(0.0).normalize(), format!("floor {number}, {depth} deep: {body:?}"));
                let sweep = |direction: DVec3| level.sweep(Sweep::new(body.convex(), direction.as_vec3(), 1.5));
                assert_eq!([sweep(along), sweep(along + up * rng.f64())], [None; 2], "{what} along {along}");

                let hit = sweep(along * rng.f64() - up).unwrap_or_else(|| panic!("{what} falls through"));
                assert!(
                    f64::from(hit.t) + depth.min(0.0) <= 4.0 * rounding + allowance
                        && wide(hit.normal).distance(up) <= tilt,
                    "{what}: {hit:?}"
                );
                let contacts = level.contacts(body.convex(), scratch);
                if depth > 4.0 * rounding && tilt < 0.01 {
                    let [contact] = contacts else { panic!("{what}: {contacts:?}") };
                    assert!(wide(contact.normal).distance(up) <= tilt, "{what}: {contact:?}");
                    assert!(
                        (f64::from(contact.depth) - depth).abs() <= 4.0 * rounding + tilt * depth,
                        "{what}: {contact:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_depth_is_honest_where_long_triangles_lie_just_below_the_contact() {
    let rng = &mut Rng::with_seed(36);
    let quad = |[a, b, c, d]: [[f64; 3]; 4]| [[a, b, c], [a, c, d]].map(|corners| corners.map(DVec3::from));
    let floor = |y: f64| quad([[-30.0, y, -9.0], [-30.0, y, 9.0], [20.0, y, 9.0], [20.0, y, -9.0]]);
    let plate = quad([[-0.5, 0.0, -0.5], [-0.5, 0.0, 0.5], [0.0, 0.0, 0.5], [0.0, 0.0, -0.5]]);
    let wall_top = quad([[0.0, 0.0, -14.0], [0.0, 0.0, 14.0], [0.0, -9.0, 14.0], [0.0, -9.0, -14.0]]);
    for (name, triangles) in [("plate", [plate, floor(-0.003)]), ("wall", [wall_top, floor(-0.001)])] {
        let level = posed(triangles.as_flattened(), DQuat::IDENTITY, DVec3::ZERO);
        let mut referee = Referee::new(&level);
        for form in forms().repeat(60) {
            let (body, depth) = (Body::new(form, rotation(rng), DVec3::ZERO), 0.02 + 0.08 * rng.f64());
            let tip = body.whole().support(DVec3::NEG_Y).with_y(body.lowest(DVec3::Y));
            let contacts = referee.contacts(&body.at((DVec3::new(-0.002, -depth, 0.0) - tip).as_vec3()));
            assert!(f64::from(contacts[0].depth) > depth - 0.0031, "{name}, {depth} deep: {body:?}: {contacts:?}");
        }
        referee.assert_clean(name);
    }
}

#[test]
fn a_rod_is_no_deeper_than_its_way_to_a_hole_in_the_floor() {
    let (rng, scratch, hole) = (&mut Rng::with_seed(37), &mut Scratch::new(), DVec3::new(0.1, 0.0, 0.1));
    let mut triangles = grid(40, |_, _| 0.0);
    triangles.retain(|corners| corners.iter().any(|corner| corner.distance(hole) > 0.15));
    let level = posed(&triangles, DQuat::IDENTITY, DVec3::ZERO);
    for distance in [0.3, 0.5, 0.7, 1.2].repeat(50) {
        let place = hole + DQuat::from_rotation_y(rng.f64() * TAU) * DVec3::new(distance, 0.1, 0.0);
        let depth = level.contacts(Shape::aligned_box(place.as_vec3(), [0.01, 0.9, 0.01]), scratch)[0].depth;
        let holds = if distance < 0.8 { f64::from(depth) < distance } else { (depth - 0.8).abs() < 1e-5 };
        assert!(holds, "{depth} deep at {place}");
    }
}

/// There a traversal goes to so many leaves that it culls by more than the shape's bounds.
#[test]
fn nothing_is_missed_among_clumps_of_fine_detail() {
    let (rng, mut triangles) = (&mut Rng::with_seed(38), Vec::new());
    for _ in 0..40 {
        let clump = point(rng) * 2.0;
        for _ in 0..400 {
            let corner = clump + point(rng) * 0.1;
            triangles.push([corner, corner + point(rng) * 0.02, corner + point(rng) * 0.02]);
        }
    }
    let level = posed(&triangles, DQuat::IDENTITY, DVec3::ZERO);
    let (mut referee, mut hits) = (Referee::new(&level), 0);
    for form in forms().repeat(25) {
        let body = Body::new(form, rotation(rng), point(rng) * 2.0);
        referee.contacts(&body);
        hits += usize::from(referee.sweep(&body, point(rng).as_vec3(), 2.0).is_some());
    }
    assert!(hits > 50, "{hits} hits");
    referee.assert_clean("clumps");
}

#[test]
fn a_gentle_road_far_out_does_not_swallow_a_walker() {
    let road = Vec::from_iter((0..240_u8).flat_map(|part| {
        let [from, to] = [part, part + 1].map(|line| f32::from(line) / 2.0).map(|x| [2000.0 + x, x * 0.0008]);
        strip(from, to)
    }));
    let level = level_of(&road);
    for form in forms() {
        let mut body = Body::standing(form, [2002.0, 0.003, 0.0]);
        for _ in 0..2000 {
            let mut step = Vec3::X * 0.05;
            for _ in 0..4 {
                let hit = level.sweep(Sweep::new(body.convex(), step, 1.0));
                body.position += step * hit.map_or(1.0, |hit| hit.t);
                let Some(hit) = hit else { break };
                step = (step * (1.0 - hit.t)).reject_from_normalized(hit.normal.into());
            }
        }
        let up = DVec3::new(-0.0008, 1.0, 0.0).normalize();
        let thin = body.eroded(0.0011).unwrap();
        let height = thin.support(-up).dot(up) - thin.radius - up.x * 2000.0;
        assert!(body.position.x > 2101.0 && height > 0.0, "{body:?} is {height} below its allowance");
    }
}

#[test]
fn a_shape_in_the_middle_of_a_large_fan_has_one_contact() {
    let (level, scratch) = (posed(&fan(4096, 0.0), DQuat::IDENTITY, DVec3::ZERO), &mut Scratch::new());
    for shape in
        [Shape::capsule([0.0, -0.1, 0.0], [0.0, 1.1, 0.0], 0.3), Shape::aligned_box([0.0, 0.5, 0.0], [0.3, 0.9, 0.3])]
    {
        let [contact] = level.contacts(shape, scratch) else { panic!("{shape:?}") };
        assert!((contact.depth - 0.4).abs() < 1e-6);
        assert_near(contact.normal, Vec3::Y, 1e-6);
        assert_eq!(level.sweep(Sweep::new(shape, Vec3::X, 2.0)), None);
    }
}

/// Wanders on each cooked level in the folder `BVHCOOK_LEVELS`, for `BVHCOOK_STEPS` each.
#[test]
#[ignore = "it needs real levels, and takes minutes"]
fn real_levels() {
    let most: usize = std::env::var("BVHCOOK_STEPS").map_or(100_000, |text| text.parse().unwrap());
    let mut faults = 0;
    for file in std::fs::read_dir(std::env::var("BVHCOOK_LEVELS").unwrap()).unwrap() {
        let (path, rng) = (file.unwrap().path(), &mut Rng::with_seed(35));
        let level = Level::open(&path).unwrap();
        let (mut referee, start, bounds) = (Referee::new(&level), Instant::now(), level.summary().bounds);
        for form in forms().into_iter().cycle() {
            if referee.steps >= most {
                break;
            }
            let spot = wide(bounds.min) + (wide(bounds.max) - wide(bounds.min)) * (point(rng) * 0.5 + 0.5);
            let Some(floor) = level.raycast(Ray::new(spot.as_vec3(), Vec3::NEG_Y)) else { continue };
            let body = Body::new(form, any_turn(rng), spot + DVec3::Y * (1.2 - f64::from(floor.t)));
            if !level.overlaps(body.convex()) {
                referee.wander(body, Vec3::Y, any_depth(rng, &body) as f32, 12);
            }
        }
        let Referee { steps, rough, slowest, faults: found, .. } = referee;
        let (name, time) = (path.display(), start.elapsed());
        println!("{name}: {steps} steps in {time:.1?}, {} faults, {rough} on rough floors", found.len());
        slowest.iter().for_each(|(query, (time, body))| println!("  slowest {query}: {time:?}, for {body}"));
        found.iter().take(12).for_each(|fault| println!("  {fault}"));
        faults += found.len();
    }
    assert_eq!(faults, 0);
}
