//! `format`. Kubernetes pins cel-go's first formatter, which writes collections as literals and
//! numbers in an American locale. kro and Flux have the second, which is plainer.

use super::Arguments;
use super::conversions::text_of;
use super::strings::quote;
use crate::budget::Meter;
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::formats::number::with_padded_exponent;
use crate::value::Value;

const DEFAULT_PRECISION: u16 = 6;
const MAX_PRECISION: u16 = 1000;

pub(super) fn interpolate<'a>(args: &mut Arguments<'a, '_>) -> Result<Value<'a>> {
    let (mut rest, mut values) = (args.str(0)?, args.list(1)?.iter());
    let mut formatter = Formatter {
        pinned: args.dialect == Dialect::Kubernetes,
        meter: args.meter,
    };
    let mut text = String::new();
    while let Some((before, clause)) = rest.split_once('%') {
        text.push_str(before);
        if let Some(after) = clause.strip_prefix('%') {
            text.push('%');
            rest = after;
            continue;
        }
        let Some((precision, verb, after)) = read_clause(clause) else {
            return Err(failure("a clause is malformed"));
        };
        rest = after;
        let Some(value) = values.next().transpose()? else {
            return Err(failure("there are more clauses than arguments"));
        };
        let formatted = formatter.clause(verb, precision.into(), &value)?;
        formatter.meter.touch_bytes(formatted.len())?;
        text.push_str(&formatted);
    }
    Ok(Value::string(text + rest))
}

/// The precision and the verb that follow a `%`, and the text after them.
pub(crate) fn read_clause(clause: &str) -> Option<(u16, char, &str)> {
    let (precision, rest) = match clause.strip_prefix('.') {
        Some(rest) => {
            let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
            (digits.parse().ok()?, rest)
        }
        None => (DEFAULT_PRECISION, clause),
    };
    if precision > MAX_PRECISION {
        return None;
    }
    let mut chars = rest.chars();
    Some((precision, chars.next()?, chars.as_str()))
}

fn failure(cause: &str) -> Error {
    Error::other(format!("`format` failed: {cause}"))
}

fn unfit(value: &Value<'_>) -> Error {
    let name = value.type_name();
    failure(&format!("a clause cannot take this value of type {name}"))
}

struct Formatter<'m> {
    pinned: bool,
    meter: &'m mut Meter,
}

impl Formatter<'_> {
    fn clause(&mut self, verb: char, precision: usize, value: &Value<'_>) -> Result<String> {
        let formatted = match (verb, value) {
            ('s', _) | ('d', Value::Int(_) | Value::Uint(_)) => return self.plain(value),
            ('d', Value::Double(_)) if !self.pinned => return self.plain(value),
            ('f' | 'e', _) if self.pinned => localized(verb, precision, value),
            ('f' | 'e', _) => floating(verb, precision, value),
            ('b', Value::Bool(value)) => Some(u8::from(*value).to_string()),
            ('b' | 'o' | 'x' | 'X', Value::Int(value)) => {
                Some(in_radix(verb, *value < 0, value.unsigned_abs()))
            }
            ('b' | 'o' | 'x' | 'X', Value::Uint(value)) => Some(in_radix(verb, false, *value)),
            ('x' | 'X', Value::String(text)) => Some(hexadecimal(text.as_bytes())),
            ('x' | 'X', Value::Bytes(bytes)) => Some(hexadecimal(bytes)),
            _ => None,
        };
        match formatted {
            Some(text) if verb == 'X' => Ok(text.to_ascii_uppercase()),
            Some(text) => Ok(text),
            None => Err(unfit(value)),
        }
    }

    fn plain(&mut self, value: &Value<'_>) -> Result<String> {
        let text = match value {
            Value::List(list) => {
                let items = list.iter().map(|item| self.nested(&item?));
                format!("[{}]", items.collect::<Result<Vec<_>>>()?.join(", "))
            }
            Value::Map(map) => {
                let mut entries = Vec::new();
                for (key, value) in map.entries(self.meter)? {
                    entries.push([self.nested(&key)?, self.nested(&value?)?]);
                }
                entries.sort();
                let colon = if self.pinned { ":" } else { ": " };
                let entries: Vec<_> = entries.iter().map(|entry| entry.join(colon)).collect();
                format!("{{{}}}", entries.join(", "))
            }
            scalar => self.scalar(scalar).ok_or_else(|| unfit(value))?,
        };
        self.meter.touch_values(1)?;
        self.meter.touch_bytes(text.len())?;
        Ok(text)
    }

    fn scalar(&self, value: &Value<'_>) -> Option<String> {
        match value {
            Value::Null => Some("null".to_owned()),
            Value::Type(name) => Some((*name).to_owned()),
            Value::Double(value) if !self.pinned => {
                Some(value.to_string().replace("inf", "Infinity"))
            }
            Value::Timestamp(timestamp) if !self.pinned => Some(timestamp.in_zone(0).to_string()),
            _ => text_of(value),
        }
    }

    /// A value inside a collection.
    fn nested(&mut self, value: &Value<'_>) -> Result<String> {
        let text = self.plain(value)?;
        if !self.pinned {
            return Ok(text);
        }
        Ok(match value {
            Value::String(_) => quote(&text, is_unprintable),
            Value::Bytes(_) => format!("b{}", quote(&text, is_unprintable)),
            Value::Double(value) if value.is_finite() => format!("{value:.6}"),
            Value::Double(_) => format!("\"{text}\""),
            Value::Timestamp(_) => format!("timestamp(\"{text}\")"),
            Value::Duration(_) => format!("duration(\"{text}\")"),
            _ => text,
        })
    }
}

/// Go also escapes unassigned and private characters, and the rarer formatting ones.
fn is_unprintable(c: char) -> bool {
    c.is_control()
        || c.is_whitespace() && c != ' '
        || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}')
}

fn in_radix(verb: char, negative: bool, size: u64) -> String {
    let sign = if negative { "-" } else { "" };
    match verb {
        'b' => format!("{sign}{size:b}"),
        'o' => format!("{sign}{size:o}"),
        _ => format!("{sign}{size:x}"),
    }
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn floating(verb: char, precision: usize, value: &Value<'_>) -> Option<String> {
    let number = match *value {
        Value::Double(value) => value,
        Value::Int(value) => value as f64,
        Value::Uint(value) => value as f64,
        _ => return None,
    };
    if !number.is_finite() {
        return Some(number.to_string().replace("inf", "Infinity"));
    }
    Some(match verb {
        'f' => format!("{number:.precision$}"),
        _ => with_padded_exponent(&format!("{number:.precision$e}")),
    })
}

/// With commas between thousands, or as `1.500000×10⁰³`. In the latter cel-go takes the precision
/// for a width.
fn localized(verb: char, precision: usize, value: &Value<'_>) -> Option<String> {
    let number = match value {
        Value::Double(value) => *value,
        Value::String(word) if ["NaN", "Infinity", "-Infinity"].contains(&&**word) => {
            word.parse().ok()?
        }
        _ => return None,
    };
    let sign = if number < 0.0 { "-" } else { "" };
    let size = number.abs();
    let text = if !size.is_finite() {
        size.to_string().replace("inf", "∞")
    } else if verb == 'f' {
        let fixed = format!("{size:.precision$}");
        let (whole, fraction) = fixed.split_at(fixed.find('.').unwrap_or(fixed.len()));
        let groups = whole.as_bytes().rchunks(3).rev();
        let groups: Vec<_> = groups.map(String::from_utf8_lossy).collect();
        groups.join(",") + fraction
    } else {
        let scientific = with_padded_exponent(&format!("{size:.6e}"));
        let (mantissa, exponent) = scientific.split_once('e')?;
        let raised = exponent
            .chars()
            .filter_map(|c| "⁰¹²³⁴⁵⁶⁷⁸⁹⁻".chars().nth("0123456789-".find(c)?));
        format!("{mantissa}×10{}", raised.collect::<String>())
    };
    let width = if verb == 'e' { precision } else { 0 };
    Some(format!("{:>width$}", [sign, &text].concat()))
}
