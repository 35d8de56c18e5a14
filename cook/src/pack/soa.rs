//! Packs a tree as `soa`.

use bvhcook_format::layouts::soa::{HEADER_WORDS, LEAF_WORDS, MAX_LEAF, NODE_WORDS, Node};
use bvhcook_format::tree::{self, Geometry, Packed, Tree};
use bvhcook_format::{Grid, Kind, Ref, three};
use rayon::prelude::*;

use super::corners::{Corners, have_few_vertices};
use crate::build::{Bvh, CostModel, concat, order_for_occlusion, warm, warm_with_corners};
use crate::options::{Options, Quality};

/// What testing a leaf costs, where opening a node costs 1.
const LEAF_COST: f32 = 1.2;

pub fn tree(bvh: &Bvh, geometry: &Geometry, options: &Options) -> Tree {
    let leaf_cost = |items: &[u32]| have_few_vertices(items.iter().copied(), geometry, MAX_LEAF).then_some(LEAF_COST);
    let expect = |items: &[u32]| warm(geometry, items.iter().copied());
    let mut tree =
        bvh.collapse(&CostModel { width: 8, max_leaf: MAX_LEAF, full_node: 0, expect: &expect, leaf_cost: &leaf_cost });
    if options.quality != Quality::Fast {
        order_for_occlusion(&mut tree, geometry);
    }
    tree
}

/// Packs a tree, at most 8 wide, whose leaves all fit.
pub fn pack(tree: &Tree, geometry: &Geometry) -> Packed {
    let grid = Grid::covering(&tree.root().bounds);
    // Nodes keep the tree's order, so siblings stay side by side.
    let is_stored = |index: usize| index == 0 || !tree.nodes[index].leaf;
    let (mut stored, mut places) = (Vec::new(), Vec::with_capacity(tree.nodes.len()));
    for (index, node) in tree.nodes.iter().enumerate() {
        places.push(stored.len() as u32);
        stored.extend(is_stored(index).then_some(node));
    }
    let mut runs =
        Vec::from_par_iter(stored.par_chunks(64).map(|parents| pack_run(parents, tree, geometry, &grid, &places)));

    let mut size = stored.len() * size_of::<Node>();
    for (nodes, leaves) in &mut runs {
        for child in nodes.iter_mut().flat_map(|node| &mut node.children) {
            let is_leaf = (Ref(*child).kind() == Kind::Leaf) & (Ref(*child) != Ref::UNUSED);
            *child += u32::from(is_leaf) * size as u32;
        }
        size += leaves.len();
    }
    let padding = vec![0; (size + 4 * LEAF_WORDS).next_multiple_of(size_of::<Node>()) - size];
    let nodes = runs.iter().map(|(nodes, _)| bytemuck::cast_slice(nodes));
    let bytes = concat(nodes.chain(runs.iter().map(|(_, leaves)| &leaves[..])).chain([&padding[..]]));
    Packed { arrays: [bytes].into(), grid, nodes: stored.len() as u32 }
}

/// Some nodes, and their leaves, whose references count from the first of them.
fn pack_run(
    parents: &[&tree::Node],
    tree: &Tree,
    geometry: &Geometry,
    grid: &Grid,
    places: &[u32],
) -> (Vec<Node>, Vec<u8>) {
    let mut nodes = vec![Node { planes: [[[u16::MAX; 8], [0; 8]]; 3], children: [Ref::UNUSED.0; 8] }; parents.len()];
    let mut leaves = Vec::with_capacity(parents.len() * 6 * 4 * LEAF_WORDS);
    let children = parents.iter().flat_map(|parent| tree.lanes(parent));
    warm_with_corners(geometry, children.filter_map(|child| tree.items(child)).flatten().copied());
    for (node, parent) in nodes.iter_mut().zip(parents) {
        for (lane, child) in tree.lanes(parent).iter().enumerate() {
            node.children[lane] = match tree.items(child) {
                Some([]) => continue,
                Some(items) => pack_leaf(items, geometry, &mut leaves).0,
                None => Ref::new(Kind::Node, places[parent.first as usize + lane] * NODE_WORDS as u32).0,
            };
            let [lower, upper] = grid.enclose(&child.bounds);
            for (axis, planes) in node.planes.iter_mut().enumerate() {
                (planes[0][lane], planes[1][lane]) = (lower[axis], upper[axis]);
            }
        }
    }
    (nodes, leaves)
}

fn pack_leaf(items: &[u32], geometry: &Geometry, bytes: &mut Vec<u8>) -> Ref {
    let corners = Corners::of(items.iter().copied(), geometry);
    let (count, start) = (corners.distinct.count_ones() as usize, bytes.len());
    assert!(count <= MAX_LEAF, "a leaf has more than {MAX_LEAF} vertices");
    bytes.resize(start + 4 * (HEADER_WORDS + 3 * count + items.len()), 0);
    let words = bytes[start..].as_chunks_mut::<4>().0;

    let (mut lanes, mut distinct) = ([0; 32], corners.distinct);
    for lane in 0..count {
        let corner = distinct.trailing_zeros() as usize;
        (lanes[corner], distinct) = (lane as u32, distinct & (distinct - 1));
        for (axis, coordinate) in geometry.positions[corners.vertices[corner] as usize].iter().enumerate() {
            words[HEADER_WORDS + axis * count + lane] = coordinate.to_le_bytes();
        }
    }
    let mut header = [(count as u32 - 1) << 24, (items.len() as u32 - 1) << 24, 0];
    for (lane, (&item, firsts)) in items.iter().zip(corners.firsts.as_chunks::<3>().0).enumerate() {
        let triangle = &geometry.triangles[item as usize];
        header = three!(|corner| header[corner] | lanes[firsts[corner] as usize % 32] << (3 * lane));
        header[2] |= u32::from(triangle.flipped) << (24 + lane);
        words[HEADER_WORDS + 3 * count + lane] = triangle.id.to_le_bytes();
    }
    words[..HEADER_WORDS].copy_from_slice(&three!(|word| header[word].to_le_bytes()));
    Ref::new(Kind::Leaf, start as u32 / 4)
}
