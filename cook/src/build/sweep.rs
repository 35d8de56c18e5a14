//! Builds a small tree with full leaves, by a surface area heuristic that counts leaves in place of triangles.
//!
//! Every place on every axis is tried, in orders that are sorted only once.

use bvhcook_format::MAX_DEPTH;

use super::{Aabb, Bvh, Node, Reference};

/// A byte numbers them.
pub const MOST_REFERENCES: usize = u8::MAX as usize;
/// With so many entries, an array that a byte indexes needs no bounds check.
const ROOM: usize = 256;
/// The triangles in a full leaf.
const FULL: usize = 8;
/// Multiplies the cost of a split after which one more leaf is needed.
const EXTRA_LEAF: f32 = 1.1;

/// Has no nodes if there are no references. `depth` is that of its root.
pub fn build(references: &[Reference], depth: usize) -> Bvh {
    let (count, bounds) = (references.len(), Aabb::around(references));
    if count == 0 {
        return Bvh::default();
    }
    let (scale, mut orders) = (bounds.unit_scale(), [[0; ROOM]; 3]);
    for (axis, order) in orders.iter_mut().enumerate() {
        // A centre to 23 bits, above its reference's index.
        let mut keys = [0u32; MOST_REFERENCES];
        for ((key, reference), index) in keys.iter_mut().zip(references).zip(0..) {
            let along = (reference.centre_on(axis) - 2.0 * bounds.min[axis]) * scale;
            *key = ((along * (1 << 22) as f32) as u32) << 8 | index;
        }
        keys[..count].sort_unstable();
        order.iter_mut().zip(&keys[..count]).for_each(|(index, &key)| *index = key as u8);
    }
    let tree = Bvh { nodes: Vec::with_capacity(count / 3 + 1), items: Vec::with_capacity(count) };
    let mut sweep = Sweep { references, orders, scale, tree };
    sweep.grow(0, count, depth);
    sweep.tree
}

struct Sweep<'a> {
    references: &'a [Reference],
    /// For each axis, the references' indices in the order of their centres. A node has the same range of each.
    orders: [[u8; ROOM]; 3],
    scale: f32,
    tree: Bvh,
}

impl Sweep<'_> {
    /// Appends the subtree over a range of the orders, and returns its box.
    fn grow(&mut self, start: usize, count: usize, depth: usize) -> Aabb {
        let (index, range) = (self.tree.nodes.len(), start..start + count);
        if count <= FULL {
            let members = self.orders[0][range].iter().map(|&member| &self.references[usize::from(member)]);
            let bounds = members.clone().fold(Aabb::EMPTY, |bounds, member| bounds.union(member.bounds()));
            self.tree.nodes.push(Node { bounds: bounds.into(), right: 0, items: count as u32 });
            self.tree.items.extend(members.map(Reference::item));
            return bounds;
        }
        let is_free = depth + (count.next_power_of_two().ilog2() as usize) < MAX_DEPTH;
        let (axis, left) = if is_free { self.cheapest_split(start, count) } else { (0, count / 2) };
        self.partition(axis, start, left, count);
        self.tree.nodes.push(Node { bounds: Default::default(), right: 0, items: 0 });
        let bounds = self.grow(start, left, depth + 1);
        let right = (self.tree.nodes.len() - index) as u32;
        let bounds = bounds.union(self.grow(start + left, count - left, depth + 1));
        self.tree.nodes[index] = Node { bounds: bounds.into(), right, items: count as u32 };
        bounds
    }

    /// An axis, and how many go to the left.
    fn cheapest_split(&self, start: usize, count: usize) -> (usize, usize) {
        let mut best = (f32::INFINITY, 0, count / 2);
        let mut right_areas = [0.0; ROOM];
        for (axis, order) in self.orders.iter().enumerate() {
            let boxes = order[start..][..count].iter().map(|&member| self.references[usize::from(member)].bounds());
            let mut bounds = Aabb::EMPTY;
            for (area, next) in right_areas[..count].iter_mut().zip(boxes.clone()).rev() {
                bounds = bounds.union(next);
                *area = bounds.area(self.scale);
            }
            bounds = Aabb::EMPTY;
            for (left, next) in (1..count).zip(boxes) {
                bounds = bounds.union(next);
                let leaves = [left, count - left].map(|items| items.div_ceil(FULL) as u8);
                let cost = bounds.area(self.scale) * f32::from(leaves[0]) + right_areas[left] * f32::from(leaves[1]);
                let adds_leaf = usize::from(leaves[0] + leaves[1]) > count.div_ceil(FULL);
                let cost = cost * if adds_leaf { EXTRA_LEAF } else { 1.0 };
                if cost < best.0 {
                    best = (cost, axis, left);
                }
            }
        }
        (best.1, best.2)
    }

    /// Moves the first `left` on `axis` to the front on the other axes too, and keeps each side in order.
    fn partition(&mut self, axis: usize, start: usize, left: usize, count: usize) {
        let mut is_left = [false; ROOM];
        self.orders[axis][start..][..left].iter().for_each(|&member| is_left[usize::from(member)] = true);
        for other in [(axis + 1) % 3, (axis + 2) % 3] {
            let (before, mut ends) = (self.orders[other], [start + left, start]);
            for &member in &before[start..][..count] {
                let end = &mut ends[usize::from(is_left[usize::from(member)])];
                self.orders[other][*end] = member;
                *end += 1;
            }
        }
    }
}
