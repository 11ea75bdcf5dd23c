//! Istio's configuration, which gets a status only from its analysis or in ambient mode.

use crdsmith_schema_model::json::text;
use serde_json::Value;

use super::steps::*;

#[rustfmt::skip]
const KINDS: &[(&str, &[&str])] = &[
    ("extensions.istio.io", &["TrafficExtension", "WasmPlugin"]),
    ("networking.istio.io", &[
        "DestinationRule", "EnvoyFilter", "Gateway", "ProxyConfig", "ServiceEntry", "Sidecar", "VirtualService",
        "WorkloadEntry", "WorkloadGroup",
    ]),
    ("security.istio.io", &["AuthorizationPolicy", "PeerAuthentication", "RequestAuthentication"]),
    ("telemetry.istio.io", &["Telemetry"]),
];

/// With these, ambient mode says whether it can enforce a policy, or reach a waypoint.
const AMBIENT: Test = Is(
    "type",
    &[
        "ZtunnelAccepted",
        "WaypointAccepted",
        "istio.io/WaypointBound",
    ],
);
const REJECTED: Test = AnyItem("status.conditions", &All(&[AMBIENT, FRESH_AND_FALSE]));

/// A stale status is ignored rather than waited for, since whoever wrote it may have stopped.
const HAS_ERROR: Test = All(&[
    AnyItem("status.validationMessages", &Is("level", &["ERROR"])),
    Not(&Stale(OBSERVED_GENERATION)),
]);

pub(super) const CONTRACTS: &[Contract] = &[Contract {
    name: "IstioConfig",
    revision: 2,
    kinds: KINDS,
    description: "Ready once it exists, since by default it gets no status. Failed when Istio's analysis reports \
        an error for the current generation, or ztunnel or a waypoint does not take it.",
    steps: &[
        If(REJECTED, Failed, Quote),
        If(HAS_ERROR, Failed, Computed(analysis_error)),
    ],
    schemas_vary: true,
    ..Contract::DEFAULT
}];

fn analysis_error(_: Object<'_>, finding: &Value) -> Verdict {
    let code = text(&finding["type"]["code"]);
    let message = format!("Istio's analysis reports an error {code}");
    Verdict::failed("AnalysisError", message.trim_end()).in_field("status.validationMessages")
}
