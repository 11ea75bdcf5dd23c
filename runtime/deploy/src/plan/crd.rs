//! The plan for a CRD that changes: its schemas in a few lines, and the live objects that it
//! breaks.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::slice;
use std::sync::Arc;

use crdsmith_check::{Cause, Validator};
use crdsmith_schema::json::items;
use crdsmith_schema::{FieldPath, Kind, Step, Version, value_at};
use serde_json::Value;

use super::{Change, Planner, diff};
use crate::cluster::{Call, Resource};
use crate::desired::items_mut;
use crate::util::abbreviate;
use crate::{ObjectIdExt, Result};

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
        let (live, after) = (without_schemas(live), without_schemas(after));
        change.fields = diff::changes(&live, &after, &[], unknown);
        let changes = crdsmith_schema::diff(slice::from_ref(&old), slice::from_ref(&new));
        for version in &new.versions {
            let before = old.version(&version.name);
            if before.is_some_and(|before| before.schema != version.schema) {
                change.add_note(summary(&version.name, &changes));
            }
        }
        let may_harm = |change: &crdsmith_schema::Change| {
            change.breaks_manifests || change.change == "field-removed"
        };
        if !changes.iter().any(may_harm) {
            return;
        }
        match self.find_broken(Arc::new(old), Arc::new(new)).await {
            Ok(broken) if broken.is_empty() => {}
            Ok(mut broken) => {
                abbreviate(&mut broken, SHOWN);
                change.interruption =
                    Some(format!("it breaks live objects: {}", broken.join("; ")));
            }
            Err(cause) => change.add_note(format!("it may break live objects: {cause}")),
        }
    }

    /// A line for each live object that would lose a field, become invalid, or lose the version
    /// that it is written in.
    async fn find_broken(&self, old: Arc<Kind>, new: Arc<Kind>) -> Result<Vec<String>> {
        let api = &self.session.api;
        let stays = |version: &Version| new.version(&version.name).is_some_and(|new| new.served);
        let served = || old.versions.iter().filter(|version| version.served);
        // The stored version needs no conversion webhook.
        let Some(version) = served().max_by_key(|version| (stays(version), version.storage)) else {
            return Ok(Vec::new());
        };
        let api_version = old.api_version(version);
        let resource = Resource::new(&api_version, &old.name, &old.plural, old.namespaced);
        let withdrawn: Vec<String> = served()
            .filter(|version| !stays(version))
            .map(|version| old.api_version(version))
            .collect();
        // The graph's own objects are judged as they will be.
        let expected = self.prepared.expected.iter();
        let own: HashSet<_> = expected.map(|object| object.id.identity()).collect();
        let validators =
            [&old, &new].map(|kind| Validator::from_iter([kind.clone()]).hiding_values());

        let mut broken = Vec::new();
        let take_page = |objects: Vec<Value>| {
            for object in &objects {
                let id = resource.of_item(object).id;
                if own.contains(&id.identity()) {
                    continue;
                }
                let used = items(&object["metadata"]["managedFields"])
                    .iter()
                    .find_map(|entry| withdrawn.iter().find(|name| entry["apiVersion"] == **name));
                if let Some(name) = used {
                    broken.push(format!(
                        "{id} is written as {name}, which is no longer served"
                    ));
                } else if stays(version)
                    && let Some(harm) = harm(object, version, &validators)
                {
                    broken.push(format!("{id} {harm}"));
                }
            }
            true
        };
        let listed = api.list(&Call::get(resource.url(None)), take_page).await;
        listed.map_err(|failure| api.explain(&failure, "they cannot be listed"))?;
        Ok(broken)
    }
}

/// What the new schema does to an object that the old one did not. Losing a mere default is no
/// harm.
fn harm(object: &Value, old_version: &Version, [old, new]: &[Validator; 2]) -> Option<String> {
    let after = new.validate(object);
    if after.errors().is_empty() {
        return None;
    }
    let before = old.validate(object);
    let before = before.errors().iter();
    let before: BTreeSet<_> = before.map(|error| (error.path(), error.cause())).collect();
    let (mut lost, mut invalid) = (Vec::new(), Vec::new());
    for error in after.errors() {
        let (path, cause) = (error.path(), error.cause());
        if before.contains(&(path, cause)) {
            continue;
        }
        if cause != Cause::UnknownField {
            invalid.push(path.to_string());
        } else if default_at(old_version, path) != Some(value_at(object, path)) {
            lost.push(path.to_string());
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
    for version in items_mut(&mut crd["spec"], "versions") {
        if let Some(fields) = version.as_object_mut() {
            fields.remove("schema");
        }
    }
    crd
}

fn summary(version: &str, changes: &[crdsmith_schema::Change]) -> String {
    let mut groups: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for change in changes {
        if change.version != version || change.path.is_empty() {
            continue;
        }
        let group = match (change.change, change.breaks_manifests) {
            ("field-removed", _) => "removed",
            (_, true) => "stricter",
            ("field-added", _) => "added",
            _ => "changed",
        };
        let paths = groups.entry(group).or_default();
        if paths.last() != Some(&change.path) {
            paths.push(change.path.clone());
        }
    }
    if groups.is_empty() {
        return format!("schema {version}: only its descriptions or markers change");
    }
    let lines = groups.iter().map(|(group, paths)| {
        format!("schema {version}, {} {group}: {}", paths.len(), some(paths))
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn some(paths: &[String]) -> String {
    let first = paths[..paths.len().min(SHOWN)].join(", ");
    let more = if paths.len() > SHOWN { ", ..." } else { "" };
    first + more
}
