//! The order that is inferred for manifests with no annotation of ours.

use std::sync::Arc;
use std::time::Duration;

use crdsmith_runtime::ErrorKind;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::proxy::{Proxy, Request, Treatment};
use super::{
    Deployers, Running, World, actions, claim, deployment, goose, goose_crd, marked, unawaited,
    widget,
};
use crate::{annotated, app, assert_says, config_map, object};

const RBAC: &str = "rbac.authorization.k8s.io/v1";

fn workload(name: &str, pod_fields: Value) -> Value {
    let mut workload = deployment(name, json!({"name": "main", "image": "v1"}));
    workload["spec"]["template"]["spec"]
        .as_object_mut()
        .unwrap()
        .extend(pod_fields.as_object().unwrap().clone());
    workload
}

/// It calls a Service that has no address, so the API server dials nothing.
fn webhook(world: &World, groups: Value, failure_policy: &str) -> [Value; 2] {
    let only_here = json!({"matchLabels": {"kubernetes.io/metadata.name": world.namespace}});
    let webhook = json!({"name": "judge.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "failurePolicy": failure_policy, "namespaceSelector": only_here, "objectSelector": {"matchLabels": {"judged": "yes"}},
        "clientConfig": {"service": {"namespace": world.namespace, "name": "judge"}},
        "rules": [{"apiGroups": groups, "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE"]}]});
    let spec = json!({"clusterIP": "None", "selector": {"app": "judge"}, "ports": [{"port": 443}]});
    let kind = "ValidatingWebhookConfiguration";
    [
        object(
            "admissionregistration.k8s.io/v1",
            kind,
            &world.namespace,
            json!({"webhooks": [webhook]}),
        ),
        object("v1", "Service", "judge", json!({"spec": spec})),
    ]
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_object_follows_what_it_names() {
    let world = World::new().await;
    let name = world.namespace.as_str();
    let volumes = json!([{"name": "a", "projected": {"sources": [{"secret": {"name": "key"}}]}},
        {"name": "b", "persistentVolumeClaim": {"claimName": "data"}}]);
    let containers = json!([{"name": "init", "image": "v1", "envFrom": [{"configMapRef": {"name": "settings"}}]}]);
    let pod = json!({"serviceAccountName": "robot", "priorityClassName": name, "volumes": volumes, "initContainers": containers});
    let token = object(
        "v1",
        "Secret",
        "token",
        json!({"type": "kubernetes.io/service-account-token"}),
    );
    let binding = json!({"roleRef": {"kind": "Role", "name": "reader"}, "subjects": [{"kind": "ServiceAccount", "name": "robot"}]});
    let graph = app([
        unawaited(workload("web", pod)),
        marked(
            token,
            "annotations",
            "kubernetes.io/service-account.name",
            "robot",
        ),
        config_map("settings", ""),
        object("v1", "Secret", "key", json!({})),
        unawaited(claim("data", name)),
        object(
            "storage.k8s.io/v1",
            "StorageClass",
            name,
            json!({"provisioner": "example.com/none"}),
        ),
        object(
            "scheduling.k8s.io/v1",
            "PriorityClass",
            name,
            json!({"value": 1}),
        ),
        object(RBAC, "RoleBinding", "reader", binding),
        object(RBAC, "Role", "reader", json!({})),
        object("v1", "ServiceAccount", "robot", json!({})),
    ]);
    let proxy = Proxy::start(world.plane.admin(), |_| {
        Treatment::Delay(Duration::from_millis(20))
    })
    .await;
    world
        .deployer_as(&proxy.access)
        .await
        .apply(&graph)
        .await
        .unwrap();
    let writes: Vec<Request> = proxy.take().into_iter().filter(Request::writes).collect();
    let at = |part: &str| {
        writes
            .iter()
            .position(|request| request.url.contains(part))
            .unwrap()
    };
    for earlier in [
        "/settings",
        "/key",
        "claims/data",
        "priorityclasses/",
        "rolebindings/",
        "accounts/robot",
    ] {
        assert!(at(earlier) < at("deployments/web"), "{earlier}");
    }
    assert!(
        at("accounts/robot") < at("/token")
            && at("storageclasses/") < at("claims/data")
            && at("/roles/") < at("rolebindings/")
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_controller_starts_once_the_crds_that_it_watches_are_established() {
    let world = World::new().await;
    let group = format!("{}.example.com", world.namespace);
    let rules = json!([{"apiGroups": [group], "resources": ["geese"], "verbs": ["list", "watch"]}]);
    let binding = json!({"roleRef": {"kind": "Role", "name": "reader"}, "subjects": [{"kind": "ServiceAccount", "name": "robot"}]});
    let graph = app([
        unawaited(workload(
            "controller",
            json!({"serviceAccountName": "robot"}),
        )),
        unawaited(workload("bystander", json!({}))),
        object(RBAC, "RoleBinding", "reader", binding),
        object(RBAC, "Role", "reader", json!({"rules": rules})),
        goose_crd(&group, &[]),
    ]);
    let is_crd =
        |request: &Request| request.writes() && request.url.contains("customresourcedefinitions");
    let slow = move |request: &Request| {
        if is_crd(request) {
            Treatment::Delay(Duration::from_secs(2))
        } else {
            Treatment::Pass
        }
    };
    let proxy = Proxy::start(world.plane.admin(), slow).await;
    let mut run = Running::start(world.deployer_as(&proxy.access).await, graph);
    run.until(&["/controller: created"]).await;
    let at = |end: &str| {
        run.seen
            .iter()
            .position(|event| event.to_string().ends_with(end))
            .unwrap()
    };
    assert!(at("/bystander: created") < at(".example.com: ready"));
    assert!(at(".example.com: ready") < at("/controller: created"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_inferred_edge_makes_neither_a_cycle_nor_a_deadlock() {
    let world = World::new().await;
    let volumes = json!([{"name": "a", "configMap": {"name": "late"}}, {"name": "b", "persistentVolumeClaim": {"claimName": "data"}}]);
    let late = annotated(config_map("late", ""), "after", "Deployment/web");
    // The claim is never bound, as if it waited for the Pod.
    let graph = app([
        late,
        unawaited(workload("web", json!({"volumes": volumes}))),
        claim("data", "none"),
    ]);
    let mut run = Running::start(world.deployer(), graph);
    run.until(&["/late: created"]).await;
    let order: Vec<_> = run
        .seen
        .iter()
        .filter(|it| it.to_string().ends_with("created"))
        .map(|it| &it.object.as_ref().unwrap().name)
        .collect();
    assert_eq!(order, ["data", "web", "late"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_workload_does_not_start_when_its_settings_are_refused() {
    let world = World::new().await;
    let refuse = |request: &Request| match request.writes() && request.url.contains("/settings") {
        true => Treatment::Answer(422, super::proxy::status(422, "Invalid", "not today")),
        false => Treatment::Pass,
    };
    let deployer = world
        .deployer_as(&Proxy::start(world.plane.admin(), refuse).await.access)
        .await;
    let web = workload(
        "web",
        json!({"volumes": [{"name": "a", "configMap": {"name": "settings"}}]}),
    );
    let error = deployer
        .apply(&app([web, config_map("settings", "")]))
        .await
        .unwrap_err();
    assert_says(error, &["not today", "not started: Deployment web"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_object_follows_its_webhook_and_waits_for_it_until_the_timeout() {
    let world = World::new().await;
    let judged = marked(unawaited(widget("w", json!({}))), "labels", "judged", "yes");
    let objects = [judged, workload("judge", json!({}))].into_iter();
    let graph = app(objects.chain(webhook(&world, json!(["deploy.example.com"]), "Fail")));
    let mut run = Running::start(world.deployer().timeout(Duration::from_secs(20)), graph);
    run.until(&["/w: waiting: a webhook does not answer"]).await;
    let error = run.finish().await.0.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert_says(error, &["judge.example.com", "cannot route to service"]);
    assert!(!world.has("widgets/w").await);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_webhook_comes_after_what_its_own_pods_may_need() {
    for group in ["*", "rbac.authorization.k8s.io"] {
        let world = World::new().await;
        let rights = marked(
            object(RBAC, "Role", "judge", json!({})),
            "labels",
            "judged",
            "yes",
        );
        let objects = webhook(&world, json!([group]), "Fail")
            .into_iter()
            .chain([unawaited(workload("judge", json!({}))), rights]);
        let applied = world.deployer().apply(&app(objects)).await.unwrap();
        assert_eq!(actions(&applied)[3], format!("create {}", world.namespace));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn custom_objects_go_before_their_operator_and_its_rights() {
    let (world, group) = (World::new().await, "operated.example.com");
    let rules = json!([{"apiGroups": [group], "resources": ["geese"], "verbs": ["update"]}]);
    let binding = json!({"roleRef": {"kind": "Role", "name": "operator"}, "subjects": [{"kind": "ServiceAccount", "name": "operator"}]});
    let mut held = goose(group, json!({}));
    held["metadata"]["finalizers"] = json!(["example.com/clean-up"]);
    let graph = app([
        goose_crd(group, &[]),
        held,
        unawaited(workload(
            "operator",
            json!({"serviceAccountName": "operator"}),
        )),
        unawaited(workload("user", json!({}))),
        object("v1", "ServiceAccount", "operator", json!({})),
        object(RBAC, "Role", "operator", json!({"rules": rules})),
        object(RBAC, "RoleBinding", "operator", binding),
    ]);
    world.deployer().apply(&graph).await.unwrap();
    // While the object is retained, its operator stays too, or it could never be deleted.
    let goose = format!(
        "/apis/{group}/v1/namespaces/{}/geese/goose",
        world.namespace
    );
    world
        .patch(&goose, annotated(json!({}), "persistent", "true"))
        .await;
    assert_says(
        world.deployer().plan_delete("app").await.unwrap(),
        &["1 to delete, 6 to retain"],
    );

    let deployer = world.deployer().confirm(["Goose/goose"]);
    let deletion = deployer
        .timeout(Duration::from_secs(6))
        .delete("app")
        .await
        .unwrap();
    // A finalizer may well wait for the workloads that use its object, so those are not held back.
    assert_eq!(super::deleted(&deletion), ["user"]);
    assert_eq!(deletion.remaining.len(), 5);

    world
        .patch(&goose, json!({"metadata": {"finalizers": null}}))
        .await;
    assert_eq!(
        super::deleted(&world.deployer().delete("app").await.unwrap()),
        ["operator"; 4]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn waves_are_applied_in_order_and_deleted_in_reverse() {
    let (world, gate) = (World::new().await, Arc::new(Notify::new()));
    let wave = |object, wave| marked(object, "annotations", "argocd.argoproj.io/sync-wave", wave);
    let graph = app([
        wave(config_map("last", ""), "10"),
        widget("middle", json!({})),
        wave(config_map("first", ""), "-1"),
    ]);
    let mut run = Running::start(world.deployer(), graph);
    run.until(&["/middle: waiting"]).await;
    assert_eq!(world.names("configmaps").await, ["crdsmith-app", "first"]);
    world.make_ready("middle").await;
    assert_eq!(
        actions(&run.succeed().await),
        ["create first", "create middle", "create last"]
    );

    let held = gate.clone();
    let hold = move |request: &Request| match request.method == "DELETE"
        && request.url.contains("/last")
    {
        true => Treatment::Hold(held.clone()),
        false => Treatment::Pass,
    };
    let deployer = world
        .deployer_as(&Proxy::start(world.plane.admin(), hold).await.access)
        .await;
    let deletion = deployer
        .timeout(Duration::from_secs(4))
        .delete("app")
        .await
        .unwrap();
    assert_eq!(deletion.remaining.len(), 3);
}
