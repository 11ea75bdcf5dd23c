//! The kinds that this program carries: their facts always, and their rules once `crdsmith sync`
//! has cached them.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use crdsmith_schema::{Error, Kind, KindSource, LazyKinds, Source, built_in};
use crdsmith_sources::{Cache, Lock, PinnedFile, Project};

const SOURCES: &str = include_str!("../../crd-sources/sources.yaml");
const LOCK: &str = include_str!("../../crd-sources/sources.lock");

#[derive(Default)]
pub(crate) struct Bundled {
    pins: OnceLock<Result<Vec<PinnedFile>, Error>>,
}

impl Bundled {
    /// The pinned CRD files, Gateway API's standard channel before its experimental one.
    pub(crate) fn pins() -> anyhow::Result<Vec<PinnedFile>> {
        let project = Project::new(Path::new("<bundled>"), SOURCES)?;
        let mut pins = Vec::from_iter(Lock::parse_pins(LOCK, Path::new("<bundled>"))?);
        pins.sort_by_key(|(name, _)| project.sources.get(name)?.feature());
        let files = pins.into_iter().flat_map(|(_, pin)| pin.files);
        Ok(files.filter(|file| file.url.ends_with(".yaml")).collect())
    }
}

impl KindSource for Bundled {
    fn find(&self, group: &str, name: &str) -> Result<Vec<Arc<Kind>>, Error> {
        // Every validator knows these by itself.
        if built_in::is_group(group) {
            return Ok(Vec::new());
        }
        let crates = [
            crdsmith_gateway_api::__SCHEMAS,
            crdsmith_flux::__SCHEMAS,
            crdsmith_valkey::__SCHEMAS,
            crdsmith_kro::__SCHEMAS,
        ];
        let mut facts = Vec::new();
        for &(its_group, its_name, schemas) in crates.into_iter().flatten() {
            if (its_group, its_name) == (group, name) {
                let kinds = schemas.kinds().map_err(Clone::clone)?.iter();
                facts.extend(kinds.filter(|kind| kind.is(group, name)).cloned());
            }
        }
        let read = || Self::pins().map_err(|error| Error::new(error.to_string()));
        for file in self.pins.get_or_init(read).as_ref().map_err(Error::clone)? {
            // controller-gen names each file after its group.
            if file.url.contains(&format!("/{group}_"))
                && let Some(bytes) = file.cached(&Cache::default())
            {
                let whole = LazyKinds::new([Source::new(&file.url, bytes)?]).find(group, name)?;
                if !whole.is_empty() {
                    return Ok(whole);
                }
            }
        }
        Ok(facts)
    }
}
