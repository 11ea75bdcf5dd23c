//! `crdsmith add`.

use crdsmith_sources::{Project, SourceSpec, without_credentials};

use super::generate::{regenerate, report};
use crate::Answer;
use crate::output::OutputArgs;
use crate::sources::{ProjectArgs, downloader};

/// Add a source to sources.yaml, pin its files and save them
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The source's name, and that of its folder
    name: String,
    /// The raw files. A version that all of them hold, such as v1.2.3, becomes the one that
    /// `update` moves
    #[arg(required = true, value_name = "URL")]
    urls: Vec<String>,
    /// The version: what `{version}` in the URLs stands for, or the text in them that `update` is
    /// to replace
    #[arg(long)]
    version: Option<String>,
    /// Keep the files in the cache only
    #[arg(long)]
    no_save: bool,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let mut project = match Project::at(&self.project.folder)? {
            Some(project) => project,
            None => Project::new(&self.project.folder, Project::EMPTY)?,
        };
        let mut source = SourceSpec::from_urls(&self.urls, self.version);
        source.save = self.no_save.then_some(false);
        project.add(&self.name, source, &downloader())?;
        let outputs = regenerate(&mut project)?;
        project.changes.commit()?;
        if self.urls.iter().any(|url| without_credentials(url) != *url) {
            report::warn(
                "sources.yaml and its lock now hold the URLs whole; do not commit a token",
            );
        }
        report::print(&outputs, self.output.format)?;
        Ok(Answer::Yes)
    }
}
