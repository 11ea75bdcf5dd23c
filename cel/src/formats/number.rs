//! Doubles as Go reads and prints them.

use super::split_sign;

pub(crate) fn parse_double(text: &str) -> Option<f64> {
    let (negative, unsigned) = split_sign(text);
    if let Some(("0x" | "0X", digits)) = unsigned.split_at_checked(2) {
        let digits = digits.strip_prefix('_').unwrap_or(digits);
        let value = parse_hexadecimal(&without_separators(digits, 16)?)?;
        return Some(if negative { -value } else { value });
    }
    let value: f64 = without_separators(text, 10)?.parse().ok()?;
    let overflowed = value.is_infinite() && !unsigned.starts_with(['i', 'I']);
    (!overflowed && (!value.is_nan() || unsigned == text)).then_some(value)
}

/// An underscore may stand between two digits.
fn without_separators(text: &str, radix: u32) -> Option<String> {
    let is_digit = |c: char| c.is_digit(radix);
    for (at, _) in text.match_indices('_') {
        if !text[..at].ends_with(is_digit) || !text[at + 1..].starts_with(is_digit) {
            return None;
        }
    }
    Some(text.replace('_', ""))
}

fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if mantissa.contains('+') {
        return None;
    }
    let digits = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
    Some(digits as f64 * exponent.exp2()).filter(|value| value.is_finite())
}

/// Go's `%g`: the fewest digits, with an exponent from a million up and below 0.0001.
pub(crate) fn shortest(value: f64) -> String {
    match value.abs() {
        f64::INFINITY => if value < 0.0 { "-Inf" } else { "+Inf" }.to_owned(),
        size if size >= 1e6 || size > 0.0 && size < 1e-4 => {
            with_padded_exponent(&format!("{value:e}"))
        }
        _ => value.to_string(),
    }
}

/// Rewrites Rust's `1.5e6` with a sign and at least two digits in the exponent.
pub(crate) fn with_padded_exponent(scientific: &str) -> String {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    let (negative, digits) = split_sign(exponent);
    let sign = if negative { '-' } else { '+' };
    format!("{mantissa}e{sign}{digits:0>2}")
}
