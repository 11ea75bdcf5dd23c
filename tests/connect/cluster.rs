//! kubectl as the reference, and the real API server.

use std::time::{Duration, Instant};

use crdsmith_testkit::{Cli, ControlPlane, Outcome};
use serde_json::json;

use crate::from_cluster::{CONFIG_MAP, GAUGE};
use crate::mock::{answer, assert_says, exec};
use crate::{CRDSMITH, Program, Trial, cases};

fn kubectl() -> Program {
    Program::Kubectl(ControlPlane::shared().kubectl().get_program().into())
}

#[test]
#[ignore = "needs a control plane"]
fn kubectl_reads_kubeconfigs_alike() {
    cases::files(&kubectl());
    cases::spellings(&kubectl());
}

#[test]
#[ignore = "needs a control plane"]
fn kubectl_reaches_servers_alike() {
    cases::servers(&kubectl());
    cases::certificates(&kubectl());
    cases::proxies(&kubectl());
}

#[test]
#[ignore = "needs a control plane"]
fn kubectl_logs_in_alike() {
    cases::users(&kubectl());
    cases::plugins(&kubectl());
}

#[test]
#[ignore = "needs a control plane"]
fn the_api_server_knows_the_user() {
    let plane = ControlPlane::shared();
    let (address, token) = (plane.address(), plane.admin().token());
    let trial = || {
        Trial::new(&Program::Crdsmith)
            .cluster("server", format!("https://{address}"))
            .cluster(
                "certificate-authority",
                plane.admin().certificate().to_str(),
            )
            .user(json!({"token": token}))
    };
    trial()
        .user(exec(json!({})))
        .plugin(&answer(json!({"token": token})))
        .run()
        .exits(0);
    trial()
        .user(json!({"tokenFile": "token"}))
        .file("kube/token", format!("{token}\n"))
        .run()
        .exits(0);
    trial()
        .cluster("tls-server-name", "kubernetes.default.svc")
        .env("HTTPS_PROXY", "http://{proxy}")
        .run()
        .exits(0);
    assert_says(
        &trial()
            .user(json!({"token": token, "as": "nobody"}))
            .run()
            .exits(2)
            .stderr,
        &["\"nobody\""],
    );
    trial()
        .cluster("server", address.to_string())
        .fails(&["does not start with https://"]);
}

#[test]
#[ignore = "needs a control plane"]
fn a_broken_api_service_is_named_and_passed_over() {
    let plane = ControlPlane::shared();
    let cli = Cli::new(CRDSMITH).kubeconfig(plane.kubeconfig());
    // Its Service does not exist, so the API server dials nothing.
    let service = json!({
        "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.metrics.example.com"},
        "spec": {"group": "metrics.example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100,
            "insecureSkipTLSVerify": true, "service": {"name": "absent", "namespace": "default"}},
    });
    let file = cli.write("service.json", service.to_string());
    for verb in [
        &["create"][..],
        &["wait", "--for=condition=Available=False"],
    ] {
        Outcome::from(
            plane
                .kubectl()
                .args(verb)
                .arg("-f")
                .arg(&file)
                .output()
                .unwrap(),
        )
        .exits(0);
    }

    let start = Instant::now();
    let validate = |manifest| cli.run_with_stdin(["validate", "--from-cluster", "-"], manifest);
    validate(CONFIG_MAP).exits(0);
    let words = [
        "the APIService v1.metrics.example.com is unavailable",
        "service/absent",
    ];
    assert_says(&validate(GAUGE).exits(1).stderr, &words);
    assert!(start.elapsed() < Duration::from_secs(60));
}
