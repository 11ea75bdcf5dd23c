//! `--from-cluster` on a cluster that is not wholly well.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crdsmith_testkit::Outcome;
use serde_json::{Value, json};

use crate::mock::{Request, SECRET, Server, assert_says, empty_cluster, status};
use crate::{Program, Trial};

pub(crate) const CONFIG_MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";
pub(crate) const GAUGE: &str =
    "{apiVersion: metrics.example.com/v1, kind: Gauge, metadata: {name: a}}";
const METRICS: &str = "/openapi/v3/apis/metrics.example.com/v1";

fn cluster(fault: impl Fn(&Request) -> Option<(u16, Value)> + Send + Sync + 'static) -> Trial {
    let server = Server::start(Some("server"), move |request| {
        fault(request).unwrap_or_else(|| match request.path() {
            "/openapi/v3" => (
                200,
                json!({"paths": {"api/v1": {}, "apis/metrics.example.com/v1": {}}}),
            ),
            _ => empty_cluster(request),
        })
    });
    Trial::on(&Program::Crdsmith, server)
}

fn validate(trial: &Trial, manifest: &str) -> Outcome {
    trial.save();
    let start = Instant::now();
    let outcome = trial
        .cli
        .run_with_stdin(["validate", "--from-cluster", "-"], manifest);
    assert!(start.elapsed() < Duration::from_secs(30));
    outcome
}

#[test]
fn a_broken_api_fails_only_the_objects_that_use_it() {
    let trial = cluster(|request| {
        (request.path() == METRICS).then(|| status(503, "the metrics server is down"))
    });
    let words = ["the kinds of metrics.example.com/v1 are left out: the metrics server is down"];
    assert_says(&validate(&trial, CONFIG_MAP).exits(0).stderr, &words);
    assert_says(&validate(&trial, GAUGE).exits(1).stderr, &words);
}

#[test]
fn a_temporary_failure_is_retried() {
    for code in [429, 500, 503] {
        let count = AtomicUsize::new(0);
        let trial = cluster(move |request| {
            let is_core = request.path() != METRICS && !request.path().ends_with("/apiservices");
            (is_core && count.fetch_add(1, Ordering::Relaxed) % 3 < 2)
                .then(|| status(code, "not now"))
        });
        assert!(
            !validate(&trial, CONFIG_MAP)
                .exits(0)
                .stderr
                .contains("not now")
        );
    }
}

#[test]
fn a_lasting_failure_of_the_api_server_itself_is_an_error() {
    let trial = cluster(|_| Some(status(403, "you may not")));
    assert_says(
        &validate(&trial, CONFIG_MAP).exits(2).stderr,
        &[
            "cannot list the CRDs",
            "context main (https://",
            "you may not",
        ],
    );
    assert_eq!(trial.server.take().len(), 1);

    let trial =
        cluster(|request| (request.path() == "/openapi/v3/api/v1").then(|| (502, json!(SECRET))));
    assert_says(
        &validate(&trial, CONFIG_MAP).exits(2).stderr,
        &["/openapi/v3/api/v1: the answer is 502"],
    );
}

#[test]
fn the_cluster_s_release_outranks_the_key_but_not_the_flag() {
    // Kubernetes 1.34 was the first to serve it.
    let class =
        "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: a}, spec: {}}";
    for (minor, flag, code, warning) in [
        ("33", "", 1, ""),
        ("35+", "", 0, ""),
        ("33", "--kubernetes-version=1.34", 0, ""),
        (
            "30",
            "",
            1,
            "runs Kubernetes 1.30, which crdsmith does not know",
        ),
        (
            "99",
            "",
            0,
            "runs Kubernetes 1.99, which crdsmith does not know",
        ),
        ("", "", 0, "does not say which release it runs"),
    ] {
        let trial = cluster(move |request| {
            (request.path() == "/version").then(|| (200, json!({"major": "1", "minor": minor})))
        });
        trial.save();
        let key = "format: 1\nkubernetes-version: 1.34\n";
        trial.cli.write("crd-sources/sources.yaml", key);
        let arguments = format!("validate --from-cluster - {flag}");
        let outcome = trial
            .cli
            .run_with_stdin(arguments.split_whitespace(), class);
        let printed = outcome.exits(code).stderr;
        assert_eq!(
            printed.contains("warning"),
            !warning.is_empty(),
            "{printed}"
        );
        assert_says(&printed, &[warning]);
    }
}
