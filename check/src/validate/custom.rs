//! The server's steps for a custom resource, in its order.

use crdsmith_cel::Budget;
use crdsmith_schema_model::{KubernetesVersion, Scale};
use serde_json::Value;

use super::admit::admit;
use super::metadata::{self, NameRule};
use super::validator::Request;
use super::wording::Wanted;
use super::{Cause, Findings, Location, Node, constraints, lists, rules};

pub(super) fn check_resource(request: Request<'_>, node: &Node, findings: &mut Findings) {
    let Request { version, root, .. } = request;
    let mut new = request.object.clone();
    if !admit(&mut new, node, version.status_subresource, root, findings) {
        return;
    }
    // A stored object is read through today's schema, in the version that is asked for.
    let mut old = request.old.filter(|old| old.is_object()).cloned();
    if let Some(old) = &mut old {
        old["apiVersion"] = request.object["apiVersion"].clone();
        admit(old, node, false, Location::ROOT, &mut findings.scratch());
    }
    let old = old.as_ref();
    if version.status_subresource
        && let Some(fields) = new.as_object_mut()
    {
        fields.remove("status");
        if let Some(status) = old.and_then(|old| old.get("status")) {
            fields.insert("status".to_owned(), status.clone());
        }
    }

    metadata::check_root(Request { old, ..request }, NameRule::Subdomain, findings);
    if let Some(name) = metadata::generated_name(&new["metadata"]) {
        new["metadata"]["name"] = name.into();
    }
    if let Some(scale) = &version.scale {
        check_scale(&new, scale, root, findings);
    }
    let budget = &mut Budget::default();
    check_admitted(&new, old, node, request.kubernetes, root, budget, findings);
}

pub(super) fn check_value(
    value: &Value,
    node: &Node,
    kubernetes: KubernetesVersion,
    root: Location<'_>,
    findings: &mut Findings,
) {
    let mut value = value.clone();
    if admit(&mut value, node, false, root, findings) {
        let budget = &mut Budget::default();
        check_admitted(&value, None, node, kubernetes, root, budget, findings);
    }
}

pub(super) fn check_admitted(
    new: &Value,
    old: Option<&Value>,
    node: &Node,
    kubernetes: KubernetesVersion,
    root: Location<'_>,
    budget: &mut Budget,
    findings: &mut Findings,
) {
    constraints::check(new, old, node, kubernetes, root, findings);
    check_embedded(new, node, root, findings);

    // One duplicate anywhere in the stored object excuses all in the new one.
    let errors_before = findings.errors().len();
    let mut stored = findings.scratch();
    lists::check(new, node, root, findings);
    if let Some(old) = old
        && findings.errors().len() > errors_before
    {
        lists::check(old, node, Location::ROOT, &mut stored);
        if !stored.errors().is_empty() {
            findings.forgive(errors_before);
        }
    }
    rules::check(new, old, node, root, budget, findings);
}

pub(super) fn check_embedded(
    value: &Value,
    node: &Node,
    at: Location<'_>,
    findings: &mut Findings,
) {
    if !node.holds_resources {
        return;
    }
    if node.is_resource && value.is_object() && !at.is_root() {
        metadata::check_embedded(value, at, findings);
    }
    node.for_each_child(value, at, |value, node, at| {
        check_embedded(value, node, at, findings)
    });
}

fn check_scale(object: &Value, scale: &Scale, root: Location<'_>, findings: &mut Findings) {
    for path in [&scale.spec_replicas_path, &scale.status_replicas_path] {
        follow(object, path, root, &mut |replicas, at| {
            if !matches!(replicas.as_i64().map(i32::try_from), Some(Ok(0..))) {
                let demand = format_args!("be a count of replicas, from 0 to {}", i32::MAX);
                findings.must(Cause::Bounds, at, demand, replicas);
            }
        });
    }
    if let Some(path) = &scale.label_selector_path {
        follow(object, path, root, &mut |selector, at| {
            if !selector.is_string() {
                findings.wrong_type(at, selector, Wanted::STRING);
            }
        });
    }
}

/// Calls `found` on the value at a path such as `.spec.replicas`, if there is one.
fn follow(
    value: &Value,
    path: &str,
    at: Location<'_>,
    found: &mut dyn FnMut(&Value, Location<'_>),
) {
    if at.is_unresolved() {
        return;
    }
    if path.is_empty() {
        found(value, at);
    } else if let Some(path) = path.strip_prefix('.') {
        let (name, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
        if let Some(value) = value.get(name) {
            follow(value, rest, at.key(name), found);
        }
    }
}
