//! What the lock holds of a source's downloads.

use serde::{Deserialize, Serialize};

use crate::cache::{Cache, sha256};
use crate::changes::with_line_feeds;
#[cfg(feature = "fetch")]
use crate::{Downloader, Error, without_credentials};

/// The files of one version of a source.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Pin {
    /// The source's version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Its files.
    pub files: Vec<PinnedFile>,
    /// Files of earlier versions, newest first, that serve something which has been dropped since.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<PinnedFile>,
}

/// One downloaded file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PinnedFile {
    /// Where it came from.
    pub url: String,
    /// The hash of its content.
    pub sha256: String,
    /// The path of its copy from the source's folder, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved: Option<String>,
}

impl Pin {
    pub(crate) fn all_files(&self) -> impl Iterator<Item = &PinnedFile> {
        self.files.iter().chain(&self.dropped)
    }
}

impl PinnedFile {
    /// Its content, if the cache has it.
    pub fn cached(&self, cache: &Cache) -> Option<Vec<u8>> {
        self.verify(&std::fs::read(cache.path(&self.sha256)).ok()?)
    }

    /// Its content, if `bytes` are that. git may have changed their line ends either way.
    pub(crate) fn verify(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let matches = |bytes: &[u8]| sha256(bytes).eq_ignore_ascii_case(&self.sha256);
        if matches(bytes) {
            return Some(bytes.to_vec());
        }
        let unix = with_line_feeds(bytes);
        let lines: Vec<_> = unix.split(|&byte| byte == b'\n').collect();
        let windows = lines.join(&b"\r\n"[..]);
        [unix, windows].into_iter().find(|bytes| matches(bytes))
    }
}

#[cfg(feature = "fetch")]
impl PinnedFile {
    /// Pins a download, and caches it.
    pub(super) fn new(url: &str, bytes: Vec<u8>, cache: &Cache) -> Result<Self, Error> {
        let sha256 = sha256(&bytes);
        cache.insert(&sha256, bytes)?;
        Ok(Self {
            url: url.to_owned(),
            sha256,
            saved: None,
        })
    }

    /// Its content, which is downloaded and cached unless the cache has it.
    pub fn fetch(&self, cache: &Cache, downloader: &Downloader) -> Result<Vec<u8>, Error> {
        if let Some(bytes) = self.cached(cache) {
            return Ok(bytes);
        }
        let downloaded = downloader.get(&self.url)?;
        let Some(bytes) = self.verify(&downloaded) else {
            let message = format!(
                "{}: wrong checksum: its SHA-256 is {}, but the lock pins {}",
                without_credentials(&self.url),
                sha256(&downloaded),
                self.sha256
            );
            let help = "if upstream really changed the file, remove its entry from sources.lock and sync again";
            return Err(Error::new(message, help));
        };
        cache.insert(&self.sha256, bytes.clone())?;
        Ok(bytes)
    }
}
