//! `crdsmith generate`.

pub(super) mod report;

use std::path::{Path, PathBuf};

use clap::ArgGroup;
use crdsmith_codegen::{Config, Error, Generated, Package, Part, Runtime};
use crdsmith_sources::{Changes, Project};

use crate::Answer;
use crate::kinds::FromClusterArgs;
use crate::output::{self, OutputArgs};
use crate::rules::RuleArgs;
use crate::sources::{ProjectArgs, commit};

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
    /// Where that crate gets crdsmith-runtime: a folder, a git URL with an optional #REVISION, or
    /// `registry`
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
    /// Constructors such as container(), which would clash with the core ones under a glob import
    CoreNames,
}

impl From<OptionalPart> for Part {
    fn from(part: OptionalPart) -> Self {
        match part {
            OptionalPart::Factories => Self::Factories,
            OptionalPart::Readiness => Self::Readiness,
            OptionalPart::Schema => Self::Schema,
            OptionalPart::Docs => Self::Docs,
            OptionalPart::CoreNames => Self::CoreNames,
        }
    }
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let (outputs, changes) = if let Some(out) = &self.out {
            let mut changes = Changes::in_folder(out)?;
            let mut generated = self.generate(out)?;
            generated.stage(out, &mut changes)?;
            (vec![generated], changes)
        } else {
            let mut project = self.project.open()?;
            (regenerate(&mut project)?, project.changes)
        };
        if !self.check {
            commit(changes)?;
            report::print(&outputs, self.output.format)?;
            return Ok(Answer::Yes);
        }
        report::print(&outputs, self.output.format)?;
        if changes.paths().next().is_none() {
            return Ok(Answer::Yes);
        }
        for path in changes.paths() {
            output::note(format_args!("stale: {}", path.display()));
        }
        output::note("  help: run `crdsmith generate` without --check");
        Ok(Answer::No)
    }

    fn generate(&self, out: &Path) -> anyhow::Result<Generated> {
        let mut config = self.paths.iter().fold(Config::new(), Config::input);
        config = self.include.iter().fold(config, Config::include);
        config = self.exclude.iter().fold(config, Config::exclude);
        for &part in &self.without {
            config = config.without(part.into());
        }
        for rules in self.rules.read()? {
            config = config.readiness(rules);
        }
        config = config.kinds(self.cluster.load()?.kinds);
        let Some(name) = &self.package else {
            return Ok(config.generate()?);
        };
        let runtime = match &self.runtime {
            Some(text) => Runtime::parse(text, Path::new("")),
            None => own_runtime(),
        };
        Ok(config.generate_package(&Package::new(name, out, runtime))?)
    }
}

/// Generates all of a project's crates, and its lock.
pub(super) fn regenerate(project: &mut Project) -> Result<Vec<Generated>, Error> {
    crdsmith_codegen::generate_project(project, &own_runtime())
}

/// A program that was installed from git has its runtime beside its source, and no registry need
/// have that version.
fn own_runtime() -> Runtime {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime");
    if folder.join("Cargo.toml").is_file() {
        Runtime::Folder(folder)
    } else {
        Runtime::Registry
    }
}
