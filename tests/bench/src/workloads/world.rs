//! An open world, beside Embree's instances and Jolt's bodies.

use std::hint::black_box;

use anyhow::Result;
use bvhcook::{Options, Scene};
use bvhcook_loader::{LevelId, OpenOptions, Ray, View, World};
use fastrand::Rng;
use glam::{Quat, Vec3};

use super::{lone_rays, sweeps, trace};
use crate::bodies::{self, Body, Pose};
use crate::embree::{Quality, WIDEST_PACKET};
use crate::geometry::{Instanced, Mesh};
use crate::jolt::{self, Casts, Segment};
use crate::open_world::{CELL, CELLS, DOORS, OpenWorld, PROPS, any_cell};
use crate::race::{Entrant, Figures};
use crate::stage::Stage;

const BULLETS: usize = 100_000;
const FRAMES: usize = 30;

pub fn batched_rays(stage: &Stage, target: &str) -> Result<Figures> {
    let plan = OpenWorld::new(stage.geometry, PROPS)?;
    let (world, _) = ours(stage, target, &plan)?;
    let instances = |kind| {
        let poses = plan.placed.iter().filter(move |&&(mesh, _)| mesh == kind);
        poses.map(|(_, pose)| pose.matrix().to_cols_array()).collect()
    };
    let repeated = plan.meshes.iter().enumerate().map(|(kind, mesh)| (mesh.clone().padded(), instances(kind)));
    let instanced = Instanced { unique: Mesh::default(), repeated: repeated.collect() };
    let scenes =
        stage.embree.map(|embree| [Quality::Medium, Quality::High].map(|q| embree.build_instanced(&instanced, q)));
    let scenes = scenes.as_ref().map_or(&[][..], |scenes| scenes);
    let world = stage.held(&world);
    trace::nearest_in(stage, scenes, &bullets(stage), WIDEST_PACKET, |rays, hits| world.raycast_batch(rays, hits))
}

pub fn lone_rays(stage: &Stage, target: &str) -> Result<Figures> {
    let plan = OpenWorld::new(stage.geometry, PROPS)?;
    let ((world, _), jolts) = (ours(stage, target, &plan)?, jolts(stage, &plan)?);
    lone_rays::race(stage, &stage.held(&world), named(&jolts), &bullets(stage))
}

pub fn capsule_sweeps(stage: &Stage, target: &str) -> Result<Figures> {
    let (plan, rng) = (OpenWorld::new(stage.geometry, PROPS)?, &mut Rng::with_seed(13));
    let ((world, _), jolts) = (ours(stage, target, &plan)?, jolts(stage, &plan)?);
    let mut landings = Body::Capsule.landings(stage.geometry, &stage.view(target)?)?;
    landings.iter_mut().for_each(|landing| landing.pose.position += any_cell(stage.geometry, rng));
    let peers = jolts.iter().map(|(name, world)| (name.clone(), world.jolt, world as &dyn Casts));
    sweeps::race(
        stage,
        &stage.held(&world),
        peers.collect(),
        Body::Capsule,
        sweeps::clear_moves(Body::Capsule, &landings),
    )
}

/// The time for a frame in which every prop moves. One ray follows, so that neither side can put its work off.
pub fn move_props(stage: &Stage, target: &str) -> Result<Figures> {
    let (plan, bullets) = (OpenWorld::new(stage.geometry, PROPS)?, &bullets(stage));
    let ((mut world, ids), jolts) = (ours(stage, target, &plan)?, jolts(stage, &plan)?);
    let (props, ids) = (&plan.placed[CELLS + DOORS..], &ids[CELLS + DOORS..]);
    // Each drives round a circle at 3 m/s and 60 frames a second, and so is back for the next round.
    let frame = |number: usize| {
        let angle = std::f32::consts::TAU * number as f32 / FRAMES as f32;
        let drive = |(_, pose): &(usize, Pose)| {
            let rotation = Quat::from_rotation_y(angle) * Quat::from_array(pose.rotation);
            Pose { position: pose.position + rotation * Vec3::X * 0.24, rotation: rotation.into() }
        };
        props.iter().map(drive).collect::<Vec<_>>()
    };
    let frames: &Vec<_> = &(0..FRAMES).map(frame).collect();
    let matrices: Vec<Vec<_>> = frames.iter().map(|poses| poses.iter().map(matrix).collect()).collect();

    let ours = || {
        for poses in &matrices {
            world.set_poses(ids, poses).expect("the poses are rigid");
            black_box(world.raycast(bullets[0]));
        }
    };
    let shot = &[Segment::from(&bullets[0])];
    let peers = jolts.iter().map(|(name, world)| {
        Entrant::new(name, move || {
            for poses in frames {
                world.move_bodies(poses);
                black_box(world.rays(shot));
            }
        })
    });
    let figures = stage.rules.one_thread().run(ours, peers.collect());
    lone_rays::check(stage, &world, named(&jolts), bullets)?;
    Ok(figures.map(|seconds| seconds / FRAMES as f64).milliseconds())
}

/// Lone rays among ten times the props, against the same rays among the usual number.
pub fn crowded(stage: &Stage, target: &str) -> Result<Figures> {
    let [usual, crowded] =
        [PROPS, 10 * PROPS].map(|props| ours(stage, target, &OpenWorld::new(stage.geometry, props)?));
    let (usual, crowded, bullets) = (usual?.0, crowded?.0, bullets(stage));
    let (usual, crowded) = (stage.held(&usual), stage.held(&crowded));
    let shoot = |world: &View| bullets.iter().for_each(|&ray| _ = black_box(world.raycast(ray)));
    let peer = Entrant::new(format!("bvhcook, {PROPS} props"), || shoot(&usual));
    Ok(stage.rules.one_thread().run(|| shoot(&crowded), vec![peer]).rate(bullets.len()))
}

/// 100 m long, from 1 m above a floor of any cell, and within 10° of level.
fn bullets(stage: &Stage) -> Vec<Ray> {
    let rng = &mut Rng::with_seed(12);
    let floors: Vec<_> = bodies::floors(stage.geometry).take(BULLETS).collect();
    let shots = floors.iter().cycle().take(BULLETS).map(|floor| {
        let turn = Quat::from_rotation_y(std::f32::consts::TAU * rng.f32());
        let aim = turn * Quat::from_rotation_z(10_f32.to_radians() * (2.0 * rng.f32() - 1.0)) * Vec3::X;
        Ray::new(floor.position + Vec3::Y + any_cell(stage.geometry, rng), aim).range(0.0, 100.0)
    });
    shots.collect()
}

fn matrix(pose: &Pose) -> [[f64; 4]; 4] {
    pose.matrix().as_dmat4().to_cols_array_2d()
}

/// Our world, and the handle of each thing in the plan.
fn ours(stage: &Stage, target: &str, plan: &OpenWorld) -> Result<(World<'static>, Vec<LevelId>)> {
    let mut levels = vec![stage.open(target)?];
    for mesh in &plan.meshes[CELL + 1..] {
        let scene = Scene::from_triangles(mesh.positions.clone(), mesh.triangles.clone());
        let cooked = bvhcook::cook(&scene, &Options { targets: vec![target.into()], ..Options::default() })?;
        levels.push(OpenOptions::new().target(target).own(cooked.to_bytes())?);
    }
    let mut world = World::new();
    let ids =
        plan.placed.iter().map(|(mesh, pose)| world.add(&levels[*mesh], matrix(pose))).collect::<Result<_, _>>()?;
    Ok((world, ids))
}

/// Jolt's world for each size of leaf.
fn jolts<'a>(stage: &'a Stage, plan: &OpenWorld) -> Result<Vec<(String, jolt::World<'a>)>> {
    let build = |cell: &'a jolt::Mesh| {
        let (jolt, others) = (cell.shape.jolt, plan.meshes[CELL + 1..].iter());
        let others = others.map(|mesh| jolt.mesh(mesh, cell.triangles_a_leaf)).collect::<Result<Vec<_>>>()?;
        let meshes: Vec<_> = [cell].into_iter().chain(&others).collect();
        let bodies: Vec<_> = plan.placed.iter().map(|&(mesh, pose)| (meshes[mesh], pose)).collect();
        Ok((cell.name(), jolt::World::new(jolt, &bodies, CELLS + DOORS)))
    };
    stage.jolt_meshes()?.iter().map(build).collect()
}

fn named<'a>(jolts: &'a [(String, jolt::World)]) -> Vec<(String, &'a dyn Casts)> {
    jolts.iter().map(|(name, world)| (name.clone(), world as &dyn Casts)).collect()
}
