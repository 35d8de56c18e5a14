//! The shapes that queries take.

use super::{Hull, PosedHull};

/// A solid shape, in world space. One with a NaN, a negative size or a number beyond 2¹⁰¹ touches nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub enum Shape {
    /// The points within `radius` of a point.
    Sphere {
        /// That point.
        center: [f32; 3],
        /// May be zero.
        radius: f32,
    },
    /// The points within `radius` of a segment.
    Capsule {
        /// One end of the segment.
        a: [f32; 3],
        /// The other end, which may be the same.
        b: [f32; 3],
        /// May be zero.
        radius: f32,
    },
    /// An oriented box.
    Box {
        /// Its middle.
        center: [f32; 3],
        /// From the middle to a face, along each of its own axes. Any may be zero.
        half_extents: [f32; 3],
        /// A quaternion as x, y, z, w, of any length but zero.
        rotation: [f32; 4],
    },
    /// A cylinder with flat ends.
    Cylinder {
        /// The middle of one end.
        a: [f32; 3],
        /// The middle of the other. If they are the same it has no axis, and touches nothing.
        b: [f32; 3],
        /// May be zero.
        radius: f32,
    },
}

impl Shape {
    /// A [`Shape::Sphere`].
    pub fn sphere(center: impl Into<[f32; 3]>, radius: f32) -> Self {
        Self::Sphere { center: center.into(), radius }
    }

    /// A [`Shape::Capsule`].
    pub fn capsule(a: impl Into<[f32; 3]>, b: impl Into<[f32; 3]>, radius: f32) -> Self {
        Self::Capsule { a: a.into(), b: b.into(), radius }
    }

    /// A [`Shape::Cylinder`].
    pub fn cylinder(a: impl Into<[f32; 3]>, b: impl Into<[f32; 3]>, radius: f32) -> Self {
        Self::Cylinder { a: a.into(), b: b.into(), radius }
    }

    /// A [`Shape::Box`] along the world's axes.
    pub fn aligned_box(center: impl Into<[f32; 3]>, half_extents: impl Into<[f32; 3]>) -> Self {
        Self::oriented_box(center, half_extents, [0.0, 0.0, 0.0, 1.0])
    }

    /// A [`Shape::Box`].
    pub fn oriented_box(
        center: impl Into<[f32; 3]>,
        half_extents: impl Into<[f32; 3]>,
        rotation: impl Into<[f32; 4]>,
    ) -> Self {
        Self::Box { center: center.into(), half_extents: half_extents.into(), rotation: rotation.into() }
    }
}

/// Any shape that a query takes. A [`Shape`], a [`PosedHull`] and a `&`[`Hull`] convert to one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Convex<'a> {
    /// A sphere, a capsule, a box or a cylinder.
    Shape(Shape),
    /// A convex hull.
    Hull(PosedHull<'a>),
}

impl From<Shape> for Convex<'_> {
    fn from(shape: Shape) -> Self {
        Self::Shape(shape)
    }
}

impl<'a> From<PosedHull<'a>> for Convex<'a> {
    fn from(hull: PosedHull<'a>) -> Self {
        Self::Hull(hull)
    }
}

impl<'a> From<&'a Hull> for Convex<'a> {
    fn from(hull: &'a Hull) -> Self {
        Self::Hull(hull.posed([0.0; 3], [0.0, 0.0, 0.0, 1.0]))
    }
}

/// What an overlap query looks in. Any [`Convex`] shape converts to one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Region<'a> {
    /// A solid shape.
    Shape(Shape),
    /// The points where `ax + by + cz + d ≥ 0` for each of any number of planes `[a, b, c, d]`.
    ///
    /// It need not be closed. With a number that is not finite, it touches nothing.
    Frustum(&'a [[f32; 4]]),
    /// A convex hull.
    Hull(PosedHull<'a>),
}

impl<'a, S: Into<Convex<'a>>> From<S> for Region<'a> {
    fn from(shape: S) -> Self {
        match shape.into() {
            Convex::Shape(shape) => Self::Shape(shape),
            Convex::Hull(hull) => Self::Hull(hull),
        }
    }
}
