//! The schema model back to JSON.

use serde_json::{Map, Value, json};

use crate::load::crd::API_VERSION;
use crate::load::schema::{REFERENCE_PREFIX, WITHHELD_RULES};
use crate::{Additional, Kind, ListType, Rule, Schema, Type, Version};

/// A JSON object that leaves out what is unset.
#[derive(Default)]
struct Object(Map<String, Value>);

impl Object {
    fn copy_of(value: &Value) -> Self {
        Self(value.as_object().cloned().unwrap_or_default())
    }

    /// Leaves out `None`.
    fn put(&mut self, key: &str, value: impl Into<Value>) {
        let value = value.into();
        if !value.is_null() {
            self.0.insert(key.to_owned(), value);
        }
    }

    fn flag(&mut self, key: &str, value: bool) {
        self.put(key, value.then_some(true));
    }

    fn list(&mut self, key: &str, items: impl IntoIterator<Item = impl Into<Value>>) {
        let items: Vec<Value> = items.into_iter().map(Into::into).collect();
        self.put(key, (!items.is_empty()).then_some(items));
    }
}

impl Schema {
    /// The schema as a CRD writes it.
    pub fn to_json(&self) -> Value {
        let mut out = self.plain_keywords();
        if !self.properties.is_empty() {
            let properties = self.properties.iter();
            let written = properties.map(|(name, schema)| (name, schema.to_json()));
            out.put("properties", Value::from_iter(written));
        }
        out.put("items", self.items.as_deref().map(Self::to_json));
        match &self.additional_properties {
            Some(Additional::Allowed(allowed)) => out.put("additionalProperties", *allowed),
            Some(Additional::Schema(values)) => out.put("additionalProperties", values.to_json()),
            None => {}
        }
        out.list("allOf", self.all_of.iter().map(Self::to_json));
        out.list("anyOf", self.any_of.iter().map(Self::to_json));
        out.list("oneOf", self.one_of.iter().map(Self::to_json));
        out.put("not", self.not.as_deref().map(Self::to_json));
        out.0.into()
    }

    fn plain_keywords(&self) -> Object {
        let mut out = Object(self.other.clone().into_iter().collect());
        if let Some(name) = &self.reference {
            out.put("$ref", format!("{REFERENCE_PREFIX}{name}"));
        }
        out.put("type", self.value_type.map(Type::as_str));
        out.put("format", self.format.clone());
        out.put("description", self.description.clone());
        out.flag("nullable", self.nullable);
        if let Some(default) = &self.default {
            out.0.insert("default".to_owned(), default.clone());
        }
        out.list("enum", self.enum_values.clone());
        out.put("minimum", self.minimum.clone());
        out.flag("exclusiveMinimum", self.exclusive_minimum);
        out.put("maximum", self.maximum.clone());
        out.flag("exclusiveMaximum", self.exclusive_maximum);
        out.put("multipleOf", self.multiple_of.clone());
        out.put("minLength", self.min_length);
        out.put("maxLength", self.max_length);
        out.put("pattern", self.pattern.clone());
        out.put("minItems", self.min_items);
        out.put("maxItems", self.max_items);
        out.flag("uniqueItems", self.unique_items);
        let list_type = self.list_type.map(ListType::as_str);
        out.put("x-kubernetes-list-type", list_type);
        out.list("x-kubernetes-list-map-keys", self.list_map_keys.clone());
        out.list("required", self.required.clone());
        out.put("minProperties", self.min_properties);
        out.put("maxProperties", self.max_properties);
        let preserves = self.preserve_unknown_fields;
        out.flag("x-kubernetes-preserve-unknown-fields", preserves);
        out.flag("x-kubernetes-embedded-resource", self.embedded_resource);
        out.flag("x-kubernetes-int-or-string", self.int_or_string);
        out.list("x-kubernetes-validations", self.rules.iter().map(rule));
        if self.withheld_rules > 0 {
            out.put(WITHHELD_RULES, self.withheld_rules);
        }
        out
    }
}

fn rule(rule: &Rule) -> Value {
    let mut out = Object::default();
    out.put("rule", rule.rule.clone());
    out.put("message", rule.message.clone());
    out.put("messageExpression", rule.message_expression.clone());
    out.put("reason", rule.reason.clone());
    out.put("fieldPath", rule.field_path.clone());
    out.flag("optionalOldSelf", rule.optional_old_self);
    out.0.into()
}

fn version(version: &Version) -> Value {
    let mut out = Object(version.manifest.clone());
    out.put("name", version.name.clone());
    out.put("served", version.served);
    out.put("storage", version.storage);
    out.flag("deprecated", version.deprecated);
    out.put("deprecationWarning", version.deprecation_warning.clone());
    let root = ("openAPIV3Schema", version.schema.to_json());
    out.put("schema", Value::from_iter([root]));
    if version.status_subresource {
        out.0.entry("subresources").or_insert(json!({"status": {}}));
    }
    out.0.into()
}

impl Kind {
    /// The CRD that defines this kind. `None` when it came from an OpenAPI document, or when its
    /// rules were taken out: a CRD without them would let in objects that the controller does not
    /// expect.
    pub fn to_crd(&self) -> Option<Value> {
        (self.is_crd() && !self.text_withheld).then(|| self.crd_shape())
    }

    /// Whether it was read from a CRD.
    pub fn is_crd(&self) -> bool {
        !self.manifest.is_null()
    }

    pub(crate) fn crd_shape(&self) -> Value {
        let mut metadata = Object::copy_of(&self.manifest["metadata"]);
        metadata.put("name", format!("{}.{}", self.plural, self.group));
        let mut names = Object::copy_of(&self.manifest["spec"]["names"]);
        names.put("kind", self.name.clone());
        names.put("plural", self.plural.clone());
        let mut spec = Object::copy_of(&self.manifest["spec"]);
        spec.put("names", names.0);
        spec.put("group", self.group.clone());
        spec.put(
            "scope",
            if self.namespaced {
                "Namespaced"
            } else {
                "Cluster"
            },
        );
        spec.list("versions", self.versions.iter().map(version));
        let mut crd = Object::default();
        crd.put("apiVersion", API_VERSION);
        crd.put("kind", "CustomResourceDefinition");
        crd.put("metadata", metadata.0);
        crd.put("spec", spec.0);
        crd.0.into()
    }
}
