//! The fields of a version that a field selector may name.

use std::collections::HashSet;

use crdsmith_schema_model::json::{items, text};
use serde_json::Value;

use super::definition::{Definition, Version};
use super::demands::{field_at, refuse};
use crate::validate::{Findings, Location};

const MAX_FIELDS: usize = 8;

pub(super) fn check(crd: &Definition<'_>, findings: &mut Findings) {
    let mut pairs = crd.versions.windows(2);
    let share_schema = pairs.clone().all(|pair| pair[0].schema == pair[1].schema);
    let share_fields = pairs.all(|pair| fields_of(&pair[0]) == fields_of(&pair[1]));
    crd.for_each_version(|version, at| {
        let (fields, at) = (fields_of(version), at.key("selectableFields"));
        if fields.is_empty() {
            return;
        }
        // The server moves whatever all versions share to the top of the CRD, and looks for the
        // schema only beside the fields.
        match &version.schema {
            _ if share_schema && !share_fields => {
                refuse(
                    findings,
                    at,
                    "must be the same in all versions, since they have the same schema",
                );
            }
            _ if share_fields && !share_schema => {
                let message = "cannot be the same in all versions, since their schemas differ";
                refuse(findings, at, message)
                    .set_help("list them in another order in one version, or leave them out there");
            }
            Some(schema) => check_fields(fields, schema, at, findings),
            None => {
                refuse(findings, at, "needs a schema");
            }
        }
    });
}

fn fields_of<'a>(version: &Version<'a>) -> &'a [Value] {
    items(&version.written["selectableFields"])
}

fn check_fields(fields: &[Value], root: &Value, at: Location<'_>, findings: &mut Findings) {
    if fields.len() > MAX_FIELDS {
        refuse(
            findings,
            at,
            format!("must have at most {MAX_FIELDS} items"),
        );
    }
    let mut seen = HashSet::new();
    for (index, field) in fields.iter().enumerate() {
        let at = at.index(index);
        let at = at.key("jsonPath");
        let Some(path) = findings.require_text(&field["jsonPath"], at) else {
            continue;
        };
        if path.contains('[') {
            refuse(findings, at, "cannot have brackets");
        } else if path.split('.').nth(1) == Some("metadata") {
            refuse(findings, at, "cannot lead into `metadata`");
        } else if !seen.insert(path) {
            refuse(findings, at, "is listed twice");
        } else if let Some(schema) = field_at(root, path, at, findings)
            && !matches!(text(&schema["type"]), "string" | "integer" | "boolean")
        {
            refuse(
                findings,
                at,
                "must lead to a string, an integer or a boolean",
            );
        }
    }
}
