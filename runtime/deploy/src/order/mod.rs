//! The order of a run: the graph's own edges, and those that can be inferred from its objects.
//!
//! An inferred edge never closes a cycle, and it never waits for readiness without a limit, so it cannot deadlock. Only
//! hooks and waves wait for readiness, since their authors ask for just that.

mod controllers;
mod references;
mod stages;
mod webhooks;

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use self::stages::{Stage, add_stages};
use super::ObjectId;
use super::marks::Marks;
use super::schedule::{Edge, Schedule, Until};
use crate::blueprint::Blueprint;

/// One of the graph's own objects, as far as it is known before anything is written.
pub(super) struct Object<'a> {
    pub(super) part: usize,
    pub(super) id: ObjectId,
    /// Empty while the kind is unknown.
    pub(super) plural: String,
    pub(super) value: &'a Value,
}

/// A task for each part, in their order, and then the barriers between stages.
#[derive(Default)]
pub(super) struct Order {
    pub(super) schedule: Schedule,
    /// Each task's place in dependency order.
    pub(super) ranks: Vec<usize>,
    /// The parts that configure a webhook which others follow.
    pub(super) webhooks: HashSet<usize>,
}

impl Order {
    pub(super) fn new(
        blueprint: &Blueprint,
        marks: &[Marks],
        objects: &[Object<'_>],
        is_upgrade: bool,
    ) -> Self {
        let mut schedule = Schedule::new(blueprint.parts.len());
        for (index, part) in blueprint.parts.iter().enumerate() {
            for on in part.dependencies() {
                schedule.add(
                    index,
                    Edge {
                        on,
                        until: Until::Done,
                    },
                );
            }
        }
        let index = Index::new(objects);
        let admission = webhooks::Admission::new(&index);
        schedule.add_where_acyclic(references::edges(&index));

        let mut stages = HashMap::new();
        for object in objects {
            stages
                .entry(object.part)
                .or_insert_with(|| Stage::new(&object.id, &marks[object.part], is_upgrade));
        }
        add_stages(&mut schedule, stages, &admission.blocked_until_patched);

        schedule.add_where_acyclic(admission.before_webhooks);
        schedule.add_where_acyclic(admission.after_webhooks);
        schedule.add_where_acyclic(controllers::edges(objects));
        Self {
            ranks: schedule.ranks(),
            schedule,
            webhooks: admission.configurations,
        }
    }

    /// Every task, each after those that it waits for.
    pub(super) fn sorted(&self) -> Vec<usize> {
        let mut tasks: Vec<usize> = (0..self.ranks.len()).collect();
        tasks.sort_unstable_by_key(|&task| self.ranks[task]);
        tasks
    }
}

/// The group, kind, namespace and name of an object. The namespace of a cluster-scoped one is empty.
type Name<'a> = [&'a str; 4];

struct Index<'a> {
    objects: &'a [Object<'a>],
    by_name: HashMap<Name<'a>, &'a Object<'a>>,
}

impl<'a> Index<'a> {
    fn new(objects: &'a [Object<'a>]) -> Self {
        let name = |id: &'a ObjectId| [id.group(), &id.kind, id.namespace_or_empty(), &id.name];
        Self {
            objects,
            by_name: objects
                .iter()
                .map(|object| (name(&object.id), object))
                .collect(),
        }
    }

    fn find(&self, name: Name<'a>) -> Option<&'a Object<'a>> {
        self.by_name.get(&name).copied()
    }
}

fn written(on: &Object<'_>) -> Edge {
    Edge {
        on: on.part,
        until: Until::Written,
    }
}
