//! Services and Endpoints.

use std::collections::HashMap;

use crdsmith_schema_model::TextFormat;
use serde_json::Value;

use crate::validate::built_in::address;
use crate::validate::built_in::edit::{fill, items_mut, remove};
use crate::validate::built_in::field::{Field, refuse_repeats};
use crate::validate::built_in::formats::{accepts_text, is_subdomain};
use crate::validate::built_in::rule::Rule::{Check, Default};
use crate::validate::built_in::rule::Rules;
use crate::validate::{Cause, Level};

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("core.v1.EndpointAddress", &[Check(|endpoint| address::check_routable(endpoint.get("ip")))]),
    ("core.v1.EndpointSubset", &[Check(port_names), Check(|subset| subset.at_least_one_of(&["addresses", "notReadyAddresses"]))]),
    ("core.v1.Service", &[Check(source_ranges), Check(topology_annotations)]),
    ("core.v1.ServicePort", &[Default(default_target_port)]),
    ("core.v1.ServiceSpec", &[
        Default(default_spec), Check(has_ports), Check(port_names), Check(|spec| spec.get("ports").unique_by("name")),
        Check(node_ports), Check(node_ports_serve_one_port), Check(node_port_range), Check(fields_fit_type), Check(external_name), Check(external_ips), Check(cluster_ips),
        Check(families),
    ]),
];

pub(super) fn is_exposed(spec: &Value) -> bool {
    let has_external_ips = spec["type"] == "ClusterIP" && spec.get("externalIPs").is_some();
    has_external_ips || spec["type"] == "NodePort" || spec["type"] == "LoadBalancer"
}

pub(super) fn needs_health_check(spec: &Value) -> bool {
    spec["type"] == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local"
}

fn default_target_port(port: &mut Value) {
    if let Some(number) = port.get("port") {
        fill(port, "targetPort", number.clone());
    }
}

fn default_spec(spec: &mut Value) {
    if spec["sessionAffinity"] == "None" {
        remove(spec, "sessionAffinityConfig");
    }
    // The server takes a negative node port for none, and ignores those of an `ExternalName`.
    let (is_alias, is_internal) = (spec["type"] == "ExternalName", spec["type"] == "ClusterIP");
    for port in items_mut(spec, "ports") {
        let is_negative = port["nodePort"].as_i64().is_some_and(i64::is_negative);
        if is_alias || (is_negative && !is_internal) {
            remove(port, "nodePort");
        }
    }
    if is_exposed(spec) {
        fill(spec, "externalTrafficPolicy", "Cluster");
    }
    if spec["type"] == "LoadBalancer" {
        fill(spec, "allocateLoadBalancerNodePorts", true);
    }
}

fn is_headless(spec: Field<'_>) -> bool {
    spec.get("clusterIP").is("None")
}

fn has_ports(spec: Field<'_>) {
    if !spec.has("ports") && !is_headless(spec) && !spec.get("type").is("ExternalName") {
        spec.get("ports")
            .require("unless the Service is headless or an `ExternalName`");
    }
}

fn port_names(owner: Field<'_>) {
    let ports = owner.get("ports").items();
    if ports.clone().filter(|port| port.is_known()).count() > 1 {
        for port in ports {
            port.get("name").require("when there are several ports");
        }
    }
}

fn node_ports(spec: Field<'_>) {
    if spec.get("type").is("ClusterIP") {
        for port in spec.get("ports").items() {
            port.get("nodePort").forbid("when `type` is `ClusterIP`");
        }
    }
}

/// Only the protocols of one port can share a node port.
fn node_ports_serve_one_port(spec: Field<'_>) {
    let mut served = HashMap::new();
    for port in spec.get("ports").items() {
        if let Some(node_port) = port.get("nodePort").int()
            && *served.entry(node_port).or_insert(port.get("port").int()) != port.get("port").int()
        {
            port.get("nodePort")
                .refuse("is taken by another `port` of this Service");
        }
    }
    let health_check = spec.get("healthCheckNodePort");
    if health_check
        .int()
        .is_some_and(|port| served.contains_key(&port))
    {
        health_check.refuse("is taken by a port of this Service");
    }
}

/// A cluster may have another range, so this is no error.
fn node_port_range(spec: Field<'_>) {
    let ports = spec.get("ports").items().map(|port| port.get("nodePort"));
    for port in ports.chain([spec.get("healthCheckNodePort")]) {
        if port.is_known() && matches!(port.int(), Some(1..30000 | 32768..=65535)) {
            let message =
                "is outside 30000 to 32767, which is all that a cluster allows by default";
            port.report(Level::Warning, Cause::Bounds, message.to_owned(), None);
        }
    }
}

fn fields_fit_type(spec: Field<'_>) {
    let service_type = spec.get("type").text();
    if service_type != "LoadBalancer" {
        for key in [
            "allocateLoadBalancerNodePorts",
            "loadBalancerClass",
            "loadBalancerSourceRanges",
        ] {
            spec.get(key).forbid("unless `type` is `LoadBalancer`");
        }
    }
    if !is_exposed(spec.value()) {
        let policy = spec.get("externalTrafficPolicy");
        policy.forbid("without node ports, a load balancer or `externalIPs`");
    }
    if spec.get("externalTrafficPolicy").text() != "Local" || service_type != "LoadBalancer" {
        let port = spec.get("healthCheckNodePort");
        port.forbid("except for a load balancer whose `externalTrafficPolicy` is `Local`");
    }
    if matches!(service_type, "LoadBalancer" | "NodePort") && is_headless(spec) {
        spec.get("clusterIP")
            .refuse("can be `None` only when `type` is `ClusterIP`");
    }
}

fn external_name(spec: Field<'_>) {
    if !spec.get("type").is("ExternalName") {
        return;
    }
    for key in ["clusterIP", "ipFamilies", "ipFamilyPolicy"] {
        spec.get(key).forbid("when `type` is `ExternalName`");
    }
    let name = spec.get("externalName");
    name.require("when `type` is `ExternalName`");
    if name.is_set() && !is_subdomain(name.text().strip_suffix('.').unwrap_or(name.text())) {
        name.must(
            Cause::Format,
            format_args!("be {}", TextFormat::DnsSubdomain),
        );
    }
}

fn external_ips(spec: Field<'_>) {
    for ip in spec.get("externalIPs").items() {
        address::check_routable(ip);
    }
}

fn cluster_ips(spec: Field<'_>) {
    let (first, all) = (spec.get("clusterIP"), spec.get("clusterIPs"));
    if all.is_set() {
        first.require("with `clusterIPs`");
    }
    if !is_headless(spec) {
        first.check_format(TextFormat::Ip);
    }
    let mut ips = all.items();
    if ips
        .next()
        .is_some_and(|ip| first.is_set() && !ip.is(first.text()))
    {
        all.refuse("must start with `clusterIP`");
    }
    if let Some(second) = ips.next() {
        second.check_format(TextFormat::Ip);
        let [first, other] = [first, second].map(|ip| address::ip(ip).map(address::family));
        if first.is_none() || first == other {
            second.refuse("must follow an address of the other IP family");
        }
    }
}

fn families(spec: Field<'_>) {
    let (families, ips) = (spec.get("ipFamilies"), spec.get("clusterIPs"));
    refuse_repeats(
        families.items().map(|family| (family.text(), family)),
        "family",
    );
    // Without a policy, only a headless Service with no selector has both families.
    let policy = spec.get("ipFamilyPolicy");
    let is_dual_by_default = is_headless(spec) && !spec.has("selector");
    if policy.is("SingleStack") || !(policy.is_set() || is_dual_by_default) {
        for list in [families, ips] {
            if list.items().len() > 1 {
                list.refuse("can have two items only with a dual-stack `ipFamilyPolicy`");
            }
        }
    }
    let addresses = [spec.get("clusterIP")]
        .into_iter()
        .chain(ips.items().skip(1));
    for (family, ip) in families.items().zip(addresses) {
        if address::ip(ip).is_some_and(|ip| !family.is(address::family(ip))) {
            ip.must(Cause::Rule, "be of the family at its place in `ipFamilies`");
        }
    }
}

fn source_ranges(service: Field<'_>) {
    let is_range = |text: &str| accepts_text(TextFormat::Cidr, text.trim(), service.kubernetes());
    let ranges = service.at("spec.loadBalancerSourceRanges");
    for range in ranges.items().filter(|range| !is_range(range.text())) {
        range.must(Cause::Format, format_args!("be {}", TextFormat::Cidr));
    }
    let annotation = service
        .at("metadata.annotations")
        .get("service.beta.kubernetes.io/load-balancer-source-ranges");
    if ranges.is_set() || !annotation.is_set() {
        return;
    }
    if !service.at("spec.type").is("LoadBalancer") {
        annotation.forbid("unless `type` is `LoadBalancer`");
    }
    let text = annotation.text().trim();
    if !text.is_empty() && !text.split(',').all(is_range) {
        annotation.must(
            Cause::Format,
            "be networks in CIDR notation, with commas between",
        );
    }
}

fn topology_annotations(service: Field<'_>) {
    let annotations = service.at("metadata.annotations");
    let mode = annotations.get("service.kubernetes.io/topology-mode");
    let hints = annotations.get("service.kubernetes.io/topology-aware-hints");
    if mode.is_set() && hints.is_set() && !mode.is(hints.text()) {
        hints
            .refuse("must be the same as `service.kubernetes.io/topology-mode`, which replaces it");
    }
}
