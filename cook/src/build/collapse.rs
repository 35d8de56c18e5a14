//! Makes the cheapest tree of a given width from a binary one, by dynamic programming (Ylitie, Karras and Laine 2017).

use std::vec::IntoIter;

use bvhcook_format::tree::{self, Tree};
use rayon::prelude::*;

use super::aabb::Aabb;
use super::bvh::{Bvh, Node, TASK};

const MAX_WIDTH: usize = 8;

/// The trees that a layout can hold, and what it costs to walk them.
pub struct CostModel<'a> {
    /// The most children of a node: 2 to 8.
    pub width: usize,
    /// The most items in a leaf. Every leaf of the binary tree must be one.
    pub max_leaf: usize,
    /// A node over fewer items costs as much more, which makes for fewer nodes, and fuller ones.
    pub full_node: usize,
    /// Is told of items that `leaf_cost` is about to be asked of.
    pub expect: &'a (dyn Fn(&[u32]) + Sync),
    /// The cost of testing these items as one leaf, where opening a node costs 1; `None` if they do not fit.
    pub leaf_cost: &'a (dyn Fn(&[u32]) -> Option<f32> + Sync),
}

/// Entry `i` is the least cost of a subtree that is given `i + 1` of its parent's lanes. No child can have the last
/// lane too, so the last entry is free to hold the cost of the subtree as one leaf.
type Costs = [f32; MAX_WIDTH];

/// A node of the binary tree, and where its items start.
#[derive(Clone, Copy, Default)]
struct Subtree {
    node: usize,
    first_item: usize,
}

impl Bvh {
    /// Node 0 is the root, and each node's children follow it side by side.
    pub fn collapse(&self, model: &CostModel) -> Tree {
        let mut costs = vec![[0.0; MAX_WIDTH]; self.nodes.len()];
        price(&self.nodes, &self.items, &mut costs, model, Aabb::from(self.nodes[0].bounds).unit_scale());
        let emitter = Emitter { bvh: self, costs: &costs, width: model.width };
        let mut tasks = Vec::new();
        emitter.list_tasks(Subtree::default(), &mut tasks);
        let parts: Vec<Tree> = tasks.into_par_iter().map(|task| emitter.part(task)).collect();
        let nodes = parts.iter().map(|part| part.nodes.len() + 1).sum();
        let mut tree = Tree { nodes: Vec::with_capacity(nodes), items: Vec::with_capacity(self.items.len()), depth: 0 };
        tree.nodes.push(tree::Node::default());
        emitter.emit(Subtree::default(), 0, 1, &mut tree, &mut parts.into_iter());
        tree
    }
}

fn price(nodes: &[Node], items: &[u32], costs: &mut [Costs], model: &CostModel, scale: f32) {
    let (node, area) = (&nodes[0], Aabb::from(nodes[0].bounds).area(scale) + f32::MIN_POSITIVE);
    let as_leaf = if items.len() <= model.max_leaf { (model.leaf_cost)(items) } else { None };
    let as_leaf = as_leaf.map_or(f32::INFINITY, |cost| cost * area);
    if node.right == 0 {
        costs[0] = [as_leaf; MAX_WIDTH];
        return;
    }
    let (own, below) = costs.split_at_mut(1);
    let (left_costs, right_costs) = below.split_at_mut(node.right as usize - 1);
    let (left_items, right_items) = items.split_at(nodes[1].items as usize);
    let is_large = items.len() > TASK;
    let side = |nodes, items: &[u32], costs: &mut [Costs]| {
        if is_large && items.len() <= TASK {
            (model.expect)(items);
        }
        price(nodes, items, costs, model, scale)
    };
    let mut left = || side(&nodes[1..], left_items, left_costs);
    let mut right = || side(&nodes[node.right as usize..], right_items, right_costs);
    if is_large {
        rayon::join(left, right)
    } else {
        (left(), right())
    };

    let mut shared = [f32::INFINITY; MAX_WIDTH];
    for left in 0..MAX_WIDTH - 1 {
        for right in 0..MAX_WIDTH - 1 - left {
            shared[left + right + 1] = least(shared[left + right + 1], left_costs[0][left] + right_costs[0][right]);
        }
    }
    let alone = least(as_leaf, area * (model.full_node as f32 / items.len() as f32).max(1.0) + shared[model.width - 1]);
    own[0] = shared.map(|cost| least(cost, alone));
    own[0][MAX_WIDTH - 1] = as_leaf;
}

/// `f32::min` without its care for NaNs, which costs more than the rest of the sum.
#[inline]
fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// Puts the root of `part` at `index`, and the rest of it at the end.
fn graft(part: &Tree, index: usize, depth: u32, tree: &mut Tree) {
    let (nodes, items) = (tree.nodes.len() as u32 - 1, tree.items.len() as u32);
    let moved = |node: &tree::Node| tree::Node { first: node.first + if node.leaf { items } else { nodes }, ..*node };
    tree.nodes.extend(part.nodes[1..].iter().map(moved));
    tree.nodes[index] = moved(part.root());
    tree.items.extend_from_slice(&part.items);
    tree.depth = tree.depth.max(depth - 1 + part.depth);
}

struct Emitter<'a> {
    bvh: &'a Bvh,
    costs: &'a [Costs],
    width: usize,
}

impl Emitter<'_> {
    fn is_task(&self, subtree: Subtree) -> bool {
        self.bvh.nodes[subtree.node].items as usize <= TASK
    }

    /// The largest subtrees that are one thread's work, in order.
    fn list_tasks(&self, subtree: Subtree, tasks: &mut Vec<Subtree>) {
        if self.is_task(subtree) {
            return tasks.push(subtree);
        }
        let (children, count) = self.children(subtree);
        children[..count].iter().for_each(|&child| self.list_tasks(child, tasks));
    }

    /// A task's subtree, as a tree of its own.
    fn part(&self, subtree: Subtree) -> Tree {
        let items = self.bvh.nodes[subtree.node].items as usize;
        let mut part = Tree { nodes: Vec::with_capacity(items / 2 + 1), items: Vec::with_capacity(items), depth: 0 };
        part.nodes.push(tree::Node::default());
        self.emit(subtree, 0, 1, &mut part, &mut Vec::new().into_iter());
        part
    }

    /// Makes node `index` of `tree`, and all below it. `parts` has the tasks that are done already.
    fn emit(&self, subtree: Subtree, index: usize, depth: u32, tree: &mut Tree, parts: &mut IntoIter<Tree>) {
        if let Some(part) = self.is_task(subtree).then(|| parts.next()).flatten() {
            return graft(&part, index, depth, tree);
        }
        let (node, costs) = (&self.bvh.nodes[subtree.node], &self.costs[subtree.node]);
        tree.depth = tree.depth.max(depth);
        if costs[MAX_WIDTH - 1] <= costs[0] {
            let first = tree.items.len();
            for &item in &self.bvh.items[subtree.first_item..][..node.items as usize] {
                // The halves of a split triangle can meet again.
                if !tree.items[first..].contains(&item) {
                    tree.items.push(item);
                }
            }
            let count = (tree.items.len() - first) as u16;
            tree.nodes[index] = tree::Node { bounds: node.bounds, first: first as u32, count, leaf: true };
            return;
        }
        let ((children, count), first) = (self.children(subtree), tree.nodes.len());
        tree.nodes[index] = tree::Node { bounds: node.bounds, first: first as u32, count: count as u16, leaf: false };
        tree.nodes.resize(first + count, tree::Node::default());
        for (lane, &child) in children[..count].iter().enumerate() {
            self.emit(child, first + lane, depth + 1, tree, parts);
        }
    }

    fn children(&self, subtree: Subtree) -> ([Subtree; MAX_WIDTH], usize) {
        let (mut children, mut count) = ([Subtree::default(); MAX_WIDTH], 0);
        self.share(subtree, self.width, &mut children, &mut count);
        (children, count)
    }

    /// Shares `lanes` between the two sides of `subtree`, and lists what ends up in them.
    fn share(&self, subtree: Subtree, lanes: usize, children: &mut [Subtree; MAX_WIDTH], count: &mut usize) {
        let left = Subtree { node: subtree.node + 1, ..subtree };
        let right = Subtree {
            node: subtree.node + self.bvh.nodes[subtree.node].right as usize,
            first_item: subtree.first_item + self.bvh.nodes[left.node].items as usize,
        };
        let cost = |to_left: usize| self.costs[left.node][to_left - 1] + self.costs[right.node][lanes - to_left - 1];
        let to_left = (1..lanes).min_by_key(|&to_left| cost(to_left).to_bits()).expect("two lanes or more");
        for (side, lanes) in [(left, to_left), (right, lanes - to_left)] {
            if self.costs[side.node][lanes - 1] < self.costs[side.node][0] {
                self.share(side, lanes, children, count);
            } else {
                children[*count] = side;
                *count += 1;
            }
        }
    }
}
