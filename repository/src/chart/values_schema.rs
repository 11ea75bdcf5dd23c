//! Keeps helm from downloading what a `values.schema.json` refers to.

use crdsmith_schema::{Error, FieldPath, Step};
use serde_json::Value;

use super::disk::File;
use crate::{Aim, Origin, Problem};

const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

/// The drafts that helm has built in. It downloads any other.
const DRAFTS: [&str; 6] = [
    "schema",
    "draft-04/schema",
    "draft-06/schema",
    "draft-07/schema",
    "draft/2019-09/schema",
    "draft/2020-12/schema",
];

/// Replaces the file's bytes with a schema that stands alone, which may be one that allows all.
pub(super) fn keep_local(file: &mut File) -> Option<Problem> {
    let document = file.first_document();
    let syntax_error = file.syntax_error();
    file.bytes = b"{}".to_vec();
    let Some(mut document) = document else {
        return syntax_error.map(|error| Problem::Broken(file.own(error)));
    };
    let Some(path) = find_remote(&mut document.value, &mut FieldPath::default()) else {
        // Helm gets what was searched, and not text that it might read in another way.
        file.bytes = document.value.to_string().into_bytes();
        return None;
    };
    let cause = "the values were not checked against this schema, since it refers to another file";
    let error = Error::new(cause).with_remedy("copy what it refers to into the schema");
    let error = Origin::place(&document, &path, Aim::Key).mark(error);
    Some(Problem::Unchecked(file.own(error)))
}

/// The first reference that leaves the file. On its way, it drops each `$schema` that would.
fn find_remote(value: &mut Value, path: &mut FieldPath) -> Option<FieldPath> {
    let children: Vec<(Step, &mut Value)> = match value {
        Value::Object(fields) => {
            let draft = fields.get("$schema").and_then(Value::as_str);
            if draft.is_some_and(|url| !is_built_in(url)) {
                fields.remove("$schema");
            }
            let fields = fields.iter_mut();
            fields.map(|(key, it)| (key.as_str().into(), it)).collect()
        }
        Value::Array(items) => {
            let items = items.iter_mut().enumerate();
            items.map(|(index, it)| (index.into(), it)).collect()
        }
        _ => return None,
    };
    for (step, child) in children {
        let is_reference = step.key().is_some_and(|key| REFERENCES.contains(&key));
        path.push(step);
        if is_reference && child.as_str().is_some_and(|to| !to.starts_with('#')) {
            return Some(path.clone());
        }
        if let Some(found) = find_remote(child, path) {
            return Some(found);
        }
        path.pop();
    }
    None
}

fn is_built_in(url: &str) -> bool {
    let draft = url.strip_prefix("http://json-schema.org/");
    let draft = draft.or(url.strip_prefix("https://json-schema.org/"));
    draft.is_some_and(|draft| DRAFTS.contains(&draft.strip_suffix('#').unwrap_or(draft)))
}
