//! One cooked file against another.

mod descent;

use core::ops::ControlFlow::{self, Break, Continue};

use bvhcook_format::Transform;

use super::{Scratch, View};
use crate::geometry::TrianglePair;

impl View<'_> {
    /// Whether any triangle of `other`, placed in this level by `pose`, touches one of this level's.
    ///
    /// `pose` is a column-major matrix. Under one that is not finite or has no inverse, nothing touches.
    pub fn touches_mesh(&self, other: &View, pose: [[f32; 4]; 4]) -> bool {
        let mut any = false;
        self.each_pair(other, pose, &mut |_| {
            any = true;
            Break(())
        });
        any
    }

    /// The pairs of triangles that touch, in the order of their ids. See [`View::touches_mesh`].
    pub fn mesh_pairs<'s>(&self, other: &View, pose: [[f32; 4]; 4], scratch: &'s mut Scratch) -> &'s [TrianglePair] {
        let pairs = &mut scratch.pairs;
        pairs.clear();
        self.each_pair(other, pose, &mut |pair| {
            pairs.push(pair);
            Continue(())
        });
        pairs.sort_unstable_by_key(TrianglePair::key);
        pairs.dedup();
        pairs
    }

    /// Gives `visit` each of [`View::mesh_pairs`], once and in no fixed order, until it breaks.
    pub fn mesh_pairs_each(
        &self,
        other: &View,
        pose: [[f32; 4]; 4],
        scratch: &mut Scratch,
        mut visit: impl FnMut(TrianglePair) -> ControlFlow<()>,
    ) {
        scratch.seen_pairs.clear();
        self.each_pair(other, pose, &mut |pair| {
            if scratch.seen_pairs.insert(pair.key()) { visit(pair) } else { Continue(()) }
        });
    }

    fn each_pair(&self, other: &View, pose: [[f32; 4]; 4], visit: &mut dyn FnMut(TrianglePair) -> ControlFlow<()>) {
        descent::run([self, other], &Transform::from_matrix(pose), visit);
    }
}
