//! Rays beside Jolt, one call each.

use std::hint::black_box;

use anyhow::{Result, ensure};
use bvhcook_loader::{Ray, View};
use glam::Vec3;

use crate::jolt::{Casts, Segment};
use crate::race::{Entrant, Figures, check_most_agree, same_distance};
use crate::stage::Stage;
use crate::{bodies, rays};

const RAYS: usize = 100_000;
/// Jolt rounds positions, so a few more of its rays slip past an edge than Embree's do.
const ONE_IN: usize = 500;

/// The diffuse rays, across the whole level.
pub fn long(stage: &Stage, target: &str) -> Result<Figures> {
    let rays = rays::diffuse(stage.geometry, RAYS).into_iter().map(|ray| ray.range(0.0, stage.geometry.diagonal()));
    on_level(stage, target, &rays.collect::<Vec<_>>())
}

/// What a foot or a wheel asks: 2 m down, from 1 m above a floor.
pub fn short(stage: &Stage, target: &str) -> Result<Figures> {
    let floors = bodies::floors(stage.geometry).take(RAYS);
    let rays: Vec<_> = floors.map(|floor| Ray::new(floor.position + Vec3::Y, Vec3::NEG_Y).range(0.0, 2.0)).collect();
    ensure!(!rays.is_empty(), "the level has no floors");
    on_level(stage, target, &rays)
}

fn on_level(stage: &Stage, target: &str, rays: &[Ray]) -> Result<Figures> {
    let meshes = stage.jolt_meshes()?.iter().map(|mesh| (mesh.name(), mesh as &dyn Casts));
    race(stage, &stage.view(target)?, meshes.collect(), rays)
}

/// The rays have unit directions and finite ranges.
pub fn race(stage: &Stage, view: &View, jolts: Vec<(String, &dyn Casts)>, rays: &[Ray]) -> Result<Figures> {
    check(stage, view, jolts.clone(), rays)?;
    let segments: &Vec<_> = &rays.iter().map(Segment::from).collect();
    let peers = jolts.into_iter().map(|(name, jolt)| Entrant::new(name, move || jolt.rays(segments)));
    let ours = || rays.iter().for_each(|&ray| _ = black_box(view.raycast(ray)));
    Ok(stage.rules.one_thread().run(ours, peers.collect()).rate(rays.len()))
}

pub fn check(stage: &Stage, view: &View, jolts: Vec<(String, &dyn Casts)>, rays: &[Ray]) -> Result<()> {
    let ours: Vec<_> = rays.iter().map(|&ray| view.raycast(ray).map(|hit| hit.t)).collect();
    let segments: Vec<_> = rays.iter().map(Segment::from).collect();
    jolts.into_iter().try_for_each(|(name, jolt)| {
        let distance = |(fraction, ray): (f32, &Ray)| (fraction <= 1.0).then_some(fraction * ray.max);
        let theirs: Vec<_> = jolt.rays(&segments).into_iter().zip(rays).map(distance).collect();
        check_most_agree(&name, ONE_IN, &ours, &theirs, same_distance(1e-4 * stage.geometry.diagonal()))
    })
}
