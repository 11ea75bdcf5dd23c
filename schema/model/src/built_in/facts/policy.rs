//! Configuration, quotas, budgets, priorities, leases and RBAC.

use super::fact::Fact::*;
use super::fact::Table;
use crate::model::TextFormat::*;

#[rustfmt::skip]
pub(super) const CORE: Table = &[
    ("ConfigMap.binaryData", &[Keys(ConfigKey)]),
    ("ConfigMap.data", &[Keys(ConfigKey)]),
    ("LimitRangeItem.type", &[Is(QualifiedName)]),
    ("LimitRangeSpec.limits", &[Optional]),
    ("NamespaceSpec.finalizers", &[Is(QualifiedName)]),
    ("ResourceQuotaSpec.hard", &[Min(0)]),
    ("Secret.type", &[DefaultText("Opaque"), Immutable]),
];

#[rustfmt::skip]
pub(super) const POLICY: Table = &[
    ("PodDisruptionBudgetSpec.maxUnavailable", &[Is(CountOrPercentage)]),
    ("PodDisruptionBudgetSpec.minAvailable", &[Is(CountOrPercentage)]),
];

#[rustfmt::skip]
pub(super) const SCHEDULING: Table = &[
    ("PriorityClass.preemptionPolicy", &[DefaultText("PreemptLowerPriority"), Immutable]),
    ("PriorityClass.value", &[Immutable]),
];

#[rustfmt::skip]
pub(super) const COORDINATION: Table = &[
    ("LeaseSpec.leaseDurationSeconds", &[Min(1)]),
    ("LeaseSpec.leaseTransitions", &[Min(0)]),
    ("LeaseSpec.preferredHolder", &[Gate("CoordinatedLeaderElection")]),
    ("LeaseSpec.strategy", &[Gate("CoordinatedLeaderElection")]),
];

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

#[rustfmt::skip]
pub(super) const RBAC: Table = &[
    ("AggregationRule.clusterRoleSelectors", &[Required]),
    ("ClusterRoleBinding.roleRef", &[Immutable]),
    ("RoleBinding.roleRef", &[Immutable]),
    ("RoleRef.apiGroup", &[DefaultText(RBAC_GROUP), OneOf(&[RBAC_GROUP])]),
    ("RoleRef.kind", &[OneOf(&["ClusterRole", "Role"])]),
    ("RoleRef.name", &[Is(PathSegment)]),
    ("Subject.kind", &[OneOf(&["Group", "ServiceAccount", "User"])]),
];

#[rustfmt::skip]
pub(super) const FLOW_CONTROL: Table = &[
    ("ExemptPriorityLevelConfiguration.lendablePercent", &[Range(0, 100)]),
    ("ExemptPriorityLevelConfiguration.nominalConcurrencyShares", &[Min(0)]),
    ("FlowDistinguisherMethod.type", &[OneOf(&["ByNamespace", "ByUser"])]),
    ("FlowSchemaSpec.matchingPrecedence", &[DefaultInt(1000), Range(1, 10_000)]),
    ("LimitResponse.type", &[OneOf(&["Queue", "Reject"])]),
    ("LimitedPriorityLevelConfiguration.borrowingLimitPercent", &[Min(0)]),
    ("LimitedPriorityLevelConfiguration.lendablePercent", &[DefaultInt(0), Range(0, 100)]),
    ("LimitedPriorityLevelConfiguration.nominalConcurrencyShares", &[DefaultInt(30), Min(0)]),
    ("PriorityLevelConfigurationReference.name", &[Is(DnsSubdomain)]),
    ("PriorityLevelConfigurationSpec.type", &[OneOf(&["Exempt", "Limited"])]),
    ("QueuingConfiguration.handSize", &[DefaultInt(8), Min(1)]),
    ("QueuingConfiguration.queueLengthLimit", &[DefaultInt(50), Min(1)]),
    ("QueuingConfiguration.queues", &[DefaultInt(64), Range(1, 10_000_000)]),
    ("ServiceAccountSubject.namespace", &[Is(DnsLabel)]),
    ("Subject.kind", &[OneOf(&["Group", "ServiceAccount", "User"])]),
];
