//! Joins any query to any layout.
//!
//! A [`Query`] says how to test boxes and triangles. A [`Walk`] holds one query's place in the level and has a method
//! for each kind of step. Two schedulers order those steps: [`single`] for one query, and [`batch`] for many at once.

pub mod batch;
mod crown;
pub mod cursor;
mod order;
mod prefetch;
pub mod single;
mod space;

use bvhcook_format::lanes::numbers;
use bvhcook_format::{Children, Found, Kind, Layout, Piece, Placement, Points, Ref, Triangles, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};
pub use prefetch::{prefetch, prefetch_all};
pub use space::Space;

use crate::view::Posed;
use crate::{PartId, TriangleRef, View};

/// Eight boxes in world space.
pub struct Boxes<S: Simd> {
    pub min: Points<S>,
    pub max: Points<S>,
}

/// What a query makes of eight boxes.
#[derive(Clone, Copy)]
pub struct Costs<S: Simd> {
    /// The boxes that may hold an answer.
    pub wanted: mask32x8<S>,
    /// For each of those, no more than the cost of any answer inside.
    pub least: f32x8<S>,
}

/// What a triangle did to a query.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Unchanged,
    /// [`Query::limit`] may have gone down.
    Narrowed,
    /// The query has its answer.
    Finished,
}

/// A question to put to a level. Every method must be `#[inline(always)]`, to be compiled for `S`.
///
/// An answer must not depend on the order in which triangles come, nor on one coming twice: that is what makes every
/// target, scheduler and CPU agree.
pub trait Query<S: Simd> {
    /// Whether cheap boxes go first, and dear ones are dropped as [`Query::limit`] goes down.
    const CHEAPEST_FIRST: bool;

    /// Whether it seldom wants more than four children of a node, as a ray does.
    const IS_THIN: bool = false;

    /// No answer that costs more than this matters.
    fn limit(&self) -> f32;

    /// Tests boxes in world space.
    fn boxes(&self, simd: S, boxes: &Boxes<S>) -> Costs<S>;

    /// Prepares for the nodes of a piece.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn enter(&mut self, _simd: S, _placement: &Placement, _piece: &Piece) {}

    /// Tests the children of a node of the current piece.
    #[inline(always)]
    fn children(&self, simd: S, node: &impl Children<S>, space: &Space) -> Costs<S> {
        self.children_as_boxes(simd, node, space)
    }

    /// The same, through [`Query::boxes`].
    #[inline(always)]
    fn children_as_boxes(&self, simd: S, node: &impl Children<S>, space: &Space) -> Costs<S> {
        let costs = self.boxes(simd, &space.boxes(node));
        Costs { wanted: costs.wanted & node.refs().simd_ne(Ref::UNUSED.0), ..costs }
    }

    /// Looks at a whole leaf, cheaply. Returns a bit for each lane that [`Query::confirm`] must look at.
    fn screen(&mut self, simd: S, leaf: &impl Triangles<S>, space: &Space) -> u32;

    /// Whether [`Query::screen`] has found the answer by itself. It then returned no lanes.
    #[inline(always)]
    fn is_finished(&self) -> bool {
        false
    }

    /// Decides on one lane of the leaf that was screened last.
    fn confirm(&mut self, simd: S, view: &View, lane: usize, triangle: TriangleRef) -> Verdict;

    /// Brings [`Query::limit`] up to date, for a query to which that is too dear to do in each [`Query::confirm`].
    #[inline(always)]
    fn settle(&mut self) {}
}

/// Children that a walk has tested.
pub struct Tested<S: Simd> {
    costs: Costs<S>,
    refs: u32x8<S>,
}

/// What lies at the bottom of every stack.
const END: Ref = Ref(u32::MAX);

/// A query's place in a level. A step returns `None` where the bytes are forged, and the walk then ends.
#[derive(Default)]
#[repr(C)] // What every step reads comes first.
pub struct Walk<L> {
    piece: L,
    /// The nodes that the current piece may still open. Only a forged tree, whose children loop or are shared, runs out.
    piece_budget: u32,
    /// The same for the top tree and its placements.
    top_budget: u32,
    /// The bits of a child of the top tree to leave out, because the walk started in it.
    done: u32,
    space: Space,
}

impl<'a, L: Layout<'a>> Walk<L> {
    /// Starts afresh, and returns where.
    #[inline(always)]
    fn start(&mut self, view: &View<'a>) -> Ref {
        let placements = view.tables.placements.len() as u32;
        self.piece_budget = 0;
        self.top_budget = placements.saturating_mul(2).saturating_add(1);
        Ref::new(if placements == 1 && view.filter.posed.is_none() { Kind::Placement } else { Kind::Top }, 0)
    }

    /// As [`Walk::start`], for all of the level but its [main](View::main) placement.
    #[inline(always)]
    fn start_beside(&mut self, view: &View<'a>, main: u32) -> Ref {
        self.done = Ref::new(Kind::Placement, main).0;
        let start = self.start(view);
        if start.0 == self.done { END } else { start }
    }

    /// As [`Walk::enter`], without the code for a placement that is transformed.
    #[inline(always)]
    fn enter_main<S: Simd>(&mut self, simd: S, view: &View<'a>, query: &mut impl Query<S>, main: u32) -> Option<bool> {
        let placement = view.tables.placements.get(main as usize)?;
        let placement = Placement { flags: placement.flags & !Placement::TRANSFORMED, ..*placement };
        self.enter_placement(simd, view, query, main, &placement)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn top<S: Simd>(&mut self, simd: S, view: &View<'a>, query: &impl Query<S>, at: Ref) -> Option<Tested<S>> {
        self.top_budget = self.top_budget.checked_sub(1)?;
        if let Some(posed) = &view.filter.posed {
            return Some(list_placements(simd, posed, at));
        }
        let node = view.tables.top.get(at.index())?;
        let min = three!(|axis| node.planes[axis][0].simd_into(simd));
        let costs = query.boxes(simd, &Boxes { min, max: three!(|axis| node.planes[axis][1].simd_into(simd)) });
        let in_layers = (u32x8::simd_from(simd, node.layers) & view.filter.layers).simd_ne(0);
        let refs = u32x8::simd_from(simd, node.children);
        Some(Tested { costs: Costs { wanted: costs.wanted & in_layers & refs.simd_ne(self.done), ..costs }, refs })
    }

    /// Returns whether the view has this placement, and so whether its root is next.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn enter<S: Simd>(&mut self, simd: S, view: &View<'a>, query: &mut impl Query<S>, at: Ref) -> Option<bool> {
        self.top_budget = self.top_budget.checked_sub(1)?;
        let mut moved = None;
        self.enter_placement(simd, view, query, at.index() as u32, view.placement(at.index(), &mut moved)?)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn enter_placement<S: Simd>(
        &mut self,
        simd: S,
        view: &View<'a>,
        query: &mut impl Query<S>,
        index: u32,
        placement: &Placement,
    ) -> Option<bool> {
        if placement.layers & view.filter.layers == 0 || view.filter.skipped.contains(&PartId(placement.part)) {
            return Some(false);
        }
        let piece = view.tables.pieces.get(placement.piece as usize)?;
        self.piece = L::new(piece, &view.tables.arrays)?;
        self.piece_budget = budget_of(piece);
        self.space.enter(index, placement, piece);
        query.enter(simd, placement, piece);
        Some(true)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn node<S: Simd>(&mut self, simd: S, query: &impl Query<S>, at: Ref) -> Option<Tested<S>> {
        self.piece_budget = self.piece_budget.checked_sub(1)?;
        Some(self.test(simd, query, &self.piece.node(simd, at)?))
    }

    /// As [`Walk::node`], after [`Layout::find_node`].
    #[cfg_attr(not(unoptimised), inline(always))]
    fn found_node<S: Simd>(&mut self, simd: S, query: &impl Query<S>, at: Ref, found: &Found) -> Option<Tested<S>> {
        self.piece_budget = self.piece_budget.checked_sub(1)?;
        Some(self.test(simd, query, &self.piece.found_node(simd, at, found)?))
    }

    #[inline(always)]
    fn test<S: Simd>(&self, simd: S, query: &impl Query<S>, node: &impl Children<S>) -> Tested<S> {
        Tested { costs: query.children(simd, node, &self.space), refs: node.refs() }
    }

    /// Starts to fetch a node or a leaf of the current piece.
    #[inline(always)]
    fn fetch(&self, at: Ref) {
        let address = self.piece.address(at);
        prefetch(address);
        prefetch(address.wrapping_add(64));
    }

    /// Returns the lanes to confirm.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn screen<S: Simd>(&self, simd: S, query: &mut impl Query<S>, leaf: Option<impl Triangles<S>>) -> u32 {
        match leaf {
            Some(triangles) => query.screen(simd, &triangles, &self.space) & triangles.lanes(),
            None => 0,
        }
    }

    /// Takes the lowest lane out of `lanes`.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn confirm<S: Simd>(&self, simd: S, view: &View, query: &mut impl Query<S>, leaf: Ref, lanes: &mut u32) -> Verdict {
        let lane = lanes.trailing_zeros() as usize % 8;
        *lanes &= lanes.wrapping_sub(1);
        match self.piece.label(leaf, lane) {
            Some(label) => query.confirm(simd, view, lane, self.space.triangle(leaf, lane, label)),
            None => Verdict::Finished,
        }
    }
}

/// A forged count is no bound, but the bytes that the nodes would need are.
#[inline(always)]
fn budget_of(piece: &Piece) -> u32 {
    piece.nodes.min(piece.ranges[0][1])
}

/// Stands in for the top tree, whose boxes do not hold a part that has moved: seven placements, and a link to the rest.
#[inline(always)]
fn list_placements<S: Simd>(simd: S, posed: &Posed, at: Ref) -> Tested<S> {
    let listed = at.index() as u32;
    // The link is in lane 0, which is taken last, so the stack does not grow.
    let (is_link, offsets) = (numbers(simd).simd_eq(0), numbers(simd) + listed - 1);
    let link = u32x8::splat(simd, Ref::new(Kind::Top, listed + 7).0);
    let refs = is_link.select(link, (offsets + posed.first_placement) << 2 | Kind::Placement as u32);
    let wanted = is_link.select(offsets + 8, offsets).simd_lt(posed.placements);
    Tested { costs: Costs { wanted, least: is_link.select(f32x8::splat(simd, 0.0), f32x8::splat(simd, -1.0)) }, refs }
}
