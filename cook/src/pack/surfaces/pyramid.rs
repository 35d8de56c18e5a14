//! Bounds the alpha in any rectangle of an image, in constant time.

use std::ops::RangeInclusive;

use crate::scene::Pixels;

/// The finest cells are 2 to the this many texels across.
const FINEST: u32 = 2;
/// A rectangle is looked at in cells of which it spans at most this many each way.
const MOST_CELLS: u32 = 12;

/// The least and the greatest alpha in cells of each size.
pub struct Pyramid(Vec<Pixels<[u8; 2]>>);

const NOTHING: [u8; 2] = [u8::MAX, 0];

fn union([low, high]: [u8; 2], [other_low, other_high]: [u8; 2]) -> [u8; 2] {
    [low.min(other_low), high.max(other_high)]
}

fn coarser<T: Copy>(fine: &Pixels<T>, shift: u32, range: impl Fn(T) -> [u8; 2]) -> Pixels<[u8; 2]> {
    let size = fine.size.map(|side| side.div_ceil(1 << shift));
    let mut values = vec![NOTHING; (size[0] * size[1]) as usize];
    for (y, row) in fine.values.chunks(fine.size[0] as usize).enumerate() {
        for (cell, some) in values[(y >> shift) * size[0] as usize..].iter_mut().zip(row.chunks(1 << shift)) {
            *cell = some.iter().map(|&value| range(value)).fold(*cell, union);
        }
    }
    Pixels { size, values }
}

impl Pyramid {
    pub fn new(alpha: &Pixels<u8>) -> Self {
        let finest = coarser(alpha, FINEST, |alpha| [alpha; 2]);
        let next = |fine: &Pixels<_>| (fine.values.len() > 1).then(|| coarser(fine, 1, |range| range));
        Self(std::iter::successors(Some(finest), next).collect())
    }

    /// No texel in these columns and rows has less alpha than the first, or more than the second.
    pub fn bounds(&self, [columns, rows]: [RangeInclusive<u32>; 2]) -> [u8; 2] {
        let cells = |texels: &RangeInclusive<u32>, shift: u32| texels.start() >> shift..(texels.end() >> shift) + 1;
        let fits = |&shift: &u32| cells(&columns, shift).len().max(cells(&rows, shift).len()) <= MOST_CELLS as usize;
        let shift = (FINEST..).find(fits).expect("the coarsest level is one cell");
        let Pixels { size, values } = &self.0[(shift - FINEST) as usize];
        let within = cells(&rows, shift).flat_map(|y| cells(&columns, shift).map(move |x| y * size[0] + x));
        within.map(|cell| values[cell as usize]).fold(NOTHING, union)
    }
}
