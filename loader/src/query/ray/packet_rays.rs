//! A packet's rays in SIMD lanes. They meet a triangle through the arithmetic that a lone ray uses, so the hits are the
//! same to the bit.

use bvhcook_format::lanes::{to_f32, to_f64, transpose_eight};
use bvhcook_format::{Axis, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, mask32x16, u32x8, u32x16};

use crate::geometry::lanes::each;
use crate::geometry::ray_triangle::{Crossing, may_cross, shear};
use crate::geometry::{Hit, Ray, TriangleRef, seal};
use crate::traverse::Scope;

/// The rays of a packet.
pub const RAYS: usize = 16;
/// Along a longer direction, a hit whose `t` underflows to zero may lie further behind the origin than any pad.
const LONGEST: f32 = (1 << 24) as f32;

/// The best hit of each ray.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Hits {
    /// The end of the range, until there is a hit.
    t: [f32; RAYS],
    barycentric: [[f32; RAYS]; 2],
    id: [u32; RAYS],
    placement: [u32; RAYS],
    leaf: [u32; RAYS],
    /// A byte each for the triangle's lane, its `flipped`, and the hit's `front_face`.
    details: [u32; RAYS],
}

impl Hits {
    #[inline(always)]
    pub fn get(&self, ray: usize) -> Option<Hit> {
        let [lane, flipped, front_face, _] = self.details[ray].to_le_bytes();
        let (id, placement, leaf) = (self.id[ray], self.placement[ray], self.leaf[ray]);
        let triangle = TriangleRef { id, placement, leaf, lane, flipped: flipped & 1 != 0 };
        let barycentric = [self.barycentric[0][ray], self.barycentric[1][ray]];
        Hit { t: self.t[ray], barycentric, front_face: front_face & 1 != 0, triangle }.if_real()
    }
}

#[derive(Clone, Copy)]
pub struct PacketRays<S: Simd> {
    pub slopes: [f32x16<S>; 2],
    advance: f32x16<S>,
    min: f32x16<S>,
    pub hits: Hits,
}

/// A triangle, as the packet's bounds have seen it.
pub struct Candidate {
    pub triangle: TriangleRef,
    /// From the origin.
    pub corners: [[f32; 3]; 3],
    /// Its [`margin`](crate::geometry::ray_triangle::margin), for any of the rays.
    pub margin: f32,
    /// No hit is nearer along the longest axis.
    pub nearest: f32,
    /// See [`seal::offset`].
    pub offset: f32,
}

/// Words `4 × half` on of eight rays, a row each.
#[inline(always)]
fn rows<S: Simd>(simd: S, [a, b, c, d, e, f, g, h]: &[[[u32; 4]; 2]; 8], half: usize) -> [u32x8<S>; 4] {
    transpose_eight(simd, [&a[half], &b[half], &c[half], &d[half], &e[half], &f[half], &g[half], &h[half]])
}

/// Puts `new` in the lanes that win.
#[inline(always)]
fn update<S: Simd, T: bytemuck::Pod>(row: &mut [T; RAYS], wins: mask32x16<S>, new: u32x16<S>) {
    let row: &mut [u32; RAYS] = bytemuck::cast_mut(row);
    *row = *wins.select(new, u32x16::simd_from(new.simd, *row));
}

impl<S: Simd> PacketRays<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (zero, none) = (f32x16::splat(simd, 0.0), [u32::MAX; RAYS]);
        let hits = Hits { t: *zero, barycentric: [*zero; 2], id: none, placement: none, leaf: none, details: none };
        Self { slopes: [zero; 2], advance: zero, min: zero, hits }
    }

    /// Returns false unless the rays are sound, start at one point and no earlier, and head furthest along the last of
    /// `axes`, as `sign` says.
    #[inline(always)]
    pub fn aim(&mut self, simd: S, rays: &[Ray; RAYS], axes: [Axis; 3], sign: f32) -> bool {
        let [low, high] = bytemuck::cast_ref::<_, [[[[u32; 4]; 2]; 8]; 2]>(rays);
        let (from, along) = ((rows(simd, low, 0), rows(simd, high, 0)), (rows(simd, low, 1), rows(simd, high, 1)));
        let (min, max): (f32x16<S>, f32x16<S>) =
            (from.0[3].combine(from.1[3]).bitcast(), along.0[3].combine(along.1[3]).bitcast());
        let same = three!(|axis| from.0[axis].combine(from.1[axis]).simd_eq(rays[0].origin[axis].to_bits()));
        let direction: [f32x16<S>; 3] = three!(|axis| along.0[axis].combine(along.1[axis]).bitcast());
        let [x, y, advance] = three!(|row| direction[axes[row] as usize]);
        let length = advance * sign;
        let is_alike = x.abs().simd_lt(length) & y.abs().simd_lt(length) & length.simd_le(LONGEST);
        (self.slopes, self.advance, self.min) = ([x / advance, y / advance], advance, min);
        (self.hits.t, self.hits.id) = (*max.min(f32::MAX), [u32::MAX; RAYS]);
        (same[0] & same[1] & same[2] & is_alike & min.simd_ge(0.0) & min.simd_le(max)).all_true()
    }

    /// How far each ray still goes along the longest axis.
    #[inline(always)]
    pub fn reach(&self) -> f32x16<S> {
        // A `t` that underflowed has lost more than any pad covers.
        (f32x16::simd_from(self.min.simd, self.hits.t) + f32::MIN_POSITIVE)
            .mul_add(self.advance.abs(), f32::MIN_POSITIVE)
    }

    /// `first_ray` is for the caller's filter.
    #[inline(always)]
    pub fn meet(&mut self, simd: S, scope: &Scope, first_ray: usize, candidate: &Candidate) {
        let &Candidate { triangle, ref corners, margin, nearest, offset } = candidate;
        let sheared = three!(|corner| shear(three!(|row| f32x16::splat(simd, corners[corner][row])), self.slopes));
        let may_cross = (may_cross(&sheared, f32x16::splat(simd, margin)) & self.reach().simd_ge(nearest)).to_bitmask();
        if may_cross == 0 {
            return;
        }
        let (mut crosses, mut fronts, mut halves) = (0, 0, [[f32x8::splat(simd, 0.0); 3]; 2]);
        macro_rules! halves {
            ($($half:tt)*) => {$(
                if may_cross >> (8 * $half) & 0xff != 0 {
                    let corners = three!(|corner| three!(|row| to_f64(sheared[corner][row].split().$half)));
                    let Crossing { weights: [u, v, w], facing, t, barycentric } =
                        Crossing::of(&corners, to_f64(self.advance.split().$half));
                    crosses |= (u.min(v).min(w) * u.max(v).max(w)).simd_ge(0.0).to_bitmask() << (8 * $half);
                    fronts |= facing.simd_lt(0.0).to_bitmask() << (8 * $half);
                    halves[$half] = [to_f32(t), to_f32(barycentric[0]), to_f32(barycentric[1])];
                }
            )*};
        }
        halves!(0 1);
        let [t, second, third] = three!(|row| halves[0][row].combine(halves[1][row]));
        let [mut t, mut second, mut third] = [t + 0.0, second.abs(), third.abs()];
        if may_cross & !crosses != 0 && scope.is_sealed(triangle.instance()) {
            // A copy, so that the usual path keeps these in registers.
            let mut hits = [*t, *second, *third];
            crosses |= self.seal(corners, may_cross & !crosses, offset, &mut hits);
            [t, second, third] = three!(|row| hits[row].simd_into(simd));
        }
        fronts ^= if triangle.flipped { 0xffff } else { 0 };
        if scope.culls_sides() {
            for (side, front_face) in [(crosses & fronts, true), (crosses & !fronts, false)] {
                crosses &= if side != 0 && scope.drops(triangle, front_face) { !side } else { !0 };
            }
        }
        let (best, id) = (f32x16::simd_from(simd, self.hits.t), u32x16::simd_from(simd, self.hits.id));
        let is_later = u32x16::simd_from(simd, self.hits.placement).simd_gt(triangle.placement);
        let wins_ties = id.simd_gt(triangle.id) | (id.simd_eq(triangle.id) & is_later);
        let is_better = t.simd_lt(best) | (t.simd_eq(best) & wins_ties);
        let mut wins = mask32x16::from_bitmask(simd, crosses) & t.simd_ge(self.min) & is_better;
        if scope.tests_points() && wins.any_true() {
            let kept = kept_by(scope, first_ray, wins.to_bitmask(), triangle, fronts, &[*t, *second, *third]);
            wins = mask32x16::from_bitmask(simd, kept);
        }

        let details = u32x16::splat(simd, u32::from_le_bytes([triangle.lane, triangle.flipped.into(), 0, 0]));
        let Hits { t: best, barycentric: [best_second, best_third], id, placement, leaf, details: row } =
            &mut self.hits;
        update(row, wins, mask32x16::from_bitmask(simd, fronts).select(details | 1 << 16, details));
        update(best, wins, t.bitcast());
        update(best_second, wins, second.bitcast());
        update(best_third, wins, third.bitcast());
        update(id, wins, u32x16::splat(simd, triangle.id));
        update(placement, wins, u32x16::splat(simd, triangle.placement));
        update(leaf, wins, u32x16::splat(simd, triangle.leaf));
    }

    /// Those of some rays that are near misses. Puts right their `t` and barycentrics.
    #[cold]
    #[inline(never)]
    fn seal(&self, corners: &[[f32; 3]; 3], rays: u64, offset: f32, [t, second, third]: &mut [[f32; RAYS]; 3]) -> u64 {
        let mut near = 0;
        for ray in each::<RAYS>(rays) {
            let sheared = three!(|corner| shear(corners[corner], [self.slopes[0][ray], self.slopes[1][ray]]));
            if let Some(hit) = seal::near_miss(&sheared, self.advance[ray], offset, self.min[ray], t[ray]) {
                ((t[ray], [second[ray], third[ray]]), near) = (hit, near | 1 << ray);
            }
        }
        near
    }
}

/// Those of some `rays` that do not pass through a triangle where they hit it.
#[cold]
#[inline(never)]
fn kept_by(
    scope: &Scope,
    first_ray: usize,
    rays: u64,
    triangle: TriangleRef,
    fronts: u64,
    [t, second, third]: &[[f32; RAYS]; 3],
) -> u64 {
    let (passes, mut kept) = (scope.point_test(triangle), 0);
    for ray in each::<RAYS>(rays) {
        let hit =
            Hit { t: t[ray], barycentric: [second[ray], third[ray]], front_face: fronts >> ray & 1 != 0, triangle };
        kept |= u64::from(!passes(first_ray + ray, &hit)) << ray;
    }
    kept
}
