//! What changed between two sets of kinds, and what that can break.

mod change;
mod constraints;
mod defaults;
mod definition;
mod fields;
mod forms;
mod log;
mod prover;
mod side_effects;

use std::collections::{BTreeMap, BTreeSet};

pub use change::Change;
pub use prover::{Claim, Prover};

use crate::{Kind, Version};
use defaults::DefaultCounts;
use log::{Breaks, Log};

/// By group, kind and version.
type Served<'a> = BTreeMap<(&'a str, &'a str, &'a str), (&'a Kind, &'a Version)>;

/// Lists what differs between the served versions of two sets of kinds. Descriptions do not count.
///
/// It reads no pattern and no CEL, so it takes every new demand for a break. `crdsmith_check::diff`
/// tells which of them refuse nothing.
pub fn diff(old: &[Kind], new: &[Kind]) -> Vec<Change> {
    diff_with(old, new, &prover::NoProofs)
}

/// As [`diff`], but a new demand breaks no manifest if `prover` shows that all of them meet it.
pub fn diff_with(old: &[Kind], new: &[Kind], prover: &dyn Prover) -> Vec<Change> {
    let specs = definition::Specs::of(old.iter().chain(new));
    let (old, new) = (served(old), served(new));
    let defaults = DefaultCounts::new(
        old.iter()
            .filter_map(|(key, (_, before))| Some([*before, new.get(key)?.1])),
    );
    let (old_kinds, new_kinds) = (by_name(&old), by_name(&new));
    let mut changes = Vec::new();
    for key @ &(group, name, _) in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let Some(&(kind, version)) = new.get(key).or(old.get(key)) else {
            continue;
        };
        let mut log = Log::new(kind, version, prover, &mut changes);
        match (old.get(key), new.contains_key(key)) {
            (None, _) if old_kinds.contains_key(&(group, name)) => {
                log.add("version-added", Breaks::NOTHING, "the version is new");
            }
            (None, _) => log.add("kind-added", Breaks::NOTHING, "the kind is new"),
            (_, false) if new_kinds.contains_key(&(group, name)) => {
                log.add("version-removed", Breaks::BOTH, definition::NOT_SERVED);
            }
            (_, false) => log.add("kind-removed", Breaks::BOTH, "the kind is no longer served"),
            (Some(&(old_kind, old_version)), true) => {
                definition::compare(old_kind, old_version, &specs, &mut log);
                fields::compare(old_kind, old_version, &defaults, log);
            }
        }
    }
    for (name, old) in old_kinds {
        if let Some(new) = new_kinds.get(&name) {
            changes.extend(definition::unlisted_versions(&old, new));
        }
    }
    changes
}

/// As the generator does, a kind that serves nothing counts with its storage version.
fn served(kinds: &[Kind]) -> Served<'_> {
    let mut all = Served::new();
    for kind in kinds {
        let none_served = kind.versions.iter().all(|version| !version.served);
        for version in &kind.versions {
            if version.served || (none_served && (version.storage || kind.versions.len() == 1)) {
                let key = (&*kind.group, &*kind.name, &*version.name);
                all.entry(key).or_insert((kind, version));
            }
        }
    }
    all
}

/// The definitions of each group and kind. Some projects have a file for each version.
fn by_name<'a>(served: &Served<'a>) -> BTreeMap<(&'a str, &'a str), Vec<&'a Kind>> {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for (&(group, name, _), &(kind, _)) in served {
        kinds.entry((group, name)).or_default().push(kind);
    }
    kinds
}
