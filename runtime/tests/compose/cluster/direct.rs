//! Instances that are deployed with no controller.

use crdsmith_kubernetes::core::v1::{config_map, service, service_port};
use crdsmith_recipes::workload::{Port, Volume, Workload};
use crdsmith_runtime::kro::Definition;
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{ErrorKind, State, secret};
use serde_json::json;

use super::{Objects, setup};
use crate::shop::{Shop, ShopSpec, ShopStatus};
use crate::site::changed;
use crate::{App, AppStatus, refused, spec};

fn site() -> Composition<App> {
    Composition::<App>::new(|graph, this| {
        let web = graph.add(service(this.name()).ports([service_port(80)]));
        let extra = graph
            .add(config_map(this.name()))
            .when(this.spec().enabled());
        AppStatus::factory()
            .text(web.spec().cluster_ip())
            .number(extra.metadata().generation().unwrap_or(7))
    })
}

#[tokio::test]
#[ignore = "needs a control plane and the upstream CRDs"]
async fn lists_sums_up_and_deletes_its_own_instances() {
    let (client, deployer, namespace) = setup("sites").await;
    let (sites, services) = (
        deployer.directly(&site()),
        Objects::of(&client, "v1", "Service").await,
    );
    let one = sites
        .deploy("one", spec(json!({"enabled": true})))
        .await
        .unwrap();
    let address = services.get(Some(&namespace), "one").await.unwrap()["spec"]["clusterIP"].clone();
    assert_eq!((json!(one.text), one.number), (address, Some(7)));
    assert_eq!(
        sites.deploy("two", spec(json!({}))).await.unwrap().number,
        Some(7)
    );
    refused(
        sites.deploy("three", spec(json!({"count": -1}))).await,
        &["spec.count"],
    );
    refused(
        deployer
            .clone()
            .wait(false)
            .directly(&site())
            .deploy("three", spec(json!({})))
            .await,
        &["without waiting"],
    );
    let mut plain = Graph::new("plain");
    plain.add(config_map("plain"));
    deployer.apply(&plain).await.unwrap();

    // Another process needs the kind, and not the body.
    let elsewhere = deployer.directly(&crate::app(|_, _| ()));
    assert_eq!(elsewhere.status("one").await.unwrap().status, Some(one));
    assert_eq!(sites.list().await.unwrap(), ["one", "two"]);
    assert_eq!(
        refused(sites.delete("plain").await, &["not of App.example.com"]).kind(),
        ErrorKind::Conflict
    );
    assert_eq!(
        sites.status("three").await.unwrap_err().kind(),
        ErrorKind::NotFound
    );

    services
        .api(Some(&namespace))
        .delete("two", &Default::default())
        .await
        .unwrap();
    let health = sites.health().await.unwrap();
    assert_eq!((health.is_ready(), health.count(State::Ready)), (false, 1));
    assert!(
        health.to_string().starts_with("1 ready, 1 failed\n  two: "),
        "{health}"
    );

    let results = sites.delete_all().await.unwrap().instances;
    let deleted: Vec<_> = results
        .iter()
        .map(|(name, result)| (name.as_str(), result.as_ref().unwrap().is_complete()))
        .collect();
    assert_eq!(deleted, [("one", true), ("two", true)]);
    assert_eq!(deployer.list().await.unwrap().len(), 1);
}

#[tokio::test]
#[ignore = "needs a control plane and the upstream CRDs"]
async fn says_which_status_field_has_no_value() {
    let composition = Composition::<Shop>::new(|graph, _| {
        let settings = graph.add(config_map("settings"));
        ShopStatus::factory()
            .url(settings.data().get("url"))
            .available(0)
    });
    let spec = ShopSpec {
        host: "a".into(),
        port: None,
        replicas: None,
    };
    refused(
        setup("gap")
            .await
            .1
            .directly(&composition)
            .deploy("gap", spec)
            .await,
        &["gap is deployed", "url", "`Option`"],
    );
}

#[tokio::test]
#[ignore = "needs a control plane and the upstream CRDs"]
async fn a_changed_secret_restarts_a_workload_and_its_volume_outlives_it() {
    let (client, deployer, namespace) = setup("workload").await;
    let deployments = Objects::of(&client, "apps/v1", "Deployment").await;
    let generation = async |password: &'static str| {
        let mut graph = Graph::new("db");
        let password = secret::from_resolver("password", move || async move {
            Ok::<_, String>(password.to_owned())
        });
        let database = Workload::new("db", "db:1")
            .port(Port::tcp("sql", 5432))
            .env("URL", text!("db://{}@db", password));
        let database = database
            .volume(Volume::new("data", "/data", "1Gi"))
            .volume(Volume::new("tmp", "/tmp", "1Gi").disposable());
        database.add_to(&mut graph);
        deployer.apply(&graph).await.unwrap();
        let live = deployments.get(Some(&namespace), "db").await.unwrap();
        assert!(!live.to_string().contains("hunter"));
        live["spec"]["template"].clone()
    };
    let first = generation("hunter2").await;
    assert_eq!(generation("hunter2").await, first);
    assert_ne!(generation("hunter3").await, first);
    let retained = deployer
        .delete("db")
        .await
        .unwrap()
        .into_result()
        .unwrap()
        .retained;
    assert_eq!(
        retained
            .iter()
            .map(|kept| kept.object.name.as_str())
            .collect::<Vec<_>>(),
        ["db-data"]
    );
}

#[tokio::test]
#[ignore = "needs a control plane and the upstream CRDs"]
async fn an_imported_definition_sees_secrets_as_kro_does() {
    let (client, deployer, namespace) = setup("decoded").await;
    let (secrets, maps) = (
        Objects::of(&client, "v1", "Secret").await,
        Objects::of(&client, "v1", "ConfigMap").await,
    );
    let metadata = json!({"name": "settings", "namespace": namespace});
    secrets
        .apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"tier": "gold"}}))
        .await
        .unwrap();
    let changes = json!({"schema/status": null, "resources/0/externalRef/kind": "Secret", "resources/2/template/data/tier": "${string(settings.data.tier)}"});
    let instance = json!({"apiVersion": "example.com/v1alpha1", "kind": "Site", "spec": {"port": {"number": 80}}});
    let graph = Definition::from_objects([changed(&changes)])
        .unwrap()
        .instance("blue", &instance)
        .unwrap();
    assert!(
        !deployer
            .plan(&graph)
            .await
            .unwrap()
            .to_string()
            .contains("gold")
    );
    deployer.apply(&graph).await.unwrap();
    assert_eq!(
        maps.get(Some(&namespace), "blue-eu").await.unwrap()["data"]["tier"],
        "gold"
    );
}

#[tokio::test]
#[ignore = "needs a control plane and the upstream CRDs"]
async fn a_stored_status_holds_no_password_and_tells_of_a_failure() {
    let (client, deployer, namespace) = setup("stored").await;
    let graph = |status: serde_json::Value| {
        let login = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"pw": "${schema.spec.pw}"}});
        let changes = json!({"schema/spec/pw": "string", "schema/status": status, "resources": [{"id": "login", "template": login}]});
        let spec = json!({"port": {"number": 80}, "pw": "hunter2"});
        let instance = json!({"apiVersion": "example.com/v1alpha1", "kind": "Site", "spec": spec});
        Definition::from_objects([changed(&changes)])
            .unwrap()
            .instance("blue", &instance)
            .unwrap()
    };
    let mixed = graph(json!({"same": "${schema.spec.pw == login.metadata.uid}"}));
    refused(
        deployer.apply(&mixed).await,
        &["same", "`spec.pw`", "in clear"],
    );
    refused(
        deployer
            .apply(&graph(json!({"bad": "${1 / (size(schema.spec.pw) - 7)}"})))
            .await,
        &["bad", "by zero"],
    );
    assert!(deployer.list().await.unwrap().is_empty());

    let status = json!({"set": r#"${schema.spec.pw != ""}"#, "bad": "${1 / (size(login.metadata.name) - 5)}"});
    let applied = deployer.apply(&graph(status)).await.unwrap();
    assert_eq!(applied.status, Some(json!({"set": true})));
    assert!(
        applied.warnings.concat().contains("the status field bad"),
        "{:?}",
        applied.warnings
    );
    let stored = json!(
        Objects::of(&client, "v1", "ConfigMap")
            .await
            .list(Some(&namespace))
            .await
            .unwrap()
    )
    .to_string();
    assert!(
        stored.contains("login.metadata.name") && !stored.contains("hunter2"),
        "{stored}"
    );
}

#[tokio::test]
#[ignore = "needs a control plane and the upstream CRDs"]
async fn turning_an_object_off_keeps_its_guarded_readers() {
    let composition = Composition::<App>::new(|graph, this| {
        let db = graph.add(service("db").ports([service_port(80)]));
        db.when(this.spec().enabled());
        let address = db.spec().cluster_ip().unwrap_or("none");
        graph.add(config_map("web").data([("db", &address)]));
        graph.add(config_map("backup")).only_with(&db);
        AppStatus::factory().text(address)
    });
    let (client, deployer, namespace) = setup("guards").await;
    let apps = deployer.directly(&composition);
    let maps = Objects::of(&client, "v1", "ConfigMap").await;
    let on = apps.deploy("one", spec(json!({"enabled": true}))).await;
    let address = on.unwrap().text.unwrap();
    assert_ne!(address, "none");
    let web = maps.get(Some(&namespace), "web").await.unwrap();
    assert_eq!(web["data"]["db"], address);

    let off = composition.instance("one", spec(json!({}))).unwrap();
    let plan = deployer.plan(&off).await.unwrap().to_string();
    assert!(
        plan.contains("1 to update, 0 unchanged, 2 to delete"),
        "{plan}"
    );
    assert!(plan.contains("its condition is false"), "{plan}");
    assert!(
        plan.contains("it needs Service db, which is left out"),
        "{plan}"
    );

    deployer.apply(&off).await.unwrap();
    let web = maps.get(Some(&namespace), "web").await.unwrap();
    assert_eq!(web["data"]["db"], "none");
    let stored = deployer.status("one").await.unwrap().status;
    assert_eq!(stored, Some(json!({"text": "none"})));
}
