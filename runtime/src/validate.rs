//! Offline validation of objects, factories and graphs.

use std::collections::HashSet;
use std::fmt;

use crdsmith_check::{Cause, Outcome, Report, Validator};
use crdsmith_schema::{FieldPath, Kind, group_of};
use serde_json::Value;

use crate::blueprint::{Blueprint, Expansion, Known, Part, Values};
use crate::graph::Role;
use crate::kind::KindInfo;
use crate::{Error, Graph, Template};

/// A generated object or factory, which can be judged as the API server would judge it, with no I/O.
///
/// Validation fails only on what is invalid. The report says what went unchecked: values that are still references, and
/// the rules that a type was generated without.
///
/// The trait is sealed: only generated code implements it.
pub trait Validate: Judged {
    /// Validates against the schema that the type was generated from.
    fn validate(&self) -> Result<Report, Error> {
        self.validate_with(&Validator::default())
    }

    /// Validates against `validator`'s schema for this kind if it has one, such as a CRD with all its rules.
    fn validate_with(&self, validator: &Validator) -> Result<Report, Error> {
        let (template, info) = self.to_template();
        let mut unknown = Vec::new();
        let value = template.tree.to_json(&mut |path| {
            unknown.push((path, String::new()));
            Ok(Value::Null)
        })?;
        let object = Known {
            value,
            unknown,
            ..Known::default()
        };
        let report = judge(&object, [validator, info.validator()]);
        GraphReport {
            objects: vec![(label(&object.value, info.kind), report.clone())],
        }
        .into_result()?;
        Ok(report)
    }
}

impl<T: Judged> Validate for T {}

/// What generated code implements to get [`Validate`].
pub trait Judged {
    /// The object, and what is known of its kind.
    fn to_template(&self) -> (Template, &'static KindInfo);
}

/// What validation found in one object of a graph.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ObjectReport<'a> {
    /// Names the object for people. Its wording may change.
    pub label: &'a str,
    /// The findings.
    pub report: &'a Report,
}

/// What validation found in each object of a graph.
#[derive(Clone)]
pub struct GraphReport {
    pub(crate) objects: Vec<(String, Report)>,
}

impl GraphReport {
    /// Each object's report, in dependency order.
    pub fn objects(&self) -> impl Iterator<Item = ObjectReport<'_>> {
        self.objects
            .iter()
            .map(|(label, report)| ObjectReport { label, report })
    }

    /// The worst outcome of any object.
    pub fn outcome(&self) -> Outcome {
        let found = |outcome: &Outcome| {
            self.objects
                .iter()
                .any(|(_, report)| report.outcome() == *outcome)
        };
        [Outcome::Invalid, Outcome::Unchecked]
            .into_iter()
            .find(found)
            .unwrap_or(Outcome::Valid)
    }

    pub(crate) fn into_result(self) -> Result<Self, Error> {
        if self.outcome() == Outcome::Invalid {
            Err(Error::invalid(self))
        } else {
            Ok(self)
        }
    }
}

/// The errors if there are any, and otherwise the warnings and what went unchecked.
impl fmt::Display for GraphReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        let invalid = self.outcome() == Outcome::Invalid;
        for (label, report) in &self.objects {
            if invalid {
                lines.extend(
                    report
                        .errors()
                        .iter()
                        .map(|error| format!("{label} is invalid: {error}")),
                );
            } else if report.outcome() != Outcome::Valid || !report.warnings().is_empty() {
                lines.extend(
                    report
                        .to_string()
                        .lines()
                        .map(|line| format!("{label}: {line}")),
                );
            }
        }
        f.write_str(&if lines.is_empty() {
            "valid".to_owned()
        } else {
            lines.join("\n")
        })
    }
}

impl fmt::Debug for GraphReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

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
        blueprint.validate(blueprint.initial_values(), validator)
    }
}

impl Blueprint {
    /// `values` holds what is known before anything is deployed, such as a composition's instance.
    pub(crate) fn validate(&self, values: Values, given: &Validator) -> Result<GraphReport, Error> {
        let mut objects = Vec::new();
        self.validate_each(values, given, |_, _, label, report| {
            objects.push((label, report))
        })?;
        GraphReport { objects }.into_result()
    }

    /// Hands each object to `found`, with its part, its label and its report.
    pub(crate) fn validate_each<'a>(
        &'a self,
        values: Values,
        given: &Validator,
        mut found: impl FnMut(&'a Part, &Known, String, Report),
    ) -> Result<(), Error> {
        let mut objects = Vec::new();
        for (part, expansion) in self.parts.iter().zip(self.preview(values)?) {
            match expansion {
                _ if !matches!(part.role, Role::Managed) => {}
                Expansion::Excluded => {}
                Expansion::Undecided(_) => {
                    objects.push((part, part.body.render(&Values::default(), &[])?, false))
                }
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
            found(
                part,
                object,
                label,
                judge(object, [&own, given].into_iter().chain(generated)),
            );
        }
        Ok(())
    }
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
fn judge<'a>(object: &Known, validators: impl IntoIterator<Item = &'a Validator>) -> Report {
    let unknown: Vec<FieldPath> = object
        .unknown
        .iter()
        .map(|(path, _)| path.clone())
        .collect();
    let mut report = Report::default();
    for validator in validators {
        let validator = if object.secret.is_empty() {
            validator.clone()
        } else {
            validator.hiding_values()
        };
        report = validator.validate_partial(&object.value, &unknown);
        if report
            .unchecked()
            .iter()
            .all(|finding| finding.cause() != Cause::NoSchema)
        {
            break;
        }
    }
    report
}
