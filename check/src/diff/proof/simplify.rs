//! Evaluates as much of a term as the facts allow.

use std::cmp::Ordering;

use crdsmith_cel::Pattern;
use serde_json::Value;

use super::search::Search;
use super::term::{FALSE, Fold, Function, Loop, TRUE, Term};

impl Search<'_> {
    pub(super) fn simplify(&mut self, term: &Term) -> Term {
        if !self.take_step() {
            return term.clone();
        }
        let simpler = match term {
            Term::Constant(_) | Term::Error | Term::Variable(_) | Term::Opaque(..) => term.clone(),
            Term::Field(parent, name) | Term::Has(parent, name) => {
                let parent = self.simplify(parent);
                match (term, self.facts.presence(&parent, name)) {
                    _ if parent == Term::Error => Term::Error,
                    (Term::Has(..), Some(is_present)) => Term::constant(is_present),
                    (Term::Has(..), None) => parent.has(name),
                    (_, Some(false)) => Term::Error,
                    _ => parent.field(name),
                }
            }
            Term::Not(inner) => match self.simplify(inner) {
                Term::Constant(Value::Bool(holds)) => Term::constant(!holds),
                Term::Error => Term::Error,
                Term::Not(inner) => *inner,
                inner => inner.negated(),
            },
            Term::And(terms) => self.logic(terms, false),
            Term::Or(terms) => self.logic(terms, true),
            Term::If(parts) => match self.simplify(&parts[0]) {
                Term::Constant(Value::Bool(holds)) => {
                    self.simplify(&parts[if holds { 1 } else { 2 }])
                }
                Term::Error => Term::Error,
                condition => condition.choose(self.simplify(&parts[1]), self.simplify(&parts[2])),
            },
            Term::Loop(inner) => self.simplify_loop(inner),
            Term::Call(function, arguments) => {
                let arguments = arguments.iter().map(|it| self.simplify(it)).collect();
                call(function, arguments)
            }
        };
        self.facts.outcome(&simpler).cloned().unwrap_or(simpler)
    }

    /// `||` if `decisive` is true, else `&&`.
    fn logic(&mut self, terms: &[Term], decisive: bool) -> Term {
        let mut open = Vec::new();
        for term in terms {
            match self.simplify(term) {
                Term::Constant(Value::Bool(holds)) if holds == decisive => {
                    return Term::constant(decisive);
                }
                Term::Constant(Value::Bool(_)) => {}
                Term::Error if open.contains(&Term::Error) => {}
                term => open.push(term),
            }
        }
        match open.len() {
            0 => Term::constant(!decisive),
            1 => open.swap_remove(0),
            _ if decisive => Term::Or(open),
            _ => Term::And(open),
        }
    }

    fn simplify_loop(&mut self, inner: &Loop) -> Term {
        let Loop { fold, variable, .. } = *inner;
        let range = self.simplify(&inner.range);
        if range == Term::Error {
            return Term::Error;
        }
        if let Term::Constant(Value::Array(items)) = &range
            && let Some(result) = self.run_loop(inner, items)
        {
            return result;
        }
        let is_safe = self.facts.is_collection(&range) && self.facts.is_safe(&range);
        self.facts
            .items
            .push((variable, self.facts.item_of(&range)));
        let body = self.simplify(&inner.body);
        let result = match fold {
            _ if !is_safe => None,
            Fold::All => self.proves(&body, &[]).then_some(TRUE),
            Fold::ExistsOne => self.proves(&body.clone().negated(), &[]).then_some(FALSE),
            Fold::Filter => {
                let keeps_none = self.proves(&body.clone().negated(), &[]);
                keeps_none.then_some(Term::Constant(Value::Array(Vec::new())))
            }
            Fold::Map => None,
        };
        self.facts.items.pop();
        result.unwrap_or_else(|| {
            Term::Loop(Box::new(Loop {
                fold,
                variable,
                range,
                body,
            }))
        })
    }

    /// The result of a loop over constants, if its body is decided for each.
    fn run_loop(&mut self, inner: &Loop, items: &[Value]) -> Option<Term> {
        let mut kept = Vec::new();
        for item in items {
            let binding = (Term::Variable(inner.variable), Term::Constant(item.clone()));
            self.facts.assumed.push(binding);
            let outcome = self.simplify(&inner.body);
            self.facts.assumed.pop();
            match outcome {
                Term::Constant(Value::Bool(true)) => kept.push(item.clone()),
                Term::Constant(Value::Bool(false)) => {}
                _ => return None,
            }
        }
        match inner.fold {
            Fold::All => Some(Term::constant(kept.len() == items.len())),
            Fold::ExistsOne => Some(Term::constant(kept.len() == 1)),
            Fold::Filter => Some(Term::constant(kept)),
            Fold::Map => None,
        }
    }
}

fn call(function: &Function, mut arguments: Vec<Term>) -> Term {
    if arguments.contains(&Term::Error) {
        return Term::Error;
    }
    let values = arguments.iter().map(|argument| match argument {
        Term::Constant(value) => Some(value),
        _ => None,
    });
    let values: Option<Vec<&Value>> = values.collect();
    if let Some(result) = values.and_then(|values| evaluate(function, &values)) {
        return Term::Constant(result);
    }
    if *function == Function::Equal && arguments.len() == 2 {
        return arguments.remove(0).equals(arguments.remove(0));
    }
    Term::Call(function.clone(), arguments)
}

fn evaluate(function: &Function, values: &[&Value]) -> Option<Value> {
    Some(match (function, values) {
        (Function::Equal, [one, other]) => compare(one, other)?.is_eq().into(),
        (Function::Less, [one, other]) => compare(one, other)?.is_lt().into(),
        (Function::Add, _) => {
            let mut numbers = values.iter().map(|value| value.as_i64());
            numbers
                .try_fold(0, |sum: i64, number| sum.checked_add(number?))?
                .into()
        }
        (Function::List, _) => values.iter().copied().cloned().collect(),
        (Function::Size, [Value::Array(items)]) => items.len().into(),
        (Function::Size, [Value::String(text)]) => text.chars().count().into(),
        (Function::Matches(pattern), [Value::String(text)]) => {
            Pattern::new(pattern).ok()?.is_match(text).into()
        }
        _ => return None,
    })
}

fn compare(one: &Value, other: &Value) -> Option<Ordering> {
    match (one, other) {
        (Value::String(one), Value::String(other)) => Some(one.cmp(other)),
        (Value::Bool(one), Value::Bool(other)) => Some(one.cmp(other)),
        _ => Some(one.as_i64()?.cmp(&other.as_i64()?)),
    }
}
