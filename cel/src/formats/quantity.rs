//! Resource quantities.

use std::cmp::Ordering;
use std::fmt;

use super::{split_digits, split_sign};

/// A resource quantity, such as `500m` or `2Gi`. Equal amounts are equal, and print alike.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    /// The amount is `digits` × 10 ^ `exponent`, kept to 36 significant digits.
    digits: i128,
    exponent: i64,
    /// Whether the server would hold it in an int64 and not in a big decimal. Only such a one can
    /// be an integer.
    compact: bool,
}

const NANO: i64 = -9;
const PRECISION: usize = 36;

impl Quantity {
    pub(crate) fn from_int(value: i64) -> Self {
        Self {
            digits: value.into(),
            exponent: 0,
            compact: true,
        }
    }

    /// Reads it as the API server does.
    pub fn parse(text: &str) -> Option<Self> {
        if text.is_empty() {
            return None;
        }
        let (negative, rest) = split_sign(text);
        let (whole, rest) = split_digits(rest);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (power_of_ten, bits) = scale(suffix)?;
        let significant = whole.trim_start_matches('0');
        let width = (significant.len().max(1) + fraction.len()) as i64;
        let exponent = power_of_ten - fraction.len() as i64;
        let compact = match bits {
            0 => width <= 18 && exponent >= NANO,
            _ => fraction.is_empty() && width + bits * 3 / 10 <= 14,
        };
        if !compact && whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let mut quantity =
            Self::from_digits(&[significant, fraction].concat(), bits, exponent, compact);
        if !compact && quantity.digits != 0 {
            quantity = quantity.rescaled(NANO);
            if bits > 0 && quantity.order(Self::from_int(i64::MAX)).is_gt() {
                quantity = Self::from_int(i64::MAX);
                quantity.compact = false;
            }
        }
        if negative {
            quantity = quantity.negated();
        }
        Some(quantity)
    }

    /// Decimal digits times 2 ^ `bits`, rounded up to our precision.
    fn from_digits(decimal: &str, bits: i64, exponent: i64, compact: bool) -> Self {
        // Nearly all amounts are so short that nothing is rounded.
        if decimal.len() <= 15
            && let Ok(digits) = decimal.parse::<i64>()
        {
            let digits = i128::from(digits) << bits;
            return Self {
                digits,
                exponent,
                compact,
            };
        }
        let (mut product, mut carry) = (Vec::new(), 0_i128);
        let mut digits = decimal.trim_start_matches('0').bytes().rev();
        while digits.len() > 0 || carry > 0 {
            carry += i128::from(digits.next().unwrap_or(b'0') - b'0') << bits;
            product.push((carry % 10) as u8);
            carry /= 10;
        }
        let (dropped, kept) = product.split_at(product.len().saturating_sub(PRECISION));
        let kept = kept
            .iter()
            .rfold(0, |number, &digit| number * 10 + i128::from(digit));
        let digits = kept + i128::from(dropped.iter().any(|&digit| digit != 0));
        Self {
            digits,
            exponent: exponent + dropped.len() as i64,
            compact,
        }
    }

    /// At this exponent, or as near as precision allows. Rounds away from zero.
    fn rescaled(mut self, exponent: i64) -> Self {
        if self.digits == 0 {
            return Self { exponent, ..self };
        }
        while self.exponent > exponent && self.digits.abs() < 10_i128.pow(PRECISION as u32) {
            self.digits *= 10;
            self.exponent -= 1;
        }
        if self.exponent < exponent {
            let divisor = 10_u128.pow((exponent - self.exponent).min(38) as u32);
            self.digits =
                self.digits.unsigned_abs().div_ceil(divisor) as i128 * self.digits.signum();
            self.exponent = exponent;
        }
        self
    }

    pub(crate) fn negated(self) -> Self {
        Self {
            digits: -self.digits,
            ..self
        }
    }

    /// In thousandths, rounded away from zero, as the server stores a resource.
    pub fn millis(self) -> i128 {
        self.rescaled(-3).digits
    }

    /// -1, 0 or 1.
    pub fn sign(self) -> i64 {
        self.digits.signum() as i64
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        let compact = self.compact && other.compact;
        match (self.digits, other.digits) {
            (_, 0) if compact => return self,
            (0, _) if compact => return other,
            _ => {}
        }
        let finest = self.exponent.min(other.exponent);
        let (ours, theirs) = (self.rescaled(finest), other.rescaled(finest));
        let exponent = ours.exponent.max(theirs.exponent);
        let a = self.rescaled(exponent).digits;
        let b = other.rescaled(exponent).digits;
        let fits = |digits| i64::try_from(digits).is_ok();
        let compact = compact && fits(a) && fits(b) && fits(a + b);
        let sum = Self {
            digits: a + b,
            exponent,
            compact,
        };
        if sum.digits.abs() < 10_i128.pow(PRECISION as u32 + 1) {
            sum
        } else {
            sum.rescaled(exponent + 1)
        }
    }

    pub(crate) fn order(self, other: Self) -> Ordering {
        self.plus(other.negated()).digits.cmp(&0)
    }

    pub(crate) fn as_integer(self) -> Option<i64> {
        if !self.compact {
            return None;
        }
        let exponent = u32::try_from(self.exponent).ok()?;
        if self.digits == 0 {
            return Some(0);
        }
        let value = self.digits.checked_mul(10_i128.checked_pow(exponent)?)?;
        value.try_into().ok()
    }

    /// Multiplies as Go does, so that `100m` rounds the same way.
    pub(crate) fn as_float(self) -> f64 {
        let power = |exponent: i64| format!("1e{exponent}").parse().unwrap_or(f64::INFINITY);
        let coarse = power(self.exponent / 32 * 32);
        let fine = power(self.exponent.abs() % 32);
        match self.exponent {
            ..0 => self.digits as f64 * (coarse / fine),
            0.. => self.digits as f64 * (coarse * fine),
        }
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.order(*other).is_eq()
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.order(*other))
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            mut digits,
            mut exponent,
            ..
        } = self.rescaled(NANO);
        while digits % 1000 == 0 && exponent < 0 {
            (digits, exponent) = (digits / 1000, exponent + 3);
        }
        match exponent {
            0 => write!(f, "{digits}"),
            -3 => write!(f, "{digits}m"),
            _ => write!(f, "{digits}e{exponent}"),
        }
    }
}

/// The powers of ten and of two that a suffix stands for.
fn scale(suffix: &str) -> Option<(i64, i64)> {
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    if let Some(at) = DECIMAL.iter().position(|known| *known == suffix) {
        return Some((NANO + 3 * at as i64, 0));
    }
    if let Some(at) = BINARY.iter().position(|known| *known == suffix) {
        return Some((0, 10 * (at as i64 + 1)));
    }
    let exponent: i64 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
    Some(((exponent as i32).into(), 0))
}
