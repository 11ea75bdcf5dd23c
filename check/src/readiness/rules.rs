//! Users' own readiness rules, as they write them.

use crdsmith_schema_model::group_of;
use serde::{Deserialize, Serialize};

/// CEL expressions that judge one kind, in the shape of an entry of Flux's `healthCheckExprs`.
///
/// The object's top-level fields, such as `metadata`, `spec` and `status`, are the variables. As in
/// Flux, a stale `status.observedGeneration` is progressing; then `inProgress`, `failed` and
/// `current` are tried in that order, and the first that holds decides. If none holds, or one
/// cannot be evaluated yet, the object is progressing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Rules {
    /// Only its group counts: the rules apply to every version.
    pub api_version: String,
    /// The kind. When empty, the rules apply to each kind of the group that has none of its own.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// Holds when the object is ready.
    pub current: String,
    /// Holds while it is progressing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_progress: Option<String>,
    /// Holds when it has failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed: Option<String>,
}

impl Rules {
    /// Rules that say only when an object is ready.
    pub fn new(
        api_version: impl Into<String>,
        kind: impl Into<String>,
        current: impl Into<String>,
    ) -> Self {
        Self {
            api_version: api_version.into(),
            kind: kind.into(),
            current: current.into(),
            in_progress: None,
            failed: None,
        }
    }

    /// Adds the expression that holds while an object is progressing.
    #[must_use]
    pub fn in_progress(mut self, expression: impl Into<String>) -> Self {
        self.in_progress = Some(expression.into());
        self
    }

    /// Adds the expression that holds when an object has failed.
    #[must_use]
    pub fn failed(mut self, expression: impl Into<String>) -> Self {
        self.failed = Some(expression.into());
        self
    }

    /// The API group that they apply to; empty for the core group.
    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// Of `candidates`, the last that names this kind, or else the last for its whole group.
    pub fn find<'a>(
        candidates: impl IntoIterator<Item = &'a Self>,
        group: &str,
        kind: &str,
    ) -> Option<&'a Self> {
        let applies =
            |rules: &&Self| rules.group() == group && (rules.kind == kind || rules.kind.is_empty());
        let applicable = candidates.into_iter().filter(applies);
        applicable.max_by_key(|rules| !rules.kind.is_empty())
    }
}
