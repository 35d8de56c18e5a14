//! Finds the triangle that a shape starts deepest in, in whatever order they come.

use crate::geometry::Triangle;
use crate::geometry::convex::{ConvexShape, Penetration};

/// Erosions are compared in steps of the shape's resolution. Within one, a face goes before an edge, and then the
/// lowest key.
pub struct Deepest {
    step: f64,
    /// No less erosion matters.
    pub least: f64,
    pub best: Option<(Penetration, u64)>,
    /// The next step up from `least`, once there is a best.
    pub above: f64,
}

impl Deepest {
    #[inline]
    pub fn new(shape: &ConvexShape, least: f64) -> Self {
        Self { step: shape.resolution(), least, best: None, above: least }
    }

    /// Returns whether the triangle is the deepest so far.
    #[inline]
    pub fn offer(&mut self, shape: &ConvexShape, triangle: &Triangle, key: u64) -> bool {
        let loses_ties = self.best.is_some_and(|(best, own)| best.is_face && own <= key);
        // A little lower, so that no early exit depends on a rounding.
        let least = if loses_ties { self.above - self.step / 256.0 } else { self.least };
        let Some(penetration) = shape.penetration(triangle, least) else { return false };
        let wins_tie = |(best, own): (Penetration, u64)| (!penetration.is_face, key) < (!best.is_face, own);
        let steps = libm::floor(penetration.erosion / self.step + 0.5);
        let above = (steps + 0.5) * self.step;
        let is_best = self.best.is_none_or(|best| above > self.above || (above == self.above && wins_tie(best)));
        if is_best {
            self.least = self.least.max(above - self.step * (1.0 + 1.0 / 256.0));
            (self.best, self.above) = (Some((penetration, key)), above);
        }
        is_best
    }
}
