//! The names that a person might give a type, shortest first.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use super::ident;
use crate::core_types;
use crate::model::{Origin, Site, Type};
use crate::selector::Step;

/// Alone these say too little, or would hide a name of the standard library or the runtime under a glob import.
const VAGUE: &str = "Action Any Box Clone Config Copy Data Debug Default Drop Entry Eq Err Error Expr Factory Fn Format Grpc Http Tls Protocol \
    From Graph Hash Input Into Item Iterator Key Kind Level List Map Metadata Method Mode Name Node None Null Object \
    Ok Operator Option Options Ord Path Phase Policy Readiness Reason Ref Reference Result Scope Self Self_ Send Set Sized \
    Some Spec State Status Strategy String Sync Template Text Type Unset Validate Value Vec Version \
    Composition ObjectFactory Overlay Referable";

pub(super) fn candidates(one: &Type<'_>) -> Vec<String> {
    let place = &one.site().place;
    let head = ident::kind(place.head);
    match one.origin {
        Origin::Root => return vec![head],
        Origin::Definition => {
            let qualified = format!("{}{head}", ident::camel_word(place.group));
            let is_kind = one.field("apiVersion").is_some() && one.field("metadata").is_some();
            return vec![
                if is_kind {
                    format!("Embedded{head}")
                } else {
                    head
                },
                ident::type_name(qualified),
            ];
        }
        Origin::Inline => {}
    }
    let (kind, mut trail) = common_trail(&one.sites);
    let Some(last) = trail.pop() else {
        return vec![kind];
    };
    let mut names = Vec::new();
    if trail.is_empty() && one.sites.iter().all(|site| section(site).is_some()) {
        names.push(format!("{kind}{last}"));
    } else {
        let fields: Vec<&str> = one.fields().map(|(name, _)| name).collect();
        names.extend(
            core_types::name_for(&fields)
                .or_else(|| shared_reference(one, &fields))
                .map(str::to_owned),
        );
        let mut says_enough = !is_vague(&last) && last.len() > 2;
        names.extend(says_enough.then(|| last.clone()));
        let mut longer = last;
        for word in trail.iter().rev().take(3) {
            let with_kind = says_enough.then(|| join(&kind, &longer));
            (longer, says_enough) = (join(word, &longer), true);
            names.extend([longer.clone()].into_iter().chain(with_kind));
        }
        names.push(join(&kind, &longer));
    }
    names.push(join(&head, &names[names.len() - 1]));
    names.dedup();
    names.into_iter().map(ident::type_name).collect()
}

fn is_vague(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| VAGUE.split(' ').collect());
    NAMES.contains(name)
}

/// `Spec` or `Status`, for a type that is just that of its kind.
pub(super) fn section(site: &Site<'_>) -> Option<&'static str> {
    match site.route.as_slice() {
        [Step::Field("spec")] => Some("Spec"),
        [Step::Field("status")] => Some("Status"),
        _ => None,
    }
}

/// An object of just a name, under fields of different names, is not a `SecretRef` because most of them are.
fn shared_reference(one: &Type<'_>, fields: &[&str]) -> Option<&'static str> {
    let first = one.site().place.field();
    let is_reference = |site: &Site<'_>| {
        site.place
            .field()
            .is_some_and(|name| name.contains("Ref") || name.contains("ecret"))
    };
    (fields == ["name"]
        && one.sites.iter().any(|site| site.place.field() != first)
        && one.sites.iter().any(is_reference))
    .then_some("LocalObjectReference")
}

/// The kind and the words of the path, as far as all sites have them in common.
fn common_trail(sites: &[Site<'_>]) -> (String, Vec<String>) {
    let trails: Vec<Vec<String>> = sites.iter().take(64).map(trail).collect();
    let mut counts = BTreeMap::<&String, usize>::new();
    trails
        .iter()
        .filter_map(|trail| trail.last())
        .for_each(|last| *counts.entry(last).or_default() += 1);
    let usual = trails
        .iter()
        .rev()
        .max_by_key(|trail| trail.last().map(|last| counts[last]));
    let mut words = usual.cloned().unwrap_or_default();
    if let (Some(last), Some(suffix)) = (words.last_mut(), common_suffix(counts.into_keys()))
        && !is_vague(&suffix)
    {
        *last = suffix;
    }
    let kinds: Vec<String> = sites
        .iter()
        .take(64)
        .map(|site| ident::kind(site.place.head))
        .collect();
    (
        common_suffix(&kinds)
            .or(kinds.into_iter().next())
            .unwrap_or_default(),
        words,
    )
}

fn trail(site: &Site<'_>) -> Vec<String> {
    let steps = site.place.steps.as_slice();
    let steps = steps
        .strip_prefix(&[Step::Field("spec")])
        .filter(|rest| matches!(rest, [Step::Field(_), ..]))
        .unwrap_or(steps);
    let mut words: Vec<String> = Vec::new();
    for step in steps {
        match (step, words.last_mut()) {
            (Step::Field(name), _) => words.push(ident::camel_word(name)),
            (Step::Each, Some(last)) => *last = ident::singular(last),
            (Step::Each, None) => words.push("Item".to_owned()),
        }
    }
    words
}

fn common_suffix<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let shared = names
        .into_iter()
        .map(|name| ident::split(name))
        .reduce(|shared, words| {
            let count = shared
                .iter()
                .rev()
                .zip(words.iter().rev())
                .take_while(|(a, b)| a == b)
                .count();
            shared[shared.len() - count..].to_vec()
        })?;
    Some(shared.concat()).filter(|suffix| !suffix.is_empty())
}

/// Two names as one, without saying twice the words where they meet.
fn join(first: &str, second: &str) -> String {
    let (a, b) = (ident::split(first), ident::split(second));
    let overlaps = |&count: &usize| {
        a[a.len() - count..]
            .iter()
            .zip(&b)
            .all(|(x, y)| x.eq_ignore_ascii_case(y))
    };
    let overlap = (1..=a.len().min(b.len().saturating_sub(1)))
        .rev()
        .find(overlaps)
        .unwrap_or(0);
    format!("{first}{}", b[overlap..].concat())
}
