//! Keeps secret values out of text that others wrote: the server, controllers, events and users'
//! steps.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use crdsmith_check::Verdict;
use crdsmith_schema::{FieldPath, value_at};
use serde_json::Value;

use crate::util::lock;

const MASK: &str = "(secret)";
/// A shorter value is hidden only where it is a whole word, or no message would be left to read.
const PREFIX: usize = 4;

/// The secret values that a run has met, in each spelling, by their first bytes.
#[derive(Default)]
pub(crate) struct Redactor(Mutex<HashMap<Vec<u8>, HashSet<String>>>);

impl Redactor {
    pub(crate) fn learn_at(&self, object: &Value, paths: &[FieldPath]) {
        for path in paths {
            self.learn(value_at(object, path));
        }
    }

    pub(crate) fn learn(&self, value: &Value) {
        match value {
            Value::String(text) => {
                self.learn_text(text);
                if let Ok(bytes) = BASE64.decode(text)
                    && let Ok(decoded) = String::from_utf8(bytes)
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
        spellings.retain(|spelling| !spelling.is_empty());
        let mut known = lock(&self.0);
        for spelling in spellings {
            let prefix = spelling.bytes().take(PREFIX).collect();
            known.entry(prefix).or_default().insert(spelling);
        }
    }

    /// Every position is tried, also inside a match, so that two values that overlap are hidden
    /// under one mask.
    pub(crate) fn clean(&self, message: &str) -> String {
        let known = lock(&self.0);
        let mut clean = String::new();
        let mut hidden_until = 0;
        for (start, character) in message.char_indices() {
            let (before, rest) = message.split_at(start);
            let longest = (1..=PREFIX)
                .filter_map(|length| known.get(rest.as_bytes().get(..length)?))
                .flatten()
                .filter(|secret| stands_between(secret, before, rest))
                .map(String::len)
                .max();
            if start >= hidden_until {
                match longest {
                    Some(_) => clean.push_str(MASK),
                    None => clean.push(character),
                }
            }
            hidden_until = hidden_until.max(start + longest.unwrap_or(0));
        }
        clean
    }

    pub(crate) fn clean_verdict(&self, mut verdict: Verdict) -> Verdict {
        let details = &mut verdict.details;
        let texts = [&mut verdict.reason, &mut verdict.message]
            .into_iter()
            .chain(&mut details.listener)
            .chain(&mut details.parent)
            .chain(&mut details.container);
        for text in texts {
            *text = self.clean(text);
        }
        verdict
    }
}

/// Whether `rest` starts with `secret`, and with a short one as a whole word.
fn stands_between(secret: &str, before: &str, rest: &str) -> bool {
    let Some(after) = rest.strip_prefix(secret) else {
        return false;
    };
    secret.len() >= PREFIX
        || !(before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric))
}

/// A server's message about an object that holds a secret, without anything that it quotes but the
/// `harmless` words. Knowing the values is not enough there: the server may cut them short, or
/// print their bytes.
pub(crate) fn without_quotations(message: &str, harmless: &[&str]) -> String {
    let mut kept = String::new();
    let mut rest = message;
    while let Some(start) = rest.find(['"', '{']) {
        let (before, quotation) = rest.split_at(start);
        let (quotation, after) = quotation.split_at(quotation_length(quotation));
        kept.push_str(before);
        let is_name = ["webhook ", "User ", "resource ", "API group "]
            .iter()
            .any(|word| before.ends_with(word));
        let is_shown = is_name || harmless.contains(&quotation.trim_matches('"'));
        kept.push_str(if is_shown { quotation } else { MASK });
        rest = after;
    }
    kept + rest
}

/// The length of the string or the braced value that `text` starts with; all of it, if that never
/// ends.
fn quotation_length(text: &str) -> usize {
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut bytes = text.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'\\' if in_string => {
                bytes.next();
            }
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
