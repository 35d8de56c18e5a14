//! Turns errors into the exceptions that Python code expects.

use std::io;

use bvhcook_loader::WorldError;
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyValueError};

pyo3::create_exception!(bvhcook, LevelError, PyValueError, "A glTF or a cooked file is malformed, or past a limit.");

pub trait Raise {
    fn raise(self) -> PyErr;
}

/// The subclass of `OSError` for this cause.
fn os_error(cause: &io::Error, message: impl ToString) -> PyErr {
    io::Error::new(cause.kind(), message.to_string()).into()
}

impl Raise for bvhcook::Error {
    fn raise(self) -> PyErr {
        match &self {
            Self::Io { cause, .. } => os_error(cause, &self),
            Self::Memory(_) => PyMemoryError::new_err(self.to_string()),
            Self::Usage(_) => PyValueError::new_err(self.to_string()),
            _ => LevelError::new_err(self.to_string()),
        }
    }
}

impl Raise for bvhcook_loader::Error {
    fn raise(self) -> PyErr {
        WorldError::Open(self).raise()
    }
}

impl Raise for WorldError {
    fn raise(self) -> PyErr {
        match (&self, self.root()) {
            (_, Self::Open(bvhcook_loader::Error::Io { cause, .. })) => os_error(cause, &self),
            (Self::Open(_) | Self::InFile { .. }, _) => LevelError::new_err(self.to_string()),
            _ => PyValueError::new_err(self.to_string()),
        }
    }
}
