//! Takes a body as near to a target as the planes that it meets allow (Catto's mover, in Box2D 3.1).

use super::body::{Body, Landing, MoverRoom};
use super::planes::{Plane, project};
use crate::geometry::Vector;

/// A move ends once it has met this many planes since its last step.
const MOST_PLANES: usize = 8;
const MOST_STEPS: usize = 16;
/// After a step, only the first few walls are tried as the next. Each try takes several sweeps.
const MOST_TRIES: usize = 2;

impl Body<'_> {
    /// The room holds what the body touches at `start`.
    pub fn slide(
        &self,
        start: Vector,
        by: Vector,
        MoverRoom { planes, landings, sweep_hits, .. }: &mut MoverRoom,
    ) -> Vector {
        let (mut place, mut target, mut floor, mut steps) = (start, start + by, None, 0);
        let mut goal = target;
        planes.clear();
        while planes.len() < MOST_PLANES && (goal - place).largest() > self.rounding {
            // What it leans on turns it first, so that it is not pressed into a ledge that it would slide past.
            let leans =
                |landing: &Landing| landing.place == place && landing.normal.dot(goal - place) < -2.0 * self.rounding;
            let leant_on = landings.iter().position(leans).map(|index| landings.remove(index));
            let Some(landing @ Landing { normal, .. }) = leant_on.or_else(|| self.sweep(place, goal - place)) else {
                return goal;
            };
            place = landing.place;
            let is_wall = !self.is_walkable(normal);
            if is_wall
                && steps < MOST_STEPS
                && planes.iter().filter(|plane| !self.is_walkable(plane.normal)).count() < MOST_TRIES
                && let Some(top) = self.step_up(&landing, target)
            {
                // What is left of the move goes on from there, without its fall.
                let rest = self.level(target - top.place);
                (place, target) =
                    (top.place, top.place + if rest.dot(self.level(by)) > 0.0 { rest } else { Vector::ZERO });
                (floor, steps) = (None, steps + 1);
                planes.clear();
                goal = target;
                continue;
            }
            sweep_hits.push(landing.hit);
            planes.push(Plane::through(place, normal));
            if is_wall && self.stands_on(&landing) {
                floor = Some(place.dot(self.up));
            }
            goal = self.goal(place, target, planes, floor).unwrap_or(place);
        }
        place
    }

    /// Ground lifts the target straight up, so a body neither slides down a slope nor is slowed by one. Walls turn it
    /// aside, but never upward. `floor` is the height of an edge that the body stands on.
    fn goal(&self, place: Vector, target: Vector, planes: &[Plane], floor: Option<f64>) -> Option<Vector> {
        let (all, here) = (planes.iter().copied(), place.dot(self.up));
        let onto_ground = |point: Vector| {
            let ground = all.clone().filter(|plane| self.is_walkable(plane.normal));
            ground.fold(0.0, |lift: f64, plane| lift.max(plane.depth(point) / plane.normal.dot(self.up)))
        };
        let fall = (here - target.dot(self.up)).max(0.0);
        let held = floor.map_or(0.0, |floor| floor - target.dot(self.up));
        let target = target + self.up * onto_ground(target).max(held).min(fall);
        let lid = Plane { normal: -self.up, offset: -here.max(target.dot(self.up)) };
        let walls = all.clone().filter(|plane| !self.is_walkable(plane.normal));
        let turned = project(target, walls.chain([lid]), self.rounding)?;
        project(turned + self.up * onto_ground(turned), all, self.rounding)
    }

    /// Goes up, forward and down again from the foot of a wall, and gives the ground that it then stands on.
    fn step_up(&self, &Landing { place, normal, .. }: &Landing, target: Vector) -> Option<Landing> {
        let (rest, inward) = (self.level(target - place), self.level(-normal).unit()?);
        if self.step == 0.0 || rest.dot(inward) <= self.rounding || (target - place).dot(self.up) > self.step {
            return None;
        }
        // In a long move, the nose of the last step may have lifted it off the ground.
        let is_rising = (target - place).dot(self.up) > self.rounding;
        let below = self.ground(place, self.skin + if is_rising { 0.0 } else { self.step })?;
        let raised = self.advance(place, self.up * (self.step + self.skin)).0;
        let cross = |forward: Vector| {
            let over = self.advance_along_wall(raised, forward);
            ((over - raised).dot(inward) >= forward.dot(inward).min(self.skin) / 2.0).then_some(over)
        };
        let land = |over: Vector| {
            let top = self.ground(over, (raised - place).dot(self.up) + self.skin)?;
            (self.height_of(&top) - self.height_of(&below) <= self.step + self.skin).then_some(top)
        };
        // No further than onto the step. A round foot may by then be on the nose of the next.
        let forward = rest * (self.width() / 2.0 / rest.dot(inward)).min(1.0);
        let over = cross(forward)?;
        let top = land(over).or_else(|| land(cross(forward * 0.5)?))?;
        // Further than a slow move goes, if the shape would then drop back.
        let short = 2.0 * self.skin - forward.dot(inward);
        let drops_back = (top.place - place).dot(self.up) < forward.dot(inward) / 2.0;
        if short > 0.0 && drops_back { land(cross(forward + inward * short)?) } else { Some(top) }
    }

    /// As far as it gets on the level, if the first wall that it meets turns it aside.
    fn advance_along_wall(&self, from: Vector, by: Vector) -> Vector {
        let (place, wall) = self.advance(from, by);
        let Some(wall) = wall.and_then(|normal| self.level(normal).unit()) else { return place };
        let rest = by - (place - from);
        self.advance(place, rest - wall * rest.dot(wall)).0
    }
}
