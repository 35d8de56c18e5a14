//! Opens a level's nodes on request, depth first, for a caller that descends two trees at once.
//!
//! It hands out plain arrays behind a trait object, so no code is compiled for each pair of layouts.

use core::cell::Cell;

use bvhcook_format::{Axis, Kind, Layout, Ref, Triangles, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8};

use super::{Boxes, Costs, Query, Space, Verdict, Walk};
use crate::view::Job;
use crate::{TriangleRef, View};

/// Eight points: a row of lanes for each axis.
pub type Rows = [[f32; 8]; 3];

/// A node or a leaf, anywhere in a level.
#[derive(Clone, Copy)]
pub struct Spot {
    /// The placement that a node or a leaf of a piece is in.
    pub placement: Ref,
    pub at: Ref,
}

/// The children of a node, with their boxes in world space.
#[derive(Default)]
pub struct Opened {
    pub min: Rows,
    pub max: Rows,
    refs: [u32; 8],
    placement: u32,
    /// A bit for each child that the view has.
    pub lanes: u32,
    /// More children of the same node: a posed part's placements are a list of any length.
    pub rest: Option<Spot>,
}

impl Opened {
    /// A node with all its children yet to come.
    pub fn of(spot: Spot) -> Self {
        Self { rest: Some(spot), ..Self::default() }
    }

    pub fn child(&self, lane: usize) -> Spot {
        Spot { placement: Ref(self.placement), at: Ref(self.refs[lane % 8]) }
    }
}

/// A level's tree. A method returns `None` where the bytes are forged.
pub trait Tree {
    fn root(&mut self) -> Spot;

    /// Opens anything but a leaf.
    fn open(&mut self, spot: Spot, opened: &mut Opened) -> Option<()>;

    /// Reads a leaf's corners in world space, and returns a bit for each of its triangles.
    fn leaf(&mut self, spot: Spot, corners: &mut [Rows; 3]) -> Option<u32>;

    fn triangle(&mut self, spot: Spot, lane: usize) -> Option<TriangleRef>;
}

impl View<'_> {
    pub(crate) fn with_tree(&self, work: &mut dyn FnMut(&mut dyn Tree)) {
        self.run(Lend(work));
    }
}

struct Lend<'w>(&'w mut dyn FnMut(&mut dyn Tree));

impl Job for Lend<'_> {
    type Output = ();

    #[inline(always)]
    fn run<'a, S: Simd, L: Layout<'a>>(self, simd: S, view: &View<'a>) {
        (self.0)(&mut Cursor { simd, view, walk: Walk::<L>::default(), entered: Ref::ROOT });
    }
}

struct Cursor<'v, 'a, S, L> {
    simd: S,
    view: &'v View<'a>,
    walk: Walk<L>,
    /// The placement that `walk` is in.
    entered: Ref,
}

impl<'a, S: Simd, L: Layout<'a>> Cursor<'_, 'a, S, L> {
    /// Returns whether the view has the placement.
    #[inline(always)]
    fn enter(&mut self, placement: Ref) -> Option<bool> {
        if self.entered == placement { Some(true) } else { self.change_to(placement) }
    }

    #[inline(never)]
    fn change_to(&mut self, placement: Ref) -> Option<bool> {
        self.walk.top_budget = 1;
        let is_seen = self.walk.enter(self.simd, self.view, &mut Note::new(self.simd), placement)?;
        self.entered = if is_seen { placement } else { self.entered };
        Some(is_seen)
    }
}

impl<'a, S: Simd, L: Layout<'a>> Tree for Cursor<'_, 'a, S, L> {
    fn root(&mut self) -> Spot {
        Spot { placement: Ref::new(Kind::Placement, 0), at: self.walk.start(self.view) }
    }

    fn open(&mut self, spot: Spot, opened: &mut Opened) -> Option<()> {
        let simd = self.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                let is_root = spot.at.kind() == Kind::Placement;
                let (placement, at) = if is_root { (spot.at, Ref::ROOT) } else { (spot.placement, spot.at) };
                if at.kind() != Kind::Top && !self.enter(placement)? {
                    *opened = Opened::default();
                    return Some(());
                }
                // The caller bounds the steps: a node may be opened once for each of the other tree's.
                (self.walk.top_budget, self.walk.piece_budget) = (1, 1);
                let note = Note::new(simd);
                let tested = match at.kind() {
                    Kind::Top => self.walk.top(simd, self.view, &note, at)?,
                    _ => self.walk.node(simd, &note, at)?,
                };
                let ([min, max], lanes) = (note.0.get(), tested.costs.wanted.to_bitmask() as u32);
                let link = lanes & u32::from(at.kind() == Kind::Top && self.view.filter.posed.is_some());
                *opened = Opened {
                    min: three!(|axis| *min[axis]),
                    max: three!(|axis| *max[axis]),
                    refs: *tested.refs,
                    placement: placement.0,
                    lanes: lanes & !link,
                    rest: (link != 0).then_some(Spot { placement, at: Ref(tested.refs[0]) }),
                };
                Some(())
            },
        )
    }

    fn leaf(&mut self, spot: Spot, corners: &mut [Rows; 3]) -> Option<u32> {
        self.enter(spot.placement)?;
        self.simd.vectorize(
            #[inline(always)]
            || {
                let leaf = self.walk.piece.leaf(self.simd, spot.at)?;
                let read = self.walk.space.corners(
                    &leaf,
                    Axis::ALL,
                    #[inline(always)]
                    |points| points,
                );
                *corners = three!(|corner| three!(|axis| *read[corner][axis]));
                Some(leaf.lanes())
            },
        )
    }

    fn triangle(&mut self, spot: Spot, lane: usize) -> Option<TriangleRef> {
        self.enter(spot.placement)?;
        Some(self.walk.space.triangle(spot.at, lane, self.walk.piece.label(spot.at, lane)?))
    }
}

/// A query that wants every box, and notes the last eight. The placements of a posed part have none, so are everywhere.
struct Note<S: Simd>(Cell<[[f32x8<S>; 3]; 2]>);

impl<S: Simd> Note<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self(Cell::new([[f32x8::splat(simd, f32::NEG_INFINITY); 3], [f32x8::splat(simd, f32::INFINITY); 3]]))
    }
}

impl<S: Simd> Query<S> for Note<S> {
    const CHEAPEST_FIRST: bool = false;

    #[inline(always)]
    fn limit(&self) -> f32 {
        0.0
    }

    #[inline(always)]
    fn boxes(&self, simd: S, boxes: &Boxes<S>) -> Costs<S> {
        self.0.set([boxes.min, boxes.max]);
        Costs { wanted: mask32x8::splat(simd, true), least: f32x8::splat(simd, 0.0) }
    }

    #[inline(always)]
    fn screen(&mut self, _: S, _: &impl Triangles<S>, _: &Space) -> u32 {
        0
    }

    #[inline(always)]
    fn confirm(&mut self, _: S, _: &View, _: usize, _: TriangleRef) -> Verdict {
        Verdict::Finished
    }
}
