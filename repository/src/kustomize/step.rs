//! One item or field of a kustomization, and the files that it needs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crdsmith_schema::Error;
use crdsmith_schema::json::text;
use serde_json::Value;

use super::Library;
use crate::built::{Aim, Built, Problem};
use crate::listing::real;
use crate::written::{Spot, Written};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It changes no object's validity.
    Setting,
    Resource,
    Generator,
    Component,
    Patch,
    /// It configures a generator or a transformer in a document of its own.
    Plugin,
    Transformer,
}

/// The fields of a kustomization, in the order in which kustomize acts on them.
const FIELDS: [(&str, Role); 29] = [
    ("kind", Role::Setting),
    ("apiVersion", Role::Setting),
    ("metadata", Role::Setting),
    ("openapi", Role::Transformer),
    ("crds", Role::Transformer),
    ("configurations", Role::Transformer),
    ("generatorOptions", Role::Setting),
    ("helmGlobals", Role::Setting),
    ("resources", Role::Resource),
    ("bases", Role::Resource),
    ("configMapGenerator", Role::Generator),
    ("secretGenerator", Role::Generator),
    ("helmCharts", Role::Generator),
    ("helmChartInflationGenerator", Role::Generator),
    ("generators", Role::Plugin),
    ("components", Role::Component),
    ("patchesStrategicMerge", Role::Patch),
    ("patches", Role::Patch),
    ("namespace", Role::Transformer),
    ("namePrefix", Role::Transformer),
    ("nameSuffix", Role::Transformer),
    ("labels", Role::Transformer),
    ("commonLabels", Role::Transformer),
    ("commonAnnotations", Role::Transformer),
    ("patchesJson6902", Role::Patch),
    ("replicas", Role::Transformer),
    ("images", Role::Transformer),
    ("replacements", Role::Transformer),
    ("transformers", Role::Plugin),
];

pub(crate) struct Step {
    /// As kustomize spells it, though it takes any case.
    pub(super) field: String,
    pub(super) role: Role,
    /// Its place in the order of the fields.
    pub(super) rank: usize,
    /// It is an item of the field's list, and not the whole field.
    pub(super) is_item: bool,
    /// With every path made absolute.
    pub(super) value: Value,
    pub(super) spot: Spot,
    pub(crate) link: Link,
    /// The files that it reads.
    pub(crate) files: Vec<PathBuf>,
    /// The documents of a resource or a patch.
    pub(crate) written: Option<Arc<Written>>,
}

pub(crate) enum Link {
    /// It needs only its files.
    None,
    /// It is another kustomization.
    Folder(PathBuf),
    /// It cannot run.
    Broken(Problem),
}

/// Reads the steps of one kustomization.
pub(super) struct StepReader<'a> {
    pub(super) library: &'a Library<'a>,
    /// Where its paths start.
    pub(super) folder: &'a Path,
}

impl StepReader<'_> {
    pub(super) fn field(&self, name: &str, value: &Value, spot: Spot) -> Vec<Step> {
        match value {
            Value::Null => Vec::new(),
            Value::Array(items) => {
                let each = items.iter().enumerate();
                each.flat_map(|(index, item)| self.item(name, item, spot.join(index)))
                    .collect()
            }
            _ => {
                let mut step = Step::new(name, value, spot);
                step.is_item = false;
                if step.field == "openapi" {
                    self.link_files(&mut step);
                }
                vec![step]
            }
        }
    }

    pub(super) fn item(&self, name: &str, value: &Value, spot: Spot) -> Vec<Step> {
        let mut step = Step::new(name, value, spot);
        match (step.role, value.as_str()) {
            (Role::Plugin, Some(entry)) => return self.plugins(step, entry),
            (Role::Resource | Role::Component, Some(entry)) => self.link_resource(&mut step, entry),
            (Role::Patch, Some(entry)) if is_inline(entry) => {
                step.written = Some(Arc::new(Written::inline(entry, &step.spot)));
            }
            (Role::Patch | Role::Transformer, Some(entry)) => {
                let spot = step.spot.clone();
                step.value = self.link_file(&mut step, entry, &spot).into();
            }
            (Role::Generator, _) if step.field.starts_with("helm") => {
                let cause = "kustomize would fetch and inflate this chart, so it was not checked";
                step.stop(Problem::Unchecked, cause, PIPE_IT);
            }
            _ => self.link_files(&mut step),
        }
        if step.role == Role::Patch {
            self.read_patch(&mut step);
        }
        vec![step]
    }

    fn link_resource(&self, step: &mut Step, entry: &str) {
        let path = real(&self.folder.join(entry));
        if path.is_dir() {
            if self.library.has_kustomization(&path) {
                step.link = Link::Folder(path);
            } else {
                let remedy = "add one there, or list the folder's files";
                step.stop(Problem::Broken, "this folder has no kustomization", remedy);
            }
            return;
        }
        let spot = step.spot.clone();
        self.link_file(step, entry, &spot);
        if matches!(step.link, Link::None) {
            step.value = path.to_string_lossy().into();
            step.written = Some(self.library.file(&path));
        }
    }

    fn read_patch(&self, step: &mut Step) {
        if let Some(file) = step.files.first() {
            step.written = Some(self.library.file(file));
        } else if let Some(patch) = step.value["patch"].as_str() {
            step.written = Some(Arc::new(Written::inline(patch, &step.spot.join("patch"))));
        }
    }

    /// A step for each document, which is given inline so that its paths can be made absolute.
    fn plugins(&self, mut listed: Step, entry: &str) -> Vec<Step> {
        if is_inline(entry) {
            listed.written = Some(Arc::new(Written::inline(entry, &listed.spot)));
        } else {
            self.link_resource(&mut listed, entry);
        }
        let Some(written) = listed.written.clone().filter(|it| it.error.is_none()) else {
            return vec![listed];
        };
        let mut steps = Vec::new();
        for config in &written.documents {
            let value = &config.document.value;
            let mut step = Step::new(&listed.field, value, Spot::root(&config.origin));
            if is_built_in_plugin(value) {
                self.link_files(&mut step);
                if text(&value["kind"]).starts_with("Patch") {
                    step.role = Role::Patch;
                    self.read_patch(&mut step);
                }
            } else {
                step.stop(Problem::Unchecked, PLUGIN, PIPE_IT);
            }
            step.files.extend(listed.files.iter().cloned());
            steps.push(step);
        }
        steps
    }

    /// Makes the paths in a mapping absolute.
    fn link_files(&self, step: &mut Step) {
        let mut value = step.value.take();
        let spot = step.spot.clone();
        self.link_files_in(step, &mut value, &spot);
        step.value = value;
    }

    fn link_files_in(&self, step: &mut Step, mapping: &mut Value, spot: &Spot) {
        for (key, value) in mapping.as_object_mut().into_iter().flatten() {
            if !holds_paths(key) {
                continue;
            }
            let spot = spot.join(key.as_str());
            let entries = match value {
                Value::Array(items) => {
                    Vec::from_iter(items.iter_mut().zip((0..).map(|at| spot.join(at))))
                }
                _ => vec![(value, spot)],
            };
            for (entry, spot) in entries {
                match entry {
                    Value::String(text) if text.is_empty() || text.contains('\n') => {}
                    Value::String(text) => {
                        // A generator's file may be given as `KEY=PATH`.
                        let has_key = key.eq_ignore_ascii_case("files") && !is_remote(text);
                        let cut = text.find('=').filter(|_| has_key).map_or(0, |at| at + 1);
                        let (name, path) = text.split_at(cut);
                        *text = format!("{name}{}", self.link_file(step, path, &spot));
                    }
                    _ => self.link_files_in(step, entry, &spot),
                }
            }
        }
    }

    /// Gives the absolute path.
    fn link_file(&self, step: &mut Step, entry: &str, spot: &Spot) -> String {
        let path = self.folder.join(entry);
        let at = |cause: &str, remedy: &str| {
            let error = Error::new(cause).with_remedy(remedy);
            spot.place(Aim::Value).mark(error)
        };
        if path.exists() {
            step.files.push(real(&path));
        } else if is_remote(entry) {
            // The URL is not repeated, since it may hold a token.
            let cause = "this is remote, and no connection is opened, so it was not checked";
            let remedy = "save a copy in the repository, or pipe in what kustomize builds";
            step.link = Link::Broken(Problem::Unchecked(at(cause, remedy)));
        } else {
            let cause = format!("`{entry}` does not exist");
            let remedy = "a path starts at the folder of its kustomization";
            step.link = Link::Broken(Problem::Broken(at(&cause, remedy)));
        }
        path.to_string_lossy().into_owned()
    }
}

pub(super) const PLUGIN: &str = "this needs a plugin, and none is run, so it was not checked";
pub(super) const PIPE_IT: &str = "to check it, pipe in what kustomize builds";

impl Step {
    fn new(name: &str, value: &Value, spot: Spot) -> Self {
        let is_it = |known: &str| known.to_uppercase() == name.to_uppercase();
        let rank = FIELDS.iter().position(|known| is_it(known.0));
        let (field, role) = match rank {
            Some(rank) => FIELDS[rank],
            None if is_it("validators") => ("validators", Role::Plugin),
            None => (name, Role::Transformer),
        };
        Self {
            field: field.to_owned(),
            role,
            rank: rank.unwrap_or(FIELDS.len()),
            is_item: true,
            value: value.clone(),
            spot,
            link: Link::None,
            files: Vec::new(),
            written: None,
        }
    }

    fn stop(&mut self, problem: fn(Error) -> Problem, cause: &str, remedy: &str) {
        let error = Error::new(cause).with_remedy(remedy);
        self.link = Link::Broken(problem(self.spot.place(Aim::Value).mark(error)));
    }

    /// The documents of a patch that have the schema of the kind that they name. With a `target`,
    /// that name may be any.
    pub(crate) fn typed_patches(&self) -> impl Iterator<Item = &Built> {
        let target = self.value.get("target");
        let documents = self.written.iter().flat_map(|written| &written.documents);
        documents.filter(move |built| {
            let kind = &built.document.value["kind"];
            kind.is_string() && target.is_none_or(|target| target["kind"] == *kind)
        })
    }

    pub(super) fn only_lists(&self) -> bool {
        matches!(self.role, Role::Setting | Role::Resource)
    }

    /// Whether it fails when the objects that it acts on are missing.
    pub(super) fn needs_others(&self) -> bool {
        self.role == Role::Patch
            || matches!(text(&self.value["behavior"]), "merge" | "replace")
            || ["replacements", "replicas", "vars", "transformers"].contains(&&*self.field)
    }

    /// Whether an object could be invalid without it, and valid with it.
    pub(super) fn may_mend(&self) -> bool {
        match self.role {
            Role::Setting | Role::Resource | Role::Generator => false,
            _ => !["generators", "validators", "namespace", "images"].contains(&&*self.field),
        }
    }
}

/// Whether kustomize runs this configuration by itself, and with no chart.
pub(super) fn is_built_in_plugin(config: &Value) -> bool {
    config["apiVersion"] == "builtin" && !text(&config["kind"]).starts_with("Helm")
}

/// Whether this key, of a step or of a plugin's configuration, names files.
pub(super) fn holds_paths(key: &str) -> bool {
    const KEYS: [&str; 7] = [
        "PATH",
        "PATHS",
        "FILES",
        "ENV",
        "ENVS",
        "TARGETFILEPATH",
        "REPLACEMENTS",
    ];
    KEYS.contains(&&*key.to_uppercase())
}

fn is_inline(entry: &str) -> bool {
    entry.contains('\n') || entry.starts_with('{')
}

fn is_remote(entry: &str) -> bool {
    let host = entry.split_once(['/', ':']).map_or("", |pair| pair.0);
    entry.contains("://") || host.contains('@') || host.trim_start_matches('.').contains('.')
}
