//! Lights rows of pixels with a sun, a sky and a lamp.

use std::f64::consts::TAU;
use std::ops::Range;

use bvhcook_loader::{Cull, Hit, Ray, View};
use glam::{DVec2, DVec3, Vec3};

use super::camera::{Lens, in_level};
use crate::validate::rays;

/// The rays to the sky from each sample.
const SKY_RAYS: usize = 3;
/// The pixels of a square with this side share out one even set of rays to the sky, and then pool what they saw
/// (Keller and Heidrich, *Interleaved Sampling*, 2001).
const TILE: usize = 5;
const SUN: Vec3 = Vec3::new(0.92, 0.80, 0.62);
const SKY: Vec3 = Vec3::new(0.34, 0.39, 0.49);
/// Stands in for light that has bounced. It casts no shadow, so it gives shape to a room that the sun does not reach.
const FILL: Vec3 = Vec3::new(0.25, 0.205, 0.16);
const BACKGROUND: Vec3 = Vec3::new(0.012, 0.015, 0.022);

/// The points of Roberts' R2 sequence, which cover a square evenly however many are taken.
pub fn scatter(index: usize) -> DVec2 {
    (0.5 + DVec2::new(0.754_877_666_246_692_7, 0.569_840_290_998_053_2) * index as f64).fract()
}

pub struct Shader<'a> {
    pub view: &'a View<'a>,
    /// The faces that `view` sees through.
    pub cull: Cull,
    pub lens: Lens,
    pub size: [usize; 2],
    pub samples: usize,
    /// What is further away than this does not hide the sky.
    pub reach: f32,
}

/// Sums over a pixel's samples.
#[derive(Clone, Copy, Default)]
struct Pixel {
    direct: Vec3,
    /// The light if nothing hid the sky.
    ambient: Vec3,
    sky_rays: f32,
    open_sky_rays: f32,
    /// Of the last hit, from the eye.
    point: Vec3,
    normal: Vec3,
}

impl Shader<'_> {
    /// The linear colours of some rows.
    pub fn rows(&self, rows: Range<usize>, albedo: &(impl Fn(&Hit) -> Vec3 + ?Sized)) -> Vec<Vec3> {
        let [width, height] = self.size;
        let around = |at: Range<usize>, end: usize| at.start.saturating_sub(TILE / 2)..(at.end + TILE / 2).min(end);
        let traced = around(rows.clone(), height);
        let pixels = Vec::from_iter(traced.clone().map(|y| self.row(y, albedo)));
        let colour = |x: usize, y: usize| {
            let own = pixels[y - traced.start][x];
            let near = around(y..y + 1, height).flat_map(|y| &pixels[y - traced.start][around(x..x + 1, width)]);
            let is_alike = |other: &&Pixel| {
                let off_plane = own.normal.dot(other.point - own.point).abs();
                own.normal.dot(other.normal) > 0.7 && off_plane <= 0.004 * own.point.abs().max_element()
            };
            let [open, all] =
                near.filter(is_alike).fold([0.0; 2], |sum, it| [sum[0] + it.open_sky_rays, sum[1] + it.sky_rays]);
            (own.direct + own.ambient * open / all.max(1.0)) / self.samples as f32
        };
        rows.flat_map(|y| (0..width).map(move |x| colour(x, y))).collect()
    }

    fn row(&self, y: usize, albedo: &(impl Fn(&Hit) -> Vec3 + ?Sized)) -> Vec<Pixel> {
        let (view, width) = (self.view, self.size[0]);
        let [sun, up, lamp] =
            [[0.55, 1.0, 0.75], [0.0, 1.0, 0.0], [0.9, 0.35, 0.25]].map(|direction| in_level(view, direction.into()));
        // These rays run against the light, so they meet the other side of what it passes through.
        let towards_light = view.view().cull(match self.cull {
            Cull::None => Cull::None,
            Cull::Front => Cull::Back,
            _ => Cull::Front,
        });
        let (mut pixels, mut hits) = (vec![Pixel::default(); width], vec![None; width]);
        for sample in 0..self.samples {
            let within = scatter(sample);
            let primary = Vec::from_iter((0..width).map(|x| self.lens.ray([x as f64 + within.x, y as f64 + within.y])));
            view.raycast_batch(&primary, &mut hits);
            let (mut to_sun, mut sunlight, mut to_sky, mut lit) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            for (x, ((ray, hit), pixel)) in primary.iter().zip(&hits).zip(&mut pixels).enumerate() {
                let Some(hit) = hit else {
                    pixel.direct += BACKGROUND;
                    continue;
                };
                let ((origin, normal), albedo) = (self.surface(ray, hit), albedo(hit));
                (pixel.point, pixel.normal) = (Vec3::from(ray.direction) * hit.t, normal.as_vec3());
                let fill = FILL * (0.5 + 0.5 * normal.dot(lamp) as f32).powi(2);
                pixel.direct += albedo * (fill + 0.04 * pixel.normal.dot(ray.direction.into()).abs());
                pixel.ambient += albedo * SKY * (0.6 + 0.15 * normal.dot(up) + 0.3 * normal.dot(lamp)) as f32;
                if normal.dot(sun) > 0.0 {
                    to_sun.push(self.lens.below_cut(rays::ray(origin, sun)));
                    sunlight.push((x, albedo * SUN * normal.dot(sun) as f32));
                }
                let (tangent, bitangent) = normal.any_orthonormal_pair();
                let first = ((y % TILE * TILE + x % TILE) * self.samples + sample) * SKY_RAYS;
                for index in first..first + SKY_RAYS {
                    let DVec2 { x: spread, y: turn } = scatter(index);
                    let (sin, cos) = (turn * TAU).sin_cos();
                    let direction = (tangent * cos + bitangent * sin) * spread.sqrt() + normal * (1.0 - spread).sqrt();
                    to_sky.push(self.lens.below_cut(rays::ray(origin, direction).range(0.0, self.reach)));
                    lit.push(x);
                }
            }
            let are_blocked = |view: &View, rays: &[Ray]| {
                let mut blocked = vec![false; rays.len()];
                view.occluded_batch(rays, &mut blocked);
                blocked
            };
            for ((x, light), is_blocked) in sunlight.into_iter().zip(are_blocked(&towards_light, &to_sun)) {
                pixels[x].direct += if is_blocked { Vec3::ZERO } else { light };
            }
            for (x, is_blocked) in lit.into_iter().zip(are_blocked(view, &to_sky)) {
                pixels[x].sky_rays += 1.0;
                pixels[x].open_sky_rays += f32::from(!is_blocked);
            }
        }
        pixels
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
