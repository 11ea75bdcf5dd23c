//! The group, names and scope of a CRD, and the other fields that hold for all its versions.

use crdsmith_cel::Format;
use crdsmith_schema_model::json::{items, text};
use serde_json::Value;

use super::definition::Definition;
use super::demands::{formatted, label, one_of, refuse};
use super::walk::PRESERVES;
use crate::validate::{Findings, Location};

const APPROVAL: &str = "api-approved.kubernetes.io";

pub(super) fn check(new: &Definition<'_>, old: Option<&Definition<'_>>, findings: &mut Findings) {
    let (spec, at) = (new.spec, Location::ROOT.key("spec"));
    let group = text(&spec["group"]);
    formatted(group, Format::Dns1123Subdomain, at.key("group"), findings);
    if !group.is_empty() && !group.contains('.') {
        refuse(
            findings,
            at.key("group"),
            "must have a dot, as in `example.com`",
        );
    }
    one_of(
        &spec["scope"],
        &["Namespaced", "Cluster"],
        at.key("scope"),
        findings,
    );
    check_names(&spec["names"], at.key("names"), findings);
    check_object_name(new, old.is_none(), findings);
    check_approval(new, old, findings);
    if spec["preserveUnknownFields"] == true && new.uses(&["default"]) {
        let message = "cannot be true in a CRD that has defaults";
        refuse(findings, at.key("preserveUnknownFields"), message);
    }
    if let Some(old) = old.filter(|old| old.is_established()) {
        let names = at.key("names");
        for (pointer, at) in [
            ("/scope", at.key("scope")),
            ("/names/kind", names.key("kind")),
        ] {
            if spec.pointer(pointer) != old.spec.pointer(pointer) {
                refuse(findings, at, "cannot be changed");
            }
        }
    }
}

pub(super) fn check_pruning(crd: &Definition<'_>, findings: &mut Findings) {
    if crd.spec["preserveUnknownFields"] == true {
        let spec = Location::ROOT.key("spec");
        let finding = refuse(
            findings,
            spec.key("preserveUnknownFields"),
            "cannot be true",
        );
        finding.set_help(format!("set `{PRESERVES}: true` in the schema instead"));
    }
}

fn check_names(names: &Value, at: Location<'_>, findings: &mut Findings) {
    label(text(&names["plural"]), at.key("plural"), findings);
    if !text(&names["singular"]).is_empty() {
        label(text(&names["singular"]), at.key("singular"), findings);
    }
    let (kind, list_kind) = (text(&names["kind"]), text(&names["listKind"]));
    label(&kind.to_lowercase(), at.key("kind"), findings);
    if !list_kind.is_empty() {
        label(&list_kind.to_lowercase(), at.key("listKind"), findings);
        if list_kind == kind {
            refuse(findings, at.key("listKind"), "must differ from `kind`");
        }
    } else if (60..=63).contains(&kind.len()) {
        let message = "must leave room for `List` in 63 characters, unless there is a `listKind`";
        refuse(findings, at.key("kind"), message);
    }
    for key in ["shortNames", "categories"] {
        for (index, name) in items(&names[key]).iter().enumerate() {
            label(text(name), at.key(key).index(index), findings);
        }
    }
}

fn check_object_name(crd: &Definition<'_>, is_new: bool, findings: &mut Findings) {
    let (plural, group) = (text(&crd.spec["names"]["plural"]), text(&crd.spec["group"]));
    if plural.is_empty() || group.is_empty() {
        return;
    }
    let (metadata, at) = (&crd.object["metadata"], Location::ROOT.key("metadata"));
    let name = format!("{plural}.{group}");
    let has_prefix = is_new && !text(&metadata["generateName"]).is_empty();
    for key in ["name"]
        .into_iter()
        .chain(has_prefix.then_some("generateName"))
    {
        if metadata[key] != name {
            refuse(
                findings,
                at.key(key),
                format!("must be `{name}`: the plural and the group"),
            );
        }
    }
}

#[derive(PartialEq)]
enum Approval {
    Missing,
    Malformed,
    Given,
}

impl Approval {
    fn of(crd: &Definition<'_>) -> Self {
        let written = text(&crd.object["metadata"]["annotations"][APPROVAL]);
        let has_host = written.split_once("://").is_some_and(|(scheme, rest)| {
            !scheme.contains(['/', ':']) && rest.starts_with(|c| !matches!(c, '/' | '?'))
        });
        if written.is_empty() {
            Self::Missing
        } else if written.starts_with("unapproved") || (has_host && Format::Uri.accepts(written)) {
            Self::Given
        } else {
            Self::Malformed
        }
    }
}

fn check_approval(new: &Definition<'_>, old: Option<&Definition<'_>>, findings: &mut Findings) {
    let group = format!(".{}", text(&new.spec["group"]));
    let is_protected = group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io");
    let approval = Approval::of(new);
    if !is_protected || old.is_some_and(|old| Approval::of(old) == approval) {
        return;
    }
    let message = match approval {
        Approval::Given => return,
        Approval::Missing => "is required in a group under k8s.io or kubernetes.io",
        Approval::Malformed => "must be a URL, or start with `unapproved`",
    };
    let metadata = Location::ROOT.key("metadata");
    let help = "give the URL of the API's review, or use a group of your own";
    refuse(findings, metadata.key("annotations").key(APPROVAL), message).set_help(help);
}
