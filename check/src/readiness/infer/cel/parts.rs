//! The parts of an object, which report one level below `status`.

use crdsmith_cel_writer::Source;
use crdsmith_schema_model::Type;

use super::words::{any_of, has_word, split};
use super::{Signs, conditions, phases, status_map};
use crate::readiness::as_cel::{FALSE, Field, Term, integer, list};
use crate::readiness::infer::Signals;
use crate::readiness::infer::fields::{self, PHASE_NOUNS, Parts, Scope};
use crate::readiness::infer::words::BROKEN;

/// Whether the phase of an aspect or a part names a failure. The fields may have any shape, so it
/// asks each for its type.
pub(super) fn any_is_broken(status: &Field<'_>) -> Term {
    let [key, value, part, noun] = ["key", "v", "p", "w"].map(|name| status.local(name));
    let map = status_map(status);
    let mut names = status.property_names();
    names.retain(|name| may_report(name, &status.property(name)));
    let keys = if status.is_open() {
        let is_other = Term::compare(&key, "!=", &Source::string("conditions"));
        let is_wanted = is_other & !Term::matches(&key, "^last[A-Z_]");
        map.method("filter", [key.clone(), is_wanted.source()])
    } else if names.is_empty() {
        return FALSE;
    } else {
        list(&names).method("filter", [key.clone(), key.binary("in", &map)])
    };
    // An aspect's own phase is made to look like a part, so that the long pattern is written once.
    let is_aspect =
        Term::matches(&key, &format!("(?i){}[^a-z]*$", any_of(&[PHASE_NOUNS]))).source();
    let parts = Source::raw(format!(
        "type({value}) == type([]) ? {value} : type({value}) == type({{}}) ? [{value}] + {value}.map({noun}, {value}[{noun}]) \
         : {is_aspect} ? [{{\"phase\": {value}}}] : []"
    ));
    let phase = part.index(&noun);
    let is_broken = Term::compare(&noun, "in", &part)
        & Term::has_type_of(&phase, "\"\"")
        & has_word(&split(&phase), &[BROKEN]);
    (Term::has_type_of(&part, "{}") & is_broken.for_any(&noun, &list(PHASE_NOUNS)))
        .for_any(&part, &parts)
        .for_any(&value, &Source::list([map.index(&key)]))
        .for_any(&key, &keys)
}

fn may_report(name: &str, field: &Field<'_>) -> bool {
    let mut inner = field.property_names().into_iter();
    let holds_phase = has_phase(field)
        || (field.may_be(Type::Array) && has_phase(&field.index(&integer(0))))
        || inner.any(|name| has_phase(&field.property(name)));
    let holds_parts = holds_phase && fields::parts(name).is_some();
    !fields::is_side_work(name) && (holds_parts || fields::phase_scope(name) == Some(Scope::Aspect))
}

fn has_phase(part: &Field<'_>) -> bool {
    let mut nouns = PHASE_NOUNS.iter();
    nouns.any(|noun| part.property(noun).may_be(Type::String))
}

/// Whether a part reports success, and none objects.
pub(super) fn all_succeed(signals: &Signals, status: &Field<'_>) -> Term {
    let of_items = |list: &Field<'_>| Signs {
        clear: list.all("p", |part| read(signals, part).clear),
        success: list.any("p", |part| read(signals, part).success),
    };
    let mut signs = Signs::NONE;
    for name in status.property_names() {
        let Some(parts) = fields::parts(name) else {
            continue;
        };
        let field = status.property(name);
        match field.declared().and_then(|schema| schema.value_type) {
            Some(Type::Array) => signs.add(of_items(&field)),
            Some(Type::Object) if parts == Parts::ByKey => signs.add(of_items(&field.values())),
            Some(Type::Object) => signs.add(read(signals, &field)),
            Some(_) => {}
            // A value of any type may be any of those.
            None => signs.require(!field.is_set()),
        }
    }
    signs.clear & signs.success
}

fn read(signals: &Signals, part: &Field<'_>) -> Signs {
    let mut signs = conditions::of_whole(part, None);
    signs.accept(conditions::aspect_succeeds(part));
    for noun in PHASE_NOUNS {
        let phase = part.at(noun);
        let is_blank = phase.is("");
        let Signs { clear, success } = phases(signals, &[(String::new(), phase)]);
        signs.require(is_blank.clone() | (clear & success));
        signs.accept(!is_blank);
    }
    signs
}
