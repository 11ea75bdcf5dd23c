//! Decides which schema and which readiness rules count for a kind.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crdsmith_check::{Report, Rules, Validator};
use crdsmith_runtime_graph::kro;
use crdsmith_schema::{
    Catalog, Error, Kind, KindSource, KubernetesVersion, LazyKinds, Source, built_in, files,
    split_api_version,
};
use crdsmith_sources::Project;
use rayon::prelude::*;
use serde_json::Value;

use crate::definitions::{DefinedKinds, may_define_kinds};
use crate::file::FileState;

/// The kinds in a file or a folder. A folder that holds `sources.yaml` is read through it.
pub fn read_kinds(path: &Path) -> Result<Vec<Kind>, crdsmith_sources::Error> {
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
        let error = Error::new("holds no CRD and no OpenAPI v3 document with kinds");
        return Err(error.in_file(path.display().to_string(), None).into());
    }
    Ok(kinds)
}

/// Kinds from sources of different rank, and the readiness rules of the projects among them.
#[derive(Debug, Default)]
pub struct KnownKinds {
    catalog: Catalog,
    rules: Vec<Rules>,
    kubernetes: Option<KubernetesVersion>,
    /// The kinds whose ResourceGraphDefinition writes a Secret, so that their spec may hold a
    /// password.
    pub(crate) secret_kinds: HashSet<String>,
}

impl KnownKinds {
    /// From the lowest rank to the highest: the `bundled` kinds, those in the `project` folder,
    /// those that a cluster has `served`, and those of each `given` path. Below them all are the
    /// built-in kinds of the release that a `sources.yaml` among them names, or else of the newest.
    pub fn load(
        bundled: impl KindSource + 'static,
        project: &Path,
        served: Vec<Kind>,
        given: &[PathBuf],
    ) -> Result<Self, crdsmith_sources::Error> {
        let mut known = Self::default();
        known.add_project(project)?;
        known.catalog.add_fallback(bundled);
        known.catalog.extend(served);
        for path in given {
            if let Some(project) = Project::at(path)? {
                known.add_settings(&project);
            }
            known.catalog.extend(read_kinds(path)?);
        }
        Ok(known)
    }

    /// Chooses the release of Kubernetes, whatever `sources.yaml` says.
    pub fn set_kubernetes(&mut self, version: KubernetesVersion) {
        self.kubernetes = Some(version);
    }

    /// Adds kinds that outrank all known so far.
    pub fn add(&mut self, defined: DefinedKinds) {
        self.catalog.extend(defined.kinds);
        self.secret_kinds.extend(defined.secret_kinds);
    }

    /// Adds the [`DefinedKinds`] of a whole file.
    pub fn add_defined_in(&mut self, source: &Source) {
        if may_define_kinds(source.text()) {
            self.add(DefinedKinds::in_parts(
                source.parts(),
                &FileState::default(),
            ));
        }
    }

    /// See [`Catalog::find`]. The release's built-in kinds come last.
    pub fn find(&self, api_version: &str, kind: &str) -> Result<Option<Arc<Kind>>, Error> {
        let found = self.catalog.find(api_version, kind)?;
        let (group, version) = split_api_version(api_version);
        if found.is_some() || !built_in::is_kind(group, kind) {
            return Ok(found);
        }
        let all = self.kubernetes.unwrap_or_default().kinds().iter();
        let versions = all.filter(|one| one.is(group, kind));
        Ok(versions
            .max_by_key(|one| one.version(version).is_some())
            .cloned())
    }

    /// The readiness rules of `sources.yaml`, weakest first.
    pub fn rules(&self) -> impl Iterator<Item = &Rules> {
        self.rules.iter()
    }

    /// A validator for objects of each `apiVersion` and kind.
    pub fn validator<'a>(
        &self,
        names: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Validator, Error> {
        let mut validator = Validator::default();
        if let Some(version) = self.kubernetes {
            validator = validator.for_kubernetes(version);
        }
        for (api_version, kind) in BTreeSet::from_iter(names) {
            validator.extend(self.catalog.find(api_version, kind)?);
        }
        Ok(validator)
    }

    /// Checks a ResourceGraphDefinition against the kinds that it uses.
    pub fn check_definition(&self, definition: &Value) -> Result<Report, Error> {
        let kinds = self.validator(kro::used_kinds(definition))?;
        Ok(kro::validate(definition, &kinds))
    }

    /// Adds the kinds of a project below all known so far. `folder` need not exist, nor hold a
    /// `sources.yaml`.
    fn add_project(&mut self, folder: &Path) -> Result<(), crdsmith_sources::Error> {
        let mut sources = Vec::new();
        if let Some(project) = Project::at(folder)? {
            self.add_settings(&project);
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

    fn add_settings(&mut self, project: &Project) {
        self.kubernetes = project.kubernetes_version.or(self.kubernetes);
        for source in project.sources.values() {
            self.rules.extend(source.readiness.clone());
        }
    }
}

fn read_files(path: &Path) -> Result<Vec<Source>, Error> {
    let files = files(path).into_iter();
    files.map(|file| Source::read(&file?)).collect()
}
