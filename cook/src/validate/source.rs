//! Compares the hashes that a cook recorded with a source as it is now.

use std::path::PathBuf;

use serde::Deserialize;

use super::{Code, Finding};
use crate::Error;
use crate::gltf::source_files_with;

/// The glTF that a file should be the cook of.
#[derive(Clone, Debug)]
pub struct Source {
    /// The `.gltf` or `.glb` file.
    pub path: PathBuf,
    /// See [`ImportOptions::asset_root`](crate::ImportOptions::asset_root).
    pub asset_root: Option<PathBuf>,
}

/// The part of the cook's record that is checked.
#[derive(Deserialize)]
pub struct Record {
    sources: Vec<Recorded>,
}

#[derive(Deserialize)]
struct Recorded {
    uri: Option<String>,
    bytes: u64,
    xxh3: String,
}

/// Whether a cook's record is that of one cell of a level.
pub fn is_cell(json: &str) -> bool {
    #[derive(Deserialize)]
    struct Options {
        cells: Option<f64>,
    }
    #[derive(Deserialize)]
    struct Record {
        options: Options,
    }
    serde_json::from_str(json).is_ok_and(|record: Record| record.options.cells.is_some())
}

impl Record {
    pub fn parse(json: &str) -> Result<Self, Finding> {
        // The parser's own message may quote the record.
        let unsound = |_| Finding::new(Code::BadRecord, "it is not the JSON that a cook writes").in_section("record");
        serde_json::from_str(json).map_err(unsound)
    }

    pub fn compare(&self, source: &Source) -> Vec<Finding> {
        let uris = self.sources.iter().filter_map(|recorded| recorded.uri.as_deref());
        let files = match source_files_with(&source.path, source.asset_root.as_deref(), uris) {
            Ok(files) => files,
            Err(error @ Error::Io { .. }) => return vec![Finding::new(Code::Unreadable, error)],
            Err(error) => {
                return vec![Finding::new(Code::StaleSource, format!("the source cannot be cooked: {error}"))];
            }
        };
        let stale = files.iter().enumerate().filter(|&(index, file)| {
            !self.sources.get(index).is_some_and(|recorded| {
                (&recorded.uri, recorded.bytes) == (&file.uri, file.bytes)
                    && recorded.xxh3 == format!("{:016x}", file.checksum)
            })
        });
        let mut causes =
            Vec::from_iter(stale.map(|(_, file)| format!("{:?} is not the file that was cooked", file.path)));
        if causes.is_empty() && files.len() != self.sources.len() {
            causes.push(format!("it was cooked from {} files, and the source has {}", self.sources.len(), files.len()));
        }
        causes.into_iter().map(|cause| Finding::new(Code::StaleSource, cause)).collect()
    }
}
