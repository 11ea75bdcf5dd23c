//! Tells with no request that applying an object again would change nothing.
//!
//! The inventory keeps two hashes: of what was sent, and of what the server made of those same
//! fields. While both are equal, neither the graph nor the cluster has changed. Secret values stay
//! out of them, since a hash of a weak password gives it away, and are compared directly.

use crdsmith_schema::json::entries;
use crdsmith_schema::{FieldPath, Step, value_at};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use super::Desired;
use crate::object::{Owner, fields};
use crate::util::short_hex;

impl Desired {
    /// Both hashes, given what the server has made of this object.
    pub(crate) fn digest(&self, live: &Value, owner: &Owner) -> String {
        let mut hash = Sha256::new();
        let owned = fields::applied_by(live, owner);
        if self.secret.is_empty() {
            feed_projection(&mut hash, live, &self.object);
            feed(&mut hash, owned, &[]);
        } else {
            hash.update(outline(owned));
        }
        format!("{}-{}", self.request_digest(), short_hex(hash))
    }

    /// The first hash alone.
    pub(crate) fn request_digest(&self) -> String {
        let mut hash = Sha256::new();
        let hidden: Vec<_> = self.secret.iter().map(FieldPath::steps).collect();
        feed(&mut hash, &self.object, &hidden);
        short_hex(hash)
    }

    /// Whether the graph asks for what it asked for when `recorded` was taken, secret values aside.
    pub(crate) fn is_same_request(&self, recorded: &str) -> bool {
        recorded.starts_with(&self.request_digest())
    }

    /// Whether neither the graph nor the cluster has changed the object since `recorded` was taken.
    pub(crate) fn is_current(&self, recorded: Option<&str>, live: &Value, owner: &Owner) -> bool {
        let is_equal = |path: &FieldPath| value_at(&self.object, path) == value_at(live, path);
        self.unknown.is_empty()
            && recorded.is_some_and(|recorded| recorded == self.digest(live, owner))
            && (self.secret.is_empty()
                || (contains(live, &self.object) && self.secret.iter().all(is_equal)))
    }
}

fn sorted(map: &Value) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = entries(map).collect();
    entries.sort_unstable_by_key(|(key, _)| *key);
    entries
}

fn feed_key(hash: &mut Sha256, key: &str) {
    hash.update((key.len() as u64).to_le_bytes());
    hash.update(key);
}

/// Hashes a value whatever the order of its keys, leaving out what is at the `hidden` paths.
fn feed(hash: &mut Sha256, value: &Value, hidden: &[&[Step]]) {
    if hidden.iter().any(|path| path.is_empty()) {
        return hash.update("*");
    }
    match value {
        Value::Object(_) => {
            hash.update("{");
            for (key, value) in sorted(value) {
                feed_key(hash, key);
                feed(hash, value, &below(hidden, |step| step.key() == Some(key)));
            }
            hash.update("}");
        }
        Value::Array(items) => {
            hash.update("[");
            for (index, item) in items.iter().enumerate() {
                feed(hash, item, &below(hidden, |step| *step == index.into()));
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

/// The rest of each path whose first step fits.
fn below<'a>(paths: &[&'a [Step]], fits: impl Fn(&Step) -> bool) -> Vec<&'a [Step]> {
    let split = paths.iter().filter_map(|path| path.split_first());
    let fitting = split.filter(|(first, _)| fits(first));
    fitting.map(|(_, rest)| rest).collect()
}

/// Hashes the live values of the keys that `desired` sets. Lists count whole.
fn feed_projection(hash: &mut Sha256, live: &Value, desired: &Value) {
    if !desired.is_object() || !live.is_object() {
        return feed(hash, live, &[]);
    }
    for (key, value) in sorted(desired) {
        feed_projection(hash, &live[key], value);
    }
}

/// A `managedFields` tree without the keys of list items, which are values.
fn outline(tree: &Value) -> String {
    let mut parts = Vec::new();
    for (key, below) in entries(tree) {
        let name = if key.starts_with("f:") { key } else { "" };
        parts.push(format!("{name}({})", outline(below)));
    }
    parts.sort_unstable();
    parts.concat()
}

fn contains(live: &Value, desired: &Value) -> bool {
    match (live, desired) {
        (Value::Object(_) | Value::Null, Value::Object(_)) => {
            entries(desired).all(|(key, value)| contains(&live[key], value))
        }
        (Value::Array(live), Value::Array(desired)) => {
            let mut pairs = live.iter().zip(desired);
            live.len() == desired.len() && pairs.all(|(live, desired)| contains(live, desired))
        }
        _ => live == desired,
    }
}
