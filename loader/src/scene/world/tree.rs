//! Keeps a world's top tree good as instances come, go and move.
//!
//! An instance that moves a little only grows the boxes above it. One that leaves its leash is inserted afresh. Each
//! node counts the insertions and removals below it, and after enough of them its upper levels are built again, so
//! that an edit's share of that work stays small, and no edit waits for the whole tree.

use alloc::vec::Vec;
use core::array::from_fn;

use bvhcook_format::{Bounds, Kind, MAX_DEPTH, NONE, Ref, TopNode, three};

use super::build::{EMPTY, Item, area, contains, higher, lower, share_out};
use crate::traverse::Stamped;

/// A rebuild leaves a node closed if it has less than this share of the instances and of the area.
const CLOSED_SHARE: u32 = 96;
/// How far an instance may move before it is inserted afresh, as a share of its parent's longest side.
const LEASH: f32 = 1.0 / 3.0;

const NO_CHILDREN: TopNode = TopNode { planes: [[[f32::MAX; 8], [f32::MIN; 8]]; 3], children: [0; 8], layers: [0; 8] };

/// What edits need to know of the tree, and queries do not.
#[derive(Clone, Default)]
pub struct Links {
    nodes: Vec<NodeLink>,
    free_nodes: Vec<u32>,
    instances: Vec<InstanceLink>,
}

#[derive(Clone, Copy, Default)]
struct NodeLink {
    /// Its parent's index, above its lane there in three bits.
    place: u32,
    count: u32,
    height: u32,
    /// Until it is rebuilt.
    edits_left: u32,
}

#[derive(Clone, Copy)]
struct InstanceLink {
    /// As a node's, or [`NONE`] for one that is not in the tree.
    place: u32,
    leash: Bounds,
}

pub struct Tree<'t> {
    pub top: &'t mut Stamped<TopNode>,
    pub links: &'t mut Links,
}

impl Item {
    #[inline(always)]
    pub fn instance(index: u32, bounds: Bounds, layers: u32) -> Self {
        Self { bounds, child: Ref::new(Kind::Placement, index), layers, count: 1 }
    }
}

fn lanes(node: &TopNode) -> impl Iterator<Item = usize> + use<> {
    let layers = node.layers;
    (0..8).filter(move |&lane| layers[lane] != 0)
}

#[inline(always)]
fn lane_bounds(node: &TopNode, lane: usize) -> Bounds {
    Bounds { min: three!(|axis| node.planes[axis][0][lane]), max: three!(|axis| node.planes[axis][1][lane]) }
}

#[inline(always)]
fn set_lane_bounds(node: &mut TopNode, lane: usize, bounds: &Bounds) {
    for (axis, [lower, upper]) in node.planes.iter_mut().enumerate() {
        (lower[lane], upper[lane]) = (bounds.min[axis], bounds.max[axis]);
    }
}

fn set_lane(node: &mut TopNode, lane: usize, item: &Item) {
    set_lane_bounds(node, lane, &item.bounds);
    (node.children[lane], node.layers[lane]) = (item.child.0, item.layers);
}

/// Around all its children. Inside out if it has none.
pub fn node_bounds(node: &TopNode) -> Bounds {
    let reduce = |row: [f32; 8], pick: fn(f32, f32) -> f32| {
        let [a, b, c, d] = from_fn(|lane| pick(row[lane], row[lane + 4]));
        pick(pick(a, c), pick(b, d))
    };
    let (min, max) =
        (|axis: usize| reduce(node.planes[axis][0], lower), |axis: usize| reduce(node.planes[axis][1], higher));
    Bounds { min: from_fn(min), max: from_fn(max) }
}

fn split_place(place: u32) -> (usize, usize) {
    (place as usize >> 3, place as usize & 7)
}

impl Tree<'_> {
    /// Starts again with these instances alone. Those in no layer stay out.
    pub fn reset(&mut self, mut items: Vec<Item>) {
        self.top.clear();
        self.links.nodes.clear();
        self.links.free_nodes.clear();
        self.links.instances.clear();
        items.retain(|item| item.layers != 0);
        let root = self.allocate();
        self.build(root, &mut items, false);
        self.limit_height();
    }

    /// Adds instances that belong together, as a subtree of their own.
    pub fn insert_all(&mut self, items: &mut Vec<Item>) {
        items.retain(|item| item.layers != 0);
        if items.len() <= 8 {
            return items.iter().for_each(|&item| self.attach(item));
        }
        let node = self.allocate();
        self.build(node, items, false);
        self.attach(self.item_of(node));
    }

    /// Gives an instance other bounds or layers. One in no layer leaves the tree.
    #[inline(always)]
    pub fn update(&mut self, item: Item) {
        let link = self.links.instances.get(item.child.index()).filter(|link| link.place != NONE);
        if let Some(&InstanceLink { place, leash }) = link {
            let (node, lane) = split_place(place);
            if self.top[node].layers[lane] == item.layers && contains(&leash, &item.bounds) {
                set_lane_bounds(self.top.edit(node), lane, &item.bounds);
                return self.grow_above(node, &item.bounds);
            }
            self.links.instances[item.child.index()].place = NONE;
            self.detach(node, lane);
        }
        if item.layers != 0 {
            self.attach(item);
        }
    }

    #[inline(always)]
    fn grow_above(&mut self, mut node: usize, bounds: &Bounds) {
        while node != 0 {
            let (parent, lane) = split_place(self.links.nodes[node].place);
            let before = lane_bounds(&self.top[parent], lane);
            if contains(&before, bounds) {
                return;
            }
            set_lane_bounds(self.top.edit(parent), lane, &before.union(bounds));
            node = parent;
        }
    }

    fn allocate(&mut self) -> usize {
        let node = self.links.free_nodes.pop().map_or(self.top.len(), |node| node as usize);
        if node == self.top.len() {
            self.top.put(node, NO_CHILDREN);
            self.links.nodes.push(NodeLink::default());
        }
        node
    }

    fn item_in(&self, node: usize, lane: usize) -> Item {
        let (node, child) = (&self.top[node], Ref(self.top[node].children[lane]));
        let count = if child.kind() == Kind::Top { self.links.nodes[child.index()].count } else { 1 };
        Item { bounds: lane_bounds(node, lane), child, layers: node.layers[lane], count }
    }

    fn item_of(&self, node: usize) -> Item {
        let (bounds, layers) = (node_bounds(&self.top[node]), self.top[node].layers.iter().fold(0, |all, it| all | it));
        Item { bounds, child: Ref::new(Kind::Top, node as u32), layers, count: self.links.nodes[node].count }
    }

    /// `around` is the node's box.
    fn put(&mut self, node: usize, lane: usize, item: &Item, around: &Bounds) {
        set_lane(self.top.edit(node), lane, item);
        let (place, index, instances) = ((node << 3 | lane) as u32, item.child.index(), &mut self.links.instances);
        if item.child.kind() == Kind::Top {
            self.links.nodes[index].place = place;
            return;
        }
        let slack = LEASH * (0..3).map(|axis| around.max[axis] - around.min[axis]).fold(0.0, higher);
        let leash = Bounds { min: item.bounds.min.map(|it| it - slack), max: item.bounds.max.map(|it| it + slack) };
        instances.resize(instances.len().max(index + 1), InstanceLink { place: NONE, leash });
        instances[index] = InstanceLink { place, leash };
    }

    fn attach(&mut self, item: Item) {
        let (mut node, own_area) = (0, area(&item.bounds));
        loop {
            // The area that each lane would add: its growth if the item goes into it, or a new node's over them both.
            let options = lanes(&self.top[node]).map(|lane| {
                let other = self.item_in(node, lane);
                let (before, after) = (area(&other.bounds), area(&other.bounds.union(&item.bounds)));
                let enters = other.child.kind() == Kind::Top && before >= own_area;
                (if enters { after - before + own_area } else { after }, before, other.count, lane, enters)
            });
            let best = options.reduce(|best, option| if option < best { option } else { best });
            let free = self.top[node].layers.iter().position(|&layers| layers == 0);
            match (best, free) {
                (Some((cost, .., lane, true)), free) if free.is_none() || cost <= own_area => {
                    node = Ref(self.top[node].children[lane]).index();
                }
                (Some((.., lane, _)), None) => {
                    let (pair, mut items) = (self.allocate(), [self.item_in(node, lane), item]);
                    self.build(pair, &mut items, false);
                    self.put(node, lane, &self.item_of(pair), &EMPTY);
                    return self.mend(node);
                }
                (_, free) => {
                    let around = node_bounds(&self.top[node]).union(&item.bounds);
                    self.put(node, free.unwrap_or(0), &item, &around);
                    return self.mend(node);
                }
            }
        }
    }

    fn detach(&mut self, node: usize, lane: usize) {
        set_lane(self.top.edit(node), lane, &Item { bounds: EMPTY, child: Ref(0), layers: 0, count: 0 });
        let mut left = lanes(&self.top[node]);
        let (Some(only), None, 1..) = (left.next(), left.next(), node) else { return self.mend(node) };
        let (parent, lane) = split_place(self.links.nodes[node].place);
        self.put(parent, lane, &self.item_in(node, only), &node_bounds(&self.top[parent]));
        self.links.free_nodes.push(node as u32);
        self.mend(parent);
    }

    /// Follows up an insertion into a node, or a removal from it.
    fn mend(&mut self, node: usize) {
        let mut worn = None;
        self.refit_from(node, |node, link| {
            link.edits_left = link.edits_left.saturating_sub(1);
            worn = if link.edits_left == 0 { Some(node) } else { worn };
        });
        if let Some(node) = worn {
            let (Item { bounds, count, .. }, share) = (self.item_of(node), f64::from(CLOSED_SHARE));
            let is_large =
                |item: &Item| item.count * CLOSED_SHARE > count || area(&item.bounds) * share > area(&bounds);
            self.rebuild(node, is_large, false);
        }
        self.limit_height();
    }

    /// Boxes that nest like Russian dolls could make a tree too deep for a query's stack.
    fn limit_height(&mut self) {
        if self.links.nodes[0].height >= MAX_DEPTH as u32 {
            self.rebuild(0, |_| true, true);
        }
    }

    fn refit_from(&mut self, mut node: usize, mut visit: impl FnMut(usize, &mut NodeLink)) {
        loop {
            self.recount(node);
            visit(node, &mut self.links.nodes[node]);
            if node == 0 {
                return;
            }
            let (parent, lane) = split_place(self.links.nodes[node].place);
            self.put(parent, lane, &self.item_of(node), &EMPTY);
            node = parent;
        }
    }

    fn recount(&mut self, node: usize) {
        let (mut count, mut height) = (0, 0);
        for child in lanes(&self.top[node]).map(|lane| Ref(self.top[node].children[lane])) {
            let link = (child.kind() == Kind::Top).then(|| self.links.nodes[child.index()]);
            (count, height) = (count + link.map_or(1, |it| it.count), height.max(link.map_or(0, |it| it.height)));
        }
        (self.links.nodes[node].count, self.links.nodes[node].height) = (count, height + 1);
    }

    /// Builds a node again, over what lies below the nodes that it `opens`.
    fn rebuild(&mut self, node: usize, opens: impl Fn(&Item) -> bool, is_even: bool) {
        let (mut items, mut pending) = (Vec::new(), Vec::from([node]));
        while let Some(opened) = pending.pop() {
            for item in lanes(&self.top[opened]).map(|lane| self.item_in(opened, lane)) {
                match item.child.kind() == Kind::Top && opens(&item) {
                    true => pending.push(item.child.index()),
                    false => items.push(item),
                }
            }
            self.links.free_nodes.extend((opened != node).then_some(opened as u32));
        }
        self.build(node, &mut items, is_even);
        self.refit_from(node, |_, _| {});
    }

    fn build(&mut self, node: usize, items: &mut [Item], is_even: bool) {
        let (mut start, around) = (0, items.iter().fold(EMPTY, |all, item| all.union(&item.bounds)));
        self.top.put(node, NO_CHILDREN);
        self.links.nodes[node].edits_left = 8 + items.len() as u32 / 2;
        for (lane, end) in share_out(items, is_even).enumerate() {
            let item = match &mut items[start..end] {
                [only] => *only,
                some => {
                    let child = self.allocate();
                    self.build(child, some, is_even);
                    self.item_of(child)
                }
            };
            self.put(node, lane, &item, &around);
            start = end;
        }
        self.recount(node);
    }
}
