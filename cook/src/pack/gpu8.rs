//! Packs a tree as `gpu8`.

use std::array::from_fn;

use bvhcook_format::layouts::gpu8::{Node, Quad};
use bvhcook_format::tree::{self, Geometry, Packed, Tree, Triangle, append};
use bvhcook_format::{Bounds, Grid, NONE};
use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::build::{Bvh, CostModel};

/// What testing a leaf costs, where opening a node costs 1.
const QUAD_COST: f32 = 0.4;

pub fn tree(bvh: &Bvh, geometry: &Geometry) -> Tree {
    let is_quad = |items: &[u32]| fits_leaf(items, geometry);
    let leaf_cost = |items: &[u32]| is_quad(items).then_some(QUAD_COST);
    bvh.refined(geometry, &is_quad).collapse(&CostModel {
        width: 8,
        max_leaf: 2,
        full_node: 0,
        expect: &|_| {},
        leaf_cost: &leaf_cost,
    })
}

/// Whether these triangles make a quad. One that a split has put in twice counts once.
#[inline]
fn fits_leaf(items: &[u32], geometry: &Geometry) -> bool {
    let triangle = |item: u32| &geometry.triangles[item as usize];
    match *items {
        [] | [_] => true,
        [first, second] => first == second || shared_edge(triangle(first), triangle(second)).is_some(),
        _ => false,
    }
}

/// Where a quad's corner `a` is in each triangle, if they run through one edge in opposite directions.
#[inline]
fn shared_edge(first: &Triangle, second: &Triangle) -> Option<[usize; 2]> {
    (0..9).map(|index| [index / 3, index % 3]).find(|&[i, j]| {
        first.corners[i] == second.corners[j] && first.corners[(i + 2) % 3] == second.corners[(j + 1) % 3]
    })
}

/// Packs a tree, at most 8 wide, whose leaves all fit.
pub fn pack(tree: &Tree, geometry: &Geometry) -> Packed {
    // The tree has each node's subtree in one run, and the file keeps that order but for the lanes among siblings.
    let is_stored = |index: usize| index == 0 || !tree.nodes[index].leaf;
    let stored = Vec::from_iter((0..tree.nodes.len()).filter(|&index| is_stored(index)));
    let lanes = Vec::from_par_iter(stored.par_iter().map(|&index| choose_lanes(tree, index)));
    let (mut order, mut quads, mut pending) = (vec![(0, [0; 2])], Vec::new(), vec![0]);
    while let Some(place) = pending.pop() {
        let first_node = order.len();
        order[place].1 = [first_node as u32, quads.len() as u32];
        for child in lanes[order[place].0].into_iter().flatten() {
            match tree.items(&tree.nodes[child as usize]) {
                Some(items) => quads.push(items),
                None => order.push((stored.partition_point(|&index| index < child as usize), [0; 2])),
            }
        }
        pending.extend((first_node..order.len()).rev());
    }
    let nodes = order.par_iter().map(|&(at, firsts)| pack_node(tree, &tree.nodes[stored[at]], lanes[at], firsts));
    let mut arrays = [bytes(nodes), bytes(quads.par_iter().map(|items| pack_quad(items, geometry)))];
    if quads.is_empty() {
        append(&mut arrays[1], Quad::zeroed());
    }
    Packed { arrays: arrays.into(), grid: Grid::IDENTITY, nodes: order.len() as u32 }
}

fn bytes<T: bytemuck::Pod + Send>(records: impl IndexedParallelIterator<Item = T>) -> Vec<u8> {
    let mut bytes = vec![0; records.len() * size_of::<T>()];
    let rooms = bytes.par_chunks_exact_mut(size_of::<T>());
    rooms.zip(records).with_min_len(256).for_each(|(room, record)| room.copy_from_slice(bytemuck::bytes_of(&record)));
    bytes
}

/// The index of the child in each lane.
type Lanes = [Option<u32>; 8];

/// Bit `i` of a lane's number stands for the upper end of axis `i`. This finds the assignment in which the children lie
/// furthest toward their lanes' corners, over all sets of lanes that the first so many of them could have.
fn choose_lanes(tree: &Tree, index: usize) -> Lanes {
    let parent = &tree.nodes[index];
    let children = if parent.leaf { index..index + usize::from(parent.count > 0) } else { parent.children() };
    let mut gains = [[0.0; 8]; 8];
    for (gains, child) in gains.iter_mut().zip(&tree.nodes[children.clone()]) {
        let (Bounds { min, max }, whole) = (child.bounds, parent.bounds);
        let offset: [f32; 3] = from_fn(|axis| (min[axis] - whole.min[axis]) + (max[axis] - whole.max[axis]));
        *gains =
            from_fn(|lane| (0..3).map(|axis| if lane >> axis & 1 == 1 { offset[axis] } else { -offset[axis] }).sum());
    }
    // For each set of lanes, the greatest gain, and the lane of the last child in it.
    let (mut best, mut chosen) = ([(f32::NEG_INFINITY, 0); 256], 0);
    best[0].0 = 0.0;
    for set in (1..256usize).filter(|set| set.count_ones() as usize <= children.len()) {
        let (count, mut left) = (set.count_ones() as usize, set);
        while left != 0 {
            let lane = left.trailing_zeros() as usize;
            let gain = best[set ^ 1 << lane].0 + gains[count - 1][lane];
            best[set] = std::hint::select_unpredictable(gain > best[set].0, (gain, lane), best[set]);
            left &= left - 1;
        }
        if count == children.len() && (chosen == 0 || best[set].0 > best[chosen].0) {
            chosen = set;
        }
    }
    let mut lanes = [None; 8];
    for child in children.rev() {
        lanes[best[chosen].1] = Some(child as u32);
        chosen ^= 1 << best[chosen].1;
    }
    lanes
}

fn pack_node(tree: &Tree, parent: &tree::Node, lanes: Lanes, [first_node, first_quad]: [u32; 2]) -> Node {
    // A step is a whole number of a 16-bit grid's cells, so planes are exact and yet all 255 steps are of use.
    let fine = Grid::covering(&parent.bounds);
    let cells = fine.enclose(&parent.bounds)[1].map(|span| match span.div_ceil(255) {
        0 => 1,
        // The upper half of a float has eight digits.
        257 => 258,
        cells => cells,
    });
    let step: [f32; 3] = from_fn(|axis| f32::from(cells[axis]) * fine.step[axis]);
    let mut node = Node {
        origin: fine.origin,
        steps_xy: [step[0], step[1]].map(|step| (step.to_bits() >> 16) as u16),
        step_z: step[2],
        first_node,
        first_quad,
        ..Node::zeroed()
    };
    for (lane, child) in lanes.into_iter().enumerate() {
        let Some(child) = child.map(|index| &tree.nodes[index as usize]) else { continue };
        *if child.leaf { &mut node.leaves } else { &mut node.nodes } |= 1 << lane;
        let [lower, upper] = fine.enclose(&child.bounds);
        for (axis, planes) in node.planes.iter_mut().enumerate() {
            (planes[0][lane], planes[1][lane]) =
                ((lower[axis] / cells[axis]) as u8, upper[axis].div_ceil(cells[axis]) as u8);
        }
    }
    node
}

fn pack_quad(items: &[u32], geometry: &Geometry) -> Quad {
    let first = &geometry.triangles[items[0] as usize];
    let second = items.get(1).map(|&item| &geometry.triangles[item as usize]);
    let [i, j] = second.map_or([0; 2], |second| shared_edge(first, second).expect("a leaf is a quad"));
    let corner = |triangle: &Triangle, index: usize| geometry.positions[triangle.corners[index % 3] as usize];
    let flags = |triangle: &Triangle, a: usize| (3 - a as u8) % 3 + u8::from(triangle.flipped) * Quad::FLIPPED;
    Quad {
        a: corner(first, i),
        flags: [flags(first, i), second.map_or(0, |second| flags(second, j)), 0, 0],
        b: corner(first, i + 1),
        first_id: first.id,
        c: corner(first, i + 2),
        reserved: 0,
        d: second.map_or(corner(first, i), |second| corner(second, j + 2)),
        second_id: second.map_or(NONE, |second| second.id),
    }
}
