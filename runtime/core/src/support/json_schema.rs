//! `JsonSchema` for generated types, cut from the schema that they were generated from.

use crdsmith_schema::{Additional, Definitions, Schema, Type};

use crate::kind::KindInfo;

/// The schema at `path` in a kind, where `[]` steps into a list or a map.
pub fn json_schema(info: &KindInfo, path: &[&str]) -> schemars::Schema {
    let schema = schema_at(info, path).unwrap_or_else(any_object);
    schema.to_json().try_into().unwrap_or_default()
}

fn schema_at(info: &KindInfo, path: &[&str]) -> Option<Schema> {
    let kind = info.definition()?;
    let mut schema = &kind.version(info.version())?.schema;
    for step in path {
        let parent = kind.definitions.resolve(schema);
        let element = parent.items.as_deref().or(parent.map_values());
        schema = parent.properties.get(*step).or(element)?;
    }
    let mut schema = schema.clone();
    inline(&mut schema, &kind.definitions, &mut Vec::new());
    // These belong to the field that held the type, not to the type.
    schema.default = None;
    schema.nullable = false;
    schema.embedded_resource |= path.is_empty();
    Some(schema)
}

fn any_object() -> Schema {
    let mut schema = Schema::default();
    schema.value_type = Some(Type::Object);
    schema.preserve_unknown_fields = true;
    schema
}

/// A CRD has no references, so they are written out. One that leads back to itself takes any
/// object.
fn inline(schema: &mut Schema, definitions: &Definitions, open: &mut Vec<String>) {
    let depth = open.len();
    if let Some(name) = schema.reference.take() {
        *schema = match definitions.get(&name) {
            Some(definition) if !open.contains(&name) => definition.clone(),
            _ => any_object(),
        };
        open.push(name);
    }
    schema.withheld_rules = 0;
    let values = match &mut schema.additional_properties {
        Some(Additional::Schema(values)) => Some(&mut **values),
        _ => None,
    };
    let items = schema.items.as_deref_mut();
    for child in schema.properties.values_mut().chain(items).chain(values) {
        inline(child, definitions, open);
    }
    open.truncate(depth);
}
