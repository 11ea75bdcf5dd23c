//! The rules between fields, with one file for each API group.

mod admissionregistration;
mod apiregistration;
mod apps;
mod autoscaling;
mod batch;
mod core;
mod discovery;
mod flowcontrol;
mod meta;
mod networking;
mod node;
mod policy;
mod rbac;
mod resource;
mod scheduling;
mod storage;

use std::collections::HashMap;
use std::sync::LazyLock;

use crdsmith_schema_model::built_in::go_type;

use super::rule::{Rule, Rules};

const GROUPS: &[Rules] = &[
    admissionregistration::RULES,
    apiregistration::RULES,
    apps::RULES,
    autoscaling::RULES,
    batch::RULES,
    discovery::RULES,
    flowcontrol::RULES,
    meta::RULES,
    networking::RULES,
    node::RULES,
    policy::RULES,
    rbac::RULES,
    resource::RULES,
    scheduling::RULES,
    storage::RULES,
];

/// The kinds whose rules are known, here or among their fields' facts. Any other is unchecked.
#[rustfmt::skip]
const COVERED: &[(&str, &[&str])] = &[
    ("admissionregistration.v1", &[
        "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
        "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
    ]),
    ("apiregistration.v1", &["APIService"]),
    ("apps.v1", &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    ("autoscaling.v1", &["HorizontalPodAutoscaler"]),
    ("autoscaling.v2", &["HorizontalPodAutoscaler"]),
    ("batch.v1", &["CronJob", "Job"]),
    ("coordination.v1", &["Lease"]),
    ("core.v1", &[
        "ConfigMap", "Endpoints", "LimitRange", "Namespace", "PersistentVolume", "PersistentVolumeClaim", "Pod",
        "PodTemplate", "ReplicationController", "ResourceQuota", "Secret", "Service", "ServiceAccount",
    ]),
    ("discovery.v1", &["EndpointSlice"]),
    ("flowcontrol.v1", &["FlowSchema", "PriorityLevelConfiguration"]),
    ("networking.v1", &["Ingress", "IngressClass", "NetworkPolicy", "ServiceCIDR"]),
    ("node.v1", &["RuntimeClass"]),
    ("policy.v1", &["PodDisruptionBudget"]),
    ("rbac.v1", &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]),
    ("resource.v1", &["DeviceClass", "ResourceClaim", "ResourceClaimTemplate"]),
    ("scheduling.v1", &["PriorityClass"]),
    ("storage.v1", &["CSIDriver", "StorageClass", "VolumeAttributesClass"]),
];

static BY_TYPE: LazyLock<HashMap<&str, Vec<Rule>>> = LazyLock::new(|| {
    let mut by_type = HashMap::<_, Vec<_>>::new();
    for &(go_type, rules) in GROUPS.iter().chain(core::FILES).copied().flatten() {
        by_type.entry(go_type).or_default().extend(rules);
    }
    by_type
});

pub(super) fn rules_of(definition: &str) -> &'static [Rule] {
    let rules = go_type(definition).and_then(|name| BY_TYPE.get(name));
    rules.map_or(&[], Vec::as_slice)
}

pub(super) fn covers(definition: &str) -> bool {
    let name = go_type(definition).and_then(|name| name.rsplit_once('.'));
    let (package, kind) = name.unwrap_or_default();
    let mut covered = COVERED.iter();
    covered.any(|(known, kinds)| *known == package && kinds.contains(&kind))
}

#[cfg(test)]
mod tests {
    use crdsmith_schema_model::KubernetesVersion;

    use super::BY_TYPE;

    #[test]
    fn each_rule_is_for_a_type_that_exists() {
        let definitions = KubernetesVersion::default().definitions();
        let packages = ["api", "apimachinery.pkg.apis", "kube-aggregator.pkg.apis"];
        for name in BY_TYPE.keys() {
            let is_in = |package| {
                definitions
                    .get(&format!("io.k8s.{package}.{name}"))
                    .is_some()
            };
            assert!(packages.into_iter().any(is_in), "{name}");
        }
    }
}
