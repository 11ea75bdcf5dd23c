//! `update: recreate` and `update: never`, which decide whether an object's data survives.

use std::sync::atomic::{AtomicBool, Ordering};

use crdsmith_runtime::ErrorKind;
use serde_json::json;

use super::proxy::{Proxy, Request, Treatment, status};
use super::{Deployers, World, actions, goose, goose_crd, pod};
use crate::{annotated, app, assert_says, config_map, object};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn nothing_is_deleted_for_a_replacement_that_admission_denies() {
    let world = World::new().await;
    let graph = |value| app([annotated(pod("web", value), "update", "recreate")]);
    world.deployer().apply(&graph("1")).await.unwrap();
    let uid = world.get("pods/web").await["metadata"]["uid"].clone();
    world.restrict_pods().await;

    let plan = world.deployer().plan(&graph("2")).await.unwrap();
    assert_says(plan.changes[0].refusal.as_ref().unwrap(), &["PodSecurity"]);
    let error = world
        .deployer()
        .rollback(true)
        .apply(&graph("2"))
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Rejected);
    assert_says(error, &["no object was written", "PodSecurity"]);
    assert_eq!(world.get("pods/web").await["metadata"]["uid"], uid);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_service_is_recreated_although_it_holds_the_port_that_it_asks_for() {
    let world = World::new().await;
    let graph = |class| {
        let spec = json!({"type": "LoadBalancer", "loadBalancerClass": class, "ports": [{"port": 80, "nodePort": 30019}]});
        let service = super::unawaited(object("v1", "Service", "web", json!({"spec": spec})));
        app([annotated(service, "update", "recreate")])
    };
    world
        .deployer()
        .apply(&graph("example.com/a"))
        .await
        .unwrap();
    assert!(
        !world
            .deployer()
            .plan(&graph("example.com/b"))
            .await
            .unwrap()
            .is_refused()
    );

    // The first creation after the deletion finds the port not yet released.
    let is_held = AtomicBool::new(false);
    let treat = move |request: &Request| {
        let writes_service = request.writes() && request.url.contains("/services/web");
        if !writes_service || !is_held.swap(request.method == "DELETE", Ordering::SeqCst) {
            return Treatment::Pass;
        }
        let message = "provided port is already allocated";
        let mut refusal = status(422, "Invalid", message);
        refusal["details"] =
            json!({"causes": [{"field": "spec.ports[0].nodePort", "message": message}]});
        Treatment::Answer(422, refusal)
    };
    let proxy = Proxy::start(world.plane.admin(), treat).await;
    let deployer = world.deployer_as(&proxy.access).await;
    let applied = deployer.apply(&graph("example.com/b")).await.unwrap();
    assert_eq!(actions(&applied), ["update web"]);
    let requests = proxy.take();
    let after_deletion = requests
        .iter()
        .skip_while(|request| request.method != "DELETE");
    let creations = after_deletion
        .filter(|request| request.method == "PATCH" && request.url.contains("/services/web"));
    assert!(creations.count() >= 2);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_crd_that_has_objects_is_not_recreated() {
    let (world, group) = (World::new().await, "recreated.example.com");
    let mut crd = annotated(goose_crd(group, &[]), "update", "recreate");
    world
        .deployer()
        .apply(&app([crd.clone(), goose(group, json!({}))]))
        .await
        .unwrap();
    crd["spec"]["scope"] = "Cluster".into();
    let (deployer, graph) = (
        world.deployer().confirm([format!("crd/geese.{group}")]),
        app([crd]),
    );
    assert_says(
        deployer.plan(&graph).await.unwrap(),
        &["refused: ", "recreated", "/goose"],
    );
    assert_says(
        deployer.apply(&graph).await.unwrap_err(),
        &["recreated", "/goose"],
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_rollback_leaves_a_recreation_and_undoes_the_rest() {
    let world = World::new().await;
    let graph = |value: &str| {
        let frozen = object(
            "v1",
            "ConfigMap",
            "frozen",
            json!({"immutable": true, "data": {"key": value}}),
        );
        app([
            annotated(frozen, "update", "recreate"),
            annotated(config_map("plain", value), "id", value),
        ])
    };
    world.deployer().apply(&graph("old")).await.unwrap();
    let mut failing = graph("new");
    failing.step("fail", json!(null), |_| async { Err::<(), _>("no") });
    let error = world
        .deployer()
        .rollback(true)
        .apply(&failing)
        .await
        .unwrap_err();
    assert_says(
        &error,
        &[
            "1 restored, 0 deleted",
            "/frozen: recreated, and not undone",
        ],
    );
    assert!(!error.to_string().contains("help"), "{error}");
    assert_eq!(
        [
            world.value_of("frozen").await,
            world.value_of("plain").await
        ],
        ["new", "old"]
    );
    assert_eq!(
        world.deployer().members("app").await.unwrap()[1].node,
        "old"
    );
    assert_eq!(
        actions(&world.deployer().apply(&graph("old")).await.unwrap()),
        ["update frozen", "unchanged plain"]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn adopting_changes_no_value_of_an_object_that_is_never_updated() {
    let world = World::new().await;
    let secret = |value| {
        object(
            "v1",
            "Secret",
            "db",
            json!({"stringData": {"password": value}}),
        )
    };
    let graph = app([annotated(secret("changeme"), "update", "never")]);
    let data = world.create(secret("real")).await["data"].clone();
    // The second adopts it from the first, and the first then takes it back.
    let mut other = crdsmith_runtime::Graph::new("other");
    other.add_manifest(secret("changeme")).create_only();
    for graph in [&graph, &other, &graph] {
        let plan = world.deployer().adopt(true).plan(graph).await.unwrap();
        assert!(
            plan.changes[0]
                .fields
                .iter()
                .all(|field| field.path.starts_with("metadata.labels")),
            "{plan}"
        );
        assert_eq!(
            actions(&world.deployer().adopt(true).apply(graph).await.unwrap()),
            ["update db"]
        );
        assert_eq!(
            actions(&world.deployer().apply(graph).await.unwrap()),
            ["unchanged db"]
        );
        assert_eq!(world.get("secrets/db").await["data"], data);
    }
    assert_eq!(
        world.deployer().delete("app").await.unwrap().deleted.len(),
        1
    );
}
