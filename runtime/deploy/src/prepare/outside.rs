//! The objects that are in the graph, but outside the scopes that a run is limited to.

use std::collections::HashSet;

use crdsmith_runtime_graph::blueprint::{Blueprint, Expansion, Role};
use crdsmith_schema::group_of;

use super::{Mode, is_object, objects_of};
use crate::inventory::Contents;
use crate::object::Owner;
use crate::{Identity, ObjectId, ObjectIdExt, desired};

#[derive(Default)]
pub(crate) struct Outside {
    identities: HashSet<Identity>,
    /// The groups and kinds of those that cannot be named yet.
    kinds: HashSet<[String; 2]>,
    /// For each managed object, its node and the identities that it may have; none if it cannot be
    /// named yet.
    managed: Vec<(String, Vec<Identity>)>,
}

impl Outside {
    pub(super) fn new(
        blueprint: &Blueprint,
        preview: &[Expansion],
        modes: &[Mode],
        owner: &Owner,
    ) -> Self {
        let mut outside = Self::default();
        for (index, node) in blueprint.nodes().iter().enumerate() {
            if modes[index] == Mode::Run || !is_object(node) {
                continue;
            }
            let mut has_unnamed = matches!(preview[index], Expansion::Undecided(_));
            for object in objects_of(&preview[index]) {
                // The cluster is not asked about these kinds, so they may be namespaced or not.
                let mut ids = Vec::new();
                for namespaced in [true, false] {
                    if let Ok(Some(id)) = desired::identify(node, object, namespaced, owner) {
                        ids.push(id.identity());
                    }
                }
                has_unnamed |= ids.is_empty();
                outside.identities.extend(ids.iter().cloned());
                if matches!(node.role, Role::Managed) {
                    outside.managed.push((node.id.clone(), ids));
                }
            }
            if has_unnamed {
                let kind = [group_of(&node.api_version), &node.kind];
                outside.kinds.insert(kind.map(str::to_owned));
            }
        }
        outside
    }

    pub(super) fn may_have(&self, id: &ObjectId) -> bool {
        self.identities.contains(&id.identity())
            || self.kinds.iter().any(|[group, kind]| id.is(group, kind))
    }

    /// Whether earlier runs have written them all.
    pub(crate) fn is_deployed(&self, contents: &Contents) -> bool {
        if self.managed.is_empty() {
            return true;
        }
        let (identities, nodes): (HashSet<_>, HashSet<_>) = contents
            .records()
            .into_iter()
            .filter(|record| record.uid.is_some())
            .map(|record| (record.object.identity(), &record.node))
            .unzip();
        self.managed.iter().all(|(node, ids)| match &ids[..] {
            [] => nodes.contains(node),
            ids => ids.iter().any(|id| identities.contains(id)),
        })
    }
}
