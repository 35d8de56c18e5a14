//! Sweeps of shapes that start clear, or in the midst of a soup. Those that slide on a surface are in `seams`.

use bvhcook_loader::{Cull, Shape, Sweep, SweepHit};
use fastrand::Rng;
use glam::DVec3;

use crate::oracle::{Hull, wide};
use crate::world::{WORLDS, World, assert_near, level_of, point};

fn sweeps(world: &World) -> Vec<Sweep> {
    let rng = &mut Rng::with_seed(5);
    let sweep = |number: usize| {
        let heading = if number.is_multiple_of(4) { DVec3::AXES[rng.usize(..3)] } else { point(rng).normalize() };
        let length = [1.0, world.unit, 1e-6, 1e9][rng.usize(..4)];
        let max = [1.0, 4.0, f64::INFINITY][rng.usize(..3)] * world.unit / length;
        Sweep::new(world.shape(rng, 3.0), (heading * length).as_vec3(), max as f32)
    };
    (0..900).map(sweep).collect()
}

#[track_caller]
fn check_hit(world: &World, sweep: &Sweep, hit: &SweepHit) {
    let (travel, normal) = (wide(sweep.direction) * f64::from(hit.t), wide(hit.normal));
    assert!((0.0..=sweep.max).contains(&hit.t) && (normal.length() - 1.0).abs() < 1e-6, "{sweep:?} {hit:?}");
    assert!(normal.dot(wide(sweep.direction).normalize()) < 1e-6, "{sweep:?} does not move into {hit:?}");
    world.check_place(hit.triangle.id(), hit.point, hit.barycentric);
    let stopped = Hull::grown(sweep.shape, world.tolerance).unwrap().moved(travel);
    assert!(stopped.touches(&world.triangles[hit.triangle.id() as usize]), "{sweep:?} does not reach {hit:?}");
    if hit.t > 0.0 {
        assert!(stopped.touches(&[wide(hit.point); 3]), "{sweep:?} does not touch the point of {hit:?}");
    }
}

#[test]
fn matches_brute_force_alone_and_in_batches() {
    for world in &*WORLDS {
        let (sweeps, mut stopped, mut free) = (sweeps(world), 0, 0);
        let batch = world.ask(|level| {
            let mut hits = vec![None; sweeps.len()];
            level.sweep_batch(&sweeps, &mut hits);
            hits
        });
        for (sweep, hit) in sweeps.iter().zip(batch) {
            assert_eq!(world.ask(|level| level.sweep(*sweep)), hit);
            hit.inspect(|hit| check_hit(world, sweep, hit));
            let start = Hull::grown(sweep.shape, world.tolerance).unwrap();
            if world.triangles.iter().any(|triangle| start.touches(triangle)) {
                continue;
            }
            let direction = wide(sweep.direction);
            let travel =
                direction * f64::from(hit.map_or(sweep.max, |hit| hit.t)).min(60.0 * world.unit / direction.length());
            // One too thin to shrink stops short instead.
            let path = match Hull::grown(sweep.shape, -world.tolerance) {
                Some(smaller) => smaller.swept(travel),
                None => Hull::grown(sweep.shape, 0.0).unwrap().swept(travel * 0.98),
            };
            let passed = world.triangles.iter().position(|triangle| path.touches(triangle));
            assert_eq!(passed, None, "{sweep:?} goes through a triangle before {hit:?}");
            let Some(hit) = hit else {
                free += 1;
                continue;
            };
            stopped += 1;
            let (normal, end) = (wide(hit.normal), Hull::grown(sweep.shape, 0.0).unwrap().moved(travel));
            let behind = normal.dot(end.support(-normal) - wide(hit.point));
            assert!((behind - end.radius).abs() <= 4.0 * world.tolerance, "{hit:?} is not tangent to {sweep:?}");
        }
        assert!(stopped > 100 && free > 100, "{stopped} and {free}");
    }
}

#[test]
fn a_shape_that_starts_in_a_soup_passes_through_nothing_else() {
    for world in &*WORLDS {
        let mut moved = 0;
        for sweep in sweeps(world) {
            let (Some(inner), true) =
                (Hull::grown(sweep.shape, -world.tolerance), world.levels[0].overlaps(sweep.shape))
            else {
                continue;
            };
            let t = world.levels[0].sweep(sweep).map_or(sweep.max, |hit| hit.t);
            let direction = wide(sweep.direction);
            let path = inner.swept(direction * f64::from(t).min(60.0 * world.unit / direction.length()));
            let gaps = |hull: &Hull| {
                world
                    .triangles
                    .iter()
                    .filter(|triangle| hull.touches(triangle))
                    .map(|triangle| hull.gap(triangle))
                    .fold(0.0, f64::min)
            };
            if inner.radius > 0.0 && gaps(&inner) > -0.99 * inner.radius && t > 0.0 {
                assert!(gaps(&path) >= gaps(&inner) - 2.0 * world.tolerance, "{sweep:?} gets deeper by {t}");
                moved += 1;
            }
        }
        assert!(moved > 10, "{moved}");
    }
}

#[test]
fn stops_where_paper_says() {
    let level = level_of(&[[[0.0, 0.0, 0.0], [0.0, 0.0, 4.0], [4.0, 0.0, 0.0]]]);
    let (down, east, tilted) =
        ([0.0, -2.0, 0.0], [1.0, 0.0, 0.0], glam::Quat::from_rotation_z(std::f32::consts::FRAC_PI_4));
    let cases = [
        (Shape::sphere([1.0, 3.0, 1.0], 0.0), down, 1.5, [1.0, 0.0, 1.0], [0.0, 1.0, 0.0]),
        (Shape::capsule([1.0, 3.0, 1.0], [1.0, 3.0, 1.0], 1.0), down, 1.0, [1.0, 0.0, 1.0], [0.0, 1.0, 0.0]),
        (Shape::sphere([-3.0, 9.0, 1.0], 5.0), down, 2.5, [0.0, 0.0, 1.0], [-0.6, 0.8, 0.0]),
        (Shape::sphere([-3.0, 0.0, 1.0], 1.0), east, 2.0, [0.0, 0.0, 1.0], [-1.0, 0.0, 0.0]),
        (Shape::capsule([-3.0, -1.0, 1.0], [-3.0, 1.0, 1.0], 0.0), east, 3.0, [0.0, 0.0, 1.0], [-1.0, 0.0, 0.0]),
        (Shape::aligned_box([1.0, 3.0, 1.0], [0.5; 3]), down, 1.25, [1.0, 0.0, 1.0], [0.0, 1.0, 0.0]),
        (Shape::aligned_box([-3.0, 0.2, 1.0], [0.5; 3]), east, 2.5, [0.0, 0.0, 1.0], [-1.0, 0.0, 0.0]),
        (
            Shape::oriented_box([1.0, 3.0, 1.0], [0.5_f32.sqrt(); 3], tilted),
            down,
            1.0,
            [1.0, 0.0, 1.0],
            [0.0, 1.0, 0.0],
        ),
    ];
    for (shape, direction, t, point, normal) in cases {
        let hit = level.sweep(Sweep::new(shape, direction, 9.0)).unwrap();
        assert!((hit.t - t).abs() < 1e-6 && hit.front_face, "{shape:?} {hit:?}");
        assert_near(hit.point, point, 1e-6);
        assert_near(hit.normal, normal, 1e-6);
        assert_eq!(level.sweep(Sweep::new(shape, direction, hit.t)), Some(hit));
        assert_eq!(level.sweep(Sweep::new(shape, direction, hit.t.next_down())), None);
        assert_eq!(level.view().cull(Cull::Back).sweep(Sweep::new(shape, direction, 9.0)), Some(hit));
        assert_eq!(level.view().cull(Cull::Front).sweep(Sweep::new(shape, direction, 9.0)), None);
    }
}
