//! A surface's plane: what lies behind it, and whether it is the shortest way out.

use alloc::vec::Vec;
use core::ops::ControlFlow::Continue;

use crate::geometry::convex::{ConvexShape, Inner};
use crate::geometry::{Triangle, Vector};
use crate::query::View;

/// An angle, in radians, that is more than rounding could make.
const CLEAR_ANGLE: f64 = 1.0 / 1024.0;
/// A floor is searched for gaps along this many lines through the shape's lowest point.
const LINES: usize = 4;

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
    /// The line from its centre to its lowest point passes through that disc.
    fn disc(&self, shape: &ConvexShape, depth: f64) -> Option<(Vector, f64)> {
        let lowest = shape.support(-self.normal) - self.normal * shape.radius;
        let (height, top) = (-lowest.dot(self.normal), shape.support(self.normal).dot(self.normal) + shape.radius);
        let radius = depth * (1.0 + 2.0 * lowest.cross(self.normal).length() / height);
        (height + top + self.slop >= 2.0 * depth).then_some((lowest + self.normal * depth, radius))
    }

    /// Whether the shape is so far inside the triangle's edges that this plane is the shortest way out.
    pub fn encloses(&self, shape: &ConvexShape, depth: f64, triangle: &Triangle) -> bool {
        let Some((middle, radius)) = self.disc(shape, depth) else { return false };
        let is_inside = |(from, to): (Vector, Vector)| {
            let inward = triangle.area.cross(to - from);
            inward.dot(middle - from) >= radius * inward.length()
        };
        triangle.has_normal(self.normal) && triangle.edges().into_iter().all(is_inside)
    }
}

/// Room to look at a floor of many triangles in.
#[derive(Clone, Debug, Default)]
pub struct Floor {
    /// For each line, the stretches of it that triangles cover.
    covered: [Vec<[f64; 2]>; LINES],
}

impl Floor {
    /// As [`Plane::encloses`], for all the triangles that lie in the plane.
    pub fn encloses(&mut self, view: &View, shape: &ConvexShape, depth: f64, plane: &Plane) -> bool {
        let Some((middle, radius)) = plane.disc(shape, depth) else { return false };
        let axes @ [_, x, y] = plane.normal.basis();
        let (lines, underside) = ([x, y, (x + y) * 0.75, (x - y) * 0.75], Plane { normal: -plane.normal, ..*plane });
        self.covered.iter_mut().for_each(Vec::clear);
        let half = [4.0 * CLEAR_ANGLE * (radius + shape.size()), radius, radius].map(|half| half + 2.0 * plane.slop);
        let plate = ConvexShape { inner: Inner::Box, center: shape.center + middle, axes, half, radius: 0.0 };
        view.near_shape(&plate, &mut |found| {
            let triangle = found.seen_from(shape.center);
            let is_in_plane = plane.hides_all(&triangle) && underside.hides_all(&triangle);
            if is_in_plane && !view.culls(found.triangle, triangle.shows_front()) {
                for (line, covered) in lines.into_iter().zip(&mut self.covered) {
                    covered.extend(stretch(&triangle.seen_from(middle), line, radius, plane));
                }
            }
            Continue(())
        });
        self.covered.iter_mut().all(|covered| {
            covered.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
            covered.iter().fold(-radius, |end, &[from, to]| if from <= end { to.max(end) } else { end }) >= radius
        })
    }
}

/// The part of a line through the origin, within `radius` lengths of it, that the triangle covers but for rounding.
fn stretch(triangle: &Triangle, line: Vector, radius: f64, plane: &Plane) -> Option<[f64; 2]> {
    let (up, mut ends) = (plane.normal * triangle.area.dot(plane.normal).signum(), [-radius, radius]);
    for (from, to) in triangle.edges() {
        let inward = up.cross(to - from);
        let (room, rate) = (plane.slop * inward.length() - inward.dot(from), inward.dot(line) + 0.0);
        ends = if rate >= 0.0 { [ends[0].max(-room / rate), ends[1]] } else { [ends[0], ends[1].min(-room / rate)] };
    }
    (ends[0] <= ends[1]).then_some(ends)
}
