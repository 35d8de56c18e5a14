//! Rebuilds the bottom of a tree for a target that pays for each leaf in bytes, however few triangles it has.

use bvhcook_format::tree::Geometry;

use super::sweep::{self, MOST_REFERENCES};
use super::{Aabb, Bvh, Node, Reference, warm_with_corners};

/// A subtree with this many times the mean area for each triangle stays as it is. Most queries go to such subtrees,
/// and they have few of the triangles.
const HOT: f32 = 1.5;
/// A split triangle goes back into one leaf if that leaf's area grows by no more than this factor,
const MOST_GROWTH: f32 = 3.0;
/// and its sides by no more than this much of the level's size. Every box above the leaf may grow as much.
const MOST_OVERHANG: f32 = 0.006;

/// In place of a leaf: the triangle stays wherever it is.
const ANYWHERE: u32 = u32::MAX;

impl Bvh {
    /// A tree with nearly the same top, in which most leaves have eight triangles, and none has more.
    pub fn with_full_leaves(&self, geometry: &Geometry) -> Self {
        if self.items.is_empty() {
            return Self { nodes: self.nodes.clone(), items: Vec::new() };
        }
        let scale = Aabb::from(self.nodes[0].bounds).unit_scale();
        let area = self.leaves(0, 0).map(|leaf| f64::from(leaf.bounds.area(scale))).sum::<f64>() as f32;
        let homes = self.homes(geometry, MOST_OVERHANG * area.sqrt() / scale);
        Filler { bvh: self, geometry, homes, scale, hot_area: HOT * area / self.items.len() as f32 }.rebuild(0, 0, 1)
    }

    /// For each triangle, the one leaf that is to hold all of it, or [`ANYWHERE`].
    ///
    /// The plane of a spatial split cuts small triangles along with the large ones that it was chosen for.
    fn homes(&self, geometry: &Geometry, most_overhang: f32) -> Vec<u32> {
        let mut copies = vec![0u8; geometry.triangles.len()];
        self.items.iter().for_each(|&item| copies[item as usize] = copies[item as usize].saturating_add(1));
        let (mut homes, mut overhangs) = (vec![ANYWHERE; copies.len()], vec![most_overhang; copies.len()]);
        for Leaf { index, bounds, items } in self.leaves(0, 0) {
            for &item in items.iter().filter(|&&item| copies[item as usize] > 1) {
                let (grown, scale) = (bounds.union(bounds_of(item, geometry)), bounds.unit_scale());
                let overhang = (grown.size() - bounds.size()).truncate().element_sum();
                if overhang <= overhangs[item as usize] && grown.area(scale) <= MOST_GROWTH * bounds.area(scale) {
                    (homes[item as usize], overhangs[item as usize]) = (index, overhang);
                }
            }
        }
        homes
    }

    /// The leaves below a node.
    fn leaves(&self, node: usize, first_item: usize) -> impl Iterator<Item = Leaf<'_>> {
        let mut rest = &self.items[first_item..][..self.nodes[node].items as usize];
        let leaves = self.nodes[node..].iter().zip(node as u32..).filter(|(node, _)| node.right == 0);
        leaves.map_while(move |(leaf, index)| {
            Some(Leaf { index, bounds: leaf.bounds.into(), items: rest.split_off(..leaf.items as usize)? })
        })
    }
}

struct Leaf<'a> {
    index: u32,
    bounds: Aabb,
    items: &'a [u32],
}

fn bounds_of(item: u32, geometry: &Geometry) -> Aabb {
    Aabb::of_points(geometry.corners(&geometry.triangles[item as usize]))
}

struct Filler<'a> {
    bvh: &'a Bvh,
    geometry: &'a Geometry,
    homes: Vec<u32>,
    /// The root's [`Aabb::unit_scale`].
    scale: f32,
    /// The scaled area for each triangle from which a subtree is [`HOT`].
    hot_area: f32,
}

impl Filler<'_> {
    /// Has no nodes if all the triangles below have their homes elsewhere.
    fn rebuild(&self, index: usize, first_item: usize, depth: usize) -> Bvh {
        let Node { bounds, right, items } = self.bvh.nodes[index];
        let is_cold = Aabb::from(bounds).area(self.scale) <= self.hot_area * items as f32;
        if right == 0 || (is_cold && items as usize <= MOST_REFERENCES) {
            return sweep::build(&self.references(index, first_item), depth);
        }
        let right_items = first_item + self.bvh.nodes[index + 1].items as usize;
        let (left, right) = rayon::join(
            || self.rebuild(index + 1, first_item, depth + 1),
            || self.rebuild(index + right as usize, right_items, depth + 1),
        );
        let (Some(first), Some(second)) = (left.nodes.first(), right.nodes.first()) else {
            return if left.nodes.is_empty() { right } else { left };
        };
        let bounds = Aabb::from(first.bounds).union(second.bounds.into()).into();
        let root = Node { bounds, right: 1 + left.nodes.len() as u32, items: first.items + second.items };
        Bvh { nodes: [&[root][..], &left.nodes, &right.nodes].concat(), items: [left.items, right.items].concat() }
    }

    /// Each triangle that stays below a node, with a box around its parts there.
    fn references(&self, node: usize, first_item: usize) -> Vec<Reference> {
        let items = &self.bvh.items[first_item..][..self.bvh.nodes[node].items as usize];
        warm_with_corners(self.geometry, items.iter().copied());
        let mut references: Vec<Reference> = Vec::with_capacity(items.len());
        for leaf in self.bvh.leaves(node, first_item) {
            for &item in leaf.items {
                let (home, whole) = (self.homes[item as usize], bounds_of(item, self.geometry));
                if home == leaf.index || (home == ANYWHERE && leaf.bounds.holds(whole)) {
                    references.push(Reference::new(item, whole));
                } else if home == ANYWHERE {
                    let part = whole.intersection(leaf.bounds);
                    match references.iter_mut().find(|other| other.item() == item) {
                        Some(other) => *other = Reference::new(item, other.bounds().union(part)),
                        None => references.push(Reference::new(item, part)),
                    }
                }
            }
        }
        references
    }
}
