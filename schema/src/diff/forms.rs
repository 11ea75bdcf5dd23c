//! Compares the types and enums of two values, and what they do with fields that they do not
//! declare.

use std::collections::HashSet;

use serde_json::Value;

use super::log::{Breaks, Log};
use crate::{Additional, Form, Schema, Type};

/// What is still worth comparing once the types are known.
#[derive(PartialEq)]
pub(super) enum Rest {
    Nothing,
    Constraints,
    All,
}

/// Which undeclared fields an object takes.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Openness {
    Closed,
    /// Those that fit `additionalProperties`. With `true`, they cannot hold fields themselves.
    Additional,
    Any,
}

impl Openness {
    pub(super) fn of(schema: &Schema) -> Self {
        match schema.additional_properties {
            Some(Additional::Allowed(false)) => Self::Closed,
            Some(_) => Self::Additional,
            None if schema.preserve_unknown_fields => Self::Any,
            None => Self::Closed,
        }
    }

    /// The server prunes nothing from the metadata of an embedded resource.
    pub(super) fn at(schema: &Schema, is_in_metadata: bool) -> Self {
        if is_in_metadata && schema.additional_properties.is_none() {
            return Self::Any;
        }
        Self::of(schema)
    }
}

pub(super) fn of_type(value_type: Type) -> Schema {
    let mut schema = Schema::default();
    schema.value_type = Some(value_type);
    schema
}

pub(super) fn takes_unknown(schema: &Schema) -> bool {
    Openness::of(schema) != Openness::Closed
}

pub(super) fn may_hold_fields(schema: &Schema) -> bool {
    match &schema.items {
        Some(items) => schema.preserve_unknown_fields || may_hold_fields(items),
        None => !schema.properties.is_empty() || takes_unknown(schema),
    }
}

pub(super) fn compare_nullable(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    if old.nullable == new.nullable {
        return;
    }
    // A null that used to be dropped now stays, and no enum takes one.
    let may_refuse = old.nullable || !new.enum_values.is_empty();
    let messages = ["may now be null", "may no longer be null"];
    let breaks = Breaks::new(may_refuse, true);
    log.flipped("nullable-changed", breaks, new.nullable, messages);
    log.shift(true);
}

pub(super) fn compare_types(old: &Schema, new: &Schema, log: &mut Log<'_>) -> Rest {
    use Form::*;

    let (from, to) = (old.form(), new.form());
    if from == to && old.value_type != new.value_type && matches!(to, FreeForm | Untyped) {
        let narrows = new.value_type.is_some();
        let breaks =
            Breaks::new(narrows, false).and_unknown_fields(narrows && !is_open_to_all(new));
        let [from, to] = [old, new].map(|one| one.value_type.map_or("any JSON", Type::as_str));
        log.add("type-changed", breaks, format!("was {from}, and is {to}"));
    }
    // A root and its metadata have their types whatever they declare.
    if from == to || log.path.is_empty() || log.path.split('.').next() == Some("metadata") {
        return Rest::All;
    }
    let is_alike = old.value_type == new.value_type
        && old.value_type.is_some()
        && old.int_or_string == new.int_or_string;
    let keeps_fields = !may_hold_fields(old) || is_open_to_all(new);
    let takes_all = match (from, to) {
        (Int32 | Int64, Number) | (Int32 | Int64 | Text | Choice, IntOrString | Quantity) => true,
        (IntOrString, Quantity) => true,
        (_, FreeForm | Untyped) => (takes_any_type(new) || is_alike) && keeps_fields,
        (FreeForm | Map, _) | (_, Map) => false,
        _ => is_alike,
    };
    let breaks = Breaks::new(!takes_all, true).and_unknown_fields(!keeps_fields && !takes_all);
    let message = format!("was {}, and is {}", name(from), name(to));
    log.add("type-changed", breaks, message);
    if !is_alike {
        log.shift(false);
    }
    if is_alike && !matches!(to, FreeForm | Map | Object) {
        Rest::All
    } else if takes_all {
        Rest::Constraints
    } else {
        Rest::Nothing
    }
}

/// Without a type, a schema still holds fields and items to what it declares for them.
fn takes_any_type(schema: &Schema) -> bool {
    schema.value_type.is_none()
        && schema.properties.is_empty()
        && schema.items.is_none()
        && schema.map_values().is_none()
}

fn is_open_to_all(schema: &Schema) -> bool {
    Openness::of(schema) == Openness::Any
}

pub(super) fn compare_openness(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    let [before, after] = [old, new].map(|one| Openness::at(one, log.is_in_metadata));
    if before != after {
        let message = match after {
            Openness::Closed => "no longer takes undeclared fields",
            Openness::Additional if after < before => "no longer takes every undeclared field",
            _ => "now takes undeclared fields",
        };
        let breaks = Breaks::NOTHING.and_unknown_fields(after < before);
        log.add("unknown-fields-changed", breaks, message);
    }
    if old.embedded_resource != new.embedded_resource {
        // Metadata that was kept whole is now held to what the schema declares.
        let prunes_metadata = new.properties.contains_key("metadata");
        let may_refuse = new.embedded_resource || after != Openness::Any || prunes_metadata;
        let breaks = Breaks::NOTHING.and_unknown_fields(may_refuse);
        let messages = ["must now be a whole object", "is no longer a whole object"];
        log.flipped("embedding-changed", breaks, new.embedded_resource, messages);
    }
}

pub(super) fn compare_enums(old: &Schema, new: &Schema, log: &mut Log<'_>) {
    let (before, after) = (old.listed_values(), new.listed_values());
    let (added, removed) = (only_in(after, before), only_in(before, after));
    let may_refuse = |log: &Log<'_>| log.may_fail(old, new, |it| it.enum_values = after.to_vec());
    if before.is_empty() && !after.is_empty() {
        let breaks = Breaks::new(may_refuse(log), false);
        return log.add("enum-added", breaks, format!("takes only {added}"));
    }
    if after.is_empty() && !before.is_empty() {
        return log.add("enum-removed", Breaks::NOTHING, "takes any value");
    }
    // A null skips `allOf`, and no `enum` takes one. Of the nulls that are not declared, only an
    // item without a type gets this far.
    let is_untyped_item =
        old.value_type.is_none() && !old.int_or_string && log.path.ends_with("[]");
    let took_null = old.enum_values.is_empty() && (old.nullable || is_untyped_item);
    if took_null && !new.enum_values.is_empty() {
        let message = "no longer takes null, since its enum is now outside allOf";
        log.add("enum-value-removed", Breaks::MANIFESTS, message);
    }
    if !added.is_empty() {
        let message = format!("also takes {added}");
        log.add("enum-value-added", Breaks::NOTHING, message);
    }
    if !removed.is_empty() {
        let breaks = Breaks::new(may_refuse(log), new.form() == Form::Choice);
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
