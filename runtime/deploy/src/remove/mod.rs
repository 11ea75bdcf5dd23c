//! Deleting an instance: its objects, then its inventory, then its namespace if it made that.

mod cascade;
mod fate;
mod lost;
mod needed;
mod obstacles;
mod occupants;
mod parents;
mod policy;
mod removal;
mod result;
mod sequence;
mod triage;

use std::collections::HashSet;
use std::sync::Mutex;

pub(super) use fate::describe_blockers;
use fate::{Fate, announce, await_deletion, request_deletion};
pub(super) use lost::recover_lost_records;
use obstacles::obstacle;
pub(super) use obstacles::{objection, objection_to_update};
pub(super) use policy::check_settings;
pub(super) use removal::Removal;
pub use result::{Blocker, Deletion, Remaining, Retained, Retention};

use super::inventory::{Contents, Inventory, Record};
use super::lease::{Attempt, Lease};
use super::progress::Subject;
use super::session::{Session, Stop};
use super::{Phase, Plan, is_terminating, lock, uid};
use crate::{Error, ErrorKind};

/// With a `plan`, it refuses an instance that has changed since.
pub(super) async fn delete(session: &Session, plan: Option<&Plan>) -> Result<Deletion, Error> {
    let mut lease = Lease::new(&session.api, &session.owner);
    let deletion = match session.acquire(&mut lease, false).await {
        Ok((Attempt::NoNamespace, _)) => Ok(Deletion::default()),
        // Nobody can take a lock in a namespace that is being deleted, and its inventory is about to go anyway.
        Ok((attempt, _)) => {
            delete_members(session, plan, &mut lease, matches!(attempt, Attempt::Held)).await
        }
        Err(error) => Err(error),
    };
    lease.release().await;
    deletion.map(|deletion| Deletion {
        warnings: session.reporter.warnings(),
        ..deletion
    })
}

async fn delete_members(
    session: &Session,
    plan: Option<&Plan>,
    lease: &mut Lease,
    may_commit: bool,
) -> Result<Deletion, Error> {
    let inventory = &session
        .within_limits(Inventory::load(&session.api, &session.owner))
        .await?;
    if plan.is_some_and(|plan| inventory.existed && plan.basis != inventory.version) {
        let cause = "the instance has changed since the plan was made, so nothing was deleted\n  help: run it again";
        return Err(Error::new(ErrorKind::Conflict, cause));
    }
    if !inventory.existed {
        let _ = session
            .until_stopped(recover_lost_records(session, inventory))
            .await;
    }
    let (is_whole, victims) = (
        session.settings.only_scopes.is_none(),
        victims(session, inventory)?,
    );
    if may_commit && inventory.existed {
        let leaves_gap =
            |it: &Record| it.is_managed() && !it.stale && policy::retention(session, it).is_none();
        inventory.edit(|contents| match contents.head.phase {
            _ if is_whole => contents.head.phase = Phase::Deleting,
            Phase::Applied if victims.iter().any(leaves_gap) => {
                contents.head.phase = Phase::Partial
            }
            _ => {}
        });
        session.within_limits(inventory.commit()).await?;
    }
    let mut deletion = Removal::new(session, inventory, victims).run().await;
    if is_whole && deletion.is_complete() {
        inventory.edit(|contents| {
            contents.retain(|_, record| record.is_managed());
            (contents.head.phase, contents.head.status) = (Phase::Retained, None);
        });
    }
    if !may_commit {
        remove_home(session, lease, &mut deletion).await;
    } else if let Err(error) = conclude(session, inventory, true, lease, &mut deletion).await {
        deletion.stop = (error.kind() == ErrorKind::Locked)
            .then_some(Stop::LockLost)
            .or(deletion.stop);
        let head = super::cluster::Resource::config_maps()
            .object(&session.owner.namespace, &session.owner.state_name());
        deletion.add(&head.id, Fate::Failed(Blocker::Refused, error));
    }
    Ok(deletion)
}

/// What [`delete`] would do.
pub(super) async fn rehearse(session: &Session, inventory: &Inventory) -> Result<Deletion, Error> {
    if !inventory.existed {
        recover_lost_records(session, inventory).await;
    }
    let (mut deletion, doomed) = Removal::new(session, inventory, victims(session, inventory)?)
        .rehearse()
        .await;
    let stays =
        |retained: &Retained| !matches!(retained.reason, Retention::NotOurs | Retention::Shared);
    let is_emptied = deletion.is_complete() && !deletion.retained.iter().any(stays);
    let home = session.home();
    let fate = match own_home(session, &deletion).await {
        Ok(None) => Fate::Absent,
        Ok(Some(_)) if !is_emptied => still_needed(),
        Ok(Some(live)) => match policy::marked(session, &home.id, &live) {
            Some(fate) => fate,
            None => obstacle(session, &home, &doomed)
                .await
                .unwrap_or(Fate::Deleted),
        },
        Err(error) => Fate::unreadable(&error),
    };
    deletion.add(&home.id, fate);
    Ok(deletion)
}

/// The result of deleting an object that no inventory has, if that object must stay.
#[cfg(feature = "compose")]
pub(super) async fn refusal_to_delete(
    session: &Session,
    id: &super::ObjectId,
    live: &serde_json::Value,
) -> Option<Deletion> {
    let mut deletion = Deletion::default();
    deletion.add(id, obstacles::spared(session, id, live).await?);
    Some(deletion)
}

/// The home namespace goes after the inventory in it, unless it is to be kept anyway.
fn goes_last(session: &Session, record: &Record) -> bool {
    record.is_managed()
        && record.object == session.home().id
        && policy::retention(session, record).is_none()
}

fn victims(session: &Session, inventory: &Inventory) -> Result<Vec<Record>, Error> {
    if inventory.existed {
        check_settings(session, inventory, [])?;
    }
    inventory.read(|contents| {
        let records = contents.records();
        for confirmation in &session.settings.confirmed {
            if !records
                .iter()
                .any(|record| policy::confirms(session, confirmation, &record.object))
            {
                let warning = format!("the confirmation {confirmation} names none of its objects");
                session.reporter.warn(&session.reporter.instance(), warning);
            }
        }
        Ok(records
            .into_iter()
            .filter(|record| !goes_last(session, record))
            .cloned()
            .collect())
    })
}

fn still_needed() -> Fate {
    Fate::Retained(
        Retention::InUse,
        "it holds the inventory of the objects that stay".to_owned(),
    )
}

/// Stores the inventory, or removes it once it lists nothing, and then the home namespace if `with_home`.
pub(super) async fn conclude(
    session: &Session,
    inventory: &Inventory,
    with_home: bool,
    lease: &mut Lease,
    deletion: &mut Deletion,
) -> Result<(), Error> {
    let lists_more = |contents: &Contents| {
        contents
            .records()
            .iter()
            .any(|it| it.is_managed() && !goes_last(session, it))
    };
    if inventory.read(lists_more) || !deletion.is_complete() {
        session.commit_last(inventory, deletion.stop).await?;
        if with_home
            && deletion.is_complete()
            && let Ok(Some(_)) = session.within_limits(own_home(session, deletion)).await
        {
            deletion.add(&session.home().id, still_needed());
        }
    } else {
        session.within_limits(inventory.destroy()).await?;
        if with_home {
            remove_home(session, lease, deletion).await;
        }
    }
    Ok(())
}

/// The home namespace, if this instance created or adopted it and the result does not name it yet.
async fn own_home(
    session: &Session,
    deletion: &Deletion,
) -> Result<Option<serde_json::Value>, Error> {
    let home = session.home();
    match session.api.get(&home).await {
        _ if deletion
            .retained
            .iter()
            .any(|retained| retained.object == home.id) =>
        {
            Ok(None)
        }
        // Namespaced rights neither made it nor could delete it.
        Err(error) if error.kind() == ErrorKind::Forbidden => Ok(None),
        found => Ok(found?.filter(|live| session.owner.owns(live, None))),
    }
}

async fn remove_home(session: &Session, lease: &mut Lease, deletion: &mut Deletion) {
    let home = session.home();
    let subject = Subject::object("", &home.id);
    let request = async {
        let live = own_home(session, deletion)
            .await
            .map_err(|error| Fate::unreadable(&error))?
            .ok_or(Fate::Absent)?;
        if is_terminating(&live) {
            return Ok(live);
        }
        policy::marked(session, &home.id, &live).map_or(Ok(()), Err)?;
        match obstacle(session, &home, &HashSet::new()).await {
            Some(obstacle) => Err(obstacle),
            None => request_deletion(&session.api, &home, uid(&live)).await,
        }
    };
    let so_far = Mutex::new(Fate::Open);
    let fate = match session.until_stopped(request).await {
        Ok(Ok(dying)) => {
            // The namespace takes the Lease with it, which is no loss of the lock.
            lease.release().await;
            session
                .until_stopped(await_deletion(session, &subject, &home, dying, |fate| {
                    *lock(&so_far) = fate
                }))
                .await
        }
        Ok(Err(fate)) => Ok(fate),
        Err(stop) => Err(stop),
    };
    deletion.stop = fate.as_ref().err().copied();
    let fate = fate
        .inspect(|fate| announce(session, &subject, fate))
        .unwrap_or_else(|_| lock(&so_far).clone());
    deletion.add(&home.id, fate);
}
