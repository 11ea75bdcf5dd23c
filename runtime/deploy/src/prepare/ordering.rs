//! Working out a run's order, and what follows from it.

use std::collections::BTreeSet;
use std::sync::Arc;

use crdsmith_schema::group_of;

use super::{Prepared, Served};
use crate::blueprint::{Expansion, Part};
use crate::desired::identify;
use crate::graph::Role;
use crate::order::{Object, Order};
use crate::schedule::Until;
use crate::sharing::Autoscalers;

impl Prepared {
    pub(super) fn settle_order(&mut self, preview: Vec<Expansion>, served: &Served) {
        let mut objects = Vec::new();
        for (index, (part, expansion)) in self.blueprint.parts.iter().zip(&preview).enumerate() {
            let (Role::Managed, Expansion::Objects(all)) = (&part.role, expansion) else {
                continue;
            };
            let resource = served[index].as_ref().map(Arc::as_ref);
            let namespaced = self.kinds.is_namespaced(&self.session, part, resource);
            let own_plural = self
                .kinds
                .own
                .find(&part.api_version, &part.kind)
                .map(|(kind, _)| &kind.plural);
            let plural = resource
                .map(|resource| &resource.plural)
                .or(own_plural)
                .cloned()
                .unwrap_or_default();
            for known in all {
                if let Ok(Some(id)) = identify(part, known, namespaced, &self.session.owner) {
                    objects.push(Object {
                        part: index,
                        id,
                        plural: plural.clone(),
                        value: &known.value,
                    });
                }
            }
        }
        self.order = Order::new(&self.blueprint, &self.marks, &objects, self.is_upgrade);
        self.autoscalers =
            Autoscalers::new(objects.iter().map(|object| (&object.id, object.value)));
        self.needs = self.recorded_needs();
        self.follows_installer = self.find_followers_of_installers();
    }

    /// A step has no record, so its own dependencies stand in for it. Stages are read from the live objects instead.
    fn recorded_needs(&self) -> Vec<Vec<String>> {
        let parts = &self.blueprint.parts;
        let mut all: Vec<Vec<String>> = vec![Vec::new(); parts.len()];
        for index in self
            .order
            .sorted()
            .into_iter()
            .filter(|&task| task < parts.len())
        {
            let mut ids = BTreeSet::new();
            for edge in self.order.schedule.edges(index) {
                match parts.get(edge.on) {
                    Some(Part {
                        role: Role::Step(_),
                        ..
                    }) => ids.extend(all[edge.on].iter().cloned()),
                    Some(part) => ids.extend([part.id.clone()]),
                    None => {}
                }
            }
            all[index] = ids.into_iter().collect();
        }
        all
    }

    fn find_followers_of_installers(&self) -> Vec<bool> {
        let parts = &self.blueprint.parts;
        let runs_code = |part: &Part| {
            let group = group_of(&part.api_version);
            !matches!(part.role, Role::Managed)
                || part.kind == "Pod"
                || !(group.is_empty() || group.ends_with(".k8s.io"))
        };
        let mut follows = vec![false; self.order.schedule.len()];
        for task in self.order.sorted() {
            let mut awaited = self
                .order
                .schedule
                .edges(task)
                .iter()
                .filter(|edge| edge.until != Until::Written);
            let is_implied = |on| {
                parts
                    .get(task)
                    .is_some_and(|part| !part.needs.contains(&on) && part.implied.contains(&on))
            };
            follows[task] = awaited.any(|edge| {
                !is_implied(edge.on)
                    && (follows[edge.on] || parts.get(edge.on).is_some_and(runs_code))
            });
        }
        follows
    }
}
