//! A posed prop against the level.

use std::hint::black_box;
use std::ops::ControlFlow::{self, Break, Continue};

use anyhow::Result;
use bvhcook::{Options, Scene};
use bvhcook_loader::{OpenOptions, Scratch, View};
use glam::{Mat4, Quat, Vec3};
use parry3d::bounding_volume::BoundingVolume;
use parry3d::math::{Pose, Rotation};
use parry3d::partitioning::BvhNode;
use parry3d::query::details::intersection_test_support_map_support_map;
use parry3d::shape::TriMesh;

use crate::race::{Entrant, Figures, check_agreement};
use crate::referee::{about_as_many, triangles_cross};
use crate::shapes;
use crate::stage::Stage;

/// parry takes milliseconds to find all the pairs of one pose.
const POSES_FOR_PAIRS: usize = 100;

/// Takes a triangle of the level and one of the prop.
type Visit<'v> = &'v mut dyn FnMut(u32, u32) -> ControlFlow<()>;
/// One of parry's ways to find the pairs, given the level, the prop and its pose.
type Method = fn(&TriMesh, &TriMesh, &Pose, Visit) -> ControlFlow<()>;

const METHODS: [(&str, Method); 3] = [
    ("level first", by_triangles),
    ("prop first", |level, prop, pose, visit| by_triangles(prop, level, &pose.inverse(), &mut |a, b| visit(b, a))),
    ("both trees", by_both_trees),
];

pub fn whether(stage: &Stage, target: &str) -> Result<Figures> {
    race(stage, target, |level, prop, pose| level.touches_mesh(prop, pose).into(), 1, usize::eq)
}

pub fn pairs(stage: &Stage, target: &str) -> Result<Figures> {
    let mut scratch = Scratch::new();
    race(stage, target, |level, prop, pose| level.mesh_pairs(prop, pose, &mut scratch).len(), usize::MAX, about_as_many)
}

/// Each side stops at `most` pairs.
fn race(
    stage: &Stage,
    target: &str,
    mut count: impl FnMut(&View, &View, [[f32; 4]; 4]) -> usize,
    most: usize,
    same: fn(&usize, &usize) -> bool,
) -> Result<Figures> {
    let (level, mesh, mut poses) = (stage.view(target)?, shapes::prop(stage.geometry), shapes::poses(stage.geometry));
    if most > 1 {
        poses.truncate(POSES_FOR_PAIRS);
    }
    let cooked =
        bvhcook::cook(&Scene::from_triangles(mesh.positions.clone(), mesh.triangles.clone()), &Options::default())?;
    let prop = OpenOptions::new().target(target).own(cooked.to_bytes())?;
    let matrices: Vec<_> = poses.iter().map(|&(at, turn)| Mat4::from_rotation_translation(turn, at)).collect();
    let mut run = || matrices.iter().map(|pose| count(&level, &prop, pose.to_cols_array_2d())).collect::<Vec<_>>();
    let ours = run();

    let their_prop =
        &TriMesh::new(mesh.positions.iter().map(|&position| position.into()).collect(), mesh.triangles.clone())?;
    let convert =
        |&(at, turn): &(Vec3, Quat)| Pose::from_parts(at.to_array().into(), Rotation::from_array(turn.to_array()));
    let (poses, mut peers, world): (&Vec<_>, _, _) =
        (&poses.iter().map(convert).collect(), Vec::new(), &stage.geometry.world);
    for (name, method) in METHODS {
        let Some(their_level) = stage.parry_mesh() else { break };
        let their_count = move |pose: &Pose, counts: &dyn Fn(u32, u32) -> bool| {
            let mut pairs = 0;
            let _ = method(their_level, their_prop, pose, &mut |own, other| {
                pairs += usize::from(counts(own, other));
                if pairs == most { Break(()) } else { Continue(()) }
            });
            pairs
        };
        let checked = |(pose, matrix): (&Pose, &Mat4)| {
            their_count(pose, &|own, other| {
                let place = |corner: Vec3| matrix.as_dmat4().transform_point3(corner.as_dvec3());
                let own = world.corners(world.triangles[own as usize]).map(|corner| corner.as_dvec3());
                triangles_cross(own, mesh.corners(mesh.triangles[other as usize]).map(place))
            })
        };
        let name = format!("parry3d 0.31, {name}");
        check_agreement(&name, &ours, &poses.iter().zip(&matrices).map(checked).collect::<Vec<_>>(), same)?;
        peers.push(Entrant::new(name, move || {
            poses.iter().for_each(|pose| _ = black_box(their_count(pose, &|_, _| true)))
        }));
    }
    Ok(stage.rules.one_thread().run(run, peers).rate(poses.len()))
}

fn by_both_trees(level: &TriMesh, prop: &TriMesh, pose: &Pose, visit: Visit) -> ControlFlow<()> {
    let near = |own: &BvhNode, other: &BvhNode| own.aabb().intersects(&other.aabb().transform_by(pose));
    let touch = |&(own, other): &(u32, u32)| {
        intersection_test_support_map_support_map(pose, &level.triangle(own), &prop.triangle(other))
    };
    level.bvh().leaf_pairs(prop.bvh(), near).filter(touch).try_for_each(|(own, other)| visit(own, other))
}

/// What parry's `intersection_test` does for two meshes, less its dynamic dispatch.
fn by_triangles(outer: &TriMesh, inner: &TriMesh, pose: &Pose, visit: Visit) -> ControlFlow<()> {
    let to_inner = pose.inverse();
    for own in outer.bvh().intersect_aabb(&inner.aabb(pose)) {
        let moved = outer.triangle(own).transformed(&to_inner);
        let touches =
            |&other: &u32| intersection_test_support_map_support_map(&Pose::IDENTITY, &moved, &inner.triangle(other));
        inner.bvh().intersect_aabb(&moved.local_aabb()).filter(touches).try_for_each(|other| visit(own, other))?;
    }
    Continue(())
}
