//! Doubles as Go reads and prints them.

use super::split_sign;

pub(crate) fn parse_double(text: &str) -> Option<f64> {
    let (negative, unsigned) = split_sign(text);
    if let Some(hexadecimal) = unsigned
        .strip_prefix("0x")
        .or_else(|| unsigned.strip_prefix("0X"))
    {
        return parse_hexadecimal(&without_separators(
            hexadecimal.strip_prefix('_').unwrap_or(hexadecimal),
            16,
        )?)
        .map(|value| if negative { -value } else { value });
    }
    let value: f64 = without_separators(text, 10)?.parse().ok()?;
    let overflowed = value.is_infinite() && !unsigned.starts_with(['i', 'I']);
    (!overflowed && (!value.is_nan() || unsigned == text)).then_some(value)
}

/// An underscore may stand between two digits.
fn without_separators(text: &str, radix: u32) -> Option<String> {
    let is_digit = |c: char| c.is_digit(radix);
    let between_digits =
        |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    text.match_indices('_')
        .all(between_digits)
        .then(|| text.replace('_', ""))
}

fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&[whole, fraction].concat(), 16)
        .ok()
        .filter(|_| !mantissa.contains('+'))?;
    let exponent = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
    Some(digits as f64 * exponent.exp2()).filter(|value| value.is_finite())
}

/// Go's `%g`: the fewest digits, with an exponent from a million up and below 0.0001.
pub(crate) fn shortest(value: f64) -> String {
    match value.abs() {
        f64::INFINITY => if value < 0.0 { "-Inf" } else { "+Inf" }.to_owned(),
        size if size >= 1e6 || size > 0.0 && size < 1e-4 => {
            with_padded_exponent(&format!("{value:e}"), "e")
        }
        _ => value.to_string(),
    }
}

/// Rewrites Rust's `1.5e6` with a sign and at least two digits in the exponent.
pub(crate) fn with_padded_exponent(scientific: &str, marker: &str) -> String {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    let (negative, digits) = split_sign(exponent);
    format!(
        "{mantissa}{marker}{}{digits:0>2}",
        if negative { '-' } else { '+' }
    )
}
