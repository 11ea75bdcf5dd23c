//! The edges that nobody writes down, and the order that all edges give.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use crdsmith_schema::group_of;

use super::CompiledNode;
use super::template::TextOrCel;
use crate::Error;

/// An object waits for the graph's Namespace that it lives in, and for the graph's CRD that defines it.
pub(super) fn add_implied_edges(parts: &mut [CompiledNode], default_namespace: Option<&str>) {
    let (mut namespaces, mut crds) = (HashMap::new(), HashMap::new());
    for (index, part) in parts.iter().enumerate() {
        let spelling = |path| part.template.text_or_cel_at(path);
        match (part.api_version.as_str(), part.kind.as_str()) {
            ("v1", "Namespace") => {
                namespaces.extend(spelling(&["metadata", "name"]).map(|name| (name, index)))
            }
            ("apiextensions.k8s.io/v1", "CustomResourceDefinition") => {
                crds.extend(
                    spelling(&["spec", "group"])
                        .zip(spelling(&["spec", "names", "kind"]))
                        .map(|kind| (kind, index)),
                );
            }
            _ => {}
        }
    }
    let implied = |part: &CompiledNode| {
        let group = group_of(&part.api_version);
        // A manifest does not tell its scope, but waiting for the namespace does no harm unless it is one of these.
        let namespaced = part.info.map_or(
            !matches!(&*part.kind, "Namespace" | "CustomResourceDefinition"),
            |info| info.is_namespaced(),
        );
        let namespace = part
            .template
            .text_or_cel_at(&["metadata", "namespace"])
            .or(default_namespace.map(TextOrCel::Text));
        let namespace = namespace
            .filter(|_| namespaced)
            .and_then(|name| namespaces.get(&name));
        namespace
            .into_iter()
            .chain(crds.get(&(TextOrCel::Text(group), TextOrCel::Text(&part.kind))))
            .copied()
            .collect()
    };
    let edges: Vec<_> = parts.iter().map(implied).collect();
    for (part, edges) in parts.iter_mut().zip(edges) {
        part.implied = edges;
    }
}

/// The place of each node in an order that has it after its `dependencies`, and is otherwise the given one. The error
/// is a cycle, with its first node again at its end.
pub fn topological_ranks(dependencies: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let mut waiting: Vec<usize> = dependencies.iter().map(Vec::len).collect();
    let mut dependents = vec![Vec::new(); waiting.len()];
    for (index, all) in dependencies.iter().enumerate() {
        all.iter()
            .for_each(|&dependency| dependents[dependency].push(index));
    }
    let mut free: BinaryHeap<_> = (0..waiting.len())
        .filter(|&index| waiting[index] == 0)
        .map(Reverse)
        .collect();
    let (mut places, mut placed) = (vec![0; waiting.len()], 0);
    while let Some(Reverse(index)) = free.pop() {
        places[index] = placed;
        placed += 1;
        for &dependent in &dependents[index] {
            waiting[dependent] -= 1;
            if waiting[dependent] == 0 {
                free.push(Reverse(dependent));
            }
        }
    }
    let Some(mut current) = waiting.iter().position(|&count| count > 0) else {
        return Ok(places);
    };
    // Each node that is still waiting has a dependency that is too, so following those must come round.
    let (mut trail, mut seen) = (Vec::new(), HashMap::new());
    loop {
        trail.push(current);
        if let Some(first) = seen.insert(current, trail.len() - 1) {
            return Err(trail.split_off(first));
        }
        current = dependencies[current]
            .iter()
            .copied()
            .find(|&dependency| waiting[dependency] > 0)
            .unwrap_or(current);
    }
}

pub(super) fn sort(parts: Vec<CompiledNode>) -> Result<Vec<CompiledNode>, Error> {
    let dependencies: Vec<_> = parts
        .iter()
        .map(|part| part.dependencies().collect())
        .collect();
    let places = topological_ranks(&dependencies).map_err(|cycle| {
        let cycle = cycle
            .into_iter()
            .map(|index| parts[index].label.as_str())
            .collect::<Vec<_>>()
            .join(" -> ");
        let help = "replace one reference by a literal, or drop one `after`";
        Error::definition(format!(
            "objects wait for each other in a cycle: {cycle}\n  help: {help}"
        ))
    })?;
    let mut sorted: Vec<(usize, CompiledNode)> = places.iter().copied().zip(parts).collect();
    sorted.sort_by_key(|(place, _)| *place);
    let renumber = |(_, mut part): (usize, CompiledNode)| {
        for edges in [&mut part.needs, &mut part.implied] {
            *edges = edges.iter().map(|&index| places[index]).collect();
        }
        part
    };
    Ok(sorted.into_iter().map(renumber).collect())
}
