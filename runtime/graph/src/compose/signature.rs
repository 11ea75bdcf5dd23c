//! A composition's own kind, and the instances that it admits.

use std::sync::Arc;

use crdsmith_check::{SchemaValidator, Validator};
use crdsmith_schema::{Kind, Schema, Type, Version};
use serde_json::Value;

use crate::{Error, GraphReport};

pub struct Signature {
    pub kind: Arc<Kind>,
    pub version: Version,
    pub spec: Schema,
    pub status: Schema,
    /// What expressions see of an instance: all but its status.
    pub readable: Schema,
}

impl Signature {
    pub fn from_crd(crd: &Value) -> Result<Self, Error> {
        let kind = Kind::from_crd(crd).map_err(|error| Error::definition(error.to_string()))?;
        let version = kind
            .versions
            .first()
            .cloned()
            .ok_or_else(|| Error::definition("its CRD has no version"))?;
        let mut readable = version.schema.clone();
        let status = readable.properties.remove("status").unwrap_or_default();
        let spec = readable.properties.get("spec").cloned().unwrap_or_default();
        Ok(Self {
            kind: Arc::new(kind),
            version,
            spec,
            status,
            readable,
        })
    }

    pub fn api_version(&self) -> String {
        self.kind.api_version(&self.version)
    }

    /// `Kind.group`
    pub fn qualified_kind(&self) -> String {
        format!("{}.{}", self.kind.name, self.kind.group)
    }

    /// The instance as kro would find it in the cluster: valid, with its defaults and without nulls. Errors show
    /// nothing of one that `may_hold_secret`.
    pub fn admit(&self, mut instance: Value, may_hold_secret: bool) -> Result<Value, Error> {
        if let Some(fields) = instance.as_object_mut() {
            fields.remove("status");
            let spec = fields.entry("spec").or_insert(Value::Null);
            if spec.is_null() {
                *spec = serde_json::Map::new().into();
            }
            normalize(spec, &self.spec);
            SchemaValidator::new(&self.spec).apply_defaults(spec);
            normalize(spec, &self.spec);
        }
        let label = format!(
            "{} {}",
            self.kind.name,
            instance["metadata"]["name"].as_str().unwrap_or_default()
        );
        let mut validator = Validator::from_iter([self.kind.clone()]);
        if may_hold_secret {
            validator = validator.hiding_values_and_keys();
        }
        let report = validator.validate(&instance);
        GraphReport::new(vec![(label, report)]).into_result()?;
        Ok(instance)
    }
}

/// schemars writes a map of any JSON as `additionalProperties: true`, under which Kubernetes keeps only one level.
pub(super) fn keep_free_form(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    if keywords.get("additionalProperties") == Some(&Value::Bool(true)) {
        keywords.remove("additionalProperties");
        keywords.insert(
            "x-kubernetes-preserve-unknown-fields".to_owned(),
            true.into(),
        );
    }
    for (keyword, inner) in keywords {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(all)) => all.values_mut().for_each(keep_free_form),
            ("items" | "additionalProperties", inner) => keep_free_form(inner),
            _ => {}
        }
    }
}

/// Drops the nulls that stand for `None`, and makes each float one, since CEL does not mix them with integers.
pub(crate) fn normalize(value: &mut Value, schema: &Schema) {
    match value {
        Value::Number(number) if schema.value_type == Some(Type::Number) => {
            *value = number.as_f64().into()
        }
        Value::Array(items) => {
            if let Some(schema) = &schema.items {
                items.iter_mut().for_each(|item| normalize(item, schema));
            }
        }
        Value::Object(fields) => fields.retain(|name, field| {
            let Some(schema) = schema.properties.get(name).or(schema.map_values()) else {
                return true;
            };
            normalize(field, schema);
            !field.is_null()
        }),
        _ => {}
    }
}
