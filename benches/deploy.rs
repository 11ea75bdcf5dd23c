//! `crdsmith apply` beside `kubectl apply --server-side`, on a real control plane:
//! `cargo bench --bench deploy`.
//!
//! It exits with 1 when a target is missed. The server shares the machine, so wall times need a
//! quiet one.
#![allow(
    clippy::unwrap_used,
    missing_docs,
    reason = "a benchmark fails by panicking"
)]

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crdsmith_runtime::deploy::{Action, Progress};
use crdsmith_runtime::{Deployer, Graph, Reference};
use crdsmith_testkit::{Cli, ControlPlane, Median, Usage, measure, medians};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, Patch, PatchParams};
use serde_json::json;

const ROUNDS: usize = 5;

struct Bench {
    plane: ControlPlane,
    cli: Cli,
    missed: bool,
}

fn main() -> ExitCode {
    let plane = ControlPlane::start();
    let cli = Cli::new(env!("CARGO_BIN_EXE_crdsmith")).kubeconfig(plane.kubeconfig());
    for count in [1000, 2500, 10_000] {
        cli.write(format!("{count}.yaml"), config_maps(count));
    }
    let mut bench = Bench {
        plane,
        cli,
        missed: false,
    };
    bench.beside_kubectl();
    let delays = tokio::runtime::Runtime::new()
        .unwrap()
        .block_on(dependent_delays(&bench.plane));
    println!(
        "slowest of {} dependents: {:.1?}",
        delays.len(),
        delays.iter().max().unwrap()
    );
    bench.target(
        "median ms until a dependent starts",
        Duration::median(delays).as_secs_f64() * 1e3,
        50.0,
    );
    bench.scale();
    ExitCode::from(u8::from(bench.missed))
}

fn config_maps(count: usize) -> String {
    (0..count).fold(String::new(), |mut text, n| {
        writeln!(
            text,
            "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings-{n}\ndata:\n  key: value-{n}"
        )
        .unwrap();
        text
    })
}

fn ratio(one: Duration, other: Duration) -> f64 {
    one.as_secs_f64() / other.as_secs_f64()
}

impl Bench {
    fn target(&mut self, what: &str, found: f64, limit: f64) {
        println!(
            "{what}: {found:.2} (at most {limit}){}",
            if found > limit { "  MISSED" } else { "" }
        );
        self.missed |= found > limit;
    }

    fn crdsmith(&self, namespace: &str, arguments: &[&str]) -> Usage {
        let (usage, outcome) = measure(self.cli.command().args(arguments).args(["-n", namespace]));
        outcome.exits(0);
        usage
    }

    fn kubectl(&self, namespace: &str, arguments: &[&str]) -> (Usage, String) {
        let (usage, outcome) = measure(
            self.plane
                .kubectl()
                .current_dir(self.cli.folder())
                .args(arguments)
                .args(["-n", namespace]),
        );
        (usage, outcome.exits(0).stdout)
    }

    fn beside_kubectl(&mut self) {
        let ours =
            |namespace: &str| self.crdsmith(namespace, &["apply", "bench", "-f", "1000.yaml"]);
        let theirs = |namespace: &str| {
            self.kubectl(namespace, &["apply", "--server-side", "-f", "1000.yaml"])
                .0
        };
        let (mine, other) = (self.plane.namespace("ours"), self.plane.namespace("theirs"));
        // These also fill kubectl's caches.
        ours(&mine);
        theirs(&other);

        let versions = || {
            self.kubectl(
                &mine,
                &[
                    "get",
                    "configmaps",
                    "-o",
                    "jsonpath={..metadata.resourceVersion}",
                ],
            )
            .1
        };
        let before = versions();
        let unchanged = medians(ROUNDS, [&mut || ours(&mine), &mut || theirs(&other)]);
        assert_eq!(versions(), before, "an unchanged apply wrote something");
        self.kubectl(
            &mine,
            &[
                "patch",
                "configmap",
                "settings-500",
                "-p",
                r#"{"data":{"key":null}}"#,
            ],
        );
        ours(&mine);
        let restored = self
            .kubectl(
                &mine,
                &[
                    "get",
                    "configmap",
                    "settings-500",
                    "-o",
                    "jsonpath={.data.key}",
                ],
            )
            .1;
        assert_eq!(restored, "value-500", "drift went unnoticed");
        let fresh = || self.plane.namespace("first");
        let first = medians(ROUNDS, [&mut || ours(&fresh()), &mut || theirs(&fresh())]);

        for (what, [ours, theirs], limit) in [("first", first, 0.5), ("unchanged", unchanged, 0.2)]
        {
            println!(
                "{what} apply of 1,000: crdsmith {:.2?} ({:.2?} CPU), kubectl {:.2?} ({:.2?} CPU)",
                ours.wall, ours.cpu, theirs.wall, theirs.cpu
            );
            self.target(
                &format!("{what} apply, wall time over kubectl's"),
                ratio(ours.wall, theirs.wall),
                limit,
            );
        }
    }

    /// Four times the objects should cost four times as much; a quadratic step would make it
    /// sixteen.
    fn scale(&mut self) {
        let [small, large] = [2500, 10_000].map(|count| {
            let (namespace, file) = (self.plane.namespace("scale"), format!("{count}.yaml"));
            let apply = ["apply", "bench", "-f", &file, "--timeout", "20m"];
            [
                &apply[..],
                &apply,
                &["delete", "bench", "--yes", "--timeout", "20m"],
            ]
            .map(|it| self.crdsmith(&namespace, it))
        });
        for (what, (small, large)) in ["apply", "unchanged apply", "delete"]
            .into_iter()
            .zip(small.into_iter().zip(large))
        {
            println!(
                "{what}: 2,500 in {:.2?} ({:.2?} CPU), 10,000 in {:.2?} ({:.2?} CPU)",
                small.wall, small.cpu, large.wall, large.cpu
            );
            self.target(
                &format!("{what}, CPU per object at 10,000 over that at 2,500"),
                ratio(large.cpu, small.cpu) / 4.0,
                1.5,
            );
            self.target(
                &format!("{what} of 10,000, peak MB"),
                large.peak_rss as f64 / 1e6,
                300.0,
            );
        }
    }
}

/// In a chain of ConfigMaps, the time from sending the patch that makes one ready until the next
/// has been created.
async fn dependent_delays(plane: &ControlPlane) -> Vec<Duration> {
    let (client, namespace) = (plane.client().await, plane.namespace("chain"));
    let (mut graph, mut last) = (Graph::new("chain"), None);
    for n in 0..=20 {
        let node = graph
            .add_manifest(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": format!("link-{n}")}}));
        node.ready_when(node.get("data").get("ready").is_set());
        last.replace(node.clone()).map(|last| node.after(&last));
    }
    let mut deployer = Deployer::new(client.clone()).namespace(&namespace);
    let (mut events, delays) = (deployer.events(), Arc::new(Mutex::new(Vec::new())));
    let (api, measured) = (
        Api::<ConfigMap>::namespaced(client, &namespace),
        delays.clone(),
    );
    tokio::spawn(async move {
        let mut made_ready: Option<Instant> = None;
        while let Some(event) = events.recv().await {
            if let (Progress::Did(Action::Create), Some(object)) = (event.progress, event.object) {
                measured
                    .lock()
                    .unwrap()
                    .extend(made_ready.map(|time| time.elapsed()));
                tokio::time::sleep(Duration::from_millis(200)).await;
                made_ready = Some(Instant::now());
                api.patch(
                    &object.name,
                    &PatchParams::default(),
                    &Patch::Merge(json!({"data": {"ready": "yes"}})),
                )
                .await
                .unwrap();
            }
        }
    });
    deployer.apply(&graph).await.unwrap();
    std::mem::take(&mut delays.lock().unwrap())
}
