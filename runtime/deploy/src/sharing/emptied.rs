//! Maps and lists that the graph has emptied, as in `selfSigned: {}` or `listeners: []`.
//!
//! When server-side apply removes the last entry of one, it leaves a null. A built-in kind then
//! loses the field, and a custom kind refuses the object or stores the null.

use crdsmith_schema::json::entries;
use crdsmith_schema::{Step, value_at, value_at_mut};
use serde_json::{Map, Value};

use super::{Managers, merge};
use crate::desired::nulls;
use crate::object::fields;
use crate::{ObjectId, ObjectIdExt};

/// The paths of one field: in the two objects, whose lists may differ in order, and in a
/// `managedFields` tree.
#[derive(Clone, Default)]
struct Paths {
    desired: Vec<Step>,
    live: Vec<Step>,
    keys: Vec<String>,
}

/// Makes sure that each emptied map and list stays, empty.
pub(super) fn keep(id: &ObjectId, desired: &mut Value, live: &Value, managers: &mut Managers<'_>) {
    let theirs = managers.of_others();
    for paths in find(desired, live, managers.ours(), &theirs, &Paths::default()) {
        if paths.keys.first().is_none_or(|key| key == "f:metadata") {
            continue;
        }
        let Some(empty) = value_at_mut(desired, &paths.desired) else {
            continue;
        };
        if id.is_custom() {
            managers.empty_first(live, &paths.live, &paths.keys, empty);
            continue;
        }
        // One null field keeps the map from being empty, and means nothing to a built-in kind. It
        // takes no second write, which would replace a workload's Pods twice.
        let old = value_at(live, &paths.live);
        let ours = super::subtree(managers.ours(), &paths.keys).unwrap_or(&Value::Null);
        if nulls::zero_of_map(&paths.live, old).is_none()
            && let Some(empty) = empty.as_object_mut()
            && let Some(field) = field_to_null(old, ours)
        {
            empty.insert(field.clone(), Value::Null);
        }
    }
}

/// A scalar if there is one, since the next apply drops the field again, and the server does not
/// fill every map back in.
fn field_to_null<'a>(old: &'a Value, ours: &Value) -> Option<&'a String> {
    // A null removes only those fields of a map that are ours, and none of its defaults.
    let wholly_ours = entries(old).filter(|(field, value)| {
        let ours = &ours[format!("f:{field}")];
        entries(value).all(|(key, _)| !ours[format!("f:{key}")].is_null())
    });
    let (field, _) = wholly_ours.min_by_key(|(_, value)| value.is_object())?;
    Some(field)
}

/// The maps and lists, at or below `at`, that the apply would leave empty.
fn find(desired: &Value, live: &Value, ours: &Value, theirs: &Value, at: &Paths) -> Vec<Paths> {
    let mut found = Vec::new();
    if ours.is_null() || fields::is_leaf(ours) {
        return found;
    }
    if is_empty(desired)
        && !live.is_null()
        && !is_empty(live)
        && is_empty(&merge::merged(live, desired, ours, theirs))
    {
        found.push(at.clone());
    }
    let mut descend = |in_desired: Step, in_live: Step, key: &str| {
        let mut below = at.clone();
        below.desired.push(in_desired.clone());
        below.live.push(in_live.clone());
        below.keys.push(key.to_owned());
        let (desired, live) = (value_at(desired, &[in_desired]), value_at(live, &[in_live]));
        found.extend(find(desired, live, &ours[key], &theirs[key], &below));
    };
    match (desired, live) {
        (Value::Object(entries), Value::Object(_)) => {
            for name in entries.keys().map(String::as_str) {
                descend(name.into(), name.into(), &format!("f:{name}"));
            }
        }
        (Value::Array(new), Value::Array(old)) => {
            let key_of = |item| fields::key_of_item(ours, item);
            for (index, item) in new.iter().enumerate() {
                if let Some(key) = key_of(item)
                    && let Some(old_index) = old.iter().position(|old| key_of(old) == Some(key))
                {
                    descend(index.into(), old_index.into(), key);
                }
            }
        }
        _ => {}
    }
    found
}

pub(crate) fn is_empty(value: &Value) -> bool {
    value.as_object().is_some_and(Map::is_empty) || value.as_array().is_some_and(Vec::is_empty)
}
