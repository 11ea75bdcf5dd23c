use crdsmith_cel::{Binding, Budget, Dialect, Program};
use crdsmith_check::{Evaluator, State, Verdict};
use crdsmith_schema::Kind;
use crdsmith_testkit::Cli;
use serde_json::{Value, json};

pub(crate) fn cli() -> Cli {
    Cli::new(env!("CARGO_BIN_EXE_crdsmith"))
}

/// An object at generation 2.
pub(crate) fn object(api_version: &str, kind: &str, spec: Value, status: Value) -> Value {
    let metadata = json!({"name": "one", "namespace": "shop", "generation": 2});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})
}

pub(crate) fn widget(status: Value) -> Value {
    object("example.com/v1", "Widget", json!({}), status)
}

/// Conditions from text such as `Ready=False/Reason@1 Synced=True`, where `@` gives the observed generation.
pub(crate) fn conditions(text: &str) -> Value {
    let condition = |text: &str| {
        let (rest, generation) = text
            .split_once('@')
            .map_or((text, None), |(rest, number)| (rest, Some(number)));
        let (rest, reason) = rest.split_once('/').unwrap_or((rest, ""));
        let (name, status) = rest.split_once('=').unwrap();
        let mut condition = json!({"type": name, "status": status, "reason": reason});
        if let Some(generation) = generation {
            condition["observedGeneration"] = generation.parse::<i64>().unwrap().into();
        }
        condition
    };
    text.split_whitespace().map(condition).collect()
}

pub(crate) fn conditions_schema() -> Value {
    let text = json!({"type": "string"});
    let fields = json!({"type": text, "status": text, "reason": text, "observedGeneration": {"type": "integer"}});
    json!({"type": "array", "items": {"type": "object", "properties": fields}})
}

/// The CRD of a Widget with these fields under `status`, and these columns as heading and path.
pub(crate) fn widget_crd(status_fields: Value, columns: &[(&str, &str)]) -> Value {
    let columns: Vec<_> = columns
        .iter()
        .map(|(name, path)| json!({"name": name, "type": "string", "jsonPath": path}))
        .collect();
    let spec = json!({"type": "object", "properties": {"replicas": {"type": "integer"}, "paused": {"type": "boolean"}}});
    let schema = json!({"type": "object", "properties": {"spec": spec, "status": {"type": "object", "properties": status_fields}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{
                "name": "v1", "served": true, "storage": true,
                "additionalPrinterColumns": columns,
                "schema": {"openAPIV3Schema": schema},
            }],
        },
    })
}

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
