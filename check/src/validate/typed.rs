//! Checks a value as the server's decoder does when it fills a Go type: null fits anywhere, and nothing is converted.

use crdsmith_cel::Format;
use crdsmith_schema::{Definitions, Schema, Type};
use serde_json::{Map, Value};

use super::findings::Findings;
use super::node::type_in_words;
use super::place::Place;
use super::report::Cause;
use super::{built_in, formats, lists, metadata, numbers};

/// Checks a value whose schema requires no field.
pub(super) fn check(
    value: &Value,
    schema: &Schema,
    definitions: &Definitions,
    at: Place<'_>,
    findings: &mut Findings,
) {
    Decoder {
        definitions,
        findings,
        is_kept: true,
    }
    .visit(value, schema, "", at);
}

pub(super) struct Decoder<'a> {
    pub(super) definitions: &'a Definitions,
    pub(super) findings: &'a mut Findings,
    /// False inside an object's `status`, which the server decodes but does not judge.
    pub(super) is_kept: bool,
}

impl Decoder<'_> {
    /// `definition` names the Go type, unless `written` refers to one.
    pub(super) fn visit(
        &mut self,
        value: &Value,
        written: &Schema,
        definition: &str,
        at: Place<'_>,
    ) {
        let schema = self.definitions.resolve(written);
        let definition = written.reference.as_deref().unwrap_or(definition);
        let is_free_form = schema.preserve_unknown_fields && schema.properties.is_empty();
        match (value, schema.value_type) {
            _ if value.is_null() || is_free_form || at.is_hole() => {}
            (Value::Object(fields), Some(Type::Object)) => {
                self.visit_fields(fields, schema, definition, at)
            }
            (Value::Array(items), Some(Type::Array)) => self.visit_items(items, schema, at),
            _ => self.check_scalar(value, schema, definition, at),
        }
    }

    fn check_scalar(&mut self, value: &Value, schema: &Schema, definition: &str, at: Place<'_>) {
        let is_quantity = definition.ends_with("api.resource.Quantity");
        let format = schema.format.as_deref().unwrap_or_default();
        let (accepted, demand) = match (value, schema.value_type) {
            (Value::String(text), _) if is_quantity => (
                Format::Quantity.accepts(text.trim()),
                "be a quantity such as 500m or 2Gi",
            ),
            (Value::Number(_), _) if is_quantity => return,
            _ if is_quantity => return self.findings.wrong_type(at, value, "a quantity"),
            (Value::String(_), _) if schema.int_or_string => return,
            (Value::Number(number), wanted)
                if schema.int_or_string || wanted == Some(Type::Integer) =>
            {
                let Some(whole) = numbers::as_whole(number) else {
                    return self.findings.wrong_type(at, value, "an integer");
                };
                if (schema.int_or_string || format == "int32") && i32::try_from(whole).is_err() {
                    self.findings.must(
                        Cause::Bounds,
                        at,
                        format_args!("be from {} to {}", i32::MIN, i32::MAX),
                        value,
                    );
                }
                return;
            }
            _ if schema.int_or_string => {
                return self
                    .findings
                    .wrong_type(at, value, "an integer or a string");
            }
            (Value::String(text), Some(Type::String)) => match format {
                "byte" => (formats::is_go_base64(text), "be base64, with padding"),
                "date-time" if definition.ends_with(".MicroTime") => (
                    formats::is_go_micro_time(text),
                    "be a time such as 2030-01-31T12:00:00.000000Z",
                ),
                "date-time" => (
                    formats::is_go_time(text),
                    "be a time such as 2030-01-31T12:00:00Z",
                ),
                _ => return,
            },
            (Value::Array(items), _) if format == "byte" && items.iter().all(is_byte) => return,
            (Value::Number(_), Some(Type::Number))
            | (Value::Bool(_), Some(Type::Boolean))
            | (_, None) => return,
            (_, Some(wanted)) => return self.findings.wrong_type(at, value, type_in_words(wanted)),
        };
        if !accepted {
            self.findings.must(Cause::Format, at, demand, value);
        }
    }

    fn visit_items(&mut self, items: &[Value], list: &Schema, at: Place<'_>) {
        let Some(written) = list.items.as_deref() else {
            return;
        };
        for (index, item) in items.iter().enumerate() {
            self.visit(item, written, "", at.index(index));
        }
        if self.is_kept {
            let properties = &self.definitions.resolve(written).properties;
            let default = |key: &str| properties.get(key)?.default.as_ref();
            let keys = &list.list_map_keys;
            for (index, first) in lists::repeats(items, list.list_type, keys, at, |item, key| {
                item.get(key).or(default(key))
            }) {
                let message = lists::repeat_message(keys, first);
                self.findings
                    .warning(Cause::Duplicate, at.index(index), message)
                    .help("server-side apply refuses duplicates");
            }
        }
    }

    fn visit_fields(
        &mut self,
        fields: &Map<String, Value>,
        schema: &Schema,
        definition: &str,
        at: Place<'_>,
    ) {
        let is_kept = self.is_kept;
        for (name, value) in fields {
            self.is_kept =
                is_kept && !(name == "status" && schema.properties.contains_key("metadata"));
            match schema.properties.get(name).or(schema.map_values()) {
                Some(field) => self.visit(value, field, "", at.key(name)),
                None if schema.preserve_unknown_fields
                    || schema.additional_properties.is_some() => {}
                None => self.findings.unknown_field(
                    at.key(name),
                    name,
                    schema.properties.keys().map(String::as_str),
                ),
            }
        }
        self.is_kept = is_kept;
        if !is_kept {
            return;
        }
        for name in &schema.required {
            if fields.get(name).is_none_or(Value::is_null) && !at.key(name).is_hole() {
                built_in::report_missing(definition, name, at.key(name), self.findings);
            }
        }
        if let Some(template) = fields
            .get("metadata")
            .filter(|_| definition.ends_with(".core.v1.PodTemplateSpec"))
        {
            metadata::check_labels_and_annotations(template, at.key("metadata"), self.findings);
        }
    }
}

fn is_byte(value: &Value) -> bool {
    value.is_null() || value.as_u64().is_some_and(|byte| byte <= u8::MAX.into())
}
