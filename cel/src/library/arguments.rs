//! Picks the overload that takes a call's values, and gives it typed access to them.

use std::sync::OnceLock;

use super::{Function, Param, operators};
use crate::budget::Meter;
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::pattern::Pattern;
use crate::value::{List, Map, Special, Value};

/// What a call in the source refers to.
#[derive(Debug)]
pub(crate) struct Callee {
    pub(crate) name: &'static str,
    /// The functions of this name and number of arguments; the arguments' types pick one.
    pub(crate) candidates: Vec<&'static Function>,
    /// Present if the call takes a pattern and that is a literal. It is built when first needed.
    pub(crate) pattern: Option<OnceLock<Result<Pattern>>>,
}

impl Callee {
    /// Runs the function that takes these values, and charges for it.
    pub(crate) fn call<'a>(
        &self,
        values: &[Value<'a>],
        dialect: Dialect,
        meter: &mut Meter,
    ) -> Result<Value<'a>> {
        if let [Value::Int(a), Value::Int(b)] = *values
            && let Some(result) = operators::on_integers(self.name, a, b)
        {
            meter.charge(1)?;
            return Ok(result);
        }
        let mut args = Arguments {
            values,
            callee: self,
            dialect,
            meter,
        };
        let Some(function) = self.candidates.iter().find(|each| admits_all(each, values)) else {
            return Err(args.mismatch());
        };
        // Whatever the price, a function may pass over its text.
        let text: usize = values.iter().map(text_length).sum();
        args.meter.touch_bytes(text / 8)?;
        let result = (function.run)(&mut args);
        let outcome = result.as_ref().unwrap_or(&Value::Null);
        meter.touch_bytes(text_length(outcome))?;
        meter.charge((function.cost)(values, outcome))?;
        result
    }
}

/// A call in progress.
pub(super) struct Arguments<'a, 'c> {
    pub(super) values: &'c [Value<'a>],
    pub(super) callee: &'c Callee,
    pub(super) dialect: Dialect,
    pub(super) meter: &'c mut Meter,
}

impl<'a, 'c> Arguments<'a, 'c> {
    pub(super) fn mismatch(&self) -> Error {
        Error::no_overload(self.callee.name, self.values.iter().map(Value::type_name))
    }

    /// An error that names the function.
    pub(super) fn failure(&self, cause: &str) -> Error {
        Error::other(format!("`{}` failed: {cause}", self.callee.name))
    }

    /// The value, or else a [`failure`](Self::failure) with this cause.
    pub(super) fn require<T>(&self, value: Option<T>, cause: &str) -> Result<T> {
        value.ok_or_else(|| self.failure(cause))
    }

    pub(super) fn value(&self, at: usize) -> &'c Value<'a> {
        self.values.get(at).unwrap_or(&Value::Null)
    }

    pub(super) fn str(&self, at: usize) -> Result<&'c str> {
        match self.value(at) {
            Value::String(text) => Ok(text),
            _ => Err(self.mismatch()),
        }
    }

    /// A last argument that may be left out, and is then empty.
    pub(super) fn optional_str(&self, at: usize) -> &'c str {
        match self.value(at) {
            Value::String(text) => text,
            _ => "",
        }
    }

    pub(super) fn bytes(&self, at: usize) -> Result<&'c [u8]> {
        match self.value(at) {
            Value::Bytes(bytes) => Ok(bytes),
            _ => Err(self.mismatch()),
        }
    }

    pub(super) fn int(&self, at: usize) -> Result<i64> {
        self.optional_int(at).ok_or_else(|| self.mismatch())
    }

    /// A last argument that may be left out.
    pub(super) fn optional_int(&self, at: usize) -> Option<i64> {
        match self.value(at) {
            Value::Int(value) => Some(*value),
            _ => None,
        }
    }

    /// An optional last argument that limits a count, unless it is negative.
    pub(super) fn limit(&self, at: usize) -> usize {
        let limit = self.optional_int(at).unwrap_or(-1);
        limit.try_into().unwrap_or(usize::MAX)
    }

    /// Builds a list of strings, stopping if that is too much work.
    pub(super) fn strings(
        &mut self,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Value<'a>> {
        let mut items = Vec::new();
        for text in texts {
            self.meter.touch_values(2)?;
            items.push(Value::string(text.as_ref()));
        }
        Value::list(items)
    }

    pub(super) fn list(&self, at: usize) -> Result<&'c List<'a>> {
        match self.value(at) {
            Value::List(list) => Ok(list),
            _ => Err(self.mismatch()),
        }
    }

    pub(super) fn items(&mut self, at: usize) -> Result<Vec<Value<'a>>> {
        self.list(at)?.to_vec(self.meter)
    }

    pub(super) fn map(&self, at: usize) -> Result<&'c Map<'a>> {
        match self.value(at) {
            Value::Map(map) => Ok(map),
            _ => Err(self.mismatch()),
        }
    }

    pub(super) fn special(&self, at: usize) -> Option<&'c Special> {
        match self.value(at) {
            Value::Special(special) => Some(special),
            _ => None,
        }
    }
}

fn text_length(value: &Value<'_>) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::Special(special) => special.text_length(),
        _ => 0,
    }
}

#[inline]
fn admits_all(function: &Function, values: &[Value<'_>]) -> bool {
    let mut overloads = function.signatures.iter().map(|(params, _)| params);
    overloads.any(|params| params.len() == values.len() && params.iter().zip(values).all(admits))
}

/// Functions look at the items of a collection themselves.
#[inline]
fn admits((param, value): (&Param, &Value<'_>)) -> bool {
    match (param, value) {
        (Param::Named(name), _) => *name == value.type_name(),
        (Param::Dyn | Param::T | Param::Ordered, _)
        | (Param::Bool, Value::Bool(_))
        | (Param::Int, Value::Int(_))
        | (Param::Uint, Value::Uint(_))
        | (Param::Double, Value::Double(_))
        | (Param::Str, Value::String(_))
        | (Param::Bytes, Value::Bytes(_))
        | (Param::Duration, Value::Duration(_))
        | (Param::Timestamp, Value::Timestamp(_))
        | (Param::List(_), Value::List(_))
        | (Param::Map(..), Value::Map(_))
        | (Param::Optional(_), Value::Optional(_)) => true,
        _ => false,
    }
}
