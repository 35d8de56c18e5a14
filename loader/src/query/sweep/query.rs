//! A sweep as a [`Query`].

use bvhcook_format::Triangles;
use fearless_simd::prelude::*;

use super::search::Search;
use crate::View;
use crate::geometry::convex::Slabs;
use crate::geometry::probe::Clear;
use crate::geometry::wide::Leaf;
use crate::geometry::{Boxes, Costs, Space, TriangleRef};
use crate::traverse::{Kernel, Query, Scope, Tuned, Verdict, single};

impl Search<'_> {
    #[inline(never)]
    pub(super) fn traverse(&mut self, view: &View) {
        view.run(self);
    }
}

impl Kernel for &mut Search<'_> {
    type Output = ();

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(self, simd: S, scope: &Scope<'a>) {
        single::run::<S, L, _>(
            simd,
            scope,
            &mut SweepQuery {
                search: self,
                leaf: Leaf::blank(simd),
                slabs: Slabs::default(),
                clear: Clear::default(),
                pending: Default::default(),
                lanes: 0,
            },
        );
    }
}

struct SweepQuery<'q, 's, S: Simd> {
    search: &'q mut Search<'s>,
    leaf: Leaf<S>,
    slabs: Slabs,
    clear: Clear,
    /// The leaf's triangles that await the exact test, and a bit for each.
    pending: [[u32; 4]; 8],
    lanes: u32,
}

impl<S: Simd> Query<S> for SweepQuery<'_, '_, S> {
    const CHEAPEST_FIRST: bool = true;

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.search.path.limits[0]
    }

    #[inline(always)]
    fn boxes(&self, simd: S, boxes: &Boxes<S>) -> Costs<S> {
        self.slabs.narrow(simd, boxes, self.search.path.limits, self.search.path.boxes(simd, boxes))
    }

    #[inline(always)]
    fn read_triangles(&mut self, leaf: &impl Triangles<S>, space: &Space) {
        self.leaf = Leaf::read(leaf, space);
    }

    #[inline(always)]
    fn cull_triangles(&mut self, simd: S, lanes: u32) -> u32 {
        self.slabs.count_leaf(self.search.shapes(), &self.search.heading);
        self.search.path.triangles(simd, &self.leaf, lanes, &mut self.clear)
    }

    #[inline(always)]
    fn test_exactly(&mut self, _: S, _: &Scope, lane: usize, triangle: TriangleRef) -> Verdict {
        (self.pending[lane % 8], self.lanes) = (triangle.to_bits(), self.lanes | 1 << lane);
        Verdict::Narrowed
    }

    #[inline(always)]
    fn settle(&mut self) {
        let Self { search, leaf, clear, pending, lanes, .. } = self;
        if *lanes != 0 {
            search.consider_leaf(core::mem::take(lanes), clear, &|lane| {
                leaf.found(lane, TriangleRef::from_bits(pending[lane % 8]))
            });
        }
    }
}
