//! Holds every side's answers to the CPU's, which is watertight.

use anyhow::{Result, ensure};
use bvhcook_loader::gpu::{Filter, Tracer};
use bvhcook_loader::{Hit, Ray, View};
use fastrand::Rng;

use super::kernel::Answer;
use crate::geometry::Geometry;

/// The CPU's answers to some rays.
pub struct Truth(Vec<Option<Hit>>);

impl Truth {
    pub fn new(level: &View, rays: &[Ray]) -> Self {
        let mut hits = vec![None; rays.len()];
        level.raycast_batch(rays, &mut hits);
        Self(hits)
    }

    /// No ray may leak or hit in error. `t` may round the other way, and then a tie may go to another triangle.
    pub fn check_tracer(&self, tracer: &Tracer, rays: &[Ray]) -> Result<()> {
        let (hits, occluded) = (tracer.raycast(rays, Filter::EVERYTHING)?, tracer.occluded(rays, Filter::EVERYTHING)?);
        let mut inexact = 0;
        for (((ray, hit), occluded), truth) in rays.iter().zip(hits).zip(occluded).zip(&self.0) {
            let agrees = match hit.zip(*truth) {
                Some((hit, truth)) => occluded && (hit.t - truth.t).abs() <= truth.t.abs() * f32::EPSILON,
                None => hit.is_none() && truth.is_none() && !occluded,
            };
            ensure!(agrees, "{ray:?} gives {hit:?} and occluded = {occluded}, but {truth:?} on the CPU");
            inexact += usize::from(hit.map(|hit| (hit.t, hit.triangle)) != truth.map(|hit| (hit.t, hit.triangle)));
        }
        ensure!(inexact * 10_000 <= rays.len(), "{inexact} of {} hits differ from the CPU's", rays.len());
        Ok(())
    }

    /// The answers that miss or hit in error or, with a `tolerance`, are further than that from the right distance.
    pub fn count_wrong(&self, answers: &[Answer], tolerance: Option<f32>) -> usize {
        let is_wrong = |(answer, truth): &(&Answer, &Option<Hit>)| match truth.zip(tolerance) {
            Some((truth, tolerance)) if answer.id != u32::MAX => (answer.t - truth.t).abs() > tolerance,
            _ => truth.is_some() != (answer.id != u32::MAX),
        };
        answers.iter().zip(&self.0).filter(is_wrong).count()
    }
}

/// Rays at the corners and edges of triangles, where a test that is not watertight leaks.
pub fn rays_at_edges(geometry: &Geometry, count: usize) -> Vec<Ray> {
    let (mut rng, triangles) = (Rng::with_seed(4), &geometry.world.triangles);
    let ray = |index: usize| {
        let corners = geometry.world.corners(triangles[rng.usize(..triangles.len())]);
        let goal = corners[index % 3].lerp(corners[(index + 1) % 3], [0.0, rng.f32()][index % 2]);
        let aside = glam::Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5;
        let origin = goal + aside * geometry.diagonal() * [1e-3, 0.1][index / 2 % 2];
        Ray::new(origin.to_array(), (goal - origin).to_array())
    };
    (0..count).map(ray).collect()
}
