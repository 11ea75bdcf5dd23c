//! Tells copies of a CRD from rivals. Copies may differ in whatever cannot change a verdict.

use crdsmith_schema::{Kind, Schema, Version};
use serde_json::Value;

const RULES: &str = "x-kubernetes-validations";

/// Whether they have the same versions, and judge the objects of each alike.
pub(super) fn are_copies(a: &Kind, b: &Kind) -> bool {
    let mut versions = a.versions.iter();
    a.is(&b.group, &b.name)
        && a.versions.len() == b.versions.len()
        && versions.all(|version| judge_alike(a, b, &version.name))
}

/// Whether they give the same verdict on each object of this version. Where the rules of one are
/// withheld, those of the other do not count.
pub(super) fn judge_alike(a: &Kind, b: &Kind, version: &str) -> bool {
    let served = |version: &&Version| version.served;
    let with_rules = !a.text_withheld && !b.text_withheld;
    match [a, b].map(|kind| kind.version(version).filter(served)) {
        [None, None] => true,
        [Some(x), Some(y)] => {
            (a.namespaced, a.built_in) == (b.namespaced, b.built_in)
                && (x.deprecated, x.status_subresource) == (y.deprecated, y.status_subresource)
                && x.scale == y.scale
                && a.definitions == b.definitions
                && (x.schema == y.schema
                    || demands(&x.schema, with_rules) == demands(&y.schema, with_rules))
        }
        _ => false,
    }
}

/// What a schema asks of a value, in one spelling.
fn demands(schema: &Schema, with_rules: bool) -> Value {
    let mut json = schema.to_json();
    reduce(&mut json, with_rules);
    json
}

fn reduce(schema: &mut Value, with_rules: bool) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    keywords.retain(|keyword, value| match keyword.as_str() {
        "description" | "title" | "example" | "externalDocs" | "$schema" | "id" => false,
        "x-kubernetes-map-type" => false,
        "x-kubernetes-list-type" => value != "atomic",
        RULES => with_rules,
        _ => keyword.starts_with("x-kubernetes-") || !keyword.starts_with("x-"),
    });
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                for property in properties.values_mut() {
                    reduce(property, with_rules);
                }
            }
            ("items" | "additionalProperties" | "not", inner) => reduce(inner, with_rules),
            ("allOf" | "anyOf" | "oneOf", Value::Array(choices)) => {
                for choice in choices.iter_mut() {
                    reduce(choice, with_rules);
                }
                choices.sort_by_cached_key(Value::to_string);
            }
            (RULES, Value::Array(rules)) => {
                for rule in rules.iter_mut().filter_map(Value::as_object_mut) {
                    rule.retain(|key, _| key == "rule" || key == "optionalOldSelf");
                }
                make_set(rules);
            }
            ("enum" | "required" | "x-kubernetes-list-map-keys", Value::Array(items)) => {
                make_set(items);
            }
            _ => {}
        }
    }
}

fn make_set(items: &mut Vec<Value>) {
    items.sort_by_cached_key(Value::to_string);
    items.dedup();
}
