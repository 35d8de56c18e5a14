//! Why a level did not open.

use alloc::string::String;
use alloc::vec::Vec;

use bvhcook_format::SectionId;

/// Why a level did not open.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file could not be read.
    #[cfg(feature = "std")]
    #[error("cannot read {path:?}: {cause}")]
    Io {
        /// The file.
        path: std::path::PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The file was read, and its bytes gave one of the other errors.
    #[cfg(feature = "std")]
    #[error("{path:?}: {cause}")]
    InFile {
        /// The file.
        path: std::path::PathBuf,
        /// What is wrong with it.
        cause: alloc::boxed::Box<Error>,
    },
    /// The bytes are not a whole level.
    #[error(transparent)]
    Format(#[from] bvhcook_format::Error),
    /// The level was cooked without this target.
    #[error("it has no target {wanted:?}, only {}: cook it with `--targets {},{wanted}`", .present.join(", "), .present.join(","))]
    MissingTarget {
        /// What was asked for.
        wanted: String,
        /// What the level has.
        present: Vec<String>,
    },
    /// The level has the target, but this loader does not know its layout.
    #[error("this loader cannot read the layout of target {0:?}: give its view to `OpenOptions::layouts`")]
    UnknownTarget(String),
    /// The level has the target, but cargo features have left its layout out of this loader.
    #[error("this loader was built without target {target:?}: turn on the `target-{layout}` feature of bvhcook-loader")]
    NeedsTarget {
        /// The target.
        target: String,
        /// Its layout.
        layout: &'static str,
    },
    /// The level is compressed, and this loader was built without a decoder.
    #[error("section {0} is compressed: turn on the `zstd` feature of bvhcook-loader, or cook without `--compress`")]
    NeedsZstd(SectionId),
    /// The level decodes to more than [`OpenOptions::max_decoded_bytes`](crate::OpenOptions::max_decoded_bytes).
    #[error(
        "section {section} brings the decoded size to {needed} bytes, past the limit of {limit}: \
         raise `max_decoded_bytes`, or cook without `--compress`"
    )]
    DecodeLimit {
        /// The first section that does not fit.
        section: SectionId,
        /// Its decoded size, with those of the sections before it.
        needed: u64,
        /// The limit.
        limit: u64,
    },
    /// The system gave no memory for a compressed section.
    #[error("there is not enough memory to decode section {0}")]
    OutOfMemory(SectionId),
    /// The description of the target's layout cannot be used.
    #[error("the description of target {target:?}: {cause}")]
    Description {
        /// The target.
        target: String,
        /// What is wrong.
        cause: String,
    },
}
