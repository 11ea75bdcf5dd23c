//! Weighs the evidence in one object.

use crdsmith_schema_model::json::{items, text};
use serde_json::Value;

use super::conditions::{ConditionEvidence, stalled_or_reconciling};
use super::dialects::listed;
use super::evidence::Evidence;
use super::fields::{self, *};
use super::words::Meaning;
use super::{Signals, StatusSchema, setback};
use crate::readiness::contracts::gateway;
use crate::readiness::object::{Conditions, Object, at, integer, no_status, sorted, unlisted};
use crate::readiness::verdict::{State, Verdict};

impl Signals {
    pub(crate) fn evaluate(&self, object: Object<'_>) -> Verdict {
        let listed = listed(object.status);
        let conditions = object.conditions_in(&listed);
        let suspended = SWITCHES.iter().find_map(|path| object.suspended_by(path));
        suspended
            .or_else(|| GENERATIONS.iter().find_map(|path| object.stale_at(path)))
            .or_else(|| stalled_or_reconciling(conditions))
            .or_else(|| self.weigh(object, conditions))
            .unwrap_or_else(|| self.without_evidence(object, conditions))
    }

    /// At each level an objection outranks success, and a level speaks only if those above it are
    /// silent.
    fn weigh(&self, object: Object<'_>, conditions: Conditions<'_>) -> Option<Verdict> {
        let listed = ConditionEvidence::of(conditions, self.condition.as_deref());
        let (mut whole, mut aspects) = (listed.whole, Evidence::default());
        aspects.add_any(listed.aspects.success);
        whole.add_any(error_text(object, FAILURE_TEXTS));
        self.read_fields(object, &mut whole, &mut aspects);
        if conditions.get("Ready").is_none() {
            whole.add_any(error_text(object, ERROR_TEXTS).or_else(|| listed_error(object)));
        }
        if !whole.is_outright {
            whole.add_any(self.broken_part(object));
            whole.add_any(other_version(object));
        }
        whole.add_any(attachment(object));
        whole.add_any(listed.aspects.objection);
        if let Some(name) = &self.condition
            && conditions.get(name).is_none()
            && !object.status.is_null()
        {
            whole.add(unlisted(name));
        }

        let by_rank = [
            whole.objection,
            whole.success,
            aspects.objection,
            whole.doubt,
            aspects.success,
            aspects.doubt,
            whole.step,
            aspects.step,
        ];
        let verdict = match by_rank.into_iter().flatten().next() {
            Some(verdict) => verdict,
            None if conditions.is_empty() => self.read_parts(object)?,
            None => return None,
        };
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
        for &path in SHORTFALLS {
            if let Some(count @ 1..) = integer(at(object.root, path)) {
                let message = format!("{path} is {count}");
                whole.add(Verdict::progressing("RollingOut", message).in_field(path));
            }
        }
        for path in &self.columns {
            match at(object.root, path) {
                Value::Bool(value) => whole.add_flag(path, Meaning::Whole, *value),
                value => whole.add_phase(self, path, text(value)),
            }
        }
        let zero = Value::from(0);
        let mut all = sorted(object.status);
        for name in &self.counts {
            if object.status.is_object() && object.status[name].is_null() {
                all.push((name, &zero));
            }
        }
        for (name, value) in all {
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
                _ => match compare_count(object, name, value) {
                    Some(reached) if reached.is_ready() => aspects.add(reached),
                    shortfall => whole.add_any(shortfall),
                },
            }
        }
    }

    /// A failure in the phase of an aspect or a part.
    fn broken_part(&self, object: Object<'_>) -> Option<Verdict> {
        let mut evidence = Evidence::default();
        for (name, value) in sorted(object.status) {
            if fields::is_side_work(name) {
                continue;
            }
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
        for noun in PHASE_NOUNS {
            if let Some(phase) = part[noun].as_str() {
                evidence.add_phase(self, &format!("{path}.{noun}"), phase);
            }
        }
    }

    /// The last resort: phases and conditions one level down, of which all must agree.
    fn read_parts(&self, object: Object<'_>) -> Option<Verdict> {
        let mut evidence = Evidence::default();
        for (name, value) in sorted(object.status) {
            for (path, part) in parts_in(name, value) {
                self.read_phases(&path, part, &mut evidence);
                let found = ConditionEvidence::of(object.conditions_in(&listed(part)), None);
                let placed = |verdict: Verdict| verdict.about(&path).in_field(&path);
                for level in [found.whole, found.aspects] {
                    evidence.add_any(level.objection.map(placed));
                    evidence.add_any(level.success.map(placed));
                }
            }
        }
        let Some(mut objection) = evidence.objection else {
            return evidence.doubt.or(evidence.step).or(evidence.success);
        };
        // One part that is paused or going away does not make the object so.
        if objection.state != State::Failed {
            objection.state = State::Progressing;
        }
        Some(objection)
    }

    fn without_evidence(&self, object: Object<'_>, conditions: Conditions<'_>) -> Verdict {
        let names: Vec<&str> = sorted(object.status)
            .iter()
            .map(|(name, _)| *name)
            .collect();
        let may_tell = |name: &&str| *name == "conditions" || fields::phase_scope(name).is_some();
        let no_signal = match self.status {
            StatusSchema::Impossible => return Verdict::exists(),
            StatusSchema::HasSignals => false,
            StatusSchema::Silent => conditions.is_empty(),
            // With no schema, a status that holds only bookkeeping may be the first that a
            // controller writes.
            StatusSchema::Unknown => {
                !matches!(*names, [] | ["observedGeneration"]) && !names.iter().any(may_tell)
            }
        };
        if no_signal {
            let message = "nothing in the status tells whether it is ready; add a readiness rule for its kind";
            let mut verdict = Verdict::progressing("NoSignal", message);
            verdict.no_signal = true;
            verdict
        } else if names.is_empty() {
            no_status()
        } else {
            Verdict::progressing("NoEvidence", "nothing in the status reports success yet")
        }
    }
}

fn error_text(object: Object<'_>, paths: &[&str]) -> Option<Verdict> {
    let error = |path: &str| text(at(object.root, path));
    let path = *paths.iter().find(|path| !error(path).is_empty())?;
    Some(Verdict::failed("Failed", error(path)).in_field(path))
}

fn listed_error(object: Object<'_>) -> Option<Verdict> {
    let first = items(at(object.root, ERROR_LIST)).first()?;
    let message = match first.as_str().unwrap_or(text(&first["message"])) {
        "" => "an error is listed",
        message => message,
    };
    Some(Verdict::failed("Failed", message).in_field(ERROR_LIST))
}

/// A count's verdict, if there is a wanted count to compare it with.
fn compare_count(object: Object<'_>, name: &str, value: &Value) -> Option<Verdict> {
    let (found, count) = (integer(value)?, fields::count(name)?);
    let paths = count.wanted.iter().rev();
    let known = paths.filter_map(|path| Some((path, integer(at(object.root, path))?)));
    let (source, wanted) = known.max_by_key(|(_, wanted)| *wanted)?;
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

/// The parts that may report in a field of the status, with their paths.
fn parts_in<'a>(name: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    let place = fields::parts(name);
    // Each part's path repeats the name.
    if place.is_none() || name.len() > 256 {
        return Vec::new();
    }
    let mut parts = vec![(format!("status.{name}"), value)];
    for (index, item) in items(value).iter().enumerate() {
        parts.push((format!("status.{name}[{index}]"), item));
    }
    if place == Some(Parts::ByKey) {
        for (key, part) in sorted(value) {
            parts.push((format!("status.{name}.{key}"), part));
        }
    }
    parts
}

/// The wanted version may be the less exact, as `16` is beside `v16.2`.
fn other_version(object: Object<'_>) -> Option<Verdict> {
    let version = |path: &&str| text(at(object.root, path));
    let current = version(&CURRENT_VERSION);
    let differs = |wanted: &&str| !current.is_empty() && !current.contains(*wanted);
    let wanted = WANTED_VERSIONS.iter().map(version).find(differs)?;
    let message = format!("the version is {current}, and {wanted} wanted");
    Some(Verdict::progressing("RollingOut", message).in_field(CURRENT_VERSION))
}

/// Gateway API's verdict, for a kind that reports in its manner.
fn attachment(object: Object<'_>) -> Option<Verdict> {
    let reports = |list: &str, reference: &str| {
        let mut entries = items(&object.status[list]).iter();
        entries.any(|entry| entry[reference].is_object())
    };
    if reports("ancestors", "ancestorRef") {
        return Some(gateway::policy(object));
    }
    reports("parents", "parentRef").then(|| gateway::route(object))
}

/// A phase often has its cause beside it.
fn with_explanation(mut verdict: Verdict, status: &Value) -> Verdict {
    let cause = match text(&status["message"]) {
        "" => text(&status["reason"]),
        message => message,
    };
    if !cause.is_empty() && !verdict.is_ready() && verdict.details.field.is_some() {
        verdict.message = format!("{}: {cause}", verdict.message);
    }
    verdict
}
