//! Turns each signal in a status into a verdict of its own.

use serde_json::Value;

use super::Signals;
use super::fields::{self, Count, Scope};
use super::words::{
    BROKEN, BUSY, CALLED_FOR, EVENTS, LACKING, Meaning, NEGATIONS, PAUSED, SWITCHED_OFF, WHOLE,
    Words,
};
use crate::readiness::object::{Condition, Conditions, Object, at, integer, text};
use crate::readiness::{State, Verdict};

/// Words in the reason of a `Progressing` condition that say why progress has ended.
pub(in crate::readiness) const PROGRESS_ENDED: [&str; 7] = [
    "exceeded", "aborted", "failed", "error", "paused", "timeout", "timed",
];

/// Reasons with which `Progressing` stays True after a rollout, beside those that end in success.
pub(in crate::readiness) const PROGRESS_SETTLED: [&str; 4] =
    ["AsExpected", "Reconciled", "Done", "Finished"];

/// What signals of equal weight say together.
#[derive(Default)]
pub(super) struct Evidence {
    /// The worst of what speaks against readiness.
    pub(super) objection: Option<Verdict>,
    /// The first phase that names a failure, which a pause would hide in `objection`.
    pub(super) failure: Option<Verdict>,
    /// A phase that no rule knows.
    pub(super) doubt: Option<Verdict>,
    pub(super) success: Option<Verdict>,
    /// A phase that is only a step on the way. It leaves the verdict to any other signal.
    pub(super) step: Option<Verdict>,
    /// A success says that all is well, as `Ready` does and `Running` does not.
    pub(super) is_outright: bool,
}

impl Evidence {
    pub(super) fn add(&mut self, verdict: Verdict) {
        if verdict.is_ready() {
            self.success.get_or_insert(verdict);
        } else if self
            .objection
            .as_ref()
            .is_none_or(|worst| verdict.state.rank() > worst.state.rank())
        {
            self.objection = Some(verdict);
        }
    }

    pub(super) fn add_phase(&mut self, signals: &Signals, path: &str, phase: &str) {
        if phase.is_empty() {
            return;
        }
        let meaning = read_phase(signals, path, phase);
        self.is_outright |= meaning == Meaning::Whole;
        let state = if meaning.is_good() {
            State::Ready
        } else {
            trouble(meaning).unwrap_or(State::Progressing)
        };
        let is_word = phase.len() <= 64
            && phase
                .bytes()
                .all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
        let reason = if is_word && truth(&phase.into()).is_none() {
            phase
        } else {
            plain_reason(state)
        };
        let verdict = Verdict::new(state, reason, format!("{path} is {phase}")).in_field(path);
        if meaning == Meaning::Broken && self.failure.is_none() {
            self.failure = Some(verdict.clone());
        }
        match meaning {
            Meaning::Unclear => _ = self.doubt.get_or_insert(verdict),
            Meaning::Unfinished if Words::of(phase).as_phase() == Meaning::Step => {
                _ = self.step.get_or_insert(verdict)
            }
            _ => self.add(verdict),
        }
    }

    pub(super) fn add_flag(&mut self, path: &str, meaning: Meaning, value: bool) {
        self.is_outright |= value && meaning == Meaning::Whole;
        let state = match (meaning.is_good(), value) {
            (true, false) if meaning == Meaning::Live => return,
            (true, true) => State::Ready,
            (true, false) => State::Progressing,
            (false, true) => trouble(meaning).unwrap_or(State::Progressing),
            (false, false) => return,
        };
        self.add(
            Verdict::new(state, plain_reason(state), format!("{path} is {value}")).in_field(path),
        );
    }

    pub(super) fn add_error_texts(&mut self, object: Object<'_>, paths: &[&str]) {
        for path in paths {
            let error = match at(object.root, path) {
                Value::Array(errors) if *path == fields::ERROR_LIST && !errors.is_empty() => [
                    text(&errors[0]),
                    text(&errors[0]["message"]),
                    "an error is listed",
                ]
                .into_iter()
                .find(|it| !it.is_empty()),
                error => error
                    .as_str()
                    .filter(|error| !error.is_empty() && *path != fields::ERROR_LIST),
            };
            error
                .into_iter()
                .for_each(|error| self.add(Verdict::failed("Failed", error).in_field(*path)));
        }
    }
}

fn plain_reason(state: State) -> &'static str {
    match state {
        State::Ready => "Ready",
        State::Progressing => "NotReady",
        State::Failed => "Failed",
        State::Terminating => "Deleting",
        State::Suspended => "Suspended",
    }
}

pub(super) fn trouble(meaning: Meaning) -> Option<State> {
    match meaning {
        Meaning::Broken => Some(State::Failed),
        Meaning::Unfinished => Some(State::Progressing),
        Meaning::Paused => Some(State::Suspended),
        Meaning::Leaving => Some(State::Terminating),
        _ => None,
    }
}

/// Outside the conventions, controllers also write `true`, `"true"` and `"Yes"`.
pub(super) fn truth(value: &Value) -> Option<bool> {
    match text(value).to_ascii_lowercase().as_str() {
        "true" | "yes" => Some(true),
        "false" | "no" => Some(false),
        _ => value.as_bool(),
    }
}

pub(in crate::readiness) fn read_phase(signals: &Signals, path: &str, phase: &str) -> Meaning {
    if fields::may_say_yes(path) {
        let counts = phase
            .split_once('/')
            .and_then(|(ready, all)| ready.parse::<u64>().ok().zip(all.parse().ok()));
        if let Some(holds) =
            truth(&phase.into()).or(counts.map(|(ready, all)| ready >= all && all > 0))
        {
            return if holds {
                Meaning::Whole
            } else {
                Meaning::Unfinished
            };
        }
    }
    let words = Words::of(phase);
    match words.as_phase() {
        good if good.is_good() && signals.unfinished.iter().any(|word| word == words.last()) => {
            Meaning::Unfinished
        }
        meaning => meaning,
    }
}

/// A count's verdict, if there is a wanted count to compare it with.
pub(super) fn compare_count(
    object: Object<'_>,
    name: &str,
    found: i64,
    count: &Count,
) -> Option<Verdict> {
    let known = count
        .wanted
        .iter()
        .filter_map(|path| Some((path, integer(at(object.root, path))?)));
    let (source, wanted) = known.rev().max_by_key(|(_, wanted)| *wanted)?;
    let message = format!("{name} is {found}, and {wanted} wanted");
    let verdict = if found < wanted {
        Verdict::progressing("RollingOut", message)
    } else if count.proves && (wanted > 0 || source.starts_with("spec.")) {
        Verdict::ready("RolledOut", message)
    } else {
        // A status full of zeros is what a controller writes before it has done anything.
        return None;
    };
    Some(verdict.in_field(format!("status.{name}")))
}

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
        let sums_up = |condition: Condition<'_>| {
            condition.name() == "Ready" || Some(condition.name()) == chosen
        };
        // The summary goes first, so that its words are the ones reported.
        let (summaries, others): (Vec<_>, Vec<_>) =
            conditions.iter().partition(|condition| sums_up(*condition));
        let mut stale_aspect = None;
        for condition in summaries.iter().chain(&others).copied() {
            let words = Words::of(condition.name());
            let meaning = if sums_up(condition) {
                Meaning::Whole
            } else {
                words.as_name()
            };
            let scope = if sums_up(condition) || words.sole().is_some() {
                Scope::Whole
            } else {
                Scope::Aspect
            };
            match (condition.is_fresh(), meaning) {
                (true, _) => found.add(condition, meaning, scope),
                (false, _) if sums_up(condition) => found.whole.add(condition.stale()),
                (false, Meaning::Whole | Meaning::Done) => {
                    _ = stale_aspect.get_or_insert(condition)
                }
                (false, _) => {}
            }
        }
        // Many conditions are written once and then lag, so a fresh overall success outweighs them.
        if found.whole.success.is_none() {
            let all_stale = conditions
                .iter()
                .next()
                .filter(|_| !conditions.iter().any(Condition::is_fresh));
            if let Some(stale) = stale_aspect.or(all_stale) {
                found.whole.add(stale.stale());
            }
        }
        at_rest(conditions)
            .into_iter()
            .for_each(|verdict| found.aspects.add(verdict));
        // The controller has already weighed its aspects, and some are False for good: a feature that is off.
        if !summaries.is_empty() {
            found.aspects = Evidence::default();
        }
        found
    }

    fn add(&mut self, condition: Condition<'_>, meaning: Meaning, scope: Scope) {
        let holds = truth(&condition.value["status"]) == Some(true);
        let reason = Words::of(condition.reason());
        let reason_is_good = matches!(reason.as_name(), Meaning::Whole | Meaning::Done);
        let is_off = reason.has(SWITCHED_OFF) || (reason.has(NEGATIONS) && reason.has(CALLED_FOR));
        let is_denied = truth(&condition.value["status"]) == Some(false);
        let is_settled =
            reason.as_name() == Meaning::Whole || PROGRESS_SETTLED.contains(&condition.reason());
        let has_not_happened =
            Words::of(condition.name()).has(EVENTS) && !reason.has(BROKEN) && !reason.has(BUSY);
        let by_reason = || match reason.as_phase() {
            Meaning::Paused if scope == Scope::Whole => State::Suspended,
            Meaning::Broken => State::Failed,
            _ if condition.value["severity"] == "Error" => State::Failed,
            _ => State::Progressing,
        };
        let (evidence, state) = match (meaning, holds, scope) {
            // As on a Deployment, `Progressing` stays True after a rollout, and turns False when one is given up.
            _ if condition.name() == "Progressing"
                && reason.has(&PROGRESS_ENDED)
                && !reason.has(&["no", "not"]) =>
            {
                (&mut self.whole, by_reason())
            }
            (_, true, _) if condition.name() == "Progressing" && is_settled => return,
            (Meaning::Whole, true, Scope::Whole) => {
                self.whole.is_outright |= Words::of(condition.name())
                    .sole()
                    .is_some_and(|word| WHOLE.contains(&word));
                (&mut self.whole, State::Ready)
            }
            (Meaning::Whole | Meaning::Done, true, _) => (&mut self.aspects, State::Ready),
            (Meaning::Live | Meaning::Unclear, true, _) if reason_is_good => {
                (&mut self.aspects, State::Ready)
            }
            // Some controllers list `Running` from their first attempt on.
            (Meaning::Live, true, Scope::Whole) if condition.name() != "Running" => {
                (&mut self.aspects, State::Ready)
            }
            (Meaning::Unfinished | Meaning::Broken, false, Scope::Whole)
                if is_denied && reason.as_name() == Meaning::Whole =>
            {
                (&mut self.aspects, State::Ready)
            }
            (_, false, Scope::Aspect) if is_off => return,
            (Meaning::Done, false, _) if has_not_happened => (&mut self.aspects, by_reason()),
            (Meaning::Whole | Meaning::Done, false, Scope::Whole) => (&mut self.whole, by_reason()),
            (Meaning::Whole | Meaning::Done | Meaning::Step, false, _) => {
                (&mut self.aspects, by_reason())
            }
            (Meaning::Unfinished, true, _) => (&mut self.whole, by_reason()),
            (_, true, _) => match trouble(meaning) {
                // Something else may be what is deleted, such as an old copy.
                Some(State::Terminating) if scope == Scope::Aspect => return,
                Some(state) => (&mut self.whole, state),
                None => return,
            },
            (_, false, _) => return,
        };
        evidence.add(condition.verdict(state));
    }
}

/// Some controllers report only what is wrong and what is under way. Neither denial is enough alone.
fn at_rest(conditions: Conditions<'_>) -> Option<Verdict> {
    let denied = |name| {
        conditions
            .if_false(name)
            .filter(|condition| condition.is_fresh())
    };
    let reason = Words::of(denied("Progressing")?.reason());
    let is_held_up = [BROKEN, LACKING, PAUSED]
        .iter()
        .any(|list| reason.has(list));
    denied("Degraded")
        .filter(|_| !is_held_up)
        .map(|degraded| degraded.verdict(State::Ready))
}
