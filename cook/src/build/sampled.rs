//! Splits a node by a sample of its references, for `--quality fast`. It does not learn the bounds of the sides.

use glam::Vec4Swizzles;

use super::aabb::{Aabb, Reference};
use super::object::{self, Row};
use super::partition::partition;

/// No more references than this are parted in the middle: weighing their splits costs more than all the rest.
const FEW: usize = 16;
/// More than this are weighed on all three axes.
const MANY: usize = 256;

/// Room to find splits in, which a thread reuses.
#[derive(Default)]
pub struct Scratch {
    pub rows: [Row; 3],
    sample: Vec<Reference>,
}

/// Moves the references that are left to the front, and returns how many they are. `None` if it sees no split.
pub fn split(references: &mut [Reference], most_bins: usize, Scratch { rows, sample }: &mut Scratch) -> Option<usize> {
    let count = references.len();
    let (axis, plane) = if count <= FEW {
        let span = Aabb::around_centres(references);
        let axis = span.size().xyz().max_position();
        (axis, (span.min[axis] + span.max[axis]) / 2.0)
    } else {
        // Samples of 4√n add up, over a whole tree, to less than three passes over its references.
        sample.clear();
        sample.extend(references.iter().step_by(count.isqrt() / 4));
        let scale = Aabb::around(sample).unit_scale();
        object::find(sample, most_bins, count > MANY, scale, rows)?.plane()
    };
    let left = partition(references, |reference| reference.centre_on(axis) < plane);
    (0 < left && left < count).then_some(left)
}
