//! The first contact of a moving shape.

mod deepest;
mod query;
mod search;

pub(super) use search::Search;

use crate::View;
use crate::geometry::convex::ConvexShape;
use crate::geometry::{Convex, Shape, TriangleRef, Vector};

/// A shape that moves by `t × direction`, for `0 ≤ t ≤ max`, without turning.
///
/// The shape is a [`Shape`], a [`PosedHull`](crate::PosedHull) or a [`Convex`]. A sweep misses if it has a NaN, or a
/// zero or infinite direction.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Sweep<S = Shape> {
    /// The shape where `t` is 0.
    pub shape: S,
    /// Of any length: `t` is in lengths of it.
    pub direction: [f32; 3],
    /// The highest `t` that counts. It may be infinite.
    pub max: f32,
}

impl<S> Sweep<S> {
    /// Moves `shape` by up to `max` lengths of `direction`.
    pub fn new(shape: S, direction: impl Into<[f32; 3]>, max: f32) -> Self {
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

impl SweepHit {
    /// The triangle's own unit normal, on the side of `normal`. The two differ where an edge or a corner is hit.
    pub fn face_normal(&self, view: &View) -> [f32; 3] {
        view.face_normal(self, self.normal)
    }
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
    pub fn sweep<'h>(&self, sweep: Sweep<impl Into<Convex<'h>>>) -> Option<SweepHit> {
        self.sweep_convex(&sweep.shape.into(), sweep.direction, sweep.max)
    }

    /// [`View::sweep`] for each sweep.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn sweep_batch<'h>(&self, sweeps: &[Sweep<impl Into<Convex<'h>> + Copy>], hits: &mut [Option<SweepHit>]) {
        assert_eq!(sweeps.len(), hits.len(), "a batch needs one answer for each sweep");
        for (sweep, hit) in sweeps.iter().zip(hits) {
            *hit = self.sweep(*sweep);
        }
    }

    fn sweep_convex(&self, shape: &Convex, direction: [f32; 3], max: f32) -> Option<SweepHit> {
        // By reference: to move it out would copy it, and wait for the stores that have just made it.
        let Some(shape) = &ConvexShape::new(shape) else { return None };
        Some(Search::run(self, shape, Vector::from(direction), max, 0.0)?.hit(shape))
    }
}
