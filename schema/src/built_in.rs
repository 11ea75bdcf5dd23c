//! The groups and kinds that kube-apiserver itself serves.
//!
//! ```
//! use crdsmith_schema::built_in;
//!
//! assert!(built_in::is_group("networking.k8s.io"));
//! assert!(!built_in::is_group("gateway.networking.k8s.io"));
//! assert!(!built_in::is_kind("networking.k8s.io", "Ingres"));
//! assert_eq!(built_in::suggestion("Ingres").unwrap(), "did you mean `Ingress`, in networking.k8s.io/v1?");
//! ```

use crate::model::group_of;
use crate::spelling::nearest;

/// The kinds that Kubernetes 1.35 serves by default, by their preferred `apiVersion`.
#[rustfmt::skip]
const STABLE: &[(&str, &[&str])] = &[
    ("v1", &["Binding", "ComponentStatus", "ConfigMap", "Endpoints", "Event", "LimitRange", "Namespace", "Node", "PersistentVolume", "PersistentVolumeClaim", "Pod", "PodTemplate", "ReplicationController", "ResourceQuota", "Secret", "Service", "ServiceAccount"]),
    ("admissionregistration.k8s.io/v1", &["MutatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration"]),
    ("apiextensions.k8s.io/v1", &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io/v1", &["APIService"]),
    ("apps/v1", &["ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    ("authentication.k8s.io/v1", &["SelfSubjectReview", "TokenReview"]),
    ("authorization.k8s.io/v1", &["LocalSubjectAccessReview", "SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"]),
    ("autoscaling/v2", &["HorizontalPodAutoscaler"]),
    ("batch/v1", &["CronJob", "Job"]),
    ("certificates.k8s.io/v1", &["CertificateSigningRequest"]),
    ("coordination.k8s.io/v1", &["Lease"]),
    ("discovery.k8s.io/v1", &["EndpointSlice"]),
    ("events.k8s.io/v1", &["Event"]),
    ("flowcontrol.apiserver.k8s.io/v1", &["FlowSchema", "PriorityLevelConfiguration"]),
    ("networking.k8s.io/v1", &["IPAddress", "Ingress", "IngressClass", "NetworkPolicy", "ServiceCIDR"]),
    ("node.k8s.io/v1", &["RuntimeClass"]),
    ("policy/v1", &["PodDisruptionBudget"]),
    ("rbac.authorization.k8s.io/v1", &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]),
    ("resource.k8s.io/v1", &["DeviceClass", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice"]),
    ("scheduling.k8s.io/v1", &["PriorityClass"]),
    ("storage.k8s.io/v1", &["CSIDriver", "CSINode", "CSIStorageCapacity", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"]),
];

/// The kinds up to Kubernetes 1.37 that were alpha, beta or absent in 1.35, by group. Their
/// versions still change.
#[rustfmt::skip]
const NEWER: &[(&str, &[&str])] = &[
    ("admissionregistration.k8s.io", &["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"]),
    ("certificates.k8s.io", &["ClusterTrustBundle", "PodCertificateRequest"]),
    ("coordination.k8s.io", &["LeaseCandidate"]),
    ("internal.apiserver.k8s.io", &["StorageVersion"]),
    ("lifecycle.k8s.io", &["Eviction", "EvictionRequest"]),
    ("resource.k8s.io", &["DeviceTaintRule", "ResourcePoolStatusRequest"]),
    ("scheduling.k8s.io", &["CompositePodGroup", "PodGroup", "Workload"]),
    ("storagemigration.k8s.io", &["StorageVersionMigration"]),
];

fn groups() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    let stable = STABLE
        .iter()
        .map(|&(api_version, kinds)| (group_of(api_version), kinds));
    stable.chain(NEWER.iter().copied())
}

/// Whether the group is Kubernetes' own.
///
/// The suffix `.k8s.io` does not tell, since Gateway API and many other CRDs have it too. A group
/// without a dot always counts, even a removed or misspelt one, because no CRD may have it.
pub fn is_group(group: &str) -> bool {
    !group.contains('.') || groups().any(|(known, _)| known == group)
}

/// Whether Kubernetes has this kind in this group, in any version. Alpha kinds count.
///
/// A kind that is missing from a built-in group is misspelt, removed, or newer than this library.
pub fn is_kind(group: &str, kind: &str) -> bool {
    groups().any(|(known, kinds)| known == group && kinds.contains(&kind))
}

/// What to make of a kind that its built-in group lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownKind {
    /// It is one slip away from a kind of its group, or its group is plainly the wrong one.
    Mistaken,
    /// Its group has no dot, so no CRD can add it. Another release of Kubernetes may have it.
    NotServed,
    /// An approved CRD may add it, or another release of Kubernetes.
    Unlisted,
}

/// `None` for a kind that Kubernetes has, for one of a custom group, and for a new name in a
/// version that this library does not know.
pub fn unknown_kind(api_version: &str, kind: &str) -> Option<UnknownKind> {
    let group = group_of(api_version);
    if !is_group(group) || is_kind(group, kind) {
        return None;
    }
    // Real kinds can be two letters apart, as ResourceClaim and ResourceClass were.
    let lowercase = kind.to_lowercase();
    let is_near = |known: &&str| strsim::osa_distance(&known.to_lowercase(), &lowercase) <= 1;
    let mut own = groups().filter(|(known, _)| *known == group).peekable();
    if own.peek().is_none() || own.any(|(_, kinds)| kinds.iter().any(is_near)) {
        Some(UnknownKind::Mistaken)
    } else if group.contains('.') {
        let is_known_version = stable_kinds().any(|(known, _)| known == api_version);
        is_known_version.then_some(UnknownKind::Unlisted)
    } else if stable_kinds().any(|(_, known)| known == kind) {
        Some(UnknownKind::Mistaken)
    } else {
        Some(UnknownKind::NotServed)
    }
}

/// The preferred `apiVersion` and the name of each kind that Kubernetes serves by default.
pub fn stable_kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    STABLE
        .iter()
        .flat_map(|&(api_version, kinds)| kinds.iter().map(move |&kind| (api_version, kind)))
}

/// What to write in place of a kind that is misspelt or in the wrong group. `None` if no stable
/// kind is close.
pub fn suggestion(kind: &str) -> Option<String> {
    let meant = nearest(kind, stable_kinds().map(|(_, name)| name))?;
    let (api_version, _) = stable_kinds().find(|(_, name)| *name == meant)?;
    if meant == kind {
        Some(format!("use {api_version}"))
    } else {
        Some(format!("did you mean `{meant}`, in {api_version}?"))
    }
}
