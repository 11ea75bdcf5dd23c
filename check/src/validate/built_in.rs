//! Kinds that the server implements itself. Its Go code judges them, so their schemas give only the structure.

use crdsmith_schema::{Kind, Version, embed};
use serde_json::Value;

use super::findings::Findings;
use super::metadata::{self, NameRule};
use super::place::Place;
use super::report::Cause;
use super::secret;
use super::typed::Decoder;

/// Fields that the OpenAPI documents call required, but that kube-apiserver does without, at least in some objects.
const TOLERATED: &[(&str, &[&str])] = &[
    ("CSIDriver", &["spec"]),
    ("CSINode", &["spec"]),
    ("CSINodeSpec", &["drivers"]),
    (
        "ConfigMapNodeConfigSource",
        &["kubeletConfigKey", "name", "namespace"],
    ),
    ("ControllerRevision", &["revision"]),
    ("Counter", &["value"]),
    ("CustomResourceDefinitionVersion", &["served", "storage"]),
    ("DeviceCapacity", &["value"]),
    ("DeviceClass", &["spec"]),
    ("EndpointSlice", &["endpoints"]),
    ("Event", &["involvedObject"]),
    ("FieldSelectorRequirement", &["operator"]),
    ("HTTPHeader", &["value"]),
    ("ISCSIPersistentVolumeSource", &["lun"]),
    ("ISCSIVolumeSource", &["lun"]),
    ("LimitRangeSpec", &["limits"]),
    ("PodFailurePolicy", &["rules"]),
    ("PreferredSchedulingTerm", &["preference"]),
    ("PriorityClass", &["value"]),
    ("ResourceClaim", &["spec"]),
    ("ResourceClaimTemplate", &["spec"]),
    ("ResourceClaimTemplateSpec", &["spec"]),
    ("ResourcePool", &["generation"]),
    ("RoleRef", &["apiGroup"]),
    ("ScaleIOPersistentVolumeSource", &["secretRef"]),
    ("ScaleIOVolumeSource", &["secretRef"]),
    ("SleepAction", &["seconds"]),
    ("Sysctl", &["value"]),
    ("TokenRequest", &["audience"]),
    ("TypedLocalObjectReference", &["kind", "name"]),
];

pub(super) fn check(
    object: &Value,
    old: Option<&Value>,
    kind: &Kind,
    version: &Version,
    root: Place<'_>,
    findings: &mut Findings,
) {
    let definition = embed::definition_name(version).unwrap_or_default();
    Decoder {
        definitions: &kind.definitions,
        findings,
        is_kept: true,
    }
    .visit(object, &version.schema, definition, root);
    if let Some(rule) = name_rule(kind, definition) {
        metadata::check_root(object, old, rule, kind.namespaced, root, findings);
        if is_kubernetes(definition) && !takes_bare_finalizers(kind) {
            metadata::check_finalizer_domains(object, root, findings);
        }
    }
    if kind.group.is_empty() && kind.name == "Secret" {
        secret::check_data_keys(object, root, findings);
    }
    // A Job's name becomes a label's value, and a CronJob's gains eleven characters on its way there.
    let longest = match (kind.group.as_str(), kind.name.as_str()) {
        ("batch", "CronJob") => 52,
        ("batch", "Job") if object["spec"]["manualSelector"] != true => 63,
        _ => return,
    };
    if old.is_none()
        && object["metadata"]["name"]
            .as_str()
            .is_some_and(|name| name.len() > longest)
    {
        let message = format!("is not a valid name: must be no more than {longest} characters");
        findings.error(Cause::Metadata, root.key("metadata").key("name"), message);
    }
}

fn is_kubernetes(definition: &str) -> bool {
    [
        "io.k8s.api.",
        "io.k8s.apimachinery.",
        "io.k8s.apiextensions-apiserver.",
        "io.k8s.kube-aggregator.",
    ]
    .into_iter()
    .any(|prefix| definition.starts_with(prefix))
}

fn takes_bare_finalizers(kind: &Kind) -> bool {
    let group = kind.group.strip_suffix(".k8s.io").unwrap_or(&kind.group);
    matches!(
        group,
        "admissionregistration"
            | "apiextensions"
            | "apiregistration"
            | "coordination"
            | "node"
            | "policy"
    ) || matches!((group, kind.name.as_str()), ("", "Event" | "Binding"))
}

/// `None` for requests that are answered and never stored.
fn name_rule(kind: &Kind, definition: &str) -> Option<NameRule> {
    Some(match (kind.group.as_str(), kind.name.as_str()) {
        ("authentication.k8s.io" | "authorization.k8s.io", _) => return None,
        ("", "Namespace") | ("apps", "StatefulSet") => NameRule::Label,
        ("", "Service") => NameRule::ServiceLabel,
        ("networking.k8s.io", "IPAddress") => NameRule::IpAddress,
        ("", "Event" | "Binding")
        | (
            "rbac.authorization.k8s.io"
            | "certificates.k8s.io"
            | "apiregistration.k8s.io"
            | "policy",
            _,
        ) => NameRule::PathSegment,
        _ if is_kubernetes(definition) => NameRule::Subdomain,
        _ => NameRule::PathSegment,
    })
}

pub(super) fn report_missing(
    definition: &str,
    field: &str,
    at: Place<'_>,
    findings: &mut Findings,
) {
    let type_name = definition.rsplit('.').next().unwrap_or_default();
    let is_tolerated = TOLERATED
        .iter()
        .any(|(name, fields)| *name == type_name && fields.contains(&field));
    if !is_kubernetes(definition) {
        findings.warning(
            Cause::Required,
            at,
            "is missing, though the schema calls it required",
        );
    } else if !is_tolerated {
        findings.missing(at);
    }
}
