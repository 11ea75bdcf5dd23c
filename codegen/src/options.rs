//! What a user can ask of the generator, alike in `build.rs` and in `sources.yaml`.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_check::Rules;
use serde::Deserialize;

/// A part of the output that can be left out. The data types cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Part {
    /// Factories and references.
    Factories,
    /// Readiness evaluators.
    Readiness,
    /// The schema, and with it `validate()`, `crd()` and `JsonSchema`.
    Schema,
    /// Descriptions in doc comments. The facts stay.
    Docs,
}

/// The overrides of one source, or of one build script, as they were written.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "public only to the command")]
pub struct Options {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub without: BTreeSet<Part>,
    pub readiness: Vec<Rules>,
    pub(crate) rename: Vec<(String, String)>,
    pub(crate) extern_types: Vec<(String, String)>,
    pub(crate) derive: Vec<(String, String)>,
    pub(crate) attributes: Vec<(String, String)>,
    pub(crate) known_values: Vec<(String, Vec<String>)>,
    pub(crate) modules: BTreeMap<String, String>,
    pub(crate) strip_text: bool,
    /// The URL of the API's own documentation.
    pub(crate) reference: Option<String>,
    /// Built-in kinds take k8s-openapi's structs for their data types.
    pub(crate) k8s_openapi_types: bool,
    /// The schemas of OpenAPI kinds are kept even if the kinds are not included.
    pub(crate) all_schemas: bool,
}
