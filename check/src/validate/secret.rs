//! The keys of a Secret. One slip, such as a missing space or a lost indentation, makes a key of a secret value.

use std::sync::LazyLock;

use crdsmith_schema::{Definitions, FieldPath, Schema};
use serde_json::{Value, json};

use super::findings::Findings;
use super::place::{Holes, Place};
use super::report::{Cause, Report};
use super::{metadata, typed};

const LONGEST_KEY: usize = 253;
const HELP: &str =
    "put a space after each colon, quote a value that holds a comma, and check the indentation";

/// Only the names of the fields, so that they can be checked where no schema is at hand.
static FIELDS: LazyLock<Schema> = LazyLock::new(|| {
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

/// The keys of a Secret that may be a piece of a value, each as an error that does not show it. They are its unknown
/// fields, and the keys of its data that are invalid or have no value. The values at `unknown` are still references.
pub fn check_secret_keys(secret: &Value, unknown: &[FieldPath]) -> Report {
    let mut findings = Findings::new(false);
    findings.show_unknown_keys = false;
    let holes = Holes::new(secret, unknown, &mut findings);
    typed::check(
        secret,
        &FIELDS,
        &Definitions::default(),
        Place::root(&holes),
        &mut findings,
    );
    check_data_keys(secret, Place::root(&holes), &mut findings);
    let Report {
        mut errors,
        warnings,
        ..
    } = findings.into_report();
    errors.extend(warnings);
    Report {
        errors,
        ..Report::default()
    }
}

pub(super) fn check_data_keys(secret: &Value, root: Place<'_>, findings: &mut Findings) {
    for field in ["data", "stringData"] {
        let data = root.key(field);
        for (key, value) in secret[field].as_object().into_iter().flatten() {
            let at = data.key(key);
            if !is_valid_key(key) {
                let message = format!(
                    "is not a valid key: must be at most {LONGEST_KEY} letters, digits, `-`, `_` and `.`, and neither be \
                     `.` nor start with `..`"
                );
                findings.error(Cause::Pattern, at, message).help(HELP);
                findings.hide_key(at);
            } else if value.is_null() && !at.is_hole() {
                findings
                    .warning(Cause::Null, at, "has no value, not even `\"\"`")
                    .help(HELP);
                findings.hide_key(at);
            }
        }
    }
}

fn is_valid_key(key: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
    (1..=LONGEST_KEY).contains(&key.len())
        && key.bytes().all(is_allowed)
        && key != "."
        && !key.starts_with("..")
}
