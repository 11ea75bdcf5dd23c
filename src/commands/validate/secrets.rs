//! Which text may hold a Secret's values. When in doubt, it does.

use crdsmith_check::__private::holds_secret;
use crdsmith_schema::Document;

/// Whether the text has the word `Secret` in any case, other than as a key, or has a Secret's own field.
pub(super) fn is_mentioned(text: &str) -> bool {
    let words = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric());
    words.into_iter().any(|piece| {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        word == "stringData"
            || word == "SecretList"
            || (word.eq_ignore_ascii_case("secret") && !piece.ends_with(':'))
    })
}

pub(super) fn may_be_in_document(
    document: &Document,
    file_mentions_one: impl Fn() -> bool,
) -> bool {
    let object = &document.value;
    // A stray `---` cuts a Secret's values off from its kind, and a missing one gives them the kind of the next object.
    let is_garbled = !(object["kind"].is_string() && object["apiVersion"].is_string())
        || document.run_together().is_some();
    let has_data = object.get("stringData").or(object.get("data")).is_some();
    (has_data && object["kind"] != "ConfigMap")
        || holds_secret(object)
        || (is_garbled && file_mentions_one())
}
