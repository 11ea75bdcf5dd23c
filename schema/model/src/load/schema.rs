//! Reads one schema.

use std::collections::BTreeMap;

use serde_json::Value;

use super::field::Field;
use crate::json::{entries, text};
use crate::{Additional, Error, ListType, Rule, Schema, Type};

pub(crate) const REFERENCE_PREFIX: &str = "#/components/schemas/";
pub(crate) const DEFINITION_NAME: &str = "x-crdsmith-definition";
pub(crate) const WITHHELD_RULES: &str = "x-crdsmith-withheld-rules";

/// Keywords that the server knows, and that the model keeps unread.
const TEXT_KEYWORDS: [&str; 4] = ["$schema", "id", "title", "x-kubernetes-map-type"];
#[rustfmt::skip]
const OTHER_KEYWORDS: [&str; 9] = [
    "$ref", "additionalItems", "definitions", "dependencies", "example", "externalDocs", "items", "patternProperties", "type",
];

impl Schema {
    /// Its keywords that the server would drop, misspelt ones among them.
    pub fn unknown_keywords(&self) -> impl Iterator<Item = &str> {
        let keywords = self.other.keys().map(String::as_str);
        keywords.filter(|word| !TEXT_KEYWORDS.contains(word) && !OTHER_KEYWORDS.contains(word))
    }

    /// Reads a schema, as it stands under a CRD's `openAPIV3Schema`.
    pub fn from_json(schema: &Value) -> Result<Self, Error> {
        read(Field::root(schema))
    }
}

pub(crate) fn read(field: Field<'_>) -> Result<Schema, Error> {
    read_boxed(field).map(|schema| *schema)
}

pub(crate) fn read_named(field: Field<'_>) -> Result<BTreeMap<String, Schema>, Error> {
    let mut schemas = BTreeMap::new();
    field.mapping()?;
    for (name, _) in entries(field.value) {
        schemas.insert(name.clone(), *read_boxed(field.get(name))?);
    }
    Ok(schemas)
}

// Schemas are large and nest deeply, so the recursion holds them on the heap and leaves plain
// keywords to a leaf function.
fn read_boxed(field: Field<'_>) -> Result<Box<Schema>, Error> {
    let mut schema = Box::<Schema>::default();
    field.mapping()?;
    for (keyword, value) in entries(field.value).filter(|(_, value)| !value.is_null()) {
        let field = field.get(keyword);
        match keyword.as_str() {
            "properties" => schema.properties = read_named(field)?,
            "items" if !value.is_array() => schema.items = Some(read_boxed(field)?),
            "additionalProperties" => {
                schema.additional_properties = Some(match value {
                    Value::Bool(allowed) => Additional::Allowed(*allowed),
                    _ => Additional::Schema(read_boxed(field)?),
                });
            }
            "allOf" => schema.all_of = field.list(read)?,
            "anyOf" => schema.any_of = field.list(read)?,
            "oneOf" => schema.one_of = field.list(read)?,
            "not" => schema.not = Some(read_boxed(field)?),
            _ => read_keyword(&mut schema, keyword, field)?,
        }
    }
    Ok(schema)
}

fn read_keyword(schema: &mut Schema, keyword: &str, field: Field<'_>) -> Result<(), Error> {
    let mut keep_unsupported = |why: String| {
        schema.unsupported = Some(why);
        schema.other.insert(keyword.to_owned(), field.value.clone());
    };
    match keyword {
        "type" => {
            let name = field.text()?.unwrap_or_default();
            let known = Type::ALL.into_iter().find(|known| known.as_str() == name);
            if known.is_none() && !name.is_empty() {
                keep_unsupported(format!(
                    "`{name}` is not one of string, integer, number, boolean, array and object"
                ));
            }
            schema.value_type = known;
        }
        "items" => keep_unsupported("`items` is a list of schemas".to_owned()),
        "$ref" => {
            field.text()?;
            match text(field.value).strip_prefix(REFERENCE_PREFIX) {
                Some(name) => schema.reference = Some(name.to_owned()),
                None => keep_unsupported("`$ref` leads out of the schema".to_owned()),
            }
        }
        "format" => schema.format = field.text()?.filter(|format| !format.is_empty()),
        "description" => schema.description = field.text()?,
        "nullable" => schema.nullable = field.flag()?,
        "default" => schema.default = Some(field.value.clone()),
        "enum" => schema.enum_values = field.list(|item| Ok(item.value.clone()))?,
        "minimum" => schema.minimum = field.number()?,
        "exclusiveMinimum" => schema.exclusive_minimum = field.flag()?,
        "maximum" => schema.maximum = field.number()?,
        "exclusiveMaximum" => schema.exclusive_maximum = field.flag()?,
        "multipleOf" => schema.multiple_of = field.number()?,
        "minLength" => schema.min_length = field.count()?,
        "maxLength" => schema.max_length = field.count()?,
        "pattern" => schema.pattern = field.text()?,
        "minItems" => schema.min_items = field.count()?,
        "maxItems" => schema.max_items = field.count()?,
        "uniqueItems" => schema.unique_items = field.flag()?,
        "required" => schema.required = field.texts()?,
        "minProperties" => schema.min_properties = field.count()?,
        "maxProperties" => schema.max_properties = field.count()?,
        "x-kubernetes-list-type" => {
            let mut known = ListType::ALL.into_iter();
            schema.list_type = known.find(|known| field.value == known.as_str());
            if schema.list_type.is_none() {
                return Err(field.error("is not a list type", "use atomic, set or map"));
            }
        }
        "x-kubernetes-list-map-keys" => schema.list_map_keys = field.texts()?,
        "x-kubernetes-preserve-unknown-fields" => schema.preserve_unknown_fields = field.flag()?,
        "x-kubernetes-embedded-resource" => schema.embedded_resource = field.flag()?,
        "x-kubernetes-int-or-string" => schema.int_or_string = field.flag()?,
        "x-kubernetes-validations" => schema.rules = field.list(read_rule)?,
        WITHHELD_RULES => schema.withheld_rules = field.count()?.unwrap_or_default(),
        _ => {
            if TEXT_KEYWORDS.contains(&keyword) {
                field.text()?;
            }
            schema.other.insert(keyword.to_owned(), field.value.clone());
        }
    }
    Ok(())
}

fn read_rule(field: Field<'_>) -> Result<Rule, Error> {
    field.mapping()?;
    Ok(Rule {
        rule: field.get("rule").required_text("self.min <= self.max")?,
        message: field.get("message").text()?,
        message_expression: field.get("messageExpression").text()?,
        reason: field.get("reason").text()?,
        field_path: field.get("fieldPath").text()?,
        optional_old_self: field.get("optionalOldSelf").flag()?,
    })
}
