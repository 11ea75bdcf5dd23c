//! Gives the API server's verdict on an object, without a server.

mod admit;
mod built_in;
mod constraints;
mod custom;
mod definition;
mod findings;
mod formats;
mod lists;
mod metadata;
mod node;
mod numbers;
mod place;
mod previous;
mod report;
mod rules;
mod secret;
mod survey;
mod typed;
mod wording;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use crdsmith_schema::{FieldPath, Kind, Schema, Version, split_api_version, version_priority};
use serde_json::Value;

pub use self::definition::check_schema;
use self::findings::Findings;
use self::node::Node;
use self::place::{Holes, Place};
pub use self::report::{Cause, Finding, HIDDEN, Level, Outcome, Report};
pub use self::secret::check_secret_keys;
pub(crate) use crdsmith_schema::spelling::field_help;

/// A whole object's schema as CEL's checker takes it. References are not followed.
pub(crate) fn resource_type(schema: &Schema) -> impl crdsmith_cel::Schema + use<> {
    Node::of_root(schema)
}

/// Judges objects of the kinds that it was given, as the API server would.
///
/// A version's schema is compiled when an object first needs it. Clones share that work.
///
/// ```
/// use crdsmith_check::{Outcome, Validator};
/// use crdsmith_schema::Kind;
/// use serde_json::json;
///
/// let size = json!({"type": "integer", "x-kubernetes-validations": [{"rule": "self % 2 == 1"}]});
/// let schema = json!({"type": "object", "properties": {"size": size}});
/// let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "spec": {
///     "group": "example.com", "scope": "Namespaced", "names": {"kind": "Quorum", "plural": "quorums"},
///     "versions": [{"name": "v1", "served": true, "schema": {"openAPIV3Schema": schema}}],
/// }});
/// let validator = Validator::from_iter([Kind::from_crd(&crd)?]);
///
/// let object = json!({"apiVersion": "example.com/v1", "kind": "Quorum", "metadata": {"name": "a"}, "size": 2});
/// let report = validator.validate(&object);
/// assert_eq!(report.outcome(), Outcome::Invalid);
/// assert_eq!(report.to_string(), "error: size: failed rule: self % 2 == 1");
/// # Ok::<(), crdsmith_schema::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Validator {
    by_name: Arc<HashMap<String, Vec<Arc<Known>>>>,
    hide_values: bool,
    hide_unknown_keys: bool,
}

struct Known {
    kind: Arc<Kind>,
    /// For each version; `None` where the server decodes into a Go type instead.
    compiled: Vec<OnceLock<Option<Node>>>,
}

impl Validator {
    /// Adds a kind. For the versions that it has, it outranks those added before.
    pub fn add(&mut self, kind: impl Into<Arc<Kind>>) {
        let kind = kind.into();
        let compiled = kind.versions.iter().map(|_| OnceLock::new()).collect();
        Arc::make_mut(&mut self.by_name)
            .entry(kind.name.clone())
            .or_default()
            .push(Arc::new(Known { kind, compiled }));
    }

    /// The kind that judges objects of this `apiVersion` and kind, with that version.
    pub fn find(&self, api_version: &str, kind: &str) -> Option<(&Kind, &Version)> {
        let (group, version) = split_api_version(api_version);
        let mut candidates = self
            .by_name
            .get(kind)?
            .iter()
            .rev()
            .filter(|known| known.kind.group == group);
        candidates.find_map(|known| Some((&*known.kind, known.kind.version(version)?)))
    }

    /// The same validator, but no message holds a value of the object. A Secret's values are never shown anyway.
    #[must_use]
    pub fn hiding_values(&self) -> Self {
        Self {
            hide_values: true,
            ..self.clone()
        }
    }

    /// The same validator, for objects that are as secret as a Secret: it hides their unknown keys too.
    #[must_use]
    pub fn hiding_values_and_keys(&self) -> Self {
        Self {
            hide_unknown_keys: true,
            ..self.hiding_values()
        }
    }

    /// Judges the creation of an object.
    pub fn validate(&self, object: &Value) -> Report {
        self.judge(object, None, &[])
    }

    /// Judges the replacement of `old` by `new`: transition rules run, and errors in unchanged values are forgiven.
    pub fn validate_update(&self, new: &Value, old: &Value) -> Report {
        self.judge(new, Some(old), &[])
    }

    /// Judges a template whose values at the `unknown` paths are still references, and null.
    ///
    /// They count as present. What depends on them is left aside, and each is listed in [`Report::unchecked`].
    pub fn validate_partial(&self, object: &Value, unknown: &[FieldPath]) -> Report {
        self.judge(object, None, unknown)
    }

    fn judge(&self, object: &Value, old: Option<&Value>, unknown: &[FieldPath]) -> Report {
        let mut findings = Findings::new(!self.hide_values);
        findings.show_unknown_keys = !self.hide_unknown_keys && !crdsmith_schema::is_secret(object);
        if !survey::screen(object, old, &mut findings) || !survey::check_size(object, &mut findings)
        {
            return findings.into_report();
        }
        let holes = Holes::new(object, unknown, &mut findings);
        let root = Place::root(&holes);
        if let Some((kind, version, compiled)) = self.select(object, root, &mut findings) {
            match compiled.get_or_init(|| Node::of_resource(kind, version)) {
                Some(node) => {
                    custom::check_resource(object, old, kind, version, node, root, &mut findings)
                }
                None => built_in::check(object, old, kind, version, root, &mut findings),
            }
        }
        findings.into_report()
    }

    fn select(
        &self,
        object: &Value,
        root: Place<'_>,
        findings: &mut Findings,
    ) -> Option<(&Kind, &Version, &OnceLock<Option<Node>>)> {
        let (api_version, name) = type_of(object, root, findings)?;
        let (group, version_name) = split_api_version(api_version);
        let candidates = self
            .by_name
            .get(name)
            .into_iter()
            .flatten()
            .rev()
            .filter(|known| known.kind.group == group);
        let Some(latest) = candidates.clone().next() else {
            let message = format!(
                "no schema is known for `{}` in `{}`",
                wording::clip(name),
                wording::clip(api_version)
            );
            findings
                .unchecked(Cause::NoSchema, root.key("kind"), message)
                .help("check its spelling, or load its CRD");
            return None;
        };
        let found = candidates.into_iter().find_map(|known| {
            let mut versions = known.kind.versions.iter().zip(&known.compiled);
            let (version, compiled) = versions.find(|(version, _)| version.name == version_name)?;
            Some((&*known.kind, version, compiled))
        });
        match found {
            Some((kind, version, _)) if version.served => {
                if version.deprecated {
                    let standard = || format!("{api_version} {name} is deprecated");
                    let message = version.deprecation_warning.clone().unwrap_or_else(standard);
                    findings
                        .warning(Cause::Version, root.key("apiVersion"), message)
                        .maybe_help(better_version(kind));
                }
                found
            }
            _ => {
                let message = format!("{name} is not served in {}", wording::clip(api_version));
                findings
                    .error(Cause::Version, root.key("apiVersion"), message)
                    .maybe_help(better_version(&latest.kind));
                None
            }
        }
    }
}

/// The object's `apiVersion` and `kind`.
fn type_of<'a>(
    object: &'a Value,
    root: Place<'_>,
    findings: &mut Findings,
) -> Option<(&'a str, &'a str)> {
    if root.is_hole() {
        return None;
    }
    if !object.is_object() {
        let message = format!(
            "the document is {}, but must be a mapping",
            wording::type_of(object)
        );
        findings
            .error(Cause::Type, root, message)
            .help("give each object its own document, with apiVersion and kind");
        return None;
    }
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| {
        let (value, at) = (&object[key], root.key(key));
        match value.as_str() {
            _ if at.is_hole() => {}
            Some(text) if !text.is_empty() => return Some(text),
            None if !value.is_null() => findings.wrong_type(at, value, "a string"),
            _ => findings.missing(at),
        }
        None
    });
    api_version.zip(kind)
}

fn better_version(kind: &Kind) -> Option<String> {
    let current = kind
        .versions
        .iter()
        .filter(|version| version.served && !version.deprecated);
    current
        .min_by_key(|version| version_priority(&version.name))
        .map(|best| format!("use {}", kind.api_version(best)))
}

impl<K: Into<Arc<Kind>>> Extend<K> for Validator {
    fn extend<I: IntoIterator<Item = K>>(&mut self, kinds: I) {
        kinds.into_iter().for_each(|kind| self.add(kind));
    }
}

impl<K: Into<Arc<Kind>>> FromIterator<K> for Validator {
    fn from_iter<I: IntoIterator<Item = K>>(kinds: I) -> Self {
        let mut validator = Self::default();
        validator.extend(kinds);
        validator
    }
}

impl fmt::Debug for Validator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds: usize = self.by_name.values().map(Vec::len).sum();
        f.debug_struct("Validator")
            .field("kinds", &kinds)
            .finish_non_exhaustive()
    }
}

/// Judges and completes a bare value, such as a `spec`, as the API server would inside a custom resource.
///
/// ```
/// use crdsmith_check::{Outcome, SchemaValidator};
/// use crdsmith_schema::Schema;
/// use serde_json::json;
///
/// let schema = json!({"type": "object", "properties": {"size": {"type": "integer", "default": 3}}});
/// let validator = SchemaValidator::new(&Schema::from_json(&schema)?);
/// let mut spec = json!({"size": null});
/// validator.apply_defaults(&mut spec);
/// assert_eq!(spec, json!({"size": 3}));
/// assert_eq!(validator.validate(&json!({"sise": 3})).outcome(), Outcome::Invalid);
/// # Ok::<(), crdsmith_schema::Error>(())
/// ```
#[derive(Clone)]
pub struct SchemaValidator {
    node: Arc<Node>,
    hide_values: bool,
}

impl SchemaValidator {
    /// Compiles a schema. Clones share the result.
    pub fn new(schema: &Schema) -> Self {
        Self {
            node: Arc::new(Node::of_value(schema)),
            hide_values: false,
        }
    }

    /// The same validator, but no message holds any part of the value.
    #[must_use]
    pub fn hiding_values(&self) -> Self {
        Self {
            hide_values: true,
            ..self.clone()
        }
    }

    /// Fills in the defaults, and removes the nulls that the schema does not allow. Unknown fields stay.
    pub fn apply_defaults(&self, value: &mut Value) {
        admit::apply_defaults(value, &self.node);
    }

    /// Judges the value, as it is after its defaults.
    pub fn validate(&self, value: &Value) -> Report {
        self.validate_partial(value, &[])
    }

    /// As [`Validator::validate_partial`].
    pub fn validate_partial(&self, value: &Value, unknown: &[FieldPath]) -> Report {
        let mut findings = Findings::new(!self.hide_values);
        if survey::screen(value, None, &mut findings) {
            let holes = Holes::new(value, unknown, &mut findings);
            custom::check_value(value, &self.node, Place::root(&holes), &mut findings);
        }
        findings.into_report()
    }
}

impl fmt::Debug for SchemaValidator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SchemaValidator").finish_non_exhaustive()
    }
}
