//! Finds the user's objects that the old release accepts and the new one refuses.

use std::path::PathBuf;

use crdsmith_check::{Outcome, Validator};
use crdsmith_schema::json::text;
use crdsmith_schema::{
    Document, Error, FieldPath, Kind, Source, manifest_files, split_api_version,
};
use rayon::prelude::*;

/// How some manifests fare under a new release.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Refusals {
    /// How many objects have a kind of the old release.
    pub objects: usize,
    /// Those that only the new release refuses, in the order of their files.
    pub refused: Vec<Refusal>,
    /// How many the old release refuses too, which is not the fault of the new one.
    pub refused_before: usize,
    /// The documents that cannot be read, and the objects that the new release cannot fully judge.
    pub unchecked: Vec<Error>,
}

/// An object that only the new release refuses.
#[derive(Debug)]
#[non_exhaustive]
pub struct Refusal {
    /// The file that holds it.
    pub file: String,
    /// Its API group.
    pub group: String,
    /// Its version.
    pub version: String,
    /// Its kind.
    pub kind: String,
    /// Its name, after its namespace and a slash if it has one.
    pub name: String,
    /// Why it is refused, in the order of the file. Never empty.
    pub faults: Vec<Fault>,
}

/// One reason for a [`Refusal`]. It holds no value of the object, since reviews get published.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fault {
    /// The line, from 1.
    pub line: usize,
    /// The field.
    pub path: FieldPath,
    /// What is wrong with it.
    pub message: String,
}

impl Refusals {
    /// Judges the creation of each object in these files and folders under both releases.
    ///
    /// # Errors
    /// A path cannot be read, or holds no manifest.
    pub fn find(old: Vec<Kind>, new: Vec<Kind>, paths: &[PathBuf]) -> Result<Self, Error> {
        let [old, new] = [old, new].map(|kinds| Judge {
            names: kinds
                .iter()
                .map(|it| (it.group.clone(), it.name.clone()))
                .collect(),
            validator: Validator::from_iter(kinds).hiding_values(),
        });
        let mut all = Self::default();
        for path in paths {
            let files = manifest_files(path);
            if files.is_empty() {
                let error = Error::new("holds no manifest")
                    .with_remedy("only .yaml, .yml and .json files are read");
                return Err(error.in_file(path.display().to_string(), None));
            }
            let each = files.into_par_iter().map(|file| {
                let source = file.and_then(|file| Source::read(&file));
                source.map(|source| Self::in_source(&source, &old, &new))
            });
            for found in each.collect::<Vec<_>>() {
                match found {
                    Ok(found) => all.append(found),
                    Err(error) if path.is_dir() => all.unchecked.push(error),
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(all)
    }

    fn append(&mut self, other: Self) {
        self.objects += other.objects;
        self.refused.extend(other.refused);
        self.refused_before += other.refused_before;
        self.unchecked.extend(other.unchecked);
    }

    fn in_source(source: &Source, old: &Judge, new: &Judge) -> Self {
        let mut found = Self::default();
        for document in source.documents() {
            match document {
                Ok(document) => found.judge(&document, old, new),
                Err(error) => {
                    // The parser's words may quote a secret.
                    let position = error.position().cloned();
                    let unreadable = Error::new("cannot be read as a manifest");
                    found
                        .unchecked
                        .push(unreadable.in_file(source.name(), position));
                    if error.is_past_limit() {
                        break;
                    }
                }
            }
        }
        found
    }

    fn judge(&mut self, document: &Document, old: &Judge, new: &Judge) {
        let object = &document.value;
        let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        let (group, version) = split_api_version(api_version);
        if !old.has_kind(group, kind) {
            return;
        }
        self.objects += 1;
        if !old.serves(api_version, kind)
            || old.validator.validate(object).outcome() == Outcome::Invalid
        {
            self.refused_before += 1;
            return;
        }
        let mut faults = Vec::new();
        let mut add = |path: FieldPath, written: &FieldPath, message: String| {
            let line = document.locate_key(written).line;
            faults.push(Fault {
                line,
                path,
                message,
            });
        };
        if !new.has_kind(group, kind) {
            let path = FieldPath::from_iter(["kind"]);
            add(path.clone(), &path, "is no longer served".to_owned());
        } else if !new.serves(api_version, kind) {
            let path = FieldPath::from_iter(["apiVersion"]);
            add(
                path.clone(),
                &path,
                format!("{version} is no longer served"),
            );
        } else {
            let report = new.validator.validate(object);
            for error in report.errors() {
                add(
                    error.path().clone(),
                    error.written_path(),
                    error.message().to_owned(),
                );
            }
            if let ([], [finding, ..]) = (report.errors(), report.unchecked()) {
                let error = Error::new(finding.message()).with_path(finding.path().clone());
                self.unchecked.push(document.place(error));
            }
        }
        if faults.is_empty() {
            return;
        }
        faults.sort_by_key(|fault| fault.line);
        let metadata = &object["metadata"];
        let name = metadata["name"]
            .as_str()
            .unwrap_or(text(&metadata["generateName"]));
        self.refused.push(Refusal {
            file: document.source().name().to_owned(),
            group: group.to_owned(),
            version: version.to_owned(),
            kind: kind.to_owned(),
            name: match text(&metadata["namespace"]) {
                "" => name.to_owned(),
                namespace => format!("{namespace}/{name}"),
            },
            faults,
        });
    }
}

/// One release. A validator alone would also answer for the built-in kinds.
struct Judge {
    /// Each group and kind.
    names: Vec<(String, String)>,
    validator: Validator,
}

impl Judge {
    fn has_kind(&self, group: &str, kind: &str) -> bool {
        self.names
            .iter()
            .any(|name| name.0 == group && name.1 == kind)
    }

    fn serves(&self, api_version: &str, kind: &str) -> bool {
        let found = self.validator.find(api_version, kind);
        found.is_some_and(|(_, version)| version.served)
    }
}
