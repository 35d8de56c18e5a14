//! The nearest point of the level to a point.

use bvhcook_format::{MAX_COORDINATE, Triangles, three};
use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::View;
use crate::geometry::TriangleRef;
use crate::geometry::Vector;
use crate::geometry::wide::{self, Found, Leaf, PAD, cross, dot};
use crate::geometry::{Boxes, Costs, Space};
use crate::traverse::stream::{self, Stream};
use crate::traverse::{Kernel, Scope, Tuned};
use crate::traverse::{Query, Verdict};

/// The nearest point of a level to some point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Closest {
    /// How far it is.
    pub distance: f32,
    /// Where it is.
    pub point: [f32; 3],
    /// The weights of the triangle's second and third corners there, in glTF's order.
    pub barycentric: [f32; 2],
    /// Whether the point that was asked about is before the triangle's front, or in its plane.
    pub front_face: bool,
    /// The triangle.
    pub triangle: TriangleRef,
}

impl From<&Closest> for TriangleRef {
    fn from(closest: &Closest) -> Self {
        closest.triangle
    }
}

impl View<'_> {
    /// The nearest point of the level to `point`, no further than `max`, which may be infinite.
    ///
    /// Of several triangles at one distance, the one with the lowest id.
    pub fn closest(&self, point: impl Into<[f32; 3]>, max: f32) -> Option<Closest> {
        let mut answer = [None];
        self.closest_batch(&[point.into()], max, &mut answer);
        answer[0]
    }

    /// [`View::closest`] for each point: the same answers, sooner.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn closest_batch(&self, points: &[[f32; 3]], max: f32, answers: &mut [Option<Closest>]) {
        assert_eq!(points.len(), answers.len(), "a batch needs one answer for each point");
        let bounds = &self.summary().bounds;
        let size = (Vector::from(bounds.max) - bounds.min.into()).largest() as f32;
        let scale = if size.is_normal() { size.recip() } else { 1.0 };
        self.run(Many {
            scope: &self.scope(),
            points,
            answers,
            blank: Search { max, scale, is_filtered: self.scope().culls_sides(), ..Search::default() },
        });
    }
}

#[derive(Clone, Copy, Default)]
struct Search {
    point: [f32; 3],
    max: f32,
    /// Costs are squares of distances times this, so that they stay in range at any scale of level.
    scale: f32,
    is_filtered: bool,
    /// The answer is no further than this.
    reach: f32,
    best: Option<Best>,
    /// The last triangle to pass the cull, and its least distance. A nearer one often comes before it needs deciding.
    waiting: Option<(Found, f32)>,
}

#[derive(Clone, Copy)]
struct Best {
    squared: f64,
    offset: Vector,
    found: Found,
}

impl Search {
    #[inline(always)]
    fn settle(&mut self, scope: &Scope) {
        if let Some((found, _)) = self.waiting.take().filter(|&(_, at_least)| at_least <= self.reach) {
            self.consider(scope, &found);
        }
    }

    #[inline(never)]
    fn consider(&mut self, scope: &Scope, found: &Found) {
        let triangle = found.seen_from(self.point.into());
        let offset = triangle.nearest();
        let rank = (offset.squared(), found.triangle.key());
        if self.best.is_none_or(|best| rank < (best.squared, best.found.triangle.key()))
            && !scope.drops(found.triangle, triangle.shows_front())
        {
            self.best = Some(Best { squared: rank.0, offset, found: *found });
            self.reach = self.reach.min((offset.length() as f32).next_up());
        }
    }

    #[inline(never)]
    fn answer(mut self, scope: &Scope) -> Option<Closest> {
        self.settle(scope);
        let Best { offset, found, .. } = self.best.as_ref()?;
        let (distance, triangle) = (offset.length() as f32, found.seen_from(self.point.into()));
        (distance <= self.max).then(|| Closest {
            distance,
            point: (*offset + self.point.into()).rounded(),
            barycentric: triangle.barycentric(*offset),
            front_face: triangle.shows_front(),
            triangle: found.triangle,
        })
    }
}

/// A bit for each triangle that is surely out of reach along the way to its middle. It is cheap, and tight for small ones.
#[inline(always)]
fn out_of_reach<S: Simd>(leaf: &Leaf<S>, Search { point, scale, reach, .. }: &Search) -> u32 {
    let corners @ [a, b, c] = three!(|corner| three!(|axis| (leaf.0[corner][axis] - point[axis]) * *scale));
    let way = three!(|axis| a[axis] + b[axis] + c[axis]);
    let pad = (dot(a, a) + dot(b, b) + dot(c, c)).mul_add(PAD, f32::MIN_POSITIVE);
    wide::span(&corners, way).0.simd_gt(wide::length(way).mul_add(reach * scale, pad)).to_bitmask() as u32
}

/// Bounds each triangle's distance from below and from above.
#[inline(never)]
fn distances<S: Simd>(simd: S, leaf: &Leaf<S>, point: &[f32; 3]) -> (f32x8<S>, f32x8<S>) {
    simd.vectorize(
        #[inline(always)]
        || {
            let (corners, unit, _) = leaf.seen_from(*point, 0.0);
            let edges = wide::edges(&corners);
            let to_edges = wide::nearest_on_edges(&corners, &edges).1.sqrt();
            let area = cross(edges[0], edges[1]);
            let [u, v, w] = three!(|corner| dot(cross(corners[corner], edges[corner]), area));
            // Rounding tilts a sliver's plane, but then its edges are within the pad of all its points.
            let (is_over, (low, high), length) =
                (u.min(v).min(w).simd_ge(0.0), wide::span(&corners, area), wide::length(area));
            let to_plane = low.max(-high) / length;
            let is_fat =
                length.simd_gt((dot(edges[0], edges[0]) + dot(edges[1], edges[1])).mul_add(1.0 / 64.0, PAD * PAD));
            let at_most = (is_over & is_fat).select(to_plane + 16.0 * PAD, to_edges);
            ((is_over.select(to_plane, to_edges) - PAD) * unit, (at_most + PAD) * unit)
        },
    )
}

#[derive(Clone, Copy)]
struct ClosestQuery<S: Simd> {
    search: Search,
    /// What `search.reach` was when the traversal last heard of it.
    told: f32,
    limit: f32,
    leaf: Leaf<S>,
    at_least: f32x8<S>,
}

impl<S: Simd> ClosestQuery<S> {
    #[inline(always)]
    fn narrow(&mut self) {
        let scaled = self.search.reach * self.search.scale;
        (self.told, self.limit) = (self.search.reach, scaled * scaled * (1.0 + PAD) + f32::MIN_POSITIVE);
    }
}

impl<S: Simd> Query<S> for ClosestQuery<S> {
    const CHEAPEST_FIRST: bool = true;

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.limit
    }

    #[inline(always)]
    fn boxes(&self, _: S, Boxes { min, max }: &Boxes<S>) -> Costs<S> {
        let Search { point, scale, .. } = &self.search;
        let gap = three!(|axis| (min[axis].max(point[axis]).min(max[axis]) - point[axis]) * *scale);
        let least = dot(gap, gap);
        Costs { wanted: least.simd_le(self.limit), least }
    }

    #[inline(always)]
    fn read_triangles(&mut self, leaf: &impl Triangles<S>, space: &Space) {
        self.leaf = Leaf::read(leaf, space);
    }

    #[inline(always)]
    fn cull_triangles(&mut self, simd: S, lanes: u32) -> u32 {
        if lanes & !out_of_reach(&self.leaf, &self.search) == 0 {
            return 0;
        }
        let (at_least, at_most) = distances(simd, &self.leaf, &self.search.point);
        self.at_least = at_least;
        if !self.search.is_filtered {
            let is_used = fearless_simd::mask32x8::from_bitmask(simd, lanes.into());
            let reach = f32x8::splat(simd, self.search.reach);
            self.search.reach = (is_used & at_most.simd_lt(reach)).select(at_most, reach).reduce_min();
        }
        at_least.simd_le(self.search.reach).to_bitmask() as u32
    }

    #[inline(always)]
    fn test_exactly(&mut self, _: S, scope: &Scope, lane: usize, triangle: TriangleRef) -> Verdict {
        if self.at_least[lane % 8] <= self.search.reach {
            self.search.settle(scope);
            self.search.waiting = Some((self.leaf.found(lane, triangle), self.at_least[lane % 8]));
        }
        if self.search.reach == self.told {
            return Verdict::Unchanged;
        }
        self.narrow();
        Verdict::Narrowed
    }
}

struct Many<'p> {
    scope: &'p Scope<'p>,
    points: &'p [[f32; 3]],
    answers: &'p mut [Option<Closest>],
    blank: Search,
}

impl Kernel for Many<'_> {
    type Output = ();

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(mut self, simd: S, scope: &Scope<'a>) {
        stream::run_any_number::<S, L, _>(simd, scope, &mut self);
    }
}

impl<S: Simd> Stream<S> for Many<'_> {
    type Query = ClosestQuery<S>;

    #[inline(always)]
    fn len(&self) -> usize {
        self.points.len()
    }

    #[inline(always)]
    fn blank(&self, simd: S) -> Self::Query {
        let at_least = f32x8::splat(simd, 0.0);
        ClosestQuery { search: self.blank, told: 0.0, limit: 0.0, leaf: Leaf::blank(simd), at_least }
    }

    #[inline(always)]
    fn start(&mut self, _: S, number: usize, query: &mut Self::Query) -> bool {
        let (point, max) = (self.points[number], self.blank.max);
        (query.search.point, query.search.reach, query.search.best) = (point, max.next_up(), None);
        query.search.waiting = None;
        query.narrow();
        max >= 0.0 && point.iter().all(|coordinate| coordinate.abs() <= 2.0 * MAX_COORDINATE)
    }

    #[inline(always)]
    fn finish(&mut self, number: usize, query: &Self::Query) {
        self.answers[number] = query.search.answer(self.scope);
    }
}
