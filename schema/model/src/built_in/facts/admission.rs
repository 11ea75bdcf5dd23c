//! What extends the API server: webhooks, admission policies and aggregated APIs.

use super::fact::Fact::*;
use super::fact::{Fact, PORT, Table};
use crate::model::TextFormat::*;

const FAILURE_POLICY: Fact = DefaultText("Fail");
const MATCH_POLICY: Fact = DefaultText("Equivalent");
const SIDE_EFFECTS: Fact = OneOf(&["None", "NoneOnDryRun"]);
const TIMEOUT: Fact = All(&[DefaultInt(10), Range(1, 30)]);
const REVIEW_VERSIONS: Fact = All(&[Is(Dns1035Label), Unique]);
const MATCH_CONDITIONS: Fact = All(&[MaxItems(64), Unique]);

#[rustfmt::skip]
pub(super) const ADMISSION: Table = &[
    ("MutatingWebhookConfiguration.webhooks", &[Unique]),
    ("MutatingWebhook.admissionReviewVersions", &[REVIEW_VERSIONS]),
    ("MutatingWebhook.failurePolicy", &[FAILURE_POLICY]),
    ("MutatingWebhook.matchConditions", &[MATCH_CONDITIONS]),
    ("MutatingWebhook.matchPolicy", &[MATCH_POLICY]),
    ("MutatingWebhook.name", &[Is(FullyQualifiedName)]),
    ("MutatingWebhook.reinvocationPolicy", &[DefaultText("Never")]),
    ("MutatingWebhook.sideEffects", &[SIDE_EFFECTS]),
    ("MutatingWebhook.timeoutSeconds", &[TIMEOUT]),
    ("ValidatingWebhookConfiguration.webhooks", &[Unique]),
    ("ValidatingWebhook.admissionReviewVersions", &[REVIEW_VERSIONS]),
    ("ValidatingWebhook.failurePolicy", &[FAILURE_POLICY]),
    ("ValidatingWebhook.matchConditions", &[MATCH_CONDITIONS]),
    ("ValidatingWebhook.matchPolicy", &[MATCH_POLICY]),
    ("ValidatingWebhook.name", &[Is(FullyQualifiedName)]),
    ("ValidatingWebhook.sideEffects", &[SIDE_EFFECTS]),
    ("ValidatingWebhook.timeoutSeconds", &[TIMEOUT]),
    ("MatchCondition.name", &[Is(QualifiedName)]),
    ("RuleWithOperations.apiGroups", &[Required]),
    ("RuleWithOperations.apiVersions", &[Required]),
    ("RuleWithOperations.operations", &[Required]),
    ("RuleWithOperations.resources", &[Required]),
    ("RuleWithOperations.scope", &[DefaultText("*")]),
    ("ServiceReference.port", &[DefaultInt(443), PORT]),

    ("MutatingAdmissionPolicySpec.failurePolicy", &[FAILURE_POLICY]),
    ("MutatingAdmissionPolicySpec.matchConditions", &[MATCH_CONDITIONS]),
    ("MutatingAdmissionPolicySpec.matchConstraints", &[Required]),
    ("MutatingAdmissionPolicySpec.mutations", &[Required]),
    ("MutatingAdmissionPolicySpec.reinvocationPolicy", &[Required]),
    ("MutatingAdmissionPolicyBindingSpec.policyName", &[Required, Is(DnsSubdomain)]),
    ("ValidatingAdmissionPolicySpec.auditAnnotations", &[MaxItems(20)]),
    ("ValidatingAdmissionPolicySpec.failurePolicy", &[FAILURE_POLICY]),
    ("ValidatingAdmissionPolicySpec.matchConditions", &[MATCH_CONDITIONS]),
    ("ValidatingAdmissionPolicySpec.matchConstraints", &[Required]),
    ("ValidatingAdmissionPolicyBindingSpec.policyName", &[Is(DnsSubdomain)]),
    ("ValidatingAdmissionPolicyBindingSpec.validationActions", &[Unique]),
    ("ApplyConfiguration.expression", &[Required]),
    ("AuditAnnotation.valueExpression", &[MaxLength(5 << 10)]),
    ("JSONPatch.expression", &[Required]),
    ("MatchResources.matchPolicy", &[MATCH_POLICY]),
    ("NamedRuleWithOperations.apiGroups", &[Required]),
    ("NamedRuleWithOperations.apiVersions", &[Required]),
    ("NamedRuleWithOperations.operations", &[Required]),
    ("NamedRuleWithOperations.resourceNames", &[Is(PathSegment), Unique]),
    ("NamedRuleWithOperations.resources", &[Required]),
    ("NamedRuleWithOperations.scope", &[DefaultText("*")]),
    ("ParamKind.apiVersion", &[Required]),
    ("ParamKind.kind", &[Required]),
    ("ParamRef.name", &[Is(PathSegment)]),
    ("ParamRef.parameterNotFoundAction", &[Required, OneOf(&["Allow", "Deny"])]),
    ("Validation.reason", &[OneOf(&["Forbidden", "Invalid", "RequestEntityTooLarge"])]),
];

#[rustfmt::skip]
pub(super) const API_REGISTRATION: Table = &[
    ("APIServiceSpec.group", &[Is(DnsSubdomain)]),
    ("APIServiceSpec.groupPriorityMinimum", &[Range(1, 20_000)]),
    ("APIServiceSpec.version", &[Required, Is(Dns1035Label)]),
    ("APIServiceSpec.versionPriority", &[Range(1, 1000)]),
    ("ServiceReference.name", &[Required]),
    ("ServiceReference.namespace", &[Required]),
    ("ServiceReference.port", &[DefaultInt(443), PORT]),
];
