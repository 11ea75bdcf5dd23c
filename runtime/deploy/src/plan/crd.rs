//! The plan for a CRD that changes: its schemas in a few lines, and the live objects that it breaks.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use crdsmith_check::{Cause, Validator};
use crdsmith_schema::{FieldPath, Kind, Step, Version, value_at};
use serde_json::Value;

use super::{Change, Planner, diff};
use crate::Error;
use crate::cluster::{Call, Resource};
use crate::{Identity, items};

const SHOWN: usize = 3;

impl Planner<'_> {
    pub(super) async fn review_crd(
        &self,
        live: &Value,
        after: &Value,
        unknown: &[FieldPath],
        change: &mut Change,
    ) {
        let (Ok(old), Ok(new)) = (Kind::from_crd(live), Kind::from_crd(after)) else {
            return;
        };
        change.fields = diff::changes(
            &without_schemas(live),
            &without_schemas(after),
            &[],
            unknown,
        );
        let changes = crdsmith_schema::diff(std::slice::from_ref(&old), std::slice::from_ref(&new));
        for version in &new.versions {
            if old
                .version(&version.name)
                .is_some_and(|before| before.schema != version.schema)
            {
                let own: Vec<_> = changes
                    .iter()
                    .filter(|it| it.version == version.name && !it.path.is_empty())
                    .collect();
                change.add_note(summary(&version.name, &own));
            }
        }
        if !changes
            .iter()
            .any(|it| it.breaks_manifests || it.change == "field-removed")
        {
            return;
        }
        match self.find_broken(Arc::new(old), Arc::new(new)).await {
            Ok(broken) if broken.is_empty() => {}
            Ok(broken) => {
                let count = broken.len();
                let first = broken
                    .into_iter()
                    .take(SHOWN)
                    .collect::<Vec<_>>()
                    .join("; ");
                let more = if count > SHOWN {
                    format!("; and {} more", count - SHOWN)
                } else {
                    String::new()
                };
                change.interruption = Some(format!("it breaks live objects: {first}{more}"));
            }
            Err(cause) => change.add_note(format_args!("it may break live objects: {cause}")),
        }
    }

    /// A line for each live object that would lose a field, become invalid, or lose the version that it is written in.
    async fn find_broken(&self, old: Arc<Kind>, new: Arc<Kind>) -> Result<Vec<String>, Error> {
        let api = &self.session.api;
        let is_served =
            |kind: &Kind, name: &str| kind.version(name).is_some_and(|version| version.served);
        let served = old.versions.iter().filter(|version| version.served);
        // The stored version needs no conversion webhook.
        let Some(version) = served.max_by_key(|it| (is_served(&new, &it.name), it.storage)) else {
            return Ok(Vec::new());
        };
        let resource = Resource::new(
            &old.api_version(version),
            &old.name,
            &old.plural,
            old.namespaced,
        );
        let is_withdrawn = |version: &&Version| version.served && !is_served(&new, &version.name);
        let withdrawn: Vec<String> = old
            .versions
            .iter()
            .filter(is_withdrawn)
            .map(|it| old.api_version(it))
            .collect();
        // The graph's own objects are judged as they will be.
        let own: HashSet<Identity> = self
            .prepared
            .expected
            .iter()
            .map(|expected| expected.id.identity())
            .collect();
        let [before, after] =
            [&old, &new].map(|kind| Validator::from_iter([kind.clone()]).hiding_values());

        let mut broken = Vec::new();
        let judge = |objects: Vec<Value>| {
            for object in &objects {
                let id = resource.of_item(object).id;
                if own.contains(&id.identity()) {
                    continue;
                }
                let mut written_in = items(&object["metadata"]["managedFields"])
                    .iter()
                    .map(|entry| &entry["apiVersion"]);
                let harm = match written_in
                    .find_map(|used| withdrawn.iter().find(|name| used == *name))
                {
                    Some(name) => Some(format!("is written as {name}, which is no longer served")),
                    None if is_served(&new, &version.name) => {
                        harm(object, version, &before, &after)
                    }
                    None => None,
                };
                broken.extend(harm.map(|harm| format!("{id} {harm}")));
            }
            true
        };
        let listed = api.list(&Call::get(resource.url(None)), judge).await;
        listed.map_err(|failure| api.explain(&failure, "they cannot be listed"))?;
        Ok(broken)
    }
}

fn harm(
    object: &Value,
    old_version: &Version,
    before: &Validator,
    after: &Validator,
) -> Option<String> {
    let errors = after.validate(object);
    if errors.errors().is_empty() {
        return None;
    }
    let earlier = before.validate(object);
    let earlier: BTreeSet<_> = earlier
        .errors()
        .iter()
        .map(|error| (error.path(), error.cause()))
        .collect();
    let (mut lost, mut invalid) = (Vec::new(), Vec::new());
    for error in errors
        .errors()
        .iter()
        .filter(|error| !earlier.contains(&(error.path(), error.cause())))
    {
        if error.cause() != Cause::UnknownField {
            invalid.push(error.path().to_string());
        } else if default_at(old_version, error.path())
            != Some(value_at(object, error.path().steps()))
        {
            lost.push(error.path().to_string());
        }
    }
    if !lost.is_empty() {
        Some(format!("loses {}", some(&lost)))
    } else if !invalid.is_empty() {
        Some(format!("becomes invalid at {}", some(&invalid)))
    } else {
        None
    }
}

fn default_at<'a>(version: &'a Version, path: &FieldPath) -> Option<&'a Value> {
    let mut schema = &version.schema;
    for step in path.steps() {
        schema = match step {
            Step::Key(key) => schema.properties.get(key).or(schema.map_values())?,
            Step::Index(_) => schema.items.as_deref()?,
        };
    }
    schema.default.as_ref()
}

fn without_schemas(crd: &Value) -> Value {
    let mut crd = crd.clone();
    for version in crd["spec"]["versions"]
        .as_array_mut()
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut)
    {
        version.remove("schema");
    }
    crd
}

fn summary(version: &str, changes: &[&crdsmith_schema::Change]) -> String {
    if changes.is_empty() {
        return format!("schema {version}: only its descriptions or markers change");
    }
    let mut groups: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for change in changes {
        let group = match change.change {
            "field-removed" => "removed",
            _ if change.breaks_manifests => "stricter",
            "field-added" => "added",
            _ => "changed",
        };
        let paths = groups.entry(group).or_default();
        if paths.last() != Some(&change.path) {
            paths.push(change.path.clone());
        }
    }
    let lines = groups.iter().map(|(group, paths)| {
        format!("schema {version}, {} {group}: {}", paths.len(), some(paths))
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn some(paths: &[String]) -> String {
    let first = paths[..paths.len().min(SHOWN)].join(", ");
    if paths.len() > SHOWN {
        format!("{first}, ...")
    } else {
        first
    }
}
