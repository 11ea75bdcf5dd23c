//! What the words of a phase say.

use super::words::{any_of, each, has_word, some, trouble};
use super::{Phase, Signs};
use crate::readiness::as_cel::Term;
use crate::readiness::infer::words::*;
use crate::readiness::infer::{Signals, fields};

pub(super) fn phases(signals: &Signals, phases: &[Phase<'_>]) -> Signs {
    let (mut signs, mut free_texts) = (Signs::NONE, Vec::new());
    for (path, field) in phases {
        let listed = field
            .declared()
            .map_or(&[][..], |schema| &schema.enum_values);
        let values: Vec<&str> = listed.iter().filter_map(|value| value.as_str()).collect();
        if values.is_empty() {
            free_texts.push(field.text());
            if fields::may_say_yes(path) {
                signs.require(!Term::matches(&field.text(), "(?i)^false$|/"));
                signs.accept(field.is_one_of(&["True", "true", "Yes", "yes"]));
            }
            continue;
        }
        // The values of an enum are read now, so that the expression only has to list them.
        let (mut harmless, mut good) = (vec![""], Vec::new());
        for value in values {
            let meaning = signals.read_phase(path, value);
            if meaning.is_good() {
                good.push(value);
            }
            if !value.is_empty() && (meaning.is_good() || meaning == Meaning::Unclear) {
                harmless.push(value);
            }
        }
        signs.require(field.is_one_of(&harmless));
        signs.accept(field.is_one_of(&good));
    }
    let Some((_, first)) = phases.first() else {
        return signs;
    };
    let words = first.local("w");
    let mut unfinished: Vec<&str> = signals.unfinished.iter().map(String::as_str).collect();
    // A stored evaluator may hold any text here, and only a plain word can match one.
    unfinished.retain(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
    let (trouble, busy, work) = (
        trouble(),
        any_of(&[BUSY, NOT_YET, &unfinished]),
        any_of(&[WORK]),
    );
    let pattern = format!(r"\b({trouble}|{busy}|{work} (up|running)|ready (to|for) {work})\b");
    let is_trouble = Term::matches(&words, &pattern);
    let opens_with_verb = Term::matches(&words, r"^[a-z]*ing\b")
        & !Term::matches(&words, &format!(r"^{}\b", any_of(&[LIVE])));
    signs.require(each(&free_texts, &words, !is_trouble & !opens_with_verb));
    let is_good = has_word(&words, &[WHOLE, DONE, STEP, LIVE]);
    signs.accept(some(&free_texts, &words, is_good));
    signs
}
