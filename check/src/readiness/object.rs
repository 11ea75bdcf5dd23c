//! Reads the parts of an object that all kinds share. Any JSON is taken: what has the wrong shape counts as absent.

use serde_json::Value;

use super::{State, Verdict};

/// The items of a list.
pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A string, or the empty one.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A whole number, also when a tool has written it as `2.0`.
pub(super) fn integer(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| {
        value
            .as_f64()
            .filter(|number| number.fract() == 0.0)
            .map(|number| number as i64)
    })
}

/// The value at a path such as `status.health.state`.
pub(super) fn at<'a>(root: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(root, |value, key| &value[key])
}

/// Some controllers write the generation as a string, and others a hash of the spec, which may be all digits.
pub(super) const MAX_GENERATION_DIGITS: usize = 6;

fn generation_in(observed: &Value) -> Option<i64> {
    match observed.as_str() {
        Some(digits) => digits
            .parse()
            .ok()
            .filter(|_| digits.len() <= MAX_GENERATION_DIGITS),
        None => integer(observed),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Object<'a> {
    pub(super) root: &'a Value,
    pub(super) metadata: &'a Value,
    pub(super) spec: &'a Value,
    pub(super) status: &'a Value,
    /// Hand-written files have none, and then nothing is stale.
    pub(super) generation: Option<i64>,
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
        }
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

    /// The verdict for a field that names another generation than the object's.
    pub(super) fn stale_at(self, path: &str) -> Option<Verdict> {
        let (observed, generation) = (generation_in(at(self.root, path))?, self.generation?);
        (observed != generation)
            .then(|| not_observed(self.generation, Some(observed)).in_field(path))
    }

    /// As [`Self::stale_at`] for `status.observedGeneration`, which must also be present.
    pub(super) fn unobserved(self) -> Option<Verdict> {
        let observed = generation_in(&self.status["observedGeneration"]);
        (observed != Some(self.generation?))
            .then(|| not_observed(self.generation, observed).in_field("status.observedGeneration"))
    }

    /// The verdict for a boolean switch that is on.
    pub(super) fn suspended_by(self, path: &str) -> Option<Verdict> {
        (at(self.root, path) == true).then(|| {
            Verdict::new(State::Suspended, "Suspended", format!("{path} is true")).in_field(path)
        })
    }
}

fn not_observed(generation: Option<i64>, observed: Option<i64>) -> Verdict {
    let generation = generation.unwrap_or_default();
    let message = match observed.filter(|observed| *observed > 0) {
        Some(observed) => format!("the status is about generation {observed}, not {generation}"),
        None => format!("no controller has reported on generation {generation}"),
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

    pub(super) fn if_true(self, name: &str) -> Option<Condition<'a>> {
        self.get(name).filter(|condition| condition.is_true())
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
        self.observed_generation()
            .zip(self.generation)
            .is_none_or(|(observed, generation)| observed == generation)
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
