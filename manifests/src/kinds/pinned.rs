//! The kinds in the files that a project's lock pins for one source.

use std::collections::BTreeMap;
use std::sync::{Arc, Once, OnceLock};

use crdsmith_schema::{Error, Kind, Source};
use crdsmith_sources::{PinnedFile, Project};

use super::files::{CrdFiles, Faults};
use super::source::{Groups, KindSource};

pub(super) struct PinnedKinds {
    project: Arc<Project>,
    source: String,
    faults: Faults,
    /// By the group that the lock names for them. `None` has the files that may hold any.
    batches: BTreeMap<Option<String>, Batch>,
    warning: Once,
}

/// Files that are read, and checked against the lock, when their group is first needed.
#[derive(Default)]
struct Batch {
    files: Vec<PinnedFile>,
    kinds: OnceLock<Result<CrdFiles, Error>>,
}

impl PinnedKinds {
    pub(super) fn new(project: &Arc<Project>, source: &str, faults: Faults) -> Result<Self, Error> {
        let mut pinned = Self {
            project: project.clone(),
            source: source.to_owned(),
            faults,
            batches: BTreeMap::new(),
            warning: Once::new(),
        };
        match project.pinned_files(source) {
            Ok(files) => {
                for file in files {
                    let name = file.crd.as_deref().and_then(|name| name.split_once('.'));
                    let group = name.map(|(_plural, group)| group.to_owned());
                    pinned.batches.entry(group).or_default().files.push(file);
                }
            }
            Err(error) => pinned.leave_out(error)?,
        }
        if let Some(batch) = pinned.batches.get(&None) {
            pinned.open(batch)?;
        }
        Ok(pinned)
    }

    fn open<'a>(&self, batch: &'a Batch) -> Result<&'a CrdFiles, Error> {
        let read = || {
            let texts = batch.files.iter().map(|file| self.read(file));
            match texts.collect::<Result<Vec<_>, _>>() {
                Ok(texts) => CrdFiles::in_texts(texts, self.faults),
                Err(error) => self.leave_out(error).map(|()| CrdFiles::default()),
            }
        };
        batch.kinds.get_or_init(read).as_ref().map_err(Error::clone)
    }

    fn read(&self, file: &PinnedFile) -> Result<Source, crdsmith_sources::Error> {
        let text = self.project.read_crds(&self.source, file)?;
        match (&file.crd, &file.saved) {
            // Its name alone would not tell it from another source's.
            (Some(crd), None) => Ok(Source::new(
                format!("{crd} of {}", self.source),
                text.text(),
            )?),
            _ => Ok(text),
        }
    }

    /// Without its files the source's kinds are unchecked, which the report says.
    fn leave_out(&self, error: crdsmith_sources::Error) -> Result<(), Error> {
        if self.faults == Faults::AtOnce {
            return Err(error.into());
        }
        self.warning.call_once(|| {
            let cause = error.to_string().replace('\n', ";");
            tracing::warn!("the source {} is left out: {cause}", self.source);
        });
        Ok(())
    }
}

impl KindSource for PinnedKinds {
    fn find(&self, group: &str, name: &str, version: &str) -> Result<Vec<Arc<Kind>>, Error> {
        let mut found = Vec::new();
        for key in [None, Some(group.to_owned())] {
            if let Some(batch) = self.batches.get(&key) {
                found.extend(self.open(batch)?.find(group, name, version)?);
            }
        }
        Ok(found)
    }

    fn names(&self, groups: Groups<'_>) -> Result<Vec<(String, String)>, Error> {
        let mut names = Vec::new();
        for (group, batch) in &self.batches {
            if group.as_deref().is_none_or(groups) {
                names.extend(self.open(batch)?.names(groups)?);
            }
        }
        Ok(names)
    }
}
