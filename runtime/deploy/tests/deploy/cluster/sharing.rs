//! Fields that an autoscaler, a controller or the server's defaults also set.

use crdsmith_runtime::ErrorKind;
use crdsmith_runtime::deploy::Action;
use serde_json::{Value, json};

use super::{Deployers, World, actions, deployment, eventually, goose, goose_crd, unawaited};
use crate::{annotated, app, assert_says, config_map, object};

fn web(image: &str, replicas: Option<u8>) -> Value {
    let mut web = unawaited(deployment("web", json!({"name": "main", "image": image})));
    if let Some(replicas) = replicas {
        web["spec"]["replicas"] = replicas.into();
    }
    web
}

fn autoscaler(least: u8) -> Value {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"scaleTargetRef": target, "minReplicas": least, "maxReplicas": 9});
    object(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "web",
        json!({"spec": spec}),
    )
}

async fn live_replicas(world: &World) -> Value {
    world.get("deployments/web").await["spec"]["replicas"].clone()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_autoscalers_count_is_never_reset() {
    for is_in_graph in [true, false] {
        let world = World::new().await;
        let graph = |image, replicas| {
            app([web(image, replicas)]
                .into_iter()
                .chain(is_in_graph.then(|| autoscaler(3))))
        };
        world.deployer().apply(&graph("v1", Some(1))).await.unwrap();
        if !is_in_graph {
            world.create(autoscaler(3)).await;
        }
        eventually("the autoscaler", async || {
            (live_replicas(&world).await == 3).then_some(())
        })
        .await;
        let plan = world.deployer().plan(&graph("v2", Some(1))).await.unwrap();
        assert!(!plan.is_refused());
        assert_says(
            plan,
            &["spec.replicas stays 3, since HorizontalPodAutoscaler web sets it"],
        );
        for (image, replicas, forces) in [
            ("v2", Some(1), false),
            ("v3", Some(2), true),
            ("v3", None, false),
        ] {
            world
                .deployer()
                .force_conflicts(forces)
                .apply(&graph(image, replicas))
                .await
                .unwrap();
            assert_eq!(live_replicas(&world).await, 3);
            assert!(
                !world
                    .deployer()
                    .plan(&graph(image, replicas))
                    .await
                    .unwrap()
                    .has_changes()
            );
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn handing_the_count_to_an_autoscaler_keeps_it() {
    let world = World::new().await;
    let mut failing = app([web("v2", None), autoscaler(4)]);
    world
        .deployer()
        .apply(&app([web("v1", Some(4))]))
        .await
        .unwrap();
    world
        .deployer()
        .apply(&app([web("v1", None), autoscaler(4)]))
        .await
        .unwrap();
    assert_eq!(
        world.get("deployments/web").await["metadata"]["generation"],
        1
    );

    failing.step("fail", json!(null), |_| async { Err::<(), _>("no") });
    world
        .deployer()
        .rollback(true)
        .apply(&failing)
        .await
        .unwrap_err();
    assert_eq!(live_replicas(&world).await, 4);
    // With the autoscaler gone from the graph, the manifest's count holds again.
    world
        .deployer()
        .apply(&app([web("v1", Some(5))]))
        .await
        .unwrap();
    assert_eq!(live_replicas(&world).await, 5);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn the_count_is_taken_back_only_once_its_autoscaler_is_pruned() {
    let world = World::new().await;
    world
        .deployer()
        .apply(&app([web("v1", Some(1)), autoscaler(3)]))
        .await
        .unwrap();
    eventually("the autoscaler", async || {
        (live_replicas(&world).await == 3).then_some(())
    })
    .await;

    let mut failing = app([web("v2", Some(1))]);
    failing.step("fail", json!(null), |_| async { Err::<(), _>("no") });
    world.deployer().apply(&failing).await.unwrap_err();
    assert_eq!(live_replicas(&world).await, 3);
    assert_eq!(
        world.get("deployments/web").await["metadata"]["generation"],
        3,
        "scaled once, and edited once"
    );

    let fixed = app([web("v2", Some(1))]);
    let plan = world.deployer().plan(&fixed).await.unwrap();
    assert!(!plan.is_refused(), "{plan}");
    assert_says(plan, &["spec.replicas: 3 -> 1"]);
    let applied = world.deployer().apply(&fixed).await.unwrap();
    assert_eq!(applied.objects[0].action, Action::Update);
    assert_eq!(live_replicas(&world).await, 1);
    assert!(!world.deployer().plan(&fixed).await.unwrap().has_changes());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_autoscaler_that_is_retained_keeps_the_count() {
    let world = World::new().await;
    let mut kept = autoscaler(3);
    kept["metadata"]["annotations"] = json!({"helm.sh/resource-policy": "keep"});
    world
        .deployer()
        .apply(&app([web("v1", Some(1)), kept]))
        .await
        .unwrap();
    eventually("the autoscaler", async || {
        (live_replicas(&world).await == 3).then_some(())
    })
    .await;

    let without = app([web("v2", Some(1))]);
    world
        .deployer()
        .force_conflicts(true)
        .apply(&without)
        .await
        .unwrap();
    assert_eq!(live_replicas(&world).await, 3);
    assert_eq!(
        world.get("deployments/web").await["metadata"]["generation"],
        3,
        "scaled once, and edited once"
    );
    assert!(!world.deployer().plan(&without).await.unwrap().has_changes());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_placeholder_is_left_to_the_controller_that_fills_it() {
    let world = World::new().await;
    let name = world.namespace.as_str();
    let webhook = json!({"name": "a.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"service": {"namespace": name, "name": "none"}, "caBundle": ""}});
    let kind = "MutatingWebhookConfiguration";
    let configuration = object(
        "admissionregistration.k8s.io/v1",
        kind,
        name,
        json!({"webhooks": [webhook]}),
    );
    let view = json!({"matchLabels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}});
    let role = json!({"aggregationRule": {"clusterRoleSelectors": [view]}, "rules": []});
    let role = object("rbac.authorization.k8s.io/v1", "ClusterRole", name, role);
    let graph = app([configuration, role, config_map("edited", "")]);
    world.deployer().apply(&graph).await.unwrap();
    let patch = r#"[{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"Q0E="}]"#;
    world.kubectl(
        &format!("patch {kind} {name} --field-manager injector --type json -p {patch}"),
        [],
    );
    let rules = async || {
        world.get(&format!("clusterroles/{name}")).await["rules"]
            .get(0)
            .cloned()
    };
    eventually("the aggregation", rules).await;

    assert!(!world.deployer().plan(&graph).await.unwrap().has_changes());
    for forces in [false, true] {
        let applied = world
            .deployer()
            .force_conflicts(forces)
            .apply(&graph)
            .await
            .unwrap();
        assert!(
            actions(&applied)
                .iter()
                .all(|action| action.starts_with("unchanged"))
        );
    }
    assert_says(
        world.kubectl(&format!("get {kind} {name} -o yaml"), []),
        &["caBundle: Q0E="],
    );
    // A person's edit is drift, as it is of any other value.
    world.kubectl(r#"patch configmap edited -p {"data":{"key":"mine"}}"#, []);
    assert_eq!(
        world.deployer().apply(&graph).await.unwrap_err().kind(),
        ErrorKind::Conflict
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_default_of_the_server_blocks_no_edit() {
    let world = World::new().await;
    let workload = |kind: &str, name: &str, edit: Value| {
        let mut object = unawaited(deployment(name, json!({"name": "main", "image": "v1"})));
        object["kind"] = kind.into();
        let (pointer, key, value) = (
            edit[0].as_str().unwrap(),
            edit[1].as_str().unwrap(),
            &edit[2],
        );
        object.pointer_mut(pointer).unwrap()[key] = value.clone();
        object
    };
    let volumes = |volume: Value| json!(["/spec/template/spec", "volumes", [volume]]);
    let before = app([
        workload("Deployment", "a", json!(["/spec", "replicas", 0])),
        workload("StatefulSet", "b", json!(["/spec", "replicas", 0])),
        workload("Deployment", "c", volumes(json!({"name": "v"}))),
    ]);
    let after = app([
        workload(
            "Deployment",
            "a",
            json!(["/spec", "strategy", {"type": "Recreate"}]),
        ),
        workload(
            "StatefulSet",
            "b",
            json!(["/spec", "updateStrategy", {"type": "OnDelete"}]),
        ),
        workload(
            "Deployment",
            "c",
            volumes(json!({"name": "v", "configMap": {"name": "x"}})),
        ),
    ]);
    world.deployer().apply(&before).await.unwrap();
    assert_says(
        world.deployer().plan(&after).await.unwrap(),
        &["rollingUpdate.maxSurge: \"25%\" -> (none)"],
    );
    world.deployer().apply(&after).await.unwrap();
    assert_eq!(
        world.get("deployments/a").await["spec"]["strategy"],
        json!({"type": "Recreate"})
    );
    assert_eq!(
        world.get("statefulsets/b").await["spec"]["updateStrategy"],
        json!({"type": "OnDelete"})
    );
    assert!(
        world.get("deployments/c").await["spec"]["template"]["spec"]["volumes"][0]["emptyDir"]
            .is_null()
    );
    assert!(!world.deployer().plan(&after).await.unwrap().has_changes());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_object_moves_to_a_version_with_a_new_default() {
    let (world, group) = (World::new().await, "moving.example.com");
    let mut crd = goose_crd(group, &["size", "old"]);
    let mut newer = crd["spec"]["versions"][0].clone();
    (newer["name"], crd["spec"]["versions"][0]["storage"]) = ("v2".into(), false.into());
    newer["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["policy"] =
        json!({"type": "string", "default": "deny"});
    crd["spec"]["versions"].as_array_mut().unwrap().push(newer);
    world
        .deployer()
        .apply(&app([
            crd.clone(),
            goose(group, json!({"size": 1, "old": 1})),
        ]))
        .await
        .unwrap();

    let mut moved = goose(group, json!({"size": 2, "old": null}));
    moved["apiVersion"] = format!("{group}/v2").into();
    let graph = app([crd, moved]);
    assert!(!world.deployer().plan(&graph).await.unwrap().is_refused());
    world.deployer().apply(&graph).await.unwrap();
    let live = world
        .get(&format!(
            "/apis/{group}/v2/namespaces/{}/geese/goose",
            world.namespace
        ))
        .await;
    assert_eq!(live["spec"], json!({"size": 2, "policy": "deny"}));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn of_a_variable_that_is_set_twice_the_last_value_holds() {
    let world = World::new().await;
    let with = |last: &str| {
        let env = json!([{"name": "MODE", "value": "a"}, {"name": "OTHER"}, {"name": "MODE", "value": last}]);
        app([
            config_map("first", ""),
            unawaited(deployment(
                "web",
                json!({"name": "main", "image": "v1", "env": env}),
            )),
        ])
    };
    assert_says(
        world
            .deployer()
            .apply(&with("$(MODE),b"))
            .await
            .unwrap_err(),
        &["no object was written", "duplicate"],
    );
    world.deployer().apply(&with("b")).await.unwrap();
    let container =
        &world.get("deployments/web").await["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(
        container["env"],
        json!([{"name": "OTHER"}, {"name": "MODE", "value": "b"}])
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn the_count_outlives_a_recreation_and_an_autoscaler_that_is_retained() {
    let world = World::new().await;
    let recreated = |app: &str| {
        let mut web = annotated(web("v1", Some(1)), "update", "recreate");
        web["spec"]["selector"]["matchLabels"]["app"] = app.into();
        web["spec"]["template"]["metadata"]["labels"]["app"] = app.into();
        web
    };
    let kept = || annotated(autoscaler(3), "scopes", "shared");
    world
        .deployer()
        .apply(&app([recreated("one"), kept()]))
        .await
        .unwrap();
    eventually("the autoscaler", async || {
        (live_replicas(&world).await == 3).then_some(())
    })
    .await;
    world
        .deployer()
        .apply(&app([recreated("two"), kept()]))
        .await
        .unwrap();
    world
        .deployer()
        .force_conflicts(true)
        .apply(&app([recreated("two")]))
        .await
        .unwrap();
    let live = world.get("deployments/web").await;
    assert_eq!(
        (&live["spec"]["replicas"], &live["metadata"]["generation"]),
        (&json!(3), &json!(1))
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_empty_list_that_denies_access_is_no_placeholder() {
    let world = World::new().await;
    let policy = |ingress| {
        object(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            "deny",
            json!({"spec": {"podSelector": {}, "ingress": ingress}}),
        )
    };
    world.kubectl(
        "apply --server-side --field-manager some-tool -f -",
        [policy(json!([{}]))],
    );
    world
        .deployer()
        .adopt(true)
        .apply(&app([policy(json!([]))]))
        .await
        .unwrap();
    assert_eq!(
        world.kubectl("get networkpolicy deny -o jsonpath={.spec.ingress}", []),
        ""
    );
}
