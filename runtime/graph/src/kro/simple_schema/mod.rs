//! SimpleSchema, the notation in which a ResourceGraphDefinition gives its spec.

mod markers;
mod read;
mod write;

pub(super) use read::read;
pub(super) use write::write;

/// kro gives such a struct the default `{}`, so that its members' defaults apply.
fn defaults_by_itself(schema: &crdsmith_schema::Schema) -> bool {
    schema.required.is_empty()
        && schema.properties.values().any(|member| {
            member
                .default
                .as_ref()
                .is_some_and(|default| !default.is_null())
        })
}
