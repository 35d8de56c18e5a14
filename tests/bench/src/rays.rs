//! The seeded ray sets. They depend on the triangles alone, never on a tracer's answers.

use std::f32::consts::TAU;

use anyhow::{Result, ensure};
use bvhcook_loader::Ray;
use fastrand::Rng;
use glam::Vec3;

use crate::bodies;
use crate::geometry::{Geometry, SurfacePoint};

/// How many `diffuse` and `shadow` rays a CPU traces.
pub const SCATTERED_RAYS: usize = 500_000;
/// The same for `primary`: 256 by 256 for each camera.
pub const CAMERA_RAYS: usize = CAMERAS << 16;
const CAMERAS: usize = 8;
const TILE: usize = 4;

/// Cameras inside the level's bounds, each aimed at a surface point, with a 60° view. Pixels go tile by tile.
pub fn primary(geometry: &Geometry, count: usize) -> Vec<Ray> {
    let (mut rng, mut rays, pixels) = (Rng::with_seed(1), Vec::with_capacity(count), (count / CAMERAS).isqrt());
    let across = |pixel: usize| ((pixel as f32 + 0.5) / pixels as f32 * 2.0 - 1.0) * 30_f32.to_radians().tan();
    for _ in 0..CAMERAS {
        let eye = geometry.min + (geometry.max - geometry.min) * Vec3::new(rng.f32(), rng.f32(), rng.f32());
        let forward = (geometry.surface_point(&mut rng).position - eye).normalize_or(Vec3::Z);
        let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
        let up = right.cross(forward);
        for tile in 0..(pixels / TILE).pow(2) {
            let (left, top) = (tile % (pixels / TILE) * TILE, tile / (pixels / TILE) * TILE);
            // Z-order, so that packets of 4 and 8 are compact too.
            for pixel in 0..TILE * TILE {
                let (x, y) = (left + ((pixel & 1) | (pixel >> 1 & 2)), top + ((pixel >> 1 & 1) | (pixel >> 2 & 2)));
                rays.push(ray(eye, (forward + across(x) * right - across(y) * up).normalize(), f32::INFINITY));
            }
        }
    }
    rays
}

/// Cosine-weighted bounces off the fronts of surface points, in no order.
pub fn diffuse(geometry: &Geometry, count: usize) -> Vec<Ray> {
    let mut rng = Rng::with_seed(2);
    let bounce = |_| {
        let point = geometry.surface_point(&mut rng);
        let (tangent, bitangent) = point.normal.any_orthonormal_pair();
        let (spread, (sin, cos)) = (rng.f32(), (rng.f32() * TAU).sin_cos());
        let direction = spread.sqrt() * (cos * tangent + sin * bitangent) + (1.0 - spread).sqrt() * point.normal;
        ray(lifted(geometry, point), direction, f32::INFINITY)
    };
    (0..count).map(bounce).collect()
}

/// Segments between two surface points, in no order.
pub fn shadow(geometry: &Geometry, count: usize) -> Vec<Ray> {
    let mut rng = Rng::with_seed(3);
    let segment = |_| {
        let [from, to] = [(); 2].map(|()| lifted(geometry, geometry.surface_point(&mut rng)));
        ray(from, (to - from).normalize_or(Vec3::Y), from.distance(to))
    };
    (0..count).map(segment).collect()
}

/// Straight down through a floor, for 1% of the diagonal.
pub fn ground_checks(geometry: &Geometry, count: usize) -> Result<Vec<Ray>> {
    let (floors, length) = (Vec::from_iter(bodies::floors(geometry).take(count)), 0.01 * geometry.diagonal());
    ensure!(!floors.is_empty(), "the level has no floors");
    let check = |floor: &SurfacePoint| ray(floor.position + Vec3::Y * length / 2.0, Vec3::NEG_Y, length);
    Ok(floors.iter().cycle().take(count).map(check).collect())
}

/// Clear of its own triangle, so that no answer hangs on rounding.
fn lifted(geometry: &Geometry, point: SurfacePoint) -> Vec3 {
    point.position + point.normal * (1e-4 * geometry.diagonal())
}

fn ray(origin: Vec3, direction: Vec3, max: f32) -> Ray {
    Ray::new(origin.to_array(), direction.to_array()).range(0.0, max)
}
