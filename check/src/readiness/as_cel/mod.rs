//! Writes an evaluator as one CEL expression for kro's `readyWhen`.
//!
//! Each function here mirrors one that gives verdicts, and says only when that one is ready. An evaluation error means
//! "wait" to kro, so it is as safe as false.

mod contracts;
mod field;
mod gateway;
mod inferred;
mod term;
mod words;

use crdsmith_schema::{Error, Kind, Version};

pub(super) use self::field::Field;
use self::term::TRUE;
pub(super) use self::term::{Term, is_identifier};
use super::Evaluator;
use super::check::Check;
use super::contracts::Contract;
use super::evaluator::Clause;

pub(super) fn write(
    evaluator: &Evaluator,
    variable: &str,
    schema: Option<(&Kind, &Version)>,
) -> Result<String, Error> {
    if !is_identifier(variable) {
        return Err(not_a_variable(variable));
    }
    if evaluator.timeout.is_some() {
        let error =
            Error::new("CEL cannot say a readiness timeout, since an expression reads no clock");
        return Err(error.with_remedy("remove the timeout from the evaluator"));
    }
    let object = Field::root(variable, schema);
    let mut ready = Term::operand(format!("!has({variable}.metadata.deletionTimestamp)"));
    for clause in &evaluator.clauses {
        ready = ready & clause_term(clause, &object)?;
    }
    match ready {
        Term::Constant(_) => Err(Error::new(
            "CEL cannot say when it is ready: the schema has no field that would show it",
        )
        .with_remedy("give the kind a readiness rule, or turn its readiness check off")),
        ready => Ok(ready.to_string()),
    }
}

pub(super) fn not_a_variable(name: &str) -> Error {
    Error::new(format!("`{name}` cannot name a CEL variable"))
        .with_remedy("use letters and digits, and no word that CEL reserves")
}

fn clause_term(clause: &Clause, object: &Field<'_>) -> Result<Term, Error> {
    let controller = clause.controller_name.as_deref();
    Ok(match &clause.check {
        Check::Detect => match object
            .schema
            .and_then(|(kind, _)| Contract::of(&kind.group, &kind.name))
        {
            Some(contract) => contracts::ready(contract, object, controller),
            None => {
                return Err(Error::new("CEL cannot choose an evaluator anew for each object")
                    .with_remedy("use `Evaluator::for_kind` or `Evaluator::for_object` instead of the default"));
            }
        },
        Check::Off => TRUE,
        Check::Unreadable(cause) => return Err(Error::new(cause.as_str())),
        Check::Contract(contract) => contracts::ready(*contract, object, controller),
        Check::Inferred(signals) => inferred::ready(signals, object, controller),
        Check::Rules(rules) => rules.to_cel(object)?,
        Check::ReadyWhen(expressions) => expressions.to_cel(object)?,
        Check::HelmRevision(revision) => contracts::helm_revision(object, *revision),
        Check::ChartVersion(version) => contracts::chart_version(object, version),
        Check::TestSuccess => Conditions::of(&object.at("status")).require("TestSuccess", is_true),
    })
}

/// A list of conditions. A type may be listed twice, so what is asked of it is asked of each.
struct Conditions<'a>(Field<'a>);

impl<'a> Conditions<'a> {
    fn of(holder: &Field<'a>) -> Self {
        Self(holder.at("conditions"))
    }

    fn any(&self, test: impl FnOnce(&Field<'a>) -> Term) -> Term {
        self.0.any("c", test)
    }

    fn all(&self, test: impl FnOnce(&Field<'a>) -> Term) -> Term {
        self.0.all("c", test)
    }

    fn lists(&self, name: &str) -> Term {
        self.any(|condition| condition.at("type").is(name))
    }

    fn if_listed(&self, names: &[&str], test: impl FnOnce(&Field<'a>) -> Term) -> Term {
        self.all(|condition| {
            !condition.at("type").is_one_of(names.iter().copied()) | test(condition)
        })
    }

    fn require(&self, name: &str, test: impl FnOnce(&Field<'a>) -> Term) -> Term {
        self.lists(name) & self.if_listed(&[name], test)
    }

    fn never_true(&self, names: &[&str]) -> Term {
        self.if_listed(names, |condition| !is_true(condition))
    }

    /// A stale condition does not count.
    fn never_false(&self, names: &[&str]) -> Term {
        self.if_listed(names, |condition| {
            !(is_false(condition) & is_fresh(condition))
        })
    }
}

fn is_true(condition: &Field<'_>) -> Term {
    condition.at("status").is("True")
}

fn is_false(condition: &Field<'_>) -> Term {
    condition.at("status").is("False")
}

fn is_fresh(condition: &Field<'_>) -> Term {
    condition.at("observedGeneration").is_current()
}

fn is_fresh_and_true(condition: &Field<'_>) -> Term {
    is_true(condition) & is_fresh(condition)
}
