//! Go's regular expressions, rewritten so that JavaScript reads them the same way.

use std::collections::HashMap;

use crdsmith_cel::Pattern;
use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Look, Repetition};

use super::backtracking::may_explode;

/// A class such as `\pL` has hundreds, which is too much to write at each field.
const MOST_RANGES: usize = 64;

/// Translates each pattern once.
#[derive(Default)]
pub(super) struct Patterns(HashMap<String, Option<String>>);

impl Patterns {
    /// `None` if JavaScript cannot say the same, or could take for ever to match it.
    pub(super) fn javascript(&mut self, pattern: &str) -> Option<&str> {
        let entry = self.0.entry(pattern.to_owned());
        entry.or_insert_with(|| translate(pattern)).as_deref()
    }
}

fn translate(pattern: &str) -> Option<String> {
    let tree = regex_syntax::parse(&Pattern::translate(pattern).ok()?).ok()?;
    let text = print(&tree)?;
    (!may_explode(&tree)).then_some(text)
}

fn print(tree: &Hir) -> Option<String> {
    let print_all = |parts: &[Hir]| parts.iter().map(print).collect::<Option<Vec<_>>>();
    Some(match tree.kind() {
        HirKind::Empty => String::new(),
        HirKind::Literal(bytes) => str::from_utf8(&bytes.0)
            .ok()?
            .chars()
            .map(literal)
            .collect(),
        HirKind::Class(Class::Unicode(members)) => class(members)?,
        HirKind::Class(Class::Bytes(members)) => class(&members.to_unicode_class()?)?,
        HirKind::Look(Look::Start) => "^".to_owned(),
        HirKind::Look(Look::End) => "$".to_owned(),
        HirKind::Look(Look::WordAscii) => r"\b".to_owned(),
        HirKind::Look(Look::WordAsciiNegate) => r"\B".to_owned(),
        HirKind::Look(_) => return None,
        HirKind::Repetition(repeated) => repetition(repeated)?,
        HirKind::Capture(group) => print(&group.sub)?,
        HirKind::Concat(parts) => print_all(parts)?.concat(),
        HirKind::Alternation(parts) => format!("(?:{})", print_all(parts)?.join("|")),
    })
}

fn repetition(repeated: &Repetition) -> Option<String> {
    let mut text = print(&repeated.sub)?;
    if !matches!(
        repeated.sub.kind(),
        HirKind::Class(_) | HirKind::Alternation(_)
    ) {
        text = format!("(?:{text})");
    }
    let count = match (repeated.min, repeated.max) {
        (0, None) => "*".to_owned(),
        (1, None) => "+".to_owned(),
        (0, Some(1)) => "?".to_owned(),
        (least, None) => format!("{{{least},}}"),
        (least, Some(most)) => format!("{{{least},{most}}}"),
    };
    Some(text + &count)
}

fn class(members: &ClassUnicode) -> Option<String> {
    let mut members = members.clone();
    let is_negated = members.iter().any(|range| range.end() == char::MAX);
    if is_negated {
        members.negate();
    }
    match members.ranges().len() {
        0 if is_negated => return Some(r"[\s\S]".to_owned()),
        1..=MOST_RANGES => {}
        _ => return None,
    }
    let member = |c| {
        if c == '-' {
            r"\-".to_owned()
        } else {
            literal(c)
        }
    };
    let mut text = if is_negated { "[^" } else { "[" }.to_owned();
    for range in members.iter() {
        text += &member(range.start());
        if range.end() != range.start() {
            text += &format!("-{}", member(range.end()));
        }
    }
    Some(text + "]")
}

/// With its flag for Unicode, JavaScript refuses every escape that it does not need.
fn literal(c: char) -> String {
    if r"^$\.*+?()[]{}|".contains(c) {
        format!("\\{c}")
    } else if c.is_control() {
        format!("\\x{:02x}", u32::from(c))
    } else {
        c.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn what_javascript_reads_otherwise_is_spelt_out() {
        for (go, javascript) in [
            (
                r"^[a-z]([-a-z0-9]*[a-z])?$",
                r"^[a-z](?:[\-0-9a-z]*[a-z])?$",
            ),
            (r"\A[[:alpha:]]+\z", "^[A-Za-z]+$"),
            (r"^a(?i)b$", "^a[Bb]$"),
            (r"^(?P<x>\Qa.b\E)\_\-$", r"^a\.b_-$"),
            (r"^\S.$", r"^[^\x09-\x0a\x0c-\x0d ][^\x0a]$"),
            (r"(?s)a.{2,}{x}", r"a[\s\S]{2,}\{x\}"),
            (r"[]a]|bc", r"(?:[\]a]|bc)"),
        ] {
            assert_eq!(translate(go).as_deref(), Some(javascript), "{go}");
        }
    }

    #[test]
    fn what_it_cannot_read_is_left_out() {
        for go in [r"^\pL+$", "(?m)^a$", "(?=a)", "("] {
            assert_eq!(translate(go), None, "{go}");
        }
    }

    #[test]
    fn only_patterns_that_could_hang_an_editor_are_left_out() {
        for go in [
            "^(a+)+$",
            "^([a-z]+-?)*$",
            r"^(\w|\d\d)*$",
            r"^(\.a*a*)*$",
            "^([a-z]{1,63}/?){1,100}$",
        ] {
            assert_eq!(translate(go), None, "{go}");
        }
        for go in [
            r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$",
            r"^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$",
            "^([0-9a-f]{2})+$",
            "^sha256:[a-f0-9]{64}$",
        ] {
            assert!(translate(go).is_some(), "{go}");
        }
    }
}
