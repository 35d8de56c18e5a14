//! Rays that pass through some of what they hit.

use fearless_simd::Simd;

use super::query::{Collect, Nearest, RayQuery};
use crate::geometry::{Hit, Ray, Vector};
use crate::query::{Scratch, View};
use crate::traverse::{Kernel, Scope, Tuned};
use crate::traverse::{Verdict, single};

/// Two hits this close, in `t` and to an edge, differ only by rounding.
const ROUNDING: f32 = 1.0 / (1 << 20) as f32;

/// Leaves each hit to a closure, so that one traversal serves every caller.
struct Each<'t>(&'t mut dyn FnMut(Hit) -> Verdict);

impl Collect for Each<'_> {
    type Answer = ();

    const NEAREST: bool = true;

    #[inline(always)]
    fn take<const INTERLEAVED: bool>(&mut self, hit: Hit, counts: bool) -> Verdict {
        if counts { (self.0)(hit) } else { Verdict::Unchanged }
    }

    #[inline(always)]
    fn answer(&self) {}
}

struct Through<'r, 't>(&'r Ray, Each<'t>);

impl Kernel for Through<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(self, simd: S, scope: &Scope<'a>) {
        let mut query = RayQuery::<_, _, false>::new(simd, self.1, scope.filters_hits());
        if query.aim(simd, self.0) {
            single::run::<S, L, _>(simd, scope, &mut query);
        }
    }
}

impl View<'_> {
    /// The nearest hit that `accepts` is true of. It may be asked about hits in any order, and about one twice.
    pub fn raycast_filtered(&self, ray: Ray, mut accepts: impl FnMut(&Hit) -> bool) -> Option<Hit> {
        let mut nearest = Nearest::default();
        self.each_hit(&ray, &mut |hit| nearest.take::<false>(hit, accepts(&hit)));
        nearest.answer()
    }

    /// Every crossing of a surface, nearest first. One through an edge or a corner that triangles share is one hit.
    pub fn all_hits<'s>(&self, ray: Ray, scratch: &'s mut Scratch) -> &'s [Hit] {
        self.all_hits_until(ray, scratch, |_| false)
    }

    /// [`View::all_hits`], up to and with the nearest hit that `stops` is true of: a bullet through glass and leaves.
    ///
    /// `stops` may be asked about hits in any order, and about one twice.
    pub fn all_hits_until<'s>(
        &self,
        ray: Ray,
        scratch: &'s mut Scratch,
        mut stops: impl FnMut(&Hit) -> bool,
    ) -> &'s [Hit] {
        let (hits, mut last) = (&mut scratch.hits, Nearest::default());
        hits.clear();
        self.each_hit(&ray, &mut |hit| {
            hits.push(hit);
            last.take::<false>(hit, stops(&hit))
        });
        self.order_crossings(&ray, hits, last.answer());
        hits
    }

    #[inline(never)]
    fn each_hit(&self, ray: &Ray, take: &mut dyn FnMut(Hit) -> Verdict) {
        self.run(Through(ray, Each(take)));
    }

    fn order_crossings(&self, ray: &Ray, hits: &mut alloc::vec::Vec<Hit>, last: Option<Hit>) {
        let order = |a: &Hit, b: &Hit| a.t.total_cmp(&b.t).then(a.triangle.key().cmp(&b.triangle.key()));
        hits.retain(|hit| last.is_none_or(|last| order(hit, &last).is_le()));
        hits.sort_unstable_by(order);
        hits.dedup();
        let mut kept = 0;
        for index in 0..hits.len() {
            let hit = hits[index];
            let is_level = |earlier: &Hit| hit.t - earlier.t <= ROUNDING * hit.t.abs();
            let twin = |_| {
                (0..kept)
                    .rev()
                    .take_while(|&at| is_level(&hits[at]))
                    .find(|&at| self.is_same_crossing(ray, &hits[at], &hit))
            };
            match corner_across(&hit).and_then(twin) {
                None => (hits[kept], kept) = (hit, kept + 1),
                Some(twin) if last == Some(hit) => {
                    hits[twin..kept].rotate_left(1);
                    hits[kept - 1] = hit;
                }
                Some(_) => {}
            }
        }
        hits.truncate(kept);
    }

    /// For two hits at one `t`, of which `later` is on an edge.
    fn is_same_crossing(&self, ray: &Ray, earlier: &Hit, later: &Hit) -> bool {
        let Some(across) = corner_across(earlier) else { return false };
        if earlier.front_face == later.front_face {
            return true;
        }
        // Side by side, they are one surface with careless winding. One over the other, they are a way in and a way out.
        let [own, other] = [earlier, later].map(|hit| self.corners(hit).map(Vector::from));
        let (from, to) = (own[(across + 1) % 3], own[(across + 2) % 3]);
        let side = |corners: [Vector; 3]| {
            (to - from).cross(ray.direction.into()).dot(corners[0] + corners[1] + corners[2] - from * 3.0)
        };
        side(own) * side(other) < 0.0
    }
}

/// The corner that faces the edge which a hit is on.
fn corner_across(hit: &Hit) -> Option<usize> {
    let [second, third] = hit.barycentric;
    [1.0 - second - third, second, third].iter().position(|&weight| weight <= ROUNDING)
}
