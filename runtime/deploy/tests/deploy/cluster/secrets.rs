//! Resolving secrets, and never showing their values.

use std::time::Duration;

use crdsmith_runtime::{ErrorKind, Expr, Graph, Input, Template, secret, template, text};
use serde_json::{Value, json};

use super::proxy::{Proxy, Request, Treatment};
use super::{Deployers, ENCODED, PASSWORD, Running, World, actions, assert_hidden};
use crate::{app, assert_says, object};

fn resolved(value: &'static str) -> Expr<String> {
    secret::from_resolver("vault/db", move || async move {
        Ok::<_, String>(value.to_owned())
    })
}

fn holding(kind: &str, name: &str, value: impl Input<Value>) -> Template {
    let (field, value) = (
        if kind == "Secret" {
            "stringData"
        } else {
            "data"
        },
        Template::new(value),
    );
    template!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, field: {"key": value}})
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn all_are_resolved_before_the_first_write() {
    let world = World::without_namespace().await;
    let proxy = Proxy::start(world.plane.admin(), |_| Treatment::Pass).await;
    let (deployer, folder) = (
        world.deployer_as(&proxy.access).await,
        tempfile::tempdir().unwrap(),
    );
    let graph = |variable: &str, vault: Result<&'static str, &'static str>| {
        let mut graph = Graph::new("app");
        let from_vault =
            secret::from_resolver("vault/db", move || async move { vault.map(str::to_owned) });
        let all = text!(
            "{} {} {}",
            secret::from_env(variable),
            secret::from_file(folder.path().join("token")),
            from_vault
        );
        graph.add_manifest(holding("ConfigMap", "all", all));
        let never = graph
            .add_manifest(holding("ConfigMap", "never", ""))
            .when(false);
        graph
            .add_manifest(holding(
                "Secret",
                "unused",
                secret::from_env("CRDSMITH_NOT_SET_EITHER"),
            ))
            .only_with(&never);
        graph
    };
    let broken = graph("CRDSMITH_NOT_SET", Err("sealed"));
    let error = deployer.apply(&broken).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Secret);
    assert_says(
        error,
        &[
            "CRDSMITH_NOT_SET cannot",
            "token cannot",
            "vault/db cannot be resolved: sealed",
        ],
    );
    assert_says(
        deployer.plan(&broken).await.unwrap(),
        &["data.key: (known after apply)", "sealed"],
    );
    assert!(!proxy.take().iter().any(Request::writes));

    std::fs::write(folder.path().join("token"), "from a file").unwrap();
    deployer
        .apply(&graph("PATH", Ok("from the vault")))
        .await
        .unwrap();
    assert_eq!(
        world.value_of("all").await,
        format!(
            "{} from a file from the vault",
            std::env::var("PATH").unwrap()
        )
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_secret_in_the_cluster_is_awaited_and_what_is_made_of_it_stays_secret() {
    let world = World::new().await;
    let graph = || {
        let mut graph = Graph::new("app");
        let password = secret::from_cluster(
            &graph.external_manifest("v1", "Secret", "login"),
            "password",
        );
        let url = graph.add_manifest(holding("ConfigMap", "url", text!("db://{}@host", password)));
        let shouted = crdsmith_runtime::cel::<String>(
            "it.upperAscii()",
            [("it", url.get("data").get("key"))],
        );
        graph.add_manifest(holding("ConfigMap", "shouted", shouted));
        graph
    };
    let mut run = Running::start(world.deployer(), graph());
    run.until(&["/login: waiting"]).await;
    world
        .create(object(
            "v1",
            "Secret",
            "login",
            json!({"stringData": {"user": "shop"}}),
        ))
        .await;
    run.until(&["has no value yet"]).await;
    world
        .patch(
            "secrets/login",
            json!({"stringData": {"password": PASSWORD}}),
        )
        .await;
    assert_hidden(format!("{:?}", run.finish().await));
    assert_eq!(world.value_of("shouted").await, "DB://TR0UB4DOR&3@HOST");
    assert_hidden(world.get("configmaps/crdsmith-app").await);

    world
        .patch(
            "secrets/login",
            json!({"stringData": {"password": "Tr0ub4-new"}}),
        )
        .await;
    let plan = world.deployer().plan(&graph()).await.unwrap();
    assert_eq!(
        plan.to_string()
            .matches("data.key: (secret) -> (secret)")
            .count(),
        2,
        "{plan}"
    );
    // The old value is still secret when the graph no longer says so.
    let plain = world
        .deployer()
        .plan(&app([crate::config_map("url", "plain")]))
        .await
        .unwrap();
    assert_hidden(format!("{plan:?} {plain:?}"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_changed_value_is_written_a_removed_key_is_removed_and_the_inventory_cannot_tell() {
    let world = World::new().await;
    let graph = |data: Template| {
        let mut graph = Graph::new("app");
        graph.add_manifest(
            template!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": data}),
        );
        graph
    };
    let apply = async |data| actions(&world.deployer().apply(&graph(data)).await.unwrap());
    apply(template!({"a": resolved("first"), "b": "literal"})).await;
    let inventory = world.get("configmaps/crdsmith-app").await;
    assert_eq!(
        apply(template!({"a": resolved(PASSWORD), "b": "literal"})).await,
        ["update db"]
    );
    assert_eq!(world.get("configmaps/crdsmith-app").await, inventory);
    assert_eq!(
        apply(template!({"a": resolved(PASSWORD)})).await,
        ["update db"]
    );
    assert_eq!(world.get("secrets/db").await["data"], json!({"a": ENCODED}));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn no_message_of_the_server_a_controller_or_a_step_shows_a_value() {
    let world = World::new().await;
    let mut graph = Graph::new("app");
    let (password, make) = (
        resolved(PASSWORD),
        |name: &str, spec: Template| template!({"apiVersion": "deploy.example.com/v1", "kind": "Widget", "metadata": {"name": name}, "spec": spec}),
    );
    // What a step returns is not known to the offline check, so the server is the first to see it.
    let step = graph.step("pass", &password, |input| async { Ok::<_, String>(input) });
    graph.add_manifest(make("pattern", template!({"token": &*step})));
    graph.add_manifest(make("typed", template!({"size": &*step})));
    graph.add_manifest(
        template!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "label", "labels": {"a": &*step}}}),
    );
    graph.add_manifest(make("echo", template!({})));
    graph.step("fail", &password, |input| async move {
        Err::<(), _>(format!("{input} was refused"))
    });
    let mut run = Running::start(world.deployer().grace_period(Duration::ZERO), graph);
    world
        .record_event(
            &world.await_object("widgets/echo").await,
            "Warning",
            "Login",
            &format!("tried {ENCODED}"),
        )
        .await;
    run.until(&["tried (secret)"]).await;
    world
        .report("echo", "Stalled", &format!("{PASSWORD} is wrong"))
        .await;
    let (result, events) = run.finish().await;
    let error = result.unwrap_err();
    assert_says(
        &error,
        &[
            "spec.token",
            "spec.size",
            "metadata.labels",
            "(secret) is wrong",
            "was refused",
        ],
    );
    assert_hidden(format!("{error:?} {:?} {events:?}", error.applied()));

    for (bad, cause) in [
        (
            make("offline", template!({"token": &password})),
            "spec.token",
        ),
        (holding("ConfigMap", "x", 1), "names cannot be kept secret"),
    ] {
        let mut graph = Graph::new("app");
        let node = graph.add_manifest(bad);
        if cause.starts_with("names") {
            node.in_namespace(&password);
        }
        let error = world.deployer().apply(&graph).await.unwrap_err();
        assert_says(&error, &[cause]);
        assert_hidden(error);
    }
}
