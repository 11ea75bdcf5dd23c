//! The kinds that this program carries: their facts always, and their rules once `crdsmith sync` has cached them.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use crdsmith_check::__private::nearest;
use crdsmith_schema::{Kind, Source, version_priority};
use crdsmith_sources::{Cache, Lock, PinnedFile, Project};

use super::project::LazyFile;

const SOURCES: &str = include_str!("../../crd-sources/sources.yaml");
const LOCK: &str = include_str!("../../crd-sources/sources.lock");

#[derive(Default)]
pub(crate) struct Bundled {
    pins: OnceLock<Vec<PinnedFile>>,
}

impl Bundled {
    /// The pinned CRD files, Gateway API's standard channel before its experimental one. OpenAPI documents hold no rules,
    /// so the facts are all there is to them.
    pub(crate) fn pins() -> anyhow::Result<Vec<PinnedFile>> {
        let project = Project::new(Path::new("<bundled>"), SOURCES)?;
        let pins = LOCK
            .split_once("\ntypes:")
            .map_or(LOCK, |(pins, _names)| pins);
        let mut pins: Vec<_> = Lock::parse(pins, Path::new("<bundled>"))?
            .sources
            .into_iter()
            .collect();
        pins.sort_by_key(|(name, _)| {
            project
                .sources
                .get(name)
                .and_then(|source| source.feature())
        });
        Ok(pins
            .into_iter()
            .flat_map(|(_, pin)| pin.files)
            .filter(|file| file.url.ends_with(".yaml"))
            .collect())
    }

    /// The `apiVersion` and name of the built-in kind that this name stands for, or is a slip for.
    pub(super) fn nearest_built_in(
        &self,
        written: &str,
    ) -> anyhow::Result<Option<(String, &'static str)>> {
        let mut rows = crdsmith_kubernetes::__SCHEMAS.iter();
        let meant = nearest(written, rows.clone().map(|row| row.1));
        let Some(&(group, name, _)) = rows.find(|row| Some(row.1) == meant) else {
            return Ok(None);
        };
        let kinds = self.find(group, name)?;
        let versions = kinds
            .iter()
            .flat_map(|kind| kind.versions.iter().map(move |version| (kind, version)));
        let best = versions.min_by_key(|(_, version)| version_priority(&version.name));
        Ok(best.map(|(kind, version)| (kind.api_version(version), name)))
    }

    pub(super) fn find(&self, group: &str, name: &str) -> anyhow::Result<Vec<Arc<Kind>>> {
        let crates = [
            crdsmith_kubernetes::__SCHEMAS,
            crdsmith_gateway_api::__SCHEMAS,
            crdsmith_flux::__SCHEMAS,
            crdsmith_valkey::__SCHEMAS,
            crdsmith_kro::__SCHEMAS,
        ];
        let mut facts = Vec::new();
        for (.., schemas) in crates
            .into_iter()
            .flatten()
            .filter(|row| (row.0, row.1) == (group, name))
        {
            facts.extend(
                schemas
                    .kinds()
                    .map_err(Clone::clone)?
                    .iter()
                    .filter(|kind| kind.group == group && kind.name == name)
                    .cloned(),
            );
        }
        if facts.iter().any(|kind| kind.built_in) {
            return Ok(facts);
        }
        let pins = match self.pins.get() {
            Some(pins) => pins,
            None => Self::pins().map(|pins| self.pins.get_or_init(|| pins))?,
        };
        // controller-gen names each file after its group.
        for file in pins
            .iter()
            .filter(|file| file.url.contains(&format!("/{group}_")))
        {
            let Some(bytes) = file.cached(&Cache::default()) else {
                continue;
            };
            let whole = LazyFile::new(Source::new(&file.url, bytes)?).find(group, name)?;
            if !whole.is_empty() {
                return Ok(whole);
            }
        }
        Ok(facts)
    }
}
