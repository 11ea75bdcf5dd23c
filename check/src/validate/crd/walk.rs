//! The ways from a decoded schema to those inside it.

use crdsmith_schema_model::json::{entries, items};
use serde_json::Value;

use crate::validate::Location;

pub(super) const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub(super) const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub(super) const LIST_TYPE: &str = "x-kubernetes-list-type";
pub(super) const MAP_KEYS: &str = "x-kubernetes-list-map-keys";
pub(super) const MAP_TYPE: &str = "x-kubernetes-map-type";
pub(super) const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";
pub(super) const RULES: &str = "x-kubernetes-validations";

/// How a schema holds that of a value inside its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link<'a> {
    Property(&'a str),
    Items,
    MapValues,
}

pub(super) fn has(schema: &Value, keyword: &str) -> bool {
    schema.get(keyword).is_some()
}

pub(super) fn each_child<'a>(
    schema: &'a Value,
    at: Location<'_>,
    mut visit: impl FnMut(Link<'a>, &'a Value, Location<'_>),
) {
    for (name, property) in entries(&schema["properties"]) {
        visit(
            Link::Property(name),
            property,
            at.key("properties").key(name),
        );
    }
    for (link, keyword) in [
        (Link::Items, "items"),
        (Link::MapValues, "additionalProperties"),
    ] {
        if schema[keyword].is_object() {
            visit(link, &schema[keyword], at.key(keyword));
        }
    }
}

/// Calls `visit` on the schemas in `allOf`, `anyOf`, `oneOf` and `not`, with that keyword.
pub(super) fn each_alternative<'a>(
    schema: &'a Value,
    at: Location<'_>,
    mut visit: impl FnMut(&str, &'a Value, Location<'_>),
) {
    for keyword in ["allOf", "anyOf", "oneOf"] {
        for (index, alternative) in items(&schema[keyword]).iter().enumerate() {
            visit(keyword, alternative, at.key(keyword).index(index));
        }
    }
    if let Some(forbidden) = schema.get("not") {
        visit("not", forbidden, at.key("not"));
    }
}

/// Calls `visit` on a schema and on all that are inside it, alternatives too.
pub(super) fn each_schema<'a>(
    schema: &'a Value,
    at: Location<'_>,
    visit: &mut dyn FnMut(&'a Value, Location<'_>),
) {
    visit(schema, at);
    each_child(schema, at, |_, child, at| each_schema(child, at, visit));
    each_alternative(schema, at, |_, alternative, at| {
        each_schema(alternative, at, visit)
    });
}
