//! The ray-box test, padded so that it never drops a box in which the triangle test would find a hit.
//!
//! Costs are distances along the direction's longest axis, so the direction's length cannot overflow them.

use bvhcook_format::{Axis, Children, Piece, Placement, Side, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, i32x4};

use super::lanes::{highest, point};
use super::{Boxes, Costs, Ray, seal};

/// Boxes grow by this much of the distance to their far corner: 80 roundings. The triangle test moves a vertex by at
/// most 9 of them and its seal an edge by 44, this test a plane by 11, and an instance's matrix the ray by 12. The few
/// ulps of Ize (2013) do not cover the one-FMA form.
const PAD: f32 = 80.0 / (1 << 24) as f32;
/// In place of [`PAD`] in a piece that is transformed. A short placement's columns may be enough askew to move the ray
/// by 10 roundings more, and working out its inverse takes 8.
const PLACED_PAD: f32 = 100.0 / (1 << 24) as f32;
/// And by this much of any coordinate that is rounded as it stands, not as a distance from the ray: 8 roundings.
const ROUNDING: f32 = 1.0 / (1 << 21) as f32;
/// A heading is at least this steep on each axis, so that its inverse is finite. That is one rounding of the pad.
const LEAST_SLOPE: f32 = 1.0 / (1 << 24) as f32;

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

/// Lane 3 of each vector means nothing, but is zero in `origin`. All that a node needs is in the first 64 bytes.
#[repr(C)]
pub struct RayBox<S: Simd> {
    /// In the current piece, a stored plane `p` is met at `p × scale + offset`.
    scale: f32x4<S>,
    near_offset: f32x4<S>,
    far_offset: f32x4<S>,
    sides: Sides,
    start: f32,
    end: f32,
    origin: f32x4<S>,
    direction: f32x4<S>,
    inverse: f32x4<S>,
    length: f32,
    /// What every box grows by.
    least_pad: f32,
}

#[inline(always)]
fn vector<S: Simd>(simd: S, [x, y, z]: [f32; 3]) -> f32x4<S> {
    [x, y, z, 0.0].simd_into(simd)
}

#[inline(always)]
fn invert<S: Simd>(heading: f32x4<S>, least: f32x4<S>) -> f32x4<S> {
    f32x4::splat(heading.simd, 1.0) / heading.abs().max(least).copysign(heading)
}

#[inline(always)]
fn multiply<S: Simd>([x, y, z]: [f32x4<S>; 3], by: f32x4<S>) -> f32x4<S> {
    x.mul_add(by[0], y.mul_add(by[1], z * by[2]))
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
            direction: zero,
            inverse: zero,
            length: 0.0,
            least_pad: 0.0,
        }
    }

    /// `length` is the size of the direction's longest axis.
    #[inline(always)]
    pub fn aim(&mut self, origin: f32x4<S>, direction: f32x4<S>, length: f32, ray: &Ray) {
        (self.origin, self.direction, self.length) = (origin, direction, length);
        self.least_pad = highest(origin.abs())[0] * seal::ORIGIN_PAD + f32::MIN_POSITIVE;
        self.inverse = (f32x4::splat(origin.simd, length) / direction.abs()).min(1.0 / LEAST_SLOPE).copysign(direction);
        // The slack is for a `t` that underflows, as in `end_at`. The `max` keeps it from being a slow denormal.
        self.start = ray.min * length - length.max(1.0) * f32::MIN_POSITIVE;
        self.end_at(ray.max);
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
        let [min, max, grid, step, ..] = bytemuck::cast_ref::<_, [[u32; 4]; 6]>(piece);
        let (min, max, grid, step) = (point(simd, min), point(simd, max), point(simd, grid), point(simd, step));
        // The direction has the inverse's signs, and has them a division sooner.
        let (origin, inverse, pad, signs) = if placement.flags & Placement::TRANSFORMED == 0 {
            let pad = highest((self.origin - min).max(max - self.origin)).mul_add(PAD, self.least_pad);
            (self.origin, self.inverse, pad, self.direction)
        } else {
            let (origin, inverse, pad) = self.in_piece(simd, placement, min.abs().max(max.abs()));
            (origin, inverse, pad, inverse)
        };
        let pad = (grid - min).max(max - grid).mul_add(ROUNDING, pad + f32::MIN_POSITIVE) * inverse.abs();
        let offset = (grid - origin) * inverse;
        (self.scale, self.near_offset, self.far_offset) = (step * inverse, offset - pad, offset + pad);
        let falling = signs.bitcast::<i32x4<S>>().simd_lt(0).to_bitmask();
        // One by one: copied as a word, they would no longer be known to be in range.
        let sides = &SIDES[falling as usize % 8];
        self.sides = [three!(|axis| sides[0][axis]), three!(|axis| sides[1][axis])];
    }

    /// The ray's origin, inverse heading and pad in the space of a piece that reaches `extent` from its own origin.
    #[inline(always)]
    fn in_piece(&self, simd: S, placement: &Placement, extent: f32x4<S>) -> (f32x4<S>, f32x4<S>, f32x4<S>) {
        let to_world = three!(|column| vector(simd, three!(|row| placement.to_world[row][column])).abs());
        // The inverse is the matrix of these columns, with each row divided by a lane of `divisor`. Dividing last keeps
        // a short placement from waiting on one division after another.
        let (to_piece, divisor) = if placement.flags & Placement::SHORT != 0 {
            let [x, y, z] = three!(|row| point(simd, bytemuck::cast_ref(&placement.to_world[row])));
            ([x, y, z], x.mul_add(x, y.mul_add(y, z * z)))
        } else {
            (three!(|column| vector(simd, three!(|row| placement.to_piece[row][column]))), f32x4::splat(simd, 1.0))
        };
        let scale = f32x4::splat(simd, 1.0) / divisor;
        let shift = vector(simd, three!(|row| placement.to_world[row][3]));
        let (from_shift, radius) = (self.origin - shift, multiply(to_world, extent));
        let least_pad = self.least_pad + seal::box_pad(placement.flags);
        let world_pad =
            (from_shift.abs() + radius).mul_add(PLACED_PAD, shift.abs() * ROUNDING).reduce_max() + least_pad;
        // How far each of the piece's axes can move for a unit step on each of the world's.
        let gain = to_piece[0].abs() + to_piece[1].abs() + to_piece[2].abs();
        let inverse = invert(multiply(to_piece, self.direction / self.length), gain * LEAST_SLOPE) * divisor;
        // Seen from so far that the origin overflows, the piece is a speck within the pad: every box is wanted.
        let origin = multiply(to_piece, from_shift) * scale;
        let fits = origin.abs().simd_le(f32::MAX / 2.0);
        let pad = fits.select(gain * scale * world_pad, f32x4::splat(simd, f32::INFINITY));
        (fits.select(origin, f32x4::splat(simd, 0.0)), inverse, pad)
    }

    #[inline(always)]
    pub fn children(&self, node: &impl Children<S>) -> Costs<S> {
        self.children_until(self, node)
    }

    /// The children that any heading from this one to `shallowest` meets, which must have the same signs and origin.
    #[inline(always)]
    pub fn children_until(&self, shallowest: &Self, node: &impl Children<S>) -> Costs<S> {
        let (near, far, [near_sides, far_sides]) = (self, shallowest, &self.sides);
        let planes = three!(|axis| (
            node.planes(Axis::ALL[axis], near_sides[axis]),
            node.planes(Axis::ALL[axis], far_sides[axis])
        ));
        self.overlap(
            three!(|axis| planes[axis].0.mul_add(near.scale[axis], near.near_offset[axis])),
            three!(|axis| planes[axis].1.mul_add(far.scale[axis], far.far_offset[axis])),
        )
    }

    #[inline(always)]
    pub fn boxes(&self, boxes: &Boxes<S>) -> Costs<S> {
        self.boxes_until(self, boxes)
    }

    /// As [`RayBox::children_until`]. Each box gets a pad of its own, so a distant one blurs no other.
    #[inline(always)]
    pub fn boxes_until(&self, shallowest: &Self, boxes: &Boxes<S>) -> Costs<S> {
        let sides = three!(|axis| (boxes.min[axis] - self.origin[axis], boxes.max[axis] - self.origin[axis]));
        let (lowest, highest) =
            (sides[0].0.min(sides[1].0).min(sides[2].0), sides[0].1.max(sides[1].1).max(sides[2].1));
        let pad = highest.max(-lowest).mul_add(PAD, self.least_pad);
        let sides = three!(|axis| (sides[axis].0 - pad, sides[axis].1 + pad));
        let (near, far) = (&self.inverse, &shallowest.inverse);
        self.overlap(
            three!(|axis| (sides[axis].0 * near[axis]).min(sides[axis].1 * near[axis])),
            three!(|axis| (sides[axis].0 * far[axis]).max(sides[axis].1 * far[axis])),
        )
    }

    #[inline(always)]
    fn overlap(&self, near: [f32x8<S>; 3], far: [f32x8<S>; 3]) -> Costs<S> {
        let least = near[0].max(near[1]).max(near[2].max(self.start));
        Costs { wanted: least.simd_le(far[0].min(far[1]).min(far[2].min(self.end))), least }
    }
}
