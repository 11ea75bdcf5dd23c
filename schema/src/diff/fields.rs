//! Compares the structure of two schemas: fields, types, enums and defaults.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::LazyLock;

use serde_json::Value;

use super::{Breaks, Log, constraints};
use crate::{Additional, Definitions, FieldPath, Form, Kind, Schema, Type, Version};

/// References can lead deeper than any document nests, so what lies below this many levels waits for an empty stack.
const MAX_RECURSION: usize = 100;

/// Changes below a path of this length count as one, since each change holds a copy of its path.
const MAX_PATH_BYTES: usize = 4096;

/// How many fields have each name and default.
pub(super) type Defaults<'a> = HashMap<(&'a str, &'a Value), usize>;

/// What the server takes a root's `metadata` and its `name` for, when the schema leaves them out.
static UNDECLARED: LazyLock<[Schema; 2]> = LazyLock::new(|| {
    [Type::Object, Type::String].map(|known| Schema {
        value_type: Some(known),
        ..Schema::default()
    })
});

pub(super) fn defaults<'a>(
    versions: impl Iterator<Item = (&'a Kind, &'a Version)>,
) -> Defaults<'a> {
    let mut found = Defaults::new();
    for (_, version) in versions {
        version.schema.walk(&mut |schema| {
            for key in schema
                .properties
                .iter()
                .filter_map(|(name, field)| Some((name.as_str(), field.default.as_ref()?)))
            {
                *found.entry(key).or_default() += 1;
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
            let message = if new.nullable {
                "may now be null"
            } else {
                "may no longer be null"
            };
            self.log.add(
                "nullable-changed",
                Breaks {
                    manifests: old.nullable,
                    code: true,
                },
                message,
            );
        }
        let names = old.reference.as_deref().zip(new.reference.as_deref());
        if names.is_some_and(|names| !self.seen.insert(names)) {
            return;
        }
        let (old, new) = (
            self.old_definitions.resolve(old),
            self.log.kind.definitions.resolve(new),
        );
        if self.log.path.len() > MAX_PATH_BYTES {
            if old != new {
                let message = "differs, below a path that is too long to say how";
                self.log.add(
                    "type-changed",
                    Breaks {
                        manifests: true,
                        code: true,
                    },
                    message,
                );
            }
            return;
        }
        if !self.forms(old, new) {
            return;
        }
        self.values(old, new);
        constraints::compare(old, new, &mut self.log);
        for name in old
            .properties
            .keys()
            .chain(new.properties.keys())
            .collect::<BTreeSet<_>>()
        {
            let is_ours = matches!(
                (self.log.path.as_str(), name.as_str()),
                ("", "apiVersion" | "kind" | "metadata") | ("metadata", "name" | "generateName")
            );
            match (is_ours, old.properties.get(name), new.properties.get(name)) {
                (true, old, new) => {
                    let undeclared = &UNDECLARED[usize::from(name != "metadata")];
                    self.within(name, |this| {
                        this.schemas(old.unwrap_or(undeclared), new.unwrap_or(undeclared))
                    });
                }
                _ => {
                    // The status and the fields directly under it are optional in Rust whatever the schema says.
                    let is_status =
                        self.log.path == "status" || (self.log.path.is_empty() && name == "status");
                    let step = FieldPath::from_iter([name.as_str()]).to_string();
                    self.within(&step, |this| this.field(name, old, new, !is_status));
                }
            }
        }
        for (old, new) in [
            old.items.as_deref().zip(new.items.as_deref()),
            old.map_values().zip(new.map_values()),
        ]
        .into_iter()
        .flatten()
        {
            self.within("[]", |this| this.schemas(old, new));
        }
    }

    /// Gives whether the two are still alike enough to compare further.
    fn forms(&mut self, old: &Schema, new: &Schema) -> bool {
        let (from, to) = (old.form(), new.form());
        if from == to
            && old.value_type != new.value_type
            && matches!(to, Form::FreeForm | Form::Untyped)
        {
            let [from, to] =
                [old, new].map(|schema| schema.value_type.map_or("any JSON", Type::as_str));
            self.log.add(
                "type-changed",
                Breaks::manifests(new.value_type.is_some()),
                format!("was {from}, and is {to}"),
            );
        }
        // A root and its metadata have their types whatever they declare.
        if from == to
            || self.log.path.is_empty()
            || self.log.path.split('.').next() == Some("metadata")
        {
            return true;
        }
        let is_alike = old.value_type == new.value_type
            && old.value_type.is_some()
            && old.int_or_string == new.int_or_string;
        let takes_all = match (from, to) {
            (Form::Int32 | Form::Int64, Form::Number)
            | (
                Form::Int32 | Form::Int64 | Form::Text | Form::Choice,
                Form::IntOrString | Form::Quantity,
            ) => true,
            (_, Form::FreeForm | Form::Untyped) => new.value_type.is_none() || is_alike,
            (Form::FreeForm | Form::Map, _) | (_, Form::Map) => false,
            _ => is_alike,
        };
        let is_object = matches!(to, Form::FreeForm | Form::Map | Form::Object);
        self.log.add(
            "type-changed",
            Breaks {
                manifests: !takes_all,
                code: true,
            },
            format!("was {}, and is {}", name(from), name(to)),
        );
        is_alike && !is_object
    }

    fn values(&mut self, old: &Schema, new: &Schema) {
        let (before, after) = (old.listed_values(), new.listed_values());
        let list = |values: &[&Value]| {
            values
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        };
        let only_in = |one: &'_ [Value], other: &[Value]| {
            let other: HashSet<&Value> = other.iter().collect();
            list(
                &one.iter()
                    .filter(|value| !other.contains(value))
                    .collect::<Vec<_>>(),
            )
        };
        let (added, removed) = (only_in(after, before), only_in(before, after));
        match (before.is_empty(), after.is_empty()) {
            (true, true) => {}
            (true, false) => self.log.add(
                "enum-added",
                Breaks::manifests(true),
                format!("takes only {added}"),
            ),
            (false, true) => self
                .log
                .add("enum-removed", Breaks::NOTHING, "takes any value"),
            (false, false) => {
                if !added.is_empty() {
                    self.log.add(
                        "enum-value-added",
                        Breaks::NOTHING,
                        format!("also takes {added}"),
                    );
                }
                if !removed.is_empty() {
                    let breaks = Breaks {
                        manifests: true,
                        code: new.form() == Form::Choice,
                    };
                    self.log.add(
                        "enum-value-removed",
                        breaks,
                        format!("no longer takes {removed}"),
                    );
                }
            }
        }
    }

    /// `is_typed_so` when being required shows in the field's Rust type.
    fn field(
        &mut self,
        name: &'a str,
        old_parent: &'a Schema,
        new_parent: &'a Schema,
        is_typed_so: bool,
    ) {
        let must_be_set = |parent: &Schema| {
            parent.requires(name)
                && parent
                    .properties
                    .get(name)
                    .is_some_and(|field| field.default.is_none())
        };
        let (was_needed, is_needed) = (must_be_set(old_parent), must_be_set(new_parent));
        let (old, new) = match (
            old_parent.properties.get(name),
            new_parent.properties.get(name),
        ) {
            (Some(old), Some(new)) => (old, new),
            (None, _) if is_needed => {
                return self.log.add(
                    "field-added",
                    Breaks {
                        manifests: true,
                        code: is_typed_so,
                    },
                    "is new, and required",
                );
            }
            (None, _) if takes_unknown(old_parent) => {
                return self.log.add(
                    "field-added",
                    Breaks::manifests(true),
                    "is new, where any value was kept before",
                );
            }
            (None, Some(new))
                if new.default.is_some() && minds_presence(old_parent, new_parent, name) =>
            {
                return self.log.add(
                    "field-added",
                    Breaks::manifests(true),
                    "is new, with a default that its parent's rules see",
                );
            }
            (None, _) => {
                return self
                    .log
                    .add("field-added", Breaks::NOTHING, "is new, and optional");
            }
            (_, None) => {
                return self.log.add(
                    "field-removed",
                    Breaks {
                        manifests: !takes_unknown(new_parent),
                        code: true,
                    },
                    "is gone",
                );
            }
        };
        if is_needed && !was_needed {
            self.log.add(
                "field-required",
                Breaks {
                    manifests: true,
                    code: is_typed_so,
                },
                "is now required",
            );
        } else if was_needed && !is_needed {
            let note = if is_typed_so {
                "; factories stay as they are, but code that uses the struct's field gets an Option"
            } else {
                ""
            };
            self.log.add(
                "field-optional",
                Breaks::NOTHING,
                format!("is now optional{note}"),
            );
            self.log
                .changes
                .last_mut()
                .into_iter()
                .for_each(|change| change.breaks_struct_fields = is_typed_so);
        }
        match (&old.default, &new.default) {
            (None, Some(to)) => {
                let breaks = Breaks::manifests(minds_presence(old_parent, new_parent, name));
                self.log
                    .add("default-added", breaks, format!("defaults to {to}"));
            }
            (Some(from), None) => self.log.add(
                "default-removed",
                Breaks {
                    manifests: false,
                    code: true,
                },
                format!("no longer defaults to {from}"),
            ),
            // A type that serves two paths has a getter only while their defaults agree.
            (Some(from), Some(to)) if from != to => {
                let [before, after] = [(&self.defaults[0], from), (&self.defaults[1], to)]
                    .map(|(all, value)| all.get(&(name, value)).copied());
                let breaks = Breaks {
                    manifests: minds_presence(old_parent, new_parent, name),
                    code: after < before,
                };
                self.log.add(
                    "default-changed",
                    breaks,
                    format!("defaulted to {from}, and defaults to {to}"),
                );
            }
            _ => {}
        }
        self.schemas(old, new);
    }
}

/// Whether a demand that the parent already made can turn on a field, so that a default can trip it.
fn minds_presence(old: &Schema, new: &Schema, name: &str) -> bool {
    let mut alternatives = new.one_of.iter().chain(new.not.as_deref());
    new.max_properties.is_some()
        || alternatives.any(|one| one.requires(name))
        || new
            .rules
            .iter()
            .any(|rule| rule.rule.contains(name) && old.rules.contains(rule))
}

pub(super) fn takes_unknown(schema: &Schema) -> bool {
    schema.preserve_unknown_fields
        || !matches!(
            schema.additional_properties,
            None | Some(Additional::Allowed(false))
        )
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
