//! Writing one object by server-side apply.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::Run;
use super::parts::Job;
use super::recover::Attempts;
use super::rollback::Undo;
use crate::cluster::{Call, Failure, Reply};
use crate::decide::{Decision, Facts, Takeover, decide};
use crate::desired::{Desired, LAST_APPLIED};
use crate::graph::Update;
use crate::inventory::{Record, Slot};
use crate::plan::differs;
use crate::remove::describe_blockers;
use crate::sharing::{HELM_MARKS, Managers, Request, release_from_helm};
use crate::{Action, digest, dropped, fields, is_terminating, lock, uid};
use crate::{Error, ErrorKind};

pub(crate) const ADOPTION_HELP: &str = "rename the object, or take it over (--adopt)";

/// What was done, and the object as it then is. There is none for a Job that has finished and gone.
type Written = (Action, Option<Value>);

impl Run<'_> {
    pub(super) async fn write(&self, job: &Job<'_>, desired: &Desired) -> Result<Written, Error> {
        let mut attempts = Attempts::default();
        if !job.may_use_snapshot {
            self.snapshot.forget(&job.target);
        }
        loop {
            let written = match self.snapshot.take(&self.session.api, &job.target).await? {
                None => self.create(job, desired, &mut attempts).await?,
                Some(dying) if is_terminating(&dying) => {
                    Box::pin(self.wait_out(job, dying)).await.map(|()| None)?
                }
                Some(live) => self.revisit(job, desired, live, &mut attempts).await?,
            };
            if let Some(written) = written {
                return Ok(written);
            }
        }
    }

    /// Like the others below, it returns `None` if the object has to be read again.
    async fn create(
        &self,
        job: &Job<'_>,
        desired: &Desired,
        attempts: &mut Attempts,
    ) -> Result<Option<Written>, Error> {
        let slot = Slot::managed(&job.target.id);
        let has_run = |record: &Record| self.prepared.has_run(job.index, record, desired);
        if !attempts.recreating
            && self
                .inventory
                .read(|contents| contents.get(&slot).is_some_and(has_run))
        {
            return Ok(Some((Action::Unchanged, None)));
        }
        self.forget_former_object(&slot).await?;
        self.note_undo(&slot, attempts, || Undo::Delete);
        attempts.tried_to_create = true;
        let mut desired = Cow::Borrowed(desired);
        if let Some((path, count)) = attempts.count.clone() {
            desired.to_mut().set(&path, count);
        }
        let desired = &*desired;
        let call = Call::apply(
            &job.target,
            &desired.guarded(None),
            &self.session.owner.manager,
            false,
        );
        match self.session.api.send_unless_webhook_is_down(&call).await {
            Ok(reply) => self.conclude(job, desired, None, reply, attempts).await,
            Err(failure) => Box::pin(self.recover(job, desired, None, failure, attempts))
                .await
                .map(|()| None),
        }
    }

    async fn revisit(
        &self,
        job: &Job<'_>,
        desired: &Desired,
        live: Value,
        attempts: &mut Attempts,
    ) -> Result<Option<Written>, Error> {
        let (owner, slot) = (&self.session.owner, Slot::managed(&job.target.id));
        let record = self.inventory.read(|contents| contents.get(&slot).cloned());
        let (recorded_uid, recorded_digest) =
            record.map(|it| (it.uid, it.digest)).unwrap_or_default();
        let (recorded_uid, recorded_digest) = (recorded_uid.as_deref(), recorded_digest.as_deref());
        let is_new_home =
            self.created_home && job.target.id.identity() == self.session.home().id.identity();
        attempts.tried_to_create |= is_new_home;
        let facts = Facts::new(
            self.prepared,
            job.index,
            desired,
            &live,
            recorded_uid,
            recorded_digest,
        );
        match decide(facts) {
            Decision::Refuse => {
                lock(&self.undo).remove(&slot);
                let cause = owner.refusal(&live, recorded_uid);
                return Err(Error::new(
                    ErrorKind::Conflict,
                    format!("{cause}\n  help: {ADOPTION_HELP}"),
                ));
            }
            Decision::Take(takeover) => {
                (attempts.takeover, attempts.tried_to_create) = (Some(takeover), false);
                if !owner.recognises(&live, recorded_uid) {
                    self.forget_former_object(&slot).await?;
                }
            }
            // An earlier attempt has begun what this one finishes.
            _ if attempts.takeover.is_some() || attempts.tried_to_create => {}
            Decision::Keep => return Ok(Some(self.leave_unchanged(&slot, live))),
            Decision::Rerun if !attempts.recreating => {
                return Box::pin(self.delete_to_recreate(job, desired, &live, attempts))
                    .await
                    .map(|()| None);
            }
            Decision::Rerun | Decision::Update => {}
        }
        Box::pin(self.update(job, desired, live, recorded_digest, attempts)).await
    }

    fn leave_unchanged(&self, slot: &Slot, live: Value) -> Written {
        self.edit_record(slot, |record| record.uid = Some(uid(&live).to_owned()));
        (Action::Unchanged, Some(live))
    }

    async fn update(
        &self,
        job: &Job<'_>,
        desired: &Desired,
        live: Value,
        recorded_digest: Option<&str>,
        attempts: &mut Attempts,
    ) -> Result<Option<Written>, Error> {
        let (owner, target, slot) = (
            &self.session.owner,
            &job.target,
            Slot::managed(&job.target.id),
        );
        let is_only_marked = attempts.takeover.is_some() && job.part.update == Update::Never;
        let mark = is_only_marked
            .then(|| desired.mark_only(&live, &target.id, owner))
            .transpose()?;
        let desired = mark.as_ref().unwrap_or(desired);
        let request = Request::new(
            self.prepared,
            job.part,
            target,
            desired,
            &live,
            attempts.takeover,
            job.has_pruned,
        )
        .await?;
        if let Some((_, autoscaler)) = &request.autoscaled {
            self.postpone_count(job, desired, autoscaler);
        }
        let is_settled = attempts.takeover.is_none()
            && !attempts.tried_to_create
            && request.managers.edited().is_none();
        if is_settled && digest::is_current(recorded_digest, &request.desired, &live, owner) {
            return Ok(Some(self.leave_unchanged(&slot, live)));
        }
        let is_late = || {
            !self
                .prepared
                .expected
                .iter()
                .any(|it| (it.part, it.item) == (job.index, job.item))
        };
        if attempts.takeover == Some(Takeover::FromOwner)
            && !live["metadata"]["annotations"][HELM_MARKS[0]].is_null()
            && is_late()
        {
            release_from_helm(
                self.session,
                &[(target.id.clone(), live["metadata"].clone())],
            )
            .await?;
        }
        if attempts.tried_to_create {
            self.note_undo(&slot, attempts, || Undo::Delete);
        } else {
            self.note_undo(&slot, attempts, || {
                Undo::Restore(target.clone(), live.clone())
            });
        }
        // A first attempt never forces, since what it has read may be old, and a controller may have moved since.
        let force = attempts.takeover.is_some()
            || (self.session.settings.forces && attempts.has_met_conflict);
        let sent = async {
            if self.write_managers(job, &live, &request.managers).await? {
                attempts.has_edited_managers = true;
            }
            let call = Call::apply(
                target,
                &request.desired.guarded(Some(&live)),
                &owner.manager,
                force,
            );
            self.session.api.send_unless_webhook_is_down(&call).await
        };
        match sent.await {
            Ok(reply) => {
                self.conclude(job, &request.desired, Some(&live), reply, attempts)
                    .await
            }
            Err(failure) => {
                let update = Some((&live, &request));
                self.recover(job, desired, update, failure, attempts)
                    .await
                    .map(|()| None)
            }
        }
    }

    /// One write both adds this instance and removes the former owners, so a crash never leaves the object to two.
    pub(super) async fn write_managers(
        &self,
        job: &Job<'_>,
        live: &Value,
        managers: &Managers<'_>,
    ) -> Result<bool, Failure> {
        let Some(patch) = managers.patch(live) else {
            return Ok(false);
        };
        let call = Call::patch(&job.target, &patch);
        self.session
            .api
            .send_unless_webhook_is_down(&call)
            .await
            .map(|_| true)
    }

    /// Records a write that the server has taken. `before` is the object that was there.
    async fn conclude(
        &self,
        job: &Job<'_>,
        desired: &Desired,
        before: Option<&Value>,
        reply: Reply,
        attempts: &Attempts,
    ) -> Result<Option<Written>, Error> {
        let (api, id, slot) = (
            &self.session.api,
            &job.target.id,
            Slot::managed(&job.target.id),
        );
        // The server takes an apply to an object that is being deleted, and still deletes it.
        if is_terminating(&reply.body) {
            return Ok(None);
        }
        for warning in &reply.warnings {
            self.session
                .reporter
                .warn(&job.subject(), desired.quote(api, id, warning));
        }
        let mut written = reply.body;
        if attempts.takeover.is_some() || !desired.secret.is_empty() {
            written =
                Box::pin(self.clear_traces(job, desired, written, attempts.takeover.is_some()))
                    .await?;
        }
        let is_whole = dropped::check(desired, &written);
        // With no digest, the next run writes it again and meets the same error.
        let digest = is_whole
            .is_ok()
            .then(|| digest::of(desired, &written, &self.session.owner));
        self.edit_record(&slot, |record| {
            (record.uid, record.digest) = (Some(uid(&written).to_owned()), digest);
            record.secret = desired.secret.iter().map(ToString::to_string).collect();
        });
        is_whole?;
        let action = match before {
            _ if attempts.recreating || attempts.takeover.is_some() => Action::Update,
            _ if attempts.tried_to_create => Action::Create,
            Some(before) if !differs(before, &written) => Action::Unchanged,
            _ => Action::Update,
        };
        if action == Action::Unchanged {
            lock(&self.undo).remove(&slot);
        }
        Ok(Some((action, Some(written))))
    }

    pub(super) fn edit_record(&self, slot: &Slot, change: impl FnOnce(&mut Record)) {
        self.inventory
            .edit(|contents| contents.get_mut(slot).map(change));
    }

    /// The record of a former object would disown the new one after a crash.
    async fn forget_former_object(&self, slot: &Slot) -> Result<(), Error> {
        if self.inventory.read(|contents| {
            contents
                .get(slot)
                .is_some_and(|it| it.uid.is_some() || it.finished)
        }) {
            self.edit_record(slot, |record| (record.uid, record.finished) = (None, false));
            self.inventory.commit().await?;
        }
        Ok(())
    }

    /// What an earlier attempt has noted stays, once that attempt has changed something.
    fn note_undo(&self, slot: &Slot, attempts: &Attempts, undo: impl FnOnce() -> Undo) {
        if self.session.settings.rolls_back && !attempts.recreating && !attempts.has_edited_managers
        {
            lock(&self.undo).insert(slot.clone(), undo());
        }
    }

    async fn wait_out(&self, job: &Job<'_>, dying: Value) -> Result<(), Error> {
        let report = |object: &Value| {
            self.board
                .waiting(job.place(), describe_blockers(&self.session.api, object))
        };
        self.session.await_gone(&job.target, dying, report).await?;
        // A namespace or a CRD takes other objects with it.
        self.snapshot.clear();
        Ok(())
    }

    /// Removes kubectl's copy of the object, in which dropped values would live on. From an adopted object it also
    /// removes Helm's marks, and others' share in the fields that are now this instance's.
    async fn clear_traces(
        &self,
        job: &Job<'_>,
        desired: &Desired,
        mut object: Value,
        adopting: bool,
    ) -> Result<Value, Error> {
        let api = &self.session.api;
        let marks = if adopting { &HELM_MARKS[..] } else { &[] };
        loop {
            let is_set =
                |object: &Value, key: &str| !object["metadata"]["annotations"][key].is_null();
            let traces = marks.iter().chain(&LAST_APPLIED[2..]);
            let traces = traces.filter(|key| is_set(&object, key) && !is_set(&desired.object, key));
            let annotations: serde_json::Map<_, _> =
                traces.map(|key| ((*key).to_owned(), Value::Null)).collect();
            let managers = adopting
                .then(|| fields::after_adoption(&object, &self.session.owner))
                .flatten();
            if annotations.is_empty() && managers.is_none() {
                return Ok(object);
            }
            let mut metadata = json!({"resourceVersion": object["metadata"]["resourceVersion"], "annotations": annotations});
            if let Some(managers) = managers {
                metadata["managedFields"] = managers;
            }
            match api
                .send(&Call::patch(&job.target, &json!({"metadata": metadata})))
                .await
            {
                Ok(reply) => return Ok(reply.body),
                Err(failure) if failure.code() == 409 => {
                    let same = api
                        .get(&job.target)
                        .await?
                        .filter(|live| uid(live) == uid(&object));
                    object = same.ok_or_else(|| {
                        Error::new(ErrorKind::Conflict, "someone deleted it meanwhile")
                    })?;
                }
                Err(failure) => return Err(desired.refusal(api, &job.target.id, &failure)),
            }
        }
    }
}
