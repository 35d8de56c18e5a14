//! The files behind a cook: a build system watches them, and no output may replace one.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The files behind a cook.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// Those that were read, the level first. Links are not resolved, and a relative level has relative buffers.
    pub read: Vec<PathBuf>,
    /// The level's buffers that hold no geometry.
    pub unread: Vec<PathBuf>,
}

impl Inputs {
    /// One file that was read.
    pub fn of(file: impl Into<PathBuf>) -> Self {
        Self { read: vec![file.into()], unread: Vec::new() }
    }

    /// Refuses an output that is one of these files under any name.
    pub fn check_output(&self, output: &Path) -> Result<()> {
        // Comparing two files opens them, which would wait for ever on a pipe.
        let is_output = |input: &&PathBuf| input.is_file() && same_file::is_same_file(input, output).unwrap_or(false);
        if !output.is_file() {
            return Ok(());
        }
        match self.read.iter().chain(&self.unread).find(is_output) {
            Some(input) => Err(Error::Usage(format!("the output {output:?} is the input {input:?}: choose another"))),
            None => Ok(()),
        }
    }
}
