//! What a list of conditions says, by their names.

use crdsmith_schema::Type;

use super::{Signs, USUAL_SUMMARIES, trouble};
use crate::readiness::as_cel::term::{TRUE, Term, list};
use crate::readiness::as_cel::words::{any_of, each, matches, some, split};
use crate::readiness::as_cel::{Conditions, Field, is_false, is_fresh};
use crate::readiness::infer::words::{
    ASIDES, BROKEN, BUSY, DONE, EVENTS, NEGATIONS, OCCASIONAL_WORK, PARTICLES, PHRASES, STEP,
    SUBJECTS, WHOLE,
};
use crate::readiness::infer::{PROGRESS_ENDED, PROGRESS_SETTLED};

/// A test of a condition's `status`, or of the `state` in its place.
fn answers(condition: &Field<'_>, test: fn(&Field<'_>) -> Term) -> Term {
    let test = |field: Field<'_>| {
        if field.may_be(Type::String) {
            test(&field)
        } else {
            field.is_flag(true)
        }
    };
    test(condition.at("status")) | (!condition.at("status").is_set() & test(condition.at("state")))
}

fn holds(condition: &Field<'_>) -> Term {
    answers(condition, |status| status.is_one_of(["True", "true"]))
}

fn may_hold(condition: &Field<'_>) -> Term {
    answers(condition, |status| {
        !status.is_one_of(["False", "false", "Unknown", ""])
    })
}

/// Whether a condition may report a failure that came after a success. It does not compare their times.
pub(super) fn has_setback(status: &Field<'_>) -> Term {
    let has_word = |text: Field<'_>, lists: &[&[&str]]| {
        matches(&split(&text.text()), &format!(r"\b{}\b", any_of(lists)))
    };
    Conditions::of(status).any(|c| {
        let is_harmless =
            has_word(c.at("type"), &[BROKEN, OCCASIONAL_WORK]) | c.at("severity").is("Info");
        !holds(c) & is_fresh(c) & has_word(c.at("reason"), &[BROKEN]) & !is_harmless
    })
}

/// What the conditions say of the whole, and whether one of them reports success of an aspect.
pub(super) fn conditions(holder: &Field<'_>, chosen: Option<&str>) -> (Signs, Term) {
    let (conditions, name) = (Conditions::of(holder), holder.local("w"));
    let is_good = |c: &Field<'_>| holds(c) & is_fresh(c);
    let summary = conditions.any(|c| {
        c.at("type")
            .is_one_of(chosen.map_or(USUAL_SUMMARIES.to_vec(), |name| vec![name]))
            & is_good(c)
    });
    let is_summed_up = if chosen.is_some() {
        TRUE
    } else {
        conditions.lists("Ready")
    };
    let is_aside = || {
        let (ends, good) = (any_of(&[ASIDES]), any_of(&[WHOLE, DONE, STEP]));
        let pattern = format!(r"\b{ends}$|\b{}\b.* {good}$", any_of(&[SUBJECTS]));
        matches(&name, &pattern) & !matches(&name, &format!(r"\b{}\b", any_of(&[NEGATIONS])))
    };
    let harmless = |c: &Field<'_>| {
        let is_trouble = matches(
            &name,
            &format!(
                r"\b{}\b|\b{}( {})?$",
                trouble(),
                any_of(&[BUSY]),
                any_of(&[PARTICLES])
            ),
        );
        let is_progress = c.at("type").is("Progressing");
        let has_rolled_out = is_progress.clone()
            & c.at("reason").is_one_of(
                PROGRESS_SETTLED
                    .into_iter()
                    .chain(["NewReplicaSetAvailable"]),
            );
        let has_ended = is_progress
            & matches(
                &c.at("reason").text(),
                &format!("(?i){}", any_of(&[&PROGRESS_ENDED])),
            );
        let is_aspect = Term::operand(format!("{name}.contains(\" \")"))
            & !Term::comparison(format!("{name} in {}", list(PHRASES.iter().copied())));
        let is_wanted = matches(&name, &format!(r"\b{}$", any_of(&[WHOLE, DONE, STEP])));
        let has_not_happened =
            Term::comparison(format!("{name} in {}", list(EVENTS.iter().copied())))
                & !matches(
                    &split(&c.at("reason").text()),
                    &format!(r"\b{}\b", any_of(&[BUSY, BROKEN])),
                );
        let is_summed_up = is_summed_up & (is_aspect | has_not_happened);
        let by_name =
            (!may_hold(c) | !is_trouble | has_rolled_out) & (holds(c) | !is_wanted | is_summed_up);
        !has_ended & each(&[c.at("type").text()], &name, by_name | is_aside())
    };
    let summaries: Vec<&str> = ["Ready"]
        .into_iter()
        .chain(chosen.filter(|name| *name != "Ready"))
        .collect();
    let rest = if chosen.is_some() {
        summary.clone()
    } else {
        summary.clone() | conditions.all(is_fresh)
    };
    let is_unusual = holder.at("conditions").is_no_list() | holder.at("condition.type").is_set();
    let clear =
        !is_unusual & conditions.if_listed(&summaries, is_good) & rest & conditions.all(harmless);
    let ends_well = matches(&name, &format!(r"\b{}$", any_of(&[WHOLE, DONE])))
        & !matches(&name, &format!(r"\b{}\b", any_of(&[ASIDES, SUBJECTS])));
    let is_denied = |c: &Field<'_>| is_false(c) & is_fresh(c);
    let is_at_rest = conditions.require("Degraded", is_denied)
        & conditions.require("Progressing", |c| {
            is_denied(c)
                & c.at("reason")
                    .is_one_of(PROGRESS_SETTLED.into_iter().chain([""]))
        });
    let aspect = conditions.any(|c| is_good(c) & some(&[c.at("type").text()], &name, ends_well));
    (
        Signs {
            clear,
            success: summary,
        },
        aspect | is_at_rest,
    )
}
