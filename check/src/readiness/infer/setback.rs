//! Finds a failure that came after the success beside it.
//!
//! Many controllers leave `Ready` True while the old spec still serves, and report a failed change
//! in another condition.

use crdsmith_schema_model::json::text;

use super::words::{BROKEN, CHANGES, Meaning, OCCASIONAL_WORK, Words, truth};
use crate::readiness::object::{Condition, Conditions};

/// `success` is the type of the condition that would make the object ready, if it is a condition
/// that does.
pub(super) fn since<'a>(
    conditions: Conditions<'a>,
    success: Option<&str>,
) -> Option<Condition<'a>> {
    let success = success.and_then(|name| conditions.get(name));
    let succeeded_at = success.and_then(transition_time);
    let mut failures = conditions.iter().filter(|each| is_failure(*each));
    failures.find(|failure| match (transition_time(*failure), succeeded_at) {
        (Some(failed), Some(succeeded)) if failed != succeeded => failed > succeeded,
        // With no order to go by, only a failed change speaks against the current spec.
        _ => Words::of(failure.name()).has(CHANGES) || Words::of(failure.reason()).has(CHANGES),
    })
}

fn is_failure(condition: Condition<'_>) -> bool {
    let name = Words::of(condition.name());
    // `Degraded=False` is good news whatever its reason, and a failed backup leaves the object
    // working.
    let is_harmless =
        name.has(BROKEN) || name.has(OCCASIONAL_WORK) || condition.value["severity"] == "Info";
    truth(&condition.value["status"]) == Some(false)
        && condition.is_fresh()
        && Words::of(condition.reason()).as_phase() == Meaning::Broken
        && !is_harmless
}

/// The time to the second, as text that sorts in order. Kubernetes writes times in UTC, and any
/// other counts as unknown.
fn transition_time(condition: Condition<'_>) -> Option<&str> {
    let time = text(&condition.value["lastTransitionTime"]);
    let in_utc = time
        .strip_suffix('Z')
        .or_else(|| time.strip_suffix("+00:00"))?;
    in_utc.get(.."2006-01-02T15:04:05".len())
}
