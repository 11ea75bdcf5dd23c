//! Lists of conditions in a CEL expression.

use super::{Field, Term};

/// A type may be listed twice, so what is asked of it is asked of each.
pub(crate) struct Conditions<'a>(Field<'a>);

impl<'a> Conditions<'a> {
    pub(crate) fn of(holder: &Field<'a>) -> Self {
        Self(holder.at("conditions"))
    }

    pub(crate) fn any(&self, test: impl FnOnce(&Field<'a>) -> Term) -> Term {
        self.0.any("c", test)
    }

    pub(crate) fn all(&self, test: impl FnOnce(&Field<'a>) -> Term) -> Term {
        self.0.all("c", test)
    }

    pub(crate) fn lists(&self, name: &str) -> Term {
        self.any(|condition| condition.at("type").is(name))
    }

    pub(crate) fn if_listed(&self, names: &[&str], test: impl FnOnce(&Field<'a>) -> Term) -> Term {
        self.all(|condition| !condition.at("type").is_one_of(names) | test(condition))
    }

    pub(crate) fn require(&self, name: &str, test: impl FnOnce(&Field<'a>) -> Term) -> Term {
        self.lists(name) & self.if_listed(&[name], test)
    }
}

pub(crate) fn is_true(condition: &Field<'_>) -> Term {
    condition.at("status").is("True")
}

pub(crate) fn is_false(condition: &Field<'_>) -> Term {
    condition.at("status").is("False")
}

pub(crate) fn is_fresh(condition: &Field<'_>) -> Term {
    condition.at("observedGeneration").is_current()
}

pub(crate) fn is_fresh_and_true(condition: &Field<'_>) -> Term {
    is_true(condition) & is_fresh(condition)
}
