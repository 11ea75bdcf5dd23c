//! Offline validation of objects, factories and graphs.

use std::collections::HashSet;

use crdsmith_check::{Report, Validator};
use crdsmith_schema::{FieldPath, Kind, group_of};
use serde_json::Value;

use crate::KindInfo;
use crate::blueprint::{Blueprint, CompiledNode, Expansion, PartialValue, Variables};
use crate::graph::Role;
use crate::{Error, Graph, GraphReport};

impl Graph {
    /// Checks the graph's structure and each of its objects, with no I/O. CRDs in the graph count for its objects.
    ///
    /// It fails only on what is invalid. The report says what went unchecked, as [`Validate`] describes.
    pub fn validate(&self) -> Result<GraphReport, Error> {
        self.validate_with(&Validator::default())
    }

    /// As [`validate`](Self::validate), but `validator`'s schemas outrank those of the generated types.
    pub fn validate_with(&self, validator: &Validator) -> Result<GraphReport, Error> {
        let blueprint = Blueprint::new(self, None)?;
        blueprint.validate(blueprint.initial_variables(), validator)
    }
}

impl Blueprint {
    /// `values` holds what is known before anything is deployed, such as a composition's instance.
    pub fn validate(&self, values: Variables, given: &Validator) -> Result<GraphReport, Error> {
        let objects = self.validate_objects(values, given)?.into_iter();
        GraphReport::new(objects.map(|one| (one.label, one.report)).collect()).into_result()
    }

    /// Validates each object that the graph writes. An invalid one is no error here.
    pub fn validate_objects(
        &self,
        values: Variables,
        given: &Validator,
    ) -> Result<Vec<ValidatedObject<'_>>, Error> {
        let mut found = Vec::new();
        let mut objects = Vec::new();
        for (part, expansion) in self.parts.iter().zip(self.preview(values)?) {
            match expansion {
                _ if !matches!(part.role, Role::Managed) => {}
                Expansion::Excluded => {}
                Expansion::Undecided(_) => objects.push((
                    part,
                    part.template.render(&Variables::default(), &[])?,
                    false,
                )),
                Expansion::Objects(all) => {
                    objects.extend(all.into_iter().map(|object| (part, object, true)))
                }
            }
        }
        let crds = objects.iter().filter(|(part, crd, _)| {
            part.kind == "CustomResourceDefinition" && crd.unknown.is_empty()
        });
        let own: Validator = crds
            .filter_map(|(_, crd, _)| Kind::from_crd(&crd.value).ok())
            .collect();

        let mut identities = HashSet::new();
        for (part, object, is_certain) in &objects {
            let label = label(&object.value, &part.label);
            let metadata = &object.value["metadata"];
            let group = group_of(&part.api_version);
            let is_known = *is_certain
                && !object
                    .unknown
                    .iter()
                    .any(|(path, _)| touches_identity(path));
            if let Some(name) = metadata["name"].as_str().filter(|_| is_known)
                && !identities.insert((group, &part.kind, metadata["namespace"].as_str(), name))
            {
                return Err(Error::definition(format!("{label} is in the graph twice")));
            }
            let generated = part.info.map(KindInfo::validator);
            let label = part
                .place
                .as_ref()
                .map_or_else(|| label.clone(), |place| format!("{place}: {label}"));
            let report = judge(object, [&own, given].into_iter().chain(generated));
            found.push(ValidatedObject {
                node: part,
                object: object.clone(),
                label,
                report,
            });
        }
        Ok(found)
    }
}

/// One object, with the verdict on it.
pub struct ValidatedObject<'a> {
    /// The node that it comes from.
    pub node: &'a CompiledNode,
    /// As much of it as is known.
    pub object: PartialValue,
    /// How messages name it.
    pub label: String,
    /// What validation found.
    pub report: Report,
}

fn touches_identity(path: &FieldPath) -> bool {
    matches!(
        path.to_string().as_str(),
        "metadata" | "metadata.name" | "metadata.namespace"
    )
}

fn label(object: &Value, fallback: &str) -> String {
    match (object["kind"].as_str(), object["metadata"]["name"].as_str()) {
        (Some(kind), Some(name)) => format!("{kind} {name}"),
        _ => fallback.to_owned(),
    }
}

/// The report of the first validator that knows the object's kind.
fn judge<'a>(object: &PartialValue, validators: impl IntoIterator<Item = &'a Validator>) -> Report {
    let unknown: Vec<FieldPath> = object
        .unknown
        .iter()
        .map(|(path, _)| path.clone())
        .collect();
    let validators = validators.into_iter().map(|validator| {
        if object.secret.is_empty() {
            validator.clone()
        } else {
            validator.hiding_values()
        }
    });
    crdsmith_runtime_core::validate_with_first(validators, &object.value, &unknown)
}
