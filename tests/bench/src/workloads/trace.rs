//! The ray workloads.

use std::fmt::Debug;
use std::hint::black_box;

use anyhow::{Result, ensure};
use bvhcook_loader::{Hit, Ray};
use parry3d::query::RayCast;

use crate::embree::{Quality, Query, Scene, Tracer, WIDEST_PACKET};
use crate::race::{Clock, Entrant, Figures, Race, check_agreement, same_distance};
use crate::rays;
use crate::stage::Stage;

/// Embree's configurations that go on from the trial to the race.
const FINALISTS: usize = 3;
/// The trial traces one in 24 of the runs of 256 rays.
const TRIAL_RUN: usize = 256;
const TRIAL_STRIDE: usize = 24 * TRIAL_RUN;
/// Enough to time the slower calls well.
const FEWER_RAYS: usize = 102_400;

pub fn primary(stage: &Stage, target: &str) -> Result<Figures> {
    let level = stage.view(target)?;
    nearest(stage, &rays::primary(stage.geometry, rays::CAMERA_RAYS), WIDEST_PACKET, |rays, hits| {
        level.raycast_batch(rays, hits)
    })
}

pub fn diffuse(stage: &Stage, target: &str) -> Result<Figures> {
    let level = stage.view(target)?;
    nearest(stage, &rays::diffuse(stage.geometry, rays::SCATTERED_RAYS), WIDEST_PACKET, |rays, hits| {
        level.raycast_batch(rays, hits)
    })
}

pub fn ground_checks(stage: &Stage, target: &str) -> Result<Figures> {
    let level = stage.view(target)?;
    nearest(stage, &rays::ground_checks(stage.geometry, rays::SCATTERED_RAYS)?, WIDEST_PACKET, |rays, hits| {
        level.raycast_batch(rays, hits)
    })
}

/// The diffuse rays, `N` to a call.
pub fn small_batches<const N: usize>(stage: &Stage, target: &str) -> Result<Figures> {
    let level = stage.view(target)?;
    nearest(stage, &rays::diffuse(stage.geometry, FEWER_RAYS), N, |rays, hits| {
        rays.chunks(N).zip(hits.chunks_mut(N)).for_each(|(rays, hits)| level.raycast_batch(rays, hits));
    })
}

/// A frame's few diffuse rays, `N` to a call, after other work has pushed the level out of every cache.
pub fn cold<const N: usize>(stage: &Stage, target: &str) -> Result<Figures> {
    const FRAMES: usize = 32;
    const RAYS_A_FRAME: usize = 64;
    let (level, rays) = (stage.view(target)?, rays::diffuse(stage.geometry, FRAMES * RAYS_A_FRAME));
    let (mut hits, other_work) = (vec![None; rays.len()], vec![1u64; 16 << 20]);
    level.raycast_batch(&rays, &mut hits);
    // A warm trial says little of cold rays, so every configuration races, and the compact scene too.
    let compact = Vec::from_iter(stage.embree.map(|embree| embree.build(stage.geometry, Quality::Compact)));
    let scenes = [stage.embree_scenes(), &compact].into_iter();
    let mut tracers = Vec::from_iter(scenes.flat_map(|scenes| Query::Nearest.tracers(scenes, &rays, N)));
    for tracer in &mut tracers {
        tracer.trace(0..rays.len());
        check_agreement(&tracer.name(), &hits, &tracer.distances(), same_hit(stage, &hits)?)?;
    }

    let evict = || _ = black_box(black_box(&other_work).iter().step_by(8).sum::<u64>());
    let of_frame = |frame: usize| frame * RAYS_A_FRAME..(frame + 1) * RAYS_A_FRAME;
    let ours = Entrant::in_bursts("bvhcook".into(), FRAMES, evict, |frame| {
        let calls = rays[of_frame(frame)].chunks(N).zip(black_box(&mut hits[of_frame(frame)]).chunks_mut(N));
        calls.for_each(|(rays, hits)| level.raycast_batch(rays, hits));
    });
    let peers = tracers
        .into_iter()
        .map(|mut it| Entrant::in_bursts(it.name(), FRAMES, evict, move |frame| it.trace(of_frame(frame))));
    Ok(stage.rules.one_thread().between(ours, peers.collect()).rate(rays.len()))
}

pub fn diffuse_single(stage: &Stage, target: &str) -> Result<Figures> {
    one_by_one(stage, target, WIDEST_PACKET)
}

/// What an engine that asks for one ray at a time has to choose between.
pub fn single_beside_single(stage: &Stage, target: &str) -> Result<Figures> {
    one_by_one(stage, target, 1)
}

fn one_by_one(stage: &Stage, target: &str, widest: usize) -> Result<Figures> {
    let level = stage.view(target)?;
    nearest(stage, &rays::diffuse(stage.geometry, rays::SCATTERED_RAYS), widest, |rays, hits| {
        rays.iter().zip(hits).for_each(|(&ray, hit)| *hit = level.raycast(ray));
    })
}

pub fn shadow(stage: &Stage, target: &str) -> Result<Figures> {
    let (level, rays) = (stage.view(target)?, rays::shadow(stage.geometry, rays::SCATTERED_RAYS));
    let mut blocked = vec![false; rays.len()];
    level.occluded_batch(&rays, &mut blocked);
    let peers =
        embree_finalists(stage.embree_scenes(), Query::Occluded, WIDEST_PACKET, &rays, &blocked, |ours, theirs| {
            *ours == theirs.is_some()
        })?;
    Ok(stage
        .rules
        .one_thread()
        .run(|| level.occluded_batch(&rays, black_box(&mut blocked)), on_all_rays(peers))
        .rate(rays.len()))
}

/// One call a ray on both sides, as parry has no batches.
pub fn diffuse_beside_parry(stage: &Stage, target: &str) -> Result<Figures> {
    let (level, rays) = (stage.view(target)?, &rays::diffuse(stage.geometry, FEWER_RAYS));
    let trace = |hits: &mut [_]| rays.iter().zip(hits).for_each(|(&ray, hit)| *hit = level.raycast(ray));
    let mut hits = vec![None; rays.len()];
    trace(&mut hits);

    let mut peers = Vec::new();
    if let Some(mesh) = stage.parry_mesh() {
        let convert = |ray: &Ray| parry3d::query::Ray::new(ray.origin.into(), ray.direction.into());
        let rays: Vec<_> = rays.iter().map(convert).collect();
        let mut theirs = vec![None; rays.len()];
        let trace = move |distances: &mut [_]| {
            rays.iter().zip(distances).for_each(|(ray, t)| *t = mesh.cast_local_ray(ray, f32::MAX, true));
        };
        trace(&mut theirs);
        check_agreement("parry", &distances(&hits), &theirs, same_distance(tolerance(stage)))?;
        peers.push(Entrant::new("parry3d 0.31", move || trace(black_box(&mut theirs))));
    }
    Ok(stage.rules.one_thread().run(|| trace(black_box(&mut hits)), peers).rate(rays.len()))
}

/// The diffuse batch halved between two threads, against the whole on one. Only wall time can show this.
pub fn two_threads(stage: &Stage, target: &str) -> Result<Figures> {
    let (level, rays) = (stage.view(target)?, rays::diffuse(stage.geometry, rays::SCATTERED_RAYS));
    let (mut whole, mut halved) = (vec![None; rays.len()], vec![None; rays.len()]);
    let half = rays.len() / 2;
    // A new thread can share its parent's core for tens of milliseconds, so a round must be much longer.
    const PASSES: usize = 8;
    let trace =
        |rays: &[Ray], hits: &mut [_]| (0..PASSES).for_each(|_| level.raycast_batch(rays, black_box(&mut *hits)));
    let one = Entrant::new("bvhcook, one thread", || trace(&rays, &mut whole));
    let two = || {
        let (first, second) = black_box(&mut halved).split_at_mut(half);
        std::thread::scope(|scope| {
            scope.spawn(|| trace(&rays[half..], second));
            trace(&rays[..half], first);
        });
    };
    let figures = Race { rounds: stage.rules.rounds, clock: Clock::Wall }.run(two, vec![one]);
    ensure!(distances(&whole) == distances(&halved), "two threads answer differently from one");
    Ok(figures.rate(PASSES * rays.len()))
}

fn nearest(stage: &Stage, rays: &[Ray], widest: usize, trace: impl Fn(&[Ray], &mut [Option<Hit>])) -> Result<Figures> {
    nearest_in(stage, stage.embree_scenes(), rays, widest, trace)
}

pub fn nearest_in(
    stage: &Stage,
    scenes: &[Scene],
    rays: &[Ray],
    widest: usize,
    trace: impl Fn(&[Ray], &mut [Option<Hit>]),
) -> Result<Figures> {
    let mut hits = vec![None; rays.len()];
    trace(rays, &mut hits);
    let peers = embree_finalists(scenes, Query::Nearest, widest, rays, &hits, same_hit(stage, &hits)?)?;
    Ok(stage.rules.one_thread().run(|| trace(rays, black_box(&mut hits)), on_all_rays(peers)).rate(rays.len()))
}

/// Tries every configuration on a sample of the rays, and checks the fastest few on all of them.
fn embree_finalists<'a, A: Debug>(
    scenes: &'a [Scene],
    query: Query,
    widest: usize,
    rays: &[Ray],
    ours: &[A],
    same: impl Fn(&A, &Option<f32>) -> bool,
) -> Result<Vec<Box<dyn Tracer + 'a>>> {
    let mut trials: Vec<_> = query.tracers(scenes, rays, widest).into_iter().map(|t| (f64::MAX, t)).collect();
    for _ in 0..3 {
        for (best, tracer) in &mut trials {
            let firsts = (0..rays.len()).step_by(TRIAL_STRIDE);
            *best = best.min(Clock::Thread.time(|| firsts.for_each(|first| tracer.trace(first..first + TRIAL_RUN))));
        }
    }
    trials.sort_by(|a, b| a.0.total_cmp(&b.0));
    trials.truncate(FINALISTS);
    let mut finalists = Vec::new();
    for (_, mut tracer) in trials {
        tracer.trace(0..rays.len());
        check_agreement(&tracer.name(), ours, &tracer.distances(), &same)?;
        finalists.push(tracer);
    }
    Ok(finalists)
}

fn on_all_rays<'a>(tracers: Vec<Box<dyn Tracer + 'a>>) -> Vec<Entrant<'a>> {
    tracers.into_iter().map(|mut it| Entrant::new(it.name(), move || it.trace(0..usize::MAX))).collect()
}

/// Embree has no seal, so it may go on past a near miss, which we report on a triangle's edge.
fn same_hit(stage: &Stage, hits: &[Option<Hit>]) -> Result<impl Fn(&Option<Hit>, &Option<f32>) -> bool + use<>> {
    let is_on_edge =
        |&Hit { barycentric: [second, third], .. }: &Hit| second == 0.0 || third == 0.0 || second + third == 1.0;
    let (on_edges, same) = (hits.iter().flatten().copied().filter(is_on_edge).count(), same_distance(tolerance(stage)));
    ensure!(on_edges * 100 <= hits.len(), "{on_edges} of {} rays end on an edge", hits.len());
    Ok(move |ours: &Option<Hit>, theirs: &Option<f32>| {
        let is_near_miss = |hit: Hit| is_on_edge(&hit) && theirs.is_none_or(|theirs| hit.t < theirs);
        same(&ours.map(|hit| hit.t), theirs) || ours.is_some_and(is_near_miss)
    })
}

fn distances(hits: &[Option<Hit>]) -> Vec<Option<f32>> {
    hits.iter().map(|hit| hit.as_ref().map(|hit| hit.t)).collect()
}

fn tolerance(stage: &Stage) -> f32 {
    1e-4 * stage.geometry.diagonal()
}
