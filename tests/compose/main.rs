//! Compositions, kro's definitions and the recipes.
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod cluster;
mod derive;
mod export;
mod expressions;
mod import;
mod nesting;
mod overlays;
mod random;
mod recipes;
mod rules;
#[path = "../../examples/shop.rs"]
#[allow(dead_code, reason = "its `main`")]
mod shop;
mod yaml;

use std::collections::BTreeMap;
use std::fmt::Debug;

use crdsmith_runtime::kro::Definition;
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{Composable, Error, InstanceRef};
use crdsmith_schema::Source;
use crdsmith_testkit::Cli;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A spec with one field of each sort.
#[derive(
    kube::CustomResource, JsonSchema, Referable, Serialize, Deserialize, Clone, Debug, Default,
)]
#[kube(
    group = "example.com",
    version = "v1",
    kind = "App",
    namespaced,
    status = "AppStatus"
)]
#[serde(rename_all = "camelCase")]
struct AppSpec {
    #[schemars(length(max = 40))]
    title: String,
    #[serde(default = "two")]
    #[schemars(range(min = 0, max = 100))]
    count: i32,
    #[serde(default)]
    ratio: f64,
    #[serde(default)]
    enabled: bool,
    #[serde(default)]
    tier: Tier,
    #[serde(default)]
    regions: Vec<String>,
    #[serde(default)]
    labels: BTreeMap<String, String>,
    host: Option<String>,
    namespace: Option<String>,
    node_port: Option<u16>,
    login: Option<Login>,
}

fn two() -> i32 {
    2
}

#[derive(JsonSchema, Referable, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
enum Tier {
    #[default]
    Small,
    Large,
}

#[derive(JsonSchema, Referable, Serialize, Deserialize, Clone, Debug, Default)]
struct Login {
    user: String,
    realm: Option<String>,
}

#[derive(JsonSchema, Referable, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
struct AppStatus {
    text: Option<String>,
    number: Option<i64>,
}

/// A composition with an empty status.
fn app<T>(
    body: impl Fn(&mut Graph, InstanceRef<App>) -> T + Send + Sync + 'static,
) -> Composition<App> {
    Composition::<App>::new(move |graph, this| {
        body(graph, this);
        AppStatus::factory()
    })
}

fn spec(fields: Value) -> AppSpec {
    let mut all = json!({"title": "Shop"});
    all.as_object_mut()
        .unwrap()
        .extend(fields.as_object().cloned().unwrap());
    serde_json::from_value(all).unwrap()
}

fn objects(yaml: &str) -> Vec<Value> {
    Source::new("test", yaml)
        .unwrap()
        .documents()
        .map(|document| document.unwrap().value)
        .collect()
}

/// The graph of an instance, by way of the exported definition's text.
fn loaded_back<K: Composable>(
    composition: &Composition<K>,
    name: &str,
    spec: &K::Spec,
) -> Result<Graph, Error> {
    let resource = K::api_resource();
    let instance = json!({"apiVersion": resource.api_version, "kind": resource.kind, "spec": spec});
    Definition::from_yaml(&composition.to_kro()?.to_yaml()?)?.instance(name, &instance)
}

/// The objects of the instance `demo` in the namespace `home`, which must not differ by way of kro's definition.
#[track_caller]
fn rendered<K: Composable<Spec: Clone>>(composition: &Composition<K>, spec: K::Spec) -> Vec<Value> {
    let direct = objects(
        &composition
            .instance("demo", spec.clone())
            .unwrap()
            .to_yaml_in("home")
            .unwrap(),
    );
    assert_eq!(
        objects(
            &loaded_back(composition, "demo", &spec)
                .unwrap()
                .to_yaml_in("home")
                .unwrap()
        ),
        direct
    );
    direct
}

fn names(objects: &[Value]) -> Vec<String> {
    let name = |it: &Value| {
        format!(
            "{} {}",
            it["kind"].as_str().unwrap(),
            it["metadata"]["name"].as_str().unwrap()
        )
    };
    objects.iter().map(name).collect()
}

#[track_caller]
fn refused<T: Debug>(result: Result<T, Error>, words: &[&str]) -> Error {
    let error = result.unwrap_err();
    assert!(
        words.iter().all(|word| error.to_string().contains(word)),
        "wanted {words:?} in: {error}"
    );
    error
}

fn cli() -> Cli {
    Cli::new(env!("CARGO_BIN_EXE_crdsmith"))
}
