//! Telling what an apply is certain to be refused from what may be different by then.

use super::object::PlannedObject;
use super::{Change, Planner};
use crate::cluster::Failure;
use crate::desired::port_is_taken;
use crate::object::ADMISSION;
use crate::schedule::Until;
use crate::util::lock;
use crate::{ObjectId, ObjectIdExt};

const REFUSED_FOR_NOW: &str = "it is refused as the cluster is now";

impl Planner<'_> {
    /// Makes a failed dry run a refusal, or only a note if its cause may be gone by the time that
    /// the object is applied.
    pub(super) async fn report_failure(
        &self,
        planned: &PlannedObject<'_>,
        failure: &Failure,
        change: &mut Change,
    ) {
        let (api, id) = (&self.session.api, &planned.target.id);
        let is_about_object = failure.is_about_content() || failure.is_denied_by_admission();
        if !is_about_object || !planned.desired.unknown.is_empty() {
            return;
        }
        let mut cause = planned.desired.refusal(self.session, id, failure);
        let mut may_pass = if failure.is_about_content() {
            self.crd_may_change(planned)
        } else {
            // Admission goes by other objects, such as the namespace's labels, a ServiceAccount or
            // a PriorityClass.
            failure.misses_object()
                || failure.is_namespace_terminating()
                || self.follows_change(planned.index)
        };
        if let Some(holder) = planned.desired.find_port_holder(api, id, failure).await {
            // One that stays in the graph may be about to give it up.
            let identity = holder.identity();
            let mut expected = self.prepared.expected.iter();
            may_pass = expected.any(|object| object.id.identity() == identity);
            cause = port_is_taken(&holder);
        }
        if may_pass {
            change.add_note(format!("{REFUSED_FOR_NOW}: {cause}"));
        } else {
            change.is_refused_by_policy =
                change.refusal.is_none() && failure.is_denied_by_admission();
            change.refuse(&cause);
        }
    }

    /// Whether an operator that the run installs or upgrades first may bring another CRD for the
    /// object.
    pub(super) fn crd_may_change(&self, planned: &PlannedObject<'_>) -> bool {
        planned.target.id.is_custom()
            && self.prepared.follows_installer[planned.index]
            && self.follows_change(planned.index)
    }

    /// Whether a task waits for another to be ready which changes something.
    pub(super) fn follows_change(&self, task: usize) -> bool {
        let state = lock(&self.state);
        let mut edges = self.prepared.order.schedule.edges(task).iter();
        edges.any(|edge| edge.until != Until::Written && state.changing.contains(&edge.on))
    }
}

/// A graph that has policies and changes something else may well change what refuses its objects,
/// or a parameter of it.
pub(super) fn downgrade_uncertain_refusals(changes: &mut [Change]) {
    let has_policy = changes.iter().any(|change| is_policy(&change.object));
    let may_lift = changes.iter().any(|change| {
        change.acts()
            && !change.is_refused_by_policy
            && (has_policy || limits_others(&change.object))
    });
    for change in changes {
        if may_lift
            && change.is_refused_by_policy
            && let Some(cause) = change.refusal.take()
        {
            change.refusal_kind = None;
            change.add_note(format!("{REFUSED_FOR_NOW}: {cause}"));
        }
    }
}

fn is_policy(id: &ObjectId) -> bool {
    let engines = ["kyverno.io", "gatekeeper.sh", "kubewarden.io"];
    id.group() == ADMISSION || engines.iter().any(|domain| id.group().ends_with(domain))
}

/// Whether the server's own admission goes by it.
fn limits_others(id: &ObjectId) -> bool {
    let classes = ["storage.k8s.io", "scheduling.k8s.io", "node.k8s.io"];
    id.is("", "ResourceQuota") || id.is("", "LimitRange") || classes.contains(&id.group())
}
