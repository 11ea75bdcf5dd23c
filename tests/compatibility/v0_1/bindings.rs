//! Uses each part of the generated code.

use crdsmith_runtime::k8s_openapi::api::core::v1::LocalObjectReference;
use crdsmith_runtime::kube::core::object::{HasSpec, HasStatus};
use crdsmith_runtime::kube::{CustomResourceExt, Resource};
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::serde_json::{self, json};
use crdsmith_runtime::{IntOrString, Null, Outcome, ReadinessSource, State, Unset};

use super::generated::core::v1::config_map;
use super::generated::example_com::v1::{self, Kettle, KettleSpec, KettleStatus, kettle, timer};
use super::generated::table::cups::v1::{Cup, cup};

pub(crate) fn check() {
    data_types();
    factories();
    references();
    readiness();
}

fn data_types() {
    let written = json!({
        "apiVersion": "example.com/v1", "kind": "Kettle", "metadata": {"name": "tea"}, "novel": [1],
        "spec": {"litres": 1.5, "whistle": null, "mode": "Simmer", "plug": "G", "address": "::1", "port": "http"},
    });
    let read: Kettle = serde_json::from_value(written.clone()).unwrap();
    assert_eq!(
        (read.spec.whistle, &read.spec.plug, &read.unknown_fields["novel"]),
        (Some(None), &Some(v1::Plug::G), &json!([1]))
    );
    assert!(matches!(&read.spec.mode, Some(v1::KettleMode::Unlisted(text)) if text == "Simmer"));
    assert!(read.spec.address.unwrap().is_loopback() && read.spec.port == Some(IntOrString::from("http")));
    assert_eq!(json!(read), written);

    let made = Kettle::new("tea", KettleSpec { litres: 1.0, ..Default::default() });
    assert_eq!((made.spec().celsius_or_default(), made.spec.mode_or_default().as_str()), (100, "Boil"));
    assert_eq!((made.status(), Kettle::plural(&()).as_ref()), (None::<&KettleStatus>, "kettles"));
    assert_eq!((Kettle::crd().spec.versions.len(), Kettle::shortnames()), (1, &["kt"][..]));
    #[allow(deprecated, reason = "upstream dropped it")]
    let dropped = super::generated::example_com::v1beta1::Kettle::api_version(&());
    assert_eq!(dropped, "example.com/v1beta1");
}

fn factories() {
    let tea: v1::factories::Kettle = kettle("tea", 2.5)
        .celsius(Some(80))
        .mode(v1::KettleMode::KeepWarm)
        .plug("C")
        .whistle(Null)
        .port(Unset)
        .stickers([("owner", "kitchen")])
        .extras(template!({"lid": {"open": true}}))
        .secret_ref(LocalObjectReference { name: "pin".into() })
        .alarms([timer().day("Monday").hour(7).minute(0).tune("bell")])
        .set("spec.extras.lid.colour", "red")
        .in_namespace("home")
        .with_label("room", "kitchen")
        .with_annotation("note", "hot");
    assert_eq!(tea.validate().unwrap().outcome(), Outcome::Valid);
    assert!(tea.clone().litres(9).validate().unwrap_err().to_string().contains("is too large"));
    assert_eq!(tea.build().unwrap().spec.extras, Some(json!({"lid": {"open": true, "colour": "red"}})));
    assert!(timer().day("Monday").build().is_err());
}

fn references() {
    let mut graph = Graph::new("tea");
    let tea = graph.add(kettle("tea", 1).celsius(90));
    let spec: v1::refs::KettleSpec = tea.spec();
    graph.add(config_map(tea.metadata().name()).data([("heat", text!("{} degrees", spec.celsius()))]));
    assert!(graph.to_yaml().unwrap().contains("heat: 90 degrees"));
}

fn readiness() {
    let mut tea = kettle("tea", 1).build().unwrap();
    assert_eq!(tea.readiness().state, State::Progressing);
    tea.status = Some(KettleStatus { phase: Some("Ready".into()), ..Default::default() });
    assert!(tea.readiness().is_ready() && cup("mug").full(true).build().unwrap().readiness().is_ready());
    assert_eq!(Cup::evaluator().source(), ReadinessSource::Rule);
}
