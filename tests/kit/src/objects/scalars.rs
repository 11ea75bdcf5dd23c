//! Strings and numbers that meet a schema.

use crdsmith_schema::{Schema, Type};
use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Number, Value, json};

/// `definition` names the Go type of a built-in kind's field, if it has one.
pub(super) fn scalar(rng: &mut Rng, schema: &Schema, definition: &str) -> Value {
    let choices = [schema]
        .into_iter()
        .chain(&schema.all_of)
        .flat_map(|schema| &schema.enum_values);
    if let Some(choice) = rng.choice(
        choices
            .filter(|choice| !choice.is_null())
            .collect::<Vec<_>>(),
    ) {
        return choice.clone();
    }
    let alternative = rng.choice(&schema.one_of).or(rng.choice(&schema.any_of));
    match schema
        .value_type
        .or(alternative.and_then(|alternative| alternative.value_type))
    {
        _ if definition.ends_with(".Quantity") => format!("{}Mi", rng.u8(1..)).into(),
        _ if definition.ends_with(".MicroTime") => "2030-01-31T12:00:00.250000Z".into(),
        _ if schema.int_or_string && rng.bool() => integer(rng, schema).into(),
        _ if schema.int_or_string => string(rng, schema).into(),
        Some(Type::Boolean) => rng.bool().into(),
        Some(Type::Integer) => integer(rng, schema).into(),
        Some(Type::Number) => number(rng, schema),
        Some(Type::String) => {
            let narrows = |inner: &&Schema| inner.pattern.is_some() || inner.format.is_some();
            let narrowest = [schema]
                .into_iter()
                .chain(&schema.all_of)
                .chain(alternative)
                .find(narrows);
            string(rng, narrowest.unwrap_or(schema)).into()
        }
        Some(Type::Array) => json!([]),
        Some(Type::Object) | None => json!({}),
    }
}

pub(super) fn word(rng: &mut Rng, length: usize) -> String {
    (0..length).map(|_| rng.lowercase()).collect()
}

fn float(limit: &Option<Number>) -> Option<f64> {
    limit.as_ref()?.as_f64()
}

fn integer(rng: &mut Rng, schema: &Schema) -> i64 {
    let least = float(&schema.minimum)
        .map(|it| (it.ceil() as i64).saturating_add(schema.exclusive_minimum.into()));
    let most = float(&schema.maximum)
        .map(|it| (it.floor() as i64).saturating_sub(schema.exclusive_maximum.into()));
    let low = most.unwrap_or(0).min(0).max(least.unwrap_or(i64::MIN));
    let high = low
        .saturating_add(100)
        .min(most.unwrap_or(i64::MAX))
        .max(low);
    let factor = float(&schema.multiple_of).map_or(1, |factor| (factor as i64).max(1));
    let chosen = rng.i64(low..=high);
    let below = chosen - chosen.rem_euclid(factor);
    if below >= low {
        below
    } else {
        below.saturating_add(factor)
    }
}

/// With a fraction where there is room, since a whole float may come back from a typed field in
/// another spelling.
fn number(rng: &mut Rng, schema: &Schema) -> Value {
    let whole = integer(rng, schema);
    let fits = |candidate: &f64| {
        schema.multiple_of.is_none()
            && float(&schema.minimum).is_none_or(|least| *candidate > least)
            && float(&schema.maximum).is_none_or(|most| *candidate < most)
    };
    [whole as f64 + 0.25, whole as f64 - 0.25]
        .into_iter()
        .find(fits)
        .map_or(whole.into(), Value::from)
}

fn string(rng: &mut Rng, schema: &Schema) -> String {
    let (least, most) = (
        schema.min_length.unwrap_or(0) as usize,
        schema.max_length.unwrap_or(u64::MAX) as usize,
    );
    if let Some(example) = schema.format.as_deref().and_then(example) {
        return example.to_owned();
    }
    match schema.pattern.as_deref().map(regex_syntax::parse) {
        Some(Ok(pattern)) => {
            let mut text = String::new();
            for attempt in 0..30 {
                text.clear();
                sample(
                    rng,
                    &pattern,
                    3 + (least * (attempt % 2)).min(64) as u32,
                    &mut text,
                );
                if (least.max(1)..=most).contains(&text.chars().count()) {
                    break;
                }
            }
            text
        }
        _ => {
            let length = rng.usize(3..9).min(most).max(least.min(4096));
            word(rng, length)
        }
    }
}

fn example(format: &str) -> Option<&'static str> {
    Some(match format.replace('-', "").as_str() {
        "bsonobjectid" => "0123456789abcdef01234567",
        "byte" => "c2FtcGxlcw==",
        "cidr" => "192.0.2.0/24",
        "creditcard" => "4242424242424242",
        "date" => "2030-01-31",
        "datetime" => "2030-01-31T12:00:00Z",
        "duration" => "1h30m",
        "email" => "someone@example.com",
        "hexcolor" => "#00ff00",
        "hostname" => "www.example.com",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "isbn" | "isbn10" => "1111111111",
        "isbn13" => "9781111111113",
        "mac" => "00:00:5e:00:53:01",
        "rgbcolor" => "rgb(0,255,0)",
        "ssn" => "000-12-3456",
        "uri" => "https://example.com/a?b=c",
        "uuid" | "uuid4" => "01234567-89ab-4def-8123-456789abcdef",
        "uuid3" => "01234567-89ab-3def-8123-456789abcdef",
        "uuid5" => "01234567-89ab-5def-8123-456789abcdef",
        _ => return None,
    })
}

/// Appends a text that the pattern matches. A repetition runs at most `extra` times over its
/// minimum.
fn sample(rng: &mut Rng, pattern: &Hir, extra: u32, text: &mut String) {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let members = |wanted: fn(&char) -> bool| -> Vec<char> {
                class
                    .iter()
                    .flat_map(|range| range.start()..=range.end().min('~'))
                    .filter(wanted)
                    .collect()
            };
            let mut plain = rng.choice(members(|c| c.is_ascii_lowercase() || c.is_ascii_digit()));
            if plain.is_some() && rng.u8(..8) == 0 {
                plain = None;
            }
            let any = rng.choice(members(char::is_ascii_graphic));
            text.extend(
                plain
                    .or(any)
                    .or(class.ranges().last().map(|range| range.start())),
            );
        }
        HirKind::Repetition(repetition) => {
            let most = repetition
                .max
                .unwrap_or(u32::MAX)
                .min(repetition.min + extra);
            for _ in 0..rng.u32(repetition.min..=most) {
                sample(rng, &repetition.sub, extra.min(3), text);
            }
        }
        HirKind::Capture(capture) => sample(rng, &capture.sub, extra, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| sample(rng, part, extra, text)),
        HirKind::Alternation(parts) => {
            if let Some(part) = rng.choice(parts) {
                sample(rng, part, extra, text);
            }
        }
    }
}
