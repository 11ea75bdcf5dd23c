//! The `metadata` of objects and of embedded resources.

use std::collections::HashSet;
use std::net::IpAddr;
use std::sync::LazyLock;

use crdsmith_cel::Format;
use crdsmith_schema_model::Schema;
use crdsmith_schema_model::json::{entries, items, text};
use serde_json::{Value, json};

use super::validator::Request;
use super::{Cause, Findings, Location, decode};

pub(super) const MAX_ANNOTATION_BYTES: usize = 256 << 10;
const API_VERSION_FORM: &str = "be VERSION or GROUP/VERSION";

/// The server cuts `generateName` to this, and adds five random characters such as these.
const LONGEST_PREFIX: usize = 58;
const GENERATED_SUFFIX: &str = "x7k2p";

pub(super) static OBJECT_META: LazyLock<Schema> = LazyLock::new(|| {
    let text = json!({"type": "string"});
    let integer = json!({"type": "integer"});
    let flag = json!({"type": "boolean"});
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
    /// A subdomain, whose prefix counts only if a name is generated from it.
    SubdomainOnceWhole,
    Label,
    /// A label that starts with a letter.
    ServiceLabel,
    /// Anything that fits between two slashes of a URL.
    PathSegment,
    /// A path segment, and so is the prefix from which one is generated.
    RbacName,
    IpAddress,
}

impl NameRule {
    fn problems(self, name: &str, is_prefix: bool) -> Vec<String> {
        let (whole, prefix) = match self {
            Self::SubdomainOnceWhole if is_prefix => return Self::PathSegment.problems(name, true),
            Self::Subdomain | Self::SubdomainOnceWhole => {
                (Format::Dns1123Subdomain, Format::Dns1123SubdomainPrefix)
            }
            Self::Label => (Format::Dns1123Label, Format::Dns1123LabelPrefix),
            Self::ServiceLabel => (Format::Dns1035Label, Format::Dns1035LabelPrefix),
            Self::RbacName => return Self::PathSegment.problems(name, false),
            Self::PathSegment if name.contains(['/', '%']) => {
                return vec!["must not contain '/' or '%'".to_owned()];
            }
            Self::PathSegment if !is_prefix && matches!(name, "." | "..") => {
                return vec!["must not be '.' or '..'".to_owned()];
            }
            Self::IpAddress if !is_canonical_ip(name) => {
                return vec!["must be an IP address in its canonical form".to_owned()];
            }
            Self::PathSegment | Self::IpAddress => return Vec::new(),
        };
        if is_prefix { prefix } else { whole }.problems(name)
    }
}

fn is_canonical_ip(name: &str) -> bool {
    name.parse()
        .is_ok_and(|address: IpAddr| address.to_string() == name)
}

/// Checks the fields and their types, and leaves the value as it comes back out of Go's
/// `ObjectMeta`.
pub(super) fn decode(metadata: &mut Value, at: Location<'_>, findings: &mut Findings) {
    decode::check(metadata, &OBJECT_META, at, findings);
    if metadata.is_null() {
        *metadata = json!({});
    }
    let Some(fields) = metadata.as_object_mut() else {
        return;
    };
    fields.retain(|name, value| {
        if at.key(name).is_unresolved() {
            *value = false.into();
        }
        match value {
            Value::Null => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(entries) => {
                for entry in entries.values_mut().filter(|entry| entry.is_null()) {
                    *entry = "".into();
                }
                !entries.is_empty()
            }
            _ => true,
        }
    });
}

/// A name that the server could make up for an object that has none.
pub(super) fn generated_name(metadata: &Value) -> Option<String> {
    let prefix = non_empty(&metadata["generateName"])?;
    let prefix = &prefix[..prefix.floor_char_boundary(LONGEST_PREFIX)];
    is_blank(&metadata["name"], Location::ROOT).then(|| format!("{prefix}{GENERATED_SUFFIX}"))
}

fn non_empty(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// Whether Go would read the empty string here. A value of the wrong type has been reported
/// already.
fn is_blank(value: &Value, at: Location<'_>) -> bool {
    !at.is_unresolved() && (value.is_null() || value == "")
}

fn report(findings: &mut Findings, at: Location<'_>, what: &str, problems: Vec<String>) {
    if !problems.is_empty() {
        let message = format!("is not a valid {what}: {}", problems.join("; "));
        findings.error(Cause::Metadata, at, message);
    }
}

pub(super) fn check_root(request: Request<'_>, rule: NameRule, findings: &mut Findings) {
    let (metadata, at) = (&request.object["metadata"], request.root.key("metadata"));
    if !metadata.is_object() && !metadata.is_null() {
        return;
    }
    if let Some(old) = request.old {
        // A stored object keeps its name, whatever the rule for new ones.
        check_names(metadata, NameRule::PathSegment, at, findings);
        check_update(metadata, &old["metadata"], at, findings);
    } else {
        check_names(metadata, rule, at, findings);
    }
    // The server names a LimitRange itself.
    if !request.kind.is("", "LimitRange")
        && is_blank(&metadata["name"], at.key("name"))
        && is_blank(&metadata["generateName"], at.key("generateName"))
    {
        let finding = findings.missing(at.key("name"));
        finding.set_help("add `name` or `generateName`");
    }
    // The server clears the namespace of a cluster-scoped object.
    if request.kind.namespaced {
        check_namespace(metadata, at, findings);
    }
    check_labels_and_annotations(metadata, at, findings);
    check_finalizers(metadata, at, findings);
    check_owners(metadata, true, at, findings);
}

pub(super) fn check_embedded(object: &Value, at: Location<'_>, findings: &mut Findings) {
    let (api_version, version_at) = (&object["apiVersion"], at.key("apiVersion"));
    if let Some(text) = findings.require_text(api_version, version_at)
        && text.matches('/').count() > 1
    {
        findings.must(Cause::Metadata, version_at, API_VERSION_FORM, api_version);
    }
    if let Some(kind) = findings.require_text(&object["kind"], at.key("kind")) {
        let problems = Format::Dns1035Label.problems(&kind.to_lowercase());
        report(findings, at.key("kind"), "kind", problems);
    }
    let (metadata, at) = (&object["metadata"], at.key("metadata"));
    check_names(metadata, NameRule::PathSegment, at, findings);
    check_namespace(metadata, at, findings);
    check_labels_and_annotations(metadata, at, findings);
    check_finalizers(metadata, at, findings);
    check_owners(metadata, false, at, findings);

    // At the root the server overwrites these itself.
    let generation = &metadata["generation"];
    if generation.as_i64().is_some_and(i64::is_negative) {
        let at = at.key("generation");
        findings.must(Cause::Metadata, at, "be at least 0", generation);
    }
    let at = at.key("managedFields");
    for (index, entry) in items(&metadata["managedFields"]).iter().enumerate() {
        if !at.index(index).holds_unresolved() {
            check_managed_fields(entry, at.index(index), findings);
        }
    }
}

fn check_managed_fields(entry: &Value, at: Location<'_>, findings: &mut Findings) {
    let mut refuse = |key, message| {
        findings.error(Cause::Metadata, at.key(key), message);
    };
    if !matches!(text(&entry["operation"]), "Apply" | "Update") {
        refuse("operation", "must be `Apply` or `Update`");
    }
    if !matches!(text(&entry["fieldsType"]), "" | "FieldsV1") {
        refuse("fieldsType", "must be `FieldsV1`");
    }
    let manager = text(&entry["manager"]);
    if manager.len() > 128 || manager.contains(char::is_control) {
        refuse("manager", "must be at most 128 bytes of printable text");
    }
    if text(&entry["subresource"]).len() > 256 {
        refuse("subresource", "must be at most 256 bytes");
    }
}

pub(super) fn check_names(
    metadata: &Value,
    rule: NameRule,
    at: Location<'_>,
    findings: &mut Findings,
) {
    if let Some(name) = non_empty(&metadata["name"]) {
        report(findings, at.key("name"), "name", rule.problems(name, false));
    }
    if let Some(prefix) = non_empty(&metadata["generateName"]) {
        let mut problems = rule.problems(prefix, true);
        if problems.is_empty() {
            problems = NameRule::PathSegment.problems(prefix, true);
        }
        if problems.is_empty()
            && !at.key("name").is_unresolved()
            && let Some(name) = generated_name(metadata)
        {
            problems = rule.problems(&name, false);
        }
        let at = at.key("generateName");
        report(findings, at, "start of a name", problems);
    }
}

fn check_namespace(metadata: &Value, at: Location<'_>, findings: &mut Findings) {
    if let Some(namespace) = non_empty(&metadata["namespace"]) {
        let problems = Format::Dns1123Label.problems(namespace);
        report(findings, at.key("namespace"), "namespace", problems);
    }
}

fn check_labels_and_annotations(metadata: &Value, at: Location<'_>, findings: &mut Findings) {
    let (labels, annotations) = (at.key("labels"), at.key("annotations"));
    for (key, value) in entries(&metadata["labels"]) {
        let problems = Format::QualifiedName.problems(key);
        report(findings, labels.key(key), "label key", problems);
        let problems = Format::LabelValue.problems(text(value));
        report(findings, labels.key(key), "label value", problems);
    }
    let mut bytes = 0;
    for (key, value) in entries(&metadata["annotations"]) {
        let problems = Format::QualifiedName.problems(&key.to_lowercase());
        report(findings, annotations.key(key), "annotation key", problems);
        bytes += key.len() + text(value).len();
    }
    if bytes > MAX_ANNOTATION_BYTES {
        let message = format!("must hold at most {MAX_ANNOTATION_BYTES} bytes in all");
        findings.error(Cause::Size, annotations, message);
    }
}

fn check_finalizers(metadata: &Value, at: Location<'_>, findings: &mut Findings) {
    let (finalizers, at) = (items(&metadata["finalizers"]), at.key("finalizers"));
    for (index, finalizer) in finalizers.iter().enumerate() {
        if finalizer.is_string() || is_blank(finalizer, at.index(index)) {
            let problems = Format::QualifiedName.problems(text(finalizer));
            report(findings, at.index(index), "finalizer", problems);
        }
    }
    let has = |name: &str| finalizers.iter().any(|listed| listed == name);
    if has("orphan") && has("foregroundDeletion") {
        let message = "must not hold both `orphan` and `foregroundDeletion`";
        findings.error(Cause::Metadata, at, message);
    }
}

fn check_owners(metadata: &Value, is_root: bool, at: Location<'_>, findings: &mut Findings) {
    let at = at.key("ownerReferences");
    let mut controller = None;
    for (index, owner) in items(&metadata["ownerReferences"]).iter().enumerate() {
        if !owner.is_object() && !owner.is_null() {
            continue;
        }
        let at = at.index(index);
        for key in ["apiVersion", "kind", "name", "uid"] {
            if is_blank(&owner[key], at.key(key)) {
                findings.missing(at.key(key));
            }
        }
        let version = text(&owner["apiVersion"]);
        if version.ends_with('/') || version.matches('/').count() > 1 {
            let at = at.key("apiVersion");
            findings.must(Cause::Metadata, at, API_VERSION_FORM, &owner["apiVersion"]);
        } else if matches!(version, "v1" | "/v1") && owner["kind"] == "Event" {
            findings.error(Cause::Metadata, at, "an Event cannot be an owner");
        }
        if owner["controller"] == true {
            let (first, known) = *controller.get_or_insert((index, owner));
            // At the root the server drops an exact repeat before it counts.
            if first != index && !(is_root && known == owner) {
                let message = format!("only one owner can be the controller, and item {first} is");
                findings.error(Cause::Metadata, at.key("controller"), message);
            }
        }
    }
}

fn check_update(new: &Value, old: &Value, at: Location<'_>, findings: &mut Findings) {
    if let (Some(new), Some(old)) = (non_empty(&new["uid"]), non_empty(&old["uid"]))
        && new != old
    {
        findings.error(Cause::Metadata, at.key("uid"), "cannot be changed");
    }
    if old["deletionTimestamp"].is_null() {
        for key in ["deletionTimestamp", "deletionGracePeriodSeconds"] {
            if !new[key].is_null() && old[key].is_null() {
                findings.error(Cause::Metadata, at.key(key), "cannot be set by an update");
            }
        }
        return;
    }
    let kept: HashSet<&Value> = items(&old["finalizers"]).iter().collect();
    for (index, name) in items(&new["finalizers"]).iter().enumerate() {
        if !kept.contains(name) {
            let message = "cannot be added while the object is being deleted";
            findings.error(Cause::Metadata, at.key("finalizers").index(index), message);
        }
    }
}
