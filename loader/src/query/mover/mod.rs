//! Moves a character: out of what it starts in, along what it meets, up steps and down to the ground.

mod body;
mod planes;
mod slide;

pub(super) use body::Landing;
use body::{Body, SLIGHT, WORN};
pub(super) use planes::Plane;

use super::{Scratch, SweepHit, View};
use crate::geometry::{Convex, Vector};

/// How a character moves. Lengths are in the level's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mover {
    /// The direction against gravity, of any length.
    pub up: [f32; 3],
    /// The gap that it keeps. It passes lower ledges.
    ///
    /// `None` is 1% of the shape's least half-width. Either is raised where the rounding of the position needs it.
    pub skin: Option<f32>,
    /// The steepest ground, in degrees. It stands on ground, and climbs nothing steeper.
    pub max_slope: f32,
    /// The highest step that it climbs.
    pub step: f32,
    /// The furthest that it follows the ground down, if it starts on the ground and is not moved upward.
    pub snap: f32,
}

impl Mover {
    /// With the default skin, ground of up to 45°, and no stepping or snapping. [`View::up`] gives a level's own `up`.
    pub fn new(up: impl Into<[f32; 3]>) -> Self {
        Self { up: up.into(), skin: None, max_slope: 45.0, step: 0.0, snap: 0.0 }
    }
}

/// Where a move ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moved<'s> {
    /// The new position. Keep it as it is: it has been checked in this very rounding.
    pub position: [f32; 3],
    /// The ground within two skins below.
    pub ground: Option<SweepHit>,
    /// What it ran into, in order. A hit's `t` is the part of that leg of the move.
    pub hits: &'s [SweepHit],
}

impl Moved<'_> {
    /// Whether it stands on the ground.
    pub fn is_grounded(&self) -> bool {
        self.ground.is_some()
    }
}

impl View<'_> {
    /// Moves a shape from `position` as far as it can go of `by`. The shape's coordinates are relative to `position`.
    ///
    /// With a number that a sweep would miss for, or a negative length in `mover`, it stays where it is.
    pub fn move_shape<'h, 's>(
        &self,
        shape: impl Into<Convex<'h>>,
        position: impl Into<[f32; 3]>,
        by: impl Into<[f32; 3]>,
        mover: &Mover,
        scratch: &'s mut Scratch,
    ) -> Moved<'s> {
        self.move_convex(&shape.into(), position.into(), by.into(), mover, scratch)
    }

    fn move_convex<'s>(
        &self,
        shape: &Convex,
        position: [f32; 3],
        by: [f32; 3],
        mover: &Mover,
        scratch: &'s mut Scratch,
    ) -> Moved<'s> {
        scratch.sweep_hits.clear();
        let Some(body) = Body::new(self, shape, position, by, mover) else {
            return Moved { position, ground: None, hits: &[] };
        };
        let (start, was_clear) = body.push_out(Vector::ZERO, -body.skin * SLIGHT, scratch);
        let mut end = body.slide(start, by.into(), scratch);
        let mut ground = body.ground(end, body.skin);
        let may_snap = body.snap > 0.0 && body.up.dot(by.into()) <= body.rounding;
        if ground.is_none() && may_snap && body.ground(start, body.skin).is_some() {
            ground = body.ground(end, body.snap + body.skin);
        }
        if let Some(ground) = ground.as_mut().filter(|_| may_snap) {
            (end, ground.hit.t) = (ground.place, 0.0);
        }
        let (settled, is_clear) = body.push_out(end, body.skin * WORN, scratch);
        let settled = if was_clear && !is_clear { start } else { settled };
        if settled != body.rounded(end) {
            ground = body.ground(settled, body.skin);
        }
        Moved { position: body.position(settled), ground: ground.map(|ground| ground.hit), hits: &scratch.sweep_hits }
    }
}
