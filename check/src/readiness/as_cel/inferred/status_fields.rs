//! The flags, counts and phases directly under `status`.

use crdsmith_schema::Type;

use super::{Phase, Signs, trouble};
use crate::readiness::as_cel::Field;
use crate::readiness::as_cel::term::{FALSE, TRUE, Term, list};
use crate::readiness::as_cel::words::{any_of, each, matches};
use crate::readiness::infer::Signals;
use crate::readiness::infer::fields::{
    self, Count, NESTED_PHASES, OTHER_PHASE_NAMES, OVERALL, PHASE_NOUNS, Scope,
};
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
            found
                .whole_phases
                .push(("status".to_owned(), status.clone()));
        }
        let declared = status
            .declared()
            .into_iter()
            .flat_map(|schema| schema.properties.keys().map(String::as_str));
        let mut names: Vec<&str> = declared.collect();
        if status.is_open() {
            let recorded = signals
                .reads
                .iter()
                .filter_map(|path| path.strip_prefix("status."));
            names.extend(
                recorded
                    .filter(|name| !name.contains('.'))
                    .chain(USUAL_FIELDS),
            );
            names.sort_unstable();
            names.dedup();
            found.refuse_other_signals(&status, &names);
        }
        // With no schema, `health` is read as a string, and anything else there is waited for.
        let nested = NESTED_PHASES.map(|path| (path.to_owned(), object.at(path)));
        found
            .whole_phases
            .extend(nested.into_iter().filter(|(_, field)| {
                field.may_be(Type::String) && status.at("health").declared().is_some()
            }));
        for path in &signals.columns {
            let field = object.at(path);
            match field.declared().is_some() && field.may_be(Type::Boolean) {
                true => found.add(Scope::Whole, flag(&field, Meaning::Whole)),
                false => found.whole_phases.push((path.clone(), field)),
            }
        }
        for name in names {
            found.add_field(signals, object, name);
        }
        found
    }

    fn add(&mut self, scope: Scope, signs: Signs) {
        let own = if scope == Scope::Whole {
            &mut self.whole
        } else {
            &mut self.aspects
        };
        *own = std::mem::replace(own, Signs::NONE).and(signs);
    }

    fn add_field(&mut self, signals: &Signals, object: &Field<'a>, name: &str) {
        let field = object.at("status").property(name);
        let is_number =
            field.may_be(Type::Integer) && (field.declared().is_some() || !fields::is_answer(name));
        if field.declared().is_none() && name == "ready" {
            return self.add(Scope::Whole, flag_or_count(object, &field, name));
        }
        if let Some(count) = fields::count(name).filter(|_| is_number) {
            let signs = compare_count(
                object,
                &field,
                &count,
                signals.counts.iter().any(|left_out| left_out == name),
            );
            self.add(
                Scope::Whole,
                Signs {
                    clear: signs.clear,
                    success: FALSE,
                },
            );
            self.add(
                Scope::Aspect,
                Signs {
                    clear: TRUE,
                    success: signs.success,
                },
            );
            // With no type to tell them apart, a name may have both roles.
            if field.declared().is_some() {
                return;
            }
        }
        let is_flag = field.may_be(Type::Boolean)
            && (field.declared().is_some() || !PHASE_NOUNS.contains(&name));
        match (
            signals.flag(name).filter(|_| is_flag),
            fields::phase_scope(name),
        ) {
            (Some((scope, meaning)), _) => self.add(scope, flag(&field, meaning)),
            (None, Some(scope)) if field.may_be(Type::String) => {
                let phases = if scope == Scope::Whole {
                    &mut self.whole_phases
                } else {
                    &mut self.aspect_phases
                };
                phases.push((format!("status.{name}"), field));
            }
            _ => {}
        }
    }

    /// An expression cannot work out the role of a field that it has never heard of, so it waits if one may have any.
    fn refuse_other_signals(&mut self, status: &Field<'_>, known: &[&str]) {
        let (key, name) = (status.local("key"), status.local("w"));
        let map = format!("dyn({}).?status.orValue({{}})", status.object);
        let is = |value: &str| Term::comparison(format!("{map}[{key}] == {value}"));
        let is_like =
            |value: &str| Term::comparison(format!("type({map}[{key}]) == type({value})"));
        let none = |may_object: Term| {
            let is_known = Term::comparison(format!("{key} in {}", list(known.iter().copied())));
            let test = is_known | each(std::slice::from_ref(&key), &name, !may_object);
            Signs {
                clear: Term::operand(format!("{map}.all({key}, {test})")),
                success: FALSE,
            }
        };
        let subject = any_of(&[&PHASE_NOUNS, &OTHER_PHASE_NAMES, WHOLE, DONE]);
        let may_deny = is("false") | is_like("\"\"");
        let whole = matches(
            &name,
            &format!("^({} )*{subject}( to use)?$", any_of(&[OVERALL, &["is"]])),
        );
        let alarm = matches(&name, &format!("^({}|{})$", trouble(), any_of(&[BUSY])));
        let count = matches(&name, r"^(ready|available|updated|up to date|number)\b");
        let is_number = is_like("0") | is_like("0.0");
        self.add(
            Scope::Whole,
            none((may_deny.clone() & whole) | (is("true") & alarm) | (is_number & count)),
        );
        self.add(
            Scope::Aspect,
            none(may_deny & matches(&name, &format!(r"\b{subject}$"))),
        );
    }
}

fn flag(field: &Field<'_>, meaning: Meaning) -> Signs {
    let wanted = field.is_flag(meaning.is_good());
    let clear = Term::Constant(meaning == Meaning::Live) | !field.is_set() | wanted.clone();
    Signs {
        clear,
        success: Term::Constant(meaning.is_good()) & wanted,
    }
}

/// With no type to go by, `ready` is as often a count as a flag. As a count it is only kept from objecting.
fn flag_or_count(object: &Field<'_>, field: &Field<'_>, name: &str) -> Signs {
    let Signs { clear, success } = flag(field, Meaning::Whole);
    let is_number = Term::comparison(format!("type({}) == type(0)", field.count()));
    let reached = fields::count(name).map_or(FALSE, |count| {
        compare_count(object, field, &count, false).clear
    });
    Signs {
        clear: clear | (is_number & reached),
        success,
    }
}

fn compare_count(
    object: &Field<'_>,
    found: &Field<'_>,
    count: &Count,
    zero_if_left_out: bool,
) -> Signs {
    let is_known = if zero_if_left_out {
        object.at("status").is_set()
    } else {
        found.is_set()
    };
    let (mut reached, mut meaningful) = (TRUE, FALSE);
    for path in &count.wanted {
        let wanted = object.at(path);
        if wanted.may_be(Type::Integer) {
            let least = if path.starts_with("spec.") { 0 } else { 1 };
            reached =
                reached & Term::comparison(format!("{} >= {}", found.count(), wanted.count()));
            meaningful = meaningful
                | Term::comparison(format!("{} >= {least}", wanted.or(Type::Integer, "-1")));
        }
    }
    Signs {
        clear: !is_known.clone() | reached,
        success: Term::Constant(count.proves) & is_known & meaningful,
    }
}
