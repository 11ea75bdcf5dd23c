//! One part of a blueprint as an entry of `spec.resources`.

use std::collections::{BTreeSet, HashSet};

use crdsmith_check::Evaluator;
use serde_json::{Value, json};

use super::template::Writer;
use super::{Presence, cannot};
use crate::Error;
use crate::blueprint::{Blueprint, CompiledNode, CompiledTemplate};
use crate::compose::types::{Types, schema_of};
use crate::graph::{Role, UpdatePolicy};
use crate::kro::parts::{EACH, add_waits, instance_evaluator};
use crate::kro::text::wrapped;

pub(super) fn write(
    part: &CompiledNode,
    blueprint: &Blueprint,
    presence: &Presence<'_>,
    types: &Types<'_>,
) -> Result<Value, Error> {
    check_expressible(part, blueprint)?;
    let (items, alone) = (types.items(part), Writer { types, items: &[] });
    let mut object = Writer {
        types,
        items: &items,
    }
    .object(&part.template, &part.kind)?;
    let mut resource = json!({"id": part.id});
    let mut conditions: Vec<_> = part.conditions.iter().collect();
    if matches!(part.role, Role::Managed) {
        let awaited = explicit_edges(part, blueprint, presence);
        if !awaited.is_empty() {
            add_waits(&mut object, &awaited);
        }
        resource["template"] = object;
    } else {
        object.as_object_mut().map(|fields| fields.remove("spec"));
        resource["externalRef"] = object;
        // With no edge to those that it comes after, it must be left out by their own conditions.
        let earlier = reachable(unread(part, blueprint), |index| {
            blueprint.parts[index].needs.iter().copied()
        });
        conditions.extend(
            earlier
                .into_iter()
                .flat_map(|index| &blueprint.parts[index].conditions),
        );
    }

    let conditions = conditions
        .into_iter()
        .filter(|condition| !matches!(condition, CompiledTemplate::Literal(Value::Bool(true))));
    let mut conditions = conditions
        .map(|condition| alone.condition(condition))
        .collect::<Result<Vec<_>, _>>()?;
    conditions.dedup();
    let loops = part
        .loops
        .iter()
        .map(|(name, list)| Ok(json!({name: alone.list(list)?})));
    let sections = [
        (
            "includeWhen",
            conditions.into_iter().map(Value::from).collect(),
        ),
        ("forEach", loops.collect::<Result<Vec<_>, Error>>()?),
        (
            "readyWhen",
            ready_when(part)?.into_iter().map(Value::from).collect(),
        ),
    ];
    for (key, entries) in sections
        .into_iter()
        .filter(|(_, entries)| !entries.is_empty())
    {
        resource[key] = entries.into();
    }
    Ok(resource)
}

fn check_expressible(part: &CompiledNode, blueprint: &Blueprint) -> Result<(), Error> {
    let is_crd = |&index: &usize| blueprint.parts[index].kind == "CustomResourceDefinition";
    let (construct, remedy) = match part.role {
        Role::Step(_) => ("a step", "deploy directly, or make the step a Job"),
        _ if !part.readiness.closures.is_empty() => {
            ("a readiness closure", "give `ready_when` an expression")
        }
        _ if !part.scopes.is_empty() => {
            ("scopes", "drop the scope; a singleton shares what it holds")
        }
        Role::External | Role::Singleton(_) => return Ok(()),
        _ if part.is_persistent() => (
            "retention: it deletes every object with its instance",
            "call `persistent(false)` if that is acceptable, or make the object external",
        ),
        _ if part.update != UpdatePolicy::InPlace => {
            ("`create_only` or `recreate_if_immutable`", "drop that call")
        }
        _ if part.implied.iter().any(is_crd) => (
            "an object whose CRD is in the same graph: it needs each kind beforehand",
            "put the CRD in a singleton",
        ),
        _ => return Ok(()),
    };
    Err(cannot(construct, remedy))
}

/// The parts that it was put after, and that none of its expressions reads.
fn unread(part: &CompiledNode, blueprint: &Blueprint) -> Vec<usize> {
    let read: HashSet<&str> = part
        .programs()
        .flat_map(|program| program.variables())
        .collect();
    part.needs
        .iter()
        .copied()
        .filter(|&index| !read.contains(blueprint.parts[index].id.as_str()))
        .collect()
}

fn reachable<I: IntoIterator<Item = usize>>(
    mut pending: Vec<usize>,
    next: impl Fn(usize) -> I,
) -> BTreeSet<usize> {
    let mut found = BTreeSet::new();
    while let Some(index) = pending.pop() {
        if found.insert(index) {
            pending.extend(next(index));
        }
    }
    found
}

/// The edges that no expression gives kro. An external object has no template to hold its own, so its dependents do.
fn explicit_edges<'a>(
    part: &CompiledNode,
    blueprint: &'a Blueprint,
    presence: &Presence<'_>,
) -> Vec<(&'a str, bool)> {
    let passed_on = |index: usize| match &blueprint.parts[index] {
        CompiledNode {
            role: Role::Managed,
            ..
        } => Vec::new(),
        external => unread(external, blueprint),
    };
    // An edge to a Namespace that is left out would leave out its content too. Without one, kro retries until it exists.
    let is_certain = |index: &usize| {
        let id = blueprint.parts[*index].id.as_str();
        !presence.never.contains(id) && !presence.sometimes.contains(id)
    };
    let mut edges = reachable(
        part.needs
            .iter()
            .flat_map(|&index| passed_on(index))
            .collect(),
        passed_on,
    );
    edges.extend(part.implied.iter().copied().filter(is_certain));
    edges.retain(|index| !part.needs.contains(index));
    edges.extend(unread(part, blueprint));
    edges
        .into_iter()
        .map(|index| &blueprint.parts[index])
        .map(|it| (it.id.as_str(), !it.loops.is_empty()))
        .collect()
}

fn ready_when(part: &CompiledNode) -> Result<Option<String>, Error> {
    let usual = match (&part.role, part.info) {
        (Role::Singleton(_), _) => instance_evaluator(),
        (_, Some(info)) => info.evaluator().clone(),
        (_, None) => {
            Evaluator::for_object(&json!({"apiVersion": part.api_version, "kind": part.kind}))
        }
    };
    let base = part.readiness.base.clone().unwrap_or_else(|| usual.clone());
    if part.kind == "PersistentVolumeClaim" && base == usual {
        let construct =
            "the wait for a claim, which depends on its StorageClass and could last for ever";
        return Err(cannot(
            construct,
            "call `no_wait`, or give `ready_when` an expression",
        ));
    }
    let variable = if part.loops.is_empty() {
        &part.id
    } else {
        EACH
    };
    let evaluator = part
        .readiness
        .stricter
        .iter()
        .cloned()
        .fold(base, Evaluator::and);
    let cel = evaluator
        .to_cel(variable, schema_of(part))
        .map_err(|error| {
            cannot(
                format_args!("its readiness: {}", error.cause()),
                "call `no_wait`, or give `ready_when` an expression",
            )
        })?;
    let on_existence = Evaluator::exists().to_cel(variable, None).ok();
    Ok((Some(&cel) != on_existence.as_ref()).then(|| wrapped(&cel)))
}
