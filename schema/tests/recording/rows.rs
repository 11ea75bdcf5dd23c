//! Kinds as the rows of the recorded files, and those files on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use crdsmith_schema::embed::definition_name;
use crdsmith_schema::{Kind, KubernetesVersion, Schema};
use serde_json::{Value, json};

use crate::table;

/// One release's part of a file.
pub(crate) type Rows = BTreeMap<String, String>;

pub(crate) fn of_kinds<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> Rows {
    let mut rows = Rows::new();
    for kind in kinds {
        let version = &kind.versions[0];
        let mut row = json!({
            "definition": definition_name(version),
            "plural": kind.plural,
            "namespaced": kind.namespaced,
            "status": version.status_subresource,
        });
        if !kind.short_names.is_empty() {
            row["shortNames"] = json!(kind.short_names);
        }
        if version.deprecated {
            row["deprecated"] = true.into();
        }
        let warning = version.deprecation_warning.as_deref().unwrap_or_default();
        if let Some((_, successor)) = warning.split_once("; use ") {
            row["successor"] = successor.into();
        }
        let key = format!("{} {}", kind.api_version(version), kind.name);
        rows.insert(key, sorted(row));
    }
    rows
}

/// The definitions that these kinds reach, and their fields.
pub(crate) fn of_types<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> Rows {
    let mut rows = Rows::new();
    for kind in kinds {
        let mut pending = vec![definition_name(&kind.versions[0]).unwrap()];
        while let Some(name) = pending.pop() {
            if rows.contains_key(name) {
                continue;
            }
            let definition = kind.definitions.get(name).unwrap();
            definition.walk(&mut |inner| pending.extend(inner.reference.as_deref()));
            rows.insert(name.to_owned(), without_fields(definition));
            for (field, schema) in &definition.properties {
                rows.insert(format!("{name}/{field}"), sorted(schema.to_json()));
            }
        }
    }
    rows
}

fn without_fields(definition: &Schema) -> String {
    let mut bare = definition.clone();
    bare.properties.clear();
    sorted(bare.to_json())
}

fn sorted(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}

fn path(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("model/src/built_in/recorded/{file}.tsv"))
}

pub(crate) fn read(file: &str, release: KubernetesVersion) -> Rows {
    let text = fs::read_to_string(path(file)).unwrap();
    let rows = table::rows(&text, release.minor());
    rows.map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
}

/// Replaces one release's rows, and keeps those of the others.
pub(crate) fn write(file: &str, release: KubernetesVersion, rows: &Rows) {
    let mut all = BTreeMap::new();
    for &other in KubernetesVersion::ALL {
        all.insert(other, read(file, other));
    }
    all.insert(release, rows.clone());

    let mut text = String::from("# Written by scripts/record-kubernetes. See table.rs.\n");
    let keys: BTreeSet<&String> = all.values().flat_map(Rows::keys).collect();
    for key in keys {
        let value_in = |release: &KubernetesVersion| all[release].get(key);
        for run in KubernetesVersion::ALL.chunk_by(|a, b| value_in(a) == value_in(b)) {
            if let Some(value) = value_in(&run[0]) {
                writeln!(text, "{key}\t{value}{}", range(run)).unwrap();
            }
        }
    }
    fs::write(path(file), text).unwrap();
}

/// An end is left open where it can be, so that a new release changes only the rows that differ.
fn range(run: &[KubernetesVersion]) -> String {
    let all = KubernetesVersion::ALL;
    if run == all {
        return String::new();
    }
    let end = |own: Option<&KubernetesVersion>, outermost| match own {
        Some(release) if own != outermost => release.minor().to_string(),
        _ => String::new(),
    };
    let (first, last) = (end(run.first(), all.first()), end(run.last(), all.last()));
    format!("\t{first}..{last}")
}
