//! A ray, and where it meets a triangle.

use super::TriangleRef;

/// The points `origin + t × direction`, for `min ≤ t ≤ max`.
///
/// A ray misses if it has a NaN, a zero or infinite direction, or an origin beyond 2¹⁰¹.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Ray {
    /// Where `t` is 0.
    pub origin: [f32; 3],
    /// The lowest `t` that counts.
    pub min: f32,
    /// Of any length: `t` is in lengths of it.
    pub direction: [f32; 3],
    /// The highest `t` that counts.
    pub max: f32,
}

impl Ray {
    /// From `origin` on, without end.
    pub fn new(origin: impl Into<[f32; 3]>, direction: impl Into<[f32; 3]>) -> Self {
        Self { origin: origin.into(), min: 0.0, direction: direction.into(), max: f32::INFINITY }
    }

    /// The segment between two points, with `t` from 0 to 1.
    pub fn between(from: impl Into<[f32; 3]>, to: impl Into<[f32; 3]>) -> Self {
        let (from, to) = (from.into(), to.into());
        Self::new(from, core::array::from_fn(|axis| to[axis] - from[axis])).range(0.0, 1.0)
    }

    /// The same line, for `min ≤ t ≤ max`.
    #[must_use]
    pub fn range(self, min: f32, max: f32) -> Self {
        Self { min, max, ..self }
    }

    /// The point at `t`.
    pub fn at(&self, t: f32) -> [f32; 3] {
        core::array::from_fn(|axis| self.origin[axis] + t * self.direction[axis])
    }
}

/// Where a ray meets a triangle. [`View::source`](crate::View::source) and its like tell more.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Hit {
    /// How far along the ray, in lengths of its direction.
    pub t: f32,
    /// The weights of the triangle's second and third corners, in glTF's order.
    pub barycentric: [f32; 2],
    /// Whether the ray meets the triangle's front.
    pub front_face: bool,
    /// The triangle.
    pub triangle: TriangleRef,
}

impl Hit {
    /// `None` for a hit on no triangle. Only the tag is chosen, so this is a copy and one conditional move.
    #[inline(always)]
    pub(crate) fn if_real(self) -> Option<Self> {
        let mut hit = Some(self);
        if self.triangle.id == TriangleRef::NONE.id {
            hit = None;
        }
        hit
    }
}

impl From<&Hit> for TriangleRef {
    fn from(hit: &Hit) -> Self {
        hit.triangle
    }
}
