//! The form in which generated code and inventories keep an evaluator. Every later release must read it.

use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::Evaluator;
use super::evaluator::Clause;

/// The newest revision. A new check or field needs a new one, written only by the evaluators that use it.
const REVISION: u64 = 2;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored<C> {
    revision: u64,
    all: C,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    timeout: Option<Duration>,
}

impl Evaluator {
    /// Reads an evaluator's JSON form, for a caller that cannot return an error. Others deserialize it.
    ///
    /// If this release cannot read it, the result finds every object failed (`UnreadableEvaluator`)
    /// with the cause as its message, and cannot be written as CEL or read back.
    pub fn from_stored(json: &str) -> Self {
        serde_json::from_str(json)
            .unwrap_or_else(|error| Self::of(super::check::Check::Unreadable(error.to_string())))
    }
}

impl Serialize for Evaluator {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let revision = self
            .clauses
            .iter()
            .map(|clause| clause.check.revision())
            .max()
            .unwrap_or(1);
        Stored {
            revision,
            all: &self.clauses,
            timeout: self.timeout,
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Evaluator {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The revision comes first, since the rest of a newer one may be anything.
        let value = Value::deserialize(deserializer)?;
        if let Some(newer) = value["revision"]
            .as_u64()
            .filter(|revision| *revision > REVISION)
        {
            return Err(D::Error::custom(format_args!(
                "the readiness evaluator has revision {newer}, and this release reads up to {REVISION}; update crdsmith"
            )));
        }
        let unreadable =
            |cause| D::Error::custom(format_args!("cannot read the readiness evaluator: {cause}"));
        match Stored::<Vec<Clause>>::deserialize(value) {
            Ok(stored) if stored.all.is_empty() => Err(unreadable("it holds no check".to_owned())),
            Ok(stored) => Ok(Self {
                clauses: stored.all,
                timeout: stored.timeout,
            }),
            Err(error) => Err(unreadable(error.to_string())),
        }
    }
}

/// Stands where CEL would, and has no values.
#[cfg(not(feature = "cel"))]
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) enum NeedsCel {}

#[cfg(not(feature = "cel"))]
impl NeedsCel {
    pub(super) fn evaluate(&self, _: super::object::Object<'_>) -> super::Verdict {
        match *self {}
    }

    pub(super) fn describe(&self) -> String {
        match *self {}
    }

    pub(super) fn to_cel(
        &self,
        _: &super::as_cel::Field<'_>,
    ) -> Result<super::as_cel::Term, crdsmith_schema::Error> {
        match *self {}
    }
}

#[cfg(not(feature = "cel"))]
impl<'de> Deserialize<'de> for NeedsCel {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(D::Error::custom(
            "it holds CEL expressions, so turn on the `cel` feature",
        ))
    }
}

#[cfg(all(test, not(feature = "cel")))]
mod tests {
    #[test]
    fn expressions_are_refused_without_the_feature() {
        let stored = r#"{"revision":1,"all":[{"check":"off"},{"check":{"rules":{"apiVersion":"v1","current":"false"}}}]}"#;
        let error = serde_json::from_str::<crate::Evaluator>(stored).unwrap_err();
        assert!(
            error.to_string().contains("turn on the `cel` feature"),
            "{error}"
        );
    }
}
