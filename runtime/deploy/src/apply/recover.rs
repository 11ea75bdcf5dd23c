//! What to do when the server has refused a write.

use std::time::Duration;

use crdsmith_check::{Cause, Validator};
use crdsmith_schema::{FieldPath, value_at};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::Run;
use super::parts::Job;
use super::rollback::Undo;
use crate::cluster::{Call, Failure};
use crate::decide::Takeover;
use crate::desired::Desired;
use crate::graph::Update;
use crate::inventory::Slot;
use crate::remove::objection;
use crate::sharing::{Request, find_remedy};
use crate::{Error, ErrorKind};
use crate::{holders, kinds, lock, uid};

/// How long the server may go on without what it has just taken: a CRD, a class, a quota's status.
const LAG: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(100);
const MAX_LOST_RACES: usize = 20;
const MAX_REMEDIES: usize = 5;

/// What earlier attempts at one object have done.
#[derive(Default)]
pub(super) struct Attempts {
    pub(super) tried_to_create: bool,
    pub(super) takeover: Option<Takeover>,
    pub(super) recreating: bool,
    pub(super) has_edited_managers: bool,
    pub(super) has_met_conflict: bool,
    /// The count that an autoscaler had given the object that is being recreated, and its place.
    pub(super) count: Option<(FieldPath, Value)>,
    lost_races: usize,
    remedies: usize,
    first_lag: Option<Instant>,
}

impl Run<'_> {
    /// Returns once another attempt makes sense, or says why none does. `update` has the object that is there.
    pub(super) async fn recover(
        &self,
        job: &Job<'_>,
        desired: &Desired,
        update: Option<(&Value, &Request<'_>)>,
        failure: Failure,
        attempts: &mut Attempts,
    ) -> Result<(), Error> {
        let (api, id) = (&self.session.api, &job.target.id);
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
            let cause = match failure.is_webhook_down() {
                true => format!(
                    "a webhook does not answer: {}",
                    desired.quote(api, id, failure.message())
                ),
                false => "its namespace is being deleted".to_owned(),
            };
            self.board.waiting(job.place(), cause);
            sleep(5 * PAUSE).await;
            return Ok(());
        }
        if let Some((live, request)) = update
            && attempts.remedies < MAX_REMEDIES
            && let Some((managers, _)) =
                find_remedy(api, &job.target, live, request, &failure).await
        {
            attempts.remedies += 1;
            return match self.write_managers(job, live, &managers).await {
                Err(failure) if !failure.is_lost_race() => Err(desired.refusal(api, id, &failure)),
                _ => Ok(()),
            };
        }
        if self.may_be_lag(job, &failure, update.is_none())
            && attempts
                .first_lag
                .get_or_insert_with(Instant::now)
                .elapsed()
                < LAG
        {
            sleep(PAUSE).await;
            return Ok(());
        }
        if let Some((live, request)) = update
            && job.part.update == Update::Recreate
            && failure.may_need_recreation()
            && !attempts.recreating
        {
            attempts.count = request
                .autoscaled
                .as_ref()
                .map(|(path, _)| (path.clone(), value_at(live, path.steps()).clone()));
            return self.delete_to_recreate(job, desired, live, attempts).await;
        }
        if !failure.is_temporary() && !attempts.recreating && !attempts.has_edited_managers {
            lock(&self.undo).remove(&Slot::managed(id));
        }
        Err(self.explain(job, desired, &failure).await)
    }

    fn may_be_lag(&self, job: &Job<'_>, failure: &Failure, creates: bool) -> bool {
        let follows_others = !self.prepared.order.schedule.edges(job.index).is_empty();
        let lacks_kind = failure.has_undeclared_field()
            || (failure.code() == 404 && !failure.is_namespace_missing());
        let has_new_crd =
            self.prepared.kinds.is_own(job.part) || (creates && !job.part.needs.is_empty());
        (has_new_crd && lacks_kind)
            || (follows_others && (failure.is_denied_by_admission() || failure.is_allocated()))
    }

    async fn explain(&self, job: &Job<'_>, desired: &Desired, failure: &Failure) -> Error {
        if let Some(paths) = self.undeclared_fields(job, desired, failure).await {
            let help = "upgrade the CRD, or leave them out";
            return Error::new(
                ErrorKind::Rejected,
                format!("the cluster's CRD does not declare {paths}\n  help: {help}"),
            );
        }
        match holders::find(&self.session.api, &job.target.id, desired, failure).await {
            Some(holder) => holders::refusal(&holder),
            None => desired.refusal(&self.session.api, &job.target.id, failure),
        }
    }

    pub(super) async fn delete_to_recreate(
        &self,
        job: &Job<'_>,
        desired: &Desired,
        live: &Value,
        attempts: &mut Attempts,
    ) -> Result<(), Error> {
        let (api, id, slot) = (
            &self.session.api,
            &job.target.id,
            Slot::managed(&job.target.id),
        );
        attempts.recreating = true;
        lock(&self.undo).remove(&slot);
        let is_persistent = self
            .inventory
            .read(|contents| contents.get(&slot).is_some_and(|it| it.persistent));
        // Running a hook again is what its author asks for, whatever else it is marked with.
        if !self.prepared.is_running_hook(job.index)
            && let Some(cause) = objection(self.session, &job.target, live, is_persistent).await
        {
            return Err(Error::new(ErrorKind::Rejected, cause));
        }
        // The old object must not go for a new one that the server would refuse.
        if let Err(failure) = api
            .send(&Call::create(&job.target, &desired.object).dry_run())
            .await
            && !failure.is_only_taken()
        {
            return Err(desired
                .refusal(api, id, &failure)
                .about("it was not recreated"));
        }
        lock(&self.undo).insert(slot.clone(), Undo::Recreated);
        match api
            .send(&Call::delete(&job.target, json!({"uid": uid(live)})))
            .await
        {
            Err(failure) if !matches!(failure.code(), 404 | 409) => {
                lock(&self.undo).retain(|other, _| failure.is_temporary() || *other != slot);
                Err(api.explain(&failure, "cannot recreate it"))
            }
            _ => Ok(()),
        }
    }

    /// The server names only the first field that its schema lacks. The CRD tells them all.
    async fn undeclared_fields(
        &self,
        job: &Job<'_>,
        desired: &Desired,
        failure: &Failure,
    ) -> Option<String> {
        if !failure.has_undeclared_field() {
            return None;
        }
        let crd = kinds::read_crd(self.session, &job.target.resource)
            .await
            .ok()??;
        let report = Validator::from_iter([crd]).validate(&desired.object);
        let undeclared = report
            .errors()
            .iter()
            .filter(|error| error.cause() == Cause::UnknownField);
        let paths: Vec<String> = undeclared.map(|error| error.path().to_string()).collect();
        (!paths.is_empty()).then(|| paths.join(", "))
    }
}
