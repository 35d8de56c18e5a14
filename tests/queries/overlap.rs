//! Overlaps.

use std::ops::ControlFlow::{Break, Continue};

use bvhcook_loader::{Cull, Region, Scratch, Shape};
use fastrand::Rng;
use glam::DVec4;

use crate::oracle::{Hull, Triangle};
use crate::world::{WORLDS, World, level_of, point};

/// Checks every form of the query. `touches` takes a margin by which the region is grown.
fn check(world: &World, region: Region, touches: impl Fn(f64, &Triangle) -> bool) -> usize {
    let scratch = &mut Scratch::new();
    let ids =
        world.ask(|level| level.overlap(region, scratch).iter().map(|triangle| triangle.id()).collect::<Vec<_>>());
    assert!(ids.is_sorted_by(|a, b| a < b));
    for (triangle, id) in world.triangles.iter().zip(0..) {
        match ids.contains(&id) {
            true => assert!(touches(world.tolerance, triangle), "{region:?} does not touch {id}"),
            false => assert!(!touches(-world.tolerance, triangle), "{region:?} touches {id}"),
        }
    }
    assert_eq!(world.ask(|level| level.overlaps(region)), !ids.is_empty());

    let mut nodes: Vec<_> = ids.iter().map(|id| id / (world.triangles.len() / 4) as u32).collect();
    nodes.dedup();
    assert_eq!(world.ask(|level| level.overlap_nodes(region, scratch).to_vec()), nodes);

    for (level, most) in world.levels.iter().zip([usize::MAX, 3].into_iter().cycle()) {
        let mut visited = Vec::new();
        level.overlap_each(region, scratch, |triangle| {
            assert!(ids.contains(&triangle.id()) && !visited.contains(&triangle.id()));
            visited.push(triangle.id());
            if visited.len() == most { Break(()) } else { Continue(()) }
        });
        assert_eq!(visited.len(), ids.len().min(most));
    }
    ids.len()
}

#[test]
fn shapes_match_brute_force() {
    for world in &*WORLDS {
        let rng = &mut Rng::with_seed(3);
        let found = (0..400).map(|_| {
            let shape = world.shape(rng, 0.7);
            let [smaller, larger] = [-1.0, 1.0].map(|sign| Hull::grown(shape, sign * world.tolerance));
            check(world, shape.into(), |margin, triangle| {
                (if margin < 0.0 { &smaller } else { &larger }).as_ref().is_some_and(|hull| hull.touches(triangle))
            })
        });
        assert!(found.sum::<usize>() > 300);
    }
}

/// By Sutherland and Hodgman's clipping.
fn survives(planes: &[[f32; 4]], margin: f64, triangle: &Triangle) -> bool {
    let mut polygon = triangle.to_vec();
    for plane in planes.iter().map(|plane| DVec4::from(plane.map(f64::from))) {
        let height = |point: glam::DVec3| plane.dot(point.extend(1.0)) + margin * plane.truncate().length();
        let mut kept = Vec::new();
        for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            kept.extend((height(from) >= 0.0).then_some(from));
            kept.extend(
                ((height(from) < 0.0) != (height(to) < 0.0))
                    .then(|| from.lerp(to, height(from) / (height(from) - height(to)))),
            );
        }
        polygon = kept;
    }
    !polygon.is_empty()
}

#[test]
fn frustums_match_brute_force() {
    for world in &*WORLDS {
        let rng = &mut Rng::with_seed(4);
        let found = (0..100).map(|number| {
            let middle = world.near_surface(rng, 0.5);
            let plane = |_| {
                let normal = point(rng) * [1e-6, 1.0, 1e6][number % 3];
                normal.extend(normal.length() * rng.f64() * world.unit - normal.dot(middle)).as_vec4().to_array()
            };
            let planes: Vec<_> = (0..[0, 1, 4, 6, 6, 6, 40][number % 7]).map(plane).collect();
            check(world, Region::Frustum(&planes), |margin, triangle| survives(&planes, margin, triangle))
        });
        assert!(found.sum::<usize>() > 300);
    }
}

#[test]
fn to_rest_on_a_triangle_is_to_touch_it() {
    let level = level_of(&[[[0.0, 1.0, 0.0], [0.0, 1.0, 4.0], [4.0, 1.0, 0.0]]]);
    let shapes: [fn(f32) -> Shape; 5] = [
        |y| Shape::sphere([1.0, y, 1.0], 0.0),
        |y| Shape::sphere([1.0, y + 0.5, 1.0], 0.5),
        |y| Shape::capsule([-1.0, y + 0.5, 1.0], [9.0, y + 0.5, 1.0], 0.5),
        |y| Shape::capsule([1.0, y, 1.0], [1.0, 7.0, 2.0], 0.0),
        |y| Shape::aligned_box([1.0, y + 0.5, 1.0], [0.5; 3]),
    ];
    for shape in shapes {
        assert!(level.overlaps(shape(1.0)) && !level.overlaps(shape(1.0_f32.next_up())), "{:?}", shape(1.0));
        assert!(
            level.view().cull(Cull::Back).overlaps(shape(1.0)) && !level.view().cull(Cull::Front).overlaps(shape(1.0))
        );
    }
}
