//! The `marker=value` pairs after a field's type.

use std::collections::HashSet;

use crdsmith_cel::{Dialect, Pattern, Program};
use crdsmith_schema::{ListType, Rule, Schema, Type};
use serde_json::{Number, Value};

use crate::compose::types::check_rule;

const KNOWN: &str = "required, default, description, minimum, maximum, enum, pattern, minLength, maxLength, minItems, \
    maxItems, uniqueItems, listType, listMapKey, immutable and validation";

/// Applies the markers to `schema`, and says whether the field is required.
pub(super) fn apply(markers: &str, schema: &mut Schema) -> Result<bool, String> {
    let mut is_required = false;
    let mut map_keys: HashSet<String> = schema.list_map_keys.iter().cloned().collect();
    for (key, value) in split(markers)? {
        match key.as_str() {
            "required" => {
                is_required |= boolean(&value).ok_or("`required` must be true or false")?
            }
            "listMapKey" if !map_keys.insert(value.clone()) => {
                return Err(format!("the marker `{key}` names `{value}` twice"));
            }
            _ => apply_one(&key, value, schema)
                .map_err(|cause| format!("the marker `{key}` {cause}"))?,
        }
    }
    if schema.list_map_keys.is_empty() == (schema.list_type == Some(ListType::Map)) {
        return Err("`listType=map` and `listMapKey` need each other".to_owned());
    }
    let is_atomic = |item: &Schema| {
        item.value_type != Some(Type::Object)
            && item.list_type.is_none_or(|it| it == ListType::Atomic)
    };
    if schema.list_type == Some(ListType::Set) && !schema.items.as_deref().is_none_or(is_atomic) {
        return Err(
            "the items of a set must be scalars or plain lists; for structs use `listType=map`"
                .to_owned(),
        );
    }
    let is_always_set = |items: &Schema, key: &str| {
        items
            .properties
            .get(key)
            .is_some_and(|member| member.default.is_some() || items.requires(key))
    };
    match schema.list_map_keys.iter().find(|key| {
        !schema
            .items
            .as_ref()
            .is_some_and(|items| is_always_set(items, key))
    }) {
        Some(key) => Err(format!(
            "the `listMapKey` `{key}` must be a field of the items that is required or has a default"
        )),
        None => Ok(is_required),
    }
}

fn split(markers: &str) -> Result<Vec<(String, String)>, String> {
    let (mut pairs, mut key, mut word) = (Vec::new(), None::<String>, String::new());
    let (mut in_quotes, mut depth, mut chars) = (false, 0_usize, markers.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' if in_quotes => word.extend([c].into_iter().chain(chars.next())),
            '=' if key.is_none() && !in_quotes && depth == 0 => {
                key = Some(std::mem::take(&mut word))
            }
            _ if c.is_whitespace() && !in_quotes && depth == 0 => {
                pairs.extend(
                    key.take()
                        .map(|key| (key, unquoted(&std::mem::take(&mut word)))),
                );
            }
            _ => {
                match c {
                    '"' => in_quotes = !in_quotes,
                    '{' | '[' if !in_quotes => depth += 1,
                    '}' | ']' if !in_quotes => {
                        depth = depth
                            .checked_sub(1)
                            .ok_or("a marker closes a bracket that is not open")?
                    }
                    _ => {}
                }
                word.push(c);
            }
        }
    }
    match key {
        _ if in_quotes || depth > 0 => Err("a marker leaves a quote or a bracket open".to_owned()),
        None if word.is_empty() => Err("a marker must follow the last `|` or space".to_owned()),
        None => Err(format!(
            "the marker `{word}` needs `=` and a value; put a value with spaces in double quotes"
        )),
        Some(key) => Ok(pairs.into_iter().chain([(key, unquoted(&word))]).collect()),
    }
}

fn unquoted(word: &str) -> String {
    let Some(inside) = word
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    else {
        return word.to_owned();
    };
    let (mut text, mut chars) = (String::new(), inside.chars());
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            Some(escaped @ ('"' | '\\')) => text.push(escaped),
            other => text.extend([c].into_iter().chain(other)),
        }
    }
    text
}

/// A value that [`split`] gives back unchanged.
pub(super) fn quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}

/// The spellings that Go takes.
fn boolean(value: &str) -> Option<bool> {
    match value {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

fn apply_one(key: &str, value: String, schema: &mut Schema) -> Result<(), String> {
    let only_for = match key {
        "pattern" | "minLength" | "maxLength" => Some((Type::String, "strings")),
        "minItems" | "maxItems" | "uniqueItems" | "listType" | "listMapKey" => {
            Some((Type::Array, "lists"))
        }
        _ => None,
    };
    if let Some((_, those)) = only_for.filter(|(wanted, _)| schema.value_type != Some(*wanted)) {
        return Err(format!("is only for {those}"));
    }
    let count = || {
        value
            .parse()
            .map(Some)
            .map_err(|_| "must be a whole number that is not negative")
    };
    let bound = || {
        value
            .parse()
            .ok()
            .or(value.parse().ok().and_then(Number::from_f64))
            .ok_or("must be a number")
    };
    let flag = || boolean(&value).ok_or("must be true or false");
    match key {
        "default" => {
            let json = if schema.value_type == Some(Type::String) {
                format!("\"{value}\"")
            } else {
                value
            };
            let help =
                "must be JSON; in a string, quotes and backslashes need two layers of escapes";
            schema.default = Some(serde_json::from_str(&json).map_err(|_| help)?);
        }
        "description" => schema.description = Some(value),
        "minimum" => schema.minimum = Some(bound()?),
        "maximum" => schema.maximum = Some(bound()?),
        "enum" => {
            schema.enum_values = value
                .split(',')
                .map(|it| choice(it.trim(), schema))
                .collect::<Result<_, _>>()?
        }
        "pattern" => {
            Pattern::new(&value).map_err(|error| format!("is no regular expression: {error}"))?;
            schema.pattern = Some(value);
        }
        "minLength" => schema.min_length = count()?,
        "maxLength" => schema.max_length = count()?,
        "minItems" => schema.min_items = count()?,
        "maxItems" => schema.max_items = count()?,
        "uniqueItems" if flag()? => set_list_type(schema, "set")?,
        "listType" => set_list_type(schema, &value)?,
        "listMapKey" => schema.list_map_keys.push(value),
        "immutable" if flag()? => schema
            .rules
            .push(rule("self == oldSelf", "field is immutable")),
        "uniqueItems" | "immutable" => {}
        "validation" => {
            Program::compile(&value, Dialect::Kubernetes, &["self", "oldSelf"])
                .map_err(|error| error.to_string())
                .and_then(|rule| check_rule(&rule, schema))
                .map_err(|cause| format!("does not compile: {cause}"))?;
            schema
                .rules
                .push(rule(&value, &format!("validation failed: {value}")));
        }
        _ => return Err(format!("does not exist; kro has {KNOWN}")),
    }
    Ok(())
}

fn choice(text: &str, schema: &Schema) -> Result<Value, &'static str> {
    match schema.value_type {
        _ if text.is_empty() => Err("has an empty value"),
        Some(Type::String) => Ok(text.into()),
        Some(Type::Integer) => text
            .parse::<i64>()
            .map(Value::from)
            .map_err(|_| "must list whole numbers"),
        _ => Err("is only for strings and integers"),
    }
}

fn set_list_type(schema: &mut Schema, name: &str) -> Result<(), &'static str> {
    let known = [ListType::Atomic, ListType::Set, ListType::Map]
        .into_iter()
        .find(|known| known.as_str() == name);
    let wanted = known.ok_or("must be atomic, set or map")?;
    if *schema.list_type.get_or_insert(wanted) == wanted {
        Ok(())
    } else {
        Err("contradicts an earlier one")
    }
}

fn rule(source: &str, message: &str) -> Rule {
    let mut rule = Rule::default();
    (rule.rule, rule.message) = (source.to_owned(), Some(message.to_owned()));
    rule
}
