//! Which releases a source's upstream has.

use crate::source::{is_commit, is_version, newer_releases};
use crate::{Downloader, Error, Project, SourceSpec};

/// How a source's version stands to its upstream's releases.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It is at a release. These stable ones are newer, oldest first.
    Release(Vec<String>),
    /// It follows a branch.
    Branch,
    /// It is at a commit, which cannot be compared with releases.
    Commit,
    /// Its URLs do not show where its releases are listed.
    Unlisted,
    /// It has no version to move, as with local files.
    Unversioned,
}

impl Project {
    pub(crate) fn source(&self, name: &str) -> Result<&SourceSpec, Error> {
        self.sources.get(name).ok_or_else(|| {
            let known: Vec<&str> = self.sources.keys().map(String::as_str).collect();
            let message = format!("{} has no source called {name}", self.file().display());
            Error::new(message, format!("it has {}", known.join(", ")))
        })
    }

    /// Asks a source's upstream for newer releases.
    pub fn standing(&self, name: &str, downloader: &Downloader) -> Result<Standing, Error> {
        let source = self.source(name)?;
        let is_movable = source.remote().is_some_and(|from| from.follows_version());
        let Some(version) = source.version.as_deref().filter(|_| is_movable) else {
            return Ok(Standing::Unversioned);
        };
        if is_commit(version) {
            return Ok(Standing::Commit);
        }
        if !is_version(version) {
            return Ok(Standing::Branch);
        }
        let newer = source.newer_releases(&downloader.with_credentials_in(source.all_urls()));
        let newer = newer.map_err(|error| error.in_source(&self.file(), name))?;
        Ok(newer.map_or(Standing::Unlisted, Standing::Release))
    }
}

impl SourceSpec {
    /// The stable releases after its version, or all of them if it has none.
    pub(crate) fn newer_releases(
        &self,
        downloader: &Downloader,
    ) -> Result<Option<Vec<String>>, Error> {
        let Some(remote) = self.remote() else {
            return Ok(None);
        };
        let Some(tags) = remote.versions(downloader)? else {
            return Ok(None);
        };
        newer_releases(&tags, self.version.as_deref(), self.releases.as_deref()).map(Some)
    }
}
