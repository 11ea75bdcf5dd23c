//! Objects in which some values are still references.

use crdsmith_check::{Outcome, Report};
use crdsmith_schema::{FieldPath, Step};
use serde_json::{Value, json};

use crate::{assert_errors, brief, map_list, mapping, validator, widget, with_rules};

fn path(dotted: &str) -> FieldPath {
    dotted
        .split('.')
        .map(|step| step.parse().map_or_else(|_| step.into(), Step::Index))
        .collect()
}

fn partial(spec: &Value, value: Value, unknown: &[&str]) -> Report {
    validator(spec.clone()).validate_partial(
        &widget(value),
        &unknown.iter().copied().map(path).collect::<Vec<_>>(),
    )
}

#[test]
fn a_reference_counts_as_present_and_is_reported() {
    let mut spec = mapping(json!({"port": {"type": "integer", "minimum": 1, "default": 0}}));
    spec["required"] = json!(["port"]);
    let report = partial(&spec, json!({"port": null}), &["spec.port"]);
    assert_eq!(
        (report.outcome(), report.warnings()),
        (Outcome::Unchecked, &[][..])
    );
    assert_eq!(brief(report.unchecked()), ["spec.port reference"]);
    assert_errors(
        &partial(&spec, json!({"prot": null}), &["spec.prot"]),
        &["spec.port bounds", "spec.prot unknown-field"],
    );
}

#[test]
fn only_the_rules_that_depend_on_a_reference_are_left_aside() {
    let fields = json!({"min": {"type": "integer"}, "on": {"type": "boolean"}, "any": {"x-kubernetes-int-or-string": true}, "size": {"type": "integer"}});
    let holes = ["spec.min", "spec.on", "spec.any"];
    let errors = |rule| {
        let value = json!({"min": null, "on": null, "any": null, "size": 1});
        partial(&with_rules(mapping(fields.clone()), &[rule]), value, &holes)
            .errors()
            .len()
    };
    for rule in [
        "self.min < self.size",
        "self.min == 5",
        "self.on",
        "!self.on",
        "self.any == 'a'",
        "has(self.min)",
    ] {
        assert_eq!(errors(rule), 0, "{rule}");
    }
    for rule in [
        "self.size > 1",
        "self.min > 0 && self.size > 1",
        "self.size / 0 == 1",
    ] {
        assert_eq!(errors(rule), 1, "{rule}");
    }
}

#[test]
fn a_rule_over_a_list_still_sees_the_items_that_are_known() {
    let spec = with_rules(
        map_list(json!({"type": "integer"})),
        &["self.all(part, part.size > 0)"],
    );
    let parts = |size: i32| json!([{"name": "a", "size": null}, {"name": "b", "size": size}]);
    assert_errors(&partial(&spec, parts(1), &["spec.0.size"]), &[]);
    assert_errors(&partial(&spec, parts(0), &["spec.0.size"]), &["spec rule"]);
}

#[test]
fn uniqueness_is_judged_among_the_known_keys() {
    let parts = json!([{"name": null}, {"name": null}, null, null, {"name": "a", "size": null}, {"name": "a"}]);
    let holes = [
        "spec.0.name",
        "spec.1.name",
        "spec.2",
        "spec.3",
        "spec.4.size",
    ];
    assert_errors(
        &partial(&map_list(json!({"type": "integer"})), parts, &holes),
        &["spec[5] duplicate"],
    );
}

#[test]
fn alternatives_fail_only_when_no_value_could_save_them() {
    let mut spec = mapping(json!({"mode": {"type": "string"}, "size": {"type": "integer"}}));
    let alternative =
        |mode: &str| json!({"properties": {"mode": {"enum": [mode]}, "size": {"minimum": 1}}});
    (spec["oneOf"], spec["not"]) = (
        json!([alternative("a"), alternative("b")]),
        alternative("c"),
    );
    assert_errors(
        &partial(&spec, json!({"mode": null, "size": 1}), &["spec.mode"]),
        &[],
    );
    assert_errors(
        &partial(&spec, json!({"mode": null, "size": 0}), &["spec.mode"]),
        &["spec alternatives"],
    );
}

#[test]
fn metadata_and_the_kind_may_be_references() {
    let mut kind = crate::kind(mapping(json!({})));
    let rules = with_rules(json!({}), &["self.metadata.name == 'a'"]);
    kind.versions[0].schema.rules = crdsmith_schema::Schema::from_json(&rules).unwrap().rules;
    let validator = crdsmith_check::Validator::from_iter([kind]);
    for hole in [
        "metadata",
        "metadata.name",
        "metadata.namespace",
        "metadata.labels.a",
        "metadata.finalizers.0",
        "kind",
    ] {
        let mut object = widget(json!({}));
        object["metadata"] =
            json!({"name": "a", "namespace": "a", "labels": {"a": "a"}, "finalizers": ["a/a"]});
        *object
            .pointer_mut(&format!("/{}", hole.replace('.', "/")))
            .unwrap() = Value::Null;
        let report = validator.validate_partial(&object, &[path(hole)]);
        assert_eq!(report.outcome(), Outcome::Unchecked, "{hole}: {report}");
    }
}
