//! Moves a character.

use std::mem::MaybeUninit;

use bvhcook_loader::Mover;

use crate::boundary::{give, guard};
use crate::collide::BvhSweepHit;
use crate::level::BvhLevel;
use crate::scratch::BvhScratch;
use crate::shapes::BvhShape;
use crate::status::BvhStatus;
use crate::values::BvhVec3;

/// How a shape moves. Start from `bvh_mover`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhMover {
    /// Of any length. Zeros stand for the level's own up.
    pub up: BvhVec3,
    /// The gap that it keeps. Zero stands for 1% of the shape's least half-width, or what rounding needs.
    pub skin: f32,
    /// The steepest ground, in degrees.
    pub max_slope: f32,
    /// The highest step that it climbs.
    pub step: f32,
    /// The furthest that it follows the ground down.
    pub snap: f32,
}

/// Where a move ends.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhMoved {
    /// Start the next move from exactly here.
    pub position: BvhVec3,
    /// Whether there is ground within two skins below.
    pub grounded: bool,
    /// That ground, or a miss.
    pub ground: BvhSweepHit,
    /// What it met on the way, in order. They lie in the scratch.
    pub hits: *const BvhSweepHit,
    /// How many.
    pub hit_count: usize,
}

/// The default settings: ground of up to 45 degrees, no steps and no snap.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_mover() -> BvhMover {
    let Mover { up, skin, max_slope, step, snap } = Mover::new([0.0; 3]);
    BvhMover { up: up.into(), skin: skin.unwrap_or(0.0), max_slope, step, snap }
}

/// Frees a shape from the level, and moves it from `position` by `by`: along walls, up steps and down to the ground.
///
/// The shape's coordinates are relative to `position`. Gravity is yours to put in `by`. `options` may be null, for
/// `bvh_mover`'s. It returns `BVH_OK` whether or not the shape meets anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_move(
    level: Option<&BvhLevel>,
    shape: Option<&BvhShape>,
    position: BvhVec3,
    by: BvhVec3,
    options: Option<&BvhMover>,
    scratch: Option<&BvhScratch>,
    moved: Option<&mut MaybeUninit<BvhMoved>>,
) -> BvhStatus {
    guard(|| {
        required!(level, shape, scratch, moved);
        let BvhMover { up, skin, max_slope, step, snap } = options.copied().unwrap_or_else(|| bvh_mover());
        let up = if up == BvhVec3::ZERO { level.view().up() } else { up.into() };
        let mover = Mover { up, skin: (skin != 0.0).then_some(skin), max_slope, step, snap };
        let mut scratch = scratch.take()?;
        // SAFETY: the caller has set the shape.
        let end = level.view().move_shape(unsafe { shape.convex() }?, position, by, &mover, &mut scratch);
        let (hits, hit_count) = (end.hits.as_ptr().cast(), end.hits.len());
        give(
            moved,
            BvhMoved {
                position: end.position.into(),
                grounded: end.is_grounded(),
                ground: end.ground.into(),
                hits,
                hit_count,
            },
        )
    })
}
