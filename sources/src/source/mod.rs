//! One entry of `sources.yaml`, and the kinds of place that its files can come from.
//!
//! A new kind of source changes only this folder. It gets a file that implements [`Remote`], its
//! keys in [`SourceSpec`], and a line in [`SourceSpec::remote`]. If a pinned file of that kind is
//! not a plain download, [`PinnedFile`] also learns to fetch it. Whatever its kind, a pinned file
//! has a URL, which names it in messages and names its saved copy.

mod pin;
mod release;
mod spec;
mod urls;

pub use pin::{Pin, PinnedFile};
pub(crate) use spec::parse_sources;
pub use spec::{CrateSpec, Part, SourceSpec};

use crate::Error;
#[cfg(feature = "fetch")]
use crate::{Cache, Downloader};

/// A place from which a source's files are downloaded.
pub(crate) trait Remote {
    /// Checks its keys.
    fn check(&self) -> Result<(), Error>;

    /// Picks its files from those that the lock has, without the network.
    fn select<'a>(&self, pinned: &'a [PinnedFile]) -> Result<Vec<&'a PinnedFile>, Error>;

    /// Pins its files, and downloads into the cache those that are not `known`.
    #[cfg(feature = "fetch")]
    fn pin(
        &self,
        known: &[PinnedFile],
        cache: &Cache,
        downloader: &Downloader,
    ) -> Result<Vec<PinnedFile>, Error>;

    /// Whether another `version` would give other files.
    #[cfg(feature = "fetch")]
    fn follows_version(&self) -> bool;

    /// The source as it was when it gave `pin`, whatever it has listed since.
    #[cfg(feature = "fetch")]
    fn as_pinned(&self, pin: &Pin) -> SourceSpec;

    /// Its keys, for a new entry of `sources.yaml`.
    #[cfg(feature = "fetch")]
    fn keys(&self) -> Vec<(&'static str, serde_json::Value)>;
}

impl SourceSpec {
    /// Where it downloads from, unless it has only local files.
    pub(crate) fn remote(&self) -> Option<Box<dyn Remote + '_>> {
        if self.urls.is_empty() {
            return None;
        }
        Some(Box::new(urls::Urls(self)))
    }
}
