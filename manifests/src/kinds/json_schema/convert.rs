//! Turns a JSON Schema back into the schema of the CRD that it was made from.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use crdsmith_schema::json::{entries, items, text};
use crdsmith_schema::{Additional, MAX_DEPTH, Schema, Source, Type};
use serde_json::{Map, Value};

use super::references::{Copied, siblings};

/// The keywords that hold schemas, or that are spelt otherwise in a CRD.
#[rustfmt::skip]
const CONVERTED: [&str; 14] = [
    "type", "const", "properties", "items", "additionalProperties", "allOf", "anyOf", "oneOf", "not",
    "$ref", "$defs", "definitions", "exclusiveMinimum", "exclusiveMaximum",
];

/// The keywords that limit a value, and that no CRD can have.
#[rustfmt::skip]
pub(super) const UNSUPPORTED: [&str; 10] = [
    "if", "contains", "dependencies", "dependentRequired", "dependentSchemas", "patternProperties",
    "prefixItems", "propertyNames", "unevaluatedItems", "unevaluatedProperties",
];

/// The schema of a whole object. What cannot be converted is marked as unsupported, so an object
/// that reaches it is unchecked.
pub(super) fn resource(json: &Value, path: &Path) -> Schema {
    let mut root = json.clone();
    // Converters put a copy of ObjectMeta here. The server checks that itself, and lets a CRD limit
    // only the name.
    if let Some(Value::Object(metadata)) = root.pointer_mut("/properties/metadata") {
        metadata.retain(|keyword, _| keyword == "properties");
        metadata.insert("type".to_owned(), "object".into());
        if let Some(Value::Object(fields)) = metadata.get_mut("properties") {
            fields.retain(|name, _| name == "name" || name == "generateName");
        }
    }
    let mut converter = Converter {
        path,
        is_strict: forbids_fields(json),
        files: HashMap::new(),
        followed: Vec::new(),
        copied: Copied::default(),
        draft: text(&json["$schema"]),
        role: Role::Structure,
    };
    let root = Rc::new(root);
    *converter.convert(&root, &root, 0)
}

/// What a schema is for, given where it stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// It tells which fields are known.
    Structure,
    /// It is inside `not`.
    Negation,
    /// It is inside `allOf`, `anyOf` or `oneOf`.
    Choice,
}

struct Converter<'a> {
    path: &'a Path,
    /// Whether the file forbids unknown fields anywhere. Then it allows them on purpose elsewhere.
    is_strict: bool,
    /// The files that references lead to, by name.
    files: HashMap<String, Option<Rc<Value>>>,
    /// The targets of the references that are being followed. Only their addresses are compared.
    followed: Vec<*const Value>,
    copied: Copied,
    /// The `$schema` of the first file.
    draft: &'a str,
    role: Role,
}

impl Converter<'_> {
    // Schemas are large and nest deeply, so the recursion holds them on the heap.
    fn convert(&mut self, json: &Value, file: &Rc<Value>, depth: usize) -> Box<Schema> {
        if !self.followed.is_empty() {
            self.copied.charge(json);
        }
        if depth > MAX_DEPTH / 2 || self.copied.is_too_much() {
            return unsupported("it is too large once its references are followed".to_owned());
        }
        if *json == false {
            return nothing();
        }
        if let Some(reference) = json["$ref"].as_str() {
            return self.follow(reference, json, file, depth);
        }
        if let Some((inner, is_nullable)) = unwrap(json) {
            let mut schema = self.convert(inner, file, depth + 1);
            schema.nullable |= is_nullable;
            annotate(&mut schema, json);
            return schema;
        }
        let mut schema = own_keywords(json);
        for (name, property) in entries(&json["properties"]) {
            // Converters take a field called `properties` for the keyword, and add a `false` beside it.
            let is_stray =
                name == "additionalProperties" && json["properties"].get("properties").is_some();
            if is_stray && *property == false {
                continue;
            }
            let property = self.convert(property, file, depth + 1);
            schema.properties.insert(name.clone(), *property);
        }
        if json["items"].is_object() || json["items"] == false {
            schema.items = Some(self.convert(&json["items"], file, depth + 1));
        }
        if json["additionalProperties"].is_object() {
            let values = self.convert(&json["additionalProperties"], file, depth + 1);
            schema.additional_properties = Some(Additional::Schema(values));
        } else if self.closes_a_choice(json) && schema.unsupported.is_none() {
            schema.additional_properties = Some(Additional::Schema(nothing()));
        }
        if json["not"].is_object() || json["not"] == true {
            schema.not = Some(self.convert_as(Role::Negation, &json["not"], file, depth + 1));
        }
        schema.all_of = self.convert_each(&json["allOf"], file, depth);
        schema
            .any_of
            .extend(self.convert_each(&json["anyOf"], file, depth));
        schema.one_of = self.convert_each(&json["oneOf"], file, depth);
        settle_choices(&mut schema, json);
        schema.preserve_unknown_fields |= self.allows_unknown_fields(&schema, json, depth);
        schema
    }

    fn convert_as(
        &mut self,
        role: Role,
        json: &Value,
        file: &Rc<Value>,
        depth: usize,
    ) -> Box<Schema> {
        let outer = self.role;
        self.role = outer.max(role);
        let schema = self.convert(json, file, depth);
        self.role = outer;
        schema
    }

    /// The server looks for unknown fields only outside choices, so one has to refuse them itself.
    fn closes_a_choice(&self, json: &Value) -> bool {
        let is_meant = match self.role {
            Role::Structure => false,
            // Converters close what they find in `not` too. There a CRD cannot have a `type`.
            Role::Negation => json.get("type").is_some(),
            Role::Choice => true,
        };
        is_meant && json["additionalProperties"] == false
    }

    fn convert_each(&mut self, choices: &Value, file: &Rc<Value>, depth: usize) -> Vec<Schema> {
        let mut schemas = Vec::new();
        for choice in items(choices).iter().filter(|it| !is_null_type(it)) {
            schemas.push(*self.convert_as(Role::Choice, choice, file, depth + 1));
        }
        schemas
    }

    /// JSON Schema allows unknown fields unless it says otherwise, and a CRD refuses them. Where
    /// the fields are listed, the server would refuse others.
    fn allows_unknown_fields(&self, schema: &Schema, json: &Value, depth: usize) -> bool {
        if let Some(allowed) = json["additionalProperties"].as_bool() {
            return allowed;
        }
        match schema.value_type {
            Some(Type::Array) => schema.items.is_none(),
            Some(Type::Object) | None if !schema.int_or_string => {
                // Converters leave the root open, since a CRD need not list `metadata` there.
                let is_left_open = self.is_strict && depth > 0;
                schema.additional_properties.is_none()
                    && (schema.properties.is_empty()
                        || is_left_open
                        || chooses_other_fields(schema, schema))
            }
            _ => false,
        }
    }

    fn follow(
        &mut self,
        reference: &str,
        json: &Value,
        file: &Rc<Value>,
        depth: usize,
    ) -> Box<Schema> {
        let draft = file["$schema"].as_str().unwrap_or(self.draft);
        let (location, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let target_file = match location {
            "" => Some(file.clone()),
            _ => self.neighbour(location),
        };
        let Some((target_file, target)) = target_file
            .as_ref()
            .and_then(|it| Some((it, it.pointer(pointer)?)))
        else {
            return unsupported(format!("`{reference}` is not in the schema's folder"));
        };
        let address = std::ptr::from_ref(target);
        if self.followed.contains(&address) {
            return unsupported(format!("`{reference}` refers to itself"));
        }
        let limits = match siblings(json, target, draft) {
            Ok(limits) => limits,
            Err(why) => return unsupported(why),
        };
        self.followed.push(address);
        let mut schema = self.convert(target, target_file, depth + 1);
        self.followed.pop();
        if let Some(limits) = limits {
            schema
                .all_of
                .push(*self.convert_as(Role::Choice, &limits, file, depth + 1));
        }
        annotate(&mut schema, json);
        schema
    }

    /// A reference is often the URL at which the folder is published. Only its last segment
    /// counts, so nothing is fetched, and nothing outside the folder is read.
    fn neighbour(&mut self, location: &str) -> Option<Rc<Value>> {
        let name = Path::new(location).file_name()?;
        let read = || {
            let path = self.path.with_file_name(name);
            if !path.is_file() {
                return None;
            }
            let source = Source::read(&path).ok()?;
            super::first_value(&source).ok().map(Rc::new)
        };
        let key = name.to_string_lossy().into_owned();
        self.files.entry(key).or_insert_with(read).clone()
    }
}

/// The one schema that this one only wraps, and whether it adds null to it.
fn unwrap(json: &Value) -> Option<(&Value, bool)> {
    let is_annotation = |key: &str| {
        matches!(
            key,
            "description" | "title" | "default" | "$schema" | "$id" | "$defs" | "definitions"
        )
    };
    let mut keywords = entries(json).filter(|(key, _)| !is_annotation(key));
    let (keyword, choices) = keywords.next()?;
    if keywords.next().is_some() || !matches!(keyword.as_str(), "allOf" | "anyOf" | "oneOf") {
        return None;
    }
    match items(choices) {
        [only] => Some((only, false)),
        [one, null] | [null, one] if is_null_type(null) => Some((one, true)),
        _ => None,
    }
}

/// Takes over what may stand beside a reference.
fn annotate(schema: &mut Schema, json: &Value) {
    if let Some(description) = json["description"].as_str() {
        schema.description = Some(description.to_owned());
    }
    if !json["default"].is_null() {
        schema.default = Some(json["default"].clone());
    }
}

/// The schema without those inside it.
fn own_keywords(json: &Value) -> Box<Schema> {
    let kept = entries(json).filter(|(keyword, _)| !CONVERTED.contains(&keyword.as_str()));
    let mut keywords = Map::from_iter(kept.map(|(key, value)| (key.clone(), value.clone())));
    if let Some(only) = json.get("const") {
        keywords.insert("enum".to_owned(), vec![only.clone()].into());
    }
    for (flag, bound) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        if json[flag].is_number() {
            keywords.insert(bound.to_owned(), json[flag].clone());
        }
        let is_exclusive = json[flag].is_number() || json[flag] == true;
        keywords.insert(flag.to_owned(), is_exclusive.into());
    }
    let mut types = match &json["type"] {
        Value::Null => Vec::new(),
        Value::Array(names) => names.clone(),
        name => vec![name.clone()],
    };
    if types.iter().any(|name| name == "null") {
        keywords.insert("nullable".to_owned(), true.into());
        types.retain(|name| name != "null");
    }
    if keywords
        .get("format")
        .is_some_and(|it| it == "int-or-string")
    {
        keywords.remove("format");
        keywords.insert("x-kubernetes-int-or-string".to_owned(), true.into());
    } else if let [only] = types.as_slice() {
        keywords.insert("type".to_owned(), only.clone());
    } else {
        let choices = types
            .into_iter()
            .map(|name| Value::from_iter([("type", name)]));
        keywords.insert("anyOf".to_owned(), choices.collect());
    }
    let mut schema = match Schema::from_json(&keywords.into()) {
        Ok(schema) => Box::new(schema),
        Err(error) => unsupported(format!("`{}` {}", error.path(), error.cause())),
    };
    if let Some(keyword) = UNSUPPORTED.iter().find(|it| json.get(it).is_some()) {
        schema.unsupported = Some(format!("a CRD cannot use `{keyword}`"));
    } else if json["items"].is_array() {
        schema.unsupported = Some("`items` is a list of schemas".to_owned());
    }
    schema
}

/// Undoes how converters spell null and int-or-string with `anyOf` and `oneOf`.
fn settle_choices(schema: &mut Schema, json: &Value) {
    let mut written = items(&json["anyOf"]).iter().chain(items(&json["oneOf"]));
    schema.nullable |= written.any(is_null_type);
    if schema.value_type.is_some() {
        return;
    }
    for choices in [&mut schema.any_of, &mut schema.one_of] {
        schema.nullable |= choices.iter().any(|choice| choice.nullable);
        let is_only = |choice: &Schema, wanted| {
            let mut plain = Schema::default();
            (plain.value_type, plain.nullable) = (Some(wanted), choice.nullable);
            *choice == plain
        };
        let has = |wanted| choices.iter().any(|choice| is_only(choice, wanted));
        if choices.len() == 2 && has(Type::Integer) && has(Type::String) {
            schema.int_or_string = true;
            choices.clear();
        }
    }
}

/// Whether a choice, however deep, lists a field that `outer` does not.
fn chooses_other_fields(schema: &Schema, outer: &Schema) -> bool {
    let choices = [&schema.all_of, &schema.any_of, &schema.one_of];
    choices.into_iter().flatten().any(|choice| {
        let mut names = choice.properties.keys();
        names.any(|name| !outer.properties.contains_key(name))
            || chooses_other_fields(choice, outer)
    })
}

/// The schema `false`, which no value matches.
fn nothing() -> Box<Schema> {
    let mut schema = Box::<Schema>::default();
    schema.not = Some(Box::default());
    schema.preserve_unknown_fields = true;
    schema
}

fn is_null_type(json: &Value) -> bool {
    json["type"] == "null"
}

fn forbids_fields(json: &Value) -> bool {
    json["additionalProperties"] == false || entries(json).any(|(_, inner)| forbids_fields(inner))
}

fn unsupported(why: String) -> Box<Schema> {
    let mut schema = Box::<Schema>::default();
    schema.unsupported = Some(why);
    schema
}
