//! Compares what a CRD says beside its schemas: names, versions, subresources and selectors.

use std::collections::{BTreeSet, HashMap};
use std::ptr;

use serde_json::Value;

use super::Change;
use super::forms::takes_unknown;
use super::log::{Breaks, Log};
use crate::json::{items, text};
use crate::{Kind, Scale, Schema, Type, Version};

pub(super) const NOT_SERVED: &str = "the version is no longer served";

/// The `spec` of each kind's CRD without its schemas, for what the model has no field for.
pub(super) struct Specs(HashMap<*const Kind, Value>);

impl Specs {
    pub(super) fn of<'a>(kinds: impl Iterator<Item = &'a Kind>) -> Self {
        let mut specs = HashMap::new();
        for kind in kinds {
            let Some(mut crd) = kind.to_crd() else {
                continue;
            };
            let mut spec = crd["spec"].take();
            for version in spec["versions"].as_array_mut().into_iter().flatten() {
                version["schema"].take();
            }
            specs.insert(ptr::from_ref(kind), spec);
        }
        Self(specs)
    }

    fn get(&self, kind: &Kind) -> Option<&Value> {
        self.0.get(&ptr::from_ref(kind))
    }
}

pub(super) fn compare(old_kind: &Kind, old: &Version, specs: &Specs, log: &mut Log<'_>) {
    let (kind, new) = (log.kind, log.version);
    if old_kind.namespaced != kind.namespaced {
        let messages = ["now namespaced", "now cluster-scoped"];
        let breaks = Breaks::BOTH.and_cluster(true);
        log.flipped("scope-changed", breaks, kind.namespaced, messages);
    }
    if old_kind.plural != kind.plural {
        let (from, to) = (&old_kind.plural, &kind.plural);
        let message = format!("the plural was {from}, and is {to}, which makes it another CRD");
        log.add("plural-changed", Breaks::NOTHING.and_cluster(true), message);
    }
    if old.served && !new.served {
        log.add("version-removed", Breaks::MANIFESTS, NOT_SERVED);
    }
    if new.deprecated && !old.deprecated {
        let message = "the version is deprecated";
        log.add("version-deprecated", Breaks::NOTHING, message);
    }
    if new.storage && !old.storage {
        let message = "objects are now stored in this version";
        log.add("storage-changed", Breaks::NOTHING, message);
    }
    compare_status(old, log);
    compare_scale(old, log);
    if let Some(specs) = specs.get(old_kind).zip(specs.get(kind)) {
        compare_names(specs.into(), log);
        compare_conversion(specs.into(), log);
        compare_selectable_fields(specs.into(), log);
    }
}

/// The server refuses a CRD that lacks a version in which the cluster has ever stored an object.
/// Any version that the old CRD lists may have been the storage version of an earlier release.
pub(super) fn unlisted_versions(old: &[&Kind], new: &[&Kind]) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut seen = BTreeSet::new();
    for kind in old.iter().filter(|kind| kind.is_crd()) {
        for version in &kind.versions {
            let name = &version.name;
            if new.iter().any(|kind| kind.version(name).is_some()) || !seen.insert(name) {
                continue;
            }
            let message = if version.storage {
                "the storage version is gone: the server refuses the CRD until the objects are migrated"
            } else {
                "the version is gone: the server refuses the CRD while `status.storedVersions` lists it"
            };
            let change = "stored-version-removed";
            changes.push(Change {
                breaks_cluster: true,
                ..Change::new(&kind.group, &kind.name, name, change, message)
            });
        }
    }
    changes
}

fn compare_names(specs: [&Value; 2], log: &mut Log<'_>) {
    let [before, after] = specs.map(|spec| other_names(&spec["names"]));
    for name in before.difference(&after) {
        let breaks = Breaks::NOTHING.and_cluster(true);
        log.add("name-removed", breaks, format!("{name} is gone"));
    }
}

/// The names by which scripts and clients may know a kind, beside its own and its plural.
fn other_names(names: &Value) -> BTreeSet<String> {
    let kind = text(&names["kind"]);
    let given_or = |key: &str, default: String| match text(&names[key]) {
        "" => default,
        given => given.to_owned(),
    };
    let singular = given_or("singular", kind.to_lowercase());
    let list = given_or("listKind", format!("{kind}List"));
    let mut all = BTreeSet::from([
        format!("the singular `{singular}`"),
        format!("the list kind `{list}`"),
    ]);
    for name in items(&names["shortNames"]) {
        all.insert(format!("the short name `{}`", text(name)));
    }
    for name in items(&names["categories"]) {
        all.insert(format!("the category `{}`", text(name)));
    }
    all
}

fn compare_conversion(specs: [&Value; 2], log: &mut Log<'_>) {
    let [had_webhook, needs_webhook] =
        specs.map(|spec| spec["conversion"]["strategy"] == "Webhook");
    if had_webhook == needs_webhook {
        return;
    }
    let converts = log.kind.versions.len() > 1;
    let messages = [
        "versions are now converted by a webhook, which must be running",
        "versions are no longer converted by a webhook, so only `apiVersion` is rewritten",
    ];
    let breaks = Breaks::NOTHING.and_cluster(converts);
    log.flipped("conversion-changed", breaks, needs_webhook, messages);
}

fn compare_status(old: &Version, log: &mut Log<'_>) {
    let new = log.version;
    if old.status_subresource == new.status_subresource {
        return;
    }
    let had_status =
        old.schema.properties.contains_key("status") || old.schema.preserve_unknown_fields;
    if new.status_subresource {
        // Code that wrote the status with the object now writes nothing.
        let breaks = Breaks::new(had_status && may_need_status(&new.schema), had_status);
        log.add("subresource-changed", breaks, "status is now a subresource");
    } else {
        // The status of a manifest used to be discarded, and is now validated.
        let breaks = Breaks::new(had_status, true).and_cluster(true);
        let message = "status is no longer a subresource";
        log.add("subresource-changed", breaks, message);
    }
}

/// Whether an object may be refused for losing its status.
fn may_need_status(root: &Schema) -> bool {
    let mut rules = root.rules.iter();
    let mut alternatives = root.all_of.iter().chain(&root.any_of).chain(&root.one_of);
    root.requires("status")
        || root.min_properties.is_some()
        || rules.any(|rule| rule.rule.contains("status"))
        || alternatives.next().or(root.not.as_deref()).is_some()
}

fn compare_scale(old: &Version, log: &mut Log<'_>) {
    let (from, to) = (old.scale.as_ref(), log.version.scale.as_ref());
    if from == to {
        return;
    }
    let Some(to) = to else {
        let message = "the scale subresource is gone, which autoscalers and `kubectl scale` use";
        return log.add("scale-changed", Breaks::NOTHING.and_cluster(true), message);
    };
    let (before, after) = (from.map(scale_paths), scale_paths(to));
    let mut may_refuse = false;
    let mut moves = false;
    for (index, path) in after.into_iter().enumerate() {
        let earlier = before.and_then(|paths| paths[index]);
        if earlier != path {
            moves |= earlier.is_some();
            let is_selector = index == 2;
            may_refuse |= path.is_some_and(|path| !fits_scale(old, path, is_selector, log));
        }
    }
    let paths = after.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let message = match from {
        Some(_) => format!("the scale subresource now reads {paths}"),
        None => format!("the scale subresource is new, and checks {paths}"),
    };
    let breaks = Breaks::new(may_refuse, false).and_cluster(moves);
    log.add("scale-changed", breaks, message);
}

fn scale_paths(scale: &Scale) -> [Option<&str>; 3] {
    [
        Some(&scale.spec_replicas_path),
        Some(&scale.status_replicas_path),
        scale.label_selector_path.as_deref(),
    ]
}

/// The server takes only a string for the selector, and only 0 to 2^31 - 1 for a count.
fn fits_scale(old: &Version, path: &str, is_selector: bool, log: &Log<'_>) -> bool {
    let path = path.trim_start_matches('.');
    if log.is_discarded(path) {
        return true;
    }
    let mut schema = &old.schema;
    for name in path.split('.') {
        match schema.properties.get(name).or(schema.map_values()) {
            Some(field) => schema = field,
            None => return !takes_unknown(schema),
        }
    }
    if schema.nullable {
        return false;
    }
    if is_selector {
        return schema.value_type == Some(Type::String);
    }
    schema.value_type == Some(Type::Integer)
        && !log.may_fail(schema, schema, |demand| {
            demand.minimum = Some(0.into());
            demand.maximum = Some(i32::MAX.into());
        })
}

fn compare_selectable_fields(specs: [&Value; 2], log: &mut Log<'_>) {
    let [before, after] = specs.map(|spec| {
        let versions = items(&spec["versions"]).iter();
        let versions = versions.filter(|version| version["name"] == log.version.name);
        let fields = versions.flat_map(|version| items(&version["selectableFields"]));
        let paths = fields.map(|field| text(&field["jsonPath"]).trim_start_matches('.'));
        paths.collect::<BTreeSet<_>>()
    });
    for path in before.symmetric_difference(&after) {
        log.path = (*path).to_owned();
        if before.contains(path) {
            let breaks = Breaks::NOTHING.and_cluster(true);
            let message = "field selectors can no longer use it";
            log.add("selectable-field-removed", breaks, message);
        } else {
            let message = "field selectors can now use it";
            log.add("selectable-field-added", Breaks::NOTHING, message);
        }
    }
    log.path.clear();
}
