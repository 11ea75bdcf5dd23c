//! Compares the validator's verdicts with a server's, and reports the misses.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crdsmith_check::{Outcome, Report, Validator};
use rayon::prelude::*;
use serde_json::Value;

use crate::case::Case;
use crate::{clipped, percent, setting};

pub(crate) struct Miss<'a> {
    pub(crate) case: &'a Case,
    report: Report,
}

impl<'a> Miss<'a> {
    fn of(case: &'a Case) -> Option<Self> {
        let report = validate(&case.release, &case.object, case.old.as_ref());
        (report.outcome() != outcome(case.valid)).then_some(Self { case, report })
    }
}

/// What a user of that release is told.
pub(crate) fn validate(release: &str, object: &Value, old: Option<&Value>) -> Report {
    let validator = Validator::default().for_kubernetes(release.parse().unwrap());
    match old {
        Some(old) => validator.validate_update(object, old),
        None => validator.validate(object),
    }
}

/// `Unchecked` is never the server's verdict, so it is a miss.
pub(crate) fn outcome(is_valid: bool) -> Outcome {
    if is_valid {
        Outcome::Valid
    } else {
        Outcome::Invalid
    }
}

/// Prints the misses and the figures.
pub(crate) fn compare(cases: &[Case]) -> Vec<Miss<'_>> {
    let misses: Vec<_> = cases.par_iter().filter_map(Miss::of).collect();
    print_groups(&misses);
    print_figures(cases, &misses);
    misses
}

/// Fails below 99.8% agreement, or if an accepted object was called invalid.
#[track_caller]
pub(crate) fn assert_agreement(cases: &[Case], misses: &[Miss]) {
    assert!(!cases.is_empty(), "there are no cases");
    let wrongly_invalid = count(misses, Outcome::Invalid);
    assert_eq!(wrongly_invalid, 0, "accepted objects were called invalid");
    let agreed = cases.len() - misses.len();
    assert!(
        1000 * agreed >= 998 * cases.len(),
        "only {} verdicts agree",
        percent(agreed, cases.len())
    );
}

fn count(misses: &[Miss], ours: Outcome) -> usize {
    let outcomes = misses.iter().map(|miss| miss.report.outcome());
    outcomes.filter(|outcome| *outcome == ours).count()
}

fn print_groups(misses: &[Miss]) {
    let groups = grouped(misses, |miss| match miss.report.findings().next() {
        Some((level, finding)) if miss.report.outcome() != Outcome::Valid => {
            format!("our {level}: {}", gist(&finding.to_string()))
        }
        _ => format!("missed: {}", gist(&miss.case.message)),
    });
    let shown = setting("GROUPS").unwrap_or(40);
    for (title, group) in groups.iter().take(shown) {
        let kinds: BTreeSet<_> = group.iter().map(|miss| miss.case.kind()).collect();
        let kinds = clipped(&Vec::from_iter(kinds).join(" "), 80);
        println!("{} × {title} [{kinds}]", group.len());
        let simplest = group.iter().min_by_key(|miss| miss.case.edit.len());
        let Miss { case, report } = simplest.unwrap();
        println!("    {case}");
        if !case.valid {
            println!("    server: {}", clipped(reasons(&case.message), 300));
        }
        if report.outcome() != Outcome::Valid {
            println!("    ours: {}", clipped(&report.to_string(), 300));
        }
    }
    if groups.len() > shown {
        println!("and {} more groups", groups.len() - shown);
    }
}

fn print_figures(cases: &[Case], misses: &[Miss]) {
    let by_kind = grouped(misses, |miss| miss.case.kind().to_owned());
    let by_kind = by_kind.iter();
    let by_kind: Vec<_> = by_kind
        .map(|(kind, group)| format!("{kind} {}", group.len()))
        .collect();
    println!("misses by kind: {}", by_kind.join(", "));
    for (name, is_update) in [("creates", false), ("updates", true)] {
        let is_its = |case: &&Case| case.old.is_some() == is_update;
        let total = cases.iter().filter(is_its).count();
        let accepted = cases.iter().filter(is_its).filter(|it| it.valid).count();
        let missed = misses.iter().map(|miss| miss.case).filter(is_its).count();
        println!(
            "{name}: {} agree; the server accepted {}",
            percent(total - missed, total),
            percent(accepted, total)
        );
    }
    println!(
        "all: {} agree; {} wrongly invalid, {} wrongly valid, {} unchecked",
        percent(cases.len() - misses.len(), cases.len()),
        count(misses, Outcome::Invalid),
        count(misses, Outcome::Valid),
        count(misses, Outcome::Unchecked)
    );
}

/// The items by their titles, the biggest group first.
pub(crate) fn grouped<T>(items: &[T], title: impl Fn(&T) -> String) -> Vec<(String, Vec<&T>)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for item in items {
        groups.entry(title(item)).or_default().push(item);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, group)| Reverse(group.len()));
    groups
}

/// A refusal without the kind and name that open it.
pub(crate) fn reasons(message: &str) -> &str {
    let openings = [" is invalid: ", " cannot be handled as a "];
    let rest = openings.iter().find_map(|it| message.split_once(it));
    rest.map_or(message, |(_, rest)| rest.trim_start_matches('['))
}

/// The start of a message without its values and numbers, and with only the end of its path.
pub(crate) fn gist(message: &str) -> String {
    let (mut plain, mut depth, mut quote) = (String::new(), 0_usize, None);
    let mut letters = reasons(message).chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => drop(letters.next()),
            _ if quote == Some(letter) => quote = None,
            _ if quote.is_some() => {}
            '"' | '`' => quote = Some(letter),
            '[' | '{' | '(' => depth += 1,
            ']' | '}' | ')' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            ',' | '\n' => break,
            '0'..='9' | '-' => {}
            _ => plain.push(letter),
        }
    }
    let (path, rest) = plain.split_once(": ").unwrap_or(("", &plain));
    let start = path.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at + 1);
    let words: Vec<_> = rest.split([' ', ':']).filter(|it| !it.is_empty()).collect();
    clipped(&format!("{}: {}", &path[start..], words.join(" ")), 100)
}
