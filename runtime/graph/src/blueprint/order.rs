//! The edges that nobody writes down, and the order that all edges give.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};

use crdsmith_schema::group_of;

use super::CompiledNode;
use super::TextOrCel::Text;
use crate::error::{Error, ErrorExt, Result};

/// Makes each object wait for the graph's Namespace that it lives in, and for the graph's CRD that
/// defines it.
pub(super) fn add_implied_edges(nodes: &mut [CompiledNode], default_namespace: Option<&str>) {
    let mut namespaces = HashMap::new();
    let mut crds = HashMap::new();
    for (index, node) in nodes.iter().enumerate() {
        let at = |path| node.template.text_or_cel_at(path);
        if node.api_version == "v1" && node.kind == "Namespace" {
            namespaces.extend(at(&["metadata", "name"]).map(|name| (name, index)));
        } else if node.is_crd() {
            let defined = at(&["spec", "group"]).zip(at(&["spec", "names", "kind"]));
            crds.extend(defined.map(|kind| (kind, index)));
        }
    }
    let mut edges = Vec::new();
    for node in &*nodes {
        let kind = (Text(group_of(&node.api_version)), Text(&node.kind));
        let mut implied = BTreeSet::from_iter(crds.get(&kind).copied());
        // A manifest does not tell its scope, but only for these two kinds would the wait do harm.
        let is_namespaced = match node.info {
            Some(info) => info.is_namespaced(),
            None => node.kind != "Namespace" && !node.is_crd(),
        };
        let own = node.template.text_or_cel_at(&["metadata", "namespace"]);
        if is_namespaced && let Some(namespace) = own.or(default_namespace.map(Text)) {
            implied.extend(namespaces.get(&namespace));
        }
        edges.push(implied);
    }
    for (node, implied) in nodes.iter_mut().zip(edges) {
        node.implied = implied;
    }
}

/// The position of each node in an order that has it after its `dependencies`, and is otherwise the
/// given one.
///
/// # Errors
/// A cycle, with its first node again at its end.
pub fn topological_ranks(dependencies: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let count = dependencies.len();
    let mut waiting: Vec<usize> = dependencies.iter().map(Vec::len).collect();
    let mut dependents = vec![Vec::new(); count];
    for (index, all) in dependencies.iter().enumerate() {
        for &dependency in all {
            dependents[dependency].push(index);
        }
    }
    // Kahn's algorithm, with a heap so that the earliest free node always goes next.
    let free = (0..count).filter(|&index| waiting[index] == 0);
    let mut free: BinaryHeap<_> = free.map(Reverse).collect();
    let mut ranks = vec![0; count];
    let mut rank = 0;
    while let Some(Reverse(index)) = free.pop() {
        ranks[index] = rank;
        rank += 1;
        for &dependent in &dependents[index] {
            waiting[dependent] -= 1;
            if waiting[dependent] == 0 {
                free.push(Reverse(dependent));
            }
        }
    }
    let is_waiting = |index: &usize| waiting[*index] > 0;
    // Each node that still waits has a dependency that does too, so following those comes round.
    let mut next = (0..count).find(is_waiting);
    let mut trail = Vec::new();
    let mut seen = HashMap::new();
    while let Some(current) = next {
        trail.push(current);
        if let Some(first) = seen.insert(current, trail.len() - 1) {
            return Err(trail.split_off(first));
        }
        next = dependencies[current].iter().copied().find(is_waiting);
    }
    Ok(ranks)
}

pub(super) fn sort(mut nodes: Vec<CompiledNode>) -> Result<Vec<CompiledNode>> {
    let dependencies = nodes.iter().map(|node| node.dependencies().collect());
    let ranks = topological_ranks(&dependencies.collect::<Vec<_>>()).map_err(|cycle| {
        let labels: Vec<_> = cycle.iter().map(|&index| &*nodes[index].label).collect();
        let cycle = labels.join(" -> ");
        Error::definition(format!("objects wait for each other in a cycle: {cycle}"))
            .with_help("replace one reference by a literal, or drop one `after`")
    })?;
    for node in &mut nodes {
        for edges in [&mut node.needs, &mut node.optional_needs, &mut node.implied] {
            *edges = edges.iter().map(|&index| ranks[index]).collect();
        }
    }
    let mut ranked: Vec<_> = ranks.into_iter().zip(nodes).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    Ok(ranked.into_iter().map(|(_, node)| node).collect())
}
