//! Weighs the evidence in one object.

use serde_json::Value;

use super::evidence::{ConditionEvidence, Evidence, compare_count};
use super::fields::{self, ERROR_TEXTS, FAILURE_TEXTS, GENERATIONS, PHASE_NOUNS, Parts, SWITCHES, Scope};
use super::words::Meaning;
use super::{Signals, StatusSchema};
use crate::readiness::contracts::{self, gateway};
use crate::readiness::object::{Object, at, integer, items, no_status, text, unlisted};
use crate::readiness::{State, Verdict};

impl Signals {
    pub(in crate::readiness) fn evaluate(&self, object: Object<'_>, controller: Option<&str>) -> Verdict {
        SWITCHES
            .iter()
            .find_map(|path| object.suspended_by(path))
            .or_else(|| GENERATIONS.iter().find_map(|path| object.stale_at(path)))
            .or_else(|| stalled_or_reconciling(object))
            .or_else(|| self.weigh(object, controller))
            .unwrap_or_else(|| self.without_evidence(object))
    }

    /// At each level an objection outranks success, and a level speaks only if those above it are silent.
    fn weigh(&self, object: Object<'_>, controller: Option<&str>) -> Option<Verdict> {
        let conditions = object.conditions();
        let ConditionEvidence { mut whole, aspects: listed } =
            ConditionEvidence::of(conditions, self.condition.as_deref());
        let mut aspects = Evidence { success: listed.success, ..Evidence::default() };
        whole.add_error_texts(object, &FAILURE_TEXTS);
        self.read_fields(object, &mut whole, &mut aspects);
        aspects.add_error_texts(object, &ERROR_TEXTS);
        attachment(object, controller).into_iter().chain(listed.objection).for_each(|verdict| whole.add(verdict));
        let awaited =
            self.condition.as_deref().filter(|name| conditions.get(name).is_none() && !object.status.is_null());

        let verdict = whole.objection.or(awaited.map(unlisted)).or(whole.success);
        let verdict = verdict.or(aspects.objection).or(whole.doubt).or(aspects.success).or(aspects.doubt);
        let verdict = verdict.or(whole.step).or(aspects.step);
        let verdict = verdict.or_else(|| conditions.is_empty().then(|| self.read_parts(object))?)?;
        Some(with_explanation(verdict, object.status))
    }

    fn read_fields(&self, object: Object<'_>, whole: &mut Evidence, aspects: &mut Evidence) {
        whole.add_phase(self, "status", text(object.status));
        for path in &self.columns {
            match at(object.root, path) {
                Value::Bool(value) => whole.add_flag(path, Meaning::Whole, *value),
                value => whole.add_phase(self, path, text(value)),
            }
        }
        let zero = Value::from(0);
        let left_out = self.counts.iter().filter(|name| object.status.is_object() && object.status[*name].is_null());
        for (name, value) in sorted(object.status).into_iter().chain(left_out.map(|name| (name.as_str(), &zero))) {
            let path = format!("status.{name}");
            match value {
                Value::String(phase) => match fields::phase_scope(name) {
                    Some(Scope::Whole) => whole.add_phase(self, &path, phase),
                    Some(Scope::Aspect) => aspects.add_phase(self, &path, phase),
                    None => {}
                },
                Value::Bool(value) => match fields::flag(name) {
                    Some((Scope::Whole, meaning)) => whole.add_flag(&path, meaning, *value),
                    Some((Scope::Aspect, meaning)) => aspects.add_flag(&path, meaning, *value),
                    None => {}
                },
                _ => match integer(value).and_then(|found| compare_count(object, name, found, &fields::count(name)?)) {
                    Some(reached) if reached.is_ready() => aspects.add(reached),
                    Some(short) => whole.add(short),
                    None => {}
                },
            }
        }
    }

    /// The last resort: phases and conditions one level down, of which all must agree.
    fn read_parts(&self, object: Object<'_>) -> Option<Verdict> {
        let mut evidence = Evidence::default();
        let mut read = |path: String, part: &Value| {
            for noun in PHASE_NOUNS.into_iter().filter(|noun| part[noun].is_string()) {
                evidence.add_phase(self, &format!("{path}.{noun}"), text(&part[noun]));
            }
            let ConditionEvidence { whole, aspects } = ConditionEvidence::of(object.conditions_of(part), None);
            for verdict in [whole.objection, aspects.objection, whole.success, aspects.success].into_iter().flatten() {
                evidence.add(verdict.about(&path).in_field(&path));
            }
        };
        for (name, value) in sorted(object.status) {
            // Each part's path repeats the name.
            let Some(parts) = fields::parts(name).filter(|_| name.len() <= 256) else { continue };
            read(format!("status.{name}"), value);
            for (index, item) in items(value).iter().enumerate() {
                read(format!("status.{name}[{index}]"), item);
            }
            for (key, part) in sorted(value).into_iter().filter(|_| parts == Parts::ByKey) {
                read(format!("status.{name}.{key}"), part);
            }
        }
        // One part that is paused or going away does not make the object so.
        let objection = evidence.objection.map(|verdict| match verdict.state {
            State::Failed => verdict,
            _ => Verdict { state: State::Progressing, ..verdict },
        });
        objection.or(evidence.doubt).or(evidence.step).or(evidence.success)
    }

    fn without_evidence(&self, object: Object<'_>) -> Verdict {
        let is_blank = object.status.as_object().is_none_or(|status| status.is_empty());
        let may_come = |name: &str| name == "conditions" || fields::phase_scope(name).is_some();
        let no_signal = match self.status {
            StatusSchema::Impossible => return contracts::exists(),
            StatusSchema::Telling => false,
            StatusSchema::Silent => object.conditions().is_empty(),
            // With no schema, a status that holds only bookkeeping may be the first that a controller writes.
            StatusSchema::Unknown => {
                let names = || sorted(object.status).into_iter().map(|(name, _)| name);
                names().any(|name| name != "observedGeneration") && !names().any(may_come)
            }
        };
        if no_signal {
            let message = "nothing in the status tells whether it is ready; add a readiness rule for its kind";
            Verdict { no_signal, ..Verdict::progressing("NoSignal", message) }
        } else if is_blank {
            no_status()
        } else {
            Verdict::progressing("NoEvidence", "nothing in the status reports success yet")
        }
    }
}

/// The two conditions that kstatus defines. A controller that is trying again has not failed, whatever else it lists.
fn stalled_or_reconciling(object: Object<'_>) -> Option<Verdict> {
    let conditions = object.conditions();
    let current = |name| conditions.if_true(name).filter(|condition| condition.is_fresh());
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
    let reports =
        |list: &str, reference: &str| items(&object.status[list]).iter().any(|entry| entry[reference].is_object());
    if reports("ancestors", "ancestorRef") {
        Some(gateway::policy(object, controller))
    } else {
        reports("parents", "parentRef").then(|| gateway::route(object, controller))
    }
}

/// A phase often has its cause beside it.
fn with_explanation(mut verdict: Verdict, status: &Value) -> Verdict {
    let cause = ["message", "reason"].into_iter().map(|name| text(&status[name])).find(|cause| !cause.is_empty());
    if let Some(cause) = cause.filter(|_| !verdict.is_ready() && verdict.details.field.is_some()) {
        verdict.message = format!("{}: {cause}", verdict.message);
    }
    verdict
}

/// The same verdict is reported whether or not serde_json keeps the order of keys.
fn sorted(value: &Value) -> Vec<(&str, &Value)> {
    let mut entries: Vec<_> =
        value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value)).collect();
    entries.sort_unstable_by_key(|(key, _)| *key);
    entries
}
