//! The watertight ray-triangle test of Woop, Benthin and Wald (2013).
//!
//! Vertices are sheared so that the ray is the z axis. A vertex shears to the same bits in every triangle that has it,
//! and the side of an edge is then decided exactly, so no ray passes between two triangles. No step may be fused: every
//! CPU must round alike. Where triangles do not share their vertices, the [`seal`] closes the joint.

use core::ops::{Add, Div, Mul, Sub};

use bvhcook_format::lanes::permute;
use bvhcook_format::{Axis, Placement, Points, Triangles, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16, mask32x4, mask32x8, mask32x16, u32x8};

use super::seal::{self, SEAL};
use super::vector::{higher, lower};
use super::{Hit, Ray, Space, TriangleRef};

/// For each axis, all three turned so that it comes third and the handedness stays. The fourth entries are spare.
pub static TURNS: [[Axis; 4]; 4] = {
    use Axis::{X, Y, Z};
    [[Y, Z, X, X], [Z, X, Y, Y], [X, Y, Z, Z], [X, Y, Z, Z]]
};

/// The same turns, of the origin and the direction among a [`Ray`]'s words.
static TURNED_WORDS: [[u32; 8]; 4] = {
    let (mut words, mut entry) = ([[0; 8]; 4], 0);
    while entry < 32 {
        words[entry / 8][entry % 8] = TURNS[entry / 8][entry % 4] as u32 + (entry as u32 & 4);
        entry += 1;
    }
    words
};

/// Covers the products that underflow, and keeps a bound on error from being a slow denormal.
const TINY: f32 = 1.0 / (1u64 << 50) as f32;

/// Shears points that are relative to the ray's origin. The lanes may differ in point or in ray.
#[inline(always)]
pub fn shear<T: Copy + Sub<Output = T> + Mul<Output = T>>([x, y, z]: [T; 3], slopes: [T; 2]) -> [T; 3] {
    [x - z * slopes[0], y - z * slopes[1], z]
}

/// For the edge across from each corner, the two products whose order says which side the ray passes.
#[inline(always)]
fn edge_products<T: Copy + Mul<Output = T>>(corners: &[[T; 3]; 3]) -> [(T, T); 3] {
    three!(|corner| {
        let (from, to) = (&corners[(corner + 1) % 3], &corners[(corner + 2) % 3]);
        (from[0] * to[1], from[1] * to[0])
    })
}

/// The weights of [`Crossing`], in `f32`. Rounding keeps the order of two products or ties them, so a weight that has
/// a sign has the right one, even where they overflow or underflow.
#[inline(always)]
fn rough_weights<T: Copy + Sub<Output = T> + Mul<Output = T>>(corners: &[[T; 3]; 3]) -> [T; 3] {
    let products = edge_products(corners);
    three!(|edge| products[edge].0 - products[edge].1)
}

/// The least that a weight can be in a near miss, if their sum is positive. No corner is more than `spread` across the
/// ray, or `reach` along it.
///
/// A step of the seal's width changes a weight by at most 4 spreads of it, and rounding by 2 more. The result overflows
/// whenever a weight's products do, and covers those that underflow.
#[inline(always)]
pub fn margin<S: Simd>(spread: f32x8<S>, reach: f32x8<S>, offset: f32) -> f32x8<S> {
    (reach.max(spread) + offset).mul_add(spread, TINY * TINY) * (-6.0 * SEAL)
}

/// The sheared triangles that the ray's line may cross or nearly miss.
#[inline(always)]
pub fn may_cross<S: Simd>(corners: &[[f32x16<S>; 3]; 3], margin: f32x16<S>) -> mask32x16<S> {
    let [u, v, w] = rough_weights(corners);
    !(u.min(v).min(w).simd_lt(margin) & u.max(v).max(w).simd_gt(-margin))
}

/// What a cull needs of a ray, along its direction's longest axis.
#[derive(Clone, Copy, Default)]
struct Bearing {
    /// The direction's sign bit.
    sign: u32,
    /// No triangle's reach counts as less. It covers a `t` that underflows, too.
    floor: f32,
    /// The range, as distances.
    min: f32,
    max: f32,
    /// See [`seal::offset`]: that of the ray's origin, with the current instance's.
    offset: f32,
}

/// The sheared triangles that may be hit within a range, and those that must.
///
/// The plane's depth is a weighted mean of the corners'. Each weight is off by a few roundings of its products, and
/// moves the mean by that much of the corners' reach. An overflow makes `error` infinite or a NaN, and nothing sure.
#[inline(always)]
fn may_and_must_hit<S: Simd>(
    corners: &[Points<S>; 3],
    &Bearing { sign: backward, floor, min, max, offset }: &Bearing,
) -> [mask32x8<S>; 2] {
    /// 160 roundings. These sums, the range and a hit's `t` take 126.
    const SLACK: f32 = 160.0 / (1 << 24) as f32;
    /// Makes `error` overflow before a sum does.
    const HEADROOM: f32 = 16.0;
    let [a, b, c] = three!(|corner| three!(|row| corners[corner][row].abs()));
    let spread = a[0].max(a[1]).max(b[0].max(b[1])).max(c[0].max(c[1]));
    let reach = a[2].max(b[2]).max(c[2].max(floor));
    let error = spread.mul_add(spread, TINY) * (reach * HEADROOM) * (SLACK / HEADROOM);

    let weights @ [u, v, w] = rough_weights(corners);
    let (sum, depth) = (u + v + w, w.mul_add(corners[2][2], v.mul_add(corners[1][2], u * corners[0][2])));
    let sign = sum.bitcast::<u32x8<S>>() & (1 << 31);
    let depth: f32x8<S> = (depth.bitcast::<u32x8<S>>() ^ (sign ^ backward)).bitcast();
    let [u, v, w]: [f32x8<S>; 3] = three!(|edge| (weights[edge].bitcast::<u32x8<S>>() ^ sign).bitcast());
    let (area, lowest) = (sum.abs(), u.min(v).min(w));
    let excess = area.mul_sub(min, depth).max(area.mul_add(-max, depth));
    let misses = lowest.simd_lt(margin(spread, reach, offset)) | excess.simd_gt(error);
    [!misses, lowest.simd_gt(0.0) & excess.simd_lt(-error)]
}

/// A bit for each lane of a leaf. Those of unused lanes mean nothing.
pub struct Culled {
    pub may_hit: u32,
    pub must_hit: u32,
}

/// Where the line meets a sheared triangle's plane, in `f64` or lanes of it.
///
/// There the products are exact. So are the signs, then, and `t` is right even for a sliver seen edge-on, which keeps
/// the hit inside its boxes and the answer free of the order of the traversal.
pub struct Crossing<T> {
    /// The line crosses the triangle unless these differ in sign.
    pub weights: [T; 3],
    /// Below zero where the corners run counter-clockwise as the ray sees them.
    pub facing: T,
    /// A NaN, which is in no range, for a triangle seen exactly edge-on.
    pub t: T,
    pub barycentric: [T; 2],
}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>> Crossing<T> {
    /// `advance` is the direction along its longest axis.
    #[inline(always)]
    pub fn of(corners: &[[T; 3]; 3], advance: T) -> Self {
        let products = edge_products(corners);
        let weights @ [u, v, w] = three!(|edge| products[edge].0 - products[edge].1);
        let (area, depth) = (u + v + w, u * corners[0][2] + v * corners[1][2] + w * corners[2][2]);
        Self { weights, facing: area * advance, t: depth / (area * advance), barycentric: [v / area, w / area] }
    }
}

/// The test for one ray, on eight triangles at a time.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RayTriangle<S: Simd> {
    /// The ray's words, with its axes in the order of `axes`.
    turned: f32x8<S>,
    /// The corners of the leaf that was culled last. After padding, they would be zeroed elsewhere and then copied.
    sheared: [Points<S>; 3],
    slopes: [f32; 2],
    bearing: Bearing,
    /// See [`seal::offset`]: that of the ray's origin alone.
    own_offset: f32,
    /// The direction's longest axis comes third.
    axes: [Axis; 3],
}

impl<S: Simd> RayTriangle<S> {
    /// The word of `turned` that is the direction along its longest axis.
    const ADVANCE: usize = 6;

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = f32x8::splat(simd, 0.0);
        Self {
            turned: zero,
            slopes: [0.0; 2],
            own_offset: 0.0,
            bearing: Bearing::default(),
            axes: Axis::ALL,
            sheared: [[zero; 3]; 3],
        }
    }

    /// `is_longest` marks the axes on which the direction is longest.
    #[inline(always)]
    pub fn aim(
        &mut self,
        ray: &Ray,
        heading: f32x4<S>,
        is_longest: mask32x4<S>,
        length: f32,
        [min, max]: [f32; 2],
        offset: f32,
    ) {
        let (simd, longest) = (self.turned.simd, is_longest.to_bitmask().trailing_zeros() as usize % 4);
        self.axes = three!(|row| TURNS[longest][row]);
        let words = u32x8::simd_from(simd, bytemuck::cast::<_, [u32; 8]>(*ray));
        self.turned = permute(words, TURNED_WORDS[longest].simd_into(simd)).bitcast();
        // Dividing by ±1 changes only the sign, and need not wait for the turn.
        let heading = permute(heading.combine(heading).bitcast(), TURNED_WORDS[longest].simd_into(simd));
        let heading: f32x4<S> = heading.split().0.bitcast();
        let (slopes, sign) = (heading * heading[2], self.turned[Self::ADVANCE].to_bits() & 1 << 31);
        let floor = length.max(TINY / f32::MIN_POSITIVE) * f32::MIN_POSITIVE;
        (self.slopes, self.own_offset) = ([slopes[0], slopes[1]], offset);
        self.bearing = Bearing { sign, floor, min: min * length, max: max * length, offset };
    }

    #[inline(always)]
    pub fn end_at(&mut self, t: f32) {
        self.bearing.max = t * self.turned[Self::ADVANCE].abs();
    }

    #[inline(always)]
    pub fn enter(&mut self, placement: &Placement) {
        self.bearing.offset = self.own_offset + seal::offset(Placement::origin_shift(placement.flags));
    }

    #[inline(always)]
    pub fn read_triangles(&mut self, leaf: &impl Triangles<S>, space: &Space) {
        let (origin, x, y) = (&self.turned, &self.slopes[0], &self.slopes[1]);
        self.sheared = space.corners(
            leaf,
            three!(|row| self.axes[row]),
            #[inline(always)]
            |points| {
                let slopes = [f32x8::splat(points[0].simd, *x), f32x8::splat(points[0].simd, *y)];
                shear(three!(|row| points[row] - origin[row]), slopes)
            },
        );
    }

    /// What `f32` can tell of the hits in the range.
    #[inline(always)]
    pub fn cull_triangles(&self) -> Culled {
        let [may, must] = may_and_must_hit(&self.sheared, &self.bearing);
        Culled { may_hit: may.to_bitmask() as u32, must_hit: must.to_bitmask() as u32 }
    }

    #[inline(always)]
    fn corners<const INTERLEAVED: bool>(&self, lane: usize) -> [[f32; 3]; 3] {
        three!(|corner| three!(|row| {
            let row = &self.sheared[corner][row];
            match INTERLEAVED {
                true => row[lane],
                false => f32::from_bits(permute(row.bitcast(), u32x8::splat(row.simd, lane as u32))[0]),
            }
        }))
    }

    /// Where the line crosses a culled triangle, and whether it does.
    #[inline(always)]
    pub fn test_exactly<const INTERLEAVED: bool>(&self, lane: usize, triangle: TriangleRef) -> (Hit, bool) {
        let corners = self.corners::<INTERLEAVED>(lane);
        let corners = three!(|corner| three!(|row| f64::from(corners[corner][row])));
        let Crossing { weights: [u, v, w], facing, t, barycentric } =
            Crossing::of(&corners, self.turned[Self::ADVANCE].into());
        // A product of four `f32`s neither overflows nor vanishes in `f64`.
        let crosses = lower(lower(u, v), w) * higher(higher(u, v), w) >= 0.0;
        let barycentric = [barycentric[0].abs() as f32, barycentric[1].abs() as f32];
        (Hit { t: t as f32 + 0.0, barycentric, front_face: (facing < 0.0) != triangle.flipped, triangle }, crosses)
    }

    /// Moves a hit that is not a crossing onto the nearest edge, and returns whether it is a near miss.
    #[inline(always)]
    pub fn seal<const INTERLEAVED: bool>(&self, lane: usize, min: f32, hit: &mut Hit) -> bool {
        let corners = self.corners::<INTERLEAVED>(lane);
        let near = seal::near_miss(&corners, self.turned[Self::ADVANCE], self.bearing.offset, min, hit.t);
        near.map(|near| (hit.t, hit.barycentric) = near).is_some()
    }
}

/// One triangle's corners as a ray sees them.
pub fn sheared_by(ray: &Ray, corners: [[f32; 3]; 3]) -> [[f32; 3]; 3] {
    let [x, y, z, _] = TURNS[longest_axis(ray.direction)].map(|axis| axis as usize);
    let slopes = [x, y].map(|axis| ray.direction[axis] / ray.direction[z]);
    corners.map(|corner| shear([x, y, z].map(|axis| corner[axis] - ray.origin[axis]), slopes))
}

/// The first of the axes on which a direction is longest.
#[inline(always)]
pub fn longest_axis(direction: [f32; 3]) -> usize {
    let size = three!(|axis| direction[axis].abs());
    if size[0] >= size[1] && size[0] >= size[2] { 0 } else { 1 + usize::from(size[1] < size[2]) }
}
