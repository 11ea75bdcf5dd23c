//! Finds assumptions that cannot hold together, or not under the old schema.

use crdsmith_schema::{Schema, Type};
use serde_json::{Number, Value};

use super::search::Search;
use super::term::{Fold, Function, Loop, TRUE, Term};
use super::texts::{Wanted, literal};

/// The numbers between two limits. With each limit, whether it is left out itself.
struct Range {
    low: (f64, bool),
    high: (f64, bool),
    without: Vec<f64>,
}

impl Range {
    fn above(&mut self, limit: f64, is_strict: bool) {
        if (limit, is_strict) > self.low {
            self.low = (limit, is_strict);
        }
    }

    fn below(&mut self, limit: f64, is_strict: bool) {
        if (-limit, is_strict) > (-self.high.0, self.high.1) {
            self.high = (limit, is_strict);
        }
    }

    fn within(&mut self, (least, most): (Option<u64>, Option<u64>)) {
        self.above(least.unwrap_or(0).min(1 << 52) as f64, false);
        if let Some(most) = most.filter(|most| *most < 1 << 52) {
            self.below(most as f64, false);
        }
    }

    /// The server rounds a limit with a fraction, so such a one is taken at its widest.
    fn within_limits(&mut self, schema: &Schema) {
        let exact = |limit: &Option<Number>| Term::Constant(Value::Number(limit.clone()?)).number();
        if let Some(limit) = exact(&schema.minimum) {
            self.above(
                limit.floor(),
                schema.exclusive_minimum && limit.fract() == 0.0,
            );
        }
        if let Some(limit) = exact(&schema.maximum) {
            self.below(
                limit.ceil(),
                schema.exclusive_maximum && limit.fract() == 0.0,
            );
        }
    }

    fn keep_integers(&mut self) {
        let ((low, is_strict_low), (high, is_strict_high)) = (self.low, self.high);
        let mut low = if is_strict_low {
            low.floor() + 1.0
        } else {
            low.ceil()
        };
        let mut high = if is_strict_high {
            high.ceil() - 1.0
        } else {
            high.floor()
        };
        while self.without.contains(&low) {
            low += 1.0;
        }
        while self.without.contains(&high) {
            high -= 1.0;
        }
        (self.low, self.high) = ((low, false), (high, false));
    }

    fn is_empty(&self) -> bool {
        let ((low, is_strict_low), (high, is_strict_high)) = (self.low, self.high);
        low > high
            || (low == high && (is_strict_low || is_strict_high || self.without.contains(&low)))
    }
}

/// The term that a comparison with a number is about, and that number.
fn compared_with_number(term: &Term) -> Option<(&Term, f64)> {
    let Term::Call(Function::Less | Function::Equal, operands) = term else {
        return None;
    };
    let [left, right] = operands.as_slice() else {
        return None;
    };
    match right.number() {
        Some(number) => Some((left, number)),
        None => Some((right, left.number()?)),
    }
}

/// The string that a test is about, and the test as a pattern.
fn as_pattern(term: &Term) -> Option<(&Term, String)> {
    let Term::Call(function, operands) = term else {
        return None;
    };
    match (function, operands.as_slice()) {
        (Function::Matches(pattern), [text]) => Some((text, pattern.clone())),
        (Function::Equal, [text, Term::Constant(Value::String(value))]) => {
            Some((text, format!("^{}$", literal(value))))
        }
        _ => None,
    }
}

impl Search<'_> {
    pub(super) fn has_conflict(&mut self) -> bool {
        let own = self.facts.assumed[self.first_own..].to_vec();
        own.iter().any(|(term, outcome)| {
            if let Some((subject, _)) = compared_with_number(term) {
                return self.numbers_conflict(subject, outcome);
            }
            match (term, as_pattern(term)) {
                (_, Some((text, _))) => self.texts_conflict(text),
                (Term::Loop(inner), _) if *outcome != TRUE => self.holds_for_each_item(inner),
                _ => false,
            }
        })
    }

    /// The outcomes of the comparisons of a term with numbers.
    fn comparisons(&self, subject: &Term) -> impl Iterator<Item = (&Term, f64, bool)> {
        let assumed = self.facts.assumed.iter();
        assumed.filter_map(
            move |(term, outcome)| match (compared_with_number(term)?, outcome) {
                ((about, number), Term::Constant(Value::Bool(holds))) if about == subject => {
                    Some((term, number, *holds))
                }
                _ => None,
            },
        )
    }

    fn range(&self, subject: &Term) -> Range {
        let mut range = Range {
            low: (f64::NEG_INFINITY, false),
            high: (f64::INFINITY, false),
            without: Vec::new(),
        };
        for (term, number, holds) in self.comparisons(subject) {
            match term {
                Term::Call(Function::Less, operands) => {
                    if (operands[0] == *subject) == holds {
                        range.below(number, holds);
                    } else {
                        range.above(number, holds);
                    }
                }
                _ if holds => {
                    range.above(number, false);
                    range.below(number, false);
                }
                _ => range.without.push(number),
            }
        }
        if let Term::Call(function @ (Function::Size | Function::Count), arguments) = subject {
            let value = &arguments[0];
            range.within(
                match (self.facts.text_schema(value), self.facts.place(value)) {
                    (Some(text), _) => (text.min_length, text.max_length),
                    (None, Some(place)) => place.extent(function),
                    (None, None) => (None, None),
                },
            );
        } else if let Some(place) = self.facts.place(subject)
            && matches!(place.value_type(), Some(Type::Integer | Type::Number))
        {
            range.within_limits(place.schema);
        }
        if self.facts.is_integer(subject) {
            range.keep_integers();
        }
        range
    }

    fn numbers_conflict(&mut self, subject: &Term, outcome: &Term) -> bool {
        // A number that one comparison can use is no error to another.
        if *outcome == Term::Error {
            let is_order = |term: &Term| matches!(term, Term::Call(Function::Less, _));
            let is_number =
                |(term, ..): (&Term, f64, bool)| self.facts.is_integer(subject) || is_order(term);
            return self.comparisons(subject).any(is_number);
        }
        match subject {
            _ if self.range(subject).is_empty() => true,
            Term::Call(Function::Size, arguments) => self.texts_conflict(&arguments[0]),
            _ => false,
        }
    }

    fn texts_conflict(&mut self, text: &Term) -> bool {
        let Some(schema) = self.facts.text_schema(text) else {
            return false;
        };
        let mut patterns = Vec::from_iter(schema.pattern.clone().map(|pattern| (pattern, true)));
        for (term, outcome) in &self.facts.assumed {
            if let Some((about, pattern)) = as_pattern(term)
                && about == text
                && let Term::Constant(Value::Bool(holds)) = outcome
            {
                patterns.push((pattern, *holds));
            }
        }
        let length = self.range(&text.clone().apply(Function::Size));
        self.texts.is_impossible(Wanted {
            patterns,
            min_length: length.low.0 as usize,
            max_length: length.high.0 as usize,
        })
    }

    /// Whether an `all` follows from those over the same range that are assumed to hold.
    fn holds_for_each_item(&mut self, goal: &Loop) -> bool {
        let mut premises = Vec::new();
        for (term, outcome) in &self.facts.assumed {
            if let Term::Loop(other) = term
                && (other.fold, other.variable) == (Fold::All, goal.variable)
                && other.range == goal.range
                && *outcome == TRUE
            {
                premises.push(other.body.clone());
            }
        }
        if goal.fold != Fold::All || premises.is_empty() {
            return false;
        }
        let item = self.facts.item_of(&goal.range);
        self.facts.items.push((goal.variable, item));
        let holds = self.proves(&goal.body, &premises);
        self.facts.items.pop();
        holds
    }
}
