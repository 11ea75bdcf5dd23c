//! Timestamps. CEL's reach the last second of 9999, a day past `jiff::Timestamp`, so they are
//! counted here.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

use super::duration::{self, SECOND};
use super::is_digits;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// The years 1 to 9999.
const RANGE: std::ops::RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timestamp {
    pub(crate) seconds: i64,
    subsecond: u32,
    /// Seconds east of UTC, as written.
    offset: i32,
}

impl Timestamp {
    pub(crate) const FIRST: Self = Self::utc(*RANGE.start());

    const fn utc(seconds: i64) -> Self {
        Self {
            seconds,
            subsecond: 0,
            offset: 0,
        }
    }

    pub(crate) fn from_seconds(seconds: i64) -> Option<Self> {
        Self::utc(seconds).in_range()
    }

    pub(crate) fn in_range(self) -> Option<Self> {
        RANGE.contains(&self.seconds).then_some(self)
    }

    pub(crate) fn nanoseconds(self) -> i128 {
        i128::from(self.seconds) * i128::from(SECOND) + i128::from(self.subsecond)
    }

    pub(crate) fn shifted(mut self, nanoseconds: i128) -> Option<Self> {
        let total = self.nanoseconds() + nanoseconds;
        self.seconds = total.div_euclid(SECOND.into()).try_into().ok()?;
        self.subsecond = total.rem_euclid(SECOND.into()) as u32;
        self.in_range()
    }

    pub(crate) fn in_zone(self, offset: i32) -> Self {
        Self { offset, ..self }
    }

    /// The wall clock in its zone.
    pub(crate) fn civil(self) -> DateTime {
        let since_epoch =
            SignedDuration::new(self.seconds + i64::from(self.offset), self.subsecond as i32);
        EPOCH.saturating_add(since_epoch)
    }
}

/// RFC 3339, with no trailing zeros in the fraction.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fraction = duration::decimal(self.subsecond.into(), 9);
        write!(f, "{:.0}{}", self.civil(), fraction.trim_start_matches('0'))?;
        if self.offset == 0 {
            return f.write_str("Z");
        }
        let sign = if self.offset < 0 { '-' } else { '+' };
        let minutes = self.offset.abs() / 60;
        write!(f, "{sign}{:02}:{:02}", minutes / 60, minutes % 60)
    }
}

/// Numbers of exactly these widths, with a separator between them.
fn numbers<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[i16; N]> {
    let mut parts = text.split(separator);
    let mut numbers = [0; N];
    for (number, width) in numbers.iter_mut().zip(widths) {
        let part = parts.next()?;
        if part.len() != width || !is_digits(part) {
            return None;
        }
        *number = part.parse().ok()?;
    }
    parts.next().is_none().then_some(numbers)
}

fn seconds_of_day([hour, minute, second]: [i16; 3]) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60)
        .then(|| i64::from(hour * 60 + minute) * 60 + i64::from(second))
}

pub(crate) fn parse_date(text: &str) -> Option<Timestamp> {
    let [year, month, day] = numbers(text, '-', [4, 2, 2])?;
    let date = Date::new(year, month as i8, day as i8).ok()?;
    Some(Timestamp::utc(date.duration_since(EPOCH.date()).as_secs()))
}

/// RFC 3339 as Go reads it: the hour may have one digit, and a comma may start the fraction.
pub(crate) fn parse_rfc3339(text: &str) -> Option<Timestamp> {
    let (date, rest) = text.split_once('T')?;
    let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-'])?);
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let clock = numbers(clock, ':', [2, 2, 2]).or_else(|| numbers(clock, ':', [1, 2, 2]))?;
    if fraction.is_empty() || !is_digits(fraction) {
        return None;
    }
    let offset = match zone.split_at(1) {
        ("Z", "") => 0,
        ("Z", _) => return None,
        (sign, rest) => {
            let [hours @ ..=24, minutes @ ..=60] = numbers(rest, ':', [2, 2])? else {
                return None;
            };
            i32::from(hours * 60 + minutes) * if sign == "-" { -60 } else { 60 }
        }
    };
    let seconds = parse_date(date)?.seconds + seconds_of_day(clock)? - i64::from(offset);
    Some(Timestamp {
        seconds,
        subsecond: format!("{fraction:0<9.9}").parse().ok()?,
        offset,
    })
}

/// A `date-time` field as a rule sees it. The server reads more than it admits, and admits some
/// that it cannot read.
pub(crate) fn parse_field(text: &str) -> Option<Timestamp> {
    match text {
        "" => Timestamp::from_seconds(0),
        _ => parse_rfc3339(text).or_else(|| parse_rfc3339(&format!("{text}Z"))),
    }
}

/// Whether the server admits a `date-time`. It ignores case and what follows a second `T`, and lets
/// any character start the fraction.
pub(super) fn is_date_time(text: &str) -> bool {
    written_fraction(text).is_some_and(|fraction| {
        let digits = fraction.strip_prefix(|c| c != '\n').unwrap_or_default();
        fraction.is_empty() || !digits.is_empty() && is_digits(digits)
    })
}

/// What stands between a valid date and clock and a valid zone.
fn written_fraction(text: &str) -> Option<&str> {
    let mut parts = text.split(['T', 't']);
    parse_date(parts.next()?)?;
    let (clock, rest) = parts.next()?.split_at_checked(8)?;
    seconds_of_day(numbers(clock, ':', [2, 2, 2])?)?;
    if let Some(fraction) = rest.strip_suffix(['Z', 'z']) {
        return Some(fraction);
    }
    let (fraction, zone) = rest.split_at_checked(rest.len().checked_sub(6)?)?;
    numbers(zone.strip_prefix(['+', '-'])?, ':', [2, 2])?;
    Some(fraction)
}
