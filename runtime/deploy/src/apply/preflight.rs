//! Refusing, before the first write, all that a plan can foresee.

use std::collections::HashSet;

use crate::cluster::Snapshot;
use crate::desired::not_ours;
use crate::inventory::{Inventory, Slot};
use crate::object::is_terminating;
use crate::plan::{Change, Plan, plan_from};
use crate::prepare::Prepared;
use crate::progress::Subject;
use crate::util::some_of;
use crate::{Action, Error, ErrorKind, ObjectIdExt, Result};

const NOT_WRITTEN: &str = "no object was written";

/// Returns the state that it has found fit to start from.
pub(super) async fn check(
    prepared: &Prepared,
    confirmed: Option<&Plan>,
) -> Result<(Inventory, Snapshot)> {
    let session = &prepared.session;
    let (inventory, snapshot) = prepared.read_state().await?;
    check_ownership(prepared, &inventory, &snapshot)?;
    let with_pruning = confirmed.is_some() || session.settings.guards_pruning;
    let plan = plan_from(prepared, &inventory.scratch(), &snapshot, with_pruning).await?;
    check_refusals(&plan)?;
    check_pruning(&plan, confirmed)?;
    for change in with_action(&plan, Action::Update) {
        if change.object.is_crd()
            && let Some(harm) = change.interruption.clone()
        {
            session
                .reporter
                .warn(&Subject::object("", &change.object), harm);
        }
    }
    // Only the whole plan tells whether this is the upgrade that a hook has been waiting for.
    inventory.edit(|contents| {
        for change in with_action(&plan, Action::Create) {
            if let Some(record) = contents.get_mut(&Slot::managed(&change.object)) {
                record.finished &= !prepared.awaits_upgrade(record);
            }
        }
    });
    Ok((inventory, snapshot))
}

fn with_action(plan: &Plan, action: Action) -> impl Iterator<Item = &Change> {
    let changes = plan.changes.iter();
    changes.filter(move |change| change.action == action)
}

/// Apart from the plan, since these share their help, and since a plan goes on past what it may not
/// read.
fn check_ownership(prepared: &Prepared, inventory: &Inventory, snapshot: &Snapshot) -> Result<()> {
    let session = &prepared.session;
    let mut refusals = Vec::new();
    for target in prepared.targets() {
        let (id, owner) = (&target.id, &session.owner);
        let uid = inventory.read(|contents| contents.get(&Slot::managed(id))?.uid.clone());
        let uid = uid.as_deref();
        let read = snapshot.peek(target, |found| {
            if let Some(live) = found.as_ref().map_err(Error::clone)?
                && !is_terminating(live)
                && !owner.recognises(live, uid)
            {
                refusals.push(format!("{id}: {}", owner.refusal(live, uid)));
            }
            Ok::<(), Error>(())
        });
        read.transpose()?;
    }
    if refusals.is_empty() || session.settings.adopts {
        return Ok(());
    }
    let message = format!("{NOT_WRITTEN}:{}", some_of(refusals));
    Err(not_ours(session, message))
}

fn check_refusals(plan: &Plan) -> Result<()> {
    let Some(kind) = plan.changes.iter().find_map(|change| change.refusal_kind) else {
        return Ok(());
    };
    let line = |change: &Change| Some(format!("{}: {}", change.object, change.refusal.as_ref()?));
    let lines = some_of(plan.changes.iter().filter_map(line).collect());
    Err(Error::new(kind, format!("{NOT_WRITTEN}:{lines}")))
}

/// Refuses to prune more than was `confirmed` or, with nothing confirmed, most of the instance.
fn check_pruning(plan: &Plan, confirmed: Option<&Plan>) -> Result<()> {
    let mut pruned: Vec<_> = with_action(plan, Action::Delete).collect();
    let cause = if let Some(confirmed) = confirmed {
        let allowed = with_action(confirmed, Action::Delete);
        let allowed: HashSet<_> = allowed.map(|change| change.object.identity()).collect();
        pruned.retain(|change| !allowed.contains(&change.object.identity()));
        if pruned.is_empty() {
            return Ok(());
        }
        "more would be pruned than was confirmed"
    } else if plan.prunes_most() {
        "most of the instance would be pruned"
    } else {
        return Ok(());
    };
    let objects = pruned.iter().map(|change| change.object.to_string());
    let message = format!(
        "{NOT_WRITTEN}, since {cause}:{}",
        some_of(objects.collect())
    );
    Err(Error::new(ErrorKind::Unconfirmed, message))
}
