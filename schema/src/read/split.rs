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
        let (line, values_before) = source.start().map_or((1, 0), |start| {
            (start.line, 2 * usize::from(start.is_within_json))
        });
        let json_values = source
            .text()
            .trim_start()
            .starts_with('{')
            .then_some(values_before);
        Self {
            source,
            offset: 0,
            line,
            column: 1,
            json_values,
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
        while let Some(line) = self
            .rest()
            .split_inclusive('\n')
            .next()?
            .strip_prefix("---")
        {
            let (length, after) = (line.len() + 3, line.trim());
            if !after.is_empty() && !after.starts_with('#') {
                return Some(self.take_part(length, Syntax::CrowdedSeparator));
            }
            self.advance(length);
        }
        // Files that were joined keep their byte order marks.
        self.offset += self.rest().len()
            - self
                .rest()
                .strip_prefix('\u{feff}')
                .unwrap_or(self.rest())
                .len();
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
