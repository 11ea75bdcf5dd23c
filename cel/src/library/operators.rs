//! Arithmetic, comparison, membership and size.

use std::cmp::Ordering;

use super::Param::{
    Bool, Bytes, Double, Duration, Dyn, Int, List, Map, Ordered, Str, T, Timestamp, Uint,
};
use super::{Arguments, Function, Signature, global, method};
use crate::budget::{Meter, traversal};
use crate::error::{Error, Result};
use crate::value::{self, Value, comparison_cost};

const ARITHMETIC: &[Signature] = &[
    (&[Int, Int], Int),
    (&[Uint, Uint], Uint),
    (&[Double, Double], Double),
];
const TIME_SUMS: &[Signature] = &[
    (&[Duration, Duration], Duration),
    (&[Timestamp, Duration], Timestamp),
    (&[Duration, Timestamp], Timestamp),
];
const TIME_DIFFERENCES: &[Signature] = &[
    (&[Duration, Duration], Duration),
    (&[Timestamp, Duration], Timestamp),
    (&[Timestamp, Timestamp], Duration),
];
const RELATION: &[Signature] = &[(&[Ordered, Ordered], Bool)];
const SIZED: &[Signature] = &[
    (&[List(&Dyn)], Int),
    (&[Str], Int),
    (&[Map(&Dyn, &Dyn)], Int),
    (&[Bytes], Int),
];

pub(super) const FUNCTIONS: &[Function] = &[
    global("<", RELATION, |args| relation(args, Ordering::is_lt)).costing(relation_cost),
    global("<=", RELATION, |args| relation(args, Ordering::is_le)).costing(relation_cost),
    global(">", RELATION, |args| relation(args, Ordering::is_gt)).costing(relation_cost),
    global(">=", RELATION, |args| relation(args, Ordering::is_ge)).costing(relation_cost),
    global("+", ARITHMETIC, plus),
    global("+", &[(&[Str, Str], Str), (&[Bytes, Bytes], Bytes)], plus)
        .costing(|values, _| traversal(values.iter().map(Value::size).sum())),
    global("+", &[(&[List(&T), List(&T)], List(&T))], plus),
    global("+", TIME_SUMS, plus),
    global("-", ARITHMETIC, |args| {
        arithmetic(args, i64::checked_sub, u64::checked_sub, |a, b| a - b)
    }),
    global("-", TIME_DIFFERENCES, subtract_times),
    global("-", &[(&[Int], Int), (&[Double], Double)], negate),
    global("*", ARITHMETIC, |args| {
        arithmetic(args, i64::checked_mul, u64::checked_mul, |a, b| a * b)
    }),
    global("/", ARITHMETIC, |args| {
        arithmetic(args, i64::checked_div, u64::checked_div, |a, b| a / b)
    }),
    global("%", &[(&[Int, Int], Int), (&[Uint, Uint], Uint)], |args| {
        arithmetic(args, i64::checked_rem, u64::checked_rem, |a, b| a % b)
    }),
    global("in", &[(&[T, List(&T)], Bool)], list_contains).costing(|values, _| match values {
        // The server makes a set of a literal list, and looks into it for free.
        [_, Value::List(value::List::Literal(_))] => 0,
        _ => values.last().map_or(0, Value::size) as u64,
    }),
    global("in", &[(&[T, Map(&T, &Dyn)], Bool)], |args| {
        let undeclared = args.dialect.reads_undeclared();
        let found = args.map(1)?.get(args.value(0), undeclared)?;
        Ok(Value::Bool(found.is_some()))
    }),
    global("size", SIZED, |args| Ok(Value::count(args.value(0).size()))),
    method("size", SIZED, |args| Ok(Value::count(args.value(0).size()))),
];

/// A short way to the commonest results.
#[inline]
pub(super) fn on_integers<'a>(operator: &str, a: i64, b: i64) -> Option<Value<'a>> {
    match operator {
        "<" => Some(Value::Bool(a < b)),
        "<=" => Some(Value::Bool(a <= b)),
        ">" => Some(Value::Bool(a > b)),
        ">=" => Some(Value::Bool(a >= b)),
        "+" => a.checked_add(b).map(Value::Int),
        _ => None,
    }
}

pub(super) fn overflow() -> Error {
    Error::other("overflow: the result is out of range")
}

fn relation<'a>(args: &Arguments<'a, '_>, holds: fn(Ordering) -> bool) -> Result<Value<'a>> {
    let order = args.value(0).order(args.value(1), args.callee.name)?;
    Ok(Value::Bool(holds(order)))
}

fn relation_cost(values: &[Value<'_>], _: &Value<'_>) -> u64 {
    comparison_cost(&values[0], &values[1])
}

fn list_contains<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let list = args.list(1)?;
    list.contains(args.value(0), args.meter).map(Value::Bool)
}

fn negate<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let negated = match args.value(0) {
        Value::Double(value) => Some(Value::Double(-value)),
        _ => args.int(0)?.checked_neg().map(Value::Int),
    };
    negated.ok_or_else(overflow)
}

fn plus<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    add(args.value(0), args.value(1), args.meter)
}

pub(super) fn add<'a>(left: &Value<'a>, right: &Value<'a>, meter: &mut Meter) -> Result<Value<'a>> {
    let sum = match (left, right) {
        (Value::Int(a), Value::Int(b)) => a.checked_add(*b).map(Value::Int),
        (Value::Uint(a), Value::Uint(b)) => a.checked_add(*b).map(Value::Uint),
        (Value::Double(a), Value::Double(b)) => Some(Value::Double(a + b)),
        (Value::String(a), Value::String(b)) => Some(Value::string([&**a, &**b].concat())),
        (Value::Bytes(a), Value::Bytes(b)) => Some(Value::Bytes([&**a, &**b].concat().into())),
        (Value::List(a), Value::List(b)) => Some(Value::List(a.add(b, meter)?)),
        (Value::Duration(a), Value::Duration(b)) => a.checked_add(*b).map(Value::Duration),
        (Value::Timestamp(at), Value::Duration(by))
        | (Value::Duration(by), Value::Timestamp(at)) => {
            at.shifted((*by).into()).map(Value::Timestamp)
        }
        _ => {
            let types = [left.type_name(), right.type_name()];
            return Err(Error::no_overload("+", types));
        }
    };
    sum.ok_or_else(overflow)
}

fn arithmetic<'a>(
    args: &Arguments<'a, '_>,
    signed: fn(i64, i64) -> Option<i64>,
    unsigned: fn(u64, u64) -> Option<u64>,
    double: fn(f64, f64) -> f64,
) -> Result<Value<'a>> {
    let result = match *args.values {
        [Value::Int(a), Value::Int(b)] => signed(a, b).map(Value::Int),
        [Value::Uint(a), Value::Uint(b)] => unsigned(a, b).map(Value::Uint),
        [Value::Double(a), Value::Double(b)] => Some(Value::Double(double(a, b))),
        _ => return Err(args.mismatch()),
    };
    match result {
        Some(result) => Ok(result),
        None if args.value(1).whole() == Some(0) => Err(Error::other("division by zero")),
        None => Err(overflow()),
    }
}

fn subtract_times<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let difference = match *args.values {
        [Value::Duration(a), Value::Duration(b)] => a.checked_sub(b).map(Value::Duration),
        [Value::Timestamp(at), Value::Duration(by)] => {
            at.shifted(-i128::from(by)).map(Value::Timestamp)
        }
        [Value::Timestamp(a), Value::Timestamp(b)] => {
            let difference = a.nanoseconds() - b.nanoseconds();
            difference.try_into().ok().map(Value::Duration)
        }
        _ => return Err(args.mismatch()),
    };
    difference.ok_or_else(overflow)
}
