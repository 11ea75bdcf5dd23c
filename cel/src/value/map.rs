//! Maps, and objects, which to the server are maps with escaped keys.

use std::cmp::Ordering;
use std::sync::Arc;

use serde_json::Value as Json;

use super::{Value, depth_around};
use crate::budget::Meter;
use crate::error::{Error, Result};
use crate::schema::{self, Schema, Shape};
use crdsmith_cel_writer::{escape_property, unescape_property};

pub(super) type Fields = serde_json::Map<String, Json>;

#[derive(Clone, Debug)]
pub(crate) enum Map<'a> {
    Json(&'a Fields, Option<&'a dyn Schema>),
    Built(Arc<Built<'a>>),
}

#[derive(Debug)]
pub(crate) struct Built<'a> {
    /// Sorted by key.
    pub(super) entries: Vec<(Value<'a>, Value<'a>)>,
    pub(super) depth: usize,
}

impl<'a> Map<'a> {
    /// Of two entries with one key, the later wins.
    pub(crate) fn new(mut entries: Vec<(Value<'a>, Value<'a>)>) -> Result<Self> {
        if let Some((key, _)) = entries.iter().find(|(key, _)| key_rank(key).is_none()) {
            let message = format!("a map's key cannot be of type {}", key.type_name());
            return Err(Error::wrong_type(message));
        }
        entries.reverse();
        entries.sort_by(|(a, _), (b, _)| key_order(a, b));
        entries.dedup_by(|(a, _), (b, _)| key_order(a, b).is_eq());
        Ok(Self::Built(Arc::new(Built {
            depth: depth_around(entries.iter().map(|(_, value)| value))?,
            entries,
        })))
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Json(fields, _) => fields.len(),
            Self::Built(built) => built.entries.len(),
        }
    }

    /// Selects a field by its name in the source and that name unescaped. With `undeclared`, an
    /// open object's unknown fields can be read.
    pub(crate) fn field(
        &self,
        written: &str,
        unescaped: Option<&str>,
        undeclared: bool,
    ) -> Result<Option<Value<'a>>> {
        let Self::Json(fields, schema) = self else {
            return self.get(&Value::str(written), undeclared);
        };
        match locate(fields, *schema, written, unescaped, undeclared) {
            Some((value, schema)) => Value::view(value, schema).map(Some),
            None => Ok(None),
        }
    }

    pub(crate) fn get(&self, key: &Value<'_>, undeclared: bool) -> Result<Option<Value<'a>>> {
        match (self, key) {
            (Self::Built(built), _) => {
                let entries = &built.entries;
                let at = entries.binary_search_by(|(known, _)| key_order(known, key));
                Ok(at.ok().map(|at| entries[at].1.clone()))
            }
            (Self::Json(_, None), Value::String(name)) => self.field(name, None, undeclared),
            (Self::Json(..), Value::String(name)) => {
                self.field(name, unescape_property(name).as_deref(), undeclared)
            }
            (Self::Json(_, None), _) => Ok(None),
            (Self::Json(..), _) => Err(Error::no_overload("[]", ["map", key.type_name()])),
        }
    }

    /// The entries in the order of their keys. A value is an error only for those who read it.
    pub(crate) fn entries(&self, meter: &mut Meter) -> Result<Vec<(Value<'a>, Result<Value<'a>>)>> {
        meter.touch_values(self.len())?;
        Ok(self.sorted_entries())
    }

    /// As [`entries`](Self::entries), for a caller that bounds the work itself.
    pub(crate) fn sorted_entries(&self) -> Vec<(Value<'a>, Result<Value<'a>>)> {
        let mut entries = Vec::with_capacity(self.len());
        match self {
            Self::Built(built) => {
                for (key, value) in &built.entries {
                    entries.push((key.clone(), Ok(value.clone())));
                }
            }
            Self::Json(fields, schema) => {
                for (name, value) in *fields {
                    let key = if is_object(*schema)
                        && let Some(escaped) = escape_property(name)
                    {
                        Value::string(escaped)
                    } else {
                        Value::str(name)
                    };
                    entries.push((key, Value::view(value, field_schema(*schema, name))));
                }
                entries.sort_by(|(a, _), (b, _)| key_order(a, b));
            }
        }
        entries
    }

    /// The value under a JSON name, null or not.
    pub(super) fn by_json_name(&self, name: &str) -> Result<Option<Value<'a>>> {
        let Self::Json(fields, schema) = self else {
            return self.get(&Value::str(name), true);
        };
        match fields.get(name) {
            Some(value) => Value::view(value, field_schema(*schema, name)).map(Some),
            None => Ok(None),
        }
    }

    pub(super) fn equals(&self, other: &Self, meter: &mut Meter) -> Result<bool> {
        if self.len() != other.len() {
            return Ok(false);
        }
        match self {
            Self::Json(fields, schema) => {
                for (name, value) in *fields {
                    if !other.has_equal(name, value, *schema, meter)? {
                        return Ok(false);
                    }
                }
            }
            Self::Built(built) => {
                for (key, value) in &built.entries {
                    match other.get(key, true)? {
                        Some(theirs) if value.equals_as_item(&theirs, meter)? => {}
                        _ => return Ok(false),
                    }
                }
            }
        }
        Ok(true)
    }

    /// Whether this holds the same as a field of a left operand with the schema `owner`.
    fn has_equal(
        &self,
        name: &str,
        value: &'a Json,
        owner: Option<&'a dyn Schema>,
        meter: &mut Meter,
    ) -> Result<bool> {
        let schema = field_schema(owner, name);
        match self.by_json_name(name)? {
            Some(ours) => Value::view(value, schema)?.equals(&ours, meter),
            // Between objects of one size, the server does not miss a null or undeclared field.
            None => Ok(is_object(owner) && (value.is_null() || schema.is_none())),
        }
    }
}

/// The JSON and schema of what [`Map::field`] selects.
#[inline]
pub(crate) fn locate<'a>(
    fields: &'a Fields,
    schema: Option<&'a dyn Schema>,
    written: &str,
    unescaped: Option<&str>,
    undeclared: bool,
) -> Option<(&'a Json, Option<&'a dyn Schema>)> {
    match schema.map(|schema| (schema, schema.shape())) {
        Some((_, Shape::Map(values))) => fields.get(written).map(|value| (value, Some(values))),
        Some((object, Shape::Object { open, resource })) => {
            let name = unescaped?;
            let value = find(fields, name).filter(|value| !value.is_null())?;
            let property = schema::property(object, resource, name);
            (property.is_some() || open && undeclared).then_some((value, property))
        }
        _ => match (fields.get(written), unescaped) {
            (Some(value), _) => Some((value, None)),
            (None, Some(name)) if name.len() != written.len() => Some((fields.get(name)?, None)),
            _ => None,
        },
    }
}

/// In a small object, comparing lengths first beats both a search and a hash.
pub(crate) fn find<'a>(fields: &'a Fields, name: &str) -> Option<&'a Json> {
    if fields.len() > 8 {
        return fields.get(name);
    }
    let (_, value) = fields.iter().find(|(known, _)| *known == name)?;
    Some(value)
}

fn is_object(schema: Option<&dyn Schema>) -> bool {
    schema.is_some_and(|schema| matches!(schema.shape(), Shape::Object { .. }))
}

fn field_schema<'a>(container: Option<&'a dyn Schema>, name: &str) -> Option<&'a dyn Schema> {
    match container?.shape() {
        Shape::Map(values) => Some(values),
        Shape::Object { resource, .. } => schema::property(container?, resource, name),
        _ => None,
    }
}

/// Which keys can be ordered against each other. Numbers of all types can.
fn key_rank(key: &Value<'_>) -> Option<u8> {
    match key {
        Value::Bool(_) => Some(0),
        Value::Double(value) if value.is_nan() => None,
        Value::Int(_) | Value::Uint(_) | Value::Double(_) => Some(1),
        Value::String(_) => Some(2),
        Value::Duration(_) => Some(3),
        Value::Timestamp(_) => Some(4),
        _ => None,
    }
}

fn key_order(a: &Value<'_>, b: &Value<'_>) -> Ordering {
    key_rank(a)
        .cmp(&key_rank(b))
        .then_with(|| a.exact_order(b).unwrap_or(Ordering::Equal))
}
