//! The bundled crates and the generator's tables, against upstream's files.

mod updates;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crdsmith_gateway_api as standard;
use crdsmith_gateway_api::experimental;
use crdsmith_schema::{Schema, Source, files};
use crdsmith_testkit::{Cli, Project, checkout, upstream};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::*;

fn mirrored() -> Cli {
    Cli::new(CRDSMITH).mirror(upstream())
}

#[test]
#[ignore = "needs the upstream files"]
fn the_bundled_crates_and_the_lock_are_fresh() {
    let (cli, sources) = (mirrored(), checkout().join("crd-sources"));
    let before = contents(&sources);
    cli.run(["sync".as_ref(), "--sources".as_ref(), sources.as_os_str()])
        .exits(0);
    assert!(
        contents(&sources) == before,
        "`crdsmith sync` changed crd-sources"
    );
    cli.run([
        "generate".as_ref(),
        "--check".as_ref(),
        "--sources".as_ref(),
        sources.as_os_str(),
    ])
    .exits(0);
}

#[test]
#[ignore = "needs the upstream files"]
fn sync_gives_validate_the_bundled_rules_in_any_folder() {
    let cli = mirrored();
    let listener =
        json!({"name": "http", "port": 80, "protocol": "HTTP", "tls": {"mode": "Passthrough"}});
    let spec = json!({"gatewayClassName": "any", "listeners": [listener]});
    cli.write("edge.json", json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "Gateway", "metadata": {"name": "edge"}, "spec": spec}).to_string());
    let result = || {
        cli.run(words("validate edge.json -o json"))
            .exits(1)
            .json_lines()[0]["result"]
            .clone()
    };
    assert_eq!(result(), "unchecked");
    assert_holds(
        &cli.run(words("validate edge.json")).stdout,
        &["crdsmith sync"],
    );
    cli.run(["sync"]).exits(0);
    assert_eq!(result(), "invalid");
}

fn again<K: DeserializeOwned + Serialize>(object: &Value) -> Option<Value> {
    serde_json::from_value::<K>(object.clone())
        .ok()
        .map(|typed| serde_json::to_value(typed).unwrap())
}

macro_rules! kinds {
    ($($module:ident $(:: $inner:ident)* { $($kind:ident)* })*) => {
        [$({ use $module $(:: $inner)* as kinds; vec![$(again::<kinds::$kind> as fn(&Value) -> Option<Value>),*] }),*].concat()
    };
}

/// How many objects of these groups there were.
fn assert_round_trip(path: &Path, group: &str, types: &[fn(&Value) -> Option<Value>]) -> usize {
    let documents = files(path)
        .into_iter()
        .flat_map(|file| Source::read(&file.unwrap()).unwrap().documents())
        .map(Result::unwrap);
    let ours = documents.filter(|document| {
        document.value["apiVersion"]
            .as_str()
            .is_some_and(|version| version.starts_with(group))
    });
    let check = |document: crdsmith_schema::Document| {
        let results: Vec<Value> = types
            .iter()
            .filter_map(|again| again(&document.value))
            .collect();
        assert_eq!(
            results,
            std::slice::from_ref(&document.value),
            "{}",
            document.source().name()
        );
    };
    ours.map(check).count()
}

#[test]
#[ignore = "needs the upstream files"]
#[allow(deprecated)]
fn upstream_examples_round_trip() {
    let standard = kinds! {
        standard::v1 { BackendTLSPolicy GRPCRoute Gateway GatewayClass HTTPRoute ListenerSet ReferenceGrant TCPRoute TLSRoute UDPRoute }
        standard::v1beta1 { Gateway GatewayClass HTTPRoute ReferenceGrant }
    };
    let experimental = kinds! {
        experimental::v1 { BackendTLSPolicy GRPCRoute Gateway GatewayClass HTTPRoute ListenerSet ReferenceGrant TCPRoute TLSRoute UDPRoute }
        experimental::v1beta1 { Gateway GatewayClass HTTPRoute ReferenceGrant }
        experimental::v1alpha2 { TCPRoute TLSRoute UDPRoute }
        experimental::v1alpha3 { BackendTLSPolicy TLSRoute }
        experimental::x::v1alpha1 { XBackend XBackendTrafficPolicy XMesh }
    };
    let examples = Project::GatewayApi.pinned().join("examples");
    let counts = [
        assert_round_trip(&examples.join("standard"), "gateway.networking", &standard),
        assert_round_trip(&examples, "gateway.networking", &experimental),
        assert_round_trip(
            &Project::Valkey.pinned().join("config/samples"),
            "hyperspike.io",
            &[again::<crdsmith_valkey::v1::Valkey>],
        ),
    ];
    println!("objects: {counts:?}");
    assert!(counts[0] > 50 && counts[1] > counts[0] && counts[2] == 1);
}

#[test]
#[ignore = "needs the upstream files"]
fn the_table_of_core_types_is_fresh() {
    let short = |name: &str| {
        let known = [
            "io.k8s.api.core.v1.",
            "io.k8s.apimachinery.pkg.apis.meta.v1.",
        ]
        .into_iter()
        .zip(["core", "meta"]);
        known
            .into_iter()
            .find_map(|(prefix, module)| Some(format!("{module}.{}", name.strip_prefix(prefix)?)))
    };
    let documents =
        ["api/v1.json", "apis/apps/v1.json"].map(|path| Project::Kubernetes.crds().join(path));
    let (mut lines, kinds) = (
        BTreeMap::new(),
        documents
            .map(|path| Source::read(&path).unwrap().kinds().unwrap())
            .concat(),
    );
    let mut pending: Vec<_> = kinds
        .iter()
        .map(|kind| {
            (
                kind,
                crdsmith_schema::embed::definition_name(&kind.versions[0]).unwrap(),
            )
        })
        .collect();
    while let Some((kind, name)) = pending.pop() {
        let definition = kind.definitions.get(name).unwrap();
        let held = |field: &Schema| {
            let name = field
                .items
                .as_deref()
                .or(field.map_values())
                .unwrap_or(field)
                .reference
                .clone()?;
            Some(name).filter(|name| !kind.definitions.get(name).unwrap().properties.is_empty())
        };
        let word = |(name, field): (&String, &Schema)| {
            let holds = held(field)
                .and_then(|name| short(&name))
                .map(|name| format!("={}", name.split_once('.').unwrap().1));
            format!(
                " {name}{}{}",
                if definition.requires(name) { "!" } else { "" },
                holds.unwrap_or_default()
            )
        };
        let line = short(name)
            .filter(|_| !definition.properties.is_empty())
            .map(|name| name + &definition.properties.iter().map(word).collect::<String>() + "\n");
        if lines.insert(name, line).is_none() {
            definition.walk(&mut |inner| {
                pending.extend(inner.reference.as_deref().map(|name| (kind, name)))
            });
        }
    }
    let (table, path) = (
        lines.into_values().flatten().collect::<String>(),
        checkout().join("codegen/src/core_types.txt"),
    );
    if std::env::var_os("CRDSMITH_UPDATE_TABLE").is_some() {
        fs::write(&path, &table).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == table,
        "run this test with CRDSMITH_UPDATE_TABLE=1"
    );
}
