//! One file's text.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Take};
use std::path::Path;
use std::sync::Arc;

use super::split::Parts;
use super::{Document, Part};
use crate::limits::MAX_FILE_BYTES;
use crate::{Error, Kind};

/// The text of one file, which holds YAML documents or a stream of JSON values. Clones share the text.
///
/// # Limits
///
/// A file may hold 128 MiB, and nest lists and mappings 200 deep. The anchors and aliases of a document may copy 1 MiB
/// and 4 KiB for each byte of the document, but never over 64 MiB. The values of a document, or of one item of a `List`,
/// may take 80 MiB of memory.
#[derive(Clone)]
pub struct Source(Arc<Text>);

struct Text {
    name: String,
    text: String,
    lossy: bool,
    start: Option<Start>,
}

/// Where a piece of a file starts.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub(super) line: usize,
    pub(super) is_within_json: bool,
}

impl Source {
    /// Decodes a file's bytes: UTF-8, or UTF-16 with a byte order mark. Errors and positions use `name`.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Self::decode(name.into(), bytes.into(), None)
    }

    pub(super) fn decode(
        name: String,
        bytes: Vec<u8>,
        start: Option<Start>,
    ) -> Result<Self, Error> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(too_large(name));
        }
        let (text, _, lossy) = encoding_rs::UTF_8.decode(&bytes);
        if text.contains('\0') {
            let error =
                Error::new("holds NUL bytes, so it is binary, or UTF-16 without a byte order mark");
            return Err(error.with_remedy("save it as UTF-8").in_file(name, None));
        }
        let text = match text {
            // Plain UTF-8 stays where it is, so that a large file is not in memory twice.
            Cow::Borrowed(whole) if whole.len() == bytes.len() => {
                String::from_utf8(bytes).unwrap_or_default()
            }
            decoded => decoded.into_owned(),
        };
        Ok(Self(Arc::new(Text {
            name,
            text,
            lossy,
            start,
        })))
    }

    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let (mut reader, mut bytes) = (Reader::open(path)?, Vec::new());
        let count = reader.bytes.read_to_end(&mut bytes);
        reader.check(count)?;
        Self::new(reader.name, bytes)
    }

    /// Whether it holds only some of its file; see [`Source::read_in_pieces`].
    pub fn is_piece(&self) -> bool {
        self.0.start.is_some()
    }

    pub(super) fn start(&self) -> Option<Start> {
        self.0.start
    }

    /// The file's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The decoded text, which [`Position::bytes`](crate::Position::bytes) points into.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Whether some bytes were not valid in the file's encoding. Like kubectl, the reader puts U+FFFD in their place.
    pub fn is_lossy(&self) -> bool {
        self.0.lossy
    }

    /// Refuses a source that [is lossy](Self::is_lossy), for readers that would pass its values on.
    pub fn lossless(self) -> Result<Self, Error> {
        let error = Error::new("holds bytes that are not text, which would be deployed as U+FFFD");
        if self.is_lossy() {
            Err(error
                .with_remedy("save it as UTF-8")
                .in_file(self.name(), None))
        } else {
            Ok(self)
        }
    }

    /// The top-level documents, not yet parsed, so that the caller can parse them on several threads.
    pub fn parts(&self) -> impl Iterator<Item = Part> + Send + use<> {
        Parts::new(self.clone())
    }

    /// Every document, with lists flattened and empty documents left out. A broken one does not hide the next.
    pub fn documents(&self) -> impl Iterator<Item = Result<Document, Error>> + use<> {
        self.parts().flat_map(|part| match part.parse() {
            Ok(parsed) => parsed
                .documents
                .into_iter()
                .map(Ok)
                .chain(parsed.passed_over.map(Err))
                .collect(),
            Err(error) => vec![Err(error)],
        })
    }

    /// The kinds that the file's CRDs and OpenAPI v3 documents define. Other documents are passed over.
    pub fn kinds(&self) -> Result<Vec<Kind>, Error> {
        let mut kinds = Vec::new();
        for document in self.documents() {
            kinds.extend(document?.kinds()?);
        }
        Ok(kinds)
    }
}

/// An open file, or standard input, that ends just past the limit.
pub(super) struct Reader {
    pub(super) name: String,
    pub(super) bytes: Take<Box<dyn Read + Send>>,
}

impl Reader {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let from_stdin = path == Path::new("-");
        let name = if from_stdin {
            "<stdin>".to_owned()
        } else {
            path.display().to_string()
        };
        let bytes: Box<dyn Read + Send> = if from_stdin {
            Box::new(io::stdin())
        } else {
            let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
            if file
                .metadata()
                .map_err(|error| unreadable(&name, &error))?
                .len()
                > MAX_FILE_BYTES as u64
            {
                return Err(too_large(name));
            }
            Box::new(file)
        };
        Ok(Self {
            name,
            bytes: bytes.take(MAX_FILE_BYTES as u64 + 1),
        })
    }

    /// Gives the outcome of a read the file's name, and fails if it passed the limit.
    pub(super) fn check(&self, count: io::Result<usize>) -> Result<usize, Error> {
        match self.bytes.limit() {
            0 => Err(too_large(self.name.clone())),
            _ => count.map_err(|error| unreadable(&self.name, &error)),
        }
    }
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    Error::new(format!("cannot be read: {error}")).in_file(name, None)
}

fn too_large(name: String) -> Error {
    Error::new(format!("is larger than {} MiB", MAX_FILE_BYTES >> 20))
        .with_remedy("split it into several files")
        .in_file(name, None)
        .past_limit()
}

// The text may hold a Secret.
impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}
