//! Reads a schema as the server's decoder does. The result has only the keywords that count, each
//! with a value of its type.
//!
//! The OpenAPI documents say nothing of what is inside `items` and `additionalProperties`, so the
//! check of a built-in kind's fields ends there. The server checks the types in those places too,
//! but drops unknown keywords without a word.

use crdsmith_schema_model::Type;
use crdsmith_schema_model::json::{entries, items};
use serde_json::{Map, Value, json};

use super::walk::{EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS, MAP_TYPE, PRESERVES, RULES};
use crate::validate::wording::{Wanted, did_you_mean};
use crate::validate::{Cause, Findings, Location, numbers};

#[derive(Clone, Copy)]
enum Form {
    Any,
    /// A value of this type. An empty text and `false` count as absent.
    Plain(Type),
    /// A value of this type, which counts whatever it is.
    Optional(Type),
    List(&'static Form),
    Map(&'static Form),
    Struct(&'static Fields),
    Schema,
    Items,
    SchemaOrFlag,
}

type Fields = [(&'static [&'static str], Form)];

const TEXT: Form = Form::Plain(Type::String);

#[rustfmt::skip]
const RULE: &Fields = &[
    (&["fieldPath", "message", "messageExpression", "rule"], TEXT),
    (&["reason"], Form::Optional(Type::String)),
    (&["optionalOldSelf"], Form::Optional(Type::Boolean)),
];

#[rustfmt::skip]
const KEYWORDS: &Fields = &[
    (&["type", "description", "format", "pattern", "title", "id", "$schema"], TEXT),
    (&["properties", "definitions", "patternProperties"], Form::Map(&Form::Schema)),
    (&["items"], Form::Items),
    (&["additionalProperties", "additionalItems"], Form::SchemaOrFlag),
    (&["required", MAP_KEYS], Form::List(&TEXT)),
    (&["default", "example"], Form::Any),
    (&["enum"], Form::List(&Form::Any)),
    (&["maxItems", "minItems", "maxLength", "minLength", "maxProperties", "minProperties"], Form::Optional(Type::Integer)),
    (&["maximum", "minimum", "multipleOf"], Form::Optional(Type::Number)),
    (&["nullable", "exclusiveMaximum", "exclusiveMinimum", "uniqueItems", EMBEDDED, INT_OR_STRING], Form::Plain(Type::Boolean)),
    (&[PRESERVES], Form::Optional(Type::Boolean)),
    (&[LIST_TYPE, MAP_TYPE, "$ref"], Form::Optional(Type::String)),
    (&["allOf", "anyOf", "oneOf"], Form::List(&Form::Schema)),
    (&["not"], Form::Schema),
    (&[RULES], Form::List(&Form::Struct(RULE))),
    (&["externalDocs"], Form::Struct(&[(&["description", "url"], TEXT)])),
    (&["dependencies"], Form::Map(&Form::Any)),
];

pub(super) fn schema(written: &Value, at: Location<'_>, findings: &mut Findings) -> Value {
    let mut reader = Reader {
        findings,
        drops_unknown: false,
    };
    reader.element(written, Form::Schema, at)
}

struct Reader<'a> {
    findings: &'a mut Findings,
    drops_unknown: bool,
}

impl Reader<'_> {
    /// An item of a list or a value of a map, where null stands for an empty one.
    fn element(&mut self, value: &Value, form: Form, at: Location<'_>) -> Value {
        self.read(value, form, at).unwrap_or_else(|| match form {
            Form::Any => Value::Null,
            Form::Plain(_) => json!(""),
            _ => json!({}),
        })
    }

    /// `None` for what counts as absent.
    fn read(&mut self, value: &Value, form: Form, at: Location<'_>) -> Option<Value> {
        let wanted = match (form, value) {
            (_, Value::Null) => return None,
            (Form::Any, _) | (Form::SchemaOrFlag, Value::Bool(_)) => return Some(value.clone()),
            (Form::Plain(of_type), _) => {
                let scalar = self.scalar(value, of_type, at);
                return scalar.filter(|scalar| scalar != "" && scalar != false);
            }
            (Form::Optional(of_type), _) => return self.scalar(value, of_type, at),
            (Form::List(form), Value::Array(_)) => {
                let written = items(value).iter().enumerate();
                return Some(
                    written
                        .map(|(index, item)| self.element(item, *form, at.index(index)))
                        .collect(),
                );
            }
            (Form::Map(form), Value::Object(_)) => {
                let read = entries(value)
                    .map(|(key, value)| (key, self.element(value, *form, at.key(key))));
                return Some(read.collect());
            }
            (Form::Struct(fields), Value::Object(_)) => {
                return Some(self.fields(value, fields, at));
            }
            (Form::Schema, Value::Object(_)) => return Some(self.fields(value, KEYWORDS, at)),
            (Form::Items | Form::SchemaOrFlag, Value::Object(_)) => {
                let dropped_unknown = std::mem::replace(&mut self.drops_unknown, true);
                let schema = self.fields(value, KEYWORDS, at);
                self.drops_unknown = dropped_unknown;
                return Some(schema);
            }
            (Form::Items, _) => return (!items(value).is_empty()).then(|| value.clone()),
            (Form::List(_), _) => Type::Array,
            _ => Type::Object,
        };
        self.findings.wrong_type(at, value, Wanted::Type(wanted));
        None
    }

    fn scalar(&mut self, value: &Value, of_type: Type, at: Location<'_>) -> Option<Value> {
        let read = match (of_type, value) {
            (Type::Integer, Value::Number(number)) => numbers::as_whole(number).map(Value::from),
            (Type::Number, Value::Number(_))
            | (Type::String, Value::String(_))
            | (Type::Boolean, Value::Bool(_)) => Some(value.clone()),
            _ => None,
        };
        if read.is_none() {
            self.findings.wrong_type(at, value, Wanted::Type(of_type));
        }
        read
    }

    fn fields(&mut self, written: &Value, fields: &Fields, at: Location<'_>) -> Value {
        let mut read = Map::new();
        for (key, value) in entries(written) {
            let field = fields
                .iter()
                .find(|(names, _)| names.contains(&key.as_str()));
            if let Some((_, form)) = field {
                read.extend(
                    self.read(value, *form, at.key(key))
                        .map(|value| (key.clone(), value)),
                );
            } else if self.drops_unknown {
                let known = fields.iter().flat_map(|(names, _)| names.iter().copied());
                let message = "unknown field, which the server drops in this place";
                let finding = self
                    .findings
                    .warning(Cause::UnknownField, at.key(key), message);
                finding.help = did_you_mean(key, known);
            }
        }
        read.into()
    }
}
