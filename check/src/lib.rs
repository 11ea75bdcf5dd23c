//! Judges Kubernetes objects offline: is it valid, is it ready.

#[cfg(feature = "cel")]
mod cel_schema;
mod readiness;
#[cfg(feature = "cel")]
mod validate;

#[cfg(feature = "cel")]
pub use cel_schema::CelSchema;
pub use readiness::*;
#[cfg(feature = "cel")]
pub use validate::{
    Cause, Finding, HIDDEN, Level, Outcome, Report, SchemaValidator, StoredObjects, Validator,
    check_secret_keys,
};

/// What crdsmith's other crates share with this crate. It may change in any release.
#[cfg(feature = "cel")]
#[doc(hidden)]
pub mod __private {
    pub use crate::readiness::{double_quoted, ready_when_alone};
    pub use crate::validate::{HIDDEN, check_secret_keys as slipped_keys};
    pub use crdsmith_schema::holds_secret;
    pub use crdsmith_schema::spelling::{field_help, nearest};

    /// Use `Report::add`.
    pub fn add_finding(
        to: &mut crate::Report,
        outcome: crate::Outcome,
        cause: crate::Cause,
        path: crdsmith_schema::FieldPath,
        message: String,
        help: Option<String>,
    ) {
        let level = match outcome {
            crate::Outcome::Invalid => crate::Level::Error,
            crate::Outcome::Unchecked => crate::Level::Unchecked,
            crate::Outcome::Valid => crate::Level::Warning,
        };
        to.add(
            level,
            crate::Finding::new(path, cause, message).with_help(help),
        );
    }
}
