//! Which schema judges an object, and how it is found.
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod corpus;
mod json_schemas;
mod rivals;
mod skimming;

use std::sync::Arc;

use crdsmith_check::{Report, StoredObjects};
use crdsmith_manifests::{Checker, KindSource, KnownKinds};
use crdsmith_schema::{Error, Kind, Source};
use crdsmith_testkit::Folder;

struct NothingBundled;

impl KindSource for NothingBundled {
    fn find(&self, _: &str, _: &str, _: &str) -> Result<Vec<Arc<Kind>>, Error> {
        Ok(Vec::new())
    }

    fn names(&self, _: crdsmith_manifests::Groups<'_>) -> Result<Vec<(String, String)>, Error> {
        Ok(Vec::new())
    }
}

/// The kinds of these paths in the folder, and of the project in its `project/`.
fn try_load(folder: &Folder, given: &[&str]) -> Result<KnownKinds, crdsmith_sources::Error> {
    let given = Vec::from_iter(given.iter().map(|path| folder.path().join(path)));
    let project = folder.path().join("project");
    KnownKinds::load(NothingBundled, &project, Vec::new(), &given)
}

fn load(folder: &Folder, given: &[&str]) -> KnownKinds {
    try_load(folder, given).unwrap()
}

/// A CRD in the group `a.io` whose `spec` has this schema in each version.
fn crd(kind: &str, versions: &[&str], spec: &str) -> String {
    let plural = format!("{}s", kind.to_lowercase());
    let mut text = format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {plural}.a.io
spec:
  group: a.io
  names: {{kind: {kind}, plural: {plural}}}
  scope: Namespaced
  versions:
"
    );
    for version in versions {
        text += &format!(
            "  - name: {version}
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {spec}
"
        );
    }
    text
}

fn judge(kinds: KnownKinds, api_version: &str, kind: &str, spec: &str) -> Report {
    let text =
        format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\nspec: {spec}\n");
    let checker = Checker::new(kinds, StoredObjects::new(None));
    let source = Source::new("object.yaml", text).unwrap();
    let part = checker.check_source(&source).unwrap().remove(0);
    let mut report = Report::default();
    for located in part.objects.unwrap().remove(0).findings {
        report.add(located.level, located.finding);
    }
    report
}

/// The outcome, and then each finding's code.
fn summary(report: &Report) -> String {
    let codes = report
        .findings()
        .map(|(_, one)| format!(" {}", one.cause()));
    format!("{}{}", report.outcome(), String::from_iter(codes))
}
