//! Measures each target's trees, and shares their cost out among the source's nodes.

use std::collections::{BTreeMap, BTreeSet};

use bvhcook_loader::decoded::PieceTree;
use bvhcook_loader::{Ray, World};
use glam::{DMat4, DVec3};
use rayon::prelude::*;
use serde::Serialize;

use crate::bounds::Box3;
use crate::build::Aabb;
use crate::validate::stored::{OpenPiece, Stored};
use crate::validate::{Code, Finding, Levels, NodeName, PlacedFile, rays};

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

/// Measures every target of a level's file, or of a world's files. The nodes' costs are those in the open target.
pub fn survey<'a>(levels: impl Into<Levels<'a>>) -> Result<Survey, Finding> {
    let levels = levels.into();
    let (files, mut nodes) = (levels.files(), BTreeMap::new());
    for (file, weighed) in files.iter().zip(weigh(&files)?) {
        let shares = weighed.stored.each_piece(|piece| shares(piece, &weighed.chances))?;
        for (run, triangles, cost) in shares.into_iter().flatten() {
            let new = || NodeCost { node: weighed.stored.node(run), triangles: 0, share: 0.0 };
            let node = nodes.entry((file.cook, weighed.stored.records.runs[run].node)).or_insert_with(new);
            node.triangles += triangles * file.poses.len() as u64;
            node.share += cost;
        }
    }
    let mut nodes = Vec::from_iter(nodes.into_values());
    let total = nodes.iter().map(|node| node.share).sum::<f64>().max(f64::MIN_POSITIVE);
    nodes.iter_mut().for_each(|node| node.share /= total);
    nodes.sort_by(|a, b| b.share.total_cmp(&a.share));

    let rays = rays::mixed(&super::placed_spots(&files, rays::COST_RAYS)?);
    let names = BTreeSet::from_iter(files.iter().flat_map(|file| Vec::from_iter(file.level.container().targets())));
    let trees = names.into_par_iter().map(|name| {
        let quality = match levels {
            Levels::Lone(level) => super::target(&level.container(), name)?.map(|it| measure((&it).into(), &rays)),
            Levels::World(_) => in_target(&files, name)?.map(|world| measure((&world).into(), &rays)),
        };
        Ok(quality.transpose()?.map(|quality| (name.to_string(), quality)))
    });
    Ok(Survey { trees: trees.filter_map(Result::transpose).collect::<Result<_, Finding>>()?, nodes })
}

/// The world of those files that have a target, if any has.
fn in_target<'a>(files: &[PlacedFile<'a>], name: &str) -> Result<Option<World<'a>>, Finding> {
    let mut world = None;
    for file in files {
        let Some(level) = super::target(&file.level.container(), name)? else { continue };
        for &(_, pose) in &file.poses {
            let added = world.get_or_insert_with(World::new).add(&level, DMat4::from(pose).to_cols_array_2d());
            added.map_err(|cause| Finding::new(Code::BadPlacement, cause).in_target(name))?;
        }
    }
    Ok(world)
}

fn measure(levels: Levels, rays: &[Ray]) -> Result<TreeQuality, Finding> {
    let mut quality = TreeQuality::default();
    for weighed in weigh(&levels.files())? {
        let pieces = weighed.stored.each_piece(|piece| {
            let tree = &piece.indexed.tree;
            let leaves = tree.nodes.iter().filter(|node| node.leaf).count();
            let placed: f64 = piece.uses.iter().map(|&index| weighed.chances[index]).sum();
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
    }
    Ok(TreeQuality { cost: rays::trace(levels.view(), rays).cost, ..quality })
}

struct Weighed<'a> {
    stored: Stored<'a>,
    /// For each placement, how many of its copies a line through all the files is expected to meet.
    chances: Vec<f64>,
}

fn weigh<'a>(files: &[PlacedFile<'a>]) -> Result<Vec<Weighed<'a>>, Finding> {
    let stored = files.iter().map(|file| Stored::new(file.level)).collect::<Result<Vec<_>, _>>()?;
    let own = stored.iter().map(|stored| stored.boxes.iter().copied().fold(Aabb::EMPTY, Aabb::union));
    let whole = files.iter().zip(own).flat_map(|(file, own)| file.boxes(own.min.truncate(), own.max.truncate()));
    let scale = Scale(area(whole.fold(Box3::EMPTY, Box3::union).size()));
    let weighed = files.iter().zip(stored).map(|(file, stored)| {
        let chance = |own: &Aabb| {
            file.boxes(own.min.truncate(), own.max.truncate()).map(|placed| scale.chance(placed.size())).sum()
        };
        Weighed { chances: stored.boxes.iter().map(chance).collect(), stored }
    });
    Ok(weighed.collect())
}

/// The area of a box that others lie in.
struct Scale(f64);

impl Scale {
    /// The chance that a line through the outer box meets one of this size (Goldsmith and Salmon 1987).
    fn chance(&self, size: DVec3) -> f64 {
        if self.0 > 0.0 { (area(size) / self.0).min(1.0) } else { 0.0 }
    }
}

fn area(size: DVec3) -> f64 {
    let size = size.max(DVec3::ZERO);
    size.x * size.y + size.y * size.z + size.z * size.x
}

fn chances(tree: &PieceTree) -> impl Iterator<Item = f64> {
    let size = |bounds| Aabb::from(bounds).size().truncate().as_dvec3();
    let scale = Scale(area(size(tree.nodes[0].bounds)));
    tree.nodes.iter().map(move |node| scale.chance(size(node.bounds)))
}

/// The runs that own a piece's triangles, each with how many and their cost. A tree node's cost goes in equal parts
/// to the triangles below it.
fn shares(piece: &OpenPiece, placements: &[f64]) -> Vec<(usize, u64, f64)> {
    let (stored, tree) = (piece.stored, &piece.indexed.tree);
    if piece.is_shared() {
        let (triangles, cost) = (piece.indexed.triangles().len() as u64, chances(tree).sum::<f64>());
        let share = |(placement, &index): (&bvhcook_format::Placement, &usize)| {
            (stored.object(placement.first_id).run, triangles, cost * placements[index])
        };
        return piece.placements().zip(piece.uses).map(share).collect();
    }
    let mut below = vec![0.0; tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        below[index] = if node.leaf { node.count.into() } else { below[node.range()].iter().sum::<f64>() };
    }
    let (placement, placed) = (piece.first_placement(), placements[piece.uses[0]]);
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
