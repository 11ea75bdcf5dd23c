//! Finds the kinds whose readiness is inferred differently.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_schema::json::{items, text};
use crdsmith_schema::{Change, Kind, Version};
use serde_json::Value;

use crate::readiness::{Evaluator, ReadinessSource};

pub(super) fn changes(old: &[Kind], new: &[Kind]) -> Vec<Change> {
    let old = served(old);
    let mut changes = Vec::new();
    for (key @ (group, name, version_name), (kind, version)) in served(new) {
        let Some((old_kind, old_version)) = old.get(&key) else {
            continue;
        };
        let before = Evaluator::for_kind(old_kind, old_version);
        let after = Evaluator::for_kind(kind, version);
        if before != after {
            let message = describe(&before, &after);
            let mut change = Change::new(group, name, version_name, "readiness-changed", message);
            change.changes_readiness = true;
            changes.push(change);
        }
    }
    changes
}

fn served(kinds: &[Kind]) -> BTreeMap<(&str, &str, &str), (&Kind, &Version)> {
    let mut all = BTreeMap::new();
    for kind in kinds {
        for version in kind.versions.iter().filter(|version| version.served) {
            let key = (&*kind.group, &*kind.name, &*version.name);
            all.entry(key).or_insert((kind, version));
        }
    }
    all
}

fn describe(before: &Evaluator, after: &Evaluator) -> String {
    let [old, new] = [before, after].map(Inferred::of);
    let (was, is) = (old.in_brief(before), new.in_brief(after));
    if before.source() != after.source() || old.condition != new.condition {
        return format!("readiness was {was}; it is now {is}");
    }
    let mut differences = Vec::new();
    for (words, fields, others) in [
        ("also reads", &new.reads, &old.reads),
        ("no longer reads", &old.reads, &new.reads),
    ] {
        let only: Vec<&str> = fields.difference(others).map(String::as_str).collect();
        if !only.is_empty() {
            differences.push(format!("{words} {}", only.join(", ")));
        }
    }
    if differences.is_empty() {
        return format!("readiness is inferred anew: {}", after.describe());
    }
    format!("readiness {}", differences.join(", and "))
}

/// What an evaluator has taken from a schema, as its stored form names it.
struct Inferred {
    condition: Option<String>,
    reads: BTreeSet<String>,
}

impl Inferred {
    fn of(evaluator: &Evaluator) -> Self {
        let stored = serde_json::to_value(evaluator).unwrap_or(Value::Null);
        let signals = &stored["all"][0]["check"]["inferred"];
        let reads = items(&signals["reads"]).iter();
        Self {
            condition: signals["condition"].as_str().map(str::to_owned),
            reads: reads.map(|path| text(path).to_owned()).collect(),
        }
    }

    fn in_brief(&self, evaluator: &Evaluator) -> String {
        match (evaluator.source(), &self.condition) {
            (ReadinessSource::NoStatus, _) => "assumed once the object exists".to_owned(),
            (ReadinessSource::NoSignal, _) => "not signalled by the schema".to_owned(),
            (ReadinessSource::Inference, Some(name)) => format!("read from the condition {name}"),
            (ReadinessSource::Inference, None) if self.reads.is_empty() => {
                "read from the status".to_owned()
            }
            (ReadinessSource::Inference, None) => {
                let reads: Vec<&str> = self.reads.iter().map(String::as_str).collect();
                format!("read from {}", reads.join(", "))
            }
            _ => "judged by a contract".to_owned(),
        }
    }
}
