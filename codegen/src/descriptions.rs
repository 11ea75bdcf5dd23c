//! Gives each type and field a description that is true at every path of the type.

use std::collections::HashSet;

use crate::model::{Body, Site, Type};

/// A field with more descriptions than this shows the first ones.
const MAX_SHOWN: usize = 4;

pub(crate) fn settle(types: &mut [Type<'_>]) {
    for ty in types {
        let sites = &ty.sites;
        ty.description = of_type(sites);
        if let Body::Struct(fields) = &mut ty.body {
            for (name, field) in fields {
                field.description = of_field(name, sites);
            }
        }
    }
}

/// One wording, and the first site that has it.
struct Variant<'a> {
    text: &'a str,
    site: &'a Site<'a>,
}

/// Only what all the paths say. The rest is on the fields that hold the type.
fn of_type(sites: &[Site<'_>]) -> Option<String> {
    let described = sites
        .iter()
        .map(|site| (site, site.schema.description.as_deref()));
    let (variants, is_everywhere) = variants(described);
    let text = match &variants[..] {
        [only] => only.text,
        _ => shared_sentences(&variants),
    };
    (is_everywhere && !text.is_empty()).then(|| text.to_owned())
}

/// What the paths say of a field. Where they differ, each wording follows its path.
fn of_field(name: &str, sites: &[Site<'_>]) -> Option<String> {
    let described = sites.iter().map(|site| {
        let schema = site.schema.properties.get(name);
        (site, schema.and_then(|one| one.description.as_deref()))
    });
    let (variants, is_everywhere) = variants(described);
    let first = variants.first()?;
    if variants.len() == 1 && is_everywhere {
        return Some(first.text.to_owned());
    }
    let shared = if is_everywhere {
        shared_sentences(&variants)
    } else {
        ""
    };
    let mut paragraphs = Vec::new();
    if !shared.is_empty() {
        paragraphs.push(shared.to_owned());
    } else if variants.len() > 1 {
        paragraphs.push("Its description depends on the path.".to_owned());
    }
    for Variant { text, site } in variants.iter().take(MAX_SHOWN) {
        let rest = text[shared.len()..].trim();
        if !rest.is_empty() {
            // A code fence counts only at the start of a line.
            let gap = if rest.starts_with(['`', '~']) {
                '\n'
            } else {
                ' '
            };
            paragraphs.push(format!("At `{}`:{gap}{rest}", site.path));
        }
    }
    if variants.len() > MAX_SHOWN {
        paragraphs.push("Other paths have descriptions of their own.".to_owned());
    }
    Some(paragraphs.join("\n\n"))
}

/// The distinct wordings, and whether they speak for all the sites. A site with none is spoken for
/// by one under a field of the same name, since large CRDs leave out repeated text.
fn variants<'a>(
    described: impl Iterator<Item = (&'a Site<'a>, Option<&'a str>)>,
) -> (Vec<Variant<'a>>, bool) {
    let mut variants: Vec<Variant<'a>> = Vec::new();
    let (mut seen, mut wordings) = (HashSet::new(), HashSet::new());
    let (mut spoken, mut silent) = (HashSet::new(), HashSet::new());
    for (site, text) in described {
        let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) else {
            silent.insert(site.path.field());
            continue;
        };
        spoken.insert(site.path.field());
        if seen.insert(text) && wordings.insert(Vec::from_iter(text.split_whitespace())) {
            variants.push(Variant { text, site });
        }
    }
    (variants, silent.is_subset(&spoken))
}

/// The whole sentences with which all the wordings begin, short of any code block.
fn shared_sentences<'a>(variants: &[Variant<'a>]) -> &'a str {
    let first = variants.first().map_or("", |variant| variant.text);
    let fence = ["```", "~~~"].iter().filter_map(|fence| first.find(fence));
    let prose = &first[..fence.min().unwrap_or(first.len())];
    let mut shared = 0;
    for (dot, _) in prose.match_indices('.') {
        let start = &first.as_bytes()[shared..=dot];
        let rest_of = |variant: &Variant<'a>| variant.text.as_bytes()[shared..].strip_prefix(start);
        if !variants.iter().all(|variant| rest_of(variant).is_some()) {
            break;
        }
        if variants.iter().all(|one| ends_sentence(one.text, dot + 1)) {
            shared = dot + 1;
        }
    }
    &first[..shared]
}

pub(crate) fn ends_sentence(text: &str, end: usize) -> bool {
    let (before, after) = text.split_at(end);
    let is_abbreviation = before.ends_with("e.g.") || before.ends_with("i.e.");
    !is_abbreviation && after.chars().next().is_none_or(char::is_whitespace)
}
