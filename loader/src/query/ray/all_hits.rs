//! Rays that pass through some of what they hit.

use bvhcook_format::Placement;
use fearless_simd::Simd;

use super::query::{Collect, Nearest, RayQuery};
use crate::geometry::ray_triangle::sheared_by;
use crate::geometry::seal::{self, NearestEdge};
use crate::geometry::{Hit, Ray, Vector, front_normal};
use crate::query::{Scratch, View};
use crate::traverse::{Kernel, Scope, Tuned};
use crate::traverse::{Verdict, single};

/// Two hits are looked at closely if they are this near, as a share of their coordinates. A near miss always is.
const NEAR: f64 = 1.0 / (1 << 16) as f64;
/// A hit is compared with this many crossings before it.
const LOOK_BACK: usize = 8;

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
    /// Every crossing of a surface, nearest first. One through an edge, a corner or a T-junction is one hit.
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
        let mut kept = 0usize;
        for index in 0..hits.len() {
            let hit = hits[index];
            let mut earlier = (kept.saturating_sub(LOOK_BACK)..kept).rev();
            match earlier.find(|&at| self.is_same_crossing(ray, &hits[at], &hit)) {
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

    /// Whether both hits are on edges, and at one place, to within the seal.
    fn is_same_crossing(&self, ray: &Ray, earlier: &Hit, later: &Hit) -> bool {
        let flags = |hit: &Hit| self.scope().instances.placement(hit.triangle.instance()).map_or(0, |it| it.flags);
        let shift = Placement::origin_shift(flags(earlier)).max(Placement::origin_shift(flags(later)));
        let (origin, direction) = (Vector::from(ray.origin).largest() + f64::from(shift), Vector::from(ray.direction));
        let apart = direction * (f64::from(later.t) - f64::from(earlier.t));
        let is_near = apart.largest() <= NEAR * (origin + (direction * later.t.into()).largest());
        if !(is_near || is_by_edge(earlier) || is_by_edge(later)) {
            return false;
        }
        let placed = [earlier, later].map(|hit| self.corners(hit));
        let [own, other] = placed.map(|corners| sheared_by(ray, corners));
        let offset = seal::offset(origin as f32);
        let (width, edge) = (2.0 * seal::width(&own, offset).max(seal::width(&other, offset)), NearestEdge::of(&own));
        // A ray that grazes a face goes far while it stays within rounding of it.
        let is_level = |corners| apart.dot(front_normal(corners, false).into()).abs() <= 2.0 * f64::from(width);
        if edge.distance > width || NearestEdge::of(&other).distance > width || !placed.into_iter().any(is_level) {
            return false;
        }
        // Side by side, they are one surface with careless winding. One over the other, they are a way in and a way out.
        let [own, other] = placed.map(|corners| corners.map(Vector::from));
        let (from, to) = (own[(edge.across + 1) % 3], own[(edge.across + 2) % 3]);
        let side = |[a, b, c]: [Vector; 3]| (to - from).cross(direction).dot(a + b + c - from * 3.0);
        earlier.front_face == later.front_face || side(own) * side(other) < 0.0
    }
}

fn is_by_edge(hit: &Hit) -> bool {
    let [second, third] = hit.barycentric;
    f64::from((1.0 - second - third).min(second).min(third)) <= NEAR
}
