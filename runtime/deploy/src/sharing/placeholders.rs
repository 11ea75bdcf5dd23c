//! Empty values that stand where a controller will put something, such as `rules: []` and
//! `caBundle: ""`.

use crdsmith_schema::json::items;
use serde_json::{Map, Value};

use crate::ObjectId;
use crate::object::{RBAC, fields};

/// Takes each placeholder out of `desired` that a controller has filled, and returns the tree of
/// those fields.
///
/// `ours` and `theirs` are `managedFields` trees too.
pub(super) fn leave_filled(
    desired: &mut Value,
    live: &Value,
    ours: &Value,
    theirs: &Value,
) -> Map<String, Value> {
    let mut left = Map::new();
    if theirs.is_null() {
        return left;
    }
    let mut descend = |key: &str, desired: &mut Value, live: &Value| {
        let below = leave_filled(desired, live, &ours[key], &theirs[key]);
        if !below.is_empty() {
            left.insert(key.to_owned(), below.into());
        }
    };
    let mut filled = Vec::new();
    match desired {
        Value::Object(entries) => entries.retain(|key, value| {
            let field = format!("f:{key}");
            descend(&field, value, &live[key]);
            let is_theirs = !theirs[&field].is_null() && ours[&field].is_null();
            let is_filled = is_placeholder(key, value) && !is_placeholder(key, &live[key]);
            if is_theirs && is_filled {
                filled.push(field);
            }
            !(is_theirs && is_filled)
        }),
        Value::Array(list) => {
            let key_of = |item: &Value| fields::key_of_item(theirs, item);
            for item in list {
                if let Some(key) = key_of(item)
                    && let Some(live) = items(live).iter().find(|old| key_of(old) == Some(key))
                {
                    descend(key, item, live);
                }
            }
        }
        _ => {}
    }
    for field in filled {
        left.insert(field.clone(), theirs[field].clone());
    }
    left
}

/// Whether an empty list in the object denies access, so that nobody is meant to fill it.
pub(super) fn means_nothing_allowed(id: &ObjectId, object: &Value) -> bool {
    let is_plain_role =
        id.group() == RBAC && id.kind.ends_with("Role") && object["aggregationRule"].is_null();
    is_plain_role
        || id.kind.ends_with("NetworkPolicy")
        || id.is("security.istio.io", "AuthorizationPolicy")
}

fn is_placeholder(key: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        // kubebuilder's scaffold writes an encoded line break.
        Value::String(text) => text.is_empty() || (key == "caBundle" && text == "Cg=="),
        Value::Array(list) => list.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
