//! Apply: the order of its phases, and what it returns.

mod board;
mod cluster_events;
mod counts;
mod parts;
mod preflight;
mod recover;
mod rollback;
mod wait;
mod write;

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use futures::FutureExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::future::BoxFuture;
use tokio::sync::SetOnce;
use tokio::time::Instant;
pub(super) use wait::waits_for_consumer;
pub(super) use write::ADOPTION_HELP;

use self::board::Board;
use self::cluster_events::ClusterEvents;
use self::counts::Postponed;
use self::parts::Output;
use self::rollback::Undo;
use super::cluster::Snapshot;
use super::inventory::{Inventory, Slot};
use super::lease::{Attempt, Lease};
use super::prepare::Prepared;
use super::remove::Removal;
use super::session::{Session, Stop};
use super::sharing::release_from_helm;
use super::{Applied, AppliedObject, Phase, Plan, Progress, lock, status};
use crate::Error;
use crate::blueprint::Values;

/// One apply, under the lock.
struct Run<'a> {
    prepared: &'a Prepared,
    session: &'a Session,
    inventory: &'a Inventory,
    snapshot: Snapshot,
    snapshot_time: Instant,
    created_home: bool,
    /// Takes each part whose objects have all been written.
    written: UnboundedSender<usize>,
    /// Whether each task succeeded, once it has ended.
    ended: Vec<SetOnce<bool>>,
    values: Mutex<Values>,
    /// The live objects of the parts that others read.
    outputs: Mutex<HashMap<usize, Vec<Output>>>,
    excluded: Mutex<HashSet<usize>>,
    /// The records of this graph's objects.
    current: Mutex<HashSet<Slot>>,
    undo: Mutex<HashMap<Slot, Undo>>,
    postponed: Mutex<HashMap<Slot, Postponed>>,
    board: Board<'a>,
    events: ClusterEvents,
}

/// With a `confirmed` plan, it prunes nothing that this does not.
pub(super) fn apply<'a>(
    prepared: &'a Prepared,
    confirmed: Option<&'a Plan>,
) -> BoxFuture<'a, Result<Applied, Error>> {
    async move {
        let mut lease = Lease::new(&prepared.session.api, &prepared.session.owner);
        let applied = match acquire(prepared, &mut lease).await {
            Ok(created_home) => apply_locked(prepared, confirmed, &mut lease, created_home).await,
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
        Attempt::NoNamespace => drop(
            prepared
                .session
                .within_limits(preflight::check(prepared, None))
                .await?,
        ),
        _ => {}
    }
    Ok(prepared.session.acquire(lease, true).await?.1)
}

async fn apply_locked(
    prepared: &Prepared,
    confirmed: Option<&Plan>,
    lease: &mut Lease,
    created_home: bool,
) -> Result<Applied, Error> {
    let session = &prepared.session;
    let snapshot_time = Instant::now();
    let (inventory, snapshot) = session
        .within_limits(preflight::check(prepared, confirmed))
        .await?;
    let (written, have_written) = unbounded();
    let inventory = &inventory;
    let run = Run {
        prepared,
        session,
        inventory,
        snapshot,
        snapshot_time,
        written,
        ended: (0..prepared.order.schedule.len())
            .map(|_| SetOnce::new())
            .collect(),
        created_home,
        values: Mutex::new(prepared.values.clone()),
        outputs: Mutex::default(),
        excluded: Mutex::default(),
        current: Mutex::default(),
        undo: Mutex::default(),
        postponed: Mutex::default(),
        board: Board::new(prepared),
        events: ClusterEvents::new(session),
    };
    let before = session
        .settings
        .rolls_back
        .then(|| inventory.read(Clone::clone));
    inventory.edit(|contents| {
        prepared.intend_all(contents, &run.snapshot);
        if contents.head.phase != Phase::Applied {
            contents.head.status = prepared.stored_status(&prepared.values);
        }
    });
    session.within_limits(inventory.commit()).await?;
    if session.settings.adopts {
        session
            .within_limits(run.release_expected_from_helm())
            .await?;
    }

    run.board.announce();
    let tasks = prepared
        .order
        .schedule
        .run_overlapping(have_written, |task| run.run_task(task));
    let stop = session.until_stopped(tasks).await.err();
    let failure = run.board.failure(stop, &run.events);
    inventory.edit(|contents| {
        contents.head.status = prepared.stored_status(&lock(&run.values));
        let is_whole = run.board.has_written_all() && prepared.outside.is_deployed(contents);
        contents.head.phase = if is_whole {
            Phase::Applied
        } else {
            Phase::Partial
        };
    });
    let mut applied = Applied::default();
    applied.objects = run.board.objects();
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
    /// First, since a release is edited once for all of its objects, and since an adopted object no longer names it.
    async fn release_expected_from_helm(&self) -> Result<(), Error> {
        let mut adopted = Vec::new();
        for target in self
            .prepared
            .expected
            .iter()
            .filter_map(|expected| expected.target.as_ref())
        {
            if let Some(live) = self.snapshot.get(&self.session.api, target).await? {
                adopted.push((target.id.clone(), live["metadata"].clone()));
            }
        }
        release_from_helm(self.session, &adopted).await
    }

    /// Prunes, commits and computes the status.
    async fn finish(&self, applied: &mut Applied) -> Result<(), Error> {
        let (session, inventory) = (self.session, self.inventory);
        self.snapshot.clear();
        let leftovers =
            inventory.edit(|contents| self.prepared.leftovers(contents, &lock(&self.current)));
        let pruned = Removal::prune(session, inventory, leftovers).run().await;
        inventory.edit(|contents| {
            for retained in &pruned.retained {
                contents
                    .get_mut(&Slot::managed(&retained.object))
                    .into_iter()
                    .for_each(|record| record.stale = true);
            }
        });
        let counts = session
            .within_limits(self.set_postponed_counts(&pruned.deleted))
            .await;
        applied.objects = self.board.objects();
        applied.objects.extend(pruned.as_applied());
        session.commit_last(inventory, pruned.stop).await?;
        let _ = pruned
            .into_result()
            .map_err(|error| error.about("all is applied, but pruning is not complete"))?;
        counts?;
        let last =
            async { futures::try_join!(status::evaluate(session, inventory), inventory.sweep()) };
        applied.status = session.within_limits(last).await?.0;
        session
            .reporter
            .tell(&session.reporter.instance(), Progress::Ready);
        Ok(())
    }
}
