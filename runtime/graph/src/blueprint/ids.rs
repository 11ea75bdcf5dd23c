//! Node ids. They follow kro's rules everywhere, so that a graph that deploys directly can also be exported.

use std::collections::{HashMap, HashSet};

use heck::ToLowerCamelCase;

use crate::Error;
use crate::graph::Entry;

const RESERVED: &str = "apiVersion context dependency dependencies each externalRef externalReference externalRefs \
    externalReferences graph instance item items kind kro metadata namespace object resource resourcegraphdefinition \
    resourceGraphDefinition resources root runtime schema self serviceAccountName spec status this variables vars version \
    true false null in as break const continue else for function if import let loop package return var void while";

/// Why a word cannot be an id, if it cannot.
pub(crate) fn fault(id: &str) -> Option<&'static str> {
    if !id.starts_with(|c: char| c.is_ascii_lowercase())
        || !id.chars().all(|c| c.is_ascii_alphanumeric())
    {
        Some("an id is a lower-case letter followed by letters and digits")
    } else if RESERVED.split(' ').any(|word| word == id) {
        Some("kro or CEL reserves that word")
    } else {
        None
    }
}

/// Hands out names that no other node or loop variable has.
#[derive(Default)]
pub(crate) struct Ids {
    taken: HashSet<String>,
    last_suffix: HashMap<String, usize>,
}

impl Ids {
    /// One id for each entry. Those that the user chose come first, so a default never takes one of them.
    pub(crate) fn assign(&mut self, entries: &[Entry]) -> Result<Vec<String>, Error> {
        for (entry, id) in entries
            .iter()
            .filter_map(|entry| Some((entry, entry.id.as_ref()?)))
        {
            let is_whole = entry.id_prefixes.is_empty();
            let taken =
                (is_whole && !self.taken.insert(id.clone())).then_some("another node has it");
            let built_in = (is_whole && hides_built_in(id))
                .then_some("CEL has a type or a library of that name");
            if let Some(cause) = fault(id).or(built_in).or(taken) {
                return Err(
                    Error::definition(format!("cannot have the id `{id}`: {cause}"))
                        .about(entry.describe()),
                );
            }
        }
        let id = |entry: &Entry| match &entry.id {
            Some(id) if entry.id_prefixes.is_empty() => id.clone(),
            _ => self.fresh(&default_id(entry)),
        };
        Ok(entries.iter().map(id).collect())
    }

    pub(super) fn fresh(&mut self, stem: &str) -> String {
        let suffix = self.last_suffix.entry(stem.to_owned()).or_insert(0);
        loop {
            *suffix += 1;
            let id = if *suffix == 1 {
                stem.to_owned()
            } else {
                format!("{stem}{suffix}")
            };
            if self.taken.insert(id.clone()) {
                return id;
            }
        }
    }
}

fn default_id(entry: &Entry) -> String {
    let text = |path| {
        entry
            .tree
            .text_at(path)
            .unwrap_or_default()
            .replace(|c: char| !c.is_ascii_alphanumeric(), " ")
    };
    let (name, kind) = (text(&["metadata", "name"]), text(&["kind"]));
    let own = entry
        .id
        .clone()
        .unwrap_or_else(|| format!("{name} {kind}").to_lower_camel_case());
    let id = entry
        .id_prefixes
        .iter()
        .fold(own, |id, prefix| prefix.clone() + &capitalized(id));
    if fault(&id).is_none() && !hides_built_in(&id) {
        id
    } else {
        format!("the{}", capitalized(id))
    }
}

fn capitalized(mut id: String) -> String {
    id.get_mut(..1)
        .into_iter()
        .for_each(str::make_ascii_uppercase);
    id
}

/// Whether CEL has a type or a library of this name.
pub(crate) fn hides_built_in(id: &str) -> bool {
    let words = "bool bytes double dyn int list map string type uint optional cel json hash random lists base64 ip cidr";
    words.split(' ').any(|word| word == id)
}
