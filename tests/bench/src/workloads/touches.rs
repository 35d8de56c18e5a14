//! Contacts and overlaps of game-sized shapes beside Jolt, one call each.

use std::collections::HashSet;
use std::hint::black_box;

use anyhow::Result;
use bvhcook_loader::{Convex, Scratch, View};
use fastrand::Rng;

use super::sweeps::{ONE_IN, TOLERANCE};
use crate::bodies::{Body, Landing, Pose};
use crate::jolt::{self, Mesh};
use crate::race::{Entrant, Figures, check_most_agree};
use crate::shapes::direction;
use crate::stage::Stage;

/// How far a solver lets a body sink.
const SUNK: f32 = 0.005;
/// Jolt's default distance for speculative contacts.
const MARGIN: f32 = 0.02;

pub fn contacts(stage: &Stage, target: &str, body: Body) -> Result<Figures> {
    let (level, scratch) = (stage.view(target)?, &mut Scratch::new());
    let ours = |shape: Convex| level.contacts(shape, scratch).first().map_or(0.0, |deepest| deepest.depth);
    depths(stage, &level, body, ours, |mesh, convex, poses| mesh.contacts(convex, poses))
}

pub fn manifolds(stage: &Stage, target: &str) -> Result<Figures> {
    let (level, scratch) = (stage.view(target)?, &mut Scratch::new());
    let ours = |shape: Convex| {
        let points = level.manifolds(shape, MARGIN, scratch).iter().flat_map(|manifold| manifold.points());
        points.map(|point| point.depth).fold(-MARGIN, f32::max)
    };
    depths(stage, &level, Body::Box, ours, |mesh, convex, poses| mesh.manifolds(convex, poses, MARGIN))
}

/// Both sides give the greatest depth at each pose.
fn depths(
    stage: &Stage,
    level: &View,
    body: Body,
    mut ours: impl FnMut(Convex) -> f32,
    theirs: fn(&Mesh, &jolt::Convex, &[Pose]) -> Vec<f32>,
) -> Result<Figures> {
    let sink = |landing: &Landing| landing.pose.moved(landing.normal * -SUNK);
    let poses: &Vec<_> = &body.landings(stage.geometry, level)?.iter().map(sink).collect();
    let exact = body.prepared();
    let shapes: Vec<_> = poses.iter().map(|&pose| exact.at(pose)).collect();
    let mut run = || shapes.iter().map(|&shape| ours(shape)).collect::<Vec<_>>();
    let (depths, mut peers) = (run(), Vec::new());
    for mesh in stage.jolt_meshes()? {
        for convex in mesh.shape.jolt.convexes(body)? {
            let name = format!("{}, {}", mesh.name(), convex.name());
            let near = |ours: &f32, theirs: &f32| (-TOLERANCE..=TOLERANCE + convex.rounding).contains(&(ours - theirs));
            check_most_agree(&name, ONE_IN, &depths, &theirs(mesh, &convex, poses), near)?;
            peers.push(Entrant::new(name, move || theirs(mesh, &convex, poses)));
        }
    }
    Ok(stage.rules.one_thread().run(run, peers).rate(poses.len()))
}

pub fn any(stage: &Stage, target: &str) -> Result<Figures> {
    let level = stage.view(target)?;
    overlaps(stage, &level, 1, |shape| level.overlaps(shape).into())
}

pub fn all(stage: &Stage, target: &str) -> Result<Figures> {
    let (level, scratch) = (stage.view(target)?, &mut Scratch::new());
    overlaps(stage, &level, u32::MAX, |shape| level.overlap(shape, scratch).len())
}

/// A capsule up to 30 cm from where it landed, so about half touch. Each side counts up to `most` triangles.
fn overlaps(stage: &Stage, level: &View, most: u32, mut ours: impl FnMut(Convex) -> usize) -> Result<Figures> {
    let (body, rng, scratch) = (Body::Capsule, &mut Rng::with_seed(10), &mut Scratch::new());
    let nudge = |landing: &Landing| landing.pose.moved(direction(rng) * 0.3 * rng.f32());
    let poses: &Vec<_> = &body.landings(stage.geometry, level)?.iter().map(nudge).collect();

    let (mut peers, [thinner, exact, thicker]) =
        (Vec::new(), [-TOLERANCE, 0.0, TOLERANCE].map(|more| body.grown(more)));
    for mesh in stage.jolt_meshes()? {
        // Jolt keeps one copy of a triangle, and none of one that its rounding leaves without area.
        let bracket = |&pose: &Pose| {
            let corners = |&triangle| {
                let mut corners = level.corners(triangle).map(|corner| corner.map(f32::to_bits));
                corners.sort_unstable();
                corners
            };
            let fewest = level.overlap(thinner.at(pose), scratch).iter().map(corners).collect::<HashSet<_>>();
            (fewest.len() - fewest.len() / 10).min(most as usize)..=ours(thicker.at(pose))
        };
        let (brackets, [convex, _]) = (poses.iter().map(bracket).collect::<Vec<_>>(), mesh.shape.jolt.convexes(body)?);
        let theirs = move || mesh.overlaps(&convex, poses, most);
        check_most_agree(&mesh.name(), ONE_IN, &brackets, &theirs(), |ours, &theirs| {
            ours.contains(&(theirs as usize))
        })?;
        peers.push(Entrant::new(mesh.name(), theirs));
    }
    let shapes: Vec<_> = poses.iter().map(|&pose| exact.at(pose)).collect();
    let run = || shapes.iter().for_each(|&shape| _ = black_box(ours(shape)));
    Ok(stage.rules.one_thread().run(run, peers).rate(poses.len()))
}
