//! Joins any query to any layout, over any source of instances.
//!
//! A [`Query`] says how to test boxes and triangles. A [`Traversal`] holds one query's place in the trees, and has a
//! method for each kind of step. Two schedulers order those steps: [`single`] for one query, and [`stream`] for many.

pub mod cursor;
mod instances;
mod kernel;
mod layouts;
mod order;
mod prefetch;
mod scope;
pub mod single;
mod stamped;
pub mod stream;
mod world_tables;

use bvhcook_format::{Children, Kind, Locations, Piece, Placement, Ref, Triangles};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};
pub use instances::{Files, Instances, Posed};
use instances::{Instance, TopChildren};
pub use kernel::{Instructions, Kernel, run};
pub use layouts::Tuned;
use prefetch::prefetch_pair;
pub use prefetch::{prefetch, prefetch_all};
pub use scope::{Accepts, Cull, Filter, Scope};
pub use stamped::Stamped;
pub use world_tables::{Ignored, LevelId, Owner, Records, WorldTables};

use crate::file::Kept;
use crate::geometry::{Boxes, Costs, Space, TriangleRef};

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
    /// Whether cheap boxes go first, and costly ones are dropped as [`Query::limit`] goes down.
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

    /// Keeps a leaf's corners, for the next two steps.
    fn read_triangles(&mut self, leaf: &impl Triangles<S>, space: &Space);

    /// Looks at those `lanes` of the leaf, cheaply. Returns a bit for each that [`Query::test_exactly`] must look at.
    fn cull_triangles(&mut self, simd: S, lanes: u32) -> u32;

    /// Whether [`Query::cull_triangles`] has found the answer by itself. It then returned no lanes.
    #[inline(always)]
    fn is_finished(&self) -> bool {
        false
    }

    /// Decides on one lane of the leaf that was culled last.
    fn test_exactly(&mut self, simd: S, scope: &Scope, lane: usize, triangle: TriangleRef) -> Verdict;

    /// Brings [`Query::limit`] up to date, for a query to which that is too costly to do in each [`Query::test_exactly`].
    #[inline(always)]
    fn settle(&mut self) {}
}

/// Children that a traversal has tested.
pub struct Tested<S: Simd> {
    costs: Costs<S>,
    refs: u32x8<S>,
}

/// What lies at the bottom of every stack.
const END: Ref = Ref(u32::MAX);

/// A query's place in a level. A step returns `None` where the bytes are malformed, and the traversal then ends.
#[derive(Clone, Default)]
#[repr(C)] // What every step reads comes first.
pub struct Traversal<L> {
    piece: L,
    /// The nodes that the current piece may still open. Only a malformed tree, whose children loop or are shared, runs out.
    piece_budget: u32,
    /// The same for the top tree and its placements.
    top_budget: u32,
    /// The bits of a child of the top tree to leave out, because the traversal started in it.
    done: u32,
    /// In place of padding, as in [`Space`].
    spare: u32,
    space: Space,
}

impl<'a, L: Tuned<'a>> Traversal<L> {
    /// Starts afresh. Returns where all the instances but the dominant one start.
    #[inline(always)]
    fn start(&mut self, instances: &Instances) -> Ref {
        self.piece_budget = 0;
        self.top_budget = instances.count().saturating_mul(2).saturating_add(1);
        self.done = instances.dominant.map_or(0, |index| Ref::new(Kind::Placement, index).0);
        if instances.root.0 == self.done { END } else { instances.root }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn top<S: Simd>(&mut self, simd: S, scope: &Scope<'a>, query: &impl Query<S>, at: Ref) -> Option<Tested<S>> {
        self.top_budget = self.top_budget.checked_sub(1)?;
        let TopChildren { boxes, refs, layers } = scope.instances.children(simd, at)?;
        let is_seen = (layers & scope.filter.layers).simd_ne(0) & refs.simd_ne(self.done);
        let costs = match &boxes {
            Some(boxes) => query.boxes(simd, boxes),
            None => Costs { wanted: is_seen, least: f32x8::splat(simd, 0.0) },
        };
        Some(Tested { costs: Costs { wanted: costs.wanted & is_seen, ..costs }, refs })
    }

    /// Returns the root of its piece, if the filter lets the instance through.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn enter<S: Simd>(
        &mut self,
        simd: S,
        scope: &Scope<'a>,
        query: &mut impl Query<S>,
        at: Ref,
    ) -> Option<Option<Ref>> {
        self.top_budget = self.top_budget.checked_sub(1)?;
        let (instances, index) = (&scope.instances, at.index() as u32);
        // Two calls, so that a short placement is unpacked into registers. Through memory, a ray waits on the stores.
        if let Some(short) = instances.short(index) {
            return self.enter_instance(simd, scope, query, instances.instance(index, &short)?);
        }
        self.enter_instance(simd, scope, query, instances.instance(index, instances.full(index, &mut None)?)?)
    }

    /// As [`Traversal::enter`], without the code for an instance that is transformed.
    #[inline(always)]
    fn enter_dominant<S: Simd>(
        &mut self,
        simd: S,
        scope: &Scope<'a>,
        query: &mut impl Query<S>,
        dominant: Instance<'_, 'a>,
    ) -> Option<Option<Ref>> {
        let placement = &Placement { flags: dominant.placement.flags & !Placement::TRANSFORMED, ..*dominant.placement };
        self.enter_instance(simd, scope, query, Instance { placement, ..dominant })
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn enter_instance<S: Simd>(
        &mut self,
        simd: S,
        scope: &Scope<'a>,
        query: &mut impl Query<S>,
        instance @ Instance { number, placement, piece, tables }: Instance<'_, 'a>,
    ) -> Option<Option<Ref>> {
        if !scope.sees(&instance) {
            return Some(None);
        }
        self.piece.enter(piece, &tables.arrays)?;
        self.piece_budget = budget_of(piece);
        self.space.enter(number, placement, piece);
        query.enter(simd, placement, piece);
        Some(Some(if L::TUNING.is_gathered { tables.kept_nodes.root(placement.piece) } else { Ref::ROOT }))
    }

    /// The nodes that the current piece's file keeps opened.
    #[inline(always)]
    fn kept(&self, scope: &Scope<'a>) -> Option<Kept<'a>> {
        scope.instances.tables(self.space.placement() & !TriangleRef::IN_WORLD)?.kept_nodes.all()
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn node<S: Simd>(&mut self, simd: S, query: &impl Query<S>, at: Ref) -> Option<Tested<S>> {
        self.piece_budget = self.piece_budget.checked_sub(1)?;
        Some(self.test(simd, query, &self.piece.node(simd, at)?))
    }

    /// As [`Traversal::node`], after [`Layout::locate_node`](bvhcook_format::Layout::locate_node).
    #[cfg_attr(not(unoptimised), inline(always))]
    fn located_node<S: Simd>(
        &mut self,
        simd: S,
        query: &impl Query<S>,
        at: Ref,
        locations: &Locations,
    ) -> Option<Tested<S>> {
        self.piece_budget = self.piece_budget.checked_sub(1)?;
        Some(self.test(simd, query, &self.piece.located_node(simd, at, locations)?))
    }

    #[inline(always)]
    fn test<S: Simd>(&self, simd: S, query: &impl Query<S>, node: &impl Children<S>) -> Tested<S> {
        Tested { costs: query.children(simd, node, &self.space), refs: node.refs() }
    }

    /// Starts to fetch a node or a leaf of the current piece.
    #[inline(always)]
    fn fetch(&self, at: Ref) {
        prefetch_pair(self.piece.address(at));
    }

    /// Returns the lanes that hold a triangle.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn read_triangles<S: Simd>(&self, query: &mut impl Query<S>, leaf: Option<impl Triangles<S>>) -> Option<u32> {
        let triangles = leaf?;
        query.read_triangles(&triangles, &self.space);
        Some(triangles.lanes())
    }

    /// Takes the lowest lane out of `lanes`.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn test_exactly<S: Simd>(
        &self,
        simd: S,
        scope: &Scope,
        query: &mut impl Query<S>,
        leaf: Ref,
        lanes: &mut u32,
    ) -> Verdict {
        let lane = lanes.trailing_zeros() as usize % 8;
        *lanes &= lanes.wrapping_sub(1);
        match self.piece.label(leaf, lane) {
            Some(label) => query.test_exactly(simd, scope, lane, self.space.triangle(leaf, lane, label)),
            None => Verdict::Finished,
        }
    }
}

/// A malformed count is no bound, but the bytes that the nodes would need are.
#[inline(always)]
pub fn budget_of(piece: &Piece) -> u32 {
    piece.nodes.min(piece.ranges[0][1])
}
