//! Writing text and names as CEL source.

use std::borrow::Cow;
use std::fmt::Write;

const RESERVED: [&str; 21] = [
    "true",
    "false",
    "null",
    "in",
    "as",
    "break",
    "const",
    "continue",
    "else",
    "for",
    "function",
    "if",
    "import",
    "let",
    "loop",
    "package",
    "namespace",
    "return",
    "var",
    "void",
    "while",
];

const ESCAPES: [(&str, &str); 4] = [
    ("__", "__underscores__"),
    (".", "__dot__"),
    ("-", "__dash__"),
    ("/", "__slash__"),
];

/// Writes text as a double-quoted CEL string literal, on one line and with no control characters.
///
/// ```
/// assert_eq!(crdsmith_cel::quote("say \"hi\"\n"), r#""say \"hi\"\n""#);
/// ```
pub fn quote(text: &str) -> String {
    let mut literal = String::with_capacity(text.len() + 2);
    literal.push('"');
    for c in text.chars() {
        match c {
            '"' => literal.push_str("\\\""),
            '\\' => literal.push_str("\\\\"),
            '\n' => literal.push_str("\\n"),
            '\r' => literal.push_str("\\r"),
            '\t' => literal.push_str("\\t"),
            c if c.is_control()
                || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') =>
            {
                let _ = write!(literal, "\\u{:04x}", c as u32);
            }
            c => literal.push(c),
        }
    }
    literal.push('"');
    literal
}

/// The name by which CEL selects an object's property, or `None` if Kubernetes gives it none.
/// The keys of a map are not escaped: index the map with a [quoted](quote) key.
///
/// ```
/// use crdsmith_cel::escape_property;
/// assert_eq!(escape_property("max-age").as_deref(), Some("max__dash__age"));
/// assert_eq!(escape_property("namespace").as_deref(), Some("__namespace__"));
/// assert_eq!(escape_property("2xx"), None);
/// ```
pub fn escape_property(name: &str) -> Option<String> {
    if RESERVED.contains(&name) {
        return Some(format!("__{name}__"));
    }
    let escapable = name.starts_with(|c: char| !c.is_ascii_digit())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.-/".contains(c));
    escapable.then(|| {
        ESCAPES
            .iter()
            .fold(name.to_owned(), |name, (plain, escape)| {
                name.replace(plain, escape)
            })
    })
}

/// The property that a CEL name selects, or `None` if it holds an unknown escape.
pub(crate) fn unescape_property(name: &str) -> Option<Cow<'_, str>> {
    if !name.contains("__") {
        return Some(Cow::Borrowed(name));
    }
    if let Some(word) = name
        .strip_prefix("__")
        .and_then(|rest| rest.strip_suffix("__"))
        && RESERVED.contains(&word)
    {
        return Some(Cow::Borrowed(word));
    }
    let (mut plain, mut rest) = (String::new(), name);
    while let Some(c) = rest.chars().next() {
        let word = rest
            .strip_prefix("__")
            .and_then(|after| after.split_once("__"))
            .map(|(word, _)| word);
        match word.filter(|word| !word.is_empty() && !word.contains('_')) {
            Some(word) => {
                let (text, escape) = ESCAPES
                    .iter()
                    .find(|(_, escape)| escape.trim_matches('_') == word)?;
                plain.push_str(text);
                rest = &rest[escape.len()..];
            }
            None => {
                plain.push(c);
                rest = &rest[c.len_utf8()..];
            }
        }
    }
    Some(Cow::Owned(plain))
}
