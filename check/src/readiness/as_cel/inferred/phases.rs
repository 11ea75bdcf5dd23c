//! What the words of a phase say.

use super::{Phase, Signs, trouble};
use crate::readiness::as_cel::words::{any_of, each, matches, some};
use crate::readiness::infer::words::{BUSY, DONE, LIVE, Meaning, NOT_YET, STEP, WHOLE, WORK};
use crate::readiness::infer::{Signals, fields, read_phase};

pub(super) fn phases(signals: &Signals, phases: &[Phase<'_>]) -> Signs {
    let (mut signs, mut free) = (Signs::NONE, Vec::new());
    for (path, field) in phases {
        let values = field
            .declared()
            .map_or(&[][..], |schema| &schema.enum_values)
            .iter()
            .filter_map(|value| value.as_str());
        let values: Vec<_> = values
            .map(|value| (value, read_phase(signals, path, value)))
            .collect();
        let with = |test: fn(Meaning) -> bool| {
            values
                .iter()
                .filter(move |(_, meaning)| test(*meaning))
                .map(|(value, _)| *value)
        };
        if values.is_empty() {
            free.push(field.text());
            if fields::may_say_yes(path) {
                let denies = matches(&field.text(), "(?i)^false$|/");
                signs = signs.and(Signs {
                    clear: !denies,
                    success: field.is_one_of(["True", "true", "Yes", "yes"]),
                });
            }
        } else {
            let allowed = with(|meaning| meaning.is_good() || meaning == Meaning::Unclear)
                .filter(|value| !value.is_empty());
            let clear = field.is_one_of([""].into_iter().chain(allowed));
            signs = signs.and(Signs {
                clear,
                success: field.is_one_of(with(Meaning::is_good)),
            });
        }
    }
    let Some(name) = phases.first().map(|(_, field)| field.local("w")) else {
        return signs;
    };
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
    let opens_with_verb =
        matches(&name, r"^[a-z]*ing\b") & !matches(&name, &format!(r"^{}\b", any_of(&[LIVE])));
    let is_good = matches(
        &name,
        &format!(r"\b{}\b", any_of(&[WHOLE, DONE, STEP, LIVE])),
    );
    signs.and(Signs {
        clear: each(&free, &name, !is_trouble & !opens_with_verb),
        success: some(&free, &name, is_good),
    })
}
