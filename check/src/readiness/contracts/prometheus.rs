//! The Prometheus operator's configuration, which gets a status only behind a feature gate.

use crdsmith_schema_model::json::text;
use serde_json::Value;

use super::steps::*;

#[rustfmt::skip]
const KINDS: &[(&str, &[&str])] = &[
    ("monitoring.coreos.com", &[
        "AlertmanagerConfig", "PodMonitor", "Probe", "PrometheusRule", "ScrapeConfig", "ServiceMonitor",
    ]),
];

/// Each Prometheus, Alertmanager or ThanosRuler that selects the object answers in a binding of its
/// own.
const REJECTED: Test = AnyItem("status.bindings", &Condition("Accepted", &FRESH_AND_FALSE));

pub(super) const CONTRACTS: &[Contract] = &[Contract {
    name: "PrometheusConfig",
    revision: 2,
    kinds: KINDS,
    description: "Ready once it exists, since by default it gets no status. Failed when an entry of \
        status.bindings has Accepted False for the current generation.",
    steps: &[If(REJECTED, Failed, Computed(rejection))],
    schemas_vary: true,
    ..Contract::DEFAULT
}];

fn rejection(object: Object<'_>, binding: &Value) -> Verdict {
    let (namespace, name) = (text(&binding["namespace"]), text(&binding["name"]));
    let workload = format!("{} {namespace}/{name}", text(&binding["resource"]));
    let verdict = object.conditions_of(binding).require("Accepted");
    verdict.of_parent(workload)
}
