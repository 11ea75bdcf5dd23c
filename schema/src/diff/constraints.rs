//! Compares what two schemas demand of a value. None of it shows in a Rust type.

use std::collections::BTreeSet;

use serde_json::Number;

use super::fields::takes_unknown;
use super::{Breaks, Log};
use crate::{ListType, Schema, Type};

pub(super) fn compare(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    for ((keyword, from), (_, to)) in bounds(old).into_iter().zip(bounds(new)) {
        if from.strictness != to.strictness {
            let message = format!("{keyword} was {}, and is {}", from.text, to.text);
            if to.strictness > from.strictness {
                log.add("bound-tightened", Breaks::MANIFESTS, message);
            } else {
                log.add("bound-loosened", Breaks::NOTHING, message);
            }
        }
    }
    for ((change, keyword), (from, to)) in DEMANDS
        .into_iter()
        .zip(demands(old).into_iter().zip(demands(new)))
    {
        if from != to {
            let breaks = Breaks::new(to.is_some(), false);
            let [from, to] = [from, to].map(|demand| match demand {
                Some(text) => format!("`{text}`"),
                None => "unset".to_owned(),
            });
            log.add(change, breaks, format!("{keyword} was {from}, and is {to}"));
        }
    }
    let is_open = takes_unknown(new);
    if takes_unknown(old) != is_open {
        let tense = if is_open { "now" } else { "no longer" };
        let (breaks, message) = (
            Breaks::new(!is_open, false),
            format!("{tense} takes undeclared fields"),
        );
        log.add("unknown-fields-changed", breaks, message);
    }
    if old.embedded_resource != new.embedded_resource {
        let breaks = Breaks::new(new.embedded_resource || !is_open, false);
        let messages = ["must now be a whole object", "is no longer a whole object"];
        log.flipped("embedding-changed", breaks, new.embedded_resource, messages);
    }
    if alternatives(old) != alternatives(new) && !(old.int_or_string && new.int_or_string) {
        let breaks = Breaks::new(!alternatives(new).is_empty(), false);
        let message = "allOf, anyOf, oneOf or not has changed";
        log.add("alternatives-changed", breaks, message);
    }
    let (before, after) = (rules(old), rules(new));
    for rule in after.difference(&before) {
        log.add("rule-added", Breaks::MANIFESTS, format!("must meet {rule}"));
    }
    for rule in before.difference(&after) {
        let message = format!("need no longer meet {rule}");
        log.add("rule-removed", Breaks::NOTHING, message);
    }
}

struct Bound {
    /// Grows as the bound gets stricter: the limit, negated for a maximum, and whether it is
    /// exclusive.
    strictness: Option<(f64, bool)>,
    text: String,
}

fn bound(limit: Option<Number>, sign: f64, exclusive: bool) -> Bound {
    let value = limit.as_ref().and_then(Number::as_f64);
    Bound {
        strictness: value.map(|value| (sign * value, exclusive)),
        text: match limit {
            Some(limit) if exclusive => format!("{limit} (exclusive)"),
            Some(limit) => limit.to_string(),
            None => "unset".to_owned(),
        },
    }
}

fn bounds(schema: &Schema) -> [(&'static str, Bound); 8] {
    let minimum = bound(schema.minimum.clone(), 1.0, schema.exclusive_minimum);
    let maximum = bound(schema.maximum.clone(), -1.0, schema.exclusive_maximum);
    let least = |count: Option<u64>| bound(count.filter(|&n| n > 0).map(Number::from), 1.0, false);
    let most = |count: Option<u64>| bound(count.map(Number::from), -1.0, false);
    [
        ("minimum", minimum),
        ("maximum", maximum),
        ("minLength", least(schema.min_length)),
        ("maxLength", most(schema.max_length)),
        ("minItems", least(schema.min_items)),
        ("maxItems", most(schema.max_items)),
        ("minProperties", least(schema.min_properties)),
        ("maxProperties", most(schema.max_properties)),
    ]
}

/// The change and the name of each of the [`demands`].
const DEMANDS: [(&str, &str); 5] = [
    ("pattern-changed", "the pattern"),
    ("format-changed", "the format"),
    ("multiple-changed", "multipleOf"),
    ("uniqueness-changed", "uniqueness"),
    ("required-keys-changed", "the required keys"),
];

/// Demands of which no two can be ranked, so that any new one may refuse something.
fn demands(schema: &Schema) -> [Option<String>; 5] {
    let format = match schema.value_type {
        Some(Type::String) => schema.format.clone(),
        _ => None,
    };
    let multiple = schema.multiple_of.as_ref().map(ToString::to_string);
    let uniqueness = match schema.list_type {
        Some(ListType::Map) => Some(format!("by {}", schema.list_map_keys.join(", "))),
        Some(ListType::Set) => Some("by item".to_owned()),
        _ => schema.unique_items.then(|| "by item".to_owned()),
    };
    let mut undeclared = schema.required.clone();
    undeclared.retain(|name| !schema.properties.contains_key(name));
    let keys = (!undeclared.is_empty()).then(|| undeclared.join(", "));
    [schema.pattern.clone(), format, multiple, uniqueness, keys]
}

fn alternatives(schema: &Schema) -> Vec<(&'static str, Schema)> {
    let not = schema.not.as_deref().map_or(&[][..], std::slice::from_ref);
    let lists = [
        ("allOf", &schema.all_of[..]),
        ("anyOf", &schema.any_of),
        ("oneOf", &schema.one_of),
        ("not", not),
    ];
    let mut found = Vec::new();
    for (keyword, list) in lists {
        for mut one in list.iter().cloned() {
            let mut only_enum = Schema::default();
            only_enum.enum_values.clone_from(&one.enum_values);
            // An enum inside `allOf` is compared as an enum.
            if keyword != "allOf" || one != only_enum {
                one.strip_text();
                found.push((keyword, one));
            }
        }
    }
    found
}

fn rules(schema: &Schema) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for rule in &schema.rules {
        let words: Vec<_> = rule.rule.split_whitespace().collect();
        let mut text = format!("`{}`", words.join(" "));
        if rule.optional_old_self {
            text += ", also when it is created";
        }
        found.insert(text);
    }
    found
}
