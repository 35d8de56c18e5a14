//! A table that knows where it differs from its copies, without reading its records.

use alloc::vec::Vec;
use core::ops::{Deref, Range};

/// The records that share a stamp.
const BLOCK: usize = 16;

/// Each block is stamped with the edit that last wrote to it. No two edits have the same number, so blocks with equal
/// stamps are equal.
#[derive(Clone)]
pub struct Stamped<T> {
    records: Vec<T>,
    stamps: Vec<u64>,
    /// The number of the edit in progress.
    pub now: u64,
}

impl<T: Copy> Stamped<T> {
    #[inline(always)]
    pub fn edit(&mut self, index: usize) -> &mut T {
        self.stamps[index / BLOCK] = self.now;
        &mut self.records[index]
    }

    /// Replaces a record, or appends the next.
    pub fn put(&mut self, index: usize, record: T) {
        if index == self.records.len() {
            self.records.push(record);
            self.stamps.resize(self.records.len().div_ceil(BLOCK), 0);
        }
        *self.edit(index) = record;
    }

    pub fn clear(&mut self) {
        self.records.clear();
        self.stamps.clear();
    }

    /// The blocks that may differ from another table's.
    pub fn changes<'s>(&'s self, other: &'s Self) -> impl Iterator<Item = Range<usize>> + 's {
        let differs = |&block: &usize| other.stamps.get(block) != Some(&self.stamps[block]);
        (0..self.stamps.len()).filter(differs).map(|block| block * BLOCK..self.len().min((block + 1) * BLOCK))
    }

    /// Becomes a copy of a later table.
    pub fn catch_up(&mut self, later: &Self) {
        let mut records = core::mem::take(&mut self.records);
        records.truncate(later.len());
        records.extend_from_slice(&later[records.len()..]);
        later.changes(self).for_each(|block| records[block.clone()].copy_from_slice(&later[block]));
        self.records = records;
        self.stamps.clone_from(&later.stamps);
    }
}

impl<T> Default for Stamped<T> {
    fn default() -> Self {
        Self { records: Vec::new(), stamps: Vec::new(), now: 0 }
    }
}

impl<T> Deref for Stamped<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.records
    }
}
