//! What is checked for built-in kinds beyond their structure.

use crdsmith_check::{Cause, Outcome, Report, Validator};
use crdsmith_schema::{FieldPath, Source, split_api_version};
use serde_json::{Value, json};

use crate::{WIDGET_CRD, assert_errors, objects_in, validator, widget};

/// Knows the object's kind as a built-in one that takes any fields.
fn built_in_validator(object: &Value) -> Validator {
    let api_version = object["apiVersion"].as_str().unwrap();
    let (group, version) = split_api_version(api_version);
    let identity = json!({"group": group, "version": version, "kind": object["kind"]});
    let root = if group.is_empty() { "api" } else { "apis" };
    let create = json!({"responses": {}, "x-kubernetes-group-version-kind": identity});
    let schema = json!({"type": "object", "x-kubernetes-group-version-kind": [identity]});
    let document = json!({
        "openapi": "3.0.0",
        "paths": {format!("/{root}/{api_version}/things"): {"post": create}},
        "components": {"schemas": {"io.k8s.api.Thing": schema}},
    });
    let source = Source::new("openapi.json", document.to_string()).unwrap();
    Validator::from_iter(source.kinds().unwrap())
}

fn validate(object: &Value) -> Report {
    built_in_validator(object).validate(object)
}

#[test]
fn a_kind_that_its_built_in_group_cannot_have_is_invalid() {
    let report = |api_version: &str, kind: &str| {
        Validator::default().validate(&json!({"apiVersion": api_version, "kind": kind}))
    };
    for (api_version, kind, help) in [
        ("extensions/v1beta1", "Ingress", "use networking.k8s.io/v1"),
        ("v1", "Deployment", "use apps/v1"),
        ("networking.k8s.io/v1", "Ingres", "did you mean `Ingress`"),
        (
            "apps/v1",
            "Deploymnet",
            "did you mean `Deployment`, in apps/v1?",
        ),
        (
            "policy/v1beta1",
            "PodSecurityPolicy",
            "it may have been removed",
        ),
    ] {
        let report = report(api_version, kind);
        assert_errors(&report, &["kind version"]);
        assert!(
            report.errors()[0].help().unwrap().starts_with(help),
            "{report}"
        );
    }
    // The first exists but was not loaded, and a CRD could define the second.
    for (api_version, kind) in [("apps/v1", "Deployment"), ("networking.k8s.io/v1", "Other")] {
        assert_eq!(report(api_version, kind).outcome(), Outcome::Unchecked);
    }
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
    let report = built_in_validator(crd).hiding_values().validate(crd);
    assert_eq!(report.errors()[0].cause(), Cause::Crd);
    assert!(!report.to_string().contains("hunter2"), "{report}");
}

#[test]
fn a_crd_with_a_reference_is_not_refused_for_it() {
    let mut crd = objects_in(WIDGET_CRD).remove(0);
    crd["spec"]["group"].take();
    let unknown = [FieldPath::from_iter(["spec", "group"])];
    let report = built_in_validator(&crd).validate_partial(&crd, &unknown);
    assert_eq!(report.outcome(), Outcome::Unchecked);
}
