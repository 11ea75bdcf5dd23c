//! kro's `${..}` in strings.

/// Each unclosed `${` is searched to the end of its text, so many of them would take long.
const MAX_UNCLOSED: usize = 32;

#[derive(Debug, PartialEq)]
pub(super) enum Segment<'a> {
    Text(&'a str),
    Expression(&'a str),
}

/// Cuts a string as kro does: it counts braces, and passes over double-quoted strings only.
pub(super) fn scan(text: &str) -> Result<Vec<Segment<'_>>, &'static str> {
    let mut segments = Vec::new();
    let mut unclosed = 0;
    // All before `taken` is in `segments`, and the search goes on at `from`.
    let (mut taken, mut from) = (0, 0);
    while let Some(start) = text[from..].find("${").map(|offset| from + offset) {
        from = start + 2;
        match expression_length(&text[from..])? {
            Some(length) => {
                if taken < start {
                    segments.push(Segment::Text(&text[taken..start]));
                }
                segments.push(Segment::Expression(&text[from..from + length]));
                from += length + 1;
                taken = from;
            }
            None if unclosed == MAX_UNCLOSED => {
                return Err("holds too many `${` that are never closed");
            }
            None => unclosed += 1,
        }
    }
    if taken < text.len() {
        segments.push(Segment::Text(&text[taken..]));
    }
    Ok(segments)
}

/// How long the expression is that `rest` starts with, or `None` if it is never closed.
fn expression_length(rest: &str) -> Result<Option<usize>, &'static str> {
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut bytes = rest.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match (in_string, byte) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => {
                bytes.next();
            }
            (false, b'{') => depth += 1,
            (false, b'}') if depth == 0 => return Ok(Some(index)),
            (false, b'}') => depth -= 1,
            (false, b'$') if rest[index..].starts_with("${") && !rest[..index].ends_with('"') => {
                return Err(
                    "has a `${` inside an expression, which kro allows only within double quotes",
                );
            }
            _ => {}
        }
    }
    Ok(None)
}

/// The expression, if the string is exactly one.
pub(super) fn whole(text: &str) -> Option<&str> {
    match scan(text).ok()?.as_slice() {
        [Segment::Expression(source)] => Some(source),
        _ => None,
    }
}

/// A string that is exactly one expression.
pub(super) fn wrapped(cel: impl std::fmt::Display) -> String {
    format!("${{{cel}}}")
}

/// A string that kro turns into exactly `text`.
pub(super) fn escape(text: &str) -> String {
    let mut pieces = text.split("${");
    let mut escaped = pieces.next().unwrap_or_default().to_owned();
    let is_special = |c: char| !c.is_ascii_alphanumeric() && !"_:-".contains(c);
    for piece in pieces {
        // A shell variable is quoted whole, which reads better.
        escaped += &match piece.split_once('}') {
            Some((name, rest)) if !name.contains(is_special) => {
                format!("${{\"${{{name}}}\"}}{rest}")
            }
            _ => format!("${{\"${{\"}}{piece}"),
        };
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::Segment::{Expression, Text};
    use super::*;

    #[test]
    fn finds_expressions_as_kro_does() {
        assert_eq!(
            scan("a${b}é${{\"c\": \"}\\\"\"}}").unwrap(),
            [
                Text("a"),
                Expression("b"),
                Text("é"),
                Expression("{\"c\": \"}\\\"\"}")
            ]
        );
        assert_eq!(scan("$A $(B) ${open").unwrap(), [Text("$A $(B) ${open")]);
        assert_eq!(scan("${'}'}").unwrap(), [Expression("'"), Text("'}")]);
        assert!(scan("${a(${b})}").is_err());
        assert!(scan(&"${\"".repeat(100_000)).is_err());
    }

    #[test]
    fn keeps_literal_text_literal() {
        assert_eq!(escape("cd ${HOME} && $X"), r#"cd ${"${HOME}"} && $X"#);
        assert_eq!(
            escape(r#"${A:-"${B}"} ${"#),
            r#"${"${"}A:-"${"${B}"}"} ${"${"}"#
        );
    }
}
