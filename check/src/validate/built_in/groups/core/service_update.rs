//! What becomes of a Service's addresses and node ports when it is updated.

use std::collections::HashSet;

use crdsmith_schema_model::json::items;
use serde_json::{Value, json};

use super::service::{is_exposed, needs_health_check};
use crate::validate::built_in::edit::{fill_from, items_mut, remove, set};
use crate::validate::built_in::field::Field;
use crate::validate::built_in::rule::Rule::{Prepare, Update};
use crate::validate::built_in::rule::Rules;

pub(super) const RULES: Rules = &[
    ("core.v1.Service", &[Prepare(prepare)]),
    (
        "core.v1.ServiceSpec",
        &[Update(addresses_stay), Update(load_balancer_stays)],
    ),
];

fn has_cluster_ip(spec: &Value) -> bool {
    spec["type"] != "ExternalName"
}

fn has_node_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort" || spec["type"] == "LoadBalancer"
}

fn prepare(service: &mut Value, old: Option<&Value>) {
    let (Some(spec), Some(old)) = (service.get_mut("spec"), old) else {
        return;
    };
    keep_allocations(spec, &old["spec"]);
    drop_what_the_old_type_needed(spec, &old["spec"]);
}

/// The server keeps what it has allocated, if the update leaves it out.
fn keep_allocations(spec: &mut Value, old: &Value) {
    if has_cluster_ip(spec) && has_cluster_ip(old) {
        fill_from(spec, old, &["clusterIP", "clusterIPs", "ipFamilyPolicy"]);
    }
    if needs_health_check(spec) && needs_health_check(old) {
        fill_from(spec, old, &["healthCheckNodePort"]);
    }
    // Old clients know only `clusterIP`, so the list follows it.
    if spec["clusterIP"] != old["clusterIP"] && spec["clusterIPs"] == old["clusterIPs"] {
        match spec.get("clusterIP") {
            Some(ip) => set(spec, "clusterIPs", json!([ip])),
            None => drop(remove(spec, "clusterIPs")),
        }
    }
    // A change to a single stack drops the second of each, if they are left as they were.
    if spec["ipFamilyPolicy"] == "SingleStack" && old["ipFamilyPolicy"] != "SingleStack" {
        for key in ["clusterIPs", "ipFamilies"] {
            if spec[key] == old[key]
                && let Some(Value::Array(list)) = spec.get_mut(key)
            {
                list.truncate(1);
            }
        }
    }
}

/// After a change of type, the fields that the new type forbids go if they are left as they were.
fn drop_what_the_old_type_needed(spec: &mut Value, old: &Value) {
    let mut drop_unneeded = |is_needed: fn(&Value) -> bool, keys: &[&str]| {
        if is_needed(old) && !is_needed(spec) {
            for key in keys {
                if spec[key] == old[key] {
                    remove(spec, key);
                }
            }
        }
    };
    let is_load_balancer = |spec: &Value| spec["type"] == "LoadBalancer";
    drop_unneeded(
        has_cluster_ip,
        &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"],
    );
    drop_unneeded(needs_health_check, &["healthCheckNodePort"]);
    drop_unneeded(
        is_load_balancer,
        &["allocateLoadBalancerNodePorts", "loadBalancerClass"],
    );
    drop_unneeded(is_exposed, &["externalTrafficPolicy"]);
    if has_node_ports(old) && !has_node_ports(spec) {
        let node_ports = |spec: &Value| {
            let ports = items(&spec["ports"]).iter();
            HashSet::<_>::from_iter(ports.filter_map(|port| port["nodePort"].as_i64()))
        };
        if node_ports(spec).is_subset(&node_ports(old)) {
            for port in items_mut(spec, "ports") {
                remove(port, "nodePort");
            }
        }
    }
}

fn addresses_stay(spec: Field<'_>, old: Field<'_>) {
    if !has_cluster_ip(spec.value()) || !has_cluster_ip(old.value()) {
        return;
    }
    spec.get("clusterIP").keep(old.get("clusterIP"));
    if [spec, old]
        .iter()
        .any(|spec| spec.get("clusterIP").is("None"))
    {
        return;
    }
    for key in ["clusterIPs", "ipFamilies"] {
        let (list, stored) = (spec.get(key), old.get(key));
        for (item, stored) in list.items().zip(stored.items()) {
            item.keep(stored);
        }
        let is_shorter = list.is_set() && list.items().len() < stored.items().len();
        if is_shorter && !spec.get("ipFamilyPolicy").is("SingleStack") {
            list.refuse("can lose its second item only when `ipFamilyPolicy` is `SingleStack`");
        }
    }
}

fn load_balancer_stays(spec: Field<'_>, old: Field<'_>) {
    if spec.get("type").is("LoadBalancer") && old.get("type").is("LoadBalancer") {
        spec.get("loadBalancerClass")
            .keep(old.get("loadBalancerClass"));
    }
    if needs_health_check(spec.value()) && old.has("healthCheckNodePort") {
        spec.get("healthCheckNodePort")
            .keep(old.get("healthCheckNodePort"));
    }
}
