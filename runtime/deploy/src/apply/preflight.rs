//! Refusing, before the first write, all that a plan can foresee.

use std::collections::HashSet;

use super::write::ADOPTION_HELP;
use crate::cluster::Snapshot;
use crate::inventory::{Inventory, Slot};
use crate::prepare::Prepared;
use crate::progress::Subject;
use crate::{Action, Change, ObjectId, Plan, is_terminating, plan, some_of};
use crate::{Error, ErrorKind};

/// Returns the state that it has found fit to start from.
pub(super) async fn check(
    prepared: &Prepared,
    confirmed: Option<&Plan>,
) -> Result<(Inventory, Snapshot), Error> {
    let (inventory, snapshot) = prepared.read_state().await?;
    check_ownership(prepared, &inventory, &snapshot)?;
    let judges_pruning = confirmed.is_some() || prepared.session.settings.guards_pruning;
    let plan = plan::foresee(prepared, &inventory.scratch(), &snapshot, judges_pruning).await?;
    check_refusals(&plan)?;
    match confirmed {
        Some(confirmed) => check_same_pruning(&plan, confirmed)?,
        None if plan.prunes_most() => return Err(unconfirmed(&plan)),
        None => {}
    }
    for change in plan
        .changes
        .iter()
        .filter(|change| change.object.is_crd() && change.action == Action::Update)
    {
        if let Some(harm) = &change.interruption {
            prepared
                .session
                .reporter
                .warn(&Subject::object("", &change.object), harm.clone());
        }
    }
    // Only the whole plan tells whether this is the upgrade that a hook has been waiting for.
    inventory.edit(|contents| {
        for change in plan
            .changes
            .iter()
            .filter(|change| change.action == Action::Create)
        {
            if let Some(record) = contents.get_mut(&Slot::managed(&change.object)) {
                record.finished &= !prepared.awaits_upgrade(record);
            }
        }
    });
    Ok((inventory, snapshot))
}

/// Apart from the plan, since these share their help, and since a plan goes on past what it may not read.
fn check_ownership(
    prepared: &Prepared,
    inventory: &Inventory,
    snapshot: &Snapshot,
) -> Result<(), Error> {
    let (owner, mut refusals) = (&prepared.session.owner, Vec::new());
    for target in prepared
        .expected
        .iter()
        .filter_map(|expected| expected.target.as_ref())
    {
        let uid = inventory.read(|contents| contents.get(&Slot::managed(&target.id))?.uid.clone());
        let refusal = snapshot.peek(target, |found| match found {
            Err(error) => Err(error.clone()),
            Ok(Some(live)) if !is_terminating(live) && !owner.recognises(live, uid.as_deref()) => {
                Ok(Some(format!(
                    "{}: {}",
                    target.id,
                    owner.refusal(live, uid.as_deref())
                )))
            }
            Ok(_) => Ok(None),
        });
        refusals.extend(refusal.transpose()?.flatten());
    }
    if refusals.is_empty() || prepared.session.settings.adopts {
        return Ok(());
    }
    let message = format!(
        "no object was written:{}\n  help: {ADOPTION_HELP}",
        some_of(refusals)
    );
    Err(Error::new(ErrorKind::Conflict, message))
}

fn check_refusals(plan: &Plan) -> Result<(), Error> {
    let Some(kind) = plan.changes.iter().find_map(|change| change.refusal_kind) else {
        return Ok(());
    };
    let line = |change: &Change| Some(format!("{}: {}", change.object, change.refusal.as_ref()?));
    Err(Error::new(
        kind,
        format!(
            "no object was written:{}",
            some_of(plan.changes.iter().filter_map(line).collect())
        ),
    ))
}

fn deletions(plan: &Plan) -> impl Iterator<Item = &ObjectId> {
    plan.changes
        .iter()
        .filter(|change| change.action == Action::Delete)
        .map(|change| &change.object)
}

fn check_same_pruning(plan: &Plan, confirmed: &Plan) -> Result<(), Error> {
    let allowed: HashSet<_> = deletions(confirmed).map(ObjectId::identity).collect();
    let more: Vec<_> = deletions(plan)
        .filter(|id| !allowed.contains(&id.identity()))
        .map(ToString::to_string)
        .collect();
    if more.is_empty() {
        return Ok(());
    }
    let cause = "no object was written, since more would be pruned than was confirmed";
    Err(Error::new(
        ErrorKind::Unconfirmed,
        format!("{cause}:{}", some_of(more)),
    ))
}

fn unconfirmed(plan: &Plan) -> Error {
    let objects = some_of(deletions(plan).map(ToString::to_string).collect());
    Error::new(
        ErrorKind::Unconfirmed,
        format!("no object was written, since most of the instance would be pruned:{objects}"),
    )
}
