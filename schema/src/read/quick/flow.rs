//! Lists and mappings in brackets, on one line.

use serde_json::{Map, Value};

use super::scalars::MAX_KEY_BYTES;
use super::{Reader, insert_new};
use crate::limits::{MAPPING_BYTES, VALUE_BYTES};

impl<'a> Reader<'a> {
    pub(super) fn flow_value(&mut self) -> Option<Value> {
        match self.peek() {
            b'[' => self.flow_list(),
            b'{' => self.flow_mapping(),
            b'"' | b'\'' => self.quoted(false).map(Value::String),
            _ => {
                let text = self.flow_plain()?;
                self.plain_value(text)
            }
        }
    }

    fn flow_list(&mut self) -> Option<Value> {
        self.descend(VALUE_BYTES)?;
        let mut items = Vec::new();
        self.at += 1;
        while !self.take(b']') {
            items.push(self.flow_value()?);
            if !self.take(b',') && self.peek() != b']' {
                return None;
            }
        }
        self.depth -= 1;
        Some(Value::Array(items))
    }

    fn flow_mapping(&mut self) -> Option<Value> {
        self.descend(MAPPING_BYTES)?;
        let mut entries = Map::new();
        self.at += 1;
        while !self.take(b'}') {
            let start = self.at;
            let key = match self.flow_plain() {
                Some(text) => self.plain_key(text)?,
                None if self.at == start => self.quoted(false)?,
                None => return None,
            };
            if !self.take(b':') || self.at - start > MAX_KEY_BYTES {
                return None;
            }
            self.skip_spaces();
            insert_new(&mut entries, key, self.flow_value()?)?;
            if !self.take(b',') && self.peek() != b'}' {
                return None;
            }
        }
        self.depth -= 1;
        Some(Value::Object(entries))
    }

    /// Passes spaces, and then this byte if it is next.
    fn take(&mut self, wanted: u8) -> bool {
        self.skip_spaces();
        let is_next = self.peek() == wanted;
        self.at += usize::from(is_next);
        is_next
    }

    /// Reads unquoted text up to a key's colon, a comma or a closing bracket.
    fn flow_plain(&mut self) -> Option<&'a str> {
        if !self.is_at_plain() {
            return None;
        }
        let start = self.at;
        loop {
            self.at = self.find(self.at, |byte| {
                matches!(
                    byte,
                    b':' | b',' | b'[' | b']' | b'{' | b'}' | b'?' | b'#' | b'\n'
                )
            });
            match (self.peek(), self.byte(self.at + 1)) {
                (b':', b' ') | (b',' | b']' | b'}', _) => {
                    return Some(self.text.get(start..self.at)?.trim_ascii_end());
                }
                (b':', next) if next.is_ascii_alphanumeric() || next == b'/' => self.at += 1,
                _ => return None,
            }
        }
    }
}
