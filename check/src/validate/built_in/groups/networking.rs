//! Ingresses and their classes, NetworkPolicies and ServiceCIDRs.

use crdsmith_schema_model::TextFormat;

use crate::validate::Cause;
use crate::validate::built_in::field::Field;
use crate::validate::built_in::rule::Rule::{Check, Update};
use crate::validate::built_in::rule::Rules;
use crate::validate::built_in::{address, formats};

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("networking.v1.HTTPIngressPath", &[Check(path_fits_type)]),
    ("networking.v1.IPBlock", &[Check(exceptions_are_inside)]),
    ("networking.v1.Ingress", &[Check(class_is_named_once)]),
    ("networking.v1.IngressBackend", &[Check(backend)]),
    ("networking.v1.IngressClassParametersReference", &[Check(parameters_scope)]),
    ("networking.v1.IngressRule", &[Check(host_is_no_address)]),
    ("networking.v1.IngressSpec", &[Check(|spec| spec.at_least_one_of(&["defaultBackend", "rules"]))]),
    ("networking.v1.NetworkPolicyPeer", &[Check(peer)]),
    ("networking.v1.NetworkPolicyPort", &[Check(port_range)]),
    ("networking.v1.ServiceBackendPort", &[Check(|port| port.exactly_one_of(&["name", "number"]))]),
    ("networking.v1.ServiceCIDRSpec", &[Check(service_networks), Update(service_networks_stay)]),
];

fn class_is_named_once(ingress: Field<'_>) {
    let annotation = ingress
        .at("metadata.annotations")
        .get("kubernetes.io/ingress.class");
    let class = ingress.at("spec.ingressClassName");
    if !ingress.is_update() && annotation.is_set() && class.is_set() && !annotation.is(class.text())
    {
        annotation.refuse("must be the same as `spec.ingressClassName`");
    }
}

fn host_is_no_address(rule: Field<'_>) {
    let host = rule.get("host");
    if formats::looks_like_ip(host.text()) {
        host.must(Cause::Format, "be a host name, and not an IP address");
    }
}

fn path_fits_type(entry: Field<'_>) {
    let path = entry.get("path");
    let is_literal = matches!(entry.get("pathType").text(), "Exact" | "Prefix");
    if !path.text().starts_with('/') && (is_literal || path.is_set()) {
        path.must(Cause::Format, "start with `/`");
    }
    let text = path.text();
    let is_ambiguous = ["//", "/./", "/../", "%2f", "%2F"]
        .iter()
        .any(|part| text.contains(part))
        || text.ends_with("/.")
        || text.ends_with("/..");
    if is_literal && is_ambiguous {
        path.must(
            Cause::Format,
            "have no `//`, `%2F`, or part that is `.` or `..`",
        );
    }
}

fn backend(backend: Field<'_>) {
    backend.exactly_one_of(&["resource", "service"]);
    let resource = backend.get("resource");
    resource
        .get("apiGroup")
        .check_format(TextFormat::DnsSubdomain);
    resource.get("kind").check_format(TextFormat::PathSegment);
    resource.get("name").check_format(TextFormat::PathSegment);
}

fn parameters_scope(parameters: Field<'_>) {
    let is_namespaced = parameters.get("scope").is("Namespace");
    let namespace = parameters.get("namespace");
    namespace.set_only(is_namespaced, "`scope` is `Namespace`");
}

fn peer(peer: Field<'_>) {
    peer.at_least_one_of(&["ipBlock", "namespaceSelector", "podSelector"]);
    peer.at_most_one_of(&["ipBlock", "namespaceSelector"]);
    peer.at_most_one_of(&["ipBlock", "podSelector"]);
}

fn exceptions_are_inside(block: Field<'_>) {
    let Some(outer) = address::network(block.get("cidr")) else {
        return;
    };
    for exception in block.get("except").items() {
        if let Some(inner) = address::network(exception)
            && !(outer.contains(&inner) && inner.prefix_len() > outer.prefix_len())
        {
            exception.must(Cause::Rule, "be a smaller network inside `cidr`");
        }
    }
}

fn port_range(port: Field<'_>) {
    let end = port.get("endPort");
    match port.get("port").int() {
        None => end.forbid("unless `port` is a number"),
        Some(start) if end.int().is_some_and(|end| end < start) => {
            end.must(Cause::Rule, "be at least `port`");
        }
        Some(_) => {}
    }
}

fn service_networks(spec: Field<'_>) {
    let mut families = Vec::new();
    for cidr in spec.get("cidrs").items().take(2) {
        let Some(network) = address::network(cidr) else {
            continue;
        };
        let address = network.network();
        if !cidr.is(&network.trunc().to_string()) || address != address.to_canonical() {
            cidr.must(Cause::Format, "be in its canonical form, with no host bits");
        }
        if families.contains(&address::family(address)) {
            cidr.refuse("must be of the other IP family");
        }
        families.push(address::family(address));
    }
}

/// A second family may be added.
fn service_networks_stay(spec: Field<'_>, old: Field<'_>) {
    let (cidrs, old) = (spec.get("cidrs"), old.get("cidrs"));
    if cidrs.items().len() < old.items().len() {
        cidrs.keep(old);
    }
    for (cidr, old) in cidrs.items().zip(old.items()) {
        cidr.keep(old);
    }
}
