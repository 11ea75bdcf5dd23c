//! What an object would become if the fields of a plan were all that changed.

use std::collections::BTreeSet;

use crdsmith_runtime::deploy::{FieldChange, FieldValue};
use crdsmith_schema::{FieldPath, Step, value_at};
use serde_json::Value;

/// A plan says "none" both of a null and of a field that is not there.
pub(super) fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(entries) => entries
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        _ => value.clone(),
    }
}

/// A plan does not show secret values, so they come from `live`. What it has wrong of `before` is
/// added to `faults`.
pub(super) fn replayed(
    before: &Value,
    live: &Value,
    fields: &[FieldChange],
    faults: &mut Vec<String>,
) -> Value {
    let paths: Vec<FieldPath> = fields
        .iter()
        .map(|field| field.path.parse().unwrap())
        .collect();
    let edits = fields.iter().zip(&paths).map(|(field, path)| Edit {
        path: &field.path,
        rest: path.steps(),
        old: shown(&field.before, before, path),
        new: shown(&field.after, live, path),
    });
    without_nulls(&replay(before, &edits.collect::<Vec<_>>(), faults))
}

#[derive(Clone)]
struct Edit<'a> {
    path: &'a str,
    /// The steps that are still to go.
    rest: &'a [Step],
    old: Value,
    new: Value,
}

fn shown(side: &FieldValue, object: &Value, path: &FieldPath) -> Value {
    match side {
        FieldValue::Absent => Value::Null,
        FieldValue::Value(value) => without_nulls(value),
        _ => value_at(object, path.steps()).clone(),
    }
}

fn replay(value: &Value, edits: &[Edit<'_>], faults: &mut Vec<String>) -> Value {
    if let Some(edit) = edits.iter().find(|edit| edit.rest.is_empty()) {
        check(edit, value, faults);
        return edit.new.clone();
    }
    let mut value = value.clone();
    let mut edits = edits.to_vec();
    if let Value::Array(items) = &mut value {
        // An item that goes has its old index, and any other its new one.
        let gone: Vec<_> = edits
            .extract_if(.., |edit| edit.rest.len() == 1 && edit.new.is_null())
            .collect();
        for edit in gone.iter().rev() {
            check(edit, &items.remove(index(edit)), faults);
        }
        for edit in edits.extract_if(.., |edit| edit.rest.len() == 1 && edit.old.is_null()) {
            items.insert(index(&edit), edit.new);
        }
    }
    for step in edits
        .iter()
        .map(|edit| &edit.rest[0])
        .collect::<BTreeSet<_>>()
    {
        let below = edits.iter().filter(|edit| edit.rest[0] == *step);
        let below: Vec<_> = below
            .map(|edit| Edit {
                rest: &edit.rest[1..],
                ..edit.clone()
            })
            .collect();
        let new = replay(value_at(&value, std::slice::from_ref(step)), &below, faults);
        match step {
            Step::Key(key) => value[key] = new,
            Step::Index(index) => value[index] = new,
        }
    }
    value
}

fn index(edit: &Edit<'_>) -> usize {
    let Step::Index(index) = edit.rest[0] else {
        panic!("{} is not in a list", edit.path)
    };
    index
}

fn check(edit: &Edit<'_>, old: &Value, faults: &mut Vec<String>) {
    if edit.old != *old {
        faults.push(format!(
            "the plan has {} at {}, where there was {old}",
            edit.old, edit.path
        ));
    }
    if edit.old == edit.new {
        faults.push(format!("planned, and no change: {}", edit.path));
    }
}
