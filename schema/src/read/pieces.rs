//! Reads a large file a few documents at a time.

use std::path::Path;

use super::source::{Reader, Source, Start};
use super::split::count_line_feeds;
use crate::Error;

const PIECE_BYTES: usize = 1 << 20;

impl Source {
    /// As [`Source::read`], but a large file comes as several sources that each hold whole
    /// documents, so that it is never all in memory. Their lines are numbered as in the file. An
    /// error is the last item.
    pub fn read_in_pieces(path: &Path) -> impl Iterator<Item = Result<Self, Error>> + Send + use<> {
        let mut state = Some(Reader::open(path).map(Pieces::new));
        std::iter::from_fn(move || {
            let mut pieces = match state.take()? {
                Ok(pieces) => pieces,
                Err(error) => return Some(Err(error)),
            };
            let piece = pieces.read();
            if piece.is_ok() && !pieces.rest.is_empty() {
                state = Some(Ok(pieces));
            }
            Some(piece)
        })
    }
}

struct Pieces {
    reader: Reader,
    /// What was read past the last cut. It is empty once the file has ended.
    rest: Vec<u8>,
    /// Where `rest` starts; `None` until the first cut.
    start: Option<Start>,
}

impl Pieces {
    fn new(reader: Reader) -> Self {
        Self {
            reader,
            rest: Vec::new(),
            start: None,
        }
    }

    fn read(&mut self) -> Result<Source, Error> {
        let mut bytes = std::mem::take(&mut self.rest);
        let mut start = self.start;
        loop {
            // A cut may straddle the end of what was searched already.
            let searched = bytes.len().saturating_sub(4);
            if self.reader.read(PIECE_BYTES, &mut bytes)? < PIECE_BYTES {
                break;
            }
            let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
            if matches!(text, [0xfe, 0xff, ..] | [0xff, 0xfe, ..]) {
                // UTF-16 is read whole.
                continue;
            }
            let head = text.get(..PIECE_BYTES).unwrap_or(text);
            let is_json = head.trim_ascii_start().starts_with(b"{");
            let mut offsets = (searched + 1..bytes.len()).rev();
            if let Some(cut) = offsets.find(|&at| starts_document(&bytes, at, is_json)) {
                self.rest = bytes.split_off(cut);
                let first_line = start.get_or_insert(Start::FILE).line;
                self.start = Some(Start {
                    line: first_line + count_line_feeds(&bytes),
                    is_within_json: is_json,
                });
                break;
            }
        }
        Source::decode(self.reader.name.clone(), bytes, start)
    }
}

/// Whether a document starts at this offset, whatever stands earlier in the file.
fn starts_document(bytes: &[u8], offset: usize, is_json: bool) -> bool {
    match bytes.split_at(offset) {
        // Within one JSON value there would be a comma between the braces.
        ([.., b'}', b'\n'] | [.., b'}', b'\r', b'\n'], [b'{', ..]) => is_json,
        ([.., b'\n'], [b'-', b'-', b'-', ..]) => !is_json,
        _ => false,
    }
}
