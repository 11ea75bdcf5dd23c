//! Gateway API's contracts as CEL.

use crdsmith_schema::Type;

use super::term::{TRUE, Term, quote};
use super::{Conditions, Field, is_false, is_fresh, is_fresh_and_true, is_true};
use crate::readiness::contracts::gateway::{GROUP, NEVER_PROGRAMMED, NOT_YET_ACCEPTED, RELEVANT};

/// No fault, and each of the `required` conditions, where listed, is fresh and True.
fn is_sound(conditions: &Conditions<'_>, required: &[&str]) -> Term {
    // A required condition that is False already fails the other test.
    let unless_required = |name, term: Term| Term::Constant(!required.contains(&name)) & term;
    let is_fault = |c: &Field<'_>| {
        let (name, reason) = (c.at("type"), c.at("reason"));
        let bad_when_false = unless_required(
            "Accepted",
            name.is("Accepted") & !reason.is_one_of(NOT_YET_ACCEPTED),
        ) | unless_required("ResolvedRefs", name.is("ResolvedRefs"))
            | unless_required(
                "Programmed",
                name.is("Programmed") & reason.is_one_of(NEVER_PROGRAMMED),
            );
        ((is_false(c) & bad_when_false)
            | (is_true(c) & name.is_one_of(["Conflicted", "PartiallyInvalid"])))
            & is_fresh(c)
    };
    conditions.if_listed(required, is_fresh_and_true) & !conditions.any(is_fault)
}

pub(super) fn class(status: &Field<'_>) -> Term {
    let conditions = Conditions::of(status);
    conditions.lists("Accepted") & is_sound(&conditions, &["Accepted"])
}

pub(super) fn gateway(object: &Field<'_>) -> Term {
    let (conditions, entries) = (
        Conditions::of(&object.at("status")),
        object.at("status.listeners"),
    );
    let is_programmed = |listener: &Field<'_>| {
        let is_own = |entry: &Field<'_>| {
            Term::comparison(format!(
                "{} == {}",
                entry.at("name").text(),
                listener.at("name").text()
            ))
        };
        entries.any("e", is_own)
            & entries.all("e", |entry| {
                let conditions = Conditions::of(entry);
                !is_own(entry)
                    | (conditions.lists("Programmed") & is_sound(&conditions, &["Programmed"]))
            })
    };
    conditions.lists("Accepted")
        & conditions.lists("Programmed")
        & is_sound(&conditions, &["Accepted", "Programmed"])
        & object.at("spec.listeners").all("l", is_programmed)
}

fn is_good(entry: &Field<'_>) -> Term {
    let conditions = Conditions::of(entry);
    conditions.lists("Accepted")
        & is_sound(&conditions, &["Accepted", "ResolvedRefs", "Programmed"])
}

/// Whether the entry is the controller's, and has a relevant condition that passes `test`.
fn counts(entry: &Field<'_>, controller: Option<&str>, test: fn(&Field<'_>) -> Term) -> Term {
    controller.map_or(TRUE, |name| {
        entry.at("controllerName").is_set() & entry.at("controllerName").is(name)
    }) & Conditions::of(entry).any(|c| c.at("type").is_one_of(RELEVANT) & test(c))
}

fn same_parent(left: &Field<'_>, right: &Field<'_>) -> Term {
    let own_namespace = left.metadata("namespace").text();
    let defaults = [
        ("group", Type::String, quote(GROUP)),
        ("kind", Type::String, quote("Gateway")),
        ("namespace", Type::String, own_namespace),
        ("name", Type::String, quote("")),
        // No real name or port equals these two.
        ("sectionName", Type::String, quote(" ")),
        ("port", Type::Integer, "-1".to_owned()),
    ];
    Term::all(defaults.iter().map(|(name, value_type, default)| {
        let [left, right] =
            [left, right].map(|reference| reference.at(name).or(*value_type, default));
        if left == right {
            TRUE
        } else {
            Term::comparison(format!("{left} == {right}"))
        }
    }))
}

pub(super) fn route(object: &Field<'_>, controller: Option<&str>) -> Term {
    let (parents, entries) = (object.at("spec.parentRefs"), object.at("status.parents"));
    let is_current = |entry: &Field<'_>| counts(entry, controller, is_fresh);
    let is_wanted = |entry: &Field<'_>| {
        parents.is_empty() | parents.any("p", |p| same_parent(p, &entry.at("parentRef")))
    };
    entries.any("e", is_current)
        & parents.all("p", |p| {
            entries.any("e", |entry| {
                same_parent(p, &entry.at("parentRef")) & is_current(entry)
            })
        })
        & entries.all("e", |entry| {
            !(is_current(entry) & is_wanted(entry)) | is_good(entry)
        })
}

pub(super) fn policy(object: &Field<'_>, controller: Option<&str>) -> Term {
    let entries = object.at("status.ancestors");
    let is_relevant = |entry: &Field<'_>| counts(entry, controller, |_| TRUE);
    entries.any("e", is_relevant) & entries.all("e", |entry| !is_relevant(entry) | is_good(entry))
}
