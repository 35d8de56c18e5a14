//! Where rays start, and how far boxes must grow so that none is dropped in which the triangle test would find a hit.

use bvhcook_format::{Piece, Placement, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8};

use super::lanes::{highest, point};
use super::{Boxes, seal};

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
pub const LEAST_SLOPE: f32 = 1.0 / (1 << 24) as f32;

/// Lane 3 of each vector here means nothing, but is zero in `point`.
#[derive(Clone, Copy)]
pub struct Origin<S: Simd> {
    pub point: f32x4<S>,
    /// What every box grows by.
    pub least_pad: f32,
}

/// A piece's grid, from an origin.
pub struct SeenGrid<S: Simd> {
    start: f32x4<S>,
    step: f32x4<S>,
    pad: f32x4<S>,
}

/// From the world's axes to a piece's: the matrix of these columns, with each row divided by a lane of `divisor`.
/// Dividing last keeps a short placement from waiting on one division after another.
pub struct ToPiece<S: Simd> {
    pub columns: [f32x4<S>; 3],
    pub divisor: f32x4<S>,
    /// How far the columns can move each of the piece's axes for a unit step on each of the world's.
    pub gain: f32x4<S>,
}

#[inline(always)]
fn vector<S: Simd>(simd: S, [x, y, z]: [f32; 3]) -> f32x4<S> {
    [x, y, z, 0.0].simd_into(simd)
}

#[inline(always)]
pub fn multiply<S: Simd>([x, y, z]: [f32x4<S>; 3], by: f32x4<S>) -> f32x4<S> {
    x.mul_add(by[0], y.mul_add(by[1], z * by[2]))
}

/// A piece's lowest corner, its highest, and its grid's start and step.
#[inline(always)]
fn rows<S: Simd>(simd: S, piece: &Piece) -> [f32x4<S>; 4] {
    let [min, max, start, step, ..] = bytemuck::cast_ref::<_, [[u32; 4]; 6]>(piece);
    [point(simd, min), point(simd, max), point(simd, start), point(simd, step)]
}

impl<S: Simd> Origin<S> {
    #[inline(always)]
    pub fn new(point: f32x4<S>) -> Self {
        Self { point, least_pad: highest(point.abs())[0] * seal::ORIGIN_PAD + f32::MIN_POSITIVE }
    }

    /// The boxes from here. Each gets a pad of its own, so a distant one blurs no other.
    #[inline(always)]
    pub fn boxes(&self, boxes: &Boxes<S>) -> [(f32x8<S>, f32x8<S>); 3] {
        let sides = three!(|axis| (boxes.min[axis] - self.point[axis], boxes.max[axis] - self.point[axis]));
        let (lowest, highest) =
            (sides[0].0.min(sides[1].0).min(sides[2].0), sides[0].1.max(sides[1].1).max(sides[2].1));
        let pad = highest.max(-lowest).mul_add(PAD, self.least_pad);
        three!(|axis| (sides[axis].0 - pad, sides[axis].1 + pad))
    }

    /// For a piece that is not transformed.
    #[inline(always)]
    pub fn grid(&self, piece: &Piece) -> SeenGrid<S> {
        let rows @ [min, max, ..] = rows(self.point.simd, piece);
        SeenGrid::new(rows, self.point, highest((self.point - min).max(max - self.point)).mul_add(PAD, self.least_pad))
    }

    /// For one that is.
    #[inline(always)]
    pub fn placed_grid(&self, placement: &Placement, piece: &Piece) -> (SeenGrid<S>, ToPiece<S>) {
        let simd = self.point.simd;
        let rows @ [min, max, ..] = rows(simd, piece);
        let to_world = three!(|column| vector(simd, three!(|row| placement.to_world[row][column])).abs());
        let (columns, divisor) = if placement.flags & Placement::SHORT != 0 {
            let [x, y, z] = three!(|row| point(simd, bytemuck::cast_ref(&placement.to_world[row])));
            ([x, y, z], x.mul_add(x, y.mul_add(y, z * z)))
        } else {
            (three!(|column| vector(simd, three!(|row| placement.to_piece[row][column]))), f32x4::splat(simd, 1.0))
        };
        let scale = f32x4::splat(simd, 1.0) / divisor;
        let shift = vector(simd, three!(|row| placement.to_world[row][3]));
        let (from_shift, radius) = (self.point - shift, multiply(to_world, min.abs().max(max.abs())));
        let least_pad = self.least_pad + seal::box_pad(placement.flags);
        let world_pad =
            (from_shift.abs() + radius).mul_add(PLACED_PAD, shift.abs() * ROUNDING).reduce_max() + least_pad;
        let gain = columns[0].abs() + columns[1].abs() + columns[2].abs();
        // Seen from so far that the origin overflows, the piece is a speck within the pad: every box is wanted.
        let origin = multiply(columns, from_shift) * scale;
        let fits = origin.abs().simd_le(f32::MAX / 2.0);
        let pad = fits.select(gain * scale * world_pad, f32x4::splat(simd, f32::INFINITY));
        (SeenGrid::new(rows, fits.select(origin, f32x4::splat(simd, 0.0)), pad), ToPiece { columns, divisor, gain })
    }
}

impl<S: Simd> SeenGrid<S> {
    #[inline(always)]
    fn new([min, max, start, step]: [f32x4<S>; 4], origin: f32x4<S>, pad: f32x4<S>) -> Self {
        let pad = (start - min).max(max - start).mul_add(ROUNDING, pad + f32::MIN_POSITIVE);
        Self { start: start - origin, step, pad }
    }

    /// A heading with this inverse meets plane `p` at `p × scale + offset`, give or take `slack`: those three.
    #[inline(always)]
    pub fn met_by(&self, inverse: f32x4<S>) -> [f32x4<S>; 3] {
        [self.step * inverse, self.start * inverse, self.pad * inverse.abs()]
    }
}
