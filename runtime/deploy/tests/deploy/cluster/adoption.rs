//! Taking over from kubectl, Helm and other instances.

use std::sync::Arc;

use crdsmith_runtime::Graph;
use crdsmith_runtime::deploy::Retention;
use crdsmith_testkit::Outcome;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::proxy::{Proxy, Request, Treatment};
use super::{Deployers, Running, World, deployment, marked, retained, unawaited, widget};
use crate::{app, assert_says, config_map, manifests, object};

fn web(rest: Value) -> Value {
    let mut container = json!({"name": "main", "image": "v1"});
    container
        .as_object_mut()
        .unwrap()
        .extend(rest.as_object().unwrap().clone());
    unawaited(deployment("web", container))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn what_kubectl_had_set_goes_when_the_manifest_drops_it() {
    let before = web(
        json!({"env": [{"name": "DEBUG", "value": "1"}], "livenessProbe": {"httpGet": {"port": 80}}}),
    );
    let steps = [
        web(json!({"livenessProbe": {"tcpSocket": {"port": 80}}})),
        web(json!({})),
    ];
    for command in ["apply -f -", "apply --server-side -f -", "create -f -"] {
        let (world, fresh) = (World::new().await, World::new().await);
        world.kubectl(command, [before.clone()]);
        world.kubectl("annotate deployment web by-hand=yes", []);
        let plan = world
            .deployer()
            .adopt(true)
            .plan(&app([steps[0].clone()]))
            .await
            .unwrap();
        assert_says(&plan, &["env: [", "httpGet.port: 80 -> (none)"]);
        assert!(
            !plan.is_refused() && !plan.to_string().contains("terminationMessagePath"),
            "{plan}"
        );
        for (step, manifest) in steps.iter().enumerate() {
            let graph = app([manifest.clone()]);
            world
                .deployer()
                .adopt(step == 0)
                .apply(&graph)
                .await
                .unwrap();
            fresh.deployer().apply(&graph).await.unwrap();
            let live = world.get("deployments/web").await;
            assert_eq!(
                live["spec"],
                fresh.get("deployments/web").await["spec"],
                "{command}"
            );
            assert_eq!(live["metadata"]["annotations"]["by-hand"], "yes");
            assert!(
                !world
                    .deployer()
                    .adopt(true)
                    .plan(&graph)
                    .await
                    .unwrap()
                    .has_changes()
            );
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn helm_cannot_uninstall_what_was_adopted_and_an_operators_labels_stay() {
    let world = World::new().await;
    let folder = crdsmith_testkit::Folder::default();
    let operated = marked(
        unawaited(widget("w", json!({"size": 1}))),
        "labels",
        "team",
        "blue",
    );
    folder.write(
        "chart/Chart.yaml",
        "{apiVersion: v2, name: shop, version: 1.0.0}",
    );
    folder.write(
        "chart/templates/all.yaml",
        manifests([config_map("taken", "1"), config_map("left", "1"), operated]),
    );
    let helm = |arguments: &str| {
        let mut helm = world.plane.helm();
        helm.current_dir(folder.path())
            .args(arguments.split(' '))
            .args(["-n", &world.namespace]);
        Outcome::from(helm.output().unwrap()).exits(0);
    };
    helm("install shop chart");
    helm("upgrade shop chart");
    let labels = world.get("widgets/w").await["metadata"]["labels"].clone();

    let graph = |size: u8| {
        app([
            config_map("taken", "2"),
            unawaited(widget("w", json!({"size": size}))),
        ])
    };
    world.deployer().adopt(true).apply(&graph(1)).await.unwrap();
    helm("uninstall shop");
    assert_eq!(world.names("configmaps").await, ["crdsmith-app", "taken"]);
    let metadata = &world.get("configmaps/taken").await["metadata"];
    assert_eq!(
        (&metadata["labels"], &metadata["annotations"]),
        (&json!({"crdsmith.dev/instance": "app"}), &Value::Null)
    );

    world.deployer().apply(&graph(2)).await.unwrap();
    assert_eq!(world.get("widgets/w").await["metadata"]["labels"], labels);
    assert!(
        !world
            .deployer()
            .plan(&graph(2))
            .await
            .unwrap()
            .has_changes()
    );
    assert_eq!(
        world.deployer().delete("app").await.unwrap().deleted.len(),
        2
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_key_that_no_manifest_has_held_stays_in_an_adopted_secret() {
    let world = World::new().await;
    world.kubectl(
        "create secret generic login --from-literal user=a --from-literal password=b",
        [],
    );
    let graph = app([object(
        "v1",
        "Secret",
        "login",
        json!({"stringData": {"user": "c"}}),
    )]);
    world.deployer().adopt(true).apply(&graph).await.unwrap();
    assert_eq!(
        world.get("secrets/login").await["data"],
        json!({"user": "Yw==", "password": "Yg=="})
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_adoption_that_is_cut_short_leaves_one_owner() {
    let (world, frozen) = (World::new().await, Arc::new(Notify::new()));
    let graph = |name: &str| {
        let mut graph = Graph::new(name);
        graph.add_manifest(config_map("moved", name));
        graph
    };
    world.deployer().apply(&graph("app")).await.unwrap();
    let notify = frozen.clone();
    let freeze = move |request: &Request| match request.writes() && request.url.contains("/moved") {
        true => Treatment::Freeze {
            is_handled: true,
            notify: notify.clone(),
        },
        false => Treatment::Pass,
    };
    let deployer = world
        .deployer_as(&Proxy::start(world.plane.admin(), freeze).await.access)
        .await;
    let run = Running::start(deployer.adopt(true), graph("taker"));
    frozen.notified().await;
    run.task.abort();

    world.deployer().apply(&graph("taker")).await.unwrap();
    assert_eq!(
        retained(&world.deployer().delete("app").await.unwrap()),
        [("moved", Retention::NotOurs)]
    );
    assert_eq!(world.value_of("moved").await, "taker");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_rollback_gives_an_adopted_object_its_dropped_fields_back() {
    let world = World::new().await;
    world.kubectl(
        "apply -f -",
        [web(json!({"env": [{"name": "DEBUG", "value": "1"}]}))],
    );
    let before = world.get("deployments/web").await["spec"].clone();
    let mut graph = app([web(json!({}))]);
    graph.step("fail", json!(null), |_| async { Err::<(), _>("no") });
    assert_says(
        world
            .deployer()
            .adopt(true)
            .rollback(true)
            .apply(&graph)
            .await
            .unwrap_err(),
        &["1 restored"],
    );
    assert_eq!(world.get("deployments/web").await["spec"], before);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn helm_takes_no_adopted_object_by_its_namespace_a_rollback_or_a_store_elsewhere() {
    let (world, store) = (World::new().await, World::new().await);
    let (folder, inner) = (
        crdsmith_testkit::Folder::default(),
        format!("{}-inner", world.namespace),
    );
    let kept = marked(
        super::inside(&inner, config_map("kept", "")),
        "annotations",
        "helm.sh/resource-policy",
        "keep",
    );
    let taken = || super::inside(&inner, config_map("taken", ""));
    folder.write(
        "chart/Chart.yaml",
        "{apiVersion: v2, name: shop, version: 1.0.0}",
    );
    folder.write(
        "chart/templates/all.yaml",
        manifests([object("v1", "Namespace", &inner, json!({})), taken(), kept]),
    );
    let helm = |arguments: &str| {
        let mut helm = world.plane.helm();
        helm.current_dir(folder.path())
            .args(arguments.split(' '))
            .args(["-n", &world.namespace]);
        Outcome::from(helm.output().unwrap()).exits(0);
    };
    let move_records = async |from: &World, to: &World| {
        for name in from.names("secrets").await {
            let mut record = from.get(&format!("secrets/{name}")).await;
            from.delete(&format!("secrets/{name}")).await;
            record["metadata"] = json!({"name": name, "labels": record["metadata"]["labels"]});
            to.create(record).await;
        }
    };
    helm("install elsewhere chart");
    helm("upgrade elsewhere chart");
    // Flux keeps the records beside its HelmRelease, and not where it installs.
    move_records(&world, &store).await;
    let graph = app([taken(), super::inside(&inner, config_map("kept", ""))]);
    assert!(
        world
            .deployer()
            .adopt(true)
            .apply(&graph)
            .await
            .unwrap()
            .warnings
            .is_empty()
    );
    move_records(&store, &world).await;
    helm("rollback elsewhere 1");
    helm("uninstall elsewhere");
    assert_eq!(
        world.get(&format!("namespaces/{inner}")).await["status"]["phase"],
        "Active"
    );
    let deletion = world.deployer().delete("app").await.unwrap();
    assert_eq!(
        (super::deleted(&deletion), retained(&deletion)),
        (vec!["taken"], vec![("kept", Retention::Persistent)])
    );
}
