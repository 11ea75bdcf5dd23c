//! Pinning a project's sources: the only part of crdsmith that downloads.

mod download;
pub(crate) mod edit;
mod pin;

use std::path::PathBuf;

use anyhow::Context;
use crdsmith_codegen::__cli::Project;
pub(crate) use download::{Downloader, without_credentials};
pub(crate) use pin::pin_all;

pub(crate) const DEFAULT_FOLDER: &str = "crd-sources";

#[derive(clap::Args)]
pub(crate) struct ProjectArgs {
    /// The folder that holds sources.yaml
    #[arg(long = "sources", value_name = "DIR", default_value = DEFAULT_FOLDER)]
    pub(crate) folder: PathBuf,
}

impl ProjectArgs {
    pub(crate) fn file(&self) -> PathBuf {
        self.folder.join(Project::SOURCES)
    }

    pub(crate) fn open(&self) -> anyhow::Result<Project> {
        let missing = || {
            format!(
                "{} does not exist\n  help: start one with `crdsmith add NAME URL`",
                self.file().display()
            )
        };
        Project::at(&self.folder)?.with_context(missing)
    }
}
