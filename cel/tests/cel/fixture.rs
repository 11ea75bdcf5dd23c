//! A schema for tests, and evaluation against it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crdsmith_cel::{Binding, Budget, Dialect, Error, Program, Schema, Shape};
use serde_json::{Value, json};

/// An OpenAPI schema.
pub(crate) struct Node {
    source: Value,
    properties: BTreeMap<String, Node>,
    child: Option<Box<Node>>,
    keys: Vec<String>,
}

impl Node {
    pub(crate) fn new(source: &Value) -> Self {
        let properties = source["properties"].as_object().into_iter().flatten();
        Self {
            properties: properties
                .map(|(name, schema)| (name.clone(), Self::new(schema)))
                .collect(),
            child: source
                .get("items")
                .or(source.get("additionalProperties"))
                .map(|child| Box::new(Self::new(child))),
            keys: serde_json::from_value(source["x-kubernetes-list-map-keys"].clone())
                .unwrap_or_default(),
            source: source.clone(),
        }
    }
}

impl Schema for Node {
    fn shape(&self) -> Shape<'_> {
        match (self.source["type"].as_str(), self.child.as_deref()) {
            (Some("boolean"), _) => Shape::Bool,
            (Some("integer"), _) => Shape::Int,
            (Some("number"), _) => Shape::Double,
            (Some("string"), _) => Shape::string(self.source["format"].as_str()),
            (Some("array"), Some(items)) => match self.source["x-kubernetes-list-type"].as_str() {
                Some("set") => Shape::Set(items),
                Some("map") => Shape::MapList {
                    items,
                    keys: &self.keys,
                },
                _ => Shape::List(items),
            },
            (Some("object"), Some(values)) => Shape::Map(values),
            (Some("object"), None) => Shape::Object {
                open: self.source["x-kubernetes-preserve-unknown-fields"] == true,
                resource: self.source["x-kubernetes-embedded-resource"] == true,
            },
            _ => Shape::Any,
        }
    }

    fn property(&self, name: &str) -> Option<&dyn Schema> {
        self.properties.get(name).map(|node| node as _)
    }

    fn property_names(&self) -> Vec<&str> {
        self.properties.keys().map(String::as_str).collect()
    }
}

/// An object with a field of every kind of schema, and the object that their examples make up.
pub(crate) static FIELDS: LazyLock<(Node, Value)> = LazyLock::new(|| {
    let fields: BTreeMap<String, Value> =
        serde_json::from_str(include_str!("fields.json")).unwrap();
    let examples = fields
        .iter()
        .filter_map(|(name, schema)| Some((name, schema.get("example")?.clone())));
    (
        Node::new(&json!({"type": "object", "properties": fields})),
        examples.collect(),
    )
});

/// Evaluates with each field of `variables` bound as plain JSON.
pub(crate) fn evaluate(dialect: Dialect, source: &str, variables: &Value) -> Result<Value, Error> {
    Program::compile_open(source, dialect)?.evaluate(
        |name| variables.get(name).map(Binding::json),
        &mut Budget::default(),
    )
}

pub(crate) fn evaluate_on_fields(source: &str, budget: &mut Budget) -> Result<Value, Error> {
    let (schema, value) = &*FIELDS;
    Program::compile(source, Dialect::Kubernetes, &["self"])?
        .evaluate(|_| Some(Binding::typed(value, schema)), budget)
}
