//! Edges from controllers to the CRDs that they watch.

use std::collections::BTreeMap;

use super::Object;
use crate::object::Live;
use crate::schedule::{Edge, Until};
use crate::{operators, text};

/// A workload starts once the CRDs of each API group that it may watch are established.
///
/// Many controllers look for their kinds only when they start, and ignore for good those that are not served yet.
pub(super) fn edges(objects: &[Object<'_>]) -> Vec<(usize, Edge)> {
    let mut crds: BTreeMap<&str, Vec<Edge>> = BTreeMap::new();
    for crd in objects.iter().filter(|object| object.id.is_crd()) {
        crds.entry(text(&crd.value["spec"]["group"]))
            .or_default()
            .push(Edge {
                on: crd.part,
                until: Until::Settled,
            });
    }
    let objects: Vec<_> = objects
        .iter()
        .map(|it| {
            (
                it.part,
                Live {
                    id: &it.id,
                    object: it.value,
                },
            )
        })
        .collect();
    let mut edges = Vec::new();
    for (api_group, established) in crds {
        for workload in operators::watchers_of_group(&objects, api_group) {
            edges.extend(established.iter().map(|&edge| (workload, edge)));
        }
    }
    edges
}
