//! What needs no cluster.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use crdsmith_runtime::{Deployer, Graph, secret, template};
use crdsmith_testkit::Cli;
use serde_json::json;

use crate::{annotated, app, assert_says, cli, config_map, manifests};

fn order(graph: &Graph) -> Vec<String> {
    graph.validate().unwrap().objects().map(|(label, _)| label.rsplit(' ').next().unwrap().to_owned()).collect()
}

/// A command whose cluster is a port of the test's own, on which nothing answers.
fn cli_for(listener: &TcpListener) -> Cli {
    let cli = cli();
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}}],
        "users": [{"name": "u", "user": {}}],
    });
    let path = cli.write("kubeconfig", config.to_string());
    cli.kubeconfig(path)
}

fn cli_that_is_hung_up_on() -> Cli {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let cli = cli_for(&listener);
    std::thread::spawn(move || listener.incoming().for_each(drop));
    cli
}

#[test]
fn annotations_order_objects() {
    let mut elsewhere = config_map("b", "");
    elsewhere["metadata"]["namespace"] = "other".into();
    let first = annotated(config_map("a", ""), "after", "configmap/other/b,\n ConfigMap/c");
    assert_eq!(order(&app([first, elsewhere, config_map("c", "")])), ["b", "c", "a"]);
}

#[test]
fn a_cycle_is_reported_with_its_path() {
    let after = |name, other| annotated(config_map(name, ""), "after", other);
    let graph = app([after("a", "ConfigMap/b"), after("b", "ConfigMap/c"), after("c", "ConfigMap/a")]);
    assert_says(graph.validate().unwrap_err(), &["ConfigMap a -> ConfigMap b -> ConfigMap c -> ConfigMap a"]);
}

#[test]
fn a_bad_manifest_is_placed_and_adds_nothing() {
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n";
    let with = |annotation: &str| format!("{head}  name: a\n  annotations:\n    crdsmith.dev/{annotation}\n");
    for (text, parts) in [
        (with("persistant: \"true\""), &[":11:", "no annotation of crdsmith's", "persistent"][..]),
        (with("persistent: true"), &[":11:", "put it in quotes"]),
        (with("wait: maybe"), &[":11:", "cannot be `maybe`"]),
        (with("after: Secret/a"), &[":11:", "`Secret/a` is none of the objects"]),
        (with("after: a"), &[":11:", "Kind/name"]),
        (with("ready-when: self.data +"), &[":11:"]),
        (format!("{head}  generateName: a-\n"), &["metadata.name", "generated name"]),
        (format!("{head}  name: 7\n"), &[":9:", "is not a string"]),
        ("- a list\n".to_owned(), &["not a Kubernetes object"]),
    ] {
        let mut graph = Graph::new("app");
        assert_says(graph.add_yaml(&format!("{head}  name: good\n---\n{text}")).unwrap_err(), parts);
        assert!(order(&graph).is_empty());
    }
}

#[test]
fn debug_output_holds_no_value() {
    let mut graph = Graph::new("app");
    let password = secret::from_env("PASSWORD");
    let node = graph.add_manifest(template!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"a": "hunter2", "b": &password},
    }));
    let shown = format!("{graph:?} {node:?} {password:?} {:?}", graph.validate());
    assert!(shown.contains("Secret db") && !shown.contains("hunter2"), "{shown}");
}

#[tokio::test]
async fn futures_can_move_between_threads_and_names_are_checked() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let config = kube::Config::new(format!("http://{}", listener.local_addr().unwrap()).parse().unwrap());
    let (deployer, name) = (Deployer::new(config.try_into().unwrap()), "../Not a name");
    let errors = tokio::spawn(async move {
        let graph = Graph::new(name);
        [
            deployer.apply(&graph).await.err(),
            deployer.plan(&graph).await.err(),
            deployer.delete(name).await.err(),
            deployer.plan_delete(name).await.err(),
            deployer.status(name).await.err(),
            deployer.members(name).await.err(),
        ]
    });
    errors
        .await
        .unwrap()
        .into_iter()
        .for_each(|error| assert_says(error.unwrap(), &["cannot be the name of an instance"]));
}

#[test]
fn an_unreachable_cluster_ends_each_command_promptly() {
    let cli = cli_that_is_hung_up_on();
    cli.write("app.yaml", manifests([config_map("a", "")]));
    for command in ["apply app -f app.yaml", "plan app -f app.yaml", "status app", "list", "graph app", "delete app -y"]
    {
        let start = Instant::now();
        assert_says(cli.run(command.split(' ')).exits(2).stderr, &["the cluster cannot be reached"]);
        assert!(start.elapsed() < Duration::from_secs(30), "{command}");
    }
}

#[test]
fn a_silent_cluster_is_given_up_on() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    assert_says(cli_for(&listener).run(["list"]).exits(2).stderr, &["cannot be reached: no answer within 10s"]);
}

#[test]
fn invalid_manifests_are_reported_even_with_no_cluster() {
    let cli = cli_that_is_hung_up_on();
    cli.write("app.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {port: 80}\n");
    assert_says(
        cli.run(["apply", "app", "-f", "app.yaml"]).exits(1).stderr,
        &["app.yaml:1", "ConfigMap a", "data.port"],
    );
}

#[test]
fn empty_input_and_an_unconfirmed_delete_are_refused() {
    assert_says(cli().run_with_stdin(["apply", "app", "-f", "-"], "# nothing\n").exits(2).stderr, &["--allow-empty"]);
    assert_says(cli().run_with_stdin(["delete", "app"], "y\n").exits(2).stderr, &["no terminal", "--yes"]);
    assert_says(cli().run(["delete", "app", "-y", "--timeout", "5"]).exits(2).stderr, &["with a unit"]);
}
