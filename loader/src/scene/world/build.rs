//! Shares out items among a top node's eight lanes, by the surface area heuristic over bins (Wald 2007).

use core::array::from_fn;

use bvhcook_format::{Bounds, Ref, three};

const BINS: usize = 8;

/// What a lane of a top node holds: an instance, or a node with all below it.
#[derive(Clone, Copy)]
pub struct Item {
    pub bounds: Bounds,
    pub child: Ref,
    pub layers: u32,
    /// Its instances.
    pub count: u32,
}

pub const EMPTY: Bounds = Bounds { min: [f32::MAX; 3], max: [f32::MIN; 3] };

#[inline(always)]
pub fn lower<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn higher<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

#[inline(always)]
pub fn contains(outer: &Bounds, inner: &Bounds) -> bool {
    let [x, y, z] = three!(|axis| (outer.min[axis] <= inner.min[axis]) & (inner.max[axis] <= outer.max[axis]));
    x & y & z
}

/// Half the area, in `f64` so that no scale overflows it.
#[inline]
pub fn area(bounds: &Bounds) -> f64 {
    let [x, y, z] = from_fn(|axis| f64::from(bounds.max[axis]) - f64::from(bounds.min[axis]));
    x * y + y * z + z * x
}

/// The coordinates of a box's centre, and its size: a cell and the props in it part best by that.
#[inline]
fn keys(Bounds { min, max }: &Bounds) -> [f32; 4] {
    [min[0] + max[0], min[1] + max[1], min[2] + max[2], (max[0] - min[0]) + (max[1] - min[1]) + (max[2] - min[2])]
}

/// Reorders `items` into eight runs at most, and returns where each ends. `is_even` makes them as long as each other.
pub fn share_out(items: &mut [Item], is_even: bool) -> impl Iterator<Item = usize> + use<> {
    // The start, the end and the urge to be split of each.
    let (mut runs, mut count) = ([(0, items.len(), 1.0); 8], 1);
    if items.len() <= 8 {
        (runs, count) = (from_fn(|lane| (lane, lane + 1, 0.0)), items.len());
    }
    while count < items.len().min(8) {
        let run = (0..count).max_by(|&a, &b| f64::total_cmp(&runs[a].2, &runs[b].2)).unwrap_or(0);
        let (start, end, _) = runs[run];
        let some = &mut items[start..end];
        let middle = start + if is_even { None } else { split(some) }.unwrap_or_else(|| halve(some));
        for (run, (start, end)) in [(run, (start, middle)), (count, (middle, end))] {
            let bounds = items[start..end].iter().fold(EMPTY, |all, item| all.union(&item.bounds));
            // A run that one node can hold is split only for want of others, so that nodes are full.
            let urge = match end - start {
                1 => -1.0,
                length if is_even => length as f64,
                2..=8 => area(&bounds) / 4.0,
                _ => area(&bounds),
            };
            runs[run] = (start, end, urge);
        }
        count += 1;
    }
    runs[..count].sort_unstable_by_key(|run| run.0);
    runs.into_iter().take(count).map(|run| run.1)
}

/// The least and the greatest of each key.
fn key_ranges(items: &[Item]) -> [[f32; 4]; 2] {
    items.iter().map(|item| keys(&item.bounds)).fold([[f32::MAX; 4], [f32::MIN; 4]], |[low, high], keys| {
        [from_fn(|key| lower(low[key], keys[key])), from_fn(|key| higher(high[key], keys[key]))]
    })
}

/// Returns how many items go first; `None` if no bin's edge parts them.
fn split(items: &mut [Item]) -> Option<usize> {
    let [low, high] = key_ranges(items);
    let scales: [f32; 4] = from_fn(|key| BINS as f32 / (high[key] - low[key]));
    let bin_of = |keys: &[f32; 4], key: usize| (((keys[key] - low[key]) * scales[key]) as usize).min(BINS - 1);
    let mut bins = [[(EMPTY, 0u32); BINS]; 4];
    for item in &*items {
        let keys = keys(&item.bounds);
        for (key, bins) in bins.iter_mut().enumerate() {
            let (bounds, count) = &mut bins[bin_of(&keys, key)];
            (*bounds, *count) = (bounds.union(&item.bounds), *count + item.count);
        }
    }
    let join = |all: (Bounds, u32), bin: &(Bounds, u32)| (all.0.union(&bin.0), all.1 + bin.1);
    let mut best = (f64::INFINITY, None);
    for (key, bins) in bins.iter().enumerate() {
        let (mut before, mut after) = (bins[0], *bins);
        for bin in (1..BINS - 1).rev() {
            after[bin] = join(after[bin + 1], &bins[bin]);
        }
        for bin in (1..BINS).filter(|&bin| bins[bin].1 > 0) {
            let cost = area(&before.0) * f64::from(before.1) + area(&after[bin].0) * f64::from(after[bin].1);
            if before.1 > 0 && cost < best.0 {
                best = (cost, Some((key, bin)));
            }
            before = join(before, &bins[bin]);
        }
    }
    let ((key, bin), mut firsts) = (best.1?, 0);
    for index in 0..items.len() {
        let is_first = bin_of(&keys(&items[index].bounds), key) < bin;
        items.swap(firsts, index);
        firsts += usize::from(is_first);
    }
    Some(firsts)
}

/// Splits at the median of the widest axis.
fn halve(items: &mut [Item]) -> usize {
    let ([low, high], middle) = (key_ranges(items), items.len() / 2);
    let axis = (0..3).max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b]))).unwrap_or(0);
    items.select_nth_unstable_by(middle, |a, b| keys(&a.bounds)[axis].total_cmp(&keys(&b.bounds)[axis]));
    middle
}
