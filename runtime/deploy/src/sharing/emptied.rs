//! Maps and lists that the graph has emptied, as in `selfSigned: {}` or `listeners: []`.
//!
//! When server-side apply removes the last entry of one, it leaves a null. A built-in kind then loses the field, and a
//! custom kind refuses the object or stores the null.

use crdsmith_schema::{FieldPath, Step, value_at_mut};
use serde_json::{Map, Value};

use super::{Managers, merge};
use crate::{ObjectId, fields, nulls, value_at};

/// One collection, by its paths in the two objects, whose lists may differ in order, and in a `managedFields` tree.
#[derive(Clone, Default)]
struct Place {
    desired: Vec<Step>,
    live: Vec<Step>,
    keys: Vec<String>,
}

/// Sees to it that each stays, empty.
pub(super) fn keep(id: &ObjectId, desired: &mut Value, live: &Value, managers: &mut Managers<'_>) {
    let mut places = Vec::new();
    find(
        desired,
        live,
        managers.ours(),
        &managers.of_others(),
        &Place::default(),
        &mut places,
    );
    for place in places
        .iter()
        .filter(|place| place.keys.first().is_some_and(|key| key != "f:metadata"))
    {
        let Some(empty) = value_at_mut(desired, &place.desired) else {
            continue;
        };
        if id.is_custom() {
            managers.empty_first(
                live,
                &FieldPath::from_iter(place.live.clone()),
                &place.keys,
                empty,
            );
            continue;
        }
        // One null field keeps the map from being empty, and means nothing to a built-in kind. It takes no second
        // write, which would replace a workload's Pods twice.
        let (old, ours) = (
            value_at(live, &place.live),
            place
                .keys
                .iter()
                .fold(managers.ours(), |tree, key| &tree[key]),
        );
        if nulls::zero_of_map(&place.live, old).is_none()
            && let (Some(empty), Some(old)) = (empty.as_object_mut(), old.as_object())
            && let Some(field) = field_to_null(old, ours)
        {
            empty.insert(field.clone(), Value::Null);
        }
    }
}

/// A scalar if there is one, since the next apply drops the field again, and the server does not fill every map back in.
fn field_to_null<'a>(old: &'a Map<String, Value>, ours: &Value) -> Option<&'a String> {
    // A null removes only those fields of a map that are ours, and none of its defaults.
    let goes_whole = |(field, value): &(&String, &Value)| {
        let ours = &ours[format!("f:{field}")];
        value.as_object().is_none_or(|entries| {
            entries
                .keys()
                .all(|key| !ours[format!("f:{key}")].is_null())
        })
    };
    old.iter()
        .filter(goes_whole)
        .min_by_key(|(_, value)| value.is_object())
        .map(|(field, _)| field)
}

fn find(
    desired: &Value,
    live: &Value,
    ours: &Value,
    theirs: &Value,
    place: &Place,
    found: &mut Vec<Place>,
) {
    if ours.is_null() || fields::is_leaf(ours) {
        return;
    }
    if is_empty(desired)
        && !live.is_null()
        && !is_empty(live)
        && is_empty(&merge::merged(live, desired, ours, theirs))
    {
        found.push(place.clone());
    }
    let mut descend = |in_desired: Step, in_live: Step, key: &str| {
        let mut below = place.clone();
        below.desired.push(in_desired.clone());
        below.live.push(in_live.clone());
        below.keys.push(key.to_owned());
        find(
            value_at(desired, &[in_desired]),
            value_at(live, &[in_live]),
            &ours[key],
            &theirs[key],
            &below,
            found,
        );
    };
    match (desired, live) {
        (Value::Object(entries), Value::Object(_)) => {
            for name in entries.keys() {
                descend(
                    name.as_str().into(),
                    name.as_str().into(),
                    &format!("f:{name}"),
                );
            }
        }
        (Value::Array(new), Value::Array(old)) => {
            for (index, item) in new.iter().enumerate() {
                if let Some(key) = fields::key_of_item(ours, item)
                    && let Some(old_index) = old
                        .iter()
                        .position(|other| fields::key_of_item(ours, other) == Some(key))
                {
                    descend(index.into(), old_index.into(), key);
                }
            }
        }
        _ => {}
    }
}

fn is_empty(value: &Value) -> bool {
    value.as_object().is_some_and(|entries| entries.is_empty())
        || value.as_array().is_some_and(Vec::is_empty)
}
