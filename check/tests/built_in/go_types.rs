//! The Go types behind a server's OpenAPI documents. They are read here, and not by the product's
//! loader, so that a fault in that loader cannot hide a field from the tests.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// The name of a Go type, such as `core.v1.PodSpec`.
    Struct(String),
    List(Box<Shape>),
    Map(Box<Shape>),
    /// With its enum values, if the documents list any.
    Text(Vec<String>),
    Boolean,
    /// A number, or a scalar with a syntax of its own. The name is that of a pool in `values.yaml`.
    Scalar(&'static str),
}

/// A struct within an object.
pub(crate) struct Place {
    pub(crate) pointer: String,
    pub(crate) go_type: String,
    /// The field that holds it, as `TYPE.FIELD`. It is empty for the object itself.
    pub(crate) holder: String,
}

#[derive(Default)]
pub(crate) struct GoTypes {
    /// The fields of each type, without the `apiVersion`, `kind` and `status` of a kind.
    structs: BTreeMap<String, BTreeMap<String, Shape>>,
    /// The type for each `apiVersion` and `kind`.
    kinds: BTreeMap<(String, String), String>,
}

impl GoTypes {
    pub(crate) fn add_document(&mut self, document: &Value) {
        for (name, schema) in document["components"]["schemas"].as_object().unwrap() {
            let mut fields = BTreeMap::new();
            for (field, schema) in schema["properties"].as_object().into_iter().flatten() {
                fields.insert(field.clone(), shape(schema));
            }
            let kinds = schema["x-kubernetes-group-version-kind"].as_array();
            for kind in kinds.into_iter().flatten() {
                let api_version = format!("{}/{}", text(&kind["group"]), text(&kind["version"]));
                let api_version = api_version.trim_start_matches('/').to_owned();
                let key = (api_version, text(&kind["kind"]));
                self.kinds.insert(key, short_name(name));
                fields.retain(|field, _| !["apiVersion", "kind", "status"].contains(&&**field));
            }
            self.structs.insert(short_name(name), fields);
        }
    }

    /// The type of an object, if the server has its kind.
    pub(crate) fn of(&self, object: &Value) -> Option<&String> {
        let key = (text(&object["apiVersion"]), text(&object["kind"]));
        self.kinds.get(&key)
    }

    pub(crate) fn fields(&self, go_type: &str) -> &BTreeMap<String, Shape> {
        &self.structs[go_type]
    }

    /// Every type and field that the kinds of these objects can hold.
    pub(crate) fn reachable_fields(&self, objects: &[Value]) -> BTreeSet<(&str, &str)> {
        let mut found = BTreeSet::new();
        let mut pending: Vec<_> = objects.iter().filter_map(|it| self.of(it)).collect();
        while let Some(go_type) = pending.pop() {
            for (field, shape) in self.fields(go_type) {
                if found.insert((&**go_type, &**field)) {
                    pending.extend(shape.innermost_struct());
                }
            }
        }
        found
    }

    /// Every struct in an object, the object itself first.
    pub(crate) fn places(&self, object: &Value) -> Vec<Place> {
        let root = Shape::Struct(self.of(object).unwrap().clone());
        let mut places = Vec::new();
        self.collect(object, &root, "", "", &mut places);
        places
    }

    fn collect(
        &self,
        value: &Value,
        shape: &Shape,
        pointer: &str,
        holder: &str,
        places: &mut Vec<Place>,
    ) {
        match (shape, value) {
            (Shape::Struct(go_type), Value::Object(fields)) => {
                places.push(Place {
                    pointer: pointer.to_owned(),
                    go_type: go_type.clone(),
                    holder: holder.to_owned(),
                });
                for (field, shape) in self.fields(go_type) {
                    if let Some(value) = fields.get(field) {
                        let pointer = format!("{pointer}/{field}");
                        let holder = format!("{go_type}.{field}");
                        self.collect(value, shape, &pointer, &holder, places);
                    }
                }
            }
            (Shape::List(shape), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.collect(item, shape, &format!("{pointer}/{index}"), holder, places);
                }
            }
            _ => {}
        }
    }

    pub(crate) fn drop_unknown_fields(&self, object: &mut Value) {
        for place in self.places(object) {
            let known = self.fields(&place.go_type);
            let fields = object.pointer_mut(&place.pointer).unwrap();
            fields.as_object_mut().unwrap().retain(|field, _| {
                known.contains_key(field) || field == "apiVersion" || field == "kind"
            });
        }
    }
}

impl Shape {
    fn innermost_struct(&self) -> Option<&String> {
        match self {
            Self::Struct(go_type) => Some(go_type),
            Self::List(inner) | Self::Map(inner) => inner.innermost_struct(),
            _ => None,
        }
    }
}

fn shape(schema: &Value) -> Shape {
    let reference = schema["$ref"].as_str();
    if let Some(name) = reference.or(schema["allOf"][0]["$ref"].as_str()) {
        return match name.rsplit('.').next().unwrap() {
            "Quantity" => Shape::Scalar("quantity"),
            "IntOrString" => Shape::Scalar("int-or-string"),
            "Time" | "MicroTime" => Shape::Scalar("time"),
            "RawExtension" | "FieldsV1" => Shape::Scalar("json"),
            _ => Shape::Struct(short_name(name)),
        };
    }
    match schema["type"].as_str() {
        Some("array") => Shape::List(shape(&schema["items"]).into()),
        Some("object") => Shape::Map(shape(&schema["additionalProperties"]).into()),
        Some("boolean") => Shape::Boolean,
        Some("integer") => Shape::Scalar("integer"),
        Some("string") if schema["format"] == "byte" => Shape::Scalar("bytes"),
        Some("string") => {
            let values = schema["enum"].as_array().into_iter().flatten();
            Shape::Text(values.map(text).collect())
        }
        _ => Shape::Scalar("json"),
    }
}

/// The group, version and name that end a definition's name.
fn short_name(name: &str) -> String {
    let parts: Vec<_> = name.split('.').collect();
    parts[parts.len().saturating_sub(3)..].join(".")
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
