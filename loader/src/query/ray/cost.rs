//! Counts the steps that a ray takes, for heat maps and budgets.

use core::cell::Cell;

use bvhcook_format::{Children, Piece, Placement, Triangles};
use fearless_simd::mask32x8;
use fearless_simd::prelude::*;

use super::query::{Collect, Nearest, RayQuery};
use crate::geometry::{Boxes, Costs, Space};
use crate::geometry::{Hit, Ray, TriangleRef};
use crate::query::View;
use crate::traverse::{Kernel, Scope, Tuned};
use crate::traverse::{Query, Verdict, single};

/// The work of one [`View::raycast`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RayCost {
    /// The nearest hit that it found.
    pub hit: Option<Hit>,
    /// The nodes that it opened, of up to eight boxes each, and the leaves that it tested, of up to eight triangles.
    pub steps: u32,
    /// Whether it ended within its limit, so that `hit` is the answer.
    pub finished: bool,
}

impl View<'_> {
    /// Casts a ray as [`View::raycast`] does and counts its steps. Past `limit` steps it opens no more nodes.
    pub fn ray_cost(&self, ray: Ray, limit: u32) -> RayCost {
        self.run(Count(&ray, limit))
    }
}

struct Count<'r>(&'r Ray, u32);

impl Kernel for Count<'_> {
    type Output = RayCost;

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(self, simd: S, scope: &Scope<'a>) -> RayCost {
        let query = RayQuery::<_, _, false>::new(simd, Nearest::default(), scope.filters_hits());
        let mut counted = Counted { query, steps: Cell::new(0), limit: self.1 };
        if counted.query.aim(simd, self.0) {
            single::run::<S, L, _>(simd, scope, &mut counted);
        }
        let steps = counted.steps.get();
        RayCost { hit: counted.query.collector.answer(), steps, finished: steps <= self.1 }
    }
}

struct Counted<Q> {
    query: Q,
    steps: Cell<u32>,
    limit: u32,
}

impl<Q> Counted<Q> {
    /// Returns whether the traversal may go on.
    #[inline(always)]
    fn step(&self) -> bool {
        self.steps.set(self.steps.get().saturating_add(1));
        self.steps.get() <= self.limit
    }

    #[inline(always)]
    fn open<S: Simd>(&self, simd: S, costs: Costs<S>) -> Costs<S> {
        Costs { wanted: costs.wanted & mask32x8::splat(simd, self.step()), ..costs }
    }
}

impl<S: Simd, Q: Query<S>> Query<S> for Counted<Q> {
    const CHEAPEST_FIRST: bool = Q::CHEAPEST_FIRST;
    const IS_THIN: bool = Q::IS_THIN;

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.query.limit()
    }

    #[inline(always)]
    fn boxes(&self, simd: S, boxes: &Boxes<S>) -> Costs<S> {
        self.open(simd, self.query.boxes(simd, boxes))
    }

    #[inline(always)]
    fn enter(&mut self, simd: S, placement: &Placement, piece: &Piece) {
        self.query.enter(simd, placement, piece);
    }

    #[inline(always)]
    fn children(&self, simd: S, node: &impl Children<S>, space: &Space) -> Costs<S> {
        self.open(simd, self.query.children(simd, node, space))
    }

    #[inline(always)]
    fn read_triangles(&mut self, leaf: &impl Triangles<S>, space: &Space) {
        self.step();
        self.query.read_triangles(leaf, space);
    }

    #[inline(always)]
    fn cull_triangles(&mut self, simd: S, lanes: u32) -> u32 {
        self.query.cull_triangles(simd, lanes)
    }

    #[inline(always)]
    fn test_exactly(&mut self, simd: S, scope: &Scope, lane: usize, triangle: TriangleRef) -> Verdict {
        self.query.test_exactly(simd, scope, lane, triangle)
    }
}
