//! Moves a character: out of what it starts in, along what it meets, up steps and down to the ground.

mod body;
mod planes;
mod settings;
mod slide;

pub(super) use body::MoverRoom;
use body::{Body, SLIGHT, WORN};
pub use settings::Mover;

use super::{SweepHit, View};
use crate::geometry::{Convex, Vector};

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
    pub(super) fn move_convex<'s>(
        &self,
        shape: &Convex,
        position: [f32; 3],
        by: [f32; 3],
        mover: &Mover,
        room: &'s mut MoverRoom,
    ) -> Moved<'s> {
        room.sweep_hits.clear();
        let Some(body) = Body::new(self, shape, position, by, mover) else {
            return Moved { position, ground: None, hits: &[] };
        };
        let (start, was_clear) = body.push_out(Vector::ZERO, -body.skin * SLIGHT, room);
        let mut end = body.slide(start, by.into(), room);
        let mut ground = body.ground(end, body.skin);
        let may_snap = body.snap > 0.0 && body.up.dot(by.into()) <= body.rounding;
        if ground.is_none() && may_snap && body.ground(start, body.skin).is_some() {
            ground = body.ground(end, body.snap + body.skin);
        }
        if let Some(ground) = ground.as_mut().filter(|_| may_snap) {
            (end, ground.hit.t) = (ground.place, 0.0);
        }
        let (settled, is_clear) = body.push_out(end, body.skin * WORN, room);
        let settled = if was_clear && !is_clear { start } else { settled };
        if settled != body.rounded(end) {
            ground = body.ground(settled, body.skin);
        }
        Moved { position: body.position(settled), ground: ground.map(|ground| ground.hit), hits: &room.sweep_hits }
    }
}
