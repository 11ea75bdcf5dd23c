//! Cuts a file into documents before any is parsed, as kubectl does.

use std::ops::Range;
use std::sync::Arc;
use std::vec;

use serde::de::IgnoredAny;

use super::document::{Part, Syntax};
use super::list::{self, ItemType, LARGE_BYTES};
use super::source::Source;
use crate::Position;

pub(super) struct Parts {
    source: Source,
    offset: usize,
    line: usize,
    column: usize,
    /// How many JSON values were read, until the file turns out to be YAML.
    json_values: Option<usize>,
    list: Option<OpenList>,
}

/// A large `List` whose items are being given out.
struct OpenList {
    /// Its text in the source.
    bytes: Range<usize>,
    /// The text of each item that is left, within that.
    items: vec::IntoIter<Range<u32>>,
    item_type: Arc<ItemType>,
    syntax: Syntax,
}

impl Parts {
    pub(super) fn new(source: Source) -> Self {
        let start = source.start();
        // Within a stream of JSON values it is too late to fall back on YAML.
        let values_before = if start.is_within_json { 2 } else { 0 };
        let may_be_json = source.text().trim_start().starts_with('{');
        Self {
            source,
            offset: 0,
            line: start.line,
            column: 1,
            json_values: may_be_json.then_some(values_before),
            list: None,
        }
    }

    fn rest(&self) -> &str {
        self.source.text().get(self.offset..).unwrap_or_default()
    }

    fn advance(&mut self, length: usize) {
        let passed = self.rest().get(..length).unwrap_or_default();
        let (lines, column) = match passed.rsplit_once('\n') {
            Some((before, last)) => (
                count_line_feeds(before.as_bytes()) + 1,
                last.chars().count() + 1,
            ),
            None => (0, self.column + passed.chars().count()),
        };
        self.line += lines;
        self.column = column;
        self.offset += length;
    }

    fn take_part(&mut self, length: usize, syntax: Syntax) -> Part {
        let position = Position {
            line: self.line,
            column: self.column,
            bytes: self.offset..self.offset + length,
        };
        self.advance(length);
        Part::new(self.source.clone(), position, syntax)
    }

    /// Takes a document, or the first item if it is a large `List`.
    fn take_document(&mut self, length: usize, mut syntax: Syntax) -> Option<Part> {
        if length < LARGE_BYTES {
            return Some(self.take_part(length, syntax));
        }
        let text = self.rest().get(..length)?;
        let outline = match syntax {
            Syntax::Json => Ok(list::json::outline(text)),
            _ => list::yaml::outline(text),
        };
        let outline = match outline {
            Ok(outline) => outline.unwrap_or_default(),
            Err(failure) => return Some(self.take_part(length, Syntax::Broken(failure.into()))),
        };
        let has_dashes = outline.has_dashes;
        let Some((item_type, items)) = outline.into_items() else {
            return Some(self.take_part(length, syntax));
        };
        if has_dashes {
            syntax = Syntax::DashedItem;
        }
        self.list = Some(OpenList {
            bytes: self.offset..self.offset + length,
            items: items.into_iter(),
            item_type: Arc::new(item_type),
            syntax,
        });
        self.next_item()
    }

    fn next_item(&mut self) -> Option<Part> {
        let mut list = self.list.take()?;
        let Some(item) = list.items.next() else {
            self.advance(list.bytes.end.saturating_sub(self.offset));
            return None;
        };
        let start = list.bytes.start + item.start as usize;
        self.advance(start.saturating_sub(self.offset));
        let part = self.take_part(item.len(), list.syntax.clone());
        let part = part.into_item(list.item_type.clone());
        self.list = Some(list);
        Some(part)
    }

    fn next_json(&mut self, seen: usize) -> Option<Part> {
        let rest = self.rest();
        let blank = rest.len() - rest.trim_start().len();
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        let (end, is_valid) = match values.next()? {
            Ok(_) => (values.byte_offset(), true),
            // Flow-style YAML, and JSON documents between `---` lines, also start with a brace.
            Err(_) if seen <= 1 => {
                self.json_values = None;
                return self.next_yaml();
            }
            Err(_) => (rest.len(), false),
        };
        self.json_values = Some(seen + 1);
        self.advance(blank);
        let length = end.saturating_sub(blank);
        if is_valid {
            self.take_document(length, Syntax::Json)
        } else {
            Some(self.take_part(length, Syntax::Json))
        }
    }

    fn next_yaml(&mut self) -> Option<Part> {
        loop {
            let line = self.rest().split_inclusive('\n').next()?;
            let Some(after) = line.strip_prefix("---") else {
                break;
            };
            let (length, after) = (line.len(), after.trim());
            if !after.is_empty() && !after.starts_with('#') {
                return Some(self.take_part(length, Syntax::CrowdedSeparator));
            }
            self.advance(length);
        }
        // Files that were joined keep their byte order marks.
        if self.rest().starts_with('\u{feff}') {
            self.offset += '\u{feff}'.len_utf8();
        }
        let rest = self.rest();
        let length = rest.find("\n---").map_or(rest.len(), |found| found + 1);
        self.take_document(length, Syntax::Yaml)
    }
}

pub(super) fn count_line_feeds(bytes: &[u8]) -> usize {
    // While the count fits in a byte, the compiler tests many bytes at once.
    let count = |chunk: &[u8]| {
        chunk
            .iter()
            .map(|&byte| u8::from(byte == b'\n'))
            .sum::<u8>()
    };
    bytes.chunks(128).map(count).map(usize::from).sum()
}

impl Iterator for Parts {
    type Item = Part;

    fn next(&mut self) -> Option<Part> {
        if let Some(item) = self.next_item() {
            return Some(item);
        }
        match self.json_values {
            Some(seen) => self.next_json(seen),
            None => self.next_yaml(),
        }
    }
}
