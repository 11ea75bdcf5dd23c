//! Apply: the order of its phases, and what it returns.

mod board;
mod cluster_events;
mod parts;
mod rollback;
mod wait;
mod write;

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use crdsmith_check::Verdict;
use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;
use tokio::time::Instant;
pub(super) use wait::waits_for_consumer;
pub(super) use write::ADOPTION_HELP;

use self::board::Board;
use self::cluster_events::ClusterEvents;
use self::parts::Output;
use self::rollback::Undo;
use super::cluster::Snapshot;
use super::inventory::{Inventory, Slot};
use super::lease::{Attempt, Lease};
use super::prepare::Prepared;
use super::remove::Removal;
use super::session::{Session, Stop};
use super::{Action, ObjectId, Phase, Progress, is_terminating, lock, schedule, some_of, status};
use crate::blueprint::Values;
use crate::{Error, ErrorKind};

/// What an apply did. After a failure, [`Error::applied`] has it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Applied {
    /// The graph's own objects in dependency order, and then those that have left it.
    pub objects: Vec<AppliedObject>,
    /// What a rollback then restored (`Update`), deleted and retained.
    pub rolled_back: Vec<AppliedObject>,
    /// A composition's status, computed from the live objects. A field that has no value yet is left out.
    pub status: Option<Value>,
    /// What was not waited for, and what the server warned of.
    pub warnings: Vec<String>,
}

/// What an apply did to one object.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AppliedObject {
    /// The object.
    #[serde(flatten)]
    pub object: ObjectId,
    /// What was done.
    pub action: Action,
    /// How it was last judged; `None` for an object that has left the graph.
    #[serde(flatten)]
    pub verdict: Option<Verdict>,
}

/// One apply, under the lock.
struct Run<'a> {
    prepared: &'a Prepared,
    session: &'a Session,
    inventory: &'a Inventory,
    snapshot: Snapshot,
    snapshot_time: Instant,
    created_home: bool,
    values: Mutex<Values>,
    /// The live objects of the parts that others read.
    outputs: Mutex<HashMap<usize, Vec<Output>>>,
    excluded: Mutex<HashSet<usize>>,
    /// The records of this graph's objects.
    current: Mutex<HashSet<Slot>>,
    undo: Mutex<HashMap<Slot, Undo>>,
    board: Board<'a>,
    events: ClusterEvents,
}

pub(super) fn apply(prepared: &Prepared) -> BoxFuture<'_, Result<Applied, Error>> {
    async move {
        let mut lease = Lease::new(&prepared.session.api, &prepared.session.owner);
        let applied = match acquire(prepared, &mut lease).await {
            Ok(created_home) => apply_locked(prepared, &mut lease, created_home).await,
            Err(error) => Err(error),
        };
        lease.release().await;
        applied
    }
    .boxed()
}

/// Takes the lock, and says whether it created the home namespace for that. It creates none for a run that is refused.
async fn acquire(prepared: &Prepared, lease: &mut Lease) -> Result<bool, Error> {
    prepared.check_namespaces()?;
    match prepared.session.acquire(lease, false).await?.0 {
        Attempt::Held => return Ok(false),
        Attempt::NoNamespace => drop(read_and_admit(prepared).await?),
        _ => {}
    }
    Ok(prepared.session.acquire(lease, true).await?.1)
}

/// Refuses others' objects before any object is written.
async fn read_and_admit(prepared: &Prepared) -> Result<(Inventory, Snapshot), Error> {
    let (session, owner, mut refusals) = (&prepared.session, &prepared.session.owner, Vec::new());
    let read = async { Ok(futures::join!(Inventory::load(&session.api, owner), prepared.snapshot())) };
    let (inventory, snapshot) = session.within_limits(read).await?;
    let inventory = inventory?;
    prepared.admit(&inventory)?;
    for target in prepared.expected.iter().filter_map(|expected| expected.target.as_ref()) {
        let uid = inventory.read(|contents| contents.get(&Slot::managed(&target.id))?.uid.clone());
        let refusal = snapshot.peek(target, |found| match found {
            Err(error) => Err(error.clone()),
            Ok(Some(live)) if !is_terminating(live) && !owner.owns(live, uid.as_deref()) => {
                Ok(Some(format!("{}: {}", target.id, owner.refusal(live, uid.as_deref()))))
            }
            Ok(_) => Ok(None),
        });
        refusals.extend(refusal.transpose()?.flatten().filter(|_| !session.settings.adopts));
    }
    if refusals.is_empty() {
        return Ok((inventory, snapshot));
    }
    let message = format!("no object was written:{}\n  help: {}", some_of(refusals), write::ADOPTION_HELP);
    Err(Error::new(ErrorKind::Conflict, message))
}

async fn apply_locked(prepared: &Prepared, lease: &mut Lease, created_home: bool) -> Result<Applied, Error> {
    let session = &prepared.session;
    let (inventory, snapshot) = read_and_admit(prepared).await?;
    let inventory = &inventory;
    let run = Run {
        prepared,
        session,
        inventory,
        snapshot,
        snapshot_time: Instant::now(),
        created_home,
        values: Mutex::new(prepared.values.clone()),
        outputs: Mutex::default(),
        excluded: Mutex::default(),
        current: Mutex::default(),
        undo: Mutex::default(),
        board: Board::new(prepared),
        events: ClusterEvents::new(session),
    };
    let before = session.settings.rolls_back.then(|| inventory.read(Clone::clone));
    inventory.edit(|contents| {
        prepared.intend_all(contents, &run.snapshot);
        if contents.head.phase != Phase::Applied {
            contents.head.status = prepared.stored_status(&prepared.values);
        }
    });
    session.within_limits(inventory.commit()).await?;

    run.board.announce();
    let stop = session.until_stopped(schedule::run(prepared.dependencies(), |index| run.run_part(index))).await.err();
    let failure = run.board.failure(stop, &run.events);
    inventory.edit(|contents| {
        contents.head.status = prepared.stored_status(&lock(&run.values));
        let is_whole = run.board.has_written_all() && prepared.outside.is_deployed(contents);
        contents.head.phase = if is_whole { Phase::Applied } else { Phase::Partial };
    });
    let mut applied = Applied { objects: run.board.objects(), ..Applied::default() };
    let outcome = match (failure, before) {
        (None, _) => run.finish(&mut applied).await,
        (Some(error), Some(before)) if matches!(stop, None | Some(Stop::Timeout)) => {
            Err(run.roll_back(error, before, lease, &mut applied).await)
        }
        (Some(error), _) => {
            // The failure matters more than this one, which costs nothing but the next run's time.
            let _ = session.commit_last(inventory, stop).await;
            Err(error)
        }
    };
    applied.warnings = session.reporter.warnings();
    match outcome {
        Ok(()) => Ok(applied),
        Err(error) => Err(error.with_applied(applied)),
    }
}

impl Run<'_> {
    /// Prunes, commits and computes the status.
    async fn finish(&self, applied: &mut Applied) -> Result<(), Error> {
        let (session, inventory) = (self.session, self.inventory);
        self.snapshot.clear();
        let leftovers = inventory.edit(|contents| self.prepared.leftovers(contents, &lock(&self.current)));
        let pruned = Removal::new(session, inventory, leftovers).run().await;
        inventory.edit(|contents| {
            for retained in &pruned.retained {
                contents.get_mut(&Slot::managed(&retained.object)).into_iter().for_each(|record| record.stale = true);
            }
        });
        applied.objects.extend(pruned.as_applied());
        session.commit_last(inventory, pruned.stop).await?;
        let _ = pruned.into_result().map_err(|error| error.about("all is applied, but pruning is not complete"))?;
        let last = async { futures::try_join!(status::evaluate(session, inventory), inventory.sweep()) };
        applied.status = session.within_limits(last).await?.0;
        session.reporter.tell(&session.reporter.instance(), Progress::Ready);
        Ok(())
    }
}
