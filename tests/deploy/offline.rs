//! What needs no cluster.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use crdsmith_runtime::{Deployer, Graph, Source, secret, template};
use crdsmith_testkit::Cli;
use serde_json::json;

use crate::{annotated, app, assert_says, cli, config_map, manifests, object};

fn order(graph: &Graph) -> Vec<String> {
    graph
        .validate()
        .unwrap()
        .objects()
        .map(|it| it.label.rsplit(' ').next().unwrap().to_owned())
        .collect()
}

/// A command whose cluster is a port of the test's own, on which nothing answers.
fn cli_for(listener: &TcpListener) -> Cli {
    cli_as(listener, json!({}))
}

fn cli_as(listener: &TcpListener, user: serde_json::Value) -> Cli {
    let cli = cli();
    // No user logs in over plain HTTP.
    let scheme = if user == json!({}) { "http" } else { "https" };
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": format!("{scheme}://{}", listener.local_addr().unwrap())}}],
        "users": [{"name": "u", "user": user}],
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
    let first = annotated(
        config_map("a", ""),
        "after",
        "configmap/other/b,\n ConfigMap/c",
    );
    assert_eq!(
        order(&app([first, elsewhere, config_map("c", "")])),
        ["b", "c", "a"]
    );
}

#[test]
fn a_cycle_is_reported_with_its_path() {
    let after = |name, other| annotated(config_map(name, ""), "after", other);
    let graph = app([
        after("a", "ConfigMap/b"),
        after("b", "ConfigMap/c"),
        after("c", "ConfigMap/a"),
    ]);
    assert_says(
        graph.validate().unwrap_err(),
        &["ConfigMap a -> ConfigMap b -> ConfigMap c -> ConfigMap a"],
    );
}

#[test]
fn a_bad_manifest_is_placed_and_adds_nothing() {
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n";
    let with = |annotation: &str| {
        format!("{head}  name: a\n  annotations:\n    crdsmith.dev/{annotation}\n")
    };
    for (text, parts) in [
        (
            with("persistant: \"true\""),
            &[":11:", "no annotation of crdsmith's", "persistent"][..],
        ),
        (with("persistent: true"), &[":11:", "put it in quotes"]),
        (with("wait: maybe"), &[":11:", "cannot be `maybe`"]),
        (
            with("after: Secret/a"),
            &[":11:", "`Secret/a` is none of the objects"],
        ),
        (with("after: a"), &[":11:", "Kind/name"]),
        (with("ready-when: self.data +"), &[":11:"]),
        (
            format!("{head}  generateName: a-\n"),
            &["metadata.name", "generated name"],
        ),
        (format!("{head}  name: 7\n"), &[":9:", "is not a string"]),
        ("- a list\n".to_owned(), &["not a Kubernetes object"]),
    ] {
        let mut graph = Graph::new("app");
        assert_says(
            graph
                .add_yaml(&format!("{head}  name: good\n---\n{text}"))
                .unwrap_err(),
            parts,
        );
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
    assert!(
        shown.contains("Secret db") && !shown.contains("hunter2"),
        "{shown}"
    );
}

#[tokio::test]
async fn futures_can_move_between_threads_and_names_are_checked() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let config = kube::Config::new(
        format!("http://{}", listener.local_addr().unwrap())
            .parse()
            .unwrap(),
    );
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
    for command in [
        "apply app -f app.yaml",
        "plan app -f app.yaml",
        "status app",
        "list",
        "graph app",
        "delete app -y",
    ] {
        let start = Instant::now();
        assert_says(
            cli.run(command.split(' ')).exits(2).stderr,
            &["the cluster cannot be reached"],
        );
        assert!(start.elapsed() < Duration::from_secs(30), "{command}");
    }
}

#[test]
fn a_silent_cluster_is_given_up_on() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    assert_says(
        cli_for(&listener).run(["list"]).exits(2).stderr,
        &["cannot be reached: no answer within 10s"],
    );
}

#[test]
fn invalid_manifests_are_reported_even_with_no_cluster() {
    let cli = cli_that_is_hung_up_on();
    cli.write(
        "app.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {port: 80}\n",
    );
    assert_says(
        cli.run(["apply", "app", "-f", "app.yaml"]).exits(1).stderr,
        &["app.yaml:1", "ConfigMap a", "data.port"],
    );
}

#[test]
fn empty_input_and_an_unconfirmed_delete_are_refused() {
    assert_says(
        cli()
            .run_with_stdin(["apply", "app", "-f", "-"], "# nothing\n")
            .exits(1)
            .stderr,
        &["--allow-empty"],
    );
    assert_says(
        cli()
            .run_with_stdin(["delete", "app"], "y\n")
            .exits(2)
            .stderr,
        &["no terminal", "--yes"],
    );
    assert_says(
        cli()
            .run(["delete", "app", "-y", "--timeout", "5"])
            .exits(2)
            .stderr,
        &["with a unit"],
    );
}

#[test]
fn each_input_must_hold_an_object() {
    let cli = cli_that_is_hung_up_on();
    for folder in ["base", "emptied", "commented"] {
        cli.write(
            format!("{folder}/app.yaml"),
            manifests([config_map("a", "")]),
        );
    }
    cli.write("emptied/deep/db.yaml", "\u{feff} \r\n");
    cli.write("commented/db.yaml", "---\n# Source: db.yaml\n");
    cli.write("list.yaml", "{apiVersion: v1, kind: List, items: []}");
    cli.write("notes/README.md", "");
    for (inputs, name) in [
        ("base -f -", "<stdin>"),
        ("emptied", "db.yaml"),
        ("base -f commented/db.yaml", "db.yaml"),
        ("base -f list.yaml", "list.yaml"),
        ("notes -f base", "notes"),
    ] {
        for command in ["plan", "apply"] {
            let error = cli
                .run_with_stdin(format!("{command} app -f {inputs}").split(' '), "")
                .exits(1)
                .stderr;
            assert_says(
                error,
                &[&format!("{name}: holds no object"), "--allow-empty"],
            );
        }
    }
    for inputs in ["commented", "emptied --allow-empty"] {
        assert_says(
            cli.run(format!("plan app -f {inputs}").split(' '))
                .exits(2)
                .stderr,
            &["cannot be reached"],
        );
    }
}

/// What a plan and an apply say of the graph, neither of which may open a connection.
async fn refusal_before_any_request(graph: &Graph) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let config = kube::Config::new(
        format!("http://{}", listener.local_addr().unwrap())
            .parse()
            .unwrap(),
    );
    let deployer = Deployer::new(config.try_into().unwrap());
    let error = deployer.apply(graph).await.unwrap_err().to_string();
    assert_eq!(deployer.plan(graph).await.unwrap_err().to_string(), error);
    assert!(listener.accept().is_err());
    error
}

#[tokio::test]
async fn a_program_s_empty_input_is_refused_too() {
    let cli = cli();
    let mut graph = app([config_map("a", "")]);
    assert!(
        graph
            .add_files([cli.write("db.yaml", "")])
            .unwrap()
            .is_empty()
    );
    assert!(graph.add_yaml("\n").unwrap().is_empty());
    assert_says(
        refusal_before_any_request(&graph).await,
        &["db.yaml: holds no object", "YAML text: holds no object"],
    );
}

#[test]
fn objects_that_run_together_are_refused() {
    let text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n".repeat(2);
    assert_says(
        Graph::new("app").add_yaml(&text).unwrap_err(),
        &[":4:1:", "run together", "`---`"],
    );
    let cli = cli();
    cli.write("a.yaml", text);
    for command in [
        "plan app -f a.yaml",
        "apply app -f a.yaml",
        "apply app -f a.yaml --graph a.yaml",
    ] {
        assert_says(
            cli.run(command.split(' ')).exits(1).stderr,
            &["a.yaml:4:1:", "run together"],
        );
    }
}

#[test]
fn a_kustomization_is_never_applied_unbuilt() {
    for (file, input, folder) in [
        ("app/kustomization.yaml", "app", "app"),
        ("app/base/kustomization.yml", "app", "base"),
        ("app/Kustomization", "app", "app"),
        ("app/kustomization.yaml", "app/kustomization.yaml", "app"),
    ] {
        let cli = cli();
        cli.write("app/base/a-patch.yaml", "- {op: remove, path: /data}");
        cli.write(file, "namespace: production");
        let error = cli.run(["apply", "app", "-f", input]).exits(1).stderr;
        assert_says(
            error,
            &[
                "not plain manifests",
                "kubectl kustomize ",
                &format!("{folder} | crdsmith apply"),
            ],
        );
    }
    let cli = cli();
    let of_flux = object(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        "apps",
        json!({}),
    );
    cli.write("app/kustomization.yaml", manifests([of_flux]));
    assert_eq!(
        Graph::new("app")
            .add_files([cli.folder().join("app")])
            .unwrap()
            .len(),
        1
    );
}

#[tokio::test]
async fn a_key_of_a_secret_that_slipped_is_refused_and_hidden() {
    for (rest, cause) in [
        (
            "stringData:\n  netrc: |\n    user: a\nhunter2: x",
            ":8:1: <hidden>: unknown field",
        ),
        ("  hunter2: x", ":5:3: metadata.<hidden>: unknown field"),
        (
            "stringData: {password:hunter2}",
            "stringData.<hidden>: is not a valid key",
        ),
        (
            "stringData: {password: a,hunter2}",
            ":5:26: stringData.<hidden>: has no value",
        ),
        ("data: {hunter2}", "data.<hidden>: has no value"),
        (
            "data: {..hunter2: YQ==}",
            "data.<hidden>: is not a valid key",
        ),
        ("stringdata: {a: hunter2}", "stringdata: unknown field"),
    ] {
        let text = format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n{rest}\n");
        let from_text = Graph::new("app").add_yaml(&text).unwrap_err().to_string();
        let mut graph = Graph::new("app");
        graph.add_manifest(
            Source::new("a", text)
                .unwrap()
                .documents()
                .next()
                .unwrap()
                .unwrap()
                .value,
        );
        let findings = format!(
            "{:?}",
            graph
                .validate()
                .unwrap_err()
                .report()
                .unwrap()
                .objects()
                .next()
                .unwrap()
                .report
                .errors()
        );
        let from_value = refusal_before_any_request(&graph).await;
        assert_says(&from_text, &[cause]);
        assert_says(&from_value, &["Secret a is invalid"]);
        assert!(
            ![from_text, from_value, findings]
                .concat()
                .contains("hunter2"),
            "{rest}"
        );
    }
}

#[test]
fn a_chart_s_empty_value_in_a_secret_is_taken() {
    for field in ["data", "stringData"] {
        let mut graph = Graph::new("app");
        graph
            .add_yaml(&format!(
                "apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\n{field}:\n  token:\n"
            ))
            .unwrap();
        assert_says(graph.to_yaml().unwrap(), &["token: \"\""]);
    }
}

#[test]
fn a_rule_for_a_misspelt_kind_is_pointed_out() {
    let cli = cli_that_is_hung_up_on();
    let rule = |kind| json!({"apiVersion": "example.com/v1", "kind": kind, "current": "true"});
    cli.write(
        "rules.json",
        json!(["widget", "Widget", "Gadget"].map(rule)).to_string(),
    );
    let names = json!({"spec": {"group": "example.com", "names": {"kind": "Gadget"}}});
    let crd = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "gadgets.example.com",
        names,
    );
    cli.write(
        "app.yaml",
        manifests([object("example.com/v1", "Widget", "a", json!({})), crd]),
    );
    for command in ["plan", "apply"] {
        let said = cli
            .run([command, "app", "-f", "app.yaml", "--rules", "rules.json"])
            .stderr;
        let warnings: Vec<_> = said
            .lines()
            .filter(|line| line.contains("there are rules"))
            .collect();
        assert_eq!(
            warnings,
            ["warning: there are rules for the kind `widget`, but no such object or CRD"]
        );
    }
}

#[test]
fn invalid_input_exits_with_one_and_an_unreadable_file_with_two() {
    let cli = cli_that_is_hung_up_on();
    cli.write("good.yaml", manifests([config_map("a", "")]));
    cli.write(
        "unknown.yaml",
        manifests([annotated(config_map("a", ""), "colour", "red")]),
    );
    cli.write(
        "latin.yaml",
        b"apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: p\xe4ss}\n",
    );
    for (line, status, cause) in [
        ("plan app -f unknown.yaml", 1, "no annotation"),
        ("apply app -f latin.yaml", 1, "not text"),
        ("apply app -f latin.yaml --graph good.yaml", 1, "not text"),
        ("apply app -f good.yaml --graph latin.yaml", 1, "not text"),
        ("delete App -y", 1, "cannot be the name"),
        ("delete App --dry-run", 1, "cannot be the name"),
        ("plan app -f missing.yaml", 2, "missing.yaml"),
        (
            "plan app -f good.yaml --graph missing.yaml",
            2,
            "missing.yaml",
        ),
    ] {
        assert_says(cli.run(line.split(' ')).exits(status).stderr, &[cause]);
    }
}

#[test]
#[cfg(unix)]
fn a_dangling_link_is_an_error_unless_it_is_hidden() {
    let cli = cli();
    let folder = cli
        .write("app/a.yaml", manifests([config_map("a", "")]))
        .with_file_name("");
    std::os::unix::fs::symlink("nowhere", folder.join(".#a.yaml")).unwrap();
    assert_eq!(Graph::new("app").add_files([&folder]).unwrap().len(), 1);
    std::os::unix::fs::symlink("nowhere", folder.join("more")).unwrap();
    assert_says(
        Graph::new("app").add_files([&folder]).unwrap_err(),
        &["more", "cannot be listed"],
    );
}

#[test]
fn a_broken_kubeconfig_is_placed_and_not_quoted() {
    let cli = cli();
    let path = cli.write(
        "broken",
        "users:\n- name: u\n  user:\n    token: hunter2\n   bad: x\n",
    );
    let cli = cli.kubeconfig(path);
    for line in ["list", "list --context c", "list --kubeconfig broken"] {
        let error = cli.run(line.split(' ')).exits(2).stderr;
        assert!(
            error.contains("broken:5:") && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
#[cfg(unix)]
fn a_login_plugin_is_bounded_by_the_timeout_and_its_secrets_are_not_shown() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    for (script, timeout, cause) in [
        ("echo $KEY; echo expired >&2; exit 1", "1m", "expired"),
        (r#"echo "\"$KEY\"""#, "1m", "no ExecCredential"),
        // It ends when the command does.
        (
            "while kill -0 $PPID; do sleep 1; done",
            "1s",
            "timed out after 1s while logging in",
        ),
    ] {
        let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script],
            "env": [{"name": "KEY", "value": "hunter2"}], "interactiveMode": "Never"});
        let error = cli_as(&listener, json!({"exec": exec}))
            .run(["list", "--timeout", timeout])
            .exits(2)
            .stderr;
        assert!(
            error.contains(cause) && !error.contains("hunter2"),
            "{error}"
        );
    }
}
