//! What an apply would make of an object once its `managedFields` have been edited, which no single
//! dry run can tell.
//!
//! The result is sent to the server, which adds defaults and normalises values. So this follows the
//! server's merge exactly, where `plan::estimate`, which has no server to ask, has to guess at
//! those too.

use serde_json::{Map, Value};

use crate::object::fields;

/// `live` with the values of `desired`, and without what is `ours` alone and no longer desired.
pub(super) fn merged(live: &Value, desired: &Value, ours: &Value, theirs: &Value) -> Value {
    if fields::is_leaf(ours) && theirs.is_null() {
        return desired.clone();
    }
    match (live, desired) {
        (Value::Object(old), Value::Object(new)) => {
            let mut entries = Map::new();
            for (key, value) in old.iter().filter(|(key, _)| desired[key].is_null()) {
                let field = format!("f:{key}");
                if let Some(rest) = remainder(value, &ours[&field], &theirs[&field]) {
                    entries.insert(key.clone(), rest);
                }
            }
            for (key, value) in new.iter().filter(|(_, value)| !value.is_null()) {
                let field = format!("f:{key}");
                let value = merged(&live[key], value, &ours[&field], &theirs[&field]);
                entries.insert(key.clone(), value);
            }
            entries.into()
        }
        (Value::Array(old), Value::Array(new)) => merged_list(old, new, ours, theirs),
        _ => desired.clone(),
    }
}

/// As on the server, an item that the graph lacks stays ahead of the next one that both lists have.
fn merged_list(old: &[Value], new: &[Value], ours: &Value, theirs: &Value) -> Value {
    let all = fields::union(ours, theirs);
    // A list whose items have no keys is replaced whole, and so keeps nothing.
    let Some((sample, _)) = fields::members(&all).into_iter().next() else {
        return new.into();
    };
    let position = |item| old.iter().position(|old| is_same_item(&sample, old, item));
    let positions: Vec<Option<usize>> = new.iter().map(position).collect();
    let trees = |item: &Value| match fields::key_of_item(&all, item) {
        Some(key) => (&ours[key], &theirs[key]),
        None => (&Value::Null, &Value::Null),
    };
    let stays = |item: &&Value| {
        let (ours, theirs) = trees(item);
        !new.iter().any(|other| is_same_item(&sample, item, other))
            && (ours.is_null() || !theirs["."].is_null())
    };
    let (mut list, mut passed) = (Vec::new(), 0);
    for (index, item) in new.iter().enumerate() {
        let end = match positions[index..].iter().flatten().next() {
            Some(&next_shared) if next_shared >= passed => next_shared,
            _ => old.len(),
        };
        list.extend(old[passed..end].iter().filter(stays).cloned());
        passed = end;
        list.push(match positions[index] {
            Some(at) => {
                let (ours, theirs) = trees(&old[at]);
                merged(&old[at], item, ours, theirs)
            }
            None => item.clone(),
        });
    }
    list.extend(old[passed..].iter().filter(stays).cloned());
    list.into()
}

/// `sample` is the key of any item of the list. A key field that `new` leaves out is taken to have
/// its default.
fn is_same_item(sample: &Value, old: &Value, new: &Value) -> bool {
    match sample.as_object() {
        Some(keys) => keys
            .keys()
            .all(|key| fields::fits_key_field(key, &old[key], &new[key])),
        None => old == new,
    }
}

/// What stays of a field that the graph does not set.
fn remainder(value: &Value, ours: &Value, theirs: &Value) -> Option<Value> {
    match (ours.is_null(), theirs.is_null()) {
        (true, _) => Some(value.clone()),
        (false, true) => None,
        (false, false) => Some(fields::extract(value, theirs)),
    }
}

/// The JSON merge patch that turns one value into the other.
pub(super) fn patch_between(before: &Value, after: &Value) -> Value {
    let (Some(old), Some(new)) = (before.as_object(), after.as_object()) else {
        return after.clone();
    };
    let mut patch = Map::new();
    for key in old.keys().chain(new.keys()) {
        if before[key] != after[key] {
            patch.insert(key.clone(), patch_between(&before[key], &after[key]));
        }
    }
    patch.into()
}
