//! The kinds whose readiness is written out by hand, from what their controllers do.

pub(super) mod built_in;
pub(super) mod configuration;
pub(super) mod flux;
pub(super) mod gateway;
pub(super) mod kro;

use serde::{Deserialize, Serialize};

use super::object::{Object, no_status};
use super::{State, Verdict};

/// The variants' names are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Contract {
    HelmRelease,
    HelmRepository,
    ExternalArtifact,
    /// Any other kind that Flux reconciles.
    #[serde(rename = "FluxSource")]
    Flux,
    /// An Alert or a Provider, which nothing reconciles.
    FluxNotification,
    ArtifactGenerator,
    PrometheusConfig,
    IstioConfig,
    VictoriaMetricsConfig,
    Valkey,
    GatewayClass,
    Gateway,
    Route,
    Policy,
    ResourceGraphDefinition,
    KroInstance,
    Deployment,
    StatefulSet,
    DaemonSet,
    ReplicaSet,
    Job,
    CronJob,
    Pod,
    PersistentVolumeClaim,
    Service,
    Ingress,
    PodDisruptionBudget,
    Namespace,
    CustomResourceDefinition,
    ApiService,
    PersistentVolume,
    Node,
    /// What the server sends in place of an object.
    Status,
    /// Ready once it exists, whatever its status says.
    Present,
}

/// A suffix does not tell them: `snapshot.storage.k8s.io` and many others are CRDs.
const BUILT_IN_GROUPS: &[&str] = &[
    "",
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "apps",
    "authentication.k8s.io",
    "authorization.k8s.io",
    "autoscaling",
    "batch",
    "certificates.k8s.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "internal.apiserver.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
    "storagemigration.k8s.io",
];

impl Contract {
    pub(super) fn of(group: &str, kind: &str) -> Option<Self> {
        const SOURCES: &str = "source.toolkit.fluxcd.io";
        const NOTIFICATIONS: &str = "notification.toolkit.fluxcd.io";
        Some(match (group, kind) {
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Self::HelmRelease,
            (SOURCES, "HelmRepository") => Self::HelmRepository,
            (SOURCES, "ExternalArtifact") => Self::ExternalArtifact,
            (SOURCES, "GitRepository" | "OCIRepository" | "HelmChart" | "Bucket") => Self::Flux,
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Self::Flux,
            (
                "image.toolkit.fluxcd.io",
                "ImageRepository" | "ImagePolicy" | "ImageUpdateAutomation",
            ) => Self::Flux,
            (NOTIFICATIONS, "Receiver") => Self::Flux,
            (NOTIFICATIONS, "Alert" | "Provider") => Self::FluxNotification,
            ("source.extensions.fluxcd.io", "ArtifactGenerator") => Self::ArtifactGenerator,
            ("hyperspike.io", "Valkey") => Self::Valkey,
            (gateway::GROUP, "GatewayClass") => Self::GatewayClass,
            (gateway::GROUP, "Gateway" | "ListenerSet")
            | (gateway::EXPERIMENTAL, "XListenerSet") => Self::Gateway,
            (gateway::GROUP, "HTTPRoute" | "GRPCRoute" | "TLSRoute" | "TCPRoute" | "UDPRoute") => {
                Self::Route
            }
            (gateway::GROUP | gateway::EXPERIMENTAL, kind) if kind.ends_with("Policy") => {
                Self::Policy
            }
            (gateway::GROUP, "ReferenceGrant") => Self::Present,
            ("kro.run", "ResourceGraphDefinition") => Self::ResourceGraphDefinition,
            ("apps", "Deployment") => Self::Deployment,
            ("apps", "StatefulSet") => Self::StatefulSet,
            ("apps", "DaemonSet") => Self::DaemonSet,
            ("apps", "ReplicaSet") => Self::ReplicaSet,
            ("batch", "Job") => Self::Job,
            ("batch", "CronJob") => Self::CronJob,
            ("", "Pod") => Self::Pod,
            ("", "PersistentVolumeClaim") => Self::PersistentVolumeClaim,
            ("", "Service") => Self::Service,
            ("", "Namespace") => Self::Namespace,
            ("networking.k8s.io", "Ingress") => Self::Ingress,
            ("policy", "PodDisruptionBudget") => Self::PodDisruptionBudget,
            ("apiextensions.k8s.io", "CustomResourceDefinition") => Self::CustomResourceDefinition,
            ("apiregistration.k8s.io", "APIService") => Self::ApiService,
            ("", "PersistentVolume") => Self::PersistentVolume,
            ("", "Node") => Self::Node,
            ("" | "meta.k8s.io", "Status") => Self::Status,
            _ if BUILT_IN_GROUPS.contains(&group) => Self::Present,
            _ => return configuration::contract(group, kind),
        })
    }

    /// The first revision of the stored format that has this contract.
    pub(super) fn revision(self) -> u64 {
        match self {
            Self::FluxNotification
            | Self::ArtifactGenerator
            | Self::PrometheusConfig
            | Self::IstioConfig
            | Self::VictoriaMetricsConfig => 2,
            _ => 1,
        }
    }

    /// The boolean field that tells the controller not to act.
    pub(super) fn switch(self) -> Option<&'static str> {
        match self {
            Self::HelmRelease
            | Self::HelmRepository
            | Self::ExternalArtifact
            | Self::Flux
            | Self::FluxNotification => Some("spec.suspend"),
            Self::Job | Self::CronJob => Some("spec.suspend"),
            Self::Deployment => Some("spec.paused"),
            _ => None,
        }
    }

    pub(super) fn evaluate(self, object: Object<'_>, controller: Option<&str>) -> Verdict {
        if self == Self::HelmRepository && object.spec["type"] == "oci" {
            return Verdict::ready("Exists", "nothing reconciles a HelmRepository of type oci");
        }
        if let Some(suspended) = self.switch().and_then(|path| object.suspended_by(path)) {
            return suspended;
        }
        match self {
            Self::HelmRelease => flux::helm_release(object),
            Self::HelmRepository | Self::Flux => flux::reconciled(object),
            Self::ArtifactGenerator => flux::artifact_generator(object),
            Self::ExternalArtifact => flux::external_artifact(object),
            Self::PrometheusConfig => configuration::prometheus(object),
            Self::IstioConfig => configuration::istio(object),
            Self::VictoriaMetricsConfig => configuration::victoria_metrics(object),
            Self::Valkey => valkey(object),
            Self::GatewayClass => gateway::class(object),
            Self::Gateway => gateway::gateway(object),
            Self::Route => gateway::route(object, controller),
            Self::Policy => gateway::policy(object, controller),
            Self::ResourceGraphDefinition => kro::definition(object),
            Self::KroInstance => kro::instance(object),
            Self::Deployment => built_in::deployment(object),
            Self::StatefulSet => built_in::stateful_set(object),
            Self::DaemonSet => built_in::daemon_set(object),
            Self::ReplicaSet => built_in::replica_set(object),
            Self::Job => built_in::job(object),
            Self::Pod => built_in::pod(object),
            Self::PersistentVolumeClaim => built_in::claim(object),
            Self::Service if object.spec["type"] != "LoadBalancer" => exists(),
            Self::Service | Self::Ingress => built_in::load_balancer(object),
            Self::PodDisruptionBudget => built_in::disruption_budget(object),
            Self::Namespace => built_in::namespace(object),
            Self::CustomResourceDefinition => built_in::definition(object),
            Self::ApiService => object.conditions().require("Available"),
            Self::PersistentVolume => built_in::volume(object),
            Self::Node => object.conditions().require("Ready"),
            Self::Status => built_in::reply(object),
            Self::CronJob | Self::FluxNotification | Self::Present => exists(),
        }
    }

    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::HelmRelease => {
                "Ready when Flux has observed the current generation, is not reconciling, has released the chart version \
                 that it last attempted, and Ready is True. Failed when Stalled is True, or when Released or Ready is \
                 False and Flux is not waiting for a source or dependency."
            }
            Self::HelmRepository => {
                "Ready when Flux has observed the current generation, is not reconciling, and Ready is True; one of type \
                 oci is ready once it exists. Failed when Stalled is True."
            }
            Self::ExternalArtifact => {
                "Ready when status.artifact is set, and either no condition is listed or Ready is True for the current \
                 generation. Failed when Stalled is True."
            }
            Self::Flux | Self::ArtifactGenerator => {
                "Ready when Flux has observed the current generation, is not reconciling, and Ready is True. Failed when \
                 Stalled is True."
            }
            Self::PrometheusConfig => {
                "Ready once it exists, since by default it gets no status. Failed when an entry of status.bindings has \
                 Accepted False for the current generation."
            }
            Self::IstioConfig => {
                "Ready once it exists, since by default it gets no status. Failed when Istio's analysis reports an error \
                 for the current generation, or ztunnel or a waypoint does not take it."
            }
            Self::VictoriaMetricsConfig => {
                "Ready once it exists, since it may get no status until something selects it. Failed when \
                 status.updateStatus is failed for the current generation."
            }
            Self::Valkey => {
                "Ready when status.ready is true. The operator never clears that flag, so it means only that the server \
                 has answered once."
            }
            Self::GatewayClass => {
                "Ready when Accepted is True for the current generation. Failed when the controller rejects the class."
            }
            Self::Gateway => {
                "Ready when Accepted and Programmed are True for the current generation, and every listener is \
                 programmed. Failed when it or any of its listeners is rejected, conflicted or has an unresolved reference."
            }
            Self::Route => {
                "Ready when every parent has accepted the current generation and resolved its references. Failed when \
                 any parent reports a fault."
            }
            Self::Policy => {
                "Ready when status.ancestors has an entry, and each has accepted the current generation and resolved its \
                 references. Failed when any ancestor reports a fault."
            }
            Self::ResourceGraphDefinition => {
                "Ready when Ready is True for the current generation. Failed when any other condition is False for it."
            }
            Self::KroInstance => {
                "Ready when Ready is True for the current generation or, with no such condition, when status.state is \
                 ACTIVE. Failed when that state is ERROR or FAILED."
            }
            Self::Deployment => {
                "Ready when the current generation is rolled out: every replica is updated, ready and available, and no \
                 old one remains. Failed when the progress deadline has passed."
            }
            Self::StatefulSet => {
                "Ready when the current generation is observed, every replica is ready and available, and those that the \
                 update strategy asks for are updated."
            }
            Self::DaemonSet => {
                "Ready when the current generation is observed, and every node that should run a pod has one that is \
                 ready, available and, except under OnDelete, updated."
            }
            Self::ReplicaSet => {
                "Ready when the current generation is observed, every replica is ready and available, and ReplicaFailure \
                 is not True."
            }
            Self::Job => {
                "Ready when Complete is True. Failed when Failed or FailureTarget is True."
            }
            Self::CronJob | Self::FluxNotification => {
                "Ready once it exists, unless spec.suspend is true."
            }
            Self::Pod => {
                "Ready when it has succeeded, or is running with Ready True. Failed when its phase is Failed, or a \
                 container is crash-looping, or its image or configuration cannot be had."
            }
            Self::PersistentVolumeClaim => "Ready when its phase is Bound. Failed when it is Lost.",
            Self::Service => {
                "Ready once it exists; one of type LoadBalancer needs an address first."
            }
            Self::Ingress => "Ready when status.loadBalancer.ingress holds an address.",
            Self::PodDisruptionBudget => {
                "Ready when the current generation is observed. Failed when the controller cannot compute the budget."
            }
            Self::Namespace => "Ready when its phase is Active.",
            Self::CustomResourceDefinition => {
                "Ready when Established is True. Failed when NamesAccepted is False."
            }
            Self::ApiService => "Ready when Available is True.",
            Self::PersistentVolume => {
                "Ready when its phase is Available or Bound. Failed when it is Failed."
            }
            Self::Node => "Ready when Ready is True.",
            Self::Status => "Never ready, since it is the server's reply and no object.",
            Self::Present => "Ready once it exists.",
        }
    }
}

/// The `apiVersion` and `kind` of each kind whose operator copies an object's labels to the objects
/// that it creates. A tool that prunes by label would take those for its own.
pub fn kinds_that_copy_labels() -> impl Iterator<Item = (&'static str, &'static str)> {
    [("hyperspike.io/v1", "Valkey")].into_iter()
}

pub(super) fn exists() -> Verdict {
    Verdict::ready("Exists", "it is ready once it exists")
}

fn valkey(object: Object<'_>) -> Verdict {
    if object.status["ready"] == true {
        return Verdict::ready("Ready", "the server has answered").in_field("status.ready");
    }
    match object
        .conditions()
        .get("Ready")
        .filter(|ready| !ready.is_true())
    {
        Some(ready) => ready.verdict(State::Progressing),
        None if object.status.is_null() => no_status(),
        None => Verdict::progressing("NotReady", "the server has not answered yet")
            .in_field("status.ready"),
    }
}
