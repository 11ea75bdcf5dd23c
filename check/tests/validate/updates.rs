//! Transition rules and ratcheting.

use crdsmith_check::{Outcome, Report, StoredObjects};
use serde_json::{Value, json};

use crate::{assert_errors, brief, map_list, mapping, validator, widget, with_rules};

fn update(spec: &Value, old: Value, new: Value) -> Report {
    validator(spec.clone()).validate_update(&widget(new), &widget(old))
}

#[test]
fn a_transition_rule_needs_both_values() {
    let spec =
        mapping(json!({"size": with_rules(json!({"type": "integer"}), &["self >= oldSelf"])}));
    assert_errors(
        &update(&spec, json!({"size": 2}), json!({"size": 1})),
        &["spec.size rule"],
    );
    assert_errors(&update(&spec, json!({}), json!({"size": 1})), &[]);
    assert_errors(&validator(spec).validate(&widget(json!({"size": 1}))), &[]);
}

#[test]
fn an_optional_old_value_lets_the_rule_run_on_a_create() {
    let rule = json!({"rule": "oldSelf.hasValue() || self == 1", "optionalOldSelf": true});
    let spec = json!({"type": "integer", "x-kubernetes-validations": [rule]});
    assert_errors(&update(&spec, json!(1), json!(2)), &[]);
    assert_errors(&validator(spec).validate(&widget(json!(2))), &["spec rule"]);
}

#[test]
fn errors_in_unchanged_values_become_warnings() {
    let size = with_rules(json!({"type": "integer", "maximum": 5}), &["self < 7"]);
    let spec = mapping(json!({"a": size, "b": size}));
    let report = update(&spec, json!({"a": 9, "b": 9}), json!({"a": 9, "b": 8}));
    assert_errors(&report, &["spec.b bounds", "spec.b rule"]);
    assert_eq!(brief(report.warnings()), ["spec.a bounds", "spec.a rule"]);
}

#[test]
fn map_lists_pair_by_key_and_other_lists_as_a_whole() {
    let size = json!({"type": "integer", "maximum": 5});
    let (bad, good) = (json!({"name": "a", "size": 9}), json!({"name": "b"}));
    assert_errors(
        &update(&map_list(size.clone()), json!([bad]), json!([good, bad])),
        &[],
    );
    let plain = json!({"type": "array", "items": size});
    assert_errors(&update(&plain, json!([9]), json!([9])), &[]);
    assert_errors(
        &update(&plain, json!([9]), json!([9, 1])),
        &["spec[0] bounds"],
    );
}

#[test]
fn some_errors_are_never_forgiven() {
    let integer = json!({"type": "integer"});
    assert_errors(
        &update(
            &with_rules(integer.clone(), &["self > oldSelf"]),
            json!(1),
            json!(1),
        ),
        &["spec rule"],
    );
    assert_errors(
        &update(&with_rules(integer, &["1 / self == 1"]), json!(0), json!(0)),
        &["spec rule"],
    );
    let open =
        json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "required": ["a"]});
    assert_errors(
        &update(&open, json!({"b": 1}), json!({"b": 1})),
        &["spec.a required"],
    );
}

#[test]
fn one_stored_duplicate_excuses_all() {
    let set =
        json!({"type": "array", "items": {"type": "integer"}, "x-kubernetes-list-type": "set"});
    assert_errors(&update(&set, json!([1, 1]), json!([2, 2])), &[]);
    assert_errors(
        &update(&set, json!([1]), json!([2, 2])),
        &["spec[1] duplicate"],
    );
}

#[test]
fn a_rule_cannot_read_a_forgiven_value_of_the_wrong_type() {
    let spec = with_rules(
        mapping(json!({"port": {"x-kubernetes-int-or-string": true}})),
        &["self.port != 0"],
    );
    assert_errors(
        &update(&spec, json!({"port": "a"}), json!({"port": 1})),
        &[],
    );
    assert_errors(
        &update(&spec, json!({"port": true}), json!({"port": true})),
        &["spec rule"],
    );
}

#[test]
fn objects_pair_with_stored_ones_by_namespace_and_name() {
    let validator = validator(with_rules(json!({"type": "integer"}), &["self >= oldSelf"]));
    let object = |namespace: &str, size: u8| {
        let mut object = widget(size.into());
        object["metadata"]["namespace"] = namespace.into();
        object
    };
    // The manifest shrinks the first stored object, and no other.
    for (namespaces, default, own, expected) in [
        (&["p", "q"][..], None, "p", Outcome::Invalid),
        (&["p", "q"], None, "q", Outcome::Valid),
        (&["p", "q"], None, "r", Outcome::Valid),
        (&["p", "q"], None, "", Outcome::Unchecked),
        (&["p", "q"], Some("p"), "", Outcome::Invalid),
        (&["p", "q"], Some("p"), "q", Outcome::Valid),
        (&["default", "q"], None, "", Outcome::Invalid),
        (&["p"], None, "", Outcome::Invalid),
        (&[""], None, "r", Outcome::Invalid),
    ] {
        let mut stored = StoredObjects::new(default);
        for (namespace, size) in namespaces.iter().zip([3, 1]) {
            stored.add(object(namespace, size)).unwrap();
        }
        let report = validator.validate_against(&object(own, 2), &stored);
        assert_eq!(
            report.outcome(),
            expected,
            "{namespaces:?} {default:?} {own}"
        );
    }
    assert!(StoredObjects::default().add(json!({"kind": "A"})).is_err());
}
