//! Keeps the largest nodes of a piece opened for the length of a batch, since nearly every query visits them.
//!
//! A reference to a kept node is of [`Kind::Top`] and counts down from the highest index, which no top tree reaches.

use core::mem::MaybeUninit;

use bvhcook_format::lanes::numbers;
use bvhcook_format::{Axis, Children, Kind, Layout, Piece, Ref, Side, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

/// The most nodes that are kept.
const MOST_NODES: usize = 128;
/// A batch keeps one node for each so many of its queries.
const QUERIES_A_NODE: usize = 16;

#[repr(C, align(32))]
pub struct Node {
    planes: [[[f32; 8]; 2]; 3],
    refs: [u32; 8],
}

const fn reference(kept: u32) -> Ref {
    Ref::new(Kind::Top, !kept)
}

pub struct TopCache<'r>(&'r [Node]);

impl<'r> TopCache<'r> {
    pub const ROOM: [MaybeUninit<Node>; MOST_NODES] = [const { MaybeUninit::uninit() }; _];
    pub const ROOT: Ref = reference(0);

    /// `None` for too few queries, or malformed bytes.
    #[inline(always)]
    pub fn of<'a, S: Simd>(
        simd: S,
        layout: &impl Layout<'a>,
        piece: &Piece,
        queries: usize,
        room: &'r mut [MaybeUninit<Node>; MOST_NODES],
    ) -> Option<Self> {
        let (mut count, mut next, most) = (0, Ref::ROOT, (queries / QUERIES_A_NODE).min(MOST_NODES));
        // Of each node's children that are nodes and not yet kept, the area of the largest and its lane.
        let mut largest = [0; MOST_NODES];
        while count < most {
            let opened = layout.node(simd, next)?;
            let planes = three!(|axis| [Side::Lower, Side::Upper].map(|side| *opened.planes(Axis::ALL[axis], side)));
            largest[count] = room[count].write(Node { planes, refs: *opened.refs() }).largest_child(simd, piece);
            count += 1;
            let (parent, &rank) = largest[..count].iter().enumerate().max_by_key(|&(_, rank)| rank)?;
            if rank == 0 || count == most {
                break;
            }
            // SAFETY: the first `count` nodes have been written.
            let node = unsafe { room[parent].assume_init_mut() };
            next = Ref(core::mem::replace(&mut node.refs[rank as usize % 8], reference(count as u32).0));
            largest[parent] = node.largest_child(simd, piece);
        }
        // SAFETY: as above.
        (count > 0).then(|| Self(unsafe { room[..count].assume_init_ref() }))
    }

    #[inline(always)]
    pub fn node<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Children<S>> {
        Some(Kept(simd, self.0.get(Ref(!at.0).index())?))
    }
}

impl Node {
    /// The bits of its area, with its lane in the low three; 0 if no child is a node of the piece.
    #[inline(always)]
    fn largest_child<S: Simd>(&self, simd: S, piece: &Piece) -> u32 {
        let (node, size) = (Kept(simd, self), three!(|axis| piece.max[axis] - piece.min[axis]));
        let unit = 1.0 / size[0].max(size[1]).max(size[2]);
        let [x, y, z] = three!(|axis| {
            let cells = node.planes(Axis::ALL[axis], Side::Upper) - node.planes(Axis::ALL[axis], Side::Lower);
            cells * (piece.step[axis] * unit)
        });
        let rank = (x * y + y * z + z * x).bitcast::<u32x8<S>>() & !7 | 8 | numbers(simd);
        (node.refs() & 3).simd_eq(Kind::Node as u32).select(rank, u32x8::splat(simd, 0)).reduce_max()
    }
}

struct Kept<'n, S>(S, &'n Node);

impl<S: Simd> Children<S> for Kept<'_, S> {
    #[inline(always)]
    fn refs(&self) -> u32x8<S> {
        self.1.refs.simd_into(self.0)
    }

    #[inline(always)]
    fn planes(&self, axis: Axis, side: Side) -> f32x8<S> {
        f32x8::from_slice(self.0, &self.1.planes[axis as usize].as_flattened()[2 * side as usize..][..8])
    }
}
