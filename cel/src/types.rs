//! The static types of expressions.

use std::fmt;

use crate::schema::{KEYS, Schema, Shape};

/// The static type of a variable or of an expression's result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Type<'a> {
    /// Known only when evaluated. Anything may be done with it.
    Dyn,
    /// The type of `null`.
    Null,
    /// `bool`.
    Bool,
    /// `int`.
    Int,
    /// `uint`.
    Uint,
    /// `double`.
    Double,
    /// `string`.
    String,
    /// `bytes`.
    Bytes,
    /// A duration.
    Duration,
    /// A timestamp.
    Timestamp,
    /// A list of these items.
    List(Box<Type<'a>>),
    /// A map with these keys and values.
    Map(Box<Type<'a>>, Box<Type<'a>>),
    /// An object with the properties of this schema node.
    Object(&'a dyn Schema),
    /// An optional that may hold this.
    Optional(Box<Type<'a>>),
    /// A type with no fields, by its CEL name, such as `type` or `kubernetes.Quantity`.
    Named(&'static str),
}

/// Collections within collections are `dyn` below this depth, as a schema may be its own item.
const COLLECTION_DEPTH: usize = 16;

impl<'a> Type<'a> {
    /// The type of the values of a schema node.
    pub fn of(schema: &'a dyn Schema) -> Self {
        Self::nested(schema, 0)
    }

    fn nested(schema: &'a dyn Schema, depth: usize) -> Self {
        match schema.shape() {
            Shape::Any | Shape::IntOrString => Self::Dyn,
            Shape::Bool => Self::Bool,
            Shape::Int => Self::Int,
            Shape::Double => Self::Double,
            Shape::String => Self::String,
            Shape::Bytes => Self::Bytes,
            Shape::Duration => Self::Duration,
            Shape::Date | Shape::DateTime => Self::Timestamp,
            Shape::Named("uint") => Self::Uint,
            Shape::Named("null_type") => Self::Null,
            Shape::Named(name) => Self::Named(name),
            Shape::Object { .. } => Self::Object(schema),
            Shape::List(_) | Shape::Set(_) | Shape::MapList { .. } | Shape::Map(_)
                if depth == COLLECTION_DEPTH =>
            {
                Self::Dyn
            }
            Shape::List(items) | Shape::Set(items) | Shape::MapList { items, .. } => {
                Self::List(Box::new(Self::nested(items, depth + 1)))
            }
            Shape::Map(values) => Self::Map(
                Box::new(
                    schema
                        .property(KEYS)
                        .map_or(Self::String, |keys| Self::nested(keys, depth + 1)),
                ),
                Box::new(Self::nested(values, depth + 1)),
            ),
        }
    }

    /// Whether a result of this type, written as JSON, can be a value of the type `field`.
    ///
    /// It is false only when that is certain. `dyn` and `null` fit anything, an optional fits where
    /// its content does, an integer fits a double, strings and what is written as a string fit each
    /// other, and so do maps and objects, whose properties are not compared.
    pub fn fits(&self, field: &Type<'_>) -> bool {
        match (self, field) {
            (Self::Dyn | Self::Null, _) | (_, Type::Dyn) => true,
            (Self::Optional(content), _) => content.fits(field),
            (_, Type::Optional(content)) => self.fits(content),
            (Self::List(ours), Type::List(theirs)) | (Self::Map(_, ours), Type::Map(_, theirs)) => {
                ours.fits(theirs)
            }
            (Self::Map(..) | Self::Object(_), Type::Map(..) | Type::Object(_))
            | (Self::Bool, Type::Bool)
            | (Self::Int | Self::Uint, Type::Int | Type::Uint | Type::Double)
            | (Self::Double, Type::Double)
            | (Self::String, Type::String | Type::Bytes | Type::Duration | Type::Timestamp)
            | (Self::Bytes, Type::String | Type::Bytes)
            | (Self::Duration, Type::String | Type::Duration)
            | (Self::Timestamp, Type::String | Type::Timestamp) => true,
            (Self::Named(ours), Type::Named(theirs)) => ours == theirs,
            _ => false,
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dyn => "dyn",
            Self::Null => "null",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Double => "double",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Duration => "duration",
            Self::Timestamp => "timestamp",
            Self::Object(_) => "object",
            Self::Named(name) => name,
            Self::List(items) => return write!(f, "list({items})"),
            Self::Map(keys, values) => return write!(f, "map({keys}, {values})"),
            Self::Optional(content) => return write!(f, "optional({content})"),
        })
    }
}
