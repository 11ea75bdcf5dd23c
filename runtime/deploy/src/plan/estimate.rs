//! What a server-side apply would make of an object, for an identity that may not ask the server.

use crdsmith_cel::{Binding, Budget, Dialect, Program};
use serde_json::{Map, Value};

use crate::fields::{members, names_item};

/// `live` with the values of `desired`, and without the fields that are `owned` and no longer desired.
pub(super) fn estimate(live: &Value, desired: &Value, owned: &Value) -> Value {
    merge(live, desired, owned, false)
}

fn merge(live: &Value, desired: &Value, owned: &Value, in_resources: bool) -> Value {
    match (live, desired) {
        (Value::Object(old), Value::Object(new)) => {
            let owned_at = |key: &str| &owned[format!("f:{key}")];
            let dropped = old.iter().filter(|(key, _)| !new.contains_key(*key));
            let mut merged: Map<_, _> = dropped
                .filter_map(|(key, value)| Some((key.clone(), without(value, owned_at(key))?)))
                .collect();
            for (key, value) in new.iter().filter(|(_, value)| !value.is_null()) {
                // These maps are replaced whole, and get no defaults.
                let is_replaced = ["selector", "nodeSelector"].contains(&&**key)
                    && owned_at(key).as_object().is_some_and(Map::is_empty);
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
        (Value::Null, Value::Array(items)) if items.is_empty() => Value::Null,
        (Value::Null, Value::Object(entries)) if entries.is_empty() => Value::Null,
        _ if in_resources && is_same_quantity(live, desired) => live.clone(),
        _ => desired.clone(),
    }
}

fn merge_lists(old: &[Value], new: &[Value], owned: &Value, in_resources: bool) -> Value {
    let members = members(owned);
    let Some((sample, _)) = members.first() else {
        let at = |(index, item)| {
            merge(
                old.get(index).unwrap_or(&Value::Null),
                item,
                &Value::Null,
                in_resources,
            )
        };
        return new.iter().enumerate().map(at).collect();
    };
    // A key that the graph leaves out, such as a port's protocol, has its default.
    let is_same = |old: &Value, new: &Value| match sample.as_object() {
        Some(keys) => keys
            .keys()
            .all(|key| new[key].is_null() || new[key] == old[key]),
        None => old == new,
    };
    let owned_of = |item: &Value| {
        members
            .iter()
            .find(|(name, _)| names_item(name, item))
            .map(|(_, below)| *below)
    };
    let desired = new
        .iter()
        .map(|item| match old.iter().find(|old| is_same(old, item)) {
            Some(old) => merge(
                old,
                item,
                owned_of(old).unwrap_or(&Value::Null),
                in_resources,
            ),
            None => item.clone(),
        });
    let others = old
        .iter()
        .filter(|item| owned_of(item).is_none() && !new.iter().any(|new| is_same(item, new)));
    desired.chain(others.cloned()).collect()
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
    let is_empty =
        rest.as_object().is_some_and(Map::is_empty) || rest.as_array().is_some_and(Vec::is_empty);
    (!is_empty).then_some(rest)
}

/// The server rewrites `0.5` as `500m`.
fn is_same_quantity(live: &Value, desired: &Value) -> bool {
    let compare = || {
        let cel = "quantity(string(live)).compareTo(quantity(string(desired))) == 0";
        let bind = |name: &str| Some(Binding::json(if name == "live" { live } else { desired }));
        Program::compile_open(cel, Dialect::Kro)?.holds(bind, &mut Budget::default())
    };
    live.is_string() && live != desired && compare().unwrap_or(false)
}
