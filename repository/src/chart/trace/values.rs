//! A chart's values, and which file wrote each.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crdsmith_schema::{Document, FieldPath, Step, try_value_at};
use serde_json::{Map, Value};

use crate::chart::contents::{Chart, Role};
use crate::{Aim, Origin, Place};

/// One file of values.
struct Layer {
    scope: FieldPath,
    document: Document,
    is_packed: bool,
}

pub(in crate::chart) struct Values {
    /// Each overrides those before it.
    layers: Vec<Layer>,
    pub(in crate::chart) merged: Value,
    by_digest: HashMap<u64, Vec<FieldPath>>,
    by_key: HashMap<String, Vec<FieldPath>>,
}

impl Values {
    pub(in crate::chart) fn of(chart: &Chart) -> Self {
        let mut files = Vec::new();
        for used in chart.uses.values() {
            let member = &chart.members[used.member];
            if member.role == Role::Values {
                files.push((used.scope.clone(), &member.file));
            }
        }
        files.sort_by_key(|(scope, _)| Reverse(scope.len()));
        files.extend(chart.given.iter().map(|file| (FieldPath::default(), file)));
        let mut layers = Vec::new();
        let mut merged = Value::Object(Map::new());
        for (scope, file) in files {
            let documents = file.source().into_iter().flat_map(|it| it.documents());
            for document in documents.flatten() {
                let mut value = document.value.clone();
                for key in scope.iter().rev().filter_map(Step::key) {
                    value = Map::from_iter([(key.to_owned(), value)]).into();
                }
                merge(&mut merged, value);
                layers.push(Layer {
                    scope: scope.clone(),
                    document,
                    is_packed: file.packed.is_some(),
                });
            }
        }
        let mut by_digest = HashMap::<_, Vec<_>>::new();
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for_each_digest(&merged, &mut |path, digest| {
            by_digest.entry(digest).or_default().push(path.clone());
            if let Some(Step::Key(key)) = path.last() {
                by_key.entry(key.clone()).or_default().push(path.clone());
            }
        });
        Self {
            layers,
            merged,
            by_digest,
            by_key,
        }
    }

    pub(super) fn with_digest(&self, digest: u64) -> &[FieldPath] {
        self.by_digest.get(&digest).map_or(&[], Vec::as_slice)
    }

    pub(super) fn with_key(&self, key: &str) -> &[FieldPath] {
        self.by_key.get(key).map_or(&[], Vec::as_slice)
    }

    /// Where the last file that has this path writes it. `None` if that file is packed.
    pub(in crate::chart) fn place(&self, path: &[Step], aim: Aim) -> Option<Place> {
        for layer in self.layers.iter().rev() {
            if let Some(within) = path.strip_prefix(layer.scope.steps())
                && try_value_at(&layer.document.value, within).is_some()
            {
                return (!layer.is_packed)
                    .then(|| Origin::place(&layer.document, &within.into(), aim));
            }
        }
        None
    }
}

fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}

/// Visits every value within one, with a number that is the same for equal values.
pub(super) fn for_each_digest(value: &Value, visit: &mut dyn FnMut(&FieldPath, u64)) {
    digest(value, &mut FieldPath::default(), visit);
}

fn digest(value: &Value, path: &mut FieldPath, visit: &mut dyn FnMut(&FieldPath, u64)) -> u64 {
    let mut hasher = DefaultHasher::new();
    std::mem::discriminant(value).hash(&mut hasher);
    let mut child = |step: Step, value| {
        path.push(step);
        let digest = digest(value, path, visit);
        path.pop();
        digest
    };
    match value {
        Value::Object(fields) => {
            let mut fields = Vec::from_iter(fields);
            fields.sort_by_key(|(key, _)| *key);
            for (key, value) in fields {
                let digest = child(key.as_str().into(), value);
                // Helm drops some nulls as it merges.
                if !value.is_null() {
                    (key, digest).hash(&mut hasher);
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                child(index.into(), item).hash(&mut hasher);
            }
        }
        // Helm holds every number as a float.
        Value::Number(number) => number.as_f64().map(f64::to_bits).hash(&mut hasher),
        other => other.hash(&mut hasher),
    }
    visit(path, hasher.finish());
    hasher.finish()
}
