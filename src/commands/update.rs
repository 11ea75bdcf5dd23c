//! `crdsmith update`.

use crdsmith_schema::diff;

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
    /// A tag, a commit or a chart's version. Without one, the newest stable release
    version: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let mut project = self.project.open()?;
        let update = project.update(&self.name, self.version.as_deref(), &downloader())?;
        let mut changes = Vec::new();
        for name in &update.moved {
            let source = project.sources.get(name);
            let keeps_dropped = source.is_some_and(|source| source.keep_dropped);
            for mut change in diff(&update.before.kinds(name)?, &project.kinds(name)?) {
                if keeps_dropped && matches!(change.change, "kind-removed" | "version-removed") {
                    change.breaks_code = false;
                }
                changes.push(change);
            }
        }
        crdsmith_codegen::inherit_names(&mut project, update.before);
        let outputs = regenerate(&mut project)?;
        project.changes.commit()?;
        report::print_warnings(&outputs);
        let mut lines: Vec<_> = changes.iter().map(Line::from).collect();
        for output in &outputs {
            lines.extend(output.breaking_changes.iter().map(Line::from));
        }
        print(&lines, self.output.format)?;
        Ok(Answer::Yes)
    }
}
