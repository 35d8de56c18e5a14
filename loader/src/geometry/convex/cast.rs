//! Where a moving shape first touches one triangle.

use super::{ConvexShape, Inner, gjk, round, sat};
use crate::geometry::{Triangle, Vector};

/// A move at less than this angle to a surface runs along it: that much is the rounding of a direction.
const GRAZING: f64 = 0.75 / (1 << 20) as f64;

#[derive(Clone, Copy)]
pub struct Impact {
    pub distance: f64,
    /// The unit direction that pushes the shape out.
    pub normal: Vector,
    /// `normal` is that of the triangle's plane.
    pub is_face: bool,
}

impl ConvexShape<'_> {
    /// Moves along the unit vector `heading`, by up to `limit`, at a triangle that it is not yet in.
    #[inline]
    pub fn cast(&self, triangle: &Triangle, heading: Vector, limit: f64) -> Option<Impact> {
        let mut start = (0.0, -heading);
        let (outward, length) = (triangle.toward_origin(), triangle.area.length());
        let lowest = self.support(-outward);
        let gap = outward.dot(lowest - triangle.corners[0]) - self.radius * length;
        if gap >= 0.0 && length > 0.0 {
            let approach = -outward.dot(heading);
            if approach <= GRAZING * length || gap > limit * approach {
                return None;
            }
            let (distance, normal) = (gap / approach, outward * length.recip());
            if triangle.covers(lowest + heading * distance) {
                return Some(Impact { distance, normal, is_face: true });
            }
            start = (distance, normal);
        }
        self.cast_at_edges(triangle, heading, start, limit)
    }

    #[inline(never)]
    fn cast_at_edges(&self, triangle: &Triangle, heading: Vector, start: (f64, Vector), limit: f64) -> Option<Impact> {
        let (distance, normal) = if self.is_round() {
            round::cast(self.arm(), self.radius, triangle, heading).filter(|&(distance, _)| distance <= limit)?
        } else {
            let (triangle, heading) = (self.local_triangle(triangle), self.to_local(heading));
            let (distance, normal) = match self.inner {
                Inner::Box => sat::cast(self.half, &triangle, heading, limit),
                _ => gjk::cast(self, &triangle, heading, (start.0, self.to_local(start.1)), limit),
            }?;
            (distance, self.to_world(normal))
        };
        // No rounding may put it before the plane, which is all that a smaller limit would have looked at.
        let (distance, normal) = (distance.max(start.0), normal.unit().unwrap_or(-heading));
        (-normal.dot(heading) > GRAZING).then(|| Impact { distance, normal, is_face: triangle.has_normal(normal) })
    }
}
