//! The functions on resource quantities. Those that compare also take semantic versions.

use std::cmp::Ordering;

use super::Param::{self, Bool, Double, Int, Named, Str};
use super::semver::SEMVER;
use super::{Arguments, Function, Signature, global, method, one_pass};
use crate::error::Result;
use crate::formats::quantity::Quantity;
use crate::value::{Special, Value};

const QUANTITY: Param = Named(Special::QUANTITY);
const TEST: &[Signature] = &[(&[QUANTITY, QUANTITY], Bool), (&[SEMVER, SEMVER], Bool)];
const COMPARE: &[Signature] = &[(&[QUANTITY, QUANTITY], Int), (&[SEMVER, SEMVER], Int)];
const ARITHMETIC: &[Signature] = &[
    (&[QUANTITY, QUANTITY], QUANTITY),
    (&[QUANTITY, Int], QUANTITY),
];

pub(super) const FUNCTIONS: &[Function] = &[
    global("isQuantity", &[(&[Str], Bool)], |args| {
        Ok(Value::Bool(Quantity::parse(args.str(0)?).is_some()))
    })
    .costing(one_pass),
    global("quantity", &[(&[Str], QUANTITY)], |args| {
        let parsed = Quantity::parse(args.str(0)?);
        args.require(parsed.map(wrap), "the string is not a quantity")
    })
    .costing(one_pass),
    // Kubernetes documents a method, but declares a global function.
    global("sign", &[(&[QUANTITY], Int)], |args| {
        Ok(Value::Int(operand(args, 0)?.sign()))
    }),
    method("isInteger", &[(&[QUANTITY], Bool)], |args| {
        Ok(Value::Bool(operand(args, 0)?.as_integer().is_some()))
    }),
    method("asInteger", &[(&[QUANTITY], Int)], |args| {
        let integer = operand(args, 0)?.as_integer();
        args.require(integer.map(Value::Int), "the quantity is not an integer")
    }),
    method("asApproximateFloat", &[(&[QUANTITY], Double)], |args| {
        Ok(Value::Double(operand(args, 0)?.as_float()))
    }),
    method("add", ARITHMETIC, |args| {
        Ok(wrap(operand(args, 0)?.plus(operand(args, 1)?)))
    }),
    method("sub", ARITHMETIC, |args| {
        Ok(wrap(operand(args, 0)?.plus(operand(args, 1)?.negated())))
    }),
    method("isLessThan", TEST, |args| {
        Ok(Value::Bool(order(args)?.is_lt()))
    }),
    method("isGreaterThan", TEST, |args| {
        Ok(Value::Bool(order(args)?.is_gt()))
    }),
    method("compareTo", COMPARE, |args| {
        Ok(Value::Int(order(args)? as i64))
    }),
];

fn order(args: &Arguments<'_, '_>) -> Result<Ordering> {
    let order = match args.values {
        [Value::Special(a), Value::Special(b)] => a.order(b),
        _ => None,
    };
    order.ok_or_else(|| args.mismatch())
}

fn wrap<'a>(quantity: Quantity) -> Value<'a> {
    Special::Quantity(quantity).into()
}

fn operand(args: &Arguments<'_, '_>, at: usize) -> Result<Quantity> {
    match args.special(at) {
        Some(Special::Quantity(quantity)) => Ok(*quantity),
        _ => args.int(at).map(Quantity::from_int),
    }
}
