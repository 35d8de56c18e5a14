//! Follows symbolic links, to files that need not exist.

use std::fs;
use std::path::{Path, PathBuf};

/// The path, then what each link in turn points to.
pub fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    /// More than any system follows, so that a loop ends on a link.
    const MOST_LINKS: usize = 64;
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS)
}

/// The file that writing to `path` makes or replaces. Unlike [`Path::canonicalize`], it need not exist.
pub fn follow_links(path: &Path) -> PathBuf {
    links(path).last().unwrap_or_default()
}
