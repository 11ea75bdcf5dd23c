//! Keys, and scalars of each style.

use std::iter::repeat_n;

use serde_json::Value;

use super::Reader;
use crate::limits::VALUE_BYTES;
use crate::read::scalar::{Scalar, resolve};

/// YAML looks no further than 1024 characters for a key's colon.
pub(super) const MAX_KEY_BYTES: usize = 1000;

impl<'a> Reader<'a> {
    pub(super) fn is_at_plain(&self) -> bool {
        match self.peek() {
            b'-' => !self.is_blank(self.at + 1),
            b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' => false,
            b'|' | b'>' | b'\'' | b'"' | b'%' | b'@' | b'`' | b' ' | b'\n' => false,
            _ => true,
        }
    }

    /// Reads unquoted text up to a key's colon, a comment or the line's end.
    fn plain_line(&mut self) -> Option<&'a str> {
        let start = self.at;
        loop {
            self.at = self.find(self.at, |byte| matches!(byte, b':' | b'#' | b'\n'));
            let ends = match self.peek() {
                b':' => self.is_blank(self.at + 1),
                b'#' => self.is_blank(self.at.wrapping_sub(1)),
                _ => true,
            };
            if ends {
                return Some(self.text.get(start..self.at)?.trim_ascii_end());
            }
            self.at += 1;
        }
    }

    /// Reads a key and its colon. Where there is none, it stays in its place.
    pub(super) fn key(&mut self) -> Option<String> {
        let start = self.at;
        let key = self.try_key();
        if key.is_none() || self.at - start > MAX_KEY_BYTES {
            self.at = start;
            return None;
        }
        self.at += 1;
        key
    }

    fn try_key(&mut self) -> Option<String> {
        if self.is_at_plain() {
            let text = self.plain_line()?;
            return if self.peek() == b':' {
                self.plain_key(text)
            } else {
                None
            };
        }
        let key = self.quoted(false)?;
        (self.peek() == b':' && self.is_blank(self.at + 1)).then_some(key)
    }

    pub(super) fn plain_key(&mut self, text: &str) -> Option<String> {
        self.charge(VALUE_BYTES + text.len())?;
        match resolve(text) {
            Some(scalar) => scalar.into_key().ok(),
            None if text == "<<" => None,
            None => Some(text.to_owned()),
        }
    }

    pub(super) fn plain_value(&mut self, text: &str) -> Option<Value> {
        self.charge(VALUE_BYTES + text.len())?;
        match resolve(text) {
            Some(scalar) => Scalar::into_value(scalar).ok(),
            None => Some(Value::String(text.to_owned())),
        }
    }

    /// An unquoted value, which goes on over the lines that are indented past its `parent`.
    pub(super) fn plain(&mut self, parent: usize) -> Option<Value> {
        if !self.is_at_plain() {
            return None;
        }
        let mut folded = String::new();
        loop {
            let line = self.plain_line()?;
            let ends_in_comment = self.peek() == b'#';
            if !self.finish_line() {
                return None;
            }
            let gap = self.skip_to_content()?;
            let goes_on = self.indent > Some(parent) && !ends_in_comment && !gap.has_comment;
            if !goes_on && folded.is_empty() {
                return self.plain_value(line);
            }
            folded.push_str(line);
            if !goes_on {
                return self.plain_value(&folded);
            }
            fold_line_break(&mut folded, gap.blank_lines);
        }
    }

    /// Text in single or double quotes.
    pub(super) fn quoted(&mut self, may_span_lines: bool) -> Option<String> {
        let quote = self.peek();
        if !matches!(quote, b'"' | b'\'') {
            return None;
        }
        let escape = if quote == b'"' { b'\\' } else { quote };
        let mut text = String::new();
        self.at += 1;
        loop {
            let end = self.find(self.at, |byte| {
                byte == quote || byte == escape || byte == b'\n'
            });
            let piece = self.text.get(self.at..end)?;
            self.at = end + 1;
            match self.byte(end) {
                b'\n' if may_span_lines => {
                    text.push_str(piece.trim_ascii_end());
                    let gap = self.skip_to_content()?;
                    if gap.has_comment || self.indent.is_none() {
                        return None;
                    }
                    fold_line_break(&mut text, gap.blank_lines);
                }
                b'\n' => return None,
                b'\\' => {
                    text.push_str(piece);
                    text.push(self.escaped()?);
                }
                b'\'' if self.peek() == b'\'' => {
                    text.push_str(piece);
                    text.push('\'');
                    self.at += 1;
                }
                _ => {
                    text.push_str(piece);
                    self.charge(VALUE_BYTES + text.len())?;
                    return Some(text);
                }
            }
        }
    }

    /// The character that follows a backslash.
    fn escaped(&mut self) -> Option<char> {
        let letter = self.peek();
        self.at += 1;
        match letter {
            b'"' | b'\\' | b' ' => Some(letter.into()),
            b'n' => Some('\n'),
            b'r' => Some('\r'),
            b't' => Some('\t'),
            b'u' => {
                let mut code = 0;
                for digit in self.text.get(self.at..self.at + 4)?.chars() {
                    code = code * 16 + digit.to_digit(16)?;
                }
                self.at += 4;
                char::from_u32(code)
            }
            _ => None,
        }
    }

    /// The lines below a `|` or a `>`.
    pub(super) fn block_scalar(&mut self, parent: usize) -> Option<Value> {
        let folds = self.peek() == b'>';
        let chomping = self.byte(self.at + 1);
        self.at += 1 + usize::from(matches!(chomping, b'-' | b'+'));
        if !self.finish_line() {
            return None;
        }
        // The first line sets the indentation.
        let indent = self.find(self.at, |byte| byte != b' ') - self.at;
        if indent <= parent || self.byte(self.at + indent) == b'\n' {
            return None;
        }
        let mut text = String::new();
        let (mut line_breaks, mut last_is_flush) = (0, false);
        while self.at < self.text.len() {
            let end = self.line_end();
            let line = self.text.get(self.at..end)?;
            let spaces = self.find(self.at, |byte| byte != b' ') - self.at;
            if spaces < indent && spaces < line.len() {
                break;
            }
            if line.len() > indent {
                let is_flush = spaces == indent;
                if folds && is_flush && last_is_flush {
                    fold_line_break(&mut text, line_breaks - 1);
                } else {
                    text.extend(repeat_n('\n', line_breaks));
                }
                text.push_str(line.get(indent..)?);
                (line_breaks, last_is_flush) = (0, is_flush);
            }
            line_breaks += 1;
            self.at = end + 1;
        }
        match chomping {
            b'-' => {}
            b'+' => text.extend(repeat_n('\n', line_breaks)),
            _ => text.push('\n'),
        }
        self.charge(VALUE_BYTES + text.len())?;
        self.skip_to_content()?;
        Some(Value::String(text))
    }
}

/// A line break becomes a space, unless blank lines follow it.
fn fold_line_break(text: &mut String, blank_lines: usize) {
    if blank_lines == 0 {
        text.push(' ');
    } else {
        text.extend(repeat_n('\n', blank_lines));
    }
}
