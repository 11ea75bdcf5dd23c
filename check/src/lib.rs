//! Judges Kubernetes objects offline: is it valid, is it ready.

#[cfg(feature = "cel")]
mod cel_schema;
#[cfg(feature = "diff")]
mod diff;
mod readiness;
#[cfg(feature = "cel")]
mod validate;

#[cfg(feature = "cel")]
pub use cel_schema::CelSchema;
#[cfg(feature = "diff")]
pub use diff::diff;
#[cfg(feature = "cel")]
pub use readiness::RuleSet;
pub use readiness::{
    Evaluator, ReadinessSource, Rules, State, Verdict, VerdictDetails, evaluator_revisions,
    kinds_that_copy_labels,
};
#[cfg(feature = "cel")]
pub use validate::{
    Cause, CauseDescription, Finding, HIDDEN, Level, Outcome, Report, SchemaValidator,
    StoredObjects, Validator, check_secret_keys,
};
