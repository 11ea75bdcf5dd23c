//! Boolean CEL expressions, with constants folded so that what a schema rules out leaves no trace.

use std::fmt;
use std::ops::{BitAnd, BitOr, Not};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::readiness) enum Binding {
    Or,
    And,
    Comparison,
    Operand,
}

/// `&`, `|` and `!` stand for CEL's `&&`, `||` and `!`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::readiness) enum Term {
    Constant(bool),
    Text(String, Binding),
}

pub(in crate::readiness) const TRUE: Term = Term::Constant(true);
pub(in crate::readiness) const FALSE: Term = Term::Constant(false);

impl Term {
    pub(in crate::readiness) fn operand(text: String) -> Self {
        Self::Text(text, Binding::Operand)
    }

    pub(super) fn comparison(text: String) -> Self {
        Self::Text(text, Binding::Comparison)
    }

    pub(in crate::readiness) fn all(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().fold(TRUE, BitAnd::bitand)
    }

    pub(super) fn any(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().fold(FALSE, BitOr::bitor)
    }

    fn within(self, outer: Binding) -> String {
        match self {
            Self::Text(text, binding) if binding < outer => format!("({text})"),
            Self::Text(text, _) => text,
            Self::Constant(value) => value.to_string(),
        }
    }

    fn join(self, other: Self, binding: Binding, operator: &str, decisive: bool) -> Self {
        match (self, other) {
            (Self::Constant(value), _) | (_, Self::Constant(value)) if value == decisive => {
                Self::Constant(decisive)
            }
            (Self::Constant(_), term) | (term, Self::Constant(_)) => term,
            (left, right) => Self::Text(
                left.within(binding) + operator + &right.within(binding),
                binding,
            ),
        }
    }
}

impl BitAnd for Term {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.join(other, Binding::And, " && ", false)
    }
}

impl BitOr for Term {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.join(other, Binding::Or, " || ", true)
    }
}

impl Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(!value),
            Self::Text(text, Binding::Operand) if text.starts_with('!') => {
                Self::operand(text[1..].to_owned())
            }
            term => Self::operand(format!("!{}", term.within(Binding::Operand))),
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) => value.fmt(f),
            Self::Text(text, _) => f.write_str(text),
        }
    }
}

/// A double-quoted literal. CEL reads each of JSON's escapes.
pub(in crate::readiness) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub(super) fn list<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    format!(
        "[{}]",
        texts.into_iter().map(quote).collect::<Vec<_>>().join(", ")
    )
}

/// Whether CEL takes the name as it is, as a variable or a field.
pub(in crate::readiness) fn is_identifier(name: &str) -> bool {
    const RESERVED: &str = "true false null in as break const continue else for function if import let loop package \
                            namespace return var void while";
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.contains("__")
        && !RESERVED.split(' ').any(|word| word == name)
}
