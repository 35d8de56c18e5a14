//! Steers a capsule character about a level, at random but the same for each seed.

use std::f32::consts::TAU;

use bvhcook_loader::{Mover, Ray, Scratch, Shape, View};
use fastrand::Rng;
use glam::{Vec2, Vec3};

pub const FRAME: f32 = 1.0 / 30.0;
pub const SPEED: f32 = 3.0;
pub const HEIGHT: f32 = 1.7;
const RADIUS: f32 = 0.3;
const STEP: f32 = 0.25;
const GRAVITY: f32 = 9.8;
const FASTEST_FALL: f32 = 7.0;

#[derive(Clone, Copy, Debug)]
pub struct Character {
    pub feet: Vec3,
    pub is_grounded: bool,
    fall_speed: f32,
}

/// The capsule of a character whose lowest point is at `feet`.
pub fn capsule(feet: Vec3) -> Shape {
    Shape::capsule(feet + Vec3::Y * RADIUS, feet + Vec3::Y * (HEIGHT - RADIUS), RADIUS)
}

impl Character {
    pub fn new(feet: Vec3) -> Self {
        Self { feet, is_grounded: false, fall_speed: 0.0 }
    }

    /// Walks at a level `velocity` for one frame. The mover does all but gravity.
    pub fn update(&mut self, level: &View, velocity: Vec3, seconds: f32, scratch: &mut Scratch) {
        self.fall_speed = if self.is_grounded { 0.0 } else { (self.fall_speed + GRAVITY * seconds).min(FASTEST_FALL) };
        let by = (velocity - Vec3::Y * self.fall_speed) * seconds;
        let mover = Mover { step: STEP, snap: STEP, ..Mover::new(Vec3::Y) };
        let moved = level.move_shape(capsule(Vec3::ZERO), self.feet, by, &mover, scratch);
        (self.feet, self.is_grounded) = (moved.position.into(), moved.is_grounded());
    }
}

/// One frame of a walk.
pub struct Frame {
    pub before: Character,
    pub velocity: Vec3,
    pub after: Character,
}

/// Walks without end. It starts afresh now and then, and when it has dropped off the edge of the world.
pub fn wander<'a>(level: &'a View, seed: u64) -> impl Iterator<Item = Frame> + 'a {
    let (mut rng, mut scratch, mut velocity) = (Rng::with_seed(seed), Scratch::new(), Vec3::ZERO);
    let mut character = Character::new(Vec3::ZERO);
    (0..).map_while(move |frame| {
        if frame % 500 == 0 || character.feet.y < level.summary().bounds.min[1] - 1.0 {
            character = Character::new(spawn(level, &mut rng)?);
        }
        if frame == 0 || rng.u32(..40) == 0 {
            let heading = Vec2::from_angle(TAU * rng.f32());
            velocity = Vec3::new(heading.x, 0.0, heading.y) * SPEED;
        }
        let before = character;
        character.update(level, velocity, FRAME, &mut scratch);
        Some(Frame { before, velocity, after: character })
    })
}

/// A place with headroom, just above level ground.
fn spawn(level: &View, rng: &mut Rng) -> Option<Vec3> {
    let (min, max) = (Vec3::from(level.summary().bounds.min), Vec3::from(level.summary().bounds.max));
    (0..10_000).find_map(|_| {
        let ray = Ray::new(min + (max - min) * Vec3::new(rng.f32(), rng.f32(), rng.f32()), Vec3::NEG_Y);
        let ground = level.raycast(ray).filter(|hit| level.normal(hit)[1] > 0.9)?;
        Some(Vec3::from(ray.at(ground.t)) + Vec3::Y * 0.1).filter(|&feet| !level.overlaps(capsule(feet)))
    })
}
