//! The schema model back to JSON.

use serde_json::{Map, Value, json};

use crate::load::schema::{REFERENCE_PREFIX, WITHHELD_RULES};
use crate::{Additional, Kind, Rule, Schema, Version};

/// A JSON object that leaves out what is unset.
#[derive(Default)]
struct Object(Map<String, Value>);

impl Object {
    fn put(&mut self, key: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.0.insert(key.to_owned(), value.into());
        }
    }

    fn flag(&mut self, key: &str, value: bool) {
        self.put(key, value.then_some(true));
    }

    fn list<T>(&mut self, key: &str, items: &[T], write: impl Fn(&T) -> Value) {
        self.put(
            key,
            (!items.is_empty()).then(|| items.iter().map(write).collect::<Value>()),
        );
    }
}

impl Schema {
    /// The schema as a CRD writes it.
    pub fn to_json(&self) -> Value {
        let mut object = self.plain_keywords();
        let properties = self
            .properties
            .iter()
            .map(|(name, schema)| (name.clone(), schema.to_json()));
        object.put(
            "properties",
            (!self.properties.is_empty()).then(|| properties.collect::<Map<_, _>>()),
        );
        object.put("items", self.items.as_deref().map(Self::to_json));
        object.put(
            "additionalProperties",
            self.additional_properties
                .as_ref()
                .map(|additional| match additional {
                    Additional::Allowed(allowed) => Value::Bool(*allowed),
                    Additional::Schema(values) => values.to_json(),
                }),
        );
        object.list("allOf", &self.all_of, Self::to_json);
        object.list("anyOf", &self.any_of, Self::to_json);
        object.list("oneOf", &self.one_of, Self::to_json);
        object.put("not", self.not.as_deref().map(Self::to_json));
        Value::Object(object.0)
    }

    fn plain_keywords(&self) -> Object {
        let mut object = Object(self.other.clone().into_iter().collect());
        object.put(
            "$ref",
            self.reference
                .as_ref()
                .map(|name| format!("{REFERENCE_PREFIX}{name}")),
        );
        object.put("type", self.value_type.map(|known| known.as_str()));
        object.put("format", self.format.clone());
        object.put("description", self.description.clone());
        object.flag("nullable", self.nullable);
        object.put("default", self.default.clone());
        object.list("enum", &self.enum_values, Value::clone);
        object.put("minimum", self.minimum.clone());
        object.flag("exclusiveMinimum", self.exclusive_minimum);
        object.put("maximum", self.maximum.clone());
        object.flag("exclusiveMaximum", self.exclusive_maximum);
        object.put("multipleOf", self.multiple_of.clone());
        object.put("minLength", self.min_length);
        object.put("maxLength", self.max_length);
        object.put("pattern", self.pattern.clone());
        object.put("minItems", self.min_items);
        object.put("maxItems", self.max_items);
        object.flag("uniqueItems", self.unique_items);
        object.put(
            "x-kubernetes-list-type",
            self.list_type.map(|known| known.as_str()),
        );
        object.list("x-kubernetes-list-map-keys", &self.list_map_keys, |key| {
            key.as_str().into()
        });
        object.list("required", &self.required, |name| name.as_str().into());
        object.put("minProperties", self.min_properties);
        object.put("maxProperties", self.max_properties);
        object.flag(
            "x-kubernetes-preserve-unknown-fields",
            self.preserve_unknown_fields,
        );
        object.flag("x-kubernetes-embedded-resource", self.embedded_resource);
        object.flag("x-kubernetes-int-or-string", self.int_or_string);
        object.list("x-kubernetes-validations", &self.rules, rule);
        object.put(
            WITHHELD_RULES,
            Some(self.withheld_rules).filter(|&count| count > 0),
        );
        object
    }
}

fn rule(rule: &Rule) -> Value {
    let mut object = Object::default();
    object.put("rule", Some(rule.rule.clone()));
    object.put("message", rule.message.clone());
    object.put("messageExpression", rule.message_expression.clone());
    object.put("reason", rule.reason.clone());
    object.put("fieldPath", rule.field_path.clone());
    object.flag("optionalOldSelf", rule.optional_old_self);
    Value::Object(object.0)
}

fn version(version: &Version) -> Value {
    let mut object = Object(version.manifest.clone());
    object.put("name", Some(version.name.clone()));
    object.put("served", Some(version.served));
    object.put("storage", Some(version.storage));
    object.flag("deprecated", version.deprecated);
    object.put("deprecationWarning", version.deprecation_warning.clone());
    object.put(
        "schema",
        Some(Map::from_iter([(
            "openAPIV3Schema".to_owned(),
            version.schema.to_json(),
        )])),
    );
    if version.status_subresource {
        object
            .0
            .entry("subresources")
            .or_insert_with(|| json!({"status": {}}));
    }
    Value::Object(object.0)
}

impl Kind {
    /// The CRD that defines this kind. `None` when it came from an OpenAPI document, or when its rules were taken out: a
    /// CRD without them would let in objects that the controller does not expect.
    pub fn to_crd(&self) -> Option<Value> {
        (self.is_crd() && !self.text_withheld).then(|| self.crd_shape())
    }

    /// Whether it was read from a CRD.
    pub fn is_crd(&self) -> bool {
        !self.manifest.is_null()
    }

    pub(crate) fn crd_shape(&self) -> Value {
        let section = |value: &Value| Object(value.as_object().cloned().unwrap_or_default());
        let (mut metadata, mut spec) = (
            section(&self.manifest["metadata"]),
            section(&self.manifest["spec"]),
        );
        let mut names = section(&self.manifest["spec"]["names"]);
        metadata.put("name", Some(format!("{}.{}", self.plural, self.group)));
        names.put("kind", Some(self.name.clone()));
        names.put("plural", Some(self.plural.clone()));
        spec.put("names", Some(names.0));
        spec.put("group", Some(self.group.clone()));
        spec.put(
            "scope",
            Some(if self.namespaced {
                "Namespaced"
            } else {
                "Cluster"
            }),
        );
        spec.list("versions", &self.versions, version);
        let mut crd = Object::default();
        crd.put("apiVersion", Some("apiextensions.k8s.io/v1"));
        crd.put("kind", Some("CustomResourceDefinition"));
        crd.put("metadata", Some(metadata.0));
        crd.put("spec", Some(spec.0));
        Value::Object(crd.0)
    }
}
