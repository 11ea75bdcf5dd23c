//! Cuts a file into documents before any is parsed, as kubectl does.

use serde::de::IgnoredAny;

use super::document::{Part, Syntax};
use super::source::Source;
use crate::Position;

pub(super) struct Parts {
    source: Source,
    offset: usize,
    line: usize,
    column: usize,
    /// How many JSON values were read, until the file turns out to be YAML.
    json_values: Option<usize>,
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
        }
    }

    fn rest(&self) -> &str {
        self.source.text().get(self.offset..).unwrap_or_default()
    }

    fn advance(&mut self, length: usize) {
        let passed = self.rest().get(..length).unwrap_or_default();
        let (lines, column) = match passed.rsplit_once('\n') {
            Some((before, last)) => (
                before.bytes().filter(|&b| b == b'\n').count() + 1,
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

    fn next_json(&mut self, seen: usize) -> Option<Part> {
        let rest = self.rest();
        let blank = rest.len() - rest.trim_start().len();
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        let end = match values.next()? {
            Ok(_) => values.byte_offset(),
            // Flow-style YAML, and JSON documents between `---` lines, also start with a brace.
            Err(_) if seen <= 1 => {
                self.json_values = None;
                return self.next_yaml();
            }
            Err(_) => rest.len(),
        };
        self.json_values = Some(seen + 1);
        self.advance(blank);
        Some(self.take_part(end.saturating_sub(blank), Syntax::Json))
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
        Some(self.take_part(length, Syntax::Yaml))
    }
}

impl Iterator for Parts {
    type Item = Part;

    fn next(&mut self) -> Option<Part> {
        match self.json_values {
            Some(seen) => self.next_json(seen),
            None => self.next_yaml(),
        }
    }
}
