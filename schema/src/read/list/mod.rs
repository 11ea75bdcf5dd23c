//! Finds the items of a large `List` without building them, so that each can be parsed by itself.
//!
//! Only a list whose items mean the same in isolation is cut up. Any other is parsed whole.

pub(super) mod json;
pub(super) mod yaml;

use std::ops::Range;

use serde_json::Value;

/// A smaller document takes little memory even when it is parsed whole.
pub(super) const LARGE_BYTES: usize = 256 << 10;

/// Longer than any real `kind` or `apiVersion`. A list's are copied into each of its items, so they
/// must be short.
const MAX_NAME_BYTES: usize = 512;

/// What a `List` says of its items.
#[derive(Debug)]
pub(super) struct ItemType {
    api_version: String,
    /// Empty for a plain `List`.
    kind: String,
}

impl ItemType {
    /// `None` if a document of this type is no list.
    pub(super) fn of_list(api_version: &str, kind: &str) -> Option<Self> {
        let item_kind = kind.strip_suffix("List")?;
        let is_short = kind.len().max(api_version.len()) <= MAX_NAME_BYTES;
        is_short.then(|| Self {
            api_version: api_version.to_owned(),
            kind: item_kind.to_owned(),
        })
    }

    /// The server leaves the kind off the items of a typed list.
    pub(super) fn complete(&self, item: &mut Value) {
        if let Value::Object(item) = item
            && !self.kind.is_empty()
            && !item.contains_key("kind")
        {
            item.insert("kind".to_owned(), self.kind.as_str().into());
            item.entry("apiVersion")
                .or_insert_with(|| self.api_version.as_str().into());
        }
    }
}

/// The fields of a document that may be a `List`, as far as they have been read.
#[derive(Default)]
pub(super) struct Outline {
    api_version: Option<String>,
    kind: Option<String>,
    has_metadata: bool,
    /// The bytes of each item in the document. A file's offsets fit in 32 bits.
    items: Option<Vec<Range<u32>>>,
    /// Whether each item's text starts with the line of its dash.
    pub(super) has_dashes: bool,
}

impl Outline {
    /// Whether a list has this field, and it has not been read yet.
    fn expects(&self, key: &str) -> bool {
        match key {
            "apiVersion" => self.api_version.is_none(),
            "kind" => self.kind.is_none(),
            "metadata" => !self.has_metadata,
            "items" => self.items.is_none(),
            _ => false,
        }
    }

    /// Takes the `apiVersion` or the `kind`, unless it shows that this is no list.
    fn set_type(&mut self, key: &str, value: String) -> Option<()> {
        if key == "apiVersion" {
            self.api_version = Some(value);
        } else if value.ends_with("List") {
            self.kind = Some(value);
        } else {
            return None;
        }
        Some(())
    }

    /// `None` unless it is a list with items.
    pub(super) fn into_items(self) -> Option<(ItemType, Vec<Range<u32>>)> {
        let item_type = ItemType::of_list(&self.api_version?, &self.kind?)?;
        let items = self.items.filter(|items| !items.is_empty())?;
        Some((item_type, items))
    }
}

fn narrow(bytes: Range<usize>) -> Option<Range<u32>> {
    Some(bytes.start.try_into().ok()?..bytes.end.try_into().ok()?)
}
