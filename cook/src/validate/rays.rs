//! Seeded rays that go where a level's triangles are, and what they cost.

use bvhcook_loader::{Hit, Ray, View};
use fastrand::Rng;
use glam::{DVec3, Vec3};

use super::stored::{OpenPiece, Placer};

/// The rays behind a figure for traversal cost.
pub const COST_RAYS: usize = 4096;
/// Rays that take more steps than this on average are not all traced: the level is slow however the rest go.
const PATIENCE: u32 = 1024;

/// A point just off the front of a triangle.
#[derive(Clone, Copy)]
pub struct Spot {
    pub position: DVec3,
    pub normal: DVec3,
}

/// A piece's share of about `count` spots. Every placed triangle is as likely as any other, so that a skybox or a
/// backdrop does not take them all.
pub fn spots(piece: &OpenPiece, count: usize, placed_triangles: u64) -> Vec<Spot> {
    let (mut random, triangles) = (Rng::with_seed(piece.index as u64), piece.indexed.triangles().len());
    let share = triangles as f64 * piece.uses.len() as f64 / placed_triangles.max(1) as f64;
    let count = (share * count as f64 + random.f64()) as usize;
    let spot = |_| {
        let placement =
            &piece.stored.records.placements.all()[piece.uses[random.u32(..piece.uses.len() as u32) as usize]];
        let triangle = Placer::new(placement).place(piece.indexed.triangle(random.u32(..triangles as u32) as usize));
        let [a, b, c] = triangle.corners.map(|corner| Vec3::from(corner).as_dvec3());
        let on = a.lerp(b.lerp(c, random.f64()), random.f64().sqrt());
        let normal = (b - a).cross(c - a).normalize_or(DVec3::Y) * if triangle.flipped { -1.0 } else { 1.0 };
        let lift = 1e-4 * a.distance(b) + 4e-6 * on.abs().max_element();
        Spot { position: on + normal * lift, normal }
    };
    (0..count).map(spot).collect()
}

/// The corners of a box around most of the spots, without the few that lie far out.
pub fn bulk(spots: &[Spot]) -> [DVec3; 2] {
    let mut corners = [DVec3::ZERO; 2];
    for axis in (0..3).filter(|_| !spots.is_empty()) {
        let mut values = Vec::from_iter(spots.iter().map(|spot| spot.position[axis]));
        values.sort_unstable_by(f64::total_cmp);
        let trimmed = values.len() / 50;
        (corners[0][axis], corners[1][axis]) = (values[trimmed], values[values.len() - 1 - trimmed]);
    }
    corners
}

/// A point in a box, or a little outside it so that a flat level has some.
pub fn viewpoint([min, max]: [DVec3; 2], random: &mut Rng) -> DVec3 {
    let margin = 0.02 * min.distance(max);
    min - margin + (max - min + 2.0 * margin) * DVec3::new(random.f64(), random.f64(), random.f64())
}

pub fn ray(origin: DVec3, direction: DVec3) -> Ray {
    Ray::new(origin.as_vec3(), direction.normalize_or(DVec3::Y).as_vec3())
}

/// A cosine-weighted bounce. It uses no trigonometry, which differs between platforms.
pub fn bounce(spot: &Spot, random: &mut Rng) -> Ray {
    loop {
        let point = DVec3::new(random.f64(), random.f64(), random.f64()) * 2.0 - 1.0;
        if point.length_squared() <= 1.0 {
            return ray(spot.position, spot.normal + point.normalize_or_zero());
        }
    }
}

/// One ray for each spot, shuffled: half bounce off it, and half look at it from within the level.
pub fn mixed(spots: &[Spot]) -> Vec<Ray> {
    let (mut random, bulk) = (Rng::with_seed(1), bulk(spots));
    let mut rays = Vec::from_iter(spots.iter().enumerate().map(|(index, spot)| {
        let eye = viewpoint(bulk, &mut random);
        if index % 2 == 0 { bounce(spot, &mut random) } else { ray(eye, spot.position - eye) }
    }));
    for index in 1..rays.len() {
        rays.swap(index, random.u32(..=index as u32) as usize);
    }
    rays
}

/// How a target answered some rays.
pub struct Traced {
    /// The hits of the first rays: of all, unless they were very slow.
    pub hits: Vec<Option<Hit>>,
    /// The mean of [`bvhcook_loader::RayCost::steps`].
    pub cost: f64,
}

pub fn trace(view: &View, rays: &[Ray]) -> Traced {
    let (mut hits, mut steps, mut started) = (Vec::new(), 0, 0u32);
    for &ray in rays {
        let cost = view.ray_cost(ray, PATIENCE * rays.len() as u32 - steps);
        (steps, started) = (steps + cost.steps, started + 1);
        if !cost.finished {
            break;
        }
        hits.push(cost.hit);
    }
    Traced { hits, cost: f64::from(steps) / f64::from(started.max(1)) }
}
