//! Judges Kubernetes objects offline: is it valid, is it ready.

mod readiness;
#[cfg(feature = "cel")]
mod validate;

pub use readiness::{Evaluator, ReadinessSource, Rules, State, Verdict, VerdictDetails};
#[cfg(feature = "cel")]
pub use validate::{Cause, Finding, Outcome, Report, SchemaValidator, Validator};

/// What crdsmith's other crates share with this crate. It may change in any release.
#[cfg(feature = "cel")]
#[doc(hidden)]
pub mod __private {
    pub use crate::readiness::{double_quoted, ready_when_alone};
    pub use crate::validate::{
        HIDDEN, add_finding, check_schema, field_help, holds_secret, nearest, slipped_keys,
    };
}
