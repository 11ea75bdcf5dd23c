//! What the lock remembers of each type, so that no name changes by itself.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::model::{Origin, Site, Unit};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Record {
    pub(crate) name: String,
    /// The paths at which it stands.
    pub(crate) at: Vec<String>,
    /// The Rust name of each field or enum value.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) members: BTreeMap<String, String>,
    /// The same for a root's setters, which also reach into `spec`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) setters: BTreeMap<String, String>,
    /// The fields that its factory takes as arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) arguments: Vec<String>,
    /// The types of k8s-openapi that setters take for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) accepts: Vec<String>,
    /// The fields that have a getter for their default.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) defaults: Vec<String>,
    /// The fields that are JSON because its paths gained them with different types.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) mixed: Vec<String>,
}

/// The records of kinds that share types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct UnitRecord {
    pub(crate) group: String,
    pub(crate) sources: BTreeSet<String>,
    /// The group's module, unless the user chose one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) module: Option<String>,
    pub(crate) types: Vec<Record>,
}

#[derive(Default)]
pub(crate) struct Records {
    pub(crate) units: Vec<UnitRecord>,
    /// They come from a lock that this run will not write.
    pub(crate) is_read_only: bool,
}

impl Records {
    /// Records go by source and not by crate or module, so that moving the output renames nothing. Those whose sources
    /// have all gone serve a source that has none, which is most likely the same under another name.
    pub(crate) fn of(&self, group: &str, sources: &BTreeSet<String>) -> Vec<Record> {
        let units = self
            .units
            .iter()
            .filter(|unit| unit.group == group && !sources.is_empty());
        let mut own: Vec<_> = units
            .clone()
            .filter(|unit| !unit.sources.is_disjoint(sources))
            .collect();
        if own.is_empty() {
            own.extend(units.clone().find(|unit| unit.sources.is_empty()));
        }
        own.into_iter()
            .flat_map(|unit| unit.types.clone())
            .collect()
    }
}

/// The index of the record at each path.
pub(crate) fn by_path(records: &[Record]) -> HashMap<&str, usize> {
    let numbered = records.iter().enumerate();
    numbered
        .flat_map(|(index, record)| record.at.iter().map(move |path| (path.as_str(), index)))
        .collect()
}

/// How a record spells a path: as a selector.
pub(crate) fn path(unit: &Unit<'_>, site: &Site<'_>, origin: Origin) -> String {
    let place = &site.place;
    if unit.roots[site.root].kind.is_crd() {
        return format!("{}/{place}", place.version);
    }
    // A kind that another embeds stands twice, once as a root and once as a definition.
    let in_definition = origin == Origin::Definition || site.route.len() != place.steps.len();
    format!(
        "{}{}/{}/{place}",
        if in_definition { "#" } else { "" },
        place.group,
        place.version
    )
}
