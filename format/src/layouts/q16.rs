//! `q16`: the nodes that `q16.layout` describes, over indexed triangles with shared vertices.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::u32x4;

use super::binary::{Store, Widened};
use crate::lanes::four;
use crate::{Array, Arrays, Label, Piece, three};

include!("generated/q16.rs");

/// The view.
pub type Q16<'a> = Widened<'a, Q16Layout, Indexed<'a>>;

/// The layout's sections, besides `pieces`.
pub const ARRAYS: &[Array] = &[
    Array { name: "nodes", stride: 16 },
    Array { name: "triangles", stride: 8 },
    Array { name: "vertices", stride: 12 },
    Array { name: "blocks", stride: 4 },
];

/// The most triangles in a leaf.
pub const MAX_LEAF: u32 = 15;

/// Each run of this many triangles finds its vertices in a window of its own, which `blocks` gives the start of.
pub const BLOCK_TRIANGLES: usize = 256;
/// The vertices in a window.
pub const WINDOW: u32 = 1 << 10;

/// A record of `nodes`, for a program that reads them itself. A node's left child is the next one.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// The lower planes.
    pub lower: [u16; 3],
    /// The upper planes.
    pub upper: [u16; 3],
    /// Bits 0–3: a leaf's triangles, or 0. Above: its first triangle, or how far on the right child is.
    pub link: u32,
}

/// A record of `triangles`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Triangle {
    /// Three vertices of ten bits each, counted from the block's first; then [`Label::flipped`] in bit 30.
    pub corners: u32,
    /// See [`Label::id`].
    pub id: u32,
}

const _: () = assert!(size_of::<Node>() == 16 && size_of::<Triangle>() == 8);

/// Packs a tree's items as `triangles`, `vertices` and `blocks`.
#[cfg(feature = "pack")]
pub(super) fn pack_triangles(tree: &crate::tree::Tree, geometry: &crate::tree::Geometry) -> [alloc::vec::Vec<u8>; 3] {
    use alloc::vec::Vec;

    use crate::tree::append;

    let (mut triangles, mut vertices, mut blocks) = (Vec::with_capacity(tree.items.len() * 8), Vec::new(), Vec::new());
    // One more than where each vertex was last stored.
    let mut ends = alloc::vec![0u32; geometry.positions.len()];
    let mut last_blocks = ends.clone();
    let mut stored = 0u32;
    for (block, number) in tree.items.chunks(BLOCK_TRIANGLES).zip(1u32..) {
        // The window opens as far back as the block's new vertices allow, to share those of earlier blocks.
        let mut fresh = 0;
        for vertex in block.iter().flat_map(|&item| geometry.triangles[item as usize].corners) {
            fresh += u32::from(core::mem::replace(&mut last_blocks[vertex as usize], number) != number);
        }
        let base = (stored + fresh).saturating_sub(WINDOW);
        append(&mut blocks, base);
        for triangle in block.iter().map(|&item| &geometry.triangles[item as usize]) {
            let mut corners = u32::from(triangle.flipped) << 30;
            for (corner, vertex) in triangle.corners.into_iter().enumerate() {
                let end = &mut ends[vertex as usize];
                if *end <= base {
                    append(&mut vertices, geometry.positions[vertex as usize]);
                    stored += 1;
                    *end = stored;
                }
                corners |= (*end - 1 - base) << (10 * corner);
            }
            append(&mut triangles, Triangle { corners, id: triangle.id });
        }
    }
    if triangles.is_empty() {
        append(&mut blocks, 0u32);
        append(&mut triangles, Triangle::zeroed());
        append(&mut vertices, [0f32; 3]);
    }
    // Lets a reader load the last vertex as four words.
    append(&mut vertices, [0f32; 3]);
    vertices.shrink_to_fit();
    [triangles, vertices, blocks]
}

/// A piece's indexed triangles.
#[derive(Clone, Copy, Default)]
pub struct Indexed<'a> {
    triangles: &'a [Triangle],
    coordinates: &'a [u32],
    blocks: &'a [u32],
}

impl<'a> Store<'a> for Indexed<'a> {
    #[inline(always)]
    fn new(piece: &Piece, arrays: &Arrays<'a>) -> Option<Self> {
        Some(Self {
            triangles: piece.records(arrays, 1)?,
            coordinates: piece.records::<[u32; 3]>(arrays, 2)?.as_flattened(),
            blocks: piece.records(arrays, 3)?,
        })
    }

    #[inline(always)]
    fn places<S: Simd>(&self, simd: S, triangles: [usize; 4]) -> Option<[u32x4<S>; 3]> {
        let corners = u32x4::simd_from(simd, four!(|lane| self.triangles.get(triangles[lane])?.corners));
        let bases = u32x4::simd_from(simd, four!(|lane| *self.blocks.get(triangles[lane] / BLOCK_TRIANGLES)?));
        Some(three!(|corner| (bases + (corners >> (10 * corner) & 1023)) * 3))
    }

    #[inline(always)]
    fn corner(&self, place: u32, _: usize) -> Option<&'a [u32; 4]> {
        self.coordinates.get(place as usize..(place as usize).wrapping_add(4))?.first_chunk()
    }

    #[inline(always)]
    fn label(&self, triangle: usize) -> Option<Label> {
        self.triangles.get(triangle).map(|triangle| Label { id: triangle.id, flipped: triangle.corners >> 30 & 1 != 0 })
    }

    #[inline(always)]
    fn address(&self, triangle: usize) -> *const u8 {
        self.triangles.as_ptr().wrapping_add(triangle).cast()
    }
}
