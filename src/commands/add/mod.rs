//! `crdsmith add`.

mod coverage;
mod for_manifests;
mod list;
mod notes;

use std::mem;
use std::path::{self, Path, PathBuf};

use anyhow::bail;
use clap::ArgGroup;
use crdsmith_sources::{Index, SourceSpec, TreeKind, TreeSpec, without_credentials};
use serde_json::Value;

use self::notes::{note_added, note_superseded, warn_of_loose_crds};
use super::generate::{regenerate, report};
use crate::Answer;
use crate::output::{self, OutputArgs};
use crate::sources::{ProjectArgs, commit, downloader};

/// Add a source to sources.yaml, pin its files and save them
///
/// A NAME alone adds that project of the index, such as cert-manager.
#[derive(clap::Args)]
#[command(group(ArgGroup::new("from").args(["urls", "git", "archive", "chart"])))]
#[command(group(ArgGroup::new("what").args(["name", "manifests", "list"]).required(true)))]
#[command(group(ArgGroup::new("tree").args(["git", "archive", "chart"])))]
pub(crate) struct Args {
    /// A project of the index, or a name for the source and its folder
    name: Option<String>,
    /// The raw files. A version that all of them hold, such as v1.2.3, becomes the one that
    /// `update` moves
    #[arg(value_name = "URL")]
    urls: Vec<String>,
    /// Add what the manifests in these files or folders need, from the index or else from the
    /// public catalog; - is standard input
    #[arg(long = "for", value_name = "PATH", num_args = 1.., conflicts_with_all = ["from", "version"])]
    manifests: Vec<PathBuf>,
    /// List the projects of the index
    #[arg(long, conflicts_with_all = ["from", "version", "no_save"])]
    list: bool,
    /// A git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// A tar or zip file
    #[arg(long, value_name = "URL")]
    archive: Option<String>,
    /// A Helm chart: oci://HOST/PATH/NAME, its repository's URL with /NAME after it, or REPO/NAME
    #[arg(long, value_name = "REFERENCE")]
    chart: Option<String>,
    /// Files, folders or globs in the repository or the archive. A folder with a Chart.yaml is
    /// rendered
    #[arg(long = "path", value_name = "PATH", num_args = 1.., requires = "tree")]
    paths: Vec<String>,
    /// A value for rendering a chart, such as crds.enabled=true; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = chart_value, requires = "tree")]
    values: Vec<(String, Value)>,
    /// A tag, a branch, a commit or a chart's version. Without it, the newest stable release, or
    /// the version that the URLs hold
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
        let (save, format) = (!self.no_save, self.output.format);
        if let Some(name) = &self.name {
            self.add(name)?;
        } else if self.list {
            list::print(format)?;
        } else {
            let used = for_manifests::read(&self.manifests, &self.project.folder)?;
            return for_manifests::run(&used, self.project.open_or_start()?, save, format);
        }
        Ok(Answer::Yes)
    }

    fn add(&self, name: &str) -> anyhow::Result<()> {
        let mut project = self.project.open_or_start()?;
        let downloader = downloader();
        let mut has_credentials = false;
        let added = if let Some(mut source) = self.source()? {
            source.save = self.no_save.then_some(false);
            has_credentials = source
                .all_urls()
                .any(|url| without_credentials(url) != *url);
            project.add(name, source, &downloader)?;
            vec![name.to_owned()]
        } else {
            check_in_index(name)?;
            project.add_named(name, self.version.as_deref(), !self.no_save, &downloader)?
        };
        let mut superseded = Vec::new();
        for name in &added {
            superseded.push(project.supersede_catalog(name, &downloader)?);
        }
        let outputs = regenerate(&mut project)?;
        warn_of_loose_crds(&project);
        commit(mem::take(&mut project.changes))?;

        for (name, kinds) in added.iter().zip(superseded) {
            note_added(name, &project);
            note_superseded(name, &kinds);
        }
        if has_credentials {
            output::note(
                "The credentials in the URL were not stored. For later downloads, put them in CRDSMITH_CREDENTIALS.",
            );
        }
        Ok(report::print(&outputs, self.output.format)?)
    }

    /// `None` if only a name is given.
    fn source(&self) -> anyhow::Result<Option<SourceSpec>> {
        let version = self.version.clone();
        let (kind, mut spec) = match (&self.git, &self.archive, &self.chart) {
            (Some(folder), ..) if Path::new(folder).is_dir() => {
                let folder = path::absolute(folder)?;
                (TreeKind::Git, TreeSpec::new(&folder.to_string_lossy()))
            }
            (Some(url), ..) => (TreeKind::Git, TreeSpec::new(url)),
            (_, Some(url), _) => (TreeKind::Archive, TreeSpec::new(url)),
            (.., Some(reference)) => (TreeKind::Chart, TreeSpec::of_chart(reference)?),
            _ if self.urls.is_empty() => return Ok(None),
            _ => return Ok(Some(SourceSpec::from_urls(&self.urls, version))),
        };
        spec.paths.clone_from(&self.paths);
        spec.values.extend(self.values.iter().cloned());
        Ok(Some(SourceSpec::from_tree(kind, spec, version)))
    }
}

/// Adds the command's own advice to the index's error.
fn check_in_index(name: &str) -> anyhow::Result<()> {
    if let Err(error) = Index::load()?.named(name) {
        let help = "`crdsmith add --list` names the projects; any other needs URLs, --git, --archive or --chart";
        bail!("{error}\n  help: {help}");
    }
    Ok(())
}

/// As with `helm --set`, only booleans, whole numbers and null are not text.
fn chart_value(setting: &str) -> Result<(String, Value), &'static str> {
    let (key, text) = setting.split_once('=').ok_or("write it as KEY=VALUE")?;
    if text.starts_with('{') || (text.contains(',') && text.contains('=')) {
        return Err("give one value to each --set, and write a list in sources.yaml");
    }
    let value = match serde_json::from_str::<Value>(text) {
        Ok(value) if value.is_boolean() || value.is_i64() || value.is_null() => value,
        _ => text.into(),
    };
    Ok((key.to_owned(), value))
}
