//! A schema's bounds, formats and the like, in words.

use std::fmt::Display;

use crdsmith_schema::{ListType, Schema};

pub(super) fn phrases(schema: &Schema) -> Vec<String> {
    let mut phrases = Vec::new();
    let mut say = |phrase: Option<String>| phrases.extend(phrase);
    let above = if schema.exclusive_minimum {
        "greater than"
    } else {
        "at least"
    };
    let below = if schema.exclusive_maximum {
        "less than"
    } else {
        "at most"
    };
    say(after(above, schema.minimum.as_ref()));
    say(after(below, schema.maximum.as_ref()));
    say(after("a multiple of", schema.multiple_of.as_ref()));
    say(count(schema.min_length, schema.max_length, "character"));
    say(count(schema.min_items, schema.max_items, "item"));
    say(count(schema.min_properties, schema.max_properties, "key"));
    say(after("matches", schema.pattern.as_ref()));
    say(after("has the format", schema.format.as_ref()));
    say(schema.server.format.map(|format| format.to_string()));
    say(after("each key is", schema.server.key_format));
    say(uniqueness(schema));
    say(after("exactly one of", required_by_each(&schema.one_of)));
    say(after("at least one of", required_by_each(&schema.any_of)));
    say(after(
        "dropped without the feature gate",
        schema.server.feature_gate,
    ));
    say(schema
        .server
        .immutable
        .then(|| "cannot be changed".to_owned()));
    say(schema.nullable.then(|| "may be null".to_owned()));
    say(schema
        .preserve_unknown_fields
        .then(|| "keeps unknown fields".to_owned()));
    phrases.extend(schema.all_of.iter().flat_map(self::phrases));
    phrases
}

fn after(words: &str, value: Option<impl Display>) -> Option<String> {
    value.map(|value| format!("{words} {value}"))
}

fn count(least: Option<u64>, most: Option<u64>, unit: &str) -> Option<String> {
    let (words, last) = match (least.filter(|&least| least > 0), most) {
        (Some(least), Some(most)) => (format!("{least} to"), most),
        (Some(least), None) => ("at least".to_owned(), least),
        (None, Some(most)) => ("at most".to_owned(), most),
        (None, None) => return None,
    };
    let plural = if last == 1 { "" } else { "s" };
    Some(format!("{words} {last} {unit}{plural}"))
}

fn uniqueness(list: &Schema) -> Option<String> {
    if !list.list_map_keys.is_empty() {
        return Some(format!("unique by {}", list.list_map_keys.join(" and ")));
    }
    let is_set = list.unique_items || list.list_type == Some(ListType::Set);
    is_set.then(|| "no item twice".to_owned())
}

/// The fields of each choice, if each requires some.
fn required_by_each(choices: &[Schema]) -> Option<String> {
    if choices.is_empty() || choices.iter().any(|choice| choice.required.is_empty()) {
        return None;
    }
    let fields = choices.iter().map(|choice| choice.required.join(" with "));
    Some(Vec::from_iter(fields).join(", "))
}
