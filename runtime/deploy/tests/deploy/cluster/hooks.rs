//! The hooks of Helm and Argo CD.

use std::time::Duration;

use crdsmith_runtime::Graph;
use serde_json::{Value, json};

use super::{Deployers, Running, World, actions, job, marked, widget};
use crate::{app, assert_says, config_map, object};

fn hook(object: Value, events: &str) -> Value {
    marked(object, "annotations", "helm.sh/hook", events)
}

fn created(run: &Running) -> Vec<&str> {
    let events = run
        .seen
        .iter()
        .filter(|event| event.to_string().ends_with("ated"));
    events
        .map(|event| &*event.object.as_ref().unwrap().name)
        .collect()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn hooks_for_tests_deletions_and_rollbacks_never_run() {
    let world = World::new().await;
    let helms = [
        "pre-delete",
        "post-delete",
        "test",
        "test-success",
        "pre-rollback,post-rollback",
    ];
    let helms = helms.map(|events| hook(job(&events.replace(',', "-"), "v1"), events));
    let argos = ["SyncFail", "PostDelete", "Skip"];
    let argos = argos.map(|event| {
        marked(
            job(&event.to_lowercase(), "v1"),
            "annotations",
            "argocd.argoproj.io/hook",
            event,
        )
    });
    let applied = world
        .deployer()
        .apply(&app(helms
            .into_iter()
            .chain(argos)
            .chain([config_map("a", "")])))
        .await
        .unwrap();
    assert_eq!(
        (actions(&applied), applied.warnings.len()),
        (vec!["create a".to_owned()], 8)
    );
    assert!(world.names("jobs").await.is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn hooks_run_in_their_place_and_again_when_they_change() {
    let world = World::new().await;
    let chart = |version: &str| {
        let password = object(
            "v1",
            "Secret",
            "password",
            json!({"stringData": {"random": version}}),
        );
        app([
            hook(job("migrate", version), "post-install,pre-upgrade"),
            config_map("main", version),
            hook(job("backup", version), "post-upgrade"),
            marked(
                hook(job("check", "v1"), "pre-install,pre-upgrade"),
                "annotations",
                "helm.sh/hook-weight",
                "-5",
            ),
            hook(password, "pre-install"),
        ])
    };
    let mut run = Running::start(world.deployer(), chart("v1"));
    run.until(&["/check: waiting"]).await;
    world.end_job("check", "Succeeded").await;
    run.until(&["/migrate: waiting"]).await;
    assert_eq!(created(&run), ["check", "password", "main", "migrate"]);
    world.end_job("migrate", "Succeeded").await;
    run.succeed().await;
    assert_eq!(world.names("jobs").await, ["check", "migrate"]);
    assert!(
        !world
            .deployer()
            .plan(&chart("v1"))
            .await
            .unwrap()
            .has_changes()
    );
    assert!(world.deployer().status("app").await.unwrap().is_ready());

    assert_says(
        world.deployer().plan(&chart("v2")).await.unwrap(),
        &["it is a hook, and runs again"],
    );
    let mut run = Running::start(world.deployer(), chart("v2"));
    run.until(&["/migrate: updated"]).await;
    assert_eq!(world.value_of("main").await, "v1");
    world.end_job("migrate", "Succeeded").await;
    run.until(&["/backup: waiting"]).await;
    assert_eq!(created(&run), ["migrate", "main", "backup"]);
    world.end_job("backup", "Succeeded").await;
    run.succeed().await;
    assert_eq!(
        world.get("secrets/password").await["data"]["random"],
        "djE="
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_failed_hook_stops_what_follows_and_runs_again() {
    let world = World::new().await;
    let graph = || -> Graph {
        let mut migration = marked(
            job("", "v1"),
            "annotations",
            "argocd.argoproj.io/hook",
            "PreSync",
        );
        (
            migration["metadata"]["name"],
            migration["metadata"]["generateName"],
        ) = (Value::Null, "migrate-".into());
        (
            migration["spec"]["backoffLimit"],
            migration["spec"]["ttlSecondsAfterFinished"],
        ) = (0.into(), 600.into());
        app([config_map("main", ""), migration])
    };
    let run = Running::start(world.deployer(), graph());
    world.end_job("migrate", "Failed").await;
    assert_says(
        run.finish().await.0.unwrap_err(),
        &["/migrate: failed", "not started: ConfigMap main"],
    );

    let mut run = Running::start(world.deployer(), graph());
    run.until(&["/migrate: updated"]).await;
    world.end_job("migrate", "Succeeded").await;
    assert_eq!(
        actions(&run.succeed().await),
        ["update migrate", "create main"]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_late_hook_runs_although_the_chart_needs_it_to_become_ready() {
    let world = World::new().await;
    let mut migration = hook(job("migrate", "v1"), "post-install");
    migration["spec"]["ttlSecondsAfterFinished"] = 0.into();
    let deployer = world.deployer().timeout(Duration::from_secs(32));
    let mut run = Running::start(deployer, app([migration, widget("web", json!({}))]));
    run.until(&["/migrate: created"]).await;
    world.end_job("migrate", "Succeeded").await;
    run.until(&["/migrate: ready"]).await;
    world.make_ready("web").await;
    run.succeed().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_upgrade_hook_runs_at_the_first_upgrade_although_it_has_not_changed() {
    let world = World::new().await;
    let chart = |version| {
        app([
            hook(job("migrate", "v1"), "pre-upgrade"),
            config_map("main", version),
        ])
    };
    let deployer = world.deployer().wait(false);
    for (version, action) in [
        ("v1", "unchanged"),
        ("v1", "unchanged"),
        ("v2", "create"),
        ("v3", "unchanged"),
    ] {
        assert_eq!(
            deployer.plan(&chart(version)).await.unwrap().changes[0]
                .action
                .to_string(),
            action
        );
        assert_eq!(
            actions(&deployer.apply(&chart(version)).await.unwrap())[0],
            format!("{action} migrate")
        );
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn hooks_that_are_copies_immutable_kept_or_never_ready_hold_nothing_up() {
    let world = World::new().await;
    let chart = |role: &str| {
        let binding = object(
            "rbac.authorization.k8s.io/v1",
            "RoleBinding",
            "b",
            json!({"roleRef": {"kind": "ClusterRole", "name": role}}),
        );
        let kept = marked(
            hook(job("kept", role), "post-install,post-upgrade"),
            "annotations",
            "helm.sh/resource-policy",
            "keep",
        );
        app([
            hook(config_map("twice", "hook"), "pre-install"),
            config_map("main", ""),
            config_map("twice", "ordinary"),
            hook(binding, "pre-install,pre-upgrade"),
            super::unawaited(kept),
        ])
    };
    let applied = world.deployer().apply(&chart("view")).await.unwrap();
    assert_eq!(
        actions(&applied),
        ["create twice", "create b", "create main", "create kept"]
    );
    assert_eq!(world.value_of("twice").await, "ordinary");
    let applied = world.deployer().apply(&chart("edit")).await.unwrap();
    assert_eq!(
        actions(&applied),
        [
            "unchanged twice",
            "update b",
            "unchanged main",
            "update kept"
        ]
    );

    // A claim may well bind to a volume that is no hook.
    let mut unbound = Graph::new("unbound");
    unbound.add_manifest(hook(super::claim("data", "none"), "pre-install"));
    unbound.add_manifest(config_map("later", ""));
    Running::start(world.deployer(), unbound)
        .until(&["/later: created"])
        .await;
}
