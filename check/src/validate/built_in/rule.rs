//! The form in which the API groups give their rules.

use serde_json::Value;

use super::field::Field;

/// The rules of some Go types, each named as in `core.v1.Container`.
pub(super) type Rules = &'static [(&'static str, &'static [Rule])];

/// A step of the server's, for one Go type wherever it occurs. They run in this order.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// Gives a manifest what the cluster has filled into the stored object, as an apply would. Only
    /// for a whole object.
    Keep(fn(&mut Value, &Value)),
    /// Sets the defaults that depend on other fields.
    Default(fn(&mut Value)),
    /// Changes a whole object as the server does before it validates, given the stored one.
    Prepare(fn(&mut Value, Option<&Value>)),
    /// Checks what fields ask of each other.
    Check(fn(Field<'_>)),
    /// Checks a value against the stored one.
    Update(fn(Field<'_>, Field<'_>)),
}
