//! The kinds of the project's `crd-sources`, parsed only when an object asks for one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crdsmith_check::Rules;
use crdsmith_schema::{Error, Kind, Source, files};
use crdsmith_sources::Project;

#[derive(Default)]
pub(super) struct ProjectKinds {
    rules: Vec<Rules>,
    files: Vec<LazyFile>,
}

pub(super) struct LazyFile {
    source: Source,
    kinds: OnceLock<Result<Vec<Arc<Kind>>, Error>>,
}

impl LazyFile {
    pub(super) fn new(source: Source) -> Self {
        Self {
            source,
            kinds: OnceLock::new(),
        }
    }

    pub(super) fn find(&self, group: &str, name: &str) -> Result<Vec<Arc<Kind>>, Error> {
        // Searching the text is far cheaper than parsing it.
        if !self.source.text().contains(name) || !self.source.text().contains(group) {
            return Ok(Vec::new());
        }
        let kinds = self
            .kinds
            .get_or_init(|| Ok(self.source.kinds()?.into_iter().map(Arc::new).collect()));
        Ok(kinds
            .as_ref()
            .map_err(Error::clone)?
            .iter()
            .filter(|kind| kind.group == group && kind.name == name)
            .cloned()
            .collect())
    }
}

pub(super) fn rules(project: &Project) -> Vec<Rules> {
    project
        .sources
        .values()
        .flat_map(|source| source.readiness.clone())
        .collect()
}

impl ProjectKinds {
    /// `folder` need not exist, nor hold a `sources.yaml`.
    pub(super) fn at(folder: &Path) -> anyhow::Result<Self> {
        let mut kinds = Self::default();
        let Some(project) = Project::at(folder)? else {
            kinds.read(folder.is_dir().then(|| folder.to_owned()))?;
            return Ok(kinds);
        };
        kinds.rules = rules(&project);
        for name in project.sources.keys() {
            match project.downloads(name) {
                Ok(sources) => kinds.files.extend(sources.into_iter().map(LazyFile::new)),
                // Its kinds are then unchecked, which the report says.
                Err(error) => tracing::warn!(
                    "the source {name} is left out: {}",
                    error.to_string().replace('\n', ";")
                ),
            }
            kinds.read(project.paths(name))?;
        }
        Ok(kinds)
    }

    fn read(&mut self, paths: impl IntoIterator<Item = PathBuf>) -> Result<(), Error> {
        for file in paths.into_iter().flat_map(|path| files(&path)) {
            self.files.push(LazyFile::new(Source::read(&file?)?));
        }
        Ok(())
    }

    pub(super) fn find(&self, group: &str, name: &str) -> Result<Vec<Arc<Kind>>, Error> {
        self.files.iter().try_fold(Vec::new(), |found, file| {
            Ok([found, file.find(group, name)?].concat())
        })
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &Rules> {
        self.rules.iter()
    }
}
