//! Inference as CEL. Where a word's meaning depends on its neighbours, the expression takes the
//! worse reading.
//!
//! It shares the word lists and the roles of fields with the evaluator, but not the code: CEL has
//! only regular expressions to read words with, and must name each field in advance.

mod conditions;
mod parts;
mod phases;
mod status_fields;
mod words;

use std::mem::replace;

use crdsmith_cel_writer::Source;
use crdsmith_schema_model::Type;

use self::phases::phases;
use self::status_fields::StatusFields;
use super::fields::*;
use super::{Signals, StatusSchema};
use crate::readiness::as_cel::{Conditions, FALSE, Field, TRUE, Term, integer};
use crate::readiness::contracts::gateway;

const USUAL_SUMMARIES: [&str; 7] = [
    "Ready",
    "Available",
    "Healthy",
    "Succeeded",
    "Successful",
    "Complete",
    "Completed",
];

/// Signals of equal weight.
struct Signs {
    /// None objects.
    clear: Term,
    /// Given that, one reports success.
    success: Term,
}

impl Signs {
    const NONE: Self = Self {
        clear: TRUE,
        success: FALSE,
    };

    fn require(&mut self, clear: Term) {
        self.clear = replace(&mut self.clear, TRUE) & clear;
    }

    fn accept(&mut self, success: Term) {
        self.success = replace(&mut self.success, FALSE) | success;
    }

    fn add(&mut self, other: Self) {
        self.require(other.clear);
        self.accept(other.success);
    }
}

/// A field that holds a phase, with its path.
type Phase<'a> = (String, Field<'a>);

pub(crate) fn ready(signals: &Signals, object: &Field<'_>) -> Term {
    let object = object.uncertain();
    let is_on = Term::all(SWITCHES.iter().map(|path| !object.at(path).is_flag(true)));
    match signals.status {
        StatusSchema::Impossible => return is_on,
        StatusSchema::Silent => return FALSE,
        StatusSchema::Unknown | StatusSchema::HasSignals => {}
    }
    let (status, chosen) = (object.at("status"), signals.condition.as_deref());
    let found = StatusFields::of(signals, &object);
    let mut whole = conditions::of_whole(&status, chosen);

    let is_summed_up =
        Term::Constant(chosen == Some("Ready")) | Conditions::of(&status).lists("Ready");
    let mut is_outright = match chosen {
        Some(name) => Term::Constant(USUAL_SUMMARIES.contains(&name)) | is_summed_up.clone(),
        None => whole.success.clone(),
    };
    let outright = USUAL_SUMMARIES.map(str::to_ascii_lowercase);
    for (_, phase) in &found.whole_phases {
        is_outright = is_outright | phase.is_in_any_case(&outright.each_ref().map(String::as_str));
    }
    let has_text = |paths: &[&str]| Term::any(paths.iter().map(|path| !object.at(path).is("")));
    let has_error = has_text(ERROR_TEXTS) | !object.at(ERROR_LIST).is_empty();
    let objection = has_text(FAILURE_TEXTS)
        | Term::any(SHORTFALLS.iter().map(|path| is_positive(&object.at(path))))
        | (!is_summed_up & has_error)
        | (!is_outright & (parts::any_is_broken(&status) | has_other_version(&object)))
        | conditions::has_setback(&status);
    whole.add(found.whole);
    whole.add(phases(signals, &found.whole_phases));
    whole.require(!objection);
    whole.add(attachment(signals, &object));

    let mut aspects = found.aspects;
    aspects.add(phases(signals, &found.aspect_phases));
    let are_blank = |phases: &[Phase<'_>]| Term::all(phases.iter().map(|(_, field)| field.is("")));
    let mut lesser_success = conditions::aspect_succeeds(&status) | aspects.success;
    if lesser_success == FALSE && whole.success == FALSE {
        lesser_success = are_blank(&found.aspect_phases)
            & status.at("conditions").is_empty()
            & parts::all_succeed(signals, &status);
    }
    // A chosen condition is required, so its success has been asked for already.
    let success = Term::Constant(chosen.is_some())
        | whole.success
        | (aspects.clear & are_blank(&found.whole_phases) & lesser_success);
    let is_current = Term::all(GENERATIONS.iter().map(|path| object.at(path).is_current()));
    is_on & is_current & whole.clear & success
}

fn is_positive(count: &Field<'_>) -> Term {
    Term::Constant(count.may_be(Type::Integer)) & Term::compare(&count.count(), ">", &integer(0))
}

/// The status as a map, whatever its schema.
fn status_map(field: &Field<'_>) -> Source {
    let status = Source::call("dyn", [Source::name(field.variable)]).optional_field("status");
    status.method("orValue", [Source::name("{}")])
}

fn has_other_version(object: &Field<'_>) -> Term {
    let current = object.at(CURRENT_VERSION);
    Term::any(WANTED_VERSIONS.iter().map(|path| {
        let wanted = object.at(path);
        let agrees = Term::Holds(current.text().method("contains", [wanted.text()]));
        !current.is("") & !wanted.is("") & !agrees
    }))
}

/// Gateway API's contracts, for a kind that reports in its manner.
fn attachment(signals: &Signals, object: &Field<'_>) -> Signs {
    // Routes are rare, and their expression is long.
    let is_route = signals.reads.iter().any(|path| path == "status.parents");
    let route = Term::Constant(is_route) & gateway::cel::route(object);
    let mut signs = Signs::NONE;
    for (path, reference, ready) in [
        (
            "status.ancestors",
            "ancestorRef",
            gateway::cel::policy(object),
        ),
        ("status.parents", "parentRef", route),
    ] {
        let reports = object.at(path).any("e", |e| e.at(reference).is_set());
        signs.accept(reports.clone() & Term::Constant(ready != FALSE));
        signs.require(!reports | ready);
    }
    signs
}
