//! `crdsmith add`.

use std::path::{self, Path};

use clap::ArgGroup;
use crdsmith_sources::{SourceSpec, TreeKind, TreeSpec, without_credentials};
use serde_json::Value;

use super::generate::{regenerate, report};
use crate::Answer;
use crate::output::{self, OutputArgs};
use crate::sources::{ProjectArgs, commit, downloader};

/// Add a source to sources.yaml, pin its files and save them
#[derive(clap::Args)]
#[command(group(ArgGroup::new("from").args(["urls", "git", "archive", "chart"]).required(true)))]
#[command(group(ArgGroup::new("tree").args(["git", "archive", "chart"])))]
pub(crate) struct Args {
    /// The source's name, and that of its folder
    name: String,
    /// The raw files. A version that all of them hold, such as v1.2.3, becomes the one that
    /// `update` moves
    #[arg(value_name = "URL")]
    urls: Vec<String>,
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
        let mut project = self.project.open_or_start()?;
        let mut source = self.source()?;
        source.save = self.no_save.then_some(false);
        let has_credentials = source
            .all_urls()
            .any(|url| without_credentials(url) != *url);
        project.add(&self.name, source, &downloader())?;
        let outputs = regenerate(&mut project)?;
        commit(project.changes)?;
        if has_credentials {
            output::note(
                "The credentials in the URL were not stored. For later downloads, put them in CRDSMITH_CREDENTIALS.",
            );
        }
        report::print(&outputs, self.output.format)?;
        Ok(Answer::Yes)
    }

    fn source(&self) -> anyhow::Result<SourceSpec> {
        let version = self.version.clone();
        let (kind, mut spec) = match (&self.git, &self.archive, &self.chart) {
            (Some(folder), ..) if Path::new(folder).is_dir() => {
                let folder = path::absolute(folder)?;
                (TreeKind::Git, TreeSpec::new(&folder.to_string_lossy()))
            }
            (Some(url), ..) => (TreeKind::Git, TreeSpec::new(url)),
            (_, Some(url), _) => (TreeKind::Archive, TreeSpec::new(url)),
            (.., Some(reference)) => (TreeKind::Chart, TreeSpec::of_chart(reference)?),
            _ => return Ok(SourceSpec::from_urls(&self.urls, version)),
        };
        spec.paths.clone_from(&self.paths);
        spec.values.extend(self.values.iter().cloned());
        Ok(SourceSpec::from_tree(kind, spec, version))
    }
}

/// As with `helm --set`, only booleans, whole numbers and null are not text.
fn chart_value(setting: &str) -> Result<(String, Value), &'static str> {
    let (key, text) = setting.split_once('=').ok_or("write it as KEY=VALUE")?;
    let value = match serde_json::from_str::<Value>(text) {
        Ok(value) if value.is_boolean() || value.is_i64() || value.is_null() => value,
        _ => text.into(),
    };
    Ok((key.to_owned(), value))
}
