//! Tells with no request that applying an object again would change nothing.
//!
//! The inventory keeps two hashes: of what was sent, and of what the server made of those same fields. While both are
//! equal, neither the graph nor the cluster has changed. Secret values stay out of them, since a hash of a weak password
//! gives it away, and are compared directly.

use crdsmith_schema::{FieldPath, Step};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use super::desired::Desired;
use super::{Owner, fields, value_at};

pub(crate) fn of_text(text: &str) -> String {
    finish(Sha256::new_with_prefix(text))
}

fn finish(hash: Sha256) -> String {
    hash.finalize()
        .iter()
        .take(10)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

pub(crate) fn of(desired: &Desired, live: &Value, owner: &Owner) -> String {
    let mut hash = Sha256::new();
    let owned = fields::applied_by(live, owner);
    if desired.secret.is_empty() {
        feed_projection(&mut hash, live, &desired.object);
        feed(&mut hash, owned, &[]);
    } else {
        hash.update(outline(owned));
    }
    format!("{}-{}", of_desired(desired), finish(hash))
}

pub(crate) fn of_desired(desired: &Desired) -> String {
    let mut hash = Sha256::new();
    feed(
        &mut hash,
        &desired.object,
        &desired
            .secret
            .iter()
            .map(FieldPath::steps)
            .collect::<Vec<_>>(),
    );
    finish(hash)
}

/// Whether the graph asks for what it asked for when `recorded` was taken, secret values aside.
pub(crate) fn is_same_request(recorded: Option<&str>, desired: &Desired) -> bool {
    recorded.is_some_and(|recorded| recorded.starts_with(&of_desired(desired)))
}

pub(crate) fn is_current(
    recorded: Option<&str>,
    desired: &Desired,
    live: &Value,
    owner: &Owner,
) -> bool {
    let is_equal =
        |path: &FieldPath| value_at(&desired.object, path.steps()) == value_at(live, path.steps());
    recorded.is_some_and(|recorded| recorded == of(desired, live, owner))
        && (desired.secret.is_empty()
            || (contains(live, &desired.object) && desired.secret.iter().all(is_equal)))
}

fn sorted(entries: &serde_json::Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_unstable_by_key(|(key, _)| *key);
    entries
}

fn feed_key(hash: &mut Sha256, key: &str) {
    hash.update((key.len() as u64).to_le_bytes());
    hash.update(key);
}

/// Hashes a value whatever the order of its keys, leaving out what is at the `hidden` paths.
fn feed(hash: &mut Sha256, value: &Value, hidden: &[&[Step]]) {
    let below = |is_step: &dyn Fn(&Step) -> bool| -> Vec<&[Step]> {
        hidden
            .iter()
            .filter_map(|path| path.split_first())
            .filter(|(step, _)| is_step(step))
            .map(|it| it.1)
            .collect()
    };
    match value {
        _ if hidden.iter().any(|path| path.is_empty()) => hash.update("*"),
        Value::Object(entries) => {
            hash.update("{");
            for (key, value) in sorted(entries) {
                feed_key(hash, key);
                feed(
                    hash,
                    value,
                    &below(&|step| matches!(step, Step::Key(name) if name == key)),
                );
            }
            hash.update("}");
        }
        Value::Array(items) => {
            hash.update("[");
            for (index, item) in items.iter().enumerate() {
                feed(hash, item, &below(&|step| *step == Step::Index(index)));
            }
            hash.update("]");
        }
        Value::String(text) => {
            hash.update("\"");
            feed_key(hash, text);
        }
        scalar => hash.update(format!("{scalar},")),
    }
}

/// Hashes the live values of the keys that `desired` sets. Lists count whole.
fn feed_projection(hash: &mut Sha256, live: &Value, desired: &Value) {
    match desired.as_object().filter(|_| live.is_object()) {
        Some(entries) => sorted(entries)
            .into_iter()
            .for_each(|(key, value)| feed_projection(hash, &live[key], value)),
        None => feed(hash, live, &[]),
    }
}

/// A `managedFields` tree without the keys of list items, which are values.
fn outline(tree: &Value) -> String {
    let entries = tree.as_object().into_iter().flatten();
    let name = |key: &'_ str| {
        if key.starts_with("f:") {
            key.to_owned()
        } else {
            String::new()
        }
    };
    let mut parts: Vec<String> = entries
        .map(|(key, below)| format!("{}({})", name(key), outline(below)))
        .collect();
    parts.sort_unstable();
    parts.concat()
}

fn contains(live: &Value, desired: &Value) -> bool {
    match (live, desired) {
        (Value::Object(_) | Value::Null, Value::Object(entries)) => entries
            .iter()
            .all(|(key, value)| contains(&live[key], value)),
        (Value::Array(live), Value::Array(desired)) => {
            live.len() == desired.len()
                && live
                    .iter()
                    .zip(desired)
                    .all(|(live, desired)| contains(live, desired))
        }
        _ => live == desired,
    }
}
