//! Compares the structure of two schemas: fields, types, enums and defaults.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::LazyLock;

use serde_json::Value;

use super::{Breaks, Log, constraints};
use crate::{Additional, Definitions, FieldPath, Form, Kind, Schema, Type, Version};

/// References can lead deeper than any document nests, so what lies below this many levels waits
/// for an empty stack.
const MAX_RECURSION: usize = 100;

/// Changes below a path of this length count as one, since each change holds a copy of its path.
const MAX_PATH_BYTES: usize = 4096;

/// How many fields have each name and default.
pub(super) type Defaults<'a> = HashMap<(&'a str, &'a Value), usize>;

/// What the server takes a root's `metadata` and its `name` for, when the schema leaves them out.
static UNDECLARED: LazyLock<[Schema; 2]> = LazyLock::new(|| {
    [Type::Object, Type::String].map(|known| {
        let mut schema = Schema::default();
        schema.value_type = Some(known);
        schema
    })
});

pub(super) fn defaults<'a>(
    versions: impl Iterator<Item = (&'a Kind, &'a Version)>,
) -> Defaults<'a> {
    let mut found = Defaults::new();
    for (_, version) in versions {
        version.schema.walk(&mut |schema| {
            for (name, field) in &schema.properties {
                if let Some(default) = &field.default {
                    *found.entry((name, default)).or_default() += 1;
                }
            }
        });
    }
    found
}

pub(super) fn compare<'a>(
    old_kind: &'a Kind,
    old: &'a Version,
    defaults: &'a [Defaults<'a>; 2],
    log: Log<'a>,
) {
    let waiting = VecDeque::from([(String::new(), &old.schema, &log.version.schema)]);
    let mut comparison = Comparison {
        old_definitions: &old_kind.definitions,
        defaults,
        seen: HashSet::new(),
        depth: 0,
        waiting,
        log,
    };
    while let Some((path, old, new)) = comparison.waiting.pop_front() {
        comparison.log.path = path;
        comparison.schemas(old, new);
    }
}

struct Comparison<'a> {
    old_definitions: &'a Definitions,
    /// The old and the new.
    defaults: &'a [Defaults<'a>; 2],
    /// A named definition is compared once, at the first path that leads to it.
    seen: HashSet<(&'a str, &'a str)>,
    depth: usize,
    /// Paths that are yet to be compared, each with its old and its new schema.
    waiting: VecDeque<(String, &'a Schema, &'a Schema)>,
    log: Log<'a>,
}

impl<'a> Comparison<'a> {
    fn within(&mut self, step: &str, compare: impl FnOnce(&mut Self)) {
        let length = self.log.path.len();
        if length > 0 && !step.starts_with('[') {
            self.log.path.push('.');
        }
        self.log.path.push_str(step);
        self.depth += 1;
        compare(self);
        self.depth -= 1;
        self.log.path.truncate(length);
    }

    fn schemas(&mut self, old: &'a Schema, new: &'a Schema) {
        if self.depth >= MAX_RECURSION {
            self.waiting.push_back((self.log.path.clone(), old, new));
            return;
        }
        if old.nullable != new.nullable {
            let breaks = Breaks::new(old.nullable, true);
            let messages = ["may now be null", "may no longer be null"];
            self.log
                .flipped("nullable-changed", breaks, new.nullable, messages);
        }
        let names = old.reference.as_deref().zip(new.reference.as_deref());
        if names.is_some_and(|names| !self.seen.insert(names)) {
            return;
        }
        let old = self.old_definitions.resolve(old);
        let new = self.log.kind.definitions.resolve(new);
        if self.log.path.len() > MAX_PATH_BYTES {
            if old != new {
                let message = "differs, below a path that is too long to say how";
                self.log.add("type-changed", Breaks::BOTH, message);
            }
            return;
        }
        if !compare_forms(old, new, &mut self.log) {
            return;
        }
        compare_enums(old, new, &mut self.log);
        constraints::compare(old, new, &mut self.log);
        for name in BTreeSet::from_iter(old.properties.keys().chain(new.properties.keys())) {
            self.property(name, old, new);
        }
        if let (Some(old), Some(new)) = (&old.items, &new.items) {
            self.within("[]", |this| this.schemas(old, new));
        }
        if let (Some(old), Some(new)) = (old.map_values(), new.map_values()) {
            self.within("[]", |this| this.schemas(old, new));
        }
    }

    fn property(&mut self, name: &'a str, old: &'a Schema, new: &'a Schema) {
        let location = (self.log.path.as_str(), name);
        if let ("", "apiVersion" | "kind" | "metadata") | ("metadata", "name" | "generateName") =
            location
        {
            let undeclared = &UNDECLARED[usize::from(name != "metadata")];
            let [old, new] = [old, new].map(|all| all.properties.get(name).unwrap_or(undeclared));
            return self.within(name, |this| this.schemas(old, new));
        }
        let field = Field {
            name,
            old_parent: old,
            new_parent: new,
            // The status and the fields directly under it are optional in Rust whatever the schema
            // says.
            follows_required: !matches!(location, ("status", _) | ("", "status")),
        };
        let step = FieldPath::from_iter([name]).to_string();
        self.within(&step, |this| {
            match (old.properties.get(name), new.properties.get(name)) {
                (Some(old), Some(new)) => {
                    field.compare_required(&mut this.log);
                    this.compare_defaults(&field, &old.default, &new.default);
                    this.schemas(old, new);
                }
                (None, Some(new)) => field.log_added(new, &mut this.log),
                (_, None) => {
                    let breaks = Breaks::new(!takes_unknown(new), true);
                    this.log.add("field-removed", breaks, "is gone");
                }
            }
        });
    }

    fn compare_defaults(&mut self, field: &Field<'_>, old: &Option<Value>, new: &Option<Value>) {
        match (old, new) {
            (None, Some(to)) => {
                let breaks = Breaks::new(field.parent_sees_default(), false);
                self.log
                    .add("default-added", breaks, format!("defaults to {to}"));
            }
            (Some(from), None) => {
                let message = format!("no longer defaults to {from}");
                self.log.add("default-removed", Breaks::CODE, message);
            }
            (Some(from), Some(to)) if from != to => {
                // A type that serves two paths has a getter only while their defaults agree.
                let before = self.defaults[0].get(&(field.name, from));
                let after = self.defaults[1].get(&(field.name, to));
                let breaks = Breaks::new(field.parent_sees_default(), after < before);
                let message = format!("defaulted to {from}, and defaults to {to}");
                self.log.add("default-changed", breaks, message);
            }
            _ => {}
        }
    }
}

/// Tells whether the two are still alike enough to compare further.
fn compare_forms(old: &Schema, new: &Schema, log: &mut Log<'_>) -> bool {
    use Form::*;

    let (from, to) = (old.form(), new.form());
    if from == to && old.value_type != new.value_type && matches!(to, FreeForm | Untyped) {
        let breaks = Breaks::new(new.value_type.is_some(), false);
        let [from, to] = [old, new].map(|one| one.value_type.map_or("any JSON", Type::as_str));
        log.add("type-changed", breaks, format!("was {from}, and is {to}"));
    }
    // A root and its metadata have their types whatever they declare.
    if from == to || log.path.is_empty() || log.path.split('.').next() == Some("metadata") {
        return true;
    }
    let is_alike = old.value_type == new.value_type
        && old.value_type.is_some()
        && old.int_or_string == new.int_or_string;
    let takes_all = match (from, to) {
        (Int32 | Int64, Number) | (Int32 | Int64 | Text | Choice, IntOrString | Quantity) => true,
        (_, FreeForm | Untyped) => new.value_type.is_none() || is_alike,
        (FreeForm | Map, _) | (_, Map) => false,
        _ => is_alike,
    };
    let message = format!("was {}, and is {}", name(from), name(to));
    log.add("type-changed", Breaks::new(!takes_all, true), message);
    is_alike && !matches!(to, FreeForm | Map | Object)
}

fn compare_enums(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    let (before, after) = (old.listed_values(), new.listed_values());
    let (added, removed) = (only_in(after, before), only_in(before, after));
    if before.is_empty() && !after.is_empty() {
        return log.add(
            "enum-added",
            Breaks::MANIFESTS,
            format!("takes only {added}"),
        );
    }
    if after.is_empty() && !before.is_empty() {
        return log.add("enum-removed", Breaks::NOTHING, "takes any value");
    }
    if !added.is_empty() {
        let message = format!("also takes {added}");
        log.add("enum-value-added", Breaks::NOTHING, message);
    }
    if !removed.is_empty() {
        let breaks = Breaks::new(true, new.form() == Form::Choice);
        let message = format!("no longer takes {removed}");
        log.add("enum-value-removed", breaks, message);
    }
}

/// Lists the `values` that are not among the `others`.
fn only_in(values: &[Value], others: &[Value]) -> String {
    let others: HashSet<&Value> = others.iter().collect();
    let only = values.iter().filter(|value| !others.contains(value));
    only.map(Value::to_string).collect::<Vec<_>>().join(", ")
}

/// A property that the old or the new schema declares.
struct Field<'a> {
    name: &'a str,
    old_parent: &'a Schema,
    new_parent: &'a Schema,
    /// Whether being required shows in its Rust type.
    follows_required: bool,
}

impl Field<'_> {
    fn must_be_set(&self, parent: &Schema) -> bool {
        let field = parent.properties.get(self.name);
        parent.requires(self.name) && field.is_some_and(|field| field.default.is_none())
    }

    fn log_added(&self, new: &Schema, log: &mut Log<'_>) {
        let (breaks, how) = if self.must_be_set(self.new_parent) {
            (Breaks::new(true, self.follows_required), "and required")
        } else if takes_unknown(self.old_parent) {
            (Breaks::MANIFESTS, "where any value was kept before")
        } else if new.default.is_some() && self.parent_sees_default() {
            (
                Breaks::MANIFESTS,
                "with a default that its parent's rules see",
            )
        } else {
            (Breaks::NOTHING, "and optional")
        };
        log.add("field-added", breaks, format!("is new, {how}"));
    }

    fn compare_required(&self, log: &mut Log<'_>) {
        let was_required = self.must_be_set(self.old_parent);
        let is_required = self.must_be_set(self.new_parent);
        if is_required && !was_required {
            let breaks = Breaks::new(true, self.follows_required);
            log.add("field-required", breaks, "is now required");
        } else if was_required && !is_required {
            let mut message = "is now optional".to_owned();
            if self.follows_required {
                message += "; factories stay as they are, but code that uses the struct's field gets an Option";
            }
            log.add("field-optional", Breaks::NOTHING, message);
            if let Some(change) = log.changes.last_mut() {
                change.breaks_struct_fields = self.follows_required;
            }
        }
    }

    /// Whether a demand that the parent already made depends on the field's presence, so that a
    /// default can trip it.
    fn parent_sees_default(&self) -> bool {
        let (name, old, new) = (self.name, self.old_parent, self.new_parent);
        let mut alternatives = new.one_of.iter().chain(new.not.as_deref());
        let mut rules = new.rules.iter();
        new.max_properties.is_some()
            || alternatives.any(|one| one.requires(name))
            || rules.any(|rule| rule.rule.contains(name) && old.rules.contains(rule))
    }
}

pub(super) fn takes_unknown(schema: &Schema) -> bool {
    schema.preserve_unknown_fields
        || schema.map_values().is_some()
        || schema.additional_properties == Some(Additional::Allowed(true))
}

fn name(form: Form) -> &'static str {
    match form {
        Form::Boolean => "a boolean",
        Form::Int32 => "a 32-bit integer",
        Form::Int64 => "a 64-bit integer",
        Form::Number => "a number",
        Form::Text => "a string",
        Form::Choice => "an enum",
        Form::IntOrString => "an integer or a string",
        Form::Quantity => "a number or a string",
        Form::List => "a list",
        Form::Map => "a map",
        Form::Object => "an object",
        Form::FreeForm | Form::Untyped => "any JSON",
    }
}
