//! The word lists as regular expressions, over text that CEL has split as the evaluator does.

use crdsmith_cel_writer::Source;

use crate::readiness::as_cel::{FALSE, TRUE, Term};
use crate::readiness::infer::words::*;

/// The lower-case words of a string, with a space between them.
pub(super) fn split(text: &Source) -> Source {
    text.method("replace", [Source::string("_"), Source::string(" ")])
        .method("findAll", [Source::string(WORD_PATTERN)])
        .method("join", [Source::string(" ")])
        .method("lowerAscii", [])
}

/// A group that matches any word of the lists.
pub(super) fn any_of(lists: &[&[&str]]) -> String {
    let mut words = lists.concat();
    for phrase in PHRASES {
        if words.contains(&phrase.replace(' ', "").as_str()) {
            words.push(phrase);
        }
    }
    format!("({})", words.join("|"))
}

pub(super) fn trouble() -> String {
    any_of(&[BROKEN, LEAVING, PAUSED, LACKING, NEGATIONS])
}

pub(super) fn has_word(words: &Source, lists: &[&[&str]]) -> Term {
    Term::matches(words, &format!(r"\b{}\b", any_of(lists)))
}

pub(super) fn ends_with_word(words: &Source, lists: &[&[&str]]) -> Term {
    Term::matches(words, &format!(r"\b{}$", any_of(lists)))
}

/// Whether `test` holds for the words of each text, which it sees as `name`. A long pattern is then
/// written once.
pub(super) fn each(texts: &[Source], name: &Source, test: Term) -> Term {
    split_all(texts, name).map_or(TRUE, |all| test.for_all(name, &all))
}

/// As [`each`], for at least one text.
pub(super) fn some(texts: &[Source], name: &Source, test: Term) -> Term {
    split_all(texts, name).map_or(FALSE, |all| test.for_any(name, &all))
}

fn split_all(texts: &[Source], name: &Source) -> Option<Source> {
    match texts {
        [] => None,
        [text] => Some(Source::list([split(text)])),
        _ => Some(Source::list(texts.to_vec()).method("map", [name.clone(), split(name)])),
    }
}
