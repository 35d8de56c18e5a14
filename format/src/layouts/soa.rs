//! `soa`: 8-wide nodes on a 16-bit grid, over leaves of up to eight triangles that share up to eight vertices.
//!
//! A piece is one run of words: its nodes, then its leaves. A reference holds the index of a word. A leaf is three
//! header words, its x, y and z rows and its ids, with no padding. Header word `k` has corner `k` of each triangle, in
//! three bits each. Their top bytes are the vertex count less one, the triangle count less one, and the `flipped` bits.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, u16x8, u32x8};

use crate::lanes::{numbers, permute};
use crate::{Array, Arrays, Axis, Children, Label, Layout, Piece, Points, Ref, Side, Triangles, three};

/// The most triangles, and the most vertices, in a leaf.
pub const MAX_LEAF: usize = 8;

/// The words of a node.
pub const NODE_WORDS: usize = 32;
/// The words of a leaf's header.
pub const HEADER_WORDS: usize = 3;
/// The words of the largest leaf. This many can be read from the start of any leaf.
pub const LEAF_WORDS: usize = HEADER_WORDS + 4 * MAX_LEAF;

/// A node.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// For each axis, the children's lower planes and then their upper planes.
    pub planes: [[[u16; 8]; 2]; 3],
    /// The bits of each child's [`Ref`].
    pub children: [u32; 8],
}

const _: () = assert!(size_of::<Node>() == 4 * NODE_WORDS);

/// The view.
#[derive(Clone, Copy, Default)]
pub struct Soa<'a> {
    words: &'a [u32],
}

impl<'a> Soa<'a> {
    #[inline(always)]
    fn words<const N: usize>(&self, at: Ref) -> Option<&'a [u32; N]> {
        self.words.get(at.index()..at.index() + N)?.first_chunk()
    }
}

#[inline(always)]
fn count(header_word: u32) -> usize {
    (header_word >> 24 & 7) as usize + 1
}

/// The layout's sections, besides `pieces`.
pub const ARRAYS: &[Array] = &[Array { name: "tree", stride: 128 }];

impl<'a> Layout<'a> for Soa<'a> {
    #[inline(always)]
    fn new(piece: &Piece, arrays: &Arrays<'a>) -> Option<Self> {
        Some(Self { words: piece.records::<[u32; NODE_WORDS]>(arrays, 0)?.as_flattened() })
    }

    #[inline(always)]
    fn node<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Children<S>> {
        Some((simd, bytemuck::cast_ref::<_, Node>(self.words::<NODE_WORDS>(at)?)))
    }

    #[inline(always)]
    fn leaf<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Triangles<S>> {
        Some((simd, self.words::<LEAF_WORDS>(at)?))
    }

    /// Its leaves lie among its nodes, and the densest holds eight triangles in 14 words.
    fn capacity(&self, _: &Piece) -> usize {
        self.words.len() * 4 / 7
    }

    #[inline(always)]
    fn label(&self, at: Ref, lane: usize) -> Option<Label> {
        let (words, lane) = (self.words::<LEAF_WORDS>(at)?, lane % MAX_LEAF);
        Some(Label { id: words[HEADER_WORDS + 3 * count(words[0]) + lane], flipped: words[2] >> (24 + lane) & 1 != 0 })
    }

    #[inline(always)]
    fn address(&self, at: Ref) -> *const u8 {
        // The kind's bits move this only within the first word.
        self.words.as_ptr().cast::<u8>().wrapping_offset(at.signed())
    }
}

impl<S: Simd> Children<S> for (S, &Node) {
    #[inline(always)]
    fn refs(&self) -> u32x8<S> {
        self.1.children.simd_into(self.0)
    }

    #[inline(always)]
    fn planes(&self, axis: Axis, side: Side) -> f32x8<S> {
        let row = &self.1.planes[axis as usize].as_flattened()[2 * side as usize..][..8];
        let (low, high) = u16x8::from_slice(self.0, row).widen();
        low.combine(high).bitcast::<i32x8<S>>().to_float()
    }
}

impl<S: Simd> Triangles<S> for (S, &[u32; LEAF_WORDS]) {
    #[inline(always)]
    fn lanes(&self) -> u32 {
        (1 << count(self.1[1])) - 1
    }

    #[inline(always)]
    fn corners(&self, axes: [Axis; 3], map: impl Fn(Points<S>) -> Points<S>) -> [Points<S>; 3] {
        let (simd, words) = *self;
        let vertices = map(three!(|row| {
            u32x8::from_slice(simd, &words[HEADER_WORDS + axes[row] as usize * count(words[0])..][..8]).bitcast()
        }));
        three!(|corner| {
            let lanes = u32x8::splat(simd, words[corner]) >> (numbers(simd) * 3);
            three!(|row| permute(vertices[row].bitcast(), lanes).bitcast())
        })
    }
}
