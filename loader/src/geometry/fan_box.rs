//! Tests boxes against all the rays from one origin whose headings lie in a range on each axis.
//!
//! A ray is in a box only once the highest heading is above its lower plane, and the lowest below its upper one. Each
//! of those holds from some distance on or up to it, whatever the signs, so a fan may straddle an axis. Costs are
//! distances along the axis on which every heading is ±1.

use bvhcook_format::{Axis, Children, Piece, Placement, Ref, Side, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8};

use super::origin::{Origin, multiply};
use super::{Boxes, Costs};

/// The range of headings grows by this much: 32 roundings, where centring it and turning it take 12.
const WIDENING: f32 = 1.0 / (1 << 19) as f32;

/// When a bounding heading meets the planes on one side of boxes.
#[derive(Clone, Copy)]
struct Meeting<S: Simd> {
    scale: f32x4<S>,
    offset: f32x4<S>,
    /// Plus infinity on the axes where that is an entry, and minus infinity where it is an exit.
    entry: f32x4<S>,
}

#[derive(Clone, Copy)]
pub struct FanBox<S: Simd> {
    /// For the lower planes and the upper ones, in the current piece and in the world.
    in_piece: [Meeting<S>; 2],
    in_world: [Meeting<S>; 2],
    /// No ray goes further.
    pub end: f32,
    origin: Origin<S>,
    middle: f32x4<S>,
    spread: f32x4<S>,
}

/// The meetings with planes that are given from the origin, for headings that are `divisor` times too long.
#[inline(always)]
fn meetings<S: Simd>(middle: f32x4<S>, spread: f32x4<S>, gain: f32x4<S>, divisor: f32x4<S>) -> [Meeting<S>; 2] {
    let (simd, least) = (middle.simd, gain * WIDENING);
    // The lowest heading is negated, so that both grow outward.
    let outward = [middle + spread + least, spread - middle + least];
    let mut meetings = [Meeting { scale: middle, offset: f32x4::splat(simd, 0.0), entry: middle }; 2];
    for ((meeting, heading), sign) in meetings.iter_mut().zip(outward).zip([1.0, -1.0]) {
        let heading = heading.abs().simd_lt(least).select(least, heading);
        meeting.scale = f32x4::splat(simd, sign) / heading * divisor;
        meeting.entry = f32x4::splat(simd, f32::INFINITY).copysign(heading);
    }
    meetings
}

impl<S: Simd> FanBox<S> {
    /// On each axis the headings lie between `one` and `other`, in either order, and are no more than 1.
    #[inline(always)]
    pub fn new(origin: f32x4<S>, one: f32x4<S>, other: f32x4<S>) -> Self {
        let (middle, spread) = ((one + other) * 0.5, (one - other).abs() * 0.5);
        let unit = f32x4::splat(origin.simd, 1.0);
        let in_world = meetings(middle, spread, unit, unit);
        Self { in_piece: in_world, in_world, end: 0.0, origin: Origin::new(origin), middle, spread }
    }

    #[inline(always)]
    pub fn enter(&mut self, placement: &Placement, piece: &Piece) {
        let grid = if placement.flags & Placement::TRANSFORMED == 0 {
            self.in_piece = self.in_world;
            self.origin.grid(piece)
        } else {
            let (grid, to_piece) = self.origin.placed_grid(placement, piece);
            let spread = multiply(three!(|column| to_piece.columns[column].abs()), self.spread);
            self.in_piece = meetings(multiply(to_piece.columns, self.middle), spread, to_piece.gain, to_piece.divisor);
            grid
        };
        for meeting in &mut self.in_piece {
            let [scale, offset, slack] = grid.met_by(meeting.scale);
            (meeting.scale, meeting.offset) = (scale, offset - slack.copysign(meeting.entry));
        }
    }

    #[inline(always)]
    pub fn children(&self, node: &impl Children<S>) -> Costs<S> {
        let planes =
            three!(|axis| (node.planes(Axis::ALL[axis], Side::Lower), node.planes(Axis::ALL[axis], Side::Upper)));
        let costs = self.overlap(&self.in_piece, planes);
        Costs { wanted: costs.wanted & node.refs().simd_ne(Ref::UNUSED.0), ..costs }
    }

    #[inline(always)]
    pub fn boxes(&self, boxes: &Boxes<S>) -> Costs<S> {
        self.overlap(&self.in_world, self.origin.boxes(boxes))
    }

    #[inline(always)]
    fn overlap(&self, [lower, upper]: &[Meeting<S>; 2], planes: [(f32x8<S>, f32x8<S>); 3]) -> Costs<S> {
        let [x, y, z] = three!(|axis| {
            let one = planes[axis].0.mul_add(lower.scale[axis], lower.offset[axis]);
            let other = planes[axis].1.mul_add(upper.scale[axis], upper.offset[axis]);
            let entries = (lower.entry[axis], upper.entry[axis]);
            (one.min(entries.0).max(other.min(entries.1)), one.max(entries.0).min(other.max(entries.1)))
        });
        let least = x.0.max(y.0).max(z.0.max(-f32::MIN_POSITIVE));
        Costs { wanted: least.simd_le(x.1.min(y.1).min(z.1.min(self.end))), least }
    }
}
