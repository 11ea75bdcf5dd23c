//! Small changes to an object, aimed at the edges of its schema.

use crdsmith_schema::{Definitions, Schema};
use fastrand::Rng;
use serde_json::{Number, Value, json};

use super::{Maker, scalars};

/// A value in an object, by its JSON pointer.
struct Spot<'a> {
    pointer: String,
    schema: &'a Schema,
}

pub(super) fn mutate<'a>(mut maker: Maker<'a>, root: &'a Schema, object: &mut Value) -> String {
    let mut spots = Vec::new();
    collect(object, root, maker.definitions, String::new(), &mut spots);
    // A value with constraints has more ways to be wrong, so it gets more turns.
    let drawn: Vec<&Spot<'a>> = (0..3).filter_map(|_| maker.rng.choice(&spots)).collect();
    let spot = drawn
        .iter()
        .find(|spot| is_constrained(spot.schema))
        .or(drawn.first());
    let Some(Spot { pointer, schema }) = spot else {
        return mutate_metadata(maker.rng, object);
    };
    if maker.rng.u8(..12) == 0 {
        return mutate_metadata(maker.rng, object);
    }
    let value = object.pointer_mut(pointer).unwrap();
    let change = match maker.rng.u8(..10) {
        0 => {
            remove(object, pointer);
            "removed"
        }
        1 => replace(value, Value::Null, "made null"),
        2 => replace(value, any_value(maker.rng), "given any value"),
        3 => replace(value, maker.value(schema, 2), "made anew"),
        _ => nudge(&mut maker, schema, value),
    };
    format!("{pointer} {change}")
}

fn collect<'a>(
    value: &Value,
    schema: &'a Schema,
    definitions: &'a Definitions,
    pointer: String,
    spots: &mut Vec<Spot<'a>>,
) {
    let shape = definitions.resolve(schema);
    let mut fields: Vec<_> = value.as_object().into_iter().flatten().collect();
    fields.sort_by_key(|(name, _)| *name);
    for (name, value) in fields {
        let is_own =
            pointer.is_empty() && matches!(name.as_str(), "apiVersion" | "kind" | "metadata");
        if !is_own && let Some(inner) = shape.properties.get(name).or(shape.map_values()) {
            let step = name.replace('~', "~0").replace('/', "~1");
            collect(
                value,
                inner,
                definitions,
                format!("{pointer}/{step}"),
                spots,
            );
        }
    }
    if let Some((items, inner)) = value.as_array().zip(shape.items.as_deref()) {
        for (index, item) in items.iter().enumerate() {
            collect(
                item,
                inner,
                definitions,
                format!("{pointer}/{index}"),
                spots,
            );
        }
    }
    if !pointer.is_empty() {
        spots.push(Spot { pointer, schema });
    }
}

fn is_constrained(schema: &Schema) -> bool {
    schema.pattern.is_some()
        || schema.format.is_some()
        || schema.list_type.is_some()
        || schema
            .minimum
            .as_ref()
            .or(schema.maximum.as_ref())
            .is_some()
        || schema.max_length.or(schema.max_items).is_some()
        || schema.embedded_resource
        || !(schema.rules.is_empty()
            && schema.enum_values.is_empty()
            && schema.one_of.is_empty()
            && schema.any_of.is_empty())
}

fn replace(value: &mut Value, new: Value, change: &'static str) -> &'static str {
    *value = new;
    change
}

fn remove(object: &mut Value, pointer: &str) {
    let (parent, step) = pointer.rsplit_once('/').unwrap();
    match object.pointer_mut(parent).unwrap() {
        Value::Array(items) => drop(items.remove(step.parse().unwrap())),
        fields => drop(
            fields
                .as_object_mut()
                .unwrap()
                .remove(&step.replace("~1", "/").replace("~0", "~")),
        ),
    }
}

fn any_value(rng: &mut Rng) -> Value {
    let values = json!(["text", "", "7", 7, -1, 0, 2.5, 4_294_967_296_i64, true, [], ["a"], [null], [{}], {}, {"a": "b"}]);
    rng.choice(values.as_array().unwrap()).unwrap().clone()
}

/// A change that keeps the type.
fn nudge<'a>(maker: &mut Maker<'a>, schema: &'a Schema, value: &mut Value) -> &'static str {
    let shape = maker.definitions.resolve(schema);
    match value {
        Value::Null => replace(value, maker.value(schema, 2), "made anew"),
        Value::Bool(flag) => {
            *flag = !*flag;
            "negated"
        }
        Value::Number(_) => replace(value, near_a_limit(maker.rng, shape), "put near a limit"),
        Value::String(text) => {
            *text = respell(maker.rng, shape, text);
            "respelt"
        }
        Value::Array(items) => match (maker.rng.u8(..4), shape.items.as_deref()) {
            (0, _) | (_, None) => replace(value, json!([]), "emptied"),
            (1, _) => {
                items.extend(items.first().cloned());
                "given a repeated item"
            }
            (choice, Some(inner)) => {
                let limit = shape
                    .max_items
                    .filter(|most| choice == 2 && *most <= 64)
                    .map(|most| most as usize);
                let length = limit.map_or(items.len() + 1, |most| most + maker.rng.usize(..2));
                items.resize_with(length, || maker.value(inner, 4));
                "lengthened"
            }
        },
        Value::Object(fields) => match (maker.rng.u8(..6), maker.rng.choice(&shape.properties)) {
            (0, _) => replace(value, json!({}), "emptied"),
            (1, _) | (_, None) => {
                let name = maker
                    .rng
                    .choice(["unknown", "kind", "metadata", "a.b/c"])
                    .unwrap();
                fields.insert(name.to_owned(), any_value(maker.rng));
                "given a stray field"
            }
            (_, Some((name, inner))) => {
                fields.insert(name.clone(), maker.value(inner, 3));
                "given a declared field"
            }
        },
    }
}

fn near_a_limit(rng: &mut Rng, schema: &Schema) -> Value {
    let limits = [&schema.minimum, &schema.maximum, &schema.multiple_of]
        .into_iter()
        .flatten()
        .filter_map(Number::as_f64);
    let limit = rng
        .choice(limits.chain([0.0, i32::MAX.into()]).collect::<Vec<_>>())
        .unwrap();
    let near = limit + rng.choice([-1.0, 0.0, 0.0, 1.0, 0.5]).unwrap();
    if near.fract() == 0.0 {
        (near as i64).into()
    } else {
        near.into()
    }
}

fn respell(rng: &mut Rng, schema: &Schema, text: &str) -> String {
    let mut letters: Vec<char> = text.chars().collect();
    let position = rng.usize(..=letters.len());
    match rng.u8(..8) {
        0 => letters.clear(),
        1 => return text.to_uppercase(),
        2 => letters.truncate(position),
        3 => {
            let limit = rng
                .choice([schema.min_length, schema.max_length])
                .flatten()
                .unwrap_or(63)
                .min(9000) as usize;
            let filler = rng
                .choice([letters.last().copied().unwrap_or('a'), 'é'])
                .unwrap();
            letters.resize((limit + rng.usize(..3)).saturating_sub(1), filler);
        }
        4 if position < letters.len() => letters[position] = rng.digit(10),
        _ => letters.insert(
            position,
            rng.choice("0aZ-_./:*@% \né".chars().collect::<Vec<_>>())
                .unwrap(),
        ),
    }
    letters.into_iter().collect()
}

fn mutate_metadata(rng: &mut Rng, object: &mut Value) -> String {
    let word = scalars::word(rng, 6);
    let text = respell(rng, &Schema::default(), &word);
    let owner =
        json!({"apiVersion": text, "kind": "Thing", "name": "a", "uid": "1", "controller": true});
    let changes = [
        ("name", json!(text)),
        ("name", any_value(rng)),
        ("generateName", json!(text)),
        ("labels", json!({&text: "a"})),
        ("labels", json!({"a": text})),
        ("labels", json!({"a": any_value(rng)})),
        ("annotations", json!({&text: any_value(rng)})),
        ("finalizers", json!([text])),
        ("ownerReferences", json!([owner])),
        ("ownerReferences", any_value(rng)),
        ("creationTimestamp", any_value(rng)),
        ("lables", json!({})),
    ];
    let (field, value) = rng.choice(changes).unwrap();
    object["metadata"][field] = value;
    format!("/metadata/{field} changed")
}
