//! Test kinds, and assertions on verdicts.

use crdsmith_cel::{Binding, Budget, Dialect, Program};
use crdsmith_check::{Evaluator, State, Verdict};
use crdsmith_schema::Kind;
use serde_json::Value;

pub(crate) use crate::objects::*;

pub(crate) fn widget_kind(status_fields: Value, columns: &[(&str, &str)]) -> Kind {
    Kind::from_crd(&widget_crd(status_fields, columns)).unwrap()
}

pub(crate) fn for_kind(kind: &Kind) -> Evaluator {
    Evaluator::for_kind(kind, &kind.versions[0])
}

pub(crate) fn judge(object: &Value) -> Verdict {
    Evaluator::default().evaluate(object)
}

#[track_caller]
pub(crate) fn assert_verdict(verdict: &Verdict, state: State, reason: &str) {
    assert_eq!(
        (verdict.state, verdict.reason.as_str()),
        (state, reason),
        "{verdict}"
    );
}

/// An evaluator's CEL form, run as kro would run it.
pub(crate) struct CelForm(Program);

impl CelForm {
    pub(crate) fn new(expression: &str) -> Self {
        assert!(!expression.contains("${"), "{expression}");
        Self(
            Program::compile(expression, Dialect::Kro, &["it"])
                .unwrap_or_else(|error| panic!("{error}: {expression}")),
        )
    }

    pub(crate) fn of(evaluator: &Evaluator, kind: Option<&Kind>) -> Self {
        Self::new(
            &evaluator
                .to_cel("it", kind.map(|kind| (kind, &kind.versions[0])))
                .unwrap(),
        )
    }

    /// An error means "wait".
    pub(crate) fn holds(&self, object: &Value) -> bool {
        self.0
            .holds(|_| Some(Binding::json(object)), &mut Budget::default())
            .unwrap_or(false)
    }
}

/// Checks an expression over `it` against a schema, as kro does when it admits a definition.
#[track_caller]
pub(crate) fn assert_kro_admits(expression: &str, kind: &Kind, version: &crdsmith_schema::Version) {
    if let Err(error) = Evaluator::ready_when("it", [expression])
        .and_then(|it| it.to_cel("it", Some((kind, version))))
    {
        panic!("{} {}: {error}", kind.name, version.name);
    }
}
