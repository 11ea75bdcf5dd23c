//! The names of objects and labels. Rules count the problems, so each is reported where the server
//! reports one.

use std::borrow::Cow;

const LABEL_LENGTH: usize = 63;
const SUBDOMAIN_LENGTH: usize = 253;
const LABEL_FORM: &str =
    "must hold only letters, digits, '-', '_' and '.', and start and end with a letter or digit";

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

/// `form` says what a text that is not well formed must be like.
fn problems(text: &str, max_length: usize, well_formed: bool, form: &str) -> Vec<String> {
    let mut problems = Vec::new();
    if text.len() > max_length {
        problems.push(format!("must be no more than {max_length} characters"));
    }
    if !well_formed {
        problems.push(form.to_owned());
    }
    problems
}

pub(super) fn dns1123_label(text: &str) -> Vec<String> {
    let form = if is_subdomain(text) {
        "must not contain dots"
    } else {
        "a lowercase RFC 1123 label must hold only a-z, 0-9 and '-', and start and end with a letter or digit"
    };
    problems(text, LABEL_LENGTH, is_label(text), form)
}

pub(super) fn dns1123_subdomain(text: &str) -> Vec<String> {
    let form = "a lowercase RFC 1123 subdomain must hold only a-z, 0-9, '-' and '.', \
                and each part must start and end with a letter or digit";
    problems(text, SUBDOMAIN_LENGTH, is_subdomain(text), form)
}

pub(super) fn dns1035_label(text: &str) -> Vec<String> {
    let form = "a DNS-1035 label must hold only a-z, 0-9 and '-', start with a letter, and end with a letter or digit";
    let well_formed = is_label(text) && text.starts_with(|c: char| c.is_ascii_lowercase());
    problems(text, LABEL_LENGTH, well_formed, form)
}

/// A name that a prefix could grow into. As in the server, a final dash takes the byte before it
/// along.
pub(super) fn complete(prefix: &str) -> Cow<'_, str> {
    if prefix.len() > 1
        && prefix.ends_with('-')
        && let Some(kept) = prefix.get(..prefix.len() - 2)
    {
        return format!("{kept}a").into();
    }
    prefix.into()
}

pub(super) fn label_value(text: &str) -> Vec<String> {
    let well_formed = text.is_empty() || is_word(text, true, b"-_.");
    problems(text, LABEL_LENGTH, well_formed, LABEL_FORM)
}

pub(super) fn qualified_name(text: &str) -> Vec<String> {
    const EMPTY: &str = "must be non-empty";
    let (of_prefix, name) = match text.split_once('/') {
        None => (Vec::new(), text),
        Some((_, name)) if name.contains('/') => {
            let problem = "a qualified name must have at most one '/', after a DNS subdomain";
            return vec![problem.to_owned()];
        }
        Some(("", name)) => (vec![EMPTY.to_owned()], name),
        Some((prefix, name)) => (dns1123_subdomain(prefix), name),
    };
    let of_name = match name {
        "" => vec![EMPTY.to_owned(), LABEL_FORM.to_owned()],
        _ => label_value(name),
    };
    let of_prefix = of_prefix.iter().map(|text| format!("prefix part {text}"));
    let of_name = of_name.iter().map(|text| format!("name part {text}"));
    of_prefix.chain(of_name).collect()
}
