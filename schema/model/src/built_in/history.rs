//! When kinds, versions and fields came and went.

use std::sync::Arc;

use super::KubernetesVersion;
use super::recorded::served_by_default;
use crate::model::{Definitions, group_of, split_api_version, version_priority};

/// What Kubernetes removed before the oldest recorded release, by the minor number of the first
/// release without it.
#[rustfmt::skip]
const REMOVED: &[(u32, &str, &[&str])] = &[
    (16, "apps/v1beta1", &["ControllerRevision", "Deployment", "StatefulSet"]),
    (16, "apps/v1beta2", &["ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    (16, "extensions/v1beta1", &["DaemonSet", "Deployment", "NetworkPolicy", "PodSecurityPolicy", "ReplicaSet"]),
    (22, "admissionregistration.k8s.io/v1beta1", &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]),
    (22, "apiextensions.k8s.io/v1beta1", &["CustomResourceDefinition"]),
    (22, "apiregistration.k8s.io/v1beta1", &["APIService"]),
    (22, "authentication.k8s.io/v1beta1", &["TokenReview"]),
    (22, "authorization.k8s.io/v1beta1", &["LocalSubjectAccessReview", "SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"]),
    (22, "certificates.k8s.io/v1beta1", &["CertificateSigningRequest"]),
    (22, "coordination.k8s.io/v1beta1", &["Lease"]),
    (22, "extensions/v1beta1", &["Ingress"]),
    (22, "networking.k8s.io/v1beta1", &["Ingress", "IngressClass"]),
    (22, "rbac.authorization.k8s.io/v1beta1", &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]),
    (22, "scheduling.k8s.io/v1beta1", &["PriorityClass"]),
    (22, "storage.k8s.io/v1beta1", &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"]),
    (25, "autoscaling/v2beta1", &["HorizontalPodAutoscaler"]),
    (25, "batch/v1beta1", &["CronJob"]),
    (25, "discovery.k8s.io/v1beta1", &["EndpointSlice"]),
    (25, "events.k8s.io/v1beta1", &["Event"]),
    (25, "node.k8s.io/v1beta1", &["RuntimeClass"]),
    (25, "policy/v1beta1", &["PodDisruptionBudget", "PodSecurityPolicy"]),
    (26, "autoscaling/v2beta2", &["HorizontalPodAutoscaler"]),
    (26, "flowcontrol.apiserver.k8s.io/v1beta1", &["FlowSchema", "PriorityLevelConfiguration"]),
    (27, "storage.k8s.io/v1beta1", &["CSIStorageCapacity"]),
    (29, "flowcontrol.apiserver.k8s.io/v1beta2", &["FlowSchema", "PriorityLevelConfiguration"]),
    (32, "flowcontrol.apiserver.k8s.io/v1beta3", &["FlowSchema", "PriorityLevelConfiguration"]),
];

/// Whether a release serves a kind in some `apiVersion`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Availability {
    /// It is served by default.
    Served,
    /// It is alpha or beta, and served only where a cluster turns it on.
    Optional,
    /// This later release is the first to have it.
    AddedIn(KubernetesVersion),
    /// The release with this minor number was the first without it.
    RemovedIn(u32),
    /// No release is known to have it.
    Unknown,
}

impl KubernetesVersion {
    /// Whether this release serves a built-in kind in this `apiVersion`.
    ///
    /// ```
    /// use crdsmith_schema::KubernetesVersion::{V1_33, V1_34};
    /// use crdsmith_schema::built_in::Availability;
    ///
    /// assert_eq!(V1_33.availability("batch/v1", "CronJob"), Availability::Served);
    /// assert_eq!(V1_33.availability("batch/v1beta1", "CronJob"), Availability::RemovedIn(25));
    /// assert_eq!(V1_33.availability("resource.k8s.io/v1", "DeviceClass"), Availability::AddedIn(V1_34));
    /// ```
    pub fn availability(self, api_version: &str, kind: &str) -> Availability {
        let name = (api_version, kind);
        if served_by_default(self).any(|served| served == name) {
            return Availability::Served;
        }
        let has_it = |release: &Self| release.kind_names().any(|known| known == name);
        let (earlier, later) = Self::ALL.split_at(self.index());
        if has_it(&self) {
            return Availability::Optional;
        } else if let Some(first) = later.iter().copied().find(has_it) {
            return Availability::AddedIn(first);
        } else if let Some(last) = earlier.iter().copied().rfind(has_it) {
            return Availability::RemovedIn(last.minor() + 1);
        }
        for &(minor, removed, kinds) in REMOVED {
            if removed == api_version && kinds.contains(&kind) {
                return Availability::RemovedIn(minor);
            }
        }
        Availability::Unknown
    }

    /// The best `apiVersion` in which this release serves a kind by default. One of `group` comes
    /// before those of other groups.
    pub fn preferred_api_version(self, group: &str, kind: &str) -> Option<&'static str> {
        let namesakes = served_by_default(self).filter(|&(_, name)| name == kind);
        let rank = |api_version: &&str| {
            let priority = version_priority(split_api_version(api_version).1);
            (group_of(api_version) != group, priority)
        };
        namesakes
            .map(|(api_version, _)| api_version)
            .min_by_key(rank)
    }

    /// Whether this release has a field in a type such as `io.k8s.api.core.v1.PodSpec`.
    pub fn has_field(self, definition: &str, field: &str) -> bool {
        let schema = self.definitions().get(definition);
        schema.is_some_and(|schema| schema.properties.contains_key(field))
    }

    /// Its [definitions](Self::definitions), and the types and fields that only earlier releases
    /// have. Kubernetes takes alpha fields out again.
    pub fn definitions_with_dropped(self) -> Definitions {
        let mut all = self.definitions().clone();
        let by_name = Arc::make_mut(&mut all.0);
        for earlier in Self::ALL[..self.index()].iter().rev() {
            for (name, old) in earlier.definitions().0.iter() {
                let kept = by_name.entry(name.clone()).or_insert_with(|| old.clone());
                for (field, schema) in &old.properties {
                    if !kept.properties.contains_key(field) {
                        kept.properties.insert(field.clone(), schema.clone());
                    }
                }
            }
        }
        all
    }

    /// Help for a field that this release's `definition` lacks, if another release has it.
    ///
    /// ```
    /// use crdsmith_schema::KubernetesVersion::V1_33;
    ///
    /// let help = |field| V1_33.field_help("io.k8s.api.core.v1.PodSpec", field);
    /// assert_eq!(help("hostnameOverride").unwrap(), "Kubernetes 1.34 adds this field, and 1.33 lacks it");
    /// assert_eq!(help("hostnameOveride"), None);
    /// ```
    pub fn field_help(self, definition: &str, field: &str) -> Option<String> {
        let has_it = |release: &Self| release.has_field(definition, field);
        let (earlier, later) = Self::ALL.split_at(self.index());
        if has_it(&self) {
            None
        } else if let Some(first) = later.iter().copied().find(has_it) {
            Some(format!(
                "Kubernetes {first} adds this field, and {self} lacks it"
            ))
        } else {
            let last = earlier.iter().copied().rfind(has_it)?;
            Some(format!("Kubernetes {last} was the last to have this field"))
        }
    }
}
