//! The keys of a Secret, which a slip can turn into a piece of a value.

use std::sync::LazyLock;

use crdsmith_schema_model::json::entries;
use crdsmith_schema_model::{FieldPath, Schema, TextFormat, is_secret_kind};
use serde_json::{Value, json};

use super::formats::is_config_key;
use crate::validate::validator::Request;
use crate::validate::{Cause, Findings, Location, Report, Unresolved, decode, metadata};

const SECRET_KEY_HELP: &str =
    "put a space after each colon, quote a value that holds a comma, and check the indentation";

pub(super) fn check(request: Request<'_>, findings: &mut Findings) {
    if request.kind.group.is_empty() && is_secret_kind(&request.kind.name) {
        check_data_keys(request.object, request.root, findings);
    }
}

/// Only the names of a Secret's fields, so that they can be checked where no schema is at hand.
static SECRET_FIELDS: LazyLock<Schema> = LazyLock::new(|| {
    let mut secret = any_values([
        "apiVersion",
        "data",
        "immutable",
        "kind",
        "stringData",
        "type",
    ]);
    let metadata = any_values(metadata::OBJECT_META.properties.keys().map(String::as_str));
    secret["properties"]["metadata"] = metadata;
    Schema::from_json(&secret).unwrap_or_default()
});

fn any_values<'a>(fields: impl IntoIterator<Item = &'a str>) -> Value {
    let any = json!({"x-kubernetes-preserve-unknown-fields": true});
    let properties: Value = fields.into_iter().map(|name| (name, any.clone())).collect();
    json!({"type": "object", "properties": properties})
}

/// Finds the keys of a Secret that may be a piece of a value, and gives each as an error that does
/// not show it.
///
/// One slip, such as a missing space or a lost indentation, turns a secret value into a key. The
/// suspects are the Secret's unknown fields, and the keys of its data that are invalid or have no
/// value. It needs no schema. The values at `unknown` are still references.
pub fn check_secret_keys(secret: &Value, unknown: &[FieldPath]) -> Report {
    let mut findings = Findings::new(false);
    findings.show_unknown_keys = false;
    let unresolved = Unresolved::new(secret, unknown, &mut findings);
    let root = Location::root(&unresolved);
    decode::check(secret, &SECRET_FIELDS, root, &mut findings);
    check_data_keys(secret, root, &mut findings);
    let mut report = findings.into_report();
    report.errors.append(&mut report.warnings);
    report.unchecked.clear();
    report
}

fn check_data_keys(secret: &Value, root: Location<'_>, findings: &mut Findings) {
    for field in ["data", "stringData"] {
        let data = root.key(field);
        for (key, value) in entries(&secret[field]) {
            let at = data.key(key);
            let finding = if !is_config_key(key) {
                let message = format!("is not a valid key: must be {}", TextFormat::ConfigKey);
                findings.error(Cause::Pattern, at, message)
            } else if value.is_null() && !at.is_unresolved() {
                findings.warning(Cause::Null, at, "has no value, not even `\"\"`")
            } else {
                continue;
            };
            finding.set_help(SECRET_KEY_HELP);
            findings.hide_key(at);
        }
    }
}
