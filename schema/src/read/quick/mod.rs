//! Reads the YAML that nearly all manifests are written in, straight from the text to values.
//!
//! That is block mappings and lists, scalars of every style, and brackets that close on their line.
//! It explains nothing: at anything else, such as an anchor, a tab, a repeated key or a mistake, it
//! gives up, and the full parser reads the document. So `None` never means that a text is wrong.

mod flow;
mod scalars;
#[cfg(test)]
mod tests;

use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::events::Span;
use crate::limits::{MAPPING_BYTES, MAX_DEPTH, MAX_VALUE_BYTES, VALUE_BYTES};

/// The document's root, if that is a block mapping or list.
pub(super) fn parse(text: &str) -> Option<(Value, Span)> {
    if !has_only_common_characters(text) {
        return None;
    }
    let mut reader = Reader {
        text,
        at: 0,
        line_start: 0,
        indent: None,
        depth: 0,
        room: MAX_VALUE_BYTES,
    };
    reader.skip_to_content()?;
    let (column, start) = (reader.indent?, reader.at);
    let root = if reader.is_at_dash() {
        reader.list(column)?
    } else {
        let key = reader.key()?;
        reader.mapping(column, key)?
    };
    let span = Span {
        end: text.len(),
        ..Span::at(text, start)
    };
    reader.indent.is_none().then_some((root, span))
}

/// Whether the only white space is spaces and line feeds, and YAML refuses no character.
fn has_only_common_characters(text: &str) -> bool {
    let is_common_ascii = |byte: u8| (b' '..=b'~').contains(&byte) | (byte == b'\n');
    // With no early exit, the compiler tests many bytes at once.
    let is_ascii = text
        .bytes()
        .fold(true, |all, byte| all & is_common_ascii(byte));
    is_ascii
        || text.chars().all(|character| match character {
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => false,
            _ => character == '\n' || !character.is_control(),
        })
}

/// After each value of a block it stands at the first character of the next line with content.
struct Reader<'a> {
    text: &'a str,
    at: usize,
    line_start: usize,
    /// The indentation of the current line; `None` once the text has ended.
    indent: Option<usize>,
    depth: usize,
    /// The memory that values may still take.
    room: usize,
}

/// What lay between two lines with content.
#[derive(Default)]
struct Gap {
    blank_lines: usize,
    has_comment: bool,
}

impl Reader<'_> {
    /// The end of the text reads as the end of a line.
    fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(b'\n')
    }

    fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    fn is_blank(&self, offset: usize) -> bool {
        matches!(self.byte(offset), b' ' | b'\n')
    }

    fn is_at_dash(&self) -> bool {
        self.peek() == b'-' && self.is_blank(self.at + 1)
    }

    /// The offset of the first byte from `start` on that is wanted, or else of the text's end.
    fn find(&self, start: usize, is_wanted: impl Fn(u8) -> bool) -> usize {
        let rest = self.text.as_bytes().get(start..).unwrap_or_default();
        let length = rest.iter().position(|&byte| is_wanted(byte));
        start + length.unwrap_or(rest.len())
    }

    fn skip_spaces(&mut self) {
        self.at = self.find(self.at, |byte| byte != b' ');
    }

    fn line_end(&self) -> usize {
        let rest = self.text.get(self.at..).unwrap_or_default();
        self.at + rest.find('\n').unwrap_or(rest.len())
    }

    /// From the start of a line, passes blank lines and comments.
    fn skip_to_content(&mut self) -> Option<Gap> {
        let mut gap = Gap::default();
        while self.at < self.text.len() {
            self.line_start = self.at;
            self.skip_spaces();
            match self.peek() {
                b'\n' => gap.blank_lines += 1,
                b'#' => {
                    gap.has_comment = true;
                    self.at = self.line_end();
                }
                _ => {
                    self.indent = Some(self.at - self.line_start);
                    let rest = self.text.as_bytes().get(self.line_start..)?;
                    let is_marker = rest.starts_with(b"---") || rest.starts_with(b"...");
                    return (!is_marker).then_some(gap);
                }
            }
            self.at += 1;
        }
        self.indent = None;
        Some(gap)
    }

    /// Passes spaces and a comment, and tells whether the line had no more.
    fn finish_line(&mut self) -> bool {
        self.skip_spaces();
        if self.peek() == b'#' && self.byte(self.at.wrapping_sub(1)) == b' ' {
            self.at = self.line_end();
        }
        let is_finished = self.peek() == b'\n';
        self.at += usize::from(is_finished);
        is_finished
    }

    /// Counts as the full parser does, which alone reports a limit.
    fn charge(&mut self, bytes: usize) -> Option<()> {
        self.room = self.room.checked_sub(bytes)?;
        Some(())
    }

    fn descend(&mut self, bytes: usize) -> Option<()> {
        self.depth += 1;
        // Each level takes stack here, and none in the full parser.
        if self.depth > MAX_DEPTH / 2 {
            return None;
        }
        self.charge(bytes)
    }

    fn null(&mut self) -> Option<Value> {
        self.charge(VALUE_BYTES)?;
        Some(Value::Null)
    }

    /// A value that starts its line, or follows a dash. `parent` is the column of what holds it.
    fn block(&mut self, parent: usize) -> Option<Value> {
        let column = self.at - self.line_start;
        if self.is_at_dash() {
            return self.list(column);
        }
        match self.key() {
            Some(key) => self.mapping(column, key),
            None => self.leaf(parent),
        }
    }

    /// A scalar, or a collection in brackets.
    fn leaf(&mut self, parent: usize) -> Option<Value> {
        let value = match self.peek() {
            b'|' | b'>' => return self.block_scalar(parent),
            b'"' | b'\'' => Value::String(self.quoted(true)?),
            b'[' | b'{' => self.flow_value()?,
            _ => return self.plain(parent),
        };
        if !self.finish_line() {
            return None;
        }
        self.skip_to_content()?;
        Some(value)
    }

    fn mapping(&mut self, column: usize, mut key: String) -> Option<Value> {
        self.descend(MAPPING_BYTES)?;
        let mut entries = Map::new();
        loop {
            let value = if self.finish_line() {
                self.skip_to_content()?;
                // A list may stand in the column of its key.
                if self.indent > Some(column) || (self.indent == Some(column) && self.is_at_dash())
                {
                    self.block(column)?
                } else {
                    self.null()?
                }
            } else {
                self.leaf(column)?
            };
            insert_new(&mut entries, key, value)?;
            if self.indent != Some(column) {
                break;
            }
            key = self.key()?;
        }
        self.depth -= 1;
        (self.indent < Some(column)).then_some(Value::Object(entries))
    }

    fn list(&mut self, column: usize) -> Option<Value> {
        self.descend(VALUE_BYTES)?;
        let mut items = Vec::new();
        loop {
            self.at += 1;
            let mut has_item = true;
            if self.finish_line() {
                self.skip_to_content()?;
                has_item = self.indent > Some(column);
            }
            items.push(if has_item {
                self.block(column)?
            } else {
                self.null()?
            });
            if self.indent != Some(column) || !self.is_at_dash() {
                break;
            }
        }
        self.depth -= 1;
        (self.indent <= Some(column)).then_some(Value::Array(items))
    }
}

fn insert_new(entries: &mut Map<String, Value>, key: String, value: Value) -> Option<()> {
    match entries.entry(key) {
        Entry::Vacant(entry) => entry.insert(value),
        Entry::Occupied(_) => return None,
    };
    Some(())
}
