//! What to do when the server has refused a write.

use std::time::Duration;

use crdsmith_check::{Cause, Validator};
use crdsmith_runtime_graph::blueprint::UpdatePolicy;
use crdsmith_schema::FieldPath;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::Run;
use super::object::WorkItem;
use super::rollback::Undo;
use crate::cluster::{Call, Failure};
use crate::decide::Begun;
use crate::desired::{Desired, port_is_taken};
use crate::object::uid;
use crate::remove::refusal_to_recreate;
use crate::sharing::Update;
use crate::util::lock;
use crate::{Error, ErrorKind, Result, kinds};

/// How long the server may go on without what it has just taken: a CRD, a class, a quota's status.
const LAG: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(100);
const MAX_LOST_RACES: usize = 20;
const MAX_REMEDIES: usize = 5;

/// What earlier attempts at one object have done.
#[derive(Default)]
pub(super) struct Attempts {
    pub(super) begun: Begun,
    pub(super) has_edited_managers: bool,
    pub(super) has_met_conflict: bool,
    /// The count that an autoscaler had given the object that is being recreated, and its path.
    pub(super) autoscaled_count: Option<(FieldPath, Value)>,
    lost_races: usize,
    remedies: usize,
    first_lag: Option<Instant>,
}

impl Attempts {
    pub(super) fn have_changed_object(&self) -> bool {
        self.begun.recreation || self.has_edited_managers
    }
}

impl Run<'_> {
    /// Returns once another attempt makes sense, or says why none does. There is no `update` for a creation.
    pub(super) async fn recover(
        &self,
        work: &WorkItem<'_>,
        desired: &Desired,
        update: Option<&Update<'_>>,
        failure: Failure,
        attempts: &mut Attempts,
    ) -> Result<()> {
        let (api, id) = (&self.session.api, &work.target.id);
        if failure.is_lost_race() && attempts.lost_races < MAX_LOST_RACES {
            attempts.lost_races += 1;
            return Ok(());
        }
        if !failure.conflicts().is_empty() && !attempts.has_met_conflict {
            attempts.has_met_conflict = true;
            return Ok(());
        }
        // Only the run's timeout ends these waits.
        if failure.is_namespace_terminating() || failure.is_webhook_down() {
            let reason = if failure.is_webhook_down() {
                let cause = desired.quote(api, id, failure.message());
                &format!("a webhook does not answer: {cause}")
            } else {
                "its namespace is being deleted"
            };
            self.table.waiting(work.row(), reason);
            sleep(5 * PAUSE).await;
            return Ok(());
        }
        if let Some(update) = update
            && attempts.remedies < MAX_REMEDIES
            && let Some((managers, _)) = update.find_remedy(api, &failure).await
        {
            attempts.remedies += 1;
            return match self.write_managers(update, &managers).await {
                Err(failure) if !failure.is_lost_race() => {
                    Err(desired.refusal(self.session, id, &failure))
                }
                _ => Ok(()),
            };
        }
        if self.may_be_lag(work, &failure, update.is_none())
            && attempts.first_lag.get_or_insert(Instant::now()).elapsed() < LAG
        {
            sleep(PAUSE).await;
            return Ok(());
        }
        if let Some(update) = update
            && work.node.update == UpdatePolicy::Recreate
            && failure.may_need_recreation()
            && !attempts.begun.recreation
        {
            attempts.autoscaled_count = update.autoscaled_count();
            let live = update.live;
            return self.delete_to_recreate(work, desired, live, attempts).await;
        }
        if !failure.is_temporary() && !attempts.have_changed_object() {
            lock(&self.undo).remove(&work.slot());
        }
        Err(self.explain(work, desired, &failure).await)
    }

    fn may_be_lag(&self, work: &WorkItem<'_>, failure: &Failure, creates: bool) -> bool {
        let (prepared, node) = (self.prepared, work.node);
        let follows_others = !prepared.order.schedule.edges(work.index.node).is_empty();
        let lacks_kind = failure.has_undeclared_field()
            || (failure.code() == 404 && !failure.is_namespace_missing());
        let has_new_crd = prepared.kinds.is_own(node) || (creates && !node.needs.is_empty());
        (has_new_crd && lacks_kind)
            || (follows_others && (failure.is_denied_by_admission() || failure.is_allocated()))
    }

    async fn explain(&self, work: &WorkItem<'_>, desired: &Desired, failure: &Failure) -> Error {
        let (session, id) = (self.session, &work.target.id);
        // The server names only the first field that its schema lacks. The CRD tells them all.
        if failure.has_undeclared_field()
            && let Ok(Some(crd)) = kinds::read_crd(session, &work.target.resource).await
        {
            let mut paths = Vec::new();
            let report = Validator::from_iter([crd]).validate(&desired.object);
            for error in report.errors() {
                if error.cause() == Cause::UnknownField {
                    paths.push(error.path().to_string());
                }
            }
            if !paths.is_empty() {
                let message = format!("the cluster's CRD does not declare {}", paths.join(", "));
                let help = "upgrade the CRD, or leave them out";
                return Error::new(ErrorKind::Rejected, message).with_help(help);
            }
        }
        match desired.find_port_holder(&session.api, id, failure).await {
            Some(holder) => port_is_taken(&holder),
            None => desired.refusal(session, id, failure),
        }
    }

    pub(super) async fn delete_to_recreate(
        &self,
        work: &WorkItem<'_>,
        desired: &Desired,
        live: &Value,
        attempts: &mut Attempts,
    ) -> Result<()> {
        let (session, target, slot) = (self.session, &work.target, work.slot());
        attempts.begun.recreation = true;
        lock(&self.undo).remove(&slot);
        let is_persistent = self.read_record(&slot, |record| {
            record.is_some_and(|record| record.persistent)
        });
        // Running a hook again is what its author asks for, whatever else it is marked with.
        if !self.prepared.is_running_hook(work.index.node)
            && let Some(error) = refusal_to_recreate(session, target, live, is_persistent).await
        {
            return Err(error);
        }
        // The old object must not go for a new one that the server would refuse.
        let create = Call::create(target, &desired.object).dry_run();
        if let Err(failure) = session.api.send(&create).await
            && !failure.is_only_taken()
        {
            let error = desired.refusal(session, &target.id, &failure);
            return Err(error.about("it was not recreated"));
        }
        lock(&self.undo).insert(slot.clone(), Undo::Recreated);
        let delete = Call::delete(target, json!({"uid": uid(live)}));
        if let Err(failure) = session.api.send(&delete).await
            && !matches!(failure.code(), 404 | 409)
        {
            if !failure.is_temporary() {
                lock(&self.undo).remove(&slot);
            }
            return Err(session.api.explain(&failure, "cannot recreate it"));
        }
        Ok(())
    }
}
