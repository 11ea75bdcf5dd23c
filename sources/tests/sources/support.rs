//! Small CRDs, and a folder with a project, a mirror and a cache. The tests of the generator and of
//! the command use this too.
#![allow(dead_code, reason = "each test program uses a part")]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crdsmith_sources::{Cache, Downloader, Error, Project, SourceSpec, TreeKind, TreeSpec, Update};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const SOURCES: &str = "crd-sources/sources.yaml";
pub(crate) const LOCK: &str = "crd-sources/sources.lock";

/// The kind `Lamp` in `example.com/v1`, with this schema for its spec.
pub(crate) fn lamp(spec: Value) -> Value {
    let schema = json!({"openAPIV3Schema": object(json!({"spec": spec}))});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "lamps.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Lamp", "plural": "lamps"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

pub(crate) fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

pub(crate) fn simple_lamp() -> Value {
    lamp(object(json!({"watts": {"type": "integer"}})))
}

/// The text of [`simple_lamp`], with one replacement.
pub(crate) fn lamp_with(from: &str, to: &str) -> String {
    simple_lamp().to_string().replace(from, to)
}

/// The same CRD for another kind, as a YAML document.
pub(crate) fn crd_of(kind: &str) -> String {
    let text = lamp_with("lamps", &format!("{}s", kind.to_lowercase()));
    format!("---\n{}\n", text.replace("Lamp", kind))
}

/// Every file below a folder, hidden ones too.
pub(crate) fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(folder) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let relative = path.strip_prefix(folder).unwrap().to_owned();
            files.insert(relative, fs::read(path).unwrap());
        }
    }
    files
}

#[track_caller]
pub(crate) fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T, Error>, parts: &[&str]) {
    assert_holds(&result.map(drop).unwrap_err().to_string(), parts);
}

pub(crate) struct Workspace {
    root: TempDir,
    /// With `None`, downloads use the network.
    pub(crate) mirror: Option<PathBuf>,
}

impl Workspace {
    pub(crate) fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let mirror = Some(root.path().join("mirror"));
        Self { root, mirror }
    }

    /// A workspace whose source `lamps` is this CRD, at v1.0.0.
    pub(crate) fn with_lamps(crd: &Value) -> Self {
        let workspace = Self::new();
        let url = workspace.publish("v1.0.0", crd);
        workspace.add("lamps", &[url], None).unwrap();
        workspace
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub(crate) fn replace(&self, path: &str, from: &str, to: &str) {
        self.write(path, self.read(path).replace(from, to));
    }

    /// Puts a CRD in the mirror, and gives its URL.
    pub(crate) fn publish(&self, version: &str, crd: &Value) -> String {
        let location = format!("example.com/{version}/lamps.yaml");
        self.write(&format!("mirror/{location}"), format!("{crd:#}\n"));
        format!("https://{location}")
    }

    pub(crate) fn downloader(&self) -> Downloader {
        Downloader::new(self.mirror.clone())
    }

    pub(crate) fn open(&self) -> Result<Project, Error> {
        let mut project = Project::at_or_empty(&self.path("crd-sources"))?;
        project.cache = Cache(self.path("cache"));
        Ok(project)
    }

    /// Opens the project, changes it, and writes the result.
    pub(crate) fn change<T>(
        &self,
        change: impl FnOnce(&mut Project) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut project = self.open()?;
        let result = change(&mut project)?;
        project.changes.commit()?;
        Ok(result)
    }

    pub(crate) fn add(
        &self,
        name: &str,
        urls: &[String],
        version: Option<&str>,
    ) -> Result<(), Error> {
        let source = SourceSpec::from_urls(urls, version.map(str::to_owned));
        self.change(|project| project.add(name, source, &self.downloader()))
    }

    /// Adds a repository or an archive as the source `lamps`.
    pub(crate) fn add_tree(
        &self,
        kind: TreeKind,
        url: &str,
        paths: &[&str],
        version: Option<&str>,
    ) -> Result<(), Error> {
        let mut spec = TreeSpec::new(url);
        spec.paths.extend(paths.iter().map(|path| path.to_string()));
        let source = SourceSpec::from_tree(kind, spec, version.map(str::to_owned));
        self.change(|project| project.add("lamps", source, &self.downloader()))
    }

    /// The names of the kinds that the source `lamps` has.
    pub(crate) fn kinds(&self) -> Vec<String> {
        let kinds = self.open().unwrap().kinds_with_dropped("lamps").unwrap();
        kinds.into_iter().map(|kind| kind.name).collect()
    }

    pub(crate) fn pin(&self) -> Result<(), Error> {
        self.change(|project| project.pin(&self.downloader()))
    }

    pub(crate) fn update(&self, version: &str) -> Result<Update, Error> {
        self.change(|project| project.update("lamps", Some(version), &self.downloader()))
    }
}
