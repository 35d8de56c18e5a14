//! Puts tested children in the order that a stack takes them, without a branch.

use bvhcook_format::lanes::{numbers, permute};
use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u32x8};

use super::{Query, Tested};
use crate::geometry::Costs;
use crate::geometry::lanes::compresses_at_once;

/// A cost as an integer, with its lane in the low three bits. Costs below zero stay below zero, in no order.
pub type Key = i32;

/// The highest key of a box that costs no more than `limit`.
#[inline(always)]
pub fn highest_key(limit: f32) -> Key {
    limit.to_bits().cast_signed().max(0) | 7
}

#[inline(always)]
pub fn keys<S: Simd>(costs: &Costs<S>) -> i32x8<S> {
    (costs.least.bitcast::<u32x8<S>>() & !7 | numbers(costs.least.simd)).bitcast()
}

/// The wanted children in the low lanes, costliest first, and their keys.
///
/// Where more than four are seldom wanted, the first four and the rest may be put in order apart.
#[cfg_attr(not(unoptimised), inline(always))]
pub fn costliest_first<S: Simd, Q: Query<S>>(Tested { costs, refs }: &Tested<S>) -> (u32x8<S>, i32x8<S>) {
    let simd = refs.simd;
    // Lane 0's key for -0.0 ties with this, and is the same bits: whichever comes first names lane 0.
    let unwanted = i32x8::splat(simd, Key::MIN);
    let by_fours = Q::IS_THIN && compresses_at_once(simd);
    let mut sorted = match by_fours {
        true => keys(costs).compress_merge(costs.wanted, unwanted),
        false => costs.wanted.select(keys(costs), unwanted),
    };
    // A bitonic network: in each stage, lane `i` meets lane `i ^ partner`, and the lower lane takes the costlier.
    macro_rules! stages {
        ($($partner:literal)*) => {$(
            let other: i32x8<S> = permute(sorted.bitcast(), numbers(simd) ^ $partner).bitcast();
            sorted = (numbers(simd) ^ $partner).simd_gt(numbers(simd)).select(sorted.max(other), sorted.min(other));
        )*};
    }
    stages!(1 3 1);
    if !by_fours {
        stages!(7 2 1);
    }
    (permute(*refs, sorted.bitcast()), sorted)
}
