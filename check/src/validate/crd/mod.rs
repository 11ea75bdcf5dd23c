//! What the server asks of a CustomResourceDefinition.
//!
//! `names`, `versions` and `conversion` judge the fields around the schemas. `decode` reads each
//! schema, and the other modules judge what it has read.

mod conversion;
mod cost;
mod decode;
mod defaults;
mod definition;
mod demands;
mod keywords;
mod lists;
mod names;
mod rule_type;
mod rules;
mod selectable;
mod structural;
mod versions;
mod walk;

use serde_json::Value;

use crate::validate::validator::Request;
use crate::validate::{Cause, Findings, Location};
use definition::Definition;

pub(super) fn check(request: Request<'_>, findings: &mut Findings) {
    let is_decoded = findings
        .errors()
        .iter()
        .all(|error| error.cause != Cause::Type);
    if !is_decoded || request.root.holds_unresolved() {
        return;
    }
    let known = findings.errors().len();
    let new = Definition::read(request.object, request.kubernetes, findings);
    let old = request
        .old
        .map(|old| Definition::read(old, request.kubernetes, &mut findings.scratch()));
    let old = old.as_ref();

    names::check(&new, old, findings);
    versions::check(&new, old, findings);
    conversion::check(&new, old, findings);
    for check in [names::check_pruning, conversion::check_review_versions] {
        ratchet(&new, old, findings, check);
    }
    check_schemas(&new, old, findings);
    conclude(findings, known);
}

fn check_schemas(new: &Definition<'_>, old: Option<&Definition<'_>>, findings: &mut Findings) {
    let known = findings.errors().len();
    // Only a CRD that prunes nothing, as the first ones did, may go on without a structural schema.
    let is_early = new.spec["preserveUnknownFields"] == true && !new.uses(&structural::NEEDED_BY);
    for check in [versions::require_schemas, structural::check] {
        ratchet(new, old.filter(|_| is_early), findings, check);
    }
    for check in [
        keywords::check_types,
        lists::check_set_items,
        lists::check_identities,
    ] {
        ratchet(new, old, findings, |crd, findings| {
            in_every_schema(crd, findings, check)
        });
    }
    for check in [keywords::check, lists::check] {
        in_every_schema(new, findings, check);
    }
    keywords::check_roots(new, findings);
    selectable::check(new, findings);

    // Neither rules nor defaults have a meaning in a schema that is broken.
    if findings.errors().len() == known {
        rules::check(new, old, findings);
        let runs_rules = findings.errors().len() == known;
        ratchet(new, old, findings, defaults::check_fields);
        defaults::check_values(new, runs_rules, findings);
    }
}

fn in_every_schema(
    crd: &Definition<'_>,
    findings: &mut Findings,
    check: fn(&Value, Location<'_>, &mut Findings),
) {
    crd.for_each_schema(|_, root, at| {
        walk::each_schema(root, at, &mut |schema, at| check(schema, at, findings));
    });
}

/// Runs a check that came after the first CRDs did. If the stored CRD fails it anywhere, an update
/// may fail it everywhere.
fn ratchet(
    new: &Definition<'_>,
    old: Option<&Definition<'_>>,
    findings: &mut Findings,
    check: impl Fn(&Definition<'_>, &mut Findings),
) {
    let known = findings.errors().len();
    check(new, findings);
    if let Some(old) = old
        && findings.errors().len() > known
    {
        let mut stored = findings.scratch();
        check(old, &mut stored);
        if !stored.errors().is_empty() {
            conclude(findings, known);
            findings.forgive(known);
        }
    }
}

/// Gives the errors after the first `known` their code.
fn conclude(findings: &mut Findings, known: usize) {
    let show_values = findings.show_values;
    for error in findings.errors_mut().iter_mut().skip(known) {
        error.cause = Cause::Crd;
        // These messages quote names, patterns and rules, which here are the object's values.
        if !show_values {
            error.message = "is not valid in a CRD".to_owned();
            error.help = None;
        }
    }
}
