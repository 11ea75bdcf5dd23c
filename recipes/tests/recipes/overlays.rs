//! Overlays.

use crdsmith_kubernetes::core::v1::config_map;
use crdsmith_recipes::helm::{self, HelmInstallSpec};
use crdsmith_recipes::workload::{Port, Workload};
use crdsmith_runtime::Unset;
use crdsmith_runtime::prelude::*;
use serde_json::json;

use crate::{App, app, refused, rendered, spec};

fn site() -> Composition<App> {
    app(|graph, this| {
        graph.add(
            config_map("settings")
                .with_labels(this.spec().labels())
                .data([("a", "1"), ("b", "2")]),
        );
        graph.add(config_map("extra").with_label("tier", "web"));
        Workload::new(this.name(), "web:1")
            .id("web")
            .port(Port::tcp("http", 80))
            .env("A", "1")
            .env("B", "2")
            .add_to(graph);
    })
}

#[test]
fn selects_by_kind_id_and_label() {
    let changed = site()
        .with_overlay(Overlay::all().merge("metadata.labels", json!({"env": "dev"})))
        .with_overlay(
            Overlay::all()
                .kind("ConfigMap")
                .label("tier", "web")
                .single()
                .set("data.x", "y"),
        )
        .with_overlay(Overlay::all().id("settingsConfigMap").set("data.a", Unset))
        .with_overlay(
            Overlay::all()
                .id("webService")
                .append("spec.ports", json!({"name": "admin", "port": 81})),
        )
        .with_overlay(
            Overlay::workloads()
                .set("spec.replicas", 3)
                .env("A", "9")
                .env("C", "3"),
        );
    let all = rendered(&changed, spec(json!({"labels": {"team": "a"}})));
    assert!(
        all.iter()
            .all(|object| object["metadata"]["labels"]["env"] == "dev")
    );
    assert_eq!(
        (&all[0]["data"], &all[0]["metadata"]["labels"]["team"]),
        (&json!({"b": "2"}), &json!("a"))
    );
    assert_eq!(all[1]["data"], json!({"x": "y"}));
    assert_eq!(all[2]["spec"]["replicas"], 3);
    let env = json!([{"name": "A", "value": "9"}, {"name": "B", "value": "2"}, {"name": "C", "value": "3"}]);
    assert_eq!(
        all[2]["spec"]["template"]["spec"]["containers"][0]["env"],
        env
    );
    assert_eq!(all[3]["spec"]["ports"][1]["port"], 81);
    assert_eq!(rendered(&site(), spec(json!({})))[2]["spec"]["replicas"], 1);
}

#[test]
fn fails_unless_it_matches_as_asked() {
    let with = |overlay| site().with_overlay(overlay).validate();
    refused(
        with(Overlay::all().kind("Job").set("a", 1)),
        &["kind Job", "matches nothing", "webDeployment"],
    );
    with(Overlay::all().kind("Job").optional().set("a", 1)).unwrap();
    refused(
        with(Overlay::all().kind("ConfigMap").single()),
        &["must match one node", "extraConfigMap"],
    );
    refused(
        with(Overlay::all().kind("Service").env("A", "1")),
        &["has no containers"],
    );
    refused(
        with(Overlay::all().kind("Service").set("spec.prots", 1)),
        &["prots"],
    );
    refused(
        with(Overlay::all().id("settingsConfigMap").append("data", 1)),
        &["not a list"],
    );
    refused(
        with(
            Overlay::all()
                .id("settingsConfigMap")
                .set("metadata.labels.a", "b"),
        ),
        &["inside a reference"],
    );
}

#[test]
fn a_failed_overlay_changes_nothing() {
    let mut graph = Graph::new("site");
    Workload::new("web", "web:1")
        .port(Port::tcp("http", 80))
        .add_to(&mut graph);
    let before = graph.to_yaml().unwrap();
    refused(
        graph.overlay(&Overlay::all().env("A", "1")),
        &["Service web"],
    );
    assert_eq!(graph.to_yaml().unwrap(), before);
}

#[test]
fn merges_at_any_depth_into_a_reference() {
    let mut spec = HelmInstallSpec::new("oci://a.example", "web");
    spec.values = json!({"image": {"repository": "mine", "tag": "1"}, "keep": 1})
        .as_object()
        .cloned();
    let patch = json!({"image": {"tag": "dev"}, "new": {"deep": {"on": true}}});
    let chart =
        helm::chart().with_overlay(Overlay::all().id("release").merge("spec.values", patch));
    let values = json!({"image": {"repository": "mine", "tag": "dev"}, "keep": 1, "new": {"deep": {"on": true}}});
    assert_eq!(rendered(&chart, spec)[1]["spec"]["values"], values);
}

#[test]
fn a_reference_or_an_unset_value_loses_nothing() {
    let composition = app(|graph, this| {
        let spec = this.spec();
        Workload::new("web", "web:1")
            .env("A", "1")
            .env("B", spec.host())
            .add_to(graph);
        let overlay = Overlay::all()
            .merge("metadata.labels", spec.labels())
            .merge("spec.selector", Unset);
        graph
            .overlay(
                &overlay
                    .env("A", spec.host())
                    .env("B", "2")
                    .env("C", spec.host()),
            )
            .unwrap();
    });
    let web = &rendered(&composition, spec(json!({"labels": {"team": "a"}})))[0];
    assert_eq!(
        web["metadata"]["labels"],
        json!({"app.kubernetes.io/name": "web", "team": "a"})
    );
    let env = json!([{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]);
    assert_eq!(web["spec"]["template"]["spec"]["containers"][0]["env"], env);

    let deep = app(|graph, this| {
        graph.add(config_map("a").with_label("a", "b"));
        graph
            .overlay(&Overlay::all().merge("metadata", this.spec().labels()))
            .unwrap();
    });
    refused(deep.validate(), &["cannot merge a reference"]);
}
