//! A sweep as a [`Query`]: a ray from the shape's centre, against boxes that are grown by its extent.

use bvhcook_format::{Triangles, three};
use fearless_simd::f32x4;
use fearless_simd::prelude::*;

use super::search::{Outcome, Search};
use super::{Sweep, SweepHit};
use crate::geometry::RayBox;
use crate::geometry::probe::Probe;
use crate::geometry::wide::{Leaf, PAD};
use crate::geometry::{Boxes, Costs, Space};
use crate::traverse::stream::{self, Stream};
use crate::traverse::{Kernel, Scope, Tuned};
use crate::traverse::{Query, Verdict};
use crate::{Ray, TriangleRef, View};

/// `sunk` is given for a second traversal: see [`super::search`].
#[inline(never)]
pub fn run(view: &View, sweeps: &[Sweep], sunk: Option<f64>, hits: &mut [Option<SweepHit>]) {
    view.run(Many { view, sweeps, sunk, hits });
}

struct SweepQuery<'v, S: Simd> {
    ray_box: RayBox<S>,
    whole: Probe,
    /// The shape, less the radius that no longer matters.
    probe: Probe,
    heading: [f32; 3],
    /// No greater distance matters.
    reach: f32,
    leaf: Leaf<S>,
    /// How far the shape surely gets before it touches each triangle of `leaf`.
    clear: [f32; 8],
    search: Search,
    view: &'v View<'v>,
}

impl<S: Simd> SweepQuery<'_, S> {
    #[inline(always)]
    fn narrow(&mut self) {
        let Search { max, length, .. } = self.search;
        self.ray_box.end_at(max);
        self.reach = (f64::from(max.next_up()) * length) as f32 * (1.0 + PAD);
    }
}

impl<S: Simd> Query<S> for SweepQuery<'_, S> {
    const CHEAPEST_FIRST: bool = true;

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.ray_box.end()
    }

    #[inline(always)]
    fn boxes(&self, _: S, Boxes { min, max }: &Boxes<S>) -> Costs<S> {
        let extent = self.probe.extent;
        self.ray_box.boxes(&Boxes {
            min: three!(|axis| min[axis] - extent[axis]),
            max: three!(|axis| max[axis] + extent[axis]),
        })
    }

    #[inline(always)]
    fn cull_triangles(&mut self, simd: S, leaf: &impl Triangles<S>, space: &Space) -> u32 {
        self.leaf = Leaf::read(leaf, space);
        let mut lanes = leaf.lanes();
        if self.search.is_skewered() {
            lanes = self.whole.thinner(f64::INFINITY).reaches(simd, &self.leaf, lanes, self.heading, f32::INFINITY).0;
        }
        if lanes != 0 {
            (lanes, self.clear) = self.probe.reaches(simd, &self.leaf, lanes, self.heading, self.reach);
        }
        lanes
    }

    #[inline(always)]
    fn test_exactly(&mut self, _: S, _: &Scope, lane: usize, triangle: TriangleRef) -> Verdict {
        let clear = self.clear[lane % 8];
        if clear > self.reach || !self.search.consider(self.view, &self.leaf.found(lane, triangle), clear <= 0.0) {
            return Verdict::Unchanged;
        }
        self.probe = self.whole.thinner(self.search.spare_radius());
        self.narrow();
        Verdict::Narrowed
    }
}

struct Many<'v, 's> {
    view: &'v View<'v>,
    sweeps: &'s [Sweep],
    sunk: Option<f64>,
    hits: &'s mut [Option<SweepHit>],
}

impl Kernel for Many<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(mut self, simd: S, scope: &Scope<'a>) {
        stream::run_any_number::<S, L, _>(simd, scope, &mut self);
    }
}

impl<'v, S: Simd> Stream<S> for Many<'v, '_> {
    type Query = SweepQuery<'v, S>;

    #[inline(always)]
    fn len(&self) -> usize {
        self.sweeps.len()
    }

    #[inline(always)]
    fn blank(&self, simd: S) -> Self::Query {
        SweepQuery {
            ray_box: RayBox::new(simd),
            whole: Probe::default(),
            probe: Probe::default(),
            heading: [0.0; 3],
            reach: 0.0,
            leaf: Leaf::blank(simd),
            clear: [0.0; 8],
            search: Search::default(),
            view: self.view,
        }
    }

    #[inline(always)]
    fn start(&mut self, simd: S, number: usize, query: &mut Self::Query) -> bool {
        let sweep = &self.sweeps[number];
        let Some(search) = Search::new(sweep, self.sunk) else {
            query.search = Search::default();
            return false;
        };
        (query.search, query.probe, query.heading) = (search, Probe::new(&search.solid), search.heading.rounded());
        query.whole = query.probe;
        let ([x, y, z], [dx, dy, dz]) = (query.probe.center, sweep.direction);
        let (origin, direction) = (f32x4::simd_from(simd, [x, y, z, 0.0]), f32x4::simd_from(simd, [dx, dy, dz, 0.0]));
        let length = direction.abs().reduce_max();
        query.ray_box.aim(origin, direction, length, &Ray::new([x, y, z], sweep.direction));
        query.narrow();
        true
    }

    #[inline(always)]
    fn finish(&mut self, number: usize, query: &Self::Query) {
        match query.search.outcome(self.view) {
            Outcome::Answer(hit) => self.hits[number] = hit,
            Outcome::Sunk(depth) => {
                run(self.view, &self.sweeps[number..=number], Some(depth), &mut self.hits[number..=number]);
            }
        }
    }
}
