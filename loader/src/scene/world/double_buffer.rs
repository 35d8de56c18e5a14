//! Lets a world be edited while snapshots read it, at the cost of what has changed and not of all that it holds.

use alloc::sync::Arc;
use core::sync::atomic::{AtomicU32, Ordering};

use crate::traverse::Records;

pub struct DoubleBuffer {
    /// The records that the world last left to a snapshot. It takes them back once that has gone.
    spare: Option<Arc<Records>>,
    /// The last edit's number. Each world counts from a start of its own, and so does a clone.
    clock: u64,
}

impl DoubleBuffer {
    pub fn new() -> Self {
        static WORLDS: AtomicU32 = AtomicU32::new(0);
        Self { spare: None, clock: u64::from(WORLDS.fetch_add(1, Ordering::Relaxed)) << 40 }
    }

    /// Begins an edit.
    #[inline]
    pub fn edit<'r>(&mut self, records: &'r mut Arc<Records>) -> &'r mut Records {
        if Arc::strong_count(records) > 1 {
            self.swap(records);
        }
        let records = Arc::make_mut(records);
        self.clock += 1;
        (records.top.now, records.placements.now, records.owners.now) = (self.clock, self.clock, self.clock);
        records
    }

    #[cold]
    fn swap(&mut self, records: &mut Arc<Records>) {
        let mut free = self.spare.take().and_then(Arc::into_inner).unwrap_or_default();
        free.top.catch_up(&records.top);
        free.placements.catch_up(&records.placements);
        free.owners.catch_up(&records.owners);
        self.spare = Some(core::mem::replace(records, free.into()));
    }
}

impl Clone for DoubleBuffer {
    fn clone(&self) -> Self {
        Self::new()
    }
}
