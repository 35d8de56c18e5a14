//! Decides which triangle stops a shape.
//!
//! The shape is eroded until it is clear of everything, and that thin shape is swept. It passes over seams and buried
//! sides without seeing them, and it can never be deeper than it was eroded. The whole shape then stops where it touches
//! the triangle that the thin one meets first.
//!
//! Most shapes start no deeper than the allowance, and take one traversal. If that finds one deeper, it turns to
//! measuring how deep, and a second does the sweep.

use super::SweepHit;
use super::deepest::Deepest;
use crate::View;
use crate::geometry::convex::{ConvexShape, Impact};
use crate::geometry::lanes::each;
use crate::geometry::probe::{Clear, Path, Probe};
use crate::geometry::vector::{higher, lower};
use crate::geometry::wide::Found;
use crate::geometry::{Triangle, Vector};

/// How deep rounding may leave a shape that rests on a surface, beside its largest coordinate.
const ALLOWANCE: f64 = 1.0 / (1 << 21) as f64;
/// A shape that starts deeper is steered out by this angle, so that the rounding of its direction takes it no further in.
const LIFT: f64 = 1.0 / (1 << 22) as f64;

/// The allowance, and the largest coordinate that it comes from.
fn allowance(shape: &ConvexShape) -> (f64, f64) {
    let largest = shape.center.largest() + shape.half_width();
    (lower(largest * ALLOWANCE, shape.half_width() / 8.0), largest)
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
    pub(super) heading: Vector,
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
    #[inline(always)]
    fn new(
        view: &'s View,
        shape: &'s ConvexShape,
        heading: Vector,
        (length, max, limit): (f64, f32, f64),
        tolerance: f64,
    ) -> Self {
        let (allowance, largest) = allowance(shape);
        let ceiling = higher(tolerance, allowance);
        let too_deep = ceiling - allowance / 2.0;
        Search {
            view,
            shape,
            path: Path::new(Probe::new(shape), heading, too_deep, limit),
            heading,
            length,
            max,
            thin: shape.eroded(ceiling),
            ceiling,
            rounding: allowance,
            largest: 2.0 * largest,
            start: Some((Deepest::new(shape, too_deep), Vector::ZERO)),
            best: None,
        }
    }

    /// The shape's erosion depth, if that is more than about `tolerance`.
    pub fn depth(view: &View, shape: &ConvexShape, tolerance: f64) -> Option<f64> {
        let mut search = Search::new(view, shape, Vector::ZERO, (1.0, 0.0, 0.0), tolerance);
        search.traverse(view);
        search.start.and_then(|(deepest, _)| deepest.best).map(|(deepest, _)| deepest.erosion)
    }

    /// Sweeps a shape that may sink by the allowance, or by `tolerance` if that is more.
    pub fn run(view: &View, shape: &ConvexShape, direction: Vector, max: f32, tolerance: f64) -> Option<Stop> {
        let (length, max) = (direction.length(), if max > f32::MAX { f32::MAX } else { max });
        if !(length > 0.0 && length.is_finite() && max >= 0.0) {
            return None;
        }
        let (heading, limit) = (direction * length.recip(), f64::from(max.next_up()) * length);
        let mut search = Search::new(view, shape, heading, (length, max, limit), tolerance);
        let ceiling = search.ceiling;
        search.traverse(view);
        let Some((Deepest { best: Some((deepest, _)), above, .. }, coordinates)) = search.start.take() else {
            return search.stop(true);
        };
        // A tilted floor is flat only to the rounding of its corners.
        let roughness = deepest.normal.abs().dot(coordinates) * (ALLOWANCE / 4.0);
        search.ceiling = ceiling.max(above + roughness.min(shape.half_width() / 8.0));
        (search.thin, search.heading, search.best) =
            (shape.eroded(search.ceiling), (heading + deepest.normal * LIFT).unit()?, None);
        search.path.restart(search.heading, search.ceiling.min(shape.half_width()), limit);
        search.traverse(view);
        search.stop(search.ceiling == ceiling)
    }

    /// The whole shape, and the thinnest that meets every triangle that matters.
    #[inline]
    pub(super) fn shapes(&self) -> [&ConvexShape<'s>; 2] {
        [self.shape, if self.start.is_some() { self.shape } else { &self.thin }]
    }

    /// Takes some triangles of a leaf, the nearest first: that often leaves nothing to do for the others.
    #[inline(never)]
    pub(super) fn consider_leaf(&mut self, mut lanes: u32, [whole, thin]: &Clear, found: &dyn Fn(usize) -> Found) {
        while let Some(key) = each::<8>(lanes.into()).map(|lane| thin[lane].to_bits() & !7 | lane as u32).min() {
            let lane = key as usize % 8;
            lanes &= !(1 << lane);
            if whole[lane] <= self.path.limits[0] && thin[lane] <= self.path.limits[1] {
                self.consider(&found(lane), whole[lane] <= 0.0, thin[lane] <= 0.0);
            }
        }
    }

    /// The shape does not start in the triangle unless `may_touch`.
    #[inline]
    fn consider(&mut self, found: &Found, may_touch: bool, may_be_deep: bool) {
        let triangle = &found.seen_from(self.shape.center);
        if self.view.culls(found.triangle, triangle.shows_front()) {
            return;
        }
        if let Some((deepest, coordinates)) = &mut self.start {
            if may_be_deep
                && self.shape.may_be_in(triangle, deepest.least)
                && deepest.offer(self.shape, triangle, found.triangle.key())
            {
                *coordinates = found.coordinates().max(self.shape.center.abs()) + Vector([self.shape.size(); 3]);
                self.path.restart(Vector::ZERO, deepest.least.min(self.shape.half_width()), 0.0);
            }
            if deepest.best.is_some() || self.heading == Vector::ZERO {
                return;
            }
        }
        let Some(impact) = self.cast_thin(triangle, found) else { return };
        let rank = |impact: &Impact, found: &Found| (impact.distance as f32, !impact.is_face, found.triangle.key());
        let is_reached = |distance: f64| (distance / self.length) as f32 <= self.max;
        let is_best = self.best.is_none_or(|(best, own, _)| rank(&impact, found) < rank(&best, &own))
            && (is_reached(impact.distance) || is_reached(self.cast_whole(triangle, &impact, may_touch).0));
        if is_best {
            self.best = Some((impact, *found, may_touch));
            self.path.end_at(impact.distance);
        }
    }

    #[inline]
    fn cast_thin(&self, triangle: &Triangle, found: &Found) -> Option<Impact> {
        // Beyond this, a distance rounds to one that loses. A wall has many triangles that tie.
        let limit = match &self.best {
            None => f64::INFINITY,
            Some((_, own, _)) if own.triangle.key() == found.triangle.key() => return None,
            Some((best, own, _)) => {
                let (rounded, wins_ties) =
                    (best.distance as f32, best.is_face && own.triangle.key() < found.triangle.key());
                let next = if wins_ties { rounded.next_down() } else { rounded.next_up() };
                f64::from(rounded).midpoint(next.into()) * (1.0 + 4.0 * f64::EPSILON)
            }
        };
        let largest = found.coordinates().largest();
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
