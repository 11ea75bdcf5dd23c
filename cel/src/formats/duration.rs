//! Durations, in nanoseconds.

use super::{split_before, split_digits, split_sign};

pub(crate) const SECOND: i64 = 1_000_000_000;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;

/// Go's syntax, such as `-1h30.5m`, which `duration()` takes.
pub(crate) fn parse_go(text: &str) -> Option<i64> {
    let (negative, mut rest) = split_sign(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total = 0_i128;
    loop {
        let (whole, after) = split_digits(rest);
        let (fraction, after) = after.strip_prefix('.').map_or(("", after), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let (unit, after) = split_before(after, |c| c == '.' || c.is_ascii_digit());
        let unit = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            _ => return None,
        };
        let whole: u64 = if whole.is_empty() {
            0
        } else {
            whole.parse().ok()?
        };
        let fraction = &fraction[..fraction.len().min(18)];
        let part = fraction.parse::<u64>().unwrap_or(0) as f64
            * (unit as f64 / 10_u64.pow(fraction.len() as u32) as f64);
        total = total.checked_add(i128::from(whole) * i128::from(unit) + part as i128)?;
        rest = after;
        if rest.is_empty() {
            return (if negative { -total } else { total }).try_into().ok();
        }
    }
}

/// Each unit's exact spellings, the start of its long name, and its length.
const UNITS: [(&[&str], &str, i64); 8] = [
    (&["ns"], "nano", 1),
    (&["us", "\u{b5}s"], "micro", 1_000),
    (&["ms"], "milli", 1_000_000),
    (&["s"], "sec", SECOND),
    (&["m"], "min", MINUTE),
    (&["h", "hr"], "hour", HOUR),
    (&["d"], "day", 24 * HOUR),
    (&["w", "wk"], "week", 7 * 24 * HOUR),
];

/// `format: duration`: Go's syntax, or else the sum of every number and unit found anywhere in the
/// text.
pub(crate) fn parse_field(text: &str) -> Option<i64> {
    if let Some(duration) = parse_go(text) {
        return Some(duration);
    }
    let (mut total, mut rest) = (None, text);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (number, after) = split_digits(&rest[start..]);
        let after = after.trim_start_matches(|c: char| c.is_ascii_whitespace());
        rest = after.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '\u{b5}');
        let word = after[..after.len() - rest.len()].to_ascii_lowercase();
        if word.is_empty() {
            continue;
        }
        let number: i64 = number.parse().ok()?;
        for (short, long, unit) in UNITS {
            if short.contains(&&*word) || word.starts_with(long) {
                total = Some(number.wrapping_mul(unit).wrapping_add(total.unwrap_or(0)));
            }
        }
    }
    total
}

pub(crate) fn seconds(nanoseconds: i64) -> f64 {
    (nanoseconds / SECOND) as f64 + (nanoseconds % SECOND) as f64 / 1e9
}

/// As Go prints it, such as `1h30m0s` or `1.5ms`.
pub(crate) fn go_text(nanoseconds: i64) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let size = nanoseconds.unsigned_abs();
    let (hours, minutes) = (size / HOUR as u64, size / MINUTE as u64 % 60);
    let seconds = decimal(size % MINUTE as u64, 9);
    match size {
        0 => "0s".to_owned(),
        1..1_000 => format!("{sign}{size}ns"),
        1_000..1_000_000 => format!("{sign}{}\u{b5}s", decimal(size, 3)),
        1_000_000..1_000_000_000 => format!("{sign}{}ms", decimal(size, 6)),
        1_000_000_000..60_000_000_000 => format!("{sign}{seconds}s"),
        60_000_000_000..3_600_000_000_000 => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{hours}h{minutes}m{seconds}s"),
    }
}

/// A number with its last digits behind the point, less trailing zeros.
pub(super) fn decimal(number: u64, places: usize) -> String {
    let unit = 10_u64.pow(places as u32);
    format!("{}.{:0places$}", number / unit, number % unit)
        .trim_end_matches('0')
        .trim_end_matches('.')
        .to_owned()
}
