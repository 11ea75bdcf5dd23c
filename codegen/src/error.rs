//! The one error type of this crate.

use std::fmt;
use std::path::Path;

use crdsmith_schema::{FieldPath, Source};

/// Why nothing was generated: the file, the line and the schema path where there are any, the cause, and a remedy.
pub struct Error(crdsmith_schema::Error);

impl Error {
    #[doc(hidden)]
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self(crdsmith_schema::Error::new(cause).with_remedy(remedy))
    }

    pub(crate) fn io(path: &Path, doing: &str, error: &std::io::Error) -> Self {
        Self(crdsmith_schema::Error::new(format!(
            "cannot be {doing}: {error}"
        )))
        .in_file(path)
    }

    /// Places it at a key of a YAML file, which is read again for the line.
    pub(crate) fn at(self, file: &Path, path: FieldPath) -> Self {
        let error = Self(self.0.with_path(path));
        match Source::read(file)
            .ok()
            .and_then(|source| source.documents().next()?.ok())
        {
            Some(document) => Self(document.place(error.0)),
            None => error.in_file(file),
        }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self(self.0.in_file(path.display().to_string(), None))
    }
}

#[doc(hidden)]
impl From<crdsmith_schema::Error> for Error {
    fn from(error: crdsmith_schema::Error) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

// A build script's `main` prints its error with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
