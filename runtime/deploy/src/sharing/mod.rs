//! Sharing an object's fields with others: former owners, autoscalers, controllers and the server's own defaults.
//!
//! Server-side apply removes a field when its last manager drops it. So most of the work here is to settle, in
//! `managedFields`, which fields are this instance's, and an ordinary apply then does the rest.

mod autoscalers;
mod defaults;
mod emptied;
mod helm;
mod managers;
mod merge;
mod placeholders;
mod remedy;

pub(super) use autoscalers::{Autoscaler, Autoscalers};
use crdsmith_schema::{FieldPath, value_at};
pub(super) use helm::{HELM_MARKS, release_from_helm};
pub(super) use managers::Managers;
pub(super) use remedy::{find_remedy, rehearse};
use serde_json::Value;

use super::cluster::{PATCH_MANAGER, Target};
use super::decide::Takeover;
use super::desired::Desired;
use super::object::INSTANCE_LABEL;
use super::prepare::Prepared;
use crate::Error;
use crate::blueprint::Part;
use crate::graph::Update;

/// How to update one object that exists.
pub(super) struct Request<'a> {
    /// What the graph wants, less what it leaves to others.
    pub(super) desired: Desired,
    /// Who is to own which field before `desired` is applied.
    pub(super) managers: Managers<'a>,
    /// Whether a dry run of the apply, which knows nothing of those edits, would give another object.
    pub(super) needs_rehearsal: bool,
    pub(super) leaves_placeholder: bool,
    /// The replica count that an autoscaler keeps, and that autoscaler.
    pub(super) autoscaled: Option<(FieldPath, Autoscaler)>,
    /// The replica count that an autoscaler had set, and that is the graph's again since that autoscaler is gone.
    pub(super) reclaimed: Option<FieldPath>,
}

impl<'a> Request<'a> {
    /// An autoscaler that has left the graph goes on scaling until the run `has_pruned`.
    pub(super) async fn new(
        prepared: &'a Prepared,
        part: &Part,
        target: &Target,
        desired: &Desired,
        live: &Value,
        takeover: Option<Takeover>,
        has_pruned: bool,
    ) -> Result<Self, Error> {
        let mut managers = Managers::new(live, &prepared.session.owner);
        let mut desired = desired.clone();
        match takeover {
            Some(Takeover::FromBackup) => managers.take_back(&mut desired.object, live),
            Some(Takeover::FromOwner) if part.update == Update::Never => {
                managers.take_over_in_name_only()
            }
            Some(Takeover::FromOwner) => managers.take_over(&target.id, live),
            None => {}
        }
        if target.id.is_custom() {
            managers.forget_emptying();
            keep_instance_label(&mut desired.object, live);
        } else {
            managers.mend_port_keys();
        }
        let leaves_placeholder = !placeholders::means_nothing_allowed(&target.id, &desired.object)
            && !placeholders::leave_filled(
                &mut desired.object,
                live,
                managers.ours(),
                &managers.of_controllers(),
            )
            .is_empty();
        if target.id.is_claim() {
            defaults::keep_binding(&desired.object, &mut managers);
        }
        if part.update != Update::Never {
            defaults::refresh(
                &target.id,
                &mut desired.object,
                live,
                managers.ours(),
                &managers.of_others(),
            );
            emptied::keep(&target.id, &mut desired.object, live, &mut managers);
        }
        let needs_rehearsal = managers.edited().is_some();

        let (mut autoscaled, mut reclaimed) = (None, None);
        if let Some(path) = prepared
            .kinds
            .replicas_path(&prepared.session, part, &target.resource)
            .await?
            && (!value_at(&desired.object, path.steps()).is_null() || managers.owns(&path))
        {
            match prepared
                .autoscalers
                .find(&prepared.session, &target.id, live)
                .await?
            {
                Some(autoscaler) if autoscaler.leaving.is_none() || !has_pruned => {
                    desired.set(&path, Value::Null);
                    managers.release(&path);
                    autoscaled = Some((path, autoscaler));
                }
                _ => reclaimed = managers.forget_autoscaler().then_some(path),
            }
        }
        Ok(Self {
            desired,
            managers,
            needs_rehearsal,
            leaves_placeholder,
            autoscaled,
            reclaimed,
        })
    }

    /// Whether a conflict that a dry run has met is gone once the managers have been edited.
    pub(super) fn avoids(&self, conflict: &crate::cluster::Conflict<'_>) -> bool {
        // The autoscaler may have moved since the object was read, and one that is gone still counts as a manager.
        let count = self
            .autoscaled
            .as_ref()
            .map(|(path, _)| path)
            .or(self.reclaimed.as_ref());
        let is_count = count.is_some_and(|path| conflict.field == path.to_string());
        is_count
            || (self.needs_rehearsal
                && conflict
                    .message
                    .contains(&format!("conflict with \"{PATCH_MANAGER}\"")))
    }
}

/// An operator may copy its object's labels into a selector, so ours is only ever set when the object is created.
pub(super) fn keep_instance_label(desired: &mut Value, live: &Value) {
    let Some(metadata) = desired["metadata"].as_object_mut() else {
        return;
    };
    let Some(labels) = metadata.get_mut("labels").and_then(Value::as_object_mut) else {
        return;
    };
    match live["metadata"]["labels"].get(INSTANCE_LABEL) {
        Some(value) => labels.insert(INSTANCE_LABEL.to_owned(), value.clone()),
        None => labels.remove(INSTANCE_LABEL),
    };
    if labels.is_empty() {
        metadata.remove("labels");
    }
}
