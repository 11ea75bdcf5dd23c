//! Gives CEL the types of a schema.
//!
//! Two types implement CEL's `Schema`, and both take every rule from [`bare_shape`] and
//! [`with_elements`]. Validation hands CEL the node that it is already walking, which a validator
//! owns and keeps. [`CelSchema`] borrows a schema and follows its references lazily, since those of
//! built-in kinds form cycles that no tree of nodes could hold.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use crdsmith_cel::{self as cel, Shape};
use crdsmith_schema_model::{Definitions, Kind, ListType, Schema, Type, Version};

/// The shape of a schema's values. That of a list or map lacks its elements until [`with_elements`]
/// adds them. `reference` is the name by which the schema was reached.
pub(crate) fn bare_shape(
    schema: &Schema,
    reference: Option<&str>,
    is_resource: bool,
) -> Shape<'static> {
    // Some OpenAPI documents call a quantity a string, but it may be a number too.
    if reference.is_some_and(|name| name.ends_with(".Quantity")) {
        return Shape::Any;
    }
    if schema.int_or_string {
        return Shape::IntOrString;
    }
    let items = &Shape::Any;
    match schema.value_type {
        None => Shape::Any,
        Some(Type::Boolean) => Shape::Bool,
        Some(Type::Integer) => Shape::Int,
        Some(Type::Number) => Shape::Double,
        Some(Type::String) => Shape::string(schema.format.as_deref()),
        Some(Type::Array) => match schema.list_type {
            Some(ListType::Map) => Shape::MapList { items, keys: &[] },
            Some(ListType::Set) => Shape::Set(items),
            None if schema.unique_items => Shape::Set(items),
            _ => Shape::List(items),
        },
        Some(Type::Object) if schema.map_values().is_some() => Shape::Map(items),
        Some(Type::Object) => Shape::Object {
            open: schema.preserve_unknown_fields
                || schema.reference.is_some()
                || schema.additional_properties.is_some(),
            resource: is_resource || schema.embedded_resource,
        },
    }
}

/// Completes a [`bare_shape`] with the schema of its items or its map values.
pub(crate) fn with_elements<'a>(
    shape: Shape<'a>,
    items: Option<&'a impl cel::Schema>,
    values: Option<&'a impl cel::Schema>,
    keys: &'a [String],
) -> Shape<'a> {
    match (shape, items, values) {
        (Shape::List(_), Some(items), _) => Shape::List(items),
        (Shape::Set(_), Some(items), _) => Shape::Set(items),
        (Shape::MapList { .. }, Some(items), _) => Shape::MapList { items, keys },
        (Shape::Map(_), _, Some(values)) => Shape::Map(values),
        _ => shape,
    }
}

/// A schema as the type of a CEL variable, for [`Program::check`](cel::Program::check).
///
/// It costs nothing to make. References are followed only as far as an expression goes, since they
/// may form cycles.
///
/// ```
/// use crdsmith_cel::Type;
/// use crdsmith_check::CelSchema;
/// use crdsmith_schema::{Definitions, Schema};
///
/// let schema = Schema::from_json(&serde_json::json!({"type": "string", "format": "byte"}))?;
/// let definitions = Definitions::default();
/// let bytes = CelSchema::of_value(&schema, &definitions);
/// assert_eq!(Type::of(&bytes).to_string(), "bytes");
/// assert_eq!(Type::of(&bytes.ignoring_formats()).to_string(), "string");
/// # Ok::<(), crdsmith_schema::Error>(())
/// ```
pub struct CelSchema<'a> {
    /// Before its reference is resolved.
    written: &'a Schema,
    definitions: &'a Definitions,
    is_resource: bool,
    ignores_formats: bool,
    children: OnceLock<Box<Children<'a>>>,
}

struct Children<'a> {
    properties: BTreeMap<&'a str, CelSchema<'a>>,
    items: Option<CelSchema<'a>>,
    values: Option<CelSchema<'a>>,
}

impl<'a> CelSchema<'a> {
    /// The type of a bare value, such as a `spec`.
    pub fn of_value(schema: &'a Schema, definitions: &'a Definitions) -> Self {
        Self {
            written: schema,
            definitions,
            is_resource: false,
            ignores_formats: false,
            children: OnceLock::new(),
        }
    }

    /// The type of a whole object, which has `apiVersion`, `kind` and `metadata` whatever the
    /// schema declares.
    pub fn of_resource(schema: &'a Schema, definitions: &'a Definitions) -> Self {
        Self {
            is_resource: true,
            ..Self::of_value(schema, definitions)
        }
    }

    /// The type of the objects of a kind.
    pub fn of_kind(kind: &'a Kind, version: &'a Version) -> Self {
        Self::of_resource(&version.schema, &kind.definitions)
    }

    /// Sees every string as a string. Otherwise a `format` makes it bytes, a duration or a
    /// timestamp.
    #[must_use]
    pub fn ignoring_formats(self) -> Self {
        Self {
            ignores_formats: true,
            children: OnceLock::new(),
            ..self
        }
    }

    fn schema(&self) -> &'a Schema {
        self.definitions.resolve(self.written)
    }

    fn children(&self) -> &Children<'a> {
        self.children.get_or_init(|| {
            let schema = self.schema();
            let child = |schema| Self {
                ignores_formats: self.ignores_formats,
                ..Self::of_value(schema, self.definitions)
            };
            let properties = schema.properties.iter();
            Box::new(Children {
                properties: properties
                    .map(|(name, schema)| (name.as_str(), child(schema)))
                    .collect(),
                items: schema.items.as_deref().map(child),
                values: schema.map_values().map(child),
            })
        })
    }
}

impl cel::Schema for CelSchema<'_> {
    fn shape(&self) -> Shape<'_> {
        let schema = self.schema();
        match bare_shape(schema, self.written.reference.as_deref(), self.is_resource) {
            Shape::Bytes | Shape::Duration | Shape::Date | Shape::DateTime
                if self.ignores_formats =>
            {
                Shape::String
            }
            shape @ Shape::Object { .. } => shape,
            shape => {
                let Children { items, values, .. } = self.children();
                with_elements(
                    shape,
                    items.as_ref(),
                    values.as_ref(),
                    &schema.list_map_keys,
                )
            }
        }
    }

    fn property(&self, name: &str) -> Option<&dyn cel::Schema> {
        Some(self.children().properties.get(name)?)
    }

    fn property_names(&self) -> Vec<&str> {
        self.schema()
            .properties
            .keys()
            .map(String::as_str)
            .collect()
    }
}

impl fmt::Debug for CelSchema<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CelSchema").finish_non_exhaustive()
    }
}
