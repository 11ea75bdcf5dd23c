//! The uniqueness of the items of sets and map lists.

use std::collections::HashMap;
use std::hash::Hash;

use crdsmith_schema_model::ListType;
use serde_json::Value;

use super::{Cause, Findings, Location, Node};

pub(super) fn check(value: &Value, node: &Node, at: Location<'_>, findings: &mut Findings) {
    if !node.holds_keyed_lists {
        return;
    }
    if let Value::Array(items) = value {
        let keys = &node.list_map_keys;
        for (index, message) in duplicates(items, node.list_type, keys, |_| None, at) {
            findings.error(Cause::Duplicate, at.index(index), message);
        }
    }
    node.for_each_child(value, at, |value, node, at| {
        check(value, node, at, findings)
    });
}

/// The index of each item that repeats an earlier one, with a message. `default` gives the value of
/// a missing key.
pub(super) fn duplicates<'a>(
    items: &'a [Value],
    list_type: Option<ListType>,
    keys: &[String],
    default: impl Fn(&str) -> Option<&'a Value>,
    at: Location<'_>,
) -> impl Iterator<Item = (usize, String)> {
    let indexed = items.iter().enumerate();
    let found = match list_type {
        Some(ListType::Set) if items.len() > 1 => {
            repeats(indexed.filter(|(index, _)| !at.index(*index).holds_unresolved()))
        }
        Some(ListType::Map) if items.len() > 1 && !keys.is_empty() => {
            repeats(indexed.filter_map(|(index, item)| {
                let at = at.index(index);
                let is_unresolved = keys.iter().any(|key| at.key(key).holds_unresolved());
                if is_unresolved || !(item.is_object() || item.is_null()) {
                    return None;
                }
                let values = keys.iter().map(|key| item.get(key).or(default(key)));
                Some((index, values.collect::<Vec<_>>()))
            }))
        }
        _ => Vec::new(),
    };
    found
        .into_iter()
        .map(|(index, first)| (index, message(keys, first)))
}

/// The index of each identity that occurred before, and of its first occurrence.
fn repeats<K: Eq + Hash>(identities: impl Iterator<Item = (usize, K)>) -> Vec<(usize, usize)> {
    let (mut seen, mut found) = (HashMap::new(), Vec::new());
    for (index, identity) in identities {
        let first = *seen.entry(identity).or_insert(index);
        if first != index {
            found.push((index, first));
        }
    }
    found
}

fn message(keys: &[String], first: usize) -> String {
    if keys.is_empty() {
        return format!("is a duplicate of item {first}");
    }
    let keys = keys.join("` and `");
    format!("is a duplicate: item {first} has the same `{keys}`")
}
