//! Closest points, sweeps and overlaps.

use std::hint::black_box;

use anyhow::Result;
use bvhcook_loader::{Scratch, Sweep, View};
use glam::{Vec3, Vec3A};
use parry3d::math::{Pose, Vector};
use parry3d::query::details::intersection_test_support_map_support_map;
use parry3d::query::{PointQuery, ShapeCastOptions, cast_shapes};
use parry3d::shape::Capsule;

use crate::embree::Quality;
use crate::race::{Entrant, Figures, check_agreement, same_distance};
use crate::referee::{about_as_many, segment_distance};
use crate::shapes::{self, Character};
use crate::stage::Stage;

/// parry's sweeps are slow enough to be timed well on fewer.
const SWEEPS: usize = 10_000;
/// Its GJK takes points this close for one, whatever the scale of the level.
const PARRY_TOLERANCE: f32 = 0.0011;

fn vector(vector: Vec3) -> Vector {
    vector.to_array().into()
}

pub fn closest(stage: &Stage, target: &str) -> Result<Figures> {
    let level = stage.view(target)?;
    let points: &Vec<_> = &shapes::points(stage.geometry).iter().map(Vec3::to_array).collect();
    let mut answers = vec![None; points.len()];
    level.closest_batch(points, f32::INFINITY, &mut answers);
    let ours: Vec<_> = answers.iter().map(|answer| answer.map(|answer| answer.distance)).collect();
    let check = |peer: &str, distance: &dyn Fn([f32; 3]) -> f32| {
        let theirs: Vec<_> = points.iter().map(|&point| Some(distance(point))).collect();
        check_agreement(peer, &ours, &theirs, same_distance(1e-4 * stage.geometry.diagonal()))
    };

    let world = &stage.geometry.world;
    let corners: &Vec<_> = &world.triangles.iter().map(|&triangle| world.corners(triangle).map(Vec3A::from)).collect();
    let scenes =
        stage.embree.map(|embree| [Quality::Medium, Quality::High].map(|quality| embree.build_flat(world, quality)));
    let mut peers = Vec::new();
    for scene in scenes.iter().flatten() {
        check(&scene.name(), &|point| scene.closest(corners, point).0)?;
        peers.push(Entrant::new(scene.name(), move || {
            points.iter().for_each(|&point| _ = black_box(scene.closest(corners, point)));
        }));
    }
    if let Some(mesh) = stage.parry_mesh() {
        check("parry", &|point| mesh.project_local_point(point.into(), true).point.distance(point.into()))?;
        peers.push(Entrant::new("parry3d 0.31", move || {
            points.iter().for_each(|&point| _ = black_box(mesh.project_local_point(point.into(), true)));
        }));
    }
    let ours = || level.closest_batch(points, f32::INFINITY, black_box(&mut answers));
    Ok(stage.rules.one_thread().run(ours, peers).rate(points.len()))
}

/// From every point. About half of the capsules start in a surface.
pub fn sweep(stage: &Stage, target: &str) -> Result<Figures> {
    let level = stage.view(target)?;
    sweeps(stage, &level, &shapes::moves(stage.geometry)[..SWEEPS])
}

/// Only from the points where the capsule starts clear.
pub fn sweep_clear(stage: &Stage, target: &str) -> Result<Figures> {
    let (level, character) = (stage.view(target)?, Character::of(stage.geometry));
    let clear = shapes::moves(stage.geometry).into_iter().filter(|&(at, _)| !level.overlaps(character.at(at)));
    sweeps(stage, &level, &clear.take(SWEEPS).collect::<Vec<_>>())
}

fn sweeps(stage: &Stage, level: &View, moves: &[(Vec3, Vec3)]) -> Result<Figures> {
    let character = Character::of(stage.geometry);
    let sweeps: Vec<_> = moves.iter().map(|&(at, way)| Sweep::new(character.at(at), way, character.travel)).collect();
    let mut hits = vec![None; sweeps.len()];

    let (mut peers, capsule) = (Vec::new(), Capsule::new_y(character.half_height, character.radius));
    if let Some(mesh) = stage.parry_mesh() {
        let options = ShapeCastOptions {
            stop_at_penetration: false,
            compute_impact_geometry_on_penetration: false,
            ..ShapeCastOptions::with_max_time_of_impact(character.travel)
        };
        let cast = move |&(at, way): &(Vec3, Vec3)| {
            let pose = Pose::from_translation(vector(at));
            cast_shapes(&Pose::IDENTITY, Vector::ZERO, mesh, &pose, vector(way), &capsule, options)
                .expect("parry has this cast")
        };
        // parry iterates to a tolerance, so its time need only lie between ours for a thicker and a thinner capsule.
        let margin = PARRY_TOLERANCE.max(0.1 * character.radius);
        let [thicker, thinner] =
            [margin, -margin].map(|more| Character { radius: (character.radius + more).max(0.0), ..character });
        let bracket = |step @ &(at, way): &(Vec3, Vec3)| {
            let ours = |size: &Character| {
                level.sweep(Sweep::new(size.at(at), way, size.travel)).map_or(size.travel, |hit| hit.t)
            };
            ([ours(&thicker), ours(&thinner)], [cast(step).map_or(character.travel, |hit| hit.time_of_impact); 2])
        };
        // It also knows no seams, so capsules that start in a surface are timed but not compared.
        let (ours, theirs): (Vec<_>, Vec<_>) =
            moves.iter().filter(|&&(at, _)| !level.overlaps(thicker.at(at))).map(bracket).unzip();
        check_agreement("parry", &ours, &theirs, |ours, theirs| (ours[0]..=ours[1]).contains(&theirs[0]))?;
        peers.push(Entrant::new("parry3d 0.31", move || moves.iter().for_each(|step| _ = black_box(cast(step)))));
    }
    Ok(stage.rules.one_thread().run(|| level.sweep_batch(&sweeps, black_box(&mut hits)), peers).rate(sweeps.len()))
}

pub fn overlap(stage: &Stage, target: &str) -> Result<Figures> {
    let (level, character, points) =
        (stage.view(target)?, Character::of(stage.geometry), &shapes::points(stage.geometry));
    let mut scratch = Scratch::new();
    let mut count = |point: &Vec3| level.overlap(character.at(*point), &mut scratch).len();

    let (mut peers, capsule) = (Vec::new(), Capsule::new_y(character.half_height, character.radius));
    if let Some(mesh) = stage.parry_mesh() {
        let find = move |point: Vec3, found: &mut Vec<u32>| {
            let pose = Pose::from_translation(vector(point));
            let touches =
                |&triangle: &u32| intersection_test_support_map_support_map(&pose, &mesh.triangle(triangle), &capsule);
            found.clear();
            found.extend(mesh.bvh().intersect_aabb(&capsule.aabb(&pose)).filter(touches));
        };
        let (mut found, world) = (Vec::new(), &stage.geometry.world);
        let checked = |point: &Vec3| {
            find(*point, &mut found);
            let ends = [-1.0, 1.0].map(|end| *point + Vec3::Y * end * character.half_height);
            let really = |&&triangle: &&u32| {
                segment_distance(ends, world.corners(world.triangles[triangle as usize])) <= character.radius.into()
            };
            (count(point), found.iter().filter(really).count())
        };
        let (ours, theirs): (Vec<_>, Vec<_>) = points.iter().step_by(10).map(checked).unzip();
        check_agreement("parry", &ours, &theirs, about_as_many)?;
        peers.push(Entrant::new("parry3d 0.31", move || {
            points.iter().for_each(|&point| find(point, black_box(&mut found)))
        }));
    }
    Ok(stage.rules.one_thread().run(|| points.iter().map(&mut count).sum::<usize>(), peers).rate(points.len()))
}
