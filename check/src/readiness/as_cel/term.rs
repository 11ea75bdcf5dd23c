//! Boolean CEL expressions, with constants folded so that what a schema rules out leaves no trace.

use std::ops::{BitAnd, BitOr, Not};

use crdsmith_cel_writer::Source;

/// `&`, `|` and `!` stand for CEL's `&&`, `||` and `!`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Constant(bool),
    Holds(Source),
    Negated(Source),
}

pub(crate) const TRUE: Term = Term::Constant(true);
pub(crate) const FALSE: Term = Term::Constant(false);

impl Term {
    pub(crate) fn compare(left: &Source, operator: &str, right: &Source) -> Self {
        Self::Holds(left.binary(operator, right))
    }

    /// Whether `value` has the type of `example`, which is a literal such as `[]`.
    pub(crate) fn has_type_of(value: &Source, example: &str) -> Self {
        let example = Source::call("type", [Source::name(example)]);
        Self::compare(&Source::call("type", [value.clone()]), "==", &example)
    }

    pub(crate) fn matches(text: &Source, pattern: &str) -> Self {
        Self::Holds(text.method("matches", [Source::string(pattern)]))
    }

    pub(crate) fn all(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().fold(TRUE, BitAnd::bitand)
    }

    pub(crate) fn any(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().fold(FALSE, BitOr::bitor)
    }

    /// Whether this holds for each item of `list`, which it sees as `variable`.
    pub(crate) fn for_all(self, variable: &Source, list: &Source) -> Self {
        if self == TRUE {
            return TRUE;
        }
        Self::Holds(list.method("all", [variable.clone(), self.source()]))
    }

    /// As [`Self::for_all`], for at least one item.
    pub(crate) fn for_any(self, variable: &Source, list: &Source) -> Self {
        if self == FALSE {
            return FALSE;
        }
        Self::Holds(list.method("exists", [variable.clone(), self.source()]))
    }

    pub(crate) fn source(self) -> Source {
        match self {
            Self::Constant(value) => Source::literal(&value.into()),
            Self::Holds(source) => source,
            Self::Negated(source) => source.unary("!"),
        }
    }
}

impl BitAnd for Term {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        match (self, other) {
            (FALSE, _) | (_, FALSE) => FALSE,
            (TRUE, term) | (term, TRUE) => term,
            (left, right) => Self::compare(&left.source(), "&&", &right.source()),
        }
    }
}

impl BitOr for Term {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        match (self, other) {
            (TRUE, _) | (_, TRUE) => TRUE,
            (FALSE, term) | (term, FALSE) => term,
            (left, right) => Self::compare(&left.source(), "||", &right.source()),
        }
    }
}

impl Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(!value),
            Self::Holds(source) => Self::Negated(source),
            Self::Negated(source) => Self::Holds(source),
        }
    }
}

pub(crate) fn list(texts: &[&str]) -> Source {
    Source::literal(&texts.into())
}

pub(crate) fn integer(value: i64) -> Source {
    Source::literal(&value.into())
}
