//! Numbers, compared as the server compares them. For a whole number it first cuts the limit to a whole number.

use crdsmith_schema::Schema;
use serde_json::{Number, Value};

use super::findings::Findings;
use super::place::Place;
use super::report::Cause;

const TWO_TO_THE_63: f64 = 9_223_372_036_854_775_808.0;
const LARGEST_EXACT_FLOAT: f64 = 9_007_199_254_740_991.0;

#[derive(Default)]
pub(super) struct NumberBounds {
    minimum: Option<Limit>,
    maximum: Option<Limit>,
    multiple_of: Option<f64>,
    is_int32: bool,
}

#[derive(Clone, Copy)]
struct Limit {
    value: f64,
    exclusive: bool,
}

impl NumberBounds {
    pub(super) fn of(schema: &Schema) -> Self {
        let limit = |number: &Option<Number>, exclusive| {
            Some(Limit {
                value: number.as_ref()?.as_f64()?,
                exclusive,
            })
        };
        Self {
            minimum: limit(&schema.minimum, schema.exclusive_minimum),
            maximum: limit(&schema.maximum, schema.exclusive_maximum),
            multiple_of: schema.multiple_of.as_ref().and_then(Number::as_f64),
            is_int32: schema.format.as_deref() == Some("int32"),
        }
    }

    pub(super) fn check(&self, value: &Value, at: Place<'_>, findings: &mut Findings) {
        let (whole, float) = (value.as_i64(), value.as_f64().unwrap_or_default());
        let sides = [
            (self.minimum, -1, "at least", "greater than"),
            (self.maximum, 1, "at most", "less than"),
        ];
        for (limit, beyond, inclusive_words, exclusive_words) in sides {
            let Some(Limit {
                value: limit,
                exclusive,
            }) = limit
            else {
                continue;
            };
            let order = whole.map_or_else(
                || float.partial_cmp(&limit),
                |whole| Some(whole.cmp(&truncate(limit))),
            );
            if order.is_some_and(|order| order as i8 == beyond || (exclusive && order.is_eq())) {
                let words = if exclusive {
                    exclusive_words
                } else {
                    inclusive_words
                };
                let limit =
                    whole.map_or_else(|| limit.to_string(), |_| truncate(limit).to_string());
                findings.must(Cause::Bounds, at, format_args!("be {words} {limit}"), value);
            }
        }
        if let Some(factor) = self.multiple_of {
            let divides = match whole {
                Some(whole) => truncate(factor) > 0 && whole % truncate(factor) == 0,
                None => {
                    factor > 0.0
                        && is_nearly_whole(if factor < 1.0 {
                            1.0 / factor * float
                        } else {
                            float / factor
                        })
                }
            };
            if !divides {
                let help = (factor.fract() != 0.0).then(|| match whole {
                    Some(_) => {
                        "for a whole number the server first cuts the fraction off the factor"
                            .to_owned()
                    }
                    None => {
                        "the server divides in floating point, which refuses some true multiples"
                            .to_owned()
                    }
                });
                findings
                    .must(
                        Cause::Bounds,
                        at,
                        format_args!("be a multiple of {factor}"),
                        value,
                    )
                    .maybe_help(help);
            }
        }
        if self.is_int32 && whole.is_some_and(|whole| i32::try_from(whole).is_err()) {
            let help = "Kubernetes 1.34 stores it, but a controller may fail to read the object";
            findings
                .warning(Cause::Bounds, at, "does not fit the 32 bits of its format")
                .help(help);
        }
    }
}

/// Go's conversion on amd64, where all that is out of range becomes the least integer.
fn truncate(float: f64) -> i64 {
    if float < TWO_TO_THE_63 {
        float as i64
    } else {
        i64::MIN
    }
}

/// The server allows a positive number to lie a little above a whole one, but never below.
pub(super) fn is_nearly_whole(float: f64) -> bool {
    let whole = float.trunc();
    float.abs() <= LARGEST_EXACT_FLOAT
        && (float == whole || (whole > 0.0 && (float - whole) / (float + whole) < 1e-9))
}

/// The number as an integer, if kubectl would send it as one.
pub(super) fn as_whole(number: &Number) -> Option<i64> {
    let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() < TWO_TO_THE_63;
    number
        .as_i64()
        .or_else(|| number.as_f64().filter(is_whole).map(|float| float as i64))
}

/// The server converts a value to the type of each choice before it compares them.
pub(super) fn is_choice(value: &Value, choice: &Value) -> bool {
    match (value, choice) {
        (Value::Null, _) => false,
        (Value::Number(number), Value::Number(choice)) => match choice.as_i64() {
            Some(choice) => number.as_i64().or(number.as_f64().map(truncate)) == Some(choice),
            None => number.as_f64() == choice.as_f64(),
        },
        (Value::Number(number), Value::String(choice)) => number.as_i64().is_some_and(|code| {
            let letter = u32::try_from(code)
                .ok()
                .and_then(char::from_u32)
                .unwrap_or(char::REPLACEMENT_CHARACTER);
            choice.chars().eq([letter])
        }),
        _ => value == choice,
    }
}
