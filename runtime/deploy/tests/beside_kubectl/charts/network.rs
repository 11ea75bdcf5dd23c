//! Services, Ingresses and NetworkPolicies.

use serde_json::{Value, json};

use super::values::{OMIT, Values};

pub(super) fn service(values: &Values<'_>) -> Value {
    let types = json!([
        "ClusterIP",
        "NodePort",
        "NodePort",
        "LoadBalancer",
        "LoadBalancer",
        "ExternalName"
    ]);
    let mut spec = json!({
        "type": values.optional("type", types),
        "clusterIP": values.optional("clusterIP", json!([""])),
        "selector": values.map("selector", &["app", "track"], json!(["a", "b"])),
        "ports": values.list("ports", 1, &["http", "https", "dns", "dns-tcp"], port),
        "sessionAffinity": values.optional("affinity", json!(["None", "ClientIP"])),
        "publishNotReadyAddresses": values.optional("notReady", json!([true, false])),
    });
    if spec["type"] == "NodePort" || spec["type"] == "LoadBalancer" {
        spec["externalTrafficPolicy"] =
            values.optional("traffic", json!(["Local", "Local", "Cluster"]));
    }
    if spec["type"] == "LoadBalancer" {
        spec["loadBalancerSourceRanges"] =
            values.list("ranges", 0, &["10.0.0.0/8", "192.0.2.0/24"], |_, it| {
                it.into()
            });
    }
    if spec["type"] == "ExternalName" {
        spec["externalName"] = "db.example.com".into();
    }
    json!({"spec": spec})
}

fn port(values: &Values<'_>, name: &str) -> Value {
    let numbers = match name {
        "http" => json!([80, 8080]),
        "https" => json!([443, 8443]),
        _ => json!([53, 5353]),
    };
    json!({
        "name": name,
        "port": values.pick("number", numbers),
        "protocol": if name == "dns" { "UDP".into() } else { values.optional("protocol", json!(["TCP"])) },
        "targetPort": values.optional("target", json!([9000, name])),
        "nodePort": values.pick("nodePort", json!([null, OMIT])),
    })
}

pub(super) fn ingress(values: &Values<'_>) -> Value {
    let backend = |values: &Values<'_>| json!({"service": {"name": "web", "port": values.pick("port", json!([{"number": 80}, {"name": "http"}]))}});
    let path = |values: &Values<'_>, path: &str| json!({"path": path, "pathType": values.pick("type", json!(["Prefix", "Exact"])), "backend": backend(values)});
    let rule = |values: &Values<'_>, host: &str| json!({"host": host, "http": {"paths": values.list("paths", 1, &["/", "/api"], path)}});
    let tls = |values: &Values<'_>, host: &str| json!({"hosts": [host], "secretName": values.optional("secret", json!(["tls", ""]))});
    json!({"spec": {
        "ingressClassName": values.optional("class", json!(["nginx", "traefik"])),
        "defaultBackend": values.block("default", backend),
        "rules": values.list("rules", 1, &["a.example.com", "b.example.com", ""], rule),
        "tls": values.list("tls", 0, &["a.example.com", "b.example.com"], tls),
    }})
}

pub(super) fn policy(values: &Values<'_>) -> Value {
    let rules = |key: &str, direction: &str| {
        values.list(key, 0, &["all", "pods", "block"], |values, name| {
            let peer = match name {
                "all" => return json!({}),
                "pods" => json!({"podSelector": values.pick("pods", json!([{}, {"matchLabels": {"app": "db"}}]))}),
                _ => json!({"ipBlock": {"cidr": "10.0.0.0/8", "except": values.optional("except", json!([[]]))}}),
            };
            let ports = json!([[], [{"port": 80}], [{"port": 53, "protocol": "UDP"}]]);
            json!({direction: [peer], "ports": values.optional("ports", ports)})
        })
    };
    json!({"spec": {
        "podSelector": values.pick("pods", json!([{}, {"matchLabels": null}, {"matchLabels": {"app": "web"}}])),
        "policyTypes": values.list("types", 0, &["Ingress", "Egress"], |_, name| name.into()),
        "ingress": rules("ingress", "from"),
        "egress": rules("egress", "to"),
    }})
}
