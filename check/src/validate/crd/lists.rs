//! List types, the keys of map lists, and map types.

use std::collections::HashSet;

use crdsmith_schema_model::json::{entries, items, text};
use crdsmith_schema_model::spelling::field_help;
use serde_json::Value;

use super::demands::{MAX_SUGGESTED, one_of, refuse};
use super::walk::{LIST_TYPE, MAP_KEYS, MAP_TYPE, has};
use crate::validate::{Findings, Location};

pub(super) fn check(schema: &Value, at: Location<'_>, findings: &mut Findings) {
    let keywords = [
        (LIST_TYPE, "array", &["atomic", "set", "map"][..]),
        (MAP_TYPE, "object", &["atomic", "granular"]),
    ];
    for (keyword, of_type, choices) in keywords {
        if let Some(value) = schema.get(keyword) {
            one_of(value, choices, at.key(keyword), findings);
            if schema["type"] != of_type {
                refuse(
                    findings,
                    at.key(keyword),
                    format!("needs `type: {of_type}`"),
                );
            }
        }
    }
    if schema[LIST_TYPE] == "map" {
        check_map_list(schema, at, findings);
    } else if !items(&schema[MAP_KEYS]).is_empty() {
        refuse(
            findings,
            at.key(MAP_KEYS),
            format!("needs `{LIST_TYPE}: map`"),
        );
    }
}

fn check_map_list(list: &Value, at: Location<'_>, findings: &mut Findings) {
    let (keys, keys_at) = (items(&list[MAP_KEYS]), at.key(MAP_KEYS));
    if keys.is_empty() {
        findings
            .missing(keys_at)
            .set_help("name the fields that tell the items apart");
    }
    if list["items"]["type"] != "object" {
        refuse(
            findings,
            at.key("items").key("type"),
            "must be `object` in a map list",
        );
        return;
    }
    let (properties, mut seen) = (&list["items"]["properties"], HashSet::new());
    for (index, key) in keys.iter().map(text).enumerate() {
        let at = keys_at.index(index);
        if !seen.insert(key) {
            refuse(findings, at, "is listed twice");
        } else if !has(properties, key) {
            let names = entries(properties).map(|(name, _)| name.as_str());
            refuse(findings, at, "must be a field of the items").help =
                field_help(key, names.take(MAX_SUGGESTED));
        } else if matches!(text(&properties[key]["type"]), "array" | "object") {
            refuse(findings, at, "must name a string, a number or a boolean");
        }
    }
}

/// The items of a set are compared, and so replaced, as a whole.
pub(super) fn check_set_items(list: &Value, at: Location<'_>, findings: &mut Findings) {
    let item = &list["items"];
    let keyword = match text(&item["type"]) {
        "object" if item[MAP_TYPE] != "atomic" => MAP_TYPE,
        "array" if has(item, LIST_TYPE) && item[LIST_TYPE] != "atomic" => LIST_TYPE,
        _ => return,
    };
    if list[LIST_TYPE] == "set" {
        refuse(
            findings,
            at.key("items").key(keyword),
            "must be `atomic` for the items of a set",
        );
    }
}

/// What tells the items of a set or a map list apart is never null or missing.
pub(super) fn check_identities(list: &Value, at: Location<'_>, findings: &mut Findings) {
    let (item, at) = (&list["items"], at.key("items"));
    if matches!(text(&list[LIST_TYPE]), "set" | "map") && has(item, "nullable") {
        refuse(
            findings,
            at.key("nullable"),
            "cannot be true for the items of a set or a map list",
        );
    }
    if list[LIST_TYPE] != "map" {
        return;
    }
    let required: HashSet<_> = items(&item["required"]).iter().map(text).collect();
    let properties = at.key("properties");
    for key in items(&list[MAP_KEYS]).iter().map(text) {
        let (Some(field), at) = (item["properties"].get(key), properties.key(key)) else {
            continue;
        };
        if !required.contains(key) && !has(field, "default") {
            refuse(
                findings,
                at,
                "is a key of the list, so it must be required or have a default",
            );
        }
        if has(field, "nullable") {
            refuse(
                findings,
                at.key("nullable"),
                "cannot be true for a key of the list",
            );
        }
    }
}
