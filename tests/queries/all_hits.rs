//! Rays that pass through what they hit.

use bvhcook_loader::{Hit, Ray, Scratch};
use fastrand::Rng;
use glam::DMat3;

use crate::oracle::wide;
use crate::world::{WORLDS, level_of, point};

#[test]
fn matches_brute_force_with_and_without_a_filter() {
    for world in &*WORLDS {
        let (rng, scratch, mut total) = (&mut Rng::with_seed(13), &mut Scratch::new(), 0);
        for _ in 0..300 {
            let [a, b, c] = world.triangles[rng.usize(..world.triangles.len())];
            let direction = point(rng).normalize() * world.unit;
            let ray = Ray::new(((a + b + c) / 3.0 - direction * 5.0).as_vec3(), direction.as_vec3()).range(0.5, 12.0);
            let hits = world.ask(|level| level.all_hits(ray, scratch).to_vec());
            assert!(hits.is_sorted_by(|a, b| (a.t, a.triangle.id()) < (b.t, b.triangle.id())));
            for (&[a, b, c], id) in world.triangles.iter().zip(0..) {
                let system = DMat3::from_cols(b - a, c - a, -wide(ray.direction));
                let [v, w, t] = (system.inverse_or_zero() * (wide(ray.origin) - a)).to_array();
                let margin =
                    world.tolerance * world.unit * ((b - a).length() + (c - a).length()) / system.determinant().abs();
                let inside = v.min(w).min(1.0 - v - w).min(t - 0.5).min(12.0 - t);
                let found = hits.iter().find(|hit| hit.triangle.id() == id);
                assert!(
                    inside.abs() <= 10.0 * margin || margin.is_nan() || found.is_some() == (inside > 0.0),
                    "{ray:?} and {id}"
                );
            }
            total += hits.len();

            let is_odd = |hit: &Hit| hit.triangle.id() % 2 == 1;
            assert_eq!(world.levels[0].raycast(ray), hits.first().copied());
            assert_eq!(world.ask(|level| level.raycast_filtered(ray, is_odd)), hits.iter().copied().find(is_odd));
            let through = hits.iter().position(is_odd).map_or(hits.len(), |last| last + 1);
            assert_eq!(world.ask(|level| level.all_hits_until(ray, scratch, is_odd).to_vec()), hits[..through]);
        }
        assert!(total > 200, "{total}");
    }
}

#[test]
fn a_shared_edge_or_corner_is_crossed_once() {
    let rim = [[1.0, 0.0], [1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [1.0, 0.0]];
    let fan = |z: f32| {
        rim.windows(2).map(move |ends| [[0.0, 0.0, z], [ends[0][0], ends[0][1], z], [ends[1][0], ends[1][1], z]])
    };
    let level = level_of(&fan(0.0).chain(fan(-1.0)).collect::<Vec<_>>());
    for [x, y] in [[0.0, 0.0], [0.5, 0.5], [0.3, 0.0], [-0.7, 0.7], [1.0, 1.0], [1.0, 0.5]] {
        let ray = Ray::new([x, y, 1.0], [0.0, 0.0, -1.0]);
        let hits = level.all_hits(ray, &mut Scratch::new()).to_vec();
        assert_eq!(hits.iter().map(|hit| hit.t).collect::<Vec<_>>(), [1.0, 2.0], "{ray:?}");
        assert_eq!(level.raycast(ray), Some(hits[0]));
    }
}

#[test]
fn winding_does_not_split_a_crossing_but_faces_back_to_back_are_two() {
    let [a, b, c, d] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    let count = |triangles: &[_], x| {
        level_of(triangles).all_hits(Ray::new([x, 0.5, 1.0], [0.0, 0.0, -1.0]), &mut Scratch::new()).len()
    };
    assert_eq!(count(&[[a, b, c], [a, d, c]], 0.5), 1);
    for x in [0.5, 0.7] {
        assert_eq!(count(&[[a, b, c], [a, c, d], [a, d, c], [a, c, b]], x), 2);
    }
}
