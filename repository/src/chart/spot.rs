//! Makes places and errors from offsets in a file.

use std::ops::Range;

use crdsmith_schema::{Document, FieldPath, Position, Source};

use crate::{Aim, Origin, Place};

/// A file, with where each of its lines starts.
pub(super) struct Lines {
    source: Source,
    starts: Vec<usize>,
}

impl Lines {
    pub(super) fn new(source: &Source) -> Self {
        let breaks = source.text().match_indices('\n');
        let starts = breaks.map(|(offset, _)| offset + 1);
        Self {
            source: source.clone(),
            starts: [0].into_iter().chain(starts).collect(),
        }
    }

    pub(super) fn text(&self) -> &str {
        self.source.text()
    }

    /// The number of the line that holds an offset, from 1.
    pub(super) fn number(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    /// The bytes of a line, without the space around it. The last line stands for any after it.
    pub(super) fn line(&self, number: usize) -> Range<usize> {
        let index = number.clamp(1, self.starts.len()) - 1;
        let start = self.starts[index];
        let end = self.starts.get(index + 1).copied();
        let line = self.text()[start..end.unwrap_or(self.text().len())].trim_end();
        start + line.len() - line.trim_start().len()..start + line.len()
    }

    pub(super) fn place(&self, bytes: Range<usize>) -> Place {
        let line = self.number(bytes.start);
        let before = self.text().get(self.starts[line - 1]..bytes.start);
        Place {
            source: self.source.clone(),
            position: Position {
                line,
                column: before.unwrap_or_default().chars().count() + 1,
                bytes,
            },
        }
    }
}

/// The first spot within a place that has this text.
pub(super) fn within_place(place: &Place, text: &str) -> Option<Place> {
    let Position {
        line,
        column,
        bytes,
    } = &place.position;
    let whole = place.source.text().get(bytes.clone())?;
    let before = &whole[..whole.find(text)?];
    let column = match before.rsplit_once('\n') {
        Some((_, last)) => last.chars().count() + 1,
        None => column + before.chars().count(),
    };
    let start = bytes.start + before.len();
    Some(Place {
        source: place.source.clone(),
        position: Position {
            line: line + before.matches('\n').count(),
            column,
            bytes: start..start + text.len(),
        },
    })
}

/// The origin of an object that stands in a plain file.
pub(super) struct AsWritten {
    pub(super) document: Document,
    pub(super) packed: Option<Place>,
}

impl Origin for AsWritten {
    fn start(&self) -> Place {
        self.place(&FieldPath::default(), Aim::Key)
    }

    fn place(&self, path: &FieldPath, aim: Aim) -> Place {
        let packed = self.packed.clone();
        packed.unwrap_or_else(|| Origin::place(&self.document, path, aim))
    }
}
