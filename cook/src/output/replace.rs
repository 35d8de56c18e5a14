//! Replaces a file so that, whatever happens, the old one or the new one is whole.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::links::follow_links;
use crate::{Error, Result};

/// The temporary files that are being written.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the temporary files of the writes in progress. It is for a process that is about to end, as on Ctrl-C:
/// those writes, and any later ones, never return.
pub fn abandon_writes() {
    let unfinished = unfinished();
    for path in unfinished.iter() {
        let _ = fs::remove_file(path);
    }
    std::mem::forget(unfinished);
}

/// Writes `parts` beside `path` and renames them over it, whatever it holds: [`Output`](super::Output) looks first.
/// The old file's mode is kept, a link stays a link, and a running game keeps the file that it has mapped.
pub fn write_atomically<'a>(path: &Path, parts: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
    replace(path, parts).map_err(Error::io("cannot write", path))
}

fn replace<'a>(path: &Path, parts: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
    let old = match fs::metadata(path) {
        Ok(old) if !old.is_file() => return Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        found => found.ok(),
    };
    let path = std::path::absolute(follow_links(path))?;
    let folder = path.parent().unwrap_or(&path);
    let (file, temporary) = Temporary::create(folder)?;
    if let Some(old) = old {
        copy_access(&old, &file)?;
    }
    fill(&file, parts)?;
    file.sync_all()?;
    // Not `tempfile`'s `persist`, which on Windows cannot replace a file that a game has open.
    fs::rename(&temporary.0, &path)?;
    sync_folder(folder)
}

/// A name in [`UNFINISHED`]. Dropping it removes the file, unless that has been renamed.
struct Temporary(PathBuf);

impl Temporary {
    fn create(folder: &Path) -> io::Result<(File, Self)> {
        let mut unfinished = unfinished();
        // Opened by us, since `tempfile` would make it private to its owner.
        let create = |path: &Path| File::create_new(path);
        let (file, path) =
            tempfile::Builder::new().prefix(".bvhcook-").suffix(".tmp").make_in(folder, create)?.keep()?;
        unfinished.push(path.clone());
        Ok((file, Self(path)))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
        unfinished().retain(|path| *path != self.0);
    }
}

fn copy_access(old: &Metadata, new: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and only a member may give it to a group.
        let _ = fchown(new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(new, None, Some(old.gid())));
    }
    // A file system without modes refuses to set any.
    if new.metadata()?.permissions() == old.permissions() { Ok(()) } else { new.set_permissions(old.permissions()) }
}

/// Makes the rename last through a power cut, where the folder can be opened and its file system has the call.
fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};

    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => Ok(()),
        synced => synced,
    }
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
