//! kro finds the end of `${...}` by counting braces, and passes over only double-quoted strings.

use crate::{Budget, Dialect, Error, Program, quote};

/// The expression on one line, with no comment, and each string in plain double quotes.
pub(crate) fn double_quoted(source: &str) -> Result<String, Error> {
    let (mut written, mut rest) = (String::new(), source);
    while let Some(next) = rest.chars().next() {
        let word = rest
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .unwrap_or(rest.len());
        let is_prefix = word <= 2 && rest[..word].chars().all(|c| "rRbB".contains(c));
        let length = if is_prefix && rest[word..].starts_with(['"', '\'']) {
            let length = word + literal_length(&rest[word..], rest[..word].contains(['r', 'R']));
            written += &requote(&rest[..length], rest[..word].contains(['b', 'B']))?;
            length
        } else if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if next.is_whitespace() {
            written.extend((!written.ends_with(' ')).then_some(' '));
            next.len_utf8()
        } else {
            let length = word.max(next.len_utf8());
            written += &rest[..length];
            length
        };
        rest = &rest[length..];
    }
    Ok(written.trim().to_owned())
}

/// The length of the literal that `text` starts with, quotes included.
fn literal_length(text: &str, is_raw: bool) -> usize {
    let delimiter = ["\"\"\"", "'''", "\""]
        .into_iter()
        .find(|quotes| text.starts_with(quotes))
        .unwrap_or("'");
    let mut characters = text.char_indices().skip(delimiter.len());
    while let Some((at, c)) = characters.next() {
        if c == '\\' && !is_raw {
            characters.next();
        } else if text[at..].starts_with(delimiter) {
            return at + delimiter.len();
        }
    }
    text.len()
}

/// CEL itself reads the escapes. It gives bytes as base64.
fn requote(literal: &str, is_bytes: bool) -> Result<String, Error> {
    let value =
        Program::compile(literal, Dialect::Kro, &[])?.evaluate(|_| None, &mut Budget::default())?;
    let quoted = quote(value.as_str().unwrap_or_default());
    Ok(if is_bytes {
        format!("base64.decode({quoted})")
    } else {
        quoted
    })
}

#[cfg(test)]
mod tests {
    use super::double_quoted;

    #[test]
    fn rewrites_every_form_of_literal() {
        for (source, expected) in [
            ("a == 'x'", r#"a == "x""#),
            (r#"a == 'say "}" it\'s'"#, r#"a == "say \"}\" it's""#),
            (r"a.matches(r'\d+\')", r#"a.matches("\\d+\\")"#),
            (
                "a == '''one\n'two''' // it's\n  && b",
                r#"a == "one\n'two" && b"#,
            ),
            ("a == 'http://x'", r#"a == "http://x""#),
            ("bar==b'hi'", r#"bar==base64.decode("aGk=")"#),
            ("'' == 'é'", r#""" == "é""#),
        ] {
            assert_eq!(double_quoted(source).unwrap(), expected);
        }
    }
}
