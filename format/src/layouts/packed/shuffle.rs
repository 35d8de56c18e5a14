//! Two byte shuffles that `fearless_simd` would take across the halves of an AVX2 register, which is slow.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32, u16x8, u32x8};

use crate::three;

/// Byte `i` of the result is `table[indices[i]]`. The indices must be below 32.
#[inline(always)]
pub fn look_up<S: Simd>(table: &[u8; 32], indices: u8x32<S>) -> u8x32<S> {
    let simd = indices.simd;
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx2().is_some() && simd.level().as_avx512().is_none() {
        // Loads repeat each half of the table for nothing, and an index with its top bit set gives zero.
        let low = u8x32::block_splat(u8x16::from_slice(simd, &table[..16]));
        let high = u8x32::block_splat(u8x16::from_slice(simd, &table[16..]));
        return low.swizzle_dyn_within_blocks(indices + 0x70) | high.swizzle_dyn_within_blocks(indices - 16);
    }
    u8x32::from_slice(simd, table).swizzle_dyn(indices)
}

/// Makes words of four vectors of bytes, lowest first. Result `k` has bytes `4k` to `4k + 3` of each half.
#[inline(always)]
pub fn join<S: Simd>([a, b, c, d]: [u8x32<S>; 4]) -> [u32x8<S>; 3] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = a.simd.level().as_avx2() {
        use core::arch::x86_64::*;

        use crate::lanes::four;
        fearless_simd::kernel!(
            #[inline(always)]
            fn by_halves(avx2: Avx2, a: __m256i, b: __m256i, c: __m256i, d: __m256i) -> [__m256i; 3] {
                let (low, high) = (_mm256_unpacklo_epi8(a, b), _mm256_unpacklo_epi8(c, d));
                let third = _mm256_unpacklo_epi16(_mm256_unpackhi_epi8(a, b), _mm256_unpackhi_epi8(c, d));
                [_mm256_unpacklo_epi16(low, high), _mm256_unpackhi_epi16(low, high), third]
            }
        );
        let rows = [a, b, c, d];
        let [first, second, third, fourth] =
            four!(|row| u32x8::simd_from(avx2, *rows[row].bitcast::<u32x8<S>>()).into());
        let words = by_halves(avx2, first, second, third, fourth);
        return three!(|row| (*u32x8::simd_from(avx2, words[row])).simd_into(a.simd));
    }
    let (a, b, c, d) = (a.split(), b.split(), c.split(), d.split());
    let (first, second) = (join_half([a.0, b.0, c.0, d.0]), join_half([a.1, b.1, c.1, d.1]));
    three!(|row| first[row].combine(second[row]).bitcast())
}

#[inline(always)]
fn join_half<S: Simd>([a, b, c, d]: [u8x16<S>; 4]) -> [u16x8<S>; 3] {
    let (low, high) = (a.interleave(b), c.interleave(d));
    let (first, second) = low.0.bitcast::<u16x8<S>>().interleave(high.0.bitcast::<u16x8<S>>());
    [first, second, low.1.bitcast::<u16x8<S>>().zip_low(high.1.bitcast::<u16x8<S>>())]
}
