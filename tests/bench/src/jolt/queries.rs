//! Jolt's queries. Each takes a whole list, and makes one call of Jolt's for each item.

use glam::Vec3;

use super::api::{self, Handle, Segment};
use super::{Convex, Mesh};
use crate::bodies::Pose;

/// What rays and shapes are cast at. An answer is a fraction of the way, and above 1 for a miss.
pub trait Casts {
    /// A live object, and the shim's functions for its kind.
    fn functions(&self) -> (Handle, api::Rays, api::Sweeps);

    fn rays(&self, rays: &[Segment]) -> Vec<f32> {
        let (handle, cast, _) = self.functions();
        // SAFETY: there is room for an answer to each ray.
        answers(rays, |out| unsafe { cast(handle, rays.as_ptr(), rays.len(), out) })
    }

    fn sweeps(&self, convex: &Convex, poses: &[Pose], moves: &[Vec3]) -> Vec<f32> {
        assert_eq!(poses.len(), moves.len());
        let (handle, _, cast) = self.functions();
        // SAFETY: the shape is live, and the three lists are of one length.
        answers(poses, |out| unsafe {
            cast(handle, convex.shape.handle, convex.is_rounded, poses.as_ptr(), moves.as_ptr(), poses.len(), out)
        })
    }
}

impl Casts for Mesh<'_> {
    fn functions(&self) -> (Handle, api::Rays, api::Sweeps) {
        (self.shape.handle, self.shape.jolt.api.rays, self.shape.jolt.api.sweeps)
    }
}

impl Mesh<'_> {
    /// How many triangles each pose touches. It stops at `most`.
    pub fn overlaps(&self, convex: &Convex, poses: &[Pose], most: u32) -> Vec<u32> {
        // SAFETY: both shapes are live, and there is room for an answer to each pose.
        answers(poses, |out| unsafe {
            (self.shape.jolt.api.overlaps)(
                self.shape.handle,
                convex.shape.handle,
                most,
                poses.as_ptr(),
                poses.len(),
                out,
            )
        })
    }

    /// The depth of each pose's deepest contact, or 0.
    pub fn contacts(&self, convex: &Convex, poses: &[Pose]) -> Vec<f32> {
        // SAFETY: as in `overlaps`.
        answers(poses, |out| unsafe {
            (self.shape.jolt.api.contacts)(self.shape.handle, convex.shape.handle, poses.as_ptr(), poses.len(), out)
        })
    }

    /// Makes each pose's manifolds, and gives the depth of the deepest, or `-margin`.
    pub fn manifolds(&self, convex: &Convex, poses: &[Pose], margin: f32) -> Vec<f32> {
        let manifolds = self.shape.jolt.api.manifolds;
        // SAFETY: as in `overlaps`.
        answers(poses, |out| unsafe {
            manifolds(self.shape.handle, convex.shape.handle, margin, poses.as_ptr(), poses.len(), out)
        })
    }
}

/// Gives `fill` room for an answer to each query.
pub(super) fn answers<Q, A: Clone + Default>(queries: &[Q], fill: impl FnOnce(*mut A)) -> Vec<A> {
    let mut answers = vec![A::default(); queries.len()];
    fill(answers.as_mut_ptr());
    answers
}
