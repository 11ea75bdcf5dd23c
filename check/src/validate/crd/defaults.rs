//! Each default must be a valid value as it stands: the defaults inside it are not filled in first.
//!
//! The server judges no default at or below `additionalProperties`.

use crdsmith_cel::Budget;
use crdsmith_schema_model::{Additional, KubernetesVersion, Schema};
use serde_json::{Value, json};

use super::definition::Definition;
use crate::validate::admit::{self, RESOURCE_FIELDS};
use crate::validate::{Findings, Location, Node, constraints, custom, metadata, rules};

/// Refuses unknown fields.
pub(super) fn check_fields(crd: &Definition<'_>, findings: &mut Findings) {
    for_each_default(crd, |found| {
        if found.in_resource_field.is_none() {
            admit::check_default(found.value, found.node, found.at, findings);
        }
    });
}

pub(super) fn check_values(crd: &Definition<'_>, runs_rules: bool, findings: &mut Findings) {
    // Defaults are judged with the formats that objects get one release later.
    let kubernetes = match crd.kubernetes {
        KubernetesVersion::V1_34 => KubernetesVersion::V1_35,
        other => other,
    };
    for_each_default(crd, |found| {
        let Found {
            value, node, at, ..
        } = found;
        let mut own = findings.scratch();
        match found.in_resource_field {
            Some(steps) => check_in_resource(value, steps, at, &mut own),
            None => custom::check_embedded(value, node, at, &mut own),
        }
        constraints::check(value, None, node, kubernetes, at, &mut own);
        // A default must hold when an object is created, and when it stays as it is.
        for old in [None, Some(value)] {
            if runs_rules && own.errors().is_empty() {
                rules::check(value, old, node, at, &mut Budget::default(), &mut own);
            }
        }
        for error in own.errors() {
            findings
                .error(error.cause, error.path.clone(), &error.message)
                .help = error.help.clone();
        }
        findings.take_unchecked(own, Location::ROOT);
    });
}

/// Judges a default for a part of an embedded resource's metadata, by a resource that has only it.
fn check_in_resource(
    default: &Value,
    steps: &[Option<&str>],
    at: Location<'_>,
    findings: &mut Findings,
) {
    let mut resource = default.clone();
    for step in steps.iter().rev() {
        resource = match step {
            Some(key) => json!({*key: resource}),
            None => json!([resource]),
        };
    }
    for (key, stand_in) in [("apiVersion", "v1"), ("kind", "Any")] {
        if let Some(fields) = resource.as_object_mut() {
            fields.entry(key).or_insert(stand_in.into());
        }
    }
    let mut own = findings.scratch();
    admit::check_default(
        &resource,
        &Node::of_root(&Schema::default()),
        Location::ROOT,
        &mut own,
    );
    metadata::check_embedded(&resource, Location::ROOT, &mut own);
    for error in own.errors() {
        let message = format!(
            "makes the resource invalid: {} {}",
            error.path, error.message
        );
        findings.error(error.cause, at, message);
    }
}

#[derive(Clone, Copy)]
struct Found<'a> {
    value: &'a Value,
    node: &'a Node,
    /// The keys, and `None` for an item, from a resource to here, if they begin with its
    /// `apiVersion`, `kind` or `metadata`.
    in_resource_field: Option<&'a [Option<&'a str>]>,
    at: Location<'a>,
}

fn for_each_default(crd: &Definition<'_>, mut check: impl FnMut(Found<'_>)) {
    crd.for_each_schema(|_, root, at| {
        // What has been decoded and has passed the checks of its keywords always loads.
        if let Ok(mut schema) = Schema::from_json(root) {
            forget_int_or_string(&mut schema);
            // A default for the root is judged like an embedded resource.
            let mut node = Node::of_root(&schema);
            node.holds_resources = true;
            visit(&node, &[], at, &mut check);
        }
    });
}

/// A default is held only to the `type`, if there is one.
fn forget_int_or_string(schema: &mut Schema) {
    schema.int_or_string = false;
    schema
        .properties
        .values_mut()
        .for_each(forget_int_or_string);
    if let Some(items) = &mut schema.items {
        forget_int_or_string(items);
    }
    if let Some(Additional::Schema(values)) = &mut schema.additional_properties {
        forget_int_or_string(values);
    }
}

fn visit(node: &Node, steps: &[Option<&str>], at: Location<'_>, check: &mut dyn FnMut(Found<'_>)) {
    if let Some(value) = &node.default {
        check(Found {
            value,
            node,
            in_resource_field: (!steps.is_empty()).then_some(steps),
            at: at.key("default"),
        });
    }
    let mut descend = |child, step: Option<&str>, at: Location<'_>| {
        let enters = node.is_resource && step.is_some_and(|key| RESOURCE_FIELDS.contains(&key));
        let mut steps = steps.to_vec();
        if enters || !steps.is_empty() {
            steps.push(step);
        }
        visit(child, &steps, at, check);
    };
    for (name, property) in &node.properties {
        descend(property, Some(name), at.key("properties").key(name));
    }
    if let Some(items) = &node.items {
        descend(items, None, at.key("items"));
    }
}
