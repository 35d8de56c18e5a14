//! What SIMD code here needs besides `fearless_simd`.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f64x8, u32x4, u32x8};

/// `[f(0), ..., f(3)]`. See [`three!`](crate::three).
macro_rules! four {
    (|$lane:ident| $value:expr) => { four!($lane, $value, 0 1 2 3) };
    ($lane:ident, $value:expr, $($number:literal)*) => { [$({ let $lane = $number; $value }),*] };
}
pub(crate) use four;

/// Lane `i` of the result is lane `indices[i] % 8` of `values`.
#[inline(always)]
pub fn permute<S: Simd>(values: u32x8<S>, indices: u32x8<S>) -> u32x8<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = values.simd.level().as_avx2() {
        use core::arch::x86_64::{__m256i, _mm256_permutevar8x32_epi32};
        fearless_simd::kernel!(
            #[inline(always)]
            fn across_lanes(avx2: Avx2, values: __m256i, indices: __m256i) -> __m256i {
                _mm256_permutevar8x32_epi32(values, indices)
            }
        );
        let [wide_values, wide_indices] = [u32x8::simd_from(avx2, *values), u32x8::simd_from(avx2, *indices)];
        let moved = u32x8::simd_from(avx2, across_lanes(avx2, wide_values.into(), wide_indices.into()));
        return (*moved).simd_into(values.simd);
    }
    if cfg!(any(target_arch = "x86", target_arch = "x86_64")) {
        // SSE2 has no shuffle by a variable.
        return u32x8::from_fn(
            values.simd,
            #[inline(always)]
            |lane| values[indices[lane] as usize % 8],
        );
    }
    values.swizzle_dyn(((indices & 7) * 0x0404_0404 + 0x0302_0100).to_bytes())
}

/// 0 to 7.
#[inline(always)]
pub fn numbers<S: Simd>(simd: S) -> u32x8<S> {
    [0, 1, 2, 3, 4, 5, 6, 7].simd_into(simd)
}

/// Each lane, exactly.
#[inline(always)]
pub fn to_f64<S: Simd>(lanes: f32x8<S>) -> f64x8<S> {
    let (low, high) = lanes.widen();
    low.combine(high)
}

/// Each lane, rounded to nearest.
#[inline(always)]
pub fn to_f32<S: Simd>(lanes: f64x8<S>) -> f32x8<S> {
    let (low, high) = lanes.split();
    low.narrow(high)
}

/// Turns four records of four words into four rows, one for each word.
#[inline(always)]
pub fn transpose<S: Simd>(simd: S, [a, b, c, d]: [&[u32; 4]; 4]) -> [u32x4<S>; 4] {
    let (ac_low, ac_high) = u32x4::simd_from(simd, *a).interleave(*c);
    let (bd_low, bd_high) = u32x4::simd_from(simd, *b).interleave(*d);
    let ((first, second), (third, fourth)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
    [first, second, third, fourth]
}

/// Turns eight records of four words into four rows, one for each word.
#[inline(always)]
pub fn transpose_eight<S: Simd>(simd: S, [a, b, c, d, e, f, g, h]: [&[u32; 4]; 8]) -> [u32x8<S>; 4] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        use core::arch::x86_64::*;
        fearless_simd::kernel!(
            #[inline(always)]
            fn by_halves(avx2: Avx2, a: __m256i, b: __m256i, c: __m256i, d: __m256i) -> [__m256i; 4] {
                let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
                let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
                let (first, second) = (_mm256_unpacklo_epi64(ab_low, cd_low), _mm256_unpackhi_epi64(ab_low, cd_low));
                [first, second, _mm256_unpacklo_epi64(ab_high, cd_high), _mm256_unpackhi_epi64(ab_high, cd_high)]
            }
        );
        let pairs = [[a, e], [b, f], [c, g], [d, h]];
        let [a, b, c, d] = four!(|pair| u32x4::simd_from(avx2, *pairs[pair][0]).combine(*pairs[pair][1]).into());
        let rows = by_halves(avx2, a, b, c, d);
        return four!(|row| (*u32x8::simd_from(avx2, rows[row])).simd_into(simd));
    }
    let (low, high) = (transpose(simd, [a, b, c, d]), transpose(simd, [e, f, g, h]));
    [low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2]), low[3].combine(high[3])]
}

/// Runs `work` in a stack frame of its own, which callers that take another path then do not pay for.
#[inline(never)]
pub fn apart<S: Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
    simd.vectorize(work)
}

/// Runs `$work` with `$simd` bound to AVX2 if `$level` has it, and else to what the program was compiled for.
///
/// `fearless_simd::dispatch!` compiles four copies on x86, and so doubles the time to build for little gain.
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $simd:ident => $work:expr) => {{
        let level: fearless_simd::Level = $level;
        #[cfg(target_arch = "x86_64")]
        match (level.as_avx2(), level.as_sse2()) {
            (Some($simd), _) => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $work),
            (None, Some($simd)) => $crate::lanes::apart($simd, #[inline(always)] || $work),
            (None, None) => unreachable!("every x86-64 has SSE2"),
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            fearless_simd::dispatch!(level, $simd => $crate::lanes::apart($simd, #[inline(always)] || $work))
        }
    }};
}

/// `[f(0), f(1), f(2)]`. Unlike `array::from_fn` it always inlines, as SIMD code under run-time dispatch must.
#[macro_export]
macro_rules! three {
    (|$index:ident| $value:expr) => {
        [
            {
                let $index = 0;
                $value
            },
            {
                let $index = 1;
                $value
            },
            {
                let $index = 2;
                $value
            },
        ]
    };
}
