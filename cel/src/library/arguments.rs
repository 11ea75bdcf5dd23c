use super::{Param, Special, operators};
use crate::Dialect;
use crate::budget::Meter;
use crate::error::{Error, Result};
use crate::syntax::Call;
use crate::value::{List, Map, Value};

/// A call in progress.
pub(crate) struct Arguments<'a, 'c> {
    pub(crate) values: &'c [Value<'a>],
    pub(crate) call: &'c Call,
    pub(crate) dialect: Dialect,
    pub(crate) meter: &'c mut Meter,
}

impl<'a, 'c> Arguments<'a, 'c> {
    /// Runs the function that takes these values, and charges for it.
    pub(crate) fn dispatch(mut self) -> Result<Value<'a>> {
        if let [Value::Int(a), Value::Int(b)] = *self.values
            && let Some(result) = operators::on_integers(self.call.name, a, b)
        {
            return self.meter.charge(1).map(|()| result);
        }
        let takes = |params: &[Param]| {
            params.len() == self.values.len() && params.iter().zip(self.values).all(admits)
        };
        let function = (self.call.candidates.iter())
            .find(|function| function.signatures.iter().any(|(params, _)| takes(params)))
            .ok_or_else(|| self.mismatch())?;
        // Whatever the price, a function may pass over its text.
        self.meter
            .touch_bytes(self.values.iter().map(text_length).sum::<usize>() / 8)?;
        let result = (function.run)(&mut self);
        let outcome = result.as_ref().unwrap_or(&Value::Null);
        self.meter.touch_bytes(text_length(outcome))?;
        self.meter.charge((function.cost)(self.values, outcome))?;
        result
    }

    pub(super) fn mismatch(&self) -> Error {
        Error::no_overload(self.call.name, self.values.iter().map(Value::type_name))
    }

    /// An error that names the function.
    pub(super) fn failure(&self, cause: &str) -> Error {
        Error::other(format!("`{}` failed: {cause}", self.call.name))
    }

    pub(super) fn value(&self, at: usize) -> &'c Value<'a> {
        self.values.get(at).unwrap_or(&Value::Null)
    }

    pub(super) fn str(&self, at: usize) -> Result<&'c str> {
        if let Value::String(text) = self.value(at) {
            Ok(text)
        } else {
            Err(self.mismatch())
        }
    }

    pub(super) fn bytes(&self, at: usize) -> Result<&'c [u8]> {
        if let Value::Bytes(bytes) = self.value(at) {
            Ok(bytes)
        } else {
            Err(self.mismatch())
        }
    }

    pub(super) fn int(&self, at: usize) -> Result<i64> {
        self.optional_int(at).ok_or_else(|| self.mismatch())
    }

    /// A last argument that may be left out.
    pub(super) fn optional_int(&self, at: usize) -> Option<i64> {
        if let Value::Int(value) = self.value(at) {
            Some(*value)
        } else {
            None
        }
    }

    /// An optional last argument that limits a count, unless it is negative.
    pub(super) fn limit(&self, at: usize) -> usize {
        self.optional_int(at)
            .and_then(|limit| limit.try_into().ok())
            .unwrap_or(usize::MAX)
    }

    /// Builds a list of strings, stopping if that is too much work.
    pub(super) fn strings(
        &mut self,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Value<'a>> {
        let items = texts.into_iter().map(|text| {
            self.meter
                .touch_values(2)
                .map(|()| Value::string(text.as_ref()))
        });
        Value::list(items.collect::<Result<_>>()?)
    }

    pub(super) fn list(&self, at: usize) -> Result<&'c List<'a>> {
        if let Value::List(list) = self.value(at) {
            Ok(list)
        } else {
            Err(self.mismatch())
        }
    }

    pub(super) fn items(&mut self, at: usize) -> Result<Vec<Value<'a>>> {
        self.list(at)?.to_vec(self.meter)
    }

    pub(super) fn map(&self, at: usize) -> Result<&'c Map<'a>> {
        if let Value::Map(map) = self.value(at) {
            Ok(map)
        } else {
            Err(self.mismatch())
        }
    }

    pub(super) fn special(&self, at: usize) -> Option<&'c Special> {
        if let Value::Special(special) = self.value(at) {
            Some(special)
        } else {
            None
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
