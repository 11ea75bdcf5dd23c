//! The recorded kinds of each Kubernetes release, and the recorder that writes them.
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod cluster;
mod rows;
#[path = "../../model/src/built_in/recorded/table.rs"]
mod table;

use crdsmith_schema::KubernetesVersion;

#[test]
fn the_library_reads_every_recorded_row() {
    for &release in KubernetesVersion::ALL {
        let kinds = release.kinds().iter().map(|kind| &**kind);
        assert_eq!(rows::of_kinds(kinds.clone()), rows::read("kinds", release));
        assert_eq!(rows::of_types(kinds), rows::read("types", release));
    }
}

#[test]
fn a_release_has_its_own_fields_and_enums() {
    let pod_field = |release: KubernetesVersion, name: &str| {
        let spec = release.definitions().get("io.k8s.api.core.v1.PodSpec");
        spec.unwrap().properties.get(name)
    };
    assert!(pod_field(KubernetesVersion::V1_33, "hostnameOverride").is_none());
    assert!(pod_field(KubernetesVersion::V1_34, "hostnameOverride").is_some());
    let policy = pod_field(KubernetesVersion::V1_37, "restartPolicy").unwrap();
    assert_eq!(policy.enum_values, ["Always", "Never", "OnFailure"]);
}
