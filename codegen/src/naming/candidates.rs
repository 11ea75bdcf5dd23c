//! The names that a person might give a type, shortest first.

use std::collections::HashMap;

use crate::model::{Origin, Site, Type};
use crate::selector::Step;
use crate::{core_types, ident};

/// Alone these say too little, or would hide a name of the standard library or the runtime under a
/// glob import.
#[rustfmt::skip]
const VAGUE: &[&str] = &[
    "Action", "Any", "Box", "Clone", "Config", "Copy", "Data", "Debug", "Default", "Drop", "Entry",
    "Eq", "Err", "Error", "Expr", "Factory", "Fn", "Format", "Grpc", "Http", "Tls", "Protocol",
    "From", "Graph", "Hash", "Input", "Into", "Item", "Iterator", "Key", "Kind", "Level", "List",
    "Map", "Metadata", "Method", "Mode", "Name", "Node", "None", "Null", "Object", "Ok", "Operator",
    "Option", "Options", "Ord", "Path", "Phase", "Policy", "Readiness", "Reason", "Ref",
    "Reference", "Result", "Scope", "Self", "Self_", "Send", "Set", "Sized", "Some", "Spec",
    "State", "Status", "Strategy", "String", "Sync", "Template", "Text", "Type", "Unset",
    "Validate", "Value", "Vec", "Version", "Composition", "ObjectFactory", "Overlay", "Referable",
];

/// Names are drawn from no more sites than this, to keep a type with thousands of them cheap.
const MAX_SITES: usize = 64;

pub(super) fn candidates(ty: &Type<'_>) -> Vec<String> {
    let path = &ty.site().path;
    let head = ident::kind(path.head);
    match ty.origin {
        Origin::Root => vec![head],
        Origin::Definition => {
            let qualified = ident::type_name(ident::camel_word(path.group) + &head);
            let is_kind = ty.field("apiVersion").is_some() && ty.field("metadata").is_some();
            let prefix = if is_kind { "Embedded" } else { "" };
            vec![format!("{prefix}{head}"), qualified]
        }
        Origin::Inline => inline_candidates(ty, &head),
    }
}

/// The field's name, then that with more and more of its parents, each also after the kind.
fn inline_candidates(ty: &Type<'_>, head: &str) -> Vec<String> {
    let sites = &ty.sites[..ty.sites.len().min(MAX_SITES)];
    let kinds: Vec<String> = sites
        .iter()
        .map(|site| ident::kind(site.path.head))
        .collect();
    let kind = common_suffix(&kinds).unwrap_or_else(|| head.to_owned());
    let mut parents = common_words(sites);
    let Some(mut name) = parents.pop() else {
        return vec![kind];
    };
    let mut names = Vec::new();
    if parents.is_empty() && ty.sites.iter().all(|site| section(site).is_some()) {
        names.push(format!("{kind}{name}"));
    } else {
        let fields: Vec<&str> = ty.fields().map(|(name, _)| name).collect();
        if let Some(core) = core_types::name_for(&fields) {
            names.push(core.to_owned());
        } else if fields == ["name"] && is_shared_reference(ty) {
            names.push("LocalObjectReference".to_owned());
        }
        let mut says_enough = !VAGUE.contains(&name.as_str()) && name.len() > 2;
        if says_enough {
            names.push(name.clone());
        }
        for parent in parents.iter().rev().take(3) {
            let longer = join(parent, &name);
            names.push(longer.clone());
            if says_enough {
                names.push(join(&kind, &name));
            }
            name = longer;
            says_enough = true;
        }
        names.push(join(&kind, &name));
    }
    names.push(join(head, &names[names.len() - 1]));
    names.dedup();
    names.into_iter().map(ident::type_name).collect()
}

/// `Spec` or `Status`, for a type that is just that of its kind.
pub(super) fn section(site: &Site<'_>) -> Option<&'static str> {
    match site.route.as_slice() {
        [Step::Field("spec")] => Some("Spec"),
        [Step::Field("status")] => Some("Status"),
        _ => None,
    }
}

/// Whether it is a reference under fields of different names, none of which should name it.
fn is_shared_reference(ty: &Type<'_>) -> bool {
    let first = ty.site().path.field();
    let fields = || ty.sites.iter().map(|site| site.path.field());
    let is_reference = |name: &str| name.contains("Ref") || name.contains("ecret");
    fields().any(|field| field != first) && fields().flatten().any(is_reference)
}

/// The words of the path that ends in the most usual field. The last is cut to what all sites
/// share.
fn common_words(sites: &[Site<'_>]) -> Vec<String> {
    let paths: Vec<Vec<String>> = sites.iter().map(words).collect();
    let fields: Vec<String> = paths
        .iter()
        .filter_map(|path| path.last().cloned())
        .collect();
    let mut counts = HashMap::<&str, usize>::new();
    for field in &fields {
        *counts.entry(field).or_default() += 1;
    }
    let count = |path: &&Vec<String>| path.last().map(|field| counts[field.as_str()]);
    let usual = paths.iter().rev().max_by_key(count);
    let mut words = usual.cloned().unwrap_or_default();
    if let Some(last) = words.last_mut()
        && let Some(suffix) = common_suffix(&fields)
        && !VAGUE.contains(&suffix.as_str())
    {
        *last = suffix;
    }
    words
}

/// A word for each field of a site's path, in the singular for a list.
fn words(site: &Site<'_>) -> Vec<String> {
    let mut steps = site.path.steps.as_slice();
    if let [Step::Field("spec"), Step::Field(_), ..] = steps {
        steps = &steps[1..];
    }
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

/// The words in which all the names end.
fn common_suffix(names: &[String]) -> Option<String> {
    let mut shared = ident::split(names.first()?);
    for name in names {
        let words = ident::split(name);
        while !words.ends_with(&shared) {
            shared.remove(0);
        }
    }
    (!shared.is_empty()).then(|| shared.concat())
}

/// Two names as one, without saying twice the words where they meet.
fn join(first: &str, second: &str) -> String {
    let (a, b) = (ident::split(first), ident::split(second));
    let longest = a.len().min(b.len().saturating_sub(1));
    let overlap = (1..=longest).rfind(|count| {
        let mut pairs = a[a.len() - count..].iter().zip(&b);
        pairs.all(|(x, y)| x.eq_ignore_ascii_case(y))
    });
    format!("{first}{}", b[overlap.unwrap_or(0)..].concat())
}
