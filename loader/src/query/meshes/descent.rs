//! Descends two trees at once, opening the larger of each pair of boxes that overlap.
//!
//! Side 0 is the level, and side 1 the mesh that is posed in it. Each box is tested in both sides' spaces.

use core::ops::ControlFlow;

use bvhcook_format::{Kind, MAX_DEPTH, Points, Transform, three};
use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::TrianglePair;
use crate::geometry::Boxes;
use crate::geometry::lanes::each;
use crate::geometry::wide::{self, PAD, cross, dot, minus};
use crate::geometry::{Triangle, Vector, triangles_touch};
use crate::query::View;
use crate::traverse::cursor::{Lend, Opened, Rows, Spot, Tree};

/// The lowest and the highest corner. One with a NaN, as an endless box becomes when it is moved, overlaps everything.
type Bounds = [[f32; 3]; 2];

const EVERYWHERE: Bounds = [[f32::NEG_INFINITY; 3], [f32::INFINITY; 3]];

pub fn run(views: [&View; 2], pose: &Transform, visit: &mut dyn FnMut(TrianglePair) -> ControlFlow<()>) {
    let moves = [pose.inverse(), *pose].map(|matrix| matrix.0.map(|row| row.map(|value| value as f32)));
    if !moves.as_flattened().as_flattened().iter().all(|value| value.is_finite()) {
        return;
    }
    // Only malformed trees have more pairs of nodes than these allow.
    let [own, other] = views.map(|view| view.scope().instances.most_nodes());
    with_tree(views[0], &mut |first| {
        with_tree(views[1], &mut |second| {
            let roots =
                [first.root(), second.root()].map(|spot| Branch { spot, bounds: [EVERYWHERE; 2], size: f32::INFINITY });
            let budget = own.saturating_mul(other);
            let mut descent = Descent { trees: [first, second], moves, pose, budget, visit };
            bvhcook_format::dispatch!(views[0].simd, simd => descent.descend(simd, [&roots[0], &roots[1]], [None; 2], 0));
        });
    });
}

#[inline(never)]
fn with_tree(view: &View, work: &mut dyn FnMut(&mut dyn Tree)) {
    view.run(Lend(work));
}

struct Branch {
    spot: Spot,
    /// Its box in each side's space.
    bounds: [Bounds; 2],
    /// The sum of its sides in the level's space.
    size: f32,
}

/// A leaf's triangles, read once for all that they are paired with.
struct Leaf<S: Simd> {
    spot: Spot,
    lanes: u32,
    /// In its own side's space.
    corners: [Rows; 3],
    /// The box of each in each side's space.
    boxes: [[Points<S>; 2]; 2],
}

struct Descent<'d> {
    trees: [&'d mut dyn Tree; 2],
    /// From each side's space to the other's.
    moves: [[[f32; 4]; 3]; 2],
    pose: &'d Transform,
    budget: u64,
    visit: &'d mut dyn FnMut(TrianglePair) -> ControlFlow<()>,
}

/// Runs SIMD code in a frame of its own. Unoptimised, those frames are too large to recurse through.
macro_rules! vectorized {
    ($simd:expr, $work:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $work,
        )
    };
}

impl Descent<'_> {
    /// Returns `None` to stop: the caller has had enough, or the bytes are malformed.
    #[inline(never)]
    fn descend<S: Simd>(
        &mut self,
        simd: S,
        pair: [&Branch; 2],
        leaves: [Option<&Leaf<S>>; 2],
        depth: usize,
    ) -> Option<()> {
        self.budget = self.budget.checked_sub(1).filter(|_| depth <= 4 * MAX_DEPTH + 4)?;
        let side = match leaves {
            [Some(own), Some(other)] => return vectorized!(simd, self.compare(simd, own, other, pair[0])),
            [None, None] => usize::from(pair[1].size > pair[0].size),
            [own, _] => usize::from(own.is_some()),
        };
        let (branch, partner) = (pair[side], pair[1 - side]);
        if branch.spot.at.kind() == Kind::Leaf {
            let (mut leaf, mut leaves) = (None, leaves);
            let is_near = vectorized!(simd, {
                let leaf = leaf.insert(self.read(simd, side, branch.spot)?);
                Some(overlapping(&leaf.boxes, partner) & leaf.lanes != 0)
            })?;
            leaves[side] = leaf.as_ref();
            return if is_near { self.descend(simd, pair, leaves, depth + 1) } else { Some(()) };
        }
        let mut opened = Opened::default();
        self.trees[side].open(branch.spot, &mut opened)?;
        let (boxes, lanes) = vectorized!(simd, {
            let boxes = self.in_both_spaces(side, [rows(simd, &opened.min), rows(simd, &opened.max)]);
            let mut lanes = overlapping(&boxes, partner) & opened.lanes;
            if let Some(leaf) = leaves[1 - side] {
                lanes &= reached(simd, leaf, 1 - side, &boxes[1 - side], lanes);
            }
            (boxes, lanes)
        });
        for lane in each::<8>(lanes.into()) {
            let bounds = [bounds_of(&boxes[0], lane), bounds_of(&boxes[1], lane)];
            let [x, y, z] = three!(|axis| bounds[0][1][axis] - bounds[0][0][axis]);
            let (child, mut pair) =
                (Branch { spot: opened.child(lane), bounds, size: (x + y + z).min(f32::INFINITY) }, pair);
            pair[side] = &child;
            self.descend(simd, pair, leaves, depth + 1)?;
        }
        Some(())
    }

    #[inline(always)]
    fn in_both_spaces<S: Simd>(&self, side: usize, own @ [min, max]: [Points<S>; 2]) -> [[Points<S>; 2]; 2] {
        let Boxes { min, max } = Boxes { min, max }.transformed(&self.moves[side]);
        let moved = [min, max];
        if side == 0 { [own, moved] } else { [moved, own] }
    }

    #[inline(always)]
    fn read<S: Simd>(&mut self, simd: S, side: usize, spot: Spot) -> Option<Leaf<S>> {
        let mut corners = [[[0.0; 8]; 3]; 3];
        let lanes = self.trees[side].leaf(spot, &mut corners)?;
        let [a, b, c] = three!(|corner| rows(simd, &corners[corner]));
        let own = [three!(|axis| a[axis].min(b[axis]).min(c[axis])), three!(|axis| a[axis].max(b[axis]).max(c[axis]))];
        Some(Leaf { spot, lanes, corners, boxes: self.in_both_spaces(side, own) })
    }

    #[inline(always)]
    fn compare<S: Simd>(&mut self, simd: S, own: &Leaf<S>, other: &Leaf<S>, own_branch: &Branch) -> Option<()> {
        for lane in each::<8>((overlapping(&other.boxes, own_branch) & other.lanes).into()) {
            let bounds = [bounds_of(&other.boxes[0], lane), bounds_of(&other.boxes[1], lane)];
            let lanes = overlapping(&own.boxes, &Branch { spot: other.spot, bounds, size: 0.0 }) & own.lanes;
            let lanes = if lanes == 0 { 0 } else { lanes & crossing(simd, &own.corners, &bounds[0]) };
            if lanes != 0 {
                self.decide([own.spot, other.spot], [&own.corners, &other.corners], lanes, lane)?;
            }
        }
        Some(())
    }

    /// Tests some of the level's triangles against one of the mesh's.
    #[inline(never)]
    fn decide(&mut self, spots: [Spot; 2], corners: [&[Rows; 3]; 2], own_lanes: u32, other_lane: usize) -> Option<()> {
        let read = |side: usize, lane: usize| {
            three!(|corner| Vector::from(three!(|axis| corners[side][corner][axis][lane % 8])))
        };
        let place = |corner: Vector| Vector(self.pose.0.map(|[x, y, z, shift]| Vector([x, y, z]).dot(corner) + shift));
        let placed = Triangle::new(read(1, other_lane).map(place), false);
        for lane in
            each::<8>(own_lanes.into()).filter(|&lane| triangles_touch(&Triangle::new(read(0, lane), false), &placed))
        {
            let (own, other) = (self.trees[0].triangle(spots[0], lane)?, self.trees[1].triangle(spots[1], other_lane)?);
            (self.visit)(TrianglePair { own, other }).continue_value()?;
        }
        Some(())
    }
}

#[inline(always)]
fn rows<S: Simd>(simd: S, rows: &Rows) -> Points<S> {
    three!(|axis| f32x8::simd_from(simd, rows[axis]))
}

#[inline(always)]
fn bounds_of<S: Simd>([min, max]: &[Points<S>; 2], lane: usize) -> Bounds {
    [three!(|axis| min[axis][lane]), three!(|axis| max[axis][lane])]
}

/// A bit for each of eight boxes that overlaps `partner` in both spaces.
#[inline(always)]
fn overlapping<S: Simd>(boxes: &[[Points<S>; 2]; 2], partner: &Branch) -> u32 {
    let mut apart = 0;
    for ([min, max], [low, high]) in boxes.iter().zip(&partner.bounds) {
        let [x, y, z] = three!(|axis| min[axis].simd_gt(high[axis]) | max[axis].simd_lt(low[axis]));
        apart |= (x | y | z).to_bitmask() as u32;
    }
    !apart
}

/// Those of `lanes` whose box some triangle of a leaf may pass through. The boxes are in the leaf's own space.
#[inline(always)]
fn reached<S: Simd>(simd: S, leaf: &Leaf<S>, side: usize, boxes: &[Points<S>; 2], lanes: u32) -> u32 {
    let mut reached = 0;
    for lane in each::<8>(lanes.into()) {
        let ([min, max], bounds @ [low, high]) = (&leaf.boxes[side], bounds_of(boxes, lane));
        let [x, y, z] = three!(|axis| min[axis].simd_gt(high[axis]) | max[axis].simd_lt(low[axis]));
        let near = leaf.lanes & !((x | y | z).to_bitmask() as u32);
        reached |= u32::from(near != 0 && near & crossing(simd, &leaf.corners, &bounds) != 0) << lane;
    }
    reached
}

/// A bit for each triangle whose plane may pass through a box.
#[inline(always)]
fn crossing<S: Simd>(simd: S, corners: &[Rows; 3], [low, high]: &Bounds) -> u32 {
    let span = three!(|axis| high[axis] - low[axis]);
    let (corners, _, scale) =
        wide::Leaf(three!(|corner| rows(simd, &corners[corner]))).seen_from(*low, span[0] + span[1] + span[2]);
    let area = cross(minus(corners[1], corners[0]), minus(corners[2], corners[0]));
    let ((least, most), half) = (wide::span(&corners, area), three!(|axis| scale * (0.5 * span[axis])));
    let (middle, reach) =
        (dot(half, area), dot(three!(|axis| half[axis] + PAD), three!(|axis| area[axis].abs())) + f32::MIN_POSITIVE);
    !((least.simd_gt(middle + reach) | most.simd_lt(middle - reach)).to_bitmask() as u32)
}
