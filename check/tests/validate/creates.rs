//! Whole objects, and the order of the server's steps.

use crdsmith_check::{Outcome, Validator};
use serde_json::{Value, json};

use crate::{
    assert_errors, bare, brief, crd, kind, map_list, mapping, validator, validator_of, widget,
    with_rules,
};

#[test]
fn every_error_is_found_in_one_run() {
    let fields = json!({
        "mode": {"type": "string", "enum": ["Fast", "Safe"]},
        "name": {"type": "string"},
        "replicas": {"type": "integer"},
        "size": with_rules(json!({"type": "integer"}), &["self > 0"]),
    });
    let mut spec = with_rules(mapping(fields), &["self.name != ''"]);
    spec["required"] = json!(["name"]);
    let report =
        validator(spec).validate(&widget(json!({"mode": "fast", "replcias": 1, "size": 0})));
    let expected = r#"error: spec.mode: must be one of "Fast", "Safe", but is "fast"
  help: did you mean `Fast`?
error: spec.name: is required, but missing
error: spec.replcias: unknown field
  help: did you mean `replicas`?
error: spec.size: failed rule: self > 0"#;
    assert_eq!(report.into_result().unwrap_err().to_string(), expected);
}

#[test]
fn defaults_come_before_required_keys_and_rules() {
    let mut inner = mapping(json!({"size": {"type": "integer", "default": 3}}));
    inner["default"] = json!({});
    let mut parts = map_list(json!({"type": "integer"}));
    parts["items"]["properties"]["name"]["default"] = "main".into();
    let mut spec = with_rules(
        mapping(json!({"inner": inner, "parts": parts})),
        &["self.inner.size == 3"],
    );
    spec["required"] = json!(["inner"]);
    assert_errors(
        &validator(spec.clone()).validate(&widget(json!({"parts": [{}, {"name": "main"}]}))),
        &["spec.parts[1] duplicate"],
    );

    let mut value = json!({"inner": null, "parts": [{"size": null}], "other": null});
    bare(&spec).apply_defaults(&mut value);
    assert_eq!(
        value,
        json!({"inner": {"size": 3}, "parts": [{"name": "main"}], "other": null})
    );
}

#[test]
fn a_dropped_null_is_a_warning_and_a_defaulted_one_is_not() {
    let spec = mapping(json!({"a": {"type": "string"}, "b": {"type": "string", "default": "x"}}));
    let report = validator(spec).validate(&widget(json!({"a": null, "b": null})));
    assert_eq!(
        (report.outcome(), brief(report.warnings())),
        (Outcome::Valid, vec!["spec.a null".to_owned()])
    );
}

#[test]
fn a_rule_chooses_its_message_and_field() {
    let mut spec =
        mapping(json!({"limits": {"type": "object", "additionalProperties": {"type": "integer"}}}));
    spec["x-kubernetes-validations"] = json!([
        {"rule": "false", "messageExpression": "'has ' + string(size(self.limits))", "fieldPath": ".limits['a.b']"},
        {"rule": "false", "messageExpression": "string(self.limits.absent)", "message": "the fallback"},
    ]);
    let report = validator(spec).validate(&widget(json!({"limits": {"a.b": 1}})));
    assert_eq!(
        report.to_string(),
        "error: spec: the fallback\nerror: spec.limits[\"a.b\"]: has 1"
    );
}

#[test]
fn a_status_subresource_is_pruned_but_not_judged() {
    let root = mapping(json!({"status": mapping(json!({"ready": {"type": "boolean"}}))}));
    let object = |status: Value| json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "status": status});
    let apart = validator_of(&crd(root.clone(), json!({"subresources": {"status": {}}})));
    assert_errors(&apart.validate(&object(json!({"ready": 1}))), &[]);
    assert_errors(
        &apart.validate(&object(json!({"raedy": true}))),
        &["status.raedy unknown-field"],
    );
    assert_errors(
        &validator_of(&crd(root, json!({}))).validate(&object(json!({"ready": 1}))),
        &["status.ready type"],
    );
}

#[test]
fn the_scale_subresource_bounds_replicas() {
    let scale = json!({"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"});
    let root = mapping(json!({"spec": mapping(json!({"size": {"type": "integer"}}))}));
    let validator = validator_of(&crd(root, json!({"subresources": {"scale": scale}})));
    assert_errors(&validator.validate(&widget(json!({"size": 0}))), &[]);
    assert_errors(
        &validator.validate(&widget(json!({"size": -1}))),
        &["spec.size bounds"],
    );
}

#[test]
fn metadata_follows_kubernetes_rules() {
    let owner =
        json!({"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "1", "controller": true});
    let cases = [
        (
            json!({"generateName": "a-", "labels": {"a": null}, "creationTimestamp": null}),
            None,
        ),
        (
            json!({"name": "a", "ownerReferences": [owner, owner]}),
            None,
        ),
        (json!(null), Some("metadata.name required")),
        (json!({"name": "A"}), Some("metadata.name metadata")),
        (
            json!({"generateName": "a."}),
            Some("metadata.generateName metadata"),
        ),
        (
            json!({"name": "a", "namespace": "a.b"}),
            Some("metadata.namespace metadata"),
        ),
        (
            json!({"name": "a", "lables": {}}),
            Some("metadata.lables unknown-field"),
        ),
        (
            json!({"name": "a", "labels": {"a": 1}}),
            Some("metadata.labels.a type"),
        ),
        (
            json!({"name": "a", "labels": {"a": "b c"}}),
            Some("metadata.labels.a metadata"),
        ),
        (
            json!({"name": "a", "annotations": {"a": "x".repeat(256 << 10)}}),
            Some("metadata.annotations size"),
        ),
        (
            json!({"name": "a", "finalizers": [null]}),
            Some("metadata.finalizers[0] metadata"),
        ),
        (
            json!({"name": "a", "creationTimestamp": "2030-01-31t12:00:00z"}),
            Some("metadata.creationTimestamp format"),
        ),
    ];
    for (metadata, error) in cases {
        let mut object = widget(json!({}));
        object["metadata"] = metadata;
        assert_errors(
            &validator(mapping(json!({}))).validate(&object),
            error.as_slice(),
        );
    }
}

#[test]
fn an_embedded_resource_has_a_type_and_metadata() {
    let validator = validator(json!({"type": "object", "x-kubernetes-embedded-resource": true}));
    let part = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "Any:Name"}});
    assert_errors(&validator.validate(&widget(part)), &[]);
    let owner =
        json!({"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "1", "controller": true});
    let part =
        json!({"kind": "a b", "metadata": {"name": "a/b", "ownerReferences": [owner, owner]}});
    let expected = [
        "spec.apiVersion required",
        "spec.kind metadata",
        "spec.metadata.name metadata",
        "spec.metadata.ownerReferences[1].controller metadata",
    ];
    assert_errors(&validator.validate(&widget(part)), &expected);
}

#[test]
fn versions_must_be_served_and_may_be_deprecated() {
    let mut kind = kind(mapping(json!({})));
    let mut newer = kind.versions[0].clone();
    newer.name = "v2".to_owned();
    kind.versions.push(newer);
    kind.versions[0].deprecated = true;
    let judge = |kind| {
        Validator::from_iter([kind])
            .validate(&widget(json!({})))
            .to_string()
    };
    assert_eq!(
        judge(kind.clone()),
        "warning: apiVersion: example.com/v1 Widget is deprecated\n  help: use example.com/v2"
    );
    kind.versions[0].served = false;
    assert_eq!(
        judge(kind),
        "error: apiVersion: Widget is not served in example.com/v1\n  help: use example.com/v2"
    );
}

#[test]
fn a_later_kind_outranks_an_earlier_one_in_that_clone_only() {
    let first = validator(json!({"type": "string"}));
    let mut second = first.clone();
    second.add(kind(json!({"type": "integer"})));
    let object = widget(1.into());
    let outcome = std::thread::spawn(move || second.validate(&widget(1.into())).outcome())
        .join()
        .unwrap();
    assert_eq!(
        (first.validate(&object).outcome(), outcome),
        (Outcome::Invalid, Outcome::Valid)
    );
}

#[test]
fn what_is_no_object_is_invalid() {
    assert_errors(&Validator::default().validate(&json!([1])), &["type"]);
    assert_errors(
        &Validator::default().validate(&json!({"apiVersion": 1})),
        &["apiVersion type", "kind required"],
    );
}
