//! The server's steps for a custom resource, in its order.

use crdsmith_schema::{Kind, Scale, Version};
use serde_json::Value;

use super::findings::Findings;
use super::metadata::{self, NameRule};
use super::node::Node;
use super::place::Place;
use super::report::Cause;
use super::{admit, constraints, lists, rules};

pub(super) fn check_resource(
    object: &Value,
    old: Option<&Value>,
    kind: &Kind,
    version: &Version,
    node: &Node,
    root: Place<'_>,
    findings: &mut Findings,
) {
    let mut new = object.clone();
    if !admit::admit(&mut new, node, version.status_subresource, root, findings) {
        return;
    }
    // A stored object is read through today's schema, in the version that is asked for.
    let old = old.filter(|old| old.is_object()).cloned().map(|mut old| {
        old["apiVersion"] = object["apiVersion"].clone();
        admit::admit(&mut old, node, false, Place::PLAIN, &mut findings.scratch());
        old
    });
    let old = old.as_ref();
    if let Some(fields) = new.as_object_mut().filter(|_| version.status_subresource) {
        fields.remove("status");
        fields.extend(
            old.and_then(|old| old.get("status"))
                .map(|status| ("status".to_owned(), status.clone())),
        );
    }

    metadata::check_root(
        object,
        old,
        NameRule::Subdomain,
        kind.namespaced,
        root,
        findings,
    );
    if let Some(name) = metadata::generated_name(&new["metadata"]) {
        new["metadata"]["name"] = name.into();
    }
    if let Some(scale) = &version.scale {
        check_scale(&new, scale, root, findings);
    }
    check_admitted(&new, old, node, root, findings);
}

pub(super) fn check_value(value: &Value, node: &Node, root: Place<'_>, findings: &mut Findings) {
    let mut value = value.clone();
    if admit::admit(&mut value, node, false, root, findings) {
        check_admitted(&value, None, node, root, findings);
    }
}

fn check_admitted(
    new: &Value,
    old: Option<&Value>,
    node: &Node,
    root: Place<'_>,
    findings: &mut Findings,
) {
    constraints::check(new, old, node, root, findings);
    check_embedded(new, node, root, findings);

    // One duplicate anywhere in the stored object excuses all in the new one.
    let (errors_before, mut stored) = (findings.errors().len(), findings.scratch());
    lists::check(new, node, root, findings);
    if let Some(old) = old.filter(|_| findings.errors().len() > errors_before) {
        lists::check(old, node, Place::PLAIN, &mut stored);
        if !stored.errors().is_empty() {
            findings.forgive(errors_before);
        }
    }
    rules::check(new, old, node, root, findings);
}

fn check_embedded(value: &Value, node: &Node, at: Place<'_>, findings: &mut Findings) {
    match (value, node.items.as_deref()) {
        _ if !node.holds_resources => {}
        (Value::Object(fields), _) => {
            if node.is_resource && !at.is_root() {
                metadata::check_embedded(value, at, findings);
            }
            for (name, value) in fields {
                if let Some(node) = node.field(name) {
                    check_embedded(value, node, at.key(name), findings);
                }
            }
        }
        (Value::Array(items), Some(node)) => {
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| check_embedded(item, node, at.index(index), findings));
        }
        _ => {}
    }
}

fn check_scale(object: &Value, scale: &Scale, root: Place<'_>, findings: &mut Findings) {
    for path in [&scale.spec_replicas_path, &scale.status_replicas_path] {
        follow(object, path, root, &mut |replicas, at| {
            if !replicas
                .as_i64()
                .is_some_and(|replicas| (0..=i32::MAX.into()).contains(&replicas))
            {
                findings.must(
                    Cause::Bounds,
                    at,
                    format_args!("be a count of replicas, from 0 to {}", i32::MAX),
                    replicas,
                );
            }
        });
    }
    if let Some(path) = &scale.label_selector_path {
        follow(object, path, root, &mut |selector, at| {
            if !selector.is_string() {
                findings.wrong_type(at, selector, "a string");
            }
        });
    }
}

/// Calls `found` on the value at a path such as `.spec.replicas`, if there is one.
fn follow(value: &Value, path: &str, at: Place<'_>, found: &mut dyn FnMut(&Value, Place<'_>)) {
    match path.strip_prefix('.') {
        _ if at.is_hole() => {}
        Some(path) => {
            let (name, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
            if let Some(value) = value.get(name) {
                follow(value, rest, at.key(name), found);
            }
        }
        None if path.is_empty() => found(value, at),
        None => {}
    }
}
