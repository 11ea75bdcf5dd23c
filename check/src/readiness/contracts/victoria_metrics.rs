//! VictoriaMetrics' configuration, which may get no status until something selects it.

use crdsmith_schema_model::json::text;
use serde_json::Value;

use super::steps::*;

#[rustfmt::skip]
const KINDS: &[(&str, &[&str])] = &[
    ("operator.victoriametrics.com", &[
        "VMAlertmanagerConfig", "VMNodeScrape", "VMPodScrape", "VMProbe", "VMRule", "VMScrapeConfig",
        "VMServiceScrape", "VMStaticScrape", "VMUser",
    ]),
];

/// A stale status is ignored rather than waited for, since whoever wrote it may have stopped.
const HAS_FAILED: Test = All(&[
    Is("status.updateStatus", &["failed"]),
    Not(&Stale(OBSERVED_GENERATION)),
]);

pub(super) const CONTRACTS: &[Contract] = &[Contract {
    name: "VictoriaMetricsConfig",
    revision: 2,
    kinds: KINDS,
    description: "Ready once it exists, since it may get no status until something selects it. Failed when \
        status.updateStatus is failed for the current generation.",
    steps: &[If(HAS_FAILED, Failed, Computed(failure))],
    schemas_vary: true,
    ..Contract::DEFAULT
}];

fn failure(object: Object<'_>, _: &Value) -> Verdict {
    let message = match text(&object.status["reason"]) {
        "" => "status.updateStatus is failed",
        cause => cause,
    };
    Verdict::failed("Failed", message).in_field("status.updateStatus")
}
