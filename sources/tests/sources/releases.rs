//! The keys that name a release of Kubernetes.

use std::path::Path;

use crdsmith_schema::KubernetesVersion;
use crdsmith_sources::{Error, Project};

use crate::support::assert_fails;

fn open(keys: &str) -> Result<Project, Error> {
    Project::new(Path::new(""), &format!("format: 1\n{keys}\n"))
}

#[test]
fn a_release_is_read_as_a_number_or_as_text() {
    let merged = "sources: {a: &a {paths: [a]}, b: {<<: *a}}";
    for written in ["1.34", "'1.34'", "v1.34", "1.34.3", "v1.34.3-gke.1"] {
        for rest in ["", merged] {
            let project = open(&format!("kubernetes-version: {written}\n{rest}")).unwrap();
            assert_eq!(project.kubernetes_version, Some(KubernetesVersion::V1_34));
        }
    }
    for keys in ["", "kubernetes-version:"] {
        assert_eq!(open(keys).unwrap().kubernetes_version, None);
    }
}

#[test]
fn an_unsupported_release_is_quoted_as_it_was_written() {
    for written in ["1.30", "1.341", "latest"] {
        let message = format!("`{written}` is not a release from 1.33 to");
        let opened = open(&format!("kubernetes-version: {written}"));
        assert_fails(opened, &["sources.yaml:2:", &message]);
    }
    assert_fails(open("kubernetes-version: 34"), &["a release such as"]);
}

#[test]
fn a_source_has_the_built_in_kinds_of_its_release() {
    let project = open("sources: {old: {kubernetes: 1.33}, new: {kubernetes: 1.34}}").unwrap();
    let has_claims = |source| {
        let kinds = project.kinds(source).unwrap();
        kinds.iter().any(|kind| kind.name == "ResourceClaim")
    };
    assert!(!has_claims("old"));
    assert!(has_claims("new"));
}
