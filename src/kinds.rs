//! The kinds that `validate`, `status` and the deploying commands know.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use crdsmith_schema::{Kind, Source, files};
use rayon::prelude::*;

#[derive(Clone, clap::Args)]
pub(crate) struct KindArgs {
    /// CRDs or OpenAPI v3 documents to load, beside the bundled kinds and those of ./crd-sources; repeatable
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
}

impl KindArgs {
    pub(crate) fn load(&self) -> anyhow::Result<KnownKinds> {
        let paths = self.crds.iter().flat_map(|path| files(path)).collect::<Result<Vec<_>, _>>()?;
        let loaded = paths.par_iter().map(|path| Source::read(path)?.kinds()).collect::<Result<Vec<_>, _>>()?;
        let mut known = KnownKinds::default();
        loaded.into_iter().flatten().for_each(|kind| known.add(kind));
        Ok(known)
    }
}

#[derive(Default)]
pub(crate) struct KnownKinds {
    given: HashMap<(String, String), Vec<Arc<Kind>>>,
}

impl KnownKinds {
    /// Adds a kind that outranks all known so far, such as one from a CRD among the manifests.
    pub(crate) fn add(&mut self, kind: Kind) {
        self.given.entry((kind.group.clone(), kind.name.clone())).or_default().push(Arc::new(kind));
    }

    /// The definition for objects of this `apiVersion` and kind. When none has that version, one that lacks it.
    ///
    /// The first call for a group may read files, so callers keep the answer.
    pub(crate) fn find(&self, api_version: &str, kind: &str) -> anyhow::Result<Option<Arc<Kind>>> {
        let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
        let given = self.given.get(&(group.to_owned(), kind.to_owned())).map_or(&[][..], Vec::as_slice);
        Ok(given.iter().rfind(|kind| kind.version(version).is_some()).or(given.last()).cloned())
    }
}
