//! The form in which generated code carries its schemas. Every later release must read what an
//! earlier one wrote.
//!
//! It is JSON with sorted keys, and one line for each kind and each definition, so that a diff
//! shows which changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::load::field::Field;
use crate::load::schema::DEFINITION_NAME;
use crate::load::{crd, schema};
use crate::{Definitions, Error, Kind, Schema, Version, json_parser};

const FORMAT: u64 = 1;

/// The name of the OpenAPI definition that a version's schema came from, such as
/// `io.k8s.api.apps.v1.Deployment`.
pub fn definition_name(version: &Version) -> Option<&str> {
    version.schema.other.get(DEFINITION_NAME)?.as_str()
}

/// Writes kinds, with the definitions that they reach. Definitions of one name are taken to be
/// equal.
pub fn encode<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> String {
    let (mut lines, mut reached) = (Vec::new(), BTreeMap::<&str, &Schema>::new());
    for kind in kinds {
        let mut entry = json!({"builtIn": kind.built_in, "isCrd": kind.is_crd(), "textWithheld": kind.text_withheld});
        entry["crd"] = kind.crd_shape();
        lines.push(sorted(entry));
        let roots = kind.versions.iter().map(|version| &version.schema);
        for (name, definition) in kind.definitions.reached_from(roots) {
            reached.entry(name).or_insert(definition);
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
    let mut state = json_parser::State::new(usize::MAX);
    let stored = json_parser::parse(text, &mut state).map_err(|error| {
        let damaged = Error::new(format!("the generated schemas are damaged: {error}"));
        state
            .excess
            .unwrap_or(damaged.with_remedy("generate them again"))
    })?;
    let format = &stored["format"];
    if *format != FORMAT {
        let cause =
            format!("the generated schemas have format {format}, which is newer than this library");
        return Err(Error::new(cause).with_remedy("update crdsmith-runtime"));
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
