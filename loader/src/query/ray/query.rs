//! A ray as a [`Query`], and the ways to collect its hits.

use core::hint::select_unpredictable;

use bvhcook_format::{Children, MAX_COORDINATE, Piece, Placement, Triangles};
use fearless_simd::prelude::*;

use crate::geometry::lanes::{highest, point};
use crate::geometry::ray_triangle::{Culled, RayTriangle};
use crate::geometry::seal;
use crate::geometry::{Boxes, Costs, Hit, Ray, RayBox, Space, TriangleRef};
use crate::traverse::{Query, Scope, Verdict};

/// What a ray does with its hits.
pub trait Collect {
    type Answer;

    /// Whether it wants only the nearest.
    const NEAREST: bool;

    /// Is offered a hit that `counts` if it is real and within the ray's range. No one can predict that, so the
    /// common collectors do not branch on it. [`Verdict::Narrowed`] ends the range at the hit.
    fn take<const INTERLEAVED: bool>(&mut self, hit: Hit, counts: bool) -> Verdict;

    /// Is told whether a leaf is sure to have a hit that counts, before any of its hits is worked out.
    #[inline(always)]
    fn take_early(&mut self, _is_hit: bool) {}

    /// Whether [`Collect::take_early`] has given it its answer.
    #[inline(always)]
    fn is_finished(&self) -> bool {
        false
    }

    fn answer(&self) -> Self::Answer;

    /// Forgets the hits, for the next ray of a stream.
    #[inline(always)]
    fn clear(&mut self)
    where
        Self: Default,
    {
        *self = Self::default();
    }
}

/// A place for hits that lose, and the best so far.
#[derive(Clone, Copy)]
pub struct Nearest([Hit; 2]);

impl Nearest {
    const NOTHING: Hit =
        Hit { t: f32::INFINITY, barycentric: [0.0; 2], front_face: false, triangle: TriangleRef::NONE };
}

impl Default for Nearest {
    #[inline(always)]
    fn default() -> Self {
        Self([Self::NOTHING; 2])
    }
}

impl Collect for Nearest {
    type Answer = Option<Hit>;

    const NEAREST: bool = true;

    #[inline(always)]
    fn take<const INTERLEAVED: bool>(&mut self, hit: Hit, counts: bool) -> Verdict {
        let best = &self.0[1];
        let wins = counts & ((hit.t < best.t) | (hit.triangle.key() < best.triangle.key()));
        if INTERLEAVED {
            self.0[usize::from(wins)] = hit;
        } else if wins {
            self.0[1] = hit;
        }
        select_unpredictable(wins, Verdict::Narrowed, Verdict::Unchanged)
    }

    #[inline(always)]
    fn answer(&self) -> Option<Hit> {
        self.0[1].if_real()
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.0[1].triangle.id = TriangleRef::NONE.id;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Any(bool);

impl Collect for Any {
    type Answer = bool;

    const NEAREST: bool = false;

    #[inline(always)]
    fn take<const INTERLEAVED: bool>(&mut self, _: Hit, counts: bool) -> Verdict {
        self.0 = counts;
        select_unpredictable(counts, Verdict::Finished, Verdict::Unchanged)
    }

    #[inline(always)]
    fn take_early(&mut self, is_hit: bool) {
        self.0 = is_hit;
    }

    #[inline(always)]
    fn is_finished(&self) -> bool {
        self.0
    }

    #[inline(always)]
    fn answer(&self) -> bool {
        self.0
    }
}

/// Among others, an `INTERLEAVED` query is slowed by any branch that it cannot predict. Alone, it gains from one: the
/// CPU runs on to the next cache miss while the hit is still being worked out.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct RayQuery<S: Simd, C, const INTERLEAVED: bool> {
    ray_box: RayBox<S>,
    ray_triangle: RayTriangle<S>,
    min: f32,
    max: f32,
    /// See [`Scope::filters_hits`].
    is_filtered: bool,
    /// Its number in its window of a batch.
    pub number: u16,
    pub collector: C,
}

impl<S: Simd, C, const INTERLEAVED: bool> RayQuery<S, C, INTERLEAVED> {
    /// A query without a ray.
    #[inline(always)]
    pub fn new(simd: S, collector: C, is_filtered: bool) -> Self {
        Self {
            ray_box: RayBox::new(simd),
            ray_triangle: RayTriangle::new(simd),
            min: 0.0,
            max: 0.0,
            is_filtered,
            number: 0,
            collector,
        }
    }

    /// Returns false for a ray that can hit nothing.
    #[inline(always)]
    pub fn aim(&mut self, simd: S, ray: &Ray) -> bool {
        let [origin, direction] = bytemuck::cast_ref::<_, [[u32; 4]; 2]>(ray);
        let (origin, direction) = (point(simd, origin), point(simd, direction));
        let in_range = origin.abs().simd_le(2.0 * MAX_COORDINATE) & direction.abs().simd_le(f32::MAX);
        let length = highest(direction.abs());
        if !(in_range.all_true() && length[0] > 0.0 && ray.min <= ray.max) {
            return false;
        }
        (self.min, self.max) = (ray.min.max(f32::MIN), ray.max.min(f32::MAX));
        self.ray_box.aim(origin, direction, length[0], ray);
        let offset = seal::offset(highest(origin.abs())[0]);
        self.ray_triangle.aim(
            ray,
            direction / length[0],
            direction.abs().simd_eq(length),
            length[0],
            [self.min, self.max],
            offset,
        );
        true
    }
}

impl<S: Simd, C: Collect, const INTERLEAVED: bool> Query<S> for RayQuery<S, C, INTERLEAVED> {
    const CHEAPEST_FIRST: bool = C::NEAREST;
    const IS_THIN: bool = true;

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.ray_box.end()
    }

    #[inline(always)]
    fn boxes(&self, _: S, boxes: &Boxes<S>) -> Costs<S> {
        self.ray_box.boxes(boxes)
    }

    #[inline(always)]
    fn enter(&mut self, simd: S, placement: &Placement, piece: &Piece) {
        self.ray_box.enter(simd, placement, piece);
        self.ray_triangle.enter(placement);
    }

    #[inline(always)]
    fn children(&self, _: S, node: &impl Children<S>, _: &Space) -> Costs<S> {
        self.ray_box.children(node)
    }

    #[inline(always)]
    fn read_triangles(&mut self, leaf: &impl Triangles<S>, space: &Space) {
        self.ray_triangle.read_triangles(leaf, space);
    }

    #[inline(always)]
    fn cull_triangles(&mut self, _: S, lanes: u32) -> u32 {
        let Culled { may_hit, must_hit } = self.ray_triangle.cull_triangles();
        self.collector.take_early((must_hit & lanes != 0) & !self.is_filtered);
        select_unpredictable(self.collector.is_finished(), 0, may_hit)
    }

    #[inline(always)]
    fn is_finished(&self) -> bool {
        self.collector.is_finished()
    }

    #[inline(always)]
    fn test_exactly(&mut self, _: S, scope: &Scope, lane: usize, triangle: TriangleRef) -> Verdict {
        let (mut hit, mut crosses) = self.ray_triangle.test_exactly::<INTERLEAVED>(lane, triangle);
        if !crosses {
            rarely();
            crosses =
                scope.is_sealed(triangle.instance()) && self.ray_triangle.seal::<INTERLEAVED>(lane, self.min, &mut hit);
        }
        let mut counts = crosses & (self.min <= hit.t) & (hit.t <= self.max);
        if self.is_filtered {
            rarely();
            counts = counts && !scope.drops_hit(self.number.into(), hit);
        }
        if !INTERLEAVED && !counts {
            return Verdict::Unchanged;
        }
        let verdict = self.collector.take::<INTERLEAVED>(hit, counts);
        if !INTERLEAVED && verdict != Verdict::Narrowed {
            rarely();
            return verdict;
        }
        if C::NEAREST {
            let max = select_unpredictable(verdict == Verdict::Narrowed, hit.t.to_bits(), self.max.to_bits());
            self.max = f32::from_bits(max);
            self.ray_box.end_at(self.max);
            self.ray_triangle.end_at(self.max);
        }
        verdict
    }
}

/// Marks a branch as unlikely. `core::hint::cold_path` is newer than this crate's minimum Rust version.
#[cold]
#[inline]
fn rarely() {}
