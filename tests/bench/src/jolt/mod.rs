//! Builds and loads Jolt, and makes its shapes.

mod api;
mod queries;
mod world;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use glam::Mat4;

use crate::bodies::{self, Body, Pose};
use crate::geometry::{self, Instanced};
use api::{Api, Handle};
pub use api::{Gait, Segment};
pub use queries::Casts;
pub use world::World;

/// Jolt's default convex radius: how much it rounds the edges of a box or a hull.
const ROUNDING: f32 = 0.05;

pub struct Jolt {
    api: Api,
    version: String,
}

impl Jolt {
    /// Compiles the library, unless an earlier run has, and loads it. Call it once.
    pub fn build(avx2: bool) -> Result<Self> {
        let (name, cpu) = if avx2 { ("jolt-avx2", "x86-64-v3") } else { ("jolt", "native") };
        let folder = Path::new(&std::env::var_os("BENCH_PEERS").context("BENCH_PEERS is not set")?).join(name);
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/jolt/build");
        let built = Command::new(script).arg(folder).arg(cpu).stderr(Stdio::inherit()).output()?;
        ensure!(built.status.success(), "cannot build Jolt, which needs clang++");
        // SAFETY: the script has built this library from the shim, and nothing has called Jolt yet.
        let (number, api) = unsafe {
            let api = Api::load(str::from_utf8(&built.stdout)?.trim_end().as_ref())?;
            ((api.start)(), api)
        };
        Ok(Self { api, version: format!("{}.{}", number / 100, number % 100) })
    }

    /// Jolt finds its internal edges by their indices, so `mesh` should be welded.
    pub fn mesh(&self, mesh: &geometry::Mesh, triangles_a_leaf: u32) -> Result<Mesh<'_>> {
        let geometry::Mesh { positions, triangles } = mesh;
        // SAFETY: each pointer comes with its length, and Jolt copies both lists.
        let handle = unsafe {
            (self.api.mesh)(positions.as_ptr(), positions.len(), triangles.as_ptr(), triangles.len(), triangles_a_leaf)
        };
        Ok(Mesh { shape: self.own(handle)?, triangles_a_leaf })
    }

    /// A level with each of its meshes stored once.
    pub fn compound(&self, level: &Instanced, triangles_a_leaf: u32) -> Result<Shape<'_>> {
        let once = [Mat4::IDENTITY.to_cols_array()];
        let placed =
            level.repeated.iter().map(|(mesh, matrices)| (mesh, &matrices[..])).chain([(&level.unique, &once[..])]);
        let (mut meshes, mut parts, mut poses, mut scales) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (mesh, matrices) in placed.filter(|(mesh, _)| !mesh.triangles.is_empty()) {
            let mesh = self.mesh(&mesh.welded(), triangles_a_leaf)?;
            for matrix in matrices {
                let (scale, rotation, position) = Mat4::from_cols_array(matrix).to_scale_rotation_translation();
                parts.push(mesh.shape.handle);
                poses.push(Pose { position, rotation: rotation.normalize().into() });
                scales.push(scale);
            }
            meshes.push(mesh);
        }
        // SAFETY: the three lists are of one length, and `meshes` keeps the parts until the compound holds them.
        self.own(unsafe { (self.api.compound)(parts.as_ptr(), poses.as_ptr(), scales.as_ptr(), parts.len()) })
    }

    /// A body as it is, and as Jolt's rounded core.
    pub fn convexes(&self, body: Body) -> Result<[Convex<'_>; 2]> {
        let convex = |is_rounded| {
            let rounding = if is_rounded && body.has_edges() { ROUNDING } else { 0.0 };
            let handle = match body {
                Body::Sphere => (self.api.sphere)(bodies::RADIUS),
                Body::Capsule => (self.api.capsule)(bodies::HALF_SEGMENT, bodies::RADIUS),
                Body::Box => (self.api.cube)(bodies::HALF_SIDE, rounding),
                Body::Hull => {
                    let corners = bodies::hull_corners();
                    // SAFETY: the pointer comes with its length.
                    unsafe { (self.api.hull)(corners.as_ptr(), corners.len(), rounding) }
                }
            };
            self.own(handle).map(|shape| Convex { shape, is_rounded, rounding })
        };
        Ok([convex(false)?, convex(true)?])
    }

    fn own(&self, handle: Handle) -> Result<Shape<'_>> {
        ensure!(!handle.is_null(), "Jolt refused a shape");
        Ok(Shape { jolt: self, handle })
    }
}

/// A reference to one of Jolt's shapes.
pub struct Shape<'a> {
    pub jolt: &'a Jolt,
    handle: Handle,
}

impl Shape<'_> {
    pub fn bytes(&self) -> u64 {
        // SAFETY: the shape is live.
        unsafe { (self.jolt.api.bytes)(self.handle) as u64 }
    }
}

impl Drop for Shape<'_> {
    fn drop(&mut self) {
        // SAFETY: this is our one reference.
        unsafe { (self.jolt.api.release)(self.handle) }
    }
}

/// A `MeshShape`.
pub struct Mesh<'a> {
    pub shape: Shape<'a>,
    pub triangles_a_leaf: u32,
}

impl Mesh<'_> {
    pub fn name(&self) -> String {
        format!("Jolt {}, leaves of {}", self.shape.jolt.version, self.triangles_a_leaf)
    }
}

/// A shape that a query takes.
pub struct Convex<'a> {
    shape: Shape<'a>,
    /// Whether sweeps take it as a core and a radius.
    is_rounded: bool,
    /// The radius of its edges, where ours are sharp.
    pub rounding: f32,
}

impl Convex<'_> {
    pub fn name(&self) -> &'static str {
        if self.is_rounded { "rounded" } else { "sharp" }
    }
}
