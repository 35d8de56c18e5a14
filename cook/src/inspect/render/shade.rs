//! Lights a row of pixels with a sun and a sky.

use std::f64::consts::TAU;

use bvhcook_loader::{Hit, Ray, View};
use fastrand::Rng;
use glam::{DVec2, DVec3, Vec3};

use super::camera::{Lens, in_level};
use crate::validate::rays;

/// The rays to the sky from each sample.
const SKY_RAYS: usize = 3;
const SUN: Vec3 = Vec3::new(1.05, 0.90, 0.70);
const SKY: Vec3 = Vec3::new(0.36, 0.42, 0.54);
/// Stands in for light that has bounced, so that a closed room is not black.
const FILL: Vec3 = Vec3::new(0.15, 0.125, 0.105);
const BACKGROUND: Vec3 = Vec3::new(0.012, 0.015, 0.022);

/// The points of Roberts' R2 sequence, which cover a square evenly however many are taken.
pub fn scatter(index: usize, shift: DVec2) -> DVec2 {
    (shift + DVec2::new(0.754_877_666_246_692_7, 0.569_840_290_998_053_2) * index as f64).fract()
}

pub struct Shader<'a> {
    pub view: &'a View<'a>,
    pub lens: Lens,
    pub samples: usize,
    /// What is further away than this does not hide the sky.
    pub reach: f32,
}

impl Shader<'_> {
    /// `albedo` is called once for each sample that hits. The colours are linear.
    pub fn row(&self, y: usize, width: usize, mut albedo: impl FnMut(&Hit) -> Vec3) -> Vec<Vec3> {
        let (view, mut random) = (self.view, Rng::with_seed(y as u64));
        let (sun, up) = (in_level(view, DVec3::new(0.55, 1.0, 0.75)), in_level(view, DVec3::Y));
        let shifts = Vec::from_iter((0..width).map(|_| DVec2::new(random.f64(), random.f64())));
        let (mut colours, mut hits) = (vec![Vec3::ZERO; width], vec![None; width]);
        for sample in 0..self.samples {
            let within = scatter(sample, DVec2::splat(0.5));
            let primary = Vec::from_iter((0..width).map(|x| self.lens.ray([x as f64 + within.x, y as f64 + within.y])));
            view.raycast_batch(&primary, &mut hits);
            // The light that each of these rays brings to its pixel, unless something is in its way.
            let (mut rays, mut lights) = (Vec::new(), Vec::new());
            for (x, (ray, hit)) in primary.iter().zip(&hits).enumerate() {
                let Some(hit) = hit else {
                    colours[x] += BACKGROUND;
                    continue;
                };
                let ((origin, normal), albedo) = (self.surface(ray, hit), albedo(hit));
                colours[x] += albedo * FILL * (0.2 + normal.as_vec3().dot(ray.direction.into()).abs());
                if normal.dot(sun) > 0.0 {
                    rays.push(rays::ray(origin, sun));
                    lights.push((x, albedo * SUN * normal.dot(sun) as f32));
                }
                let (tangent, bitangent) = normal.any_orthonormal_pair();
                let sky = albedo * SKY * (0.7 + 0.1 * normal.dot(up) + 0.25 * normal.dot(sun)) as f32 / SKY_RAYS as f32;
                for index in 0..SKY_RAYS {
                    let DVec2 { x: spread, y: turn } = scatter(sample * SKY_RAYS + index, shifts[x]);
                    let (sin, cos) = (turn * TAU).sin_cos();
                    let direction = (tangent * cos + bitangent * sin) * spread.sqrt() + normal * (1.0 - spread).sqrt();
                    rays.push(rays::ray(origin, direction).range(0.0, self.reach));
                    lights.push((x, sky));
                }
            }
            let mut blocked = vec![false; rays.len()];
            view.occluded_batch(&rays, &mut blocked);
            lights
                .into_iter()
                .zip(blocked)
                .filter(|(_, blocked)| !blocked)
                .for_each(|((x, light), _)| colours[x] += light);
        }
        colours.into_iter().map(|sum| sum / self.samples as f32).collect()
    }

    /// A point just off the side of the triangle that the ray sees, and that side's normal.
    fn surface(&self, ray: &Ray, hit: &Hit) -> (DVec3, DVec3) {
        let [a, b, c] = self.view.corners(hit).map(|corner| Vec3::from(corner).as_dvec3());
        let point = a + (b - a) * f64::from(hit.barycentric[0]) + (c - a) * f64::from(hit.barycentric[1]);
        let normal = (b - a).cross(c - a).normalize_or(DVec3::Y);
        let normal = normal * -normal.dot(Vec3::from(ray.direction).as_dvec3()).signum();
        (point + normal * (1e-4 * f64::from(hit.t) + 1e-6 * point.abs().max_element()), normal)
    }
}
