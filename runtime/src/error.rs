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
    /// A file or a folder could not be read.
    File,
    /// A secret could not be resolved. Nothing was written.
    Secret,
    /// The cluster did not answer, or kept answering with a temporary error.
    Unreachable,
    /// The identity was not recognised, or may not do what was asked.
    Forbidden,
    /// The API server refused an object.
    Rejected,
    /// An object, a field or an instance is someone else's.
    Conflict,
    /// Another run holds the instance's lock, or has taken it.
    Locked,
    /// An object or a step has failed.
    Failed,
    /// Something was still not ready when time ran out.
    Timeout,
    /// The call was cancelled.
    Cancelled,
    /// Objects remain that should have been deleted.
    Blocked,
    /// There is no such instance or scope.
    NotFound,
    /// The instance's inventory is damaged, or is in the format of a newer release. It was left untouched.
    Inventory,
    /// The apply would prune most of the instance, and that has not been confirmed. Nothing was written.
    Unconfirmed,
}

/// What went wrong and, where there is one, what to do about it. It never holds a secret value.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    #[cfg(feature = "validate")]
    report: Option<crate::GraphReport>,
    #[cfg(feature = "client")]
    applied: Option<crate::deploy::Applied>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            #[cfg(feature = "validate")]
            report: None,
            #[cfg(feature = "client")]
            applied: None,
        }))
    }

    pub(crate) fn definition(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Definition, message)
    }

    pub(crate) fn at(path: &FieldPath, cause: impl fmt::Display) -> Self {
        Self::definition(if path.is_empty() {
            cause.to_string()
        } else {
            format!("{path}: {cause}")
        })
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

    #[cfg(feature = "client")]
    pub(crate) fn with_applied(mut self, applied: crate::deploy::Applied) -> Self {
        self.0.applied = Some(applied);
        self
    }

    /// What an apply had done when it failed, if it came as far as the objects.
    #[cfg(feature = "client")]
    pub fn applied(&self) -> Option<&crate::deploy::Applied> {
        self.0.applied.as_ref()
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
        f.write_str(
            &self
                .0
                .message
                .lines()
                .map(printable)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

// A `main` that returns this error prints it with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
