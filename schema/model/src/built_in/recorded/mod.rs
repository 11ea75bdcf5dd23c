//! The kinds and types of each release, as its API server publishes them.
//!
//! `scripts/record-kubernetes` writes the files. A release is parsed when it is first asked for.

mod table;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;

use super::KubernetesVersion;
use crate::load::schema::DEFINITION_NAME;
use crate::model::{Definitions, Kind, Schema, Version, split_api_version};

/// The kinds that are served by default, by `apiVersion` and name.
const KINDS: &str = include_str!("kinds.tsv");
/// The alpha and beta kinds that a cluster may turn on, with the same keys.
const OPTIONAL: &str = include_str!("optional.tsv");
/// The definitions by name, each followed by its fields as `definition/field`.
const TYPES: &str = include_str!("types.tsv");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KindRow {
    definition: String,
    plural: String,
    namespaced: bool,
    status: bool,
    #[serde(default)]
    short_names: Vec<String>,
    #[serde(default)]
    deprecated: bool,
    /// The `apiVersion` and kind that take the place of a deprecated one.
    successor: Option<String>,
}

struct Release {
    kinds: Vec<Arc<Kind>>,
    definitions: Definitions,
}

impl KubernetesVersion {
    /// The kinds that this release serves by default, with their schemas as its server publishes
    /// them, but without descriptions. Each version of a kind is a `Kind` of its own.
    ///
    /// ```
    /// use crdsmith_schema::KubernetesVersion;
    ///
    /// let has_claims = |release: KubernetesVersion| {
    ///     release.kinds().iter().any(|kind| kind.is("resource.k8s.io", "ResourceClaim"))
    /// };
    /// assert!(!has_claims(KubernetesVersion::V1_33));
    /// assert!(has_claims(KubernetesVersion::V1_34));
    /// ```
    pub fn kinds(self) -> &'static [Arc<Kind>] {
        &self.release().kinds
    }

    /// The types of [`Self::kinds`], by names such as `io.k8s.api.core.v1.Container`.
    pub fn definitions(self) -> &'static Definitions {
        &self.release().definitions
    }

    /// The `apiVersion` and name of each kind that it has, whether served by default or not. No
    /// schema is parsed for this.
    pub fn kind_names(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        served_by_default(self).chain(names_in(OPTIONAL, self))
    }

    fn release(self) -> &'static Release {
        const COUNT: usize = KubernetesVersion::ALL.len();
        static RELEASES: [OnceLock<Release>; COUNT] = [const { OnceLock::new() }; COUNT];
        RELEASES[self.index()].get_or_init(|| {
            let definitions = read_definitions(self);
            let rows = table::rows(KINDS, self.minor());
            let kinds = rows.filter_map(|(key, row)| read_kind(key, row, &definitions));
            Release {
                kinds: kinds.map(Arc::new).collect(),
                definitions,
            }
        })
    }
}

pub(super) fn served_by_default(
    release: KubernetesVersion,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    names_in(KINDS, release)
}

fn names_in(
    file: &'static str,
    release: KubernetesVersion,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    table::rows(file, release.minor()).filter_map(|(key, _)| key.split_once(' '))
}

// A row that cannot be read is left out, here and below. A test makes sure that there is none.
fn read_definitions(release: KubernetesVersion) -> Definitions {
    let mut definitions = BTreeMap::<String, Schema>::new();
    for (key, row) in table::rows(TYPES, release.minor()) {
        let Some(schema) = read_schema(row) else {
            continue;
        };
        let Some((name, field)) = key.split_once('/') else {
            definitions.insert(key.to_owned(), schema);
            continue;
        };
        if let Some(definition) = definitions.get_mut(name) {
            definition.properties.insert(field.to_owned(), schema);
        }
    }
    Definitions(Arc::new(definitions))
}

fn read_schema(row: &str) -> Option<Schema> {
    Schema::from_json(&serde_json::from_str(row).ok()?).ok()
}

fn read_kind(key: &str, row: &str, definitions: &Definitions) -> Option<Kind> {
    let (api_version, name) = key.split_once(' ')?;
    let (group, version) = split_api_version(api_version);
    let row: KindRow = serde_json::from_str(row).ok()?;
    let mut schema = definitions.get(&row.definition)?.clone();
    let definition = row.definition.into();
    schema.other.insert(DEFINITION_NAME.into(), definition);
    let warn = |successor| format!("{key} is deprecated; use {successor}");
    let version = Version {
        name: version.to_owned(),
        served: true,
        storage: true,
        deprecated: row.deprecated,
        deprecation_warning: row.successor.map(warn),
        status_subresource: row.status,
        schema,
        ..Version::default()
    };
    Some(Kind {
        group: group.to_owned(),
        name: name.to_owned(),
        plural: row.plural,
        short_names: row.short_names,
        namespaced: row.namespaced,
        versions: vec![version],
        definitions: definitions.clone(),
        built_in: true,
        ..Kind::default()
    })
}
