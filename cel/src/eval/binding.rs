//! How the values of variables come in.

use serde_json::Value as Json;

use crate::schema::Schema;

/// The value of a variable: borrowed JSON, with or without a schema.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    pub(super) value: Option<&'a Json>,
    pub(super) schema: Option<&'a dyn Schema>,
    pub(super) optional: bool,
}

impl<'a> Binding<'a> {
    /// Plain JSON. Objects are maps, whole numbers are integers, and strings stay strings.
    /// Selecting a field tries its name as written, then [unescaped](crate::escape_property).
    pub fn json(value: &'a Json) -> Self {
        Self {
            value: Some(value),
            schema: None,
            optional: false,
        }
    }

    /// JSON whose types come from a schema, as the API server sees `self`.
    pub fn typed(value: &'a Json, schema: &'a dyn Schema) -> Self {
        let schema = Some(schema);
        Self {
            schema,
            ..Self::json(value)
        }
    }

    /// An optional that holds another binding's value, or is empty: `oldSelf` under
    /// `optionalOldSelf`.
    pub fn optional(content: Option<Binding<'a>>) -> Self {
        Self {
            value: content.and_then(|content| content.value),
            schema: content.and_then(|content| content.schema),
            optional: true,
        }
    }
}
