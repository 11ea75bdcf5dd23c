//! Undoing a failed run.

use crdsmith_schema::FieldPath;
use futures::{StreamExt, stream};
use serde_json::Value;

use super::{Applied, AppliedObject, Run};
use crate::Error;
use crate::cluster::{Call, Target};
use crate::desired::Desired;
use crate::inventory::{Contents, Record, Slot};
use crate::lease::Lease;
use crate::progress::Subject;
use crate::remove::{self, Removal};
use crate::sharing::{Managers, keep_instance_label};
use crate::{Action, Progress, fields, lock, some_of, uid};

/// Noted before the write is sent, since its answer may never come.
pub(super) enum Undo {
    Delete,
    /// The object as it was.
    Restore(Target, Value),
    /// It was deleted to be created again, which cannot be undone.
    Recreated,
}

impl Run<'_> {
    /// Returns `error`, with what became of the rollback.
    pub(super) async fn roll_back(
        &self,
        error: Error,
        before: Contents,
        lease: &mut Lease,
        applied: &mut Applied,
    ) -> Error {
        let (session, inventory) = (self.session, self.inventory);
        session.restart_clock();
        let undo = std::mem::take(&mut *lock(&self.undo));
        let touched: Vec<Record> = inventory.edit(|contents| {
            contents.retain(|slot, _| undo.contains_key(slot) || before.get(slot).is_some());
            contents
                .records()
                .into_iter()
                .filter(|record| undo.contains_key(&Slot::of(record)))
                .cloned()
                .collect()
        });
        let (mut created, mut restorations, mut recreated) = (Vec::new(), Vec::new(), Vec::new());
        for record in touched {
            match undo.get(&Slot::of(&record)) {
                Some(Undo::Restore(target, old)) => {
                    let was_secret = before
                        .get(&Slot::of(&record))
                        .map(Record::secret_paths)
                        .unwrap_or_default();
                    restorations.push(self.restore(record, was_secret, target, old));
                }
                Some(Undo::Recreated) => {
                    recreated.push(format!("{}: recreated, and not undone", record.object))
                }
                _ if self.created_home
                    && record.object == session.home().id
                    && !record.persistent => {}
                _ => created.push(record),
            }
        }

        let mut problems = Vec::new();
        let restore_all = stream::iter(restorations)
            .buffered(session.settings.concurrency.max(1))
            .collect::<Vec<_>>();
        match session.until_stopped(restore_all).await {
            Ok(results) => results.into_iter().for_each(|result| match result {
                Ok(restored) => applied.rolled_back.push(restored),
                Err(error) => problems.push(error.to_string()),
            }),
            Err(stop) => problems.push(session.stopped(stop, " while restoring").to_string()),
        }
        let mut deletion = Removal::new(session, inventory, created)
            .after_dropped_writes()
            .run()
            .await;
        if problems.is_empty() {
            let is_kept =
                |slot: &Slot| matches!(undo.get(slot), Some(Undo::Delete | Undo::Recreated));
            inventory.edit(|contents| contents.revert(&before, is_kept));
        }
        let stored = match inventory.existed {
            true => session.commit_last(inventory, deletion.stop).await,
            false => {
                remove::conclude(session, inventory, self.created_home, lease, &mut deletion).await
            }
        };
        applied.rolled_back.extend(deletion.as_applied());
        problems.extend(recreated);
        problems.extend(stored.err().map(|error| error.to_string()));
        problems.extend(deletion.remaining.iter().map(ToString::to_string));

        let count = |action| {
            applied
                .rolled_back
                .iter()
                .filter(|object| object.action == action)
                .count()
        };
        let [restored, deleted, retained] =
            [Action::Update, Action::Delete, Action::Retain].map(count);
        let state = if problems.is_empty() {
            "rolled back"
        } else {
            "rolled back only in part"
        };
        let summary = format!(
            "{state}: {restored} restored, {deleted} deleted, {retained} retained{}",
            some_of(problems)
        );
        Error::new(error.kind(), format!("{error}\n{summary}"))
    }

    /// Applies the former values of the fields that this instance had set, or has taken since.
    async fn restore(
        &self,
        record: Record,
        was_secret: Vec<FieldPath>,
        target: &Target,
        old: &Value,
    ) -> Result<AppliedObject, Error> {
        let (api, owner, id) = (&self.session.api, &self.session.owner, &target.id);
        let about = |error: Error| error.about(format_args!("cannot restore {id}"));
        let live = api
            .get(target)
            .await?
            .filter(|live| owner.owns(live, record.uid.as_deref()) || uid(live) == uid(old));
        let live = live.ok_or_else(|| {
            about(Error::new(
                crate::ErrorKind::Conflict,
                "it is gone, or someone else's",
            ))
        })?;
        // An adoption has also removed what only the former owners had set.
        let mut before = Managers::new(old, owner);
        if !owner.has_written(old) {
            before.take_over(id, old);
        }
        let ours = fields::union(before.ours(), fields::applied_by(&live, owner));
        // No fields means that an adoption never reached the server.
        if owner.has_written(&live) {
            let mut desired = Desired::part_of(
                old,
                &ours,
                [was_secret, record.secret_paths()].concat(),
                id,
                owner,
            )?;
            let is_scalable = target.resource.has_scale_subresource;
            if is_scalable
                && self
                    .prepared
                    .autoscalers
                    .find(self.session, id, &live)
                    .await?
                    .is_some()
            {
                desired.set(
                    &FieldPath::from_iter(["spec", "replicas"]),
                    live["spec"]["replicas"].clone(),
                );
            }
            if id.is_custom() {
                keep_instance_label(&mut desired.object, &live);
            }
            api.redactor.learn_at(&desired.object, &desired.secret);
            let call = Call::apply(target, &desired.guarded(Some(&live)), &owner.manager, true);
            api.send(&call)
                .await
                .map_err(|failure| about(desired.refusal(api, id, &failure)))?;
        }
        self.session
            .reporter
            .tell(&Subject::object(&record.node, id), Progress::Restored);
        Ok(AppliedObject::new(id.clone(), Action::Update, None, None))
    }
}
