//! The kinds that `validate`, `status` and the deploying commands know.

mod bundled;
mod cluster;
mod definitions;
mod project;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use bundled::Bundled;
pub(crate) use cluster::FromClusterArgs;
use crdsmith_check::Rules;
use crdsmith_schema::{Kind, Source, files, split_api_version};
use crdsmith_sources::Project;
pub(crate) use definitions::{defined_kinds, is_definition, may_define_kinds};
use rayon::prelude::*;

use self::project::ProjectKinds;
use crate::sources::DEFAULT_FOLDER;

#[derive(Clone, clap::Args)]
pub(crate) struct KindArgs {
    /// CRDs or OpenAPI v3 documents to load, beside the bundled kinds and those of ./crd-sources; repeatable
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
}

impl KindArgs {
    pub(crate) fn load(&self) -> anyhow::Result<KnownKinds> {
        self.load_over(Vec::new())
    }

    /// The same, with a cluster's kinds ranked just below those of --crds.
    pub(crate) fn load_over(&self, served: Vec<Kind>) -> anyhow::Result<KnownKinds> {
        let mut known = KnownKinds {
            project: ProjectKinds::at(Path::new(DEFAULT_FOLDER))?,
            ..KnownKinds::default()
        };
        served.into_iter().for_each(|kind| known.add(kind));
        for path in &self.crds {
            known
                .rules
                .extend(Project::at(path)?.iter().flat_map(project::rules));
            read(path)?.into_iter().for_each(|kind| known.add(kind));
        }
        Ok(known)
    }
}

/// The kinds in a file or a folder. A folder that holds `sources.yaml` is read through it.
pub(crate) fn read(path: &Path) -> anyhow::Result<Vec<Kind>> {
    let loaded = match Project::at(path)? {
        Some(project) => project
            .sources
            .keys()
            .map(|name| project.kinds(name))
            .collect::<Result<Vec<_>, _>>()?,
        None => files(path)
            .into_par_iter()
            .map(|file| Source::read(&file?)?.kinds())
            .collect::<Result<_, _>>()?,
    };
    let kinds: Vec<Kind> = loaded.into_iter().flatten().collect();
    anyhow::ensure!(
        !kinds.is_empty(),
        "{}: holds no CRD and no OpenAPI v3 document with kinds",
        path.display()
    );
    Ok(kinds)
}

/// In order of rank: the kinds that were given, the project's, and the bundled ones.
#[derive(Default)]
pub(crate) struct KnownKinds {
    given: HashMap<(String, String), Vec<Arc<Kind>>>,
    rules: Vec<Rules>,
    project: ProjectKinds,
    bundled: Bundled,
}

impl KnownKinds {
    /// Adds a kind that outranks all known so far, such as one from a CRD among the manifests.
    pub(crate) fn add(&mut self, kind: Kind) {
        self.given
            .entry((kind.group.clone(), kind.name.clone()))
            .or_default()
            .push(Arc::new(kind));
    }

    /// The definition for objects of this `apiVersion` and kind. When none has that version, one that lacks it.
    ///
    /// The first call for a group may read files, so callers keep the answer.
    pub(crate) fn find(&self, api_version: &str, kind: &str) -> anyhow::Result<Option<Arc<Kind>>> {
        let (group, version) = split_api_version(api_version);
        let mut namesakes: Vec<_> = self
            .given
            .get(&(group.to_owned(), kind.to_owned()))
            .into_iter()
            .flatten()
            .rev()
            .cloned()
            .collect();
        // The first place that knows a kind decides its versions too: a CRD that has dropped one must not fall back on
        // an older CRD. Built-in kinds come a version at a time.
        if namesakes.is_empty() {
            namesakes = self.project.find(group, kind)?;
        }
        if namesakes
            .iter()
            .all(|kind| kind.built_in && kind.version(version).is_none())
        {
            namesakes.extend(self.bundled.find(group, kind)?);
        }
        Ok(namesakes
            .iter()
            .find(|kind| kind.version(version).is_some())
            .or(namesakes.first())
            .cloned())
    }

    /// What to write in place of a built-in kind that does not exist.
    pub(crate) fn built_in_help(&self, kind: &str) -> anyhow::Result<String> {
        Ok(match self.bundled.nearest_built_in(kind)? {
            Some((api_version, meant)) if meant == kind => format!("use {api_version}"),
            Some((api_version, meant)) => format!("did you mean `{meant}`, in {api_version}?"),
            None => {
                "it may have been removed; a custom resource's apiVersion is like `example.com/v1`"
                    .to_owned()
            }
        })
    }

    /// The readiness rules of `sources.yaml`, weakest first.
    pub(crate) fn rules(&self) -> impl Iterator<Item = &Rules> {
        self.project.rules().chain(&self.rules)
    }
}
