//! Objects that are aimed at one changed path, which chance would seldom reach in a large schema.

use crdsmith_schema::Schema;
use crdsmith_schema::json::{entries, items};
use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Lets a full object have each field of a union, so that it can be cut down to any of them.
pub(crate) fn make_room_for_all_fields(schema: &mut Schema) {
    if !schema.properties.is_empty() {
        schema.max_properties = None;
    }
    for inner in schema
        .properties
        .values_mut()
        .chain(schema.items.as_deref_mut())
    {
        make_room_for_all_fields(inner);
    }
}

/// Cuts a full object down to what is required and what leads to `path`. Of the fields there, it
/// keeps some. Also gives the JSON pointer of that place.
pub(crate) fn aimed_at(
    full: &Value,
    schema: &Schema,
    path: &str,
    rng: &mut Rng,
) -> (Value, String) {
    let path = path.replace("[]", ".[]");
    let steps: Vec<&str> = path.split('.').collect();
    let mut object = cut(full, schema, Some(&steps), rng);
    for key in ["apiVersion", "kind", "metadata"] {
        object[key] = full[key].clone();
    }
    let pointer = steps
        .iter()
        .map(|step| format!("/{}", step.replace("[]", "0")));
    (object, pointer.collect())
}

/// `steps` is `None` off the path.
fn cut(value: &Value, schema: &Schema, steps: Option<&[&str]>, rng: &mut Rng) -> Value {
    let rest = steps.map(|steps| steps.get(1..).unwrap_or_default());
    if let Some(item) = schema.items.as_deref() {
        return items(value)
            .iter()
            .map(|it| cut(it, item, rest, rng))
            .collect();
    }
    if schema.properties.is_empty() || !value.is_object() {
        return value.clone();
    }
    let mut fields = Map::new();
    for (name, value) in entries(value) {
        let Some(field) = schema.properties.get(name) else {
            continue;
        };
        let is_on_path = steps.and_then(<[_]>::first) == Some(&name.as_str());
        let is_chosen = steps.is_some_and(<[_]>::is_empty) && rng.bool();
        if is_on_path || is_chosen || schema.requires(name) {
            fields.insert(
                name.clone(),
                cut(value, field, rest.filter(|_| is_on_path), rng),
            );
        }
    }
    fields.into()
}

/// Values of the same type that new demands tend to refuse.
pub(crate) fn edges(value: &Value) -> Vec<Value> {
    match value {
        Value::String(_) => ["", ".", "?", &"a".repeat(5000)].map(Value::from).into(),
        Value::Number(_) => [-1, 0, 1 << 16, 1_i64 << 40].map(Value::from).into(),
        Value::Array(all) => vec![json!([]), json!([&all[..], all].concat())],
        Value::Object(_) => vec![json!({})],
        _ => Vec::new(),
    }
}
