//! The flags, counts and phases directly under `status`.

use crdsmith_cel_writer::Source;
use crdsmith_schema_model::Type;

use super::words::{any_of, each, trouble};
use super::{Phase, Signs, status_map};
use crate::readiness::as_cel::{FALSE, Field, TRUE, Term, integer, list};
use crate::readiness::infer::Signals;
use crate::readiness::infer::fields::{self, *};
use crate::readiness::infer::words::{BUSY, DONE, Meaning, WHOLE};

/// What is read of a status whose fields no schema lists.
#[rustfmt::skip]
const USUAL_FIELDS: [&str; 15] = [
    "phase", "state", "status", "health", "currentState", "currentStatus", "ready", "healthy", "readyReplicas",
    "availableReplicas", "updatedReplicas", "updatedReadyReplicas", "readyInstances", "availableNodes", "running",
];

/// The fields directly under `status`, by the role that their names give them.
pub(super) struct StatusFields<'a> {
    pub(super) whole: Signs,
    pub(super) aspects: Signs,
    pub(super) whole_phases: Vec<Phase<'a>>,
    pub(super) aspect_phases: Vec<Phase<'a>>,
}

impl<'a> StatusFields<'a> {
    pub(super) fn of(signals: &Signals, object: &Field<'a>) -> Self {
        let mut found = Self {
            whole: Signs::NONE,
            aspects: Signs::NONE,
            whole_phases: Vec::new(),
            aspect_phases: Vec::new(),
        };
        let status = object.at("status");
        if status.declared().is_some() && status.may_be(Type::String) {
            found.whole_phases.push(("status".into(), status.clone()));
        }
        let mut names = status.property_names();
        if status.is_open() {
            let recorded = signals.reads.iter();
            let recorded = recorded.filter_map(|path| path.strip_prefix("status."));
            names.extend(recorded.filter(|name| !name.contains('.')));
            names.extend(USUAL_FIELDS);
            names.sort_unstable();
            names.dedup();
            found.refuse_other_signals(&status, &names);
        }
        for &path in NESTED_PHASES {
            let field = object.at(path);
            // With no schema, `health` is read as a string, and anything else there is waited for.
            if field.may_be(Type::String) && status.at("health").declared().is_some() {
                found.whole_phases.push((path.to_owned(), field));
            }
        }
        for path in &signals.columns {
            let field = object.at(path);
            if field.declared().is_some() && field.may_be(Type::Boolean) {
                found.whole.add(flag(&field, Meaning::Whole));
            } else {
                found.whole_phases.push((path.clone(), field));
            }
        }
        for name in names {
            found.add_field(signals, object, name);
        }
        found
    }

    fn add_field(&mut self, signals: &Signals, object: &Field<'a>, name: &str) {
        let field = object.at("status").property(name);
        let is_declared = field.declared().is_some();
        if !is_declared && name == "ready" {
            return self.whole.add(flag_or_count(object, &field, name));
        }
        if field.may_be(Type::Integer)
            && (is_declared || !fields::is_answer(name))
            && let Some(count) = fields::count(name)
        {
            let is_zero_if_left_out = signals.counts.iter().any(|known| known == name);
            let is_known = if is_zero_if_left_out {
                object.at("status").is_set()
            } else {
                field.is_set()
            };
            let signs = compare_count(object, &field, &count, is_known);
            self.whole.require(signs.clear);
            self.aspects.accept(signs.success);
            // With no type to tell them apart, a name may have both roles.
            if is_declared {
                return;
            }
        }
        if field.may_be(Type::Boolean)
            && (is_declared || !PHASE_NOUNS.contains(&name))
            && let Some((scope, meaning)) = signals.flag(name)
        {
            match scope {
                Scope::Whole => self.whole.add(flag(&field, meaning)),
                Scope::Aspect => self.aspects.add(flag(&field, meaning)),
            }
        } else if field.may_be(Type::String) {
            let phase = (format!("status.{name}"), field);
            match fields::phase_scope(name) {
                Some(Scope::Whole) => self.whole_phases.push(phase),
                Some(Scope::Aspect) => self.aspect_phases.push(phase),
                None => {}
            }
        }
    }

    /// An expression cannot work out the role of a field that it has never heard of, so it waits if
    /// one may have any.
    fn refuse_other_signals(&mut self, status: &Field<'_>, known: &[&str]) {
        let (map, key, name) = (status_map(status), status.local("key"), status.local("w"));
        let none = |may_object: Term| {
            let is_known = Term::compare(&key, "in", &list(known));
            (is_known | each(std::slice::from_ref(&key), &name, !may_object)).for_all(&key, &map)
        };
        let value = map.index(&key);
        let is = |flag: bool| Term::compare(&value, "==", &Source::literal(&flag.into()));
        let may_deny = is(false) | Term::has_type_of(&value, "\"\"");
        let is_number = Term::has_type_of(&value, "0") | Term::has_type_of(&value, "0.0");

        let subject = any_of(&[PHASE_NOUNS, OTHER_PHASE_NAMES, WHOLE, DONE]);
        let overall = any_of(&[OVERALL, &["is"]]);
        let whole = Term::matches(&name, &format!("^({overall} )*{subject}( to use)?$"));
        let alarm = Term::matches(&name, &format!("^({}|{})$", trouble(), any_of(&[BUSY])));
        let count = Term::matches(&name, r"^(ready|available|updated|up to date|number)\b");
        let may_object = (may_deny.clone() & whole) | (is(true) & alarm) | (is_number & count);
        self.whole.require(none(may_object));
        let aspect = Term::matches(&name, &format!(r"\b{subject}$"));
        self.aspects.require(none(may_deny & aspect));
    }
}

fn flag(field: &Field<'_>, meaning: Meaning) -> Signs {
    let wanted = field.is_flag(meaning.is_good());
    Signs {
        clear: Term::Constant(meaning == Meaning::Live) | !field.is_set() | wanted.clone(),
        success: Term::Constant(meaning.is_good()) & wanted,
    }
}

/// With no type to go by, `ready` is as often a count as a flag. As a count it is only kept from
/// objecting.
fn flag_or_count(object: &Field<'_>, field: &Field<'_>, name: &str) -> Signs {
    let mut signs = flag(field, Meaning::Whole);
    if let Some(count) = fields::count(name) {
        let reached = compare_count(object, field, &count, field.is_set()).clear;
        signs.clear = signs.clear | (Term::has_type_of(&field.count(), "0") & reached);
    }
    signs
}

fn compare_count(object: &Field<'_>, found: &Field<'_>, count: &Count, is_known: Term) -> Signs {
    let (mut reached, mut meaningful) = (TRUE, FALSE);
    for path in &count.wanted {
        let wanted = object.at(path);
        if wanted.may_be(Type::Integer) {
            let least = integer(if path.starts_with("spec.") { 0 } else { 1 });
            let given = wanted.or(Type::Integer, integer(-1));
            reached = reached & Term::compare(&found.count(), ">=", &wanted.count());
            meaningful = meaningful | Term::compare(&given, ">=", &least);
        }
    }
    Signs {
        clear: !is_known.clone() | reached,
        success: Term::Constant(count.proves) & is_known & meaningful,
    }
}
