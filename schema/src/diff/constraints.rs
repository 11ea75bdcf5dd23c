//! Compares what two schemas demand of a value. None of it shows in a Rust type.

use std::collections::BTreeSet;

use serde_json::Number;

use super::fields::takes_unknown;
use super::{Breaks, Log};
use crate::{ListType, Rule, Schema};

/// A bound as a number that grows as the bound gets stricter, and how it is written.
type Bound = Option<((f64, bool), String)>;

pub(super) fn compare(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    for ((keyword, from), (_, to)) in bounds(old).into_iter().zip(bounds(new)) {
        let strictness = |bound: &Bound| bound.as_ref().map(|(strictness, _)| *strictness);
        if strictness(&from) != strictness(&to) {
            let is_tighter = strictness(&to) > strictness(&from);
            let [from, to] =
                [from, to].map(|bound| bound.map_or_else(|| "unset".to_owned(), |(_, text)| text));
            let change = if is_tighter {
                "bound-tightened"
            } else {
                "bound-loosened"
            };
            log.add(
                change,
                Breaks::manifests(is_tighter),
                format!("{keyword} was {from}, and is {to}"),
            );
        }
    }
    for ((change, keyword, from), (.., to)) in demands(old).into_iter().zip(demands(new)) {
        if from != to {
            let breaks = Breaks::manifests(to.is_some());
            let [from, to] = [from, to].map(|demand| {
                demand.map_or_else(|| "unset".to_owned(), |text| format!("`{text}`"))
            });
            log.add(change, breaks, format!("{keyword} was {from}, and is {to}"));
        }
    }
    if takes_unknown(old) != takes_unknown(new) {
        let message = if takes_unknown(new) {
            "now takes undeclared fields"
        } else {
            "no longer takes undeclared fields"
        };
        log.add(
            "unknown-fields-changed",
            Breaks::manifests(takes_unknown(old)),
            message,
        );
    }
    if old.embedded_resource != new.embedded_resource {
        let message = if new.embedded_resource {
            "must now be a whole object"
        } else {
            "is no longer a whole object"
        };
        let can_refuse = new.embedded_resource || !takes_unknown(new);
        log.add("embedding-changed", Breaks::manifests(can_refuse), message);
    }
    if alternatives(old) != alternatives(new) && !(old.int_or_string && new.int_or_string) {
        log.add(
            "alternatives-changed",
            Breaks::manifests(!alternatives(new).is_empty()),
            "allOf, anyOf, oneOf or not has changed",
        );
    }
    let (before, after) = (rules(old), rules(new));
    for rule in after.difference(&before) {
        log.add(
            "rule-added",
            Breaks::manifests(true),
            format!("must meet {rule}"),
        );
    }
    for rule in before.difference(&after) {
        log.add(
            "rule-removed",
            Breaks::NOTHING,
            format!("need no longer meet {rule}"),
        );
    }
}

fn bounds(schema: &Schema) -> [(&'static str, Bound); 8] {
    let number = |limit: &Option<Number>, sign: f64, exclusive: bool| {
        let limit = limit.as_ref()?;
        Some((
            (sign * limit.as_f64()?, exclusive),
            format!("{limit}{}", if exclusive { " (exclusive)" } else { "" }),
        ))
    };
    let least = |count: Option<u64>| {
        number(
            &count.filter(|&count| count > 0).map(Number::from),
            1.0,
            false,
        )
    };
    let most = |count: Option<u64>| number(&count.map(Number::from), -1.0, false);
    [
        (
            "minimum",
            number(&schema.minimum, 1.0, schema.exclusive_minimum),
        ),
        (
            "maximum",
            number(&schema.maximum, -1.0, schema.exclusive_maximum),
        ),
        ("minLength", least(schema.min_length)),
        ("maxLength", most(schema.max_length)),
        ("minItems", least(schema.min_items)),
        ("maxItems", most(schema.max_items)),
        ("minProperties", least(schema.min_properties)),
        ("maxProperties", most(schema.max_properties)),
    ]
}

/// Demands of which no two can be ranked, so that any new one may refuse something.
fn demands(schema: &Schema) -> [(&'static str, &'static str, Option<String>); 5] {
    let uniqueness = match schema.list_type {
        Some(ListType::Map) => Some(format!("by {}", schema.list_map_keys.join(", "))),
        Some(ListType::Set) => Some("by item".to_owned()),
        _ => schema.unique_items.then(|| "by item".to_owned()),
    };
    let undeclared: Vec<&str> = schema
        .required
        .iter()
        .filter(|name| !schema.properties.contains_key(*name))
        .map(String::as_str)
        .collect();
    [
        ("pattern-changed", "the pattern", schema.pattern.clone()),
        (
            "format-changed",
            "the format",
            schema
                .format
                .clone()
                .filter(|_| schema.value_type == Some(crate::Type::String)),
        ),
        (
            "multiple-changed",
            "multipleOf",
            schema.multiple_of.as_ref().map(ToString::to_string),
        ),
        ("uniqueness-changed", "uniqueness", uniqueness),
        (
            "required-keys-changed",
            "the required keys",
            Some(undeclared.join(", ")).filter(|keys| !keys.is_empty()),
        ),
    ]
}

fn alternatives(schema: &Schema) -> Vec<(&'static str, Schema)> {
    // An enum inside `allOf` is compared as an enum.
    let is_enum = |one: &&Schema| {
        **one
            == Schema {
                enum_values: one.enum_values.clone(),
                ..Schema::default()
            }
    };
    let all_of = schema
        .all_of
        .iter()
        .filter(|one| !is_enum(one))
        .map(|one| ("allOf", one));
    let choices = schema
        .any_of
        .iter()
        .map(|one| ("anyOf", one))
        .chain(schema.one_of.iter().map(|one| ("oneOf", one)));
    let without_text = |(keyword, one): (&'static str, &Schema)| {
        let mut one = one.clone();
        one.strip_text();
        (keyword, one)
    };
    all_of
        .chain(choices)
        .chain(schema.not.as_deref().map(|one| ("not", one)))
        .map(without_text)
        .collect()
}

fn rules(schema: &Schema) -> BTreeSet<String> {
    let spell = |rule: &Rule| {
        let when = if rule.optional_old_self {
            ", also when it is created"
        } else {
            ""
        };
        format!(
            "`{}`{when}",
            rule.rule.split_whitespace().collect::<Vec<_>>().join(" ")
        )
    };
    schema.rules.iter().map(spell).collect()
}
