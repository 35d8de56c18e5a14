//! One open file: its bytes, its sections as typed tables, and the names that they hold.

mod compiled;
mod custom;
mod decompress;
mod error;
mod kept_nodes;
mod mixed_records;
mod open;
mod part;
mod source;
mod tables;

pub use compiled::{CPU_TARGETS, is_compiled, is_listed};
pub use decompress::{SectionBytes, default_max_decoded_bytes};
pub use error::Error;
pub use kept_nodes::Kept;
pub use mixed_records::MixedRecords;
#[cfg(feature = "std")]
pub use open::map;
pub use open::{File, OpenOptions};
pub use part::{Part, PartId};
pub use source::{Material, Node, Source};
pub use tables::Tables;
