//! Restates a new demand in terms of the value as the old schema held it. The two differ where a
//! default, a nullability or a type has changed.

use std::mem::discriminant;

use crdsmith_schema::{Claim, ListType, Schema};

use super::facts::Place;
use super::term::{Fold, Function, Loop, TRUE, Term, Variable};
use crate::cel_schema::bare_shape;

pub(super) fn restate(term: &Term, claim: Claim<'_>) -> Term {
    let mut view = View {
        this: Pair(Some(claim.old), Some(claim.new)),
        is_root: claim.is_root,
        items: Vec::new(),
    };
    view.whole(term)
}

/// Stands for a term whose value the old schema says nothing about.
fn unknown(term: Term) -> Term {
    Term::Opaque("under the new schema".to_owned(), vec![term])
}

/// The old and the new schema of a value.
#[derive(Clone, Copy, Default)]
struct Pair<'a>(Option<&'a Schema>, Option<&'a Schema>);

impl<'a> Pair<'a> {
    fn map(self, step: impl Fn(&'a Schema) -> Option<&'a Schema>) -> Self {
        Self(self.0.and_then(&step), self.1.and_then(&step))
    }

    fn field(self, name: &str) -> Self {
        self.map(|schema| schema.properties.get(name).or(schema.map_values()))
    }

    fn elements(self) -> Self {
        self.map(|schema| schema.items.as_deref().or(schema.map_values()))
    }

    /// Its fields, and its items or the values of its map.
    fn children(self) -> impl Iterator<Item = Self> {
        let old = self.0.into_iter().flat_map(|old| old.properties.keys());
        let new = self.1.into_iter().flat_map(|new| new.properties.keys());
        let new =
            new.filter(move |name| self.0.is_none_or(|it| !it.properties.contains_key(*name)));
        let fields = old.chain(new).map(move |name| self.field(name));
        fields.chain([self.elements()])
    }

    fn differ_in<T: PartialEq>(self, aspect: impl Fn(&'a Schema) -> T) -> bool {
        matches!(self, Self(Some(old), Some(new)) if aspect(old) != aspect(new))
    }

    fn has_default(self) -> [bool; 2] {
        [self.0, self.1].map(|schema| schema.is_some_and(|it| it.default.is_some()))
    }

    fn default_differs(self) -> bool {
        let Self(old, new) = self;
        old.and_then(|it| it.default.as_ref()) != new.and_then(|it| it.default.as_ref())
    }

    fn null_differs(self) -> bool {
        self.differ_in(|schema| schema.nullable)
    }

    /// How a list tells its items apart counts only when it is used whole.
    fn type_differs(self) -> bool {
        self.differ_in(|schema| match schema.items {
            Some(_) => None,
            None => Some(discriminant(&bare_shape(schema, None, false))),
        })
    }

    /// Whether anything inside it differs. With `but_new_defaults`, those do not count.
    fn differs_inside(self, but_new_defaults: bool) -> bool {
        let keys = |schema: &'a Schema| {
            let list_type = schema.list_type.filter(|it| *it != ListType::Atomic);
            (list_type, &schema.list_map_keys)
        };
        if self.0.is_none() {
            return false;
        }
        // CEL sees a field that is no longer declared as mere JSON.
        self.1.is_none() && self.0.is_some_and(|old| old.properties.is_empty())
            || self.differ_in(keys)
            || self.children().any(|child| {
                // The server takes some objects with unknown fields for equal that are not.
                let is_closed = self.0.is_some_and(|old| !old.preserve_unknown_fields);
                let is_excused =
                    but_new_defaults && is_closed && child.has_default() == [false, true];
                (child.default_differs() && !is_excused)
                    || child.null_differs()
                    || child.type_differs()
                    || child.differs_inside(but_new_defaults)
            })
    }

    /// Whether it can have more fields than before, and whether it can have fewer.
    fn count_may_change(self) -> (bool, bool) {
        let (mut grows, mut shrinks) = (false, false);
        for child in self.children() {
            grows |= child.null_differs() || child.has_default() == [false, true];
            shrinks |= child.null_differs() || child.has_default() == [true, false];
        }
        (grows, shrinks)
    }
}

struct View<'a> {
    this: Pair<'a>,
    is_root: bool,
    /// The variables of the loops around, innermost last.
    items: Vec<(Variable, Pair<'a>)>,
}

impl<'a> View<'a> {
    fn pair(&self, term: &Term) -> Pair<'a> {
        match term {
            Term::Variable(Variable::This | Variable::Old) => self.this,
            Term::Variable(item) => {
                let found = self.items.iter().rfind(|(known, _)| known == item);
                found.map(|(_, pair)| *pair).unwrap_or_default()
            }
            Term::Field(parent, name) => self.pair(parent).field(name),
            Term::Loop(inner) if inner.fold == Fold::Filter => self.pair(&inner.range),
            _ => Pair::default(),
        }
    }

    /// Restates a term of which all may be looked at.
    fn whole(&mut self, term: &Term) -> Term {
        let restated = self.outside(term);
        if self.pair(term).differs_inside(false) {
            return unknown(restated);
        }
        restated
    }

    fn each(&mut self, terms: &[Term]) -> Vec<Term> {
        terms.iter().map(|term| self.whole(term)).collect()
    }

    /// Restates a term, and leaves what is inside its value to the caller.
    fn outside(&mut self, term: &Term) -> Term {
        if self.pair(term).type_differs() {
            return unknown(term.clone());
        }
        match term {
            Term::Constant(_) | Term::Error | Term::Variable(_) => term.clone(),
            Term::Field(parent, name) | Term::Has(parent, name) => self.select(term, parent, name),
            Term::Not(inner) => self.whole(inner).negated(),
            Term::And(terms) => Term::And(self.each(terms)),
            Term::Or(terms) => Term::Or(self.each(terms)),
            Term::If(parts) => Term::If(Box::new(parts.each_ref().map(|it| self.whole(it)))),
            Term::Loop(inner) => self.in_loop(inner),
            Term::Call(function, arguments) => self.call(term, function, arguments),
            Term::Opaque(text, inputs) => Term::Opaque(text.clone(), self.each(inputs)),
        }
    }

    fn select(&mut self, term: &Term, parent: &Term, name: &str) -> Term {
        let pair = self.pair(parent).field(name);
        if pair.null_differs() {
            return unknown(term.clone());
        }
        let parent = self.outside(parent);
        let asks_presence = matches!(term, Term::Has(..));
        if !pair.default_differs() {
            return if asks_presence {
                parent.has(name)
            } else {
                parent.field(name)
            };
        }
        // A status subresource is discarded after its default is filled in.
        let is_self = matches!(parent, Term::Variable(Variable::This | Variable::Old));
        if self.is_root && is_self && name == "status" {
            return unknown(term.clone());
        }
        // The parent would be copied for each default on a long path.
        if matches!(parent, Term::If(_)) {
            return unknown(term.clone());
        }
        let [had_default, has_default] = pair.has_default();
        let is_written = if had_default {
            parent
                .clone()
                .apply(Function::Test(format!("{name} is written")))
        } else {
            parent.has(name)
        };
        if pair.0.or(pair.1).is_some_and(|schema| schema.nullable) {
            return unknown(term.clone());
        }
        if asks_presence {
            return is_written.choose(TRUE, Term::constant(has_default));
        }
        let default = match pair.1.and_then(|new| Some((new, new.default.clone()?))) {
            Some((new, value)) if Place::new(new, false).is_plain() => Term::Constant(value),
            Some(_) => unknown(term.clone()),
            None => Term::Error,
        };
        is_written.choose(parent.field(name), default)
    }

    fn in_loop(&mut self, inner: &Loop) -> Term {
        let pair = self.pair(&inner.range);
        let elements = pair.elements();
        let mut range = self.outside(&inner.range);
        if elements.null_differs() || elements.default_differs() {
            range = unknown(range);
        }
        let item = pair.map(|list| list.items.as_deref());
        self.items.push((inner.variable, item));
        let body = self.whole(&inner.body);
        self.items.pop();
        Term::Loop(Box::new(Loop {
            range,
            body,
            ..*inner
        }))
    }

    fn call(&mut self, term: &Term, function: &Function, arguments: &[Term]) -> Term {
        let call = |arguments| Term::Call(function.clone(), arguments);
        match (function, arguments) {
            (Function::Size | Function::Count, [value])
                if self.pair(value).count_may_change() == (false, false) =>
            {
                return call(vec![self.outside(value)]);
            }
            // An object that can only gain fields has too few only if it had.
            (Function::Less, [Term::Call(Function::Count, value), Term::Constant(_)]) => {
                if let [value] = value.as_slice()
                    && self.pair(value).count_may_change() == (true, false)
                    && self.outside(value) == *value
                {
                    return Term::And(vec![term.clone(), unknown(term.clone())]);
                }
            }
            // Equal values stay equal when both get the same new defaults.
            (Function::Equal, [one, other]) => {
                let pair = self.pair(one);
                let address = |pair: Pair<'a>| pair.0.map(std::ptr::from_ref);
                if address(pair) == address(self.pair(other))
                    && pair.differs_inside(false)
                    && !pair.differs_inside(true)
                {
                    let were_equal = self.outside(one).equals(self.outside(other));
                    return Term::Or(vec![were_equal, unknown(term.clone())]);
                }
            }
            _ => {}
        }
        call(self.each(arguments))
    }
}
