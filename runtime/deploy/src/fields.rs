//! Reading `metadata.managedFields`, whose trees say who has set which field.

use serde_json::{Map, Value};

use super::{Owner, items, text};

pub(crate) fn managers(live: &Value) -> impl Iterator<Item = &str> {
    items(&live["metadata"]["managedFields"])
        .iter()
        .map(|entry| text(&entry["manager"]))
}

/// The fields that this instance applied last; null if it never has.
pub(crate) fn applied_by<'a>(live: &'a Value, owner: &Owner) -> &'a Value {
    let is_ours =
        |entry: &&Value| entry["manager"] == owner.manager && entry["operation"] == "Apply";
    items(&live["metadata"]["managedFields"])
        .iter()
        .find(is_ours)
        .map_or(&Value::Null, |entry| &entry["fieldsV1"])
}

/// The sub-trees of a list's items, each with the key fields (`k:`) or the value (`v:`) that names its item.
pub(crate) fn members(tree: &Value) -> Vec<(Value, &Value)> {
    let named = tree
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(key, below)| {
            let json = key.strip_prefix("k:").or_else(|| key.strip_prefix("v:"))?;
            Some((serde_json::from_str(json).ok()?, below))
        });
    named.collect()
}

pub(crate) fn names_item(name: &Value, item: &Value) -> bool {
    name.as_object().map_or(name == item, |keys| {
        keys.iter().all(|(key, value)| item[key] == *value)
    })
}

/// The key under which a list's tree names an item. A key field that the item leaves out is taken to have its default.
pub(crate) fn key_of_item<'a>(tree: &'a Value, item: &Value) -> Option<&'a str> {
    let mut by_default = None;
    for key in tree.as_object()?.keys() {
        let Some(json) = key.strip_prefix("k:").or_else(|| key.strip_prefix("v:")) else {
            continue;
        };
        let Ok(name) = serde_json::from_str::<Value>(json) else {
            continue;
        };
        if names_item(&name, item) {
            return Some(key);
        }
        let is_default = |field: &str, value: &Value| {
            item[field].is_null() && (field != "protocol" || value == "TCP")
        };
        let fits =
            |(field, value): (&String, &Value)| item[field] == *value || is_default(field, value);
        if name
            .as_object()
            .is_some_and(|fields| fields.len() > 1 && fields.iter().all(fits))
        {
            by_default = by_default.or(Some(key.as_str()));
        }
    }
    by_default
}

pub(crate) fn is_leaf(tree: &Value) -> bool {
    tree.as_object().is_some_and(Map::is_empty)
}

/// The part of `value` that a tree names, as a manager would apply it.
pub(crate) fn extract(value: &Value, tree: &Value) -> Value {
    match value {
        _ if is_leaf(tree) => value.clone(),
        Value::Object(entries) => {
            let owned = |(key, value): (&String, _)| {
                Some((key.clone(), extract(value, tree.get(format!("f:{key}"))?)))
            };
            Value::Object(entries.iter().filter_map(owned).collect())
        }
        Value::Array(list) => {
            let members = members(tree);
            let owned = |item: &Value| {
                let (name, below) = members.iter().find(|(name, _)| names_item(name, item))?;
                let mut part = extract(item, below);
                if let (Some(fields), Some(keys)) = (part.as_object_mut(), name.as_object()) {
                    fields.extend(keys.clone());
                }
                Some(part)
            };
            list.iter().filter_map(owned).collect()
        }
        _ => value.clone(),
    }
}

pub(crate) fn union(one: &Value, other: &Value) -> Value {
    match (one.as_object(), other.as_object()) {
        (Some(first), Some(second)) => {
            let keys = first
                .keys()
                .chain(second.keys().filter(|key| !first.contains_key(*key)));
            Value::Object(
                keys.map(|key| (key.clone(), union(&one[key], &other[key])))
                    .collect(),
            )
        }
        (Some(_), None) => one.clone(),
        (None, _) => other.clone(),
    }
}

/// The object's `managedFields` with this instance as the only manager of its fields, if that is a change. Otherwise
/// the former owner, which set the same values, would conflict with each later edit and keep each dropped field alive.
pub(crate) fn after_adoption(live: &Value, owner: &Owner) -> Option<Value> {
    let (ours, before) = (
        applied_by(live, owner),
        items(&live["metadata"]["managedFields"]),
    );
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
    if let Some(entries) = tree.as_object_mut() {
        entries.retain(|key, below| {
            let Some(taken) = taken.get(key) else {
                return true;
            };
            subtract(below, taken);
            below
                .as_object()
                .is_some_and(|rest| rest.keys().any(|key| key != "."))
        });
    }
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
