//! Reading the Pods that an object stands for.

use serde_json::Value;

use super::{items, text};

/// Where the kinds that run Pods keep the Pod, as JSON pointers. Custom kinds copy the second.
const TEMPLATES: [&str; 3] = ["", "/spec/template", "/spec/jobTemplate/spec/template"];

pub(crate) fn pointer(object: &Value) -> Option<&'static str> {
    let candidates = if object["kind"] == "Pod" {
        &TEMPLATES[..1]
    } else {
        &TEMPLATES[1..]
    };
    let holds_pod = |pointer: &&str| {
        object
            .pointer(pointer)
            .is_some_and(|pod| pod["spec"]["containers"].is_array())
    };
    candidates.iter().copied().find(holds_pod)
}

/// A Pod itself, or the template of a workload's Pods.
pub(crate) fn pod(object: &Value) -> Option<&Value> {
    object.pointer(pointer(object)?)
}

pub(crate) fn pod_mut(object: &mut Value) -> Option<&mut Value> {
    object.pointer_mut(pointer(object)?)
}

pub(crate) fn service_account(pod: &Value) -> &str {
    let names = ["serviceAccountName", "serviceAccount"].map(|field| text(&pod["spec"][field]));
    names
        .into_iter()
        .find(|name| !name.is_empty())
        .unwrap_or("default")
}

/// The namespace and name of each ServiceAccount to which a RoleBinding or ClusterRoleBinding gives its role.
pub(crate) fn bound_accounts<'a>(
    binding: &'a Value,
    own_namespace: &'a str,
) -> Vec<(&'a str, &'a str)> {
    let mut accounts = Vec::new();
    for subject in items(&binding["subjects"]) {
        if subject["kind"] == "ServiceAccount" {
            accounts.push((
                subject["namespace"].as_str().unwrap_or(own_namespace),
                text(&subject["name"]),
            ));
        }
    }
    accounts
}

/// The class that a claim names; empty if it names none. The older annotation outranks the field, as on the server.
pub(crate) fn storage_class(claim: &Value) -> &str {
    let annotation = &claim["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
    annotation
        .as_str()
        .unwrap_or(text(&claim["spec"]["storageClassName"]))
}
