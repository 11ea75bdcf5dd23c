//! Real upgrades of five operators.

use std::path::Path;

use crdsmith_schema::{Kind, Source, files};
use crdsmith_testkit::projects;

use crate::support::read;
use crate::trial::try_both_ways;

fn try_upgrade(project: &str, releases: [&str; 2], folder: &str, read: fn(&Path) -> Vec<Kind>) {
    let [old, new] = releases.map(|it| read(&projects().join(project).join(it).join(folder)));
    try_both_ways(project, &old, &new);
}

/// Older releases of cert-manager have template text in their CRDs, but only in the metadata.
fn read_without_templates(folder: &Path) -> Vec<Kind> {
    let mut kinds = Vec::new();
    for file in files(folder) {
        let text = std::fs::read_to_string(file.unwrap()).unwrap();
        let lines: Vec<_> = text.lines().filter(|line| !line.contains("{{")).collect();
        kinds.extend(
            Source::new("crd", lines.join("\n"))
                .unwrap()
                .kinds()
                .unwrap(),
        );
    }
    kinds
}

#[test]
#[ignore = "needs the corpora"]
fn cert_manager() {
    let (project, releases) = ("cert-manager/cert-manager", ["v1.17.0", "v1.21.1"]);
    try_upgrade(project, releases, "deploy/crds", read_without_templates);
}

#[test]
#[ignore = "needs the corpora"]
fn prometheus_operator() {
    let (project, releases) = (
        "prometheus-operator/prometheus-operator",
        ["v0.82.0", "v0.93.0"],
    );
    try_upgrade(project, releases, "example/prometheus-operator-crd", read);
}

#[test]
#[ignore = "needs the corpora"]
fn external_secrets() {
    let (project, releases) = ("external-secrets/external-secrets", ["v0.16.2", "v2.9.0"]);
    try_upgrade(project, releases, "deploy/crds", read);
}

#[test]
#[ignore = "needs the corpora"]
fn cloudnative_pg() {
    let (project, releases) = ("cloudnative-pg/cloudnative-pg", ["v1.26.0", "v1.30.0"]);
    try_upgrade(project, releases, "config/crd/bases", read);
}

#[test]
#[ignore = "needs the corpora"]
fn argo_cd() {
    try_upgrade(
        "argoproj/argo-cd",
        ["v2.14.0", "v3.5.1"],
        "manifests/crds",
        read,
    );
}
