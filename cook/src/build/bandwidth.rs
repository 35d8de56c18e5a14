//! Lets waits for memory overlap: within a thread, and between threads.

use bvhcook_format::tree::Geometry;
use rayon::prelude::*;

/// Brings triangles into the cache. These reads wait for memory side by side, where the work on them would not.
#[inline]
pub fn warm(geometry: &Geometry, items: impl Iterator<Item = u32>) {
    std::hint::black_box(items.fold(0, |bits, item| bits | geometry.triangles[item as usize].corners[0]));
}

/// As [`warm`], with their vertices.
#[inline]
pub fn warm_with_corners(geometry: &Geometry, items: impl Iterator<Item = u32> + Clone) {
    warm(geometry, items.clone());
    let touch = |bits, item: u32| {
        let [a, b, c] = geometry.triangles[item as usize].corners;
        let first = |vertex: u32| geometry.positions[vertex as usize][0].to_bits();
        bits | first(a) | first(b) | first(c)
    };
    std::hint::black_box(items.fold(0, touch));
}

/// The parts end to end. Touching fresh pages takes longer than the copy, and threads can share that.
pub fn concat<'a, T: bytemuck::Pod + Send + Sync>(parts: impl Iterator<Item = &'a [T]> + Clone + Send) -> Vec<T> {
    let mut whole = bytemuck::zeroed_vec(parts.clone().map(<[T]>::len).sum());
    let task = (1 << 18) / size_of::<T>();
    // For each task, the end of the part that it starts in, and the parts after that.
    let (mut starts, mut rest, mut done) = (Vec::new(), parts, 0);
    while let Some(part) = rest.next() {
        while starts.len() * task < done + part.len() {
            starts.push(std::iter::once(&part[starts.len() * task - done..]).chain(rest.clone()));
        }
        done += part.len();
    }
    whole.par_chunks_mut(task).zip(starts).for_each(|(mut room, mut parts)| {
        while let Some(part) = parts.next().filter(|_| !room.is_empty()) {
            let (filled, left) = room.split_at_mut(part.len().min(room.len()));
            filled.copy_from_slice(&part[..filled.len()]);
            room = left;
        }
    });
    whole
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concat_joins_parts_of_any_length() {
        let numbers = Vec::from_iter(0..400_000u32);
        for ends in [&[0][..], &[0, 0, 5, 5], &[0, 65_536, 65_536, 131_072], &[0, 1, 65_535, 65_537, 300_000, 400_000]]
        {
            let joined = concat(ends.windows(2).map(|pair| &numbers[pair[0]..pair[1]]));
            assert!(joined == numbers[..ends[ends.len() - 1]]);
        }
    }
}
