//! The ray-box test.
//!
//! Costs are distances along the direction's longest axis, so the direction's length cannot overflow them.

use bvhcook_format::{Axis, Children, Piece, Placement, Side, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, i32x4};

use super::origin::{LEAST_SLOPE, Origin, multiply};
use super::{Boxes, Costs, Ray};

/// The side of a box that a ray meets first on each axis, and then the other.
type Sides = [[Side; 3]; 2];

/// By the axes on which the heading falls, a bit each.
static SIDES: [Sides; 8] = {
    let mut sides = [[[Side::Lower; 3]; 2]; 8];
    let mut entry = 0;
    while entry < 24 {
        let (falling, axis) = (entry / 3, entry % 3);
        sides[falling][1 - (falling >> axis & 1)][axis] = Side::Upper;
        entry += 1;
    }
    sides
};

/// Lane 3 of each vector means nothing. All that a node needs is in the first 64 bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RayBox<S: Simd> {
    /// In the current piece, a stored plane `p` is met at `p × scale + offset`.
    scale: f32x4<S>,
    near_offset: f32x4<S>,
    far_offset: f32x4<S>,
    sides: Sides,
    start: f32,
    end: f32,
    /// The direction over `length`.
    heading: f32x4<S>,
    inverse: f32x4<S>,
    /// The fields of an [`Origin`], whose padding would take another cache line.
    origin: f32x4<S>,
    least_pad: f32,
    length: f32,
}

impl<S: Simd> RayBox<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = f32x4::splat(simd, 0.0);
        Self {
            scale: zero,
            near_offset: zero,
            far_offset: zero,
            sides: SIDES[0],
            start: 0.0,
            end: 0.0,
            origin: zero,
            least_pad: 0.0,
            heading: zero,
            inverse: zero,
            length: 0.0,
        }
    }

    /// `length` is the size of the direction's longest axis.
    #[inline(always)]
    pub fn aim(&mut self, origin: f32x4<S>, direction: f32x4<S>, length: f32, ray: &Ray) {
        Origin { point: self.origin, least_pad: self.least_pad } = Origin::new(origin);
        (self.heading, self.length) = (direction / length, length);
        self.inverse = (f32x4::splat(origin.simd, length) / direction.abs()).min(1.0 / LEAST_SLOPE).copysign(direction);
        // The slack is for a `t` that underflows, as in `end_at`. The `max` keeps it from being a slow denormal.
        self.start = ray.min * length - length.max(1.0) * f32::MIN_POSITIVE;
        self.end_at(ray.max);
    }

    #[inline(always)]
    fn origin(&self) -> Origin<S> {
        Origin { point: self.origin, least_pad: self.least_pad }
    }

    #[inline(always)]
    pub fn end(&self) -> f32 {
        self.end
    }

    #[inline(always)]
    pub fn end_at(&mut self, t: f32) {
        // A `t` that underflowed has lost more than the pad covers.
        self.end = (t + f32::MIN_POSITIVE) * self.length;
    }

    #[inline(always)]
    pub fn enter(&mut self, simd: S, placement: &Placement, piece: &Piece) {
        let (grid, inverse, signs) = if placement.flags & Placement::TRANSFORMED == 0 {
            (self.origin().grid(piece), self.inverse, self.heading)
        } else {
            let (grid, to_piece) = self.origin().placed_grid(placement, piece);
            let heading = multiply(to_piece.columns, self.heading);
            let steep = heading.abs().max(to_piece.gain * LEAST_SLOPE).copysign(heading);
            let inverse = f32x4::splat(simd, 1.0) / steep * to_piece.divisor;
            (grid, inverse, heading)
        };
        let [scale, offset, slack] = grid.met_by(inverse);
        (self.scale, self.near_offset, self.far_offset) = (scale, offset - slack, offset + slack);
        let falling = signs.bitcast::<i32x4<S>>().simd_lt(0).to_bitmask();
        // One by one: copied as a word, they would no longer be known to be in range.
        let sides = &SIDES[falling as usize % 8];
        self.sides = [three!(|axis| sides[0][axis]), three!(|axis| sides[1][axis])];
    }

    #[inline(always)]
    pub fn children(&self, node: &impl Children<S>) -> Costs<S> {
        let [near_sides, far_sides] = &self.sides;
        let planes = three!(|axis| (
            node.planes(Axis::ALL[axis], near_sides[axis]),
            node.planes(Axis::ALL[axis], far_sides[axis])
        ));
        self.overlap(
            three!(|axis| planes[axis].0.mul_add(self.scale[axis], self.near_offset[axis])),
            three!(|axis| planes[axis].1.mul_add(self.scale[axis], self.far_offset[axis])),
        )
    }

    #[inline(always)]
    pub fn boxes(&self, boxes: &Boxes<S>) -> Costs<S> {
        let sides = self.origin().boxes(boxes);
        let met = three!(|axis| (sides[axis].0 * self.inverse[axis], sides[axis].1 * self.inverse[axis]));
        self.overlap(three!(|axis| met[axis].0.min(met[axis].1)), three!(|axis| met[axis].0.max(met[axis].1)))
    }

    #[inline(always)]
    fn overlap(&self, near: [f32x8<S>; 3], far: [f32x8<S>; 3]) -> Costs<S> {
        let least = near[0].max(near[1]).max(near[2].max(self.start));
        Costs { wanted: least.simd_le(far[0].min(far[1]).min(far[2].min(self.end))), least }
    }
}
