//! `gpu8`: 80-byte nodes of eight children, after Ylitie, Karras and Laine (2017), over leaves of one quad.
//!
//! A quad is two triangles that share an edge, or a lone one. A node's [`Ref`] holds its index, and a leaf's is as in
//! [`Widened`](super::binary::Widened), with two slots for each quad.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use super::binary::{Opened, leaf_refs, triangle_to_fetch};
use super::support::to_float;
use crate::lanes::numbers;
use crate::{Array, Arrays, Axis, Children, Kind, Label, Layout, NONE, Piece, Points, Ref, Triangles, three};

/// The layout's sections, besides `pieces`.
pub const ARRAYS: &[Array] = &[Array { name: "nodes", stride: 80 }, Array { name: "quads", stride: 64 }];

/// A record of `nodes`. A child's plane `p` lies at `origin + p × step`, which is exact in `f32`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// Of its grid.
    pub origin: [f32; 3],
    /// The upper halves of the grid's steps on x and y, whose lower halves are zeros.
    pub steps_xy: [u16; 2],
    /// The first of its children that are nodes. They lie side by side, in the order of their lanes.
    pub first_node: u32,
    /// The same for its leaves.
    pub first_quad: u32,
    /// A bit for each lane that holds a leaf.
    pub leaves: u8,
    /// A bit for each lane that holds a node.
    pub nodes: u8,
    /// Zero.
    pub reserved: u16,
    /// The grid's step on z.
    pub step_z: f32,
    /// For each axis, the children's lower planes and then their upper planes.
    pub planes: [[[u8; 8]; 2]; 3],
}

/// A record of `quads`: the triangles `a b c` and `a c d`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Quad {
    /// One end of the shared edge.
    pub a: [f32; 3],
    /// For each triangle, which of those three corners is its first in the source, and [`Quad::FLIPPED`]. Then zeros.
    pub flags: [u8; 4],
    /// The first triangle's own corner.
    pub b: [f32; 3],
    /// Its [`Label::id`].
    pub first_id: u32,
    /// The other end of the shared edge.
    pub c: [f32; 3],
    /// Zero.
    pub reserved: u32,
    /// The second triangle's own corner.
    pub d: [f32; 3],
    /// Its [`Label::id`], or [`NONE`] if there is only one.
    pub second_id: u32,
}

const _: () = assert!(size_of::<Node>() == 80 && size_of::<Quad>() == 64);

impl Quad {
    /// A flag: see [`Label::flipped`].
    pub const FLIPPED: u8 = 4;

    /// One corner of one triangle, as the source numbers them.
    #[inline(always)]
    fn corner(&self, triangle: usize, corner: usize) -> &[f32; 3] {
        let ring = [[&self.a, &self.b, &self.c], [&self.a, &self.c, &self.d]][triangle];
        ring[(corner + usize::from(self.flags[triangle] & 3)) % 3]
    }
}

/// The view.
#[derive(Clone, Copy, Default)]
pub struct Gpu8<'a> {
    nodes: &'a [Node],
    quads: &'a [Quad],
}

/// For each lane, its bit of a byte, and how many bits are set below that.
#[inline(always)]
fn ranks<S: Simd>(simd: S, mask: u8) -> (u32x8<S>, u32x8<S>) {
    let from_lane = u32x8::splat(simd, mask.into()) >> numbers(simd);
    let pairs = from_lane - (from_lane >> 1 & 0x55);
    let fours = (pairs & 0x33) + (pairs >> 2 & 0x33);
    (from_lane & 1, u32x8::splat(simd, mask.count_ones()) - ((fours + (fours >> 4)) & 15))
}

impl<'a> Gpu8<'a> {
    /// A leaf's quad, and the triangle of it that is in lane 0.
    #[inline(always)]
    fn quad(&self, at: Ref) -> Option<(&'a Quad, usize)> {
        Some((self.quads.get(at.index() >> 4)?, at.index() >> 3 & 1))
    }
}

impl<'a> Layout<'a> for Gpu8<'a> {
    #[inline(always)]
    fn new(piece: &Piece, arrays: &Arrays<'a>) -> Option<Self> {
        Some(Self { nodes: piece.records(arrays, 0)?, quads: piece.records(arrays, 1)? })
    }

    #[inline(always)]
    fn node<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Children<S>> {
        let node = self.nodes.get(at.index())?;
        let [step_x, step_y] = node.steps_xy.map(|half| f32::from_bits(u32::from(half) << 16));
        let step = [step_x, step_y, node.step_z];
        let planes = three!(|axis| {
            let [lower, upper] = node.planes[axis];
            let (lower, upper) = (lower.map(u32::from).simd_into(simd), upper.map(u32::from).simd_into(simd));
            [to_float(lower) * step[axis] + node.origin[axis], to_float(upper) * step[axis] + node.origin[axis]]
        });
        let ((is_leaf, leaves), (is_node, nodes)) = (ranks(simd, node.leaves), ranks(simd, node.nodes));
        let leaves = leaf_refs((leaves + node.first_quad) << 1, u32x8::splat(simd, 2));
        let refs = is_leaf.simd_eq(1).select(leaves, (nodes + node.first_node) << 2);
        // A shader would take such a lane as both.
        (node.leaves & node.nodes == 0).then_some(Opened::new(planes, refs, (is_leaf | is_node).simd_eq(0)))
    }

    #[inline(always)]
    fn leaf<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Triangles<S>> {
        let (quad, first) = self.quad(at)?;
        Some(Leaf { simd, quad, first })
    }

    fn capacity(&self, _: &Piece) -> usize {
        2 * self.quads.len()
    }

    #[inline(always)]
    fn label(&self, at: Ref, lane: usize) -> Option<Label> {
        let (quad, first) = self.quad(at)?;
        let id = *[quad.first_id, quad.second_id].get(first + lane)?;
        Some(Label { id, flipped: quad.flags[first + lane] & Quad::FLIPPED != 0 })
    }

    #[inline(always)]
    fn address(&self, at: Ref) -> *const u8 {
        let node = self.nodes.as_ptr().wrapping_add(at.index()).cast();
        let quad = self.quads.as_ptr().wrapping_offset(triangle_to_fetch(at).cast_signed() >> 1).cast();
        core::hint::select_unpredictable(at.kind() == Kind::Node, node, quad)
    }
}

struct Leaf<'a, S> {
    simd: S,
    quad: &'a Quad,
    /// 1 only in the reference that a shader's hit on a second triangle has.
    first: usize,
}

impl<S: Simd> Triangles<S> for Leaf<'_, S> {
    #[inline(always)]
    fn lanes(&self) -> u32 {
        (1 | u32::from(self.quad.second_id != NONE) << 1) >> self.first
    }

    #[inline(always)]
    fn corners(&self, axes: [Axis; 3], map: impl Fn(Points<S>) -> Points<S>) -> [Points<S>; 3] {
        let is_first = numbers(self.simd).simd_eq(0);
        three!(|corner| {
            let (first, second) = (self.quad.corner(self.first, corner), self.quad.corner(1, corner));
            map(three!(|row| {
                let axis = axes[row] as usize;
                is_first.select(f32x8::splat(self.simd, first[axis]), f32x8::splat(self.simd, second[axis]))
            }))
        })
    }
}
