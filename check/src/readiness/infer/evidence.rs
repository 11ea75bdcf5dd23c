//! Turns each signal in a status into a verdict of its own, and keeps those that may decide.

use super::Signals;
use super::words::{Meaning, Words, truth_of};
use crate::readiness::verdict::{State, Verdict};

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
        let worst = self.objection.as_ref().map(|worst| worst.state.rank());
        if verdict.is_ready() {
            self.success.get_or_insert(verdict);
        } else if Some(verdict.state.rank()) > worst {
            self.objection = Some(verdict);
        }
    }

    pub(super) fn add_any(&mut self, verdict: Option<Verdict>) {
        if let Some(verdict) = verdict {
            self.add(verdict);
        }
    }

    pub(super) fn add_phase(&mut self, signals: &Signals, path: &str, phase: &str) {
        if phase.is_empty() {
            return;
        }
        let meaning = signals.read_phase(path, phase);
        self.is_outright |= meaning == Meaning::Whole;
        let state = state_of(meaning);
        let is_in_word = |c: char| c.is_ascii_alphabetic() || c == '_';
        let is_word =
            phase.len() <= 64 && phase.chars().all(is_in_word) && truth_of(phase).is_none();
        let reason = if is_word { phase } else { plain_reason(state) };
        let verdict = Verdict::new(state, reason, format!("{path} is {phase}")).in_field(path);
        if meaning == Meaning::Broken && self.failure.is_none() {
            self.failure = Some(verdict.clone());
        }
        if meaning == Meaning::Unclear {
            self.doubt.get_or_insert(verdict);
        } else if meaning == Meaning::Unfinished && Words::of(phase).as_phase() == Meaning::Step {
            self.step.get_or_insert(verdict);
        } else {
            self.add(verdict);
        }
    }

    pub(super) fn add_flag(&mut self, path: &str, meaning: Meaning, value: bool) {
        self.is_outright |= value && meaning == Meaning::Whole;
        let state = if value {
            state_of(meaning)
        } else if meaning.is_good() && meaning != Meaning::Live {
            State::Progressing
        } else {
            return;
        };
        let verdict = Verdict::new(state, plain_reason(state), format!("{path} is {value}"));
        self.add(verdict.in_field(path));
    }
}

fn state_of(meaning: Meaning) -> State {
    if meaning.is_good() {
        return State::Ready;
    }
    meaning.trouble().unwrap_or(State::Progressing)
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
