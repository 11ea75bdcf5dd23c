//! Edits of JSON for defaults. None of them changes a value of another type, such as a reference.

use serde_json::{Map, Value};

/// Sets a field of a mapping, unless it has one.
pub(super) fn fill(parent: &mut Value, key: &str, value: impl Into<Value>) {
    if let Some(fields) = parent.as_object_mut()
        && !fields.contains_key(key)
    {
        fields.insert(key.to_owned(), value.into());
    }
}

pub(super) fn set(parent: &mut Value, key: &str, value: impl Into<Value>) {
    if let Some(fields) = parent.as_object_mut() {
        fields.insert(key.to_owned(), value.into());
    }
}

pub(super) fn remove(parent: &mut Value, key: &str) -> Option<Value> {
    parent.as_object_mut()?.remove(key)
}

/// Makes these fields what they are in `source`, missing ones too.
pub(super) fn copy(target: &mut Value, source: &Value, keys: &[&str]) {
    for key in keys {
        match source.get(key) {
            Some(value) => set(target, key, value.clone()),
            None => drop(remove(target, key)),
        }
    }
}

/// Takes from `source` those of these fields that `target` lacks.
pub(super) fn fill_from(target: &mut Value, source: &Value, keys: &[&str]) {
    for key in keys {
        if let Some(value) = source.get(key) {
            fill(target, key, value.clone());
        }
    }
}

/// A field that holds a mapping, which is made if it is missing.
pub(super) fn mapping<'a>(parent: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    fill(parent, key, Map::new());
    parent.get_mut(key)
}

pub(super) fn items_mut<'a>(parent: &'a mut Value, key: &str) -> &'a mut [Value] {
    let list = parent.get_mut(key).and_then(Value::as_array_mut);
    list.map_or(&mut [], Vec::as_mut_slice)
}

/// To an apply, a null field is a missing one.
pub(super) fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}
