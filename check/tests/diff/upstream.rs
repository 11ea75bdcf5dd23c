//! Releases of the projects that the bundled crates follow.

use std::collections::BTreeSet;

use crdsmith_testkit::Project;

use crate::support::read;
use crate::trial::try_both_ways;

#[test]
#[ignore = "needs the upstream files"]
fn gateway_api() {
    let releases = ["v1.2.1", "v1.5.1", "v1.6.1"];
    let [first, second, third] = releases.map(|it| read(&Project::GatewayApi.crds_at(it)));
    let mut changes = try_both_ways("Gateway API 1.2 to 1.5", &first, &second);
    changes.extend(try_both_ways("Gateway API 1.5 to 1.6", &second, &third));
    changes.retain(|change| change.breaks_manifests);
    let breaks = changes
        .iter()
        .map(|it| format!("{} {} {}", it.kind, it.path, it.change));
    let real = [
        "GRPCRoute spec field-required",
        "Gateway spec.listeners rule-added",
        "HTTPRoute spec.rules bound-tightened",
        "ReferenceGrant spec field-required",
    ];
    assert_eq!(Vec::from_iter(BTreeSet::from_iter(breaks)), real);
}

#[test]
#[ignore = "needs the upstream files"]
fn gateway_apis_experimental_channel() {
    let folder = |release| {
        Project::GatewayApi
            .at(release)
            .join("config/crd/experimental")
    };
    let [old, new] = ["v1.2.1", "v1.6.1"].map(|release| read(&folder(release)));
    try_both_ways("Gateway API 1.2 to 1.6, experimental", &old, &new);
}
