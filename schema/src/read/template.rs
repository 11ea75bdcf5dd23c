//! Finds Helm's actions in a CRD that is valid YAML, because they stand in quotes or in comments.
//!
//! Schemas are not searched: their descriptions, defaults and patterns rightly hold `{{`.

use serde_json::Value;

use crate::FieldPath;
use crate::json::entries;

/// What tells an action from the other uses of braces that an annotation may have.
const HELM_WORDS: [&str; 5] = [".Values", ".Release", ".Chart", "include \"", "template \""];

/// No line of a schema's text is indented as little as this.
const SCHEMA_COLUMN: usize = 6;

/// The path of the first action. It is empty for one in a comment.
pub(super) fn find_action(crd: &Value, text: &str) -> Option<FieldPath> {
    let metadata = FieldPath::from_iter(["metadata"]);
    for (key, value) in entries(&crd["metadata"]) {
        if key != "annotations" && holds_braces(value) {
            return Some(metadata.join(key.as_str()));
        }
    }
    for (key, value) in entries(&crd["metadata"]["annotations"]) {
        let value = value.as_str().unwrap_or_default();
        // kubectl keeps the whole CRD in an annotation.
        if !key.ends_with("/last-applied-configuration")
            && value.contains("{{")
            && HELM_WORDS.iter().any(|word| value.contains(word))
        {
            return Some(metadata.join("annotations").join(key.as_str()));
        }
    }
    for (key, value) in entries(&crd["spec"]) {
        if key != "versions" && holds_braces(value) {
            return Some(FieldPath::from_iter(["spec", key]));
        }
    }
    let has_comment = text.contains("{{-") && text.lines().any(is_comment_with_action);
    has_comment.then(FieldPath::default)
}

fn holds_braces(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains("{{"),
        Value::Array(items) => items.iter().any(holds_braces),
        Value::Object(fields) => fields.values().any(holds_braces),
        _ => false,
    }
}

fn is_comment_with_action(line: &str) -> bool {
    let comment = line.trim_start();
    line.len() - comment.len() < SCHEMA_COLUMN && comment.starts_with('#') && line.contains("{{-")
}
