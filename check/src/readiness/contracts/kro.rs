//! kro's definitions, and the instances of the kinds that they define.

use crate::readiness::object::{Condition, Object, no_status, text, unlisted};
use crate::readiness::{State, Verdict};

/// kro puts this on the CRDs that it makes, and on their objects.
pub(in crate::readiness) const LABEL: &str = "kro.run/resource-graph-definition-id";
pub(in crate::readiness) const SWITCH: &str = "kro.run/reconcile";
pub(in crate::readiness) const SWITCHED_OFF: [&str; 2] = ["suspended", "disabled"];

pub(super) fn definition(object: Object<'_>) -> Verdict {
    let conditions = object.conditions();
    // `Ready=False` may be a copy of a stale condition, so it proves nothing alone.
    let is_fault = |condition: &Condition<'_>| {
        condition.name() != "Ready" && condition.is_fresh() && condition.is_false()
    };
    conditions.iter().find(is_fault).map_or_else(
        || conditions.require("Ready"),
        |fault| fault.verdict(State::Failed),
    )
}

pub(super) fn instance(object: Object<'_>) -> Verdict {
    let switch = text(&object.metadata["annotations"][SWITCH]);
    if SWITCHED_OFF
        .iter()
        .any(|word| word.eq_ignore_ascii_case(switch))
    {
        return Verdict::new(
            State::Suspended,
            "Suspended",
            format!("the annotation {SWITCH} is {switch}"),
        );
    }
    if !object.status.is_object() {
        return no_status();
    }
    let conditions = object.conditions();
    if let Some(first) = conditions
        .iter()
        .next()
        .filter(|_| !conditions.iter().any(Condition::is_fresh))
    {
        return first.stale();
    }
    let word = text(&object.status["state"]);
    let by_state = |state, reason| {
        Verdict::new(state, reason, format!("status.state is {word}")).in_field("status.state")
    };
    match (word, conditions.get("Ready")) {
        ("ERROR" | "FAILED", Some(ready)) if ready.is_false() => {
            ready.verdict(State::Failed).in_field("status.state")
        }
        ("ERROR" | "FAILED", _) => by_state(State::Failed, "Failed"),
        ("DELETING", _) => by_state(State::Terminating, "Deleting"),
        (_, Some(_)) => conditions.require("Ready"),
        ("ACTIVE", None) => by_state(State::Ready, "Active"),
        ("", None) => unlisted("Ready"),
        (_, None) => by_state(State::Progressing, "InProgress"),
    }
}
