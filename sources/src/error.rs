//! The error of this crate and of the generator.

use std::path::Path;
use std::{fmt, io};

use crdsmith_schema::{FieldPath, Source};

/// What went wrong with a source or with generating, where, and what to do about it.
pub struct Error {
    details: crdsmith_schema::Error,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error with a message and a help.
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        let details = crdsmith_schema::Error::new(message);
        details.with_remedy(help).into()
    }

    /// Says that `path` cannot be `done`, such as "written".
    pub fn io(path: &Path, done: &str, error: io::Error) -> Self {
        let details = crdsmith_schema::Error::new(format!("cannot be {done}: {error}"));
        Self::from(details).in_file(path).with_source(error)
    }

    /// Sets what the user can do about it.
    #[must_use]
    pub fn with_help(mut self, help: &str) -> Self {
        self.details = self.details.with_remedy(help);
        self
    }

    /// Keeps the error that caused this one.
    #[must_use]
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.source = Some(Box::new(source));
        self
    }

    /// Names the file at fault.
    #[must_use]
    pub fn in_file(mut self, file: &Path) -> Self {
        self.details = self.details.in_file(file.display().to_string(), None);
        self
    }

    /// Names the entry of `sources.yaml` that is at fault. The file is read again for its line.
    #[must_use]
    pub fn in_source(mut self, file: &Path, name: &str) -> Self {
        let path = FieldPath::from_iter(["sources", name]);
        self.details = self.details.with_path(path);
        if let Ok(source) = Source::read(file)
            && let Some(Ok(document)) = source.documents().next()
        {
            self.details = document.place(self.details);
            return self;
        }
        self.in_file(file)
    }

    /// What went wrong, without the file and the help.
    pub fn message(&self) -> &str {
        self.details.cause()
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.details.remedy()
    }
}

impl From<crdsmith_schema::Error> for Error {
    fn from(details: crdsmith_schema::Error) -> Self {
        let source = None;
        Self { details, source }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.details.fmt(f)
    }
}

// A build script's `main` prints its error with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.source {
            Some(source) => Some(source.as_ref()),
            None => self.details.source(),
        }
    }
}
