//! Which objects and fields are an instance's.

use std::sync::Arc;

use crdsmith_runtime::deploy::Retention;
use crdsmith_runtime::{ErrorKind, Graph};
use serde_json::json;
use tokio::sync::Notify;

use super::proxy::{Proxy, Request, Treatment};
use super::{Deployers, Running, World, actions, eventually, inside};
use crate::{annotated, app, assert_says, config_map, object};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn someone_elses_object_is_refused_until_it_is_adopted() {
    let world = World::new().await;
    let with = |data| {
        app([
            config_map("new", ""),
            object("v1", "ConfigMap", "theirs", json!({"data": data})),
        ])
    };
    world
        .create(object(
            "v1",
            "ConfigMap",
            "theirs",
            json!({"data": {"a": "1", "b": "1", "c": "1", "own": "1"}}),
        ))
        .await;
    let error = world
        .deployer()
        .force_conflicts(true)
        .apply(&with(json!({"a": "1"})))
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Conflict);
    assert_says(error, &["/theirs: it exists", "Deployer::adopt"]);
    assert_eq!(world.names("configmaps").await, ["theirs"]);

    world
        .deployer()
        .adopt(true)
        .apply(&with(json!({"a": "1", "b": "1", "c": "2"})))
        .await
        .unwrap();
    // The former owner had set the same values, and has no say in them any more.
    world
        .deployer()
        .apply(&with(json!({"a": "2"})))
        .await
        .unwrap();
    assert_eq!(
        world.get("configmaps/theirs").await["data"],
        json!({"a": "2", "own": "1"})
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_object_that_another_instance_adopts_is_no_longer_the_firsts() {
    let world = World::new().await;
    world
        .deployer()
        .apply(&app([config_map("shared", "")]))
        .await
        .unwrap();
    let mut other = Graph::new("other");
    other.add_manifest(config_map("shared", ""));
    assert_says(
        world.deployer().apply(&other).await.unwrap_err(),
        &["belongs to the instance", "/app"],
    );
    world.deployer().adopt(true).apply(&other).await.unwrap();
    assert_says(
        world
            .deployer()
            .apply(&app([config_map("shared", "")]))
            .await
            .unwrap_err(),
        &["/other"],
    );
    assert_eq!(
        world.deployer().delete("app").await.unwrap().retained[0].reason,
        Retention::NotOurs
    );
    assert!(world.deployer().status("other").await.unwrap().is_ready());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_field_conflict_is_refused_until_it_is_forced() {
    let world = World::new().await;
    let graph = app([config_map("a", "mine")]);
    world.deployer().apply(&graph).await.unwrap();
    world
        .patch("configmaps/a", json!({"data": {"key": "edited"}}))
        .await;
    let error = world
        .deployer()
        .adopt(true)
        .apply(&graph)
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Conflict);
    assert_says(error, &["data.key", "someone", "Deployer::force_conflicts"]);
    assert_eq!(world.value_of("a").await, "edited");
    world
        .deployer()
        .force_conflicts(true)
        .apply(&graph)
        .await
        .unwrap();
    assert_eq!(world.value_of("a").await, "mine");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_child_that_inherited_our_labels_survives() {
    let world = World::new().await;
    world
        .deployer()
        .apply(&app([config_map("parent", ""), config_map("stays", "")]))
        .await
        .unwrap();
    let mut child = config_map("child", "");
    child["metadata"]["labels"] =
        world.get("configmaps/parent").await["metadata"]["labels"].clone();
    assert_eq!(
        world.create(child).await["metadata"]["labels"]["crdsmith.dev/instance"],
        "app"
    );
    let applied = world
        .deployer()
        .apply(&app([config_map("stays", "")]))
        .await
        .unwrap();
    assert_eq!(actions(&applied), ["unchanged stays", "delete parent"]);
    assert!(world.deployer().delete("app").await.unwrap().is_complete());
    assert_eq!(world.names("configmaps").await, ["child"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_object_is_known_by_its_name_and_not_its_id() {
    let world = World::new().await;
    let graph = |pairs: [(&str, &str); 2]| {
        app(pairs.map(|(name, id)| annotated(config_map(name, ""), "id", id)))
    };
    world
        .deployer()
        .apply(&graph([("a", "one"), ("b", "two")]))
        .await
        .unwrap();
    let uid = async || world.get("configmaps/a").await["metadata"]["uid"].clone();
    let first = uid().await;
    let applied = world
        .deployer()
        .apply(&graph([("a", "two"), ("c", "one")]))
        .await
        .unwrap();
    assert_eq!(actions(&applied), ["update a", "create c", "delete b"]);
    assert_eq!(uid().await, first);

    let mut reading = app([config_map("c", "")]);
    reading.external_manifest("v1", "ConfigMap", "a");
    world.deployer().apply(&reading).await.unwrap();
    assert!(world.deployer().delete("app").await.unwrap().is_complete());
    assert_eq!(uid().await, first);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_object_that_someone_else_recreated_is_theirs() {
    let world = World::new().await;
    let graph = app([
        config_map("a", ""),
        config_map("b", ""),
        config_map("c", ""),
    ]);
    world.deployer().apply(&graph).await.unwrap();
    for name in ["configmaps/a", "configmaps/b"] {
        // An exact copy, with our labels and even our managedFields.
        let mut copy = world.get(name).await;
        world.delete(name).await;
        copy["metadata"]
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key != "uid" && key != "resourceVersion");
        world.create(copy).await;
    }
    assert_says(
        world.deployer().apply(&graph).await.unwrap_err(),
        &["deleted it and created it again"],
    );
    assert_eq!(
        world.deployer().status("app").await.unwrap().objects[0]
            .verdict
            .reason,
        "NotOurs"
    );
    let only_b = app([config_map("b", ""), config_map("c", "")]);
    assert_eq!(
        actions(&world.deployer().adopt(true).apply(&only_b).await.unwrap()),
        ["update b", "unchanged c", "retain a"]
    );
    // It may be a restored copy, so it stays on record until someone says what it is.
    assert_eq!(
        world.deployer().delete("app").await.unwrap().retained[0].reason,
        Retention::Restored
    );
    assert_eq!(world.names("configmaps").await, ["a", "crdsmith-app"]);
    assert_eq!(
        world
            .deployer()
            .confirm(["ConfigMap/a"])
            .delete("app")
            .await
            .unwrap()
            .deleted
            .len(),
        1
    );
    assert!(world.names("configmaps").await.is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_namesake_that_appears_just_before_a_write_is_untouched() {
    let (world, gate) = (World::new().await, Arc::new(Notify::new()));
    let is_write =
        |request: &Request| request.writes() && request.url.contains("/configmaps/raced");
    let held = gate.clone();
    let hold = move |request: &Request| {
        if is_write(request) {
            Treatment::Hold(held.clone())
        } else {
            Treatment::Pass
        }
    };
    let proxy = Proxy::start(world.plane.admin(), hold).await;
    let deployer = world.deployer_as(&proxy.access).await;
    let race = async |exists: bool| {
        eventually("the write", async || {
            proxy.take().iter().any(is_write).then_some(())
        })
        .await;
        if exists {
            world.delete("configmaps/raced").await;
        }
        let theirs = world.create(config_map("raced", "same")).await;
        gate.notify_one();
        theirs
    };
    for exists in [false, true] {
        let run = Running::start(
            deployer.clone().force_conflicts(true),
            app([config_map("raced", "new")]),
        );
        let theirs = race(exists).await;
        assert_eq!(
            run.finish().await.0.unwrap_err().kind(),
            ErrorKind::Conflict
        );
        assert_eq!(world.get("configmaps/raced").await, theirs);
        world
            .deployer()
            .adopt(true)
            .apply(&app([config_map("raced", "ours")]))
            .await
            .unwrap();
    }
    let (deletion, theirs) = tokio::join!(deployer.delete("app"), race(true));
    assert_eq!(deletion.unwrap().retained[0].reason, Retention::NotOurs);
    assert_eq!(world.get("configmaps/raced").await, theirs);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn kubectls_copy_of_a_secret_is_neither_kept_nor_sent() {
    const COPY: &str = "kubectl.kubernetes.io/last-applied-configuration";
    let world = World::new().await;
    let secret = |data| object("v1", "Secret", "db", json!({"stringData": data}));
    let file = crdsmith_testkit::Folder::default();
    let path = file.write(
        "secret.json",
        secret(json!({"kept": "1", "gone": "hunter2"})).to_string(),
    );
    assert!(
        world
            .plane
            .kubectl()
            .args(["apply", "-n", &world.namespace, "-f"])
            .arg(path)
            .output()
            .unwrap()
            .status
            .success()
    );
    let exported = world.get("secrets/db").await;
    assert_says(&exported["metadata"]["annotations"][COPY], &["hunter2"]);

    world
        .deployer()
        .adopt(true)
        .apply(&app([exported.clone()]))
        .await
        .unwrap();
    assert!(world.get("secrets/db").await["metadata"]["annotations"].is_null());
    // So the inventory's hash does not depend on it either.
    let mut other = exported.clone();
    other["metadata"]["annotations"][COPY] = "other".into();
    let inventory = world.get("configmaps/crdsmith-app").await;
    world.deployer().apply(&app([other])).await.unwrap();
    assert_eq!(world.get("configmaps/crdsmith-app").await, inventory);

    world
        .patch(
            "secrets/db",
            json!({"metadata": {"annotations": exported["metadata"]["annotations"]}}),
        )
        .await;
    world
        .deployer()
        .apply(&app([secret(json!({"kept": "1"}))]))
        .await
        .unwrap();
    let live = world.get("secrets/db").await;
    assert!(
        live["data"] == json!({"kept": "MQ=="}) && !live.to_string().contains("hunter2"),
        "{live}"
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_refused_apply_creates_no_namespace() {
    let (world, other) = (World::without_namespace().await, World::new().await);
    other.create(config_map("theirs", "")).await;
    for (namespace, cause) in [
        (&*other.namespace, "did not create it"),
        ("nowhere", "nowhere does not exist"),
    ] {
        let graph = app([
            config_map("a", ""),
            inside(namespace, config_map("theirs", "")),
        ]);
        let plan = world.deployer().plan(&graph).await.unwrap();
        assert_says(plan.changes[1].refusal.as_ref().unwrap(), &[cause]);
        assert_says(
            plan.warnings.concat(),
            &[&world.namespace, "an apply would create it"],
        );
        assert_says(world.deployer().apply(&graph).await.unwrap_err(), &[cause]);
        assert!(!world.has(&format!("namespaces/{}", world.namespace)).await);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn others_objects_are_not_downloaded() {
    let world = World::new().await;
    world.create(config_map("map-0", "theirs")).await;
    let proxy = Proxy::start(world.plane.admin(), |_| Treatment::Pass).await;
    let plan = world
        .deployer_as(&proxy.access)
        .await
        .plan(&app((0..20).map(|n| config_map(&format!("map-{n}"), ""))))
        .await;
    assert_says(&plan.unwrap().changes[0], &["did not create it"]);
    let requests = proxy.take();
    let lists: Vec<_> = requests
        .iter()
        .filter(|it| it.url.contains("/configmaps?"))
        .collect();
    assert!(
        lists.len() == 2
            && lists
                .iter()
                .all(|it| it.url.contains("labelSelector") || it.accept.contains("PartialObject"))
    );
    assert_eq!(
        requests
            .iter()
            .filter(|it| it.method == "GET" && it.url.contains("/map-"))
            .count(),
        1
    );
}
