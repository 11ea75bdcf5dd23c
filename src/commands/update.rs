//! `crdsmith update`.

use anyhow::{Context, ensure};
use crdsmith_codegen::__cli::{Changes, Project};
use crdsmith_schema::{Source, diff};

use super::diff::print;
use super::generate::regenerate;
use crate::Answer;
use crate::output::OutputArgs;
use crate::sources::{Downloader, ProjectArgs, edit, pin_all};

/// Move a source to another version, regenerate, and print what changed. On any error nothing is changed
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
        let (mut project, file, downloader) = (self.project.open()?, self.project.file(), Downloader::new());
        let known = project.sources.keys().cloned().collect::<Vec<_>>().join(", ");
        let missing = || format!("{} has no source called {}\n  help: it has {known}", file.display(), self.name);
        ensure!(
            project.sources.get(&self.name).with_context(missing)?.urls.iter().any(|url| url.contains("{version}")),
            "no URL of {} holds `{{version}}`\n  help: put that in place of the version in {}",
            self.name,
            file.display()
        );
        let text = edit::set_version(Source::read(&file)?.text(), &self.name, &self.version)?;
        let mut updated = Project::new(&project.folder, &text)?;
        updated.lock = project.lock.clone();

        // The names that programs use now must be on record before the schemas move, even if nobody has generated yet.
        // A URL that was added for the new version need not exist in the old one.
        if let Some((source, pin)) = project.sources.get_mut(&self.name).zip(project.lock.sources.get(&self.name)) {
            source.urls = pin.files.iter().map(|file| file.url.clone()).collect();
        }
        pin_all(&mut project, &downloader, &mut Changes::default())?;
        let old = project.kinds(&self.name)?;
        if project.generate(None, &mut Changes::default()).is_ok() {
            updated.lock.adopt_names(&project.lock);
        }

        let mut changes = Changes::default();
        changes.write(file, text.into_bytes());
        pin_all(&mut updated, &downloader, &mut changes)?;
        let mut differences = diff(&old, &updated.kinds(&self.name)?);
        if updated.sources.get(&self.name).is_some_and(|source| source.keep_dropped) {
            let kept =
                differences.iter_mut().filter(|change| matches!(change.change, "kind-removed" | "version-removed"));
            kept.for_each(|change| change.breaks_code = false);
        }
        let report = regenerate(&mut updated, &mut changes)?;
        changes.commit()?;
        report.print_warnings();
        print(&differences, self.output.format)?;
        Ok(Answer::Yes)
    }
}
