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
