//! Which text may hold a Secret's values. When in doubt, it does.

use crdsmith_repository::{Origin, Place};
use crdsmith_schema::{Document, holds_secret, is_secret_kind};

/// Whether the text has the word `Secret` in any case, other than as a key, or has a Secret's own
/// field.
pub(crate) fn is_mentioned(text: &str) -> bool {
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    text.split_inclusive(is_separator).any(|piece| {
        let word = piece.trim_end_matches(is_separator);
        matches!(word, "stringData" | "SecretList")
            || (is_secret_kind(word) && !piece.ends_with(':'))
    })
}

pub(crate) fn may_be_on_line(place: &Place, origin: &dyn Origin) -> bool {
    let line = place.line();
    is_mentioned(line) || line.contains("secretGenerator") || origin.shares_line(place)
}

pub(crate) fn may_be_in_document(
    document: &Document,
    file_mentions_one: impl Fn() -> bool,
) -> bool {
    let object = &document.value;
    // A stray `---` cuts a Secret's values off from its kind, and a missing one gives them the kind
    // of the next object.
    let is_garbled = !(object["kind"].is_string() && object["apiVersion"].is_string())
        || document.run_together().is_some();
    let has_data = object.get("stringData").or(object.get("data")).is_some();
    (has_data && object["kind"] != "ConfigMap")
        || holds_secret(object)
        || (is_garbled && file_mentions_one())
}
