//! The functions on optionals that evaluate all their arguments. `or`, `orValue` and the macros are
//! nodes of the tree.

use super::Param::{Bool, List, Optional, T};
use super::{Arguments, Function, Signature, global, method};
use crate::error::{Error, Result};
use crate::formats::time::Timestamp;
use crate::value::Value;

const UNWRAP: &[Signature] = &[(&[List(&Optional(&T))], List(&T))];

pub(super) const FUNCTIONS: &[Function] = &[
    global("optional.none", &[(&[], Optional(&T))], |_| {
        Ok(Value::Optional(None))
    }),
    global("optional.of", &[(&[T], Optional(&T))], |args| {
        Value::optional(Some(args.value(0).clone()))
    }),
    global(
        "optional.ofNonZeroValue",
        &[(&[T], Optional(&T))],
        |args| match args.value(0) {
            zero if is_zero(zero) => Ok(Value::Optional(None)),
            value => Value::optional(Some(value.clone())),
        },
    ),
    global("optional.unwrap", UNWRAP, unwrap),
    method("unwrapOpt", UNWRAP, unwrap),
    method("hasValue", &[(&[Optional(&T)], Bool)], |args| {
        let has_value = matches!(args.value(0), Value::Optional(Some(_)));
        Ok(Value::Bool(has_value))
    }),
    method("value", &[(&[Optional(&T)], T)], |args| {
        match args.value(0) {
            Value::Optional(Some(content)) => Ok(Value::clone(content)),
            _ => Err(Error::other("optional.none() dereference")),
        }
    }),
    method("first", &[(&[List(&T)], Optional(&T))], |args| {
        Value::optional(args.list(0)?.iter().next().transpose()?)
    }),
    method("last", &[(&[List(&T)], Optional(&T))], |args| {
        Value::optional(args.list(0)?.iter().next_back().transpose()?)
    }),
];

fn is_zero(value: &Value<'_>) -> bool {
    // The server's own lists and maps do not say when they are empty.
    if value.is_kubernetes_type() {
        return false;
    }
    match value {
        Value::Null | Value::Bool(false) | Value::Duration(0) => true,
        Value::String(_) | Value::Bytes(_) | Value::List(_) | Value::Map(_) => value.size() == 0,
        Value::Timestamp(timestamp) => timestamp.nanoseconds() == Timestamp::FIRST.nanoseconds(),
        other => other.whole() == Some(0),
    }
}

fn unwrap<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let mut present = Vec::new();
    for item in args.items(0)? {
        let Value::Optional(content) = item else {
            return Err(args.mismatch());
        };
        present.extend(content.as_deref().cloned());
    }
    Value::list(present)
}
