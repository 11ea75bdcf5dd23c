//! The docs of a shared type are true at each of its paths.

use serde_json::{Value, json};

use crate::support::*;

/// The module and the factories for a `limit` under each of these fields, described so.
fn generate_limits(descriptions: &[(&str, Option<&str>)]) -> [String; 2] {
    let mut fields = json!({});
    for (field, description) in descriptions {
        let mut limit = json!({"type": "string"});
        if let Some(description) = description {
            limit["description"] = Value::from(*description);
        }
        fields[field] = object(json!({"limit": limit}));
    }
    let files = generate(lamp(object(fields))).files;
    assert_holds(&files["example_com/v1/mod.rs"], &["pub struct Quota "]);
    ["mod", "factories"].map(|file| files[&format!("example_com/v1/{file}.rs")].clone())
}

#[test]
fn descriptions_that_differ_follow_their_paths() {
    let [module, factories] = generate_limits(&[
        ("timeQuota", Some("In seconds.")),
        ("diskQuota", Some("In bytes.")),
    ]);
    let expected = [
        "/// At `Lamp.spec.diskQuota`: In bytes.",
        "/// At `Lamp.spec.timeQuota`: In seconds.",
    ];
    assert_holds(&module, &expected);
    assert_holds(&factories, &["Its description depends on the path."]);
    assert!(!factories.contains("In bytes") && !factories.contains("In seconds"));
}

#[test]
fn whole_sentences_that_all_begin_with_are_said_once() {
    let [module, factories] = generate_limits(&[
        ("timeQuota", Some("The most. A unit, e.g. seconds.")),
        ("diskQuota", Some("The most. A unit, e.g. größe.")),
    ]);
    let expected = ["/// The most.\n", "timeQuota`: A unit, e.g. seconds."];
    assert_holds(&module, &expected);
    assert_holds(&factories, &["The most."]);
}

#[test]
fn other_line_breaks_are_no_difference() {
    let [module, _] = generate_limits(&[
        ("timeQuota", Some("The\nmost.")),
        ("diskQuota", Some("The most.")),
    ]);
    assert_holds(&module, &["/// The most.\n"]);
    assert!(!module.contains("At `"));
}

#[test]
fn one_path_does_not_speak_for_a_silent_one() {
    let descriptions = [("timeQuota", Some("In seconds.")), ("diskQuota", None)];
    for file in generate_limits(&descriptions) {
        assert_holds(&file, &["At `Lamp.spec.timeQuota`: In seconds."]);
    }
}

#[test]
fn a_type_keeps_only_what_all_its_paths_say() {
    let quota = |description: &str| {
        let mut quota = object(json!({"limit": {"type": "string"}}));
        quota["description"] = json!(description);
        quota
    };
    let mode =
        |description: &str| json!({"type": "string", "enum": ["a"], "description": description});
    let fields = json!({
        "timeQuota": quota("A bound. Of time."),
        "diskQuota": quota("A bound. Of disk."),
        "dayColour": mode("By day."),
        "nightColour": mode("By night."),
    });
    let module = &generate(lamp(object(fields))).files["example_com/v1/mod.rs"];
    assert_holds(module, &["pub enum Colour ", "\n/// A bound.\n"]);
    for own in ["Of time.", "Of disk.", "By day.", "By night."] {
        assert_eq!(module.matches(own).count(), 1, "{own} in {module}");
    }
}

#[test]
fn a_setter_has_a_whole_sentence() {
    let text = Some("The most (e.g. ten)\n\nIt is rounded.");
    let [_, factories] = generate_limits(&[("timeQuota", text), ("diskQuota", text)]);
    assert_holds(&factories, &["/// The most (e.g. ten).\n"]);
}
