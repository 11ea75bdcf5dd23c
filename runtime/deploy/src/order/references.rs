//! Edges from the references that Kubernetes defines between its own kinds.

use std::collections::HashMap;

use crdsmith_schema::group_of;
use crdsmith_schema::json::{items, text};
use serde_json::Value;

use super::{Index, Name, Object, written};
use crate::object::{ADMISSION, RBAC};
use crate::schedule::Edge;
use crate::{ObjectIdExt, workload};

const NETWORKING: &str = "networking.k8s.io";
const RESOURCE: &str = "resource.k8s.io";
const STORAGE: &str = "storage.k8s.io";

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
        let named = References::of(object).filter_map(|name| index.find(name));
        let mut found: Vec<Edge> = named.map(written).collect();
        if let Some(pod) = pod {
            let account = (namespace, workload::service_account(pod));
            found.extend(bindings.get(&account).into_iter().flatten());
        }
        if pod.is_some() || object.id.is_claim() {
            found.extend(limits.get(namespace).into_iter().flatten());
        }
        edges.extend(found.into_iter().map(|edge| (object.node, edge)));
    }
    edges
}

/// The objects that one object names. A field that is not set gives an empty name, which no object
/// has.
struct References<'a> {
    namespace: &'a str,
    names: Vec<Name<'a>>,
}

impl<'a> References<'a> {
    fn of(object: &'a Object<'a>) -> impl Iterator<Item = Name<'a>> {
        let mut references = Self {
            namespace: object.id.namespace_or_empty(),
            names: Vec::new(),
        };
        references.read_object(object);
        if let Some(pod) = workload::pod(object.value) {
            references.read_pod(pod);
        }
        references.names.into_iter()
    }

    fn namespaced(&mut self, group: &'a str, kind: &'a str, name: &'a Value) {
        self.names.push([group, kind, self.namespace, text(name)]);
    }

    fn cluster_wide(&mut self, group: &'a str, kind: &'a str, name: &'a Value) {
        self.names.push([group, kind, "", text(name)]);
    }

    fn config_map_and_secret(&mut self, config_map: &'a Value, secret: &'a Value) {
        self.namespaced("", "ConfigMap", &config_map["name"]);
        self.namespaced("", "Secret", &secret["name"]);
    }

    fn read_object(&mut self, Object { id, value, .. }: &'a Object<'a>) {
        let spec = &value["spec"];
        match (id.group(), id.kind.as_str()) {
            ("", "Secret") => {
                let account =
                    &value["metadata"]["annotations"]["kubernetes.io/service-account.name"];
                self.namespaced("", "ServiceAccount", account);
            }
            ("", "PersistentVolumeClaim") => self.read_claim(value),
            ("apps", "StatefulSet") => {
                for claim in items(&spec["volumeClaimTemplates"]) {
                    self.read_claim(claim);
                }
                self.namespaced("", "Service", &spec["serviceName"]);
            }
            ("autoscaling", "HorizontalPodAutoscaler") => {
                let target = &spec["scaleTargetRef"];
                let group = group_of(text(&target["apiVersion"]));
                self.namespaced(group, text(&target["kind"]), &target["name"]);
            }
            (NETWORKING, "Ingress") => {
                self.cluster_wide(NETWORKING, "IngressClass", &spec["ingressClassName"]);
            }
            (RBAC, "RoleBinding" | "ClusterRoleBinding") => match text(&value["roleRef"]["kind"]) {
                "Role" => self.namespaced(RBAC, "Role", &value["roleRef"]["name"]),
                kind => self.cluster_wide(RBAC, kind, &value["roleRef"]["name"]),
            },
            (ADMISSION, binding) if binding.ends_with("PolicyBinding") => {
                let kind = binding.trim_end_matches("Binding");
                self.cluster_wide(ADMISSION, kind, &spec["policyName"]);
            }
            _ => {}
        }
    }

    fn read_claim(&mut self, claim: &'a Value) {
        let class = workload::storage_class(claim);
        self.names.push([STORAGE, "StorageClass", "", class]);
        let attributes = &claim["spec"]["volumeAttributesClassName"];
        self.cluster_wide(STORAGE, "VolumeAttributesClass", attributes);
        self.cluster_wide("", "PersistentVolume", &claim["spec"]["volumeName"]);
    }

    fn read_pod(&mut self, pod: &'a Value) {
        let spec = &pod["spec"];
        let account = [
            "",
            "ServiceAccount",
            self.namespace,
            workload::service_account(pod),
        ];
        self.names.push(account);
        let priority = &spec["priorityClassName"];
        self.cluster_wide("scheduling.k8s.io", "PriorityClass", priority);
        self.cluster_wide("node.k8s.io", "RuntimeClass", &spec["runtimeClassName"]);
        for secret in items(&spec["imagePullSecrets"]) {
            self.namespaced("", "Secret", &secret["name"]);
        }
        for claim in items(&spec["resourceClaims"]) {
            self.namespaced(RESOURCE, "ResourceClaim", &claim["resourceClaimName"]);
            let template = &claim["resourceClaimTemplateName"];
            self.namespaced(RESOURCE, "ResourceClaimTemplate", template);
        }
        let init_containers = items(&spec["initContainers"]).iter();
        for container in init_containers.chain(items(&spec["containers"])) {
            for source in items(&container["envFrom"]) {
                self.config_map_and_secret(&source["configMapRef"], &source["secretRef"]);
            }
            for variable in items(&container["env"]) {
                let source = &variable["valueFrom"];
                self.config_map_and_secret(&source["configMapKeyRef"], &source["secretKeyRef"]);
            }
        }
        for volume in items(&spec["volumes"]) {
            self.namespaced("", "ConfigMap", &volume["configMap"]["name"]);
            self.namespaced("", "Secret", &volume["secret"]["secretName"]);
            self.namespaced("", "Secret", &volume["csi"]["nodePublishSecretRef"]["name"]);
            self.cluster_wide(STORAGE, "CSIDriver", &volume["csi"]["driver"]);
            let claim = &volume["persistentVolumeClaim"]["claimName"];
            self.namespaced("", "PersistentVolumeClaim", claim);
            self.read_claim(&volume["ephemeral"]["volumeClaimTemplate"]);
            for source in items(&volume["projected"]["sources"]) {
                self.config_map_and_secret(&source["configMap"], &source["secret"]);
            }
        }
    }
}
