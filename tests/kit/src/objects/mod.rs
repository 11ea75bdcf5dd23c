//! Makes objects from a schema, the same ones for the same seed.

mod mutate;
mod scalars;

use std::collections::BTreeSet;

use crdsmith_schema::{Additional, Definitions, Kind, ListType, Schema, Type, Version};
use fastrand::Rng;
use serde_json::{Map, Value, json};

/// How much of its schema an object uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// Only the required fields, and `spec`.
    Minimal,
    /// Some of the optional fields, fewer further down.
    Sparse,
    /// Every field, and an entry in every list and map. A type that holds itself is entered once.
    Full,
    /// As `Full`, with null for half of the values that are `nullable`.
    Nulls,
    /// As `Full`, as a newer CRD might have it: with unknown fields, and unknown values in half of
    /// the string enums.
    Newer,
}

impl Fill {
    /// All of them.
    pub const ALL: [Self; 5] = [
        Self::Minimal,
        Self::Sparse,
        Self::Full,
        Self::Nulls,
        Self::Newer,
    ];
}

/// A seeded source of objects.
///
/// Except for [`Fill::Newer`] they have the schema's types and required fields, and nearly always
/// meet its enums, bounds, formats and patterns. Nothing is done to meet CEL rules.
pub struct Generator {
    rng: Rng,
}

impl Generator {
    /// A generator whose output depends on nothing but `seed` and the calls made.
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
        }
    }

    /// An object with `apiVersion`, `kind` and a name, in no namespace.
    pub fn object(&mut self, kind: &Kind, version: &Version, fill: Fill) -> Value {
        let mut maker = Maker {
            rng: &mut self.rng,
            definitions: &kind.definitions,
            fill,
            entered: Vec::new(),
        };
        let mut object = Value::Object(maker.fields(&version.schema, 0));
        let name_schema = version
            .schema
            .properties
            .get("metadata")
            .and_then(|metadata| metadata.properties.get("name"));
        let name = match name_schema
            .filter(|name| name.pattern.is_some() || !name.enum_values.is_empty())
        {
            Some(schema) => scalars::scalar(&mut self.rng, schema, ""),
            None => scalars::word(&mut self.rng, 8).into(),
        };
        object["apiVersion"] = kind.api_version(version).into();
        object["kind"] = kind.name.as_str().into();
        object["metadata"] = json!({"name": name});
        if !matches!(fill, Fill::Minimal | Fill::Sparse) {
            object["metadata"]["labels"] = json!({"example.com/tier": "web"});
        }
        object
    }

    /// Makes one small change to an object, which may or may not break it, and says what it did.
    pub fn mutate(&mut self, kind: &Kind, version: &Version, object: &mut Value) -> String {
        let maker = Maker {
            rng: &mut self.rng,
            definitions: &kind.definitions,
            fill: Fill::Sparse,
            entered: Vec::new(),
        };
        mutate::mutate(maker, &version.schema, object)
    }
}

struct Maker<'a> {
    rng: &'a mut Rng,
    definitions: &'a Definitions,
    fill: Fill,
    /// The definitions that the current value lies in.
    entered: Vec<&'a str>,
}

impl<'a> Maker<'a> {
    fn value(&mut self, written: &'a Schema, depth: usize) -> Value {
        let schema = self.definitions.resolve(written);
        let definition = written.reference.as_deref().unwrap_or_default();
        if self.fill == Fill::Nulls && schema.nullable && self.rng.bool() {
            return Value::Null;
        }
        let is_text_enum =
            schema.value_type == Some(Type::String) && !schema.enum_values.is_empty();
        if self.fill == Fill::Newer && is_text_enum && self.rng.bool() {
            return "ValueFromTheFuture".into();
        }
        self.entered.push(definition);
        let value = match schema.value_type {
            _ if schema.int_or_string => scalars::scalar(self.rng, schema, definition),
            Some(Type::Object) => self.fields(schema, depth).into(),
            Some(Type::Array) => self.items(schema, depth).into(),
            None if !schema.properties.is_empty() => self.fields(schema, depth).into(),
            _ => scalars::scalar(self.rng, schema, definition),
        };
        self.entered.pop();
        value
    }

    fn recurses(&self, schema: &Schema) -> bool {
        let inner = [Some(schema), schema.items.as_deref(), schema.map_values()]
            .into_iter()
            .flatten();
        inner
            .filter_map(|schema| schema.reference.as_deref())
            .any(|name| self.entered.contains(&name))
    }

    fn wants_optional(&mut self, among: usize, depth: usize) -> bool {
        match self.fill {
            Fill::Minimal => false,
            Fill::Sparse => self.rng.usize(..among.max(3) + depth) < if depth < 3 { 3 } else { 2 },
            Fill::Full | Fill::Nulls | Fill::Newer => true,
        }
    }

    fn count(&mut self, least: Option<u64>, most: Option<u64>) -> u64 {
        let wanted = match self.fill {
            Fill::Minimal => 0,
            Fill::Sparse => self.rng.u64(1..3),
            Fill::Full | Fill::Nulls | Fill::Newer => 1,
        };
        wanted
            .max(least.unwrap_or(0).min(64))
            .min(most.unwrap_or(u64::MAX))
    }

    fn fields(&mut self, schema: &'a Schema, depth: usize) -> Map<String, Value> {
        let (needed, shunned) = self.choose_fields(schema);
        let (least, most) = (
            schema.min_properties.unwrap_or(0),
            schema.max_properties.unwrap_or(u64::MAX),
        );
        let mut room = most.saturating_sub(needed.len() as u64);
        let mut fields = Map::new();
        for (name, property) in &schema.properties {
            let is_wanted = (depth == 0 && name == "spec")
                || ((fields.len() + needed.len()) as u64) < least
                || self.wants_optional(schema.properties.len(), depth);
            let is_extra = is_wanted
                && room > 0
                && !shunned.contains(name.as_str())
                && !self.recurses(property);
            if needed.contains(name.as_str()) || is_extra {
                room -= u64::from(!needed.contains(name.as_str()));
                fields.insert(name.clone(), self.value(property, depth + 1));
            }
        }
        if let Some(values) = schema.map_values() {
            let keys = (0..self.count(schema.min_properties, schema.max_properties))
                .map(|n| format!("key-{n}"));
            for key in keys.chain(schema.required.iter().cloned()) {
                fields.insert(key, self.value(values, depth + 1));
            }
        } else if self.fill == Fill::Newer {
            fields.insert(
                "fieldFromTheFuture".to_owned(),
                json!({"list": [1, "two", null]}),
            );
        } else if self.fill != Fill::Minimal && schema.preserve_unknown_fields {
            fields.insert(
                "freeForm".to_owned(),
                json!({"list": [1.5, "two", null], "on": true}),
            );
        } else if self.fill != Fill::Minimal
            && schema.additional_properties == Some(Additional::Allowed(true))
        {
            fields.insert("freeForm".to_owned(), "text".into());
        }
        if schema.embedded_resource {
            fields.insert("apiVersion".to_owned(), "example.com/v1".into());
            fields.insert("kind".to_owned(), "Part".into());
            fields.insert("metadata".to_owned(), json!({"name": "part"}));
        }
        fields
    }

    /// The fields to have and those to leave out, so that one alternative of `oneOf` and of `anyOf`
    /// is met.
    fn choose_fields(&mut self, schema: &'a Schema) -> (BTreeSet<&'a str>, BTreeSet<&'a str>) {
        let chosen =
            [&schema.one_of, &schema.any_of].map(|alternatives| self.rng.choice(alternatives));
        let required = |schema: &'a Schema| schema.required.iter().map(String::as_str);
        let needed = chosen
            .into_iter()
            .flatten()
            .chain(&schema.all_of)
            .chain([schema])
            .flat_map(required)
            .collect();
        (
            needed,
            schema
                .one_of
                .iter()
                .chain(schema.not.as_deref())
                .flat_map(required)
                .collect(),
        )
    }

    fn items(&mut self, schema: &'a Schema, depth: usize) -> Vec<Value> {
        let Some(item_schema) = schema.items.as_deref() else {
            return Vec::new();
        };
        if self.recurses(schema) {
            return Vec::new();
        }
        let count = self.count(schema.min_items, schema.max_items) as usize;
        let repeats = |a: &Value, b: &Value| match schema.list_type {
            Some(ListType::Set) => a == b,
            Some(ListType::Map) => schema
                .list_map_keys
                .iter()
                .all(|key| a.get(key) == b.get(key)),
            _ => false,
        };
        let mut items = Vec::new();
        for _ in 0..count * 4 {
            if items.len() < count {
                let item = self.value(item_schema, depth + 1);
                if !items.iter().any(|earlier| repeats(earlier, &item)) {
                    items.push(item);
                }
            }
        }
        items
    }
}
