use std::cmp::Ordering;
use std::sync::Arc;

use serde_json::Value as Json;

use super::{Value, depth_around};
use crate::budget::Meter;
use crate::error::{Error, ErrorKind, Result};
use crate::names::{escape_property, unescape_property};
use crate::{Schema, Shape, schema};

type Fields = serde_json::Map<String, Json>;

/// A map, or an object: the server's objects are maps with escaped keys.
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
            return Err(Error::new(
                ErrorKind::Type,
                format!("a map's key cannot be of type {}", key.type_name()),
            ));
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

    /// Selects a field by its name in the source and that name unescaped. With `undeclared`, an open object's
    /// unknown fields can be read.
    pub(crate) fn field(
        &self,
        written: &str,
        unescaped: Option<&str>,
        undeclared: bool,
    ) -> Result<Option<Value<'a>>> {
        let Self::Json(fields, schema) = self else {
            return self.get(&Value::str(written), undeclared);
        };
        let found = locate(fields, *schema, written, unescaped, undeclared);
        found
            .map(|(value, schema)| Value::view(value, schema))
            .transpose()
    }

    pub(crate) fn get(&self, key: &Value<'_>, undeclared: bool) -> Result<Option<Value<'a>>> {
        match (self, key) {
            (Self::Built(built), _) => {
                let at = built
                    .entries
                    .binary_search_by(|(known, _)| key_order(known, key));
                Ok(at.ok().map(|at| built.entries[at].1.clone()))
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
        meter
            .touch_values(self.len())
            .map(|()| self.sorted_entries())
    }

    /// As [`entries`](Self::entries), for a caller that bounds the work itself.
    pub(crate) fn sorted_entries(&self) -> Vec<(Value<'a>, Result<Value<'a>>)> {
        let (fields, schema) = match self {
            Self::Built(built) => {
                return built
                    .entries
                    .iter()
                    .map(|(key, value)| (key.clone(), Ok(value.clone())))
                    .collect();
            }
            Self::Json(fields, schema) => (*fields, *schema),
        };

        let key = |name: &'a str| match is_object(schema).then(|| escape_property(name)).flatten() {
            Some(escaped) => Value::string(escaped),
            None => Value::str(name),
        };
        let mut entries: Vec<_> = fields
            .iter()
            .map(|(name, value)| (key(name), Value::view(value, field_schema(schema, name))))
            .collect();
        entries.sort_by(|(a, _), (b, _)| key_order(a, b));
        entries
    }

    /// The value under a JSON name, null or not.
    pub(super) fn by_json_name(&self, name: &str) -> Result<Option<Value<'a>>> {
        match self {
            Self::Json(fields, schema) => fields
                .get(name)
                .map(|value| Value::view(value, field_schema(*schema, name)))
                .transpose(),
            Self::Built(_) => self.get(&Value::str(name), true),
        }
    }

    pub(super) fn equals(&self, other: &Self, meter: &mut Meter) -> Result<bool> {
        if self.len() != other.len() {
            return Ok(false);
        }
        let differs = |outcome: &Result<bool>| !matches!(outcome, Ok(true));
        let outcome = match self {
            Self::Json(fields, schema) => fields
                .iter()
                .map(|(name, value)| other.has_equal(name, value, *schema, meter))
                .find(differs),
            Self::Built(built) => (built.entries.iter())
                .map(|(key, value)| {
                    other
                        .get(key, true)?
                        .map_or(Ok(false), |theirs| value.equals_as_item(&theirs, meter))
                })
                .find(differs),
        };
        outcome.unwrap_or(Ok(true))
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
        Some((object, Shape::Object { open, resource })) => unescaped.and_then(|name| {
            let value = find(fields, name).filter(|value| !value.is_null())?;
            let property = schema::property(object, resource, name);
            (property.is_some() || open && undeclared).then_some((value, property))
        }),
        _ => {
            let escaped = || fields.get(unescaped.filter(|name| name.len() != written.len())?);
            fields
                .get(written)
                .or_else(escaped)
                .map(|value| (value, None))
        }
    }
}

/// In a small object, comparing lengths first beats both a search and a hash.
fn find<'a>(fields: &'a Fields, name: &str) -> Option<&'a Json> {
    if fields.len() > 8 {
        fields.get(name)
    } else {
        fields
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value)
    }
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
