//! Writes what a schema's keywords demand as a term. It knows the value's type from the old schema.

use std::collections::BTreeSet;

use crdsmith_schema::{Schema, Type};
use serde_json::Number;

use super::facts::Place;
use super::term::{Function, Term};

/// All that `demand` asks of the value, but for its rules.
pub(super) fn term(demand: &Schema, place: Place<'_>) -> Term {
    let mut keywords = demand.clone();
    keywords.rules.clear();
    meets(keywords, &Term::this(), place)
}

/// One term for each of `allOf`, `anyOf`, `oneOf` and `not`.
pub(super) fn alternatives(schema: &Schema, value: &Term, place: Place<'_>) -> Vec<Term> {
    let each = |list: &[Schema]| -> Vec<Term> {
        let terms = list.iter().map(|one| meets(one.clone(), value, place));
        terms.collect()
    };
    let mut terms = each(&schema.all_of);
    if !schema.any_of.is_empty() {
        terms.push(Term::Or(each(&schema.any_of)));
    }
    if !schema.one_of.is_empty() {
        let choices = each(&schema.one_of).into_iter();
        let counts = choices.map(|choice| choice.choose(Term::constant(1), Term::constant(0)));
        terms.push(Term::Call(Function::Add, counts.collect()).equals(Term::constant(1)));
    }
    if let Some(forbidden) = schema.not.as_deref() {
        terms.push(meets(forbidden.clone(), value, place).negated());
    }
    terms
}

/// Takes out of `rest` each keyword that a term can express. What is left is one unknown test.
fn meets(mut rest: Schema, value: &Term, place: Place<'_>) -> Term {
    let mut terms = alternatives(&rest, value, place);
    (rest.all_of, rest.any_of, rest.one_of, rest.not) = Default::default();
    rest.description = None;
    if place.is_plain() && rest.enum_values.iter().all(|one| place.is_type_of(one)) {
        let values = std::mem::take(&mut rest.enum_values);
        if !values.is_empty() {
            terms.push(value.is_among(&values));
        }
    }
    let value_type = place.value_type();
    let is = |wanted| value_type == Some(wanted);
    let may_be = |wanted| value_type.is_none_or(|known| known == wanted);

    let text = if place.is_plain() {
        value.clone()
    } else {
        value.clone().apply(Function::Text)
    };
    let size = text.clone().apply(Function::Size);
    let mut of_text = within(&size, rest.min_length.take(), rest.max_length.take());
    of_text.extend(
        rest.pattern
            .take()
            .map(|it| text.apply(Function::Matches(it))),
    );
    if is(Type::String) {
        terms.extend(of_text);
    } else if may_be(Type::String) && !of_text.is_empty() {
        let is_text = value.clone().apply(Function::Test("string".to_owned()));
        terms.push(Term::Or(vec![is_text.negated(), Term::And(of_text)]));
    }

    if is(Type::Integer) || is(Type::Number) {
        terms.extend(take_limits(&mut rest, value));
    } else if value_type.is_some() {
        take_limits(&mut rest, value);
    }
    if value_type.is_some() {
        let size = value.clone().apply(Function::Size);
        let of_list = within(&size, rest.min_items.take(), rest.max_items.take());
        let count = value.clone().apply(Function::Count);
        let of_object = within(
            &count,
            rest.min_properties.take(),
            rest.max_properties.take(),
        );
        match value_type {
            Some(Type::Array) => terms.extend(of_list),
            Some(Type::Object) => terms.extend(of_object),
            _ => {}
        }
    }
    if is(Type::Object) {
        terms.extend(take_fields(&mut rest, value, place));
    }
    if rest != Schema::default() {
        let test = Function::Test(rest.to_json().to_string());
        terms.push(value.clone().apply(test));
    }
    Term::And(terms)
}

fn within(size: &Term, least: Option<u64>, most: Option<u64>) -> Vec<Term> {
    let too_small = least.map(|least| size.clone().less(Term::constant(least)));
    let too_large = most.map(|most| Term::constant(most).less(size.clone()));
    let faults = too_small.into_iter().chain(too_large);
    faults.map(Term::negated).collect()
}

/// For some values the server cuts a limit to an integer, so one with a fraction stays, and so does
/// one that may overflow.
fn take_limits(rest: &mut Schema, value: &Term) -> Vec<Term> {
    let is_whole = |limit: &mut Number| {
        let exact = Term::constant(limit.clone()).number();
        exact.is_some_and(|it| it.fract() == 0.0)
    };
    let mut terms = Vec::new();
    if let Some(limit) = rest.minimum.take_if(is_whole).map(Term::constant) {
        terms.push(match std::mem::take(&mut rest.exclusive_minimum) {
            true => limit.less(value.clone()),
            false => value.clone().less(limit).negated(),
        });
    }
    if let Some(limit) = rest.maximum.take_if(is_whole).map(Term::constant) {
        terms.push(match std::mem::take(&mut rest.exclusive_maximum) {
            true => value.clone().less(limit),
            false => limit.less(value.clone()).negated(),
        });
    }
    terms
}

/// `required` counts a null and `has` does not, so a nullable field stays.
fn take_fields(rest: &mut Schema, value: &Term, place: Place<'_>) -> Vec<Term> {
    let mut terms = Vec::new();
    let names = rest.required.iter().chain(rest.properties.keys());
    for name in BTreeSet::from_iter(names.cloned()) {
        let field = place.field(&name);
        if field.is_none() && place.presence(&name) != Some(false) {
            continue;
        }
        if rest.requires(&name) {
            rest.required.retain(|other| *other != name);
            terms.push(value.has(&name));
        }
        if let Some(demand) = rest.properties.remove(&name) {
            let inner = match field {
                Some(field) => meets(demand, &value.field(&name), field),
                // Only a new default can give it a value.
                None => Term::Opaque(demand.to_json().to_string(), vec![value.field(&name)]),
            };
            terms.push(Term::Or(vec![value.has(&name).negated(), inner]));
        }
    }
    terms
}
