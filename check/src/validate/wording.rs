//! The pieces that messages are made of.

use std::borrow::Cow;

use serde_json::Value;

const LONGEST_QUOTE: usize = 80;

pub(super) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.is_f64() => "a floating-point number",
        Value::Number(_) => "an integer",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a mapping",
    }
}

pub(super) fn type_help(value: &Value, wanted: &str, show_values: bool) -> Option<String> {
    let help = match value {
        Value::Bool(_) if wanted.contains("string") => {
            "put it in quotes: YAML also reads y, n, yes, no, on and off as booleans"
        }
        Value::Number(_) if wanted.contains("string") => "put it in quotes",
        Value::String(text) if show_values && reads_as(text, wanted) => "remove the quotes",
        Value::Null => return None,
        _ if wanted == "a list" => "start each item with `- `",
        _ => return None,
    };
    Some(help.to_owned())
}

fn reads_as(text: &str, wanted: &str) -> bool {
    match wanted {
        "a boolean" => text.to_ascii_lowercase().parse::<bool>().is_ok(),
        "an integer" => text.parse::<i64>().is_ok(),
        "a number" => text.parse().is_ok_and(f64::is_finite),
        _ => false,
    }
}

pub(super) fn clip(text: &str) -> Cow<'_, str> {
    match text
        .char_indices()
        .nth(LONGEST_QUOTE)
        .and_then(|(end, _)| text.get(..end))
    {
        Some(start) => format!("{start}...").into(),
        None => text.into(),
    }
}

/// A scalar as JSON. A list or mapping is only named, since it may be large.
pub(super) fn quote(value: &Value) -> String {
    match value {
        Value::String(text) => Value::from(clip(text)).to_string(),
        Value::Array(_) | Value::Object(_) => type_of(value).to_owned(),
        _ => value.to_string(),
    }
}

pub(super) fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
