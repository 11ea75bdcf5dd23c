//! The command, with a mirror that holds repositories and files of the catalog.

use std::fs;
use std::path::PathBuf;

use crdsmith_testkit::{Cli, Folder, GitRepository, Outcome};
use serde_json::json;

pub(crate) use crate::samples::{LOCK, SOURCES, assert_holds, contents};

pub(crate) const CATALOG: &str = "mirror/raw.githubusercontent.com/CustomResourceDefinition/catalog/97e2911dafc48b8e9e4e05839146c7b8be97f5ae/definitions";

pub(crate) struct World(pub(crate) Cli);

impl World {
    pub(crate) fn new() -> Self {
        let cli = Cli::new(env!("CARGO_BIN_EXE_crdsmith"));
        let mirror = cli.folder().join("mirror");
        fs::create_dir(&mirror).unwrap();
        Self(cli.mirror(mirror))
    }

    pub(crate) fn run(&self, line: &str) -> Outcome {
        self.0.run(line.split(' '))
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0.folder().join(path)
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Commits these files to `github.com/REPOSITORY`, and tags them.
    pub(crate) fn release(&self, repository: &str, tag: &str, files: &[(&str, String)]) {
        let tree = Folder::default();
        for (path, content) in files {
            tree.write(path, content);
        }
        let folder = self.path("mirror/github.com").join(repository);
        GitRepository::new(folder).release(tag, tree.path());
    }

    /// A release of cert-manager with these kinds, in `v1`.
    pub(crate) fn release_cert_manager(&self, tag: &str, kinds: &[&str]) {
        let crds = kinds.iter().map(|kind| crd("cert-manager.io", kind));
        let files = [("deploy/crds/all.yaml", crds.collect())];
        self.release("cert-manager/cert-manager", tag, &files);
    }

    pub(crate) fn put_in_catalog(&self, group: &str, kind: &str) {
        let path = format!("{CATALOG}/{group}/{}.yaml", kind.to_lowercase());
        self.0.write(path, crd(group, kind));
    }

    /// Writes `app/objects.yaml`, with an object of each `apiVersion` and kind.
    pub(crate) fn use_kinds(&self, kinds: &[(&str, &str)]) {
        let objects = kinds.iter().map(|(version, kind)| object(version, kind));
        self.0.write("app/objects.yaml", String::from_iter(objects));
    }

    /// Runs `add --for app`, and gives each line as `KIND RESULT SOURCE`.
    #[track_caller]
    pub(crate) fn add_for_app(&self, status: i32) -> (Vec<String>, String) {
        let outcome = self.run("add --for app -o json").exits(status);
        let mut lines = Vec::new();
        for line in outcome.json_lines() {
            let words = ["kind", "result", "source"].map(|key| line[key].as_str().unwrap_or("-"));
            lines.push(words.join(" "));
        }
        (lines, outcome.stderr)
    }
}

/// A document with a CRD that serves `v1`.
pub(crate) fn crd(group: &str, kind: &str) -> String {
    let mut crd = crate::samples::simple_lamp();
    let plural = format!("{}s", kind.to_lowercase());
    crd["metadata"]["name"] = json!(format!("{plural}.{group}"));
    crd["spec"]["group"] = json!(group);
    crd["spec"]["names"] = json!({"kind": kind, "plural": plural});
    format!("---\n{crd:#}\n")
}

pub(crate) fn object(api_version: &str, kind: &str) -> String {
    let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}});
    format!("---\n{object}\n")
}
