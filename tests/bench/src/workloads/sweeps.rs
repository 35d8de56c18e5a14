//! Sweeps of game-sized shapes beside Jolt, one call each.

use std::hint::black_box;

use anyhow::Result;
use bvhcook_loader::{Sweep, View};
use fastrand::Rng;
use glam::Vec3;

use crate::bodies::{Body, Landing, Pose};
use crate::jolt::{Casts, Jolt};
use crate::race::{Entrant, Figures, check_most_agree};
use crate::stage::Stage;

/// The gap that Jolt's characters keep.
const SKIN: f32 = 0.02;
const STEP: f32 = 0.2;
/// Jolt iterates to a tolerance and rounds positions, so it may act as a shape this much thicker or thinner.
pub const TOLERANCE: f32 = 0.002;
/// How rarely an answer of Jolt's may lie outside even that.
pub const ONE_IN: usize = 100;

/// Jolt in one configuration, and its name.
pub type Peer<'a> = (String, &'a Jolt, &'a dyn Casts);

/// A body's move, which each side makes from a start of its own.
pub struct Move {
    pub ours: Pose,
    /// Clear of the level.
    pub theirs: Pose,
    pub by: Vec3,
}

/// From 10 cm above a floor, and within 20° of level.
pub fn clear_moves(body: Body, landings: &[Landing]) -> Vec<Move> {
    let (mut rng, length) = (Rng::with_seed(9), if body == Body::Sphere { 10.0 } else { 2.0 });
    let flight = |landing: &Landing| {
        let (rise, run) = (20_f32.to_radians() * (2.0 * rng.f32() - 1.0)).sin_cos();
        let start = landing.pose.moved(Vec3::Y * 0.1);
        Move { ours: start, theirs: start, by: (landing.heading * run + Vec3::Y * rise) * length }
    };
    landings.iter().map(flight).collect()
}

pub fn clear(stage: &Stage, target: &str, body: Body) -> Result<Figures> {
    let level = stage.view(target)?;
    race(stage, &level, peers(stage)?, body, clear_moves(body, &body.landings(stage.geometry, &level)?))
}

/// Along the floor. We start where the landing left us, and Jolt starts with its skin.
pub fn step(stage: &Stage, target: &str, body: Body) -> Result<Figures> {
    let level = stage.view(target)?;
    let step = |Landing { pose, normal, heading }| Move {
        ours: pose,
        theirs: pose.moved(normal * SKIN),
        by: heading.reject_from_normalized(normal).normalize() * STEP,
    };
    race(stage, &level, peers(stage)?, body, body.landings(stage.geometry, &level)?.into_iter().map(step).collect())
}

fn peers<'a>(stage: &'a Stage) -> Result<Vec<Peer<'a>>> {
    Ok(stage.jolt_meshes()?.iter().map(|mesh| (mesh.name(), mesh.shape.jolt, mesh as &dyn Casts)).collect())
}

pub fn race(stage: &Stage, view: &View, jolts: Vec<Peer>, body: Body, mut moves: Vec<Move>) -> Result<Figures> {
    let (exact, thicker) = (body.prepared(), body.grown(TOLERANCE));
    moves.retain(|step| !view.overlaps(thicker.at(step.theirs)));
    let reaches = |more: f32, start: fn(&Move) -> Pose| {
        let body = body.grown(more);
        let reach = |step: &Move| view.sweep(Sweep::new(body.at(start(step)), step.by, 1.0)).map_or(1.0, |hit| hit.t);
        moves.iter().map(reach).collect::<Vec<_>>()
    };
    let (starts, ways): &(Vec<_>, Vec<_>) = &moves.iter().map(|step| (step.theirs, step.by)).unzip();

    let mut peers = Vec::new();
    for (name, jolt, level) in jolts {
        for convex in jolt.convexes(body)? {
            let name = format!("{name}, {}", convex.name());
            let [least, most] = [TOLERANCE, -TOLERANCE - convex.rounding].map(|more| reaches(more, |step| step.theirs));
            let brackets: Vec<_> = least.into_iter().zip(most).collect();
            let within =
                |&(thicker, thinner): &(f32, f32), theirs: &f32| (thicker..=thinner).contains(&theirs.min(1.0));
            check_most_agree(&name, ONE_IN, &brackets, &level.sweeps(&convex, starts, ways), within)?;
            peers.push(Entrant::new(name, move || level.sweeps(&convex, starts, ways)));
        }
    }
    // Jolt cannot start at rest, so a thinner shape of ours, which starts clear, bounds the sweeps that are timed.
    if !peers.is_empty() {
        let [timed, thinner] = [0.0, -TOLERANCE].map(|more| reaches(more, |step| step.ours));
        check_most_agree("a thinner shape", ONE_IN, &timed, &thinner, |timed, thinner| timed <= thinner)?;
    }
    let sweeps: Vec<_> = moves.iter().map(|step| Sweep::new(exact.at(step.ours), step.by, 1.0)).collect();
    let ours = || sweeps.iter().for_each(|&sweep| _ = black_box(view.sweep(sweep)));
    Ok(stage.rules.one_thread().run(ours, peers).rate(sweeps.len()))
}
