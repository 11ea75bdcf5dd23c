//! Reads the parts of an object that all kinds share. Any JSON is taken: what has the wrong shape
//! counts as absent.

use crdsmith_schema_model::json::{entries, items, text};
use crdsmith_schema_model::{Additional, Schema};
use serde_json::Value;

use super::verdict::{State, Verdict};

/// A whole number, also when a tool has written it as `2.0`.
pub(super) fn integer(value: &Value) -> Option<i64> {
    let whole = value.as_f64().filter(|number| number.fract() == 0.0);
    value.as_i64().or(whole.map(|number| number as i64))
}

/// The entries of a mapping by key, so that a verdict does not depend on whether serde_json keeps
/// their order.
pub(super) fn sorted(value: &Value) -> Vec<(&str, &Value)> {
    let mut all: Vec<_> = entries(value).map(|(key, value)| (&**key, value)).collect();
    all.sort_unstable_by_key(|(key, _)| *key);
    all
}

/// Whether a mapping may hold fields that its schema does not list.
pub(super) fn is_open(schema: &Schema) -> bool {
    let others = &schema.additional_properties;
    schema.preserve_unknown_fields || !matches!(others, None | Some(Additional::Allowed(false)))
}

/// The value at a path such as `status.health.state`.
pub(super) fn at<'a>(root: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(root, |value, key| &value[key])
}

/// Some controllers write the generation as a string, and others a hash of the spec, which may be
/// all digits.
pub(super) const MAX_GENERATION_DIGITS: usize = 6;

pub(super) fn generation_in(observed: &Value) -> Option<i64> {
    match observed.as_str() {
        Some(digits) if digits.len() <= MAX_GENERATION_DIGITS => digits.parse().ok(),
        _ => integer(observed),
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Object<'a> {
    pub(super) root: &'a Value,
    pub(super) metadata: &'a Value,
    pub(super) spec: &'a Value,
    pub(super) status: &'a Value,
    /// Hand-written files have none, and then nothing is stale.
    pub(super) generation: Option<i64>,
    /// The only controller whose entries in the status count.
    pub(super) controller: Option<&'a str>,
}

impl<'a> Object<'a> {
    pub(super) fn new(root: &'a Value) -> Self {
        let metadata = &root["metadata"];
        // Dropping one that a tool has put in quotes would turn off every check for staleness.
        let generation =
            integer(&metadata["generation"]).or_else(|| text(&metadata["generation"]).parse().ok());
        Self {
            root,
            metadata,
            spec: &root["spec"],
            status: &root["status"],
            generation,
            controller: None,
        }
    }

    pub(super) fn condition(self, value: &'a Value) -> Condition<'a> {
        let generation = self.generation;
        Condition { value, generation }
    }

    pub(super) fn conditions(self) -> Conditions<'a> {
        self.conditions_of(self.status)
    }

    /// The conditions of a part of the status, such as one listener.
    pub(super) fn conditions_of(self, holder: &'a Value) -> Conditions<'a> {
        self.conditions_in(&holder["conditions"])
    }

    pub(super) fn conditions_in(self, list: &'a Value) -> Conditions<'a> {
        Conditions {
            list: items(list),
            generation: self.generation,
        }
    }

    /// Whether the value names another generation than the object's.
    pub(super) fn is_stale(self, observed: &Value) -> bool {
        differ(generation_in(observed), self.generation)
    }

    /// The verdict if the field names another generation than the object's.
    pub(super) fn stale_at(self, path: &str) -> Option<Verdict> {
        let observed = generation_in(at(self.root, path));
        differ(observed, self.generation)
            .then(|| not_observed(self.generation, observed).in_field(path))
    }

    /// The verdict for a `status.observedGeneration` that is stale or missing.
    pub(super) fn unobserved(self) -> Verdict {
        let observed = generation_in(&self.status["observedGeneration"]);
        not_observed(self.generation, observed).in_field("status.observedGeneration")
    }

    /// The verdict if a boolean switch is on.
    pub(super) fn suspended_by(self, path: &str) -> Option<Verdict> {
        if at(self.root, path) != true {
            return None;
        }
        Some(Verdict::new(State::Suspended, "Suspended", format!("{path} is true")).in_field(path))
    }

    /// A verdict that names `status.phase`.
    pub(super) fn phase_verdict(self, state: State) -> Verdict {
        let phase = text(&self.status["phase"]);
        if phase.is_empty() {
            return no_status();
        }
        Verdict::new(state, phase, format!("status.phase is {phase}")).in_field("status.phase")
    }
}

fn differ(observed: Option<i64>, generation: Option<i64>) -> bool {
    observed.is_some() && generation.is_some() && observed != generation
}

fn not_observed(generation: Option<i64>, observed: Option<i64>) -> Verdict {
    let generation = generation.unwrap_or_default();
    let message = match observed {
        Some(older @ 1..) => format!("the status is about generation {older}, not {generation}"),
        _ => format!("no controller has reported on generation {generation}"),
    };
    let mut verdict = Verdict::progressing("GenerationNotObserved", message);
    verdict.details.observed_generation = observed;
    verdict
}

pub(super) fn no_status() -> Verdict {
    Verdict::progressing("NoStatus", "no controller has written a status")
}

#[derive(Clone, Copy)]
pub(super) struct Conditions<'a> {
    list: &'a [Value],
    generation: Option<i64>,
}

impl<'a> Conditions<'a> {
    pub(super) fn iter(self) -> impl Iterator<Item = Condition<'a>> {
        self.list.iter().map(move |value| Condition {
            value,
            generation: self.generation,
        })
    }

    pub(super) fn is_empty(self) -> bool {
        self.list.is_empty()
    }

    pub(super) fn get(self, name: &str) -> Option<Condition<'a>> {
        self.iter().find(|condition| condition.name() == name)
    }

    /// The condition, unless it is stale.
    pub(super) fn fresh(self, name: &str) -> Option<Condition<'a>> {
        self.get(name).filter(|condition| condition.is_fresh())
    }

    pub(super) fn if_false(self, name: &str) -> Option<Condition<'a>> {
        self.get(name).filter(|condition| condition.is_false())
    }

    /// Ready if the condition is fresh and True, and otherwise progressing.
    pub(super) fn require(self, name: &str) -> Verdict {
        match self.get(name) {
            Some(condition) if !condition.is_fresh() => condition.stale(),
            Some(condition) if condition.is_true() => condition.verdict(State::Ready),
            Some(condition) => condition.verdict(State::Progressing),
            None => unlisted(name),
        }
    }
}

pub(super) fn unlisted(name: &str) -> Verdict {
    let mut verdict =
        Verdict::progressing("Pending", format!("the {name} condition is not listed yet"));
    verdict.details.condition = Some(name.to_owned());
    verdict
}

#[derive(Clone, Copy)]
pub(super) struct Condition<'a> {
    pub(super) value: &'a Value,
    generation: Option<i64>,
}

impl<'a> Condition<'a> {
    /// Its `type`.
    pub(super) fn name(self) -> &'a str {
        text(&self.value["type"])
    }

    pub(super) fn reason(self) -> &'a str {
        text(&self.value["reason"])
    }

    pub(super) fn is_true(self) -> bool {
        self.value["status"] == "True"
    }

    pub(super) fn is_false(self) -> bool {
        self.value["status"] == "False"
    }

    pub(super) fn observed_generation(self) -> Option<i64> {
        generation_in(&self.value["observedGeneration"])
    }

    pub(super) fn is_fresh(self) -> bool {
        !differ(self.observed_generation(), self.generation)
    }

    pub(super) fn stale(self) -> Verdict {
        let mut verdict = not_observed(self.generation, self.observed_generation());
        verdict.details.condition = Some(self.name().to_owned());
        verdict
    }

    /// A verdict in this condition's words.
    pub(super) fn verdict(self, state: State) -> Verdict {
        let name = self.name();
        let reason = match self.reason() {
            "" if self.is_false() => format!("Not{name}"),
            "" => name.to_owned(),
            reason => reason.to_owned(),
        };
        let message = match (text(&self.value["message"]), &self.value["status"]) {
            ("", Value::String(status)) => format!("{name} is {status}"),
            ("", Value::Bool(status)) => format!("{name} is {status}"),
            ("", _) => format!("{name} is listed"),
            (message, _) => message.to_owned(),
        };
        let mut verdict = Verdict::new(state, reason, message);
        verdict.details.condition = Some(name.to_owned());
        verdict.details.observed_generation = self.observed_generation();
        verdict
    }
}
