//! The list that a cook writes for a world of cells.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Unknown fields are refused, so that a list which someone has added to is not taken for a cook's own.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CellList {
    /// The record that a single file would hold.
    pub cook: Value,
    pub levels: Vec<ListedCell>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListedCell {
    pub file: String,
    pub bounds: Corners,
    /// See [`file_checksum`].
    pub xxh3: String,
}

/// `f64`, so that a reader of either precision gets the very box.
#[derive(Serialize, Deserialize)]
pub struct Corners {
    pub min: [f64; 3],
    pub max: [f64; 3],
}

impl CellList {
    /// `None` for any other file.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    /// A line for each cell, for version control.
    pub fn to_text(&self) -> String {
        let line = |cell| serde_json::to_string(cell).expect("its keys are text");
        let cells = Vec::from_iter(self.levels.iter().map(line)).join(",\n");
        format!("{{\"cook\":{},\n\"levels\":[\n{cells}\n]}}\n", self.cook)
    }
}

/// A whole file's checksum, as JSON holds it.
pub fn file_checksum(bytes: &[u8]) -> String {
    format!("{:016x}", bvhcook_format::checksum(bytes))
}
