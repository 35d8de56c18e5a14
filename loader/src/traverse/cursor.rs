//! Opens a level's nodes on request, depth first, for a caller that descends two trees at once.
//!
//! It hands out plain arrays behind a trait object, so no code is compiled for each pair of layouts.

use core::cell::Cell;

use bvhcook_format::{Kind, Ref, Triangles, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8};

use super::{Kernel, Query, Scope, Traversal, Tuned, Verdict};
use crate::geometry::{Boxes, Costs, Space, TriangleRef};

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
    /// A bit for each child that the filter lets through.
    pub lanes: u32,
}

impl Opened {
    pub fn child(&self, lane: usize) -> Spot {
        Spot { placement: Ref(self.placement), at: Ref(self.refs[lane % 8]) }
    }
}

/// A level's tree. A method returns `None` where the bytes are malformed.
pub trait Tree {
    fn root(&mut self) -> Spot;

    /// Opens anything but a leaf.
    fn open(&mut self, spot: Spot, opened: &mut Opened) -> Option<()>;

    /// Reads a leaf's corners in world space, and returns a bit for each of its triangles.
    fn leaf(&mut self, spot: Spot, corners: &mut [Rows; 3]) -> Option<u32>;

    fn triangle(&mut self, spot: Spot, lane: usize) -> Option<TriangleRef>;
}

/// Lends a scope's tree to a closure.
pub struct Lend<'w>(pub &'w mut dyn FnMut(&mut dyn Tree));

impl Kernel for Lend<'_> {
    type Output = ();

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(self, simd: S, scope: &Scope<'a>) {
        (self.0)(&mut Cursor { simd, scope, traversal: Traversal::<L>::default(), entered: Ref::ROOT });
    }
}

struct Cursor<'v, 'a, S, L> {
    simd: S,
    scope: &'v Scope<'a>,
    traversal: Traversal<L>,
    /// The placement that `traversal` is in.
    entered: Ref,
}

impl<'a, S: Simd, L: Tuned<'a>> Cursor<'_, 'a, S, L> {
    /// Returns whether the filter lets the placement through.
    #[inline(always)]
    fn enter(&mut self, placement: Ref) -> Option<bool> {
        if self.entered == placement { Some(true) } else { self.change_to(placement) }
    }

    #[inline(never)]
    fn change_to(&mut self, placement: Ref) -> Option<bool> {
        self.traversal.top_budget = 1;
        let is_seen = self.traversal.enter(self.simd, self.scope, &mut Note::new(self.simd), placement)?.is_some();
        self.entered = if is_seen { placement } else { self.entered };
        Some(is_seen)
    }
}

impl<'a, S: Simd, L: Tuned<'a>> Tree for Cursor<'_, 'a, S, L> {
    fn root(&mut self) -> Spot {
        Spot { placement: Ref::new(Kind::Placement, 0), at: self.scope.instances.root }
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
                (self.traversal.top_budget, self.traversal.piece_budget) = (1, 1);
                let note = Note::new(simd);
                let tested = match at.kind() {
                    Kind::Top => self.traversal.top(simd, self.scope, &note, at)?,
                    _ => self.traversal.node(simd, &note, at)?,
                };
                let ([min, max], lanes) = (note.0.get(), tested.costs.wanted.to_bitmask() as u32);
                *opened = Opened {
                    min: three!(|axis| *min[axis]),
                    max: three!(|axis| *max[axis]),
                    refs: *tested.refs,
                    placement: placement.0,
                    lanes,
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
                let leaf = self.traversal.piece.leaf(self.simd, spot.at)?;
                let read = self.traversal.space.world_corners(&leaf);
                *corners = three!(|corner| three!(|axis| *read[corner][axis]));
                Some(leaf.lanes())
            },
        )
    }

    fn triangle(&mut self, spot: Spot, lane: usize) -> Option<TriangleRef> {
        self.enter(spot.placement)?;
        Some(self.traversal.space.triangle(spot.at, lane, self.traversal.piece.label(spot.at, lane)?))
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
    fn read_triangles(&mut self, _: &impl Triangles<S>, _: &Space) {}

    #[inline(always)]
    fn cull_triangles(&mut self, _: S, _: u32) -> u32 {
        0
    }

    #[inline(always)]
    fn test_exactly(&mut self, _: S, _: &Scope, _: usize, _: TriangleRef) -> Verdict {
        Verdict::Finished
    }
}
