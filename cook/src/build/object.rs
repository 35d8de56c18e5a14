//! Finds the best split of whole references, by binning their centres (Wald 2007).

use std::ops::{Mul, Sub};

use glam::{Vec4, Vec4Swizzles};
use rayon::prelude::*;

use super::aabb::{Aabb, Reference};
use super::bvh::RUN;
use super::partition::partition;

pub const MAX_BINS: usize = 32;

/// A sum with this is rounded to an integer in its low bits, which is quicker than a saturating cast.
const ROUNDER: f32 = (3 << 22) as f32;

/// Slices of a node along one axis.
#[derive(Clone, Copy)]
pub struct Row {
    pub bounds: [Aabb; MAX_BINS],
    /// The references that start in each bin.
    pub starts: [u32; MAX_BINS],
}

impl Row {
    pub const EMPTY: Self = Self { bounds: [Aabb::EMPTY; MAX_BINS], starts: [0; MAX_BINS] };

    pub fn merge(&mut self, other: &Self) {
        for bin in 0..MAX_BINS {
            self.bounds[bin] = self.bounds[bin].union(other.bounds[bin]);
            self.starts[bin] += other.starts[bin];
        }
    }

    /// The first bin of the right side of the cheapest split below `cost`. `ends` counts the references that end in
    /// each bin that is in use.
    #[inline]
    pub fn cheapest(&self, ends: &[u32], scale: f32, mut cost: f32) -> Option<(usize, f32)> {
        let bins = ends.len().min(MAX_BINS);
        // An empty side has an infinite area and no references. That costs a NaN, which is never the cheapest.
        let (mut right_costs, mut bounds, mut count) = ([0.0; MAX_BINS], Aabb::EMPTY, 0);
        for bin in (1..bins).rev() {
            (bounds, count) = (bounds.union(self.bounds[bin]), count + ends[bin]);
            right_costs[bin] = bounds.area(scale) * count as i32 as f32;
        }
        let (mut best, mut bounds, mut count) = (0, Aabb::EMPTY, 0);
        for (bin, right_cost) in right_costs[..bins].iter().enumerate().skip(1) {
            (bounds, count) = (bounds.union(self.bounds[bin - 1]), count + self.starts[bin - 1]);
            let candidate = bounds.area(scale) * count as i32 as f32 + right_cost;
            best = std::hint::select_unpredictable(candidate < cost, bin, best);
            cost = if candidate < cost { candidate } else { cost };
        }
        (best > 0).then_some((best, cost))
    }

    /// The bounds of the bins before `first_right`, and of the rest of the first `bins`.
    pub fn sides(&self, first_right: usize, bins: usize) -> [Aabb; 2] {
        let (left, right) = self.bounds[..bins].split_at(first_right);
        [left, right].map(|side| side.iter().copied().fold(Aabb::EMPTY, Aabb::union))
    }
}

impl Default for Row {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// Maps points to bins.
#[derive(Clone, Copy)]
pub struct Ruler {
    start: Vec4,
    scale: Vec4,
    last: Vec4,
}

impl Ruler {
    #[inline]
    pub fn new(span: &Aabb, bins: usize) -> Self {
        let scale = (bins as f32 / span.size()).min(Vec4::MAX);
        Self { start: span.min, scale, last: Vec4::splat(bins as f32 - 1.0) }
    }

    #[inline]
    pub fn slots(&self, point: Vec4) -> Slots {
        Slots(Self::measure(point, self.start, self.scale).min(self.last) + ROUNDER)
    }

    /// Rounds to the bin.
    #[inline]
    fn measure<T: Sub<Output = T> + Mul<Output = T> + Sub<f32, Output = T>>(point: T, start: T, scale: T) -> T {
        (point - start) * scale - 0.5
    }
}

/// A point's bin on each axis.
#[derive(Clone, Copy)]
pub struct Slots(Vec4);

impl Slots {
    #[inline]
    pub fn on(&self, axis: usize) -> usize {
        self.0.as_ref()[axis % 4].to_bits() as usize % MAX_BINS
    }
}

pub struct Split {
    ruler: Ruler,
    axis: usize,
    first_right: usize,
    /// The bounds of its two sides.
    pub sides: [Aabb; 2],
    /// In units of the node's own size.
    pub cost: f32,
}

impl Split {
    /// The axis, and about where on it the centres part.
    pub fn plane(&self) -> (usize, f32) {
        (self.axis, self.ruler.start[self.axis] + self.first_right as f32 / self.ruler.scale[self.axis])
    }

    /// Moves the references that are left to the front, and returns how many they are.
    pub fn partition(&self, references: &mut [Reference]) -> usize {
        let (start, scale) = (self.ruler.start[self.axis], self.ruler.scale[self.axis]);
        let first_right = self.first_right as f32 + ROUNDER;
        partition(references, |reference| {
            Ruler::measure(reference.centre_on(self.axis), start, scale) + ROUNDER < first_right
        })
    }
}

/// `rows` is room to bin in. `None` if all the centres coincide.
pub fn find(
    references: &[Reference],
    most_bins: usize,
    all_axes: bool,
    scale: f32,
    rows: &mut [Row; 3],
) -> Option<Split> {
    let is_large = references.len() > 16 * RUN;
    let span = match is_large {
        true => references.par_chunks(RUN).map(Aabb::around_centres).reduce(|| Aabb::EMPTY, Aabb::union),
        false => Aabb::around_centres(references),
    };
    let bins = (4 + references.len() / 4).min(most_bins);
    let ruler = Ruler::new(&span, bins);
    let longest = span.size().xyz().max_position();
    let axes = if all_axes { 0..3 } else { longest..longest + 1 };
    let fill = |rows: &mut [Row; 3], run: &[Reference]| match all_axes {
        true => fill(rows, run, ruler, [0, 1, 2]),
        false => fill(rows, run, ruler, [longest]),
    };
    if is_large {
        let filled = references.par_chunks(4 * RUN).map(|run| {
            let mut rows = [Row::EMPTY; 3];
            fill(&mut rows, run);
            rows
        });
        *rows = filled.reduce_with(|mut rows, other| {
            rows.iter_mut().zip(&other).for_each(|(row, other)| row.merge(other));
            rows
        })?;
    } else {
        for row in &mut rows[axes.clone()] {
            row.bounds[..bins].fill(Aabb::EMPTY);
            row.starts = [0; MAX_BINS];
        }
        fill(rows, references);
    }

    let (mut best, mut cost) = (None, f32::INFINITY);
    for axis in axes {
        if let Some((first_right, cheaper)) = rows[axis].cheapest(&rows[axis].starts[..bins], scale, cost) {
            (best, cost) = (Some((axis, first_right)), cheaper);
        }
    }
    let (axis, first_right) = best?;
    Some(Split { ruler, axis, first_right, sides: rows[axis].sides(first_right, bins), cost })
}

#[inline]
fn fill<const N: usize>(rows: &mut [Row; 3], references: &[Reference], ruler: Ruler, axes: [usize; N]) {
    let mut add = |reference: &Reference| {
        let slots = ruler.slots(reference.centre());
        for axis in axes {
            let (row, bin) = (&mut rows[axis], slots.on(axis));
            row.bounds[bin] = row.bounds[bin].union(reference.bounds());
            row.starts[bin] += 1;
        }
    };
    // Neighbours mostly share a bin, and would each wait for the last one's store. Those half the list apart do not.
    let (front, back) = references.split_at(references.len() / 2);
    for (first, second) in front.iter().zip(back) {
        add(first);
        add(second);
    }
    back[front.len()..].iter().for_each(add);
}
