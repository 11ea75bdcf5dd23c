//! Adds a project of the index by its name.

use super::{Index, IndexEntry};
use crate::{Downloader, Error, Project, SourceSpec};

impl Project {
    /// Adds and pins the project of the index that has this name, at `version` or else at its
    /// newest stable release. For a family it adds the projects that are not there yet.
    ///
    /// With `save` false, the files stay in the cache only. Returns the names of the new sources.
    pub fn add_named(
        &mut self,
        name: &str,
        version: Option<&str>,
        save: bool,
        downloader: &Downloader,
    ) -> Result<Vec<String>, Error> {
        let index = Index::load()?;
        let mut entries = index.named(name)?;
        if entries.len() > 1 && version.is_some() {
            let names = Vec::from_iter(entries.iter().map(|entry| entry.name.as_str()));
            let message = format!("{name} stands for several projects, each with its own versions");
            let help = format!("give no version, or add each alone: {}", names.join(", "));
            return Err(Error::new(message, help));
        }
        // When all are there, adding the first one again says so.
        let is_new = |entry: &&IndexEntry| !self.sources.contains_key(&entry.name);
        if entries.iter().any(is_new) {
            entries.retain(is_new);
        }
        let mut added = Vec::new();
        for entry in entries {
            self.add_entry(entry, version, save, downloader)?;
            added.push(entry.name.clone());
        }
        Ok(added)
    }

    /// The name of the source that `name` stands for, which may be another name in the index.
    pub fn source_name(&self, name: &str) -> String {
        if !self.sources.contains_key(name)
            && let Ok(index) = Index::load()
            && let Ok([entry]) = index.named(name).as_deref()
            && self.sources.contains_key(&entry.name)
        {
            return entry.name.clone();
        }
        name.to_owned()
    }

    pub(super) fn add_entry(
        &mut self,
        entry: &IndexEntry,
        version: Option<&str>,
        save: bool,
        downloader: &Downloader,
    ) -> Result<(), Error> {
        let source = SourceSpec {
            version: version.map(str::to_owned),
            save: (!save).then_some(false),
            ..entry.source.clone()
        };
        self.add(&entry.name, source, downloader)
    }
}
