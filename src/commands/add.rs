//! `crdsmith add`.

use anyhow::{Context, ensure};
use crdsmith_codegen::__cli::{Changes, Project};
use crdsmith_schema::Source;

use super::generate::regenerate;
use crate::Answer;
use crate::output::{self, OutputArgs};
use crate::sources::{Downloader, ProjectArgs, edit, pin_all, without_credentials};

/// Add a source to sources.yaml, pin its files and save them
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The source's name, and that of its folder
    name: String,
    /// The raw files. A version that all of them hold, such as v1.2.3, becomes the one that `update` moves
    #[arg(required = true, value_name = "URL")]
    urls: Vec<String>,
    /// The version: what `{version}` in the URLs stands for, or the text in them that `update` is to replace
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
        let (file, old) = (self.project.file(), Project::at(&self.project.folder)?);
        ensure!(
            old.as_ref()
                .is_none_or(|old| !old.sources.contains_key(&self.name)),
            "{} already has a source called {}\n  help: use `crdsmith update`, or edit its URLs and run `crdsmith sync`",
            file.display(),
            self.name
        );
        let version = self.version.or_else(|| shared_version(&self.urls));
        let template = |url: &String| {
            version
                .as_ref()
                .map_or_else(|| url.clone(), |version| with_placeholder(url, version))
        };
        let urls: Vec<String> = self.urls.iter().map(template).collect();
        let added = |text: &str| {
            edit::add_source(text, &self.name, version.as_deref(), &urls, !self.no_save)
        };
        // Alone first, so that a bad name or URL is not blamed on the file's layout.
        let (mut text, mut project) = (
            added(edit::EMPTY)?,
            Project::new(&self.project.folder, &added(edit::EMPTY)?)?,
        );
        if let Some(mut old) = old {
            text = added(Source::read(&file)?.text())?;
            old.sources.append(&mut project.sources);
            let is_right =
                Project::new(&old.folder, &text).is_ok_and(|edited| edited.sources == old.sources);
            project = is_right.then_some(old).with_context(|| {
                format!(
                    "{}: its layout cannot be edited\n  help: add the source by hand, and run `crdsmith sync`",
                    file.display()
                )
            })?;
        }
        let mut changes = Changes::default();
        changes.write(file, text.into_bytes());
        pin_all(&mut project, &[], &Downloader::new(), &mut changes)?;
        let report = regenerate(&mut project, &mut changes)?;
        changes.commit()?;
        if self.urls.iter().any(|url| without_credentials(url) != *url) {
            output::note(
                "warning: sources.yaml and its lock now hold the URLs whole; do not commit a token",
            );
        }
        report.print(self.output.format)?;
        Ok(Answer::Yes)
    }
}

/// The first path segment like `v1.2` or `1.2.3-rc.1` that every URL has.
fn shared_version(urls: &[String]) -> Option<String> {
    let is_version = |segment: &&str| {
        let numbers = segment
            .strip_prefix('v')
            .unwrap_or(segment)
            .split(['-', '+'])
            .next()
            .unwrap_or_default();
        numbers.contains('.')
            && numbers
                .split('.')
                .all(|number| number.parse::<u32>().is_ok())
    };
    let is_shared = |segment: &&str| {
        urls.iter()
            .all(|url| url.split('/').skip(3).any(|other| other == *segment))
    };
    urls.first()?
        .split('/')
        .skip(3)
        .filter(is_version)
        .find(is_shared)
        .map(str::to_owned)
}

/// The host stays as it is, even if its digits spell the version.
fn with_placeholder(url: &str, version: &str) -> String {
    let (host, path) = url.split_at(
        url.match_indices('/')
            .nth(2)
            .map_or(url.len(), |(index, _)| index),
    );
    if url.contains("{version}") || version.is_empty() {
        url.to_owned()
    } else {
        format!("{host}{}", path.replace(version, "{version}"))
    }
}
