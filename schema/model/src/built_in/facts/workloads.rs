//! The controllers of pods, and their autoscalers.

use super::fact::Fact::*;
use super::fact::{Fact, Table};
use crate::built_in::KubernetesVersion::*;
use crate::model::TextFormat::*;

const REPLICAS: Fact = All(&[DefaultInt(1), Min(0)]);
const RETENTION: Fact = All(&[DefaultText("Retain"), OneOf(&["Delete", "Retain"])]);

#[rustfmt::skip]
pub(super) const CORE: Table = &[
    ("ReplicationControllerSpec.minReadySeconds", &[Min(0)]),
    ("ReplicationControllerSpec.replicas", &[REPLICAS]),
    ("ReplicationControllerSpec.selector", &[Required]),
    ("ReplicationControllerSpec.template", &[Required]),
];

#[rustfmt::skip]
pub(super) const APPS: Table = &[
    ("DaemonSetSpec.minReadySeconds", &[Min(0)]),
    ("DaemonSetSpec.revisionHistoryLimit", &[DefaultInt(10), Min(0)]),
    ("DaemonSetSpec.selector", &[Immutable]),
    ("DaemonSetUpdateStrategy.type", &[DefaultText("RollingUpdate")]),
    ("DeploymentSpec.minReadySeconds", &[Min(0)]),
    ("DeploymentSpec.progressDeadlineSeconds", &[DefaultInt(600), Min(0)]),
    ("DeploymentSpec.replicas", &[REPLICAS]),
    ("DeploymentSpec.revisionHistoryLimit", &[DefaultInt(10), Min(0)]),
    ("DeploymentSpec.selector", &[Immutable]),
    ("DeploymentStrategy.type", &[DefaultText("RollingUpdate")]),
    ("ReplicaSetSpec.minReadySeconds", &[Min(0)]),
    ("ReplicaSetSpec.replicas", &[REPLICAS]),
    ("ReplicaSetSpec.selector", &[Immutable]),
    ("RollingUpdateDaemonSet.maxSurge", &[DefaultInt(0), Is(CountOrPercentage)]),
    ("RollingUpdateDaemonSet.maxUnavailable", &[DefaultInt(1), Is(CountOrPercentage)]),
    ("RollingUpdateDeployment.maxSurge", &[DefaultText("25%"), Is(CountOrPercentage)]),
    ("RollingUpdateDeployment.maxUnavailable", &[DefaultText("25%"), Is(CountOrPercentage)]),
    ("RollingUpdateStatefulSetStrategy.maxUnavailable", &[Is(CountOrPercentage), Before(V1_37, &[Gate("MaxUnavailableStatefulSet")])]),
    ("RollingUpdateStatefulSetStrategy.partition", &[DefaultInt(0), Min(0)]),
    ("StatefulSetOrdinals.start", &[Min(0)]),
    ("StatefulSetPersistentVolumeClaimRetentionPolicy.whenDeleted", &[RETENTION]),
    ("StatefulSetPersistentVolumeClaimRetentionPolicy.whenScaled", &[RETENTION]),
    ("StatefulSetSpec.minReadySeconds", &[Min(0)]),
    ("StatefulSetSpec.persistentVolumeClaimRetentionPolicy", &[DefaultEmpty]),
    ("StatefulSetSpec.podManagementPolicy", &[DefaultText("OrderedReady"), Immutable]),
    ("StatefulSetSpec.replicas", &[REPLICAS]),
    ("StatefulSetSpec.revisionHistoryLimit", &[DefaultInt(10)]),
    ("StatefulSetSpec.selector", &[Immutable]),
    ("StatefulSetSpec.serviceName", &[Is(DnsLabel), Immutable]),
    ("StatefulSetSpec.template", &[Before(V1_34, &[Unvalidated])]),
    ("StatefulSetSpec.volumeClaimTemplates", &[Immutable, Before(V1_34, &[Unvalidated])]),
    // `Recreate` needs a feature gate.
    ("StatefulSetUpdateStrategy.type", &[DefaultText("RollingUpdate"), OneOf(&["OnDelete", "RollingUpdate"])]),
];

#[rustfmt::skip]
pub(super) const BATCH: Table = &[
    ("CronJobSpec.concurrencyPolicy", &[DefaultText("Allow")]),
    ("CronJobSpec.failedJobsHistoryLimit", &[DefaultInt(1), Min(0)]),
    ("CronJobSpec.schedule", &[Is(CronSchedule)]),
    ("CronJobSpec.startingDeadlineSeconds", &[Min(0)]),
    ("CronJobSpec.successfulJobsHistoryLimit", &[DefaultInt(3), Min(0)]),
    ("CronJobSpec.suspend", &[DefaultBool(false)]),
    ("CronJobSpec.timeZone", &[Is(TimeZone)]),
    ("JobSpec.activeDeadlineSeconds", &[Min(0)]),
    ("JobSpec.backoffLimit", &[Min(0)]),
    ("JobSpec.backoffLimitPerIndex", &[Min(0)]),
    ("JobSpec.completions", &[Min(0)]),
    ("JobSpec.managedBy", &[Is(DomainPrefixedPath), MaxLength(63)]),
    ("JobSpec.maxFailedIndexes", &[Range(0, 100_000)]),
    ("JobSpec.parallelism", &[Min(0)]),
    ("JobSpec.scheduling", &[Gate("WorkloadWithJob")]),
    ("JobSpec.ttlSecondsAfterFinished", &[Min(0)]),
    ("PodFailurePolicy.rules", &[Optional, MaxItems(20)]),
    ("PodFailurePolicyOnExitCodesRequirement.values", &[MaxItems(255), Unique]),
    ("PodFailurePolicyOnPodConditionsPattern.status", &[Required, Since(V1_34, &[DefaultText("True")]), OneOf(&["False", "True", "Unknown"])]),
    ("PodFailurePolicyOnPodConditionsPattern.type", &[Is(QualifiedName)]),
    ("PodFailurePolicyRule.onPodConditions", &[MaxItems(20)]),
    ("SuccessPolicy.rules", &[MaxItems(20)]),
    ("SuccessPolicyRule.succeededCount", &[Min(0)]),
    ("SuccessPolicyRule.succeededIndexes", &[MaxLength(64 << 10)]),
];

const MIN_REPLICAS: Fact = All(&[DefaultInt(1), Min(1), Since(V1_37, &[Min(0)])]);

#[rustfmt::skip]
pub(super) const AUTOSCALING_V1: Table = &[
    ("CrossVersionObjectReference.kind", &[Is(PathSegment)]),
    ("CrossVersionObjectReference.name", &[Is(PathSegment)]),
    ("HorizontalPodAutoscalerSpec.maxReplicas", &[Min(1)]),
    ("HorizontalPodAutoscalerSpec.minReplicas", &[MIN_REPLICAS]),
    ("HorizontalPodAutoscalerSpec.targetCPUUtilizationPercentage", &[Min(1)]),
];

#[rustfmt::skip]
pub(super) const AUTOSCALING_V2: Table = &[
    ("ContainerResourceMetricSource.container", &[Is(DnsLabel)]),
    ("CrossVersionObjectReference.kind", &[Is(PathSegment)]),
    ("CrossVersionObjectReference.name", &[Is(PathSegment)]),
    ("HPAScalingPolicy.periodSeconds", &[Range(1, 1800)]),
    ("HPAScalingPolicy.type", &[OneOf(&["Percent", "Pods"])]),
    ("HPAScalingPolicy.value", &[Min(1)]),
    ("HPAScalingRules.policies", &[NotEmpty]),
    ("HPAScalingRules.selectPolicy", &[OneOf(&["Disabled", "Max", "Min"])]),
    ("HPAScalingRules.stabilizationWindowSeconds", &[Range(0, 3600)]),
    ("HPAScalingRules.tolerance", &[Min(0), Before(V1_35, &[Gate("HPAConfigurableTolerance")])]),
    ("HorizontalPodAutoscalerSpec.maxReplicas", &[Min(1)]),
    ("HorizontalPodAutoscalerSpec.minReplicas", &[MIN_REPLICAS]),
    ("MetricIdentifier.name", &[Is(PathSegment)]),
    ("MetricIdentifier.selector", &[Unvalidated]),
    ("MetricSpec.type", &[OneOf(&["ContainerResource", "External", "Object", "Pods", "Resource"])]),
    ("MetricTarget.averageUtilization", &[Min(1)]),
    ("MetricTarget.averageValue", &[Above(0)]),
    ("MetricTarget.type", &[OneOf(&["AverageValue", "Utilization", "Value"])]),
    ("MetricTarget.value", &[Above(0)]),
];
