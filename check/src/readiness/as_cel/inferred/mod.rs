//! Inference as CEL. Where a word's meaning depends on its neighbours, the expression takes the worse reading.

mod conditions;
mod phases;
mod status_fields;

use crdsmith_schema::Type;

use self::conditions::{conditions, has_setback};
use self::phases::phases;
use self::status_fields::StatusFields;
use super::term::{FALSE, TRUE, Term, list};
use super::words::{any_of, matches, split};
use super::{Conditions, Field, gateway};
use crate::readiness::infer::fields::{
    self, CURRENT_VERSION, ERROR_LIST, ERROR_TEXTS, FAILURE_TEXTS, GENERATIONS, PHASE_NOUNS, Parts,
    SHORTFALLS, SWITCHES, Scope, WANTED_VERSIONS,
};
use crate::readiness::infer::words::{BROKEN, LACKING, LEAVING, NEGATIONS, PAUSED};
use crate::readiness::infer::{Signals, StatusSchema};

const USUAL_SUMMARIES: [&str; 7] = [
    "Ready",
    "Available",
    "Healthy",
    "Succeeded",
    "Successful",
    "Complete",
    "Completed",
];

/// Signals of equal weight.
struct Signs {
    /// None objects.
    clear: Term,
    /// Given that, one reports success.
    success: Term,
}

impl Signs {
    const NONE: Self = Self {
        clear: TRUE,
        success: FALSE,
    };

    fn and(self, other: Self) -> Self {
        Self {
            clear: self.clear & other.clear,
            success: self.success | other.success,
        }
    }

    fn objecting(objection: Term) -> Self {
        Self {
            clear: !objection,
            success: FALSE,
        }
    }
}

/// A field that holds a phase, with its path.
type Phase<'a> = (String, Field<'a>);

pub(super) fn ready(signals: &Signals, object: &Field<'_>, controller: Option<&str>) -> Term {
    let object = object.uncertain();
    let is_on = Term::all(SWITCHES.map(|path| !object.at(path).is_flag(true)));
    match signals.status {
        StatusSchema::Impossible => return is_on,
        StatusSchema::Silent => return FALSE,
        StatusSchema::Unknown | StatusSchema::Telling => {}
    }
    let status = object.at("status");
    let (listed, listed_aspect) = conditions(&status, signals.condition.as_deref());
    let found = StatusFields::of(signals, &object);
    let texts = |paths: [&str; 2]| Term::any(paths.map(|path| !object.at(path).is("")));
    let is_short = Term::any(SHORTFALLS.map(|path| object.at(path)).map(|count| {
        Term::Constant(count.may_be(Type::Integer))
            & Term::comparison(format!("{} > 0", count.count()))
    }));
    let is_summed_up = Term::Constant(signals.condition.as_deref() == Some("Ready"))
        | Conditions::of(&status).lists("Ready");
    let has_error =
        !is_summed_up.clone() & (texts(ERROR_TEXTS) | !object.at(ERROR_LIST).is_empty());
    let by_condition = match signals.condition.as_deref() {
        Some(name) => Term::Constant(USUAL_SUMMARIES.contains(&name)) | is_summed_up,
        None => listed.success.clone(),
    };
    let is_outright = by_condition
        | Term::any(
            found
                .whole_phases
                .iter()
                .map(|(_, phase)| is_outright(phase)),
        );
    let is_undermined = !is_outright & (has_broken_part(&status) | has_other_version(&object));
    let whole = (listed
        .and(found.whole)
        .and(phases(signals, &found.whole_phases)))
    .and(Signs::objecting(
        texts(FAILURE_TEXTS) | is_short | has_error | is_undermined | has_setback(&status),
    ))
    .and(attachment(signals, &object, controller));
    let aspects = found.aspects.and(phases(signals, &found.aspect_phases));
    let are_blank = |phases: &[Phase<'_>]| Term::all(phases.iter().map(|(_, field)| field.is("")));

    let lesser_success = match listed_aspect | aspects.success {
        Term::Constant(false) if whole.success == FALSE => {
            are_blank(&found.aspect_phases)
                & status.at("conditions").is_empty()
                & parts(signals, &status)
        }
        success => success,
    };
    // A chosen condition is required, so its success is all that is left to ask for.
    let success = match signals.condition {
        Some(_) => TRUE,
        None => whole.success | (aspects.clear & are_blank(&found.whole_phases) & lesser_success),
    };
    is_on & Term::all(GENERATIONS.map(|path| object.at(path).is_current())) & whole.clear & success
}

fn trouble() -> String {
    any_of(&[BROKEN, LEAVING, PAUSED, LACKING, NEGATIONS])
}

fn is_outright(phase: &Field<'_>) -> Term {
    let words = USUAL_SUMMARIES.map(str::to_ascii_lowercase);
    let is_listed = format!(
        "{}.lowerAscii() in {}",
        phase.text(),
        list(words.iter().map(String::as_str))
    );
    Term::comparison(is_listed)
}

fn has_other_version(object: &Field<'_>) -> Term {
    let current = object.at(CURRENT_VERSION);
    Term::any(WANTED_VERSIONS.map(|path| object.at(path)).map(|wanted| {
        !current.is("")
            & !wanted.is("")
            & !Term::operand(format!("{}.contains({})", current.text(), wanted.text()))
    }))
}

/// Whether the phase of an aspect or a part names a failure. The fields may have any shape, so it asks each for its type.
fn has_broken_part(status: &Field<'_>) -> Term {
    let [key, value, part, name] = ["key", "v", "p", "w"].map(|name| status.local(name));
    let map = format!("dyn({}).?status.orValue({{}})", status.object);
    let may_report = |name: &&str| {
        let field = status.property(name);
        let holds_parts = field.may_hold_phases() && fields::parts(name).is_some();
        !fields::is_side_work(name)
            && (holds_parts || fields::phase_scope(name) == Some(Scope::Aspect))
    };
    let declared = status
        .declared()
        .into_iter()
        .flat_map(|schema| schema.properties.keys().map(String::as_str));
    let keys = match declared.filter(may_report).collect::<Vec<_>>() {
        _ if status.is_open() => {
            format!(
                "{map}.filter({key}, {key} != \"conditions\" && !{key}.matches(\"^last[A-Z_]\"))"
            )
        }
        names if names.is_empty() => return FALSE,
        names => format!("{}.filter({key}, {key} in {map})", list(names)),
    };
    let nouns = list(PHASE_NOUNS);
    let is_broken = |text: &str| {
        let words = matches(&split(text), &format!(r"\b{}\b", any_of(&[BROKEN])));
        Term::comparison(format!("type({text}) == type(\"\")")) & words
    };
    // An aspect's own phase is made to look like a part, so that the long pattern is written once.
    let is_aspect = matches(&key, &format!("(?i){}[^a-z]*$", any_of(&[&PHASE_NOUNS])));
    let parts = format!(
        "(type({value}) == type([]) ? {value} : type({value}) == type({{}}) ? [{value}] + {value}.map({name}, {value}[{name}]) \
         : {is_aspect} ? [{{\"phase\": {value}}}] : [])"
    );
    let in_part = format!(
        "{nouns}.exists({name}, {name} in {part} && {})",
        is_broken(&format!("{part}[{name}]"))
    );
    Term::operand(format!(
        "{keys}.exists({key}, [{map}[{key}]].exists({value}, {parts}.exists({part}, type({part}) == type({{}}) && {in_part})))"
    ))
}

fn attachment(signals: &Signals, object: &Field<'_>, controller: Option<&str>) -> Signs {
    type Contract = fn(&Field<'_>, Option<&str>) -> Term;
    let contracts: [(&str, &str, Contract); 2] = [
        ("status.ancestors", "ancestorRef", gateway::policy),
        ("status.parents", "parentRef", gateway::route),
    ];
    contracts
        .into_iter()
        .fold(Signs::NONE, |signs, (path, reference, contract)| {
            let reports = object
                .at(path)
                .any("e", |entry| entry.at(reference).is_set());
            // Routes are rare, and their expression is long.
            let is_expected =
                path == "status.ancestors" || signals.reads.iter().any(|read| read == path);
            let ready = if is_expected {
                contract(object, controller)
            } else {
                FALSE
            };
            signs.and(Signs {
                clear: !reports.clone() | ready.clone(),
                success: reports & Term::Constant(ready != FALSE),
            })
        })
}

fn parts(signals: &Signals, status: &Field<'_>) -> Term {
    let read = |part: &Field<'_>| {
        let nouns = PHASE_NOUNS
            .iter()
            .map(|noun| (String::new(), part.at(noun)));
        let (listed, listed_aspect) = conditions(part, None);
        let mut signs = Signs {
            clear: listed.clear,
            success: listed.success | listed_aspect,
        };
        for phase in nouns.filter(|(_, field)| field.may_be(Type::String)) {
            let Signs { clear, success } = phases(signals, std::slice::from_ref(&phase));
            signs = signs.and(Signs {
                clear: phase.1.is("") | (clear & success),
                success: !phase.1.is(""),
            });
        }
        signs
    };
    let each_of = |list: &Field<'_>| Signs {
        clear: list.all("p", |p| read(p).clear),
        success: list.any("p", |p| read(p).success),
    };
    let mut signs = Signs::NONE;
    for name in status
        .declared()
        .into_iter()
        .flat_map(|schema| schema.properties.keys())
    {
        let (field, Some(parts)) = (status.property(name), fields::parts(name)) else {
            continue;
        };
        signs = signs.and(match field.declared().map(|schema| schema.value_type) {
            Some(Some(Type::Array)) => each_of(&field),
            Some(Some(Type::Object)) if parts == Parts::ByKey => each_of(&field.values()),
            Some(Some(Type::Object)) => read(&field),
            Some(_) => Signs::NONE,
            // A value of any type may be any of those.
            None => Signs::objecting(field.is_set()),
        });
    }
    signs.clear & signs.success
}
