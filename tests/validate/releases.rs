//! How the release of Kubernetes is chosen without a cluster.

use crate::{cli, validate};

/// Kubernetes 1.34 was the first to serve it.
const DEVICE_CLASS: &str =
    "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: a}, spec: {}}";

#[test]
fn the_flag_outranks_the_key_which_outranks_the_newest() {
    let cli = cli();
    cli.write("a.yaml", DEVICE_CLASS);
    validate(&cli, "a.yaml").exits(0);
    let old = validate(&cli, "--kubernetes-version v1.33.4 a.yaml").exits(1);
    assert!(
        old.stdout.contains("Kubernetes 1.34 adds it"),
        "{}",
        old.stdout
    );

    cli.write(
        "crd-sources/sources.yaml",
        "format: 1\nkubernetes-version: 1.33\n",
    );
    validate(&cli, "a.yaml").exits(1);
    validate(&cli, "--kubernetes-version 1.34 a.yaml").exits(0);
}

#[test]
fn an_unsupported_release_is_refused() {
    let cli = cli();
    cli.write("a.yaml", DEVICE_CLASS);
    let refused = validate(&cli, "--kubernetes-version 1.20 a.yaml").exits(2);
    assert!(
        refused.stderr.contains("from 1.33 to"),
        "{}",
        refused.stderr
    );
}
