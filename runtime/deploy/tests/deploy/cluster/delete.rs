//! What a delete removes, what it retains, and in which order.

use std::time::Duration;

use crdsmith_runtime::ErrorKind;
use crdsmith_runtime::deploy::{Action, Blocker, Phase, Retention};
use serde_json::json;

use super::proxy::{Request, Treatment, status};
use super::shortcuts::{DeleteApp, Shortcuts};
use super::{
    Deployers, World, actions, claim, deleted, deployment, eventually, goose, goose_crd, job,
    retained, unawaited,
};
use crate::{annotated, app, assert_says, config_map, object};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_finalizer_holds_back_what_its_object_depends_on() {
    let world = World::new().await;
    let after = |name, other| annotated(config_map(name, ""), "after", other);
    let graph = app([
        after("top", "ConfigMap/held"),
        after("held", "ConfigMap/base"),
        config_map("base", ""),
        config_map("free", ""),
    ]);
    world.deployer().apply(&graph).await.unwrap();
    world
        .patch(
            "configmaps/held",
            json!({"metadata": {"finalizers": ["example.com/hold"]}}),
        )
        .await;

    let deletion = world
        .deployer()
        .timeout(Duration::from_secs(8))
        .delete_app()
        .await;
    assert_eq!(deleted(&deletion), ["free", "top"]);
    let remaining: Vec<_> = deletion
        .remaining
        .iter()
        .map(|left| (&*left.object.name, left.blocker, left.finalizers.concat()))
        .collect();
    assert_eq!(
        remaining,
        [
            ("held", Blocker::Finalizers, "example.com/hold".into()),
            ("base", Blocker::NotReached, String::new())
        ]
    );
    assert!(
        deletion.retry_is_safe()
            && world.get("configmaps/base").await["metadata"]["deletionTimestamp"].is_null()
    );
    assert_eq!(
        deletion.into_result().unwrap_err().kind(),
        ErrorKind::Blocked
    );
    assert_eq!(
        world.deployer().list().await.unwrap()[0].phase,
        Phase::Deleting
    );

    let mut deployer = world.deployer();
    let mut events = deployer.events();
    let release = async {
        assert_says(events.recv().await.unwrap(), &["example.com/hold"]);
        world
            .patch("configmaps/held", json!({"metadata": {"finalizers": null}}))
            .await;
    };
    assert_eq!(
        deleted(&tokio::join!(deployer.delete("app"), release).0.unwrap()),
        ["held", "base"]
    );
    assert!(world.names("configmaps").await.is_empty());
    assert!(deployer.delete_app().await.is_complete());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn persistent_objects_stay_with_their_namespace_until_each_is_confirmed() {
    let (world, group) = (World::without_namespace().await, "kept.example.com");
    let (crd, home) = (format!("geese.{group}"), world.namespace.as_str());
    let service = object(
        "v1",
        "Service",
        "web",
        json!({"spec": {"selector": {"app": "web"}, "ports": [{"port": 80}]}}),
    );
    let web = unawaited(deployment("web", json!({"name": "main", "image": "v1"})));
    let kept = [
        unawaited(claim("data", "none")),
        goose_crd(group, &[]),
        annotated(goose(group, json!({})), "persistent", "true"),
    ];
    let graph = app(kept.into_iter().chain([service, web]));
    world.deployer().apply(&graph).await.unwrap();
    let uid = world.get("persistentvolumeclaims/data").await["metadata"]["uid"].clone();

    let deletion = world
        .deployer()
        .confirm([format!("crd/{crd}"), "pvc/dta".into()])
        .delete_app()
        .await;
    let (persistent, in_use) = (Retention::Persistent, Retention::InUse);
    assert_eq!(
        retained(&deletion),
        [
            ("goose", persistent),
            (&crd, in_use),
            ("data", persistent),
            (home, in_use)
        ]
    );
    assert_says(deletion.warnings.concat(), &["pvc/dta names none"]);
    assert_eq!(
        world.deployer().list().await.unwrap()[0].phase,
        Phase::Retained
    );
    assert_eq!(
        actions(&world.deployer().apply(&graph).await.unwrap())[0],
        "unchanged data"
    );
    assert_eq!(
        world.get("persistentvolumeclaims/data").await["metadata"]["uid"],
        uid
    );

    let deployer = world.deployer().confirm([
        format!("crd/{crd}"),
        "Goose/goose".into(),
        format!("pvc/{home}/data"),
    ]);
    assert!(
        deployer
            .plan_delete("app")
            .await
            .unwrap()
            .changes
            .iter()
            .all(|change| change.action == Action::Delete)
    );
    assert_eq!(
        deleted(&deployer.delete_app().await),
        ["web", "web", "goose", &crd, "data", home]
    );
    assert!(!world.has(&format!("namespaces/{home}")).await);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_namespace_that_holds_others_objects_stays() {
    let world = World::without_namespace().await;
    let (home, other) = (
        world.namespace.as_str(),
        format!("{}-other", world.namespace),
    );
    let namespace = |name| object("v1", "Namespace", name, json!({}));
    let applied = world
        .apply([namespace(home), namespace(&other), config_map("a", "")])
        .await;
    assert!(
        applied
            .objects
            .iter()
            .all(|object| object.action == Action::Create)
    );
    world
        .send(
            "POST",
            &format!("/api/v1/namespaces/{other}/secrets"),
            &json!({"metadata": {"name": "theirs"}}),
        )
        .await;
    world.create(super::widget("theirs", json!({}))).await;
    let deletion = world.deployer().delete_app().await;
    assert_eq!(
        retained(&deletion),
        [(&*other, Retention::Occupied), (home, Retention::InUse)]
    );
    assert_says(&deletion, &["Secret theirs"]);

    world
        .delete(&format!("/api/v1/namespaces/{other}/secrets/theirs"))
        .await;
    let deletion = world.deployer().delete_app().await;
    assert_eq!(
        (deleted(&deletion), retained(&deletion)),
        (vec![&*other], vec![(home, Retention::Occupied)])
    );
    assert!(world.has("widgets/theirs").await && world.names("configmaps").await.is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn what_cannot_be_read_is_not_taken_for_absent() {
    let world = World::without_namespace().await;
    let secrets = (0..10).map(|n| object("v1", "Secret", &format!("s{n}"), json!({})));
    world.apply(secrets).await;
    for (hidden, remaining) in [("/secrets", 10), ("/widgets", 1), ("/configmaps", 0)] {
        let refuse = move |request: &Request| {
            if request.url.contains(hidden) {
                Treatment::Answer(403, status(403, "Forbidden", "not for you"))
            } else {
                Treatment::Pass
            }
        };
        let deployer = world.deployer_through(refuse).await;
        if remaining == 0 {
            assert!(deployer.list().await.is_err() && deployer.delete("app").await.is_err());
        } else {
            let deletion = deployer.delete_app().await;
            assert_eq!(
                deletion
                    .remaining
                    .iter()
                    .filter(|left| left.blocker == Blocker::Unreadable)
                    .count(),
                remaining
            );
        }
        assert_eq!(
            world.get(&format!("namespaces/{}", world.namespace)).await["status"]["phase"],
            "Active"
        );
    }
    assert_eq!(
        deleted(&world.deployer().delete_app().await),
        [&world.namespace]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn scoped_objects_go_only_when_their_scope_is_named() {
    let world = World::new().await;
    let scoped = |name, scopes| annotated(config_map(name, ""), "scopes", scopes);
    let all = || {
        [
            scoped("a", "one"),
            scoped("b", "one, two"),
            scoped("c", "three"),
            annotated(config_map("plain", ""), "after", "ConfigMap/a"),
        ]
    };
    let apply = async |deployer: crdsmith_runtime::Deployer, skip| {
        actions(
            &deployer
                .apply(&app(all().into_iter().skip(skip)))
                .await
                .unwrap(),
        )
    };
    assert_eq!(
        apply(world.deployer().only_scopes(["one"]), 0).await,
        ["create a", "create b"]
    );
    assert_eq!(
        apply(world.deployer().only_scopes(Vec::<String>::new()), 0).await,
        ["create plain"]
    );
    apply(world.deployer(), 0).await;
    let without_b = app(all()
        .into_iter()
        .filter(|object| object["metadata"]["name"] != "b"));
    assert_eq!(
        actions(&world.deployer().apply(&without_b).await.unwrap())[3],
        "retain b"
    );

    assert_eq!(
        deleted(&world.deployer().only_scopes(["two"]).delete_app().await),
        ["b"]
    );
    assert!(world.deployer().status("app").await.unwrap().is_ready());
    let deletion = world.deployer().scopes(["one"]).delete_app().await;
    assert_eq!(
        (deleted(&deletion), retained(&deletion)),
        (vec!["plain", "a"], vec![("c", Retention::Scope)])
    );
    assert_eq!(
        deleted(&world.deployer().only_scopes(["three"]).delete_app().await),
        ["c"]
    );
    assert!(world.names("configmaps").await.is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_jobs_pods_go_with_it_and_a_kind_that_has_gone_is_no_obstacle() {
    let (world, group) = (World::new().await, "gone.example.com");
    world
        .apply([
            unawaited(job("task", "v1")),
            goose_crd(group, &[]),
            goose(group, json!({})),
        ])
        .await;
    let has_pods = async |wanted| (world.names("pods").await.is_empty() != wanted).then_some(());
    eventually("a pod", async || has_pods(true).await).await;
    world
        .delete(&format!("customresourcedefinitions/geese.{group}"))
        .await;
    eventually("the kind to go", async || {
        (!world.has(&format!("/apis/{group}/v1")).await).then_some(())
    })
    .await;
    assert_eq!(
        deleted(&world.deployer().delete_app().await.into_result().unwrap()),
        ["task"]
    );
    eventually("the pod to go", async || has_pods(false).await).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_crd_stays_while_others_have_objects_of_its_kind() {
    let (world, user, group) = (World::new().await, World::new().await, "shared.example.com");
    let crd = format!("geese.{group}");
    let graph = app([
        annotated(goose_crd(group, &[]), "persistent", "false"),
        goose(group, json!({})),
    ]);
    world.deployer().apply(&graph).await.unwrap();
    user.apply([goose(group, json!({}))]).await;

    assert_says(
        world.deployer().plan_delete("app").await.unwrap(),
        &[&format!("Goose {}/goose", user.namespace)],
    );
    let pruned = world.apply([config_map("a", "")]).await;
    assert_eq!(
        actions(&pruned),
        ["create a", "delete goose", &format!("retain {crd}")]
    );
    let hide = |request: &Request| {
        if request.url.contains("/v1/geese") {
            Treatment::Answer(403, status(403, "Forbidden", "not for you"))
        } else {
            Treatment::Pass
        }
    };
    let blind = world.deployer_through(hide).await;
    let deletion = blind.delete_app().await;
    assert_eq!(deletion.remaining[0].blocker, Blocker::Unreadable);
    assert_eq!(
        deletion.into_result().unwrap_err().kind(),
        ErrorKind::Forbidden
    );
    assert_eq!(
        retained(&world.deployer().delete_app().await),
        [(&*crd, Retention::Occupied)]
    );

    assert_eq!(deleted(&user.deployer().delete_app().await), ["goose"]);
    assert_eq!(deleted(&world.deployer().delete_app().await), [&crd]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_volume_is_persistent_and_stays_with_its_claim() {
    let world = World::new().await;
    let name = world.namespace.as_str();
    let spec = json!({"storageClassName": name, "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
        "nfs": {"server": "nfs.invalid", "path": "/"}});
    let volume = format!("pv/{name}");
    let objects = [
        object("v1", "PersistentVolume", name, json!({"spec": spec})),
        annotated(claim("data", name), "after", &volume),
    ];
    world.apply(objects).await;
    for (confirmed, reason) in [
        (None, Retention::Persistent),
        (Some(&volume), Retention::InUse),
    ] {
        let deletion = world.deployer().confirm(confirmed).delete_app().await;
        assert_eq!(
            retained(&deletion),
            [("data", Retention::Persistent), (name, reason)]
        );
    }
    assert!(
        world.get(&format!("persistentvolumes/{name}")).await["metadata"]["deletionTimestamp"]
            .is_null()
    );
    assert_eq!(
        deleted(
            &world
                .deployer()
                .confirm([&*volume, "pvc/data"])
                .delete_app()
                .await
        ),
        ["data", name]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_renamed_object_still_goes_before_what_it_depended_on() {
    let world = World::new().await;
    let web = |name| annotated(config_map(name, ""), "id", "web");
    world
        .apply([
            config_map("db", ""),
            annotated(web("web1"), "after", "ConfigMap/db"),
        ])
        .await;
    world
        .patch(
            "configmaps/web1",
            json!({"metadata": {"finalizers": ["example.com/hold"]}}),
        )
        .await;
    let mut run = super::Running::start(world.deployer(), app([web("web2")]));
    run.until(&["/web1: waiting"]).await;
    let release = json!({"metadata": {"finalizers": null}});
    world.patch("configmaps/web1", release).await;
    let (applied, events) = run.finish().await;
    assert_eq!(
        actions(&applied.unwrap()),
        ["create web2", "delete web1", "delete db"]
    );
    let first = |text| {
        events
            .iter()
            .position(|event| event.to_string().contains(text))
            .unwrap()
    };
    assert!(first("/web1: deleted") < first("/db: "), "{events:#?}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_confirmation_picks_one_object_and_a_plan_one_state_of_the_instance() {
    let world = World::new().await;
    let groups = ["left.example.com", "right.example.com"];
    let geese = groups.map(|group| {
        [
            goose_crd(group, &[]),
            annotated(goose(group, json!({})), "persistent", "true"),
        ]
    });
    world.apply(geese.concat()).await;
    for (bad, cause) in [
        ("Goose/goose", "`Goose.left.example.com` or `Goose.right"),
        ("goose", "Kind/name"),
    ] {
        assert_says(
            world
                .deployer()
                .confirm([bad])
                .delete("app")
                .await
                .unwrap_err(),
            &[cause],
        );
    }
    let deployer = world.deployer().confirm(["goose.left.example.com/goose"]);
    let plan = deployer.plan_delete("app").await.unwrap();
    deployer
        .apply(&app(geese
            .concat()
            .into_iter()
            .chain([config_map("new", "")])))
        .await
        .unwrap();
    assert_eq!(
        deployer
            .delete_as_planned("app", &plan)
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Conflict
    );

    let deletion = deployer
        .delete_as_planned("app", &deployer.plan_delete("app").await.unwrap())
        .await
        .unwrap();
    let versions: Vec<_> = deletion
        .deleted
        .iter()
        .map(|object| &*object.api_version)
        .collect();
    assert_eq!(versions, ["v1", "left.example.com/v1"]);
}
