//! One open file: its bytes, its sections as typed tables, and the names that they hold.

mod compiled;
mod custom;
mod decompress;
mod error;
mod mixed_records;
mod open;
mod part;
mod source;
mod tables;
mod top_cache;

pub use compiled::{CPU_TARGETS, is_compiled, is_listed};
pub use decompress::{SectionBytes, default_max_decoded_bytes};
pub use error::Error;
pub use mixed_records::MixedRecords;
#[cfg(feature = "std")]
pub use open::map;
pub use open::{File, OpenOptions};
pub use part::{Part, PartId};
pub use source::{Material, Node, Source};
pub use tables::Tables;
pub use top_cache::TopCache;
