//! The kinds that `validate`, `status` and the deploying commands know.

mod bundled;
mod cluster;
mod definitions;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use bundled::Bundled;
pub(crate) use cluster::FromClusterArgs;
use crdsmith_check::Rules;
use crdsmith_schema::{Catalog, Error, Kind, LazyKinds, Source, files};
use crdsmith_sources::Project;
pub(crate) use definitions::{defined_kinds, is_definition, may_define_kinds};
use rayon::prelude::*;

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
        let mut known = KnownKinds::default();
        known.add_project(Path::new(DEFAULT_FOLDER))?;
        known.catalog.add_fallback(Bundled::default());
        known.catalog.extend(served);
        for path in &self.crds {
            if let Some(project) = Project::at(path)? {
                known.add_rules(&project);
            }
            known.catalog.extend(read(path)?);
        }
        Ok(known)
    }
}

/// The kinds in a file or a folder. A folder that holds `sources.yaml` is read through it.
pub(crate) fn read(path: &Path) -> anyhow::Result<Vec<Kind>> {
    let mut kinds = Vec::new();
    if let Some(project) = Project::at(path)? {
        for name in project.sources.keys() {
            kinds.extend(project.kinds(name)?);
        }
    } else {
        let each = files(path)
            .into_par_iter()
            .map(|file| Source::read(&file?)?.kinds());
        kinds.extend(each.collect::<Result<Vec<_>, _>>()?.into_iter().flatten());
    }
    if kinds.is_empty() {
        let path = path.display();
        anyhow::bail!("{path}: holds no CRD and no OpenAPI v3 document with kinds");
    }
    Ok(kinds)
}

/// In order of rank: the kinds that were given, the project's, and the bundled ones.
#[derive(Default)]
pub(crate) struct KnownKinds {
    catalog: Catalog,
    rules: Vec<Rules>,
}

impl KnownKinds {
    /// Adds a kind that outranks all known so far, such as one from a CRD among the manifests.
    pub(crate) fn add(&mut self, kind: Kind) {
        self.catalog.add(kind);
    }

    /// See [`Catalog::find`].
    pub(crate) fn find(&self, api_version: &str, kind: &str) -> Result<Option<Arc<Kind>>, Error> {
        self.catalog.find(api_version, kind)
    }

    /// The readiness rules of `sources.yaml`, weakest first.
    pub(crate) fn rules(&self) -> impl Iterator<Item = &Rules> {
        self.rules.iter()
    }

    /// `folder` need not exist, nor hold a `sources.yaml`.
    fn add_project(&mut self, folder: &Path) -> anyhow::Result<()> {
        let mut sources = Vec::new();
        if let Some(project) = Project::at(folder)? {
            self.add_rules(&project);
            for name in project.sources.keys() {
                match project.downloads(name) {
                    Ok(pinned) => sources.extend(pinned),
                    // Its kinds are then unchecked, which the report says.
                    Err(error) => {
                        let cause = error.to_string().replace('\n', ";");
                        tracing::warn!("the source {name} is left out: {cause}");
                    }
                }
                for path in project.paths(name) {
                    sources.extend(read_files(&path)?);
                }
            }
        } else if folder.is_dir() {
            sources = read_files(folder)?;
        }
        self.catalog.add_fallback(LazyKinds::new(sources));
        Ok(())
    }

    fn add_rules(&mut self, project: &Project) {
        for source in project.sources.values() {
            self.rules.extend(source.readiness.clone());
        }
    }
}

fn read_files(path: &Path) -> Result<Vec<Source>, Error> {
    let files = files(path).into_iter();
    files.map(|file| Source::read(&file?)).collect()
}
