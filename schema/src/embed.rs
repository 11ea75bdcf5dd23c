//! The form in which generated code carries its schemas. Every later release must read what an earlier one wrote.
//!
//! It is JSON with sorted keys, and one line for each kind and each definition, so that a diff shows which changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::load::field::Field;
use crate::load::{crd, schema};
use crate::{Definitions, Error, Kind, Schema, Version, json_parser};

const FORMAT: u64 = 1;
pub(crate) const DEFINITION_NAME: &str = "x-crdsmith-definition";

/// The name of the OpenAPI definition that a version's schema came from, such as `io.k8s.api.apps.v1.Deployment`.
pub fn definition_name(version: &Version) -> Option<&str> {
    version.schema.other.get(DEFINITION_NAME)?.as_str()
}

/// Writes kinds, with the definitions that they reach. Definitions of one name are taken to be equal.
pub fn encode<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> String {
    let (mut lines, mut reached) = (Vec::new(), BTreeMap::<&str, &Schema>::new());
    for kind in kinds {
        let mut entry = json!({"builtIn": kind.built_in, "isCrd": kind.is_crd(), "textWithheld": kind.text_withheld});
        entry["crd"] = kind.crd_shape();
        lines.push(sorted(entry));
        let mut pending: Vec<&Schema> = kind
            .versions
            .iter()
            .map(|version| &version.schema)
            .collect();
        while let Some(schema) = pending.pop() {
            schema.walk(&mut |inner| {
                if let Some((name, definition)) = inner
                    .reference
                    .as_deref()
                    .and_then(|name| Some((name, kind.definitions.get(name)?)))
                    && !reached.contains_key(name)
                {
                    reached.insert(name, definition);
                    pending.push(definition);
                }
            });
        }
    }
    let definitions: Vec<String> = reached
        .into_iter()
        .map(|(name, schema)| format!("{}:{}", Value::from(name), sorted(schema.to_json())))
        .collect();
    format!(
        "{{\"format\":{FORMAT},\"kinds\":[\n{}\n],\"definitions\":{{\n{}\n}}}}\n",
        lines.join(",\n"),
        definitions.join(",\n")
    )
}

fn sorted(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}

/// Reads what [`encode`] wrote.
pub fn decode(text: &str) -> Result<Vec<Kind>, Error> {
    let mut remarks = json_parser::Remarks::new(usize::MAX);
    let stored = json_parser::parse(text, &mut remarks).map_err(|error| match remarks.excess {
        Some(excess) => excess,
        None => Error::new(format!("the generated schemas are damaged: {error}"))
            .with_remedy("generate them again"),
    })?;
    if stored["format"] != FORMAT {
        let error = Error::new(format!(
            "the generated schemas have format {}, which is newer than this library",
            stored["format"]
        ));
        return Err(error.with_remedy("update crdsmith-runtime"));
    }
    let root = Field::root(&stored);
    let definitions = Definitions(Arc::new(schema::read_named(root.get("definitions"))?));
    root.get("kinds").list(|entry| {
        let mut kind = crd::read(&entry.value["crd"])?;
        kind.built_in = entry.get("builtIn").flag()?;
        kind.text_withheld = entry.get("textWithheld").flag()?;
        if entry.get("isCrd").flag()? {
            crd::refuse_references(&mut kind);
        } else {
            kind.manifest = Value::Null;
            kind.definitions = definitions.clone();
        }
        Ok(kind)
    })
}
