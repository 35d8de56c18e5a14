//! What one slot of a stream has yet to visit.

use bvhcook_format::Ref;
use bvhcook_format::lanes::numbers;
use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u32x8};

use crate::geometry::lanes::compress;
use crate::traverse::order::{Key, costliest_first};
use crate::traverse::{END, Query, Tested};

/// Entry 0 is always [`END`]. Eight spare entries let a whole vector be stored at any height.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Stack<const ROOM: usize> {
    refs: [u32; ROOM],
    keys: [Key; ROOM],
    pub top: usize,
    /// The query needed more entries, so what it has found is not the answer.
    pub gave_up: bool,
}

impl<const ROOM: usize> Stack<ROOM> {
    const DEPTH: usize = ROOM - 8;

    #[inline(always)]
    pub fn new() -> Self {
        Self { top: 0, gave_up: false, refs: [END.0; _], keys: [0; _] }
    }

    #[inline(always)]
    pub fn top(&self) -> Ref {
        Ref(self.refs[self.top % Self::DEPTH])
    }

    #[inline(always)]
    pub fn set_top(&mut self, at: Ref) {
        self.refs[self.top % Self::DEPTH] = at.0;
    }

    #[inline(always)]
    pub fn pop(&mut self) {
        self.top -= 1;
    }

    #[inline(always)]
    pub fn restart(&mut self, [later, first]: [Ref; 2]) {
        (self.top, self.refs[1], self.refs[2], self.keys[1], self.keys[2]) = (2, later.0, first.0, 0, 0);
    }

    /// Puts a node's wanted children in its place.
    #[inline(always)]
    pub fn replace_top<S: Simd, Q: Query<S>>(&mut self, tested: Option<Tested<S>>) {
        let top = self.top;
        let (Some(tested), true) = (tested, top <= Self::DEPTH - 8) else {
            (self.top, self.gave_up) = (0, true);
            return;
        };
        if Q::CHEAPEST_FIRST {
            let (refs, keys) = costliest_first::<S, Q>(&tested);
            refs.store_slice(&mut self.refs[top..][..8]);
            keys.store_slice(&mut self.keys[top..][..8]);
        } else {
            compress(tested.refs, tested.costs.wanted).store_slice(&mut self.refs[top..][..8]);
        }
        self.top = top + tested.costs.wanted.to_bitmask().count_ones() as usize - 1;
    }

    /// Drops, in one pass, the entries that a new answer has made too costly.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn drop_above<S: Simd>(&mut self, simd: S, highest: Key) {
        let (end, mut read, mut kept) = (self.top % Self::DEPTH + 1, 1, 1);
        loop {
            let refs = u32x8::from_slice(simd, &self.refs[read..][..8]);
            let keys = i32x8::from_slice(simd, &self.keys[read..][..8]);
            let keep = keys.simd_le(highest) & numbers(simd).simd_lt((end - read) as u32);
            compress(refs, keep).store_slice(&mut self.refs[kept..][..8]);
            compress(keys.bitcast(), keep).cast_signed().store_slice(&mut self.keys[kept..][..8]);
            (read, kept) = (read + 8, kept + keep.to_bitmask().count_ones() as usize);
            if read >= end {
                break;
            }
        }
        self.top = kept - 1;
    }
}
