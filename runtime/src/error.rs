//! The one error type of this crate.

use std::fmt;

use crdsmith_schema::{FieldPath, printable};

/// Why something failed, for callers that react to each cause differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An object or a graph is put together wrongly: a required field is unset, references form a cycle, or the like.
    Definition,
    /// An object breaks its schema or its rules.
    Invalid,
}

/// What went wrong and, where there is one, what to do about it. It never holds a secret value.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    #[cfg(feature = "validate")]
    report: Option<crate::GraphReport>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            #[cfg(feature = "validate")]
            report: None,
        }))
    }

    pub(crate) fn definition(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Definition, message)
    }

    pub(crate) fn at(path: &FieldPath, cause: impl fmt::Display) -> Self {
        Self::definition(if path.is_empty() { cause.to_string() } else { format!("{path}: {cause}") })
    }

    /// Says which object or step the error is about.
    pub(crate) fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    #[cfg(feature = "validate")]
    pub(crate) fn invalid(report: crate::GraphReport) -> Self {
        let mut error = Self::new(ErrorKind::Invalid, report.to_string());
        error.0.report = Some(report);
        error
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What validation found, if that is what failed.
    #[cfg(feature = "validate")]
    pub fn report(&self) -> Option<&crate::GraphReport> {
        self.0.report.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message.lines().map(printable).collect::<Vec<_>>().join("\n"))
    }
}

// A `main` that returns this error prints it with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
