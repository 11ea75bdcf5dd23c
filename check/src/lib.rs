//! Judges Kubernetes objects offline: is it valid, is it ready.

#[cfg(feature = "cel")]
mod validate;

#[cfg(feature = "cel")]
pub use validate::{Cause, Finding, Outcome, Report, SchemaValidator, Validator};
