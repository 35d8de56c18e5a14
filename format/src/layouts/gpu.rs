//! `gpu`: the nodes that `gpu.layout` describes, over 48-byte inline triangles.

use bytemuck::{Pod, Zeroable, cast_ref};
use fearless_simd::prelude::*;
use fearless_simd::u32x4;

use super::binary::{Store, Widened};
use crate::lanes::four;
use crate::{Array, Arrays, Label, Piece};

include!("generated/gpu.rs");

/// The view.
pub type Gpu<'a> = Widened<'a, GpuLayout, Inline<'a>>;

/// The layout's sections, besides `pieces`.
pub const ARRAYS: &[Array] = &[Array { name: "nodes", stride: 32 }, Array { name: "triangles", stride: 48 }];

/// The most triangles in a leaf.
pub const MAX_LEAF: u32 = 32;

/// A record of `nodes`, for a program that reads them itself.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// The lowest corner.
    pub min: [f32; 3],
    /// A leaf's first triangle, or the left child. The right child follows the left.
    pub first: u32,
    /// The highest corner.
    pub max: [f32; 3],
    /// A leaf's triangles; 0 for an interior node.
    pub count: f32,
}

/// A record of `triangles`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Triangle {
    /// The first corner.
    pub a: [f32; 3],
    /// See [`Label::id`].
    pub id: u32,
    /// The second corner.
    pub b: [f32; 3],
    /// 1 for [`Label::flipped`], else 0.
    pub flipped: u32,
    /// The third corner.
    pub c: [f32; 3],
    /// Zero.
    pub reserved: u32,
}

const _: () = assert!(size_of::<Node>() == 32 && size_of::<Triangle>() == 48);

/// Packs a tree's items as inline triangles.
#[cfg(feature = "pack")]
pub(super) fn pack_triangles(tree: &crate::tree::Tree, geometry: &crate::tree::Geometry) -> alloc::vec::Vec<u8> {
    let mut triangles = alloc::vec::Vec::with_capacity(tree.items.len() * size_of::<Triangle>());
    for &item in &tree.items {
        let triangle = &geometry.triangles[item as usize];
        let ([a, b, c], id, flipped) = (geometry.corners(triangle), triangle.id, triangle.flipped.into());
        crate::tree::append(&mut triangles, Triangle { a, id, b, flipped, c, reserved: 0 });
    }
    if triangles.is_empty() {
        crate::tree::append(&mut triangles, Triangle::zeroed());
    }
    triangles
}

/// Where the view finds `gpu-bake`'s triangles: see [`as_gpu`](super::gpu_bake::as_gpu).
pub(super) const WIDE_TRIANGLES: usize = 2;

/// A piece's inline triangles.
#[derive(Clone, Copy, Default)]
pub struct Inline<'a> {
    triangles: &'a [Triangle],
    /// How many of `triangles` one record spans. Only the first of them is a triangle.
    span: usize,
}

impl<'a> Inline<'a> {
    #[inline(always)]
    fn triangle(&self, index: usize) -> Option<&'a Triangle> {
        self.triangles.get(index.wrapping_mul(self.span))
    }
}

impl<'a> Store<'a> for Inline<'a> {
    #[inline(always)]
    fn new(piece: &Piece, arrays: &Arrays<'a>) -> Option<Self> {
        let (triangles, span) = match arrays[WIDE_TRIANGLES] {
            [] => (piece.records(arrays, 1)?, 1),
            _ => (piece.records::<[Triangle; 6]>(arrays, 1)?.as_flattened(), 6),
        };
        Some(Self { triangles, span })
    }

    #[inline(always)]
    fn places<S: Simd>(&self, simd: S, triangles: [usize; 4]) -> Option<[u32x4<S>; 3]> {
        Some([four!(|lane| triangles[lane] as u32).simd_into(simd); 3])
    }

    #[inline(always)]
    fn corner(&self, place: u32, corner: usize) -> Option<&'a [u32; 4]> {
        cast_ref::<Triangle, [[u32; 4]; 3]>(self.triangle(place as usize)?).get(corner)
    }

    #[inline(always)]
    fn label(&self, triangle: usize) -> Option<Label> {
        self.triangle(triangle).map(|triangle| Label { id: triangle.id, flipped: triangle.flipped != 0 })
    }

    #[inline(always)]
    fn address(&self, triangle: usize) -> *const u8 {
        self.triangles.as_ptr().wrapping_add(triangle.wrapping_mul(self.span)).cast()
    }
}
