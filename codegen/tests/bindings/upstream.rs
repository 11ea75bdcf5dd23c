//! Upstream's examples come back unchanged from the bundled crates' types.

use std::path::Path;

use crdsmith_gateway_api as standard;
use crdsmith_gateway_api::experimental;
use crdsmith_schema::{Source, files};
use crdsmith_testkit::Project;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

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
    let mut count = 0;
    for file in files(path).into_iter().map(Result::unwrap) {
        for document in Source::read(&file).unwrap().documents() {
            let object = document.unwrap().value;
            if object["apiVersion"]
                .as_str()
                .is_some_and(|text| text.starts_with(group))
            {
                let results: Vec<_> = types.iter().filter_map(|again| again(&object)).collect();
                assert_eq!(results, [object], "{}", file.display());
                count += 1;
            }
        }
    }
    count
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
