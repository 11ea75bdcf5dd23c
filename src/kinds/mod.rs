//! The kinds that `validate`, `status` and the deploying commands know.

mod bundled;
mod cluster;

use std::path::{Path, PathBuf};

pub(crate) use bundled::Bundled;
pub(crate) use cluster::FromClusterArgs;
use crdsmith_manifests::KnownKinds;
use crdsmith_schema::Kind;

use crate::sources::DEFAULT_FOLDER;

#[derive(Clone, clap::Args)]
pub(crate) struct KindArgs {
    /// CRDs or OpenAPI v3 documents to load, beside the bundled kinds and those of ./crd-sources;
    /// repeatable
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
}

impl KindArgs {
    pub(crate) fn load(&self) -> anyhow::Result<KnownKinds> {
        self.load_over(Vec::new())
    }

    /// The same, with a cluster's kinds ranked just below those of --crds.
    pub(crate) fn load_over(&self, served: Vec<Kind>) -> anyhow::Result<KnownKinds> {
        let project = Path::new(DEFAULT_FOLDER);
        Ok(KnownKinds::load(
            Bundled::default(),
            project,
            served,
            &self.crds,
        )?)
    }
}
