//! `gpu-bake`: the nodes of [`gpu`], over world-space triangles of 72 words that hold what a light baker needs.

use bytemuck::{Pod, Zeroable};

use super::gpu;
use crate::{Array, Arrays};

/// The layout's sections, besides `pieces` and its own `top`, `placements` and `parts`.
pub const ARRAYS: &[Array] = &[Array { name: "nodes", stride: 32 }, Array { name: "triangles", stride: 288 }];

/// A record of `triangles`, in rows of four words.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Triangle {
    /// The corners and the label, as in `gpu`. The word that is reserved there holds the material's index, or
    /// [`NONE`](crate::NONE).
    pub shape: gpu::Triangle,
    /// The first corner's unit normal.
    pub normal_a: [f32; 3],
    /// The index of the node that placed it.
    pub node: u32,
    /// The second corner's.
    pub normal_b: [f32; 3],
    /// Which of the node's instances it is in.
    pub instance: u32,
    /// The third corner's.
    pub normal_c: [f32; 3],
    /// See [`Triangle::REPEAT`] and the flags after it.
    pub flags: u32,
    /// For each corner, the first and the second UV set.
    pub uvs: [[[f32; 2]; 2]; 3],
    /// For each corner, the linear base colour with alpha.
    pub colors: [[f32; 4]; 3],
    /// The emitted radiance.
    pub emission: [f32; 3],
    /// The primitive's index in its mesh.
    pub primitive: u32,
    /// The unit normal of its front.
    pub face_normal: [f32; 3],
    /// Its number in its primitive.
    pub triangle: u32,
    /// Zeros.
    pub reserved: [u32; 16],
}

const _: () = assert!(size_of::<Triangle>() == 288);

impl Triangle {
    /// A flag: an earlier record is the same triangle, which a split put in two leaves.
    pub const REPEAT: u32 = 1;
    /// A flag: its material is double-sided.
    pub const DOUBLE_SIDED: u32 = 2;
    /// A flag: the source has normals for it.
    pub const HAS_NORMALS: u32 = 4;
    /// A flag: the source has the first UV set for it.
    pub const HAS_UV0: u32 = 8;
    /// A flag: the source has the second.
    pub const HAS_UV1: u32 = 16;
    /// A flag: a renderer would not draw it, as its node is hidden or is a collision proxy.
    pub const HIDDEN: u32 = 32;
}

/// The arrays as [`gpu::Gpu`] views them. It finds wide triangles in its third array, so no traversal is compiled twice.
pub fn as_gpu(mut arrays: Arrays) -> Arrays {
    arrays[gpu::WIDE_TRIANGLES] = arrays[1];
    arrays
}
