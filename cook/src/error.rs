//! Why a cook failed.

use std::io;
use std::path::{Path, PathBuf};

/// The result of a step of the cook.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a cook failed. Each kind has its own exit status in the command.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The level is wrong, or past a limit. The text names the file, the place and the cause.
    #[error("{0}")]
    Input(String),
    /// The level needs more memory than the process may have.
    #[error("{0}")]
    Memory(String),
    /// The options are wrong.
    #[error("{0}")]
    Usage(String),
    /// A file could not be read or written.
    #[error("{action} {path:?}: {cause}")]
    Io {
        /// What was tried, such as "cannot write".
        action: String,
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    /// Names the level in a fault that is the level's.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Input(cause) => Self::Input(format!("{path:?}: {cause}")),
            Self::Memory(cause) => Self::Memory(format!("{path:?}: {cause}")),
            other => other,
        }
    }

    /// For `map_err`: says what was tried on which file.
    pub fn io(action: impl Into<String>, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action: action.into(), path: path.into(), cause }
    }
}
