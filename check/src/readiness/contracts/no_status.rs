//! Kinds whose schemas promise a status, but that are ready once they exist.

use super::Contract;

#[rustfmt::skip]
const KINDS: &[(&str, &[&str])] = &[
    ("gateway.networking.k8s.io", &["ReferenceGrant"]),
    // A status is written only behind a feature gate.
    ("getambassador.io", &["Mapping"]),
    // The project's own controllers write no status.
    ("acid.zalan.do", &["OperatorConfiguration"]),
    ("caching.internal.knative.dev", &["Image"]),
    ("configuration.konghq.com", &["KongClusterPlugin", "KongPlugin"]),
    ("loki.grafana.com", &["AlertingRule", "RecordingRule", "RulerConfig"]),
    ("projectcontour.io", &["ContourConfiguration", "ContourDeployment", "TLSCertificateDelegation"]),
    ("tekton.dev", &["ClusterTask", "Pipeline", "StepAction", "Task"]),
    ("triggers.tekton.dev", &["ClusterTriggerBinding", "Trigger", "TriggerBinding", "TriggerTemplate"]),
    ("velero.io", &["VolumeSnapshotLocation"]),
    ("workload.linkerd.io", &["ExternalWorkload"]),
    // The status tells of something other than readiness.
    ("argoproj.io", &["AppProject"]),
    ("autoscaling.k8s.io", &["VerticalPodAutoscaler"]),
    ("crd.projectcalico.org", &["IPPool"]),
    ("elbv2.k8s.aws", &["TargetGroupBinding"]),
    ("kafka.strimzi.io", &["KafkaNodePool"]),
    ("*.crossplane.io", &["ClusterProviderConfig", "ProviderConfig"]),
    ("*.upbound.io", &["ClusterProviderConfig", "ProviderConfig"]),
];

pub(super) const CONTRACTS: &[Contract] = &[PRESENT];

/// It is also the contract of each built-in kind that has no other.
pub(crate) const PRESENT: Contract = Contract {
    name: "Present",
    description: "Ready once it exists.",
    kinds: KINDS,
    ..Contract::DEFAULT
};
