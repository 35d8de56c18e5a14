//! Arithmetic on eight triangles at a time, for culling. None of it reaches an answer, so it may be fused.

use bvhcook_format::{Points, Triangles, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use super::{Space, Triangle, TriangleRef, Vector};

/// Covers the roundings of a cull, whose coordinates are at most 1: 128 of them.
pub const PAD: f32 = 1.0 / (1 << 17) as f32;

/// The corners of a leaf's triangles, in world space.
#[derive(Clone, Copy)]
pub struct Leaf<S: Simd>(pub [Points<S>; 3]);

/// One triangle that culling let through.
#[derive(Clone, Copy, Debug, Default)]
pub struct Found {
    pub triangle: TriangleRef,
    pub corners: [[f32; 3]; 3],
}

impl Found {
    #[inline]
    pub fn seen_from(&self, origin: Vector) -> Triangle {
        Triangle::new(three!(|corner| self.corners[corner].into()), self.triangle.flipped).seen_from(origin)
    }

    /// The greatest size of each coordinate.
    #[inline]
    pub fn coordinates(&self) -> Vector {
        let [a, b, c] = three!(|corner| Vector::from(self.corners[corner]).abs());
        a.max(b).max(c)
    }
}

impl<S: Simd> Leaf<S> {
    #[inline(always)]
    pub fn blank(simd: S) -> Self {
        Self([[f32x8::splat(simd, 0.0); 3]; 3])
    }

    #[inline(always)]
    pub fn read(leaf: &impl Triangles<S>, space: &Space) -> Self {
        Self(space.world_corners(leaf))
    }

    #[inline(always)]
    pub fn found(&self, lane: usize, triangle: TriangleRef) -> Found {
        Found { triangle, corners: three!(|corner| three!(|axis| self.0[corner][axis][lane % 8])) }
    }

    /// The least and the greatest coordinates of each triangle.
    #[inline(always)]
    pub fn bounds(&self) -> [Points<S>; 2] {
        let [a, b, c] = self.0;
        [three!(|axis| a[axis].min(b[axis]).min(c[axis])), three!(|axis| a[axis].max(b[axis]).max(c[axis]))]
    }

    /// The corners as seen from `origin`, and the unit that they are now in.
    ///
    /// Each lane has its own unit, in which its coordinates and `size` are at most 1. So nothing overflows at any
    /// scale, and what underflows is far below [`PAD`].
    #[inline(always)]
    pub fn seen_from(&self, origin: [f32; 3], size: f32) -> ([Points<S>; 3], f32x8<S>, f32x8<S>) {
        let corners = three!(|corner| three!(|axis| self.0[corner][axis] - origin[axis]));
        let [a, b, c] = three!(|corner| largest(corners[corner]));
        let most = a.max(b).max(c) + (size + f32::MIN_POSITIVE);
        // The next power of two, which needs no division and rounds nothing.
        let bits = (most.bitcast::<u32x8<S>>() | 0x007f_ffff) + 1;
        let (unit, scale) = (bits.bitcast(), (u32x8::splat(most.simd, 0x7f00_0000) - bits).bitcast::<f32x8<S>>());
        (three!(|corner| three!(|axis| corners[corner][axis] * scale)), unit, scale)
    }
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, vector: [f32; 3]) -> Points<S> {
    three!(|axis| f32x8::splat(simd, vector[axis]))
}

#[inline(always)]
pub fn largest<S: Simd>([x, y, z]: Points<S>) -> f32x8<S> {
    x.abs().max(y.abs()).max(z.abs())
}

#[inline(always)]
pub fn minus<S: Simd>(a: Points<S>, b: Points<S>) -> Points<S> {
    three!(|axis| a[axis] - b[axis])
}

/// `start + step × count`.
#[inline(always)]
pub fn advance<S: Simd>(start: Points<S>, step: Points<S>, count: f32x8<S>) -> Points<S> {
    three!(|axis| step[axis].mul_add(count, start[axis]))
}

#[inline(always)]
pub fn dot<S: Simd>(a: Points<S>, b: Points<S>) -> f32x8<S> {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

#[inline(always)]
pub fn cross<S: Simd>(a: Points<S>, b: Points<S>) -> Points<S> {
    three!(|axis| a[(axis + 1) % 3].mul_sub(b[(axis + 2) % 3], a[(axis + 2) % 3] * b[(axis + 1) % 3]))
}

/// Never less than the true length, even where its square underflows.
#[inline(always)]
pub fn length<S: Simd>(vector: Points<S>) -> f32x8<S> {
    (dot(vector, vector) + f32::MIN_POSITIVE).sqrt()
}

#[inline(always)]
pub fn edges<S: Simd>(corners: &[Points<S>; 3]) -> [Points<S>; 3] {
    three!(|corner| minus(corners[(corner + 1) % 3], corners[corner]))
}

/// The least and the greatest product of a corner with `axis`.
#[inline(always)]
pub fn span<S: Simd>(corners: &[Points<S>; 3], axis: Points<S>) -> (f32x8<S>, f32x8<S>) {
    let [a, b, c] = three!(|corner| dot(corners[corner], axis));
    (a.min(b).min(c), a.max(b).max(c))
}

/// The nearest point to the origin on any edge, and the square of its distance.
#[inline(always)]
pub fn nearest_on_edges<S: Simd>(corners: &[Points<S>; 3], edges: &[Points<S>; 3]) -> (Points<S>, f32x8<S>) {
    let [a, b, c] = three!(|corner| {
        let (from, edge) = (corners[corner], edges[corner]);
        let part = -dot(from, edge) / (dot(edge, edge) + f32::MIN_POSITIVE);
        let point = advance(from, edge, part.max(0.0).min(1.0));
        (point, dot(point, point))
    });
    let (b_is_nearer, c_is_nearest) = (b.1.simd_lt(a.1), c.1.simd_lt(a.1.min(b.1)));
    (three!(|axis| c_is_nearest.select(c.0[axis], b_is_nearer.select(b.0[axis], a.0[axis]))), a.1.min(b.1).min(c.1))
}
