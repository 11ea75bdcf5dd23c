//! What a list of conditions says, by their names.

use crdsmith_cel_writer::Source;
use crdsmith_schema_model::Type;

use super::words::{any_of, each, ends_with_word, has_word, some, split, trouble};
use super::{Signs, USUAL_SUMMARIES};
use crate::readiness::as_cel::{Conditions, Field, Term, is_false, is_fresh, list};
use crate::readiness::infer::words::*;

/// A test of a condition's `status`, or of the `state` in its place.
fn answers(condition: &Field<'_>, test: fn(&Field<'_>) -> Term) -> Term {
    let test = |field: &Field<'_>| {
        if field.may_be(Type::String) {
            test(field)
        } else {
            field.is_flag(true)
        }
    };
    let status = condition.at("status");
    test(&status) | (!status.is_set() & test(&condition.at("state")))
}

fn holds(condition: &Field<'_>) -> Term {
    answers(condition, |status| status.is_one_of(&["True", "true"]))
}

fn is_good(condition: &Field<'_>) -> Term {
    holds(condition) & is_fresh(condition)
}

fn reason_has(condition: &Field<'_>, lists: &[&[&str]]) -> Term {
    has_word(&split(&condition.at("reason").text()), lists)
}

fn has_settled(condition: &Field<'_>, or_reason: &str) -> Term {
    let reasons = [PROGRESS_SETTLED, &[or_reason]].concat();
    condition.at("reason").is_one_of(&reasons)
}

/// Whether a condition may report a failure that came after a success. It does not compare their
/// times.
pub(super) fn has_setback(status: &Field<'_>) -> Term {
    Conditions::of(status).any(|c| {
        let name = split(&c.at("type").text());
        let is_harmless = has_word(&name, &[BROKEN, OCCASIONAL_WORK]) | c.at("severity").is("Info");
        !holds(c) & is_fresh(c) & reason_has(c, &[BROKEN]) & !is_harmless
    })
}

/// What the conditions say of the whole. `chosen` names the one that sums up the others.
pub(super) fn of_whole(holder: &Field<'_>, chosen: Option<&str>) -> Signs {
    let conditions = Conditions::of(holder);
    let successes = chosen.map_or(USUAL_SUMMARIES.to_vec(), |name| vec![name]);
    let success = conditions.any(|c| c.at("type").is_one_of(&successes) & is_good(c));
    let mut summaries = vec!["Ready"];
    summaries.extend(chosen.filter(|name| *name != "Ready"));
    let is_summed_up = Term::Constant(chosen.is_some()) | conditions.lists("Ready");
    let none_is_stale = Term::Constant(chosen.is_none()) & conditions.all(is_fresh);
    let is_unusual = holder.at("conditions").is_no_list() | holder.at("condition.type").is_set();
    let clear = !is_unusual
        & conditions.if_listed(&summaries, is_good)
        & (success.clone() | none_is_stale)
        & conditions.all(|c| is_harmless(c, is_summed_up));
    Signs { clear, success }
}

/// Whether the conditions report success of an aspect, or deny both trouble and progress.
pub(super) fn aspect_succeeds(holder: &Field<'_>) -> Term {
    let (conditions, name) = (Conditions::of(holder), holder.local("w"));
    let ends_well = ends_with_word(&name, &[WHOLE, DONE]) & !has_word(&name, &[ASIDES, SUBJECTS]);
    let is_denied = |c: &Field<'_>| is_false(c) & is_fresh(c);
    let is_at_rest = conditions.require("Degraded", is_denied)
        & conditions.require("Progressing", |c| is_denied(c) & has_settled(c, ""));
    conditions.any(|c| is_good(c) & some(&[c.at("type").text()], &name, ends_well)) | is_at_rest
}

/// Whether a condition is no objection. Beside a summary, one about an aspect may be False.
fn is_harmless(c: &Field<'_>, is_summed_up: Term) -> Term {
    let name = c.local("w");
    let is_progress = c.at("type").is("Progressing");
    let ended = format!("(?i){}", any_of(&[PROGRESS_ENDED]));
    let has_ended = is_progress.clone() & Term::matches(&c.at("reason").text(), &ended);

    let may_hold = answers(c, |status| {
        !status.is_one_of(&["False", "false", "Unknown", ""])
    });
    let (trouble, busy, particle) = (trouble(), any_of(&[BUSY]), any_of(&[PARTICLES]));
    let is_trouble = Term::matches(&name, &format!(r"\b{trouble}\b|\b{busy}( {particle})?$"));
    let has_rolled_out = is_progress & has_settled(c, "NewReplicaSetAvailable");
    let affirms_no_trouble = !may_hold | !is_trouble | has_rolled_out;

    let is_aspect = Term::Holds(name.method("contains", [Source::string(" ")]))
        & !Term::compare(&name, "in", &list(PHRASES));
    let has_not_happened =
        Term::compare(&name, "in", &list(EVENTS)) & !reason_has(c, &[BUSY, BROKEN]);
    let is_wanted = ends_with_word(&name, &[WHOLE, DONE, STEP]);
    let denies_no_success = holds(c) | !is_wanted | (is_summed_up & (is_aspect | has_not_happened));

    let (aside, subject, good) = (
        any_of(&[ASIDES]),
        any_of(&[SUBJECTS]),
        any_of(&[WHOLE, DONE, STEP]),
    );
    let is_aside = Term::matches(&name, &format!(r"\b{aside}$|\b{subject}\b.* {good}$"))
        & !has_word(&name, &[NEGATIONS]);
    let by_name = (affirms_no_trouble & denies_no_success) | is_aside;
    !has_ended & each(&[c.at("type").text()], &name, by_name)
}
