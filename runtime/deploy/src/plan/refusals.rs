//! Telling what an apply is certain to be refused from what may be different by then.

use super::object::Case;
use super::{Action, Change, Planner};
use crate::cluster::Failure;
use crate::inventory::Slot;
use crate::object::ADMISSION;
use crate::schedule::Until;
use crate::{ObjectId, holders, lock};

impl Planner<'_> {
    /// Much that refuses an object now, such as a missing namespace or webhook, may be there by the time it is applied.
    pub(super) async fn heed(&self, case: &Case<'_>, failure: &Failure, change: &mut Change) {
        let (api, id) = (&self.session.api, &case.target.id);
        if !case.desired.unknown.is_empty()
            || !(failure.is_about_content() || failure.is_denied_by_admission())
        {
            return;
        }
        let mut cause = case.desired.refusal(api, id, failure);
        let mut is_certain = if failure.is_about_content() {
            !self.crd_may_change(case)
        } else {
            // Admission goes by other objects, such as the namespace's labels, a ServiceAccount or a PriorityClass.
            !(failure.misses_object()
                || failure.is_namespace_terminating()
                || self.follows_change(case.index))
        };
        if let Some(holder) = holders::find(api, id, case.desired, failure).await {
            // One that stays in the graph may be about to give it up.
            let slot = Slot::managed(&holder);
            is_certain = !self
                .prepared
                .expected
                .iter()
                .any(|expected| Slot::managed(&expected.id) == slot);
            cause = holders::refusal(&holder);
        }
        if is_certain {
            change.is_refused_by_policy =
                change.refusal.is_none() && failure.is_denied_by_admission();
            change.refuse(&cause);
        } else {
            change.add_note(format_args!("it is refused as the cluster is now: {cause}"));
        }
    }

    /// Whether an operator that the run installs or upgrades first may bring another CRD for the object.
    pub(super) fn crd_may_change(&self, case: &Case<'_>) -> bool {
        case.target.id.is_custom()
            && self.prepared.follows_installer[case.index]
            && self.follows_change(case.index)
    }

    /// Whether a task waits for another to be ready which changes something.
    pub(super) fn follows_change(&self, task: usize) -> bool {
        let state = lock(&self.state);
        let mut edges = self.prepared.order.schedule.edges(task).iter();
        edges.any(|edge| edge.until != Until::Written && state.changing.contains(&edge.on))
    }
}

/// A graph that has policies and changes something else may well change what refuses its objects, or a parameter of it.
pub(super) fn lift_those_in_doubt(changes: &mut [Change]) {
    let has_policy = changes.iter().any(|change| is_policy(&change.object));
    let mut changed = changes
        .iter()
        .filter(|change| change.action != Action::Unchanged && !change.is_refused_by_policy);
    if !changed.any(|change| has_policy || limits_others(&change.object)) {
        return;
    }
    for change in changes
        .iter_mut()
        .filter(|change| change.is_refused_by_policy)
    {
        change.refusal_kind = None;
        if let Some(cause) = change.refusal.take() {
            change.add_note(format_args!("it is refused as the cluster is now: {cause}"));
        }
    }
}

fn is_policy(id: &ObjectId) -> bool {
    let is_engines = ["kyverno.io", "gatekeeper.sh", "kubewarden.io"]
        .iter()
        .any(|domain| id.group().ends_with(domain));
    is_engines || id.group() == ADMISSION
}

/// Whether the server's own admission goes by it.
fn limits_others(id: &ObjectId) -> bool {
    let classes = ["storage.k8s.io", "scheduling.k8s.io", "node.k8s.io"];
    id.is("", "ResourceQuota") || id.is("", "LimitRange") || classes.contains(&id.group())
}
