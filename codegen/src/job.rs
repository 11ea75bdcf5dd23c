//! What to generate: the kinds of one output. The build script's API and the command both come here.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crdsmith_check::{ReadinessSource, Rules};
use crdsmith_schema::{Kind, Source, files};

use crate::Error;
use crate::emit::manifest::Package;
use crate::engine::Run;
use crate::input::{Inputs, Packed, Settings};
use crate::options::Options;
use crate::overrides::Overrides;
use crate::record::Records;
use crate::sources::Project;

/// The kinds of one output, which is a module tree or a crate.
pub struct Job {
    own: Rc<Overrides>,
    settings: Vec<Rc<Settings>>,
    inputs: Inputs,
    pub(crate) records: Records,
    pub(crate) watched: Vec<PathBuf>,
    pub package: Option<Package>,
}

#[derive(Default)]
pub struct Generated {
    /// By their path from the output's folder.
    pub files: BTreeMap<String, String>,
    pub kinds: Vec<GeneratedKind>,
    pub warnings: Vec<String>,
    pub broken: Vec<BrokenPromise>,
    pub(crate) records: Records,
}

pub struct GeneratedKind {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub rust_path: String,
    /// `None` when readiness is left out.
    pub readiness: Option<ReadinessSource>,
    /// A rule to start from, for a kind that gives no signal.
    pub suggested_rules: Option<Rules>,
}

/// Something that the lock has, and that the schemas no longer allow.
pub struct BrokenPromise {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub path: String,
    pub change: &'static str,
    pub message: String,
}

impl Job {
    /// `options` apply to every input.
    pub fn new(options: Options) -> Result<Self, Error> {
        let own = Rc::new(Overrides::new(options, None)?);
        let settings = vec![Rc::new(Settings {
            overrides: vec![own.clone()],
            ..Settings::default()
        })];
        Ok(Self {
            own,
            settings,
            inputs: Inputs::default(),
            records: Records::default(),
            watched: Vec::new(),
            package: None,
        })
    }

    /// Reads a file, a folder, or a folder's `sources.yaml`.
    pub fn read(&mut self, path: &Path) -> Result<(), Error> {
        self.watched.push(path.to_owned());
        let Some(project) = Project::at(path)? else {
            return read_kinds(path, &mut |kind| self.add(kind));
        };
        self.records.is_read_only |= project.folder.join(Project::LOCK).exists();
        project.add_sources(self, None)
    }

    /// Adds a kind that belongs to no source.
    pub fn add(&mut self, kind: Kind) {
        self.add_with(kind, &self.settings[0].clone());
    }

    pub(crate) fn new_source(
        &mut self,
        name: &str,
        overrides: Overrides,
        feature: Option<String>,
    ) -> Rc<Settings> {
        let overrides = vec![Rc::new(overrides), self.own.clone()];
        let settings = Rc::new(Settings {
            source: Some(name.to_owned()),
            overrides,
            feature,
        });
        self.settings.push(settings.clone());
        settings
    }

    pub(crate) fn add_with(&mut self, mut kind: Kind, settings: &Rc<Settings>) {
        if settings.any(|options| options.strip_text) {
            kind.strip_text();
        }
        if kind.built_in {
            self.inputs.built_in.push((kind, settings.clone()));
        } else {
            self.inputs.custom.push(Packed::new(kind, settings.clone()));
        }
    }

    pub fn run(self) -> Result<Generated, Error> {
        if self.inputs.custom.is_empty() && self.inputs.built_in.is_empty() {
            let remedy = "name a file or a folder of CRDs; sources that name a crate need plain `crdsmith generate`";
            return Err(Error::new("there is nothing to generate", remedy));
        }
        let (tree, mut generated) = Run::new(&self.records, true).all(self.inputs)?;
        self.settings
            .iter()
            .flat_map(|settings| &settings.overrides)
            .try_for_each(|overrides| overrides.check_used())?;
        tree.finish(self.package.as_ref(), &mut generated)?;
        Ok(generated)
    }

    /// Only the records that [`run`](Self::run) would give.
    pub(crate) fn names(self) -> Result<Generated, Error> {
        Ok(Run::new(&self.records, false).all(self.inputs)?.1)
    }
}

/// Reads the kinds that a path stands for, a file at a time.
pub(crate) fn read_kinds(path: &Path, take: &mut dyn FnMut(Kind)) -> Result<(), Error> {
    let mut count = 0;
    for file in files(path) {
        let kinds = Source::read(&file?)?.kinds()?;
        count += kinds.len();
        kinds.into_iter().for_each(&mut *take);
    }
    let nothing = || {
        Error::new(
            "holds no CRD and no OpenAPI v3 document with kinds",
            "check the path; other documents are passed over",
        )
    };
    if count == 0 {
        Err(nothing().in_file(path))
    } else {
        Ok(())
    }
}
