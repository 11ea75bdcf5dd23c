//! The fields in which two states of an object differ.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use crdsmith_schema::json::entries;
use crdsmith_schema::{FieldPath, Step, value_at};
use serde_json::Value;
use similar::{Algorithm, capture_diff_slices_deadline};

use super::{FieldChange, FieldValue};
use crate::ObjectId;
use crate::desired::last_applied_path;

/// They change by themselves, or with every write.
const BOOKKEEPING: [&[&str]; 4] = [
    &["status"],
    &["metadata", "generation"],
    &["metadata", "managedFields"],
    &["metadata", "resourceVersion"],
];

struct Differ<'a> {
    /// Items move, so a list that holds a secret is secret as a whole.
    secret: Vec<&'a [Step]>,
    path: FieldPath,
    changes: Vec<FieldChange>,
}

/// An item of a list before and after. One side is null for an item that comes or goes.
struct Pair<'a> {
    /// In the new list, or for an item that goes in the old one.
    index: usize,
    old: &'a Value,
    new: &'a Value,
}

pub(crate) fn differs(before: &Value, after: &Value) -> bool {
    !changes(before, after, &[], &[]).is_empty()
}

/// `after` holds stand-ins at the `unknown` paths.
pub(super) fn changes(
    before: &Value,
    after: &Value,
    secret: &[FieldPath],
    unknown: &[FieldPath],
) -> Vec<FieldChange> {
    let last_applied = last_applied_path();
    let secret = secret.iter().chain([&last_applied]);
    let up_to_list = secret.filter_map(|path| path.split(|step| step.key().is_none()).next());
    let mut differ = Differ {
        secret: up_to_list.collect(),
        path: FieldPath::default(),
        changes: Vec::new(),
    };
    differ.compare(before, after);
    for path in unknown {
        differ.path = path.clone();
        differ.record(value_at(before, path), FieldValue::Unknown);
    }
    differ.changes
}

impl Differ<'_> {
    fn compare(&mut self, before: &Value, after: &Value) {
        let here = || self.path.iter().map(Step::key);
        let is_here = |keys: &&[&str]| here().eq(keys.iter().copied().map(Some));
        if before == after || BOOKKEEPING.iter().any(is_here) {
            return;
        }
        match (before, after) {
            (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
                let both = entries(before).chain(entries(after));
                let keys: BTreeSet<_> = both.map(|(key, _)| key).collect();
                if keys.is_empty() {
                    self.record(before, self.show(after));
                }
                for key in keys {
                    self.descend(key.as_str().into(), &before[key], &after[key]);
                }
            }
            (Value::Array(old), Value::Array(new)) => {
                let pairs = pair_by_name(old, new).unwrap_or_else(|| pair_by_content(old, new));
                for pair in &pairs {
                    self.descend(pair.index.into(), pair.old, pair.new);
                }
                if is_reordered(&pairs) {
                    self.record(before, self.show(after));
                }
            }
            _ => self.record(before, self.show(after)),
        }
    }

    fn descend(&mut self, step: Step, before: &Value, after: &Value) {
        let is_whole_item = matches!(step, Step::Index(_)) && before.is_null() != after.is_null();
        self.path.push(step);
        if is_whole_item {
            self.record(before, self.show(after));
        } else {
            self.compare(before, after);
        }
        self.path.pop();
    }

    fn record(&mut self, before: &Value, after: FieldValue) {
        self.changes.push(FieldChange {
            path: self.path.to_string(),
            before: self.show(before),
            after,
        });
    }

    fn show(&self, value: &Value) -> FieldValue {
        if value.is_null() {
            FieldValue::Absent
        } else if self.secret.iter().any(|secret| self.path.overlaps(secret)) {
            FieldValue::Secret
        } else {
            FieldValue::Value(value.clone())
        }
    }
}

impl<'a> Pair<'a> {
    fn new(index: usize, old: Option<&'a Value>, new: Option<&'a Value>) -> Self {
        let [old, new] = [old, new].map(|item| item.unwrap_or(&Value::Null));
        Self { index, old, new }
    }
}

/// `None` unless each item has a name of its own.
fn by_name(list: &[Value]) -> Option<HashMap<&str, &Value>> {
    let mut named = HashMap::new();
    for item in list {
        named.insert(item["name"].as_str()?, item);
    }
    (named.len() == list.len()).then_some(named)
}

fn pair_by_name<'a>(old: &'a [Value], new: &'a [Value]) -> Option<Vec<Pair<'a>>> {
    let (old_names, new_names) = (by_name(old)?, by_name(new)?);
    let mut pairs = Vec::new();
    for (index, item) in old.iter().enumerate() {
        if !new_names.contains_key(item["name"].as_str()?) {
            pairs.push(Pair::new(index, Some(item), None));
        }
    }
    for (index, item) in new.iter().enumerate() {
        let partner = old_names.get(item["name"].as_str()?).copied();
        pairs.push(Pair::new(index, partner, Some(item)));
    }
    Some(pairs)
}

/// Passes over the items that both lists have, so that one more item is one change, and matches the
/// rest by position.
fn pair_by_content<'a>(old: &'a [Value], new: &'a [Value]) -> Vec<Pair<'a>> {
    let deadline = Instant::now() + Duration::from_secs(1);
    let mut pairs = Vec::new();
    for run in capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline)) {
        let (_, old_range, new_range) = run.as_tag_tuple();
        let (before, after) = (&old[old_range.clone()], &new[new_range.clone()]);
        for at in 0..before.len().max(after.len()) {
            let range = if at < after.len() {
                &new_range
            } else {
                &old_range
            };
            pairs.push(Pair::new(range.start + at, before.get(at), after.get(at)));
        }
    }
    pairs
}

/// Whether the items that both lists have come in another order.
fn is_reordered(pairs: &[Pair<'_>]) -> bool {
    let is_kept = |pair: &&Pair<'_>| !pair.old.is_null() && !pair.new.is_null();
    // They come in the new order, and point into the old list.
    let kept = pairs.iter().filter(is_kept);
    !kept.map(|pair| std::ptr::from_ref(pair.old)).is_sorted()
}

/// How an update would interrupt service.
pub(super) fn interruption(id: &ObjectId, fields: &[FieldChange]) -> Option<&'static str> {
    let under = |prefix: &'static str| {
        fields
            .iter()
            .filter(move |field| field.path.starts_with(prefix))
    };
    let changes = |prefix| under(prefix).next().is_some();
    let takes_away = |prefix| under(prefix).any(|field| field.before != FieldValue::Absent);
    match (id.group(), id.kind.as_str()) {
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet") => {
            if under("spec.replicas").any(|field| field.after == FieldValue::Value(0.into())) {
                return Some("it is scaled to zero");
            }
            changes("spec.template.").then_some("its pods are replaced")
        }
        ("", "Pod") => changes("spec.containers").then_some("its containers restart"),
        ("", "Service") => {
            let is_rerouted =
                changes("spec.selector") || takes_away("spec.ports") || takes_away("spec.type");
            is_rerouted.then_some("its ports, type or selector change")
        }
        ("gateway.networking.k8s.io", "Gateway") => {
            takes_away("spec.listeners").then_some("a listener changes")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn lines(before: Value, after: Value) -> Vec<String> {
        changes(&json!({"list": before}), &json!({"list": after}), &[], &[])
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    #[test]
    fn an_item_that_comes_or_goes_does_not_change_those_after_it() {
        assert_eq!(
            lines(json!(["a", "b", "c"]), json!(["b", "c"])),
            [r#"list[0]: "a" -> (none)"#]
        );
        assert_eq!(
            lines(
                json!([{"x": 1}, {"x": 2}, {"x": 3}]),
                json!([{"x": 0}, {"x": 1}, {"x": 2}, {"x": 4}])
            ),
            [r#"list[0]: {"x":0}"#, "list[3].x: 3 -> 4"]
        );
    }

    #[test]
    fn a_new_order_is_a_change() {
        assert!(!lines(json!(["a", "b"]), json!(["b", "a"])).is_empty());
    }
}
