//! The one rule for every file that is written: it replaces only an empty file, or one of its own kind.

pub(crate) mod cell_list;
mod kind;
mod links;
mod replace;

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

pub use kind::OutputKind;
pub(crate) use kind::{GLB_GENERATOR, is_lfs_pointer};
pub use links::follow_links;
use links::links;
pub use replace::{abandon_writes, write_atomically};
use same_file::Handle;

use crate::{Error, Result};

/// A file to write.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a> {
    /// Where it goes. `-` is standard output.
    pub path: &'a Path,
    /// What it holds.
    pub kind: OutputKind,
    /// Lets it replace a file of another kind.
    pub force: bool,
}

/// What a path leads to.
enum Destination {
    Stdout,
    /// A pipe, a device or an open descriptor. A rename would put a plain file in its place.
    Stream,
    /// It may not exist yet.
    File,
}

impl Output<'_> {
    /// Refuses to replace a file of another kind. [`Output::write`] does so too; this says it before the work is done.
    pub fn check(&self) -> Result<()> {
        let (path, kind) = (self.path, self.kind.name());
        let refuse = |cause: String| Err(Error::Usage(format!("{cause}: name another output, or add --force")));
        match self.destination() {
            _ if self.force => Ok(()),
            Destination::Stdout if self.kind.is_binary() && io::stdout().is_terminal() => {
                refuse(format!("standard output is a terminal, which cannot show {kind}"))
            }
            Destination::File if path.is_file() => {
                let mut start = Vec::new();
                let read =
                    File::open(path).and_then(|file| file.take(self.kind.sniffed_bytes()).read_to_end(&mut start));
                read.map_err(Error::io("cannot read", path))?;
                match self.kind.may_replace(&start) {
                    true => Ok(()),
                    false if path.is_symlink() => {
                        refuse(format!("{path:?} leads to {:?}, which is not {kind}", follow_links(path)))
                    }
                    false => refuse(format!("{path:?} is not {kind}, and would be lost")),
                }
            }
            _ => Ok(()),
        }
    }

    /// Writes `parts` end to end: to a file as [`write_atomically`] does, and to a stream after what it already has.
    pub fn write<'p>(&self, parts: impl IntoIterator<Item = &'p [u8]>) -> Result<()> {
        self.check()?;
        let written = match self.destination() {
            Destination::File => return write_atomically(self.path, parts),
            Destination::Stdout => stream(io::stdout().lock(), parts),
            Destination::Stream => File::options().append(true).open(self.path).and_then(|file| stream(file, parts)),
        };
        written.map_err(Error::io("cannot write", self.path))
    }

    /// Whether it is no file of its own. It may then be standard output, where no message must go.
    pub fn is_stream(&self) -> bool {
        !matches!(self.destination(), Destination::File)
    }

    fn destination(&self) -> Destination {
        let is_stdout = || Some(Handle::stdout().ok()? == Handle::from_path(self.path).ok()?);
        match fs::metadata(self.path) {
            _ if self.path.as_os_str() == "-" => Destination::Stdout,
            Ok(existing) if !existing.is_file() => Destination::Stream,
            Ok(_) if is_stdout() == Some(true) => Destination::Stdout,
            Ok(_) if links(self.path).any(|link| is_descriptor(&link)) => Destination::Stream,
            _ => Destination::File,
        }
    }
}

fn stream<'p>(mut out: impl Write, parts: impl IntoIterator<Item = &'p [u8]>) -> io::Result<()> {
    parts.into_iter().try_for_each(|part| out.write_all(part))?;
    out.flush()
}

/// Such as `/dev/fd/3`, which on Linux is in `/proc`.
fn is_descriptor(path: &Path) -> bool {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
    folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
}
