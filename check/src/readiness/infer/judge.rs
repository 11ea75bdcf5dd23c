//! Weighs the evidence in one object.

use serde_json::Value;

use super::conditions::listed;
use super::evidence::{ConditionEvidence, Evidence, compare_count};
use super::fields::{
    self, CURRENT_VERSION, ERROR_LIST, ERROR_TEXTS, FAILURE_TEXTS, GENERATIONS, NESTED_PHASES,
    PHASE_NOUNS, Parts, SHORTFALLS, SWITCHES, Scope, WANTED_VERSIONS,
};
use super::words::Meaning;
use super::{Signals, StatusSchema, setback};
use crate::readiness::contracts::{self, gateway};
use crate::readiness::object::{Conditions, Object, at, integer, items, no_status, text, unlisted};
use crate::readiness::{State, Verdict};

impl Signals {
    pub(in crate::readiness) fn evaluate(
        &self,
        object: Object<'_>,
        controller: Option<&str>,
    ) -> Verdict {
        let listed = listed(object.status);
        let conditions = object.conditions_in(&listed);
        SWITCHES
            .iter()
            .find_map(|path| object.suspended_by(path))
            .or_else(|| GENERATIONS.iter().find_map(|path| object.stale_at(path)))
            .or_else(|| stalled_or_reconciling(conditions))
            .or_else(|| self.weigh(object, conditions, controller))
            .unwrap_or_else(|| self.without_evidence(object, conditions))
    }

    /// At each level an objection outranks success, and a level speaks only if those above it are silent.
    fn weigh(
        &self,
        object: Object<'_>,
        conditions: Conditions<'_>,
        controller: Option<&str>,
    ) -> Option<Verdict> {
        let ConditionEvidence {
            mut whole,
            aspects: listed,
        } = ConditionEvidence::of(conditions, self.condition.as_deref());
        let mut aspects = Evidence {
            success: listed.success,
            ..Evidence::default()
        };
        whole.add_error_texts(object, &FAILURE_TEXTS);
        self.read_fields(object, &mut whole, &mut aspects);
        if conditions.get("Ready").is_none() {
            whole.add_error_texts(object, &ERROR_TEXTS);
            whole.add_error_texts(object, &[ERROR_LIST]);
        }
        if !whole.is_outright {
            self.broken_part(object)
                .into_iter()
                .chain(other_version(object))
                .for_each(|verdict| whole.add(verdict));
        }
        attachment(object, controller)
            .into_iter()
            .chain(listed.objection)
            .for_each(|verdict| whole.add(verdict));
        let awaited = self
            .condition
            .as_deref()
            .filter(|name| conditions.get(name).is_none() && !object.status.is_null());

        let verdict = whole.objection.or(awaited.map(unlisted)).or(whole.success);
        let verdict = verdict
            .or(aspects.objection)
            .or(whole.doubt)
            .or(aspects.success)
            .or(aspects.doubt);
        let verdict = verdict.or(whole.step).or(aspects.step);
        let verdict =
            verdict.or_else(|| conditions.is_empty().then(|| self.read_parts(object))?)?;
        if verdict.is_ready()
            && let Some(failure) = setback::since(conditions, verdict.details.condition.as_deref())
        {
            return Some(failure.verdict(State::Failed));
        }
        Some(with_explanation(verdict, object.status))
    }

    fn read_fields(&self, object: Object<'_>, whole: &mut Evidence, aspects: &mut Evidence) {
        whole.add_phase(self, "status", text(object.status));
        for path in NESTED_PHASES {
            whole.add_phase(self, path, text(at(object.root, path)));
        }
        for path in SHORTFALLS {
            if let Some(count @ 1..) = integer(at(object.root, path)) {
                whole.add(
                    Verdict::progressing("RollingOut", format!("{path} is {count}")).in_field(path),
                );
            }
        }
        for path in &self.columns {
            match at(object.root, path) {
                Value::Bool(value) => whole.add_flag(path, Meaning::Whole, *value),
                value => whole.add_phase(self, path, text(value)),
            }
        }
        let zero = Value::from(0);
        let left_out = self
            .counts
            .iter()
            .filter(|name| object.status.is_object() && object.status[*name].is_null());
        for (name, value) in sorted(object.status)
            .into_iter()
            .chain(left_out.map(|name| (name.as_str(), &zero)))
        {
            let path = format!("status.{name}");
            match value {
                Value::String(phase) => match fields::phase_scope(name) {
                    Some(Scope::Whole) => whole.add_phase(self, &path, phase),
                    Some(Scope::Aspect) => aspects.add_phase(self, &path, phase),
                    None => {}
                },
                Value::Bool(value) => match self.flag(name) {
                    Some((Scope::Whole, meaning)) => whole.add_flag(&path, meaning, *value),
                    Some((Scope::Aspect, meaning)) => aspects.add_flag(&path, meaning, *value),
                    None => {}
                },
                _ => match integer(value)
                    .and_then(|found| compare_count(object, name, found, &fields::count(name)?))
                {
                    Some(reached) if reached.is_ready() => aspects.add(reached),
                    Some(short) => whole.add(short),
                    None => {}
                },
            }
        }
    }

    /// As [`fields::flag`], but `running` proves nothing of work that ends.
    pub(in crate::readiness) fn flag(&self, name: &str) -> Option<(Scope, Meaning)> {
        fields::flag(name).filter(|(_, meaning)| {
            *meaning != Meaning::Live || !self.unfinished.iter().any(|it| it == name)
        })
    }

    /// A failure in the phase of an aspect or a part.
    fn broken_part(&self, object: Object<'_>) -> Option<Verdict> {
        let mut evidence = Evidence::default();
        for (name, value) in sorted(object.status)
            .into_iter()
            .filter(|(name, _)| !fields::is_side_work(name))
        {
            if fields::phase_scope(name).is_some() {
                evidence.add_phase(self, &format!("status.{name}"), text(value));
            }
            for (path, part) in parts_in(name, value) {
                self.read_phases(&path, part, &mut evidence);
            }
        }
        evidence.failure
    }

    fn read_phases(&self, path: &str, part: &Value, evidence: &mut Evidence) {
        for noun in PHASE_NOUNS
            .into_iter()
            .filter(|noun| part[noun].is_string())
        {
            evidence.add_phase(self, &format!("{path}.{noun}"), text(&part[noun]));
        }
    }

    /// The last resort: phases and conditions one level down, of which all must agree.
    fn read_parts(&self, object: Object<'_>) -> Option<Verdict> {
        let mut evidence = Evidence::default();
        for (path, part) in sorted(object.status)
            .into_iter()
            .flat_map(|(name, value)| parts_in(name, value))
        {
            self.read_phases(&path, part, &mut evidence);
            let ConditionEvidence { whole, aspects } =
                ConditionEvidence::of(object.conditions_in(&listed(part)), None);
            for verdict in [
                whole.objection,
                aspects.objection,
                whole.success,
                aspects.success,
            ]
            .into_iter()
            .flatten()
            {
                evidence.add(verdict.about(&path).in_field(&path));
            }
        }
        // One part that is paused or going away does not make the object so.
        let objection = evidence.objection.map(|verdict| match verdict.state {
            State::Failed => verdict,
            _ => Verdict {
                state: State::Progressing,
                ..verdict
            },
        });
        objection
            .or(evidence.doubt)
            .or(evidence.step)
            .or(evidence.success)
    }

    fn without_evidence(&self, object: Object<'_>, conditions: Conditions<'_>) -> Verdict {
        let is_blank = object
            .status
            .as_object()
            .is_none_or(|status| status.is_empty());
        let may_come = |name: &str| name == "conditions" || fields::phase_scope(name).is_some();
        let no_signal = match self.status {
            StatusSchema::Impossible => return contracts::exists(),
            StatusSchema::Telling => false,
            StatusSchema::Silent => conditions.is_empty(),
            // With no schema, a status that holds only bookkeeping may be the first that a controller writes.
            StatusSchema::Unknown => {
                let names = || sorted(object.status).into_iter().map(|(name, _)| name);
                names().any(|name| name != "observedGeneration") && !names().any(may_come)
            }
        };
        if no_signal {
            let message = "nothing in the status tells whether it is ready; add a readiness rule for its kind";
            Verdict {
                no_signal,
                ..Verdict::progressing("NoSignal", message)
            }
        } else if is_blank {
            no_status()
        } else {
            Verdict::progressing("NoEvidence", "nothing in the status reports success yet")
        }
    }
}

/// The parts that may report in a field of the status, with their paths.
fn parts_in<'a>(name: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    // Each part's path repeats the name.
    let Some(parts) = fields::parts(name).filter(|_| name.len() <= 256) else {
        return Vec::new();
    };
    let by_index = items(value)
        .iter()
        .enumerate()
        .map(|(index, item)| (format!("status.{name}[{index}]"), item));
    let entries = if parts == Parts::ByKey {
        sorted(value)
    } else {
        Vec::new()
    };
    let by_key = entries
        .into_iter()
        .map(|(key, part)| (format!("status.{name}.{key}"), part));
    [(format!("status.{name}"), value)]
        .into_iter()
        .chain(by_index)
        .chain(by_key)
        .collect()
}

/// The wanted version may be the less exact, as `16` is beside `v16.2`.
fn other_version(object: Object<'_>) -> Option<Verdict> {
    let current = text(at(object.root, CURRENT_VERSION));
    let differs = |wanted: &&str| !current.is_empty() && !current.contains(*wanted);
    let wanted = WANTED_VERSIONS
        .into_iter()
        .map(|path| text(at(object.root, path)))
        .find(differs)?;
    let message = format!("the version is {current}, and {wanted} wanted");
    Some(Verdict::progressing("RollingOut", message).in_field(CURRENT_VERSION))
}

/// The two conditions that kstatus defines. A controller that is trying again has not failed, whatever else it lists.
fn stalled_or_reconciling(conditions: Conditions<'_>) -> Option<Verdict> {
    let current = |name| {
        conditions
            .if_true(name)
            .filter(|condition| condition.is_fresh())
    };
    if let Some(stalled) = current("Stalled") {
        return Some(stalled.verdict(State::Failed));
    }
    let reconciling = current("Reconciling")?;
    Some(
        conditions
            .if_false("Ready")
            .filter(|ready| ready.is_fresh())
            .unwrap_or(reconciling)
            .verdict(State::Progressing),
    )
}

/// Gateway API's verdict, for a kind that reports in its manner.
fn attachment(object: Object<'_>, controller: Option<&str>) -> Option<Verdict> {
    let reports = |list: &str, reference: &str| {
        items(&object.status[list])
            .iter()
            .any(|entry| entry[reference].is_object())
    };
    if reports("ancestors", "ancestorRef") {
        Some(gateway::policy(object, controller))
    } else {
        reports("parents", "parentRef").then(|| gateway::route(object, controller))
    }
}

/// A phase often has its cause beside it.
fn with_explanation(mut verdict: Verdict, status: &Value) -> Verdict {
    let cause = ["message", "reason"]
        .into_iter()
        .map(|name| text(&status[name]))
        .find(|cause| !cause.is_empty());
    if let Some(cause) = cause.filter(|_| !verdict.is_ready() && verdict.details.field.is_some()) {
        verdict.message = format!("{}: {cause}", verdict.message);
    }
    verdict
}

/// The same verdict is reported whether or not serde_json keeps the order of keys.
pub(super) fn sorted(value: &Value) -> Vec<(&str, &Value)> {
    let mut entries: Vec<_> = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value))
        .collect();
    entries.sort_unstable_by_key(|(key, _)| *key);
    entries
}
