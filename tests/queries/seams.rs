//! Shapes that rest on, or are sunk into, floors of many triangles.

use bvhcook::Scene;
use bvhcook::scene::Node;
use bvhcook_loader::{Level, Scratch, Shape, Sweep};
use fastrand::Rng;
use glam::{DMat4, DQuat, DVec3, Vec3};

use crate::oracle::wide;
use crate::world::{assert_near, level, level_of, point, rotation};

/// Covers -6 to 6 in x and z of its own space, at y = 0.
struct Floor {
    level: Level<'static>,
    turn: DQuat,
    origin: DVec3,
}

/// A tile from 0 to 2 in x and z, cut into `cells` by `cells` quads, with or without the sides of a block.
fn tile(cells: u32, has_sides: bool) -> bvhcook::scene::Mesh {
    let at = |x: u32, z: u32| [2.0 * x as f32 / cells as f32, 0.0, 2.0 * z as f32 / cells as f32];
    let mut quads: Vec<_> = (0..cells * cells)
        .map(|n| (n % cells, n / cells))
        .map(|(x, z)| [at(x, z), at(x, z + 1), at(x + 1, z + 1), at(x + 1, z)])
        .collect();
    let rim = [at(0, 0), at(0, cells), at(cells, cells), at(cells, 0), at(0, 0)];
    let below = |[x, _, z]: [f32; 3]| [x, -1.0, z];
    quads.extend(rim.windows(2).filter(|_| has_sides).map(|side| [side[1], side[0], below(side[0]), below(side[1])]));
    let indices = (0..quads.len() as u32).flat_map(|n| [[4 * n, 4 * n + 1, 4 * n + 2], [4 * n, 4 * n + 2, 4 * n + 3]]);
    Scene::from_triangles(quads.as_flattened().to_vec(), indices.collect()).meshes.remove(0)
}

/// Level and tilted, near and far, sheets and blocks. Neighbours are cut differently, and so meet in T-junctions.
fn floors() -> impl Iterator<Item = Floor> {
    let mut rng = Rng::with_seed(8);
    (0..8).map(move |number| {
        let turn = if number & 1 == 0 { DQuat::IDENTITY } else { rotation(&mut rng) };
        let origin = if number & 2 == 0 { DVec3::ZERO } else { point(&mut rng) * 200.0 };
        let node = |index: u32| {
            let corner = DVec3::new(f64::from(index % 6), 0.0, f64::from(index / 6)) * 2.0 - DVec3::new(6.0, 0.0, 6.0);
            let transform = DMat4::from_rotation_translation(turn, origin + turn * corner).to_cols_array();
            Node { mesh: Some((index + index / 6) % 3), transform, ..Node::default() }
        };
        let meshes = [1, 3, 11].map(|cells| tile(cells, number & 4 != 0)).into();
        Floor { level: level(&Scene { nodes: (0..36).map(node).collect(), meshes, ..Scene::default() }), turn, origin }
    })
}

impl Floor {
    fn vector(&self, own: DVec3) -> Vec3 {
        (self.turn * own).as_vec3()
    }

    /// A shape whose lowest point is at `height`. Half of them are lined up with the seams.
    fn shape(&self, rng: &mut Rng, height: f64) -> Shape {
        let is_lined_up = rng.bool();
        let spot = if is_lined_up { (point(rng) * 4.0).round() / 2.0 } else { point(rng) * 2.0 };
        let place = |y: f64, offset: DVec3| (self.origin + self.turn * (spot.with_y(height + y) + offset)).as_vec3();
        let spin = if is_lined_up { DQuat::IDENTITY } else { DQuat::from_rotation_y(rng.f64() * 6.0) };
        let (center, tumble) = (place(0.5, DVec3::ZERO), rotation(rng));
        match rng.u8(..6) {
            0 => Shape::sphere(center, 0.5),
            1 => Shape::capsule(center, place(1.5, DVec3::ZERO), 0.5),
            2 => Shape::capsule(center, place(0.5, spin * DVec3::X), 0.5),
            3 => Shape::capsule(place(0.9, spin * DVec3::X), center, 0.5),
            4 => Shape::oriented_box(center, [0.5; 3], (self.turn * spin).as_quat()),
            _ => {
                let reach = (tumble.inverse() * DVec3::Y).abs().element_sum() * 0.5;
                Shape::oriented_box(place(reach, DVec3::ZERO), [0.5; 3], (self.turn * tumble).as_quat())
            }
        }
    }
}

fn level_heading(rng: &mut Rng) -> DVec3 {
    if rng.bool() { [DVec3::X, DVec3::NEG_Z][rng.usize(..2)] } else { point(rng).with_y(0.0).normalize() }
}

const DEPTHS: [f64; 6] = [0.0, 1e-6, 1e-4, 1e-3, 0.01, 0.2];

#[test]
fn a_shape_slides_over_every_seam_and_leaves_freely() {
    let rng = &mut Rng::with_seed(9);
    for (number, floor) in floors().enumerate() {
        for depth in DEPTHS.into_iter().cycle().take(900) {
            let shape = floor.shape(rng, -depth);
            for rise in [0.0, rng.f64().powi(4), 1e3] {
                let sweep = Sweep::new(shape, floor.vector((level_heading(rng) + DVec3::Y * rise).normalize()), 2.0);
                assert_eq!(
                    floor.level.sweep(sweep).map(|hit| (hit, floor.level.corners(&hit))),
                    None,
                    "floor {number}, {depth} deep: {sweep:?}"
                );
            }
        }
    }
}

#[test]
fn a_shape_that_moves_into_a_floor_gets_its_normal() {
    let rng = &mut Rng::with_seed(10);
    for (number, floor) in floors().enumerate() {
        for height in DEPTHS.map(|depth| -depth).into_iter().chain([0.01, 0.2]).cycle().take(1200) {
            let direction = level_heading(rng) * [0.0, 1.0, 8.0][rng.usize(..3)] - DVec3::Y;
            let sweep = Sweep::new(floor.shape(rng, height), floor.vector(direction), 1.0);
            let hit = floor.level.sweep(sweep).unwrap_or_else(|| panic!("floor {number}: {sweep:?} falls through"));
            assert!((f64::from(hit.t) - height.max(0.0)).abs() < 3e-4, "floor {number}: {sweep:?} {hit:?}");
            assert!(
                Vec3::from(hit.normal).distance(floor.vector(DVec3::Y)) < 2e-3,
                "floor {number}, {height} up: {sweep:?} {hit:?}"
            );
        }
    }
}

#[test]
fn every_contact_with_a_floor_has_its_normal() {
    let (rng, scratch) = (&mut Rng::with_seed(11), &mut Scratch::new());
    for (number, floor) in floors().enumerate() {
        for depth in [1e-4, 1e-3, 0.01, 0.2].into_iter().cycle().take(600) {
            let shape = floor.shape(rng, -depth);
            let contacts = floor.level.contacts(shape, scratch);
            assert!(
                (f64::from(contacts[0].depth) - depth).abs() < 2e-4,
                "floor {number}, {depth} deep: {shape:?} {contacts:?}"
            );
            for contact in contacts {
                assert!(
                    wide(contact.normal).distance(floor.turn * DVec3::Y) < 2e-3,
                    "floor {number}, {depth} deep: {shape:?} {contact:?}"
                );
            }
        }
    }
}

#[test]
fn a_core_that_is_through_a_floor_is_pushed_up_and_can_slide_but_not_sink() {
    let (rng, scratch) = (&mut Rng::with_seed(12), &mut Scratch::new());
    for (number, floor) in floors().enumerate() {
        for _ in 0..60 {
            let spot = point(rng) * 2.0;
            let place = |y| (floor.origin + floor.turn * spot.with_y(y)).as_vec3();
            let post = Shape::oriented_box(place(0.6), [0.1, 1.0, 0.1], floor.turn.as_quat());
            for shape in [Shape::capsule(place(-0.3), place(1.5), 0.1), post] {
                let deepest = floor.level.contacts(shape, scratch)[0];
                assert!((deepest.depth - 0.4).abs() < 1e-3, "floor {number}: {shape:?} {deepest:?}");
                assert_near(deepest.normal, floor.vector(DVec3::Y), 2e-3);
                let sweep = |direction| floor.level.sweep(Sweep::new(shape, floor.vector(direction), 2.0));
                assert_eq!(sweep(DVec3::NEG_Y).map(|hit| hit.t), Some(0.0), "floor {number}: {shape:?}");
                assert_eq!(sweep(level_heading(rng)), None, "floor {number}: {shape:?}");
            }
        }
    }
}

#[test]
fn a_tumbled_box_that_is_deep_in_blocks_of_small_triangles_slides() {
    let blocks = floors().nth(4).unwrap().level;
    let cases = [
        ([1.0339427, 0.45200643, 0.113678485], [-0.25201267, -0.6475904, 0.7126896, -0.095863864], [0.0, 0.0, -1.0]),
        ([0.0, 0.34189197, 0.0], [0.6994623, 0.70875686, 0.08662876, 0.030193212], [-0.7313959, 0.0, 0.6819531]),
    ];
    for (center, rotation, direction) in cases {
        let shape = Shape::oriented_box(center, [0.5; 3], rotation);
        assert!((blocks.contacts(shape, &mut Scratch::new())[0].depth - 0.2).abs() < 1e-5);
        assert_eq!(blocks.sweep(Sweep::new(shape, direction, 2.0)), None);
    }
}

/// A quad from x = `from[0]` at height `from[1]` to `to`, and from -5 to 5 in z.
pub fn strip(from: [f32; 2], to: [f32; 2]) -> [[[f32; 3]; 3]; 2] {
    let [a, b, c, d] = [(from, -5.0), (from, 5.0), (to, 5.0), (to, -5.0)].map(|([x, y], z)| [x, y, z]);
    [[a, b, c], [a, c, d]]
}

#[test]
fn a_real_edge_gives_its_own_normal() {
    let level = level_of([strip([-5.0, 0.0], [0.0, 0.0]), strip([2.0, 0.0], [5.0, 0.0])].as_flattened());
    let over_the_rim = level.contacts(Shape::sphere([0.24, 0.32, 1.0], 0.5), &mut Scratch::new()).to_vec();
    assert!(over_the_rim.len() == 1 && (over_the_rim[0].depth - 0.1).abs() < 1e-6, "{over_the_rim:?}");
    assert_near(over_the_rim[0].normal, [0.6, 0.8, 0.0], 1e-6);

    let across = |shape| level.sweep(Sweep::new(shape, Vec3::X, 9.0)).map(|hit| (hit.t, hit.normal));
    assert_eq!(across(Shape::sphere([-2.0, 0.5, 1.0], 0.5)), None);
    assert_eq!(across(Shape::aligned_box([-2.0, 0.5, 1.0], [0.5; 3])), None);
    assert_eq!(across(Shape::aligned_box([1.0, 0.4, 1.0], [0.5; 3])), Some((0.5, [-1.0, 0.0, 0.0])));
    let (t, normal) = across(Shape::sphere([1.0, 0.4, 1.0], 0.5)).unwrap();
    assert!((t - 0.7).abs() < 1e-6);
    assert_near(normal, [-0.6, 0.8, 0.0], 1e-6);
}

#[test]
fn a_shape_of_no_radius_slides_over_a_seam_to_the_wall() {
    let level = level_of([strip([-5.0, 0.0], [0.0, 0.0]), strip([0.0, 0.0], [0.0, 3.0])].as_flattened());
    for shape in [Shape::sphere([-4.0, 0.0, 1.0], 0.0), Shape::capsule([-4.0, 0.0, 1.0], [-4.0, 1.0, 1.0], 0.0)] {
        let hit = level.sweep(Sweep::new(shape, Vec3::X, 9.0)).unwrap();
        assert_eq!((hit.t, hit.normal), (4.0, [-1.0, 0.0, 0.0]), "{shape:?}");
    }
}

#[test]
fn a_sunk_shape_is_still_stopped_by_walls_kerbs_and_ramps() {
    let ramp = Vec3::new(-0.05, 1.0, 0.0).normalize();
    for depth in [0.0, 0.01, 0.1] {
        let (sphere, cube) =
            (Shape::sphere([-2.0, 0.5 - depth, 1.0], 0.5), Shape::aligned_box([-2.0, 0.5 - depth, 1.0], [0.5; 3]));
        let into = |shape, top| {
            let level = level_of([strip([-5.0, 0.0], [0.0, 0.0]), strip([0.0, 0.0], top)].as_flattened());
            level.sweep(Sweep::new(shape, Vec3::X, 9.0)).unwrap()
        };
        for hit in [into(sphere, [0.0, 3.0]), into(cube, [0.0, 3.0]), into(cube, [0.0, 0.002])] {
            assert_eq!((hit.t, hit.normal), (1.5, [-1.0, 0.0, 0.0]));
        }
        assert_near(into(sphere, [4.0, 0.2]).normal, ramp, 1e-6);
        assert_near(into(cube, [4.0, 0.2]).normal, ramp, 1e-6);
    }
}
