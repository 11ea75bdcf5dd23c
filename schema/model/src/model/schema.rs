//! The schema of one value.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Number, Value};

use super::ServerFacts;

/// The `type` of a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `boolean`
    Boolean,
    /// `integer`
    Integer,
    /// `number`
    Number,
    /// `string`
    String,
    /// `array`
    Array,
    /// `object`
    Object,
}

impl Type {
    pub(crate) const ALL: [Self; 6] = [
        Self::Boolean,
        Self::Integer,
        Self::Number,
        Self::String,
        Self::Array,
        Self::Object,
    ];

    /// The name that schemas use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::String => "string",
            Self::Array => "array",
            Self::Object => "object",
        }
    }
}

/// `additionalProperties`.
#[derive(Clone, Debug, PartialEq)]
pub enum Additional {
    /// Written as `true` or `false`.
    Allowed(bool),
    /// The object is a map with values of this schema.
    Schema(Box<Schema>),
}

/// `x-kubernetes-list-type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ListType {
    /// Replaced as a whole.
    Atomic,
    /// Items are unique.
    Set,
    /// Items are unique by [`Schema::list_map_keys`].
    Map,
}

impl ListType {
    pub(crate) const ALL: [Self; 3] = [Self::Atomic, Self::Set, Self::Map];

    /// The name that schemas use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Atomic => "atomic",
            Self::Set => "set",
            Self::Map => "map",
        }
    }
}

/// One entry of `x-kubernetes-validations`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rule {
    /// The CEL expression.
    pub rule: String,
    /// `message`
    pub message: Option<String>,
    /// `messageExpression`
    pub message_expression: Option<String>,
    /// `reason`
    pub reason: Option<String>,
    /// `fieldPath`
    pub field_path: Option<String>,
    /// `optionalOldSelf`
    pub optional_old_self: bool,
}

/// The schema of one value. Fields are named after the keywords that they hold.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Schema {
    /// The name of the definition that gives this value's shape; see [`Definitions::resolve`]. Only
    /// kinds from OpenAPI documents have any. The description, default and list keywords beside it
    /// still count.
    pub reference: Option<String>,
    /// `type`
    pub value_type: Option<Type>,
    /// `format`
    pub format: Option<String>,
    /// `description`
    pub description: Option<String>,
    /// `nullable`
    pub nullable: bool,
    /// `default`
    pub default: Option<Value>,
    /// `enum`
    pub enum_values: Vec<Value>,

    /// `minimum`
    pub minimum: Option<Number>,
    /// `exclusiveMinimum`
    pub exclusive_minimum: bool,
    /// `maximum`
    pub maximum: Option<Number>,
    /// `exclusiveMaximum`
    pub exclusive_maximum: bool,
    /// `multipleOf`
    pub multiple_of: Option<Number>,

    /// `minLength`
    pub min_length: Option<u64>,
    /// `maxLength`
    pub max_length: Option<u64>,
    /// `pattern`
    pub pattern: Option<String>,

    /// `items`
    pub items: Option<Box<Schema>>,
    /// `minItems`
    pub min_items: Option<u64>,
    /// `maxItems`
    pub max_items: Option<u64>,
    /// `uniqueItems`
    pub unique_items: bool,
    /// `x-kubernetes-list-type`
    pub list_type: Option<ListType>,
    /// `x-kubernetes-list-map-keys`
    pub list_map_keys: Vec<String>,

    /// `properties`
    pub properties: BTreeMap<String, Schema>,
    /// `required`
    pub required: Vec<String>,
    /// `additionalProperties`
    pub additional_properties: Option<Additional>,
    /// `minProperties`
    pub min_properties: Option<u64>,
    /// `maxProperties`
    pub max_properties: Option<u64>,

    /// `allOf`
    pub all_of: Vec<Schema>,
    /// `anyOf`
    pub any_of: Vec<Schema>,
    /// `oneOf`
    pub one_of: Vec<Schema>,
    /// `not`
    pub not: Option<Box<Schema>>,

    /// `x-kubernetes-preserve-unknown-fields`
    pub preserve_unknown_fields: bool,
    /// `x-kubernetes-embedded-resource`
    pub embedded_resource: bool,
    /// `x-kubernetes-int-or-string`
    pub int_or_string: bool,
    /// `x-kubernetes-validations`
    pub rules: Vec<Rule>,
    /// How many rules stood here before [`Kind::strip_text`](crate::Kind::strip_text) took them
    /// out.
    pub withheld_rules: u64,

    /// What else the API server asks of a built-in field.
    pub server: ServerFacts,

    /// Why the API server would refuse this part of the schema, such as an invented type name.
    pub unsupported: Option<String>,
    /// The keywords that nothing here interprets, kept so that the CRD can be written back.
    pub(crate) other: BTreeMap<String, Value>,
}

impl Schema {
    /// The schema of a map's values.
    pub fn map_values(&self) -> Option<&Schema> {
        match &self.additional_properties {
            Some(Additional::Schema(values)) => Some(values),
            _ => None,
        }
    }

    /// Whether `required` lists this field.
    pub fn requires(&self, field: &str) -> bool {
        self.required.iter().any(|required| required == field)
    }

    /// Calls `visit` on this schema and on each one inside it. References are not followed.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Schema)) {
        visit(self);
        let single = [
            self.items.as_deref(),
            self.map_values(),
            self.not.as_deref(),
        ];
        let choices = self.all_of.iter().chain(&self.any_of).chain(&self.one_of);
        let children = self.properties.values().chain(single.into_iter().flatten());
        for child in children.chain(choices) {
            child.walk(visit);
        }
    }

    pub(crate) fn walk_mut(&mut self, visit: &mut dyn FnMut(&mut Schema)) {
        visit(self);
        let values = match &mut self.additional_properties {
            Some(Additional::Schema(values)) => Some(&mut **values),
            _ => None,
        };
        let single = [self.items.as_deref_mut(), values, self.not.as_deref_mut()];
        let choices = [&mut self.all_of, &mut self.any_of, &mut self.one_of];
        let children = self
            .properties
            .values_mut()
            .chain(single.into_iter().flatten());
        for child in children.chain(choices.into_iter().flatten()) {
            child.walk_mut(visit);
        }
    }

    /// Removes the descriptions and the rules, at every depth.
    pub fn strip_text(&mut self) {
        self.walk_mut(&mut |schema| {
            schema.description = None;
            schema.withheld_rules += std::mem::take(&mut schema.rules).len() as u64;
            schema.other.retain(|keyword, _| {
                !matches!(keyword.as_str(), "title" | "example" | "externalDocs")
            });
        });
    }
}

/// The named schemas that an OpenAPI document's references lead to. They may form cycles. Clones
/// share them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definitions(pub(crate) Arc<BTreeMap<String, Schema>>);

impl Definitions {
    /// The definition of this name.
    pub fn get(&self, name: &str) -> Option<&Schema> {
        self.0.get(name)
    }

    /// The schema that gives `schema` its shape: the definition that it refers to, or itself.
    pub fn resolve<'a>(&'a self, schema: &'a Schema) -> &'a Schema {
        // Loading has replaced chains of references by their ends.
        let name = schema.reference.as_deref();
        name.and_then(|name| self.get(name)).unwrap_or(schema)
    }

    /// The definitions that these schemas refer to, directly or through others.
    pub(crate) fn reached_from<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a Schema>,
    ) -> BTreeMap<&'a str, &'a Schema> {
        let mut reached = BTreeMap::new();
        let mut pending = Vec::from_iter(roots);
        while let Some(schema) = pending.pop() {
            schema.walk(&mut |inner| {
                if let Some(name) = inner.reference.as_deref()
                    && let Some(definition) = self.get(name)
                    && reached.insert(name, definition).is_none()
                {
                    pending.push(definition);
                }
            });
        }
        reached
    }
}
