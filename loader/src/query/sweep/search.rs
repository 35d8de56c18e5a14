//! Decides which triangle stops a shape.
//!
//! A triangle stops it only if going on would take it deeper by more than rounding, so a shape at rest slides freely.
//! One that starts sunk into a surface would still be caught by the seams ahead. So the first traversal, once it finds the
//! shape touching anything, looks only for the deepest triangle. Unless that one stops the shape, a second traversal knows
//! how far it is sunk, and lets it pass each seam that it would go no deeper into.

use super::{Sweep, SweepHit};
use crate::View;
use crate::geometry::wide::Found;
use crate::geometry::{Core, Solid, Touch, Triangle, Vector};
use crate::query::seam::{CLEAR_ANGLE, Site};

#[derive(Clone, Copy, Default)]
pub struct Search {
    pub solid: Solid,
    /// The direction, at unit length.
    pub heading: Vector,
    pub length: f64,
    /// No greater `t` matters.
    pub max: f32,
    /// In a second traversal, the depth that the first found.
    sunk: Option<f64>,
    /// In a first traversal, `best` is touched at the start, and may not stop the shape.
    starts_touching: bool,
    best: Option<Candidate>,
}

#[derive(Clone, Copy)]
struct Candidate {
    t: f32,
    distance: f64,
    touch: Touch,
    found: Found,
}

impl Candidate {
    fn rank(&self) -> (f32, f64, bool, u32) {
        (self.t, -self.touch.depth, !self.touch.is_face, self.found.triangle.id)
    }
}

/// What a traversal came to.
pub enum Outcome {
    Answer(Option<SweepHit>),
    /// The shape starts this deep, and needs a second traversal.
    Sunk(f64),
}

impl Search {
    /// `None` for a sweep that can hit nothing.
    pub fn new(sweep: &Sweep, sunk: Option<f64>) -> Option<Self> {
        let direction = Vector::from(sweep.direction);
        let (solid, heading, length) = (Solid::new(&sweep.shape)?, direction.unit()?, direction.length());
        let search = Self { solid, heading, length, max: sweep.max.min(f32::MAX), sunk, ..Self::default() };
        (length.is_finite() && sweep.max >= 0.0).then_some(search)
    }

    /// How much of its radius the shape could lose, and still touch every triangle that matters.
    pub fn spare_radius(&self) -> f64 {
        self.best.as_ref().map_or(0.0, |best| best.touch.depth.min(self.solid.radius))
    }

    /// Whether a capsule starts with its segment through a surface. Only what the segment would meet can then stop it.
    pub fn is_skewered(&self) -> bool {
        self.solid.core == Core::Segment && self.sunk.is_some_and(|sunk| sunk > self.solid.radius)
    }

    /// Returns whether the triangle is the best so far. It is not touched at the start unless `may_touch`.
    #[inline(never)]
    pub fn consider(&mut self, view: &View, found: &Found, may_touch: bool) -> bool {
        let triangle = found.seen_from(self.solid.center);
        if view.culls(found.triangle, triangle.shows_front()) {
            return false;
        }
        let at_start = may_touch.then(|| self.solid.touch(&triangle)).flatten();
        let is_sounding = self.sunk.is_none() && at_start.is_some();
        let (distance, touch) = match at_start {
            Some(touch) => (0.0, touch),
            None if self.starts_touching => return false,
            None => match self.solid.cast(&triangle, self.heading) {
                Some(meeting) => meeting,
                None => return false,
            },
        };
        let candidate = Candidate { t: (distance / self.length) as f32 + 0.0, distance, touch, found: *found };
        let is_best = (is_sounding && !self.starts_touching)
            || (candidate.t <= self.max && self.best.is_none_or(|best| candidate.rank() < best.rank()));
        if !(is_best && (is_sounding || self.is_stopped(view, &triangle, &candidate))) {
            return false;
        }
        (self.best, self.max, self.starts_touching) = (Some(candidate), candidate.t, is_sounding);
        true
    }

    fn is_stopped(&self, view: &View, triangle: &Triangle, candidate @ Candidate { touch, .. }: &Candidate) -> bool {
        let radius = self.solid.radius;
        let misses_core = || touch.depth < radius && !self.solid.sinks_past(triangle, self.heading, radius);
        let is_harmless = |sunk| touch.normal.dot(self.heading) > -CLEAR_ANGLE || self.is_seam(view, candidate, sunk);
        // A box is deeper in a floor than in any one small triangle of it, so it asks the floor here.
        let is_under_cover = |sunk| {
            let solid = self.solid_at(candidate);
            let depth = || Site::new(&solid, &candidate.found, *touch).depth_under_covers(view, sunk);
            solid.core == Core::Box && depth().is_some_and(|depth| !self.sinks_past(triangle, touch, depth))
        };
        let is_shallow = |sunk| (sunk > touch.depth && !self.sinks_past(triangle, touch, sunk)) || is_under_cover(sunk);
        let is_passed = |sunk| (self.is_skewered() && misses_core()) || (is_shallow(sunk) && is_harmless(sunk));
        self.enters(triangle, touch) && !self.sunk.is_some_and(is_passed)
    }

    fn enters(&self, triangle: &Triangle, touch: &Touch) -> bool {
        let approach = -touch.normal.dot(self.heading);
        let is_plain = self.solid.core != Core::Box && touch.is_face && approach > CLEAR_ANGLE;
        approach > 0.0 && (is_plain || (!self.skims(triangle) && self.sinks_past(triangle, touch, touch.depth)))
    }

    /// Whether the shape runs along the triangle's plane and is not in it. With no radius, it would meet the edges.
    fn skims(&self, triangle: &Triangle) -> bool {
        triangle.area.dot(self.heading) == 0.0 && self.solid.plane_touch(triangle).is_some_and(|face| face.depth == 0.0)
    }

    /// Whether going on takes the shape deeper than `depth` by more than rounding.
    fn sinks_past(&self, triangle: &Triangle, touch: &Touch, depth: f64) -> bool {
        let (depth, approach) = (depth + self.solid.give(triangle), touch.normal.dot(self.heading));
        // A round solid's core passes the point that it touches this much nearer, at least.
        let gain = (self.solid.radius - touch.depth).max(0.0) * approach * approach / 2.0;
        touch.depth + gain > depth || self.solid.sinks_past(triangle, self.heading, depth)
    }

    fn solid_at(&self, candidate: &Candidate) -> Solid {
        Solid { center: self.solid.center + self.heading * candidate.distance, ..self.solid }
    }

    fn is_seam(&self, view: &View, candidate: &Candidate, sunk: f64) -> bool {
        let solid = self.solid_at(candidate);
        let site = Site::new(&solid, &candidate.found, candidate.touch);
        let overtakes = |other: &Triangle| site.is_overtaken_by(other);
        // A core that is in a floor of blocks meets their sides below the seam.
        let reach = (sunk - solid.radius).max(0.0);
        (!site.touch.is_face && site.any_neighbour(view, 0.0, overtakes, |_, _| true))
            || site.any_neighbour(view, reach, overtakes, |_, other| site.is_buried_by(other))
    }

    #[inline(never)]
    pub fn outcome(&self, view: &View) -> Outcome {
        let Some(best) = &self.best else { return Outcome::Answer(None) };
        let (solid, mut touch) = (self.solid_at(best), best.touch);
        let is_held = || self.enters(&best.found.seen_from(solid.center), &best.touch);
        let is_through = self.starts_touching && touch.depth > solid.radius;
        if self.starts_touching && !is_through && !is_held() {
            return Outcome::Sunk(touch.depth);
        }
        let site = Site::new(&solid, &best.found, touch);
        let (triangle, is_faced) = (&site.triangle, |normal: Vector| normal.dot(self.heading) < -CLEAR_ANGLE);
        // A core that is through a surface may be nearer to a seam, or to the side of a block, than to its way out.
        if is_through {
            let reach = if touch.is_face { touch.depth - solid.radius } else { 0.0 };
            let own = || solid.plane_touch(triangle).filter(|own| is_faced(own.normal));
            let surface = || match touch.is_face {
                true => site.cover(view, reach, is_faced),
                false => own().and_then(|own| match site.is_overlooked(view, own.normal) {
                    true => site.cover(view, reach, is_faced),
                    false => Some(own),
                }),
            };
            match site.depth_under_covers(view, reach) {
                Some(depth) => match surface() {
                    Some(surface) => touch = surface,
                    None => return Outcome::Sunk(depth.max(touch.depth)),
                },
                None if is_held() => {}
                None => return Outcome::Sunk(touch.depth),
            }
        }
        let is_all_but_flat =
            || solid.plane_touch(triangle).is_some_and(|face| face.depth <= touch.depth + 4.0 * site.slop);
        if !touch.is_face && (self.sunk.is_some() || is_all_but_flat()) {
            touch = site.surface(view, |normal| normal.dot(self.heading) < 0.0).unwrap_or(touch);
        }
        if solid.core == Core::Box {
            touch = site.cover(view, self.sunk.unwrap_or(best.touch.depth), is_faced).unwrap_or(touch);
        }
        Outcome::Answer(Some(SweepHit {
            t: best.t,
            point: (site.point + solid.center).rounded(),
            normal: touch.normal.rounded(),
            barycentric: triangle.barycentric(site.point),
            front_face: best.found.seen_from(self.solid.center).shows_front(),
            triangle: best.found.triangle,
        }))
    }
}
