//! Proves a goal by cases: it assumes each outcome of one undecided term, and simplifies again.

use super::budget::Budget;
use super::facts::Facts;
use super::term::{FALSE, TRUE, Term};
use super::texts::Texts;

/// How many terms one search may visit. Past that it has no proof.
const MAX_STEPS: usize = 100_000;
/// Each assumption takes a level of the stack.
const MAX_ASSUMPTIONS: usize = 96;

pub(super) struct Search<'a> {
    pub(super) facts: Facts<'a>,
    pub(super) texts: &'a mut Texts,
    /// The assumptions before this one belong to the proofs around the current one.
    pub(super) first_own: usize,
    steps_left: usize,
    /// The steps that are left to the whole diff.
    budget: &'a mut Budget,
}

/// A term, and all the outcomes that it can have.
struct Split(Term, Vec<Term>);

impl<'a> Search<'a> {
    pub(super) fn new(facts: Facts<'a>, texts: &'a mut Texts, budget: &'a mut Budget) -> Self {
        Self {
            facts,
            texts,
            first_own: 0,
            steps_left: MAX_STEPS,
            budget,
        }
    }

    pub(super) fn take_step(&mut self) -> bool {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.steps_left > 0 && self.budget.spend(1)
    }

    /// Whether the goal is true wherever the premises are.
    pub(super) fn proves(&mut self, goal: &Term, premises: &[Term]) -> bool {
        let outer = std::mem::replace(&mut self.first_own, self.facts.assumed.len());
        let is_proved = premises.contains(goal) || self.holds_in_each_case(goal, premises);
        self.first_own = outer;
        is_proved
    }

    fn holds_in_each_case(&mut self, goal: &Term, premises: &[Term]) -> bool {
        if !self.take_step() || self.facts.assumed.len() > MAX_ASSUMPTIONS {
            return false;
        }
        let goal = self.simplify(goal);
        if goal == TRUE {
            return true;
        }
        let mut open = Vec::new();
        for premise in premises {
            let premise = self.simplify(premise);
            if premise == FALSE || premise == Term::Error || premise == goal {
                return true;
            }
            if premise != TRUE {
                open.push(premise);
            }
        }
        let mut split = self.split(&goal, true);
        if split.is_none() {
            if self.has_conflict() {
                return true;
            }
            split = open.iter().find_map(|premise| self.split(premise, true));
        }
        let Some(Split(term, outcomes)) = split else {
            return false;
        };
        outcomes.into_iter().all(|outcome| {
            self.facts.assumed.push((term.clone(), outcome));
            let holds = self.holds_in_each_case(&goal, &open);
            self.facts.assumed.pop();
            holds
        })
    }

    /// The first thing that an evaluation of the term would need to know.
    fn split(&self, term: &Term, is_condition: bool) -> Option<Split> {
        let inner = match term {
            Term::Constant(_) | Term::Error => return None,
            Term::Not(inner) => return self.split(inner, true),
            Term::And(terms) | Term::Or(terms) => {
                return terms.iter().find_map(|term| self.split(term, true));
            }
            Term::If(parts) => return self.split(&parts[0], true),
            Term::Has(parent, _) => self.split(parent, false),
            Term::Field(parent, name) => self.split(parent, false).or_else(|| {
                let has = parent.has(name);
                let is_open = self.facts.presence(parent, name).is_none()
                    && self.facts.outcome(&has).is_none();
                is_open.then(|| self.split_condition(has))
            }),
            Term::Loop(inner) => self.split(&inner.range, false),
            Term::Call(_, arguments) => arguments.iter().find_map(|it| self.split(it, false)),
            Term::Variable(_) | Term::Opaque(..) => None,
        };
        if inner.is_some() {
            return inner;
        }
        if self.facts.is_safe(term)
            && let Some(values) = self.facts.place(term).and_then(|place| place.values())
        {
            let outcomes = values.into_iter().map(Term::Constant).collect();
            return Some(Split(term.clone(), outcomes));
        }
        (is_condition || term.is_condition()).then(|| self.split_condition(term.clone()))
    }

    fn split_condition(&self, term: Term) -> Split {
        let mut outcomes = vec![FALSE, TRUE];
        if !(term.is_condition() && self.facts.is_safe(&term)) {
            outcomes.push(Term::Error);
        }
        Split(term, outcomes)
    }
}
