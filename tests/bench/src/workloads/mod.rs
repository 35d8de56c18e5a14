//! The list of workloads. A new one is a function in a file here, and a line below.

mod build;
mod collide;
mod lone_rays;
mod meshes;
mod mover;
mod size;
mod sweeps;
mod touches;
mod trace;
mod world;

use anyhow::Result;

use crate::bodies::Body;
use crate::race::Figures;
use crate::stage::Stage;

type Measure = fn(&Stage, target: &str) -> Result<Figures>;

pub struct Workload {
    pub name: &'static str,
    /// Our layout under test.
    pub target: &'static str,
    pub measure: Measure,
}

const fn workload(name: &'static str, target: &'static str, measure: Measure) -> Workload {
    Workload { name, target, measure }
}

pub const WORKLOADS: &[Workload] = &[
    workload("primary", "soa", trace::primary),
    workload("diffuse", "soa", trace::diffuse),
    workload("shadow", "soa", trace::shadow),
    workload("ray-short-batch", "soa", trace::ground_checks),
    workload("batch-4", "soa", trace::small_batches::<4>),
    workload("batch-16", "soa", trace::small_batches::<16>),
    workload("batch-64", "soa", trace::small_batches::<64>),
    workload("cold-single", "soa", trace::cold::<1>),
    workload("cold-64", "soa", trace::cold::<64>),
    workload("diffuse-single", "soa", trace::diffuse_single),
    workload("single-single", "soa", trace::single_beside_single),
    workload("diffuse-q16", "q16", trace::diffuse),
    workload("diffuse-gpu", "gpu", trace::diffuse_beside_parry),
    workload("two-threads", "soa", trace::two_threads),
    workload("closest", "soa", collide::closest),
    workload("sweep", "soa", collide::sweep),
    workload("sweep-clear", "soa", collide::sweep_clear),
    workload("overlap", "soa", collide::overlap),
    workload("mesh-mesh", "soa", meshes::whether),
    workload("mesh-pairs", "soa", meshes::pairs),
    workload("ray-long", "soa", lone_rays::long),
    workload("ray-short", "soa", lone_rays::short),
    workload("ray-long-q16", "q16", lone_rays::long),
    workload("ray-short-q16", "q16", lone_rays::short),
    workload("sweep-sphere", "soa", |stage, target| sweeps::clear(stage, target, Body::Sphere)),
    workload("sweep-capsule", "soa", |stage, target| sweeps::clear(stage, target, Body::Capsule)),
    workload("sweep-box", "soa", |stage, target| sweeps::clear(stage, target, Body::Box)),
    workload("sweep-hull", "soa", |stage, target| sweeps::clear(stage, target, Body::Hull)),
    workload("step-capsule", "soa", |stage, target| sweeps::step(stage, target, Body::Capsule)),
    workload("step-box", "soa", |stage, target| sweeps::step(stage, target, Body::Box)),
    workload("contacts-capsule", "soa", |stage, target| touches::contacts(stage, target, Body::Capsule)),
    workload("contacts-box", "soa", |stage, target| touches::contacts(stage, target, Body::Box)),
    workload("contacts-hull", "soa", |stage, target| touches::contacts(stage, target, Body::Hull)),
    workload("manifolds", "soa", touches::manifolds),
    workload("move", "soa", mover::walk),
    workload("overlap-any", "soa", touches::any),
    workload("overlap-all", "soa", touches::all),
    workload("world", "soa", world::batched_rays),
    workload("world-ray", "soa", world::lone_rays),
    workload("world-sweep", "soa", world::capsule_sweeps),
    workload("world-move", "soa", world::move_props),
    workload("world-crowded", "soa", world::crowded),
    workload("build-fast", "soa", build::fast),
    workload("build", "soa", build::default),
    workload("open", "soa", build::open),
    workload("size-soa", "soa", size::beside_fastest),
    workload("size-q16", "q16", size::beside_fastest),
    workload("size-compact", "q16", size::beside_compact),
    workload("size-packed", "packed", size::beside_jolt),
    workload("ray-long-packed", "packed", lone_rays::long),
    workload("ray-short-packed", "packed", lone_rays::short),
    workload("diffuse-packed", "packed", trace::diffuse),
    workload("sweep-packed", "packed", |stage, target| sweeps::clear(stage, target, Body::Capsule)),
    workload("contacts-packed", "packed", |stage, target| touches::contacts(stage, target, Body::Capsule)),
    workload("build-packed", "packed", build::beside_soa),
];
