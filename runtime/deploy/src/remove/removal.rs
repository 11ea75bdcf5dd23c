//! Deleting a set of recorded objects: for a delete, a prune and a rollback alike.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Mutex;

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::fate::{Fate, announce, await_deletion, request_deletion};
use super::sequence::{Sequence, in_dependency_order};
use super::triage::Triage;
use super::{Deletion, Retention, obstacle};
use crate::inventory::{Inventory, Record, Slot};
use crate::lock;
use crate::progress::Subject;
use crate::session::Session;

pub(crate) struct Removal<'a> {
    session: &'a Session,
    inventory: &'a Inventory,
    /// Each after all that it needs.
    records: Vec<Record>,
    fates: Mutex<Vec<Fate>>,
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
        let fates = Mutex::new(vec![Fate::Open; records.len()]);
        Self {
            session,
            inventory,
            fates,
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

    /// Keeps the intents of absent objects, since the requests that create them may still be on their way.
    pub(crate) fn after_dropped_writes(self) -> Self {
        Self {
            keeps_intents: true,
            ..self
        }
    }

    async fn triage(&self) -> Triage<'_> {
        Triage::new(self.session, self.inventory, &self.records, self.keeps_all).await
    }

    /// Deletes what may be deleted, and drops the records of what has gone. The caller commits.
    pub(crate) async fn run(self) -> Deletion {
        let work = async {
            let triage = self.triage().await;
            let (doomed, sequence) = (triage.doomed_uids(), triage.sequence());
            *lock(&self.fates) = triage.into_fates();
            let Sequence { groups, schedule } = sequence;
            schedule
                .run(|task| {
                    self.delete_group(groups.get(task).cloned().unwrap_or_default(), &doomed)
                })
                .await;
        };
        let stop = if self.records.is_empty() {
            None
        } else {
            self.session.until_stopped(work).await.err()
        };
        let fates = std::mem::take(&mut *lock(&self.fates));
        self.inventory.edit(|contents| {
            for (record, fate) in self
                .records
                .iter()
                .zip(&fates)
                .filter(|(record, _)| record.is_managed())
            {
                let may_appear = self.keeps_intents && record.uid.is_none();
                if matches!(fate, Fate::Deleted | Fate::Retained(Retention::NotOurs, _))
                    || (matches!(fate, Fate::Absent) && !may_appear)
                {
                    contents.remove(&Slot::of(record));
                }
            }
        });
        Deletion {
            stop,
            ..self.summary(fates)
        }
    }

    /// What [`run`](Self::run) would do, and the UIDs of what it would delete.
    pub(crate) async fn rehearse(self) -> (Deletion, HashSet<String>) {
        let triage = self.triage().await;
        let (doomed, uninstalled) = (triage.doomed_uids(), triage.uninstalled());
        let mut fates = triage.into_fates();
        for fate in &mut fates {
            if let Fate::Doomed(target, _) = fate {
                *fate = obstacle(self.session, target, &doomed)
                    .await
                    .unwrap_or(Fate::Deleted);
            }
        }
        (
            Deletion {
                uninstalled,
                ..self.summary(fates)
            },
            doomed,
        )
    }

    fn summary(&self, fates: Vec<Fate>) -> Deletion {
        let mut deletion = Deletion::default();
        for (record, fate) in self.records.iter().zip(fates).rev() {
            deletion.add(&record.object, fate);
        }
        deletion
    }

    async fn delete_group(&self, group: Range<usize>, doomed: &HashSet<String>) -> bool {
        let deletions: FuturesUnordered<_> =
            group.map(|index| self.delete_one(index, doomed)).collect();
        deletions
            .collect::<Vec<bool>>()
            .await
            .into_iter()
            .all(|is_settled| is_settled)
    }

    async fn delete_one(&self, index: usize, doomed: &HashSet<String>) -> bool {
        let record = &self.records[index];
        let subject = Subject::object(&record.node, &record.object);
        let mut fate = lock(&self.fates)[index].clone();
        if let Fate::Doomed(target, uid) = &fate {
            let note = |fate| lock(&self.fates)[index] = fate;
            fate = match Box::pin(obstacle(self.session, target, doomed)).await {
                Some(obstacle) => obstacle,
                None => match request_deletion(&self.session.api, target, uid).await {
                    Ok(dying) => {
                        Box::pin(await_deletion(self.session, &subject, target, dying, note)).await
                    }
                    Err(fate) => fate,
                },
            };
        }
        announce(self.session, &subject, &fate);
        let is_settled = !matches!(fate, Fate::Held(..) | Fate::Failed(..));
        lock(&self.fates)[index] = fate;
        is_settled
    }
}
