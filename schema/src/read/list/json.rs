//! The outline of a `List` in JSON.

use std::ops::Range;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::{LARGE_BYTES, Outline, narrow};

/// The text is known to be one valid JSON value.
pub(in crate::read) fn outline(text: &str) -> Option<Outline> {
    let (mut cursor, mut outline) = (Cursor { text, at: 0 }, Outline::default());
    cursor.expect('{')?;
    loop {
        let key: String = cursor.value()?;
        cursor.expect(':')?;
        match key.as_str() {
            key if !outline.expects(key) => return None,
            "items" => outline.items = Some(cursor.items()?),
            "metadata" => {
                let start = cursor.at;
                cursor.value::<IgnoredAny>()?;
                // Skipping checks neither numbers nor limits.
                let metadata = text
                    .get(start..cursor.at)
                    .filter(|it| it.len() < LARGE_BYTES)?;
                serde_json::from_str::<Value>(metadata).ok()?;
                outline.has_metadata = true;
            }
            key => outline.set_type(key, cursor.value()?)?,
        }
        if cursor.expect(',').is_none() {
            return Some(outline);
        }
    }
}

struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl Cursor<'_> {
    /// Passes white space, and gives the text after it.
    fn rest(&mut self) -> Option<&str> {
        let rest = self.text.get(self.at..)?.trim_ascii_start();
        self.at = self.text.len() - rest.len();
        Some(rest)
    }

    fn expect(&mut self, punctuation: char) -> Option<()> {
        self.rest()?.strip_prefix(punctuation)?;
        self.at += 1;
        Some(())
    }

    fn value<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_str(self.rest()?).into_iter();
        let value = values.next()?.ok()?;
        self.at += values.byte_offset();
        Some(value)
    }

    fn items(&mut self) -> Option<Vec<Range<u32>>> {
        let mut items = Vec::new();
        self.expect('[')?;
        while self.rest()?.starts_with('{') {
            let start = self.at;
            self.value::<IgnoredAny>()?;
            items.push(narrow(start..self.at)?);
            self.expect(',');
        }
        self.expect(']')?;
        Some(items)
    }
}
