//! Splits a tree's leaves further, for a target whose own are smaller than those that the others share.

use bvhcook_format::tree::Geometry;

use super::aabb::Aabb;
use super::bvh::{Bvh, Node};

/// Every way to split a leaf is tried, so it must have no more items than this.
const MOST_ITEMS: usize = 4;

type IsLeaf<'a> = &'a dyn Fn(&[u32]) -> bool;

impl Bvh {
    /// The same tree, with a subtree of the least area in place of each leaf. A lone item must be a leaf.
    pub fn refined(&self, geometry: &Geometry, is_leaf: IsLeaf) -> Self {
        let mut finer = Self { nodes: Vec::with_capacity(self.items.len() * 3 / 2), items: Vec::new() };
        finer.items.reserve(self.items.len());
        finer.copy(&self.nodes, &self.items, geometry, is_leaf);
        finer
    }

    fn copy(&mut self, nodes: &[Node], items: &[u32], geometry: &Geometry, is_leaf: IsLeaf) {
        let Node { bounds, right, .. } = nodes[0];
        if right == 0 {
            return Splits::new(items, bounds.into(), geometry, is_leaf).emit((1 << items.len()) - 1, self);
        }
        let (left_items, right_items) = items.split_at(nodes[1].items as usize);
        self.branch(bounds.into(), |tree, is_right| match is_right {
            false => tree.copy(&nodes[1..], left_items, geometry, is_leaf),
            true => tree.copy(&nodes[right as usize..], right_items, geometry, is_leaf),
        });
    }

    /// Appends a node, whose left and then right subtree `side` appends.
    fn branch(&mut self, bounds: Aabb, mut side: impl FnMut(&mut Self, bool)) {
        let (index, first_item) = (self.nodes.len(), self.items.len());
        self.nodes.push(Node { bounds: bounds.into(), right: 0, items: 0 });
        side(self, false);
        self.nodes[index].right = (self.nodes.len() - index) as u32;
        side(self, true);
        self.nodes[index].items = (self.items.len() - first_item) as u32;
    }
}

/// For each subset of a leaf's items, as bits: its box, and its best left side, or 0 if it is a leaf.
struct Splits<'a> {
    items: &'a [u32],
    bounds: [Aabb; 1 << MOST_ITEMS],
    left: [usize; 1 << MOST_ITEMS],
}

impl<'a> Splits<'a> {
    fn new(items: &'a [u32], within: Aabb, geometry: &Geometry, is_leaf: IsLeaf) -> Self {
        let mut splits = Self { items, bounds: [within; _], left: [0; _] };
        let (mut costs, scale) = ([0.0; 1 << MOST_ITEMS], within.unit_scale());
        for set in 1..1usize << items.len() {
            let (lowest, rest) = (set & set.wrapping_neg(), set & (set - 1));
            splits.bounds[set] = match rest {
                // A spatial split may have left only a part of the triangle in this leaf.
                0 => within.intersection(Aabb::of_points(
                    geometry.corners(&geometry.triangles[items[set.ilog2() as usize] as usize]),
                )),
                _ => splits.bounds[lowest].union(splits.bounds[rest]),
            };
            costs[set] = splits.bounds[set].area(scale);
            let (members, count) = splits.members(set);
            if !is_leaf(&members[..count]) {
                let sides = (1..set).filter(|left| left & !set == 0 && left & lowest != 0);
                let cost = |left: usize| costs[left] + costs[set ^ left];
                splits.left[set] = sides.min_by_key(|&left| cost(left).to_bits()).expect("a lone item is a leaf");
                costs[set] += cost(splits.left[set]);
            }
        }
        splits
    }

    fn members(&self, set: usize) -> ([u32; MOST_ITEMS], usize) {
        let (mut members, mut count) = ([0; MOST_ITEMS], 0);
        for (_, &item) in self.items.iter().enumerate().filter(|(bit, _)| set >> bit & 1 != 0) {
            members[count] = item;
            count += 1;
        }
        (members, count)
    }

    fn emit(&self, set: usize, tree: &mut Bvh) {
        let left = self.left[set];
        if left != 0 {
            return tree
                .branch(self.bounds[set], |tree, is_right| self.emit(if is_right { set ^ left } else { left }, tree));
        }
        let (members, count) = self.members(set);
        tree.nodes.push(Node { bounds: self.bounds[set].into(), right: 0, items: count as u32 });
        tree.items.extend_from_slice(&members[..count]);
    }
}
