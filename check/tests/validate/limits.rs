//! Input that could cost more than it is worth.

use crdsmith_check::{Outcome, Report};
use serde_json::{Value, json};

use crate::{assert_errors, bare, validator, widget, with_rules};

fn nest(depth: usize, core: Value, wrap: impl Fn(Value) -> Value) -> Value {
    (0..depth).fold(core, |inner, _| wrap(inner))
}

fn list_of(items: Value) -> Value {
    Value::from_iter([("type", "array".into()), ("items", items)])
}

#[test]
fn nesting_is_walked_up_to_the_limit_and_refused_past_it() {
    let schema = nest(
        190,
        with_rules(json!({"type": "integer"}), &["self > 1"]),
        list_of,
    );
    let lists = |depth| nest(depth, 1.into(), |inner| Value::Array(vec![inner]));
    let validator = validator(schema);
    assert_eq!(
        validator.validate(&widget(lists(190))).errors()[0].message(),
        "failed rule: self > 1"
    );
    assert_errors(
        &validator.validate_update(&widget(lists(190)), &widget(lists(190))),
        &[],
    );
    assert_errors(&validator.validate(&widget(lists(200))), &["size"]);
}

#[test]
fn an_object_must_fit_in_a_request() {
    assert_errors(
        &validator(json!({"type": "string"})).validate(&widget("a".repeat(3 << 20).into())),
        &["size"],
    );
}

#[test]
fn defaults_cannot_multiply_without_end() {
    let schema = nest(30, json!({"type": "integer", "default": 1}), |items| {
        let mut list = list_of(items);
        list["default"] = vec![Value::Null; 10].into();
        list
    });
    let report = validator(schema).validate(&widget(Value::Null));
    assert_errors(&report, &["size"]);
}

#[test]
fn a_costly_rule_runs_out_of_budget() {
    let spec = with_rules(
        list_of(json!({"type": "integer"})),
        &["self.all(a, self.all(b, self.all(c, a + b + c >= 0)))"],
    );
    let report = validator(spec).validate(&widget((0..1000).collect()));
    assert!(report.to_string().contains("cost limit"), "{report}");
}

#[test]
fn a_long_key_is_not_copied_for_each_error_below_it() {
    let report = zeros_below_a_long_key(json!({"type": "string"}));
    assert_eq!(report.outcome(), Outcome::Invalid);
    assert!(report.errors().len() < 100);
}

fn zeros_below_a_long_key(item: Value) -> Report {
    let schema = json!({"type": "object", "additionalProperties": list_of(item)});
    bare(&schema).validate(&Value::from_iter([("k".repeat(1 << 20), vec![0; 100_000])]))
}

#[test]
fn a_long_key_is_not_copied_for_each_failed_rule_below_it() {
    let report = zeros_below_a_long_key(with_rules(json!({"type": "integer"}), &["self > 0"]));
    assert_eq!(report.outcome(), Outcome::Invalid);
    assert!(report.errors().len() < 100);
}

#[test]
fn a_long_key_is_not_copied_for_each_alternative_tried_below_it() {
    let either =
        |most: i32| json!({"type": "integer", "anyOf": [{"minimum": 5}, {"maximum": most}]});
    assert_eq!(zeros_below_a_long_key(either(1)).outcome(), Outcome::Valid);
    let refused = zeros_below_a_long_key(either(-1));
    assert_eq!(refused.outcome(), Outcome::Invalid);
    assert!(refused.errors().len() < 100);

    let report = validator(list_of(either(-1))).validate(&widget(json!([0])));
    assert!(
        report
            .to_string()
            .contains("(1) spec[0] must be at least 5"),
        "{report}"
    );
}

#[test]
fn spellings_are_sought_for_only_so_many_unknown_fields() {
    let fields = |prefix: &str, value: Value| {
        Value::from_iter((0..2000).map(|n| (format!("{prefix}{n}"), value.clone())))
    };
    let validator = validator(crate::mapping(fields("field", json!({"type": "string"}))));
    let object = widget(fields("feild", json!("x")));
    let report = validator.validate(&object);
    assert_eq!(report.errors().len(), 2000);
    let helps = || report.errors().iter().map(|error| error.help().unwrap());
    let suggestions = helps().filter(|help| help.starts_with("did you mean"));
    assert!((1..10).contains(&suggestions.count()));
    assert!(helps().any(|help| help.starts_with("the fields here are `field0`")));

    // A key that was not compared may be a piece of a secret.
    let hidden = validator.hiding_values_and_keys().validate(&object);
    assert!(hidden.to_string().matches("feild").count() < 10);
}
