//! Traces a tight fan of rays from one origin, such as a tile of pixels, as one query.
//!
//! Boxes and leaves are tested once, against the fan's bounds. Only the triangles that are left meet the rays.

use bvhcook_format::{Axis, Children, MAX_COORDINATE, Piece, Placement, Points, Triangles, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, u32x4};

use super::packet_rays::{Candidate, Hits, PacketRays, RAYS};
use crate::geometry::lanes::{highest, point};
use crate::geometry::ray_triangle::{TURNS, longest_axis, margin, shear};
use crate::geometry::seal::{self, SEAL};
use crate::geometry::{Boxes, Costs, FanBox, Ray, Space, TriangleRef};
use crate::traverse::{Query, Scope, Verdict};

/// The most that the rays' slopes may differ.
const WIDEST: f32 = 0.25;
/// A packet that meets more triangles has rays that part ways, and are quicker interleaved.
const MOST_TRIANGLES: u32 = 200;

#[derive(Clone, Copy)]
pub struct Packet<S: Simd> {
    rays: PacketRays<S>,
    bounds: FanBox<S>,
    /// The least slopes, and the greatest.
    slopes: [[f32; 2]; 2],
    axes: [Axis; 3],
    /// Of the direction along the last of `axes`.
    sign: f32,
    origin: [f32; 3],
    /// For the leaf that was culled last: see [`Candidate`].
    corners: [Points<S>; 3],
    margins: f32x8<S>,
    nearest: f32x8<S>,
    /// See [`seal::offset`]: that of the rays' origin, and that with the current instance's.
    own_offset: f32,
    offset: f32,
    /// The triangles that have met the rays.
    met: u32,
    /// The number of its first ray, for the caller's filter.
    pub first_ray: usize,
}

impl<S: Simd> Packet<S> {
    /// A packet without rays.
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (zero, nowhere) = (f32x8::splat(simd, 0.0), f32x4::splat(simd, 0.0));
        Self {
            rays: PacketRays::new(simd),
            bounds: FanBox::new(nowhere, nowhere, nowhere),
            slopes: [[0.0; 2]; 2],
            axes: Axis::ALL,
            sign: 1.0,
            origin: [0.0; 3],
            corners: [[zero; 3]; 3],
            margins: zero,
            nearest: zero,
            own_offset: 0.0,
            offset: 0.0,
            met: 0,
            first_ray: 0,
        }
    }

    /// Returns false unless the rays make a fan.
    #[inline(always)]
    pub fn aim(&mut self, simd: S, rays: &[Ray; RAYS]) -> bool {
        let (first, longest) = (&rays[0], longest_axis(rays[0].direction));
        let origin = point(simd, &bytemuck::cast_ref::<_, [[u32; 4]; 2]>(first)[0]);
        let (axes, sign) = (three!(|row| TURNS[longest][row]), 1f32.copysign(first.direction[longest]));
        if !(self.rays.aim(simd, rays, axes, sign) & origin.abs().simd_le(2.0 * MAX_COORDINATE).all_true()) {
            return false;
        }
        let [across, up] = self.rays.slopes;
        self.slopes = [[across.reduce_min(), up.reduce_min()], [across.reduce_max(), up.reduce_max()]];
        let numbers = u32x4::simd_from(simd, [0, 1, 2, 3]);
        let (is_across, is_up) = (numbers.simd_eq(axes[0] as u32), numbers.simd_eq(axes[1] as u32));
        let mut headings = [f32x4::splat(simd, 1.0); 2];
        for (heading, [across, up]) in headings.iter_mut().zip(self.slopes) {
            *heading = is_across.select(f32x4::splat(simd, across), is_up.select(f32x4::splat(simd, up), *heading));
        }
        if (headings[1] - headings[0]).simd_gt(WIDEST).any_true() {
            return false;
        }
        self.bounds = FanBox::new(origin, headings[0] * sign, headings[1] * sign);
        (self.axes, self.sign, self.origin) = (axes, sign, three!(|row| first.origin[axes[row] as usize]));
        self.own_offset = seal::offset(highest(origin.abs())[0]);
        self.met = 0;
        self.settle();
        true
    }

    /// Its hits are then not the answers.
    #[inline(always)]
    pub fn has_given_up(&self) -> bool {
        self.met > MOST_TRIANGLES
    }

    #[inline(always)]
    pub fn hits(&self) -> &Hits {
        &self.rays.hits
    }
}

impl<S: Simd> Query<S> for Packet<S> {
    const CHEAPEST_FIRST: bool = true;
    const IS_THIN: bool = true;

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.bounds.end
    }

    #[inline(always)]
    fn boxes(&self, _: S, boxes: &Boxes<S>) -> Costs<S> {
        self.bounds.boxes(boxes)
    }

    #[inline(always)]
    fn enter(&mut self, _: S, placement: &Placement, piece: &Piece) {
        self.offset = self.own_offset + seal::offset(Placement::origin_shift(placement.flags));
        self.bounds.enter(placement, piece);
    }

    #[inline(always)]
    fn children(&self, _: S, node: &impl Children<S>, _: &Space) -> Costs<S> {
        self.bounds.children(node)
    }

    #[inline(always)]
    fn read_triangles(&mut self, leaf: &impl Triangles<S>, space: &Space) {
        let origin = &self.origin;
        self.corners = space.corners(
            leaf,
            three!(|row| self.axes[row]),
            #[inline(always)]
            |points| three!(|row| points[row] - origin[row]),
        );
    }

    /// Rounding is monotonic, so a corner that lies to one side under both extreme slopes does so for every ray.
    #[inline(always)]
    fn cull_triangles(&mut self, simd: S, _: u32) -> u32 {
        let (corners, [least, greatest]) = (self.corners, &self.slopes);
        let by_least = three!(|corner| shear(corners[corner], [least[0].simd_into(simd), least[1].simd_into(simd)]));
        let by_greatest =
            three!(|corner| shear(corners[corner], [greatest[0].simd_into(simd), greatest[1].simd_into(simd)]));
        // A hit is no nearer than the nearest corner, but for the rounding of its `t`.
        let [a, b, c] = three!(|corner| corners[corner][2] * self.sign);
        let (nearest, mut spread, mut aside) = (a.min(b).min(c), f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
        let reach = a.max(b).max(c).max(-nearest);
        for row in 0..2 {
            let [a, b, c] = three!(|corner| (by_least[corner][row], by_greatest[corner][row]));
            let lowest = a.0.min(a.1).min(b.0.min(b.1)).min(c.0.min(c.1));
            let highest = a.0.max(a.1).max(b.0.max(b.1)).max(c.0.max(c.1));
            (spread, aside) = (spread.max(highest.max(-lowest)), aside.max(lowest.max(-highest)));
        }
        (self.margins, self.nearest) = (margin(spread, reach, self.offset), nearest * (1.0 - 1.0 / (1 << 20) as f32));
        let within =
            self.nearest.simd_le(self.limit()) & aside.simd_le((reach.max(spread) + self.offset) * (2.0 * SEAL));
        within.to_bitmask() as u32
    }

    #[inline(always)]
    fn test_exactly(&mut self, simd: S, scope: &Scope, lane: usize, triangle: TriangleRef) -> Verdict {
        self.met += 1;
        let corners = three!(|corner| three!(|row| self.corners[corner][row][lane]));
        let (margin, nearest, offset) = (self.margins[lane], self.nearest[lane], self.offset);
        self.rays.meet(simd, scope, self.first_ray, &Candidate { triangle, corners, margin, nearest, offset });
        if self.has_given_up() { Verdict::Finished } else { Verdict::Narrowed }
    }

    #[inline(always)]
    fn settle(&mut self) {
        self.bounds.end = self.rays.reach().reduce_max();
    }
}
