//! Sorts a stream's slots by the kind of step that each takes next.

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use crate::traverse::END;

/// The most queries in flight.
pub const SLOTS: usize = 64;

/// The slots that are at each kind of step, a bit each.
pub struct Kinds {
    pub nodes: u64,
    pub leaves: u64,
    pub tops: u64,
    pub placements: u64,
    pub ended: u64,
    /// Of any kind. Such a reference of a top node's kind leads to a kept node.
    pub negative: u64,
}

impl Kinds {
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, next: &[u32; SLOTS], among: u64) -> Self {
        let (mut low, mut high, mut ended, mut negative) = (0, 0, 0, 0);
        for (group, refs) in next.as_chunks::<8>().0.iter().enumerate() {
            let refs = u32x8::simd_from(simd, *refs);
            low |= (refs << 31).cast_signed().simd_lt(0).to_bitmask() << (8 * group);
            high |= (refs << 30).cast_signed().simd_lt(0).to_bitmask() << (8 * group);
            negative |= refs.cast_signed().simd_lt(0).to_bitmask() << (8 * group);
            ended |= refs.simd_eq(END.0).to_bitmask() << (8 * group);
        }
        let (near, far) = (among & !high, among & high);
        Self {
            nodes: near & !low,
            leaves: near & low,
            tops: far & !low,
            placements: far & low & !ended,
            ended: far & ended,
            negative,
        }
    }
}
