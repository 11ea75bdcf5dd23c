//! The objects that are in the graph, but outside the scopes that a run is limited to.

use std::collections::HashSet;

use super::{Mode, is_object};
use crate::blueprint::{Blueprint, Expansion};
use crate::graph::Role;
use crate::inventory::{Contents, Record};
use crate::{Identity, ObjectId, Owner, desired, group_of};

#[derive(Default)]
pub(crate) struct Outside {
    identities: HashSet<Identity>,
    /// The groups and kinds of those that cannot be named yet.
    kinds: HashSet<[String; 2]>,
    /// For each managed object, its node and the identities that it may have; none if it cannot be named yet.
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
        let parts = blueprint.parts.iter().zip(preview).zip(modes);
        for ((part, expansion), _) in
            parts.filter(|((part, _), mode)| **mode != Mode::Run && is_object(part))
        {
            let mut is_open = matches!(expansion, Expansion::Undecided(_));
            for object in if let Expansion::Objects(objects) = expansion {
                &objects[..]
            } else {
                &[]
            } {
                // The cluster is not asked about these kinds, so they may be namespaced or not.
                let ids = [true, false]
                    .map(|namespaced| desired::identify(part, object, namespaced, owner));
                let ids: Vec<Identity> = ids
                    .iter()
                    .flatten()
                    .flatten()
                    .map(ObjectId::identity)
                    .collect();
                is_open |= ids.is_empty();
                outside.identities.extend(ids.iter().cloned());
                outside
                    .managed
                    .extend(matches!(part.role, Role::Managed).then(|| (part.id.clone(), ids)));
            }
            outside.kinds.extend(
                is_open.then(|| [group_of(&part.api_version), &part.kind].map(str::to_owned)),
            );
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
        let written: Vec<&Record> = contents
            .records()
            .into_iter()
            .filter(|record| record.uid.is_some())
            .collect();
        let identities: HashSet<Identity> = written
            .iter()
            .map(|record| record.object.identity())
            .collect();
        let nodes: HashSet<&String> = written.iter().map(|record| &record.node).collect();
        self.managed.iter().all(|(node, ids)| match ids.is_empty() {
            true => nodes.contains(node),
            false => ids.iter().any(|id| identities.contains(id)),
        })
    }
}
