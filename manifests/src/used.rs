//! The custom kinds that files of manifests use, and so need a schema for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crdsmith_runtime_graph::kro;
use crdsmith_schema::json::text;
use crdsmith_schema::{Error, Source, built_in, group_of, manifest_files};
use rayon::prelude::*;
use serde_json::Value;

use crate::definitions::DefinedKinds;
use crate::file::FileState;

/// What some files and folders use and define.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct UsedKinds {
    /// The `apiVersion` and the kind of each custom object, also of those in kro's definitions.
    pub custom: BTreeSet<(String, String)>,
    /// The kinds that the files define themselves.
    pub defined: DefinedKinds,
    /// How many objects they hold, built-in ones too.
    pub objects: usize,
    /// The first error of each file that could not be read in full, such as a chart's template.
    pub unreadable: Vec<Error>,
}

impl UsedKinds {
    /// Reads files, folders, or `-`. Documents that are no objects for a cluster are passed over.
    ///
    /// # Errors
    /// One of the paths does not exist.
    pub fn read(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut files = Vec::new();
        for path in paths {
            if path != "-"
                && let Err(cause) = path.metadata()
            {
                let error = Error::new(format!("cannot be read: {cause}")).with_source(cause);
                return Err(error.in_file(path.display().to_string(), None));
            }
            files.extend(manifest_files(path));
        }
        let each = files.into_par_iter().map(|file| match file {
            Ok(file) => Self::in_file(&file),
            Err(error) => Self {
                unreadable: vec![error],
                ..Self::default()
            },
        });
        Ok(each.reduce(Self::default, Self::merge))
    }

    fn in_file(path: &Path) -> Self {
        let mut used = Self::default();
        let file = FileState::default();
        for source in Source::read_in_pieces(path) {
            match source {
                Ok(source) => used.add_source(&source, &file),
                Err(error) => used.unreadable.push(error),
            }
        }
        used.unreadable.truncate(1);
        used
    }

    fn add_source(&mut self, source: &Source, file: &FileState) {
        for part in file.reached(source.parts()) {
            match file.parse(&part) {
                Ok(parsed) => {
                    for document in &parsed.documents {
                        self.defined.add(document);
                        self.add_object(&document.value);
                    }
                }
                Err(error) if self.unreadable.is_empty() => self.unreadable.push(error),
                Err(_) => {}
            }
        }
    }

    fn add_object(&mut self, object: &Value) {
        if is_for_cluster(object) {
            self.objects += 1;
        }
        for (api_version, kind) in custom_kinds(object) {
            self.custom
                .insert((api_version.to_owned(), kind.to_owned()));
        }
    }

    fn merge(mut self, later: Self) -> Self {
        self.custom.extend(later.custom);
        self.defined.kinds.extend(later.defined.kinds);
        self.defined.secret_kinds.extend(later.defined.secret_kinds);
        self.objects += later.objects;
        self.unreadable.extend(later.unreadable);
        self
    }
}

/// The `apiVersion` and the name of each custom kind that one document uses: its own, and those of
/// the resources of a ResourceGraphDefinition.
pub fn custom_kinds(object: &Value) -> Vec<(&str, &str)> {
    if !is_for_cluster(object) {
        return Vec::new();
    }
    let mut kinds = vec![(text(&object["apiVersion"]), text(&object["kind"]))];
    if kro::is_definition(object) {
        kinds.extend(kro::used_kinds(object));
    }
    kinds.retain(|&(api_version, kind)| is_custom(api_version, kind));
    kinds
}

/// Many tools give their own settings an `apiVersion` and a kind, but few give them `metadata`.
fn is_for_cluster(object: &Value) -> bool {
    let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
    let local = &object["metadata"]["annotations"]["config.kubernetes.io/local-config"];
    !api_version.is_empty()
        && !kind.is_empty()
        && object.get("metadata").is_some()
        && group_of(api_version) != "kustomize.config.k8s.io"
        && local != "true"
}

fn is_custom(api_version: &str, kind: &str) -> bool {
    let is_placeholder = |name: &str| name.contains("{{") || name.contains("${");
    !is_placeholder(api_version)
        && !is_placeholder(kind)
        && !built_in::is_kind(group_of(api_version), kind)
        && built_in::unknown_kind(api_version, kind).is_none()
}
