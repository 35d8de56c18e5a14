//! Turns pixels into rays, and finds a place from which a level is worth looking at.

use std::collections::BTreeSet;

use bvhcook_loader::{Ray, View};
use fastrand::Rng;
use glam::{DMat3, DVec3, Vec3};

use crate::validate::rays::{self, Spot};

const OVERVIEW_FOV: f64 = 30.0;
const INTERIOR_FOV: f64 = 60.0;
/// A level is closed if less than this share of its triangles can be seen from outside.
const LEAST_SEEN: f64 = 0.03;

/// A pinhole camera, in the level's own axes and units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it is.
    pub eye: [f64; 3],
    /// The point in the middle of the picture.
    pub look_at: [f64; 3],
    /// The angle from the bottom of the picture to the top, in degrees.
    pub fov: f64,
}

/// A direction of glTF's, in the level's axes.
pub fn in_level(view: &View, direction: DVec3) -> DVec3 {
    (from_gltf(view) * direction).normalize_or(direction.normalize())
}

fn from_gltf(view: &View) -> DMat3 {
    DMat3::from_cols_array_2d(&view.summary().from_gltf).transpose()
}

#[derive(Clone, Copy)]
pub struct Lens {
    eye: DVec3,
    forward: DVec3,
    /// These two are one pixel long, at a distance of 1.
    right: DVec3,
    down: DVec3,
    middle: [f64; 2],
    up: DVec3,
    /// Nothing above this height is seen.
    cut: Option<f64>,
}

impl Lens {
    pub fn new(view: &View, camera: &Camera, size: [usize; 2]) -> Self {
        let (eye, middle) = (DVec3::from(camera.eye), size.map(|pixels| pixels as f64 / 2.0));
        let forward = (DVec3::from(camera.look_at) - eye).normalize_or(in_level(view, DVec3::NEG_Z));
        // A left-handed level must not come out mirrored.
        let hand = from_gltf(view).determinant().signum();
        let right = (forward.cross(in_level(view, DVec3::Y)) * hand).normalize_or(in_level(view, DVec3::X));
        let pixel = (camera.fov.to_radians() / 2.0).tan() / middle[1];
        let (down, up) = (forward.cross(right) * hand * pixel, in_level(view, DVec3::Y));
        Self { eye, forward, right: right * pixel, down, middle, up, cut: None }
    }

    pub fn cut_at(self, cut: Option<f64>) -> Self {
        Self { cut, ..self }
    }

    /// Through a point of the picture, counted in pixels from its top left.
    pub fn ray(&self, [x, y]: [f64; 2]) -> Ray {
        let direction = self.forward + self.right * (x - self.middle[0]) + self.down * (y - self.middle[1]);
        self.below_cut(rays::ray(self.eye, direction))
    }

    /// The part of a ray that can meet anything.
    pub fn below_cut(&self, ray: Ray) -> Ray {
        let Some(cut) = self.cut else { return ray };
        let [height, rise] = [ray.origin, ray.direction].map(|it| Vec3::from(it).as_dvec3().dot(self.up));
        let at = ((cut - height) / (rise + 0.0)) as f32;
        if rise < 0.0 { ray.range(ray.min.max(at), ray.max) } else { ray.range(ray.min, ray.max.min(at)) }
    }
}

/// The box that is worth framing: the level's, unless a backdrop or a stray object makes that far too large.
pub fn subject(view: &View, spots: &[Spot]) -> [DVec3; 2] {
    let ([min, max], bounds) = (rays::bulk(spots), view.summary().bounds);
    let (whole, size) = ([bounds.min, bounds.max].map(|corner| Vec3::from(corner).as_dvec3()), min.distance(max));
    if whole[0].distance(whole[1]) <= 8.0 * size {
        whole
    } else {
        [whole[0].max(min - size / 4.0), whole[1].min(max + size / 4.0)]
    }
}

/// From above a corner or, for a closed level, from the place inside that shows most.
pub fn choose(view: &View, spots: &[Spot], size: [usize; 2], fov: Option<f64>) -> Camera {
    let outside = overview(view, subject(view, spots), size, fov.unwrap_or(OVERVIEW_FOV));
    if seen(view, Lens::new(view, &outside, size), spots) as f64 >= LEAST_SEEN * spots.len() as f64 {
        return outside;
    }
    let (mut random, bulk, up) = (Rng::with_seed(1), rays::bulk(spots), in_level(view, DVec3::Y));
    let inside = (0..256).map(|_| {
        let (eye, target) = (rays::viewpoint(bulk, &mut random), spots[random.usize(..spots.len())].position);
        let nearly_level = target - up * 0.7 * up.dot(target - eye);
        Camera { eye: eye.into(), look_at: nearly_level.into(), fov: fov.unwrap_or(INTERIOR_FOV) }
    });
    let scored = inside.map(|camera| (interest(view, &camera), camera));
    scored.fold((0.0, outside), |best, next| if next.0 > best.0 { next } else { best }).1
}

/// From above a corner, with as little cut off the top as shows most of the level.
pub fn cutaway(view: &View, spots: &[Spot], size: [usize; 2], fov: Option<f64>) -> (Camera, Option<f64>) {
    let corners = subject(view, spots);
    let camera = overview(view, corners, size, fov.unwrap_or(OVERVIEW_FOV));
    let lens = Lens::new(view, &camera, size);
    let [floor, roof] = corners.map(|corner| corner.dot(lens.up));
    let heights = (3..10).rev().map(|tenths| Some(floor + (roof - floor) * f64::from(tenths) / 10.0));
    let cuts = Vec::from_iter([None].into_iter().chain(heights).map(|cut| (cut, seen(view, lens.cut_at(cut), spots))));
    let most = cuts.iter().map(|cut| cut.1).max().unwrap_or(0);
    (camera, cuts.into_iter().find(|cut| 4 * cut.1 >= 3 * most).and_then(|cut| cut.0))
}

/// How many of the spots have a clear line from the eye.
fn seen(view: &View, lens: Lens, spots: &[Spot]) -> usize {
    let lines = spots.iter().map(|spot| lens.below_cut(Ray::between(lens.eye.as_vec3(), spot.position.as_vec3())));
    lines.filter(|&line| line.min <= line.max && !view.occluded(line)).count()
}

fn overview(view: &View, [min, max]: [DVec3; 2], size: [usize; 2], fov: f64) -> Camera {
    let (centre, back) = (min.midpoint(max), in_level(view, DVec3::new(-0.6, 0.85, 1.0)));
    let from = |eye: DVec3| Camera { eye: eye.into(), look_at: centre.into(), fov };
    let lens = Lens::new(view, &from(centre + back * min.distance(max)), size);
    let distances = (0..8).map(|corner| {
        let offset = DVec3::select(glam::BVec3::new(corner & 1 > 0, corner & 2 > 0, corner & 4 > 0), min, max) - centre;
        let needed = |along: DVec3, pixels: f64| offset.dot(along).abs() / along.length_squared() / pixels;
        offset.dot(back) + 1.03 * needed(lens.right, lens.middle[0]).max(needed(lens.down, lens.middle[1]))
    });
    from(centre + back * distances.fold(0.0, f64::max))
}

/// High for a view of many triangles' fronts, with nothing just before the lens.
fn interest(view: &View, camera: &Camera) -> f64 {
    const SIZE: [usize; 2] = [24, 14];
    let lens = Lens::new(view, camera, SIZE);
    let pixels = (0..SIZE[0] * SIZE[1]).map(|at| [at % SIZE[0], at / SIZE[0]].map(|at| at as f64 + 0.5));
    let hits = Vec::from_iter(pixels.filter_map(|at| view.raycast(lens.ray(at))).filter(|hit| hit.front_face));
    let triangles = BTreeSet::from_iter(hits.iter().map(|hit| hit.triangle.id())).len();
    let nearness: f64 = hits.iter().map(|hit| 1.0 / f64::from(hit.t)).sum();
    (triangles as f64).powi(2) * hits.len() as f64 * (hits.len() as f64 / nearness).sqrt()
}
