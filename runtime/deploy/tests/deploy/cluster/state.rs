//! The lock and the inventory.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crdsmith_runtime::deploy::{MemberRole, Phase, Retention};
use crdsmith_runtime::{ErrorKind, Graph, State};
use crdsmith_schema::Source;
use serde_json::{Value, json};

use super::proxy::{Proxy, Request, Treatment};
use super::shortcuts::{DeleteApp, Shortcuts};
use super::{
    Deployers, Running, World, actions, deployment, eventually, namespaced_rights, unawaited,
    widget,
};
use crate::{annotated, app, assert_says, config_map, object};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn two_runs_on_one_instance_take_turns() {
    let world = World::new().await;
    let mut first = Running::start(world.deployer(), app([widget("w", json!({}))]));
    first.until(&["/w: waiting"]).await;
    let mut second = Running::start(world.deployer(), app([config_map("second", "")]));
    second.until(&["another run holds the lock"]).await;
    let mut other = Graph::new("other");
    other.add_manifest(config_map("other", ""));
    world.deployer().apply(&other).await.unwrap();
    // Longer than a lease lasts unless it is renewed.
    let error = world
        .deployer()
        .timeout(Duration::from_secs(13))
        .delete("app")
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Locked);
    assert!(!world.has("configmaps/second").await);

    world.make_ready("w").await;
    first.succeed().await;
    assert_eq!(
        actions(&second.succeed().await),
        ["create second", "delete w"]
    );
    assert!(world.names("leases").await.is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_run_that_has_lost_its_lock_writes_no_more() {
    let (world, is_cut_off) = (World::new().await, Arc::new(AtomicBool::new(false)));
    let switch = is_cut_off.clone();
    let treat = move |request: &Request| {
        if request.url.contains("/leases") && switch.load(Ordering::SeqCst) {
            Treatment::Cut
        } else {
            Treatment::Pass
        }
    };
    let proxy = Proxy::start(world.plane.admin(), treat).await;
    let graph = app([
        widget("w", json!({})),
        annotated(config_map("late", ""), "after", "Widget/w"),
    ]);
    let mut first = Running::start(world.deployer_as(&proxy.access).await, graph);
    first.until(&["/w: waiting"]).await;
    is_cut_off.store(true, Ordering::SeqCst);
    world.apply([unawaited(widget("w", json!({})))]).await;
    let inventory = world.get("configmaps/crdsmith-app").await;
    world.make_ready("w").await;
    first.until(&["/w: ready"]).await;
    // It is free to write now, and tries its lock first.
    proxy.take();
    let tried_lock = async || {
        proxy
            .take()
            .into_iter()
            .find(|request| request.url.contains("/leases"))
    };
    super::eventually("a try at the lock", tried_lock).await;
    is_cut_off.store(false, Ordering::SeqCst);

    assert_eq!(
        first.finish().await.0.unwrap_err().kind(),
        ErrorKind::Locked
    );
    assert!(!world.has("configmaps/late").await);
    assert_eq!(world.get("configmaps/crdsmith-app").await, inventory);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_dropped_call_releases_its_lock() {
    let world = World::new().await;
    let mut run = Running::start(world.deployer(), app([widget("w", json!({}))]));
    run.until(&["/w: waiting"]).await;
    run.task.abort();
    eventually("the release", async || {
        world.names("leases").await.is_empty().then_some(())
    })
    .await;
    assert_eq!(
        world.deployer().list().await.unwrap()[0].phase,
        Phase::Partial
    );
    assert_eq!(world.deployer().delete_app().await.deleted[0].name, "w");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_namespaced_graph_needs_only_the_documented_rights() {
    let world = World::new().await;
    let user = world.plane.user();
    world.plane.grant(
        &user,
        Some(&world.namespace),
        namespaced_rights(&["widgets", "deployments", "secrets"]),
    );
    let deployer = world.deployer_as(&user).await;
    let web = unawaited(deployment("web", json!({"name": "main", "image": "v1"})));
    let graph = || {
        app([
            widget("w", json!({})),
            web.clone(),
            object("v1", "Secret", "s", json!({})),
        ])
    };
    assert_eq!(deployer.plan(&graph()).await.unwrap().changes.len(), 3);
    let mut run = Running::start(deployer.clone(), graph());
    run.until(&["/w: waiting"]).await;
    world.make_ready("w").await;
    run.succeed().await;
    assert!(deployer.status("app").await.unwrap().is_ready());
    assert_eq!(deployer.list().await.unwrap().len(), 1);
    assert_eq!(
        actions(&deployer.apply(&app([web])).await.unwrap()),
        ["unchanged web", "delete s", "delete w"]
    );

    let error = deployer
        .apply(&app([object("v1", "ServiceAccount", "robot", json!({}))]))
        .await
        .unwrap_err();
    assert_eq!(
        (
            error.kind(),
            deployer.list_everywhere().await.unwrap_err().kind()
        ),
        (ErrorKind::Forbidden, ErrorKind::Forbidden)
    );
    assert_eq!(
        deployer
            .delete_app()
            .await
            .into_result()
            .unwrap()
            .deleted
            .len(),
        1
    );
    assert!(world.names("configmaps").await.is_empty() && world.names("leases").await.is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_large_inventory_is_sharded_and_shrinks_again() {
    let world = World::new().await;
    let long = "x".repeat(9000);
    let graph = |count| {
        app((0..count).map(|n| annotated(config_map(&format!("map-{n}"), ""), "scopes", &long)))
    };
    let deployer = world.deployer().scopes([&long]);
    let shards = async || {
        world
            .names("configmaps?labelSelector=crdsmith.dev/inventory=shard")
            .await
            .len()
    };
    deployer.apply(&graph(130)).await.unwrap();
    assert_eq!(
        (shards().await, deployer.members("app").await.unwrap().len()),
        (2, 130)
    );
    deployer.apply(&graph(60)).await.unwrap();
    assert_eq!(
        (shards().await, deployer.list().await.unwrap()[0].objects),
        (1, 60)
    );
    assert_eq!(deployer.delete_app().await.deleted.len(), 60);
    assert!(world.names("configmaps").await.is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_inventory_in_the_first_format_is_understood() {
    let world = World::new().await;
    let mut text = include_str!("../../../../../tests/compatibility/v0_1/inventory.yaml")
        .replace("NAMESPACE", &world.namespace);
    for name in ["theirs", "first", "item", "scoped", "kept"] {
        let created = world.create(config_map(name, name)).await;
        text = text.replace(
            &format!("UID-{name}"),
            created["metadata"]["uid"].as_str().unwrap(),
        );
    }
    for document in Source::new("inventory", text).unwrap().documents() {
        world.create(document.unwrap().value).await;
    }
    let deployer = world.deployer();
    let found = deployer.status("app").await.unwrap();
    assert!(
        found.is_ready()
            && found
                .objects
                .iter()
                .all(|object| object.verdict.state == State::Ready)
    );
    assert_eq!(
        found.status.unwrap(),
        json!({"fixed": [1], "greeting": "hello first", "keys": ["item"], "theirs": "theirs"})
    );
    assert_eq!(
        deployer.list().await.unwrap(),
        std::slice::from_ref(&found.instance)
    );
    assert_eq!(
        (
            found.instance.composition.unwrap(),
            found.instance.fingerprint.unwrap()
        ),
        ("Shop.example.com".into(), "0123abcd".into())
    );
    let roles: Vec<_> = deployer
        .members("app")
        .await
        .unwrap()
        .iter()
        .map(|member| member.role)
        .collect();
    assert_eq!(
        (roles[0], roles[4]),
        (MemberRole::External, MemberRole::Retained)
    );
    assert_says(
        deployer
            .apply(&app([config_map("first", "")]))
            .await
            .unwrap_err(),
        &["is a Shop.example.com"],
    );

    let deletion = deployer.delete_app().await;
    assert_eq!(
        deletion
            .deleted
            .iter()
            .map(|object| &*object.name)
            .collect::<Vec<_>>(),
        ["item", "first"]
    );
    assert_eq!(
        deletion
            .retained
            .iter()
            .map(|kept| kept.reason)
            .collect::<Vec<_>>(),
        [Retention::Persistent, Retention::Scope]
    );
    assert_eq!(
        world.names("configmaps").await,
        ["crdsmith-app", "kept", "scoped", "theirs"]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_newer_or_damaged_inventory_is_refused_untouched() {
    let (world, graph) = (World::new().await, app([config_map("a", "")]));
    let deployer = world.deployer();
    deployer.apply(&graph).await.unwrap();
    for (data, cause) in [
        (
            json!({"format": "2", "instance": "anything"}),
            "update crdsmith",
        ),
        (
            json!({"format": "1", "instance": r#"{"phase":"applied","objects":1,"shards":["lost"]}"#}),
            "shards is missing",
        ),
        (
            json!({"format": "1", "instance": r#"{"phase":"unreadable","objects":1}"#}),
            "is damaged",
        ),
        (json!({"format": null}), "is not an inventory"),
    ] {
        let head = world
            .patch("configmaps/crdsmith-app", json!({"data": data}))
            .await;
        let errors = [
            deployer.apply(&graph).await.err(),
            deployer.plan(&graph).await.err(),
            deployer.delete("app").await.err(),
        ];
        for error in errors
            .into_iter()
            .chain([deployer.status("app").await.err()])
            .map(Option::unwrap)
        {
            assert_eq!(error.kind(), ErrorKind::Inventory);
            assert_says(error, &[cause]);
        }
        assert_eq!(world.get("configmaps/crdsmith-app").await, head);
    }
    assert_eq!(deployer.list().await.unwrap()[0].phase, Phase::Unreadable);
    world.delete("configmaps/crdsmith-app").await;
    assert_eq!(
        actions(&deployer.apply(&graph).await.unwrap()),
        ["unchanged a"]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_stored_rule_that_cannot_be_read_is_an_error_and_no_obstacle_to_deleting() {
    let world = World::new().await;
    world.apply([config_map("a", "")]).await;
    let head = world.get("configmaps/crdsmith-app").await;
    let mut page: Value = serde_json::from_str(head["data"]["page"].as_str().unwrap()).unwrap();
    page["rules"][0]["all"][0]["check"] = json!({"contract": "OfALaterRelease"});
    let patch = json!({"data": {"page": page.to_string()}});
    world.patch("configmaps/crdsmith-app", patch).await;

    let error = world.deployer().status("app").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Inventory);
    assert_says(error, &["ConfigMap", "/a: "]);
    assert_eq!(world.deployer().delete_app().await.deleted.len(), 1);
}
