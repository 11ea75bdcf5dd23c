//! Compares what two schemas demand of a value. None of it shows in a Rust type.

use std::collections::BTreeSet;

use serde_json::Number;

use super::forms::of_type;
use super::log::{Breaks, Log};
use crate::{ListType, Rule, Schema, Type};

const TWO_TO_THE_63: f64 = 9_223_372_036_854_775_808.0;

pub(super) fn compare(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    compare_bounds(old, new, log);
    if old.pattern != new.pattern {
        let may_refuse = new.pattern.is_some()
            && log.may_fail(old, new, |demand| demand.pattern.clone_from(&new.pattern));
        let patterns = [old, new].map(|one| one.pattern.clone());
        changed("pattern-changed", "the pattern", patterns, may_refuse, log);
    }
    compare_formats(old, new, log);
    if old.multiple_of != new.multiple_of {
        let factors = [old, new].map(|one| one.multiple_of.as_ref().map(Number::to_string));
        let may_refuse = !keeps_multiples(old, new);
        changed("multiple-changed", "multipleOf", factors, may_refuse, log);
    }
    compare_uniqueness(old, new, log);
    compare_required_keys(old, new, log);
    let choices = alternatives(new);
    if alternatives(old) != choices {
        let may_refuse =
            *choices != Schema::default() && log.may_fail(old, new, |demand| *demand = *choices);
        let message = "allOf, anyOf, oneOf or not has changed";
        log.add(
            "alternatives-changed",
            Breaks::new(may_refuse, false),
            message,
        );
    }
    compare_rules(old, new, log);
}

fn changed(
    change: &'static str,
    keyword: &str,
    values: [Option<String>; 2],
    may_refuse: bool,
    log: &mut Log<'_>,
) {
    let [from, to] = values.map(|value| match value {
        Some(text) => format!("`{text}`"),
        None => "unset".to_owned(),
    });
    let message = format!("{keyword} was {from}, and is {to}");
    log.add(change, Breaks::new(may_refuse, false), message);
}

fn compare_bounds(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    for ((keyword, from), (_, to)) in bounds(old).into_iter().zip(bounds(new)) {
        if from.strictness == to.strictness {
            continue;
        }
        let message = format!("{keyword} was {}, and is {}", from.text, to.text);
        let is_unmeetable = has_unfit_limit(new) && !has_unfit_limit(old);
        if to.strictness > from.strictness {
            let may_refuse = log.may_fail(old, new, |demand| copy_bound(keyword, new, demand));
            let breaks = Breaks::new(may_refuse || is_unmeetable, false);
            log.add("bound-tightened", breaks, message);
        } else if may_be_number(old) && to.for_whole > from.for_whole {
            let message = format!("{message}, which the server makes stricter for whole numbers");
            log.add("bound-loosened", Breaks::MANIFESTS, message);
        } else {
            log.add("bound-loosened", Breaks::new(is_unmeetable, false), message);
        }
    }
}

fn may_be_number(schema: &Schema) -> bool {
    schema.int_or_string || matches!(schema.value_type, None | Some(Type::Integer | Type::Number))
}

/// From Kubernetes 1.36 on, no number meets a limit that its format cannot hold.
fn has_unfit_limit(schema: &Schema) -> bool {
    let fits = |limit: f64| match (schema.value_type, schema.format.as_deref()) {
        (Some(Type::Integer), Some("int32")) => f64::from(limit as i32) == limit,
        (Some(Type::Integer), _) => limit.fract() == 0.0 && limit.abs() < TWO_TO_THE_63,
        (Some(Type::Number), Some("float")) => (limit as f32).is_finite(),
        _ => true,
    };
    let limits = [&schema.minimum, &schema.maximum, &schema.multiple_of];
    let mut limits = limits.into_iter().flatten().filter_map(Number::as_f64);
    !limits.all(fits)
}

struct Bound {
    /// Grows as the bound gets stricter: the limit, negated for a maximum, and whether it is
    /// exclusive.
    strictness: Option<(f64, bool)>,
    /// The same for a value that is a whole number: the last one allowed, negated for a maximum.
    /// A count has none.
    for_whole: Option<i128>,
    text: String,
}

/// For a whole number the server first cuts the limit to one. Past 64 bits, that gives the least
/// integer.
fn number_bound(limit: Option<&Number>, sign: i8, exclusive: bool) -> Bound {
    let cut = limit.and_then(Number::as_f64).map(|limit| {
        if limit < TWO_TO_THE_63 {
            limit as i64
        } else {
            i64::MIN
        }
    });
    Bound {
        for_whole: cut.map(|cut| i128::from(sign) * i128::from(cut) + i128::from(exclusive)),
        ..bound(limit.cloned(), sign.into(), exclusive)
    }
}

fn bound(limit: Option<Number>, sign: f64, exclusive: bool) -> Bound {
    let value = limit.as_ref().and_then(Number::as_f64);
    Bound {
        strictness: value.map(|value| (sign * value, exclusive)),
        for_whole: None,
        text: match limit {
            Some(limit) if exclusive => format!("{limit} (exclusive)"),
            Some(limit) => limit.to_string(),
            None => "unset".to_owned(),
        },
    }
}

fn bounds(schema: &Schema) -> [(&'static str, Bound); 8] {
    let minimum = number_bound(schema.minimum.as_ref(), 1, schema.exclusive_minimum);
    let maximum = number_bound(schema.maximum.as_ref(), -1, schema.exclusive_maximum);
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

/// Copies one of the [`bounds`].
fn copy_bound(keyword: &str, from: &Schema, to: &mut Schema) {
    match keyword {
        "minimum" => {
            (to.minimum, to.exclusive_minimum) = (from.minimum.clone(), from.exclusive_minimum)
        }
        "maximum" => {
            (to.maximum, to.exclusive_maximum) = (from.maximum.clone(), from.exclusive_maximum)
        }
        "minLength" => to.min_length = from.min_length,
        "maxLength" => to.max_length = from.max_length,
        "minItems" => to.min_items = from.min_items,
        "maxItems" => to.max_items = from.max_items,
        "minProperties" => to.min_properties = from.min_properties,
        _ => to.max_properties = from.max_properties,
    }
}

fn compare_formats(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    if old.format == new.format {
        return;
    }
    let formats = [old, new].map(|one| one.format.clone());
    // From Kubernetes 1.36 on, a number must fit its format.
    let limits = match (new.value_type, new.format.as_deref()) {
        (Some(Type::Integer), Some("int32")) => (i32::MIN.into(), i32::MAX.into()),
        (Some(Type::Number), Some("float")) => (i64::MIN.into(), i64::MAX.into()),
        (Some(Type::String) | None, _) => {
            let may_refuse = new.format.is_some()
                && log.may_fail(old, new, |demand| demand.format.clone_from(&new.format));
            changed("format-changed", "the format", formats, may_refuse, log);
            return log.shift(false);
        }
        _ => return,
    };
    let is_too_wide = |log: &Log<'_>| {
        log.may_fail(old, new, |demand| {
            (demand.minimum, demand.maximum) = (Some(limits.0), Some(limits.1));
        })
    };
    let may_refuse = has_unfit_limit(new) || is_too_wide(log);
    if may_refuse {
        changed("format-changed", "the format", formats, true, log);
    }
}

fn keeps_multiples(old: &Schema, new: &Schema) -> bool {
    let Some(factor) = &new.multiple_of else {
        return true;
    };
    let step = match &old.multiple_of {
        Some(step) => step.as_u64(),
        None => Some(1),
    };
    let remainder = step
        .zip(factor.as_u64())
        .and_then(|(step, factor)| step.checked_rem(factor));
    old.value_type == Some(Type::Integer) && remainder == Some(0)
}

/// The keys that no two items may share, or none if whole items must differ.
fn unique_by(schema: &Schema) -> Option<BTreeSet<&str>> {
    match schema.list_type {
        Some(ListType::Map) => Some(schema.list_map_keys.iter().map(String::as_str).collect()),
        Some(ListType::Set) => Some(BTreeSet::new()),
        _ => schema.unique_items.then(BTreeSet::new),
    }
}

fn compare_uniqueness(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    let (before, after) = (unique_by(old), unique_by(new));
    if before == after {
        return;
    }
    let is_implied = match (&before, &after) {
        (_, None) => true,
        (None, _) => false,
        // Items that differ in a key differ in more keys, and as a whole.
        (Some(before), Some(after)) => {
            !before.is_empty() && (after.is_empty() || before.is_subset(after))
        }
    };
    let may_refuse = !is_implied && log.may_fail(old, new, |demand| demand.max_items = Some(1));
    let describe = |keys: BTreeSet<&str>| match Vec::from_iter(keys).join(", ").as_str() {
        "" => "by item".to_owned(),
        keys => format!("by {keys}"),
    };
    let texts = [before, after].map(|keys| keys.map(describe));
    changed("uniqueness-changed", "uniqueness", texts, may_refuse, log);
    // CEL compares sets and map lists without regard to order.
    log.shift(false);
}

fn compare_required_keys(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    let [before, after] = [old, new].map(|schema| {
        let mut undeclared = schema.required.clone();
        undeclared.retain(|name| !schema.properties.contains_key(name));
        undeclared.sort();
        undeclared
    });
    if before != after {
        let may_refuse =
            !after.is_empty() && log.may_fail(old, new, |demand| demand.required = after.clone());
        let keys = [before, after].map(|keys| (!keys.is_empty()).then(|| keys.join(", ")));
        let change = "required-keys-changed";
        changed(change, "the required keys", keys, may_refuse, log);
    }
}

/// A schema with only the `allOf`, `anyOf`, `oneOf` and `not` that no other comparison covers.
pub(super) fn alternatives(schema: &Schema) -> Box<Schema> {
    let mut only = Box::<Schema>::default();
    only.all_of.clone_from(&schema.all_of);
    only.any_of.clone_from(&schema.any_of);
    only.one_of.clone_from(&schema.one_of);
    only.not.clone_from(&schema.not);
    only.strip_text();
    let mut listed = Schema::default();
    listed.enum_values = schema.listed_values().to_vec();
    only.all_of.retain(|one| *one != listed);
    if schema.int_or_string {
        // Generators spell the same type out in these two ways.
        let any_of = [Type::Integer, Type::String].map(of_type);
        let mut spelt_out = Schema::default();
        spelt_out.any_of = any_of.to_vec();
        only.all_of.retain(|one| *one != spelt_out);
        if only.any_of == any_of {
            only.any_of.clear();
        }
    }
    only
}

fn compare_rules(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    for rule in only_in(&new.rules, &old.rules) {
        let may_refuse = log.may_fail(old, new, |demand| demand.rules = vec![rule.clone()]);
        let message = format!("must meet {}", describe(rule));
        log.add("rule-added", Breaks::new(may_refuse, false), message);
        if let Some(change) = log.changes.last_mut() {
            change.rule_message.clone_from(&rule.message);
        }
    }
    for rule in only_in(&old.rules, &new.rules) {
        let message = format!("need no longer meet {}", describe(rule));
        log.add("rule-removed", Breaks::NOTHING, message);
    }
}

fn only_in<'a>(rules: &'a [Rule], others: &[Rule]) -> Vec<&'a Rule> {
    let mut seen: BTreeSet<_> = others.iter().map(identity).collect();
    let only = rules.iter().filter(|rule| seen.insert(identity(rule)));
    only.collect()
}

pub(super) fn is_same_rule(one: &Rule, other: &Rule) -> bool {
    identity(one) == identity(other)
}

/// Spaces count where they may be inside a string or end a comment.
fn identity(rule: &Rule) -> (String, bool) {
    let text = if rule.rule.contains(['"', '\'', '/']) {
        rule.rule.trim().to_owned()
    } else {
        one_line(rule)
    };
    (text, rule.optional_old_self)
}

pub(super) fn one_line(rule: &Rule) -> String {
    rule.rule.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn describe(rule: &Rule) -> String {
    let mut text = format!("`{}`", one_line(rule));
    if rule.optional_old_self {
        text += ", also when it is created";
    }
    text
}
