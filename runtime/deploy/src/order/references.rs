//! Edges from the references that Kubernetes defines between its own kinds.

use std::collections::HashMap;

use crdsmith_schema::group_of;
use serde_json::Value;

use super::{Index, Name, Object, written};
use crate::object::{ADMISSION, RBAC};
use crate::schedule::Edge;
use crate::{items, text, workload};

/// Each object follows the objects of the graph that it names.
pub(super) fn edges(index: &Index<'_>) -> Vec<(usize, Edge)> {
    let mut bindings: HashMap<(&str, &str), Vec<Edge>> = HashMap::new();
    let mut limits: HashMap<&str, Vec<Edge>> = HashMap::new();
    for object in index.objects {
        let namespace = object.id.namespace_or_empty();
        if object.id.is("", "LimitRange") || object.id.is("", "ResourceQuota") {
            limits.entry(namespace).or_default().push(written(object));
        } else if object.id.group() == RBAC {
            for account in workload::bound_accounts(object.value, namespace) {
                bindings.entry(account).or_default().push(written(object));
            }
        }
    }

    let mut edges = Vec::new();
    for object in index.objects {
        let namespace = object.id.namespace_or_empty();
        let pod = workload::pod(object.value);
        let mut found: Vec<Edge> = named_by(object)
            .into_iter()
            .filter_map(|it| index.find(it))
            .map(written)
            .collect();
        if let Some(pod) = pod {
            found.extend(
                bindings
                    .get(&(namespace, workload::service_account(pod)))
                    .into_iter()
                    .flatten(),
            );
        }
        if pod.is_some() || object.id.is_claim() {
            found.extend(limits.get(namespace).into_iter().flatten());
        }
        edges.extend(found.into_iter().map(|edge| (object.part, edge)));
    }
    edges
}

fn named_by<'a>(object: &'a Object<'a>) -> Vec<Name<'a>> {
    let (value, spec, namespace) = (
        object.value,
        &object.value["spec"],
        object.id.namespace_or_empty(),
    );
    let mut names = match (object.id.group(), object.id.kind.as_str()) {
        ("", "Secret") => {
            let account =
                text(&value["metadata"]["annotations"]["kubernetes.io/service-account.name"]);
            vec![["", "ServiceAccount", namespace, account]]
        }
        ("", "PersistentVolumeClaim") => named_by_claim(value),
        ("apps", "StatefulSet") => {
            let mut names: Vec<_> = items(&spec["volumeClaimTemplates"])
                .iter()
                .flat_map(named_by_claim)
                .collect();
            names.push(["", "Service", namespace, text(&spec["serviceName"])]);
            names
        }
        ("autoscaling", "HorizontalPodAutoscaler") => {
            let target = &spec["scaleTargetRef"];
            vec![[
                group_of(text(&target["apiVersion"])),
                text(&target["kind"]),
                namespace,
                text(&target["name"]),
            ]]
        }
        ("networking.k8s.io", "Ingress") => {
            vec![[
                "networking.k8s.io",
                "IngressClass",
                "",
                text(&spec["ingressClassName"]),
            ]]
        }
        (RBAC, "RoleBinding" | "ClusterRoleBinding") => {
            let (kind, name) = (
                text(&value["roleRef"]["kind"]),
                text(&value["roleRef"]["name"]),
            );
            vec![[
                RBAC,
                kind,
                if kind == "Role" { namespace } else { "" },
                name,
            ]]
        }
        (ADMISSION, binding) if binding.ends_with("PolicyBinding") => {
            vec![[
                ADMISSION,
                binding.trim_end_matches("Binding"),
                "",
                text(&spec["policyName"]),
            ]]
        }
        _ => Vec::new(),
    };
    if let Some(pod) = workload::pod(value) {
        names.extend(named_by_pod(pod, namespace));
    }
    names
}

fn named_by_claim(claim: &Value) -> Vec<Name<'_>> {
    let spec = &claim["spec"];
    vec![
        [
            "storage.k8s.io",
            "StorageClass",
            "",
            workload::storage_class(claim),
        ],
        [
            "storage.k8s.io",
            "VolumeAttributesClass",
            "",
            text(&spec["volumeAttributesClassName"]),
        ],
        ["", "PersistentVolume", "", text(&spec["volumeName"])],
    ]
}

fn named_by_pod<'a>(pod: &'a Value, namespace: &'a str) -> Vec<Name<'a>> {
    let spec = &pod["spec"];
    let config_map = |name: &'a Value| ["", "ConfigMap", namespace, text(name)];
    let secret = |name: &'a Value| ["", "Secret", namespace, text(name)];
    let mut names = vec![
        [
            "",
            "ServiceAccount",
            namespace,
            workload::service_account(pod),
        ],
        [
            "scheduling.k8s.io",
            "PriorityClass",
            "",
            text(&spec["priorityClassName"]),
        ],
        [
            "node.k8s.io",
            "RuntimeClass",
            "",
            text(&spec["runtimeClassName"]),
        ],
    ];
    for pull_secret in items(&spec["imagePullSecrets"]) {
        names.push(secret(&pull_secret["name"]));
    }
    for claim in items(&spec["resourceClaims"]) {
        names.push([
            "resource.k8s.io",
            "ResourceClaim",
            namespace,
            text(&claim["resourceClaimName"]),
        ]);
        names.push([
            "resource.k8s.io",
            "ResourceClaimTemplate",
            namespace,
            text(&claim["resourceClaimTemplateName"]),
        ]);
    }
    for container in items(&spec["initContainers"])
        .iter()
        .chain(items(&spec["containers"]))
    {
        for source in items(&container["envFrom"]) {
            names.push(config_map(&source["configMapRef"]["name"]));
            names.push(secret(&source["secretRef"]["name"]));
        }
        for variable in items(&container["env"]) {
            names.push(config_map(
                &variable["valueFrom"]["configMapKeyRef"]["name"],
            ));
            names.push(secret(&variable["valueFrom"]["secretKeyRef"]["name"]));
        }
    }
    for volume in items(&spec["volumes"]) {
        names.push(config_map(&volume["configMap"]["name"]));
        names.push(secret(&volume["secret"]["secretName"]));
        names.push(secret(&volume["csi"]["nodePublishSecretRef"]["name"]));
        names.push([
            "storage.k8s.io",
            "CSIDriver",
            "",
            text(&volume["csi"]["driver"]),
        ]);
        names.push([
            "",
            "PersistentVolumeClaim",
            namespace,
            text(&volume["persistentVolumeClaim"]["claimName"]),
        ]);
        names.extend(named_by_claim(&volume["ephemeral"]["volumeClaimTemplate"]));
        for source in items(&volume["projected"]["sources"]) {
            names.push(config_map(&source["configMap"]["name"]));
            names.push(secret(&source["secret"]["name"]));
        }
    }
    names
}
