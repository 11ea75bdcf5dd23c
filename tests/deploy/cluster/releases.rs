//! `plan` judges by the cluster's release of Kubernetes.

use crdsmith_schema::KubernetesVersion;
use serde_json::json;

use super::{World, assert_says, cli_for, pod};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn the_cluster_s_release_outranks_the_project_s() {
    let world = World::new().await;
    let version = world.get("/version").await;
    let release: KubernetesVersion = version["gitVersion"].as_str().unwrap().parse().unwrap();
    // One field is only in 1.35, and the other came after it.
    let (field, has_it) = match release {
        KubernetesVersion::V1_35 => ("schedulingGroup", "1.36"),
        _ => ("workloadRef", "1.35"),
    };
    let mut pod = pod("a", "1");
    pod["spec"][field] = json!({});
    let cli = cli_for(&world);
    cli.write("pod.json", pod.to_string());
    let key = format!("format: 1\nkubernetes-version: {has_it}\n");
    cli.write("crd-sources/sources.yaml", key);
    let refused = world.run(&cli, "plan app -f pod.json").exits(1);
    assert_says(refused.stderr, &[&format!("spec.{field}: unknown field")]);
}
