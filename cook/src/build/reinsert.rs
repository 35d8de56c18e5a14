//! Improves the top of a tree by moving each node to where it costs least (Bittner, Hapala and Havran 2013).
//!
//! Most of a ray's steps are among the largest boxes, so only those take part. What hangs below them moves whole.

use std::borrow::Cow;
use std::collections::BinaryHeap;

use bvhcook_format::MAX_DEPTH;
use rayon::prelude::*;

use super::aabb::Aabb;
use super::bandwidth::concat;
use super::bvh::{Bvh, Node};

const NONE: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Branch {
    bounds: Aabb,
    parent: usize,
    /// `NONE` for a branch that stands for a whole subtree.
    children: [usize; 2],
    /// That subtree's root and first item in the old tree.
    subtree: (usize, usize),
}

struct TopNodes {
    branches: Vec<Branch>,
    root: usize,
    scale: f32,
}

/// Moves the `count` largest nodes, each up to `passes` times. Leaves the tree as it was if it would grow too deep.
pub fn reinsert(bvh: Bvh, count: usize, passes: usize) -> Bvh {
    // Three nodes have no other place to be.
    if count <= 3 {
        return bvh;
    }
    let mut top = TopNodes::of(&bvh, count);
    let mut pending = Vec::new();
    for _ in 0..passes {
        for branch in 0..top.branches.len() {
            top.reinsert(branch, &mut pending);
        }
    }
    let sizes = Vec::from_par_iter(top.branches.par_iter().with_min_len(64).map(|branch| match branch.children {
        [NONE, _] => measure(&bvh.nodes[branch.subtree.0..]),
        _ => (0, 0),
    }));
    let mut parts = Vec::with_capacity(sizes.len());
    if top.emit(top.root, 1, (&bvh, &sizes), &mut parts).is_none() {
        return bvh;
    }
    drop((top, sizes));
    Bvh { nodes: concat(parts.iter().map(|part| &*part.nodes)), items: concat(parts.iter().map(|part| part.items)) }
}

impl TopNodes {
    /// Branches are in order of falling area, but for siblings.
    fn of(bvh: &Bvh, count: usize) -> Self {
        let branch = |parent, subtree: (usize, usize)| Branch {
            bounds: bvh.nodes[subtree.0].bounds.into(),
            parent,
            children: [NONE; 2],
            subtree,
        };
        let mut branches = vec![branch(NONE, (0, 0))];
        let scale = branches[0].bounds.unit_scale();
        let mut largest = BinaryHeap::from([(0, 0)]);
        while let Some((_, index)) = largest.pop().filter(|_| branches.len() < count) {
            let (node, first_item) = branches[index].subtree;
            if bvh.nodes[node].right > 0 {
                let right = (node + bvh.nodes[node].right as usize, first_item + bvh.nodes[node + 1].items as usize);
                branches[index].children = [branches.len(), branches.len() + 1];
                for child in [branch(index, (node + 1, first_item)), branch(index, right)] {
                    largest.push((child.bounds.area(scale).to_bits(), branches.len()));
                    branches.push(child);
                }
            }
        }
        Self { branches, root: 0, scale }
    }

    fn reinsert(&mut self, moved: usize, pending: &mut Vec<(usize, f32)>) {
        let Branch { bounds, parent: joint, .. } = self.branches[moved];
        if joint == NONE {
            return;
        }
        let sibling = self.branches[joint].children.iter().sum::<usize>() - moved;
        self.replace(joint, sibling);
        let target = self.cheapest_place(&bounds, sibling, pending);
        self.branches[joint].bounds = bounds.union(self.branches[target].bounds);
        self.replace(target, joint);
        self.branches[joint].children = [target, moved];
        self.branches[target].parent = joint;
    }

    /// Hangs `new` where `old` was, and refits the boxes above.
    fn replace(&mut self, old: usize, new: usize) {
        let mut above = self.branches[old].parent;
        self.branches[new].parent = above;
        match self.branches.get_mut(above) {
            Some(parent) => parent.children[usize::from(parent.children[1] == old)] = new,
            None => self.root = new,
        }
        while let Some(&Branch { children: [left, right], parent, .. }) = self.branches.get(above) {
            self.branches[above].bounds = self.branches[left].bounds.union(self.branches[right].bounds);
            above = parent;
        }
    }

    /// The branch beside which `bounds` adds the least area to the tree; `former` unless another is better.
    fn cheapest_place(&self, bounds: &Aabb, former: usize, pending: &mut Vec<(usize, f32)>) -> usize {
        let joined = |branch: &Branch| branch.bounds.union(*bounds).area(self.scale);
        let (mut best, mut least) = (former, joined(&self.branches[former]));
        let mut above = self.branches[former].parent;
        while let Some(branch) = self.branches.get(above) {
            (least, above) = (least + joined(branch) - branch.bounds.area(self.scale), branch.parent);
        }
        let own = bounds.area(self.scale);
        pending.clear();
        pending.push((self.root, 0.0));
        // Where all boxes overlap, nothing would prune the search.
        for _ in 0..512 {
            let Some((index, grown_above)) = pending.pop() else { break };
            let branch = &self.branches[index];
            let cost = grown_above + joined(branch);
            if cost < least {
                (best, least) = (index, cost);
            }
            let grown = cost - branch.bounds.area(self.scale);
            if branch.children[0] != NONE && grown + own < least {
                pending.extend(branch.children.map(|child| (child, grown)));
            }
        }
        best
    }

    /// Lists the new tree in pre-order, and returns its nodes and items. `None` if a path is too long.
    fn emit<'a>(
        &self,
        index: usize,
        depth: usize,
        old @ (bvh, sizes): (&'a Bvh, &[Size]),
        parts: &mut Vec<Part<'a>>,
    ) -> Option<(u32, u32)> {
        let Branch { bounds, children: [left, right], subtree: (root, first_item), .. } = self.branches[index];
        if left == NONE {
            let ((nodes, height), items) = (sizes[index], bvh.nodes[root].items);
            let old_nodes = &bvh.nodes[root..][..nodes as usize];
            parts.push(Part { nodes: old_nodes.into(), items: &bvh.items[first_item..][..items as usize] });
            return (depth - 1 + height as usize <= MAX_DEPTH).then_some((nodes, items));
        }
        let own = parts.len();
        parts.push(Part::default());
        let left = (depth < MAX_DEPTH).then(|| self.emit(left, depth + 1, old, parts))??;
        let right = self.emit(right, depth + 1, old, parts)?;
        parts[own].nodes = vec![Node { bounds: bounds.into(), right: 1 + left.0, items: left.1 + right.1 }].into();
        Some((1 + left.0 + right.0, left.1 + right.1))
    }
}

/// A stretch of the new tree: one new node, or a whole subtree of the old one.
#[derive(Default)]
struct Part<'a> {
    nodes: Cow<'a, [Node]>,
    items: &'a [u32],
}

/// A subtree's nodes and height.
type Size = (u32, u32);

/// The size of the subtree that starts here.
fn measure(nodes: &[Node]) -> Size {
    match nodes[0].right {
        0 => (1, 1),
        right => {
            let (left, after) = (measure(&nodes[1..]), measure(&nodes[right as usize..]));
            (right + after.0, 1 + left.1.max(after.1))
        }
    }
}
