//! Reads a [`FieldPath`] from text.

use std::str::FromStr;

use serde_json::Value;

use crate::limits::{MAX_DEPTH, too_deep};
use crate::{Error, FieldPath, Step};

impl FromStr for FieldPath {
    type Err = Error;

    /// Reads what [`Display`](std::fmt::Display) writes.
    fn from_str(text: &str) -> Result<Self, Error> {
        let (mut path, mut rest) = (Self::default(), text);
        while !rest.is_empty() {
            if path.len() == MAX_DEPTH {
                return Err(too_deep());
            }
            let found = match rest.strip_prefix('[') {
                Some(inside) => bracketed(inside),
                None if path.is_empty() => bare_key(rest),
                None => rest.strip_prefix('.').and_then(bare_key),
            };
            let Some((step, after)) = found else {
                let examples = r#"`spec.ports[0].name` or `data["a.conf"]`"#;
                return Err(Error::new(format!(
                    "`{text}` is not a path such as {examples}"
                )));
            };
            path.push(step);
            rest = after;
        }
        Ok(path)
    }
}

/// The key at the start of the text, and the text after it.
fn bare_key(text: &str) -> Option<(Step, &str)> {
    let (key, after) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    (!key.is_empty()).then(|| (key.into(), after))
}

/// The quoted key or the index after a `[`, and the text after its `]`.
fn bracketed(inside: &str) -> Option<(Step, &str)> {
    let mut values = serde_json::Deserializer::from_str(inside).into_iter();
    let step = match values.next()?.ok()? {
        Value::String(key) => Step::Key(key),
        index => Step::Index(index.as_u64()?.try_into().ok()?),
    };
    Some((step, inside.get(values.byte_offset()..)?.strip_prefix(']')?))
}
