//! A table whose records come in two sizes.

use alloc::boxed::Box;
use alloc::vec::Vec;

use once_cell::race::OnceBox;

/// The records of a section such as `top`, and then those of `short-top`, under one numbering.
pub struct MixedRecords<'a, Full, Short> {
    /// The first records.
    pub full: &'a [Full],
    /// The rest.
    pub short: &'a [Short],
    all: OnceBox<Vec<Full>>,
}

impl<'a, Full: Copy + From<Short>, Short: Copy> MixedRecords<'a, Full, Short> {
    pub(super) fn new(full: &'a [Full], short: &'a [Short]) -> Self {
        Self { full, short, all: OnceBox::new() }
    }

    /// How many there are of both sizes.
    #[inline]
    pub fn len(&self) -> usize {
        self.full.len() + self.short.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One record, at full size.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Full> {
        self.full.get(index).copied().or_else(|| self.short.get(index - self.full.len()).map(|&short| short.into()))
    }

    /// Each record, at full size.
    pub fn iter(&self) -> impl Iterator<Item = Full> + use<'a, Full, Short> {
        self.full.iter().copied().chain(self.short.iter().map(|&short| short.into()))
    }

    /// All of them at full size, for shaders and tools. If any is short, the first call makes a copy, which is kept.
    pub fn all(&self) -> &[Full] {
        if self.short.is_empty() { self.full } else { self.all.get_or_init(|| Box::new(self.iter().collect())) }
    }
}
