//! Keeps the largest nodes of a binary layout's pieces opened, since nearly every query visits them.
//!
//! A reference to a kept node is of [`Kind::Top`] and counts down from the highest index, which no top tree reaches.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem::MaybeUninit;

use bvhcook_format::lanes::numbers;
use bvhcook_format::layouts::LayoutKind;
use bvhcook_format::layouts::gpu::Gpu;
use bvhcook_format::layouts::q16::Q16;
use bvhcook_format::{Arrays, Axis, Children, Kind, Layout, Piece, Ref, Side, dispatch, three};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8, u32x8};

use super::is_compiled;

/// The most nodes that a piece keeps, and that all of a file's do: 224 KiB.
const MOST_OF_PIECE: usize = 512;
const MOST_OF_FILE: usize = 1024;
/// A piece keeps no more than one for each so many that it stores, and so less than they take themselves.
const STORED_A_NODE: usize = 16;

#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Node {
    planes: [[[f32; 8]; 2]; 3],
    refs: [u32; 8],
}

const fn reference(kept: u32) -> Ref {
    Ref::new(Kind::Top, !kept)
}

/// The nodes that a file keeps while it is open, and where each piece starts.
#[derive(Default)]
pub struct KeptNodes {
    nodes: Vec<Node>,
    roots: Vec<Ref>,
}

impl KeptNodes {
    pub fn new(pieces: &[Piece], arrays: &Arrays) -> Self {
        match arrays.layout {
            LayoutKind::Q16 if const { is_compiled(LayoutKind::Q16) } => Self::of::<Q16>(pieces, arrays),
            LayoutKind::Gpu if const { is_compiled(LayoutKind::Gpu) } => Self::of::<Gpu>(pieces, arrays),
            _ => Self::default(),
        }
    }

    fn of<'a, L: Layout<'a>>(pieces: &[Piece], arrays: &Arrays<'a>) -> Self {
        let stored: u64 = pieces.iter().map(|piece| u64::from(piece.nodes)).sum();
        let stored_a_node = stored.div_ceil(MOST_OF_FILE as u64).max(STORED_A_NODE as u64);
        let share = |piece: &Piece| ((u64::from(piece.nodes) / stored_a_node) as usize).min(MOST_OF_PIECE);
        let mut nodes = Vec::with_capacity(pieces.iter().map(share).sum());
        let mut room = Box::new_uninit_slice(nodes.capacity().min(MOST_OF_PIECE));
        let keep = |piece: &Piece| {
            let (first, room) = (nodes.len() as u32, &mut room[..share(piece)]);
            let layout = L::new(piece, arrays);
            let kept = dispatch!(Level::baseline(), simd => Kept::of(simd, &layout?, piece, first, room));
            kept.map_or(Ref::ROOT, |kept| {
                nodes.extend_from_slice(kept.0);
                reference(first)
            })
        };
        Self { roots: pieces.iter().map(keep).collect(), nodes }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.nodes) + size_of_val(&*self.roots)
    }

    #[inline(always)]
    pub fn root(&self, piece: u32) -> Ref {
        self.roots.get(piece as usize).copied().unwrap_or(Ref::ROOT)
    }

    /// `None` if there are none.
    #[inline(always)]
    pub fn all(&self) -> Option<Kept<'_>> {
        (!self.nodes.is_empty()).then_some(Kept(&self.nodes))
    }
}

/// Some kept nodes, a file's or a batch's own.
#[derive(Clone, Copy)]
pub struct Kept<'r>(&'r [Node]);

impl<'r> Kept<'r> {
    /// Of the piece whose nodes come first.
    pub const ROOT: Ref = reference(0);

    /// Opens as many nodes as there is room for, to be numbered from `first`. `None` for none, or for malformed bytes.
    #[inline(always)]
    pub fn of<'a, S: Simd>(
        simd: S,
        layout: &impl Layout<'a>,
        piece: &Piece,
        first: u32,
        room: &'r mut [MaybeUninit<Node>],
    ) -> Option<Self> {
        let (mut count, mut next, most) = (0, Ref::ROOT, room.len().min(MOST_OF_PIECE));
        // Of each node's children that are nodes and not yet kept, the area of the largest and its lane.
        let mut largest = [0; MOST_OF_PIECE];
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
            next = Ref(core::mem::replace(&mut node.refs[rank as usize % 8], reference(first + count as u32).0));
            largest[parent] = node.largest_child(simd, piece);
        }
        // SAFETY: as above.
        (count > 0).then(|| Self(unsafe { room[..count].assume_init_ref() }))
    }

    #[inline(always)]
    pub fn node<S: Simd>(self, simd: S, at: Ref) -> Option<impl Children<S>> {
        Some(KeptChildren(simd, self.0.get(Ref(!at.0).index())?))
    }
}

impl Node {
    /// The bits of its area, with its lane in the low three; 0 if no child is a node of the piece.
    #[inline(always)]
    fn largest_child<S: Simd>(&self, simd: S, piece: &Piece) -> u32 {
        let (node, size) = (KeptChildren(simd, self), three!(|axis| piece.max[axis] - piece.min[axis]));
        let unit = 1.0 / size[0].max(size[1]).max(size[2]);
        let [x, y, z] = three!(|axis| {
            let cells = node.planes(Axis::ALL[axis], Side::Upper) - node.planes(Axis::ALL[axis], Side::Lower);
            cells * (piece.step[axis] * unit)
        });
        let rank = (x * y + y * z + z * x).bitcast::<u32x8<S>>() & !7 | 8 | numbers(simd);
        (node.refs() & 3).simd_eq(Kind::Node as u32).select(rank, u32x8::splat(simd, 0)).reduce_max()
    }
}

struct KeptChildren<'n, S>(S, &'n Node);

impl<S: Simd> Children<S> for KeptChildren<'_, S> {
    #[inline(always)]
    fn refs(&self) -> u32x8<S> {
        self.1.refs.simd_into(self.0)
    }

    #[inline(always)]
    fn planes(&self, axis: Axis, side: Side) -> f32x8<S> {
        f32x8::from_slice(self.0, &self.1.planes[axis as usize].as_flattened()[2 * side as usize..][..8])
    }
}
