//! The fields that an OpenAPI document calls required.

use serde_json::Value;

use super::is_kubernetes;
use crate::validate::decode::Struct;
use crate::validate::{Cause, Findings};

/// Fields that the OpenAPI documents call required, but that kube-apiserver does without, at least
/// in some objects.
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

pub(super) fn check(found: &Struct<'_>, findings: &mut Findings) {
    for name in &found.schema.required {
        let at = found.at.key(name);
        if !found.fields.get(name).is_none_or(Value::is_null) || at.is_unresolved() {
            continue;
        }
        if !is_kubernetes(found.definition) {
            let message = "is missing, though the schema calls it required";
            findings.warning(Cause::Required, at, message);
        } else if !is_tolerated(found.definition, name) {
            findings.missing(at);
        }
    }
}

fn is_tolerated(definition: &str, field: &str) -> bool {
    let type_name = definition.rsplit('.').next().unwrap_or_default();
    TOLERATED
        .iter()
        .any(|(name, fields)| *name == type_name && fields.contains(&field))
}
