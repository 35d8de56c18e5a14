//! Builds the top tree (the TLAS), and writes it and its placements, in short records where there are many.

use bvhcook_format::tree;
use bvhcook_format::writer::Draft;
use bvhcook_format::{Bounds, Kind, Placement, Ref, ShortPlacement, ShortTopNode, TopNode};
use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::Quality;
use crate::build::{self, Aabb, CostModel, Reference};

/// A level with fewer short placements than this would save under 30 kB. It keeps the records of format 1.0, which a
/// GPU reads as they are.
const FEWEST_SHORT: usize = 256;
/// A node is short if no child's box then grows by more than this much of the sum of its sides.
const MOST_GROWTH: f32 = 1.0 / 16.0;

/// The sections of these placements, which are in order of part and each have a box. The parts' keep their indices.
///
/// Also gives the placements in the file's order.
pub fn sections(owner: &str, placed: &[(Placement, Bounds)], quality: Quality) -> (Vec<Draft>, Vec<Placement>) {
    let mut shortened =
        Vec::from_par_iter(placed.par_iter().with_min_len(256).map(|(placement, _)| ShortPlacement::new(placement)));
    let is_crowded = shortened.iter().flatten().count() >= FEWEST_SHORT;
    if !is_crowded {
        shortened.fill(None);
    }
    let (order, short_placements) = short_last(shortened);
    let (placements, bounds): (Vec<_>, Vec<_>) = order.iter().map(|&index| placed[index]).unzip();
    let top = TopNode::pack(&build(&bounds, is_crowded, quality), &placements);
    let full = Draft::of(owner, "placements", &placements[..placements.len() - short_placements.len()]);
    if !is_crowded {
        return (vec![Draft::of(owner, "top", &top), full], placements);
    }
    let (top, short_top) = shorten_tree(top);
    let drafts = vec![
        Draft::of(owner, "top", &top),
        Draft::of(owner, "short-top", &short_top),
        full,
        Draft::of(owner, "short-placements", &short_placements),
    ];
    (drafts, placements)
}

/// The indices of the records without a short form and then of those with one, and the short forms.
fn short_last<T>(shortened: Vec<Option<T>>) -> (Vec<usize>, Vec<T>) {
    let (full, short): (Vec<_>, Vec<_>) = (0..shortened.len()).partition(|&index| shortened[index].is_none());
    ([full, short].concat(), shortened.into_iter().flatten().collect())
}

fn build(bounds: &[Bounds], is_crowded: bool, quality: Quality) -> tree::Tree {
    let references = bounds.par_iter().enumerate().map(|(index, &bounds)| Reference::new(index as u32, bounds.into()));
    let input = build::Input { quality, geometry: None, is_leaf: &|_| false, progress: &|_| {} };
    let mut tree = build::build(references, &input).collapse(&CostModel {
        width: 8,
        max_leaf: 1,
        full_node: if is_crowded { 8 } else { 0 },
        expect: &|_| {},
        leaf_cost: &|_| Some(1.0),
    });
    // An occlusion ray takes the last lane first, and is likelier to be stopped by the ground than by one bush.
    let scale = Aabb::from(tree.root().bounds).unit_scale();
    for index in (0..tree.nodes.len()).rev() {
        if let tree::Node { first, count, leaf: false, .. } = tree.nodes[index] {
            let size = |child: &tree::Node| (child.leaf, Aabb::from(child.bounds).area(scale).to_bits());
            tree.nodes[first as usize..][..count.into()].sort_by_key(size);
        }
    }
    tree
}

/// The nodes that stay as they are, the root first, and the short forms of the others.
fn shorten_tree(top: Vec<TopNode>) -> (Vec<TopNode>, Vec<ShortTopNode>) {
    let mut shortened = Vec::from_par_iter(top.par_iter().with_min_len(32).map(shorten));
    shortened[0] = None;
    let (order, mut short) = short_last(shortened);
    let mut full = Vec::from_iter(order[..order.len() - short.len()].iter().map(|&index| top[index]));
    let mut numbers = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&index, number)| numbers[index] = number);
    let children =
        full.iter_mut().map(|node| &mut node.children).chain(short.iter_mut().map(|node| &mut node.children));
    for child in children.flatten().filter(|child| Ref(**child).kind() == Kind::Top) {
        *child = Ref::new(Kind::Top, numbers[Ref(*child).index()]).0;
    }
    (full, short)
}

/// `None` if its layers do not fit, or if one child would coarsen another's box.
fn shorten(node: &TopNode) -> Option<ShortTopNode> {
    let mut short = ShortTopNode { children: node.children, ..ShortTopNode::zeroed() };
    let lanes = (0..8).filter(|&lane| node.layers[lane] != 0);
    for (axis, [lower, upper]) in node.planes.iter().enumerate() {
        let origin = lanes.clone().map(|lane| lower[lane]).fold(f32::MAX, f32::min);
        let end = lanes.clone().map(|lane| upper[lane]).fold(f32::MIN, f32::max);
        // Rounded up to 16 digits, by enough to make up for the rounding of the division.
        let step = f32::from_bits((((end - origin) / 255.0).to_bits() + 0x180) & !0xff).max(f32::MIN_POSITIVE);
        (short.origin[axis], short.step[axis]) = (origin, step);
        for lane in lanes.clone() {
            // A plane is rounded, so a division only says where to start looking.
            let [low, high] = [lower[lane], upper[lane]].map(|at| ((at - origin) / step) as u8);
            let below = (0..=low.saturating_add(1)).rfind(|&plane| short.plane(axis, plane) <= lower[lane])?;
            let above = (below.max(high)..=u8::MAX).find(|&plane| short.plane(axis, plane) >= upper[lane])?;
            [short.planes[axis][0][lane], short.planes[axis][1][lane]] = [below, above];
        }
    }
    for lane in lanes.clone() {
        short.layers[lane] = node.layers[lane].try_into().ok()?;
    }
    let size =
        |node: &TopNode, lane: usize| node.planes.iter().map(|[lower, upper]| upper[lane] - lower[lane]).sum::<f32>();
    let (rounded, mut lanes) = (TopNode::from(short), lanes);
    lanes.all(|lane| size(&rounded, lane) <= size(node, lane) * (1.0 + MOST_GROWTH)).then_some(short)
}
