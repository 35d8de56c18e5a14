//! The time until a level can be traced: by building it, or by opening a cooked file.

use anyhow::Result;
use bvhcook::{Cooked, Options, Quality, Scene};
use bvhcook_loader::Ray;

use crate::embree;
use crate::race::{Entrant, Figures, Race};
use crate::stage::Stage;

pub fn fast(stage: &Stage, target: &str) -> Result<Figures> {
    build(stage, target, Quality::Fast, embree::Quality::Medium)
}

pub fn default(stage: &Stage, target: &str) -> Result<Figures> {
    build(stage, target, Quality::Default, embree::Quality::High)
}

/// A checked open and a first ray, from a warm page cache.
pub fn open(stage: &Stage, target: &str) -> Result<Figures> {
    let geometry = stage.geometry;
    let ray = Ray::new(geometry.max.to_array(), (geometry.min - geometry.max).to_array());
    let ours = || {
        let level = stage.open(target).expect("the file has opened once already");
        (level.raycast(ray), level)
    };
    stage.open(target)?;
    let race = Race { rounds: stage.rules.rounds, ..stage.rules.all_cores() };
    Ok(race.run(ours, embree_build(stage, embree::Quality::Medium)).milliseconds())
}

/// A default cook of one target, against the same of `soa`.
pub fn beside_soa(stage: &Stage, target: &str) -> Result<Figures> {
    let soa = Entrant::new("bvhcook, soa", cook(stage, "soa", Quality::Default));
    Ok(stage.rules.all_cores().run(cook(stage, target, Quality::Default), vec![soa]).milliseconds())
}

fn build(stage: &Stage, target: &str, quality: Quality, peer: embree::Quality) -> Result<Figures> {
    Ok(stage.rules.all_cores().run(cook(stage, target, quality), embree_build(stage, peer)).milliseconds())
}

/// The work from the triangles that Embree is given to the finished file's bytes.
fn cook<'a>(stage: &'a Stage, target: &str, quality: Quality) -> impl Fn() -> (Vec<u8>, Cooked) + use<'a> {
    let (geometry, world) = (stage.geometry, &stage.geometry.world);
    let flat = geometry.instanced.is_none();
    let flat = flat.then(|| Scene::from_triangles(world.positions.clone(), world.triangles.clone()));
    let options = Options { targets: vec![target.into()], quality, ..Options::default() };
    move || {
        let scene = flat.as_ref().unwrap_or(&geometry.scene);
        let cooked = bvhcook::cook(scene, &options).expect("the level has cooked once already");
        (cooked.to_bytes(), cooked)
    }
}

fn embree_build<'a>(stage: &'a Stage, quality: embree::Quality) -> Vec<Entrant<'a>> {
    let entrant =
        |embree: &'a embree::Embree| Entrant::new(embree.name(quality), move || embree.build(stage.geometry, quality));
    stage.embree.map(entrant).into_iter().collect()
}
