//! Stand-ins for the projects' programs, as far as they write what a deployment meets or waits for.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use crdsmith_testkit::{Containers, Rest, Result};
use serde_json::{Value, json};

use crate::{items, text};

const ADMISSION: &str = "/apis/admissionregistration.k8s.io/v1";
const MONITORING: &str = "/apis/monitoring.coreos.com/v1";
const METRICS: &str = "/apis/metrics.k8s.io/v1beta1";

/// What stands for a generated certificate or password, in base64.
pub(crate) fn generated() -> String {
    BASE64.encode("generated in the cluster")
}

pub(crate) struct StandIns;

impl Containers for StandIns {
    fn run(&self, pod: &Value, container: &Value, api: &Rest) -> Result<()> {
        let namespace = text(&pod["metadata"]["namespace"]);
        let secrets = format!("/api/v1/namespaces/{namespace}/secrets");
        match (namespace, text(&container["name"])) {
            ("ingress-nginx", "create") => {
                create_secret(api, &secrets, flag(container, "--secret-name")?, "ca")
            }
            ("ingress-nginx", "patch") => {
                let secret =
                    api.get(&format!("{secrets}/{}", flag(container, "--secret-name")?))?;
                let name = flag(container, "--webhook-name")?;
                fill_ca_bundle(
                    api,
                    &format!("{ADMISSION}/validatingwebhookconfigurations/{name}"),
                    &secret["data"]["ca"],
                )
            }
            ("cert-manager", "cert-manager-cainjector") => inject_ca(api),
            ("argocd", "secret-init") => create_secret(api, &secrets, "argocd-redis", "auth"),
            ("argocd", "argocd-server") => {
                fill_secret(api, &format!("{secrets}/argocd-secret"), "server.secretkey")
            }
            ("monitoring", "prometheus-operator") => report_available(api),
            _ => Ok(()),
        }
    }

    /// The API of prometheus-adapter.
    fn serve(&self, path: &str) -> Option<Value> {
        let version = "metrics.k8s.io/v1beta1";
        match path.strip_prefix(METRICS)? {
            "" => {
                let pods = json!({"name": "pods", "namespaced": true, "kind": "PodMetrics", "verbs": ["get", "list"]});
                Some(
                    json!({"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": version, "resources": [pods]}),
                )
            }
            _ => Some(
                json!({"apiVersion": version, "kind": "PodMetricsList", "metadata": {}, "items": []}),
            ),
        }
    }
}

fn flag<'a>(container: &'a Value, name: &str) -> Result<&'a str> {
    let value = items(&container["args"])
        .iter()
        .find_map(|word| text(word).strip_prefix(name)?.strip_prefix('='));
    value.ok_or_else(|| format!("{name} is missing").into())
}

fn create_secret(api: &Rest, secrets: &str, name: &str, key: &str) -> Result<()> {
    api.create(
        secrets,
        &json!({"metadata": {"name": name}, "data": {key: generated()}}),
    )
}

/// The value differs each time, so that a key which was lost and made again shows.
fn fill_secret(api: &Rest, path: &str, key: &str) -> Result<()> {
    let secret = api.get(path)?;
    if secret["data"][key].is_null() {
        let unique = BASE64.encode(text(&secret["metadata"]["resourceVersion"]));
        api.patch(path, &json!({"data": {key: unique}}))?;
    }
    Ok(())
}

fn fill_ca_bundle(api: &Rest, path: &str, ca: &Value) -> Result<()> {
    let live = api.get(path)?;
    let mut filled = live.clone();
    for webhook in filled["webhooks"].as_array_mut().into_iter().flatten() {
        webhook["clientConfig"]["caBundle"] = ca.clone();
    }
    if filled == live {
        Ok(())
    } else {
        api.update(path, &filled)
    }
}

fn inject_ca(api: &Rest) -> Result<()> {
    for plural in [
        "mutatingwebhookconfigurations",
        "validatingwebhookconfigurations",
    ] {
        for configuration in api.list(&format!("{ADMISSION}/{plural}"))? {
            let metadata = &configuration["metadata"];
            if metadata["annotations"]["cert-manager.io/inject-ca-from-secret"].is_string() {
                fill_ca_bundle(
                    api,
                    &format!("{ADMISSION}/{plural}/{}", text(&metadata["name"])),
                    &generated().into(),
                )?;
            }
        }
    }
    Ok(())
}

/// The Prometheus operator's statuses, without the StatefulSets that they speak of.
fn report_available(api: &Rest) -> Result<()> {
    for plural in ["prometheuses", "alertmanagers"] {
        for object in api.list(&format!("{MONITORING}/{plural}"))? {
            let (metadata, replicas) = (&object["metadata"], &object["spec"]["replicas"]);
            let condition = |name| {
                json!({"type": name, "status": "True", "observedGeneration": metadata["generation"],
                    "lastTransitionTime": metadata["creationTimestamp"]})
            };
            let status = json!({"conditions": [condition("Available"), condition("Reconciled")], "paused": false,
                "replicas": replicas, "updatedReplicas": replicas, "availableReplicas": replicas, "unavailableReplicas": 0});
            if object["status"] != status {
                let (namespace, name) = (text(&metadata["namespace"]), text(&metadata["name"]));
                let path = format!("{MONITORING}/namespaces/{namespace}/{plural}/{name}/status");
                api.patch(&path, &json!({"status": status}))?;
            }
        }
    }
    Ok(())
}
