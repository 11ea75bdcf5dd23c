//! The word lists as regular expressions over text that CEL has split as the evaluator does.

use super::term::{Term, quote};
use crate::readiness::infer::words::{PHRASES, WORD_PATTERN};

/// The lower-case words of a string, with a space between them.
pub(super) fn split(text: &str) -> String {
    format!(
        "{text}.replace(\"_\", \" \").findAll({}).join(\" \").lowerAscii()",
        quote(WORD_PATTERN)
    )
}

/// A group that matches any word of the lists.
pub(super) fn any_of(lists: &[&[&str]]) -> String {
    let words = lists.concat();
    let phrases = PHRASES
        .iter()
        .filter(|phrase| words.contains(&phrase.replace(' ', "").as_str()));
    format!(
        "({})",
        words
            .iter()
            .chain(phrases)
            .copied()
            .collect::<Vec<_>>()
            .join("|")
    )
}

pub(super) fn matches(text: &str, pattern: &str) -> Term {
    Term::operand(format!("{text}.matches({})", quote(pattern)))
}

/// Whether `test` holds for the words of each text, which it sees as `name`. A long pattern is then written once.
pub(super) fn each(texts: &[String], name: &str, test: Term) -> Term {
    over(texts, "all", name, test).unwrap_or(Term::Constant(true))
}

/// As [`each`], for at least one text.
pub(super) fn some(texts: &[String], name: &str, test: Term) -> Term {
    over(texts, "exists", name, test).unwrap_or(Term::Constant(false))
}

fn over(texts: &[String], quantifier: &str, name: &str, test: Term) -> Option<Term> {
    let words = match texts {
        [] => return None,
        [text] => format!("[{}]", split(text)),
        texts => format!("[{}].map({name}, {})", texts.join(", "), split(name)),
    };
    Some(Term::operand(format!(
        "{words}.{quantifier}({name}, {test})"
    )))
}
