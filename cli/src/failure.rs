//! Why a command stopped, and the exit status that says so.

use std::io::{self, Write};

use bvhcook_loader::WorldError;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

pub enum Failure {
    /// Bad input, or a failed check.
    Input(String),
    Usage(String),
    /// A file could not be read or written.
    Io(String),
    /// Whoever read our output has gone, as `head` does. That is no fault.
    OutputClosed,
}

impl Failure {
    /// For `map_err` on writes to standard output.
    pub fn output(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::Io(format!("cannot write to standard output: {cause}")),
        }
    }

    #[cfg(not(feature = "gpu"))]
    pub fn without_gpu(wanted: &str) -> Self {
        Self::Usage(format!("{wanted} needs a bvhcook that was built with `--features gpu`"))
    }

    /// Returns the exit status.
    pub fn report(self) -> u8 {
        let (status, message) = match self {
            Self::OutputClosed => return 0,
            Self::Input(message) => (1, message),
            Self::Usage(message) => (2, message),
            Self::Io(message) => (3, message),
        };
        // If standard error is closed too, the status is all that is left to say.
        let _ = writeln!(io::stderr(), "error: {}", printable(&message));
        status
    }
}

impl From<bvhcook::Error> for Failure {
    fn from(error: bvhcook::Error) -> Self {
        match &error {
            bvhcook::Error::Io { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe => Self::OutputClosed,
            bvhcook::Error::Io { .. } => Self::Io(error.to_string()),
            bvhcook::Error::Usage(_) => Self::Usage(error.to_string()),
            _ => Self::Input(error.to_string()),
        }
    }
}

impl From<bvhcook_loader::gpu::Error> for Failure {
    fn from(error: bvhcook_loader::gpu::Error) -> Self {
        match error {
            bvhcook_loader::gpu::Error::NoShader(_) => Self::Usage(error.to_string()),
            _ => Self::Input(error.to_string()),
        }
    }
}

impl From<bvhcook_loader::Error> for Failure {
    fn from(error: bvhcook_loader::Error) -> Self {
        match error {
            bvhcook_loader::Error::Io { .. } => Self::Io(error.to_string()),
            _ => Self::Input(error.to_string()),
        }
    }
}

impl From<WorldError> for Failure {
    fn from(error: WorldError) -> Self {
        if matches!(error.root(), WorldError::Open(bvhcook_loader::Error::Io { .. })) {
            Self::Io(error.to_string())
        } else {
            Self::Input(error.to_string())
        }
    }
}

/// Text that a terminal shows and does not obey.
pub fn printable(text: &str) -> String {
    let shown = |c: char| if c.is_control() && c != '\n' { c.escape_debug().to_string() } else { c.into() };
    text.chars().map(shown).collect()
}
