//! `JsonSchema` for generated types, cut from the schema that they were generated from.

use crdsmith_schema::{Additional, Definitions, Schema, Type};

use crate::kind::KindInfo;

/// The schema at `path` in a kind, where `[]` steps into a list or a map.
pub fn json_schema(info: &KindInfo, path: &[&str]) -> schemars::Schema {
    let found = || {
        let kind = info.definition()?;
        let schema =
            path.iter()
                .try_fold(&kind.version(info.version())?.schema, |schema, step| {
                    let schema = kind.definitions.resolve(schema);
                    schema
                        .properties
                        .get(*step)
                        .or(schema.items.as_deref())
                        .or(schema.map_values())
                })?;
        let mut schema = schema.clone();
        inline(&mut schema, &kind.definitions, &mut Vec::new());
        // These belong to the field that held the type, not to the type.
        (schema.default, schema.nullable) = (None, false);
        schema.embedded_resource |= path.is_empty();
        Some(schema)
    };
    found()
        .unwrap_or_else(any_object)
        .to_json()
        .try_into()
        .unwrap_or_default()
}

fn any_object() -> Schema {
    let mut schema = Schema::default();
    (schema.value_type, schema.preserve_unknown_fields) = (Some(Type::Object), true);
    schema
}

/// A CRD has no references, so they are written out; one that leads back to itself takes any object.
fn inline(schema: &mut Schema, definitions: &Definitions, open: &mut Vec<String>) {
    let depth = open.len();
    if let Some(name) = schema.reference.take() {
        *schema = definitions
            .get(&name)
            .filter(|_| !open.contains(&name))
            .cloned()
            .unwrap_or_else(any_object);
        open.push(name);
    }
    schema.withheld_rules = 0;
    let values = match &mut schema.additional_properties {
        Some(Additional::Schema(values)) => Some(&mut **values),
        _ => None,
    };
    for child in schema
        .properties
        .values_mut()
        .chain(schema.items.as_deref_mut())
        .chain(values)
    {
        inline(child, definitions, open);
    }
    open.truncate(depth);
}
