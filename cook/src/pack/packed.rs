//! Packs a tree as `packed`.

mod block;

use bvhcook_format::layouts::packed::block::{MAX_LEAF, REACH};
use bvhcook_format::layouts::packed::{Node, NodeGrid, STRIDE, reference};
use bvhcook_format::tree::{self, Geometry, Packed, Tree};
use bvhcook_format::{Grid, three};
use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::build::{Bvh, CostModel, order_for_occlusion, warm_with_corners};

/// The nodes that one thread packs at a time.
const RUN: usize = 64;
/// What decoding and testing a leaf costs, where opening a node costs 1.
const LEAF_COST: f32 = 2.5;

pub fn tree(bvh: &Bvh, geometry: &Geometry) -> Tree {
    let mut tree = bvh.with_full_leaves(geometry).collapse(&CostModel {
        width: 8,
        max_leaf: MAX_LEAF,
        full_node: 6 * MAX_LEAF,
        expect: &|_| {},
        leaf_cost: &|_| Some(LEAF_COST),
    });
    order_for_occlusion(&mut tree, geometry);
    tree
}

/// What follows the last piece.
pub fn padding() -> Vec<u8> {
    vec![0; REACH]
}

/// A node that does not yet know where its children will start.
struct Unplaced {
    record: Node,
    /// Where its leaves' blocks lie in its run's bytes.
    blocks: std::ops::Range<usize>,
}

/// Packs a tree, at most 8 wide, whose leaves have at most eight triangles.
///
/// The root comes first. Each node's children then lie side by side: those that are nodes, and its leaves' blocks.
pub fn pack(tree: &Tree, geometry: &Geometry) -> Packed {
    let grid = Grid::covering(&tree.root().bounds);
    let stored = Vec::from_iter((0..tree.nodes.len()).filter(|&index| index == 0 || !tree.nodes[index].leaf));
    let runs = Vec::from_par_iter(stored.par_chunks(RUN).map(|run| {
        let children = run.iter().flat_map(|&index| tree.lanes(&tree.nodes[index]));
        warm_with_corners(geometry, children.filter_map(|child| tree.items(child)).flatten().copied());
        let mut blocks = Vec::new();
        (Vec::from_iter(run.iter().map(|&index| pack_node(tree, index, geometry, &grid, &mut blocks))), blocks)
    }));

    let size = runs.iter().map(|(nodes, blocks)| nodes.len() * (size_of::<Node>() + STRIDE) + blocks.len()).sum();
    let (mut bytes, mut offsets) = (Vec::with_capacity(size), vec![0u32; tree.nodes.len()]);
    bytes.resize(size_of::<Node>(), 0);
    let nodes = runs.iter().flat_map(|(nodes, blocks)| nodes.iter().map(move |node| (node, blocks)));
    for (&index, (node, blocks)) in stored.iter().zip(nodes) {
        let mut inner = tree.nodes[index].children().filter(|&child| !tree.nodes[child].leaf).peekable();
        if inner.peek().is_some() {
            bytes.resize(bytes.len().next_multiple_of(STRIDE), 0);
        }
        let record = Node { first_child: reference(bytes.len(), None).0, ..node.record };
        bytes[offsets[index] as usize..][..size_of::<Node>()].copy_from_slice(bytemuck::bytes_of(&record));
        for child in inner {
            offsets[child] = bytes.len() as u32;
            tree::append(&mut bytes, Node::zeroed());
        }
        bytes.extend_from_slice(&blocks[node.blocks.clone()]);
    }
    bytes.resize(bytes.len().next_multiple_of(STRIDE), 0);
    Packed { arrays: vec![bytes], grid, nodes: stored.len() as u32 }
}

fn pack_node(tree: &Tree, index: usize, geometry: &Geometry, grid: &Grid, blocks: &mut Vec<u8>) -> Unplaced {
    let parent = &tree.nodes[index];
    let children = if parent.count == 0 { &[] } else { tree.lanes(parent) };
    let (mut refs, mut leaves, mut nodes_size) = ([Node::UNUSED; 8], [&[][..]; 8], 0);
    for (lane, child) in children.iter().enumerate() {
        match tree.items(child) {
            Some(items) => leaves[lane] = items,
            None => (refs[lane], nodes_size) = (reference(nodes_size, None).0 as u16, nodes_size + size_of::<Node>()),
        }
    }
    let start = blocks.len();
    block::pack_leaves(leaves, geometry, blocks, |lane, offset, leaf| {
        refs[lane] = reference(nodes_size + offset - start, Some(leaf)).0 as u16;
    });

    let [origin, end] = grid.enclose(&parent.bounds);
    let steps = three!(|axis| match (end[axis] - origin[axis]).div_ceil(255) {
        0 => 1,
        // It has nine digits.
        257 => 258,
        step => step,
    });
    let mut planes = [[[u8::MAX; 8], [0; 8]]; 3];
    for (lane, child) in children.iter().enumerate() {
        let [lower, upper] = grid.enclose(&child.bounds);
        for (axis, planes) in planes.iter_mut().enumerate() {
            planes[0][lane] = ((lower[axis] - origin[axis]) / steps[axis]) as u8;
            planes[1][lane] = (upper[axis] - origin[axis]).div_ceil(steps[axis]) as u8;
        }
    }
    let grids = three!(|axis| NodeGrid::new(origin[axis], steps[axis]));
    Unplaced { record: Node { planes, grids, first_child: 0, children: refs }, blocks: start..blocks.len() }
}
