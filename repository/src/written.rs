//! Files as their authors wrote them, each parsed once.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crdsmith_schema::{Document, Error, FieldPath, Position, Source};

use crate::built::{Aim, Built, Origin, Place};

/// Values that are made once for each key, by whichever thread first asks.
pub(crate) struct Memo<K, T>(Mutex<HashMap<K, Arc<OnceLock<T>>>>);

impl<K, T> Default for Memo<K, T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, T: Clone> Memo<K, T> {
    pub(crate) fn get(&self, key: K, make: impl FnOnce() -> T) -> T {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = cells.entry(key).or_default().clone();
        drop(cells);
        cell.get_or_init(make).clone()
    }
}

/// The documents of a file that can be read, and what is first wrong with the others.
#[derive(Default)]
pub(crate) struct Written {
    pub(crate) documents: Vec<Built>,
    pub(crate) error: Option<Error>,
}

impl Written {
    /// All of its text, unless it has no document.
    pub(crate) fn text(&self) -> &str {
        let first = self.documents.first();
        first.map_or("", |built| built.document.source().text())
    }

    pub(crate) fn read(name: &Path) -> Self {
        Self::parse(Source::read(name), Built::from)
    }

    /// Parses YAML that is itself a string of another document, such as an inline patch.
    pub(crate) fn inline(text: &str, host: &Spot) -> Self {
        let mut written = Self::parse(Source::new("", text), |mut document| {
            let origin = Arc::new(Inline {
                document: without_value(&mut document),
                host: host.clone(),
            });
            Built { document, origin }
        });
        if let Some(error) = written.error.take() {
            let place = match error.position() {
                Some(position) => host.place_within(text, position),
                None => host.place(Aim::Value),
            };
            written.error = Some(place.mark(error));
        }
        written
    }

    fn parse(source: Result<Source, Error>, wrap: impl Fn(Document) -> Built) -> Self {
        let mut written = Self::default();
        let source = match source {
            Ok(source) => source,
            Err(error) => {
                written.error = Some(error);
                return written;
            }
        };
        for document in source.documents() {
            match document {
                Ok(document) => written.documents.push(wrap(document)),
                Err(error) => {
                    let is_last = error.is_past_limit();
                    written.error.get_or_insert(error);
                    if is_last {
                        break;
                    }
                }
            }
        }
        written
    }
}

impl From<Document> for Built {
    /// An object that is just as its author wrote it.
    fn from(mut document: Document) -> Self {
        let origin = Arc::new(without_value(&mut document));
        Self { document, origin }
    }
}

/// Its positions do not need the value, which is dear to copy.
pub(crate) fn without_value(document: &mut Document) -> Document {
    let value = document.value.take();
    let positions = document.clone();
    document.value = value;
    positions
}

impl Place {
    /// The whole line around it.
    pub fn line(&self) -> &str {
        let text = self.source.text();
        let at = text.floor_char_boundary(self.position.bytes.start);
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        text[start..].lines().next().unwrap_or_default()
    }

    /// Gives an error this file and position.
    pub fn mark(&self, error: Error) -> Error {
        error.in_file(self.source.name(), Some(self.position.clone()))
    }
}

impl Origin for Document {
    fn start(&self) -> Place {
        Place {
            source: self.source().clone(),
            position: self.position().clone(),
        }
    }

    fn place(&self, path: &FieldPath, aim: Aim) -> Place {
        Place {
            source: self.source().clone(),
            position: match aim {
                Aim::Key => self.locate_key(path),
                Aim::Value => self.locate(path),
            },
        }
    }
}

/// A field of some object, which is traced only if somebody asks.
#[derive(Clone)]
pub(crate) struct Spot {
    pub(crate) origin: Arc<dyn Origin>,
    pub(crate) path: FieldPath,
}

impl Spot {
    pub(crate) fn root(origin: &Arc<dyn Origin>) -> Self {
        Self {
            origin: origin.clone(),
            path: FieldPath::default(),
        }
    }

    pub(crate) fn join(&self, step: impl Into<crdsmith_schema::Step>) -> Self {
        Self {
            origin: self.origin.clone(),
            path: self.path.join(step),
        }
    }

    pub(crate) fn place(&self, aim: Aim) -> Place {
        self.origin.place(&self.path, aim)
    }

    /// Where a position in `text`, the string here, stands in the file. Only a literal block keeps
    /// its lines, so any other string gives its own start.
    fn place_within(&self, text: &str, inner: &Position) -> Place {
        let mut place = self.place(Aim::Value);
        if let Some(position) = within_block(&place, text, inner) {
            place.position = position;
        }
        place
    }
}

fn within_block(block: &Place, text: &str, inner: &Position) -> Option<Position> {
    let rest = block.source.text().get(block.position.bytes.start..)?;
    let mut lines = rest.split_inclusive('\n');
    let header = lines.next().filter(|header| header.contains('|'))?;
    let before = lines.by_ref().take(inner.line.checked_sub(1)?);
    let line_start =
        block.position.bytes.start + header.len() + before.map(str::len).sum::<usize>();
    let (line, own_line) = (lines.next()?, text.lines().nth(inner.line - 1)?);
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let shift = indent(line).checked_sub(indent(own_line))?;
    let column = inner.column + shift;
    let (offset, _) = line.char_indices().nth(column - 1)?;
    let end = line.floor_char_boundary(offset + inner.bytes.len());
    Some(Position {
        line: block.position.line + inner.line,
        column,
        bytes: line_start + offset..line_start + end,
    })
}

struct Inline {
    document: Document,
    host: Spot,
}

impl Origin for Inline {
    fn start(&self) -> Place {
        self.place(&FieldPath::default(), Aim::Key)
    }

    fn place(&self, path: &FieldPath, aim: Aim) -> Place {
        let inner = Origin::place(&self.document, path, aim);
        self.host.place_within(inner.source.text(), &inner.position)
    }
}
