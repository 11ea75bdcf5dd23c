//! A composition's instance as expressions see it, and its status.
#![allow(dead_code, reason = "only compositions and the deployer use these")]

use crdsmith_schema::{FieldPath, Step};
use serde_json::{Map, Value};

use super::{Blueprint, CompiledTemplate, PartialValue, Variables};
use crate::Error;

/// The variable that holds the instance, as in kro.
pub const INSTANCE: &str = "schema";

impl Variables {
    /// What is known of an instance before anything is deployed.
    pub fn of_instance(instance: Option<&Value>) -> Self {
        let known = |instance: &Value| {
            let mut known = PartialValue {
                is_given: true,
                ..PartialValue::complete(instance.clone())
            };
            if instance["metadata"]["namespace"].is_null() {
                let path: FieldPath = ["metadata", "namespace"]
                    .into_iter()
                    .map(Step::from)
                    .collect();
                known
                    .unknown
                    .push((path, format!("{INSTANCE}.metadata.namespace")));
            }
            (INSTANCE.to_owned(), known)
        };
        Self(instance.map(known).into_iter().collect())
    }
}

impl Blueprint {
    /// Where every walk over the parts starts.
    pub fn initial_variables(&self) -> Variables {
        Variables::of_instance(self.instance.as_ref())
    }
}

impl CompiledTemplate {
    /// This template as a status. As under kro, a field that has no value yet is left out. So is a secret one, and one
    /// whose expression fails, which `failed` is told of.
    pub fn render_status(&self, values: &Variables, failed: &mut dyn FnMut(Error)) -> Value {
        self.status_field(values, &FieldPath::default(), failed)
            .unwrap_or_else(|| Map::new().into())
    }

    fn status_field(
        &self,
        values: &Variables,
        path: &FieldPath,
        failed: &mut dyn FnMut(Error),
    ) -> Option<Value> {
        if let Self::Map(entries) = self {
            let field = |(key, body): (&String, &Self)| {
                Some((
                    key.clone(),
                    body.status_field(values, &path.join(key.as_str()), failed)?,
                ))
            };
            let fields: Map<_, _> = entries.iter().filter_map(field).collect();
            return (!fields.is_empty()).then(|| fields.into());
        }
        let about = |error: Error| failed(error.about(format_args!("the status field {path}")));
        let known = self.render(values, &[]).map_err(about).ok()?;
        (known.unknown.is_empty() && known.secret.is_empty() && !known.value.is_null())
            .then_some(known.value)
    }
}
