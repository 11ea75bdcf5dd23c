//! The versions of a CRD, apart from their schemas.

use std::collections::HashSet;
use std::sync::LazyLock;

use crdsmith_cel::Pattern;
use crdsmith_schema_model::json::{items, text};
use serde_json::Value;

use super::definition::Definition;
use super::demands::{label, one_of, refuse};
use crate::validate::{Cause, Findings, Location};

const LONGEST_WARNING: usize = 256;
const COLUMN_TYPES: [&str; 5] = ["string", "integer", "number", "boolean", "date"];
#[rustfmt::skip]
const COLUMN_FORMATS: [&str; 8] = ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];

pub(super) fn check(new: &Definition<'_>, old: Option<&Definition<'_>>, findings: &mut Findings) {
    let mut names = HashSet::new();
    new.for_each_version(|version, at| {
        let version = version.written;
        let name = text(&version["name"]);
        label(name, at.key("name"), findings);
        if !names.insert(name) {
            refuse(
                findings,
                at.key("name"),
                "is the name of an earlier version too",
            );
        }
        check_deprecation(version, at, findings);
        let scale = &version["subresources"]["scale"];
        if scale.is_object() {
            check_scale(scale, at.key("subresources").key("scale"), findings);
        }
        let columns = at.key("additionalPrinterColumns");
        for (index, column) in items(&version["additionalPrinterColumns"])
            .iter()
            .enumerate()
        {
            check_column(column, columns.index(index), findings);
        }
    });

    let spec = Location::ROOT.key("spec");
    if storage_versions(new).count() != 1 {
        let message = "must have exactly one version with `storage: true`";
        refuse(findings, spec.key("versions"), message);
    }
    for stored in old.map(stored_versions).unwrap_or_default() {
        if !names.contains(stored) {
            let message = format!("must keep `{stored}`, in which objects may be stored");
            let help = "migrate the objects, and then take it out of `status.storedVersions`";
            refuse(findings, spec.key("versions"), message).set_help(help);
        }
    }
}

pub(super) fn require_schemas(crd: &Definition<'_>, findings: &mut Findings) {
    crd.for_each_version(|version, at| {
        if version.schema.is_none() {
            findings.missing(at.key("schema").key("openAPIV3Schema"));
        }
    });
}

fn storage_versions<'a>(crd: &Definition<'a>) -> impl Iterator<Item = &'a str> {
    let versions = items(&crd.spec["versions"]).iter();
    versions
        .filter(|version| version["storage"] == true)
        .map(|version| text(&version["name"]))
}

/// A manifest has no status, but the server has at least its storage version there.
fn stored_versions<'a>(old: &Definition<'a>) -> Vec<&'a str> {
    let listed = items(&old.object["status"]["storedVersions"]).iter();
    listed.map(text).chain(storage_versions(old)).collect()
}

fn check_deprecation(version: &Value, at: Location<'_>, findings: &mut Findings) {
    static UNPRINTABLE: LazyLock<Option<Pattern>> =
        LazyLock::new(|| Pattern::new(r"[^\pL\pM\pN\pP\pS ]").ok());

    let Some(warning) = version["deprecationWarning"].as_str() else {
        return;
    };
    let at = at.key("deprecationWarning");
    if version["deprecated"] != true {
        refuse(findings, at, "needs `deprecated: true`");
    } else if !(1..=LONGEST_WARNING).contains(&warning.len()) {
        refuse(
            findings,
            at,
            format!("must have from 1 to {LONGEST_WARNING} bytes"),
        );
    } else if UNPRINTABLE.iter().any(|pattern| pattern.is_match(warning)) {
        refuse(findings, at, "must be one line of printable characters");
    }
}

fn check_scale(scale: &Value, at: Location<'_>, findings: &mut Findings) {
    check_path(scale, "specReplicasPath", &[".spec."], at, findings);
    check_path(scale, "statusReplicasPath", &[".status."], at, findings);
    if !text(&scale["labelSelectorPath"]).is_empty() {
        check_path(
            scale,
            "labelSelectorPath",
            &[".spec.", ".status."],
            at,
            findings,
        );
    }
}

fn check_column(column: &Value, at: Location<'_>, findings: &mut Findings) {
    findings.require_text(&column["name"], at.key("name"));
    one_of(&column["type"], &COLUMN_TYPES, at.key("type"), findings);
    if !text(&column["format"]).is_empty() {
        one_of(
            &column["format"],
            &COLUMN_FORMATS,
            at.key("format"),
            findings,
        );
    }
    check_path(column, "jsonPath", &["."], at, findings);
}

/// The server reads no more of these paths than their start.
fn check_path(
    parent: &Value,
    key: &str,
    starts: &[&str],
    at: Location<'_>,
    findings: &mut Findings,
) {
    if let Some(path) = findings.require_text(&parent[key], at.key(key))
        && !starts.iter().any(|start| path.starts_with(start))
    {
        let demand = format_args!("start with `{}`", starts.join("` or `"));
        findings.must(Cause::Crd, at.key(key), demand, &parent[key]);
    }
}
