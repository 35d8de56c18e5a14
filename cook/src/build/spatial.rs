//! Splits a node at a plane, cutting the triangles that cross it (Stich, Friedrich and Dietrich 2009).

use bvhcook_format::tree::Geometry;
use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::aabb::{Aabb, Reference};
use super::bvh::RUN;
use super::object::{MAX_BINS, Row, Ruler};
use super::partition::partition;

/// The references of one node, followed by its share of the room for more.
pub struct Range<'r> {
    pub room: &'r mut [Reference],
    pub count: usize,
    /// Around them all.
    pub bounds: Aabb,
    pub depth: usize,
}

const BINS: usize = 16;
/// While planes are weighed, a reference within this share of its node on every axis is cut as a box. Fetching and
/// clipping its triangle would take a sixth of a cook, and give a tree that is no quicker.
const SMALL: f32 = 0.25;

#[derive(Clone, Copy)]
struct Slices {
    row: Row,
    /// The references that end in each bin.
    ends: [u32; MAX_BINS],
}

/// Splits if that costs less than `to_beat`. Returns how many references are on the left, and each side's bounds.
pub fn split(range: &mut Range, geometry: &Geometry, to_beat: f32) -> Option<(usize, [Aabb; 2])> {
    let (bounds, bins) = (range.bounds, (4 + range.count / 8).min(BINS));
    let references = &range.room[..range.count];
    let slices = match references.len() > 4 * RUN {
        true => references.par_chunks(RUN).map(|run| slice(run, geometry, &bounds, bins)).reduce_with(merge)?,
        false => slice(references, geometry, &bounds, bins),
    };
    let (mut best, mut cost) = (None, to_beat);
    for (axis, Slices { row, ends }) in slices.iter().enumerate() {
        if let Some((first_right, cheaper)) = row.cheapest(&ends[..bins], bounds.unit_scale(), cost) {
            let counts = [row.starts[..first_right].iter().sum::<u32>(), ends[first_right..].iter().sum()];
            if (counts[0] + counts[1]) as usize <= range.room.len() && counts[0].min(counts[1]) > 0 {
                (best, cost) = (Some((axis, first_right, counts)), cheaper);
            }
        }
    }
    let (axis, first_right, counts) = best?;
    let plane = plane(&bounds, bins, first_right)[axis];
    cut(range, geometry, axis, plane, (slices[axis].row.sides(first_right, bins), counts))
}

fn plane(bounds: &Aabb, bins: usize, bin: usize) -> Vec4 {
    bounds.min + bounds.size() * (bin as f32 / bins as f32)
}

fn merge(mut slices: [Slices; 3], other: [Slices; 3]) -> [Slices; 3] {
    for (slices, other) in slices.iter_mut().zip(&other) {
        slices.row.merge(&other.row);
        slices.ends.iter_mut().zip(other.ends).for_each(|(ends, more)| *ends += more);
    }
    slices
}

fn slice(references: &[Reference], geometry: &Geometry, bounds: &Aabb, bins: usize) -> [Slices; 3] {
    let mut slices = [Slices { row: Row::EMPTY, ends: [0; MAX_BINS] }; 3];
    let ruler = Ruler::new(bounds, bins);
    let planes: [Vec4; BINS + 1] = std::array::from_fn(|bin| plane(bounds, bins, bin));
    // A triangle that only touches a plane does not cross it.
    let inset = bounds.size() * (1.0 / 65536.0);
    let small = bounds.size() * SMALL;
    for reference in references {
        let whole = reference.bounds();
        let is_small = whole.size().cmple(small).bitmask() & 7 == 7;
        let lasts = ruler.slots((whole.max - inset).max(whole.min));
        let firsts = ruler.slots((whole.min + inset).min(whole.max));
        for (axis, Slices { row, ends }) in slices.iter_mut().enumerate() {
            let (first, last, mut rest) = (firsts.on(axis).min(lasts.on(axis)), lasts.on(axis), whole);
            if first < last {
                let cutter = (!is_small).then(|| Cutter::new(geometry, reference, axis));
                for bin in first..last {
                    let plane = planes[bin + 1][axis];
                    let [before, after] =
                        cutter.as_ref().map_or(parted([rest; 2], axis, plane), |it| it.cut(rest, plane));
                    (row.bounds[bin], rest) = (row.bounds[bin].union(before), after);
                }
            }
            row.bounds[last] = row.bounds[last].union(rest);
            row.starts[first] += 1;
            ends[last] += 1;
        }
    }
    slices
}

/// `expected` is what binning said of the two sides: their bounds and counts.
fn cut(
    range: &mut Range,
    geometry: &Geometry,
    axis: usize,
    plane: f32,
    (mut expected, mut counts): ([Aabb; 2], [u32; 2]),
) -> Option<(usize, [Aabb; 2])> {
    let is_left = |reference: &Reference| reference.bounds().max[axis] <= plane;
    let is_right = |reference: &Reference| reference.bounds().min[axis] >= plane;
    let scale = range.bounds.unit_scale();
    let mut left = partition(&mut range.room[..range.count], is_left);
    let crossing = partition(&mut range.room[left..range.count], |reference| !is_right(reference));
    if left + crossing == 0 || left == range.count {
        return None;
    }
    let crossers = left..left + crossing;
    for index in crossers {
        let reference = range.room[index];
        let halves = Cutter::new(geometry, &reference, axis).cut(reference.bounds(), plane);
        // Leaving a triangle whole, on one side, may be cheaper than cutting it.
        let grown = expected.map(|side| side.union(reference.bounds()));
        let cost =
            |side: usize, bounds: &Aabb, fewer: u32| bounds.area(scale) * counts[side].saturating_sub(fewer) as f32;
        let whole = [0, 1].map(|side| cost(side, &grown[side], 0) + cost(1 - side, &expected[1 - side], 1));
        let cut = cost(0, &expected[0], 0) + cost(1, &expected[1], 0);
        let can_cut = range.count < range.room.len() && !halves[0].is_empty() && !halves[1].is_empty();
        let side = if can_cut && cut < whole[0].min(whole[1]) {
            range.room[index] = Reference::new(reference.item(), halves[0]);
            range.room[range.count] = Reference::new(reference.item(), halves[1]);
            range.count += 1;
            0
        } else {
            let side = usize::from(whole[1] < whole[0]);
            (expected[side], counts[1 - side]) = (grown[side], counts[1 - side].saturating_sub(1));
            side
        };
        if side == 0 {
            range.room.swap(index, left);
            left += 1;
        }
    }
    // A side is empty only if nothing was cut, and then the caller's split still holds.
    let (left, right) = range.room[..range.count].split_at(left);
    (!left.is_empty() && !right.is_empty()).then(|| (left.len(), [Aabb::around(left), Aabb::around(right)]))
}

/// The first box up to a plane, and the second from there on.
#[inline]
fn parted([before, after]: [Aabb; 2], axis: usize, plane: f32) -> [Aabb; 2] {
    let to_plane = |corner| Vec4::select(Vec4::AXES[axis].cmpgt(Vec4::ZERO), Vec4::splat(plane), corner);
    [Aabb { max: to_plane(before.max), ..before }, Aabb { min: to_plane(after.min), ..after }]
}

/// A triangle, with its corners in order along one axis.
struct Cutter {
    corners: [Vec4; 3],
    heights: [f32; 3],
    /// Covers the rounding of a point on an edge.
    slack: Vec4,
    axis: usize,
}

impl Cutter {
    #[inline]
    fn new(geometry: &Geometry, reference: &Reference, axis: usize) -> Self {
        let corners = geometry.corners(&geometry.triangles[reference.item() as usize]);
        let [a, b, c] = corners.map(|corner| corner[axis]);
        let ranks = [
            u8::from(b < a) + u8::from(c < a),
            u8::from(a <= b) + u8::from(c < b),
            u8::from(a <= c) + u8::from(b <= c),
        ];
        let (mut sorted, mut heights) = ([Vec4::ZERO; 3], [0.0; 3]);
        for (corner, rank) in corners.into_iter().zip(ranks) {
            (sorted[usize::from(rank)], heights[usize::from(rank)]) = (Vec3::from(corner).extend(0.0), corner[axis]);
        }
        let slack =
            sorted[0].abs().max(sorted[1].abs()).max(sorted[2].abs()) * (1.0 / (1 << 20) as f32) + f32::MIN_POSITIVE;
        Self { corners: sorted, heights, slack, axis }
    }

    /// The bounds of the triangle's part within `within`, on each side of a plane that crosses it.
    #[inline]
    fn cut(&self, within: Aabb, plane: f32) -> [Aabb; 2] {
        let ([low, middle, high], [bottom, between, top]) = (self.corners, self.heights);
        let meet = |from: usize, to: usize| {
            let along = (plane - self.heights[from]) / (self.heights[to] - self.heights[from]);
            // A level edge gives a NaN, which becomes its end.
            let along = if along < 1.0 { along } else { 1.0 };
            self.corners[from] + (self.corners[to] - self.corners[from]) * if along > 0.0 { along } else { 0.0 }
        };
        let past_middle = usize::from(between <= plane && between < top || bottom == between);
        let (long, short) = (meet(0, 2), meet(past_middle, past_middle + 1));
        let on_plane = Aabb { min: long.min(short) - self.slack, max: long.max(short) + self.slack };
        let [below, above] = [[long, middle], [middle, long]].map(|choice| choice[past_middle]);
        let sides = [on_plane.including(low).including(below), on_plane.including(high).including(above)];
        let [before, after] = parted(sides, self.axis, plane);
        [before.intersection(within), after.intersection(within)]
    }
}
