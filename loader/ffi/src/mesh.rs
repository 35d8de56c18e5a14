//! Lists triangles as an indexed mesh.

use std::mem::MaybeUninit;

use bvhcook_loader::Mesh;

use crate::boundary::{give, guard};
use crate::level::BvhLevel;
use crate::status::BvhStatus;
use crate::triangle::BvhTriangle;
use crate::values::BvhVec3;

/// Owns the arrays of a `BvhMeshArrays`.
pub struct BvhMesh(Mesh);

/// Triangles over shared vertices, for a navigation mesh or a GPU's own acceleration structure.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhMeshArrays {
    /// Each position once.
    pub vertices: *const BvhVec3,
    /// How many there are.
    pub vertex_count: usize,
    /// Three vertices for each triangle, counter-clockwise as seen from its front.
    pub indices: *const u32,
    /// Which triangle each is, in the order of their ids.
    pub triangles: *const BvhTriangle,
    /// How many there are.
    pub triangle_count: usize,
}

/// Lists every triangle that a handle's layers and parts let it see, in world space. On an error `*mesh` is null.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_mesh_new(
    level: Option<&BvhLevel>,
    mesh: Option<&mut MaybeUninit<Option<Box<BvhMesh>>>>,
    arrays: Option<&mut MaybeUninit<BvhMeshArrays>>,
) -> BvhStatus {
    guard(|| {
        required!(mesh);
        let mesh = mesh.write(None);
        required!(level, arrays);
        let Mesh { vertices, indices, triangles } = &mesh.insert(Box::new(BvhMesh(level.view().mesh()))).0;
        let lent = BvhMeshArrays {
            vertices: vertices.as_ptr().cast(),
            vertex_count: vertices.len(),
            indices: indices.as_ptr().cast(),
            triangles: triangles.as_ptr().cast(),
            triangle_count: triangles.len(),
        };
        give(arrays, lent)
    })
}

/// Frees a mesh's arrays. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_mesh_free(mesh: Option<Box<BvhMesh>>) {
    drop(mesh);
}
