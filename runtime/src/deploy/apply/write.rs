//! Writing one object by server-side apply.

use std::time::Duration;

use crdsmith_check::{Cause, Validator};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::Run;
use super::parts::Job;
use super::rollback::Undo;
use crate::deploy::cluster::{Call, Failure};
use crate::deploy::desired::{Desired, LAST_APPLIED};
use crate::deploy::inventory::{Contents, Record, Slot};
use crate::deploy::plan::differs;
use crate::deploy::remove::{describe_blockers, objection};
use crate::deploy::{Action, digest, fields, is_terminating, kinds, lock, uid};
use crate::graph::Update;
use crate::{Error, ErrorKind};

pub(crate) const ADOPTION_HELP: &str = "rename the object, or take it over (--adopt)";
/// How long the server may go on with a CRD's former schema, or without its endpoint, after it has taken the CRD.
const CRD_LAG: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(100);
const MAX_LOST_RACES: usize = 5;

/// What earlier attempts at one object have done.
#[derive(Default)]
struct Attempts {
    tried_to_create: bool,
    recreating: bool,
    lost_races: usize,
    first_lag: Option<Instant>,
}

impl Run<'_> {
    /// It returns no object for a Job that has finished and gone.
    pub(super) async fn write(&self, job: &Job<'_>, desired: &Desired) -> Result<(Action, Option<Value>), Error> {
        let (api, owner, target) = (&self.session.api, &self.session.owner, &job.target);
        let slot = Slot::managed(&target.id);
        let mut attempts = Attempts::default();
        if !job.may_use_snapshot {
            self.snapshot.forget(target);
        }
        loop {
            let live = match self.snapshot.take(api, target).await? {
                Some(dying) if is_terminating(&dying) => {
                    Box::pin(self.wait_out(job, dying)).await?;
                    continue;
                }
                live => live,
            };
            let recorded =
                self.inventory.read(|contents| contents.get(&slot).map(|it| (it.uid.clone(), it.digest.clone())));
            let (recorded_uid, recorded_digest) = recorded.unwrap_or_default();
            let is_ours = live.as_ref().is_some_and(|live| owner.owns(live, recorded_uid.as_deref()));
            let is_shared = |live| !is_ours || owner.rival(live).is_some();
            let adopting = self.session.settings.adopts && live.as_ref().is_some_and(is_shared);
            let is_new_home = self.created_home && target.id.identity() == self.session.home().id.identity();
            let creates = live.is_none() || (is_ours && (attempts.tried_to_create || is_new_home));
            let has_run = |contents: &Contents| {
                contents.get(&slot).is_some_and(|it| self.prepared.has_run(job.index, it, desired))
            };
            match live {
                None if self.inventory.read(has_run) => return Ok((Action::Unchanged, None)),
                Some(live) if !is_ours && !adopting => {
                    lock(&self.undo).remove(&slot);
                    let cause = owner.refusal(&live, recorded_uid.as_deref());
                    return Err(Error::new(ErrorKind::Conflict, format!("{cause}\n  help: {ADOPTION_HELP}")));
                }
                Some(live)
                    if !adopting
                        && !creates
                        && (job.part.update == Update::Never
                            || digest::is_current(recorded_digest.as_deref(), desired, &live, owner)) =>
                {
                    self.edit_record(&slot, |record| record.uid = Some(uid(&live).to_owned()));
                    return Ok((Action::Unchanged, Some(live)));
                }
                _ if !is_ours && recorded_uid.is_some() => {
                    // The record of the former object would disown the new one after a crash.
                    self.edit_record(&slot, |record| (record.uid, record.finished) = (None, false));
                    self.inventory.commit().await?;
                }
                _ => {}
            }
            if self.session.settings.rolls_back && !attempts.recreating {
                let undo =
                    live.clone().filter(|_| !creates).map_or(Undo::Delete, |it| Undo::Restore(target.clone(), it));
                lock(&self.undo).insert(slot.clone(), undo);
            }
            attempts.tried_to_create |= live.is_none();
            let is_only_marked = adopting && job.part.update == Update::Never;
            let mark = live
                .as_ref()
                .filter(|_| is_only_marked)
                .map(|live| desired.mark_only(live, &target.id, owner))
                .transpose()?;
            let desired = mark.as_ref().unwrap_or(desired);
            let force = adopting || self.session.settings.forces;
            let call = Call::apply(target, &desired.guarded(live.as_ref()), &owner.manager, force);
            let reply = match api.send(&call).await {
                // The server takes an apply to an object that is being deleted, and still deletes it.
                Ok(reply) if is_terminating(&reply.body) => continue,
                Ok(reply) => reply,
                Err(failure) => {
                    Box::pin(self.recover(job, desired, live, failure, &mut attempts)).await?;
                    continue;
                }
            };
            for warning in &reply.warnings {
                self.session.reporter.warn(&job.subject(), desired.quote(api, &target.id, warning));
            }
            let written = match adopting || !desired.secret.is_empty() {
                true => Box::pin(self.clear_traces(job, desired, reply.body, adopting)).await?,
                false => reply.body,
            };
            let digest = digest::of(desired, &written, owner);
            self.edit_record(&slot, |record| {
                (record.uid, record.digest) = (Some(uid(&written).to_owned()), Some(digest));
                record.secret = desired.secret.iter().map(ToString::to_string).collect();
            });
            let action = match &live {
                _ if attempts.recreating => Action::Update,
                Some(live) if !creates && !adopting && !differs(live, &written) => Action::Unchanged,
                _ if creates => Action::Create,
                _ => Action::Update,
            };
            if action == Action::Unchanged {
                lock(&self.undo).remove(&slot);
            }
            return Ok((action, Some(written)));
        }
    }

    pub(super) fn edit_record(&self, slot: &Slot, change: impl FnOnce(&mut Record)) {
        self.inventory.edit(|contents| contents.get_mut(slot).map(change));
    }

    async fn wait_out(&self, job: &Job<'_>, dying: Value) -> Result<(), Error> {
        let report = |object: &Value| self.board.waiting(job.place(), describe_blockers(&self.session.api, object));
        self.session.await_gone(&job.target, dying, report).await?;
        // A namespace or a CRD takes other objects with it.
        self.snapshot.clear();
        Ok(())
    }

    /// Returns once another attempt makes sense, or says why none does.
    async fn recover(
        &self,
        job: &Job<'_>,
        desired: &Desired,
        live: Option<Value>,
        failure: Failure,
        attempts: &mut Attempts,
    ) -> Result<(), Error> {
        let (api, id) = (&self.session.api, &job.target.id);
        let may_lag = self.prepared.kinds.is_own(job.part) || live.is_none() && !job.part.needs.is_empty();
        let looks_like_lag =
            failure.has_undeclared_field() || (failure.code() == 404 && !failure.is_namespace_missing());
        if failure.is_lost_race() && attempts.lost_races < MAX_LOST_RACES {
            attempts.lost_races += 1;
        } else if failure.is_namespace_terminating() {
            self.board.waiting(job.place(), "its namespace is being deleted".to_owned());
            sleep(5 * PAUSE).await;
        } else if may_lag && looks_like_lag && attempts.first_lag.get_or_insert_with(Instant::now).elapsed() < CRD_LAG {
            sleep(PAUSE).await;
        } else if let Some(live) = live.filter(|_| failure.is_immutable() && job.part.update == Update::Recreate)
            && !std::mem::replace(&mut attempts.recreating, true)
        {
            self.delete_to_recreate(job, desired, &live).await?;
        } else {
            if !failure.is_temporary() && !attempts.recreating {
                lock(&self.undo).remove(&Slot::managed(id));
            }
            return Err(match self.undeclared_fields(job, desired, &failure).await {
                Some(paths) => Error::new(
                    ErrorKind::Rejected,
                    format!("the cluster's CRD does not declare {paths}\n  help: upgrade the CRD, or leave them out"),
                ),
                None => desired.refusal(api, id, &failure),
            });
        }
        Ok(())
    }

    async fn delete_to_recreate(&self, job: &Job<'_>, desired: &Desired, live: &Value) -> Result<(), Error> {
        let (api, id, slot) = (&self.session.api, &job.target.id, Slot::managed(&job.target.id));
        lock(&self.undo).remove(&slot);
        let is_persistent = self.inventory.read(|contents| contents.get(&slot).is_some_and(|it| it.persistent));
        if let Some(cause) = objection(self.session, &job.target, is_persistent).await {
            return Err(Error::new(ErrorKind::Rejected, cause));
        }
        // The old object must not go for a new one that the server would refuse.
        if let Err(failure) = api.send(&Call::create(&job.target, &desired.object).dry_run()).await
            && !failure.is_only_taken()
        {
            return Err(desired.refusal(api, id, &failure).about("it was not recreated"));
        }
        lock(&self.undo).insert(slot.clone(), Undo::Recreated);
        match api.send(&Call::delete(&job.target, json!({"uid": uid(live)}))).await {
            Err(failure) if !matches!(failure.code(), 404 | 409) => {
                lock(&self.undo).retain(|other, _| failure.is_temporary() || *other != slot);
                Err(api.explain(&failure, "cannot recreate it"))
            }
            _ => Ok(()),
        }
    }

    /// The server names only the first field that its schema lacks. The CRD tells them all.
    async fn undeclared_fields(&self, job: &Job<'_>, desired: &Desired, failure: &Failure) -> Option<String> {
        failure.has_undeclared_field().then_some(())?;
        let crd = kinds::read_crd(self.session, &job.target.resource).await.ok()??;
        let report = Validator::from_iter([crd]).validate(&desired.object);
        let undeclared = report.errors().iter().filter(|error| error.cause() == Cause::UnknownField);
        Some(undeclared.map(|error| error.path().to_string()).collect::<Vec<_>>().join(", "))
            .filter(|it| !it.is_empty())
    }

    /// Removes kubectl's copy of the object, in which dropped values would live on, and an adopted one's former owners.
    async fn clear_traces(
        &self,
        job: &Job<'_>,
        desired: &Desired,
        mut object: Value,
        adopting: bool,
    ) -> Result<Value, Error> {
        let api = &self.session.api;
        loop {
            let managers = adopting.then(|| fields::after_adoption(&object, &self.session.owner)).flatten();
            let (version, copy) = (&object["metadata"]["resourceVersion"], LAST_APPLIED[2]);
            let mut metadata = json!({"resourceVersion": version, "annotations": {copy: null}});
            match managers {
                Some(managers) => metadata["managedFields"] = managers,
                None if object["metadata"]["annotations"][copy].is_null() => return Ok(object),
                None => {}
            }
            match api.send(&Call::patch(&job.target, &json!({"metadata": metadata}))).await {
                Ok(reply) => return Ok(reply.body),
                Err(failure) if failure.code() == 409 => {
                    let same = api.get(&job.target).await?.filter(|live| uid(live) == uid(&object));
                    object = same.ok_or_else(|| Error::new(ErrorKind::Conflict, "someone deleted it meanwhile"))?;
                }
                Err(failure) => return Err(desired.refusal(api, &job.target.id, &failure)),
            }
        }
    }
}
