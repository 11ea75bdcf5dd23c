//! Compares the structure of two schemas: fields, types, enums and defaults.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::{Breaks, Log, constraints};
use crate::{Additional, Definitions, FieldPath, Form, Kind, Schema, Version};

/// The name and the default of each field that has one.
pub(super) type Defaults<'a> = HashSet<(&'a str, &'a Value)>;

pub(super) fn defaults<'a>(versions: impl Iterator<Item = (&'a Kind, &'a Version)>) -> Defaults<'a> {
    let mut found = Defaults::new();
    for (_, version) in versions {
        version.schema.walk(&mut |schema| {
            found.extend(
                schema.properties.iter().filter_map(|(name, field)| Some((name.as_str(), field.default.as_ref()?))),
            );
        });
    }
    found
}

pub(super) fn compare<'a>(old_kind: &'a Kind, old: &'a Version, defaults: &'a Defaults<'a>, log: Log<'a>) {
    let new = &log.version.schema;
    Comparison { old_definitions: &old_kind.definitions, defaults, seen: HashSet::new(), log }
        .schemas(&old.schema, new);
}

struct Comparison<'a> {
    old_definitions: &'a Definitions,
    defaults: &'a Defaults<'a>,
    /// A named definition is compared once, at the first path that leads to it.
    seen: HashSet<(&'a str, &'a str)>,
    log: Log<'a>,
}

impl<'a> Comparison<'a> {
    fn within(&mut self, step: &str, compare: impl FnOnce(&mut Self)) {
        let length = self.log.path.len();
        if length > 0 && !step.starts_with('[') {
            self.log.path.push('.');
        }
        self.log.path.push_str(step);
        compare(self);
        self.log.path.truncate(length);
    }

    fn schemas(&mut self, old: &'a Schema, new: &'a Schema) {
        if old.nullable != new.nullable {
            let message = if new.nullable { "may now be null" } else { "may no longer be null" };
            self.log.add("nullable-changed", Breaks { manifests: old.nullable, code: true }, message);
        }
        let names = old.reference.as_deref().zip(new.reference.as_deref());
        if names.is_some_and(|names| !self.seen.insert(names)) || self.log.path.len() > 4096 {
            return;
        }
        let (old, new) = (self.old_definitions.resolve(old), self.log.kind.definitions.resolve(new));
        if !self.forms(old, new) {
            return;
        }
        self.values(old, new);
        constraints::compare(old, new, &mut self.log);
        for name in old.properties.keys().chain(new.properties.keys()).collect::<BTreeSet<_>>() {
            let is_ours = self.log.path.is_empty() && matches!(name.as_str(), "apiVersion" | "kind" | "metadata");
            match (is_ours, old.properties.get(name), new.properties.get(name)) {
                (true, Some(old), Some(new)) => self.within(name, |this| this.schemas(old, new)),
                (true, ..) => {}
                _ => self.within(&FieldPath::from_iter([name.as_str()]).to_string(), |this| this.field(name, old, new)),
            }
        }
        for (old, new) in [old.items.as_deref().zip(new.items.as_deref()), old.map_values().zip(new.map_values())]
            .into_iter()
            .flatten()
        {
            self.within("[]", |this| this.schemas(old, new));
        }
    }

    /// Gives whether the two are still alike enough to compare further.
    fn forms(&mut self, old: &Schema, new: &Schema) -> bool {
        let (from, to) = (old.form(), new.form());
        // A root is a struct whatever it declares.
        if from == to || self.log.path.is_empty() {
            return true;
        }
        let is_alike =
            old.value_type == new.value_type && old.value_type.is_some() && old.int_or_string == new.int_or_string;
        let takes_all = match (from, to) {
            (Form::Int32 | Form::Int64, Form::Number)
            | (Form::Int32 | Form::Int64 | Form::Text | Form::Choice, Form::IntOrString | Form::Quantity) => true,
            (_, Form::FreeForm | Form::Untyped) => new.value_type.is_none() || is_alike,
            (Form::FreeForm | Form::Map, _) | (_, Form::Map) => false,
            _ => is_alike,
        };
        let is_object = matches!(to, Form::FreeForm | Form::Map | Form::Object);
        self.log.add(
            "type-changed",
            Breaks { manifests: !takes_all, code: true },
            format!("was {}, and is {}", name(from), name(to)),
        );
        is_alike && !is_object
    }

    fn values(&mut self, old: &Schema, new: &Schema) {
        let (before, after) = (old.listed_values(), new.listed_values());
        let list = |values: &[&Value]| values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let only_in = |one: &'_ [Value], other: &[Value]| {
            let other: HashSet<&Value> = other.iter().collect();
            list(&one.iter().filter(|value| !other.contains(value)).collect::<Vec<_>>())
        };
        let (added, removed) = (only_in(after, before), only_in(before, after));
        match (before.is_empty(), after.is_empty()) {
            (true, true) => {}
            (true, false) => self.log.add("enum-added", Breaks::manifests(true), format!("takes only {added}")),
            (false, true) => self.log.add("enum-removed", Breaks::NOTHING, "takes any value"),
            (false, false) => {
                if !added.is_empty() {
                    self.log.add("enum-value-added", Breaks::NOTHING, format!("also takes {added}"));
                }
                if !removed.is_empty() {
                    let breaks = Breaks { manifests: true, code: new.form() == Form::Choice };
                    self.log.add("enum-value-removed", breaks, format!("no longer takes {removed}"));
                }
            }
        }
    }

    fn field(&mut self, name: &'a str, old_parent: &'a Schema, new_parent: &'a Schema) {
        let must_be_set = |parent: &Schema| {
            parent.requires(name) && parent.properties.get(name).is_some_and(|field| field.default.is_none())
        };
        let (was_needed, is_needed) = (must_be_set(old_parent), must_be_set(new_parent));
        // The status and the fields directly under it are optional in Rust whatever the schema says.
        let is_typed_so = !(self.log.path == "status" || self.log.path.strip_prefix("status.") == Some(name));
        let (old, new) = match (old_parent.properties.get(name), new_parent.properties.get(name)) {
            (Some(old), Some(new)) => (old, new),
            (None, _) if is_needed => {
                return self.log.add(
                    "field-added",
                    Breaks { manifests: true, code: is_typed_so },
                    "is new, and required",
                );
            }
            (None, _) if takes_unknown(old_parent) => {
                return self.log.add("field-added", Breaks::manifests(true), "is new, where any value was kept before");
            }
            (None, _) => return self.log.add("field-added", Breaks::NOTHING, "is new, and optional"),
            (_, None) => {
                return self.log.add(
                    "field-removed",
                    Breaks { manifests: !takes_unknown(new_parent), code: true },
                    "is gone",
                );
            }
        };
        if is_needed && !was_needed {
            self.log.add("field-required", Breaks { manifests: true, code: is_typed_so }, "is now required");
        } else if was_needed && !is_needed {
            let note = if is_typed_so {
                "; factories stay as they are, but code that uses the struct's field gets an Option"
            } else {
                ""
            };
            self.log.add("field-optional", Breaks::NOTHING, format!("is now optional{note}"));
        }
        match (&old.default, &new.default) {
            (None, Some(to)) => self.log.add("default-added", Breaks::NOTHING, format!("defaults to {to}")),
            (Some(from), None) => self.log.add(
                "default-removed",
                Breaks { manifests: false, code: true },
                format!("no longer defaults to {from}"),
            ),
            // A type that serves two paths has a getter only while their defaults agree.
            (Some(from), Some(to)) if from != to => {
                let breaks = Breaks { manifests: false, code: self.defaults.contains(&(name, from)) };
                self.log.add("default-changed", breaks, format!("defaulted to {from}, and defaults to {to}"));
            }
            _ => {}
        }
        self.schemas(old, new);
    }
}

pub(super) fn takes_unknown(schema: &Schema) -> bool {
    schema.preserve_unknown_fields || !matches!(schema.additional_properties, None | Some(Additional::Allowed(false)))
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
