//! Values stay out of messages when they may be secret.

use serde_json::{Value, json};

use crate::{bare, mapping, validator, widget};

/// A schema in which every field refuses `hunter2`, each in another way.
fn strict() -> (Value, Value) {
    let rule = json!({"rule": "false", "messageExpression": "'not ' + self"});
    let fields = json!({
        "choice": {"type": "string", "enum": ["Hunter22"]},
        "either": {"type": "string", "anyOf": [{"pattern": "^a"}, {"format": "date"}]},
        "format": {"type": "string", "format": "byte"},
        "not": {"type": "string", "not": {"enum": ["hunter2"]}},
        "pattern": {"type": "string", "pattern": "^a"},
        "rule": {"type": "string", "x-kubernetes-validations": [rule]},
    });
    let value = fields
        .as_object()
        .unwrap()
        .keys()
        .map(|name| (name.clone(), "hunter2"))
        .collect();
    (mapping(fields), value)
}

#[test]
fn values_are_shown_unless_the_caller_hides_them() {
    let (schema, value) = strict();
    let shown = bare(&schema).validate(&value);
    assert!(
        shown
            .errors()
            .iter()
            .all(|error| error.to_string().contains("hunter2")),
        "{shown}"
    );
    for hidden in [
        bare(&schema).hiding_values().validate(&value),
        validator(schema).hiding_values().validate(&widget(value)),
    ] {
        let text = hidden.to_string();
        assert_eq!(hidden.errors().len(), 6);
        assert!(
            !text.contains("hunter2") && !text.contains("did you mean"),
            "{text}"
        );
    }
}

#[test]
fn an_embedded_secret_hides_all_values() {
    let (schema, value) = strict();
    let spec = json!({"type": "object", "x-kubernetes-embedded-resource": true, "properties": {"stringData": schema}});
    let report = validator(spec).validate(&widget(
        json!({"apiVersion": "v1", "kind": "Secret", "stringData": value}),
    ));
    assert_eq!(report.errors().len(), 6);
    assert!(!report.to_string().contains("hunter2"), "{report}");
}

#[test]
fn a_report_cannot_act_on_a_terminal() {
    let report = bare(&mapping(json!({}))).validate(&json!({"\u{1b}[2J": 1}));
    assert!(!report.to_string().contains('\u{1b}'));
}
