//! The schema model to SimpleSchema.

use crdsmith_schema::{FieldPath, Schema, Type};
use heck::ToUpperCamelCase;
use serde_json::{Map, Number, Value};

use super::defaults_by_itself;
use super::markers::quoted;
use crate::Error;
use crate::compose::normalize;

type Fields = Map<String, Value>;

/// A spec's fields, and the named types that they use.
pub(in crate::kro) fn write(spec: &Schema) -> Result<(Fields, Fields), Error> {
    let (mut writer, path) = (Writer::default(), FieldPath::from_iter(["spec"]));
    check_expressible(spec, &path)?;
    if !rules(spec).is_empty() || spec.map_values().is_some() || spec.preserve_unknown_fields {
        return Err(lacks(
            &path,
            "rules on the spec as a whole, or a free-form spec",
            "move them into a field",
        ));
    }
    Ok((writer.members(spec, &path)?, writer.types))
}

fn lacks(path: &FieldPath, construct: &str, remedy: &str) -> Error {
    Error::at(
        path,
        format_args!("kro's SimpleSchema cannot express {construct}\n  help: {remedy}"),
    )
}

#[derive(Default)]
struct Writer {
    types: Fields,
}

impl Writer {
    fn members(&mut self, structure: &Schema, path: &FieldPath) -> Result<Fields, Error> {
        let member = |(name, schema): (&String, &Schema)| {
            let (path, is_required) = (path.join(name.as_str()), structure.requires(name));
            if !is_required && default_of(schema).is_none() && defaults_by_itself(schema) {
                let construct = "an optional struct that has defaults and no required field: kro would always set it";
                return Err(lacks(
                    &path,
                    construct,
                    "give the field a default too, or require one of its fields",
                ));
            }
            let markers = is_required
                .then(|| "required=true".to_owned())
                .into_iter()
                .chain(markers(schema, &path)?);
            Ok((
                name.clone(),
                with_markers(self.type_name(schema, &path)?, markers.collect()).into(),
            ))
        };
        structure.properties.iter().map(member).collect()
    }

    fn type_name(&mut self, schema: &Schema, path: &FieldPath) -> Result<String, Error> {
        check_expressible(schema, path)?;
        let is_open = schema.preserve_unknown_fields;
        Ok(
            match (
                schema.value_type,
                schema.items.as_deref().or(schema.map_values()),
            ) {
                (Some(Type::String), _) => "string".to_owned(),
                (Some(Type::Integer), _) => "integer".to_owned(),
                (Some(Type::Number), _) => "float".to_owned(),
                (Some(Type::Boolean), _) => "boolean".to_owned(),
                (Some(Type::Array), Some(item)) => {
                    format!("[]{}", self.element(item, &path.join("item"))?)
                }
                (Some(Type::Object), Some(value)) => {
                    format!("map[string]{}", self.element(value, &path.join("value"))?)
                }
                (Some(Type::Object), None) if !is_open => {
                    let members = self.members(schema, path)?;
                    self.define(path, members.into())
                }
                (Some(Type::Object), None) if schema.properties.is_empty() => "object".to_owned(),
                (Some(Type::Object), None) => {
                    return Err(lacks(
                        path,
                        "fields beside free-form ones",
                        "use one or the other",
                    ));
                }
                _ => {
                    return Err(lacks(
                        path,
                        "a value of any type",
                        "use a map such as `serde_json::Map`, or one type",
                    ));
                }
            },
        )
    }

    /// The items of a list and the values of a map have no place for markers, but a named type has.
    fn element(&mut self, schema: &Schema, path: &FieldPath) -> Result<String, Error> {
        if schema.nullable {
            return Err(lacks(
                path,
                "nulls in a list or a map",
                "remove the `Option`",
            ));
        }
        let name = self.type_name(schema, path)?;
        let mut markers = markers(schema, path)?;
        markers.retain(|marker| !marker.starts_with("description="));
        Ok(if markers.is_empty() {
            name
        } else {
            self.define(path, with_markers(name, markers).into())
        })
    }

    fn define(&mut self, path: &FieldPath, definition: Value) -> String {
        let words = path
            .to_string()
            .replace(|c: char| !c.is_ascii_alphanumeric(), " ");
        let mut name = words.to_upper_camel_case();
        while self.types.contains_key(&name) {
            name += "Type";
        }
        self.types.insert(name.clone(), definition);
        name
    }
}

fn with_markers(name: String, markers: Vec<String>) -> String {
    if markers.is_empty() {
        name
    } else {
        format!("{name} | {}", markers.join(" "))
    }
}

fn default_of(schema: &Schema) -> Option<&Value> {
    schema.default.as_ref().filter(|default| !default.is_null())
}

fn check_expressible(schema: &Schema, path: &FieldPath) -> Result<(), Error> {
    let has_choices =
        !schema.all_of.is_empty() || !schema.any_of.is_empty() || !schema.one_of.is_empty();
    let (construct, remedy) = match (schema.value_type, &schema.format) {
        _ if schema.int_or_string => (
            "a value that is an integer or a string".into(),
            "use one of them",
        ),
        _ if has_choices || schema.not.is_some() => {
            ("a union".into(), "use a struct of optional fields")
        }
        _ if schema.embedded_resource => ("an embedded resource".into(), "use a free-form map"),
        _ if schema.rules.iter().any(|rule| rule.optional_old_self) => {
            ("`optionalOldSelf`".into(), "drop it")
        }
        (Some(Type::String), Some(format)) => (
            format!("the format `{format}`"),
            "use a `String` with a pattern",
        ),
        _ => return Ok(()),
    };
    Err(lacks(path, &construct, remedy))
}

fn markers(schema: &Schema, path: &FieldPath) -> Result<Vec<String>, Error> {
    let mut all = Vec::new();
    let mut put =
        |key: &str, value: Option<String>| all.extend(value.map(|value| format!("{key}={value}")));
    put(
        "default",
        default_of(schema).map(|default| default_marker(default.clone(), schema)),
    );
    put("enum", choices(schema, path)?);
    let (least, most) = range_of(schema.format.as_deref());
    put(
        "minimum",
        schema.minimum.clone().or(least).map(plain_number),
    );
    put("maximum", schema.maximum.clone().or(most).map(plain_number));
    put("pattern", schema.pattern.as_deref().map(quoted));
    let counts = [
        schema.min_length,
        schema.max_length,
        schema.min_items,
        schema.max_items,
    ];
    for (key, count) in ["minLength", "maxLength", "minItems", "maxItems"]
        .into_iter()
        .zip(counts)
    {
        put(key, count.map(|count| count.to_string()));
    }
    put(
        "uniqueItems",
        (schema.unique_items && schema.list_type.is_none()).then(|| "true".to_owned()),
    );
    put(
        "listType",
        schema
            .list_type
            .map(|list_type| list_type.as_str().to_owned()),
    );
    schema
        .list_map_keys
        .iter()
        .for_each(|key| put("listMapKey", Some(quoted(key))));
    // The server skips a rule that reads `oldSelf` on creation, so joining it to others would skip those too.
    rules(schema)
        .iter()
        .for_each(|rule| put("validation", Some(quoted(rule))));
    let description = schema
        .description
        .as_ref()
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    put("description", description.as_deref().map(quoted));
    Ok(all)
}

fn default_marker(mut default: Value, schema: &Schema) -> String {
    normalize(&mut default, schema);
    default.sort_all_objects();
    let json = default.to_string();
    // kro puts quotes around a string's default and reads that as JSON.
    json.strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .map_or_else(|| json.clone(), quoted)
}

fn choices(schema: &Schema, path: &FieldPath) -> Result<Option<String>, Error> {
    let word = |value: &Value| match value {
        Value::String(text) if !text.is_empty() && text.trim() == text && !text.contains(',') => {
            Ok(text.clone())
        }
        Value::Number(number) if schema.value_type == Some(Type::Integer) => Ok(number.to_string()),
        _ => Err(lacks(
            path,
            &format!("the enum value {value}"),
            "use words without commas, or integers",
        )),
    };
    let words = schema
        .enum_values
        .iter()
        .filter(|value| !value.is_null())
        .map(word)
        .collect::<Result<Vec<_>, _>>()?;
    Ok((!words.is_empty()).then(|| quoted(&words.join(","))))
}

/// kro's integers all have 64 bits.
fn range_of(format: Option<&str>) -> (Option<Number>, Option<Number>) {
    match format {
        Some("int32") => (Some(i32::MIN.into()), Some(i32::MAX.into())),
        Some("uint32") => (Some(0.into()), Some(u32::MAX.into())),
        _ => (None, None),
    }
}

fn plain_number(number: Number) -> String {
    number
        .as_f64()
        .filter(|_| number.is_f64())
        .map_or_else(|| number.to_string(), |float| float.to_string())
}

/// The CEL rules, and as more of those the constraints that have no marker.
fn rules(schema: &Schema) -> Vec<String> {
    let mut rules: Vec<String> = schema.rules.iter().map(|rule| rule.rule.clone()).collect();
    let bounds = [
        (">", &schema.minimum, schema.exclusive_minimum),
        ("<", &schema.maximum, schema.exclusive_maximum),
    ];
    for (operator, bound, is_exclusive) in bounds {
        rules.extend(
            bound
                .as_ref()
                .filter(|_| is_exclusive)
                .map(|bound| format!("self {operator} {bound}")),
        );
    }
    rules.extend(schema.multiple_of.as_ref().map(|step| {
        let quotient = format!("double(self) / double({step})");
        format!("{quotient} == double(int({quotient}))")
    }));
    rules.extend(
        schema
            .min_properties
            .map(|count| format!("size(self) >= {count}")),
    );
    rules.extend(
        schema
            .max_properties
            .map(|count| format!("size(self) <= {count}")),
    );
    rules
}
