//! Kubernetes' list functions, and cel-go's list and set extensions.

use std::cmp::Ordering;
use std::mem::discriminant;

use super::Param::{Bool, Double, Duration, Dyn, Int, List, Ordered, T, Uint};
use super::operators::add;
use super::{Arguments, Function, Signature, global, method};
use crate::budget::Meter;
use crate::error::{Error, Result};
use crate::schema::Shape;
use crate::value::{self, Value};

const SUM: &[Signature] = &[
    (&[List(&Int)], Int),
    (&[List(&Uint)], Uint),
    (&[List(&Double)], Double),
    (&[List(&Duration)], Duration),
];
const SEARCH: &[Signature] = &[(&[List(&T), T], Int)];
const EXTREME: &[Signature] = &[(&[List(&Ordered)], Ordered)];
const CHANGE: &[Signature] = &[(&[List(&T)], List(&T))];
const FLATTEN: &[Signature] = &[
    (&[List(&List(&T))], List(&T)),
    (&[List(&Dyn), Int], List(&Dyn)),
];
const SET_TEST: &[Signature] = &[(&[List(&T), List(&T)], Bool)];

/// What cel-go charges for a call that makes a list, before its items.
const NEW_LIST: u64 = 11;

pub(super) const FUNCTIONS: &[Function] = &[
    method("isSorted", &[(&[List(&Ordered)], Bool)], is_sorted).costing(deep_pass),
    method("sum", SUM, sum).costing(deep_pass),
    method("min", EXTREME, |args| extreme(args, Ordering::Greater)).costing(deep_pass),
    method("max", EXTREME, |args| extreme(args, Ordering::Less)).costing(deep_pass),
    method("indexOf", SEARCH, |args| find(args, 0..args.list(0)?.len())).costing(deep_pass),
    method("lastIndexOf", SEARCH, |args| {
        find(args, (0..args.list(0)?.len()).rev())
    })
    .costing(deep_pass),
    method("slice", &[(&[List(&T), Int, Int], List(&T))], slice).costing(by_result),
    method("reverse", CHANGE, |args| {
        Value::list(args.items(0)?.into_iter().rev().collect())
    })
    .costing(by_result),
    method("flatten", FLATTEN, flatten).costing(flatten_cost),
    method("distinct", CHANGE, distinct).costing(|values, _| match values {
        [Value::List(list)] => pairwise_cost(list.len(), list.get(0).ok().as_ref()),
        _ => NEW_LIST,
    }),
    method("sort", &[(&[List(&Ordered)], List(&Ordered))], |args| {
        let items = args.items(0)?;
        sort_by_keys(items.clone(), items, args.meter)
    })
    .costing(|_, _| 0),
    global("lists.range", &[(&[Int], List(&Int))], |args| {
        let count = args.int(0)?;
        let length = count.max(0).try_into().unwrap_or(usize::MAX);
        args.meter.touch_values(length)?;
        Value::list((0..count).map(Value::Int).collect())
    })
    .costing(by_result),
];

pub(super) const SETS: &[Function] = &[
    global("sets.contains", SET_TEST, |args| {
        covers(args, 0, 1).map(Value::Bool)
    })
    .costing(|values, _| 1 + pairs(values)),
    global("sets.equivalent", SET_TEST, |args| {
        Ok(Value::Bool(covers(args, 0, 1)? && covers(args, 1, 0)?))
    })
    .costing(|values, _| 1 + 2 * pairs(values)),
    global("sets.intersects", SET_TEST, |args| {
        let other = args.list(1)?;
        let mut items = args.items(0)?.into_iter();
        let intersects = items.any(|item| other.contains(&item, args.meter) == Ok(true));
        Ok(Value::Bool(intersects))
    })
    .costing(|values, _| 1 + pairs(values)),
];

/// Kubernetes' price for a pass over all that the receiver holds.
pub(super) fn deep_pass(values: &[Value<'_>], _: &Value<'_>) -> u64 {
    // A list that holds one value many times over could take for ever to price; by then it is too
    // dear anyway.
    let mut visits = 1 << 24;
    deep_cost(&values[0], &mut visits).unwrap_or(u64::MAX)
}

fn deep_cost(value: &Value<'_>, visits: &mut usize) -> Option<u64> {
    *visits = visits.checked_sub(1)?;
    let mut cost_of =
        |item: Result<Value<'_>>| item.map_or(Some(1), |item| deep_cost(&item, visits));
    match value {
        Value::String(text) => Some(text.len() as u64 / 10),
        Value::Bytes(bytes) => Some(bytes.len() as u64 / 10),
        Value::List(list) => list.iter().map(cost_of).sum(),
        Value::Map(map) => map
            .sorted_entries()
            .into_iter()
            .map(|(key, value)| Some(cost_of(Ok(key))? + cost_of(value)?))
            .sum(),
        _ => Some(1),
    }
}

fn flatten_cost(values: &[Value<'_>], _: &Value<'_>) -> u64 {
    let depth = values.get(1).and_then(Value::whole).unwrap_or(1);
    let passes = (values[0].size() as u64).saturating_mul(depth.try_into().unwrap_or(0));
    passes.saturating_add(NEW_LIST)
}

fn by_result(_: &[Value<'_>], result: &Value<'_>) -> u64 {
    NEW_LIST + result.size() as u64
}

fn pairs(values: &[Value<'_>]) -> u64 {
    values.iter().map(|list| list.size() as u64).product()
}

fn pairwise_cost(count: usize, first: Option<&Value<'_>>) -> u64 {
    let factor = match first {
        Some(Value::String(_) | Value::Bytes(_)) => 2.1,
        _ => 2.0,
    };
    NEW_LIST.saturating_add(((count as f64).powi(2) * factor) as u64)
}

/// The items, if each is of a type that has an order.
fn ordered_items<'a>(args: &mut Arguments<'a, '_>) -> Result<Vec<Value<'a>>> {
    let items = args.items(0)?;
    if items.iter().all(has_order) {
        Ok(items)
    } else {
        Err(args.mismatch())
    }
}

fn has_order(value: &Value<'_>) -> bool {
    use Value::*;
    !matches!(
        value,
        Null | List(_) | Map(_) | Optional(_) | Type(_) | Special(_)
    )
}

fn is_sorted<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let items = ordered_items(args)?;
    let is_sorted = items.is_sorted_by(|a, b| a.exact_order(b) != Some(Ordering::Greater));
    Ok(Value::Bool(is_sorted))
}

/// The first item to which no later one is preferred. An item is `beaten` if it stands in that
/// order to another.
fn extreme<'a>(args: &mut Arguments<'a, '_>, beaten: Ordering) -> Result<Value<'a>> {
    let mut items = ordered_items(args)?.into_iter();
    let mut best = args.require(items.next(), "the list is empty")?;
    for item in items {
        if best.exact_order(&item) == Some(beaten) {
            best = item;
        }
    }
    Ok(best)
}

fn sum<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let items = args.items(0)?;
    let mut total = match (items.first(), args.list(0)?.item_shape()) {
        (Some(Value::Double(_)), _) | (None, Some(Shape::Double)) => Value::Double(0.0),
        (Some(Value::Duration(_)), _) | (None, Some(Shape::Duration)) => Value::Duration(0),
        (Some(Value::Uint(_)), _) => Value::Uint(0),
        _ => Value::Int(0),
    };
    for item in &items {
        total = add(&total, item, args.meter)?;
    }
    Ok(total)
}

fn find<'a>(
    args: &mut Arguments<'a, '_>,
    positions: impl Iterator<Item = usize>,
) -> Result<Value<'a>> {
    let (list, wanted) = (args.list(0)?, args.value(1));
    args.meter.touch_values(list.len())?;
    for at in positions {
        if let Ok(item) = list.get(at)
            && item.equals(wanted, args.meter) == Ok(true)
        {
            return Ok(Value::count(at));
        }
    }
    Ok(Value::Int(-1))
}

fn slice<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let list = args.list(0)?;
    match (usize::try_from(args.int(1)?), usize::try_from(args.int(2)?)) {
        (Ok(start), Ok(end)) if start <= end && end <= list.len() => {
            Value::list((start..end).map(|at| list.get(at)).collect::<Result<_>>()?)
        }
        _ => Err(args.failure("the range is not within the list")),
    }
}

fn flatten<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let Ok(depth) = args.optional_int(1).unwrap_or(1).try_into() else {
        return Err(args.failure("the depth is negative"));
    };
    let mut flat = Vec::new();
    flatten_into(&mut flat, args.list(0)?, depth, args.meter)?;
    Value::list(flat)
}

fn flatten_into<'a>(
    flat: &mut Vec<Value<'a>>,
    list: &value::List<'a>,
    depth: u64,
    meter: &mut Meter,
) -> Result<()> {
    for item in list.to_vec(meter)? {
        match item {
            Value::List(inner) if depth > 0 => flatten_into(flat, &inner, depth - 1, meter)?,
            item => flat.push(item),
        }
    }
    Ok(())
}

fn distinct<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let mut unique = Vec::new();
    for item in args.items(0)? {
        args.meter.touch_values(1)?;
        let mut seen = unique.iter();
        if !seen.any(|seen| item.equals(seen, args.meter) == Ok(true)) {
            unique.push(item);
        }
    }
    Value::list(unique)
}

pub(crate) fn sort_by_keys<'a>(
    items: Vec<Value<'a>>,
    keys: Vec<Value<'a>>,
    meter: &mut Meter,
) -> Result<Value<'a>> {
    meter.charge(pairwise_cost(keys.len(), keys.first()))?;
    meter.touch_bytes(keys.iter().map(Value::size).sum())?;
    let is_sortable = |key| has_order(key) && discriminant(key) == discriminant(&keys[0]);
    if !keys.iter().all(is_sortable) {
        let message = "sorting failed: the keys must all be of one type that has an order";
        return Err(Error::other(message));
    }
    let mut pairs: Vec<_> = keys.into_iter().zip(items).collect();
    let is_nan = |key: &Value<'_>| matches!(key, Value::Double(value) if value.is_nan());
    pairs.sort_by(|(a, _), (b, _)| {
        a.exact_order(b)
            .unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
    });
    Value::list(pairs.into_iter().map(|(_, item)| item).collect())
}

/// Whether one argument holds every item of another.
fn covers(args: &mut Arguments<'_, '_>, whole: usize, part: usize) -> Result<bool> {
    for item in args.items(part)? {
        if !args.list(whole)?.contains(&item, args.meter)? {
            return Ok(false);
        }
    }
    Ok(true)
}
