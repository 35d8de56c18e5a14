//! Traces a tight fan of rays from one origin, such as a tile of pixels, as one query.
//!
//! Boxes and leaves are tested once, against the fan's bounds. The triangles that are left meet the rays in SIMD
//! lanes, through the arithmetic that a lone ray uses, so the hits are the same to the bit.

use core::cell::Cell;

use bvhcook_format::lanes::transpose_eight;
use bvhcook_format::{Axis, Children, MAX_COORDINATE, Piece, Placement, Points, Triangles, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f64x8, mask32x8, u32x4, u32x8};

use crate::geometry::lanes::each;
use crate::geometry::ray_triangle::{Crossing, TURNS, longest_axis, margin, may_cross, shear};
use crate::geometry::seal::{self, SEAL};
use crate::geometry::{Boxes, Costs, Hit, Ray, RayBox, Space, TriangleRef};
use crate::traverse::{Query, Scope, Verdict};

const GROUPS: usize = 2;
/// The rays of a packet.
pub const RAYS: usize = 8 * GROUPS;
/// The most that the rays' slopes may differ.
const WIDEST: f32 = 0.25;
/// Along a longer direction, a hit whose `t` underflows to zero may lie further behind the origin than any pad.
const LONGEST: f32 = (1 << 24) as f32;

/// Eight rays, and the best hit of each.
#[derive(Clone, Copy)]
struct Group<S: Simd> {
    slopes: [f32x8<S>; 2],
    advance: f32x8<S>,
    min: f32x8<S>,
    max: f32x8<S>,
    barycentric: [f32x8<S>; 2],
    id: u32x8<S>,
    placement: u32x8<S>,
    leaf: u32x8<S>,
    /// A byte each for the triangle's lane, its `flipped`, and the hit's `front_face`.
    details: u32x8<S>,
}

pub struct Packet<S: Simd> {
    /// On each axis the first has the steepest heading of any ray, and the second the shallowest.
    bounds: [RayBox<S>; 2],
    /// The least slopes, and the greatest.
    slopes: [[f32; 2]; 2],
    axes: [Axis; 3],
    origin: [f32; 3],
    groups: [Group<S>; GROUPS],
    /// The corners of the leaf that was culled last, from the origin.
    corners: [Points<S>; 3],
    /// Their [`margin`], for any of the rays.
    margins: f32x8<S>,
    /// See [`seal::offset`]: that of the rays' origin, and that with the current instance's.
    own_offset: f32,
    offset: f32,
    steps: Cell<u32>,
    /// The number of its first ray, for the caller's filter.
    pub first_ray: usize,
}

#[inline(always)]
fn widen<S: Simd>(lanes: f32x8<S>) -> f64x8<S> {
    let (low, high) = lanes.widen();
    low.combine(high)
}

#[inline(always)]
fn narrow<S: Simd>(lanes: f64x8<S>) -> f32x8<S> {
    let (low, high) = lanes.split();
    low.narrow(high)
}

impl<S: Simd> Packet<S> {
    /// A packet without rays.
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (zero, none) = (f32x8::splat(simd, 0.0), u32x8::splat(simd, u32::MAX));
        let group = Group {
            slopes: [zero; 2],
            advance: zero,
            min: zero,
            max: zero,
            barycentric: [zero; 2],
            id: none,
            placement: none,
            leaf: none,
            details: none,
        };
        Self {
            bounds: [RayBox::new(simd), RayBox::new(simd)],
            slopes: [[0.0; 2]; 2],
            axes: Axis::ALL,
            origin: [0.0; 3],
            groups: [group; GROUPS],
            corners: [[zero; 3]; 3],
            margins: zero,
            own_offset: 0.0,
            offset: 0.0,
            steps: Cell::new(0),
            first_ray: 0,
        }
    }

    /// Returns false unless the rays are sound, start at one point and no earlier, and head the same way on each axis.
    #[inline(always)]
    pub fn aim(&mut self, simd: S, rays: &[Ray; RAYS]) -> bool {
        let Ray { origin, direction: first, .. } = rays[0];
        let longest = longest_axis(first);
        let (axes, groups, mut alike) =
            (three!(|row| TURNS[longest][row]), &mut self.groups, mask32x8::splat(simd, true));
        for (group, rays) in groups.iter_mut().zip(rays.as_chunks::<8>().0) {
            let [a, b, c, d, e, f, g, h] = bytemuck::cast_ref::<_, [[[u32; 4]; 2]; 8]>(rays);
            let from = transpose_eight(simd, [&a[0], &b[0], &c[0], &d[0], &e[0], &f[0], &g[0], &h[0]]);
            let along = transpose_eight(simd, [&a[1], &b[1], &c[1], &d[1], &e[1], &f[1], &g[1], &h[1]]);
            let (min, max): (f32x8<S>, f32x8<S>) = (from[3].bitcast(), along[3].bitcast());
            for axis in 0..3 {
                let same_sign = (along[axis] ^ first[axis].to_bits()).cast_signed().simd_ge(0);
                alike &= same_sign & from[axis].simd_eq(origin[axis].to_bits());
            }
            let [x, y, advance]: Points<S> = three!(|row| along[axes[row] as usize].bitcast());
            alike &= x.abs().simd_lt(advance.abs()) & y.abs().simd_lt(advance.abs()) & advance.abs().simd_le(LONGEST);
            alike &= min.simd_ge(0.0) & min.simd_le(max);
            (group.slopes, group.advance) = ([x / advance, y / advance], advance);
            (group.min, group.max, group.id) = (min, max.min(f32::MAX), u32x8::splat(simd, u32::MAX));
        }
        if !alike.all_true() || !origin.iter().all(|coordinate| coordinate.abs() <= 2.0 * MAX_COORDINATE) {
            return false;
        }

        let mut headings = [f32x4::splat(simd, 1.0); 2];
        for (row, &axis) in axes[..2].iter().enumerate() {
            let (mut least, mut greatest) = (groups[0].slopes[row], groups[0].slopes[row]);
            for group in &groups[1..] {
                (least, greatest) = (least.min(group.slopes[row]), greatest.max(group.slopes[row]));
            }
            let (least, greatest) = (least.reduce_min(), greatest.reduce_max());
            if greatest - least > WIDEST {
                return false;
            }
            (self.slopes[0][row], self.slopes[1][row]) = (least, greatest);
            let on_axis = u32x4::simd_from(simd, [0, 1, 2, 2]).simd_eq(axis as u32);
            let ends = [f32x4::splat(simd, least).abs(), f32x4::splat(simd, greatest).abs()];
            headings =
                [on_axis.select(ends[0].max(ends[1]), headings[0]), on_axis.select(ends[0].min(ends[1]), headings[1])];
        }
        for (bound, heading) in self.bounds.iter_mut().zip(headings) {
            let heading = heading.copysign([first[0], first[1], first[2], first[2]]);
            bound.aim([origin[0], origin[1], origin[2], 0.0].simd_into(simd), heading, 1.0, &Ray::default());
        }
        (self.axes, self.origin) = (axes, three!(|row| origin[axes[row] as usize]));
        self.own_offset = seal::offset(origin[0].abs().max(origin[1].abs()).max(origin[2].abs()));
        self.steps.set(0);
        self.settle();
        true
    }

    /// The nodes and triangles that the traversal has tested.
    #[inline(always)]
    pub fn steps(&self) -> u32 {
        self.steps.get()
    }

    #[inline(always)]
    fn count_step(&self) {
        self.steps.set(self.steps.get().wrapping_add(1));
    }

    #[inline(always)]
    pub fn hit(&self, ray: usize) -> Option<Hit> {
        let (group, ray) = (&self.groups[ray / 8], ray % 8);
        let [lane, flipped, front_face, _] = group.details[ray].to_le_bytes();
        let (id, placement, leaf) = (group.id[ray], group.placement[ray], group.leaf[ray]);
        let triangle = TriangleRef { id, placement, leaf, lane, flipped: flipped & 1 != 0 };
        let barycentric = [group.barycentric[0][ray], group.barycentric[1][ray]];
        Hit { t: group.max[ray], barycentric, front_face: front_face & 1 != 0, triangle }.if_real()
    }
}

impl<S: Simd> Query<S> for Packet<S> {
    const CHEAPEST_FIRST: bool = true;
    const IS_THIN: bool = true;

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.bounds[0].end()
    }

    #[inline(always)]
    fn boxes(&self, _: S, boxes: &Boxes<S>) -> Costs<S> {
        self.count_step();
        self.bounds[0].boxes_until(&self.bounds[1], boxes)
    }

    #[inline(always)]
    fn enter(&mut self, simd: S, placement: &Placement, piece: &Piece) {
        self.offset = self.own_offset + seal::offset(Placement::origin_shift(placement.flags));
        if placement.flags & Placement::TRANSFORMED == 0 {
            self.bounds[0].enter(simd, placement, piece);
            self.bounds[1].enter(simd, placement, piece);
        }
    }

    #[inline(always)]
    fn children(&self, simd: S, node: &impl Children<S>, space: &Space) -> Costs<S> {
        // The bounds hold on the world's axes alone.
        if space.is_transformed() {
            return self.children_as_boxes(simd, node, space);
        }
        self.count_step();
        self.bounds[0].children_until(&self.bounds[1], node)
    }

    /// Rounding is monotonic, so a corner that lies to one side under both extreme slopes does so for every ray.
    #[inline(always)]
    fn cull_triangles(&mut self, simd: S, leaf: &impl Triangles<S>, space: &Space) -> u32 {
        let origin = &self.origin;
        let corners = space.corners(
            leaf,
            three!(|row| self.axes[row]),
            #[inline(always)]
            |points| three!(|row| points[row] - origin[row]),
        );
        self.corners = corners;
        let [least, greatest] = &self.slopes;
        let by_least = three!(|corner| shear(corners[corner], [least[0].simd_into(simd), least[1].simd_into(simd)]));
        let by_greatest =
            three!(|corner| shear(corners[corner], [greatest[0].simd_into(simd), greatest[1].simd_into(simd)]));
        // A hit is no nearer than the nearest corner, but for the rounding of its `t`.
        let [a, b, c] = three!(|corner| corners[corner][2] * 1f32.copysign(self.groups[0].advance[0]));
        let (nearest, mut spread, mut aside) = (a.min(b).min(c), f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
        let reach = a.max(b).max(c).max(-nearest);
        for row in 0..2 {
            let [a, b, c] = three!(|corner| (by_least[corner][row], by_greatest[corner][row]));
            let lowest = a.0.min(a.1).min(b.0.min(b.1)).min(c.0.min(c.1));
            let highest = a.0.max(a.1).max(b.0.max(b.1)).max(c.0.max(c.1));
            (spread, aside) = (spread.max(highest.max(-lowest)), aside.max(lowest.max(-highest)));
        }
        self.margins = margin(spread, reach, self.offset);
        let within = (nearest * (1.0 - 1.0 / (1 << 20) as f32)).simd_le(self.limit())
            & aside.simd_le((reach.max(spread) + self.offset) * (2.0 * SEAL));
        within.to_bitmask() as u32
    }

    #[inline(always)]
    fn test_exactly(&mut self, simd: S, scope: &Scope, lane: usize, triangle: TriangleRef) -> Verdict {
        self.count_step();
        let corners = three!(|corner| three!(|row| f32x8::splat(simd, self.corners[corner][row][lane])));
        let margin = f32x8::splat(simd, self.margins[lane]);
        for (index, group) in self.groups.iter_mut().enumerate() {
            let sheared = three!(|corner| shear(corners[corner], group.slopes));
            let may_cross = may_cross(&sheared, margin);
            if may_cross.any_true() {
                group.take(&sheared, may_cross.to_bitmask(), self.offset, triangle, scope, self.first_ray + 8 * index);
            }
        }
        Verdict::Narrowed
    }

    #[inline(always)]
    fn settle(&mut self) {
        let mut furthest = f32x8::splat(self.groups[0].max.simd, 0.0);
        for group in &self.groups {
            furthest = furthest.max((group.max + f32::MIN_POSITIVE) * group.advance.abs());
        }
        self.bounds[0].end_at(furthest.reduce_max());
    }
}

/// Those of a group's `rays` that do not pass through a triangle where they hit it.
#[cold]
#[inline(never)]
fn kept_by(
    scope: &Scope,
    first_ray: usize,
    rays: u64,
    triangle: TriangleRef,
    fronts: u64,
    [t, second, third]: &[[f32; 8]; 3],
) -> u64 {
    let (passes, mut kept) = (scope.point_test(triangle), 0);
    for ray in each::<8>(rays) {
        let hit =
            Hit { t: t[ray], barycentric: [second[ray], third[ray]], front_face: fronts >> ray & 1 != 0, triangle };
        kept |= u64::from(!passes(first_ray + ray, &hit)) << ray;
    }
    kept
}

impl<S: Simd> Group<S> {
    #[inline(always)]
    fn take(
        &mut self,
        sheared: &[Points<S>; 3],
        may_cross: u64,
        offset: f32,
        triangle: TriangleRef,
        scope: &Scope,
        first_ray: usize,
    ) {
        let simd = self.max.simd;
        let crossing = Crossing::of(&three!(|corner| three!(|row| widen(sheared[corner][row]))), widen(self.advance));
        let [u, v, w] = crossing.weights;
        let mut crosses = (u.min(v).min(w) * u.max(v).max(w)).simd_ge(0.0).to_bitmask();
        let [second, third] = crossing.barycentric;
        let [mut t, mut second, mut third] = [narrow(crossing.t) + 0.0, narrow(second).abs(), narrow(third).abs()];
        if may_cross & !crosses != 0 && scope.is_sealed(triangle) {
            // Copies, so that the usual path keeps these in registers.
            let (rows, mut hits) = (three!(|corner| three!(|row| *sheared[corner][row])), [*t, *second, *third]);
            crosses |= self.seal(&rows, may_cross & !crosses, offset, &mut hits);
            [t, second, third] = three!(|row| hits[row].simd_into(simd));
        }
        let fronts = crossing.facing.simd_lt(0.0).to_bitmask() ^ if triangle.flipped { 0xff } else { 0 };
        let mut culled = 0;
        if scope.culls_sides() {
            for (side, front_face) in [(crosses & fronts, true), (crosses & !fronts, false)] {
                culled |= if side != 0 && scope.drops(triangle, front_face) { side } else { 0 };
            }
        }
        let is_same = self.id.simd_eq(triangle.id);
        let wins_ties = self.id.simd_gt(triangle.id) | (is_same & self.placement.simd_gt(triangle.placement));
        let is_better = t.simd_lt(self.max) | (t.simd_eq(self.max) & wins_ties);
        let mut wins = mask32x8::from_bitmask(simd, crosses & !culled) & t.simd_ge(self.min) & is_better;
        if scope.tests_points() && wins.any_true() {
            let kept = kept_by(scope, first_ray, wins.to_bitmask(), triangle, fronts, &[*t, *second, *third]);
            wins = mask32x8::from_bitmask(simd, kept);
        }

        let details = u32x8::splat(simd, u32::from_le_bytes([triangle.lane, triangle.flipped.into(), 0, 0]));
        self.details =
            wins.select(mask32x8::from_bitmask(simd, fronts).select(details | 1 << 16, details), self.details);
        self.max = wins.select(t, self.max);
        self.id = wins.select(u32x8::splat(simd, triangle.id), self.id);
        self.placement = wins.select(u32x8::splat(simd, triangle.placement), self.placement);
        self.leaf = wins.select(u32x8::splat(simd, triangle.leaf), self.leaf);
        self.barycentric = [wins.select(second, self.barycentric[0]), wins.select(third, self.barycentric[1])];
    }

    /// Those of some rays that are near misses. Puts right their `t` and barycentrics.
    #[cold]
    #[inline(never)]
    fn seal(
        &self,
        sheared: &[[[f32; 8]; 3]; 3],
        rays: u64,
        offset: f32,
        [t, second, third]: &mut [[f32; 8]; 3],
    ) -> u64 {
        let mut near = 0;
        for ray in (0..8).filter(|ray| rays >> ray & 1 != 0) {
            let corners = three!(|corner| three!(|row| sheared[corner][row][ray]));
            if let Some(hit) = seal::near_miss(&corners, self.advance[ray], offset, self.min[ray], t[ray]) {
                ((t[ray], [second[ray], third[ray]]), near) = (hit, near | 1 << ray);
            }
        }
        near
    }
}
