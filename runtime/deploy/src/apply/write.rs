//! Writing one object by server-side apply: carrying out what [`decide`] says, until a write stands.

use std::borrow::Cow;

use crdsmith_runtime_graph::blueprint::UpdatePolicy;
use serde_json::{Map, Value, json};

use super::Run;
use super::object::WorkItem;
use super::recover::Attempts;
use super::rollback::Undo;
use crate::cluster::{Call, Failure, Reply};
use crate::decide::{Decision, Facts, Takeover, decide};
use crate::desired::{Desired, LAST_APPLIED, not_ours};
use crate::object::{fields, is_terminating, resource_version, uid};
use crate::plan::differs;
use crate::remove::describe_blockers;
use crate::sharing::{HELM_MARKS, Managers, Update, release_from_helm};
use crate::util::lock;
use crate::{Action, Error, ErrorKind, Result};

/// What was done, and the object as it then is. There is none for a Job that has finished and gone.
type Written = (Action, Option<Value>);
/// `None` if the object has to be read again.
type Attempt = Result<Option<Written>>;

impl<'a> Run<'a> {
    pub(super) async fn write(&self, work: &WorkItem<'a>, desired: &Desired) -> Result<Written> {
        let attempts = &mut Attempts::default();
        if !work.may_use_snapshot {
            self.snapshot.forget(&work.target);
        }
        loop {
            let live = self.snapshot.take(&self.session.api, &work.target).await?;
            let facts = self.facts(work, desired, live.as_ref(), attempts);
            let written = match (decide(facts), live) {
                (Decision::Skip, _) => Some((Action::Unchanged, None)),
                (Decision::Create, _) | (_, None) => self.create(work, desired, attempts).await?,
                (Decision::Keep, Some(live)) => Some(self.keep(work, live)),
                (Decision::Refuse, Some(live)) => return Err(self.refuse(work, &live)),
                (Decision::AwaitDeletion, Some(live)) => {
                    Box::pin(self.await_deletion(work, live)).await?;
                    None
                }
                (Decision::Rerun, Some(live)) => {
                    Box::pin(self.delete_to_recreate(work, desired, &live, attempts)).await?;
                    None
                }
                (
                    Decision::Update | Decision::Adopt | Decision::TakeOver | Decision::TakeBack,
                    Some(live),
                ) => Box::pin(self.update(work, desired, live, facts, attempts)).await?,
            };
            if let Some(written) = written {
                return Ok(written);
            }
        }
    }

    fn facts(
        &self,
        work: &WorkItem<'_>,
        desired: &Desired,
        live: Option<&Value>,
        attempts: &mut Attempts,
    ) -> Facts {
        // The home namespace was created before the lock could be taken in it.
        attempts.begun.creation |= self.is_new_home(&work.target.id);
        let mut facts = self.read_record(&work.slot(), |record| {
            self.prepared.facts(work.index.node, desired, live, record)
        });
        facts.begun = attempts.begun;
        facts
    }

    fn keep(&self, work: &WorkItem<'_>, live: Value) -> Written {
        self.edit_record(&work.slot(), |record| record.uid = Some(uid(&live).into()));
        (Action::Unchanged, Some(live))
    }

    fn refuse(&self, work: &WorkItem<'_>, live: &Value) -> Error {
        lock(&self.undo).remove(&work.slot());
        let uid = self.read_record(&work.slot(), |record| record?.uid.clone());
        let cause = self.session.owner.refusal(live, uid.as_deref());
        not_ours(self.session, cause)
    }

    async fn await_deletion(&self, work: &WorkItem<'_>, dying: Value) -> Result<()> {
        let report = |object: &Value| {
            let blockers = describe_blockers(&self.session.api, object);
            self.table.waiting(work.row(), blockers);
        };
        self.session.await_gone(&work.target, dying, report).await?;
        // A namespace or a CRD takes other objects with it.
        self.snapshot.clear();
        Ok(())
    }

    async fn create(
        &self,
        work: &WorkItem<'_>,
        desired: &Desired,
        attempts: &mut Attempts,
    ) -> Attempt {
        self.forget_former_object(work).await?;
        self.note_undo(work, attempts, || Undo::Delete);
        attempts.begun.creation = true;
        let mut desired = Cow::Borrowed(desired);
        if let Some((path, count)) = attempts.autoscaled_count.clone() {
            desired.to_mut().set(&path, count);
        }
        let manager = &self.session.owner.manager;
        let call = Call::apply(&work.target, &desired.guarded(None), manager, false);
        match self.session.api.send_unless_webhook_is_down(&call).await {
            Ok(reply) => self.conclude(work, &desired, None, reply, attempts).await,
            Err(failure) => {
                Box::pin(self.recover(work, &desired, None, failure, attempts)).await?;
                Ok(None)
            }
        }
    }

    async fn update(
        &self,
        work: &WorkItem<'a>,
        desired: &Desired,
        live: Value,
        mut facts: Facts,
        attempts: &mut Attempts,
    ) -> Attempt {
        let (owner, target, policy) = (&self.session.owner, &work.target, work.node.update);
        let decision = decide(facts);
        attempts.begun.add(decision);
        if decision == Decision::Adopt {
            self.forget_former_object(work).await?;
        }
        let takeover = attempts.begun.takeover;
        let desired = match (takeover, policy) {
            (Some(_), UpdatePolicy::Never) => &desired.mark_only(&live, &target.id, owner)?,
            _ => desired,
        };
        let mut update = Update::new(owner, target, &live, desired.clone(), policy, takeover);
        self.prepared
            .share_replicas(work.node, &mut update, work.has_pruned)
            .await?;
        if let Some((_, autoscaler)) = &update.autoscaled
            && let Some(leaving) = &autoscaler.leaving
        {
            self.postpone_count(work, desired, leaving);
        }

        // The recorded digest is of what was sent, which lacks the fields that are left to others.
        facts.is_current = !update.managers.is_edited()
            && self.read_record(&work.slot(), |record| {
                record.is_some_and(|record| update.is_current(record))
            });
        if decide(facts) == Decision::Keep {
            return Ok(Some(self.keep(work, live)));
        }
        if takeover == Some(Takeover::FromOwner) {
            self.release_late_from_helm(work, &live).await?;
        }
        if attempts.begun.creation {
            self.note_undo(work, attempts, || Undo::Delete);
        } else {
            let restore = || Undo::Restore(target.clone(), live.clone());
            self.note_undo(work, attempts, restore);
        }
        match self.send_update(&update, attempts).await {
            Ok(reply) => {
                self.conclude(work, &update.desired, Some(&live), reply, attempts)
                    .await
            }
            Err(failure) => {
                self.recover(work, desired, Some(&update), failure, attempts)
                    .await?;
                Ok(None)
            }
        }
    }

    /// The objects whose names were known at the start have left their release already.
    async fn release_late_from_helm(&self, work: &WorkItem<'_>, live: &Value) -> Result<()> {
        let mut expected = self.prepared.expected.iter();
        if !has_annotation(live, HELM_MARKS[0]) || expected.any(|early| early.index == work.index) {
            return Ok(());
        }
        let adopted = (work.target.id.clone(), live["metadata"].clone());
        release_from_helm(self.session, &[adopted]).await
    }

    async fn send_update(
        &self,
        update: &Update<'_>,
        attempts: &mut Attempts,
    ) -> Result<Reply, Failure> {
        self.write_managers(update, &update.managers).await?;
        attempts.has_edited_managers |= update.managers.is_edited();
        // A first attempt never forces, since what it has read may be old, and a controller may have moved since.
        let force = attempts.begun.takeover.is_some()
            || (self.session.settings.forces && attempts.has_met_conflict);
        let object = update.desired.guarded(Some(update.live));
        let call = Call::apply(update.target, &object, &self.session.owner.manager, force);
        drop(object);
        self.session.api.send_unless_webhook_is_down(&call).await
    }

    /// One write both adds this instance and removes the former owners, so a crash never leaves the object to two.
    pub(super) async fn write_managers(
        &self,
        update: &Update<'_>,
        managers: &Managers<'_>,
    ) -> Result<(), Failure> {
        if let Some(patch) = managers.patch(update.live) {
            let call = Call::patch(update.target, &patch);
            self.session.api.send_unless_webhook_is_down(&call).await?;
        }
        Ok(())
    }

    /// Records a write that the server has taken. `before` is the object that was there.
    async fn conclude(
        &self,
        work: &WorkItem<'_>,
        desired: &Desired,
        before: Option<&Value>,
        reply: Reply,
        attempts: &Attempts,
    ) -> Attempt {
        let session = self.session;
        let mut written = reply.body;
        // The server takes an apply to an object that is being deleted, and still deletes it.
        if is_terminating(&written) {
            return Ok(None);
        }
        for warning in &reply.warnings {
            let warning = desired.quote(&session.api, &work.target.id, warning);
            session.reporter.warn(&work.subject(), warning);
        }
        let adopting = attempts.begun.takeover.is_some();
        if adopting || !desired.secret.is_empty() {
            written = Box::pin(self.clear_traces(work, desired, written, adopting)).await?;
        }
        let stored = desired.check_stored(&written);
        self.edit_record(&work.slot(), |record| {
            record.uid = Some(uid(&written).to_owned());
            // With no digest, the next run writes it again and meets the same error.
            record.digest = stored
                .is_ok()
                .then(|| desired.digest(&written, &session.owner));
            record.secret = desired.secret.iter().map(ToString::to_string).collect();
        });
        stored?;
        let action = match (attempts.begun.action(), before) {
            (Some(action), _) => action,
            (None, Some(before)) if !differs(before, &written) => {
                lock(&self.undo).remove(&work.slot());
                Action::Unchanged
            }
            (None, _) => Action::Update,
        };
        Ok(Some((action, Some(written))))
    }

    /// The record of a former object would disown the new one after a crash.
    async fn forget_former_object(&self, work: &WorkItem<'_>) -> Result<()> {
        let has_former = self.read_record(&work.slot(), |record| {
            record.is_some_and(|record| record.uid.is_some() || record.finished)
        });
        if has_former {
            self.edit_record(&work.slot(), |record| {
                record.uid = None;
                record.finished = false;
            });
            self.inventory.commit().await?;
        }
        Ok(())
    }

    /// What an earlier attempt has noted stays, once that attempt has changed something.
    fn note_undo(&self, work: &WorkItem<'_>, attempts: &Attempts, undo: impl FnOnce() -> Undo) {
        if self.session.settings.rolls_back && !attempts.have_changed_object() {
            lock(&self.undo).insert(work.slot(), undo());
        }
    }

    /// Removes kubectl's copy of the object, in which dropped values would live on. From an adopted object it also
    /// removes Helm's marks, and others' share in the fields that are now this instance's.
    async fn clear_traces(
        &self,
        work: &WorkItem<'_>,
        desired: &Desired,
        mut object: Value,
        adopting: bool,
    ) -> Result<Value> {
        let (session, target) = (self.session, &work.target);
        let marks = if adopting { &HELM_MARKS[..] } else { &[] };
        loop {
            let mut annotations = Map::new();
            for &key in marks.iter().chain(&[LAST_APPLIED]) {
                if has_annotation(&object, key) && !has_annotation(&desired.object, key) {
                    annotations.insert(key.to_owned(), Value::Null);
                }
            }
            let version = resource_version(&object);
            let mut metadata = json!({"resourceVersion": version, "annotations": annotations});
            if adopting && let Some(managers) = fields::after_adoption(&object, &session.owner) {
                metadata["managedFields"] = managers;
            } else if annotations.is_empty() {
                return Ok(object);
            }
            let call = Call::patch(target, &json!({"metadata": metadata}));
            match session.api.send(&call).await {
                Ok(reply) => return Ok(reply.body),
                Err(failure) if failure.code() == 409 => match session.api.get(target).await? {
                    Some(live) if uid(&live) == uid(&object) => object = live,
                    _ => {
                        return Err(Error::new(
                            ErrorKind::Conflict,
                            "someone deleted it meanwhile",
                        ));
                    }
                },
                Err(failure) => return Err(desired.refusal(session, &target.id, &failure)),
            }
        }
    }
}

fn has_annotation(object: &Value, key: &str) -> bool {
    !object["metadata"]["annotations"][key].is_null()
}
