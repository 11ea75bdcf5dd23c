//! Users' readiness rules on the command line.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use crdsmith_check::{Evaluator, Rules};
use crdsmith_schema::{Error, FieldPath, Source, files, group_of, split_api_version};
use serde::Deserialize;
use serde_json::Value;

use crate::kinds::KnownKinds;
use crate::output;

const KEY: &str = "healthCheckExprs";
const SHAPE: &str = "each entry has `apiVersion`, `kind` and `current`, and may have `inProgress` and `failed`, all strings";

#[derive(Clone, clap::Args)]
pub(crate) struct RuleArgs {
    /// Readiness rules: a list like Flux's healthCheckExprs, or a Kustomization or HelmRelease that holds one; repeatable
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
}

impl RuleArgs {
    /// The project's rules, and over them the given ones. Those whose kind is known are checked against its schema.
    pub(crate) fn load(&self, kinds: &KnownKinds) -> anyhow::Result<RuleSet> {
        let mut set = RuleSet::default();
        for rules in kinds.rules() {
            set.add(rules, kinds, &|error| error.in_file("sources.yaml", None))?;
        }
        self.each(&mut |rules, place| set.add(&rules, kinds, place))?;
        Ok(set)
    }

    /// The given rules, as they were written.
    pub(crate) fn read(&self) -> anyhow::Result<Vec<Rules>> {
        let mut all = Vec::new();
        self.each(&mut |rules, _| {
            all.push(rules);
            Ok(())
        })?;
        Ok(all)
    }

    fn each(
        &self,
        take: &mut dyn FnMut(Rules, Place<'_>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        for given in &self.rules {
            let mut found = 0;
            for path in files(given) {
                for document in Source::read(&path?)?.documents() {
                    let document = document?;
                    for (path, entry) in
                        entries(&document.value).map_err(|error| document.place(error))?
                    {
                        let place = |error: Error| {
                            let path = path
                                .steps()
                                .iter()
                                .chain(error.path().steps())
                                .cloned()
                                .collect();
                            document.place(error.with_path(path))
                        };
                        take(read(entry).map_err(place)?, &place)?;
                        found += 1;
                    }
                }
            }
            if found == 0 {
                let error = Error::new("holds no readiness rule")
                    .with_remedy(format!("write a `{KEY}` list: {SHAPE}"));
                return Err(error.in_file(given.display().to_string(), None).into());
            }
        }
        Ok(())
    }
}

/// Gives an error about an entry the entry's position.
type Place<'a> = &'a dyn Fn(Error) -> Error;

/// Rules with their evaluators. A later entry for a kind replaces an earlier one.
#[derive(Default)]
pub(crate) struct RuleSet(Vec<(Rules, Evaluator)>);

impl RuleSet {
    fn add(&mut self, rules: &Rules, kinds: &KnownKinds, place: Place<'_>) -> anyhow::Result<()> {
        self.0
            .push((rules.clone(), Evaluator::from_rules(rules).map_err(place)?));
        if let Some(kind) = kinds.find(&rules.api_version, &rules.kind)? {
            // The rules apply to every version, so one that the CRD no longer has is no mistake.
            let named = kind.version(split_api_version(&rules.api_version).1);
            if let Some(version) = named.or(kind.versions.iter().find(|version| version.storage)) {
                rules.check(&kind, version).map_err(place)?;
            }
        }
        Ok(())
    }

    /// The evaluator of the rules for this kind, or else for its whole group.
    pub(crate) fn find(&self, api_version: &str, kind: &str) -> Option<&Evaluator> {
        let found = Rules::find(
            self.0.iter().map(|(rules, _)| rules),
            group_of(api_version),
            kind,
        )?;
        self.0
            .iter()
            .find(|(rules, _)| rules == found)
            .map(|(_, evaluator)| evaluator)
    }

    /// A misspelt kind would otherwise leave its objects to inference without a word.
    ///
    /// `used` has the `apiVersion` and kind of the objects, and `defined` the group and kind of CRDs that `known` lacks.
    pub(crate) fn warn_of_unmatched(
        &self,
        used: &BTreeSet<(String, String)>,
        defined: &BTreeSet<(String, String)>,
        known: &KnownKinds,
    ) -> anyhow::Result<()> {
        let used: HashSet<_> = used
            .iter()
            .map(|(api_version, kind)| (group_of(api_version), kind.as_str()))
            .collect();
        let groups: HashSet<_> = used.iter().map(|(group, _)| *group).collect();
        let named: BTreeSet<_> = self
            .0
            .iter()
            .map(|(rules, _)| (rules.group(), rules.kind.as_str()))
            .collect();
        for (group, kind) in named {
            let is_unused =
                !kind.is_empty() && groups.contains(group) && !used.contains(&(group, kind));
            if is_unused
                && !defined.contains(&(group.to_owned(), kind.to_owned()))
                && known.find(&format!("{group}/v1"), kind)?.is_none()
            {
                output::note(format_args!(
                    "warning: there are rules for the kind `{kind}`, but no such object or CRD"
                ));
            }
        }
        Ok(())
    }
}

/// The entries of a document, however much of the manifest around them was pasted too.
fn entries(document: &Value) -> Result<Vec<(FieldPath, &Value)>, Error> {
    let (path, list) = match (document.get(KEY), document["spec"].get(KEY)) {
        _ if document.is_array() => (FieldPath::default(), document),
        (Some(list), _) => (FieldPath::from_iter([KEY]), list),
        (None, Some(list)) => (FieldPath::from_iter(["spec", KEY]), list),
        // Another manifest, in a file of several.
        _ if document.get("metadata").is_some() || document["kind"] == "Kustomization" => {
            return Ok(Vec::new());
        }
        _ => return Ok(vec![(FieldPath::default(), document)]),
    };
    match list {
        Value::Array(entries) => Ok(entries
            .iter()
            .enumerate()
            .map(|(index, entry)| (path.join(index), entry))
            .collect()),
        Value::Null => Ok(Vec::new()),
        _ => Err(Error::new("is not a list")
            .with_remedy("start each entry with `- `")
            .with_path(path)),
    }
}

fn read(entry: &Value) -> Result<Rules, Error> {
    let fields = entry
        .as_object()
        .ok_or_else(|| Error::new("is not a readiness rule").with_remedy(SHAPE))?;
    if let Some((key, _)) = fields
        .iter()
        .find(|(_, value)| !value.is_string() && !value.is_null())
    {
        let error = Error::new("is not a string").with_remedy("put it in quotes");
        return Err(error.with_path(FieldPath::from_iter([key.as_str()])));
    }
    let rules = Rules::deserialize(entry)
        .map_err(|error| Error::new(error.to_string()).with_remedy(SHAPE))?;
    // A bare group would be read as a version of the core group, and the rules would never apply.
    if rules.group().is_empty() && rules.api_version != "v1" {
        let error = Error::new("names no group and version")
            .with_remedy("write both, as in `example.com/v1`");
        return Err(error.with_path(FieldPath::from_iter(["apiVersion"])));
    }
    Ok(rules)
}
