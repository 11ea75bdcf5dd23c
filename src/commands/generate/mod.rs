//! `crdsmith generate`.

mod report;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::ArgGroup;
use crdsmith_codegen::__cli::{Changes, Job, Options, Package, Project, Runtime};
use crdsmith_codegen::Part;

use self::report::Report;
use crate::Answer;
use crate::kinds::FromClusterArgs;
use crate::output::{self, OutputArgs};
use crate::rules::RuleArgs;
use crate::sources::ProjectArgs;

/// Generate Rust from CRDs: from PATHs into --out, or with neither, all of sources.yaml
#[derive(clap::Args)]
#[command(group(ArgGroup::new("input").args(["paths", "from_cluster"]).multiple(true).requires("out")))]
#[command(group(ArgGroup::new("choices").args(["package", "include", "exclude", "without", "rules"]).multiple(true).requires("out")))]
pub(crate) struct Args {
    /// Files or folders of CRDs or OpenAPI v3 documents, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder for mod.rs and its modules, or for the crate
    #[arg(
        long,
        value_name = "DIR",
        requires = "input",
        conflicts_with = "folder"
    )]
    out: Option<PathBuf>,
    /// Write a whole crate of this name
    #[arg(long = "crate", value_name = "NAME")]
    package: Option<String>,
    /// Where that crate gets crdsmith-runtime: a folder, a git URL with an optional #REVISION, or `registry`
    #[arg(long, value_name = "SOURCE", requires = "package")]
    runtime: Option<String>,
    /// Generate only these kinds, such as `Widget`, `v1/Widget` or `example.com/*`; repeatable
    #[arg(long, value_name = "SELECTOR")]
    include: Vec<String>,
    /// Leave out these kinds; repeatable
    #[arg(long, value_name = "SELECTOR")]
    exclude: Vec<String>,
    /// Leave out parts of the output
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    without: Vec<OptionalPart>,
    #[command(flatten)]
    rules: RuleArgs,
    /// Write nothing, and exit 1 if the output is stale
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    cluster: FromClusterArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OptionalPart {
    /// Factories and references
    Factories,
    /// Readiness evaluators
    Readiness,
    /// validate(), crd() and JsonSchema
    Schema,
    /// Descriptions
    Docs,
}

impl From<OptionalPart> for Part {
    fn from(part: OptionalPart) -> Self {
        match part {
            OptionalPart::Factories => Self::Factories,
            OptionalPart::Readiness => Self::Readiness,
            OptionalPart::Schema => Self::Schema,
            OptionalPart::Docs => Self::Docs,
        }
    }
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let mut changes = Changes::default();
        let report = match &self.out {
            Some(out) => self.generate_into(out, &mut changes)?,
            None => regenerate(&mut self.project.open()?, &mut changes)?,
        };
        let stale: Vec<String> = changes
            .paths()
            .filter(|_| self.check)
            .map(|path| format!("stale: {}", path.display()))
            .collect();
        if !self.check {
            changes.commit()?;
        }
        report.print(self.output.format)?;
        if !stale.is_empty() {
            output::note(format_args!(
                "{}\n  help: run `crdsmith generate` without --check",
                stale.join("\n")
            ));
        }
        Ok(Answer::yes_if(stale.is_empty()))
    }

    fn generate_into(&self, out: &Path, changes: &mut Changes) -> anyhow::Result<Report> {
        let mut options = Options::default();
        (options.include, options.exclude) = (self.include.clone(), self.exclude.clone());
        options.without = self.without.iter().copied().map(Part::from).collect();
        options.readiness = self.rules.read()?;
        let mut job = Job::new(options)?;
        job.package = self.package.clone().map(|name| Package {
            name,
            folder: out.to_owned(),
            runtime: self
                .runtime
                .as_ref()
                .map_or_else(own_runtime, |text| Runtime::named(text, Path::new(""))),
            metadata: BTreeMap::new(),
        });
        self.paths.iter().try_for_each(|path| job.read(path))?;
        self.cluster
            .load()?
            .into_iter()
            .for_each(|kind| job.add(kind));
        let mut generated = job.run()?;
        changes.replace_folder(out, std::mem::take(&mut generated.files))?;
        Ok(Report(vec![(None, generated)]))
    }
}

/// Generates all of a project's crates, and its lock.
pub(super) fn regenerate(project: &mut Project, changes: &mut Changes) -> anyhow::Result<Report> {
    Ok(Report(project.generate(&own_runtime(), changes)?))
}

/// A program that was installed from git has its runtime beside its source, and no registry need have that version.
fn own_runtime() -> Runtime {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime");
    if folder.join("Cargo.toml").is_file() {
        Runtime::Folder(folder)
    } else {
        Runtime::Registry
    }
}
