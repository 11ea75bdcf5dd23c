//! The flag that names a project, and downloads that report their progress.

use std::path::PathBuf;

use anyhow::Context;
use crdsmith_sources::{Downloader, Project};

use crate::output;

pub(crate) const DEFAULT_FOLDER: &str = "crd-sources";

#[derive(clap::Args)]
pub(crate) struct ProjectArgs {
    /// The folder that holds sources.yaml
    #[arg(long = "sources", value_name = "DIR", default_value = DEFAULT_FOLDER)]
    pub(crate) folder: PathBuf,
}

impl ProjectArgs {
    pub(crate) fn open(&self) -> anyhow::Result<Project> {
        Project::at(&self.folder)?.with_context(|| {
            let file = self.folder.join(Project::SOURCES);
            let help = "start one with `crdsmith add NAME URL`";
            format!("{} does not exist\n  help: {help}", file.display())
        })
    }
}

pub(crate) fn downloader() -> Downloader {
    Downloader::from_env().on_download(|url| output::note(format_args!("Fetching {url}")))
}
