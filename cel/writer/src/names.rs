//! How Kubernetes spells the names of properties in CEL.

use std::borrow::Cow;

/// The words that cannot be names.
#[rustfmt::skip]
pub const RESERVED: [&str; 21] = [
    "true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if", "import",
    "let", "loop", "package", "namespace", "return", "var", "void", "while",
];

const ESCAPES: [(&str, &str); 4] = [
    ("__", "__underscores__"),
    (".", "__dot__"),
    ("-", "__dash__"),
    ("/", "__slash__"),
];

/// Whether CEL takes this name as it is, as a variable or a field.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && escape_property(name).is_some_and(|escaped| escaped == name)
}

/// The name by which CEL selects an object's property, or `None` if Kubernetes gives it none.
/// The keys of a map are not escaped: index the map with a [quoted](crate::quote) key.
///
/// ```
/// use crdsmith_cel_writer::escape_property;
/// assert_eq!(escape_property("max-age").as_deref(), Some("max__dash__age"));
/// assert_eq!(escape_property("namespace").as_deref(), Some("__namespace__"));
/// assert_eq!(escape_property("2xx"), None);
/// ```
pub fn escape_property(name: &str) -> Option<String> {
    if RESERVED.contains(&name) {
        return Some(format!("__{name}__"));
    }
    let is_escapable = |c: char| c.is_ascii_alphanumeric() || "_.-/".contains(c);
    if !name.starts_with(|c: char| !c.is_ascii_digit()) || !name.chars().all(is_escapable) {
        return None;
    }
    let mut escaped = name.to_owned();
    for (plain, escape) in ESCAPES {
        escaped = escaped.replace(plain, escape);
    }
    Some(escaped)
}

/// The property that a CEL name selects, or `None` if it holds an unknown escape.
pub fn unescape_property(name: &str) -> Option<Cow<'_, str>> {
    if !name.contains("__") {
        return Some(Cow::Borrowed(name));
    }
    if let Some((word, "")) = split_escape(name)
        && RESERVED.contains(&word)
    {
        return Some(Cow::Borrowed(word));
    }
    let (mut plain, mut rest) = (String::new(), name);
    while let Some(c) = rest.chars().next() {
        if let Some((word, after)) = split_escape(rest) {
            let is_word = |(_, escape): &&(_, &str)| escape.trim_matches('_') == word;
            plain.push_str(ESCAPES.iter().find(is_word)?.0);
            rest = after;
        } else {
            plain.push(c);
            rest = &rest[c.len_utf8()..];
        }
    }
    Some(Cow::Owned(plain))
}

/// Splits `__word__rest`.
fn split_escape(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = text.strip_prefix("__")?.split_once("__")?;
    (!word.is_empty() && !word.contains('_')).then_some((word, rest))
}
