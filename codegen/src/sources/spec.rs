//! `sources.yaml`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crdsmith_check::Rules;
use serde::Deserialize;
use serde_json::Value;

use crate::options::Options;
use crate::{Error, Part};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SourcesFile {
    #[serde(rename = "format")]
    _format: u64,
    #[serde(default)]
    sources: Option<BTreeMap<String, SourceSpec>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SourceSpec {
    pub version: Option<String>,
    /// With `{version}` still in them.
    pub urls: Vec<String>,
    pub(super) paths: Vec<PathBuf>,
    save: Option<bool>,
    pub keep_dropped: bool,
    #[serde(rename = "crate")]
    pub(super) target: Option<CrateSpec>,
    pub readiness: Vec<Rules>,
    upstream_text: Option<bool>,
    reference: Option<String>,
    include: Vec<String>,
    exclude: Vec<String>,
    without: BTreeSet<Part>,
    modules: BTreeMap<String, String>,
    rename: BTreeMap<String, String>,
    #[serde(rename = "extern")]
    extern_types: BTreeMap<String, String>,
    derive: BTreeMap<String, Vec<String>>,
    attributes: BTreeMap<String, Vec<String>>,
    known_values: BTreeMap<String, Vec<String>>,
    k8s_openapi_types: bool,
    all_schemas: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CrateSpec {
    pub(super) name: String,
    pub(super) path: PathBuf,
    pub(super) feature: Option<String>,
    pub(super) runtime: Option<String>,
    #[serde(default)]
    pub(super) package: BTreeMap<String, Value>,
}

pub(super) fn parse(text: &str, file: &Path) -> Result<BTreeMap<String, SourceSpec>, Error> {
    let parsed: SourcesFile = super::format::parse(
        text,
        file,
        "see \"sources.yaml\" in the manual's page on generating",
    )?;
    let sources = parsed.sources.unwrap_or_default();
    for (name, source) in &sources {
        source.check(name).map_err(|(cause, remedy)| {
            Error::new(format!("sources.{name}: {cause}"), remedy).in_file(file)
        })?;
    }
    Ok(sources)
}

fn is_url(text: &str) -> bool {
    (text.starts_with("https://") || text.starts_with("http://"))
        && text
            .chars()
            .all(|c| c.is_ascii_graphic() && !"<>\"\\".contains(c))
}

impl SourceSpec {
    fn check(&self, name: &str) -> Result<(), (&'static str, &'static str)> {
        let is_word = |text: &str, more: &str| {
            text.starts_with(|c: char| c.is_ascii_alphanumeric())
                && text
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || more.contains(c))
        };
        let is_scalar = |value: &Value| value.is_string() || value.is_boolean();
        let mut package = self
            .target
            .iter()
            .flat_map(|target| target.package.values());
        if !is_word(name, "-_.") {
            Err((
                "the name is also a folder's",
                "use letters, digits, `-`, `_` and `.`",
            ))
        } else if self.urls.is_empty() && self.paths.is_empty() {
            Err(("has nothing to read", "give it `urls` or `paths`"))
        } else if !self
            .urls
            .iter()
            .chain(&self.reference)
            .all(|url| is_url(url))
        {
            Err((
                "has a URL that is not one",
                "start it with https://, and percent-encode spaces; local files go under `paths`",
            ))
        } else if self.version.is_none() && self.urls.iter().any(|url| url.contains("{version}")) {
            Err((
                "a URL holds `{version}`, but there is no version",
                "give it a `version`",
            ))
        } else if self
            .version
            .as_ref()
            .is_some_and(|version| !is_word(version, "-_.+/@") || version.contains(".."))
        {
            Err((
                "the version is not a tag, a branch or a commit",
                "write one such as `v1.2.3`",
            ))
        } else if self
            .feature()
            .is_some_and(|name| ["default", "schemars", "validate"].contains(&name.as_str()))
        {
            Err((
                "every generated crate has a feature of that name",
                "choose another `feature`",
            ))
        } else if !package.all(|value| {
            value
                .as_array()
                .map_or(is_scalar(value), |items| items.iter().all(is_scalar))
        }) {
            Err((
                "a value under `crate.package` is not text",
                "write text, a boolean or a list, and quote numbers",
            ))
        } else {
            Ok(())
        }
    }

    /// Whether its files are kept beside `sources.yaml`, and not only in the cache.
    pub fn saves(&self) -> bool {
        self.save.unwrap_or(true)
    }

    pub fn feature(&self) -> Option<&String> {
        self.target.as_ref()?.feature.as_ref()
    }

    /// The URLs at its version.
    pub fn expanded_urls(&self) -> Vec<String> {
        self.urls.iter().map(|url| self.expand(url)).collect()
    }

    fn expand(&self, url: &str) -> String {
        url.replace("{version}", self.version.as_deref().unwrap_or_default())
    }

    pub(super) fn options(&self) -> Options {
        let pairs = |lists: &BTreeMap<String, Vec<String>>| {
            lists
                .iter()
                .flat_map(|(selector, list)| {
                    list.iter().map(move |one| (selector.clone(), one.clone()))
                })
                .collect()
        };
        Options {
            include: self.include.clone(),
            exclude: self.exclude.clone(),
            without: self.without.clone(),
            readiness: self.readiness.clone(),
            rename: self.rename.clone().into_iter().collect(),
            extern_types: self.extern_types.clone().into_iter().collect(),
            derive: pairs(&self.derive),
            attributes: pairs(&self.attributes),
            known_values: self.known_values.clone().into_iter().collect(),
            modules: self.modules.clone(),
            strip_text: self.upstream_text == Some(false),
            reference: self.reference.as_ref().map(|url| self.expand(url)),
            k8s_openapi_types: self.k8s_openapi_types,
            all_schemas: self.all_schemas,
        }
    }
}
