//! Pairs the values of an update with those that they replace.

use std::collections::HashMap;

use crdsmith_schema_model::ListType;
use serde_json::Value;

use super::Node;

/// The old items of a list, by their keys. Only the items of a map list can be paired.
pub(super) struct OldItems<'a> {
    keys: &'a [String],
    items: Option<HashMap<Vec<&'a Value>, &'a Value>>,
}

impl<'a> OldItems<'a> {
    pub(super) fn new(list: &'a Node, old: Option<&'a Value>) -> Self {
        let keys = list.list_map_keys.as_slice();
        let mut items = None;
        if let (Some(ListType::Map), Some(Value::Array(old))) = (list.list_type, old) {
            let keyed = old
                .iter()
                .filter_map(|item| Some((key_of(item, keys)?, item)));
            // Of two with one key the first counts, so it goes in last.
            items = Some(keyed.rev().collect());
        }
        Self { keys, items }
    }

    pub(super) fn replaced_by(&self, item: &'a Value) -> Option<&'a Value> {
        self.items.as_ref()?.get(&key_of(item, self.keys)?).copied()
    }
}

fn key_of<'a>(item: &'a Value, keys: &[String]) -> Option<Vec<&'a Value>> {
    let is_scalar = |value: &&Value| value.is_string() || value.is_number() || value.is_boolean();
    keys.iter()
        .map(|key| item.get(key).filter(is_scalar))
        .collect()
}

/// The server's test for forgiving errors. The order of a map list does not count, and a mapping
/// that has a field with no schema always counts as changed, unless it lies in a list that is
/// compared as a whole.
pub(super) fn is_unchanged(new: &Value, old: &Value, node: &Node) -> bool {
    match (new, old, node.items.as_deref()) {
        (Value::Object(new), Value::Object(old), _) => {
            new.len() == old.len()
                && new.iter().all(|(name, new)| {
                    old.get(name)
                        .zip(node.field(name))
                        .is_some_and(|(old, node)| is_unchanged(new, old, node))
                })
        }
        (Value::Array(items), Value::Array(old_items), Some(item_node))
            if node.list_type == Some(ListType::Map) =>
        {
            let old = OldItems::new(node, Some(old));
            items.len() == old_items.len()
                && items.iter().all(|item| {
                    old.replaced_by(item)
                        .is_some_and(|old| is_unchanged(item, old, item_node))
                })
        }
        _ => new == old,
    }
}
