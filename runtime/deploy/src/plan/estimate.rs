//! What a server-side apply would make of an object, for an identity that may not ask the server.
//!
//! `sharing::merge` cannot serve here. Its result goes to a dry run, so it drops defaults for the
//! server to put back, and leaves quantities as they are written. This result is compared with the
//! live object as it is, so it has to keep the live defaults and spellings: items with no keys are
//! merged by position, and an unset key field matches any value. Where others' items stand in a
//! list is only guessed, and the plan says that it is an estimate.

use crdsmith_cel::{Binding, Budget, Dialect, Program};
use serde_json::{Map, Value};

use crate::object::fields::{is_leaf, members, names_item};
use crate::sharing::is_empty;

/// `live` with the values of `desired`, and without the fields that are `owned` and no longer
/// desired.
pub(super) fn estimate(live: &Value, desired: &Value, owned: &Value) -> Value {
    merge(live, desired, owned, false)
}

fn merge(live: &Value, desired: &Value, owned: &Value, in_resources: bool) -> Value {
    match (live, desired) {
        (Value::Object(old), Value::Object(new)) => {
            let owned_at = |key: &str| &owned[format!("f:{key}")];
            let mut merged = Map::new();
            for (key, value) in old.iter().filter(|(key, _)| !new.contains_key(*key)) {
                if let Some(rest) = without(value, owned_at(key)) {
                    merged.insert(key.clone(), rest);
                }
            }
            for (key, value) in new.iter().filter(|(_, value)| !value.is_null()) {
                // These maps are replaced whole, and get no defaults.
                let is_replaced =
                    (key == "selector" || key == "nodeSelector") && is_leaf(owned_at(key));
                let in_resources = in_resources || key == "resources" || key == "hard";
                let value = if is_replaced {
                    value.clone()
                } else {
                    merge(&live[key], value, owned_at(key), in_resources)
                };
                merged.insert(key.clone(), value);
            }
            merged.into()
        }
        (Value::Array(old), Value::Array(new)) => merge_lists(old, new, owned, in_resources),
        (Value::Null, _) if is_empty(desired) => Value::Null,
        (Value::String(_), _) if in_resources && is_same_quantity(live, desired) => live.clone(),
        _ => desired.clone(),
    }
}

fn merge_lists(old: &[Value], new: &[Value], owned: &Value, in_resources: bool) -> Value {
    let members = members(owned);
    let mut merged = Vec::new();
    let Some((sample, _)) = members.first() else {
        for (index, item) in new.iter().enumerate() {
            let old = old.get(index).unwrap_or(&Value::Null);
            merged.push(merge(old, item, &Value::Null, in_resources));
        }
        return merged.into();
    };
    // A key that the graph leaves out, such as a port's protocol, has its default.
    let is_same = |old: &Value, new: &Value| match sample.as_object() {
        Some(keys) => keys
            .keys()
            .all(|key| new[key].is_null() || new[key] == old[key]),
        None => old == new,
    };
    let owned_of = |item: &Value| {
        let member = members.iter().find(|(name, _)| names_item(name, item));
        member.map_or(&Value::Null, |(_, below)| below)
    };
    for item in new {
        merged.push(match old.iter().find(|old| is_same(old, item)) {
            Some(old) => merge(old, item, owned_of(old), in_resources),
            None => item.clone(),
        });
    }
    for item in old {
        if owned_of(item).is_null() && !new.iter().any(|new| is_same(item, new)) {
            merged.push(item.clone());
        }
    }
    merged.into()
}

/// What is left of a value once the owned fields are taken out.
fn without(value: &Value, owned: &Value) -> Option<Value> {
    let rest = match (value, owned.as_object()) {
        (_, None) => return Some(value.clone()),
        (_, Some(below)) if below.is_empty() => return None,
        (Value::Object(_), _) => merge(value, &Map::new().into(), owned, false),
        (Value::Array(items), _) => merge_lists(items, &[], owned, false),
        _ => return None,
    };
    (!is_empty(&rest)).then_some(rest)
}

/// The server rewrites `0.5` as `500m`.
fn is_same_quantity(live: &Value, desired: &Value) -> bool {
    let cel = "quantity(string(live)).compareTo(quantity(string(desired))) == 0";
    let bind = |name: &str| Some(Binding::json(if name == "live" { live } else { desired }));
    live == desired
        || Program::compile_open(cel, Dialect::Kro)
            .and_then(|program| program.holds(bind, &mut Budget::default()))
            .unwrap_or(false)
}
