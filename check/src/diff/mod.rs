//! Compares two releases of some kinds, with what takes CEL, patterns or readiness to know.

mod proof;
mod readiness;

use crdsmith_schema::{Change, Kind, diff_with};

/// Lists what differs between the served versions of two sets of kinds.
///
/// It goes beyond [`crdsmith_schema::diff`] in two ways. A new rule, pattern, bound or the like
/// breaks no manifest if every value that the old schema accepts is proved to meet it. And a kind
/// whose [`Evaluator`](crate::Evaluator) is inferred differently has a `readiness-changed`.
///
/// ```
/// use crdsmith_schema::Kind;
/// use serde_json::{Value, json};
///
/// let lamp = |spec: Value| {
///     let schema = json!({"type": "object", "properties": {"spec": spec}});
///     Kind::from_crd(&json!({"apiVersion": "apiextensions.k8s.io/v1", "spec": {
///         "group": "example.com", "scope": "Cluster", "names": {"kind": "Lamp", "plural": "lamps"},
///         "versions": [{"name": "v1", "served": true, "schema": {"openAPIV3Schema": schema}}],
///     }}))
/// };
/// let old = lamp(json!({"type": "string", "pattern": "^[a-c]+$"}))?;
/// let new = lamp(json!({"type": "string", "pattern": "^[a-z]*$"}))?;
/// let changes = crdsmith_check::diff(&[old], &[new]);
/// assert_eq!((changes[0].change, changes[0].is_breaking()), ("pattern-changed", false));
/// # Ok::<(), crdsmith_schema::Error>(())
/// ```
pub fn diff(old: &[Kind], new: &[Kind]) -> Vec<Change> {
    let mut changes = diff_with(old, new, &proof::CaseProver::default());
    changes.extend(readiness::changes(old, new));
    changes
}
