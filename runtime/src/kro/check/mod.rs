//! What kro's controller asks of a definition. Its CRD asks almost nothing.

mod expression;
mod resource;
mod shape;
mod status;

use std::collections::{BTreeSet, HashMap};

use crdsmith_check::{Cause, Outcome, Report, Validator};
use crdsmith_schema::FieldPath;
use serde_json::{Value, json};

use super::parts::{self, Resource};
use super::simple_schema;
use crate::Graph;
use crate::blueprint::{Blueprint, id_fault};
use crate::compose::Signature;
use crate::compose::types::{Formats, Mistake, Types};
use crate::graph::{Entry, lock};
use crate::template::Tree;

/// Checks a ResourceGraphDefinition as kro v0.9.3's controller would, with no cluster: its SimpleSchema, ids,
/// expressions, field paths, types and cycles. Templates are checked against the schemas in `kinds`, and one of another
/// kind is reported as unchecked.
pub fn validate(definition: &Value, kinds: &Validator) -> Report {
    inspect(definition, kinds).0
}

/// Also gives the kind of the definition's instances, if that much of it is sound.
pub(super) fn inspect(definition: &Value, kinds: &Validator) -> (Report, Option<Signature>) {
    let mut findings = Findings::default();
    shape::check(definition, &mut findings);
    if !findings.0.errors().is_empty() {
        return (findings.0, None);
    }
    let signature = signature(definition, &mut findings);
    let mut types = Types::new(signature.as_ref(), Formats::Decoded);
    let mut ids = HashMap::new();
    for (index, resource) in Resource::all(definition).enumerate() {
        let (id, (api_version, kind)) = (resource.id(), resource.type_names());
        let taken = (*ids.entry(id).or_insert(index) != index).then_some("an earlier resource has it");
        if let Some(cause) = id_fault(id).or(taken) {
            findings.error(&resource_path(index).join("id"), format!("`{id}` cannot be an id: {cause}"));
        }
        types.declare(id, kinds.find(api_version, kind), resource.loops().next().is_some() || resource.has_selector());
    }
    let mut checker = Checker {
        findings,
        kinds,
        types: &types,
        ids,
        hiding: parts::hiding_names(definition),
        is_cluster_scoped: definition["spec"]["schema"]["scope"] == "Cluster",
        reads: BTreeSet::new(),
    };
    let needs: Vec<_> = Resource::all(definition).enumerate().map(|(index, it)| checker.resource(index, it)).collect();
    checker.status(&definition["spec"]["schema"]["status"]);
    let mut findings = checker.findings;
    check_cycles(definition, &needs, &mut findings);
    drop(types);
    (findings.0, signature)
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
        faults.into_iter().for_each(|(inner, cause)| findings.error(&inside(&path, &inner), cause));
    });
    Signature::from_crd(&parts::crd(definition, &spec.ok()?))
        .map_err(|error| findings.error(&path, error.to_string()))
        .ok()
}

/// `needs` gives the resources that each one reads.
fn check_cycles(definition: &Value, needs: &[BTreeSet<usize>], findings: &mut Findings) {
    let mut graph = Graph::new("");
    for resource in Resource::all(definition) {
        let stand_in = json!({"apiVersion": "v1", "kind": "resource", "metadata": {"name": resource.id()}});
        graph.push::<crate::Expr<Value>>(Entry::new(Tree::Literal(stand_in)));
    }
    let keys: Vec<_> = graph.entries.iter().map(|entry| lock(entry).key).collect();
    for (entry, needs) in graph.entries.iter().zip(needs) {
        lock(entry).after = needs.iter().map(|&index| keys[index]).collect();
    }
    if let Err(error) = Blueprint::new(&graph, None) {
        let cause = error.to_string().lines().next().unwrap_or_default().replace("resource ", "");
        findings.error(&FieldPath::from_iter(["spec", "resources"]), cause);
    }
}

#[derive(Default)]
struct Findings(Report);

impl Findings {
    fn error(&mut self, path: &FieldPath, mistake: impl Into<Mistake>) {
        self.add(Outcome::Invalid, Cause::Graph, path, mistake.into());
    }

    fn warning(&mut self, path: &FieldPath, mistake: impl Into<Mistake>) {
        self.add(Outcome::Valid, Cause::Graph, path, mistake.into());
    }

    fn add(&mut self, outcome: Outcome, cause: Cause, path: &FieldPath, mistake: Mistake) {
        self.0.add(outcome, cause, path.clone(), mistake.cause, mistake.help);
    }
}

struct Checker<'t, 'a> {
    findings: Findings,
    kinds: &'a Validator,
    types: &'t Types<'a>,
    /// Each resource's place in the list.
    ids: HashMap<&'a str, usize>,
    hiding: Vec<&'a str>,
    is_cluster_scoped: bool,
    /// The variables of the expressions checked since this was last emptied.
    reads: BTreeSet<String>,
}
