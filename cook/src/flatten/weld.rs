//! Keeps each position once, and only those in use: exporters split vertices for normals and UVs, and share accessors.

use std::hash::BuildHasher;

use bvhcook_format::three;

/// The vertices whose places in the table are fetched together.
const RUN: usize = 64;

/// Drops the repeats, and returns where each vertex has gone. The hash has no say in the result.
pub fn weld(positions: &mut Vec<[f32; 3]>) -> Vec<u32> {
    // An entry is one more than a welded index, so that 0 is free.
    let mut table = vec![0u32; (2 * positions.len()).next_power_of_two()];
    let (hasher, mask) = (foldhash::fast::RandomState::default(), table.len() - 1);
    let (mut places, mut kept) = (Vec::with_capacity(positions.len()), 0);
    for start in (0..positions.len()).step_by(RUN) {
        let (run, mut slots, mut touched) = (start..positions.len().min(start + RUN), [0; RUN], 0);
        for (position, slot) in positions[run.clone()].iter_mut().zip(&mut slots) {
            *position = three!(|axis| position[axis] + 0.0);
            let [x, y, z] = three!(|axis| u128::from(position[axis].to_bits()));
            *slot = hasher.hash_one(x | y << 32 | z << 64) as usize & mask;
            touched |= table[*slot];
        }
        // These reads wait for memory side by side. Those below, behind their branches, would wait in turn.
        std::hint::black_box(touched);
        for (vertex, mut slot) in run.zip(slots) {
            let position = positions[vertex];
            while table[slot] != 0 && positions[table[slot] as usize - 1] != position {
                slot = (slot + 1) & mask;
            }
            if table[slot] == 0 {
                (positions[kept], kept) = (position, kept + 1);
                table[slot] = kept as u32;
            }
            places.push(table[slot] - 1);
        }
    }
    positions.truncate(kept);
    positions.shrink_to_fit();
    places
}

/// Renumbers the corners from 0 and returns the vertices that they were, ascending. The work grows with the
/// triangles and not with the vertices, because thousands of primitives may share one accessor.
pub fn compact(triangles: &mut [[u32; 3]]) -> Vec<u32> {
    let corners = triangles.as_flattened_mut();
    let (low, high) = corners.iter().fold((u32::MAX, 0), |(low, high), &it| (low.min(it), high.max(it)));
    let span = high.saturating_sub(low) as usize + 1;
    if span / 2 >= corners.len() {
        let mut used = corners.to_vec();
        used.sort_unstable();
        used.dedup();
        corners.iter_mut().for_each(|corner| *corner = used.partition_point(|vertex| vertex < corner) as u32);
        return used;
    }
    let mut numbers = vec![0; span];
    corners.iter().for_each(|corner| numbers[(corner - low) as usize] = 1);
    let used: Vec<u32> = (low..=high).filter(|vertex| numbers[(vertex - low) as usize] != 0).collect();
    if used.len() <= high as usize {
        used.iter().zip(0..).for_each(|(vertex, number)| numbers[(vertex - low) as usize] = number);
        corners.iter_mut().for_each(|corner| *corner = numbers[(*corner - low) as usize]);
    }
    used
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_first_of_each_position_and_takes_both_zeros_for_one() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in [0, 1, RUN - 1, RUN, RUN + 1, 1000] {
            let coordinate = |_| [-0.0, 0.0, 1.0, 1.0f32.next_up(), -1.0, 1e-42][rng.usize(..6)];
            let given = Vec::from_iter((0..3 * len).map(coordinate)).as_chunks::<3>().0.to_vec();
            let firsts = (0..len).filter(|&vertex| !given[..vertex].contains(&given[vertex]));
            let mut welded = given.clone();
            let places = weld(&mut welded);
            assert_eq!(welded, Vec::from_iter(firsts.map(|vertex| given[vertex])));
            assert_eq!(Vec::from_iter(places.iter().map(|&place| welded[place as usize])), given);
        }
    }
}
