//! A kind's schema as the type of a CEL variable.

use crdsmith_schema::{Additional, Definitions, Kind, Schema, Version};

use crate::validate::resource_type;

/// References may form cycles or multiply, so what lies past these limits is left unchecked.
const MAX_DEPTH: usize = 10;
const MAX_REFERENCES: usize = 5_000;

pub(super) fn object_type(kind: &Kind, version: &Version) -> impl crdsmith_cel::Schema + use<> {
    let (mut schema, mut allowance) = (version.schema.clone(), MAX_REFERENCES);
    // The status goes first, since rules mostly read it and a pod template is large.
    for part in schema.properties.values_mut().rev() {
        inline(part, &kind.definitions, 1, &mut allowance);
    }
    resource_type(&schema)
}

fn inline(schema: &mut Schema, definitions: &Definitions, depth: usize, allowance: &mut usize) {
    if depth > MAX_DEPTH || *allowance == 0 {
        return;
    }
    if schema.reference.is_some() {
        *allowance -= 1;
        *schema = definitions.resolve(schema).clone();
    }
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
        inline(child, definitions, depth + 1, allowance);
    }
}
