//! Which text may hold a Secret's values. When in doubt, it does.

use crdsmith_schema::{Document, FieldPath};
use serde_json::Value;

/// Whether the text has the word `Secret` in any case, other than as a key, or has a Secret's own field.
pub(super) fn is_mentioned(text: &str) -> bool {
    let words = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric());
    words.into_iter().any(|piece| {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        word == "stringData" || word == "SecretList" || (word.eq_ignore_ascii_case("secret") && !piece.ends_with(':'))
    })
}

/// For text that does not parse. A stray `---`, as in an unindented key, cuts a Secret's values off from its kind.
pub(super) fn may_be_in_text(text: &str, file_mentions_one: impl Fn() -> bool) -> bool {
    is_mentioned(text) || (!text.lines().any(|line| line.starts_with("kind:")) && file_mentions_one())
}

pub(super) fn may_be_in_document(document: &Document, file_mentions_one: impl Fn() -> bool) -> bool {
    let object = &document.value;
    // Two objects with no `---` between them become one, of the second's kind.
    let is_garbled = !object["kind"].is_string() || document.duplicate_keys().contains(&FieldPath::from_iter(["kind"]));
    let has_data = object.get("stringData").or(object.get("data")).is_some();
    (has_data && object["kind"] != "ConfigMap") || holds_one(object) || (is_garbled && file_mentions_one())
}

fn holds_one(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.iter().any(|(name, field)| {
            let is_secret = name == "kind" && field.as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("secret"));
            // A reference to a Secret has its kind too, but none of these.
            let own_fields = ["data", "stringData", "metadata", "apiVersion"];
            (is_secret && own_fields.into_iter().any(|key| fields.contains_key(key))) || holds_one(field)
        }),
        Value::Array(items) => items.iter().any(holds_one),
        _ => false,
    }
}
