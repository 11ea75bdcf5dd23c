//! Replica counts that return to the graph when their autoscaler is pruned.
//!
//! They are set after pruning. Until then the autoscaler would undo them, and a run that fails must
//! leave it in charge.

use std::sync::Arc;

use super::Run;
use super::object::WorkItem;
use super::write::Writer;
use crate::desired::Desired;
use crate::util::lock;
use crate::{Action, ErrorExt, Identity, ObjectId, ObjectIdExt, Result};

/// An object that was written without its count.
pub(super) struct Postponed<'a> {
    autoscaler: Identity,
    work: WorkItem<'a>,
    desired: Desired,
}

impl<'a> Run<'a> {
    pub(super) fn postpone_count(
        &self,
        work: &WorkItem<'a>,
        desired: &Desired,
        autoscaler: &Identity,
    ) {
        let mut postponed = Postponed {
            autoscaler: autoscaler.clone(),
            work: work.clone(),
            desired: desired.clone(),
        };
        postponed.work.may_use_snapshot = false;
        postponed.work.has_pruned = true;
        lock(&self.postponed).insert(work.slot(), postponed);
    }

    pub(super) async fn set_postponed_counts(&self, pruned: &[ObjectId]) -> Result<()> {
        let mut all = std::mem::take(&mut *lock(&self.postponed));
        all.retain(|_, postponed| {
            pruned
                .iter()
                .any(|id| id.identity() == postponed.autoscaler)
        });
        let mut written = Vec::new();
        for Postponed { work, desired, .. } in all.into_values() {
            let result = Box::pin(Writer::new(self, &work, &desired).write()).await;
            let (action, live) = result.map_err(|error| error.about(&work.target.id))?;
            if action != Action::Unchanged {
                self.table.did(work.row(), action);
                written.push((work, live.map(Arc::new)));
            }
        }
        for (work, live) in written {
            let result = Box::pin(self.await_ready(&work, live)).await;
            result.map_err(|error| error.about(&work.target.id))?;
        }
        Ok(())
    }
}
