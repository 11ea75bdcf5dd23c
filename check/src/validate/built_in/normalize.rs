//! Turns an object into what the server holds once it has decoded it and set its defaults.
//!
//! The rules then need not tell apart what Go cannot. Nulls and the zero values that mean nothing
//! are gone, and a struct that is no pointer is always there. So null is free to stand for a value
//! that is not known: a reference, or one that cannot be decoded.

use crdsmith_cel::Quantity;
use crdsmith_schema_model::json::entries;
use crdsmith_schema_model::{Schema, Type};
use serde_json::{Map, Value};

use super::compile::{Form, Shape, Struct};
use super::rule::Rule;
use crate::validate::wording::gate_warning;
use crate::validate::{Cause, Findings, Location, decode, lists, numbers};

pub(super) struct Normalizer<'a> {
    structs: &'a [Struct],
    findings: &'a mut Findings,
    /// Whether equal quantities get the same text, so that two objects can be compared.
    pub(super) is_update: bool,
    /// Whether it has met anything that the decoder may object to. Most objects need no such pass.
    pub(super) needs_decoder: bool,
}

impl<'a> Normalizer<'a> {
    pub(super) fn new(structs: &'a [Struct], findings: &'a mut Findings) -> Self {
        Self {
            structs,
            findings,
            is_update: false,
            needs_decoder: false,
        }
    }

    pub(super) fn object(&mut self, value: &Value, of: &Struct, at: Location<'_>) -> Value {
        let (mut fields, mut find) = (Map::new(), of.finder());
        for (name, written) in entries(value) {
            let at = at.key(name);
            let Some(shape) = find(name) else {
                self.needs_decoder = true;
                continue;
            };
            if written.is_null() && !at.is_unresolved() {
                continue;
            }
            let (value, facts) = (self.value(written, shape, at), &shape.schema.server);
            if facts.zero_is_unset && is_zero(&value, &shape.form) {
                continue;
            }
            if let Some(gate) = facts.feature_gate {
                self.findings
                    .warning(Cause::FeatureGate, at, gate_warning(gate));
                continue;
            }
            fields.insert(name.clone(), value);
        }
        for (name, shape) in of.filled.iter().map(|&index| &of.fields[index]) {
            if !fields.contains_key(name) {
                let default = shape.schema.default.as_ref().unwrap_or(&Value::Null);
                fields.insert(name.clone(), self.value(default, shape, Location::ROOT));
            }
        }
        let mut object = Value::Object(fields);
        for rule in of.rules {
            if let Rule::Default(set_defaults) = rule {
                set_defaults(&mut object);
            }
        }
        object
    }

    /// A null becomes the zero value of its type, as it does among the items of a list.
    fn value(&mut self, value: &Value, shape: &Shape, at: Location<'_>) -> Value {
        if at.is_unresolved() {
            return Value::Null;
        }
        let normal = match (&shape.form, value) {
            (Form::Struct(index), Value::Object(_) | Value::Null) => {
                self.object(value, &self.structs[*index], at)
            }
            (Form::Map(values), Value::Object(entries)) => {
                let mut map = Map::new();
                for (key, value) in entries {
                    map.insert(key.clone(), self.value(value, values, at.key(key)));
                }
                Value::Object(map)
            }
            (Form::List(of), Value::Array(items)) => {
                let items = items.iter().enumerate();
                let each = items.map(|(index, item)| self.value(item, of, at.index(index)));
                let items = Vec::from_iter(each);
                let (list_type, keys) = (shape.schema.list_type, &shape.schema.list_map_keys);
                let duplicates = lists::duplicates(&items, list_type, keys, |_| None, at);
                self.needs_decoder |= duplicates.count() > 0;
                Value::Array(items)
            }
            (Form::Quantity, _) => self.quantity(value),
            (Form::Scalar(schema), _) => scalar(value, schema, &shape.schema),
            (Form::Any, _) => {
                self.needs_decoder = true;
                value.clone()
            }
            _ => Value::Null,
        };
        self.needs_decoder |= normal.is_null();
        normal
    }

    fn quantity(&self, value: &Value) -> Value {
        let text = match value {
            Value::String(text) => text.trim().to_owned(),
            Value::Number(number) => number.to_string(),
            Value::Null => "0".to_owned(),
            _ => return Value::Null,
        };
        match Quantity::parse(&text) {
            Some(quantity) if self.is_update => quantity.to_string().into(),
            Some(_) => text.into(),
            None => Value::Null,
        }
    }
}

fn scalar(value: &Value, schema: &Schema, written: &Schema) -> Value {
    let definition = written.reference.as_deref().unwrap_or_default();
    match (value, schema.value_type) {
        (Value::Null, Some(Type::String)) => "".into(),
        (Value::Null, Some(Type::Boolean)) => false.into(),
        (Value::Null, _) => 0.into(),
        _ if value.is_array() || !decode::accepts(value, schema, definition) => Value::Null,
        (Value::Number(number), Some(Type::Integer) | None) => numbers::as_whole(number).into(),
        _ => value.clone(),
    }
}

fn is_zero(value: &Value, form: &Form) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => !flag,
        Value::Number(_) => *value == 0,
        Value::String(text) => text.is_empty() || (text == "0" && matches!(form, Form::Quantity)),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty() && matches!(form, Form::Map(_)),
    }
}
