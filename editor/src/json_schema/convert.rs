//! One version of a kind as a JSON Schema.
//!
//! The server drops nulls and fills in defaults before it validates, and an editor sees the text as
//! it is. So a field may be null, and one with a default is not required. Formats are left out,
//! since the two define them differently.

use std::collections::{BTreeSet, HashMap};

use crdsmith_schema::{Additional, Form, ListType, Schema, Type, Version, built_in, embed};
use serde_json::{Map, Value, json};

use super::pattern::Patterns;
use crate::served::{Served, is_quantity};

const QUANTITY: &str = r"^\s*[+-]?[0-9]*\.?[0-9]*([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?\s*$";
/// The greatest mode of a file. An editor reads `0777` as a decimal number.
const FILE_MODE: i64 = 0o777;

type Keywords = Map<String, Value>;

/// How a value is judged where it stands.
#[derive(Clone, Copy)]
struct Context {
    /// Only its fields and their types count, as in `status`.
    is_lenient: bool,
    /// Null passes for a missing value.
    takes_null: bool,
    /// It is an item of a list that keeps unknown fields.
    is_open: bool,
}

struct Converter<'a, 'p> {
    served: Served<'a>,
    patterns: &'p mut Patterns,
    /// The name in this file of each definition, as it is strictly and leniently judged.
    names: HashMap<(&'a str, bool), String>,
    pending: Vec<(String, &'a Schema, bool)>,
}

pub(super) fn root<'a>(
    served: Served<'a>,
    version: &'a Version,
    patterns: &mut Patterns,
) -> Keywords {
    let kind = served.kind;
    let mut converter = Converter {
        served,
        patterns,
        names: HashMap::new(),
        pending: Vec::new(),
    };
    // Nobody knows how much of its document an aggregated server enforces.
    let go_type = embed::definition_name(version).and_then(built_in::go_type);
    let mut context = Context {
        is_lenient: kind.built_in && go_type.is_none(),
        takes_null: false,
        is_open: false,
    };
    let mut root = converter.value(&version.schema, Some(version), context);
    root.insert("title".into(), kind.name.as_str().into());

    let mut definitions = Map::new();
    context.takes_null = true;
    while let Some((name, schema, is_lenient)) = converter.pending.pop() {
        context.is_lenient = is_lenient;
        definitions.insert(name, converter.value(schema, None, context).into());
    }
    root.insert("definitions".into(), definitions.into());
    root
}

impl<'a> Converter<'a, '_> {
    /// `root` is given for the whole object.
    fn value(
        &mut self,
        written: &'a Schema,
        root: Option<&Version>,
        mut context: Context,
    ) -> Keywords {
        let schema = self.served.resolve(written);
        let facts = &written.server;
        context.is_lenient |=
            facts.unvalidated || facts.rules_unknown || facts.feature_gate.is_some();
        context.takes_null |= written.nullable || written.default.is_some();

        let mut out = Keywords::new();
        put(
            &mut out,
            "description",
            written
                .description
                .as_deref()
                .or(schema.description.as_deref()),
        );
        put(&mut out, "default", self.served.default(written).cloned());
        // Where a Go type keeps raw JSON, that need not be the object which its document speaks of.
        let is_raw = written.reference.is_some() && schema.preserve_unknown_fields;
        if is_raw || schema.unsupported.is_some() {
            return out;
        }
        let holds_others = !schema.properties.is_empty()
            || schema.items.is_some()
            || schema.map_values().is_some();
        if let Some(name) = written.reference.as_deref().filter(|_| holds_others) {
            out.insert(
                "$ref".into(),
                self.reference(name, schema, context.is_lenient).into(),
            );
            return out;
        }

        put(&mut out, "type", types(schema, context.takes_null));
        self.items(schema, context, &mut out);
        self.fields(schema, root, context, &mut out);
        if !context.is_lenient {
            self.limits(schema, schema, context.takes_null, &mut out);
            if written.reference.is_some() {
                self.limits(written, schema, context.takes_null, &mut out);
            }
            if is_quantity(written) {
                put_pattern(
                    &mut out,
                    QUANTITY,
                    "Expected a quantity, such as 500m or 2Gi.",
                );
            }
        }
        out
    }

    fn reference(&mut self, name: &'a str, schema: &'a Schema, is_lenient: bool) -> String {
        let count = self.names.len();
        let local = self.names.entry((name, is_lenient)).or_insert_with(|| {
            let last = name.rsplit('.').next().unwrap_or(name);
            let local = format!(
                "{}.{count}",
                last.replace(|c: char| !c.is_ascii_alphanumeric(), "")
            );
            self.pending.push((local.clone(), schema, is_lenient));
            local
        });
        format!("#/definitions/{local}")
    }

    fn items(&mut self, list: &'a Schema, mut context: Context, out: &mut Keywords) {
        let Some(items) = &list.items else { return };
        context.takes_null = self.served.kind.built_in || context.is_lenient;
        context.is_open |= list.preserve_unknown_fields;
        out.insert("items".into(), self.value(items, None, context).into());
    }

    fn fields(
        &mut self,
        object: &'a Schema,
        root: Option<&Version>,
        context: Context,
        out: &mut Keywords,
    ) {
        let inner = Context {
            takes_null: true,
            is_open: false,
            ..context
        };
        let drops_status = root.is_some_and(|version| version.status_subresource);
        let mut properties = Map::new();
        for (name, field) in self.served.fields(object, root.is_some()) {
            let mut inner = inner;
            inner.is_lenient |= drops_status && name == "status";
            properties.insert(name.to_owned(), self.value(field, None, inner).into());
        }
        let is_object = object.value_type == Some(Type::Object) || !properties.is_empty();
        let is_open = context.is_open || object.preserve_unknown_fields;
        let others = match &object.additional_properties {
            Some(Additional::Schema(values)) => Some(self.value(values, None, inner).into()),
            Some(Additional::Allowed(true)) => None,
            _ => (is_object && !is_open).then_some(Value::Bool(false)),
        };
        put(out, "additionalProperties", others);
        put(
            out,
            "properties",
            (!properties.is_empty()).then_some(properties),
        );
    }

    /// What `schema` demands of a value, beyond the type and the fields that `shape` gives it.
    fn limits(
        &mut self,
        schema: &'a Schema,
        shape: &'a Schema,
        takes_null: bool,
        out: &mut Keywords,
    ) {
        put(out, "enum", allowed_values(schema, takes_null));
        number_limits(schema, self.served.kind.built_in, out);

        put(out, "minLength", schema.min_length);
        put(out, "maxLength", schema.max_length);
        if let Some(pattern) = &schema.pattern
            && let Some(translated) = self.patterns.javascript(pattern)
        {
            put_pattern(out, translated, &format!("Expected a match of {pattern}"));
        }

        put(out, "minItems", schema.min_items);
        put(out, "maxItems", schema.max_items);
        // The server lets the sets of built-in types repeat an item, as in any kind's `metadata`.
        let is_built_in = self.served.kind.built_in || schema.server.zero_is_unset;
        let is_set = schema.list_type == Some(ListType::Set) && !is_built_in;
        put(
            out,
            "uniqueItems",
            (is_set || schema.unique_items).then_some(true),
        );

        let has_defaults = shape
            .properties
            .values()
            .any(|field| field.default.is_some());
        put(
            out,
            "minProperties",
            schema.min_properties.filter(|_| !has_defaults),
        );
        put(out, "maxProperties", schema.max_properties);
        let mut required = BTreeSet::from_iter(schema.required.iter().map(String::as_str));
        required.retain(|name| !self.served.computes(shape, name));
        required.retain(|name| {
            shape
                .properties
                .get(*name)
                .is_none_or(|field| !self.is_filled(field))
        });
        put(
            out,
            "required",
            (!required.is_empty()).then(|| Vec::from_iter(required)),
        );

        self.alternatives(schema, shape, out);
    }

    /// Whether the server gives a missing field a value that it accepts.
    fn is_filled(&self, field: &'a Schema) -> bool {
        let shape = self.served.resolve(field);
        match &field.default {
            _ if self.served.default(field).is_some() => true,
            Some(Value::Number(_)) => !refuses_zero(field),
            Some(Value::Bool(_)) => true,
            // A Go struct that is no pointer is always there.
            _ => {
                field.server.zero_is_unset
                    && !shape.properties.is_empty()
                    && shape.required.is_empty()
            }
        }
    }

    /// These schemas let more through than the server's. That would make `not` and `oneOf` let
    /// less through, so the first is left out and the second becomes `anyOf`.
    fn alternatives(&mut self, schema: &'a Schema, shape: &'a Schema, out: &mut Keywords) {
        let mut all = self.branches(&schema.all_of, shape);
        for choices in [&schema.any_of, &schema.one_of] {
            let choices = self.branches(choices, shape);
            if !choices.is_empty() && choices.iter().all(|choice| !choice.is_empty()) {
                all.push(Map::from_iter([("anyOf".into(), choices.into())]));
            }
        }
        all.retain(|branch| !branch.is_empty());
        put(out, "allOf", (!all.is_empty()).then_some(all));
    }

    fn branches(&mut self, branches: &'a [Schema], shape: &'a Schema) -> Vec<Keywords> {
        branches
            .iter()
            .map(|branch| self.branch(branch, shape))
            .collect()
    }

    /// A branch of `allOf`, `anyOf` or `oneOf`, which only limits what `shape` declares.
    fn branch(&mut self, branch: &'a Schema, shape: &'a Schema) -> Keywords {
        let mut out = Keywords::new();
        self.limits(branch, shape, true, &mut out);
        let mut properties = Map::new();
        for (name, field) in &branch.properties {
            if let Some(declared) = shape.properties.get(name) {
                let limits = self.branch(field, declared);
                put(
                    &mut properties,
                    name,
                    (!limits.is_empty()).then_some(limits),
                );
            }
        }
        put(
            &mut out,
            "properties",
            (!properties.is_empty()).then_some(properties),
        );
        out
    }
}

fn put(out: &mut Keywords, keyword: &str, value: Option<impl Into<Value>>) {
    out.extend(value.map(|value| (keyword.to_owned(), value.into())));
}

/// Text with a `${VAR}` in it is not yet what the server will get.
fn put_pattern(out: &mut Keywords, pattern: &str, message: &str) {
    out.insert("pattern".into(), format!(r"{pattern}|\$\{{").into());
    out.insert("patternErrorMessage".into(), message.into());
}

fn types(schema: &Schema, takes_null: bool) -> Option<Value> {
    let mut names = match schema.form() {
        Form::IntOrString => vec!["string", "integer"],
        Form::Quantity => vec!["string", "number"],
        _ => vec![schema.value_type?.as_str()],
    };
    if takes_null {
        names.push("null");
    }
    Some(match names[..] {
        [name] => name.into(),
        _ => names.into(),
    })
}

fn allowed_values(schema: &Schema, takes_null: bool) -> Option<Vec<Value>> {
    if schema.enum_values.is_empty() {
        return None;
    }
    let mut values = schema.enum_values.clone();
    if schema.server.zero_is_unset {
        values.push("".into());
    }
    if takes_null {
        values.push(Value::Null);
    }
    // A JSON Schema that repeats a value is invalid.
    let mut seen = BTreeSet::new();
    values.retain(|value| match value.as_f64() {
        Some(number) => seen.insert(number.to_string()),
        None => seen.insert(value.to_string()),
    });
    Some(values)
}

fn refuses_zero(schema: &Schema) -> bool {
    let least = schema.minimum.as_ref().and_then(|least| least.as_f64());
    least.is_some_and(|least| least > 0.0 || (least == 0.0 && schema.exclusive_minimum))
}

fn number_limits(schema: &Schema, is_built_in: bool, out: &mut Keywords) {
    let name =
        |is_exclusive, exclusive, inclusive| if is_exclusive { exclusive } else { inclusive };
    let mut lower = Keywords::new();
    put(
        &mut lower,
        name(schema.exclusive_minimum, "exclusiveMinimum", "minimum"),
        schema.minimum.clone(),
    );
    if schema.server.zero_is_unset && refuses_zero(schema) {
        out.insert("if".into(), json!({"const": 0}));
        out.insert("else".into(), lower.into());
    } else {
        out.extend(lower);
    }
    let mut most = schema.maximum.clone();
    if is_built_in && most == Some(FILE_MODE.into()) {
        most = Some(777.into());
    }
    put(
        out,
        name(schema.exclusive_maximum, "exclusiveMaximum", "maximum"),
        most,
    );
    // Each side rounds fractions in its own way.
    let step = schema.multiple_of.as_ref().and_then(|step| step.as_u64());
    put(out, "multipleOf", step.filter(|&step| step > 0));
}
