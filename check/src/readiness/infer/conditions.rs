//! Reads conditions by the words of their types and reasons.

use super::evidence::Evidence;
use super::words::*;
use crate::readiness::object::{Condition, Conditions};
use crate::readiness::verdict::{State, Verdict};

/// What a list of conditions says, of the whole object and of its aspects.
#[derive(Default)]
pub(super) struct ConditionEvidence {
    pub(super) whole: Evidence,
    pub(super) aspects: Evidence,
}

impl ConditionEvidence {
    /// `chosen` names a condition that sums up the others, as `Ready` always does.
    pub(super) fn of(conditions: Conditions<'_>, chosen: Option<&str>) -> Self {
        let mut found = Self::default();
        let sums_up = |c: &Condition<'_>| c.name() == "Ready" || Some(c.name()) == chosen;
        let (summaries, others): (Vec<_>, Vec<_>) = conditions.iter().partition(sums_up);
        // The summary goes first, so that its words are the ones reported.
        for &summary in &summaries {
            if summary.is_fresh() {
                found.add(summary, Meaning::Whole, true);
            } else {
                found.whole.add(summary.stale());
            }
        }
        let mut stale = None;
        for condition in others {
            let name = Words::of(condition.name());
            if condition.is_fresh() {
                found.add(condition, name.as_name(), name.is_single());
            } else if let Meaning::Whole | Meaning::Done = name.as_name() {
                stale.get_or_insert(condition);
            }
        }
        if !conditions.iter().any(Condition::is_fresh) {
            stale = stale.or(conditions.iter().next());
        }
        // Many conditions are written once and then lag, so a fresh overall success outweighs them.
        if found.whole.success.is_none() {
            found.whole.add_any(stale.map(Condition::stale));
        }
        found.aspects.add_any(at_rest(conditions));
        // The controller has already weighed its aspects, and some are False for good: a feature
        // that is off.
        if !summaries.is_empty() {
            found.aspects = Evidence::default();
        }
        found
    }

    /// `meaning` is what the condition says when it is True. `is_overall` means that it is not
    /// about one aspect.
    fn add(&mut self, condition: Condition<'_>, meaning: Meaning, is_overall: bool) {
        let reason = Words::of(condition.reason());
        let state = match reason.as_phase() {
            Meaning::Paused if is_overall => State::Suspended,
            cause if cause == Meaning::Broken || condition.value["severity"] == "Error" => {
                State::Failed
            }
            _ => State::Progressing,
        };
        let objection = condition.verdict(state);
        // As on a Deployment, `Progressing` turns False when a rollout is given up.
        let has_ended = reason.has(PROGRESS_ENDED) && !reason.has(&["no", "not"]);
        if condition.name() == "Progressing" && has_ended {
            self.whole.add(objection);
        } else if truth(&condition.value["status"]) == Some(true) {
            self.add_true(condition, meaning, is_overall, objection);
        } else {
            self.add_not_true(condition, meaning, is_overall, objection);
        }
    }

    fn add_true(
        &mut self,
        condition: Condition<'_>,
        meaning: Meaning,
        is_overall: bool,
        objection: Verdict,
    ) {
        let (name, reason) = (condition.name(), Words::of(condition.reason()).as_name());
        // As on a Deployment, `Progressing` stays True after a rollout.
        let is_settled = reason == Meaning::Whole || PROGRESS_SETTLED.contains(&condition.reason());
        if name == "Progressing" && is_settled {
            return;
        }
        let reason_is_good = matches!(reason, Meaning::Whole | Meaning::Done);
        let success = condition.verdict(State::Ready);
        match meaning {
            Meaning::Whole if is_overall => {
                self.whole.is_outright |= Words::of(name).is_one_of(WHOLE);
                self.whole.add(success);
            }
            Meaning::Whole | Meaning::Done => self.aspects.add(success),
            Meaning::Live | Meaning::Unclear if reason_is_good => self.aspects.add(success),
            // Some controllers list `Running` from their first attempt on.
            Meaning::Live if is_overall && name != "Running" => self.aspects.add(success),
            Meaning::Unfinished => self.whole.add(objection),
            // Something else may be what is deleted, such as an old copy.
            Meaning::Leaving if !is_overall => {}
            _ => self
                .whole
                .add_any(meaning.trouble().map(|state| condition.verdict(state))),
        }
    }

    fn add_not_true(
        &mut self,
        condition: Condition<'_>,
        meaning: Meaning,
        is_overall: bool,
        objection: Verdict,
    ) {
        let reason = Words::of(condition.reason());
        let is_off = reason.has(SWITCHED_OFF) || (reason.has(NEGATIONS) && reason.has(CALLED_FOR));
        if is_off && !is_overall {
            return;
        }
        let is_denied = truth(&condition.value["status"]) == Some(false);
        let all_is_well = is_overall && is_denied && reason.as_name() == Meaning::Whole;
        let has_not_happened =
            Words::of(condition.name()).has(EVENTS) && !reason.has(BROKEN) && !reason.has(BUSY);
        match meaning {
            Meaning::Unfinished | Meaning::Broken if all_is_well => {
                self.aspects.add(condition.verdict(State::Ready))
            }
            Meaning::Done if has_not_happened => self.aspects.add(objection),
            Meaning::Whole | Meaning::Done if is_overall => self.whole.add(objection),
            Meaning::Whole | Meaning::Done | Meaning::Step => self.aspects.add(objection),
            _ => {}
        }
    }
}

/// Some controllers report only what is wrong and what is under way. Neither denial is enough
/// alone.
fn at_rest(conditions: Conditions<'_>) -> Option<Verdict> {
    let (progressing, degraded) = (
        conditions.fresh("Progressing")?,
        conditions.fresh("Degraded")?,
    );
    let reason = Words::of(progressing.reason());
    let is_held_up = reason.has(BROKEN) || reason.has(LACKING) || reason.has(PAUSED);
    let is_at_rest = progressing.is_false() && degraded.is_false() && !is_held_up;
    is_at_rest.then(|| degraded.verdict(State::Ready))
}

/// The two conditions that kstatus defines. A controller that is trying again has not failed,
/// whatever else it lists.
pub(super) fn stalled_or_reconciling(conditions: Conditions<'_>) -> Option<Verdict> {
    if let Some(stalled) = conditions.fresh("Stalled").filter(|c| c.is_true()) {
        return Some(stalled.verdict(State::Failed));
    }
    let reconciling = conditions.fresh("Reconciling").filter(|c| c.is_true())?;
    let not_ready = conditions.fresh("Ready").filter(|c| c.is_false());
    Some(not_ready.unwrap_or(reconciling).verdict(State::Progressing))
}
