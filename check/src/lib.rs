//! Judges Kubernetes objects offline: is it valid, is it ready.

mod readiness;
#[cfg(feature = "cel")]
mod validate;

pub use readiness::{Evaluator, ReadinessSource, Rules, State, Verdict, VerdictDetails};
#[cfg(feature = "cel")]
pub use validate::{Cause, Finding, Outcome, Report, SchemaValidator, Validator};
