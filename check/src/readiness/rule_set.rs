//! Users' rules for many kinds: reading them from a document, and choosing each kind's evaluator.

use std::collections::{BTreeSet, HashSet};

use crdsmith_schema_model::{Error, FieldPath, Kind, group_of, split_api_version};
use serde::Deserialize;
use serde_json::Value;

use super::evaluator::Evaluator;
use super::rules::Rules;

const KEY: &str = "healthCheckExprs";

impl Rules {
    /// How an entry is written, for a message that helps.
    pub const SHAPE: &str = "each entry has `apiVersion`, `kind` and `current`, and may have `inProgress` and `failed`, all strings";

    /// The rules in a document, each with its path. The document is one entry, a list of them, or
    /// anything with a `healthCheckExprs` list at its top or in its `spec`. Any other manifest has
    /// none.
    ///
    /// # Errors
    /// The first entry that is malformed. Its expressions are not compiled.
    pub fn in_document(document: &Value) -> Result<Vec<(FieldPath, Self)>, Error> {
        let (path, list) = if document.is_array() {
            (FieldPath::default(), document)
        } else if let Some(list) = document.get(KEY) {
            (FieldPath::from_iter([KEY]), list)
        } else if let Some(list) = document["spec"].get(KEY) {
            (FieldPath::from_iter(["spec", KEY]), list)
        } else if document.get("metadata").is_some() || document["kind"] == "Kustomization" {
            return Ok(Vec::new());
        } else {
            return Ok(vec![read_entry(document, FieldPath::default())?]);
        };
        match list {
            Value::Array(entries) => {
                let read = |(index, entry)| read_entry(entry, path.join(index));
                entries.iter().enumerate().map(read).collect()
            }
            Value::Null => Ok(Vec::new()),
            _ => Err(mistake(path, "is not a list", "start each entry with `- `")),
        }
    }
}

fn mistake(path: FieldPath, cause: &str, remedy: &str) -> Error {
    Error::new(cause).with_remedy(remedy).with_path(path)
}

fn read_entry(entry: &Value, path: FieldPath) -> Result<(FieldPath, Rules), Error> {
    let Some(fields) = entry.as_object() else {
        return Err(mistake(path, "is not a readiness rule", Rules::SHAPE));
    };
    for (key, value) in fields {
        if !value.is_string() && !value.is_null() {
            let path = path.join(key.as_str());
            return Err(mistake(path, "is not a string", "put it in quotes"));
        }
    }
    let rules = Rules::deserialize(entry)
        .map_err(|error| mistake(path.clone(), &error.to_string(), Rules::SHAPE))?;
    // A bare group would be read as a version of the core group, and the rules would never apply.
    if rules.group().is_empty() && rules.api_version != "v1" {
        let (cause, remedy) = (
            "names no group and version",
            "write both, as in `example.com/v1`",
        );
        return Err(mistake(path.join("apiVersion"), cause, remedy));
    }
    Ok((path, rules))
}

/// Users' rules for any number of kinds, compiled. A later entry for a kind replaces an earlier
/// one.
///
/// ```
/// use crdsmith_check::{RuleSet, Rules};
///
/// let mut set = RuleSet::default();
/// set.add(Rules::new("example.com/v1", "Widget", "status.up"), None)?;
/// let widget = serde_json::json!({"status": {"up": true}});
/// assert!(set.evaluator("example.com/v2", "Widget", None).evaluate(&widget).is_ready());
/// # Ok::<(), crdsmith_schema::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RuleSet(Vec<(Rules, Evaluator)>);

impl RuleSet {
    /// Adds rules, and checks them against the `definition` of their kind if that is known.
    ///
    /// # Errors
    /// As [`Evaluator::from_rules`] and [`Rules::check`].
    pub fn add(&mut self, rules: Rules, definition: Option<&Kind>) -> Result<(), Error> {
        let evaluator = Evaluator::from_rules(&rules)?;
        if let Some(kind) = definition {
            // The rules apply to every version, so one that the CRD no longer has is no mistake.
            let named = kind.version(split_api_version(&rules.api_version).1);
            if let Some(version) = named.or(kind.versions.iter().find(|version| version.storage)) {
                rules.check(kind, version)?;
            }
        }
        self.0.push((rules, evaluator));
        Ok(())
    }

    /// The evaluator of the rules for this kind, or else for its whole group.
    pub fn find(&self, api_version: &str, kind: &str) -> Option<&Evaluator> {
        let all = self.0.iter().map(|(rules, _)| rules);
        let found = Rules::find(all, group_of(api_version), kind)?;
        let (_, evaluator) = self.0.iter().find(|(rules, _)| rules == found)?;
        Some(evaluator)
    }

    /// How to judge objects of a kind: by these rules, or else by the kind's `definition`, or else
    /// by each object alone.
    pub fn evaluator(&self, api_version: &str, kind: &str, definition: Option<&Kind>) -> Evaluator {
        if let Some(evaluator) = self.find(api_version, kind) {
            return evaluator.clone();
        }
        if let Some(definition) = definition
            && let Some(version) = definition.version(split_api_version(api_version).1)
        {
            return Evaluator::for_kind(definition, version);
        }
        Evaluator::default()
    }

    /// The group and kind of rules that may be misspelt: some objects are of their group, but none
    /// is of their kind. `used` has the `apiVersion` and kind of the objects.
    pub fn unmatched<'a>(
        &self,
        used: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> BTreeSet<(&str, &str)> {
        let (mut groups, mut kinds) = (HashSet::new(), HashSet::new());
        for (api_version, kind) in used {
            groups.insert(group_of(api_version));
            kinds.insert((group_of(api_version), kind));
        }
        let mut unmatched = BTreeSet::new();
        for (rules, _) in &self.0 {
            let (group, kind) = (rules.group(), rules.kind.as_str());
            if !kind.is_empty() && groups.contains(group) && !kinds.contains(&(group, kind)) {
                unmatched.insert((group, kind));
            }
        }
        unmatched
    }
}
