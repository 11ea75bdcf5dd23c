//! What a plan shows.

use crdsmith_runtime::deploy::{Action, FieldValue, Plan};
use crdsmith_runtime::{Graph, template};
use serde_json::{Value, json};

use super::proxy::{Proxy, Treatment};
use super::{Deployers, World, claim, deployment, goose, goose_crd, unawaited};
use crate::{app, assert_says, config_map, object};

fn lines(plan: &Plan) -> Vec<String> {
    let line = |change: &crdsmith_runtime::deploy::Change| {
        let fields: String = change
            .fields
            .iter()
            .map(|field| format!("; {field}"))
            .collect();
        format!("{} {}{fields}", change.action, change.object.name)
    };
    plan.changes.iter().map(line).collect()
}

fn web(image: &str, env: Value) -> Value {
    let container = json!({"name": "main", "image": image, "env": env, "ports": [{"containerPort": 80}],
        "resources": {"requests": {"cpu": "0.5", "memory": "1024Mi"}}});
    unawaited(deployment("web", container))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn it_works_before_the_namespace_and_the_crd_exist_and_writes_nothing() {
    let world = World::without_namespace().await;
    let proxy = Proxy::start(world.plane.admin(), |_| Treatment::Pass).await;
    let mut graph = app([
        goose_crd("plan.example.com", &["a"]),
        goose("plan.example.com", json!({"a": 1})),
    ]);
    let service = graph.add_manifest(object(
        "v1",
        "Service",
        "web",
        json!({"spec": {"ports": [{"port": 80}]}}),
    ));
    let (address, uid) = (
        service.get("spec").get("clusterIP"),
        service.get("metadata").get("uid"),
    );
    graph.add_manifest(
        template!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "links"},
        "data": {"address": address, "name": service.name()}}),
    );
    graph.add_manifest(
        template!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": uid}}),
    );
    graph.step("migrate", json!({}), |_| async {
        Err::<(), _>("a plan ran a step")
    });

    let plan = world
        .deployer_as(&proxy.access)
        .await
        .plan(&graph)
        .await
        .unwrap();
    let links = "create links; data.address: (known after apply)";
    let expected = [
        "create geese.plan.example.com",
        "create goose",
        "create web",
        links,
        "create (known after apply)",
    ];
    assert_eq!(lines(&plan), expected);
    assert_eq!(plan.steps, ["Step migrate"]);
    assert!(!plan.is_refused() && !proxy.take().iter().any(|request| request.writes()));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn every_identity_sees_drift_and_changes_but_no_defaults() {
    let world = World::new().await;
    let env = |names: &[&str]| {
        names
            .iter()
            .map(|name| json!({"name": name, "value": "1"}))
            .collect::<Value>()
    };
    let first = [
        web("v1", env(&["A", "B"])),
        config_map("same", ""),
        config_map("drifts", "mine"),
        config_map("old", ""),
    ];
    world
        .deployer()
        .apply(&app(first
            .into_iter()
            .chain([unawaited(claim("data", "none"))])))
        .await
        .unwrap();
    world
        .patch("configmaps/drifts", json!({"data": {"key": "edited"}}))
        .await;
    world
        .patch("configmaps/same", json!({"data": {"theirs": "added"}}))
        .await;
    let reader = world.plane.user();
    let reads = json!([{"apiGroups": ["", "apps"], "resources": ["*"], "verbs": ["get", "list"]}]);
    world.plane.grant(&reader, Some(&world.namespace), reads);

    let second = app([
        web("v2", env(&["B"])),
        config_map("same", ""),
        config_map("drifts", "mine"),
        config_map("new", ""),
    ]);
    let container = "spec.template.spec.containers[0]";
    let update = format!(
        r#"update web; {container}.env[0]: {{"name":"A","value":"1"}} -> (none); {container}.image: "v1" -> "v2""#
    );
    let drift = r#"update drifts; data.key: "edited" -> "mine""#;
    for (access, may_ask) in [(world.plane.admin(), true), (&reader, false)] {
        let plan = world.deployer_as(access).await.plan(&second).await.unwrap();
        assert_eq!(
            lines(&plan),
            [
                &update,
                "unchanged same",
                drift,
                "create new",
                "delete old",
                "retain data"
            ]
        );
        let interrupts: Vec<bool> = plan
            .changes
            .iter()
            .map(|change| change.interruption.is_some())
            .collect();
        assert_eq!(interrupts, [true, false, false, false, true, false]);
        assert_eq!(
            plan.changes[2]
                .refusal
                .as_ref()
                .is_some_and(|why| why.contains("Deployer::force_conflicts")),
            may_ask
        );
    }
    assert!(world.has("configmaps/old").await && !world.has("configmaps/new").await);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn values_are_known_while_their_source_is_unchanged() {
    let world = World::new().await;
    let graph = |port: u16| {
        let mut graph = Graph::new("app");
        let service = graph.add_manifest(object(
            "v1",
            "Service",
            "web",
            json!({"spec": {"ports": [{"port": port}]}}),
        ));
        let data = template!({"address": service.get("spec").get("clusterIP")});
        graph.add_manifest(
            template!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "links"}, "data": data}),
        );
        graph
    };
    world.deployer().apply(&graph(80)).await.unwrap();
    assert!(
        !world
            .deployer()
            .plan(&graph(80))
            .await
            .unwrap()
            .has_changes()
    );
    let changed = world.deployer().plan(&graph(81)).await.unwrap();
    assert_eq!(
        [changed.changes[0].action, changed.changes[1].action],
        [Action::Update, Action::Unchanged]
    );
    assert_says(
        &changed,
        &["interrupts service", "spec.ports[0].port: 80 -> 81"],
    );

    world.delete("services/web").await;
    let field = world.deployer().plan(&graph(80)).await.unwrap().changes[1].fields[0].clone();
    assert!(matches!(
        (field.before, field.after),
        (FieldValue::Value(_), FieldValue::Unknown)
    ));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn it_foresees_refusals_and_answers_for_what_it_may_not_read() {
    let world = World::new().await;
    let secret = object("v1", "Secret", "db", json!({"stringData": {"a": "b"}}));
    let frozen = |value| {
        object(
            "v1",
            "ConfigMap",
            "frozen",
            json!({"immutable": true, "data": {"key": value}}),
        )
    };
    world
        .deployer()
        .apply(&app([secret.clone(), frozen("1")]))
        .await
        .unwrap();
    world.create(config_map("theirs", "")).await;
    let out_of_range = object(
        "v1",
        "Service",
        "bad",
        json!({"spec": {"clusterIP": "192.0.2.1", "ports": [{"port": 80}]}}),
    );
    let graph = app([secret, frozen("2"), config_map("theirs", ""), out_of_range]);
    assert_says(
        world.deployer().plan(&graph).await.unwrap(),
        &["immutable", "did not create it", "192.0.2.1"],
    );

    let viewer = world.plane.user();
    let reads =
        json!([{"apiGroups": [""], "resources": ["configmaps", "services"], "verbs": ["get"]}]);
    world.plane.grant(&viewer, Some(&world.namespace), reads);
    let plan = world.deployer_as(&viewer).await.plan(&graph).await.unwrap();
    assert_says(&plan.changes[0], &["Secret", "may not read it"]);
}
