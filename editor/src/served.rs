//! A kind as its server treats it, which is more than its schema says.

use std::borrow::Cow;

use crdsmith_schema::{Definitions, Kind, KubernetesVersion, Schema, built_in};
use serde_json::Value;

/// The required fields that the server's code fills in, where the facts give no default.
const COMPUTED: [(&str, &str); 2] = [
    (
        "io.k8s.api.batch.v1.PodFailurePolicyOnPodConditionsPattern",
        "status",
    ),
    ("io.k8s.api.core.v1.ReplicationControllerSpec", "selector"),
];

/// What the schemas of built-in kinds lack, and those of custom resources leave to the server.
pub(crate) struct Release {
    version: KubernetesVersion,
    /// Any built-in kind has the type of `metadata`.
    sample: Kind,
}

impl Release {
    pub(crate) fn new(version: KubernetesVersion) -> Self {
        let sample = version.kinds().iter().find(|kind| kind.is("", "ConfigMap"));
        let sample = sample.map(|kind| built_in::with_facts(kind, version));
        Self {
            version,
            sample: sample.unwrap_or_default(),
        }
    }

    pub(crate) fn with_facts<'k>(&self, kind: &'k Kind) -> Cow<'k, Kind> {
        if kind.built_in {
            Cow::Owned(built_in::with_facts(kind, self.version))
        } else {
            Cow::Borrowed(kind)
        }
    }
}

/// Follows the references and the implied fields of one kind.
#[derive(Clone, Copy)]
pub(crate) struct Served<'a> {
    pub(crate) kind: &'a Kind,
    pub(crate) release: &'a Release,
}

impl<'a> Served<'a> {
    /// The schema that gives `schema` its shape.
    pub(crate) fn resolve(self, schema: &'a Schema) -> &'a Schema {
        let Some(name) = &schema.reference else {
            return schema;
        };
        let find = |definitions: &'a Definitions| definitions.get(name);
        let found = find(&self.kind.definitions).or_else(|| find(&self.release.sample.definitions));
        found.unwrap_or(schema)
    }

    /// The fields of an object. A custom resource has `apiVersion`, `kind` and all of `metadata`,
    /// whatever its CRD declares.
    pub(crate) fn fields(self, object: &'a Schema, is_root: bool) -> Vec<(&'a str, &'a Schema)> {
        let mut fields = Vec::new();
        for (name, field) in &object.properties {
            fields.push((name.as_str(), field));
        }
        let is_custom_resource = (is_root && !self.kind.built_in) || object.embedded_resource;
        if is_custom_resource && let Some(sample) = self.release.sample.versions.first() {
            fields.retain(|(name, _)| *name != "metadata");
            for name in ["apiVersion", "kind", "metadata"] {
                if fields.iter().all(|(declared, _)| *declared != name) {
                    fields.extend(
                        sample
                            .schema
                            .properties
                            .get(name)
                            .map(|field| (name, field)),
                    );
                }
            }
            fields.sort_by_key(|(name, _)| *name);
        }
        fields
    }

    /// Whether the server works out this field of the object when it is missing.
    pub(crate) fn computes(self, object: &Schema, field: &str) -> bool {
        COMPUTED.iter().any(|&(definition, name)| {
            let owner = self.kind.definitions.get(definition);
            name == field && owner.is_some_and(|owner| std::ptr::eq(owner, object))
        })
    }

    /// The value that the server fills in. Documents also give a Go type's zero value as a default,
    /// which is the same as none.
    pub(crate) fn default(self, field: &'a Schema) -> Option<&'a Value> {
        let default = field.default.as_ref()?;
        let is_zero = match default {
            Value::Object(fields) => fields.is_empty() && field.reference.is_some(),
            Value::String(text) => {
                text.is_empty() && (self.kind.built_in || field.server.zero_is_unset)
            }
            _ => field.server.zero_is_unset && (*default == 0 || *default == false),
        };
        (!is_zero).then_some(default)
    }
}

/// Whether it refers to Kubernetes' type for amounts such as `500m`.
pub(crate) fn is_quantity(schema: &Schema) -> bool {
    let name = schema.reference.as_deref();
    name.is_some_and(|name| name.ends_with("api.resource.Quantity"))
}
