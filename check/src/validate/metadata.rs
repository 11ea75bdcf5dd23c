//! The `metadata` of objects and of embedded resources.

use std::net::IpAddr;
use std::sync::LazyLock;

use crdsmith_cel::Format;
use crdsmith_schema::{Definitions, Schema};
use serde_json::{Value, json};

use super::findings::Findings;
use super::place::Place;
use super::report::Cause;
use super::typed;

const MOST_ANNOTATION_BYTES: usize = 256 << 10;

/// The server cuts `generateName` to this, and adds five random characters such as these.
const LONGEST_PREFIX: usize = 58;
const GENERATED_SUFFIX: &str = "x7k2p";

pub(super) static OBJECT_META: LazyLock<Schema> = LazyLock::new(|| {
    let (text, integer, flag) = (
        json!({"type": "string"}),
        json!({"type": "integer"}),
        json!({"type": "boolean"}),
    );
    let time = json!({"type": "string", "format": "date-time"});
    let map = json!({"type": "object", "additionalProperties": text});
    let list_of =
        |fields: Value| json!({"type": "array", "items": {"type": "object", "properties": fields}});
    let schema = json!({"type": "object", "properties": {
        "name": text, "generateName": text, "namespace": text, "selfLink": text, "uid": text, "resourceVersion": text,
        "generation": integer, "deletionGracePeriodSeconds": integer,
        "creationTimestamp": time, "deletionTimestamp": time,
        "labels": map, "annotations": map,
        "finalizers": {"type": "array", "items": text},
        "ownerReferences": list_of(json!({
            "apiVersion": text, "kind": text, "name": text, "uid": text, "controller": flag, "blockOwnerDeletion": flag,
        })),
        "managedFields": list_of(json!({
            "manager": text, "operation": text, "apiVersion": text, "time": time, "fieldsType": text,
            "subresource": text, "fieldsV1": {"x-kubernetes-preserve-unknown-fields": true},
        })),
    }});
    Schema::from_json(&schema).unwrap_or_default()
});

/// What the name of a kind's objects must look like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NameRule {
    Subdomain,
    Label,
    /// A label that starts with a letter.
    ServiceLabel,
    /// Anything that fits between two slashes of a URL.
    PathSegment,
    IpAddress,
}

impl NameRule {
    fn problems(self, name: &str, is_prefix: bool) -> Vec<String> {
        let (whole, prefix) = match self {
            Self::Subdomain => (Format::Dns1123Subdomain, Format::Dns1123SubdomainPrefix),
            Self::Label => (Format::Dns1123Label, Format::Dns1123LabelPrefix),
            Self::ServiceLabel => (Format::Dns1035Label, Format::Dns1035LabelPrefix),
            Self::PathSegment if name.contains(['/', '%']) => {
                return vec!["must not contain '/' or '%'".to_owned()];
            }
            Self::PathSegment if !is_prefix && matches!(name, "." | "..") => {
                return vec!["must not be '.' or '..'".to_owned()];
            }
            Self::IpAddress
                if !name
                    .parse::<IpAddr>()
                    .is_ok_and(|address| address.to_string() == name) =>
            {
                return vec!["must be an IP address in its canonical form".to_owned()];
            }
            Self::PathSegment | Self::IpAddress => return Vec::new(),
        };
        if is_prefix { prefix } else { whole }.problems(name)
    }
}

/// Checks the fields and their types, and leaves the value as it comes back out of Go's `ObjectMeta`.
pub(super) fn decode(metadata: &mut Value, at: Place<'_>, findings: &mut Findings) {
    static NO_DEFINITIONS: LazyLock<Definitions> = LazyLock::new(Definitions::default);
    typed::check(metadata, &OBJECT_META, &NO_DEFINITIONS, at, findings);
    if metadata.is_null() {
        *metadata = json!({});
    }
    let Some(fields) = metadata.as_object_mut() else {
        return;
    };
    fields.retain(|name, value| match value {
        _ if at.key(name).is_hole() => {
            *value = false.into();
            true
        }
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => {
            entries
                .values_mut()
                .filter(|entry| entry.is_null())
                .for_each(|entry| *entry = "".into());
            !entries.is_empty()
        }
        _ => true,
    });
}

/// A name that the server could make up for an object that has none.
pub(super) fn generated_name(metadata: &Value) -> Option<String> {
    let prefix = text(metadata, "generateName")
        .filter(|_| metadata["name"].is_null() || metadata["name"] == "")?;
    Some(format!(
        "{}{GENERATED_SUFFIX}",
        prefix.get(..prefix.floor_char_boundary(LONGEST_PREFIX))?
    ))
}

fn text<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value.get(key)?.as_str().filter(|text| !text.is_empty())
}

/// Whether Go would read the empty string here. A value of the wrong type has been reported already.
fn is_blank(value: &Value, at: Place<'_>) -> bool {
    !at.is_hole() && (value.is_null() || value == "")
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> + Clone {
    list.as_array().into_iter().flatten().enumerate()
}

fn report(findings: &mut Findings, at: Place<'_>, what: &str, problems: Vec<String>) {
    if !problems.is_empty() {
        findings.error(
            Cause::Metadata,
            at,
            format!("is not a valid {what}: {}", problems.join("; ")),
        );
    }
}

pub(super) fn check_root(
    object: &Value,
    old: Option<&Value>,
    rule: NameRule,
    namespaced: bool,
    root: Place<'_>,
    findings: &mut Findings,
) {
    let (metadata, at) = (&object["metadata"], root.key("metadata"));
    if !metadata.is_object() && !metadata.is_null() {
        return;
    }
    // A stored object keeps its name, whatever the rule for new ones.
    check_names(
        metadata,
        if old.is_some() {
            NameRule::PathSegment
        } else {
            rule
        },
        at,
        findings,
    );
    if ["name", "generateName"]
        .into_iter()
        .all(|key| is_blank(&metadata[key], at.key(key)))
    {
        findings
            .error(Cause::Required, at.key("name"), "is required, but missing")
            .help("add `name` or `generateName`");
    }
    // The server clears the namespace of an object that is in none.
    if namespaced {
        check_namespace(metadata, at, findings);
    }
    check_shared(metadata, true, at, findings);
    if let Some(old) = old {
        check_update(metadata, &old["metadata"], at, findings);
    }
}

pub(super) fn check_embedded(object: &Value, at: Place<'_>, findings: &mut Findings) {
    for key in ["apiVersion", "kind"] {
        let (value, at) = (&object[key], at.key(key));
        match value.as_str() {
            _ if at.is_hole() => {}
            _ if is_blank(value, at) => findings.missing(at),
            Some(kind) if key == "kind" => {
                report(
                    findings,
                    at,
                    "kind",
                    Format::Dns1035Label.problems(&kind.to_lowercase()),
                );
            }
            Some(version) if version.matches('/').count() > 1 => {
                findings.must(Cause::Metadata, at, "be VERSION or GROUP/VERSION", value);
            }
            Some(_) => {}
            None => findings.wrong_type(at, value, "a string"),
        }
    }
    let (metadata, at) = (&object["metadata"], at.key("metadata"));
    check_names(metadata, NameRule::PathSegment, at, findings);
    check_namespace(metadata, at, findings);
    check_shared(metadata, false, at, findings);
    // At the root the server overwrites these itself.
    if metadata["generation"]
        .as_i64()
        .is_some_and(i64::is_negative)
    {
        findings.must(
            Cause::Metadata,
            at.key("generation"),
            "be at least 0",
            &metadata["generation"],
        );
    }
    let at = at.key("managedFields");
    for (index, entry) in
        items(&metadata["managedFields"]).filter(|(index, _)| !at.index(*index).holds_hole())
    {
        let at = at.index(index);
        if !matches!(text(entry, "operation"), Some("Apply" | "Update")) {
            findings.error(
                Cause::Metadata,
                at.key("operation"),
                "must be `Apply` or `Update`",
            );
        }
        if text(entry, "fieldsType").is_some_and(|name| name != "FieldsV1") {
            findings.error(Cause::Metadata, at.key("fieldsType"), "must be `FieldsV1`");
        }
        if text(entry, "manager")
            .is_some_and(|name| name.len() > 128 || name.contains(char::is_control))
        {
            findings.error(
                Cause::Metadata,
                at.key("manager"),
                "must be at most 128 bytes of printable text",
            );
        }
        if text(entry, "subresource").is_some_and(|name| name.len() > 256) {
            findings.error(
                Cause::Metadata,
                at.key("subresource"),
                "must be at most 256 bytes",
            );
        }
    }
}

fn check_names(metadata: &Value, rule: NameRule, at: Place<'_>, findings: &mut Findings) {
    if let Some(name) = text(metadata, "name") {
        report(findings, at.key("name"), "name", rule.problems(name, false));
    }
    if let Some(prefix) = text(metadata, "generateName") {
        let mut problems = rule.problems(prefix, true);
        if let Some(name) =
            generated_name(metadata).filter(|_| problems.is_empty() && !at.key("name").is_hole())
        {
            problems = rule.problems(&name, false);
        }
        report(
            findings,
            at.key("generateName"),
            "start of a name",
            problems,
        );
    }
}

fn check_namespace(metadata: &Value, at: Place<'_>, findings: &mut Findings) {
    if let Some(namespace) = text(metadata, "namespace") {
        report(
            findings,
            at.key("namespace"),
            "namespace",
            Format::Dns1123Label.problems(namespace),
        );
    }
}

fn check_shared(metadata: &Value, is_root: bool, at: Place<'_>, findings: &mut Findings) {
    check_labels_and_annotations(metadata, at, findings);
    check_finalizers(&metadata["finalizers"], at.key("finalizers"), findings);
    check_owners(
        &metadata["ownerReferences"],
        is_root,
        at.key("ownerReferences"),
        findings,
    );
}

pub(super) fn check_labels_and_annotations(
    metadata: &Value,
    at: Place<'_>,
    findings: &mut Findings,
) {
    let (labels, annotations) = (at.key("labels"), at.key("annotations"));
    for (key, value) in metadata["labels"].as_object().into_iter().flatten() {
        report(
            findings,
            labels.key(key),
            "label key",
            Format::QualifiedName.problems(key),
        );
        report(
            findings,
            labels.key(key),
            "label value",
            Format::LabelValue.problems(value.as_str().unwrap_or_default()),
        );
    }
    let mut bytes = 0;
    for (key, value) in metadata["annotations"].as_object().into_iter().flatten() {
        report(
            findings,
            annotations.key(key),
            "annotation key",
            Format::QualifiedName.problems(&key.to_lowercase()),
        );
        bytes += key.len() + value.as_str().map_or(0, str::len);
    }
    if bytes > MOST_ANNOTATION_BYTES {
        findings.error(
            Cause::Size,
            annotations,
            format!("must hold at most {MOST_ANNOTATION_BYTES} bytes in all"),
        );
    }
}

fn check_finalizers(finalizers: &Value, at: Place<'_>, findings: &mut Findings) {
    for (index, finalizer) in items(finalizers) {
        if let Some(name) = finalizer
            .as_str()
            .or(is_blank(finalizer, at.index(index)).then_some(""))
        {
            report(
                findings,
                at.index(index),
                "finalizer",
                Format::QualifiedName.problems(name),
            );
        }
    }
    if ["orphan", "foregroundDeletion"]
        .into_iter()
        .all(|name| items(finalizers).any(|(_, listed)| listed == name))
    {
        findings.error(
            Cause::Metadata,
            at,
            "must not hold both `orphan` and `foregroundDeletion`",
        );
    }
}

pub(super) fn check_finalizer_domains(object: &Value, root: Place<'_>, findings: &mut Findings) {
    let is_bare = |name: &str| {
        !name.contains('/') && !matches!(name, "kubernetes" | "orphan" | "foregroundDeletion")
    };
    for (index, _) in items(&object["metadata"]["finalizers"])
        .filter(|(_, name)| name.as_str().is_some_and(is_bare))
    {
        findings
            .error(
                Cause::Metadata,
                root.key("metadata").key("finalizers").index(index),
                "is not a standard finalizer",
            )
            .help("give it a domain, as in `example.com/cleanup`");
    }
}

fn check_owners(owners: &Value, is_root: bool, at: Place<'_>, findings: &mut Findings) {
    let mut controller: Option<(usize, &Value)> = None;
    for (index, owner) in items(owners).filter(|(_, owner)| owner.is_object() || owner.is_null()) {
        let at = at.index(index);
        for key in ["apiVersion", "kind", "name", "uid"]
            .into_iter()
            .filter(|key| is_blank(&owner[key], at.key(key)))
        {
            findings.missing(at.key(key));
        }
        match text(owner, "apiVersion") {
            Some(version) if version.ends_with('/') || version.matches('/').count() > 1 => {
                findings.must(
                    Cause::Metadata,
                    at.key("apiVersion"),
                    "be VERSION or GROUP/VERSION",
                    &owner["apiVersion"],
                );
            }
            Some("v1" | "/v1") if owner["kind"] == "Event" => {
                findings.error(Cause::Metadata, at, "an Event cannot be an owner");
            }
            _ => {}
        }
        // At the root the server drops an exact repeat before it counts.
        if owner["controller"] == true
            && let (first, known) = *controller.get_or_insert((index, owner))
            && first != index
            && !(is_root && known == owner)
        {
            findings.error(
                Cause::Metadata,
                at.key("controller"),
                format!("only one owner can be the controller, and item {first} is"),
            );
        }
    }
}

fn check_update(new: &Value, old: &Value, at: Place<'_>, findings: &mut Findings) {
    if text(new, "uid")
        .zip(text(old, "uid"))
        .is_some_and(|(new, old)| new != old)
    {
        findings.error(Cause::Metadata, at.key("uid"), "cannot be changed");
    }
    if old["deletionTimestamp"].is_null() {
        for key in ["deletionTimestamp", "deletionGracePeriodSeconds"] {
            if !new[key].is_null() && old[key].is_null() {
                findings.error(Cause::Metadata, at.key(key), "cannot be set by an update");
            }
        }
    } else {
        let kept: std::collections::HashSet<&Value> =
            items(&old["finalizers"]).map(|(_, name)| name).collect();
        for (index, _) in items(&new["finalizers"]).filter(|(_, name)| !kept.contains(name)) {
            findings.error(
                Cause::Metadata,
                at.key("finalizers").index(index),
                "cannot be added while the object is being deleted",
            );
        }
    }
}
