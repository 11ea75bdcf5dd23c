//! Readiness for kinds with no contract, by general rules.
//!
//! The object is always read through the names of its own fields, so a kind gets the same logic with its schema and
//! without. The schema adds what an object cannot show: the author's choice of signal, and what is still to come.

mod conditions;
mod evidence;
pub(super) mod fields;
mod judge;
mod schema;
mod setback;
pub(super) mod words;

use serde::{Deserialize, Serialize};

pub(super) use self::evidence::{PROGRESS_ENDED, PROGRESS_SETTLED, read_phase};
pub(super) use self::schema::{is_open, suggest};
use self::words::{EARLY, Words};
use super::ReadinessSource;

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
    Telling,
}

/// What is known of a kind beyond its objects. The fields' names are part of the stored format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Signals {
    pub(super) status: StatusSchema,
    /// The condition that the author chose to show. It must be listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) condition: Option<String>,
    /// The paths of phases and flags that the author chose to show, and whose names do not give them away.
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
    unclear: Vec<String>,
}

impl Signals {
    pub(super) fn without_schema(kind: &str) -> Self {
        let unfinished = if Words::of(kind).names_finite_work() {
            EARLY
        } else {
            &[]
        };
        Self {
            unfinished: unfinished.iter().map(|word| (*word).to_owned()).collect(),
            ..Self::default()
        }
    }

    pub(super) fn source(&self) -> ReadinessSource {
        match self.status {
            StatusSchema::Unknown | StatusSchema::Telling => ReadinessSource::Inference,
            StatusSchema::Impossible => ReadinessSource::NoStatus,
            StatusSchema::Silent => ReadinessSource::NoSignal,
        }
    }

    pub(super) fn describe(&self) -> String {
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
            StatusSchema::Telling => format!("Inferred from {}.", self.reads.join(", ")),
        };
        text += &match &self.condition {
            Some(name) => format!(" Ready when the {name} condition is True"),
            None => " Ready when something there reports success".to_owned(),
        };
        text += ", and nothing reports a failure, a pause or unfinished work.";
        if !self.unfinished.is_empty() {
            text += &format!(
                " As a phase, {} counts as unfinished.",
                self.unfinished.join(" or ")
            );
        }
        if !self.unclear.is_empty() {
            text += &format!(" These phases prove nothing: {}.", self.unclear.join(", "));
        }
        text
    }
}
