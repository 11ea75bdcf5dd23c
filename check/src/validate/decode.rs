//! Checks a value as the server's decoder does when it fills a Go type: null fits anywhere, and
//! nothing is converted.

use std::sync::LazyLock;

use crdsmith_cel::Format;
use crdsmith_schema_model::{Definitions, KubernetesVersion, Schema, Type};
use serde_json::{Map, Value};

use super::wording::Wanted;
use super::{Cause, Findings, Location, formats, lists, numbers};

pub(super) struct Decoder<'a> {
    definitions: &'a Definitions,
    findings: &'a mut Findings,
    kubernetes: KubernetesVersion,
    /// The server decodes an object's `status`, but does not judge it.
    is_in_status: bool,
}

/// Checks only the fields and their types.
pub(super) fn check(value: &Value, schema: &Schema, at: Location<'_>, findings: &mut Findings) {
    static NONE: LazyLock<Definitions> = LazyLock::new(Definitions::default);
    Decoder::new(&NONE, KubernetesVersion::default(), findings).visit(value, schema, "", at);
}

impl<'a> Decoder<'a> {
    pub(super) fn new(
        definitions: &'a Definitions,
        kubernetes: KubernetesVersion,
        findings: &'a mut Findings,
    ) -> Self {
        Self {
            definitions,
            findings,
            kubernetes,
            is_in_status: false,
        }
    }

    /// `definition` names the Go type, unless `written` refers to one.
    pub(super) fn visit(
        &mut self,
        value: &Value,
        written: &Schema,
        definition: &str,
        at: Location<'_>,
    ) {
        let schema = self.definitions.resolve(written);
        let definition = written.reference.as_deref().unwrap_or(definition);
        let is_free_form = schema.preserve_unknown_fields && schema.properties.is_empty();
        if value.is_null() || is_free_form || at.is_unresolved() {
            return;
        }
        match (value, schema.value_type) {
            (Value::Object(fields), Some(Type::Object)) => {
                self.visit_fields(fields, schema, definition, at)
            }
            (Value::Array(items), Some(Type::Array)) => self.visit_items(items, schema, at),
            _ => match decode_scalar(value, schema, definition) {
                Ok(()) => {}
                Err(Mismatch::Type(wanted)) => self.findings.wrong_type(at, value, wanted),
                Err(Mismatch::Value(cause, demand)) => {
                    self.findings.must(cause, at, demand, value);
                }
            },
        }
    }

    fn visit_items(&mut self, items: &[Value], list: &Schema, at: Location<'_>) {
        let Some(written) = list.items.as_deref() else {
            return;
        };
        for (index, item) in items.iter().enumerate() {
            self.visit(item, written, "", at.index(index));
        }
        // Where the server itself refuses duplicates, they are errors and come later.
        if self.is_in_status || list.unique_items {
            return;
        }
        let properties = &self.definitions.resolve(written).properties;
        let default = |key: &str| properties.get(key)?.default.as_ref();
        let keys = &list.list_map_keys;
        for (index, message) in lists::duplicates(items, list.list_type, keys, default, at) {
            let finding = self
                .findings
                .warning(Cause::Duplicate, at.index(index), message);
            finding.set_help("server-side apply refuses duplicates");
        }
    }

    fn visit_fields(
        &mut self,
        fields: &Map<String, Value>,
        schema: &Schema,
        definition: &str,
        at: Location<'_>,
    ) {
        let is_open = schema.preserve_unknown_fields || schema.additional_properties.is_some();
        let was_in_status = self.is_in_status;
        for (name, value) in fields {
            self.is_in_status =
                was_in_status || (name == "status" && schema.properties.contains_key("metadata"));
            if let Some(field) = schema.properties.get(name).or(schema.map_values()) {
                self.visit(value, field, "", at.key(name));
            } else if !is_open {
                let known = schema.properties.keys().map(String::as_str);
                let finding = self.findings.unknown_field(at.key(name), name, known);
                if let Some(help) = self.kubernetes.field_help(definition, name) {
                    finding.set_help(help);
                }
            }
        }
        self.is_in_status = was_in_status;
    }
}

/// Whether a scalar can be decoded. It is not null.
pub(super) fn accepts(value: &Value, schema: &Schema, definition: &str) -> bool {
    decode_scalar(value, schema, definition).is_ok()
}

enum Mismatch {
    Type(Wanted),
    /// The text completes "must ...".
    Value(Cause, &'static str),
}

fn decode_scalar(value: &Value, schema: &Schema, definition: &str) -> Result<(), Mismatch> {
    let wanted = if definition.ends_with("api.resource.Quantity") {
        Wanted::Quantity
    } else if schema.int_or_string {
        Wanted::IntOrString
    } else if let Some(value_type) = schema.value_type {
        Wanted::Type(value_type)
    } else {
        return Ok(());
    };
    let format = schema.format.as_deref().unwrap_or_default();
    let (is_accepted, demand) = match (wanted, value) {
        (Wanted::Quantity, Value::String(text)) => (
            Format::Quantity.accepts(text.trim()),
            "be a quantity such as 500m or 2Gi",
        ),
        (Wanted::STRING, Value::String(text)) => match format {
            "byte" => (formats::is_go_base64(text), "be base64, with padding"),
            "date-time" if definition.ends_with(".MicroTime") => (
                formats::is_go_micro_time(text),
                "be a time such as 2030-01-31T12:00:00.000000Z",
            ),
            "date-time" => (
                formats::is_go_time(text),
                "be a time such as 2030-01-31T12:00:00Z",
            ),
            _ => return Ok(()),
        },
        (Wanted::IntOrString | Wanted::Type(Type::Integer), Value::Number(number)) => {
            let whole =
                numbers::as_whole(number).ok_or(Mismatch::Type(Wanted::Type(Type::Integer)))?;
            if (schema.int_or_string || format == "int32") && i32::try_from(whole).is_err() {
                return Err(Mismatch::Value(
                    Cause::Bounds,
                    "be from -2147483648 to 2147483647",
                ));
            }
            return Ok(());
        }
        (Wanted::Type(_), Value::Array(items)) if format == "byte" && items.iter().all(is_byte) => {
            return Ok(());
        }
        (Wanted::Quantity | Wanted::Type(Type::Number), Value::Number(_))
        | (Wanted::IntOrString, Value::String(_))
        | (Wanted::Type(Type::Boolean), Value::Bool(_)) => return Ok(()),
        _ => return Err(Mismatch::Type(wanted)),
    };
    if is_accepted {
        Ok(())
    } else {
        Err(Mismatch::Value(Cause::Format, demand))
    }
}

fn is_byte(value: &Value) -> bool {
    value.is_null() || value.as_u64().is_some_and(|byte| byte <= u8::MAX.into())
}
