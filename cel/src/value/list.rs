//! Lists, with the server's rules for sets and for lists that are keyed like maps.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::{Identity, Value, depth_around};
use crate::budget::Meter;
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{Schema, Shape};

#[derive(Clone, Debug)]
pub(crate) enum List<'a> {
    /// With the schema of the list itself.
    Json(&'a Vec<Json>, Option<&'a dyn Schema>),
    Literal(&'a Built<'a>),
    Built(Arc<Built<'a>>),
}

#[derive(Debug)]
pub(crate) struct Built<'a> {
    items: Vec<Value<'a>>,
    /// The sum of a set and a list is a set again.
    schema: Option<&'a dyn Schema>,
    /// How many items came from the left operand of that sum.
    original: usize,
    depth: usize,
}

impl<'a> List<'a> {
    pub(crate) fn new(items: Vec<Value<'a>>) -> Result<Self> {
        Self::with_schema(items, None, 0)
    }

    fn with_schema(
        items: Vec<Value<'a>>,
        schema: Option<&'a dyn Schema>,
        original: usize,
    ) -> Result<Self> {
        Ok(Self::Built(Arc::new(Built {
            depth: depth_around(&items)?,
            items,
            schema,
            original,
        })))
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Json(items, _) => items.len(),
            Self::Literal(built) => built.items.len(),
            Self::Built(built) => built.items.len(),
        }
    }

    pub(super) fn depth(&self) -> usize {
        match self {
            Self::Json(..) => 0,
            Self::Literal(built) => built.depth,
            Self::Built(built) => built.depth,
        }
    }

    pub(super) fn schema(&self) -> Option<&'a dyn Schema> {
        match self {
            Self::Json(_, schema) => *schema,
            Self::Literal(_) => None,
            Self::Built(built) => built.schema,
        }
    }

    /// The shape of the items, if a schema gives one.
    pub(crate) fn item_shape(&self) -> Option<Shape<'a>> {
        self.schema().and_then(item_schema).map(Schema::shape)
    }

    pub(crate) fn get(&self, index: usize) -> Result<Value<'a>> {
        let out_of_bounds = || Error::new(ErrorKind::Missing, "index out of bounds");
        match self {
            Self::Json(items, schema) => {
                let item = items.get(index).ok_or_else(out_of_bounds)?;
                Value::view(item, schema.and_then(item_schema))
            }
            Self::Literal(built) => {
                Ok(built.items.get(index).ok_or_else(out_of_bounds)?.borrowed())
            }
            Self::Built(built) => {
                let item = built.items.get(index).ok_or_else(out_of_bounds)?;
                // The server expects the text of these in its own lists, but adds the parsed
                // values.
                if is_formatted(item) && built.schema.is_some() && index >= built.original {
                    let message =
                        "invalid data: a formatted value was added to a list that has a schema";
                    return Err(Error::other(message));
                }
                Ok(item.clone())
            }
        }
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = Result<Value<'a>>> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(crate) fn to_vec(&self, meter: &mut Meter) -> Result<Vec<Value<'a>>> {
        meter.touch_values(self.len())?;
        self.iter().collect()
    }

    pub(crate) fn contains(&self, wanted: &Value<'a>, meter: &mut Meter) -> Result<bool> {
        let (mut outcome, typed) = (Ok(false), self.schema().is_some());
        for item in self.iter() {
            let is_equal = match item {
                Ok(item) if typed => item.equals(wanted, meter),
                Ok(item) => wanted.equals(&item, meter),
                Err(error) => Err(error),
            };
            match is_equal {
                Ok(true) => return Ok(true),
                Ok(false) => {}
                Err(error) if error.kind() == ErrorKind::Budget => return Err(error),
                // Only the server's own lists report an item that cannot be compared.
                Err(error) if typed => outcome = outcome.and(Err(error)),
                Err(_) => {}
            }
        }
        outcome
    }

    pub(super) fn equals(&self, other: &Self, meter: &mut Meter) -> Result<bool> {
        if self.len() != other.len() {
            return Ok(false);
        }
        if let Some(keys) = self.identifying_keys() {
            return self.equals_in_any_order(other, keys, meter);
        }
        let equals = if self.schema().is_some() {
            Value::equals
        } else {
            Value::equals_as_item
        };
        for (ours, theirs) in self.iter().zip(other.iter()) {
            if !equals(&ours?, &theirs?, meter)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn equals_in_any_order(
        &self,
        other: &Self,
        keys: &[String],
        meter: &mut Meter,
    ) -> Result<bool> {
        let ours = self.to_vec(meter)?;
        let positions = positions(&ours, keys, meter)?;
        for theirs in other.iter() {
            let theirs = theirs?;
            match positions.get(&Identity::of(&theirs, keys, meter)?) {
                Some(&at) if ours[at].equals(&theirs, meter)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// `+`: a union for a set, a merge for a map list, else a concatenation.
    pub(crate) fn add(&self, other: &Self, meter: &mut Meter) -> Result<Self> {
        if self.len() == 0 && self.schema().is_none() {
            return Ok(other.clone());
        }
        let (mut items, added) = (self.to_vec(meter)?, other.to_vec(meter)?);
        let Some(keys) = self.identifying_keys() else {
            items.extend(added);
            return Self::with_schema(items, self.schema(), self.len());
        };
        let mut positions = positions(&items, keys, meter)?;
        for item in added {
            let identity = Identity::of(&item, keys, meter)?;
            if let Some(&at) = positions.get(&identity) {
                items[at] = item;
                continue;
            }
            // The server appends every item with a new key to a map list, even when two share it.
            if keys.is_empty() {
                positions.insert(identity, items.len());
            }
            items.push(item);
        }
        Self::with_schema(items, self.schema(), self.len())
    }

    /// The fields that identify an item if order does not count. In a set there are none: the whole
    /// item does.
    fn identifying_keys(&self) -> Option<&'a [String]> {
        match self.schema()?.shape() {
            Shape::Set(_) => Some(&[]),
            Shape::MapList { keys, .. } => Some(keys),
            _ => None,
        }
    }
}

fn item_schema(list: &dyn Schema) -> Option<&dyn Schema> {
    match list.shape() {
        Shape::List(items) | Shape::Set(items) | Shape::MapList { items, .. } => Some(items),
        _ => None,
    }
}

/// Where each item of a left operand is. The server looks for parsed values among raw ones, so in a
/// set it never finds a formatted string or a whole double.
fn positions(
    items: &[Value<'_>],
    keys: &[String],
    meter: &mut Meter,
) -> Result<HashMap<Identity, usize>> {
    let mut positions = HashMap::new();
    for (at, item) in items.iter().enumerate() {
        let is_whole_double = matches!(item, Value::Double(_)) && item.whole().is_some();
        if !is_whole_double && !is_formatted(item) {
            positions.insert(Identity::of(item, keys, meter)?, at);
        }
    }
    Ok(positions)
}

/// Whether JSON holds such a value as a string with a `format`.
fn is_formatted(value: &Value<'_>) -> bool {
    matches!(
        value,
        Value::Duration(_) | Value::Timestamp(_) | Value::Bytes(_)
    )
}
