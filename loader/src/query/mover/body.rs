//! A character's shape in its skin, and the questions that a move asks about it.
//!
//! The skin rests on surfaces as any shape does, but it may sink almost to the shape itself. So what the shape would hit
//! stops it a skin away, and a ledge that the shape would clear does not stop it at all.

use alloc::vec::Vec;

use bvhcook_format::MAX_COORDINATE;

use super::planes::{Plane, project};
use super::settings::Mover;
use crate::geometry::convex::ConvexShape;
use crate::geometry::{Convex, Vector};
use crate::query::contacts::{Nearby, Surfaces};
use crate::query::sweep::Search;
use crate::query::{Contact, SweepHit, View};

/// The part of the skin that a sweep may use up.
const SOFT: f64 = 7.0 / 8.0;
/// The part of it that may be lost before the shape is pushed out again.
pub const WORN: f64 = 1.0 / 4.0;
/// A part of it that is no more than the rounding of a position.
pub const SLIGHT: f64 = 1.0 / 16.0;
/// A surface whose normal rises by less than this is a wall, whatever the slope limit.
const UPRIGHT: f64 = 1e-2;
const MOST_PUSHES: usize = 12;
/// A shape that is stuck is left so once this many pushes have not helped.
const MOST_FAILURES: u32 = 3;
/// A push heeds only what is nearly the deepest, to within this part of the shape's width. A shape that is buried in
/// detail then looks at little of it.
const LAYER: f64 = 1.0 / 16.0;

/// Places are relative to where the move starts.
pub struct Body<'b> {
    view: &'b View<'b>,
    origin: Vector,
    /// With its skin.
    shape: ConvexShape<'b>,
    pub up: Vector,
    pub skin: f64,
    /// The least upward part of the ground's normal.
    footing: f64,
    pub step: f64,
    pub snap: f64,
    /// A length below this is the rounding of the move itself.
    pub rounding: f64,
}

/// Where a body is stopped.
#[derive(Clone, Copy, Debug)]
pub struct Landing {
    pub place: Vector,
    pub normal: Vector,
    pub hit: SweepHit,
}

#[derive(Clone, Debug, Default)]
pub struct MoverRoom {
    surfaces: Surfaces,
    pub(super) planes: Vec<Plane>,
    pub(super) landings: Vec<Landing>,
    pub(super) sweep_hits: Vec<SweepHit>,
}

impl<'b> Body<'b> {
    pub fn new(view: &'b View, shape: &Convex<'b>, position: [f32; 3], by: [f32; 3], mover: &Mover) -> Option<Self> {
        let Mover { up, skin, max_slope, step, snap } = *mover;
        let are_lengths = [skin.unwrap_or(0.0), max_slope, step, snap].iter().all(|&length| length >= 0.0);
        let mut places = [position, by, up, [skin.unwrap_or(0.0); 3]].into_iter().flatten();
        (are_lengths && places.all(|part| part.abs() <= 2.0 * MAX_COORDINATE)).then_some(())?;
        let (origin, by) = (Vector::from(position), Vector::from(by));
        let shape = ConvexShape::new(shape)?.moved(origin);
        let largest = shape.center.largest().max(origin.largest()) + by.largest() + shape.size();
        let least = largest / f64::from(1 << 20) + f64::from(f32::MIN_POSITIVE);
        let skin = skin.map_or(shape.half_width() / 100.0, f64::from).max(least);
        let [step, snap] = [step, snap].map(|length| f64::from(length.min(2.0 * MAX_COORDINATE)));
        Some(Self {
            view,
            origin,
            shape: shape.eroded(-skin),
            up: Vector::from(up).unit()?,
            skin,
            // A slope of just that angle is ground, however it was rounded.
            footing: (libm::cos(f64::from(max_slope.min(90.0)).to_radians()) - 1e-4).max(UPRIGHT),
            step,
            snap,
            rounding: (by.largest() + skin) / f64::from(1 << 22),
        })
    }

    pub fn position(&self, place: Vector) -> [f32; 3] {
        (self.origin + place).rounded()
    }

    /// The nearest place that an `f32` position can name.
    pub fn rounded(&self, place: Vector) -> Vector {
        Vector::from(self.position(place)) - self.origin
    }

    pub fn width(&self) -> f64 {
        2.0 * self.shape.half_width()
    }

    /// The part of a vector that is at right angles to `up`.
    pub fn level(&self, vector: Vector) -> Vector {
        vector - self.up * vector.dot(self.up)
    }

    pub fn is_walkable(&self, normal: Vector) -> bool {
        normal.dot(self.up) >= self.footing
    }

    pub fn sweep(&self, from: Vector, by: Vector) -> Option<Landing> {
        let shape = self.shape.moved(from);
        let stop = Search::run(self.view, &shape, by, 1.0, self.skin * SOFT)?;
        Some(Landing { place: from + stop.travel, normal: stop.normal, hit: stop.hit(&shape) })
    }

    /// As far as it gets, and the normal of what stops it.
    pub fn advance(&self, from: Vector, by: Vector) -> (Vector, Option<Vector>) {
        let stop = Search::run(self.view, &self.shape.moved(from), by, 1.0, self.skin * SOFT);
        (from + stop.map_or(by, |stop| stop.travel), stop.map(|stop| stop.normal))
    }

    /// What it comes to stand on within `reach` below.
    pub fn ground(&self, from: Vector, reach: f64) -> Option<Landing> {
        self.sweep(from, self.up * -reach).filter(|landing| self.stands_on(landing))
    }

    /// A round foot meets the nose of a step on a slant. That is ground too, if there is a tread just behind it.
    pub fn stands_on(&self, landing: &Landing) -> bool {
        let (lift, reach) = (landing.normal.dot(self.up), self.step.max(self.snap));
        let has_tread = |inset: f64| {
            let inward = (self.up * lift - landing.normal).unit().unwrap_or_default();
            let above = Vector::from(landing.hit.point) + inward * inset + self.up * (2.0 * inset);
            let stop = Search::run(self.view, &ConvexShape::ball(above, self.skin), self.up * (-2.0 * inset), 1.0, 0.0);
            stop.is_some_and(|stop| stop.t > 0.0 && self.is_walkable(stop.normal))
        };
        let is_low = || self.height_of(landing) - self.sole(landing.place) <= reach + 2.0 * self.skin;
        // The second tread is further in, for a nose that is bevelled or worn round.
        self.is_walkable(landing.normal)
            || (reach > 0.0
                && lift > UPRIGHT
                && is_low()
                && (has_tread(2.0 * self.skin) || has_tread(self.width() / 8.0)))
    }

    /// How high the point is that it touches.
    pub fn height_of(&self, landing: &Landing) -> f64 {
        (Vector::from(landing.hit.point) - self.origin).dot(self.up)
    }

    /// How high the bottom of its skin is.
    fn sole(&self, place: Vector) -> f64 {
        (self.shape.center - self.origin + place + self.shape.support(-self.up)).dot(self.up) - self.shape.radius
    }

    /// The nearest place with its skin clear that a position can name, and whether the shape itself is clear there.
    ///
    /// Leaves in the room what the skin is more than `least` deep in there.
    pub fn push_out(&self, mut place: Vector, least: f64, room: &mut MoverRoom) -> (Vector, bool) {
        let (mut best, mut failures, layer) = ((f64::INFINITY, place), 0, self.width() * LAYER + self.skin);
        for _ in 0..MOST_PUSHES {
            place = self.rounded(place);
            let depth = Search::depth(self.view, &self.shape.moved(place), 2.0 * layer);
            self.touch(place, depth.map_or(least, |depth| least.max(depth.min(self.width() / 2.0) - layer)), room);
            let planes = &room.planes;
            let deepest = planes.iter().fold(0.0, |deepest, plane| plane.offset.max(deepest));
            if deepest <= self.skin * WORN {
                return (place, true);
            }
            failures += u32::from(deepest > best.0 - self.skin.min(deepest * SLIGHT));
            best = if deepest < best.0 { (deepest, place) } else { best };
            // Between surfaces that leave it no room, it makes for the middle.
            let middle = || {
                let sum = planes.iter().fold(Vector::ZERO, |sum, plane| sum + plane.normal * plane.offset);
                sum * (planes.len() as f64).recip()
            };
            let exact = project(Vector::ZERO, planes.iter().copied(), deepest / 1024.0);
            let push = exact.filter(|push| push.length() <= 8.0 * deepest).unwrap_or_else(middle);
            if push.length() < self.skin * SLIGHT || failures == MOST_FAILURES {
                break;
            }
            // Its centre cannot then jump over a surface that it did not touch.
            place = place + push * (self.shape.half_width() / push.length()).min(1.0);
        }
        room.landings.clear();
        (best.1, best.0 < self.skin)
    }

    /// Each surface that the skin is more than `least` deep in: as a landing, and as a plane that a push must reach.
    fn touch(&self, place: Vector, least: f64, MoverRoom { surfaces, planes, landings, .. }: &mut MoverRoom) {
        let (slight, core) = (self.skin * SLIGHT, self.shape.eroded(self.skin * SOFT));
        let shape = self.shape.eroded(least - slight).moved(place);
        planes.clear();
        landings.clear();
        surfaces.each(self.view, &shape, 0.0, &mut |surface, group| {
            let (normal, offset) = (surface.normal, surface.depth + least - slight);
            // A ledge that it is passing is not in the way of what a sweep keeps clear.
            let gap = self.skin * SOFT - offset;
            let is_steep = normal.dot(self.up) > 0.0 && !self.is_walkable(normal);
            let inward = self.level(-normal).unit().filter(|_| is_steep).unwrap_or(-normal);
            let reach = (gap + slight) / -inward.dot(normal);
            let blocks = |nearby: &Nearby| core.cast(&nearby.triangle, inward, reach).is_some();
            if offset > least && (gap <= 0.0 || group.iter().any(blocks)) {
                let Contact { point, normal: rounded, barycentric, front_face, triangle, .. } = surface.contact(&shape);
                let hit = SweepHit { t: 0.0, point, normal: rounded, barycentric, front_face, triangle };
                planes.push(Plane { normal, offset });
                landings.push(Landing { place, normal, hit });
            }
        });
    }
}
