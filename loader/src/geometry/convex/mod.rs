//! A convex shape as its support function and a radius, and how it meets one triangle.
//!
//! Any shape can be *eroded*: thinned by the same amount all round. The radius goes first, and then the inner shape.
//! Where that has no thickness left, it goes on shrinking along its other axes, until only its centre is there.

mod cast;
mod epa;
mod face;
mod gjk;
mod penetration;
mod round;
mod sat;
mod slabs;

use bvhcook_format::{MAX_COORDINATE, three};
pub use cast::Impact;
pub use epa::Polytope;
pub use face::{Face, FacePoint};
pub use penetration::Penetration;
pub use slabs::Slabs;

use super::vector::lower;
use super::{Convex, Hull, PosedHull, Shape, Triangle, Vector};

/// A length this small beside another is the rounding of `f64`, with room to spare.
const NOISE: f64 = 1.0 / (1u64 << 40) as f64;

/// What is left of a shape without its radius.
#[derive(Clone, Copy)]
pub enum Inner<'h> {
    Point,
    /// Along the first axis.
    Segment,
    Box,
    /// Along the first axis. The other two half extents are its radius.
    Cylinder,
    /// With how far it is eroded.
    Hull(&'h Hull, f64),
}

/// The points within `radius` of an inner shape. Its methods take triangles as seen from `center`.
#[derive(Clone, Copy)]
pub struct ConvexShape<'h> {
    pub inner: Inner<'h>,
    pub center: Vector,
    /// Of unit length, and at right angles.
    pub axes: [Vector; 3],
    /// The inner shape's half extent along each of `axes`. A hull may not fill that.
    pub half: [f64; 3],
    /// Zero for a box or a cylinder.
    pub radius: f64,
}

impl<'h> ConvexShape<'h> {
    /// `None` for a shape with a NaN, a negative size, or a number beyond any level.
    #[inline]
    pub fn new(convex: &Convex<'h>) -> Option<Self> {
        let within = |numbers: &[f32], least: f32| numbers.iter().all(|n| (least..=2.0 * MAX_COORDINATE).contains(n));
        let place = |point: [f32; 3]| within(&point, -2.0 * MAX_COORDINATE).then(|| Vector::from(point));
        let size = |size: f32| within(&[size], 0.0).then(|| f64::from(size));
        Some(match *convex {
            Convex::Shape(Shape::Sphere { center, radius }) => Self::ball(place(center)?, size(radius)?),
            Convex::Shape(Shape::Capsule { a, b, radius }) if a == b => Self::ball(place(a)?, size(radius)?),
            Convex::Shape(Shape::Capsule { a, b, radius }) => {
                Self { radius: size(radius)?, ..Self::segment(place(a)?, place(b)?) }
            }
            Convex::Shape(Shape::Cylinder { a, b, radius }) => {
                let (rod, radius) = (Self::segment(place(a)?, place(b).filter(|_| a != b)?), size(radius)?);
                Self { inner: Inner::Cylinder, half: [rod.half[0], radius, radius], ..rod }
            }
            Convex::Shape(Shape::Box { center, half_extents: [x, y, z], rotation }) => {
                let (axes, half) = (rotated_axes(rotation)?, [size(x)?, size(y)?, size(z)?]);
                Self { inner: Inner::Box, center: place(center)?, axes, half, radius: 0.0 }
            }
            Convex::Hull(PosedHull { hull, position, rotation }) => {
                let (inner, center, axes) = (Inner::Hull(hull, 0.0), place(position)?, rotated_axes(rotation)?);
                let shape = Self { inner, center, axes, half: hull.half, radius: hull.radius };
                shape.moved(shape.to_world(hull.center))
            }
        })
    }

    /// The ends differ.
    #[inline(always)]
    fn segment(a: Vector, b: Vector) -> Self {
        let length = (b - a).length();
        let axes = Vector(three!(|axis| (b - a).0[axis] / length)).basis();
        Self { inner: Inner::Segment, center: (a + b) * 0.5, axes, half: [length * 0.5, 0.0, 0.0], radius: 0.0 }
    }

    #[inline]
    pub fn ball(center: Vector, radius: f64) -> Self {
        Self { inner: Inner::Point, center, axes: Vector::AXES, half: [0.0; 3], radius }
    }

    #[inline]
    pub fn moved(&self, by: Vector) -> Self {
        Self { center: self.center + by, ..*self }
    }

    /// Thinner by `depth` all round. A negative depth grows it, and a box or a cylinder then keeps its sharp edges.
    #[inline]
    pub fn eroded(&self, depth: f64) -> Self {
        let of_radius =
            if matches!(self.inner, Inner::Box | Inner::Cylinder) { 0.0 } else { lower(depth, self.radius) };
        let (rest, radius) = (depth - of_radius, self.radius - of_radius);
        match self.inner {
            Inner::Hull(hull, erosion) => Self { inner: Inner::Hull(hull, erosion + rest), radius, ..*self },
            _ => Self { half: three!(|own| (self.half[own] - rest).max(0.0)), radius, ..*self },
        }
    }

    /// Whether it is a sphere or a capsule.
    #[inline]
    pub fn is_round(&self) -> bool {
        matches!(self.inner, Inner::Point | Inner::Segment)
    }

    /// No point of it is further from its centre.
    #[inline]
    pub fn size(&self) -> f64 {
        self.half[0] + self.half[1] + self.half[2] + self.radius
    }

    /// A ball of this radius around its centre is inside it.
    #[inline]
    pub fn half_width(&self) -> f64 {
        self.radius
            + match self.inner {
                Inner::Hull(hull, erosion) => (hull.inradius - erosion).max(0.0),
                _ => lower(lower(self.half[0], self.half[1]), self.half[2]),
            }
    }

    /// The erosion that leaves only its centre.
    fn last_erosion(&self) -> f64 {
        self.radius
            + match self.inner {
                Inner::Hull(hull, erosion) => hull.last_erosion - erosion,
                _ => Vector(self.half).largest(),
            }
    }

    /// Erosions that differ by less are a tie, so that rounding does not choose among the triangles of one floor.
    #[inline]
    pub fn resolution(&self) -> f64 {
        self.size() / f64::from(1 << 26) + f64::from(f32::MIN_POSITIVE)
    }

    /// How far rounding to `f32` may have moved it and a triangle: four to eight units in the last place.
    pub fn slop(&self, triangle: &Triangle) -> f64 {
        (self.center.largest().max(triangle.seen_from(-self.center).largest()) + self.size()) / f64::from(1 << 21)
    }

    /// The least and the greatest coordinates of its points, as seen from its centre.
    #[inline(always)]
    pub fn bounds(&self) -> [Vector; 2] {
        let along = |axis: usize| Vector(three!(|own| self.axes[own].0[axis]));
        let high = Vector(three!(|axis| self.local_reach(along(axis)) + self.radius));
        match self.inner {
            Inner::Hull(..) => [Vector(three!(|axis| -self.local_reach(-along(axis)) - self.radius)), high],
            _ => [-high, high],
        }
    }

    /// How far to move it along a unit vector to have all of a triangle behind it.
    #[inline]
    pub fn overlap(&self, triangle: &Triangle, normal: Vector) -> f64 {
        triangle.span(normal).1 + self.support(-normal).dot(-normal) + self.radius
    }

    /// The furthest point of the inner shape along `direction`.
    #[inline(always)]
    pub fn support(&self, direction: Vector) -> Vector {
        match self.inner {
            Inner::Point => Vector::ZERO,
            Inner::Segment => self.axes[0] * self.half[0].copysign(self.axes[0].dot(direction)),
            _ => self.to_world(self.local_support(self.to_local(direction))),
        }
    }

    /// The unit direction and the half length of a segment down its middle.
    #[inline]
    pub fn spine(&self) -> (Vector, f64) {
        match self.inner {
            Inner::Hull(hull, _) => (self.to_world(hull.spine.0), hull.spine.1),
            _ => (self.axes[0], self.half[0]),
        }
    }

    /// Of a hull or a cylinder, in its own space: the unit normal and the offset of the side that `point` is least far
    /// behind, or furthest before.
    #[inline]
    fn nearest_side(&self, point @ Vector([x, y, z]): Vector) -> Option<(Vector, f64)> {
        match self.inner {
            Inner::Hull(hull, erosion) => {
                hull.support.nearest_side(point).filter(|_| erosion < hull.inradius).map(|it| (it.0, it.1 - erosion))
            }
            Inner::Cylinder => {
                let across = libm::sqrt(y * y + z * z);
                Some(match x.abs() - self.half[0] >= across - self.half[1] {
                    true => (Vector([1.0_f64.copysign(x), 0.0, 0.0]), self.half[0]),
                    false => (Vector([0.0, y, z]).unit()?, self.half[1]),
                })
            }
            _ => None,
        }
    }

    /// From the centre to one end of a segment.
    #[inline]
    fn arm(&self) -> Vector {
        self.axes[0] * self.half[0]
    }

    #[inline]
    fn local_support(&self, direction @ Vector([x, y, z]): Vector) -> Vector {
        match self.inner {
            Inner::Hull(hull, erosion) => hull.support.point(direction, erosion),
            Inner::Cylinder => {
                let across = libm::sqrt(y * y + z * z);
                let scale = if across > 0.0 { self.half[1] / across } else { 0.0 };
                Vector([self.half[0].copysign(x), y * scale, z * scale])
            }
            _ => Vector(three!(|own| self.half[own].copysign(direction.0[own]))),
        }
    }

    #[inline]
    fn local_reach(&self, direction: Vector) -> f64 {
        self.local_support(direction).dot(direction)
    }

    #[inline]
    fn to_local(self, vector: Vector) -> Vector {
        Vector(three!(|own| self.axes[own].dot(vector)))
    }

    #[inline]
    fn to_world(self, Vector([x, y, z]): Vector) -> Vector {
        self.axes[0] * x + self.axes[1] * y + self.axes[2] * z
    }

    #[inline]
    fn local_triangle(&self, triangle: &Triangle) -> Triangle {
        let corners = three!(|corner| self.to_local(triangle.corners[corner]));
        Triangle { corners, area: self.to_local(triangle.area), flipped: triangle.flipped }
    }
}

/// `None` for a quaternion that is zero or not finite. It need not be of unit length.
#[inline]
fn rotated_axes(rotation: [f32; 4]) -> Option<[Vector; 3]> {
    let [x, y, z, w] = rotation.map(f64::from);
    let norm = x * x + y * y + z * z + w * w;
    let [a, b, c] = [x, y, z].map(|part| part * (2.0 / norm));
    (norm > 0.0 && norm.is_finite()).then_some([
        Vector([1.0 - (y * b + z * c), x * b + w * c, x * c - w * b]),
        Vector([x * b - w * c, 1.0 - (x * a + z * c), y * c + w * a]),
        Vector([x * c + w * b, y * c - w * a, 1.0 - (x * a + y * b)]),
    ])
}
