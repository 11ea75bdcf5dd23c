//! Reads a large file a few documents at a time.

use std::io::Read;
use std::path::Path;

use super::source::{Reader, Source, Start};
use crate::Error;

const PIECE_BYTES: usize = 1 << 20;

/// A line that starts with one of these starts a document, whatever stands before it.
const YAML_CUTS: [&[u8]; 1] = [b"\n---"];
/// Within one JSON value there would be a comma between the braces.
const JSON_CUTS: [&[u8]; 2] = [b"}\n{", b"}\r\n{"];

impl Source {
    /// As [`Source::read`], but a large file comes as several sources that each hold whole documents, so that it is never
    /// all in memory. Their lines are numbered as in the file. An error is the last item.
    pub fn read_in_pieces(path: &Path) -> impl Iterator<Item = Result<Self, Error>> + Send + use<> {
        let mut next = Some(Reader::open(path).map(|reader| Pieces {
            reader,
            rest: Vec::new(),
            start: None,
        }));
        std::iter::from_fn(move || {
            Some(next.take()?.and_then(|mut pieces| {
                let (source, is_last) = pieces.read()?;
                next = (!is_last).then_some(Ok(pieces));
                Ok(source)
            }))
        })
    }
}

struct Pieces {
    reader: Reader,
    /// What was read past the last cut.
    rest: Vec<u8>,
    start: Option<Start>,
}

impl Pieces {
    fn read(&mut self) -> Result<(Source, bool), Error> {
        let mut bytes = std::mem::take(&mut self.rest);
        loop {
            let searched = bytes.len().saturating_sub(4);
            let count = (&mut self.reader.bytes)
                .take(PIECE_BYTES as u64)
                .read_to_end(&mut bytes);
            if self.reader.check(count)? < PIECE_BYTES {
                return Ok((
                    Source::decode(self.reader.name.clone(), bytes, self.start)?,
                    true,
                ));
            }
            let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
            let is_json = text
                .iter()
                .take(PIECE_BYTES)
                .find(|byte| !byte.is_ascii_whitespace())
                == Some(&b'{');
            let cuts: &[&[u8]] = match text {
                [0xfe, 0xff, ..] | [0xff, 0xfe, ..] => &[],
                _ if is_json => &JSON_CUTS,
                _ => &YAML_CUTS,
            };
            if let Some(cut) = last_cut(&bytes, searched, cuts) {
                self.rest = bytes.split_off(cut);
                let start = self.start.unwrap_or(Start {
                    line: 1,
                    is_within_json: false,
                });
                let line = start.line + bytes.iter().filter(|&&byte| byte == b'\n').count();
                self.start = Some(Start {
                    line,
                    is_within_json: is_json,
                });
                return Ok((
                    Source::decode(self.reader.name.clone(), bytes, Some(start))?,
                    false,
                ));
            }
        }
    }
}

/// The start of the last line, from `from` on, whose line break is the one in one of the `cuts`.
fn last_cut(bytes: &[u8], from: usize, cuts: &[&[u8]]) -> Option<usize> {
    let is_cut = |line_break: usize, cut: &[u8]| {
        let start = cut
            .iter()
            .position(|&byte| byte == b'\n')
            .and_then(|before| line_break.checked_sub(before));
        start
            .and_then(|start| bytes.get(start..))
            .is_some_and(|rest| rest.starts_with(cut))
    };
    let mut breaks = bytes
        .iter()
        .enumerate()
        .skip(from)
        .rev()
        .filter(|(_, byte)| **byte == b'\n');
    breaks
        .find(|(at, _)| cuts.iter().any(|cut| is_cut(*at, cut)))
        .map(|(at, _)| at + 1)
}
