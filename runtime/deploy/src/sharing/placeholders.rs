//! Empty values that stand where a controller will put something, such as `rules: []` and `caBundle: ""`.

use serde_json::{Map, Value};

use crate::object::RBAC;
use crate::{ObjectId, fields};

/// Takes each placeholder out of `desired` that a controller has filled, and returns the tree of those fields.
///
/// `ours` and `theirs` are `managedFields` trees too.
pub(super) fn leave_filled(
    desired: &mut Value,
    live: &Value,
    ours: &Value,
    theirs: &Value,
) -> Map<String, Value> {
    let mut left = Map::new();
    let mut note = |key: &str, below: Map<String, Value>| {
        if !below.is_empty() {
            left.insert(key.to_owned(), below.into());
        }
    };
    let mut filled = Vec::new();
    match desired {
        _ if theirs.is_null() => {}
        Value::Object(entries) => {
            for (key, value) in entries.iter_mut() {
                let field = format!("f:{key}");
                let (live, ours, theirs) = (&live[key], &ours[&field], &theirs[&field]);
                note(&field, leave_filled(value, live, ours, theirs));
                if is_placeholder(key, value)
                    && !is_placeholder(key, live)
                    && !theirs.is_null()
                    && ours.is_null()
                {
                    filled.push((key.clone(), field, theirs.clone()));
                }
            }
            entries.retain(|key, _| !filled.iter().any(|(other, ..)| other == key));
        }
        Value::Array(list) => {
            for item in list {
                let Some(key) = fields::key_of_item(theirs, item) else {
                    continue;
                };
                let is_same = |other: &&Value| fields::key_of_item(theirs, other) == Some(key);
                if let Some(live) = live.as_array().and_then(|list| list.iter().find(is_same)) {
                    note(key, leave_filled(item, live, &ours[key], &theirs[key]));
                }
            }
        }
        _ => {}
    }
    left.extend(filled.into_iter().map(|(_, field, tree)| (field, tree)));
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
