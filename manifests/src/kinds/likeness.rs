//! Tells copies of a CRD from rivals. Copies may differ in whatever cannot change a verdict.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, OnceLock};

use crdsmith_schema::{Kind, Schema, Version};
use serde_json::Value;

const RULES: &str = "x-kubernetes-validations";

/// A kind that remembers enough of its schemas to be told from many rivals cheaply.
pub(super) struct Likeness {
    pub(super) kind: Arc<Kind>,
    /// For each version, the hashes of its [`demands`] without and with its rules.
    hashes: Vec<[OnceLock<u64>; 2]>,
}

impl Likeness {
    pub(super) fn of(kind: Arc<Kind>) -> Self {
        let hashes = vec![Default::default(); kind.versions.len()];
        Self { kind, hashes }
    }

    /// Whether they have the same versions, and judge the objects of each alike.
    pub(super) fn is_copy_of(&self, other: &Self) -> bool {
        let (a, b) = (&self.kind, &other.kind);
        let mut versions = a.versions.iter();
        a.is(&b.group, &b.name)
            && a.versions.len() == b.versions.len()
            && versions.all(|version| self.judges_like(other, &version.name))
    }

    /// Whether they give the same verdict on each object of this version. Where the rules of one
    /// are withheld, those of the other do not count.
    pub(super) fn judges_like(&self, other: &Self, version: &str) -> bool {
        let (a, b) = (&self.kind, &other.kind);
        let with_rules = !a.text_withheld && !b.text_withheld;
        let ((x, x_hash), (y, y_hash)) =
            match [self, other].map(|it| it.served(version, with_rules)) {
                [None, None] => return true,
                [Some(x), Some(y)] => (x, y),
                _ => return false,
            };
        if matches!((x_hash.get(), y_hash.get()), (Some(x), Some(y)) if x != y) {
            return false;
        }
        let hash = |cell: &OnceLock<u64>, schema| {
            let hasher = BuildHasherDefault::<DefaultHasher>::default();
            *cell.get_or_init(|| hasher.hash_one(demands(schema, with_rules)))
        };
        (a.namespaced, a.built_in) == (b.namespaced, b.built_in)
            && (x.deprecated, x.status_subresource) == (y.deprecated, y.status_subresource)
            && x.scale == y.scale
            && a.definitions == b.definitions
            && (x.schema == y.schema
                || (hash(x_hash, &x.schema) == hash(y_hash, &y.schema)
                    && demands(&x.schema, with_rules) == demands(&y.schema, with_rules)))
    }

    fn served(&self, name: &str, with_rules: bool) -> Option<(&Version, &OnceLock<u64>)> {
        let mut versions = self.kind.versions.iter().zip(&self.hashes);
        let (version, hashes) = versions.find(|(version, _)| version.name == name)?;
        let hash = &hashes[usize::from(with_rules)];
        version.served.then_some((version, hash))
    }
}

/// What a schema asks of a value, in one spelling.
fn demands(schema: &Schema, with_rules: bool) -> Value {
    let mut json = schema.to_json();
    reduce(&mut json, with_rules);
    json
}

fn reduce(schema: &mut Value, with_rules: bool) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    keywords.retain(|keyword, value| match keyword.as_str() {
        "description" | "title" | "example" | "externalDocs" | "$schema" | "id" => false,
        "x-kubernetes-map-type" => false,
        "x-kubernetes-list-type" => value != "atomic",
        RULES => with_rules,
        _ => keyword.starts_with("x-kubernetes-") || !keyword.starts_with("x-"),
    });
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                for property in properties.values_mut() {
                    reduce(property, with_rules);
                }
            }
            ("items" | "additionalProperties" | "not", inner) => reduce(inner, with_rules),
            ("allOf" | "anyOf" | "oneOf", Value::Array(choices)) => {
                for choice in choices.iter_mut() {
                    reduce(choice, with_rules);
                }
                choices.sort_by_cached_key(Value::to_string);
            }
            (RULES, Value::Array(rules)) => {
                for rule in rules.iter_mut().filter_map(Value::as_object_mut) {
                    rule.retain(|key, _| key == "rule" || key == "optionalOldSelf");
                }
                make_set(rules);
            }
            ("enum" | "required" | "x-kubernetes-list-map-keys", Value::Array(items)) => {
                make_set(items);
            }
            _ => {}
        }
    }
}

fn make_set(items: &mut Vec<Value>) {
    items.sort_by_cached_key(Value::to_string);
    items.dedup();
}
