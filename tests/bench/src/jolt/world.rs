//! Jolt's `PhysicsSystem`: placed meshes, and characters among them.

use glam::Vec3;

use super::api::{Gait, Handle, Rays, Sweeps};
use super::queries::answers;
use super::{Casts, Convex, Jolt, Mesh};
use crate::bodies::{HALF_SEGMENT, Pose};

pub struct World<'a> {
    pub jolt: &'a Jolt,
    handle: Handle,
}

impl<'a> World<'a> {
    /// The bodies after the first `fixed` are those that move.
    pub fn new(jolt: &'a Jolt, bodies: &[(&Mesh, Pose)], fixed: usize) -> Self {
        assert!(fixed <= bodies.len());
        let (meshes, poses): (Vec<_>, Vec<_>) = bodies.iter().map(|(mesh, pose)| (mesh.shape.handle, *pose)).unzip();
        // SAFETY: the lists are of one length, and each body takes its own reference to its mesh.
        Self { jolt, handle: unsafe { (jolt.api.world)(meshes.as_ptr(), poses.as_ptr(), poses.len(), fixed) } }
    }

    /// Takes a pose for each body that moves.
    pub fn move_bodies(&self, poses: &[Pose]) {
        // SAFETY: the world is live, and the pointer comes with its length.
        unsafe { (self.jolt.api.world_move)(self.handle, poses.as_ptr(), poses.len()) }
    }

    /// Puts a new `CharacterVirtual` at each pose, in place of any others.
    pub fn spawn(&self, capsule: &Convex, gait: &Gait, poses: &[Pose]) {
        // SAFETY: the handles are live, and the pointer comes with its length.
        unsafe {
            (self.jolt.api.world_spawn)(
                self.handle,
                capsule.shape.handle,
                -HALF_SEGMENT,
                gait,
                poses.as_ptr(),
                poses.len(),
            );
        }
    }

    /// Walks each character at its velocity, and gives where they end.
    pub fn walk(&self, gait: &Gait, velocities: &[Vec3], frames: u32) -> Vec<Vec3> {
        // SAFETY: the world is live, and there is room for an answer to each velocity.
        answers(velocities, |out| unsafe {
            (self.jolt.api.world_walk)(self.handle, gait, velocities.as_ptr(), velocities.len(), frames, out)
        })
    }
}

impl Casts for World<'_> {
    fn functions(&self) -> (Handle, Rays, Sweeps) {
        (self.handle, self.jolt.api.world_rays, self.jolt.api.world_sweeps)
    }
}

impl Drop for World<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the world's one handle.
        unsafe { (self.jolt.api.world_release)(self.handle) }
    }
}
