//! Reading `metadata.managedFields`, whose trees say who has set which field.

use crdsmith_schema::json::{entries, items, text};
use serde_json::{Map, Value};

use super::Owner;

fn managed_fields(live: &Value) -> &[Value] {
    items(&live["metadata"]["managedFields"])
}

pub(crate) fn managers(live: &Value) -> impl Iterator<Item = &str> {
    managed_fields(live)
        .iter()
        .map(|entry| text(&entry["manager"]))
}

/// The fields that this instance applied last; null if it never has.
pub(crate) fn applied_by<'a>(live: &'a Value, owner: &Owner) -> &'a Value {
    managed_fields(live)
        .iter()
        .find(|entry| entry["manager"] == owner.manager && entry["operation"] == "Apply")
        .map_or(&Value::Null, |entry| &entry["fieldsV1"])
}

/// The key fields (`k:`) or the value (`v:`) by which a tree names an item of a list.
fn item_name(key: &str) -> Option<Value> {
    let json = key.strip_prefix("k:").or_else(|| key.strip_prefix("v:"))?;
    serde_json::from_str(json).ok()
}

/// The sub-trees of a list's items, each with the name of its item.
pub(crate) fn members(tree: &Value) -> Vec<(Value, &Value)> {
    entries(tree)
        .filter_map(|(key, below)| Some((item_name(key)?, below)))
        .collect()
}

pub(crate) fn names_item(name: &Value, item: &Value) -> bool {
    match name {
        Value::Object(keys) => keys.iter().all(|(key, value)| item[key] == *value),
        value => value == item,
    }
}

/// Whether an item's `given` key field stands for `key`. One that the item leaves out is taken to
/// have its default.
pub(crate) fn fits_key_field(field: &str, key: &Value, given: &Value) -> bool {
    given == key || (given.is_null() && (field != "protocol" || key == "TCP"))
}

/// The key under which a list's tree names an item.
pub(crate) fn key_of_item<'a>(tree: &'a Value, item: &Value) -> Option<&'a str> {
    let fits = |(field, key): (&String, &Value)| fits_key_field(field, key, &item[field]);
    let mut by_default = None;
    for key in tree.as_object()?.keys() {
        let Some(name) = item_name(key) else {
            continue;
        };
        if names_item(&name, item) {
            return Some(key);
        }
        if by_default.is_none() && entries(&name).count() > 1 && entries(&name).all(fits) {
            by_default = Some(key.as_str());
        }
    }
    by_default
}

pub(crate) fn is_leaf(tree: &Value) -> bool {
    tree.as_object().is_some_and(Map::is_empty)
}

/// The part of `value` that a tree names, as a manager would apply it.
pub(crate) fn extract(value: &Value, tree: &Value) -> Value {
    if is_leaf(tree) {
        return value.clone();
    }
    match value {
        Value::Object(fields) => {
            let mut owned = Map::new();
            for (key, value) in fields {
                if let Some(below) = tree.get(format!("f:{key}")) {
                    owned.insert(key.clone(), extract(value, below));
                }
            }
            owned.into()
        }
        Value::Array(list) => {
            let members = members(tree);
            let owned = list.iter().filter_map(|item| {
                let (name, below) = members.iter().find(|(name, _)| names_item(name, item))?;
                let mut part = extract(item, below);
                if let (Some(fields), Some(keys)) = (part.as_object_mut(), name.as_object()) {
                    fields.extend(keys.clone());
                }
                Some(part)
            });
            owned.collect()
        }
        _ => value.clone(),
    }
}

pub(crate) fn union(one: &Value, other: &Value) -> Value {
    match (one.as_object(), other.as_object()) {
        (Some(first), Some(second)) => {
            let added = second.keys().filter(|key| !first.contains_key(*key));
            let keys = first.keys().chain(added);
            keys.map(|key| (key, union(&one[key], &other[key])))
                .collect()
        }
        (Some(_), None) => one.clone(),
        (None, _) => other.clone(),
    }
}

/// The object's `managedFields` with this instance as the only manager of its fields, if that is a
/// change. Otherwise the former owner, which set the same values, would conflict with each later
/// edit and keep each dropped field alive.
pub(crate) fn after_adoption(live: &Value, owner: &Owner) -> Option<Value> {
    let ours = applied_by(live, owner);
    let before = managed_fields(live);
    let reduced = |entry: &Value| {
        let mut entry = entry.clone();
        if owner.as_rival(text(&entry["manager"])).is_some() {
            return None;
        }
        if entry["manager"] != owner.manager && entry["subresource"].is_null() {
            subtract(entry.get_mut("fieldsV1")?, ours);
        }
        (!is_leaf(&entry["fieldsV1"])).then_some(entry)
    };
    let after: Vec<Value> = before.iter().filter_map(reduced).collect();
    (after != before && !after.is_empty()).then(|| after.into())
}

fn subtract(tree: &mut Value, taken: &Value) {
    let Some(fields) = tree.as_object_mut() else {
        return;
    };
    fields.retain(|key, below| {
        let Some(taken) = taken.get(key) else {
            return true;
        };
        subtract(below, taken);
        entries(below).any(|(key, _)| key != ".")
    });
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn extracts_only_owned_fields_and_items() {
        let live = json!({"spec": {"clusterIP": "10.0.0.1", "selector": {"a": "b"}, "finalizers": ["x", "y"],
            "ports": [{"port": 80, "protocol": "TCP", "name": "web", "nodePort": 1}, {"port": 81, "protocol": "TCP"}]}});
        let tree = json!({"f:spec": {"f:selector": {}, "f:finalizers": {"v:\"y\"": {}},
            "f:ports": {"k:{\"port\":80,\"protocol\":\"TCP\"}": {".": {}, "f:name": {}, "f:port": {}}}}});
        let owned = json!({"spec": {"selector": {"a": "b"}, "finalizers": ["y"],
            "ports": [{"port": 80, "protocol": "TCP", "name": "web"}]}});
        assert_eq!(extract(&live, &tree), owned);
    }
}
