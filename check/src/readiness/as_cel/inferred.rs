//! Inference as CEL. Where a word's meaning depends on its neighbours, the expression takes the worse reading.

use crdsmith_schema::Type;

use super::term::{FALSE, TRUE, Term, list};
use super::words::{any_of, each, matches, some, split};
use super::{Conditions, Field, gateway, is_false, is_fresh};
use crate::readiness::infer::fields::{
    self, CURRENT_VERSION, Count, ERROR_LIST, ERROR_TEXTS, FAILURE_TEXTS, GENERATIONS, NESTED_PHASES,
    OTHER_PHASE_NAMES, OVERALL, PHASE_NOUNS, Parts, SHORTFALLS, SWITCHES, Scope, WANTED_VERSIONS,
};
use crate::readiness::infer::words::{
    ASIDES, BROKEN, BUSY, DONE, EVENTS, LACKING, LEAVING, LIVE, Meaning, NEGATIONS, NOT_YET, PARTICLES, PAUSED,
    PHRASES, STEP, SUBJECTS, WHOLE, WORK,
};
use crate::readiness::infer::{PROGRESS_ENDED, PROGRESS_SETTLED, Signals, StatusSchema, read_phase};

/// What is read of a status whose fields no schema lists.
#[rustfmt::skip]
const USUAL_FIELDS: [&str; 15] = [
    "phase", "state", "status", "health", "currentState", "currentStatus", "ready", "healthy", "readyReplicas",
    "availableReplicas", "updatedReplicas", "updatedReadyReplicas", "readyInstances", "availableNodes", "running",
];

const USUAL_SUMMARIES: [&str; 7] =
    ["Ready", "Available", "Healthy", "Succeeded", "Successful", "Complete", "Completed"];

/// Signals of equal weight.
struct Signs {
    /// None objects.
    clear: Term,
    /// Given that, one reports success.
    success: Term,
}

impl Signs {
    const NONE: Self = Self { clear: TRUE, success: FALSE };

    fn and(self, other: Self) -> Self {
        Self { clear: self.clear & other.clear, success: self.success | other.success }
    }

    fn objecting(objection: Term) -> Self {
        Self { clear: !objection, success: FALSE }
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
    let is_short =
        Term::any(SHORTFALLS.map(|path| object.at(path)).map(|count| {
            Term::Constant(count.may_be(Type::Integer)) & Term::comparison(format!("{} > 0", count.count()))
        }));
    let is_summed_up =
        Term::Constant(signals.condition.as_deref() == Some("Ready")) | Conditions::of(&status).lists("Ready");
    let has_error = !is_summed_up.clone() & (texts(ERROR_TEXTS) | !object.at(ERROR_LIST).is_empty());
    let by_condition = match signals.condition.as_deref() {
        Some(name) => Term::Constant(USUAL_SUMMARIES.contains(&name)) | is_summed_up,
        None => listed.success.clone(),
    };
    let is_outright = by_condition | Term::any(found.whole_phases.iter().map(|(_, phase)| is_outright(phase)));
    let is_undermined = !is_outright & (has_broken_part(&status) | has_other_version(&object));
    let whole = (listed.and(found.whole).and(phases(signals, &found.whole_phases)))
        .and(Signs::objecting(texts(FAILURE_TEXTS) | is_short | has_error | is_undermined))
        .and(attachment(signals, &object, controller));
    let aspects = found.aspects.and(phases(signals, &found.aspect_phases));
    let are_blank = |phases: &[Phase<'_>]| Term::all(phases.iter().map(|(_, field)| field.is("")));

    let lesser_success = match listed_aspect | aspects.success {
        Term::Constant(false) if whole.success == FALSE => {
            are_blank(&found.aspect_phases) & status.at("conditions").is_empty() & parts(signals, &status)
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

fn is_outright(phase: &Field<'_>) -> Term {
    let words = USUAL_SUMMARIES.map(str::to_ascii_lowercase);
    let is_listed = format!("{}.lowerAscii() in {}", phase.text(), list(words.iter().map(String::as_str)));
    Term::comparison(is_listed)
}

fn has_other_version(object: &Field<'_>) -> Term {
    let current = object.at(CURRENT_VERSION);
    Term::any(WANTED_VERSIONS.map(|path| object.at(path)).map(|wanted| {
        !current.is("") & !wanted.is("") & !Term::operand(format!("{}.contains({})", current.text(), wanted.text()))
    }))
}

/// Whether the phase of an aspect or a part names a failure. The fields may have any shape, so it asks each for its type.
fn has_broken_part(status: &Field<'_>) -> Term {
    let [key, value, part, name] = ["key", "v", "p", "w"].map(|name| status.local(name));
    let map = format!("dyn({}).?status.orValue({{}})", status.object);
    let may_report = |name: &&str| {
        let field = status.property(name);
        let holds_parts = field.may_hold_phases() && fields::parts(name).is_some();
        !fields::is_side_work(name) && (holds_parts || fields::phase_scope(name) == Some(Scope::Aspect))
    };
    let declared = status.declared().into_iter().flat_map(|schema| schema.properties.keys().map(String::as_str));
    let keys = match declared.filter(may_report).collect::<Vec<_>>() {
        _ if status.is_open() => {
            format!("{map}.filter({key}, {key} != \"conditions\" && !{key}.matches(\"^last[A-Z_]\"))")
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
    let in_part = format!("{nouns}.exists({name}, {name} in {part} && {})", is_broken(&format!("{part}[{name}]")));
    Term::operand(format!(
        "{keys}.exists({key}, [{map}[{key}]].exists({value}, {parts}.exists({part}, type({part}) == type({{}}) && {in_part})))"
    ))
}

/// A test of a condition's `status`, or of the `state` in its place.
fn answers(condition: &Field<'_>, test: fn(&Field<'_>) -> Term) -> Term {
    let test = |field: Field<'_>| if field.may_be(Type::String) { test(&field) } else { field.is_flag(true) };
    test(condition.at("status")) | (!condition.at("status").is_set() & test(condition.at("state")))
}

fn holds(condition: &Field<'_>) -> Term {
    answers(condition, |status| status.is_one_of(["True", "true"]))
}

fn may_hold(condition: &Field<'_>) -> Term {
    answers(condition, |status| !status.is_one_of(["False", "false", "Unknown", ""]))
}

fn trouble() -> String {
    any_of(&[BROKEN, LEAVING, PAUSED, LACKING, NEGATIONS])
}

/// What the conditions say of the whole, and whether one of them reports success of an aspect.
fn conditions(holder: &Field<'_>, chosen: Option<&str>) -> (Signs, Term) {
    let (conditions, name) = (Conditions::of(holder), holder.local("w"));
    let is_good = |c: &Field<'_>| holds(c) & is_fresh(c);
    let summary = conditions
        .any(|c| c.at("type").is_one_of(chosen.map_or(USUAL_SUMMARIES.to_vec(), |name| vec![name])) & is_good(c));
    let is_summed_up = if chosen.is_some() { TRUE } else { conditions.lists("Ready") };
    let is_aside = || {
        let (ends, good) = (any_of(&[ASIDES]), any_of(&[WHOLE, DONE, STEP]));
        let pattern = format!(r"\b{ends}$|\b{}\b.* {good}$", any_of(&[SUBJECTS]));
        matches(&name, &pattern) & !matches(&name, &format!(r"\b{}\b", any_of(&[NEGATIONS])))
    };
    let harmless = |c: &Field<'_>| {
        let is_trouble =
            matches(&name, &format!(r"\b{}\b|\b{}( {})?$", trouble(), any_of(&[BUSY]), any_of(&[PARTICLES])));
        let is_progress = c.at("type").is("Progressing");
        let has_rolled_out = is_progress.clone()
            & c.at("reason").is_one_of(PROGRESS_SETTLED.into_iter().chain(["NewReplicaSetAvailable"]));
        let has_ended = is_progress & matches(&c.at("reason").text(), &format!("(?i){}", any_of(&[&PROGRESS_ENDED])));
        let is_aspect = Term::operand(format!("{name}.contains(\" \")"))
            & !Term::comparison(format!("{name} in {}", list(PHRASES.iter().copied())));
        let is_wanted = matches(&name, &format!(r"\b{}$", any_of(&[WHOLE, DONE, STEP])));
        let has_not_happened = Term::comparison(format!("{name} in {}", list(EVENTS.iter().copied())))
            & !matches(&split(&c.at("reason").text()), &format!(r"\b{}\b", any_of(&[BUSY, BROKEN])));
        let is_summed_up = is_summed_up & (is_aspect | has_not_happened);
        let by_name = (!may_hold(c) | !is_trouble | has_rolled_out) & (holds(c) | !is_wanted | is_summed_up);
        !has_ended & each(&[c.at("type").text()], &name, by_name | is_aside())
    };
    let summaries: Vec<&str> = ["Ready"].into_iter().chain(chosen.filter(|name| *name != "Ready")).collect();
    let rest = if chosen.is_some() { summary.clone() } else { summary.clone() | conditions.all(is_fresh) };
    let is_unusual = holder.at("conditions").is_no_list() | holder.at("condition.type").is_set();
    let clear = !is_unusual & conditions.if_listed(&summaries, is_good) & rest & conditions.all(harmless);
    let ends_well = matches(&name, &format!(r"\b{}$", any_of(&[WHOLE, DONE])))
        & !matches(&name, &format!(r"\b{}\b", any_of(&[ASIDES, SUBJECTS])));
    let is_denied = |c: &Field<'_>| is_false(c) & is_fresh(c);
    let is_at_rest = conditions.require("Degraded", is_denied)
        & conditions.require("Progressing", |c| {
            is_denied(c) & c.at("reason").is_one_of(PROGRESS_SETTLED.into_iter().chain([""]))
        });
    let aspect = conditions.any(|c| is_good(c) & some(&[c.at("type").text()], &name, ends_well));
    (Signs { clear, success: summary }, aspect | is_at_rest)
}

fn phases(signals: &Signals, phases: &[Phase<'_>]) -> Signs {
    let (mut signs, mut free) = (Signs::NONE, Vec::new());
    for (path, field) in phases {
        let values =
            field.declared().map_or(&[][..], |schema| &schema.enum_values).iter().filter_map(|value| value.as_str());
        let values: Vec<_> = values.map(|value| (value, read_phase(signals, path, value))).collect();
        let with = |test: fn(Meaning) -> bool| {
            values.iter().filter(move |(_, meaning)| test(*meaning)).map(|(value, _)| *value)
        };
        if values.is_empty() {
            free.push(field.text());
            if fields::may_say_yes(path) {
                let denies = matches(&field.text(), "(?i)^false$|/");
                signs = signs.and(Signs { clear: !denies, success: field.is_one_of(["True", "true", "Yes", "yes"]) });
            }
        } else {
            let allowed =
                with(|meaning| meaning.is_good() || meaning == Meaning::Unclear).filter(|value| !value.is_empty());
            let clear = field.is_one_of([""].into_iter().chain(allowed));
            signs = signs.and(Signs { clear, success: field.is_one_of(with(Meaning::is_good)) });
        }
    }
    let Some(name) = phases.first().map(|(_, field)| field.local("w")) else { return signs };
    // A stored evaluator may hold any text here, and only a plain word can match one.
    let unfinished: Vec<&str> = signals
        .unfinished
        .iter()
        .map(String::as_str)
        .filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()))
        .collect();
    let is_trouble = matches(
        &name,
        &format!(
            r"\b({}|{}|{work} (up|running)|ready (to|for) {work})\b",
            trouble(),
            any_of(&[BUSY, NOT_YET, &unfinished]),
            work = any_of(&[WORK])
        ),
    );
    let opens_with_verb = matches(&name, r"^[a-z]*ing\b") & !matches(&name, &format!(r"^{}\b", any_of(&[LIVE])));
    let is_good = matches(&name, &format!(r"\b{}\b", any_of(&[WHOLE, DONE, STEP, LIVE])));
    signs.and(Signs { clear: each(&free, &name, !is_trouble & !opens_with_verb), success: some(&free, &name, is_good) })
}

/// The fields directly under `status`, by the role that their names give them.
struct StatusFields<'a> {
    whole: Signs,
    aspects: Signs,
    whole_phases: Vec<Phase<'a>>,
    aspect_phases: Vec<Phase<'a>>,
}

impl<'a> StatusFields<'a> {
    fn of(signals: &Signals, object: &Field<'a>) -> Self {
        let mut found =
            Self { whole: Signs::NONE, aspects: Signs::NONE, whole_phases: Vec::new(), aspect_phases: Vec::new() };
        let status = object.at("status");
        if status.declared().is_some() && status.may_be(Type::String) {
            found.whole_phases.push(("status".to_owned(), status.clone()));
        }
        let declared = status.declared().into_iter().flat_map(|schema| schema.properties.keys().map(String::as_str));
        let mut names: Vec<&str> = declared.collect();
        if status.is_open() {
            let recorded = signals.reads.iter().filter_map(|path| path.strip_prefix("status."));
            names.extend(recorded.filter(|name| !name.contains('.')).chain(USUAL_FIELDS));
            names.sort_unstable();
            names.dedup();
            found.refuse_other_signals(&status, &names);
        }
        // With no schema, `health` is read as a string, and anything else there is waited for.
        let nested = NESTED_PHASES.map(|path| (path.to_owned(), object.at(path)));
        found.whole_phases.extend(
            nested
                .into_iter()
                .filter(|(_, field)| field.may_be(Type::String) && status.at("health").declared().is_some()),
        );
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
        let own = if scope == Scope::Whole { &mut self.whole } else { &mut self.aspects };
        *own = std::mem::replace(own, Signs::NONE).and(signs);
    }

    fn add_field(&mut self, signals: &Signals, object: &Field<'a>, name: &str) {
        let field = object.at("status").property(name);
        let is_number = field.may_be(Type::Integer) && (field.declared().is_some() || !fields::is_answer(name));
        if field.declared().is_none() && name == "ready" {
            return self.add(Scope::Whole, flag_or_count(object, &field, name));
        }
        if let Some(count) = fields::count(name).filter(|_| is_number) {
            let signs = compare_count(object, &field, &count, signals.counts.iter().any(|left_out| left_out == name));
            self.add(Scope::Whole, Signs { clear: signs.clear, success: FALSE });
            self.add(Scope::Aspect, Signs { clear: TRUE, success: signs.success });
            // With no type to tell them apart, a name may have both roles.
            if field.declared().is_some() {
                return;
            }
        }
        let is_flag = field.may_be(Type::Boolean) && (field.declared().is_some() || !PHASE_NOUNS.contains(&name));
        match (signals.flag(name).filter(|_| is_flag), fields::phase_scope(name)) {
            (Some((scope, meaning)), _) => self.add(scope, flag(&field, meaning)),
            (None, Some(scope)) if field.may_be(Type::String) => {
                let phases = if scope == Scope::Whole { &mut self.whole_phases } else { &mut self.aspect_phases };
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
        let is_like = |value: &str| Term::comparison(format!("type({map}[{key}]) == type({value})"));
        let none = |may_object: Term| {
            let is_known = Term::comparison(format!("{key} in {}", list(known.iter().copied())));
            let test = is_known | each(std::slice::from_ref(&key), &name, !may_object);
            Signs { clear: Term::operand(format!("{map}.all({key}, {test})")), success: FALSE }
        };
        let subject = any_of(&[&PHASE_NOUNS, &OTHER_PHASE_NAMES, WHOLE, DONE]);
        let may_deny = is("false") | is_like("\"\"");
        let whole = matches(&name, &format!("^({} )*{subject}( to use)?$", any_of(&[OVERALL, &["is"]])));
        let alarm = matches(&name, &format!("^({}|{})$", trouble(), any_of(&[BUSY])));
        let count = matches(&name, r"^(ready|available|updated|up to date|number)\b");
        let is_number = is_like("0") | is_like("0.0");
        self.add(Scope::Whole, none((may_deny.clone() & whole) | (is("true") & alarm) | (is_number & count)));
        self.add(Scope::Aspect, none(may_deny & matches(&name, &format!(r"\b{subject}$"))));
    }
}

fn flag(field: &Field<'_>, meaning: Meaning) -> Signs {
    let wanted = field.is_flag(meaning.is_good());
    let clear = Term::Constant(meaning == Meaning::Live) | !field.is_set() | wanted.clone();
    Signs { clear, success: Term::Constant(meaning.is_good()) & wanted }
}

/// With no type to go by, `ready` is as often a count as a flag. As a count it is only kept from objecting.
fn flag_or_count(object: &Field<'_>, field: &Field<'_>, name: &str) -> Signs {
    let Signs { clear, success } = flag(field, Meaning::Whole);
    let is_number = Term::comparison(format!("type({}) == type(0)", field.count()));
    let reached = fields::count(name).map_or(FALSE, |count| compare_count(object, field, &count, false).clear);
    Signs { clear: clear | (is_number & reached), success }
}

fn compare_count(object: &Field<'_>, found: &Field<'_>, count: &Count, zero_if_left_out: bool) -> Signs {
    let is_known = if zero_if_left_out { object.at("status").is_set() } else { found.is_set() };
    let (mut reached, mut meaningful) = (TRUE, FALSE);
    for path in &count.wanted {
        let wanted = object.at(path);
        if wanted.may_be(Type::Integer) {
            let least = if path.starts_with("spec.") { 0 } else { 1 };
            reached = reached & Term::comparison(format!("{} >= {}", found.count(), wanted.count()));
            meaningful = meaningful | Term::comparison(format!("{} >= {least}", wanted.or(Type::Integer, "-1")));
        }
    }
    Signs { clear: !is_known.clone() | reached, success: Term::Constant(count.proves) & is_known & meaningful }
}

fn attachment(signals: &Signals, object: &Field<'_>, controller: Option<&str>) -> Signs {
    type Contract = fn(&Field<'_>, Option<&str>) -> Term;
    let contracts: [(&str, &str, Contract); 2] =
        [("status.ancestors", "ancestorRef", gateway::policy), ("status.parents", "parentRef", gateway::route)];
    contracts.into_iter().fold(Signs::NONE, |signs, (path, reference, contract)| {
        let reports = object.at(path).any("e", |entry| entry.at(reference).is_set());
        // Routes are rare, and their expression is long.
        let is_expected = path == "status.ancestors" || signals.reads.iter().any(|read| read == path);
        let ready = if is_expected { contract(object, controller) } else { FALSE };
        signs.and(Signs { clear: !reports.clone() | ready.clone(), success: reports & Term::Constant(ready != FALSE) })
    })
}

fn parts(signals: &Signals, status: &Field<'_>) -> Term {
    let read = |part: &Field<'_>| {
        let nouns = PHASE_NOUNS.iter().map(|noun| (String::new(), part.at(noun)));
        let (listed, listed_aspect) = conditions(part, None);
        let mut signs = Signs { clear: listed.clear, success: listed.success | listed_aspect };
        for phase in nouns.filter(|(_, field)| field.may_be(Type::String)) {
            let Signs { clear, success } = phases(signals, std::slice::from_ref(&phase));
            signs = signs.and(Signs { clear: phase.1.is("") | (clear & success), success: !phase.1.is("") });
        }
        signs
    };
    let each_of = |list: &Field<'_>| Signs {
        clear: list.all("p", |p| read(p).clear),
        success: list.any("p", |p| read(p).success),
    };
    let mut signs = Signs::NONE;
    for name in status.declared().into_iter().flat_map(|schema| schema.properties.keys()) {
        let (field, Some(parts)) = (status.property(name), fields::parts(name)) else { continue };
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
