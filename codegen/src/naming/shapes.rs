//! Names that a type earns by its own fields or values, which are true wherever it stands.

use crate::model::{Body, Type};
use crate::{core_types, ident};

/// A name that spells out more than this is too long to read.
const MAX_FIELDS: usize = 2;
const MAX_VALUES: usize = 3;
const MAX_LENGTH: usize = 28;

/// Each has its fields in order.
#[rustfmt::skip]
const WELL_KNOWN: &[(&[&str], &str)] = &[
    (&["annotations", "labels"], "LabelsAndAnnotations"),
    (&["annotations", "labels", "name"], "EmbeddedMetadata"),
    (&["annotations", "labels", "name", "namespace"], "EmbeddedMetadata"),
    (&["annotations", "finalizers", "labels", "name", "namespace"], "EmbeddedMetadata"),
    (&["configMap", "secret"], "SecretOrConfigMap"),
    (&["cpu", "memory"], "CpuAndMemory"),
    (&["group", "kind"], "GroupKind"),
    (&["group", "kind", "name"], "GroupKindName"),
    (&["group", "kind", "version"], "GroupVersionKind"),
    (&["group", "resource", "version"], "GroupVersionResource"),
    (&["host", "port"], "HostAndPort"),
    (&["key", "name"], "NameAndKey"),
    (&["key", "name", "namespace"], "NamespacedKeySelector"),
    (&["key", "name", "namespace", "optional"], "NamespacedKeySelector"),
    (&["key", "name", "optional"], "KeySelector"),
    (&["max", "min"], "MinAndMax"),
    (&["name", "namespace"], "NamespacedName"),
    (&["password", "username"], "UsernameAndPassword"),
];

const REFERENCE_FIELDS: &[&str] = &[
    "apiGroup",
    "apiVersion",
    "group",
    "kind",
    "name",
    "namespace",
    "uid",
];

/// These read well after `Common`.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "Action", "Config", "Configuration", "Metadata", "Options", "Policy", "Settings", "Spec",
    "Status", "Strategy", "Template", "Tls",
];

/// People say these first, as in `StartAndEnd`.
const LEADING: &[&str] = &["Enabled", "Name", "On", "Start", "True"];

fn field_names<'k>(ty: &Type<'k>) -> Vec<&'k str> {
    ty.fields().map(|(name, _)| name).collect()
}

/// The Kubernetes type that has a struct's fields.
pub(super) fn core(ty: &Type<'_>) -> Option<&'static str> {
    let fields = field_names(ty);
    match fields[..] {
        ["nodeSelectorTerms"] => Some("NodeSelector"),
        ["preference", "weight"] => Some("PreferredSchedulingTerm"),
        _ => core_types::name_for(&fields),
    }
}

/// What a struct with the fields of the type `core` is, where it is labelled `label` inside a
/// `holder`. Some shapes mean several things.
pub(super) fn core_at(core: &'static str, label: &str, holder: &str) -> Option<&'static str> {
    match core {
        // The affinities to pods have the same fields.
        "NodeAffinity" => None,
        "EnvVar" if !label.contains("Env") && !label.contains("Var") => None,
        "LabelSelectorRequirement" if holder.ends_with("NodeSelectorTerm") => {
            Some("NodeSelectorRequirement")
        }
        _ => Some(core),
    }
}

/// The name of a shape that many APIs have, where it is labelled `label`.
pub(super) fn well_known(ty: &Type<'_>, label: &str) -> Option<&'static str> {
    let fields = field_names(ty);
    let endings = ["Ref", "Reference", "Secret", "ConfigMap"];
    if endings.iter().any(|ending| label.ends_with(ending)) && is_reference(ty) {
        match (fields.contains(&"kind"), fields.contains(&"namespace")) {
            (true, true) => return Some("NamespacedReference"),
            (true, false) => return Some("TypedReference"),
            _ if fields == ["name"] => return Some("LocalObjectReference"),
            _ => {}
        }
    }
    if fields.contains(&"sourceLabels") && fields.contains(&"targetLabel") {
        return Some("RelabelConfig");
    }
    let known = WELL_KNOWN.iter().find(|(known, _)| *known == fields);
    known.map(|(_, name)| *name)
}

/// Whether a struct only points at an object.
pub(super) fn is_reference(ty: &Type<'_>) -> bool {
    ty.field("name").is_some()
        && ty
            .fields()
            .all(|(name, _)| REFERENCE_FIELDS.contains(&name))
}

/// Such as `NameAndPort` or `AllowOrDeny`, if that is short.
pub(super) fn spelt_out(ty: &Type<'_>) -> Option<String> {
    let (most, conjunction) = if ty.is_struct() {
        (MAX_FIELDS, "And")
    } else {
        (MAX_VALUES, "Or")
    };
    let mut members = member_words(ty);
    if !(2..=most).contains(&members.len()) {
        return None;
    }
    let last = members.pop()?;
    let name = format!("{}{conjunction}{last}", members.concat());
    (name.len() <= MAX_LENGTH).then_some(name)
}

/// A word for each field or value, in an order that does not depend on the schema's.
pub(super) fn member_words(ty: &Type<'_>) -> Vec<String> {
    let mut members: Vec<String> = match &ty.body {
        Body::Struct(fields) => fields.keys().map(|name| ident::camel_word(name)).collect(),
        Body::Enum { values, .. } => values.iter().map(|value| ident::variant(value)).collect(),
    };
    for member in &mut members {
        member.truncate(member.trim_end_matches('_').len());
    }
    members.sort();
    members.sort_by_key(|member| !LEADING.contains(&member.as_str()));
    members
}

/// For structs whose fields share only a vague last word, such as the statuses of many kinds.
pub(super) fn common(ty: &Type<'_>, label: &str) -> Option<String> {
    match *ident::split(label).last().filter(|_| ty.is_struct())? {
        "Ref" | "Reference" => Some("ObjectRef".to_owned()),
        last if COMMON.contains(&last) => Some(format!("Common{last}")),
        _ => None,
    }
}
