//! Groups the triangles that a shape touches into surfaces.
//!
//! Eroded by its depth in the deepest triangle, the shape touches that one and is in no other. So the plane between the
//! two is a real surface's, and never a seam's. It speaks for every triangle that lies behind it: the rest of a floor,
//! the buried sides of its blocks, the far side of a dome. The deepest of those that are left gives the next plane.

use alloc::vec::Vec;
use core::ops::ControlFlow::Continue;

use crate::geometry::convex::{ConvexShape, Deepest, Penetration, Polytope};
use crate::geometry::{Triangle, TriangleRef, Vector};
use crate::query::{Contact, View};

/// Only this many planes are tried, deepest first. It keeps the work linear.
const MOST_PLANES: usize = 32;
/// An angle, in radians, that is more than rounding could make.
const CLEAR_ANGLE: f64 = 1.0 / 1024.0;
/// How often a way out is tried against the level.
const MOST_ESCAPES: usize = 3;

/// A triangle as seen from the shape's centre.
#[derive(Clone, Copy, Debug)]
pub struct Nearby {
    pub triangle: Triangle,
    pub source: TriangleRef,
}

/// All is as seen from the shape's centre.
pub struct Surface {
    /// Its deepest triangle, and a point of that.
    pub nearby: Nearby,
    pub point: Vector,
    pub normal: Vector,
    /// Negative where they are apart.
    pub depth: f64,
    /// How far rounding to `f32` may have moved things.
    pub slop: f64,
}

impl Surface {
    pub fn contact(&self, shape: &ConvexShape) -> Contact {
        Contact {
            depth: self.depth.max(0.0) as f32 + 0.0,
            point: (self.point + shape.center).rounded(),
            normal: self.normal.rounded(),
            barycentric: self.nearby.triangle.barycentric(self.point),
            front_face: self.nearby.triangle.shows_front(),
            triangle: self.nearby.source,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Plane {
    point: Vector,
    normal: Vector,
    slop: f64,
}

impl Plane {
    #[inline]
    fn hides(&self, point: Vector) -> bool {
        self.normal.dot(point - self.point) <= self.slop + CLEAR_ANGLE * (point - self.point).largest()
    }

    #[inline]
    fn hides_all(&self, Triangle { corners: [a, b, c], .. }: &Triangle) -> bool {
        self.hides(*a) & self.hides(*b) & self.hides(*c)
    }
}

/// Room to find surfaces in.
#[derive(Clone, Debug, Default)]
pub struct Surfaces {
    nearby: Vec<Nearby>,
    planes: Vec<Plane>,
    polytope: Polytope,
}

impl Surfaces {
    /// Gives `visit` each surface within `margin` of the shape, and the triangles that it speaks for.
    ///
    /// Those come in no fixed order, and may include repeats and some that are beyond the margin.
    pub fn each(&mut self, view: &View, shape: &ConvexShape, margin: f64, visit: &mut dyn FnMut(&Surface, &[Nearby])) {
        let Self { nearby, planes, polytope } = self;
        nearby.clear();
        planes.clear();
        view.near_shape(&shape.eroded(-margin - shape.size() / f64::from(1 << 18)), &mut |found| {
            let triangle = found.seen_from(shape.center);
            if !view.culls(found.triangle, triangle.shows_front()) {
                nearby.push(Nearby { triangle, source: found.triangle });
            }
            Continue(())
        });
        let mut left = &mut nearby[..];
        while planes.len() < MOST_PLANES {
            let Some((index, Penetration { erosion, normal, is_face })) = deepest(shape, left, -margin) else { return };
            let leader @ Nearby { triangle, .. } = left[index];
            let point = shape.eroded(erosion.max(0.0)).contact_point(&triangle, normal);
            let plane = Plane { point, normal, slop: shape.slop(&triangle) };
            left.swap(0, index);
            let mut count = 1;
            for index in 1..left.len() {
                if plane.hides_all(&left[index].triangle) {
                    left.swap(count, index);
                    count += 1;
                }
            }
            let group;
            (group, left) = left.split_at_mut(count);
            // An edge that lies in a deeper surface, as the foot of a ramp does in a floor, is a seam too.
            if is_face || !planes.iter().any(|deeper| deeper.hides(point)) {
                let depth = if erosion <= shape.radius && shape.is_round() {
                    erosion
                } else {
                    shape.overlap(&triangle, normal)
                };
                let mut surface = Surface { nearby: leader, point, normal, depth, slop: plane.slop };
                // No move frees the shape that is shorter than the erosion.
                if depth > erosion.clamp(0.0, shape.half_width()) + plane.slop && !is_enclosed(shape, &surface) {
                    (surface.normal, surface.depth) =
                        escape(view, shape, &plane, depth, group, polytope).unwrap_or((normal, depth));
                }
                visit(&surface, group);
            }
            planes.push(plane);
        }
    }
}

#[inline]
fn deepest(shape: &ConvexShape, nearby: &[Nearby], least: f64) -> Option<(usize, Penetration)> {
    let (mut deepest, mut at) = (Deepest::new(shape, least), 0);
    for (index, Nearby { triangle, source }) in nearby.iter().enumerate() {
        if deepest.offer(shape, triangle, source.key()) {
            at = index;
        }
    }
    Some((at, deepest.best?.0))
}

/// Whether the shape is so far inside the triangle's edges that its plane is surely the shortest way out.
///
/// After any shorter move, the line from the shape's centre to its lowest point still passes through the triangle.
fn is_enclosed(shape: &ConvexShape, &Surface { nearby: Nearby { triangle, .. }, normal, depth, .. }: &Surface) -> bool {
    let lowest = shape.support(-normal) - normal * shape.radius;
    let height = -lowest.dot(normal);
    let room = depth * (1.0 + 2.0 * lowest.cross(normal).length() / height);
    let is_inside = |(from, to): (Vector, Vector)| {
        let inward = triangle.area.cross(to - from);
        inward.dot(lowest - from) >= room * inward.length()
    };
    triangle.has_normal(normal) && height >= 2.0 * depth && triangle.edges().into_iter().all(is_inside)
}

/// A way out of the triangles behind a plane that is shorter than `depth`, as past the edge of a small one.
fn escape(
    view: &View,
    shape: &ConvexShape,
    plane: &Plane,
    depth: f64,
    group: &[Nearby],
    polytope: &mut Polytope,
) -> Option<(Vector, f64)> {
    polytope.points.clear();
    let touched = group.iter().enumerate().filter(|(index, nearby)| *index == 0 || shape.touches(&nearby.triangle));
    polytope.points.extend(touched.flat_map(|(_, nearby)| nearby.triangle.corners));
    for _ in 0..MOST_ESCAPES {
        let (normal, depth) = polytope.way_out(shape, depth - plane.slop)?;
        // The surface may carry on where the shape does not yet touch it.
        let (step, known) = (normal * (depth + plane.slop / 16.0), polytope.points.len());
        view.near_shape(&shape.moved(step), &mut |found| {
            let triangle = found.seen_from(shape.center);
            let counts = plane.hides_all(&triangle) && !view.culls(found.triangle, triangle.shows_front());
            if counts && shape.touches(&triangle.seen_from(step)) {
                polytope.points.extend(triangle.corners);
            }
            Continue(())
        });
        if polytope.points.len() == known {
            return Some((normal, depth));
        }
    }
    None
}
