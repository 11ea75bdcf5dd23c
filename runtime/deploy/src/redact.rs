//! Keeps secret values out of text that others wrote: the server, controllers, events and users' steps.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use crdsmith_check::Verdict;
use crdsmith_schema::FieldPath;
use serde_json::Value;

use super::{lock, value_at};

const MASK: &str = "(secret)";
/// A shorter value is hidden only where it is a whole word, or no message would be left to read.
const PREFIX: usize = 4;

/// The secret values that a run has met, in each spelling, by their first bytes.
#[derive(Default)]
pub(crate) struct Redactor(Mutex<HashMap<Vec<u8>, HashSet<String>>>);

impl Redactor {
    pub(crate) fn learn_at(&self, object: &Value, paths: &[FieldPath]) {
        paths
            .iter()
            .for_each(|path| self.learn(value_at(object, path.steps())));
    }

    pub(crate) fn learn(&self, value: &Value) {
        match value {
            Value::String(text) => {
                self.learn_text(text);
                if let Some(decoded) = BASE64
                    .decode(text)
                    .ok()
                    .and_then(|bytes| String::from_utf8(bytes).ok())
                {
                    self.learn_text(&decoded);
                }
            }
            Value::Number(number) => self.learn_text(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| self.learn(item)),
            Value::Object(entries) => entries.values().for_each(|value| self.learn(value)),
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn learn_text(&self, text: &str) {
        let mut spellings = vec![BASE64.encode(text)];
        // A message may quote one line of it, or show its line breaks in any way.
        let lines = text
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= 2 * PREFIX);
        for piece in lines.chain([text.trim()]) {
            let json = Value::from(piece).to_string();
            let json = &json[1..json.len() - 1];
            let go_json = json
                .replace('<', r"\u003c")
                .replace('>', r"\u003e")
                .replace('&', r"\u0026");
            spellings.extend([piece.to_owned(), json.to_owned(), go_json]);
        }
        let mut known = lock(&self.0);
        for spelling in spellings
            .into_iter()
            .filter(|spelling| !spelling.is_empty())
        {
            known
                .entry(spelling.bytes().take(PREFIX).collect())
                .or_default()
                .insert(spelling);
        }
    }

    pub(crate) fn clean(&self, message: &str) -> String {
        let known = lock(&self.0);
        let (mut clean, mut hidden_until) = (String::new(), 0);
        for (start, character) in message.char_indices() {
            let (before, rest) = message.split_at(start);
            let is_here = |secret: &&String| {
                let is_word = |after: &str| {
                    !before.ends_with(char::is_alphanumeric)
                        && !after.starts_with(char::is_alphanumeric)
                };
                rest.strip_prefix(secret.as_str())
                    .is_some_and(|after| secret.len() >= PREFIX || is_word(after))
            };
            let candidates = (1..=PREFIX)
                .filter_map(|length| known.get(rest.as_bytes().get(..length)?))
                .flatten();
            let end = start
                + candidates
                    .filter(is_here)
                    .map(String::len)
                    .max()
                    .unwrap_or(0);
            if start >= hidden_until {
                if end > start {
                    clean.push_str(MASK)
                } else {
                    clean.push(character)
                }
            }
            hidden_until = hidden_until.max(end);
        }
        clean
    }

    pub(crate) fn clean_verdict(&self, mut verdict: Verdict) -> Verdict {
        (verdict.reason, verdict.message) =
            (self.clean(&verdict.reason), self.clean(&verdict.message));
        let details = &mut verdict.details;
        for name in [
            &mut details.listener,
            &mut details.parent,
            &mut details.container,
        ]
        .into_iter()
        .flatten()
        {
            *name = self.clean(name);
        }
        verdict
    }
}

/// A server's message about an object that holds a secret, without anything that it quotes but the `harmless` words.
/// Knowing the values is not enough there: the server may cut them short, or print their bytes.
pub(crate) fn without_quotations(message: &str, harmless: &[&str]) -> String {
    let (mut kept, mut rest) = (String::new(), message);
    while let Some(start) = rest.find(['"', '{']) {
        let (before, quotation) = rest.split_at(start);
        let (quotation, after) = quotation.split_at(quotation_length(quotation));
        kept.push_str(before);
        let is_name = ["webhook ", "User ", "resource ", "API group "]
            .iter()
            .any(|word| before.ends_with(word));
        kept.push_str(
            if is_name || harmless.contains(&quotation.trim_matches('"')) {
                quotation
            } else {
                MASK
            },
        );
        rest = after;
    }
    kept + rest
}

/// The length of the string or the braced value that `text` starts with; all of it, if that never ends.
fn quotation_length(text: &str) -> usize {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b'{' if !in_string => depth += 1,
            b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 && !in_string {
            return index + 1;
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn hides_each_spelling_and_overlapping_values() {
        let redactor = Redactor::default();
        redactor.learn(&json!([
            "pä\"ss<1>\n",
            "aHVudGVyMg==",
            "ab",
            "first line\nsecond line",
            "er2-more"
        ]));
        let clean = |message| redactor.clean(message);
        assert_eq!(
            clean(r#"x pä"ss<1> y pä\"ss\u003c1\u003e"#),
            "x (secret) y (secret)"
        );
        assert_eq!(clean("hunter2-more, aHVudGVyMg=="), "(secret), (secret)");
        assert_eq!(clean("about ab, not a slab"), "about (secret), not a slab");
        assert_eq!(clean("near second line"), "near (secret)");
    }

    #[test]
    fn drops_what_a_server_quotes() {
        let message = r#"Secret "db" is invalid: a: Invalid value: "cut sh\"o...": bad, b: []byte{0x1, "}"}: worse "é"#;
        let expected = r#"Secret "db" is invalid: a: Invalid value: (secret): bad, b: []byte(secret): worse (secret)"#;
        assert_eq!(without_quotations(message, &["db"]), expected);
    }
}
