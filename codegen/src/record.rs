//! Finds what the lock records of a type, so that no name changes by itself.

use std::collections::{BTreeSet, HashMap};

use crdsmith_sources::{TypeRecord, UnitRecord};

use crate::model::{Origin, Site, Unit};

#[derive(Default)]
pub(crate) struct Records {
    pub(crate) units: Vec<UnitRecord>,
    /// They come from a lock that this run will not write.
    pub(crate) is_read_only: bool,
}

impl Records {
    /// Records go by source and not by crate or module, so that moving the output renames nothing.
    /// A source with none takes those whose sources are all gone: it has most likely been renamed.
    pub(crate) fn of(&self, group: &str, sources: &BTreeSet<String>) -> Vec<TypeRecord> {
        if sources.is_empty() {
            return Vec::new();
        }
        let mut units = self.units.iter().filter(|unit| unit.group == group);
        let is_own = |unit: &&UnitRecord| sources.iter().any(|name| unit.sources.contains(name));
        let mut own: Vec<_> = units.clone().filter(is_own).collect();
        if own.is_empty() {
            own.extend(units.find(|unit| unit.sources.is_empty()));
        }
        own.iter().flat_map(|unit| &unit.types).cloned().collect()
    }
}

/// The index of the record at each path.
pub(crate) fn by_path(records: &[TypeRecord]) -> HashMap<&str, usize> {
    let mut indices = HashMap::new();
    for (index, record) in records.iter().enumerate() {
        for path in &record.at {
            indices.insert(path.as_str(), index);
        }
    }
    indices
}

/// A site as a record spells it, which is as a selector.
pub(crate) fn path(unit: &Unit<'_>, site: &Site<'_>, origin: Origin) -> String {
    let path = &site.path;
    if unit.roots[site.root].kind.is_crd() {
        return path.with_version();
    }
    // A kind that another embeds stands twice, once as a root and once as a definition.
    let in_definition = origin == Origin::Definition || site.route.len() != path.steps.len();
    let mark = if in_definition { "#" } else { "" };
    format!("{mark}{}/{}", path.group, path.with_version())
}
