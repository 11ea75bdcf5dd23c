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
