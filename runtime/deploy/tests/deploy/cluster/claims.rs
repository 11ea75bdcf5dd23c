//! Objects whose deletion would take a claim with it.
//!
//! The releases here have no controller. The tests put the marks of Flux, kro and Argo CD on the
//! claims themselves.

use crdsmith_runtime::deploy::{Action, Retention};
use serde_json::{Value, json};

use super::proxy::{Proxy, Request, Treatment};
use super::shortcuts::{DeleteApp, Shortcuts};
use super::{
    Deployers, World, actions, claim, deleted, deployment, eventually, marked, namespaced_rights,
    retained, unawaited, widget,
};
use crate::{annotated, app, assert_says, config_map, object};

const RELEASES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/deploy/fixtures/releases.yaml"
);

fn owned_by(owner: &Value, mut child: Value) -> Value {
    let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
    child["metadata"]["ownerReferences"] = json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid}]);
    child
}

fn labelled(mut object: Value, labels: Value) -> Value {
    object["metadata"]["labels"] = labels;
    object
}

fn release(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    unawaited(object(api_version, kind, name, json!({"spec": spec})))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_owner_of_a_claim_at_any_depth_stays_with_what_it_needs() {
    let world = World::new().await;
    let database = annotated(
        unawaited(widget("db", json!({}))),
        "after",
        "ConfigMap/password",
    );
    world
        .apply([config_map("password", ""), database, config_map("web", "")])
        .await;
    let middle = world
        .create(owned_by(
            &world.get("widgets/db").await,
            config_map("middle", ""),
        ))
        .await;
    world.create(owned_by(&middle, claim("data", "none"))).await;

    let rest = app([config_map("other", "")]);
    let plan = world.deployer().plan(&rest).await.unwrap();
    assert_says(
        &plan,
        &[
            &format!(
                "would delete PersistentVolumeClaim {}/data",
                world.namespace
            ),
            r#"Deployer::confirm(["Widget/db"])"#,
        ],
    );
    let applied = world.deployer().apply(&rest).await.unwrap();
    assert_eq!(
        actions(&applied),
        ["create other", "delete web", "retain db", "retain password"]
    );
    assert_says(applied.objects[2].note.as_ref().unwrap(), &["/data"]);

    let deletion = world.deployer().confirm(["Widget/db"]).delete_app().await;
    assert_eq!(deleted(&deletion), ["db", "password", "other"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_claim_that_is_said_to_be_retained_is_not_lost_with_its_owner() {
    let world = World::new().await;
    world
        .apply([config_map("owner", ""), unawaited(claim("data", "none"))])
        .await;
    world
        .patch(
            "persistentvolumeclaims/data",
            owned_by(&world.get("configmaps/owner").await, json!({})),
        )
        .await;
    let deletion = world
        .deployer()
        .confirm(["ConfigMap/owner"])
        .delete_app()
        .await;
    assert_eq!(
        retained(&deletion),
        [("data", Retention::Persistent), ("owner", Retention::InUse)]
    );
    assert_eq!(
        deleted(&world.deployer().confirm(["pvc/data"]).delete_app().await),
        ["data", "owner"]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_stateful_set_that_deletes_its_claims_is_neither_deleted_nor_recreated() {
    let world = World::new().await;
    let set = |service: &str| {
        let pod = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "db", "image": "v1"}]}});
        let spec = json!({"serviceName": service, "selector": {"matchLabels": {"a": "b"}}, "template": pod,
            "volumeClaimTemplates": [claim("data", "none")], "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}});
        annotated(
            unawaited(object(
                "apps/v1",
                "StatefulSet",
                "db",
                json!({"spec": spec}),
            )),
            "update",
            "recreate",
        )
    };
    world.apply([set("one")]).await;
    let owners = async || {
        world.find("persistentvolumeclaims/data-db-0").await?["metadata"]
            .get("ownerReferences")
            .cloned()
    };
    eventually("an owned claim", owners).await;
    assert_says(
        world.refusal([set("two")]).await,
        &["recreated", "/data-db-0"],
    );
    assert_eq!(
        retained(&world.deployer().delete_app().await),
        [("db", Retention::Persistent)]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn scratch_space_and_an_explicit_no_keep_nothing() {
    let world = World::new().await;
    let volume = json!({"name": "tmp", "ephemeral": {"volumeClaimTemplate": {"spec": claim("", "none")["spec"]}}});
    let spec = json!({"containers": [{"name": "main", "image": "v1"}], "volumes": [volume]});
    let mut graph = app([unawaited(object(
        "v1",
        "Pod",
        "worker",
        json!({"spec": spec}),
    ))]);
    graph
        .add_manifest(widget("cache", json!({})))
        .no_wait()
        .persistent(false);
    world.deployer().apply(&graph).await.unwrap();
    world
        .await_object("persistentvolumeclaims/worker-tmp")
        .await;
    world
        .create(owned_by(
            &world.get("widgets/cache").await,
            claim("cached", "none"),
        ))
        .await;
    assert_eq!(
        deleted(&world.deployer().delete_app().await),
        ["cache", "worker"]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_release_stays_only_if_its_controller_would_delete_a_claim() {
    let (world, target) = (World::new().await, World::new().await);
    world.plane.install_crds([RELEASES]);
    let helm = |name| release("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, json!({}));
    let kustomization = |name, prune| {
        release(
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            name,
            json!({"prune": prune}),
        )
    };
    let application = |name| release("argoproj.io/v1alpha1", "Application", name, json!({}));
    let mut cascading = application("argo");
    cascading["metadata"]["finalizers"] = json!(["resources-finalizer.argocd.argoproj.io"]);
    let remote = release(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        "remote",
        json!({"kubeConfig": {}}),
    );
    let holders = [
        helm("helm"),
        kustomization("flux", true),
        cascading,
        unawaited(widget("kro", json!({}))),
        remote,
    ];
    let others = [
        helm("stateless"),
        helm("keeping"),
        kustomization("orphaning", false),
        application("detached"),
    ];
    world.apply(holders.into_iter().chain(others)).await;

    let by_flux = |tool: &str, name: &str| json!({format!("{tool}.toolkit.fluxcd.io/name"): name, format!("{tool}.toolkit.fluxcd.io/namespace"): world.namespace});
    let tracked = |name: &str| {
        marked(
            claim(name, "none"),
            "annotations",
            "argocd.argoproj.io/tracking-id",
            &format!("{name}:/Claim:x/y"),
        )
    };
    // The Kustomization reaches its claim through a release of its own.
    world
        .create(labelled(helm("inner"), by_flux("kustomize", "flux")))
        .await;
    let instance = world.get("widgets/kro").await["metadata"]["uid"].clone();
    for claim in [
        labelled(claim("a", "none"), by_flux("helm", "helm")),
        labelled(claim("b", "none"), by_flux("helm", "inner")),
        labelled(claim("c", "none"), json!({"kro.run/instance-id": instance})),
        labelled(claim("d", "none"), by_flux("kustomize", "orphaning")),
        marked(
            labelled(claim("e", "none"), by_flux("helm", "keeping")),
            "annotations",
            "helm.sh/resource-policy",
            "keep",
        ),
        tracked("argo"),
        tracked("detached"),
    ] {
        target.create(claim).await;
    }
    let plan = world.deployer().plan_delete("app").await.unwrap();
    let with = |action| {
        Vec::from_iter(
            plan.changes
                .iter()
                .filter(|change| change.action == action)
                .map(|change| &*change.object.name),
        )
    };
    assert_eq!(
        with(Action::Retain),
        ["remote", "kro", "argo", "flux", "helm"],
        "{plan}"
    );
    assert_eq!(
        with(Action::Delete),
        ["detached", "orphaning", "keeping", "stateless"]
    );
    assert_says(
        &plan,
        &[&format!("{}/b", target.namespace), "another cluster"],
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn claims_that_cannot_be_listed_are_not_taken_for_absent() {
    let world = World::new().await;
    world
        .apply([config_map("plain", ""), unawaited(widget("db", json!({})))])
        .await;
    let (user, mut rights) = (world.plane.user(), namespaced_rights(&["widgets"]));
    rights
        .as_array_mut()
        .unwrap()
        .retain(|rule| rule["resources"][0] != "persistentvolumeclaims");
    world.plane.grant(&user, Some(&world.namespace), rights);
    let deletion = world.deployer_as(&user).await.delete_app().await;
    assert_eq!(
        (deleted(&deletion), retained(&deletion)),
        (vec!["plain"], vec![("db", Retention::Persistent)])
    );
    assert_says(&deletion, &["may not list the claims"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn keep_marks_count_in_the_manifest_and_on_the_live_object() {
    let world = World::new().await;
    let marks = [
        ("annotations", "helm.sh/resource-policy", "keep"),
        (
            "annotations",
            "kustomize.toolkit.fluxcd.io/prune",
            "disabled",
        ),
        ("labels", "kustomize.toolkit.fluxcd.io/prune", "disabled"),
        (
            "annotations",
            "argocd.argoproj.io/sync-options",
            "Validate=false,Delete=false",
        ),
        ("annotations", "crdsmith.dev/persistent", "true"),
    ];
    let mut objects = vec![config_map("plain", "")];
    for (n, (map, key, value)) in marks.into_iter().enumerate() {
        objects.push(marked(
            config_map(&format!("written-{n}"), ""),
            map,
            key,
            value,
        ));
        objects.push(config_map(&format!("live-{n}"), ""));
    }
    world.apply(objects).await;
    for (n, (map, key, value)) in marks.into_iter().enumerate() {
        world
            .patch(
                &format!("configmaps/live-{n}"),
                marked(json!({}), map, key, value),
            )
            .await;
    }
    let deletion = world
        .deployer()
        .confirm(["ConfigMap/live-0"])
        .delete_app()
        .await;
    assert_eq!(
        (deleted(&deletion), deletion.retained.len()),
        (vec!["live-0", "plain"], 9)
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_release_that_stays_keeps_what_it_names_and_is_not_reinstalled() {
    for is_marked in [false, true] {
        let world = World::new().await;
        world.plane.install_crds([RELEASES]);
        let graph = |release_name: &str| {
            let spec = json!({"releaseName": release_name, "valuesFrom": [{"kind": "ConfigMap", "name": "values"}]});
            let helm = release("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db", spec);
            app([
                config_map("values", ""),
                config_map("other", ""),
                if is_marked {
                    annotated(helm, "persistent", "true")
                } else {
                    helm
                },
            ])
        };
        world.deployer().apply(&graph("")).await.unwrap();
        let labels = json!({"helm.toolkit.fluxcd.io/name": "db", "helm.toolkit.fluxcd.io/namespace": world.namespace});
        world.create(labelled(claim("data", "none"), labels)).await;
        world.deployer().apply(&graph("db")).await.unwrap();
        assert_says(
            world.deployer().apply(&graph("other")).await.unwrap_err(),
            &["Flux would uninstall", "/data"],
        );
        let deletion = world.deployer().delete_app().await;
        assert_eq!(
            retained(&deletion),
            [("db", Retention::Persistent), ("values", Retention::InUse)]
        );
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn dropping_the_count_of_a_set_that_deletes_claims_when_it_shrinks_is_refused() {
    let world = World::new().await;
    let mut set = unawaited(deployment("db", json!({"name": "db", "image": "v1"})));
    set["kind"] = "StatefulSet".into();
    set["spec"]["persistentVolumeClaimRetentionPolicy"] = json!({"whenScaled": "Delete"});
    let mut larger = set.clone();
    larger["spec"]["replicas"] = 3.into();
    world.apply([larger]).await;
    assert_says(world.refusal([set.clone()]).await, &["shrinks to 1"]);
    world
        .deployer()
        .confirm(["StatefulSet/db"])
        .apply(&app([set]))
        .await
        .unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_claim_whose_owner_cannot_be_read_holds_up_only_its_own_namespace() {
    let (world, other) = (World::new().await, World::new().await);
    let owner = other.create(config_map("unreachable-owner", "")).await;
    other.create(owned_by(&owner, claim("data", "none"))).await;
    let fail = |request: &Request| {
        if request.url.ends_with("/unreachable-owner") {
            Treatment::NoRoute
        } else {
            Treatment::Pass
        }
    };
    let proxy = Proxy::start(world.plane.admin(), fail).await;
    for (world, remaining) in [(&world, 0), (&other, 1)] {
        world.apply([unawaited(widget("w", json!({})))]).await;
        assert_eq!(
            world
                .deployer_as(&proxy.access)
                .await
                .delete_app()
                .await
                .remaining
                .len(),
            remaining
        );
    }
}
