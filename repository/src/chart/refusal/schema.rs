//! Explains values that a chart's `values.schema.json` refuses.

use crdsmith_schema::{Error, FieldPath, Step, try_value_at, value_at};
use serde_json::Value;

use super::{SEE_HELM, demand};
use crate::chart::contents::Role;
use crate::chart::trace::Trace;
use crate::{Aim, Problem};

/// One line of helm's list.
struct Complaint<'a> {
    path: FieldPath,
    words: &'a str,
}

pub(super) fn explain(trace: &Trace, said: &str) -> Problem {
    let (chart, values) = (&trace.helm.chart, trace.values());
    let mut schema = None;
    let mut demanded = None;
    for line in said.lines() {
        // Each chart's complaints follow its name.
        if let Some(name) = line.strip_suffix(':') {
            let wanted = format!("/{name}/values.schema.json");
            let mut uses = chart.uses.iter();
            let found = uses.find(|(name, _)| format!("/{name}").ends_with(&wanted));
            schema = found.map(|(_, used)| used).or(schema);
        }
        let Some(used) = schema else {
            continue;
        };
        let schema_place = || chart.line_of(used.member, 1);
        if line.contains("is not valid against metaschema") {
            let error = Error::new("this is not a valid JSON Schema").with_remedy(SEE_HELM);
            return Problem::Broken(schema_place().mark(error));
        }
        let Some(Complaint { mut path, words }) = complaint(line, &used.scope, &values.merged)
        else {
            continue;
        };
        let value = value_at(&values.merged, &path);
        let place = |path: &FieldPath, aim| values.place(path, aim).unwrap_or_else(schema_place);
        let missing = missing_key(words);
        if missing.is_some() || is_blank(value) {
            let place = place(&path, Aim::Key);
            // The key is the schema's own word.
            let schema = chart.members[used.member].file.text();
            if let Some(key) = missing.filter(|key| schema.contains(key)) {
                path.push(key);
            }
            let error = Error::new("values.schema.json asks for this value").with_path(path);
            demanded.get_or_insert(place.mark(error));
            continue;
        }
        let mut aim = Aim::Value;
        if let Some(key) = unknown_key(words).filter(|key| value.get(key).is_some()) {
            path.push(key);
            aim = Aim::Key;
        }
        let place = place(&path, aim);
        let error = Error::new("values.schema.json does not allow this").with_path(path);
        let error = error.with_remedy("change it to what the schema says");
        return Problem::Broken(place.mark(error));
    }
    match demanded {
        Some(error) => demand(chart, error),
        None => {
            let first = chart.members.iter().position(|it| it.role == Role::Schema);
            let member = schema.map(|used| used.member).or(first).unwrap_or_default();
            let error = Error::new("the values do not meet this schema").with_remedy(SEE_HELM);
            Problem::Broken(chart.line_of(member, 1).mark(error))
        }
    }
}

/// Reads `- at '/a/b': words`, or `- a.b: words` as helm had it before 3.18.5.
fn complaint<'a>(line: &'a str, scope: &FieldPath, values: &Value) -> Option<Complaint<'a>> {
    let line = line.trim_start().strip_prefix("- ")?;
    let (keys, words): (Vec<String>, _) = match line.strip_prefix("at '") {
        Some(rest) => {
            let (pointer, words) = rest.split_once("': ")?;
            let unescape = |key: &str| key.replace("~1", "/").replace("~0", "~");
            (pointer.split('/').skip(1).map(unescape).collect(), words)
        }
        None => {
            let (dotted, words) = line.split_once(": ")?;
            let keys = dotted.split('.').filter(|key| *key != "(root)");
            (keys.map(str::to_owned).collect(), words)
        }
    };
    // These only head the lines that follow.
    let is_heading = words.ends_with(" failed")
        || words.ends_with("none matched")
        || words.starts_with("Must validate");
    if is_heading {
        return None;
    }
    let mut path = scope.clone();
    for key in keys {
        let step = match (value_at(values, &path), key.parse()) {
            (Value::Array(_), Ok(index)) => Step::Index(index),
            _ => Step::Key(key),
        };
        if try_value_at(values, &path.join(step.clone())).is_none() {
            break;
        }
        path.push(step);
    }
    Some(Complaint { path, words })
}

fn missing_key(words: &str) -> Option<&str> {
    match words.strip_prefix("missing propert") {
        Some(rest) => rest.split('\'').nth(1),
        None => words.strip_suffix(" is required"),
    }
}

fn unknown_key(words: &str) -> Option<&str> {
    match words.strip_prefix("Additional property ") {
        Some(rest) => rest.strip_suffix(" is not allowed"),
        None => words.strip_prefix("additional propert")?.split('\'').nth(1),
    }
}

/// Whether it is what charts put where the user is to fill something in.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}
