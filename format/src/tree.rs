//! The logical tree that packers turn into bytes.

use alloc::vec::Vec;

use crate::{Bounds, Grid};

/// A tree of any width over numbered items. Node 0 is the root, and siblings lie side by side.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// The nodes.
    pub nodes: Vec<Node>,
    /// The items of the leaves. One may be in several leaves.
    pub items: Vec<u32>,
    /// The most nodes on a path from the root to a leaf.
    pub depth: u32,
}

/// A node of a [`Tree`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Node {
    /// The box around what lies below.
    pub bounds: Bounds,
    /// Where its children start in [`Tree::nodes`] or, for a leaf, its items in [`Tree::items`].
    pub first: u32,
    /// How many it has. Only the root of an empty tree has none.
    pub count: u16,
    /// Whether it holds items.
    pub leaf: bool,
}

impl Node {
    /// The indices of its children.
    #[inline]
    pub fn children(&self) -> core::ops::Range<usize> {
        if self.leaf { 0..0 } else { self.range() }
    }

    /// The indices of its children or of its items.
    pub fn range(&self) -> core::ops::Range<usize> {
        self.first as usize..self.first as usize + usize::from(self.count)
    }
}

impl Tree {
    /// The root.
    pub fn root(&self) -> &Node {
        &self.nodes[0]
    }

    /// A leaf's items; `None` for an interior node.
    #[inline]
    pub fn items(&self, node: &Node) -> Option<&[u32]> {
        node.leaf.then(|| &self.items[node.range()])
    }

    /// A node's children or, for a leaf, itself: wide layouts store even a lone leaf under a node.
    #[inline]
    pub fn lanes<'a>(&'a self, node: &'a Node) -> &'a [Node] {
        if node.leaf { core::slice::from_ref(node) } else { &self.nodes[node.range()] }
    }
}

/// The triangles of a piece, over vertices that are each stored once.
#[derive(Clone, Debug, Default)]
pub struct Geometry {
    /// The vertices.
    pub positions: Vec<[f32; 3]>,
    /// What a tree's items index.
    pub triangles: Vec<Triangle>,
}

/// A triangle of a [`Geometry`].
#[derive(Clone, Copy, Debug, Default, bytemuck::Zeroable)]
pub struct Triangle {
    /// Its vertices, in the source's order.
    pub corners: [u32; 3],
    /// See [`Label::id`](crate::Label::id).
    pub id: u32,
    /// See [`Label::flipped`](crate::Label::flipped).
    pub flipped: bool,
}

impl Geometry {
    /// The positions of a triangle's corners.
    #[inline]
    pub fn corners(&self, triangle: &Triangle) -> [[f32; 3]; 3] {
        crate::three!(|corner| self.positions[triangle.corners[corner] as usize])
    }
}

/// One piece in one layout.
pub struct Packed {
    /// Its part of each of the layout's arrays.
    pub arrays: Vec<Vec<u8>>,
    /// Where its stored planes are.
    pub grid: Grid,
    /// The nodes that it stores.
    pub nodes: u32,
}

/// Appends a record to an array.
#[inline]
pub fn append(array: &mut Vec<u8>, record: impl bytemuck::Pod) {
    array.extend_from_slice(bytemuck::bytes_of(&record));
}
