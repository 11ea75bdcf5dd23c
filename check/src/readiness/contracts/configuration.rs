//! Kinds that configure something else. Their schemas promise a status, but by default none comes that says "ready".

use super::{Contract, exists};
use crate::readiness::object::{Object, items, text};
use crate::readiness::{State, Verdict};

/// A group, and kinds of it. A group that starts with a dot stands for every group that ends so.
#[rustfmt::skip]
const KINDS: &[(&str, &str, Contract)] = &[
    // A status is written only behind a feature gate, or once something selects the object.
    ("monitoring.coreos.com", "AlertmanagerConfig PodMonitor Probe PrometheusRule ScrapeConfig ServiceMonitor", Contract::PrometheusConfig),
    ("extensions.istio.io", "TrafficExtension WasmPlugin", Contract::IstioConfig),
    ("networking.istio.io", "DestinationRule EnvoyFilter Gateway ProxyConfig ServiceEntry Sidecar VirtualService WorkloadEntry WorkloadGroup", Contract::IstioConfig),
    ("security.istio.io", "AuthorizationPolicy PeerAuthentication RequestAuthentication", Contract::IstioConfig),
    ("telemetry.istio.io", "Telemetry", Contract::IstioConfig),
    ("operator.victoriametrics.com", "VMAlertmanagerConfig VMNodeScrape VMPodScrape VMProbe VMRule VMScrapeConfig VMServiceScrape VMStaticScrape VMUser", Contract::VictoriaMetricsConfig),
    ("getambassador.io", "Mapping", Contract::Present),
    // The project's own controllers write no status.
    ("acid.zalan.do", "OperatorConfiguration", Contract::Present),
    ("caching.internal.knative.dev", "Image", Contract::Present),
    ("configuration.konghq.com", "KongClusterPlugin KongPlugin", Contract::Present),
    ("loki.grafana.com", "AlertingRule RecordingRule RulerConfig", Contract::Present),
    ("projectcontour.io", "ContourConfiguration ContourDeployment TLSCertificateDelegation", Contract::Present),
    ("tekton.dev", "ClusterTask Pipeline StepAction Task", Contract::Present),
    ("triggers.tekton.dev", "ClusterTriggerBinding Trigger TriggerBinding TriggerTemplate", Contract::Present),
    ("velero.io", "VolumeSnapshotLocation", Contract::Present),
    ("workload.linkerd.io", "ExternalWorkload", Contract::Present),
    // The status tells of something other than readiness.
    ("argoproj.io", "AppProject", Contract::Present),
    ("autoscaling.k8s.io", "VerticalPodAutoscaler", Contract::Present),
    ("crd.projectcalico.org", "IPPool", Contract::Present),
    ("elbv2.k8s.aws", "TargetGroupBinding", Contract::Present),
    ("kafka.strimzi.io", "KafkaNodePool", Contract::Present),
    (".crossplane.io", "ClusterProviderConfig ProviderConfig", Contract::Present),
    (".upbound.io", "ClusterProviderConfig ProviderConfig", Contract::Present),
];

/// The conditions with which Istio's ambient mode says whether it can enforce a policy, or reach a waypoint.
pub(in crate::readiness) const ISTIO_CONDITIONS: [&str; 3] = [
    "ZtunnelAccepted",
    "WaypointAccepted",
    "istio.io/WaypointBound",
];

pub(super) fn contract(group: &str, kind: &str) -> Option<Contract> {
    for (pattern, kinds, contract) in KINDS {
        let is_in_group =
            group == *pattern || (pattern.starts_with('.') && group.ends_with(pattern));
        if is_in_group && kinds.split(' ').any(|name| name == kind) {
            return Some(*contract);
        }
    }
    None
}

/// Each Prometheus, Alertmanager or ThanosRuler that selects the object answers in a binding of its own.
pub(super) fn prometheus(object: Object<'_>) -> Verdict {
    for binding in items(&object.status["bindings"]) {
        if let Some(rejection) = object.conditions_of(binding).if_false("Accepted")
            && rejection.is_fresh()
        {
            let [resource, namespace, name] =
                ["resource", "namespace", "name"].map(|field| text(&binding[field]));
            let workload = format!("{resource} {namespace}/{name}");
            let mut verdict = rejection.verdict(State::Failed).about(&workload);
            verdict.details.parent = Some(workload);
            return verdict;
        }
    }
    exists()
}

pub(super) fn istio(object: Object<'_>) -> Verdict {
    for condition in object.conditions().iter() {
        if ISTIO_CONDITIONS.contains(&condition.name())
            && condition.is_false()
            && condition.is_fresh()
        {
            return condition.verdict(State::Failed);
        }
    }
    let findings = items(&object.status["validationMessages"]);
    if let Some(error) = findings.iter().find(|finding| finding["level"] == "ERROR")
        && is_current(object)
    {
        let message = format!(
            "Istio's analysis reports an error {}",
            text(&error["type"]["code"])
        );
        return Verdict::failed("AnalysisError", message.trim_end())
            .in_field("status.validationMessages");
    }
    exists()
}

pub(super) fn victoria_metrics(object: Object<'_>) -> Verdict {
    if object.status["updateStatus"] == "failed" && is_current(object) {
        let message = match text(&object.status["reason"]) {
            "" => "status.updateStatus is failed",
            cause => cause,
        };
        return Verdict::failed("Failed", message).in_field("status.updateStatus");
    }
    exists()
}

/// A stale status is ignored rather than waited for, since whoever wrote it may have stopped.
fn is_current(object: Object<'_>) -> bool {
    object.stale_at("status.observedGeneration").is_none()
}
