//! What kro's controller asks of a definition. Its CRD asks almost nothing.

mod expression;
mod resource;
mod shape;
mod status;

use std::collections::{BTreeSet, HashMap};

use crdsmith_check::{Cause, Outcome, Report, Validator};
use crdsmith_schema::FieldPath;
use serde_json::Value;

use super::parts::{self, Resource};
use super::simple_schema;
use crate::blueprint::{id_fault, places};
use crate::compose::Signature;
use crate::compose::types::{Formats, Mistake, Types};

/// Checks a ResourceGraphDefinition as kro v0.9.3's controller would, with no cluster: its SimpleSchema, ids,
/// expressions, field paths, types and cycles. Templates are checked against the schemas in `kinds`, and one of another
/// kind is reported as unchecked.
pub fn validate(definition: &Value, kinds: &Validator) -> Report {
    inspect(definition, kinds).0.report
}

/// Also gives the kind of the definition's instances, if that much of it is sound.
pub(super) fn inspect(definition: &Value, kinds: &Validator) -> (Findings, Option<Signature>) {
    let mut findings = Findings::default();
    shape::check(definition, &mut findings);
    if !findings.report.errors().is_empty() {
        return (findings, None);
    }
    let signature = signature(definition, &mut findings);
    let [mut types, mut as_text] =
        [Formats::Decoded, Formats::Ignored].map(|it| Types::new(signature.as_ref(), it));
    let mut ids = HashMap::new();
    for (index, resource) in Resource::all(definition).enumerate() {
        let (id, (api_version, kind)) = (resource.id(), resource.type_names());
        let taken =
            (*ids.entry(id).or_insert(index) != index).then_some("an earlier resource has it");
        if let Some(cause) = id_fault(id).or(taken) {
            findings.error(
                &resource_path(index).join("id"),
                format!("`{id}` cannot be an id: {cause}"),
            );
        }
        let is_list = resource.loops().next().is_some() || resource.has_selector();
        for types in [&mut types, &mut as_text] {
            types.declare(
                id,
                (api_version, kind),
                kinds.find(api_version, kind),
                is_list,
            );
        }
    }
    let mut checker = Checker {
        findings,
        kinds,
        types: &types,
        as_text: &as_text,
        own_id: "",
        ids,
        hiding: parts::hiding_names(definition),
        is_cluster_scoped: definition["spec"]["schema"]["scope"] == "Cluster",
        reads: BTreeSet::new(),
    };
    let needs: Vec<_> = Resource::all(definition)
        .enumerate()
        .map(|(index, it)| checker.resource(index, it))
        .collect();
    checker.status(&definition["spec"]["schema"]["status"]);
    let mut findings = checker.findings;
    check_cycles(definition, &needs, &mut findings);
    drop((types, as_text));
    (findings, signature)
}

fn resource_path(index: usize) -> FieldPath {
    FieldPath::from_iter(["spec", "resources"]).join(index)
}

fn inside(outer: &FieldPath, inner: &FieldPath) -> FieldPath {
    outer.steps().iter().chain(inner.steps()).cloned().collect()
}

fn signature(definition: &Value, findings: &mut Findings) -> Option<Signature> {
    let path = FieldPath::from_iter(["spec", "schema"]);
    let spec = simple_schema::read(&definition["spec"]["schema"]).map_err(|faults| {
        faults
            .into_iter()
            .for_each(|(inner, cause)| findings.error(&inside(&path, &inner), cause));
    });
    Signature::from_crd(&parts::crd(definition, &spec.ok()?))
        .map_err(|error| findings.error(&path, error.to_string()))
        .ok()
}

/// `needs` gives the resources that each one reads.
fn check_cycles(definition: &Value, needs: &[Vec<usize>], findings: &mut Findings) {
    if let Err(cycle) = places(needs) {
        let ids: Vec<_> = Resource::all(definition).map(Resource::id).collect();
        let cycle = cycle
            .into_iter()
            .map(|index| ids[index])
            .collect::<Vec<_>>()
            .join(" -> ");
        let cause = format!("objects wait for each other in a cycle: {cycle}");
        findings.error(&FieldPath::from_iter(["spec", "resources"]), cause);
    }
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) report: Report,
    /// The first expression that only kro can run.
    pub(super) lacking: Option<String>,
}

impl Findings {
    fn error(&mut self, path: &FieldPath, mistake: impl Into<Mistake>) {
        self.add(Outcome::Invalid, Cause::Graph, path, mistake.into());
    }

    fn warning(&mut self, path: &FieldPath, mistake: impl Into<Mistake>) {
        self.add(Outcome::Valid, Cause::Graph, path, mistake.into());
    }

    fn only_for_kro(&mut self, outcome: Outcome, cause: Cause, path: &FieldPath, mistake: Mistake) {
        self.lacking
            .get_or_insert_with(|| mistake.clone().at(path).to_string());
        self.add(outcome, cause, path, mistake);
    }

    fn add(&mut self, outcome: Outcome, cause: Cause, path: &FieldPath, mistake: Mistake) {
        crdsmith_check::__private::add_finding(
            &mut self.report,
            outcome,
            cause,
            path.clone(),
            mistake.cause,
            mistake.help,
        );
    }
}

struct Checker<'t, 'a> {
    findings: Findings,
    kinds: &'a Validator,
    types: &'t Types<'a>,
    /// The types that values have when crdsmith runs the definition.
    as_text: &'t Types<'a>,
    /// Of the resource that is being checked.
    own_id: &'a str,
    /// Each resource's place in the list.
    ids: HashMap<&'a str, usize>,
    hiding: Vec<&'a str>,
    is_cluster_scoped: bool,
    /// The variables of the expressions checked since this was last emptied.
    reads: BTreeSet<String>,
}
