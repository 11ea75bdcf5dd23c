//! Numbers, compared as the server compares them. For a whole number it first cuts the limit to a
//! whole number.

use std::cmp::Ordering;

use crdsmith_schema::Schema;
use serde_json::{Number, Value};

use super::{Cause, Findings, Location};

const TWO_TO_THE_63: f64 = 9_223_372_036_854_775_808.0;
const LARGEST_EXACT_FLOAT: f64 = 9_007_199_254_740_991.0;

#[derive(Default)]
pub(super) struct NumberBounds {
    limits: [Option<Limit>; 2],
    multiple_of: Option<f64>,
    is_int32: bool,
}

struct Limit {
    value: f64,
    /// How a number on the wrong side compares: `Less` for a minimum.
    refused: Ordering,
    exclusive: bool,
}

impl NumberBounds {
    pub(super) fn of(schema: &Schema) -> Self {
        let limit = |number: &Option<Number>, refused, exclusive| {
            Some(Limit {
                value: number.as_ref()?.as_f64()?,
                refused,
                exclusive,
            })
        };
        Self {
            limits: [
                limit(&schema.minimum, Ordering::Less, schema.exclusive_minimum),
                limit(&schema.maximum, Ordering::Greater, schema.exclusive_maximum),
            ],
            multiple_of: schema.multiple_of.as_ref().and_then(Number::as_f64),
            is_int32: schema.format.as_deref() == Some("int32"),
        }
    }

    pub(super) fn check(&self, value: &Value, at: Location<'_>, findings: &mut Findings) {
        for limit in self.limits.iter().flatten() {
            limit.check(value, at, findings);
        }
        if let Some(factor) = self.multiple_of
            && !is_multiple(value, factor)
        {
            let demand = format_args!("be a multiple of {factor}");
            let finding = findings.must(Cause::Bounds, at, demand, value);
            if factor.fract() != 0.0 {
                finding.set_help(if value.is_i64() {
                    "for a whole number the server first cuts the fraction off the factor"
                } else {
                    "the server divides in floating point, which refuses some true multiples"
                });
            }
        }
        if self.is_int32 && matches!(value.as_i64().map(i32::try_from), Some(Err(_))) {
            let message = "does not fit the 32 bits of its format";
            let help = "Kubernetes 1.34 stores it, but a controller may fail to read the object";
            findings.warning(Cause::Bounds, at, message).set_help(help);
        }
    }
}

impl Limit {
    fn check(&self, value: &Value, at: Location<'_>, findings: &mut Findings) {
        let order = match value.as_i64() {
            Some(whole) => Some(whole.cmp(&truncate(self.value))),
            None => value.as_f64().partial_cmp(&Some(self.value)),
        };
        let words = match (order, self.refused) {
            (Some(Ordering::Less | Ordering::Equal), Ordering::Less) if self.exclusive => {
                "greater than"
            }
            (Some(Ordering::Greater | Ordering::Equal), Ordering::Greater) if self.exclusive => {
                "less than"
            }
            (Some(Ordering::Less), Ordering::Less) => "at least",
            (Some(Ordering::Greater), Ordering::Greater) => "at most",
            _ => return,
        };
        let demand = if value.is_i64() {
            format!("be {words} {}", truncate(self.value))
        } else {
            format!("be {words} {}", self.value)
        };
        findings.must(Cause::Bounds, at, demand, value);
    }
}

fn is_multiple(value: &Value, factor: f64) -> bool {
    if let Some(whole) = value.as_i64() {
        return truncate(factor) > 0 && whole % truncate(factor) == 0;
    }
    let float = value.as_f64().unwrap_or_default();
    let quotient = if factor < 1.0 {
        1.0 / factor * float
    } else {
        float / factor
    };
    factor > 0.0 && is_nearly_whole(quotient)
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
    if let Some(whole) = number.as_i64() {
        return Some(whole);
    }
    let float = number.as_f64()?;
    (float.fract() == 0.0 && float.abs() < TWO_TO_THE_63).then_some(float as i64)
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
            let letter = u32::try_from(code).ok().and_then(char::from_u32);
            choice
                .chars()
                .eq([letter.unwrap_or(char::REPLACEMENT_CHARACTER)])
        }),
        _ => value == choice,
    }
}
