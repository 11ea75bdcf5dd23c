//! Schemas that are written as constants.

use crate::schema::{KEYS, MaxSize, Schema, Shape};

/// An object with these fields.
pub(super) struct Record(pub(super) &'static [(&'static str, &'static dyn Schema)]);

/// An object that has any field, of any type. Each is a type of its own, told by its address, which
/// is why it holds a byte.
pub(super) struct AnyFields(#[expect(dead_code, reason = "it only takes up room")] pub(super) u8);

/// A string or a map of a limited size.
pub(super) struct Limited {
    pub(super) shape: Shape<'static>,
    pub(super) size: u64,
    pub(super) keys: Option<&'static dyn Schema>,
}

pub(super) const OBJECT: Shape<'static> = Shape::Object {
    open: false,
    resource: false,
};

impl Schema for Record {
    fn shape(&self) -> Shape<'_> {
        OBJECT
    }

    fn property(&self, name: &str) -> Option<&dyn Schema> {
        let (_, schema) = self.0.iter().find(|(known, _)| *known == name)?;
        Some(*schema)
    }

    fn property_names(&self) -> Vec<&str> {
        self.0.iter().map(|(name, _)| *name).collect()
    }
}

impl Schema for AnyFields {
    fn shape(&self) -> Shape<'_> {
        OBJECT
    }

    fn property(&self, _: &str) -> Option<&dyn Schema> {
        Some(&Shape::Any)
    }
}

impl Schema for Limited {
    fn shape(&self) -> Shape<'_> {
        self.shape
    }

    /// The server follows a key that is written as a field only to a value that is not a map.
    fn property(&self, name: &str) -> Option<&dyn Schema> {
        match self.shape {
            _ if name == KEYS => self.keys,
            Shape::Map(values) if matches!(values.shape(), Shape::Any) => Some(values),
            _ => None,
        }
    }

    fn max_size(&self) -> Option<MaxSize> {
        Some(MaxSize::Declared(self.size))
    }
}
