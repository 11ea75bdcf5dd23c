//! SimpleSchema, the notation in which a ResourceGraphDefinition gives its spec.

mod markers;
mod read;
mod write;

use crdsmith_schema::Schema;
pub(super) use read::read;
pub(super) use write::write;

use crate::compose::signature::default_of;

/// kro gives such a struct the default `{}`, so that its members' defaults apply.
fn defaults_by_itself(schema: &Schema) -> bool {
    let mut members = schema.properties.values();
    schema.required.is_empty() && members.any(|member| default_of(member).is_some())
}
