//! The template of a workload's Pods.

use serde_json::{Value, json};

use super::annotations;
use super::values::{OMIT, Values};

pub(super) fn template(values: &Values<'_>) -> Value {
    let volumes = values.names("volumes", 0, &["config", "cache", "certs"]);
    let container = |values: &Values<'_>, name: &str| container(values, name, &volumes);
    let init_container = |values: &Values<'_>, name: &str| json!({"name": name, "image": values.pick("image", json!(["tools:1", "tools:2"])), "env": env(values)});
    let sources = volumes
        .iter()
        .map(|name| volume(&values.within("volumes"), name))
        .collect();
    let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "web"}}});
    let spread =
        json!({"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"});
    json!({
        "metadata": {
            "creationTimestamp": values.pick("exported", json!([null, OMIT])),
            "labels": {"app": "web", "tier": "web", "track": values.pick("track", json!(["stable", "canary", OMIT]))},
            "annotations": annotations(values),
        },
        "spec": {
            "containers": values.list("containers", 1, &["app", "proxy", "metrics"], container),
            "initContainers": values.list("initContainers", 0, &["migrate", "wait"], init_container),
            "volumes": values.or_blank("volumes", sources),
            "serviceAccountName": values.optional("account", json!(["web", "admin", ""])),
            "priorityClassName": values.optional("priority", json!(["high", ""])),
            "terminationGracePeriodSeconds": values.optional("grace", json!([10, 60])),
            "nodeSelector": values.map("nodeSelector", &["disk", "zone"], json!(["a", "b"])),
            "imagePullSecrets": values.list("pullSecrets", 0, &["hub", "mirror"], |_, name| json!({"name": name})),
            "tolerations": values.list("tolerations", 0, &["spot", "gpu"], |_, key| json!({"key": key, "operator": "Exists"})),
            "securityContext": values.optional("security", json!([{}, {"fsGroup": 2000}, {"runAsNonRoot": true}])),
            "topologySpreadConstraints": values.optional("spread", json!([[], [spread]])),
            "affinity": values.optional("affinity", json!([
                {},
                {"nodeAffinity": null, "podAffinity": null},
                {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
            ])),
        },
    })
}

fn container(values: &Values<'_>, name: &str, volumes: &[&str]) -> Value {
    let mounted = values.names("mounts", 0, &["config", "cache", "certs"]);
    let mounts = mounted
        .iter()
        .filter(|name| volumes.contains(name))
        .map(|name| mount(&values.within(name), name));
    let hook = json!([{"preStop": {"exec": {"command": ["drain"]}}}, {"preStop": {"sleep": {"seconds": 5}}}, {}]);
    json!({
        "name": name,
        "image": values.pick("image", json!(["web:1", "web:2", "web:3", "web:latest"])),
        "imagePullPolicy": values.optional("pull", json!(["Always", "IfNotPresent", ""])),
        "args": values.list("args", 0, &["--verbose", "--port=80", "serve"], |_, argument| argument.into()),
        "env": env(values),
        "envFrom": values.optional("envFrom", json!([[], [{"configMapRef": {"name": "a"}}], [{"secretRef": {"name": "a"}}]])),
        "ports": values.list("ports", 0, &["http", "dns", "dns-tcp"], port),
        "volumeMounts": values.or_blank("mounts", mounts.collect()),
        "readinessProbe": values.block("readiness", probe),
        "livenessProbe": values.block("liveness", probe),
        "lifecycle": values.optional("lifecycle", hook),
        "resources": values.block("resources", |values| json!({
            "requests": values.map("requests", &["cpu", "memory"], json!(["100m", 0.5, "1"])),
            "limits": values.map("limits", &["cpu", "memory"], json!([2, "2000m", "1Gi", "1024Mi"])),
        })),
        "securityContext": values.optional("security", json!([{}, {"runAsUser": 0}, {"capabilities": {"drop": ["ALL"]}}])),
    })
}

fn env(values: &Values<'_>) -> Value {
    let mut variables = values.list("env", 0, &["HOST", "LEVEL", "TOKEN"], |values, name| {
        let sources = json!([
            {"value": "one"},
            {"value": "two"},
            {"value": ""},
            {"value": null},
            {"valueFrom": {"secretKeyRef": {"name": "a", "key": "token"}}},
            {"valueFrom": {"configMapKeyRef": {"name": "a", "key": "level", "optional": true}}},
            {"valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
            {"valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}},
        ]);
        named(name, values.pick("source", sources))
    });
    // A chart's `extraEnv` may set a variable that the chart sets too.
    if let Some(list) = variables.as_array_mut()
        && values.index("extraEnv", 8) == 0
    {
        list.push(json!({"name": "LEVEL", "value": "debug"}));
    }
    variables
}

fn port(values: &Values<'_>, name: &str) -> Value {
    let tcp = || values.optional("protocol", json!(["TCP"]));
    match name {
        "http" => {
            json!({"name": name, "containerPort": values.pick("number", json!([80, 8080])), "protocol": tcp()})
        }
        "dns" => json!({"name": name, "containerPort": 53, "protocol": "UDP"}),
        _ => {
            json!({"name": name, "containerPort": values.pick("number", json!([53, 5353])), "protocol": tcp()})
        }
    }
}

fn mount(values: &Values<'_>, name: &str) -> Value {
    json!({
        "name": name,
        "mountPath": values.pick("path", json!([format!("/etc/{name}"), format!("/var/{name}")])),
        "readOnly": values.optional("readOnly", json!([true, false])),
        "subPath": values.optional("subPath", json!(["file", ""])),
    })
}

fn probe(values: &Values<'_>) -> Value {
    let handlers = json!([
        {"httpGet": {"path": "/healthz", "port": "http"}},
        {"httpGet": {"port": 8443, "scheme": "HTTPS", "httpHeaders": []}},
        {"tcpSocket": {"port": 80}},
        {"exec": {"command": ["check"]}, "httpGet": null},
        {"grpc": {"port": 9000}},
    ]);
    let mut probe = values.pick("handler", handlers);
    probe["periodSeconds"] = values.optional("period", json!([5, 20]));
    probe["initialDelaySeconds"] = values.optional("delay", json!([0, 15]));
    probe
}

fn volume(values: &Values<'_>, name: &str) -> Value {
    let sources = json!([
        {"emptyDir": {}},
        {"emptyDir": null},
        {"emptyDir": {"medium": "Memory", "sizeLimit": null}},
        {"configMap": {"name": "a"}},
        {"configMap": {"name": "b", "defaultMode": 256, "items": [{"key": "a", "path": "a"}]}},
        {"secret": {"secretName": "a"}},
        {"persistentVolumeClaim": {"claimName": "data"}},
        {"hostPath": {"path": "/var/log"}},
        {"projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}},
    ]);
    named(name, values.pick(name, sources))
}

fn named(name: &str, mut item: Value) -> Value {
    item["name"] = name.into();
    item
}
