//! Proves that a new demand refuses no value that the old schema accepts.
//!
//! Rules (`reader`) and keywords (`keywords`) become terms of one small language. `new_view`
//! restates the demand in terms of the value as the old schema held it. `search` then goes through
//! the cases in which the demand fails, and shows of each that the old schema excludes it. Whatever
//! it does not understand may have any outcome, so a proof can be missed but not be wrong.

mod budget;
mod conflicts;
mod facts;
mod keywords;
mod new_view;
mod reader;
mod search;
mod simplify;
mod term;
mod texts;

use std::cell::RefCell;

use crdsmith_schema::{Claim, Prover, Schema};
use serde_json::Value;

use crate::validate::{Outcome, SchemaValidator};
use budget::Budget;
use facts::{Facts, Place};
use search::Search;
use term::Term;
use texts::Texts;

/// No format that the server checks takes this.
const IN_NO_FORMAT: &str = "\u{1} ?!";

/// The steps of all searches in a diff: this many, and some more for each claim.
const RESERVE_STEPS: usize = 1_000_000;
const STEPS_PER_CLAIM: usize = 20_000;
/// What it costs to read a byte of an old rule, which each claim does anew.
const STEPS_PER_BYTE: usize = 2;

pub(super) struct CaseProver {
    texts: RefCell<Texts>,
    steps: RefCell<Budget>,
}

impl Default for CaseProver {
    fn default() -> Self {
        Self {
            texts: RefCell::default(),
            steps: RefCell::new(Budget::new(RESERVE_STEPS, STEPS_PER_CLAIM)),
        }
    }
}

impl Prover for CaseProver {
    fn proves(&self, claim: Claim<'_>) -> bool {
        if each_listed_value_meets(claim) {
            return true;
        }
        if claim.demand.format.is_some() {
            return accepts(claim.demand, &IN_NO_FORMAT.into());
        }
        // A null passes every keyword but this one.
        if claim.new.nullable && !claim.demand.enum_values.is_empty() {
            return false;
        }
        let place = Place::new(claim.old, claim.is_root);
        let mut demands = vec![keywords::term(claim.demand, place)];
        let rules = claim.demand.rules.iter();
        demands.extend(rules.map(|rule| reader::read(rule, claim.new)));
        let goal = new_view::restate(&Term::And(demands), claim);

        let (texts, steps) = (&mut self.texts.borrow_mut(), &mut self.steps.borrow_mut());
        texts.add_allowance();
        steps.add_allowance();
        let mut follows_from = |premises: &[Term], steps: &mut Budget| {
            Search::new(Facts::new(place), texts, steps).proves(&goal, premises)
        };
        if follows_from(&[], steps) {
            return true;
        }
        let premises = premises(claim, place, steps);
        // Most demands follow from one premise, and the others only multiply the cases.
        premises.chunks(1).any(|one| follows_from(one, steps))
            || (premises.len() > 1 && follows_from(&premises, steps))
    }

    fn refuses(&self, schema: &Schema, value: &Value) -> bool {
        SchemaValidator::new(schema).validate(value).outcome() == Outcome::Invalid
    }
}

fn accepts(schema: &Schema, value: &Value) -> bool {
    SchemaValidator::new(schema).validate(value).outcome() == Outcome::Valid
}

/// Where the old schema lists its values, the validator can try them all.
fn each_listed_value_meets(claim: Claim<'_>) -> bool {
    let values = claim.old.listed_values();
    let has_fields = |value: &Value| value.is_object() || value.is_array();
    if values.is_empty() || values.iter().any(has_fields) || !claim.demand.rules.is_empty() {
        return false;
    }
    let (old, new) = (
        SchemaValidator::new(claim.old),
        SchemaValidator::new(claim.demand),
    );
    let mut values = values.iter().filter(|value| !value.is_null());
    values.all(|value| {
        new.validate(value).outcome() == Outcome::Valid
            || old.validate(value).outcome() == Outcome::Invalid
    })
}

/// The old rules and alternatives that hold whenever the demand is checked.
fn premises(claim: Claim<'_>, place: Place<'_>, steps: &mut Budget) -> Vec<Term> {
    let only_on_updates = !claim.demand.rules.is_empty()
        && claim.demand.rules.iter().all(reader::runs_only_on_updates);
    let mut premises = Vec::new();
    for rule in &claim.old.rules {
        if !steps.spend(rule.rule.len().saturating_mul(STEPS_PER_BYTE)) {
            break;
        }
        if only_on_updates || !reader::runs_only_on_updates(rule) {
            premises.push(reader::read(rule, claim.old));
        }
    }
    premises.extend(keywords::alternatives(claim.old, &Term::this(), place));
    premises
}
