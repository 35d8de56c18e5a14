//! `--watch`: cooks a level again when a file that it was read from has changed, and then stood still.
//!
//! It polls. That sees a save by rename, a link's target and a network share alike, and a level has few files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use bvhcook::Inputs;

use crate::failure::Failure;

pub const POLL: Duration = Duration::from_millis(200);
/// A failed cook may have stopped at a file that is not yet known, so it is tried again even if nothing changes: after
/// this many times as long as it took, and a few polls.
const PATIENCE: u32 = 20;

/// A file's length and time, if it exists.
type Stamp = Option<(u64, SystemTime)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok()
}

/// The files of one level.
pub struct Watched {
    stamps: BTreeMap<PathBuf, Stamp>,
    due: Option<Instant>,
    /// What was said of the last cook, if it failed.
    failure: Option<String>,
}

impl Watched {
    pub fn new(files: impl IntoIterator<Item = PathBuf>) -> Self {
        let stamps = files.into_iter().map(|path| (path.clone(), stamp(&path))).collect();
        Self { stamps, due: Some(Instant::now()), failure: None }
    }

    /// Cooks if that is due. `cook` must ask its argument before it writes, and give up if that says no.
    pub fn poll(&mut self, cook: impl FnOnce(&mut (dyn FnMut(&Inputs) -> bool + Send)) -> bvhcook::Result<()>) {
        let started = Instant::now();
        if self.have_changed() || self.due.take_if(|due| *due <= started).is_none() {
            return;
        }
        let outcome = cook(&mut |inputs| {
            self.stamps.retain(|path, _| inputs.read.contains(path));
            for path in &inputs.read {
                self.stamps.entry(path.clone()).or_default();
            }
            !self.have_changed()
        });
        let Err(error) = outcome else { return self.failure = None };
        // An export that is still being written is no news.
        if !self.have_changed() {
            self.due = Some(Instant::now() + PATIENCE * started.elapsed() + 4 * POLL);
            let message = error.to_string();
            if self.failure.as_ref() != Some(&message) {
                Failure::Input(format!("{message}; the output is left as it was")).report();
            }
            self.failure = Some(message);
        }
    }

    /// Since this was last asked. If so, a cook is due once they have stood still.
    fn have_changed(&mut self) -> bool {
        let mut changed = false;
        for (path, known) in &mut self.stamps {
            let now = stamp(path);
            changed |= std::mem::replace(known, now) != now;
        }
        if changed {
            self.due = Some(Instant::now() + POLL);
        }
        changed
    }
}
