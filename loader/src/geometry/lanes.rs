//! What the loader's SIMD code needs besides `fearless_simd` and the format's.

use bvhcook_format::lanes::{numbers, permute};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, mask32x8, u32x4, u32x8};

/// Whether `compress` is one instruction, and not a look into a table.
#[inline(always)]
pub fn compresses_at_once<S: Simd>(_simd: S) -> bool {
    #[cfg(target_arch = "x86_64")]
    return _simd.level().as_avx512().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    false
}

#[inline(always)]
pub fn has_avx2<S: Simd>(_simd: S) -> bool {
    #[cfg(target_arch = "x86_64")]
    return _simd.level().as_avx2().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The lanes that are kept, in order, and then any.
#[inline(always)]
pub fn compress<S: Simd>(values: u32x8<S>, keep: mask32x8<S>) -> u32x8<S> {
    /// For each mask, the numbers of its lanes in four bits each.
    static KEPT: [u32; 256] = {
        let (mut kept, mut mask) = ([0; 256], 1usize);
        while mask < 256 {
            kept[mask] = kept[mask & (mask - 1)] << 4 | mask.trailing_zeros();
            mask += 1;
        }
        kept
    };
    let simd = values.simd;
    if has_avx2(simd) {
        return values.compress(keep);
    }
    // The library's own takes three calls of `memcpy` on NEON.
    permute(values, u32x8::splat(simd, KEPT[keep.to_bitmask() as usize % 256]) >> (numbers(simd) * 4))
}

/// The highest lane, in every lane. It is unspecified if one is a NaN.
#[inline(always)]
pub fn highest<S: Simd>(values: f32x4<S>) -> f32x4<S> {
    let pairs = values.max(values.rotate_elements_left::<2>());
    pairs.max(pairs.rotate_elements_left::<1>())
}

/// The first three words of four, and a zero. One load, where building a vector from three takes three.
#[inline(always)]
pub fn point<S: Simd>(simd: S, words: &[u32; 4]) -> f32x4<S> {
    (u32x4::simd_from(simd, *words) & u32x4::simd_from(simd, [!0, !0, !0, 0])).bitcast()
}

/// The numbers of the bits that are set, lowest first. There are `N` at most.
#[inline(always)]
pub fn each<const N: usize>(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize % N);
        bits &= bits.wrapping_sub(1);
        index
    })
}
