//! The nulls that templates render for values that are not set.
//!
//! Creating an object reads a null as a field that is left out. Server-side apply does not: it
//! takes `protocol: null` for another port, keeps the defaults below `behavior: null`, and refuses
//! the nulls of a custom object.

use crdsmith_schema::{FieldPath, Schema, Step};
use serde_json::Value;

use crate::{ObjectId, ObjectIdExt};

/// If a field of a built-in kind is a map of the user's own keys, what a null among its values is
/// read as.
pub(crate) fn zero_of_map(path: &[Step], value: &Value) -> Option<&'static str> {
    let is_label_selector =
        value.get("matchLabels").is_some() || value.get("matchExpressions").is_some();
    match path.last()?.key()? {
        "annotations" | "labels" | "matchLabels" | "nodeSelector" | "options"
        | "volumeAttributes" => Some(""),
        "binaryData" | "data" | "parameters" if path.len() == 1 => Some(""),
        "selector" if !is_label_selector => Some(""),
        "capacity" | "hard" | "limits" | "overhead" | "podFixed" | "requests" => Some("0"),
        "default" | "defaultRequest" | "max" | "maxLimitRequestRatio" | "min" => Some("0"),
        _ => None,
    }
}

/// Gives each null the meaning that creating the object would, as far as that is known without a
/// CRD.
///
/// Those at the `unknown` paths stand for values that are yet to come, and stay.
pub(super) fn settle(object: &mut Value, id: &ObjectId, unknown: &[FieldPath]) {
    if id.is_custom() {
        let mut path = vec!["metadata".into()];
        settle_at(&mut object["metadata"], &mut path, unknown);
    } else {
        settle_at(object, &mut Vec::new(), unknown);
    }
}

fn settle_at(value: &mut Value, path: &mut Vec<Step>, unknown: &[FieldPath]) {
    // These hold JSON of any form, in which a null is a value.
    if let Some("openAPIV3Schema" | "opaque") = path.last().and_then(Step::key) {
        return;
    }
    let zero = zero_of_map(path, value);
    match value {
        Value::Object(entries) => entries.retain(|key, value| {
            path.push(key.as_str().into());
            let is_unset = value.is_null() && !unknown.iter().any(|other| other[..] == path[..]);
            match zero {
                Some(zero) if is_unset => *value = zero.into(),
                Some(_) => {}
                None => settle_at(value, path, unknown),
            }
            path.pop();
            zero.is_some() || !is_unset
        }),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                path.push(index.into());
                settle_at(item, path, unknown);
                path.pop();
            }
        }
        _ => {}
    }
}

/// Drops the nulls that a custom kind's schema does not allow.
pub(crate) fn drop_by_schema(value: &mut Value, schema: &Schema) {
    match value {
        Value::Object(entries) => entries.retain(|key, value| {
            let Some(schema) = schema.properties.get(key).or(schema.map_values()) else {
                return true;
            };
            drop_by_schema(value, schema);
            !value.is_null() || schema.nullable
        }),
        Value::Array(list) => {
            for (item, schema) in list.iter_mut().zip(schema.items.iter().cycle()) {
                drop_by_schema(item, schema);
            }
        }
        _ => {}
    }
}
