//! Checks one piece's tree, whatever layout it came from.

use bvhcook_format::{MAX_COORDINATE, Piece, checksum};
use bvhcook_loader::decoded::{PieceTree, StoredTriangle};
use rayon::prelude::*;

use super::cover::Cover;
use super::finding::require;
use super::{Code, Finding};
use crate::build::Aabb;

/// A piece's tree that has the shape and the triangle count that its record gives, with its triangles in order of id.
pub struct IndexedTree {
    pub(crate) tree: PieceTree,
    /// Each stored triangle's id, above its index, in order.
    by_id: Vec<u64>,
    /// The index of one copy of each triangle, in order of id.
    distinct: Vec<u32>,
    bounds: Aabb,
}

/// In place of a leaf: the triangle is wholly inside its own.
const HELD: u32 = u32::MAX;

fn same_id(a: &u64, b: &u64) -> bool {
    a >> 32 == b >> 32
}

impl IndexedTree {
    /// Checks all but the boxes.
    pub fn new(tree: PieceTree, record: &Piece) -> Result<Self, Finding> {
        // A wide layout puts even a lone leaf under a node, which its record does not count as a level.
        let (depth, stated) = (tree.depth, record.depth);
        require!(depth <= stated.max(2), TooDeep, "it is {depth} deep, and its record says {stated}");
        let mut by_id = Vec::with_capacity(tree.triangles.len());
        for (StoredTriangle { corners, id, .. }, index) in tree.triangles.iter().zip(0u32..) {
            let in_reach = corners.as_flattened().iter().fold(true, |all, value| all & (value.abs() <= MAX_COORDINATE));
            require!(in_reach, BadTriangle, "triangle {id} has the corners {corners:?}");
            by_id.push(u64::from(*id) << 32 | u64::from(index));
        }
        radsort::sort_by_key(&mut by_id, |key| (key >> 32) as u32);
        let distinct = Vec::from_iter(by_id.chunk_by(same_id).map(|copies| copies[0] as u32));
        let (reached, stated) = (distinct.len(), record.triangles as usize);
        require!(reached >= stated, Unreachable, "a traversal reaches {reached} of its {stated} triangles");
        require!(reached == stated, BadTriangle, "it has {reached} triangle ids, and its record says {stated}");
        let (reached, stated) = (tree.stored_nodes, record.nodes);
        require!(reached == stated, Unreachable, "a traversal reaches {reached} of its {stated} nodes");
        Ok(Self { tree, by_id, distinct, bounds: record.bounds().into() })
    }

    /// Each triangle once, in order of id.
    pub fn triangles(&self) -> impl ExactSizeIterator<Item = &StoredTriangle> + DoubleEndedIterator + Clone {
        self.distinct.iter().map(|&index| &self.tree.triangles[index as usize])
    }

    /// One of [`IndexedTree::triangles`].
    pub(crate) fn triangle(&self, number: usize) -> &StoredTriangle {
        &self.tree.triangles[self.distinct[number] as usize]
    }

    /// The sum of the [`digest`]s of [`IndexedTree::triangles`]. It reads them in the order of memory.
    pub(crate) fn digest(&self) -> u64 {
        let repeats = self.by_id.array_windows().filter(|[a, b]| same_id(a, b));
        let repeats = repeats.map(|&[_, key]| digest(&self.tree.triangles[key as u32 as usize]));
        repeats.fold(self.tree.triangles.iter().map(digest).fold(0, u64::wrapping_add), u64::wrapping_sub)
    }

    /// Checks that no query can miss a part of a triangle.
    ///
    /// A spatial split leaves only a part of a triangle in a leaf's box. So the rule is that the boxes of the leaves
    /// that hold a triangle, each cut down to those above it, together cover it.
    pub fn check_boxes(&self) -> Result<(), Finding> {
        let PieceTree { nodes, triangles, .. } = &self.tree;
        if triangles.is_empty() {
            return Ok(());
        }
        let (mut reach, mut leaf_of) = (vec![self.bounds; nodes.len()], vec![HELD; triangles.len()]);
        require!(self.bounds.is_finite(), BadTree, "the bounds in its record are not finite");
        for (index, node) in nodes.iter().enumerate() {
            require!(Aabb::from(node.bounds).is_finite(), BadTree, "it has the box {:?}", node.bounds);
            let within = reach[index].intersection(node.bounds.into());
            reach[index] = within;
            if !node.leaf {
                reach[node.range()].fill(within);
                continue;
            }
            for copy in node.range().filter(|&copy| !within.holds(Aabb::of_points(triangles[copy].corners))) {
                leaf_of[copy] = index as u32;
            }
        }
        let check = |cover: &mut Cover, copies: &[u64]| {
            let mut copies = copies.iter().map(|&key| key as u32 as usize);
            let Some(first) = copies.next().filter(|&first| copies.len() > 0 || leaf_of[first] != HELD) else {
                return Ok(());
            };
            let triangle @ StoredTriangle { id, .. } = &triangles[first];
            let alike = copies.clone().all(|copy| triangles[copy] == *triangle);
            require!(alike, BadTriangle, "two different triangles have the id {id}");
            let leaves = copies.chain([first]).map(|copy| leaf_of[copy]);
            if leaves.clone().any(|leaf| leaf == HELD) {
                return Ok(());
            }
            let covered = cover.covers(triangle.corners, leaves.map(|leaf| reach[leaf as usize]));
            require!(covered != Some(false), BoxTooSmall, "a part of triangle {id} is outside its boxes");
            covered.map(drop).ok_or_else(|| Finding::new(Code::Unproven, format!("triangle {id} has too many boxes")))
        };
        let faults = self.by_id.par_chunk_by(same_id).map_init(Cover::default, check).filter_map(Result::err);
        faults.min_by_key(|found| found.severity).map_or(Ok(()), Err)
    }
}

/// Sums of these compare sets of triangles, in any order and any pieces.
pub fn digest(triangle: &StoredTriangle) -> u64 {
    let mut words = [triangle.flipped.into(); 11];
    words[10] = triangle.id;
    // Adding zero clears the sign of a zero, which no query sees.
    words.iter_mut().zip(triangle.corners.as_flattened()).for_each(|(word, value)| *word = (value + 0.0).to_bits());
    checksum(bytemuck::bytes_of(&words))
}
