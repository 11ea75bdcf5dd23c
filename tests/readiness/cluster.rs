//! `crdsmith status` on what kubectl reads from a real server.

use std::fs;
use std::process::Command;

use crdsmith_testkit::{ControlPlane, Outcome, Project};
use serde_json::json;

use crate::support::{cli, conditions, widget_crd};

fn output(kubectl: &mut Command) -> String {
    Outcome::from(kubectl.output().unwrap()).exits(0).stdout
}

#[test]
#[ignore = "needs the control plane and the upstream files"]
fn judges_what_kubectl_prints() {
    let plane = ControlPlane::shared();
    plane.install_crds([Project::SourceController.crds()]);
    let (namespace, cli) = (plane.namespace("status"), cli());
    let kubectl = |arguments: &str| {
        output(
            plane
                .kubectl()
                .args(["-n", &namespace])
                .args(arguments.split(' ')),
        )
    };
    kubectl("create deployment web --image=example.com/web");
    kubectl("create service clusterip web --tcp=80");
    let repository = |name, spec| json!({"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "HelmRepository", "metadata": {"name": name}, "spec": spec});
    let items = [
        repository("index", json!({"url": "https://example.com"})),
        repository("oci", json!({"url": "oci://example.com", "type": "oci"})),
    ];
    let manifest = cli.folder().join("repositories.json");
    fs::write(
        &manifest,
        json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string(),
    )
    .unwrap();
    output(
        plane
            .kubectl()
            .args(["-n", &namespace, "create", "-f"])
            .arg(manifest),
    );

    for format in ["yaml", "json"] {
        let objects = format!(
            "deployment/web service/web helmrepository/index helmrepository/oci namespace/{namespace}"
        );
        let listed = kubectl(&format!(
            "get {objects} crd/helmcharts.source.toolkit.fluxcd.io -o {format}"
        ));
        let lines = cli
            .run_with_stdin(["status", "-f", "-", "-o", "json"], listed)
            .exits(1)
            .json_lines();
        let states: Vec<_> = lines
            .iter()
            .map(|line| line["state"].as_str().unwrap())
            .collect();
        assert_eq!(
            states,
            [
                "progressing",
                "ready",
                "progressing",
                "ready",
                "ready",
                "ready"
            ]
        );
    }
}

/// A CRD whose status subresource has any fields.
fn free_form_crd(group: &str, kind: &str) -> String {
    let plural = format!("{}s", kind.to_lowercase());
    let mut crd = widget_crd(json!({}), &[]);
    crd["metadata"]["name"] = json!(format!("{plural}.{group}"));
    crd["spec"]["group"] = json!(group);
    crd["spec"]["names"] = json!({"kind": kind, "plural": plural});
    let version = &mut crd["spec"]["versions"][0];
    version["subresources"] = json!({"status": {}});
    version["schema"]["openAPIV3Schema"]["properties"]["status"]["x-kubernetes-preserve-unknown-fields"] =
        json!(true);
    crd.to_string()
}

#[test]
#[ignore = "needs the control plane"]
fn apply_waits_for_a_free_form_status_but_not_for_one_that_never_comes() {
    let plane = ControlPlane::shared();
    let (namespace, cli) = (
        plane.namespace("free-form"),
        cli().kubeconfig(plane.kubeconfig()),
    );
    let apply = |group: &str, kind: &str, timeout: &str| {
        let name = kind.to_lowercase();
        plane.install_crds([cli.write(format!("{name}-crd.json"), free_form_crd(group, kind))]);
        let object = json!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": {"name": "one"}, "spec": {}});
        cli.write("object.json", object.to_string());
        cli.run([
            "apply",
            &name,
            "-f",
            "object.json",
            "-n",
            &namespace,
            "--timeout",
            timeout,
        ])
    };
    let outcome = apply("networking.istio.io", "Sidecar", "60s").exits(0);
    assert!(
        !outcome.stderr.contains("not waited for"),
        "{}",
        outcome.stderr
    );

    let outcome = apply("example.com", "Gadget", "5s").exits(1);
    assert!(outcome.stderr.contains("NoStatus"), "{}", outcome.stderr);
    let status = json!({"status": {"conditions": conditions("Ready=True")}}).to_string();
    let patch = [
        "patch",
        "gadget",
        "one",
        "--subresource=status",
        "--type=merge",
        "-p",
        &status,
    ];
    output(plane.kubectl().args(["-n", &namespace]).args(patch));
    apply("example.com", "Gadget", "60s").exits(0);
}
