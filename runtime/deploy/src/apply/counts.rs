//! Replica counts that return to the graph when their autoscaler is pruned.
//!
//! They are set after pruning. Until then the autoscaler would undo them, and a run that fails must leave it in charge.

use std::sync::Arc;

use super::Run;
use super::parts::Job;
use crate::Error;
use crate::cluster::Target;
use crate::desired::Desired;
use crate::inventory::Slot;
use crate::kinds::Rule;
use crate::sharing::Autoscaler;
use crate::{Action, Identity, ObjectId, lock};

/// An object that was written without its count.
pub(super) struct Postponed {
    autoscaler: Identity,
    index: usize,
    item: usize,
    target: Target,
    rule: Arc<Rule>,
    desired: Desired,
}

impl Run<'_> {
    pub(super) fn postpone_count(&self, job: &Job<'_>, desired: &Desired, autoscaler: &Autoscaler) {
        let Some(autoscaler) = autoscaler.leaving.clone() else {
            return;
        };
        let postponed = Postponed {
            autoscaler,
            index: job.index,
            item: job.item,
            target: job.target.clone(),
            rule: job.rule.clone(),
            desired: desired.clone(),
        };
        lock(&self.postponed).insert(Slot::managed(&job.target.id), postponed);
    }

    pub(super) async fn set_postponed_counts(&self, pruned: &[ObjectId]) -> Result<(), Error> {
        let all = std::mem::take(&mut *lock(&self.postponed));
        let mut written = Vec::new();
        for Postponed {
            autoscaler,
            index,
            item,
            target,
            rule,
            desired,
        } in all.into_values()
        {
            if !pruned.iter().any(|id| id.identity() == autoscaler) {
                continue;
            }
            let part = &self.prepared.blueprint.parts[index];
            let job = Job {
                part,
                index,
                item,
                target,
                rule,
                is_managed: true,
                may_use_snapshot: false,
                has_pruned: true,
            };
            let (action, live) = Box::pin(self.write(&job, &desired))
                .await
                .map_err(|it| it.about(&job.target.id))?;
            if action != Action::Unchanged {
                self.board.did(job.place(), action);
                written.push((job, live.map(Arc::new)));
            }
        }
        for (job, live) in written {
            Box::pin(self.await_ready(&job, live))
                .await
                .map_err(|it| it.about(&job.target.id))?;
        }
        Ok(())
    }
}
