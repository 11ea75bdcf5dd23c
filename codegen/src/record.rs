//! What the lock remembers of each type, so that no name changes by itself.

use std::collections::BTreeMap;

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
}

/// The records of each unit.
pub(crate) type Records = BTreeMap<String, Vec<Record>>;

/// How a record spells a path: as a selector.
pub(crate) fn path(unit: &Unit<'_>, site: &Site<'_>, origin: Origin) -> String {
    let place = &site.place;
    if unit.roots[site.root].kind.is_crd() {
        return format!("{}/{place}", place.version);
    }
    // A kind that another embeds stands twice, once as a root and once as a definition.
    let in_definition = origin == Origin::Definition || site.route.len() != place.steps.len();
    format!("{}{}/{}/{place}", if in_definition { "#" } else { "" }, place.group, place.version)
}
