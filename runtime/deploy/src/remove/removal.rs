//! Deleting a set of recorded objects.

use std::ops::Range;
use std::sync::Mutex;

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::obstacles::obstacle;
use super::sequence::{Sequence, in_dependency_order};
use super::state::{DeletionState, await_deletion, request_deletion};
use super::triage::Triage;
use super::{Deletion, Retention, Uids};
use crate::inventory::{Inventory, Record, Slot};
use crate::progress::Subject;
use crate::session::Session;
use crate::util::lock;

pub(crate) struct Removal<'a> {
    session: &'a Session,
    inventory: &'a Inventory,
    /// Each after all that it needs.
    records: Vec<Record>,
    /// One for each record. They are always up to date, since the run may be stopped at any point.
    states: Mutex<Vec<DeletionState>>,
    keeps_intents: bool,
    keeps_all: bool,
}

impl<'a> Removal<'a> {
    pub(crate) fn new(
        session: &'a Session,
        inventory: &'a Inventory,
        records: Vec<Record>,
    ) -> Self {
        let records = in_dependency_order(&records);
        let states = Mutex::new(vec![DeletionState::Pending; records.len()]);
        Self {
            session,
            inventory,
            states,
            records,
            keeps_intents: false,
            keeps_all: false,
        }
    }

    /// For what has left the graph.
    pub(crate) fn prune(
        session: &'a Session,
        inventory: &'a Inventory,
        records: Vec<Record>,
    ) -> Self {
        Self {
            keeps_all: !session.settings.prunes,
            ..Self::new(session, inventory, records)
        }
    }

    /// Keeps the intents of absent objects, since the requests that create them may still be on
    /// their way.
    pub(crate) fn after_dropped_writes(mut self) -> Self {
        self.keeps_intents = true;
        self
    }

    async fn triage(&self) -> Triage<'_> {
        Triage::new(self.session, self.inventory, &self.records, self.keeps_all).await
    }

    /// Deletes what may be deleted, and drops the records of what has gone. The caller commits.
    pub(crate) async fn run(self) -> Deletion {
        let mut stop = None;
        if !self.records.is_empty() {
            stop = self.session.until_stopped(self.delete_all()).await.err();
        }
        let states = std::mem::take(&mut *lock(&self.states));
        self.inventory.edit(|contents| {
            for (record, state) in self.records.iter().zip(&states) {
                let is_gone = match state {
                    DeletionState::Deleted | DeletionState::Retained(Retention::NotOurs, _) => true,
                    DeletionState::Absent => record.uid.is_some() || !self.keeps_intents,
                    _ => false,
                };
                if is_gone && record.is_managed() {
                    contents.remove(&Slot::of(record));
                }
            }
        });
        Deletion {
            stop,
            ..self.summary(states)
        }
    }

    /// What [`run`](Self::run) would do, and the UIDs of what it would delete.
    pub(crate) async fn dry_run(self) -> (Deletion, Uids) {
        let triage = self.triage().await;
        let deleting = triage.scheduled_uids();
        let uninstalled = triage.uninstalled();
        let mut states = triage.into_states();
        for state in &mut states {
            if let DeletionState::Scheduled(target, _) = state {
                let obstacle = obstacle(self.session, target, &deleting).await;
                *state = obstacle.unwrap_or(DeletionState::Deleted);
            }
        }
        let mut deletion = self.summary(states);
        deletion.uninstalled = uninstalled;
        (deletion, deleting)
    }

    fn summary(&self, states: Vec<DeletionState>) -> Deletion {
        let mut deletion = Deletion::default();
        for (record, state) in self.records.iter().zip(states).rev() {
            deletion.add(&record.object, state);
        }
        deletion
    }

    async fn delete_all(&self) {
        let triage = self.triage().await;
        let deleting = triage.scheduled_uids();
        let Sequence { groups, schedule } = triage.sequence();
        *lock(&self.states) = triage.into_states();
        // The tasks past the last group are barriers, which delete nothing.
        let run =
            |task| self.delete_group(groups.get(task).cloned().unwrap_or_default(), &deleting);
        schedule.run(run).await;
    }

    /// Returns whether what the group depends on may go too.
    async fn delete_group(&self, group: Range<usize>, deleting: &Uids) -> bool {
        let deletions = group.map(|index| self.delete_one(index, deleting));
        let settled: Vec<bool> = FuturesUnordered::from_iter(deletions).collect().await;
        !settled.contains(&false)
    }

    async fn delete_one(&self, index: usize, deleting: &Uids) -> bool {
        let (session, record) = (self.session, &self.records[index]);
        let subject = Subject::object(&record.node, &record.object);
        let note = |state| lock(&self.states)[index] = state;
        let mut state = lock(&self.states)[index].clone();
        if let DeletionState::Scheduled(target, uid) = &state {
            let requested = match Box::pin(obstacle(session, target, deleting)).await {
                Some(obstacle) => Err(obstacle),
                None => request_deletion(&session.api, target, uid).await,
            };
            state = match requested {
                Ok(live) => Box::pin(await_deletion(session, &subject, target, live, note)).await,
                Err(settled) => settled,
            };
        }
        state.announce(session, &subject);
        let is_settled = !matches!(
            state,
            DeletionState::Terminating(..) | DeletionState::Failed(..)
        );
        note(state);
        is_settled
    }
}
