//! All that generated code names.

#[cfg(feature = "pack")]
pub use alloc::vec::Vec;
pub use core::hint::select_unpredictable as select;

pub use fearless_simd::prelude::*;
pub use fearless_simd::{f32x8, mask32x8, u32x8};
use fearless_simd::{i32x8, u16x8};

pub use super::decode::*;
#[cfg(feature = "pack")]
pub use super::encode::{Encode, Holds, Logical, Overflow, Plan, Table, fit};
use crate::lanes::transpose_eight;

/// `[f(0), ..., f(7)]`. See [`three!`](crate::three).
macro_rules! eight {
    (|$lane:ident| $value:expr) => { eight!($lane, $value, 0 1 2 3 4 5 6 7) };
    ($lane:ident, $value:expr, $($number:literal)*) => { [$({ let $lane = $number; $value }),*] };
}

/// A row of the table that starts at word `start`.
#[inline(always)]
pub fn row<const N: usize>(words: &[u32], start: u32, index: u32) -> Option<&[u32; N]> {
    words.get(start as usize..)?.as_chunks().0.get(index as usize)
}

/// A [`row`] for each lane.
#[inline(always)]
pub fn rows<S: Simd, const N: usize>(words: &[u32], start: u32, indices: u32x8<S>) -> Option<[&[u32; N]; 8]> {
    let table = words.get(start as usize..)?.as_chunks().0;
    Some(eight!(|lane| table.get(indices[lane] as usize)?))
}

/// A word of a row.
#[inline(always)]
pub fn word<const N: usize>(row: &[u32; N], index: u32) -> u32 {
    row[(index as usize).min(N - 1)]
}

/// The same word of each row. The compiler keeps one copy of a transposition that several calls share.
#[inline(always)]
pub fn column<S: Simd, const N: usize>(simd: S, rows: [&[u32; N]; 8], index: u32) -> u32x8<S> {
    let Some(last_four) = N.checked_sub(4) else { return eight!(|lane| word(rows[lane], index)).simd_into(simd) };
    let start = (index as usize & !3).min(last_four);
    transpose_eight(simd, eight!(|lane| rows[lane][start..].first_chunk().unwrap_or(&[0; 4])))[index as usize - start]
}

/// A word of each row.
#[inline(always)]
pub fn pick<S: Simd, const N: usize>(rows: [&[u32; N]; 8], indices: u32x8<S>) -> u32x8<S> {
    eight!(|lane| word(rows[lane], indices[lane])).simd_into(indices.simd)
}

/// An operation that SIMD lacks, lane by lane.
#[inline(always)]
pub fn each<S: Simd>(a: f32x8<S>, b: f32x8<S>, operation: impl Fn(f32, f32) -> f32) -> f32x8<S> {
    eight!(|lane| operation(a[lane], b[lane])).simd_into(a.simd)
}

/// Of signed integers.
#[inline(always)]
pub fn to_float<S: Simd>(values: u32x8<S>) -> f32x8<S> {
    values.bitcast::<i32x8<S>>().to_float()
}

/// Of bytes.
#[inline(always)]
pub fn bytes_to_float<S: Simd>(simd: S, bytes: &[u8; 8]) -> f32x8<S> {
    to_float(eight!(|lane| u32::from(bytes[lane])).simd_into(simd))
}

/// Each lane in 32 bits.
#[inline(always)]
pub fn widen<S: Simd>(values: u16x8<S>) -> u32x8<S> {
    let (low, high) = values.widen();
    low.combine(high)
}

/// Towards zero, as signed integers.
#[inline(always)]
pub fn to_integer<S: Simd>(values: f32x8<S>) -> u32x8<S> {
    values.to_int::<i32x8<S>>().bitcast()
}
