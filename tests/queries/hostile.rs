//! Numbers and bytes that make no sense.

use std::ops::ControlFlow::Continue;

use bvhcook::Instances;
use bvhcook_loader::{Convex, Mover, OpenOptions, PartId, Ray, Region, Scratch, Shape, Sweep, View};
use fastrand::Rng;
use glam::{Mat4, Vec3};

use crate::body::ROCKS;
use crate::world::{TARGETS, WORLDS, cook, scene};

/// Asks every query about one shape, and counts what they find.
pub fn ask_everything(level: &View, shape: Shape, direction: [f32; 3], scratch: &mut Scratch) -> [usize; 7] {
    let (Shape::Sphere { center, .. }
    | Shape::Capsule { a: center, .. }
    | Shape::Box { center, .. }
    | Shape::Cylinder { a: center, .. }) = shape;
    let (ray, sweep) = (Ray::new(center, direction), Sweep::new(shape, direction, 5.0));
    let (pose, planes) = (
        Mat4::from_translation(direction.into()).to_cols_array_2d(),
        [Vec3::from(direction).extend(center[0]).to_array()],
    );
    let (mut nearest, mut hits) = ([None; 20], [None; 20]);
    level.closest_batch(&[center; 20], f32::INFINITY, &mut nearest);
    level.sweep_batch(&[sweep; 20], &mut hits);
    level.overlap_each(shape, scratch, |_| Continue(()));
    let rock = ROCKS[1].hull.posed(center, [direction[0], 0.1, 0.2, 1.0]);
    for shape in [Convex::Shape(shape), rock.into()] {
        level.sweep(Sweep::new(shape, direction, 5.0));
        level.manifolds(shape, 0.1, scratch);
        level.move_shape(shape, [0.0; 3], direction, &Mover { step: 0.3, snap: 0.3, ..Mover::new(Vec3::Y) }, scratch);
    }
    level.inside(center, scratch);
    let alone = [
        level.closest(center, 9.0).is_some(),
        level.sweep(sweep).is_some(),
        level.raycast_filtered(ray, |_| true).is_some(),
    ];
    [
        alone.into_iter().fold(0, |bits, found| 2 * bits + usize::from(found)),
        level.all_hits(ray, scratch).len(),
        level.overlap(shape, scratch).len(),
        level.overlap_nodes(Region::Frustum(&planes), scratch).len(),
        level.contacts(shape, scratch).len(),
        level.view().posed(PartId(0), pose).contacts(shape, scratch).len(),
        level.mesh_pairs(level, pose, scratch).len(),
    ]
}

#[test]
fn nonsense_is_a_miss() {
    let _limit = bvhcook_tests::time_limit();
    let (level, scratch) = (&WORLDS[0].levels[0], &mut Scratch::new());
    let (all, unturned) = (Shape::sphere([0.0; 3], 99.0), [0.0, 0.0, 0.0, 1.0]);
    assert!(
        level.overlaps(all) && level.sweep(Sweep::new(Shape::sphere([-99.0, 0.0, 0.0], 9.0), Vec3::X, 200.0)).is_some()
    );
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -1.0] {
        let mut shapes = vec![
            Shape::sphere([0.0; 3], bad),
            Shape::capsule([-9.0; 3], [9.0; 3], bad),
            Shape::cylinder([-9.0; 3], [9.0; 3], bad),
            Shape::aligned_box([0.0; 3], [99.0, bad, 99.0]),
        ];
        if !bad.is_finite() {
            let point = [0.0, bad, 0.0];
            shapes.extend([
                Shape::sphere(point, 99.0),
                Shape::capsule([0.0; 3], point, 99.0),
                Shape::oriented_box(point, [99.0; 3], unturned),
            ]);
            shapes.extend(
                [[bad, 0.0, 0.0, 1.0], [0.0; 4]].map(|rotation| Shape::oriented_box([0.0; 3], [99.0; 3], rotation)),
            );
            assert!(
                level.closest(point, f32::INFINITY).is_none()
                    && !level.overlaps(Region::Frustum(&[[0.0, 1.0, 0.0, bad]]))
            );
            assert!([point, [0.0; 3]].iter().all(|&direction| level.sweep(Sweep::new(all, direction, 9.0)).is_none()));
        }
        for shape in shapes {
            assert!(!level.overlaps(shape) && level.contacts(shape, scratch).is_empty(), "{shape:?}");
            assert_eq!(level.sweep(Sweep::new(shape, Vec3::X, 9.0)), None);
        }
        if bad != f32::INFINITY {
            assert!(level.closest([0.0; 3], bad).is_none() && level.sweep(Sweep::new(all, Vec3::X, bad)).is_none());
        }
    }
}

#[test]
fn extreme_numbers_give_finite_answers() {
    let _limit = bvhcook_tests::time_limit();
    let numbers = [0.0, -0.0, 1.0, -3.0, 0.5, 1e-45, 1e-38, -1e-25, 1e12, -1e25, 2e30, f32::MAX, f32::NAN];
    let (rng, scratch) = (&mut Rng::with_seed(15), &mut Scratch::new());
    for round in 0..600 {
        let [a, b, direction] = [(); 3].map(|()| [(); 3].map(|()| numbers[rng.usize(..numbers.len())]));
        let shapes = [
            Shape::sphere(a, b[0].abs()),
            Shape::capsule(a, b, 0.5),
            Shape::cylinder(a, b, direction[0].abs()),
            Shape::oriented_box(a, b.map(f32::abs), [b[0], a[1], 0.0, 1.0]),
        ];
        let (level, shape) = (&WORLDS[round % 5].levels[round % 6], shapes[round / 6 % 4]);
        ask_everything(level, shape, direction, scratch);
        let answers = (
            level.closest(a, f32::MAX),
            level.sweep(Sweep::new(shape, direction, f32::MAX)),
            level.contacts(shape, scratch).to_vec(),
            level.manifolds(shape, 0.1, scratch),
        );
        let text = format!("{answers:?}");
        assert!(!text.contains("NaN") && !text.contains("inf"), "{shape:?} along {direction:?}: {text}");
    }
}

#[test]
fn malformed_bytes_end_every_query() {
    let _limit = bvhcook_tests::time_limit();
    let (clean, world) = (cook(&scene(1.0, 0.0), Instances::Keep), &WORLDS[0]);
    let (rng, scratch, mut found) = (&mut Rng::with_seed(16), &mut Scratch::new(), 0);
    for round in 0..600 {
        let mut bytes = clean.clone();
        let words = bytes.as_chunks_mut::<4>().0;
        // The section table is checked even by a lazy open, so most of the damage goes behind it.
        for _ in 0..[3, 30, 300][round / 4 % 3] {
            let (word, other) = (rng.usize(600..words.len()), words[rng.usize(..words.len())]);
            words[word] =
                [other, [0; 4], [0xff; 4], rng.u32(..).to_le_bytes(), rng.u32(..600).to_le_bytes()][rng.usize(..5)];
        }
        if let Ok(level) = OpenOptions::new().lazy(true).target(TARGETS[round % TARGETS.len()]).borrow(&bytes) {
            found += ask_everything(&level, world.shape(rng, 0.5), [0.3, -1.0, 0.2], scratch)[3];
        }
    }
    assert!(found > 200, "the malformed levels were hardly walked");
}
