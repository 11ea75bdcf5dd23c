//! Downloaded files on disk, known by their hash.

use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::PinnedFile;

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Where the file of this hash is cached: below `CRDSMITH_CACHE`, or the user's cache folder.
pub fn cache(sha256: &str) -> PathBuf {
    let chosen = std::env::var_os("CRDSMITH_CACHE")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from);
    let folder = chosen.unwrap_or_else(|| {
        dirs::cache_dir()
            .unwrap_or_else(std::env::temp_dir)
            .join("crdsmith")
    });
    folder.join("sha256").join(sha256)
}

/// Undoes what git does to text files on Windows.
pub(crate) fn with_line_feeds(bytes: &[u8]) -> Vec<u8> {
    let kept = bytes
        .iter()
        .enumerate()
        .filter(|&(index, &byte)| byte != b'\r' || bytes.get(index + 1) != Some(&b'\n'));
    kept.map(|(_, &byte)| byte).collect()
}

impl PinnedFile {
    /// The pinned content, if that is what these bytes are.
    pub fn verify(&self, bytes: Vec<u8>) -> Option<Vec<u8>> {
        let matches = |bytes: &Vec<u8>| sha256(bytes).eq_ignore_ascii_case(&self.sha256);
        if matches(&bytes) {
            return Some(bytes);
        }
        // git may have changed the line ends either way.
        let unix = with_line_feeds(&bytes);
        let windows = unix
            .split(|&byte| byte == b'\n')
            .collect::<Vec<_>>()
            .join(&b"\r\n"[..]);
        [unix, windows].into_iter().find(matches)
    }

    pub fn cached(&self) -> Option<Vec<u8>> {
        self.verify(std::fs::read(cache(&self.sha256)).ok()?)
    }
}
