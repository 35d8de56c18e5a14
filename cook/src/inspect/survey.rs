//! Measures each target's trees, and shares their cost out among the source's nodes.

use std::collections::BTreeMap;

use bvhcook_loader::Level;
use bvhcook_loader::decoded::PieceTree;
use rayon::prelude::*;
use serde::Serialize;

use crate::build::Aabb;
use crate::validate::stored::{OpenPiece, Stored};
use crate::validate::{Finding, NodeName, rays};

/// How good a level's trees are, and what makes them costly.
#[derive(Clone, Debug)]
pub struct Survey {
    /// By target.
    pub trees: BTreeMap<String, TreeQuality>,
    /// Every node that has triangles, costliest first.
    pub nodes: Vec<NodeCost>,
}

/// The trees of one target. A mesh that is placed many times counts once, except in the two costs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TreeQuality {
    /// The trees.
    pub pieces: usize,
    /// Their interior nodes.
    pub nodes: u64,
    /// Their leaves.
    pub leaves: u64,
    /// The most nodes on a path down one of them.
    pub depth: u32,
    /// Their triangles.
    pub stored_triangles: u64,
    /// Their triangles, counted once for each leaf that they are in.
    pub leaf_triangles: u64,
    /// The nodes and leaves that a random line through the level's bounds is expected to meet.
    pub sah_cost: f64,
    /// The mean steps of a seeded ray: what a budget's `cost` limits.
    pub cost: f64,
}

/// What one node of the source adds to a level.
#[derive(Clone, Debug, Serialize)]
pub struct NodeCost {
    /// Which it is.
    #[serde(flatten)]
    pub node: NodeName,
    /// Its placed triangles.
    pub triangles: u64,
    /// Its share of [`TreeQuality::sah_cost`], from 0 to 1.
    pub share: f64,
}

/// Measures every target of a level's file. The nodes' costs are those in the level's own target.
pub fn survey(level: &Level) -> Result<Survey, Finding> {
    let stored = Stored::new(level)?;
    let (placed, scale) = (stored.placed_triangles(), Scale::of(&stored));
    let pieces = stored.each_piece(|piece| (shares(piece, &scale), rays::spots(piece, rays::COST_RAYS, placed)))?;
    let (shares, spots): (Vec<_>, Vec<_>) = pieces.into_iter().unzip();
    let mut runs = BTreeMap::<usize, (u64, f64)>::new();
    for (run, triangles, cost) in shares.into_iter().flatten() {
        let total = runs.entry(run).or_default();
        *total = (total.0 + triangles, total.1 + cost);
    }
    let total = runs.values().map(|(_, cost)| cost).sum::<f64>().max(f64::MIN_POSITIVE);
    let node = |(run, (triangles, cost))| NodeCost { node: stored.node(run), triangles, share: cost / total };
    let mut nodes = Vec::from_iter(runs.into_iter().map(node));
    nodes.sort_by(|a, b| b.share.total_cmp(&a.share));

    let rays = rays::mixed(&spots.concat());
    let trees = super::targets(level).par_bridge().map(|level| {
        let level = level?;
        let quality = TreeQuality { cost: rays::trace(&level, &rays).cost, ..measure(&Stored::new(&level)?)? };
        Ok((level.target().to_string(), quality))
    });
    Ok(Survey { trees: trees.collect::<Result<_, Finding>>()?, nodes })
}

fn measure(stored: &Stored) -> Result<TreeQuality, Finding> {
    let (mut quality, scale) = (TreeQuality::default(), Scale::of(stored));
    let pieces = stored.each_piece(|piece| {
        let tree = &piece.indexed.tree;
        let leaves = tree.nodes.iter().filter(|node| node.leaf).count();
        let placed: f64 = piece.uses.iter().map(|&index| scale.chance(stored.boxes[index])).sum();
        let counts = [tree.nodes.len() - leaves, leaves, piece.indexed.triangles().len(), tree.triangles.len()];
        (counts.map(|count| count as u64), tree.depth, placed * chances(tree).sum::<f64>())
    })?;
    for ([nodes, leaves, stored_triangles, leaf_triangles], depth, sah_cost) in pieces {
        quality.pieces += 1;
        quality.nodes += nodes;
        quality.leaves += leaves;
        quality.depth = quality.depth.max(depth);
        quality.stored_triangles += stored_triangles;
        quality.leaf_triangles += leaf_triangles;
        quality.sah_cost += sah_cost;
    }
    Ok(quality)
}

/// The area of a box that others lie in.
struct Scale(f64);

impl Scale {
    fn of(stored: &Stored) -> Self {
        Self(area(stored.boxes.iter().copied().fold(Aabb::EMPTY, Aabb::union)))
    }

    /// The chance that a line through the outer box meets this one (Goldsmith and Salmon 1987).
    fn chance(&self, bounds: Aabb) -> f64 {
        if self.0 > 0.0 { (area(bounds) / self.0).min(1.0) } else { 0.0 }
    }
}

fn area(bounds: Aabb) -> f64 {
    let size = bounds.size().truncate().as_dvec3().max(glam::DVec3::ZERO);
    size.x * size.y + size.y * size.z + size.z * size.x
}

fn chances(tree: &PieceTree) -> impl Iterator<Item = f64> {
    let scale = Scale(area(tree.nodes[0].bounds.into()));
    tree.nodes.iter().map(move |node| scale.chance(node.bounds.into()))
}

/// The runs that own a piece's triangles, each with how many and their cost. A tree node's cost goes in equal parts
/// to the triangles below it.
fn shares(piece: &OpenPiece, scale: &Scale) -> Vec<(usize, u64, f64)> {
    let (stored, tree) = (piece.stored, &piece.indexed.tree);
    if piece.is_shared() {
        let (triangles, cost) = (piece.indexed.triangles().len() as u64, chances(tree).sum::<f64>());
        let share = |(placement, &index): (&bvhcook_format::Placement, &usize)| {
            (stored.object(placement.first_id).run, triangles, cost * scale.chance(stored.boxes[index]))
        };
        return piece.placements().zip(piece.uses).map(share).collect();
    }
    let mut below = vec![0.0; tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        below[index] = if node.leaf { node.count.into() } else { below[node.range()].iter().sum::<f64>() };
    }
    let (placement, placed) = (piece.first_placement(), scale.chance(stored.boxes[piece.uses[0]]));
    let (mut from_above, mut runs) = (vec![0.0; tree.nodes.len()], BTreeMap::<usize, (u64, f64)>::new());
    for (index, (node, chance)) in tree.nodes.iter().zip(chances(tree)).enumerate() {
        let each = from_above[index] + placed * chance / below[index].max(1.0);
        if node.leaf {
            for triangle in &tree.triangles[node.range()] {
                runs.entry(stored.object(placement.first_id + triangle.id).run).or_default().1 += each;
            }
        } else {
            from_above[node.range()].fill(each);
        }
    }
    piece.placed(placement).for_each(|(object, _)| runs.entry(object.run).or_default().0 += 1);
    runs.into_iter().map(|(run, (triangles, cost))| (run, triangles, cost)).collect()
}
