//! No query allocates once its scratch has grown.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use bvhcook_loader::Scratch;
use fastrand::Rng;

use crate::hostile::ask_everything;
use crate::world::WORLDS;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: it passes every call to the system's allocator, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_grown_scratch_is_all_that_queries_need() {
    let (world, scratch) = (&WORLDS[0], &mut Scratch::new());
    let mut allocations = || {
        let (rng, before) = (&mut Rng::with_seed(17), ALLOCATIONS.get());
        for level in world.levels.iter().cycle().take(60) {
            ask_everything(level, world.shape(rng, 0.5), [0.3, -1.0, 0.2], scratch);
        }
        ALLOCATIONS.get() - before
    };
    assert!(allocations() > 0);
    assert_eq!(allocations(), 0);
}
