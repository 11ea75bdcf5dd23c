//! Equality and order.

use std::cmp::Ordering;

use super::{Map, Value};
use crate::budget::{Meter, traversal};
use crate::error::{Error, ErrorKind, Result};
use crdsmith_cel_writer::escape_property;

impl<'a> Value<'a> {
    /// CEL's `==`. The left operand decides how lists compare.
    pub(crate) fn equals(&self, other: &Self, meter: &mut Meter) -> Result<bool> {
        meter.touch_values(1)?;
        match (self, other) {
            (Self::String(a), Self::String(b)) => same_bytes(a.as_bytes(), b.as_bytes(), meter),
            (Self::Bytes(a), Self::Bytes(b)) => same_bytes(a, b, meter),
            (Self::List(a), Self::List(b)) => a.equals(b, meter),
            (Self::Map(a), Self::Map(b)) => a.equals(b, meter),
            (Self::Optional(Some(a)), Self::Optional(Some(b))) => a.equals(b, meter),
            (Self::Null, Self::Null) | (Self::Optional(None), Self::Optional(None)) => Ok(true),
            (Self::Type(a), Self::Type(b)) => Ok(a == b),
            (Self::Special(a), Self::Special(b)) => {
                meter.touch_bytes(a.text_length())?;
                Ok(a.equals(b))
            }
            (_, Self::Null) => Ok(false),
            (a, b) if a.is_kubernetes_type() => {
                Err(Error::no_overload("==", [a.type_name(), b.type_name()]))
            }
            (a, b) => Ok(a.partial_order(b) == Some(Ordering::Equal)),
        }
    }

    /// Equality within one of CEL's own collections, where only a plain `false` is a difference.
    pub(super) fn equals_as_item(&self, other: &Self, meter: &mut Meter) -> Result<bool> {
        match self.equals(other, meter) {
            Err(error) if error.kind() != ErrorKind::Budget => Ok(true),
            outcome => outcome,
        }
    }

    /// The server's own types refuse to be compared with another type, where CEL's are just
    /// unequal.
    pub(crate) fn is_kubernetes_type(&self) -> bool {
        match self {
            Self::List(list) => list.schema().is_some(),
            _ => matches!(self, Self::Special(_) | Self::Map(Map::Json(_, Some(_)))),
        }
    }

    /// The order behind `<` and its kin.
    pub(crate) fn order(&self, other: &Self, function: &str) -> Result<Ordering> {
        self.partial_order(other)
            .ok_or_else(|| match (self, other) {
                (Self::Double(nan), _) | (_, Self::Double(nan)) if nan.is_nan() => {
                    Error::other("NaN cannot be ordered")
                }
                _ => Error::no_overload(function, [self.type_name(), other.type_name()]),
            })
    }

    /// As the server has it, an integer beside a double is rounded to one.
    fn partial_order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(a), Self::Double(b)) => (*a as f64).partial_cmp(b),
            (Self::Uint(a), Self::Double(b)) => (*a as f64).partial_cmp(b),
            (Self::Double(_), Self::Int(_) | Self::Uint(_)) => {
                other.partial_order(self).map(Ordering::reverse)
            }
            (Self::Int(a), Self::Int(b)) | (Self::Duration(a), Self::Duration(b)) => Some(a.cmp(b)),
            (Self::Uint(a), Self::Uint(b)) => Some(a.cmp(b)),
            (Self::Int(a), Self::Uint(b)) => Some(i128::from(*a).cmp(&i128::from(*b))),
            (Self::Uint(a), Self::Int(b)) => Some(i128::from(*a).cmp(&i128::from(*b))),
            (Self::Double(a), Self::Double(b)) => a.partial_cmp(b),
            (Self::Bool(a), Self::Bool(b)) => Some(a.cmp(b)),
            (Self::String(a), Self::String(b)) => Some(str::cmp(a, b)),
            (Self::Bytes(a), Self::Bytes(b)) => Some(a.cmp(b)),
            (Self::Timestamp(a), Self::Timestamp(b)) => Some(a.nanoseconds().cmp(&b.nanoseconds())),
            _ => None,
        }
    }

    /// An order without rounding, which is transitive as sorting needs.
    pub(crate) fn exact_order(&self, other: &Self) -> Option<Ordering> {
        let integer = |value: &Self| match *value {
            Self::Int(value) => i128::from(value),
            Self::Uint(value) => i128::from(value),
            Self::Double(value) => value as i128,
            _ => 0,
        };
        let rounded = self.partial_order(other)?;
        Some(rounded.then_with(|| integer(self).cmp(&integer(other))))
    }
}

fn same_bytes(a: &[u8], b: &[u8], meter: &mut Meter) -> Result<bool> {
    meter.touch_bytes(a.len().min(b.len()) / 8)?;
    Ok(a == b)
}

/// What the server charges for comparing two values.
pub(crate) fn comparison_cost(left: &Value<'_>, right: &Value<'_>) -> u64 {
    match (left, right) {
        (Value::Int(_), Value::Int(_)) => 1,
        (Value::Optional(Some(content)), other) | (other, Value::Optional(Some(content))) => {
            comparison_cost(content, other)
        }
        (Value::String(a), Value::String(b)) if a.len().min(b.len()) <= 10 => {
            u64::from(!a.is_empty() && !b.is_empty())
        }
        // Counting the characters of the longer one could take far longer than is charged.
        (Value::String(a), Value::String(b)) => {
            traversal(if a.len() < b.len() { a } else { b }.chars().count())
        }
        (Value::String(text), other) | (other, Value::String(text)) => {
            traversal(text.chars().take(other.size()).count())
        }
        _ => traversal(left.size().min(right.size())),
    }
}

/// What tells the items of a set or of a map list apart, in a form that can be hashed.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Identity(String);

impl Identity {
    /// The given fields of an item, or with no keys all of it.
    pub(super) fn of(item: &Value<'_>, keys: &[String], meter: &mut Meter) -> Result<Self> {
        let json = match item {
            Value::Map(object) if !keys.is_empty() => {
                let mut fields = Vec::new();
                for key in keys {
                    // The server looks a key up by its escaped name, so one such as `namespace`
                    // tells nothing apart.
                    if escape_property(key).is_none_or(|escaped| escaped == *key) {
                        let field = object.by_json_name(key)?.unwrap_or(Value::Null);
                        fields.push(field.to_json(meter)?);
                    }
                }
                fields.into()
            }
            // The server panics on these, and rejects the object.
            Value::Map(_) | Value::List(_) | Value::Bytes(_) => {
                let message = format!("a set cannot compare items of type {}", item.type_name());
                return Err(meter.abort(Error::other(message)));
            }
            _ => item.to_json(meter)?,
        };
        Ok(Self(json.to_string()))
    }
}
