//! Which kind a JSON Schema is for. Some say it themselves, and most only in their path.

use std::collections::BTreeSet;
use std::path::Path;

use crdsmith_schema::json::items;
use crdsmith_schema::split_api_version;
use serde_json::Value;

/// The parts of a schema that may name its kind.
pub(in crate::kinds) struct Clues<'a> {
    /// Its `x-kubernetes-group-version-kind`.
    pub(in crate::kinds) identities: &'a Value,
    /// The schema of `apiVersion`.
    pub(in crate::kinds) api_version: &'a Value,
    /// The schema of `kind`.
    pub(in crate::kinds) kind: &'a Value,
}

/// What is known of the kind that a schema is for.
pub(super) struct Subject {
    /// The kind's name, or else the file's in lower case and without the version. That may hold
    /// the group too, as in `widget-example`.
    pub(super) stem: String,
    /// Whether `stem` is the kind's name as it is written.
    pub(super) is_exact: bool,
    pub(super) group: Option<String>,
    pub(super) version: String,
    /// Whether the file's name rules out a custom kind, unless it names a group.
    is_core_style: bool,
}

impl Subject {
    pub(super) fn of(path: &Path, clues: &Clues<'_>) -> Option<Self> {
        match clues.identity() {
            Some((group, version, kind)) => Some(Self {
                stem: kind.to_owned(),
                is_exact: true,
                group: Some(group.to_owned()),
                version: version.to_owned(),
                is_core_style: false,
            }),
            None => Self::of_path(path),
        }
    }

    fn of_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?.to_ascii_lowercase();
        let name = name.strip_suffix(".json")?;
        let (stem, version) = name.rsplit_once(['_', '-'])?;
        let number = version.strip_prefix('v')?;
        if !number.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let path = std::path::absolute(path).ok()?;
        let folder = path.parent()?.file_name().and_then(|name| name.to_str());
        let is_bare = !stem.contains(['_', '-']);
        let group = folder.filter(|folder| is_bare && is_group(folder));
        Some(Self {
            stem: stem.to_owned(),
            is_exact: false,
            group: group.map(str::to_owned),
            version: version.to_owned(),
            // Folders of Kubernetes' own schemas have one such file for each struct of the core
            // group, and some share their name with a custom kind, as `probe-v1.json` does.
            is_core_style: name[stem.len()..].starts_with('-'),
        })
    }

    /// `None` if it is not for this kind, given that its stem is among the kind's [`stems`].
    /// Otherwise whether it names the group.
    pub(super) fn fit(&self, group: &str, name: &str, version: &str) -> Option<bool> {
        // A file's name would otherwise excuse `kind: widget`.
        let is_spelt_right = if self.is_exact {
            self.stem == name
        } else {
            is_capitalised(name)
        };
        if self.version != version || !is_spelt_right {
            return None;
        }
        match &self.group {
            Some(own) => (own == group).then_some(true),
            None if !self.stem.eq_ignore_ascii_case(name) => Some(true),
            None if self.is_core_style => None,
            None => Some(false),
        }
    }
}

impl Clues<'_> {
    /// The group, the version and the kind.
    fn identity(&self) -> Option<(&str, &str, &str)> {
        if let [one] = items(self.identities) {
            let [group, version, kind] = ["group", "version", "kind"].map(|key| one[key].as_str());
            return Some((group?, version?, kind?));
        }
        let (group, version) = split_api_version(only_value(self.api_version)?);
        Some((group, version, only_value(self.kind)?))
    }
}

fn only_value(schema: &Value) -> Option<&str> {
    match items(&schema["enum"]) {
        [only] => only.as_str(),
        _ => schema["const"].as_str(),
    }
}

/// Each [`Subject::stem`] that a schema for this kind may have. Converters write the group before
/// or after the kind, in full or up to its first dot.
pub(super) fn stems(group: &str, name: &str) -> BTreeSet<String> {
    let kind = name.to_ascii_lowercase();
    let short_group = group.split('.').next().unwrap_or(group);
    let mut stems = BTreeSet::from([name.to_owned(), kind.clone()]);
    for group in [group, short_group] {
        for separator in ['-', '_'] {
            stems.insert(format!("{kind}{separator}{group}"));
            stems.insert(format!("{group}{separator}{kind}"));
        }
    }
    stems
}

pub(super) fn is_capitalised(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase())
}

/// Whether a folder is named like `example.com`, and not like `v1.30.0-standalone` or `tmp.Xk3v`.
fn is_group(folder: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '.';
    let Some((start, end)) = folder.rsplit_once('.') else {
        return false;
    };
    !start.is_empty()
        && folder.chars().all(is_plain)
        && end.len() > 1
        && end.starts_with(|c: char| c.is_ascii_lowercase())
}
