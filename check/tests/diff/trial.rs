//! Holds the changes between two releases against objects: each error that only the new release
//! finds must be explained by a change that is said to break manifests.

use std::collections::BTreeSet;
use std::fmt;

use crdsmith_check::{Cause, Finding, Outcome, Report, Validator};
use crdsmith_schema::{Change, FieldPath, Kind, Step, Version, split_api_version, value_at_mut};
use crdsmith_testkit::{Fill, Generator};
use fastrand::Rng;
use rayon::prelude::*;
use serde_json::Value;

use crate::aimed::{aimed_at, edges, make_room_for_all_fields};

/// For each version of each kind.
const SEEDS: u64 = 24;

#[derive(Default)]
pub(crate) struct Tally {
    /// Creations and updates that the old release accepts.
    pub(crate) accepted: usize,
    /// Those of them that the new one refuses.
    pub(crate) refused: usize,
    pub(crate) misses: Vec<String>,
    /// The indices of the changes that some refusal has shown to be breaks.
    shown: BTreeSet<usize>,
}

impl Tally {
    pub(crate) fn and(mut self, other: Self) -> Self {
        self.accepted += other.accepted;
        self.refused += other.refused;
        self.misses.extend(other.misses);
        self.shown.extend(other.shown);
        self
    }

    #[track_caller]
    pub(crate) fn assert_no_miss(&self) {
        let first = &self.misses[..self.misses.len().min(6)];
        assert!(first.is_empty(), "{self}\n{}", first.join("\n\n"));
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (accepted, refused, missed) = (self.accepted, self.refused, self.misses.len());
        write!(
            f,
            "{accepted} accepted before, {refused} refused now, {missed} errors unexplained"
        )
    }
}

pub(crate) struct Trial {
    old: Validator,
    new: Validator,
    pub(crate) changes: Vec<Change>,
}

/// The server stores a list in place of a string that has a format, but no controller reads it.
fn is_accepted(report: &Report) -> bool {
    let has_wrong_type = report.warnings().iter().any(|it| it.cause() == Cause::Type);
    report.outcome() == Outcome::Valid && !has_wrong_type
}

impl Trial {
    pub(crate) fn new(old: &[Kind], new: &[Kind]) -> Self {
        Self {
            changes: crdsmith_check::diff(old, new),
            old: old.iter().cloned().collect(),
            new: new.iter().cloned().collect(),
        }
    }

    /// Judges a creation, or the replacement of `stored`. Tells whether the old release accepts it.
    pub(crate) fn judge(&self, object: &Value, stored: Option<&Value>, tally: &mut Tally) -> bool {
        let validate = |validator: &Validator| match stored {
            Some(stored) => validator.validate_update(object, stored),
            None => validator.validate(object),
        };
        if !is_accepted(&validate(&self.old)) {
            return false;
        }
        tally.accepted += 1;
        let api_version = object["apiVersion"].as_str().unwrap();
        let kind = object["kind"].as_str().unwrap();
        let mut explain = |error: &dyn fmt::Display, explains: &dyn Fn(&Change) -> bool| {
            let mut is_explained = false;
            for (index, change) in self.changes.iter().enumerate() {
                let is_its = change.kind == kind
                    && split_api_version(api_version) == (&change.group, &change.version);
                if is_its && change.breaks_manifests && explains(change) {
                    is_explained = true;
                    tally.shown.insert(index);
                }
            }
            if !is_explained {
                tally.misses.push(format!("{api_version} {kind}: {error}"));
            }
        };
        let found = self.new.find(api_version, kind);
        let Some((_, version)) = found.filter(|(_, version)| version.served) else {
            explain(&"is not served", &|change| change.path.is_empty());
            tally.refused += 1;
            return true;
        };
        let report = validate(&self.new);
        for error in report.errors() {
            let path = schema_path(error.path(), version);
            explain(error, &|change| explains(change, error, &path));
        }
        tally.refused += usize::from(!report.errors().is_empty());
        true
    }

    /// Takes out of an object what the old release objects to, since the generator meets no rule.
    fn repair(&self, object: &mut Value) {
        for _ in 0..12 {
            let report = self.old.validate(object);
            if report.errors().is_empty() {
                return;
            }
            for error in report.errors().iter().rev() {
                remove_at_or_around(object, error.path().clone());
            }
        }
    }

    fn try_version(&self, kind: &Kind, version: &Version) -> Tally {
        let mut tally = Tally::default();
        for seed in 0..SEEDS {
            let mut generator = Generator::new(seed);
            let fill = match seed % 12 {
                0 => Fill::Full,
                1 => Fill::Minimal,
                _ => Fill::Sparse,
            };
            let mut object = generator.object(kind, version, fill);
            self.repair(&mut object);
            if !self.judge(&object, None, &mut tally) {
                continue;
            }
            for round in 0..6 {
                let mut edited = object.clone();
                generator.mutate(kind, version, &mut edited);
                let stored = (round % 3 == 2).then_some(&object);
                if self.judge(&edited, stored, &mut tally) && stored.is_none() {
                    object = edited;
                }
            }
        }
        tally
    }

    /// Tries the edges of each path that has changed, whether that is said to break or not.
    fn try_changed_paths(&self, kind: &Kind, version: &Version) -> Tally {
        let is_its = |it: &&Change| kind.is(&it.group, &it.kind) && it.version == version.name;
        let changes = self.changes.iter().filter(is_its);
        let changes = changes.filter(|it| it.change != "field-added" || it.breaks_manifests);
        let paths: BTreeSet<&str> = changes.map(|change| change.path.as_str()).collect();
        let mut tally = Tally::default();
        let mut roomy = version.clone();
        make_room_for_all_fields(&mut roomy.schema);
        for seed in 0..3 {
            let full = Generator::new(seed).object(kind, &roomy, Fill::Full);
            let rng = &mut Rng::with_seed(seed);
            for path in &paths {
                let (object, pointer) = aimed_at(&full, &version.schema, path, rng);
                let mut objects = vec![object.clone(), object.clone()];
                let (parent, name) = pointer.rsplit_once('/').unwrap();
                if let Some(Value::Object(fields)) = objects[1].pointer_mut(parent) {
                    fields.remove(name);
                }
                for edge in object.pointer(&pointer).map(edges).unwrap_or_default() {
                    let mut edited = object.clone();
                    *edited.pointer_mut(&pointer).unwrap() = edge;
                    objects.push(edited);
                }
                for mut object in objects {
                    self.repair(&mut object);
                    self.judge(&object, None, &mut tally);
                }
            }
        }
        tally
    }

    /// Tries seeded objects of each version that the `old` kinds serve.
    fn try_kinds(&self, old: &[Kind]) -> Tally {
        let versions = old
            .iter()
            .flat_map(|kind| kind.versions.iter().map(move |it| (kind, it)));
        let served: Vec<_> = versions.filter(|(_, version)| version.served).collect();
        let each = served.into_par_iter().map(|(kind, version)| {
            self.try_version(kind, version)
                .and(self.try_changed_paths(kind, version))
        });
        each.reduce(Tally::default, Tally::and)
    }
}

/// Tries the upgrade and the way back, and returns the changes of the upgrade.
pub(crate) fn try_both_ways(name: &str, old: &[Kind], new: &[Kind]) -> Vec<Change> {
    let [up, _] = [("up", old, new), ("down", new, old)].map(|(way, from, to)| {
        let trial = Trial::new(from, to);
        let tally = trial.try_kinds(from);
        let breaks = trial
            .changes
            .iter()
            .filter(|it| it.breaks_manifests)
            .count();
        println!(
            "{name}, {way}: {tally}; {} of {breaks} breaks shown",
            tally.shown.len()
        );
        tally.assert_no_miss();
        assert!(tally.accepted > 200, "{tally}");
        trial.changes
    });
    up
}

fn remove_at_or_around(object: &mut Value, mut path: FieldPath) {
    while let Some(last) = path.pop() {
        match (value_at_mut(object, path.steps()), last) {
            (Some(Value::Object(fields)), Step::Key(key)) if fields.contains_key(&key) => {
                fields.remove(&key);
                return;
            }
            (Some(Value::Array(items)), Step::Index(index)) if index < items.len() => {
                items.remove(index);
                return;
            }
            (None, _) => return,
            _ => {}
        }
    }
}

/// As a change names it, with `[]` for an item of a list or a map.
fn schema_path(path: &FieldPath, version: &Version) -> String {
    let (mut text, mut schema) = (String::new(), Some(&version.schema));
    for step in path.steps() {
        match step {
            Step::Key(key) if schema.is_none_or(|it| it.map_values().is_none()) => {
                let step = FieldPath::from_iter([key.as_str()]).to_string();
                if !text.is_empty() && !step.starts_with('[') {
                    text.push('.');
                }
                text += &step;
                schema = schema.and_then(|it| it.properties.get(key));
            }
            _ => {
                text += "[]";
                schema = schema.and_then(|it| it.items.as_deref().or(it.map_values()));
            }
        }
    }
    text
}

fn is_within(path: &str, outer: &str) -> bool {
    let rest = path.strip_prefix(outer);
    outer.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// A change explains only errors of its own sort, so that one break cannot cover for another.
fn explains(change: &Change, error: &Finding, path: &str) -> bool {
    let (is_here, is_above) = (change.path == path, is_within(path, &change.path));
    let is_near = is_above || is_within(&change.path, path.trim_end_matches("[]"));
    let cause = error.cause();
    match change.change {
        "rule-added" => {
            let words = change.rule_message.as_deref().map(str::trim);
            let is_its_failure = words.is_none_or(|words| error.to_string().contains(words));
            cause == Cause::Rule && is_above && is_its_failure
        }
        "bound-tightened" | "bound-loosened" | "multiple-changed" => {
            is_here && cause == Cause::Bounds
        }
        "pattern-changed" => is_here && cause == Cause::Pattern,
        "enum-added" | "enum-value-removed" => is_here && cause == Cause::Enum,
        "field-required" => is_here && cause == Cause::Required,
        "uniqueness-changed" => is_near && matches!(cause, Cause::Duplicate | Cause::Rule),
        // These also change what the demands around a value see.
        "default-added" | "default-changed" | "default-removed" | "field-added"
        | "field-removed" | "nullable-changed" | "type-changed" | "format-changed" => is_near,
        _ => is_above,
    }
}
