//! Configuration, rights, scaling, storage and a custom kind.

use serde_json::{Value, json};

use super::values::Values;

pub(super) fn config_map(values: &Values<'_>) -> Value {
    json!({
        "data": values.map("data", &["app.ini", "level", "url"], json!(["a", "b", "two\nlines\n", "", null])),
        "binaryData": values.map("binaryData", &["logo", "icon"], json!(["AAE=", "/w==", ""])),
    })
}

pub(super) fn secret(values: &Values<'_>) -> Value {
    json!({
        "type": values.optional("type", json!(["Opaque"])),
        "data": values.map("data", &["password", "token"], json!(["aHVudGVyMg==", "c3dvcmRmaXNo", ""])),
        "stringData": values.map("stringData", &["token", "user"], json!(["open sesame", "letmein", ""])),
    })
}

pub(super) fn service_account(values: &Values<'_>) -> Value {
    let reference = |_: &Values<'_>, name: &str| json!({"name": name});
    json!({
        "automountServiceAccountToken": values.optional("automount", json!([true, false])),
        "imagePullSecrets": values.list("pullSecrets", 0, &["hub", "mirror"], reference),
        "secrets": values.list("secrets", 0, &["a", "b", "c"], reference),
    })
}

pub(super) fn role(values: &Values<'_>) -> Value {
    let rule = |values: &Values<'_>, resource: &str| {
        json!({
            "apiGroups": [""],
            "resources": [resource],
            "resourceNames": values.optional("names", json!([[], ["a"]])),
            "verbs": values.names("verbs", 1, &["get", "list", "patch"]),
        })
    };
    json!({"rules": values.list("rules", 0, &["pods", "secrets", "events"], rule)})
}

pub(super) fn role_binding(values: &Values<'_>) -> Value {
    let subject = |values: &Values<'_>, name: &str| {
        let kinds = json!([
            {"kind": "ServiceAccount", "name": name},
            {"kind": "ServiceAccount", "name": name, "namespace": "default", "apiGroup": ""},
            {"kind": "User", "name": name},
            {"kind": "Group", "name": name, "apiGroup": "rbac.authorization.k8s.io"},
        ]);
        values.pick("kind", kinds)
    };
    let group = values.optional("group", json!(["rbac.authorization.k8s.io"]));
    json!({
        "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": "view"},
        "subjects": values.list("subjects", 0, &["a", "b", "c"], subject),
    })
}

pub(super) fn autoscaler(values: &Values<'_>) -> Value {
    let metric = |values: &Values<'_>, name: &str| {
        let targets = json!([{"type": "Utilization", "averageUtilization": 60}, {"type": "AverageValue", "averageValue": "0.5"}]);
        json!({"type": "Resource", "resource": {"name": name, "target": values.pick("target", targets)}})
    };
    let rules = json!([
        {"stabilizationWindowSeconds": 60},
        {"selectPolicy": "Min", "policies": [{"type": "Pods", "value": 1, "periodSeconds": 30}]},
    ]);
    json!({"spec": {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "elsewhere"},
        "minReplicas": values.optional("min", json!([2, 3])),
        "maxReplicas": values.pick("max", json!([5, 10])),
        "metrics": values.list("metrics", 0, &["cpu", "memory"], metric),
        "behavior": values.block("behavior", |values| json!({
            "scaleUp": values.optional("up", rules.clone()),
            "scaleDown": values.optional("down", rules),
        })),
    }})
}

pub(super) fn budget(values: &Values<'_>) -> Value {
    let limits = json!([
        {"minAvailable": 1},
        {"minAvailable": "50%", "maxUnavailable": null},
        {"maxUnavailable": 0},
        {"maxUnavailable": 1, "minAvailable": null},
    ]);
    let selectors = json!([
        {},
        {"matchLabels": {"app": "web"}},
        {"matchLabels": {"app": "web", "track": "stable"}},
        {"matchExpressions": [{"key": "app", "operator": "Exists"}]},
    ]);
    let mut spec = values.pick("limit", limits);
    spec["selector"] = values.optional("selector", selectors);
    spec["unhealthyPodEvictionPolicy"] = values.optional("eviction", json!(["AlwaysAllow"]));
    json!({"spec": spec})
}

pub(super) fn claim(values: &Values<'_>) -> Value {
    json!({"spec": {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": values.optional("class", json!(["fast"])),
        "volumeMode": values.optional("mode", json!(["Filesystem"])),
        "volumeName": values.optional("volume", json!([""])),
        "resources": {"requests": {"storage": values.pick("size", json!(["1Gi", "1024Mi"]))}},
    }})
}

pub(super) fn gadget(values: &Values<'_>) -> Value {
    let listener = |values: &Values<'_>, name: &str| json!({"name": name, "port": values.optional("port", json!([81, 82])), "tls": values.optional("tls", json!([{}]))});
    let step = |values: &Values<'_>, run: &str| json!({"run": run, "retries": values.optional("retries", json!([0]))});
    let free_form =
        json!([{}, {"a": {"b": 1}}, {"a": {"c": [1, 2]}}, {"a": null}, {"a": "text"}, {"a": {}}]);
    json!({"spec": {
        "mode": values.optional("mode", json!(["Fast", "Safe"])),
        "note": values.optional("note", json!(["a", ""])),
        "backup": values.block("backup", |values| json!({
            "schedule": values.optional("schedule", json!(["@weekly"])),
            "bucket": values.optional("bucket", json!(["a", "b"])),
        })),
        "listeners": values.list("listeners", 0, &["a", "b", "c"], listener),
        "steps": values.list("steps", 0, &["build", "test"], step),
        "zones": values.list("zones", 0, &["a", "b", "c"], |_, zone| zone.into()),
        "settings": values.map("settings", &["a", "b"], json!(["1", "2", "", null])),
        "values": values.optional("values", free_form),
    }})
}
