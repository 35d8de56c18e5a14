//! Decides which triangle stops a shape.
//!
//! The shape is eroded until it is clear of everything, and that thin shape is swept. It passes over seams and buried
//! sides without seeing them, and it can never be deeper than it was eroded. The whole shape then stops where it touches
//! the triangle that the thin one meets first.
//!
//! Most shapes start no deeper than the allowance, and take one traversal. If that finds one deeper, it turns to
//! measuring how deep, and a second does the sweep.

use super::SweepHit;
use crate::View;
use crate::geometry::convex::{ConvexShape, Deepest, Impact};
use crate::geometry::probe::{Path, Probe};
use crate::geometry::wide::Found;
use crate::geometry::{Triangle, Vector};

/// How deep rounding may leave a shape that rests on a surface, beside its largest coordinate.
const ALLOWANCE: f64 = 1.0 / (1 << 21) as f64;
/// A shape that starts deeper is steered out by this angle, so that the rounding of its direction takes it no further in.
const LIFT: f64 = 1.0 / (1 << 22) as f64;

/// The allowance, and the largest coordinate that it comes from.
fn allowance(shape: &ConvexShape) -> (f64, f64) {
    let largest = shape.center.largest() + shape.half_width();
    ((largest * ALLOWANCE).min(shape.half_width() / 8.0), largest)
}

/// Where the whole shape stops.
#[derive(Clone, Copy)]
pub struct Stop {
    /// In lengths of the direction.
    pub t: f32,
    pub travel: Vector,
    pub normal: Vector,
    /// The shape is no deeper in the triangle than this.
    erosion: f64,
    pub found: Found,
}

pub struct Search<'s> {
    view: &'s View<'s>,
    shape: &'s ConvexShape<'s>,
    pub(super) path: Path<'s>,
    /// The direction, at unit length.
    heading: Vector,
    length: f64,
    max: f32,
    /// The shape, less `ceiling`.
    thin: ConvexShape<'s>,
    ceiling: f64,
    /// The part of the ceiling that is for rounding. It grows for a triangle with a coordinate beyond `largest`.
    rounding: f64,
    largest: f64,
    /// In the first traversal: what the shape starts too deep in, with the greatest size of each coordinate.
    start: Option<(Deepest, Vector)>,
    /// What the thin shape meets first, and whether the whole one may touch that at the start.
    best: Option<(Impact, Found, bool)>,
}

impl<'s> Search<'s> {
    /// Sweeps a shape that may sink by the allowance, or by `tolerance` if that is more.
    pub fn run(view: &View, shape: &ConvexShape, direction: Vector, max: f32, tolerance: f64) -> Option<Stop> {
        let (length, max, (allowance, largest)) =
            (direction.length(), if max > f32::MAX { f32::MAX } else { max }, allowance(shape));
        if !(length > 0.0 && length.is_finite() && max >= 0.0) {
            return None;
        }
        let (heading, limit) = (direction * length.recip(), f64::from(max.next_up()) * length);
        let (probe, ceiling) = (Probe::new(shape), allowance.max(tolerance));
        let too_deep = ceiling - allowance / 2.0;
        let mut search = Search {
            view,
            shape,
            path: Path::new(probe, heading, too_deep, limit),
            heading,
            length,
            max,
            thin: shape.eroded(ceiling),
            ceiling,
            rounding: allowance,
            largest: 2.0 * largest,
            start: Some((Deepest::new(shape, too_deep), Vector::ZERO)),
            best: None,
        };
        search.traverse(view);
        let Some((Deepest { best: Some((deepest, _)), above, .. }, coordinates)) = search.start.take() else {
            return search.stop(true);
        };
        // A tilted floor is flat only to the rounding of its corners.
        let roughness = deepest.normal.abs().dot(coordinates) * (ALLOWANCE / 4.0);
        search.ceiling = ceiling.max(above + roughness.min(shape.half_width() / 8.0));
        (search.thin, search.heading, search.best) =
            (shape.eroded(search.ceiling), heading + deepest.normal * LIFT, None);
        search.path = Path::new(probe, search.heading, search.ceiling.min(shape.half_width()), limit);
        search.traverse(view);
        search.stop(search.ceiling == ceiling)
    }

    /// Returns whether the path has changed. The shape does not start in the triangle unless `may_touch`.
    #[inline(never)]
    pub(super) fn consider(&mut self, found: &Found, may_touch: bool, may_be_deep: bool) -> bool {
        let triangle = &found.seen_from(self.shape.center);
        if self.view.culls(found.triangle, triangle.shows_front()) {
            return false;
        }
        if let Some((deepest, coordinates)) = &mut self.start {
            if may_be_deep
                && self.shape.may_be_in(triangle, deepest.least)
                && deepest.offer(self.shape, triangle, found.triangle.key())
            {
                *coordinates = found.coordinates().max(self.shape.center.abs()) + Vector([self.shape.size(); 3]);
                self.path.stop(deepest.least.min(self.shape.half_width()));
                return true;
            }
            if deepest.best.is_some() {
                return false;
            }
        }
        let Some(impact) = self.cast_thin(triangle, found.coordinates().largest()) else { return false };
        let rank = |impact: &Impact, found: &Found| (impact.distance as f32, !impact.is_face, found.triangle.key());
        let is_reached = |distance: f64| (distance / self.length) as f32 <= self.max;
        let is_best = self.best.is_none_or(|(best, own, _)| rank(&impact, found) < rank(&best, &own))
            && (is_reached(impact.distance) || is_reached(self.cast_whole(triangle, &impact, may_touch).0));
        if is_best {
            self.best = Some((impact, *found, may_touch));
            self.path.end_at(impact.distance);
        }
        is_best
    }

    #[inline]
    fn cast_thin(&self, triangle: &Triangle, largest: f64) -> Option<Impact> {
        let limit = self.path.limits[1].into();
        if largest <= self.largest {
            return self.thin.cast(triangle, self.heading, limit);
        }
        let more = (self.rounding * (largest / self.largest)).min(self.shape.half_width() / 8.0) - self.rounding;
        self.thin.eroded(more.max(0.0)).cast(triangle, self.heading, limit)
    }

    /// How far the whole shape gets, and its normal there if it has one of its own.
    #[inline]
    fn cast_whole(&self, triangle: &Triangle, thin: &Impact, may_touch: bool) -> (f64, Option<Vector>) {
        if may_touch && let Some(start) = self.shape.penetration(triangle, 0.0) {
            return (0.0, Some(start.normal));
        }
        let whole = self.shape.cast(triangle, self.heading, thin.distance);
        whole.map_or((thin.distance, None), |whole| (whole.distance, Some(whole.normal)))
    }

    fn stop(&self, starts_shallow: bool) -> Option<Stop> {
        let (thin, found, may_touch) = self.best?;
        let (distance, own) = self.cast_whole(&found.seen_from(self.shape.center), &thin, may_touch);
        // The thin shape's normal is never a seam's. Around a real edge, though, it turns as the shape goes on.
        let is_better =
            |own: &Vector| starts_shallow && self.shape.radius > 0.0 && !thin.is_face && own.dot(self.heading) < 0.0;
        let (t, normal) = ((distance / self.length) as f32 + 0.0, own.filter(is_better).unwrap_or(thin.normal));
        let erosion = if distance > 0.0 { 0.0 } else { self.ceiling };
        Some(Stop { t, travel: self.heading * distance, normal, erosion, found })
    }
}

impl Stop {
    pub fn hit(&self, shape: &ConvexShape) -> SweepHit {
        let place = shape.center + self.travel;
        let triangle = self.found.seen_from(place);
        let point = shape.eroded(self.erosion).contact_point(&triangle, self.normal);
        SweepHit {
            t: self.t,
            point: (point + place).rounded(),
            normal: self.normal.rounded(),
            barycentric: triangle.barycentric(point),
            front_face: triangle.seen_from(-self.travel).shows_front(),
            triangle: self.found.triangle,
        }
    }
}
