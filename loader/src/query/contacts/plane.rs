//! A surface's plane: what lies behind it, and whether it is the shortest way out.

use crate::geometry::convex::ConvexShape;
use crate::geometry::{Triangle, Vector};

/// An angle, in radians, that is more than rounding could make.
pub const CLEAR_ANGLE: f64 = 1.0 / 1024.0;

/// As seen from the shape's centre.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub point: Vector,
    pub normal: Vector,
    /// How far rounding to `f32` may have moved things.
    pub slop: f64,
}

impl Plane {
    #[inline]
    pub fn hides(&self, point: Vector) -> bool {
        self.normal.dot(point - self.point) <= self.slop + CLEAR_ANGLE * (point - self.point).largest()
    }

    #[inline]
    pub fn hides_all(&self, Triangle { corners: [a, b, c], .. }: &Triangle) -> bool {
        self.hides(*a) & self.hides(*b) & self.hides(*c)
    }

    /// The middle and the radius of a disc of the plane that the shape still cuts after any move shorter than `depth`.
    ///
    /// The line from its lowest point to its highest passes through that disc.
    pub fn disc(&self, shape: &ConvexShape, depth: f64) -> Option<(Vector, f64)> {
        let lowest = shape.support(-self.normal) - self.normal * shape.radius;
        let line = shape.support(self.normal) + self.normal * shape.radius - lowest;
        let height = line.dot(self.normal);
        let radius = depth * (1.0 + 2.0 * line.cross(self.normal).length() / height);
        (height + self.slop >= 2.0 * depth).then_some((lowest + self.normal * depth, radius))
    }

    /// Whether the shape is so far inside the triangle's edges that this plane is the shortest way out.
    pub fn encloses(&self, shape: &ConvexShape, depth: f64, triangle: &Triangle) -> bool {
        let Some((middle, radius)) = self.disc(shape, depth) else { return false };
        let is_inside = |(from, to): (Vector, Vector)| {
            let inward = triangle.area.cross(to - from);
            inward.dot(middle - from) >= radius * inward.length()
        };
        let is_level =
            self.normal.cross(triangle.area).length() * 2.0 * shape.size() < self.slop * triangle.area.length();
        is_level && triangle.edges().into_iter().all(is_inside)
    }
}
