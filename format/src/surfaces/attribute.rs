//! Values at the corners of triangles, in blocks that each hold a value once and in as few bits as it needs.

#[cfg(feature = "pack")]
use alloc::vec::Vec;
use core::array::from_fn;

/// The triangles of a block.
pub const BLOCK_TRIANGLES: usize = 16;
const CORNERS: u32 = 3 * BLOCK_TRIANGLES as u32;
/// Every value is a multiple of 2 to the minus this.
const FINEST: u32 = 16;

/// The words of a section whose values have `N` components. `spec/surfaces.md` has their meaning.
#[derive(Clone, Copy)]
pub struct Attribute<'a, const N: usize>(pub &'a [u32]);

/// Reads up to 31 bits.
fn field(words: &[u32], start: u32, bits: u32) -> Option<u32> {
    let word = |index: u32| words.get(index as usize).map(|&word| u64::from(word));
    let Some(last) = bits.checked_sub(1).map(|more| start + more) else { return Some(0) };
    Some(((word(start / 32)? | word(last / 32)? << 32) >> (start % 32)) as u32 & ((1 << bits) - 1))
}

impl<const N: usize> Attribute<'_, N> {
    /// The values at a triangle's corners, or `None` if it has none.
    pub fn corners(self, triangle: u32) -> Option<[[f32; N]; 3]> {
        let (entry, triangle) = (*self.0.get(triangle as usize / BLOCK_TRIANGLES)?, triangle % BLOCK_TRIANGLES as u32);
        let (&[low, high], rest) = self.0.get(entry as usize >> 3..)?.split_first_chunk()?;
        let ((components, bits), back_bits) = (rest.split_first_chunk::<N>()?, entry & 7);
        if high >> (16 + triangle) & 1 == 0 {
            return None;
        }
        let firsts = u64::from(low) | u64::from(high & 0xffff) << 32;
        let value_bits: u32 = components.iter().map(|component| component & 31).sum();
        let mut values = [[0.0; N]; 3];
        for (value, corner) in values.iter_mut().zip(3 * triangle..) {
            let seen = (firsts & ((2 << corner) - 1)).count_ones();
            let back = if firsts >> corner & 1 != 0 { 0 } else { field(bits, (corner - seen) * back_bits, back_bits)? };
            let mut start = (CORNERS - firsts.count_ones()) * back_bits + seen.checked_sub(1 + back)? * value_bits;
            *value = from_fn(|at| {
                let (base, width) = (f32::from_bits(components[at] & !1023), components[at] & 31);
                let step = f32::from_bits((127 - FINEST + (components[at] >> 5 & 31)) << 23);
                start += width;
                base + field(bits, start - width, width).unwrap_or(0) as f32 * step
            });
        }
        Some(values)
    }
}

#[cfg(feature = "pack")]
impl<const N: usize> Attribute<'_, N> {
    /// A block of up to [`BLOCK_TRIANGLES`] triangles, with each component rounded to `fraction_bits`. A triangle with
    /// a value that is not finite has none.
    pub fn block(triangles: impl Iterator<Item = Option<[[f32; N]; 3]>>, fraction_bits: u32) -> (u32, Vec<u32>) {
        let round = |value: f32| {
            let scaled = f64::from(value).clamp(-16_777_216.0, 16_777_216.0) * f64::from(1u32 << fraction_bits);
            ((scaled + 0.5f64.copysign(scaled)) as i64) << (FINEST - fraction_bits)
        };
        let (mut values, mut backs, mut head) = (Vec::<[i64; N]>::new(), Vec::new(), 0u64);
        for (corners, number) in triangles.chain(core::iter::repeat(None)).zip(0..BLOCK_TRIANGLES) {
            let Some(corners) = corners.filter(|it| it.as_flattened().iter().all(|value| value.is_finite())) else {
                backs.extend([0; 3]);
                continue;
            };
            head |= 1 << (CORNERS as usize + number);
            for (value, corner) in corners.map(|value| value.map(round)).into_iter().zip(3 * number..) {
                if let Some(back) = values.iter().rev().position(|known| *known == value) {
                    backs.push(back as u32);
                } else {
                    values.push(value);
                    head |= 1 << corner;
                }
            }
        }
        let ranges: [_; N] = from_fn(|at| Range::of(values.iter().map(|value| value[at])));
        let mut words = Vec::from([head as u32, (head >> 32) as u32]);
        words.extend(ranges.iter().map(Range::word));

        let back_bits = u32::BITS - backs.iter().max().unwrap_or(&0).leading_zeros();
        let of_values = values.iter().flat_map(|value| value.iter().zip(&ranges));
        let of_values = of_values.map(|(value, range)| (((value - range.base) >> range.shift) as u32, range.width));
        let (mut pending, mut filled) = (0u64, 0);
        for (field, bits) in backs.iter().map(|&back| (back, back_bits)).chain(of_values).chain([(0, 31)]) {
            (pending, filled) = (pending | u64::from(field) << filled, filled + bits);
            if filled >= 32 {
                words.push(pending as u32);
                (pending, filled) = (pending >> 32, filled - 32);
            }
        }
        (back_bits, words)
    }

    /// The section of these [blocks](Attribute::block), which is never empty, or `None` if it would pass 2 GiB.
    pub fn section(blocks: &[(u32, Vec<u32>)]) -> Option<Vec<u32>> {
        let mut words = alloc::vec![0; blocks.len().max(1)];
        for (index, block @ (back_bits, own)) in blocks.iter().enumerate() {
            if index > 0 && blocks[index - 1] == *block {
                words[index] = words[index - 1];
            } else {
                words[index] = u32::try_from(words.len()).ok()?.checked_mul(8)? | back_bits;
                words.extend(own);
            }
        }
        Some(words)
    }
}

/// One component of a block's values, in units of 2 to the minus [`FINEST`].
#[cfg(feature = "pack")]
struct Range {
    base: i64,
    shift: u32,
    width: u32,
}

#[cfg(feature = "pack")]
impl Range {
    fn of(values: impl Iterator<Item = i64> + Clone) -> Self {
        let bits = |value: i64| i64::BITS - value.abs().leading_zeros();
        let least = values.clone().min().unwrap_or(0);
        // The base shares its word with the shift and the width, which leaves it 14 significant bits.
        let base = least & -1 << bits(least).saturating_sub(14);
        let all = values.fold(0, |all, value| all | (value - base));
        let shift = all.trailing_zeros().min(31).max(bits(all).saturating_sub(24));
        Self { base, shift, width: bits(all >> shift) }
    }

    fn word(&self) -> u32 {
        (self.base as f32 / (1 << FINEST) as f32).to_bits() | self.shift << 5 | self.width
    }
}

#[cfg(all(test, feature = "pack"))]
mod tests {
    use super::*;

    #[test]
    fn values_of_any_size_come_back_to_within_their_rounding() {
        let scatter = |index: usize| (index * index * 7919 % 1009) as f32 / 504.3 - 1.0;
        for (offset, scale) in [(0.0, 0.0), (0.0, 1.0), (-97.3, 0.01), (5e3, 300.0), (0.0, 1e7), (0.3, 1e-4)] {
            let value = |vertex: usize| [offset + scale * scatter(vertex), 0.25];
            let triangle = |at: usize| (!at.is_multiple_of(7) && at / 32 != 1).then(|| [at, at + 1, at / 2].map(value));
            let triangles = Vec::from_iter((0..100).map(triangle));
            let blocks = triangles.chunks(BLOCK_TRIANGLES).map(|some| Attribute::block(some.iter().copied(), 14));
            let words = Attribute::<2>::section(&Vec::from_iter(blocks)).unwrap();
            for (given, number) in triangles.iter().zip(0..) {
                let stored = Attribute::<2>(&words).corners(number);
                assert_eq!(stored.is_some(), given.is_some());
                for (stored, given) in stored.iter().flatten().zip(given.iter().flatten()) {
                    assert!(
                        (stored[0] - given[0]).abs() <= 3.1e-5 + 4e-7 * (scale + offset.abs()) && stored[1] == 0.25
                    );
                }
            }
        }
    }
}
