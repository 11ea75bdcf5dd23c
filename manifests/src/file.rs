//! What the documents of one file have in common.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crdsmith_schema::{Error, Parsed, Part, Position, Source};

use crate::secrets;

/// What has been learnt about one file. Threads that work on its parts share it.
#[derive(Debug)]
pub struct FileState {
    /// The first document that is past a limit. Nothing after it is read.
    stop: AtomicU64,
    mentions_secret: OnceLock<bool>,
}

impl Default for FileState {
    fn default() -> Self {
        Self {
            stop: AtomicU64::new(u64::MAX),
            mentions_secret: OnceLock::new(),
        }
    }
}

impl FileState {
    /// Whether no document before this position is known to be past a limit.
    pub fn reaches(&self, position: &Position) -> bool {
        offset(position) <= self.stop.load(Ordering::Relaxed)
    }

    /// The parts up to the first that is past a limit, which may turn out while they are read.
    pub fn reached(&self, parts: impl IntoIterator<Item = Part>) -> impl Iterator<Item = Part> {
        let parts = parts.into_iter();
        parts.take_while(|part| self.reaches(part.position()))
    }

    /// Parses one of its parts. A part that is past a limit ends the file.
    pub(crate) fn parse(&self, part: &Part) -> Result<Parsed, Error> {
        let parsed = part.clone().parse();
        if parsed.as_ref().is_err_and(Error::is_past_limit) {
            self.stop
                .fetch_min(offset(part.position()), Ordering::Relaxed);
        }
        parsed
    }

    /// The rest of a file that comes in pieces is not at hand, so it always may.
    pub(crate) fn may_hold_secret(&self, source: &Source) -> bool {
        let search = || secrets::is_mentioned(source.text());
        source.is_piece() || *self.mentions_secret.get_or_init(search)
    }
}

/// A position as a number that sorts.
fn offset(position: &Position) -> u64 {
    (position.line as u64) << 32 | position.column as u64
}
