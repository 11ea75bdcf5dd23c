//! The fields in which two states of an object differ.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use crdsmith_schema::{FieldPath, Step};
use serde_json::Value;
use similar::{Algorithm, capture_diff_slices_deadline};

use super::{FieldChange, FieldValue};
use crate::desired::LAST_APPLIED;
use crate::{ObjectId, overlap, value_at};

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
    path: Vec<Step>,
    changes: Vec<FieldChange>,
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
    let last_applied = FieldPath::from_iter(LAST_APPLIED);
    let secret = secret.iter().chain([&last_applied]).map(FieldPath::steps);
    let secret = secret
        .filter_map(|steps| steps.split(|step| matches!(step, Step::Index(_))).next())
        .collect();
    let mut differ = Differ {
        secret,
        path: Vec::new(),
        changes: Vec::new(),
    };
    differ.compare(before, after);
    for path in unknown {
        differ.path = path.steps().to_vec();
        let before = differ.show(value_at(before, path.steps()));
        differ.changes.push(FieldChange {
            path: path.to_string(),
            before,
            after: FieldValue::Unknown,
        });
    }
    differ.changes
}

impl Differ<'_> {
    fn compare(&mut self, before: &Value, after: &Value) {
        let is_at = |keys: &&[&str]| {
            let is_key =
                |(key, step): (&&str, &Step)| matches!(step, Step::Key(name) if name == key);
            keys.len() == self.path.len() && keys.iter().zip(&self.path).all(is_key)
        };
        if before == after || BOOKKEEPING.iter().any(is_at) {
            return;
        }
        let is_filled_map =
            |value: &Value| value.as_object().is_some_and(|entries| !entries.is_empty());
        let is_map_or_absent = |value: &Value| value.is_object() || value.is_null();
        match (before, after) {
            _ if [before, after].into_iter().all(is_map_or_absent)
                && [before, after].into_iter().any(is_filled_map) =>
            {
                let keys = [before, after]
                    .into_iter()
                    .filter_map(Value::as_object)
                    .flat_map(|entries| entries.keys());
                for key in keys.collect::<BTreeSet<_>>() {
                    self.descend(key.as_str().into(), &before[key], &after[key]);
                }
            }
            (Value::Array(old), Value::Array(new)) => {
                let pairs = pairs(old, new);
                pairs
                    .iter()
                    .for_each(|&(index, old, new)| self.descend(index.into(), old, new));
                if is_reordered(&pairs) {
                    self.record(before, after);
                }
            }
            _ => self.record(before, after),
        }
    }

    fn descend(&mut self, step: Step, before: &Value, after: &Value) {
        let is_whole_item = matches!(step, Step::Index(_)) && before.is_null() != after.is_null();
        self.path.push(step);
        if is_whole_item {
            self.record(before, after)
        } else {
            self.compare(before, after)
        }
        self.path.pop();
    }

    fn record(&mut self, before: &Value, after: &Value) {
        let path = self.path.iter().cloned().collect::<FieldPath>().to_string();
        self.changes.push(FieldChange {
            path,
            before: self.show(before),
            after: self.show(after),
        });
    }

    fn show(&self, value: &Value) -> FieldValue {
        match value {
            Value::Null => FieldValue::Absent,
            _ if self.secret.iter().any(|secret| overlap(secret, &self.path)) => FieldValue::Secret,
            _ => FieldValue::Value(value.clone()),
        }
    }
}

/// Matches the items of two lists: by name where each has its own, and otherwise by content.
fn pairs<'a>(old: &'a [Value], new: &'a [Value]) -> Vec<(usize, &'a Value, &'a Value)> {
    let by_name = |list: &'a [Value]| {
        let named: HashMap<_, _> = list
            .iter()
            .filter_map(|item| Some((item["name"].as_str()?, item)))
            .collect();
        (named.len() == list.len()).then_some(named)
    };
    let or_null = |item: Option<&'a Value>| item.unwrap_or(&Value::Null);
    let Some((old_names, new_names)) = by_name(old).zip(by_name(new)) else {
        return pairs_between_equals(old, new);
    };
    let partner =
        |names: &HashMap<&str, &'a Value>, item: &Value| names.get(item["name"].as_str()?).copied();
    let removed = old
        .iter()
        .enumerate()
        .filter(|(_, item)| partner(&new_names, item).is_none());
    let kept = new
        .iter()
        .enumerate()
        .map(|(at, item)| (at, or_null(partner(&old_names, item)), item));
    removed
        .map(|(at, item)| (at, item, &Value::Null))
        .chain(kept)
        .collect()
}

/// Whether the items that both lists have come in another order.
fn is_reordered(pairs: &[(usize, &Value, &Value)]) -> bool {
    let kept = pairs
        .iter()
        .copied()
        .filter(|(_, old, new)| !old.is_null() && !new.is_null());
    // They come in the new order, and point into the old list.
    !kept.map(|(_, old, _)| std::ptr::from_ref(old)).is_sorted()
}

/// Passes over the items that both lists have, so that one more item is one change, and matches the rest by position.
fn pairs_between_equals<'a>(
    old: &'a [Value],
    new: &'a [Value],
) -> Vec<(usize, &'a Value, &'a Value)> {
    let deadline = Instant::now() + Duration::from_secs(1);
    let mut pairs = Vec::new();
    for run in capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline)) {
        let (_, old_range, new_range) = run.as_tag_tuple();
        let (before, after) = (&old[old_range.clone()], &new[new_range.clone()]);
        for at in 0..before.len().max(after.len()) {
            pairs.push(match after.get(at) {
                Some(item) => (
                    new_range.start + at,
                    before.get(at).unwrap_or(&Value::Null),
                    item,
                ),
                None => (old_range.start + at, &before[at], &Value::Null),
            });
        }
    }
    pairs
}

/// How an update would interrupt service.
pub(super) fn interruption(id: &ObjectId, fields: &[FieldChange]) -> Option<&'static str> {
    let under = |prefix: &'static str| {
        fields
            .iter()
            .filter(move |field| field.path.starts_with(prefix))
    };
    let is_workload = ["Deployment", "StatefulSet", "DaemonSet"]
        .iter()
        .any(|kind| id.is("apps", kind));
    let takes_away = |prefix| under(prefix).any(|field| field.before != FieldValue::Absent);
    let is_rerouted = under("spec.selector").next().is_some()
        || takes_away("spec.ports")
        || takes_away("spec.type");
    if is_workload && under("spec.replicas").any(|field| field.after == FieldValue::Value(0.into()))
    {
        Some("it is scaled to zero")
    } else if is_workload && under("spec.template.").next().is_some() {
        Some("its pods are replaced")
    } else if id.is("", "Pod") && under("spec.containers").next().is_some() {
        Some("its containers restart")
    } else if id.is("", "Service") && is_rerouted {
        Some("its ports, type or selector change")
    } else if id.is("gateway.networking.k8s.io", "Gateway") && takes_away("spec.listeners") {
        Some("a listener changes")
    } else {
        None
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
