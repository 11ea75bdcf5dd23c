//! Generating from the recorded kinds of a release.

use crate::support::*;

/// All files of a source with these keys, as one text.
fn generated(keys: &str) -> String {
    let workspace = Workspace::new();
    let sources = format!("format: 1\nsources:\n  k: {{{keys}}}\n");
    workspace.write("crd-sources/sources.yaml", sources);
    workspace.modules().files.into_values().collect()
}

#[test]
fn the_server_s_facts_are_in_the_docs_but_not_in_the_types() {
    let code = generated("kubernetes: 1.34, include: [Deployment]");
    assert_holds(
        &code,
        &[
            "/// Required. At least 1. At most 65535.\n    pub fn container_port(",
            "Default: `\"TCP\"`. One of `SCTP`, `TCP`, `UDP`.",
            "Since Kubernetes 1.34.",
            // The server demands an image, which its document does not say.
            "/// Required.\n    pub fn image(",
            "pub image: Option<String>,",
            "pub fn container(name: impl rt::Input<String>) -> Container",
        ],
    );
}

#[test]
fn only_keep_dropped_keeps_the_fields_of_earlier_releases() {
    let keys = "kubernetes: 1.36, include: [Pod]";
    assert!(!generated(keys).contains("workloadRef"));
    let kept = generated(&format!("{keys}, keep-dropped: true"));
    assert_holds(&kept, &["pub fn workload_ref(", "Only in Kubernetes 1.35."]);
}
