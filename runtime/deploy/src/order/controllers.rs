//! Edges from controllers to the CRDs that they watch.

use std::collections::BTreeMap;

use crdsmith_schema::json::text;

use super::Object;
use crate::ObjectIdExt;
use crate::object::{Live, operators};
use crate::schedule::{Edge, Until};

/// A workload starts once the CRDs of each API group that it may watch are established.
///
/// Many controllers look for their kinds only when they start, and ignore for good those that are
/// not served yet.
pub(super) fn edges(objects: &[Object<'_>]) -> Vec<(usize, Edge)> {
    let mut crds: BTreeMap<&str, Vec<Edge>> = BTreeMap::new();
    for crd in objects.iter().filter(|object| object.id.is_crd()) {
        let group = text(&crd.value["spec"]["group"]);
        let established = Edge::new(crd.node, Until::Settled);
        crds.entry(group).or_default().push(established);
    }
    let candidates: Vec<_> = objects
        .iter()
        .map(|object| (object.node, Live::new(&object.id, object.value)))
        .collect();
    let mut edges = Vec::new();
    for (api_group, established) in crds {
        for workload in operators::watchers_of_group(&candidates, api_group) {
            edges.extend(established.iter().map(|&edge| (workload, edge)));
        }
    }
    edges
}
