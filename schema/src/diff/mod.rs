//! What changed between two sets of kinds, and what that can break.

mod constraints;
mod fields;

use std::collections::{BTreeMap, BTreeSet};

use crate::{Kind, Version};

const NOT_SERVED: &str = "the version is no longer served";

/// One difference between two sets of kinds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The API group.
    pub group: String,
    /// The kind.
    pub kind: String,
    /// The version.
    pub version: String,
    /// The field, as in `spec.rules[].name`; empty for the kind or the version as a whole.
    pub path: String,
    /// What happened, as a word for programs, such as `field-removed`. More may come.
    pub change: &'static str,
    /// What happened, for people.
    pub message: String,
    /// Whether a manifest that was valid can now be refused.
    pub breaks_manifests: bool,
    /// Whether code on the generated types can stop compiling or working, although the lock keeps
    /// their names.
    pub breaks_code: bool,
    /// Whether a struct's field becomes an `Option`. Factories and names stay, so this does not
    /// count as breaking.
    pub breaks_struct_fields: bool,
}

impl Change {
    /// Whether it can break anything.
    pub fn is_breaking(&self) -> bool {
        self.breaks_manifests || self.breaks_code
    }
}

#[derive(Clone, Copy)]
struct Breaks {
    manifests: bool,
    code: bool,
}

impl Breaks {
    const NOTHING: Self = Self::new(false, false);
    const MANIFESTS: Self = Self::new(true, false);
    const CODE: Self = Self::new(false, true);
    const BOTH: Self = Self::new(true, true);

    const fn new(manifests: bool, code: bool) -> Self {
        Self { manifests, code }
    }
}

/// The changes of one version of one kind.
struct Log<'a> {
    kind: &'a Kind,
    version: &'a Version,
    path: String,
    changes: &'a mut Vec<Change>,
}

impl Log<'_> {
    fn add(&mut self, change: &'static str, breaks: Breaks, message: impl Into<String>) {
        // The server discards the status of a manifest.
        let is_discarded =
            self.version.status_subresource && self.path.split(['.', '[']).next() == Some("status");
        self.changes.push(Change {
            group: self.kind.group.clone(),
            kind: self.kind.name.clone(),
            version: self.version.name.clone(),
            path: self.path.clone(),
            change,
            message: message.into(),
            breaks_manifests: breaks.manifests && !is_discarded,
            breaks_code: breaks.code,
            breaks_struct_fields: false,
        });
    }

    /// Logs a switch that has flipped, with the message for its new state.
    fn flipped(&mut self, change: &'static str, breaks: Breaks, is_on: bool, [on, off]: [&str; 2]) {
        self.add(change, breaks, if is_on { on } else { off });
    }
}

/// By group, kind and version.
type Served<'a> = BTreeMap<(&'a str, &'a str, &'a str), (&'a Kind, &'a Version)>;

/// Lists what differs between the served versions of two sets of kinds. Descriptions do not count.
pub fn diff(old: &[Kind], new: &[Kind]) -> Vec<Change> {
    let (old, new) = (served(old), served(new));
    let defaults = [&old, &new].map(|all| fields::defaults(all.values().copied()));
    let has_kind = |all: &Served<'_>, group: &str, name: &str| {
        all.keys().any(|key| (key.0, key.1) == (group, name))
    };
    let mut changes = Vec::new();
    for key @ (group, name, _) in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let Some(&(kind, version)) = new.get(key).or(old.get(key)) else {
            continue;
        };
        let mut log = Log {
            kind,
            version,
            path: String::new(),
            changes: &mut changes,
        };
        match (old.get(key), new.contains_key(key)) {
            (None, _) if has_kind(&old, group, name) => {
                log.add("version-added", Breaks::NOTHING, "the version is new");
            }
            (None, _) => log.add("kind-added", Breaks::NOTHING, "the kind is new"),
            (_, false) if has_kind(&new, group, name) => {
                log.add("version-removed", Breaks::BOTH, NOT_SERVED);
            }
            (_, false) => log.add("kind-removed", Breaks::BOTH, "the kind is no longer served"),
            (Some(&(old_kind, old_version)), true) => {
                compare_versions(old_kind, old_version, &mut log);
                fields::compare(old_kind, old_version, &defaults, log);
            }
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

fn compare_versions(old_kind: &Kind, old: &Version, log: &mut Log<'_>) {
    let (kind, new) = (log.kind, log.version);
    if old_kind.namespaced != kind.namespaced {
        let messages = ["now namespaced", "now cluster-scoped"];
        log.flipped("scope-changed", Breaks::BOTH, kind.namespaced, messages);
    }
    if old_kind.plural != kind.plural {
        let message = format!("the plural was {}, and is {}", old_kind.plural, kind.plural);
        log.add("plural-changed", Breaks::NOTHING, message);
    }
    if old.served && !new.served {
        log.add("version-removed", Breaks::MANIFESTS, NOT_SERVED);
    }
    if new.deprecated && !old.deprecated {
        let message = "the version is deprecated";
        log.add("version-deprecated", Breaks::NOTHING, message);
    }
    if new.storage && !old.storage {
        let message = "objects are now stored in this version";
        log.add("storage-changed", Breaks::NOTHING, message);
    }
    let is_subresource = new.status_subresource;
    if old.status_subresource != is_subresource {
        let tense = if is_subresource { "now" } else { "no longer" };
        let message = format!("status is {tense} a subresource");
        log.add("subresource-changed", Breaks::CODE, message);
    }
}
