//! The uniqueness of the items of sets and map lists.

use std::collections::HashMap;
use std::hash::Hash;

use crdsmith_schema::ListType;
use serde_json::Value;

use super::findings::Findings;
use super::node::Node;
use super::place::Place;
use super::report::Cause;

pub(super) fn check(value: &Value, node: &Node, at: Place<'_>, findings: &mut Findings) {
    match value {
        _ if !node.holds_keyed_lists => {}
        Value::Object(fields) => {
            for (name, value) in fields {
                if let Some(node) = node.field(name) {
                    check(value, node, at.key(name), findings);
                }
            }
        }
        Value::Array(items) => {
            let keys = &node.list_map_keys;
            for (index, first) in
                repeats(items, node.list_type, keys, at, |item, key| item.get(key))
            {
                findings.error(
                    Cause::Duplicate,
                    at.index(index),
                    repeat_message(keys, first),
                );
            }
            if let Some(node) = node.items.as_deref() {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| check(item, node, at.index(index), findings));
            }
        }
        _ => {}
    }
}

/// The position of each item that repeats an earlier one, and of that one. `key_value` reads one key of an item.
pub(super) fn repeats<'a>(
    items: &'a [Value],
    list_type: Option<ListType>,
    keys: &[String],
    at: Place<'_>,
    key_value: impl Fn(&'a Value, &str) -> Option<&'a Value>,
) -> Vec<(usize, usize)> {
    let items = items.iter().enumerate();
    match list_type {
        _ if items.len() < 2 => Vec::new(),
        Some(ListType::Set) => repeated(items.filter(|(index, _)| !at.index(*index).holds_hole())),
        Some(ListType::Map) if !keys.is_empty() => {
            let is_known = |index: usize| {
                keys.iter()
                    .all(|key| !at.index(index).key(key).holds_hole())
            };
            let keyed = items
                .filter(|(index, item)| (item.is_object() || item.is_null()) && is_known(*index));
            repeated(keyed.map(|(index, item)| {
                (
                    index,
                    keys.iter()
                        .map(|key| key_value(item, key))
                        .collect::<Vec<_>>(),
                )
            }))
        }
        _ => Vec::new(),
    }
}

fn repeated<K: Eq + Hash>(identities: impl Iterator<Item = (usize, K)>) -> Vec<(usize, usize)> {
    let mut seen = HashMap::new();
    let with_first =
        identities.map(|(index, identity)| (index, *seen.entry(identity).or_insert(index)));
    with_first.filter(|(index, first)| index != first).collect()
}

pub(super) fn repeat_message(keys: &[String], first: usize) -> String {
    match keys {
        [] => format!("is a duplicate of item {first}"),
        _ => format!(
            "is a duplicate: item {first} has the same `{}`",
            keys.join("` and `")
        ),
    }
}
