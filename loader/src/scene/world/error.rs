//! Why a world refused an edit, or did not open.

use alloc::string::String;

/// Why a world refused an edit, or did not open. A refused edit changes nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// The id is of a level that has been removed, or is in another world.
    #[error("the world has no such level: it has been removed, or is in another world")]
    NoSuchLevel,
    /// The level has no part with this index.
    #[error("the level has no part {0}")]
    NoSuchPart(u32),
    /// The pose or the origin cannot place geometry.
    #[error("its transform or origin is not finite, squashes space flat, or reaches beyond 1e17")]
    BadTransform,
    /// This name would be a 33rd layer.
    #[error("there is no room for the layer {0:?}: a world has 32 at most")]
    TooManyLayers(String),
    /// The level's placements would take the world past its limit.
    #[error("a world holds {} placements at most", super::MOST_INSTANCES)]
    TooManyInstances,
    /// The text is not a list of levels.
    #[error("it is not a list of levels: {0}")]
    List(String),
    /// A file could not be read, or a listed one is not a level.
    #[error(transparent)]
    Open(#[from] crate::file::Error),
    /// One of the other errors, about one level of a list.
    #[error("levels[{index}]: {cause}")]
    InLevel {
        /// Its index in the list.
        index: usize,
        /// What is wrong with it.
        cause: alloc::boxed::Box<WorldError>,
    },
    /// One of the other errors, about a list's file.
    #[cfg(feature = "std")]
    #[error("{path:?}: {cause}")]
    InFile {
        /// The file.
        path: std::path::PathBuf,
        /// What is wrong with it.
        cause: alloc::boxed::Box<WorldError>,
    },
}

impl WorldError {
    /// What went wrong, without the file and the level that it was in.
    pub fn root(&self) -> &Self {
        match self {
            #[cfg(feature = "std")]
            Self::InFile { cause, .. } => cause.root(),
            Self::InLevel { cause, .. } => cause.root(),
            _ => self,
        }
    }
}
