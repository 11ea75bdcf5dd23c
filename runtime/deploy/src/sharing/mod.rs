//! Sharing an object's fields with others: former owners, autoscalers, controllers and the server's
//! own defaults.
//!
//! Server-side apply removes a field when its last manager drops it. So most of the work here is to
//! settle, in `managedFields`, which fields are this instance's, and an ordinary apply then does
//! the rest.

mod autoscalers;
mod defaults;
mod emptied;
mod helm;
mod managers;
mod merge;
mod placeholders;
mod remedy;

use crdsmith_runtime_graph::blueprint::UpdatePolicy;
use crdsmith_schema::{FieldPath, value_at};
use serde_json::Value;

pub(crate) use self::autoscalers::{Autoscaler, Autoscalers};
pub(crate) use self::emptied::is_empty;
pub(crate) use self::helm::{HELM_MARKS, release_from_helm};
pub(crate) use self::managers::Managers;
use crate::ObjectIdExt;
use crate::cluster::{Conflict, PATCH_MANAGER, Target};
use crate::decide::{Decision, Facts, Takeover, decide};
use crate::desired::Desired;
use crate::inventory::Record;
use crate::object::{INSTANCE_LABEL, Owner};

/// How to update one object that exists.
pub(crate) struct Update<'a> {
    owner: &'a Owner,
    pub(crate) target: &'a Target,
    pub(crate) live: &'a Value,
    /// What the graph wants, less what it leaves to others.
    pub(crate) desired: Desired,
    /// Who is to own which field before `desired` is applied.
    pub(crate) managers: Managers<'a>,
    /// Whether a dry run of the apply, which knows nothing of those edits, would give another
    /// object.
    pub(crate) needs_simulation: bool,
    pub(crate) leaves_placeholder: bool,
    /// The replica count that an autoscaler keeps, and that autoscaler.
    pub(crate) autoscaled: Option<(FieldPath, Autoscaler)>,
    /// The replica count that an autoscaler had set, and that is the graph's again since that
    /// autoscaler is gone.
    reclaimed: Option<FieldPath>,
}

impl<'a> Update<'a> {
    /// Settles every field but the replica count, for which see
    /// [`share_replicas`](Self::share_replicas).
    pub(crate) fn new(
        owner: &'a Owner,
        target: &'a Target,
        live: &'a Value,
        mut desired: Desired,
        policy: UpdatePolicy,
        takeover: Option<Takeover>,
    ) -> Self {
        let (id, object) = (&target.id, &mut desired.object);
        let is_create_only = policy == UpdatePolicy::Never;
        let mut managers = Managers::new(live, owner);
        match takeover {
            Some(Takeover::FromBackup) => managers.take_back(object, live),
            Some(Takeover::FromOwner) if is_create_only => managers.take_over_in_name_only(),
            Some(Takeover::FromOwner) => managers.take_over(id, live),
            None => {}
        }
        if id.is_custom() {
            managers.forget_emptying();
            keep_instance_label(object, live);
        } else {
            managers.mend_port_keys();
        }
        let mut leaves_placeholder = false;
        if !placeholders::means_nothing_allowed(id, object) {
            let theirs = managers.of_controllers();
            let left = placeholders::leave_filled(object, live, managers.ours(), &theirs);
            leaves_placeholder = !left.is_empty();
        }
        if id.is_claim() {
            defaults::keep_binding(object, &mut managers);
        }
        if !is_create_only {
            defaults::refresh(id, object, live, &managers);
            emptied::keep(id, object, live, &mut managers);
        }
        Self {
            owner,
            target,
            live,
            desired,
            needs_simulation: managers.is_edited(),
            managers,
            leaves_placeholder,
            autoscaled: None,
            reclaimed: None,
        }
    }

    /// Whether the graph sets a field, or did in the last apply.
    pub(crate) fn touches(&self, path: &FieldPath) -> bool {
        !value_at(&self.desired.object, path).is_null() || self.managers.owns(path)
    }

    /// Leaves the replica count at `path` to its autoscaler, or takes it back if there is none.
    pub(crate) fn share_replicas(&mut self, path: FieldPath, autoscaler: Option<Autoscaler>) {
        if let Some(autoscaler) = autoscaler {
            self.desired.set(&path, Value::Null);
            self.managers.release(&path);
            self.autoscaled = Some((path, autoscaler));
        } else if self.managers.forget_autoscaler() {
            self.reclaimed = Some(path);
        }
    }

    /// Decides again, now that the fields are shared out. The recorded digest is of what was sent,
    /// which lacks the fields that are left to others, so only now can it be compared for certain.
    pub(crate) fn decide(&self, facts: Facts, record: &Record) -> Decision {
        let digest = record.digest.as_deref();
        decide(Facts {
            is_current: self.desired.is_current(digest, self.live, self.owner),
            needs_manager_edits: self.managers.is_edited(),
            ..facts
        })
    }

    /// The path and the live value of the replica count, if an autoscaler keeps it.
    pub(crate) fn autoscaled_count(&self) -> Option<(FieldPath, Value)> {
        let (path, _) = self.autoscaled.as_ref()?;
        Some((path.clone(), value_at(self.live, path).clone()))
    }

    /// Whether a conflict that a dry run has met is gone once the managers have been edited.
    pub(crate) fn avoids(&self, conflict: &Conflict) -> bool {
        // The autoscaler may have moved since the object was read, and one that is gone still
        // counts as a manager.
        let autoscaled = self.autoscaled.as_ref().map(|(path, _)| path);
        let count = autoscaled.or(self.reclaimed.as_ref());
        let with_patch = format!("conflict with \"{PATCH_MANAGER}\"");
        count.is_some_and(|path| conflict.field == path.to_string())
            || (self.needs_simulation && conflict.message.contains(&with_patch))
    }
}

/// The part of a `managedFields` tree under these keys.
fn subtree<'a>(tree: &'a Value, keys: &[String]) -> Option<&'a Value> {
    keys.iter().try_fold(tree, |tree, key| tree.get(key))
}

/// An operator may copy its object's labels into a selector, so ours is only ever set when the
/// object is created.
pub(crate) fn keep_instance_label(desired: &mut Value, live: &Value) {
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
