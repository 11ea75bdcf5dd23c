//! Walks two schemas side by side, and compares which fields they have and require.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::mem;
use std::sync::LazyLock;

use super::defaults::{self, DefaultCounts};
use super::forms::{self, Openness, Rest};
use super::log::{Breaks, Log};
use super::{constraints, side_effects};
use crate::{Definitions, FieldPath, Kind, Schema, Type, Version};

/// References can lead deeper than any document nests, so what lies below this many levels waits
/// for an empty stack.
const MAX_RECURSION: usize = 100;

/// Changes below a path of this length count as one, since each change holds a copy of its path.
const MAX_PATH_BYTES: usize = 4096;

/// What the server takes a root's `metadata` and its `name` for, when the schema leaves them out.
static UNDECLARED: LazyLock<[Schema; 2]> =
    LazyLock::new(|| [Type::Object, Type::String].map(forms::of_type));

pub(super) fn compare<'a>(
    old_kind: &'a Kind,
    old: &'a Version,
    defaults: &'a DefaultCounts<'a>,
    log: Log<'a>,
) {
    let new = &log.version.schema;
    let mut comparison = Comparison {
        old_definitions: &old_kind.definitions,
        defaults,
        seen: HashSet::new(),
        waiting: VecDeque::new(),
        log,
    };
    comparison.schemas(&old.schema, new);
    while let Some((path, is_in_metadata, old, new)) = comparison.waiting.pop_front() {
        let first_shift = comparison.log.shifts.len();
        comparison.log.path = path;
        comparison.log.is_in_metadata = is_in_metadata;
        comparison.schemas(old, new);
        // The schemas around it are no longer at hand.
        side_effects::assume_the_worst(first_shift, &mut comparison.log);
    }
}

struct Comparison<'a> {
    old_definitions: &'a Definitions,
    defaults: &'a DefaultCounts<'a>,
    /// A named definition is compared once, at the first path that leads to it.
    seen: HashSet<(&'a str, &'a str)>,
    /// Paths that are yet to be compared, each with whether it is in embedded metadata, and with
    /// its old and its new schema.
    waiting: VecDeque<(String, bool, &'a Schema, &'a Schema)>,
    log: Log<'a>,
}

impl<'a> Comparison<'a> {
    fn within(&mut self, step: &str, is_in_open_list: bool, compare: impl FnOnce(&mut Self)) {
        let length = self.log.path.len();
        if length > 0 && !step.starts_with('[') {
            self.log.path.push('.');
        }
        self.log.path.push_str(step);
        self.log.depth += 1;
        let was_in_open_list = mem::replace(&mut self.log.is_in_open_list, is_in_open_list);
        compare(self);
        self.log.is_in_open_list = was_in_open_list;
        self.log.depth -= 1;
        self.log.path.truncate(length);
    }

    fn schemas(&mut self, old: &'a Schema, new: &'a Schema) {
        if self.log.depth >= MAX_RECURSION {
            let (path, is_in_metadata) = (self.log.path.clone(), self.log.is_in_metadata);
            self.waiting.push_back((path, is_in_metadata, old, new));
            return;
        }
        forms::compare_nullable(old, new, &mut self.log);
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
        let first_shift = self.log.shifts.len();
        let rest = forms::compare_types(old, new, &mut self.log);
        if rest == Rest::Nothing {
            return;
        }
        forms::compare_enums(old, new, &mut self.log);
        constraints::compare(old, new, &mut self.log);
        forms::compare_openness(old, new, &mut self.log);
        if rest == Rest::All {
            self.children(old, new);
        }
        side_effects::check(old, new, first_shift, &mut self.log);
    }

    fn children(&mut self, old: &'a Schema, new: &'a Schema) {
        for name in BTreeSet::from_iter(old.properties.keys().chain(new.properties.keys())) {
            self.property(name, old, new);
        }
        let is_open_list = old.preserve_unknown_fields || self.log.is_in_open_list;
        if matches!(old.value_type, None | Some(Type::Array)) {
            let items = [old, new].map(|list| list.items.as_deref());
            self.within("[]", is_open_list, |this| {
                this.elements(items, new, new.preserve_unknown_fields);
            });
        }
        // Otherwise the change is one of openness.
        if [old, new].map(Openness::of) == [Openness::Additional; 2] {
            let values = [old, new].map(Schema::map_values);
            self.within("[]", false, |this| this.elements(values, new, false));
        }
    }

    /// Compares the items of a list or the values of a map. `keeps_fields` tells whether they may
    /// hold fields where `new_parent` gives them no schema.
    fn elements(&mut self, pair: [Option<&'a Schema>; 2], new_parent: &Schema, keeps_fields: bool) {
        let (breaks, message) = match pair {
            [None, None] => return,
            [Some(old), Some(new)] => {
                defaults::compare(None, old, new, self.defaults, &mut self.log);
                return self.schemas(old, new);
            }
            [None, Some(_)] => (
                Breaks::new(true, new_parent.value_type.is_some()).and_unknown_fields(true),
                "was any JSON, and now has a schema",
            ),
            [Some(old), None] => (
                Breaks::new(false, new_parent.value_type.is_some())
                    .and_unknown_fields(!keeps_fields && forms::may_hold_fields(old)),
                "no longer has a schema",
            ),
        };
        self.log.add("type-changed", breaks, message);
        self.log.shift(true);
    }

    fn property(&mut self, name: &'a str, old: &'a Schema, new: &'a Schema) {
        let location = (self.log.path.as_str(), name);
        let is_resource_field = matches!(name, "apiVersion" | "kind" | "metadata");
        if (is_resource_field && self.log.path.is_empty())
            || matches!(location, ("metadata", "name" | "generateName"))
        {
            let undeclared = &UNDECLARED[usize::from(name != "metadata")];
            let [old, new] = [old, new].map(|all| all.properties.get(name).unwrap_or(undeclared));
            return self.within(name, false, |this| this.schemas(old, new));
        }
        let field = Field {
            name,
            old_parent: old,
            new_parent: new,
            was_kept: forms::takes_unknown(old)
                || self.log.is_in_open_list
                || self.log.is_in_metadata
                || (is_resource_field && old.embedded_resource),
            is_in_metadata: self.log.is_in_metadata,
            // The status and the fields directly under it are optional in Rust whatever the schema
            // says.
            follows_required: !matches!(location, ("status", _) | ("", "status")),
            is_discarded: location == ("", "status") && self.log.is_discarded(name),
        };
        let may_be_missing = field.is_newly_required()
            && self.log.may_fail(old, new, |demand| {
                demand.required = vec![name.to_owned()];
            });
        let step = FieldPath::from_iter([name]).to_string();
        let was_in_metadata = self.log.is_in_metadata;
        self.log.is_in_metadata |= name == "metadata" && old.embedded_resource;
        self.within(&step, false, |this| {
            match (old.properties.get(name), new.properties.get(name)) {
                (Some(old), Some(new)) => {
                    field.compare_required(may_be_missing, &mut this.log);
                    defaults::compare(Some(name), old, new, this.defaults, &mut this.log);
                    this.schemas(old, new);
                }
                (None, Some(new)) => field.log_added(new, &mut this.log),
                (Some(old), None) => field.log_removed(old, &mut this.log),
                (None, None) => {}
            }
        });
        self.log.is_in_metadata = was_in_metadata;
    }
}

/// A property that the old or the new schema declares.
struct Field<'a> {
    name: &'a str,
    old_parent: &'a Schema,
    new_parent: &'a Schema,
    /// Whether the old schema would take it without declaring it.
    was_kept: bool,
    /// Whether its parent is, or is in, the metadata of an embedded resource.
    is_in_metadata: bool,
    /// Whether being required shows in its Rust type.
    follows_required: bool,
    /// Whether it is a status subresource, which the server discards together with its default.
    is_discarded: bool,
}

impl Field<'_> {
    fn must_be_set(&self, parent: &Schema) -> bool {
        let field = parent.properties.get(self.name);
        let is_unfilled = |field: &Schema| field.default.is_none() || self.is_discarded;
        parent.requires(self.name) && field.is_some_and(is_unfilled)
    }

    fn is_newly_required(&self) -> bool {
        self.must_be_set(self.new_parent) && !self.must_be_set(self.old_parent)
    }

    fn log_added(&self, new: &Schema, log: &mut Log<'_>) {
        let (breaks, how) = if self.must_be_set(self.new_parent) {
            let breaks = Breaks::new(true, self.follows_required);
            (breaks.and_missing_status(self.is_discarded), "and required")
        } else if self.was_kept {
            (Breaks::MANIFESTS, "where any value was kept before")
        } else if defaults::refuses_its_default(new, log) {
            (Breaks::MANIFESTS, "with a default that is not valid")
        } else {
            (Breaks::NOTHING, "and optional")
        };
        let breaks = breaks.and_unknown_fields(self.was_kept);
        log.add("field-added", breaks, format!("is new, {how}"));
        if new.default.is_some() {
            log.shift(true);
        }
    }

    fn log_removed(&self, old: &Schema, log: &mut Log<'_>) {
        let is_kept = Openness::at(self.new_parent, self.is_in_metadata) == Openness::Any;
        let breaks = Breaks::CODE.and_unknown_fields(!is_kept);
        log.add("field-removed", breaks, "is gone");
        if is_kept || old.default.is_some() {
            log.shift(true);
        }
    }

    fn compare_required(&self, may_be_missing: bool, log: &mut Log<'_>) {
        if self.is_newly_required() {
            let breaks = Breaks::new(may_be_missing, self.follows_required)
                .and_missing_status(may_be_missing && self.is_discarded);
            log.add("field-required", breaks, "is now required");
        } else if self.must_be_set(self.old_parent) && !self.must_be_set(self.new_parent) {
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
}
