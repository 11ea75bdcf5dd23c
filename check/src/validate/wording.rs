//! The pieces that messages are made of.

use std::borrow::Cow;

use crdsmith_schema_model::Type;
use crdsmith_schema_model::spelling::nearest;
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

/// The type that a schema asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Type(Type),
    IntOrString,
    Quantity,
}

impl Wanted {
    pub(super) const STRING: Self = Self::Type(Type::String);

    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Type(Type::Boolean) => "a boolean",
            Self::Type(Type::Integer) => "an integer",
            Self::Type(Type::Number) => "a number",
            Self::Type(Type::String) => "a string",
            Self::Type(Type::Array) => "a list",
            Self::Type(Type::Object) => "a mapping",
            Self::IntOrString => "an integer or a string",
            Self::Quantity => "a quantity",
        }
    }

    /// How to mend a value of another type.
    pub(super) fn help(self, value: &Value, show_values: bool) -> Option<&'static str> {
        match (self, value) {
            (Self::STRING | Self::IntOrString, Value::Bool(_)) => {
                Some("put it in quotes: YAML also reads y, n, yes, no, on and off as booleans")
            }
            (Self::STRING | Self::IntOrString, Value::Number(_)) => Some("put it in quotes"),
            (Self::Type(Type::Array), value) if !value.is_null() => {
                Some("start each item with `- `")
            }
            (Self::Type(wanted), Value::String(text)) if show_values && reads_as(text, wanted) => {
                Some("remove the quotes")
            }
            _ => None,
        }
    }
}

fn reads_as(text: &str, wanted: Type) -> bool {
    match wanted {
        Type::Boolean => text.to_ascii_lowercase().parse::<bool>().is_ok(),
        Type::Integer => text.parse::<i64>().is_ok(),
        Type::Number => text.parse().is_ok_and(f64::is_finite),
        _ => false,
    }
}

pub(super) fn clip(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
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

pub(super) fn gate_warning(gate: &str) -> String {
    format!("is dropped, unless the feature gate {gate} is turned on")
}

pub(super) fn did_you_mean<'a>(
    written: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(written, known).map(|meant| format!("did you mean `{meant}`?"))
}
