//! The mover beside Jolt's `CharacterVirtual`. Each frame starts where the last one ended.

use anyhow::Result;
use bvhcook_loader::{Mover, Scratch};
use glam::Vec3;

use crate::bodies::{Body, Pose};
use crate::jolt::{Gait, World};
use crate::race::{Entrant, Figures, check_most_agree};
use crate::stage::Stage;

const CHARACTERS: usize = 200;
const FRAMES: u32 = 30;
const SPEED: f32 = 4.0;
const GAIT: Gait = Gait { frame_time: 1.0 / 60.0, gravity: 9.81, step: 0.3, snap: 0.3, max_slope: 45.0 };
/// Two controllers part ways at ledges, corners and steep slopes, so only half must end near each other.
const ONE_IN: usize = 2;
const NEAR: f32 = 0.2;

pub fn walk(stage: &Stage, target: &str) -> Result<Figures> {
    let (level, capsule, scratch) = (stage.view(target)?, Body::Capsule.prepared(), &mut Scratch::new());
    let landings = Body::Capsule.landings(stage.geometry, &level)?;
    let (starts, velocities): &(Vec<_>, Vec<_>) =
        &landings.iter().take(CHARACTERS).map(|landing| (landing.pose, landing.heading * SPEED)).unzip();

    let mover = Mover { step: GAIT.step, snap: GAIT.snap, max_slope: GAIT.max_slope, ..Mover::new(Vec3::Y) };
    let (shape, origin) = (capsule.at(Pose::ORIGIN), || starts.iter().map(|start| start.position));
    let mut ours = || {
        let (mut positions, mut falls) = (origin().collect::<Vec<_>>(), vec![0.0; starts.len()]);
        for _ in 0..FRAMES {
            for ((position, fall), velocity) in positions.iter_mut().zip(&mut falls).zip(velocities) {
                *fall += GAIT.gravity * GAIT.frame_time;
                let by = (velocity - Vec3::Y * *fall) * GAIT.frame_time;
                let moved = level.move_shape(shape, *position, by, &mover, scratch);
                (*position, *fall) = (moved.position.into(), if moved.is_grounded() { 0.0 } else { *fall });
            }
        }
        positions
    };

    let meshes = stage.jolt_meshes()?;
    let worlds: Vec<_> = meshes.iter().map(|mesh| World::new(mesh.shape.jolt, &[(mesh, Pose::ORIGIN)], 1)).collect();
    let (ends, mut peers) = (ours(), Vec::new());
    for (mesh, world) in meshes.iter().zip(&worlds) {
        let [capsule, _] = mesh.shape.jolt.convexes(Body::Capsule)?;
        let (spawn, walk) = (move || world.spawn(&capsule, &GAIT, starts), || world.walk(&GAIT, velocities, FRAMES));
        spawn();
        check_most_agree(&mesh.name(), ONE_IN, &ends, &walk(), |ours, theirs| ours.distance(*theirs) <= NEAR)?;
        peers.push(Entrant::prepared(mesh.name(), spawn, walk));
    }
    Ok(stage.rules.one_thread().run(ours, peers).rate(starts.len() * FRAMES as usize))
}
