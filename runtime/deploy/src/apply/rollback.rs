//! Undoing a failed run.

use crdsmith_runtime_core::outcome::applied_object;
use crdsmith_schema::FieldPath;
use futures::{StreamExt, stream};
use serde_json::Value;

use super::Run;
use crate::cluster::{Call, Target};
use crate::desired::Desired;
use crate::inventory::{Contents, Record, Slot};
use crate::lease::Lease;
use crate::object::{fields, uid};
use crate::progress::{Progress, Subject};
use crate::remove::{self, Removal};
use crate::sharing::{Managers, keep_instance_label};
use crate::util::{lock, some_of};
use crate::{Action, Applied, AppliedObject, Error, ErrorExt, ErrorKind, ObjectIdExt, Result};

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
        inventory.edit(|contents| {
            contents.retain(|slot, _| undo.contains_key(slot) || before.get(slot).is_some());
        });
        let (mut created, mut restorations, mut recreated) = (Vec::new(), Vec::new(), Vec::new());
        for record in inventory.select(|record| undo.contains_key(&Slot::of(record))) {
            let slot = Slot::of(&record);
            match &undo[&slot] {
                Undo::Restore(target, old) => {
                    restorations.push(self.restore(record, before.get(&slot), target, old));
                }
                Undo::Recreated => {
                    recreated.push(format!("{}: recreated, and not undone", record.object));
                }
                // The home namespace goes last, with the inventory.
                Undo::Delete if self.is_new_home(&record.object) && !record.persistent => {}
                Undo::Delete => created.push(record),
            }
        }

        let mut problems = Vec::new();
        let restorations = stream::iter(restorations).buffered(session.settings.concurrency.max(1));
        let results = session.until_stopped(restorations.collect()).await;
        let stopped = |stop| vec![Err(session.stopped(stop, " while restoring"))];
        for result in results.unwrap_or_else(stopped) {
            match result {
                Ok(restored) => applied.rolled_back.push(restored),
                Err(error) => problems.push(error.to_string()),
            }
        }
        let removal = Removal::new(session, inventory, created).after_dropped_writes();
        let mut deletion = removal.run().await;
        if problems.is_empty() {
            let is_kept =
                |slot: &Slot| matches!(undo.get(slot), Some(Undo::Delete | Undo::Recreated));
            inventory.edit(|contents| contents.revert(&before, is_kept));
        }
        let stored = if inventory.existed {
            session.commit_last(inventory, deletion.stop).await
        } else {
            remove::conclude(session, inventory, self.created_home, lease, &mut deletion).await
        };
        applied.rolled_back.extend(deletion.as_applied());
        problems.extend(recreated);
        problems.extend(stored.err().map(|error| error.to_string()));
        problems.extend(deletion.remaining.iter().map(ToString::to_string));

        let actions = || applied.rolled_back.iter().map(|object| object.action);
        let [restored, deleted, retained] = [Action::Update, Action::Delete, Action::Retain]
            .map(|action| actions().filter(|&other| other == action).count());
        let extent = if problems.is_empty() {
            ""
        } else {
            " only in part"
        };
        let message = format!(
            "{}\nrolled back{extent}: {restored} restored, {deleted} deleted, {retained} retained{}",
            error.message(),
            some_of(problems)
        );
        let summary = Error::new(error.kind(), message);
        match error.help() {
            Some(help) => summary.with_help(help),
            None => summary,
        }
    }

    /// Applies the former values of the fields that this instance had set, or has taken since.
    async fn restore(
        &self,
        record: Record,
        old_record: Option<&Record>,
        target: &Target,
        old: &Value,
    ) -> Result<AppliedObject> {
        let (session, owner, id) = (self.session, &self.session.owner, &target.id);
        let about = |error: Error| error.about(format_args!("cannot restore {id}"));
        let live = match session.api.get(target).await? {
            Some(live) if owner.owns(&live, record.uid.as_deref()) || uid(&live) == uid(old) => {
                live
            }
            _ => {
                let error = Error::new(ErrorKind::Conflict, "it is gone, or someone else's");
                return Err(about(error));
            }
        };
        // If this instance has no fields, an adoption never reached the server.
        if owner.has_written(&live) {
            // An adoption has also removed what only the former owners had set.
            let mut before = Managers::new(old, owner);
            if !owner.has_written(old) {
                before.take_over(id, old);
            }
            let ours = fields::union(before.ours(), fields::applied_by(&live, owner));
            let mut secret = old_record.map(Record::secret_paths).unwrap_or_default();
            secret.extend(record.secret_paths());
            let mut desired = Desired::part_of(old, &ours, secret, id, owner)?;
            let autoscalers = &self.prepared.autoscalers;
            if target.resource.has_scale_subresource
                && autoscalers.find(session, id, &live).await?.is_some()
            {
                let path = FieldPath::from_iter(["spec", "replicas"]);
                desired.set(&path, live["spec"]["replicas"].clone());
            }
            if id.is_custom() {
                keep_instance_label(&mut desired.object, &live);
            }
            session
                .api
                .redactor
                .learn_at(&desired.object, &desired.secret);
            let call = Call::apply(target, &desired.guarded(Some(&live)), &owner.manager, true);
            if let Err(failure) = session.api.send(&call).await {
                return Err(about(desired.refusal(session, id, &failure)));
            }
        }
        let subject = Subject::object(&record.node, id);
        session.reporter.tell(&subject, Progress::Restored);
        Ok(applied_object(id.clone(), Action::Update, None, None))
    }
}
