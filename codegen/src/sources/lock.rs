//! `sources.lock`: the hash of each downloaded file, and the record of names.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::format::{self, FORMAT};
use crate::Error;
use crate::record::UnitRecord;

const HEADER: &str = "# Written by crdsmith. Commit it: it pins the downloads, and keeps generated names from changing.\n";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    format: u64,
    #[serde(default)]
    pub sources: BTreeMap<String, Pin>,
    #[serde(default)]
    pub(super) types: Vec<UnitRecord>,
}

/// The files of one version of a source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub files: Vec<PinnedFile>,
    /// Files of earlier versions, newest first, that define kinds or versions which have been dropped since.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<PinnedFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PinnedFile {
    pub url: String,
    pub sha256: String,
    /// Its path from the source's folder, if it is saved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved: Option<String>,
}

impl Pin {
    pub fn all_files(&self) -> impl Iterator<Item = &PinnedFile> {
        self.files.iter().chain(&self.dropped)
    }
}

impl Default for Lock {
    fn default() -> Self {
        Self {
            format: FORMAT,
            sources: BTreeMap::new(),
            types: Vec::new(),
        }
    }
}

impl Lock {
    pub fn parse(text: &str, file: &Path) -> Result<Self, Error> {
        let remedy = "restore it from version control; `crdsmith sync` makes a new one, but names may then change";
        let lock: Self = format::parse(text, file, remedy)?;
        // All of these become paths.
        let is_inside = |path: &String| {
            Path::new(path)
                .components()
                .all(|component| matches!(component, Component::Normal(_)))
        };
        let is_sound = |pinned: &PinnedFile| {
            pinned.sha256.len() == 64
                && pinned.sha256.bytes().all(|byte| byte.is_ascii_hexdigit())
                && pinned.saved.iter().all(is_inside)
        };
        match lock
            .sources
            .iter()
            .find(|(name, pin)| !is_inside(name) || !pin.all_files().all(is_sound))
        {
            Some((name, _)) => Err(Error::new(
                format!("sources.{name} has a malformed SHA-256 or path"),
                remedy,
            )
            .in_file(file)),
            None => Ok(lock),
        }
    }

    /// Takes over another lock's record of names.
    pub fn adopt_names(&mut self, other: &Self) {
        self.types.clone_from(&other.types);
    }

    pub(super) fn to_text(&self) -> Result<String, Error> {
        let text = serde_yaml::to_string(self).map_err(|error| {
            Error::new(
                format!("the lock cannot be written: {error}"),
                "report this",
            )
        })?;
        Ok(format!("{HEADER}{text}"))
    }
}
