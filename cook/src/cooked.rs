//! A cooked level.

use std::path::Path;

use crate::build::concat;
use bvhcook_format::Summary;
use bvhcook_format::writer::Image;
use bvhcook_loader::CPU_TARGETS;

use crate::scene::Notes;
use crate::{Output, OutputKind, Result};

/// A whole `.bvh` file, in memory.
pub struct Cooked {
    pub(crate) image: Image,
    pub(crate) summary: Summary,
    pub(crate) notes: Notes,
}

impl Cooked {
    /// The level's totals.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// What the rules kept, and the warnings to show to whoever cooked the level.
    pub fn notes(&self) -> &Notes {
        &self.notes
    }

    /// Each target, and the bytes that it needs to answer a query.
    pub fn targets(&self) -> Vec<(String, u64)> {
        let table = Vec::from_iter(self.image.drafts().iter().map(|draft| draft.entry));
        let table = bvhcook_format::Table(&table);
        table.targets().map(|target| (target.into(), table.target_bytes(target))).collect()
    }

    /// The target that a loader will pick for queries on the CPU.
    pub fn cpu_target(&self) -> Option<&str> {
        let entries = || self.image.drafts().iter().map(|draft| &draft.entry);
        let described =
            || entries().find(|entry| entry.name.as_str() == "description").map(|entry| entry.target.as_str());
        CPU_TARGETS.into_iter().find(|&name| entries().any(|entry| entry.target.as_str() == name)).or_else(described)
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        concat(Vec::from_iter(self.parts()).iter().copied())
    }

    /// The file's bytes in order, without a copy, for [`Output::write`].
    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        self.image.parts()
    }

    /// Writes the file. It replaces an earlier cook, and no file of another kind: see [`Output`].
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        Output { path: path.as_ref(), kind: OutputKind::Level, force: false }.write(self.parts())
    }
}

impl std::fmt::Debug for Cooked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cooked").field("targets", &self.targets()).field("summary", &self.summary).finish()
    }
}
