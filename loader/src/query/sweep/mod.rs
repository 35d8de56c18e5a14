//! The first contact of a moving shape.

mod query;
mod search;

use crate::{Shape, TriangleRef, View};

/// A shape that moves by `t × direction`, for `0 ≤ t ≤ max`, without turning.
///
/// A sweep misses if it has a NaN, or a zero or infinite direction.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Sweep {
    /// The shape where `t` is 0.
    pub shape: Shape,
    /// Of any length: `t` is in lengths of it.
    pub direction: [f32; 3],
    /// The highest `t` that counts. It may be infinite.
    pub max: f32,
}

impl Sweep {
    /// Moves `shape` by up to `max` lengths of `direction`.
    pub fn new(shape: Shape, direction: impl Into<[f32; 3]>, max: f32) -> Self {
        Self { shape, direction: direction.into(), max }
    }
}

/// Where a moving shape is stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct SweepHit {
    /// How far it gets, in lengths of the direction.
    pub t: f32,
    /// The point of the triangle that it touches.
    pub point: [f32; 3],
    /// The unit direction that pushes the shape out.
    pub normal: [f32; 3],
    /// The weights of the triangle's second and third corners at `point`, in glTF's order.
    pub barycentric: [f32; 2],
    /// Whether the shape's centre starts before the triangle's front, or in its plane.
    pub front_face: bool,
    /// The triangle.
    pub triangle: TriangleRef,
}

impl From<&SweepHit> for TriangleRef {
    fn from(hit: &SweepHit) -> Self {
        hit.triangle
    }
}

impl View<'_> {
    /// The first triangle that the shape moves into, at `t` = 0 if it touches that triangle already.
    ///
    /// A shape is free to leave what it touches and to slide along it, over any seams.
    pub fn sweep(&self, sweep: Sweep) -> Option<SweepHit> {
        let mut hit = [None];
        self.sweep_batch(&[sweep], &mut hit);
        hit[0]
    }

    /// [`View::sweep`] for each sweep: the same answers.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn sweep_batch(&self, sweeps: &[Sweep], hits: &mut [Option<SweepHit>]) {
        assert_eq!(sweeps.len(), hits.len(), "a batch needs one answer for each sweep");
        query::run(self, sweeps, None, hits);
    }
}
