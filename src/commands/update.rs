//! `crdsmith update`.

use super::diff::{Line, print};
use super::generate::{regenerate, report};
use crate::Answer;
use crate::output::OutputArgs;
use crate::sources::{ProjectArgs, downloader};

/// Move a source to another version, regenerate, and print what changed. On any error nothing is
/// changed
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The source, as sources.yaml names it
    name: String,
    /// What `{version}` in its URLs is to stand for
    version: String,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let mut project = self.project.open()?;
        let update = project.update(&self.name, &self.version, &downloader())?;
        crdsmith_codegen::inherit_names(&mut project, update.before);
        let outputs = regenerate(&mut project)?;
        project.changes.commit()?;
        report::print_warnings(&outputs);
        let mut lines: Vec<_> = update.changes.iter().map(Line::from).collect();
        for output in &outputs {
            lines.extend(output.breaking_changes.iter().map(Line::from));
        }
        print(&lines, self.output.format)?;
        Ok(Answer::Yes)
    }
}
