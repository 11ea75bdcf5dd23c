//! `crdsmith update`.

use anyhow::{Context, ensure};
use crdsmith_codegen::__cli::{Changes, Project};
use crdsmith_schema::{Source, diff};

use super::diff::{Line, print};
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
        let (mut project, file, downloader) =
            (self.project.open()?, self.project.file(), Downloader::new());
        let known = project
            .sources
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .join(", ");
        let missing = || {
            format!(
                "{} has no source called {}\n  help: it has {known}",
                file.display(),
                self.name
            )
        };
        ensure!(
            project
                .sources
                .get(&self.name)
                .with_context(missing)?
                .urls
                .iter()
                .any(|url| url.contains("{version}")),
            "no URL of {} holds `{{version}}`\n  help: put that in place of the version in {}",
            self.name,
            file.display()
        );
        let text = edit::set_version(Source::read(&file)?.text(), &self.name, &self.version)?;
        let mut updated = Project::new(&project.folder, &text)?;
        let version_of = |project: &Project, name: &str| {
            project
                .sources
                .get(name)
                .and_then(|source| source.version.clone())
        };
        ensure!(
            version_of(&updated, &self.name).as_ref() == Some(&self.version),
            "{}: its layout cannot be edited\n  help: change the version by hand, and run `crdsmith sync`",
            file.display()
        );
        // Sources that share a version through a YAML anchor move together.
        let has_moved = |name: &&String| {
            **name == self.name || version_of(&project, name) != version_of(&updated, name)
        };
        let moved: Vec<String> = project.sources.keys().filter(has_moved).cloned().collect();
        updated.lock = project.lock.clone();

        // The names that programs use now must be on record before the schemas move, even if nobody has generated yet.
        // A URL that was added for the new version need not exist in the old one.
        for name in &moved {
            if let Some((source, pin)) = project
                .sources
                .get_mut(name)
                .zip(project.lock.sources.get(name))
            {
                source.urls = pin.files.iter().map(|file| file.url.clone()).collect();
            }
        }
        pin_all(&mut project, &[], &downloader, &mut Changes::default())?;
        let old = moved
            .iter()
            .map(|name| project.kinds(name))
            .collect::<Result<Vec<_>, _>>()?;
        // Overrides that were written for the new version may not fit the old one.
        if project.record_names().is_ok() {
            updated.lock.adopt_names(&project.lock);
        }

        let (mut changes, mut differences) = (Changes::default(), Vec::new());
        changes.write(file, text.into_bytes());
        pin_all(&mut updated, &moved, &downloader, &mut changes)?;
        for (name, old) in moved.iter().zip(old) {
            let keeps_dropped = updated
                .sources
                .get(name)
                .is_some_and(|source| source.keep_dropped);
            for mut change in diff(&old, &updated.kinds(name)?) {
                change.breaks_code &=
                    !(keeps_dropped && matches!(change.change, "kind-removed" | "version-removed"));
                differences.push(change);
            }
        }
        let report = regenerate(&mut updated, &mut changes)?;
        changes.commit()?;
        report.print_warnings();
        let lines: Vec<_> = differences
            .iter()
            .map(Line::from)
            .chain(report.broken().map(Line::from))
            .collect();
        print(&lines, self.output.format)?;
        Ok(Answer::Yes)
    }
}
