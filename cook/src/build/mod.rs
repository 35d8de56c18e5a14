//! Builds a binary tree over boxes, top down by the surface area heuristic. It knows nothing of glTF or of layouts.

mod aabb;
mod bandwidth;
mod bvh;
mod collapse;
mod fill;
mod object;
mod occlusion;
mod partition;
mod refine;
mod reinsert;
mod sampled;
mod spatial;
mod sweep;

pub use aabb::{Aabb, Reference};
pub use bandwidth::{concat, warm, warm_with_corners};
pub use bvh::Bvh;
use bvh::{Node, RUN, TASK};
use bvhcook_format::MAX_DEPTH;
use bvhcook_format::tree::Geometry;
pub use collapse::CostModel;
use object::Bins;
pub use occlusion::order_for_occlusion;
use spatial::Range;

use crate::Quality;

/// How hard to look for splits.
#[derive(Clone, Copy)]
struct Effort {
    bins: usize,
    /// Whether splits are found by [`sampled`]. Those leave a [`Range`]'s bounds too large for spatial splits.
    is_sampled: bool,
    /// The references that spatial splits may add, for each one given.
    spare: f32,
    /// A spatial split is tried where the sides of the best plain one overlap by this much of the level's area.
    overlap: f32,
    /// One node is reinserted for each so many references, so many times.
    reinsertion: (usize, usize),
}

impl From<Quality> for Effort {
    fn from(quality: Quality) -> Self {
        match quality {
            Quality::Fast => Self { bins: 16, is_sampled: true, spare: 0.0, overlap: 0.0, reinsertion: (256, 1) },
            Quality::Default => Self { bins: 16, is_sampled: false, spare: 0.3, overlap: 2e-3, reinsertion: (32, 1) },
            Quality::Best => Self { bins: 32, is_sampled: false, spare: 1.0, overlap: 1e-4, reinsertion: (2, 3) },
        }
    }
}

/// What the items are, and when a few of them make a leaf.
pub struct Input<'a> {
    pub quality: Quality,
    /// The triangles that the items index, if they are triangles. Only those can be split.
    pub geometry: Option<&'a Geometry>,
    pub is_leaf: &'a (dyn Fn(&[Reference]) -> bool + Sync),
    /// Is told how many more of the given references have reached a leaf.
    pub progress: &'a (dyn Fn(usize) + Sync),
}

struct Builder<'a> {
    input: &'a Input<'a>,
    effort: Effort,
    /// The root's [`Aabb::unit_scale`].
    scale: f32,
    /// The scaled area of overlap from which a spatial split is tried.
    least_overlap: f32,
}

#[derive(Default)]
struct Scratch {
    bins: Bins,
    sample: sampled::Sample,
}

/// Gives the same tree whatever the threads and the CPU.
pub fn build(references: impl rayon::iter::IndexedParallelIterator<Item = Reference>, input: &Input) -> Bvh {
    use rayon::prelude::*;

    let (count, effort) = (references.len(), Effort::from(input.quality));
    let spare = if input.geometry.is_some() { (count as f32 * effort.spare) as usize } else { 0 };
    let mut room = Vec::with_capacity(count + spare);
    room.par_extend(references.with_min_len(RUN));
    if count == 0 {
        return Bvh { nodes: vec![Node { bounds: Default::default(), right: 0, items: 0 }], items: Vec::new() };
    }
    let bounds = room.par_chunks(RUN).map(Aabb::around).reduce(|| Aabb::EMPTY, Aabb::union);
    let scale = bounds.unit_scale();
    let areas = room.par_chunks(RUN).map(|run| run.iter().map(|reference| reference.bounds().area(scale)).sum());
    // A stray object makes the root large, but not the level.
    let level_area = if spare > 0 { bounds.area(scale).min(areas.collect::<Vec<f32>>().iter().sum()) } else { 0.0 };
    room.resize(count + spare, room[0]);
    let builder = Builder { input, effort, scale, least_overlap: effort.overlap * level_area };
    let runs = builder.grow(Range { room: &mut room, count, bounds, depth: 1 }, count);
    drop(room);
    let whole = Bvh {
        nodes: concat(runs.iter().map(|run| &run.nodes[..])),
        items: concat(runs.iter().map(|run| &run.items[..])),
    };
    drop(runs);
    let (share, passes) = effort.reinsertion;
    reinsert::reinsert(whole, count / share, passes)
}

impl Builder<'_> {
    /// Returns runs that, end to end, are the subtree. `share` is its part of the progress.
    fn grow(&self, range: Range, share: usize) -> Vec<Bvh> {
        let mut scratch = Scratch::default();
        if range.count <= TASK {
            let mut run = Bvh { nodes: Vec::with_capacity(range.count), items: Vec::with_capacity(range.room.len()) };
            if let Some(geometry) = self.input.geometry {
                warm(geometry, range.room[..range.count].iter().map(Reference::item));
            }
            self.grow_alone(range, &mut scratch, &mut run);
            (self.input.progress)(share);
            return vec![run];
        }
        let [left, right] = self.split(range, &mut scratch);
        let left_share = (share as u64 * left.count as u64 / (left.count + right.count) as u64) as usize;
        let (left, right) = rayon::join(|| self.grow(left, left_share), || self.grow(right, share - left_share));
        let node = Node {
            bounds: Aabb::from(left[0].nodes[0].bounds).union(right[0].nodes[0].bounds.into()).into(),
            right: 1 + left.iter().map(|run| run.nodes.len() as u32).sum::<u32>(),
            items: left.iter().chain(&right).map(|run| run.items.len() as u32).sum(),
        };
        [Bvh { nodes: vec![node], items: Vec::new() }].into_iter().chain(left).chain(right).collect()
    }

    /// Returns the subtree's bounds.
    fn grow_alone(&self, range: Range, scratch: &mut Scratch, run: &mut Bvh) -> Aabb {
        let (index, first_item, references) = (run.nodes.len(), run.items.len(), &range.room[..range.count]);
        if range.count == 1 || (self.input.is_leaf)(references) {
            let bounds = Aabb::around(references);
            run.nodes.push(Node { bounds: bounds.into(), right: 0, items: range.count as u32 });
            run.items.extend(references.iter().map(Reference::item));
            return bounds;
        }
        run.nodes.push(Node { bounds: Default::default(), right: 0, items: 0 });
        let [left, right] = self.split(range, scratch);
        let left = self.grow_alone(left, scratch, run);
        let offset = (run.nodes.len() - index) as u32;
        let bounds = left.union(self.grow_alone(right, scratch, run));
        run.nodes[index] = Node { bounds: bounds.into(), right: offset, items: (run.items.len() - first_item) as u32 };
        bounds
    }

    fn split<'r>(&self, mut range: Range<'r>, scratch: &mut Scratch) -> [Range<'r>; 2] {
        let halvings = range.count.next_power_of_two().ilog2() as usize;
        let is_free = range.count > 2 && range.depth + halvings < MAX_DEPTH;
        let by_cost = if is_free { self.split_by_cost(&mut range, scratch) } else { None };
        let Range { room, count, depth, .. } = range;
        let (left, bounds) = by_cost.unwrap_or_else(|| halve(&mut room[..count]));

        // The spare room is shared out by count, and moving the first of the right side to its end makes the gap.
        let mut gap = 0;
        if room.len() > count && bounds[0].union(bounds[1]).area(self.scale) > self.least_overlap {
            gap = ((room.len() - count) as u64 * left as u64 / count as u64) as usize;
            let moved = gap.min(count - left);
            room.copy_within(left..left + moved, count + gap - moved);
        }
        let (left_room, right_room) = room.split_at_mut(left + gap);
        [
            Range { room: left_room, count: left, bounds: bounds[0], depth: depth + 1 },
            Range { room: right_room, count: count - left, bounds: bounds[1], depth: depth + 1 },
        ]
    }

    /// Reorders the references, and may add some. Returns how many are on the left, and the bounds of each side.
    fn split_by_cost(&self, range: &mut Range, scratch: &mut Scratch) -> Option<(usize, [Aabb; 2])> {
        let (references, Effort { bins, is_sampled, .. }) = (&mut range.room[..range.count], self.effort);
        if is_sampled && let Some(left) = sampled::split(references, bins, &mut scratch.bins, &mut scratch.sample) {
            return Some((left, [range.bounds; 2]));
        }
        let (split, sides) = object::find(references, bins, !is_sampled, range.bounds.unit_scale(), &mut scratch.bins)?;
        let overlap = sides.bounds[0].intersection(sides.bounds[1]);
        if let Some(geometry) = self.input.geometry
            && overlap.area(self.scale) > self.least_overlap
            && !overlap.is_empty()
            && range.room.len() > range.count
            && let Some(done) = spatial::split(range, geometry, sides.cost)
        {
            return Some(done);
        }
        Some((split.partition(&mut range.room[..range.count]), sides.bounds))
    }
}

/// The balanced split: for coincident centres, and near the depth cap.
fn halve(references: &mut [Reference]) -> (usize, [Aabb; 2]) {
    let axis = Aabb::around(references).size().truncate().max_position();
    references.sort_unstable_by(|a, b| a.centre()[axis].total_cmp(&b.centre()[axis]).then(a.item().cmp(&b.item())));
    let (left, right) = references.split_at(references.len() / 2);
    (left.len(), [Aabb::around(left), Aabb::around(right)])
}
