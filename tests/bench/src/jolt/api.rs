//! The functions and records of `jolt/shim.cpp`.

use std::ffi::c_void;

use bvhcook_loader::Ray;
use glam::Vec3;

use crate::bodies::Pose;
use crate::library::functions;

/// One of Jolt's shapes, or the shim's `World`.
pub type Handle = *const c_void;

#[repr(C)]
pub struct Segment {
    from: Vec3,
    by: Vec3,
}

impl From<&Ray> for Segment {
    fn from(ray: &Ray) -> Self {
        Self { from: ray.origin.into(), by: Vec3::from(ray.direction) * ray.max }
    }
}

/// How a character walks, in seconds, metres and degrees.
#[repr(C)]
pub struct Gait {
    pub frame_time: f32,
    pub gravity: f32,
    pub step: f32,
    pub snap: f32,
    pub max_slope: f32,
}

pub type Rays = unsafe extern "C" fn(Handle, *const Segment, usize, *mut f32);
pub type Sweeps = unsafe extern "C" fn(Handle, Handle, bool, *const Pose, *const Vec3, usize, *mut f32);

functions! {
    start = "jolt_start": unsafe extern "C" fn() -> u32;
    mesh = "jolt_mesh": unsafe extern "C" fn(*const [f32; 3], usize, *const [u32; 3], usize, u32) -> Handle;
    compound = "jolt_compound": unsafe extern "C" fn(*const Handle, *const Pose, *const Vec3, usize) -> Handle;
    sphere = "jolt_sphere": extern "C" fn(f32) -> Handle;
    capsule = "jolt_capsule": extern "C" fn(f32, f32) -> Handle;
    cube = "jolt_cube": extern "C" fn(f32, f32) -> Handle;
    hull = "jolt_hull": unsafe extern "C" fn(*const Vec3, usize, f32) -> Handle;
    bytes = "jolt_bytes": unsafe extern "C" fn(Handle) -> usize;
    release = "jolt_release": unsafe extern "C" fn(Handle);
    rays = "jolt_rays": Rays;
    sweeps = "jolt_sweeps": Sweeps;
    overlaps = "jolt_overlaps": unsafe extern "C" fn(Handle, Handle, u32, *const Pose, usize, *mut u32);
    contacts = "jolt_contacts": unsafe extern "C" fn(Handle, Handle, *const Pose, usize, *mut f32);
    manifolds = "jolt_manifolds": unsafe extern "C" fn(Handle, Handle, f32, *const Pose, usize, *mut f32);
    world = "jolt_world": unsafe extern "C" fn(*const Handle, *const Pose, usize, usize) -> Handle;
    world_release = "jolt_world_release": unsafe extern "C" fn(Handle);
    world_move = "jolt_world_move": unsafe extern "C" fn(Handle, *const Pose, usize);
    world_rays = "jolt_world_rays": Rays;
    world_sweeps = "jolt_world_sweeps": Sweeps;
    world_spawn = "jolt_world_spawn": unsafe extern "C" fn(Handle, Handle, f32, &Gait, *const Pose, usize);
    world_walk = "jolt_world_walk": unsafe extern "C" fn(Handle, &Gait, *const Vec3, usize, u32, *mut Vec3);
}
