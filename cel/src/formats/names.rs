//! The names of objects and labels. Rules count the problems, so each is reported where the server reports one.

use std::borrow::Cow;

const LABEL_LENGTH: usize = 63;
const SUBDOMAIN_LENGTH: usize = 253;
const ENDS: &str = "start and end with a letter or digit";

/// Whether the text has only letters, digits and, away from its ends, the `inner` characters.
fn is_word(text: &str, upper_case: bool, inner: &[u8]) -> bool {
    let plain = |c: &u8| {
        c.is_ascii_lowercase() || c.is_ascii_digit() || upper_case && c.is_ascii_uppercase()
    };
    let bytes = text.as_bytes();
    bytes.first().is_some_and(plain)
        && bytes.last().is_some_and(plain)
        && bytes.iter().all(|c| plain(c) || inner.contains(c))
}

fn is_label(text: &str) -> bool {
    is_word(text, false, b"-")
}

fn is_subdomain(text: &str) -> bool {
    text.split('.').all(is_label)
}

fn problems(
    text: &str,
    max_length: usize,
    well_formed: bool,
    form: impl FnOnce() -> String,
) -> Vec<String> {
    let too_long =
        (text.len() > max_length).then(|| format!("must be no more than {max_length} characters"));
    too_long
        .into_iter()
        .chain((!well_formed).then(form))
        .collect()
}

pub(super) fn dns1123_label(text: &str) -> Vec<String> {
    problems(text, LABEL_LENGTH, is_label(text), || {
        match is_subdomain(text) {
            true => "must not contain dots".to_owned(),
            false => {
                format!("a lowercase RFC 1123 label must hold only a-z, 0-9 and '-', and {ENDS}")
            }
        }
    })
}

pub(super) fn dns1123_subdomain(text: &str) -> Vec<String> {
    problems(text, SUBDOMAIN_LENGTH, is_subdomain(text), || {
        format!(
            "a lowercase RFC 1123 subdomain must hold only a-z, 0-9, '-' and '.', and each part must {ENDS}"
        )
    })
}

pub(super) fn dns1035_label(text: &str) -> Vec<String> {
    problems(
        text,
        LABEL_LENGTH,
        is_label(text) && text.starts_with(|c: char| c.is_ascii_lowercase()),
        || {
            "a DNS-1035 label must hold only a-z, 0-9 and '-', start with a letter, and end with a letter or digit".into()
        },
    )
}

/// A name that a prefix could grow into. As in the server, a final dash takes the byte before it along.
pub(super) fn complete(prefix: &str) -> Cow<'_, str> {
    match prefix.strip_suffix('-').filter(|start| !start.is_empty()) {
        Some(start) => start
            .get(..start.len() - 1)
            .map_or(prefix.into(), |kept| format!("{kept}a").into()),
        None => prefix.into(),
    }
}

fn label_word(text: &str) -> Vec<String> {
    problems(text, LABEL_LENGTH, is_word(text, true, b"-_."), || {
        format!("must hold only letters, digits, '-', '_' and '.', and {ENDS}")
    })
}

pub(super) fn label_value(text: &str) -> Vec<String> {
    if text.is_empty() {
        Vec::new()
    } else {
        label_word(text)
    }
}

pub(super) fn qualified_name(text: &str) -> Vec<String> {
    let empty = || vec!["must be non-empty".to_owned()];
    let (prefix, name) = match text.split_once('/') {
        None => (Vec::new(), text),
        Some((_, name)) if name.contains('/') => {
            return vec![
                "a qualified name must have at most one '/', after a DNS subdomain".to_owned(),
            ];
        }
        Some(("", name)) => (empty(), name),
        Some((prefix, name)) => (dns1123_subdomain(prefix), name),
    };
    let name = name
        .is_empty()
        .then(empty)
        .into_iter()
        .flatten()
        .chain(label_word(name));
    let prefix = prefix
        .into_iter()
        .map(|problem| format!("prefix part {problem}"));
    prefix
        .chain(name.map(|problem| format!("name part {problem}")))
        .collect()
}
