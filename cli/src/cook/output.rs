//! A cooked level, and how it reaches a file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use bvhcook_format::Summary;
use bvhcook_format::tree::concat;
use bvhcook_format::writer::Image;
use bvhcook_loader::CPU_TARGETS;

use crate::{Error, Result};

/// A whole `.bvh` file, in memory.
pub struct Cooked {
    pub(crate) image: Image,
    pub(crate) summary: Summary,
}

impl Cooked {
    /// The level's totals.
    pub fn summary(&self) -> &Summary {
        &self.summary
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
        concat(Vec::from_iter(self.image.parts()).iter().copied())
    }

    /// Writes the file, as [`write_atomically`] does.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), self.image.parts())
    }
}

impl std::fmt::Debug for Cooked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cooked").field("targets", &self.targets()).field("summary", &self.summary).finish()
    }
}

/// Writes `parts` beside `path` and renames them over it. Whatever happens, the old file or the new one is whole, and
/// a running game keeps the one that it has mapped.
pub fn write_atomically<'a>(path: &Path, parts: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
    replace(path, parts).map_err(Error::io("cannot write", path))
}

fn replace<'a>(path: &Path, parts: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
    // A rename would put a plain file in the place of a device, a pipe or a link.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fill(&File::create(path)?, parts);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    // Opened by us, since `tempfile` would make it private to its owner.
    let temporary = tempfile::Builder::new()
        .prefix(".bvhcook-")
        .suffix(".tmp")
        .make_in(path.parent().unwrap_or(&path), |path| File::create_new(path))?;
    fill(temporary.as_file(), parts)?;
    temporary.as_file().sync_data()?;
    // Not `persist`, which on Windows cannot replace a file that a game has open.
    let mut temporary = temporary.into_temp_path();
    fs::rename(&temporary, &path)?;
    temporary.disable_cleanup(true);
    Ok(())
}

/// Writes whole, aligned huge pages. The page cache then keeps the file in them, and rays on a map of it miss the TLB less.
fn fill<'a>(mut file: &File, parts: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
    const HUGE_PAGE: usize = 2 << 20;
    let mut page = Vec::with_capacity(HUGE_PAGE);
    for mut part in parts {
        while let Some(head) = part.split_off(..HUGE_PAGE - page.len()) {
            page.extend_from_slice(head);
            file.write_all(&page)?;
            page.clear();
        }
        page.extend_from_slice(part);
    }
    file.write_all(&page)
}
