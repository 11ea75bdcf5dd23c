//! What inference knows of a kind, and how that changes the meaning of a word.

use serde::{Deserialize, Serialize};

use super::fields::{self, Scope};
use super::words::{EARLY, Meaning, Words, truth_of};
use crate::readiness::verdict::ReadinessSource;

/// What the schema says of the status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum StatusSchema {
    /// There is no schema, or it leaves the fields of a status subresource open.
    #[default]
    Unknown,
    /// There can be none.
    Impossible,
    /// Nothing in it tells of readiness.
    Silent,
    #[serde(rename = "telling")]
    HasSignals,
}

/// What is known of a kind beyond its objects. The fields' names are part of the stored format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Signals {
    pub(super) status: StatusSchema,
    /// The condition that the author chose to show. It must be listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) condition: Option<String>,
    /// The paths of phases and flags that the author chose to show, and whose names do not give
    /// them away.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) columns: Vec<String>,
    /// Words that mean success elsewhere, and here only a step towards it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) unfinished: Vec<String>,
    /// Fields of the status that count ready pods, and are left out while they are 0.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) counts: Vec<String>,
    /// The paths of all signals in the schema.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) reads: Vec<String>,
    /// The values of a phase's enum that no rule knows, for the description.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) unclear: Vec<String>,
}

impl Signals {
    pub(crate) fn without_schema(kind: &str) -> Self {
        let mut signals = Self::default();
        if Words::of(kind).names_finite_work() {
            signals.unfinished = EARLY.iter().map(|&word| word.to_owned()).collect();
        }
        signals
    }

    fn is_unfinished(&self, word: &str) -> bool {
        self.unfinished.iter().any(|known| known == word)
    }

    pub(super) fn read_phase(&self, path: &str, phase: &str) -> Meaning {
        if fields::may_say_yes(path)
            && let Some(holds) = truth_of(phase).or_else(|| is_full(phase))
        {
            return if holds {
                Meaning::Whole
            } else {
                Meaning::Unfinished
            };
        }
        let words = Words::of(phase);
        match words.as_phase() {
            good if good.is_good() && self.is_unfinished(words.last()) => Meaning::Unfinished,
            meaning => meaning,
        }
    }

    /// As [`fields::flag`], but `running` proves nothing of work that ends.
    pub(super) fn flag(&self, name: &str) -> Option<(Scope, Meaning)> {
        match fields::flag(name) {
            Some((_, Meaning::Live)) if self.is_unfinished(name) => None,
            role => role,
        }
    }

    pub(crate) fn source(&self) -> ReadinessSource {
        match self.status {
            StatusSchema::Unknown | StatusSchema::HasSignals => ReadinessSource::Inference,
            StatusSchema::Impossible => ReadinessSource::NoStatus,
            StatusSchema::Silent => ReadinessSource::NoSignal,
        }
    }

    pub(crate) fn describe(&self) -> String {
        let mut text = match self.status {
            StatusSchema::Impossible => {
                return "Ready once it exists, since the kind cannot hold a status.".into();
            }
            StatusSchema::Unknown => {
                let text = "Inferred from the object alone: its generation, conditions, phase, flags and counts.";
                return match &self.condition {
                    Some(name) => format!("{text} The {name} condition must be True."),
                    None => text.into(),
                };
            }
            StatusSchema::Silent => {
                return "The schema gives no signal of readiness. Unless its status shows one all the same, an object \
                        stays progressing and its verdict is marked as having no signal."
                    .into();
            }
            StatusSchema::HasSignals => format!("Inferred from {}.", self.reads.join(", ")),
        };
        text += &match &self.condition {
            Some(name) => format!(" Ready when the {name} condition is True"),
            None => " Ready when something there reports success".to_owned(),
        };
        text += ", and nothing reports a failure, a pause or unfinished work.";
        if !self.unfinished.is_empty() {
            let words = self.unfinished.join(" or ");
            text += &format!(" As a phase, {words} counts as unfinished.");
        }
        if !self.unclear.is_empty() {
            text += &format!(" These phases prove nothing: {}.", self.unclear.join(", "));
        }
        text
    }
}

/// Whether a count such as `3/3` is complete.
fn is_full(text: &str) -> Option<bool> {
    let (ready, all) = text.split_once('/')?;
    let (ready, all): (u64, u64) = (ready.parse().ok()?, all.parse().ok()?);
    Some(ready >= all && all > 0)
}
