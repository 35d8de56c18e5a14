//! A ray as a [`Query`], and the ways to collect its hits.

use core::hint::select_unpredictable;

use bvhcook_format::lanes::{highest, point};
use bvhcook_format::{Children, MAX_COORDINATE, Piece, Placement, Triangles};
use fearless_simd::prelude::*;

use super::crossing::{Crossings, Screened};
use super::slabs::Slabs;
use super::{Hit, Ray};
use crate::walk::{Boxes, Costs, Query, Space, Verdict};
use crate::{Cull, TriangleRef, View};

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
    fn glimpse(&mut self, _is_hit: bool) {}

    /// Whether a glimpse was enough.
    #[inline(always)]
    fn is_finished(&self) -> bool {
        false
    }

    fn answer(&self) -> Self::Answer;

    /// Forgets the hits, for the next ray of a batch.
    #[inline(always)]
    fn clear(&mut self)
    where
        Self: Default,
    {
        *self = Self::default();
    }
}

/// A place for hits that lose, and the best so far.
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
        let wins = counts & ((hit.t < best.t) | (hit.triangle.id < best.triangle.id));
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

#[derive(Default)]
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
    fn glimpse(&mut self, is_hit: bool) {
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
#[repr(C, align(64))]
pub struct RayQuery<S: Simd, C, const INTERLEAVED: bool> {
    slabs: Slabs<S>,
    crossings: Crossings<S>,
    min: f32,
    max: f32,
    cull: Cull,
    pub collector: C,
}

impl<S: Simd, C, const INTERLEAVED: bool> RayQuery<S, C, INTERLEAVED> {
    /// A query without a ray.
    #[inline(always)]
    pub fn new(simd: S, collector: C, cull: Cull) -> Self {
        Self { slabs: Slabs::new(simd), crossings: Crossings::new(simd), min: 0.0, max: 0.0, cull, collector }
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
        self.slabs.aim(origin, direction, length[0], ray);
        self.crossings.aim(ray, direction / length[0], direction.abs().simd_eq(length));
        true
    }
}

impl<S: Simd, C: Collect, const INTERLEAVED: bool> Query<S> for RayQuery<S, C, INTERLEAVED> {
    const CHEAPEST_FIRST: bool = C::NEAREST;
    const IS_THIN: bool = true;

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.slabs.end()
    }

    #[inline(always)]
    fn boxes(&self, _: S, boxes: &Boxes<S>) -> Costs<S> {
        self.slabs.boxes(boxes)
    }

    #[inline(always)]
    fn enter(&mut self, simd: S, placement: &Placement, piece: &Piece) {
        self.slabs.enter(simd, placement, piece);
    }

    #[inline(always)]
    fn children(&self, _: S, node: &impl Children<S>, _: &Space) -> Costs<S> {
        self.slabs.children(node)
    }

    #[inline(always)]
    fn screen(&mut self, _: S, leaf: &impl Triangles<S>, space: &Space) -> u32 {
        let Screened { may_hit, must_hit } = self.crossings.screen(leaf, space, [self.min, self.max]);
        self.collector.glimpse((must_hit & leaf.lanes() != 0) & (self.cull == Cull::None));
        select_unpredictable(self.collector.is_finished(), 0, may_hit)
    }

    #[inline(always)]
    fn is_finished(&self) -> bool {
        self.collector.is_finished()
    }

    #[inline(always)]
    fn confirm(&mut self, _: S, view: &View, lane: usize, triangle: TriangleRef) -> Verdict {
        let (hit, crosses) = self.crossings.confirm::<INTERLEAVED>(lane, triangle);
        let mut counts = crosses & (self.min <= hit.t) & (hit.t <= self.max);
        if self.cull != Cull::None {
            rarely();
            counts &= !self.cull.drops(view, triangle.id, hit.front_face);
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
            self.slabs.end_at(self.max);
        }
        verdict
    }
}

/// Marks a branch as unlikely. `core::hint::cold_path` is newer than this crate's minimum Rust version.
#[cold]
#[inline]
fn rarely() {}
