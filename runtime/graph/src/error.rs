//! Shorthands for the commonest error here, a mistake in a definition.

use crdsmith_runtime_core::ErrorKind;
pub(crate) use crdsmith_runtime_core::error::{Error, ErrorExt, require_valid};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns an [`Error::definition`] with a formatted message, and perhaps with help.
macro_rules! bail {
    ($message:literal $(, help = $help:expr)?) => {
        return Err(<$crate::error::Error as $crate::error::ErrorExt>::definition(format!($message))$(.with_help($help))?)
    };
}
pub(crate) use bail;

/// Another library's error, as a mistake in a definition.
pub(crate) fn definition_error(source: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::from_source(ErrorKind::Definition, source)
}
