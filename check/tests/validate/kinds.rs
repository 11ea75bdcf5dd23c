//! What is checked for built-in kinds beyond their structure.

use crdsmith_check::{Cause, Outcome, Report, Validator};
use crdsmith_schema::FieldPath;
use serde_json::{Value, json};

use crate::{WIDGET_CRD, assert_errors, objects_in, validator, widget};

fn validate(object: &Value) -> Report {
    Validator::default().validate(object)
}

#[test]
fn most_built_in_kinds_take_only_standard_or_qualified_finalizers() {
    let metadata = json!({"name": "a", "finalizers": ["orphan", "example.com/a", "bare"]});
    let object =
        |api_version, kind| json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
    assert_errors(
        &validate(&object("v1", "ConfigMap")),
        &["metadata.finalizers[2] metadata"],
    );
    assert_errors(&validate(&object("coordination.k8s.io/v1", "Lease")), &[]);
    let mut custom = widget(json!({}));
    custom["metadata"] = metadata;
    assert_errors(&validator(json!({"type": "object"})).validate(&custom), &[]);
}

#[test]
fn a_crd_s_names_and_versions_are_checked() {
    assert_errors(&validate(&objects_in(WIDGET_CRD)[0]), &[]);
    for (from, to, error) in [
        (
            "name: widgets.example.com",
            "name: widgets",
            "metadata.name crd",
        ),
        ("storage: true", "storage: false", "spec.versions crd"),
        ("scope: Namespaced", "scope: Local", "spec.scope crd"),
    ] {
        let crd = &objects_in(&WIDGET_CRD.replace(from, to))[0];
        assert_errors(&validate(crd), &[error]);
    }
}

#[test]
fn a_crd_s_schema_is_checked() {
    let ruled = |rule: &str| json!({"type": "object", "properties": {"a": {"type": "string"}}, "x-kubernetes-validations": [{"rule": rule}]});
    let mut open = ruled("self.nope == 1");
    open["additionalProperties"] = true.into();
    for (spec, key) in [
        (open, "x-kubernetes-validations[0].rule"),
        (ruled("self =="), "x-kubernetes-validations[0].rule"),
        (ruled("self.nope == 1"), "x-kubernetes-validations[0].rule"),
        (ruled("1 + 1"), "x-kubernetes-validations[0].rule"),
        (json!({"type": "string", "pattern": "(?=a)"}), "pattern"),
        (json!({"type": "string", "default": 1}), "default"),
        (json!({"description": "no type"}), "type"),
        (json!({"type": "array"}), "items"),
    ] {
        let mut crd = objects_in(WIDGET_CRD).remove(0);
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"] = spec;
        let error = format!("spec.versions[0].schema.openAPIV3Schema.properties.spec.{key} crd");
        assert_errors(&validate(&crd), &[&error]);
    }
}

#[test]
fn a_crd_is_not_quoted_when_values_are_hidden() {
    let crd = &objects_in(&WIDGET_CRD.replace("plural: widgets", "plural: hunter2"))[0];
    let report = Validator::default().hiding_values().validate(crd);
    assert_eq!(report.errors()[0].cause(), Cause::Crd);
    assert!(!report.to_string().contains("hunter2"), "{report}");
}

#[test]
fn a_crd_with_a_reference_is_not_refused_for_it() {
    let mut crd = objects_in(WIDGET_CRD).remove(0);
    crd["spec"]["group"].take();
    let unknown = [FieldPath::from_iter(["spec", "group"])];
    let report = Validator::default().validate_partial(&crd, &unknown);
    assert_eq!(report.outcome(), Outcome::Unchecked);
}
