//! Small helpers that know nothing of Kubernetes.

use std::sync::{Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};

pub(crate) type Result<T, E = crate::Error> = std::result::Result<T, E>;

/// Ignores poisoning: no guard is held across an await or a user's code, so no edit can be left
/// half done.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The first of many lines, each indented on a line of its own, to follow a colon in a message.
pub(crate) fn some_of(mut lines: Vec<String>) -> String {
    abbreviate(&mut lines, 20);
    let indent = |line: &String| format!("\n  {}", line.replace('\n', "\n  "));
    lines.iter().map(indent).collect()
}

/// Replaces all but the first `shown` entries by their count.
pub(crate) fn abbreviate(entries: &mut Vec<String>, shown: usize) {
    if entries.len() > shown {
        let more = format!("and {} more", entries.len() - shown);
        entries.truncate(shown);
        entries.push(more);
    }
}

/// Twenty hexadecimal digits. They are stored in clusters, so they must never change.
pub(crate) fn short_hash(data: impl AsRef<[u8]>) -> String {
    short_hex(Sha256::new_with_prefix(data))
}

/// As [`short_hash`], for data that was fed in pieces.
pub(crate) fn short_hex(hash: Sha256) -> String {
    let bytes = &hash.finalize()[..10];
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
