//! `crdsmith status` on what kubectl reads from a real server.

use std::fs;
use std::process::Command;

use crdsmith_testkit::{ControlPlane, Outcome, Project};
use serde_json::json;

use crate::support::cli;

fn output(kubectl: &mut Command) -> String {
    Outcome::from(kubectl.output().unwrap()).exits(0).stdout
}

#[test]
#[ignore = "needs the control plane and the upstream files"]
fn judges_what_kubectl_prints() {
    let plane = ControlPlane::shared();
    plane.install_crds([Project::SourceController.crds()]);
    let (namespace, cli) = (plane.namespace("status"), cli());
    let kubectl = |arguments: &str| output(plane.kubectl().args(["-n", &namespace]).args(arguments.split(' ')));
    kubectl("create deployment web --image=example.com/web");
    kubectl("create service clusterip web --tcp=80");
    let repository = |name, spec| json!({"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "HelmRepository", "metadata": {"name": name}, "spec": spec});
    let items = [
        repository("index", json!({"url": "https://example.com"})),
        repository("oci", json!({"url": "oci://example.com", "type": "oci"})),
    ];
    let manifest = cli.folder().join("repositories.json");
    fs::write(&manifest, json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()).unwrap();
    output(plane.kubectl().args(["-n", &namespace, "create", "-f"]).arg(manifest));

    for format in ["yaml", "json"] {
        let objects =
            format!("deployment/web service/web helmrepository/index helmrepository/oci namespace/{namespace}");
        let listed = kubectl(&format!("get {objects} crd/helmcharts.source.toolkit.fluxcd.io -o {format}"));
        let lines = cli.run_with_stdin(["status", "-f", "-", "-o", "json"], listed).exits(1).json_lines();
        let states: Vec<_> = lines.iter().map(|line| line["state"].as_str().unwrap()).collect();
        assert_eq!(states, ["progressing", "ready", "progressing", "ready", "ready", "ready"]);
    }
}
