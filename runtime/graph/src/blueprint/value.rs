//! What is known of a value before it is deployed, and which parts of it are secret.

use std::collections::HashMap;

use crdsmith_cel::Reference;
use crdsmith_schema::{FieldPath, Step, value_at};
use serde_json::Value;

/// A value, with the places in it that have none yet and those that are secret.
#[derive(Clone, Default)]
pub struct PartialValue {
    pub value: Value,
    /// Where `value` holds a null in place of an expression, and that expression's CEL.
    pub unknown: Vec<(FieldPath, String)>,
    pub secret: Vec<FieldPath>,
    /// Whether this is the whole value. An object that is yet to be applied is not: the server adds to it.
    pub complete: bool,
    /// Whether it comes from the instance alone, so that it will never get a field that it lacks.
    pub is_given: bool,
}

/// What expressions can read, by name. A part with loops is a list of its objects.
#[derive(Clone, Default)]
pub struct Variables(pub HashMap<String, PartialValue>);

impl Variables {
    /// The value of a variable.
    pub fn get(&self, name: &str) -> Option<&PartialValue> {
        self.0.get(name)
    }

    /// Gives a variable a value.
    pub fn insert(&mut self, name: impl Into<String>, value: PartialValue) {
        self.0.insert(name.into(), value);
    }
}

impl PartialValue {
    /// The same value, and all of it secret if `is_secret`.
    #[must_use]
    pub fn secret_if(mut self, is_secret: bool) -> Self {
        if is_secret {
            self.secret = vec![FieldPath::default()];
        }
        self
    }

    /// The fields that have no value yet.
    pub fn unknown_paths(&self) -> Vec<FieldPath> {
        self.unknown.iter().map(|(path, _)| path.clone()).collect()
    }

    pub fn complete(value: Value) -> Self {
        Self {
            value,
            complete: true,
            ..Self::default()
        }
    }

    /// The objects of a loop as one list.
    pub fn list(items: &[Self]) -> Self {
        let mut list = Self::complete(items.iter().map(|item| item.value.clone()).collect());
        for (index, item) in items.iter().enumerate() {
            let within = |path: &FieldPath| {
                [Step::Index(index)]
                    .into_iter()
                    .chain(path.steps().iter().cloned())
                    .collect()
            };
            list.unknown.extend(
                item.unknown
                    .iter()
                    .map(|(path, cel)| (within(path), cel.clone())),
            );
            list.secret.extend(item.secret.iter().map(within));
            list.complete &= item.complete;
        }
        list
    }

    pub(super) fn has(&self, path: &[Step]) -> bool {
        if self
            .unknown
            .iter()
            .any(|(unknown, _)| overlap(unknown.steps(), path))
        {
            return false;
        }
        let written = value_at(&self.value, path);
        let below_list = path
            .iter()
            .position(|step| matches!(step, Step::Key(_)))
            .map(|first| &path[first..]);
        let is_settled = |path: &[Step]| {
            path[0] != "status".into()
                && (path.len() > 1 || path[0] == "data".into())
                && gets_no_defaults(written, path)
        };
        self.complete || below_list.is_some_and(is_settled)
    }

    pub(super) fn lacks(&self, path: &[Step]) -> bool {
        let select = |value: &'_ Value, step: &Step| match step {
            Step::Key(key) => value.get(key).is_some(),
            Step::Index(index) => value.get(index).is_some(),
        };
        let is_missing =
            |(last, outer): (&Step, &[Step])| !select(value_at(&self.value, outer), last);
        self.is_given && self.has(path) && path.split_last().is_some_and(is_missing)
    }

    pub(super) fn is_secret(&self, path: &[Step]) -> bool {
        let (object, inside) = match path {
            [Step::Index(index), inside @ ..] => (&self.value[*index], inside),
            _ => (&self.value, path),
        };
        let is_secret_data = object["kind"] == "Secret"
            && inside.first().is_none_or(|first| {
                ["data", "stringData"]
                    .iter()
                    .any(|field| *first == (*field).into())
            });
        is_secret_data
            || self
                .secret
                .iter()
                .any(|secret| overlap(secret.steps(), path))
    }
}

/// Whether the server keeps a value as it is written. It adds fields to structs, which here only names tell from maps.
fn gets_no_defaults(written: &Value, path: &[Step]) -> bool {
    const MAPS: [&str; 6] = [
        "data",
        "labels",
        "annotations",
        "matchLabels",
        "selector",
        "nodeSelector",
    ];
    match (written, path.last()) {
        (Value::Null, _) => false,
        (Value::Array(items), _) => !items.iter().any(Value::is_object),
        (Value::Object(_), last) => {
            matches!(last, Some(Step::Key(key)) if MAPS.contains(&key.as_str()))
        }
        _ => true,
    }
}

/// Whether one path leads into the other.
pub fn overlap(one: &[Step], other: &[Step]) -> bool {
    one.iter().zip(other).all(|(a, b)| a == b)
}

pub fn steps(reference: &Reference) -> Vec<Step> {
    let step = |step: &crdsmith_cel::Step| match step {
        crdsmith_cel::Step::Field(name) => Some(Step::Key(name.clone())),
        crdsmith_cel::Step::Index(index) => Some(Step::Index(*index)),
        _ => None,
    };
    reference.path.iter().map_while(step).collect()
}
