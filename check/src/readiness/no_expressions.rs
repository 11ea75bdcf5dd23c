//! Stands in for `expressions` when the `cel` feature is off, so that a stored evaluator that holds
//! CEL is refused.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use super::as_cel::{Field, Term};
use super::object::Object;
use super::verdict::Verdict;

pub(super) type ReadyWhen = CompiledRules;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) enum CompiledRules {}

impl CompiledRules {
    pub(super) fn evaluate(&self, _: Object<'_>) -> Verdict {
        match *self {}
    }

    pub(super) fn to_cel(&self, _: &Field<'_>) -> Result<Term, crdsmith_schema_model::Error> {
        match *self {}
    }

    pub(super) fn describe(&self) -> String {
        match *self {}
    }
}

impl<'de> Deserialize<'de> for CompiledRules {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        let cause = "it holds CEL expressions, so turn on the `cel` feature";
        Err(D::Error::custom(cause))
    }
}

#[cfg(test)]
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
