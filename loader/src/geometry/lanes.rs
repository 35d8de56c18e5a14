//! What the loader's SIMD code needs besides `fearless_simd` and the format's.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, u32x4};

/// Whether `compress` is one instruction, and not a look into a table.
#[inline(always)]
pub fn compresses_at_once<S: Simd>(_simd: S) -> bool {
    #[cfg(target_arch = "x86_64")]
    return _simd.level().as_avx512().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    false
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
