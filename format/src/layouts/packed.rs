//! `packed`: 8-wide nodes with 8-bit boxes, over compressed [blocks](block) whose positions are exact.
//!
//! A piece is one run of bytes, and a [`Ref`] says where in it a node or a block starts: see [`reference()`].

pub mod block;
mod shuffle;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use self::block::Leaf;
use super::support::{bytes_to_float, to_float, widen};
use crate::{Array, Arrays, Axis, Children, Kind, Label, Layout, Piece, Ref, Side, Triangles};

/// The layout's sections, besides `pieces`.
pub const ARRAYS: &[Array] = &[Array { name: "tree", stride: STRIDE as u32 }];

/// Pieces and nodes start at multiples of this, so that a node lies in two cache lines.
pub const STRIDE: usize = 16;

/// A node.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Node {
    /// For each axis, the children's lower planes and then their upper planes.
    pub planes: [[[u8; 8]; 2]; 3],
    /// For each axis, where those planes lie on the piece's grid.
    pub grids: [NodeGrid; 3],
    /// Added to each child's reference.
    pub first_child: u32,
    /// The bits of each child's [`Ref`], less `first_child`; or [`Node::UNUSED`].
    pub children: [u16; 8],
}

const _: () = assert!(size_of::<Node>() == 80);

impl Node {
    /// The child in a lane that is not in use.
    pub const UNUSED: u16 = u16::MAX;
}

/// Says that a node's plane `p` is plane `origin + p × step` of the piece's grid.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct NodeGrid(u32);

impl NodeGrid {
    /// `step` must have no more than eight binary digits, since only the upper half of its `f32` is kept.
    #[inline]
    pub fn new(origin: u16, step: u16) -> Self {
        Self(f32::from(step).to_bits() & !0xffff | u32::from(origin))
    }
}

/// The reference to the node at an even `offset`, or to a `leaf` of the block there.
#[inline]
pub fn reference(offset: usize, leaf: Option<usize>) -> Ref {
    Ref::new(if leaf.is_some() { Kind::Leaf } else { Kind::Node }, (offset << 2 | leaf.unwrap_or(0)) as u32)
}

#[inline(always)]
fn offset_of(at: Ref) -> usize {
    at.index() >> 2 & !1
}

/// The view.
#[derive(Clone, Copy, Default)]
pub struct Packed<'a> {
    /// The piece, and the [`block::REACH`] bytes after it.
    bytes: &'a [u8],
}

impl<'a> Packed<'a> {
    #[inline(always)]
    fn bytes<const N: usize>(&self, at: Ref) -> Option<&'a [u8; N]> {
        self.bytes.get(offset_of(at)..offset_of(at) + N)?.first_chunk()
    }

    #[inline(always)]
    fn record(&self, at: Ref) -> Option<&'a Node> {
        self.bytes::<{ size_of::<Node>() }>(at).map(bytemuck::cast_ref)
    }
}

impl<'a> Layout<'a> for Packed<'a> {
    #[inline(always)]
    fn new(piece: &Piece, arrays: &Arrays<'a>) -> Option<Self> {
        let [first, count] = piece.ranges[0];
        let records = arrays[0].as_chunks::<STRIDE>().0.get(first as usize..)?;
        Some(Self { bytes: records.get(..(count as usize).checked_add(block::REACH / STRIDE)?)?.as_flattened() })
    }

    #[inline(always)]
    fn node<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Children<S>> {
        Some((simd, self.record(at)?))
    }

    #[inline(always)]
    fn leaf<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Triangles<S>> {
        Some((simd, Leaf::new(self.bytes(at)?, at.index())))
    }

    fn capacity(&self, _: &Piece) -> usize {
        self.bytes.len() / size_of::<block::Corners>()
    }

    #[inline(always)]
    fn label(&self, at: Ref, lane: usize) -> Option<Label> {
        Leaf::new(self.bytes(at)?, at.index()).label(lane)
    }

    #[inline(always)]
    fn address(&self, at: Ref) -> *const u8 {
        self.bytes.as_ptr().wrapping_offset(at.signed() >> 4)
    }

    #[inline(always)]
    fn children_address(&self, at: Ref) -> *const u8 {
        self.address(self.record(at).map_or(at, |node| Ref(node.first_child)))
    }
}

impl<S: Simd> Children<S> for (S, &Node) {
    #[inline(always)]
    fn refs(&self) -> u32x8<S> {
        let (simd, &Node { first_child, children, .. }) = *self;
        let children = widen(children.simd_into(simd));
        children.simd_eq(u32::from(Node::UNUSED)).select(u32x8::splat(simd, Ref::UNUSED.0), children + first_child)
    }

    #[inline(always)]
    fn planes(&self, axis: Axis, side: Side) -> f32x8<S> {
        let (simd, node) = *self;
        let row = node.planes[axis as usize].as_flattened()[2 * side as usize..].first_chunk().unwrap_or(&[0; 8]);
        let grid = u32x8::splat(simd, node.grids[axis as usize].0);
        // Small whole numbers, so this is exact whether or not it is fused.
        bytes_to_float(simd, row).mul_add((grid & !0xffff).bitcast::<f32x8<S>>(), to_float(grid & 0xffff))
    }
}
