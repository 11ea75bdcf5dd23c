//! Settling, before anything is deleted, which recorded objects may go.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::cascade::Cascade;
use super::fate::Fate;
use super::sequence::Sequence;
use super::{Retention, needed, parents, policy};
use crate::Error;
use crate::cluster::{Snapshot, Target};
use crate::inventory::{Inventory, Record, Relation, Slot};
use crate::object::Live;
use crate::plan::HANDFUL;
use crate::session::Session;
use crate::status::locate_all;
use crate::{is_terminating, text, uid};

pub(super) struct Triage<'a> {
    session: &'a Session,
    inventory: &'a Inventory,
    /// Each after all that it needs.
    records: &'a [Record],
    fates: Vec<Fate>,
    lives: Vec<Option<Value>>,
}

impl<'a> Triage<'a> {
    pub(super) async fn new(
        session: &'a Session,
        inventory: &'a Inventory,
        records: &'a [Record],
        keeps_all: bool,
    ) -> Self {
        let targets = locate_all(session, records.iter().collect(), Record::is_managed).await;
        let readable = targets.iter().flatten().flatten().collect();
        let snapshot = Snapshot::read(&session.api, &session.owner.selector(), readable).await;
        let mut triage = Self {
            session,
            inventory,
            records,
            fates: Vec::new(),
            lives: Vec::new(),
        };
        for (record, target) in records.iter().zip(targets) {
            let found = match target {
                Ok(Some(target)) => snapshot
                    .take(&session.api, &target)
                    .await
                    .map(|live| live.map(|live| (target, live))),
                other => other.map(|_| None),
            };
            triage.fates.push(match triage.judge_alone(record, &found) {
                Fate::Doomed(..) | Fate::Failed(..) if keeps_all => Fate::Retained(
                    Retention::NotPruned,
                    "it has left the graph, but pruning is off".to_owned(),
                ),
                fate => fate,
            });
            triage
                .lives
                .push(found.ok().flatten().map(|(_, live)| live));
        }
        Box::pin(triage.spare_what_holds_data()).await;
        triage.spare_what_is_in_use();
        triage
    }

    fn judge_alone(&self, record: &Record, found: &Result<Option<(Target, Value)>, Error>) -> Fate {
        let (session, recorded_uid) = (self.session, record.uid.as_deref());
        if record.relation == Relation::Singleton && session.settings.only_scopes.is_none() {
            return Fate::Retained(
                Retention::Shared,
                "it is a singleton, which others may use".to_owned(),
            );
        }
        let (target, live) = match found {
            Ok(Some(found)) => found,
            Ok(None) => return Fate::Absent,
            Err(error) => {
                return policy::retention(session, record)
                    .unwrap_or_else(|| Fate::unreadable(error));
            }
        };
        if !session.owner.owns(live, recorded_uid) {
            if !session.owner.may_own(live, recorded_uid) {
                return Fate::Retained(
                    Retention::NotOurs,
                    session.owner.refusal(live, recorded_uid),
                );
            }
            if !policy::is_confirmed(session, &record.object) {
                let cause = "it has another UID than was recorded, as after a restore from backup";
                return Fate::Retained(
                    Retention::Restored,
                    policy::until_confirmed(session, &record.object, cause),
                );
            }
        }
        let retention = policy::retention(session, record)
            .or_else(|| policy::marked(session, &record.object, live));
        retention.unwrap_or_else(|| Fate::Doomed(target.clone(), uid(live).to_owned()))
    }

    fn live(&self, index: usize) -> Option<Live<'_>> {
        Some(Live {
            id: &self.records[index].object,
            object: self.lives[index].as_ref()?,
        })
    }

    fn those(&self, fits: impl Fn(&Fate) -> bool) -> Vec<(usize, Live<'_>)> {
        let indices = (0..self.fates.len()).filter(|&index| fits(&self.fates[index]));
        indices
            .filter_map(|index| Some((index, self.live(index)?)))
            .collect()
    }

    /// Keeps each object whose deletion would take a claim, a volume or a retained object with it, and what it needs.
    async fn spare_what_holds_data(&mut self) {
        let mut doomed = self.those(|fate| matches!(fate, Fate::Doomed(..)));
        // Nothing can stop those any more.
        doomed.retain(|(_, live)| !is_terminating(live.object));
        if doomed.is_empty() {
            return;
        }
        let kept = self.those(
            |fate| matches!(fate, Fate::Retained(reason, _) if *reason != Retention::NotOurs),
        );
        let all: Vec<Live<'_>> = doomed.iter().chain(&kept).map(|(_, live)| *live).collect();
        let cascade = Cascade::find(self.session, &all, &all[doomed.len()..]).await;

        let going = self.doomed_uids();
        let is_recorded = |id: &_| {
            self.inventory
                .read(|contents| contents.get(&Slot::managed(id)).is_some())
        };
        let mut spared = HashMap::new();
        let mut users = Vec::new();
        for &(index, live) in &doomed {
            let fate = match &cascade {
                Ok(cascade) => policy::holds_data(self.session, cascade, live, &going, is_recorded),
                Err(error) => Some(Fate::unreadable(error)),
            };
            if let Some(fate) = fate {
                users.push((index, live));
                spared.insert(index, fate);
            }
        }
        let holds_data = |live| {
            cascade
                .as_ref()
                .is_ok_and(|cascade| !cascade.taken_by(live).is_empty())
        };
        users.extend(
            kept.into_iter()
                .filter(|(_, live)| holds_data(*live) || needed::awaits_operator(*live)),
        );
        doomed.retain(|(index, _)| !spared.contains_key(index));
        for (index, user) in needed::find(self.records, &doomed, users) {
            let message = format!("{} stays, and needs it", self.records[user].object);
            spared.insert(index, Fate::Retained(Retention::InUse, message));
        }
        for (index, fate) in spared {
            self.fates[index] = fate;
        }
    }

    /// Deleting a namespace or a CRD would take the objects with it that are meant to stay.
    fn spare_what_is_in_use(&mut self) {
        let leaving = self
            .records
            .iter()
            .zip(&self.fates)
            .filter(|(_, fate)| fate.is_gone_or_going());
        let leaving: HashSet<Slot> = leaving.map(|(record, _)| Slot::of(record)).collect();
        let (mut namespaces, mut kinds) = (HashMap::new(), HashMap::new());
        self.inventory.read(|contents| {
            let stays =
                |record: &&Record| record.is_managed() && !leaving.contains(&Slot::of(record));
            for Record { object: id, .. } in contents.records().into_iter().filter(stays) {
                namespaces
                    .entry(id.namespace.clone())
                    .or_insert_with(|| id.to_string());
                kinds
                    .entry([id.group().to_owned(), id.kind.clone()])
                    .or_insert_with(|| id.to_string());
            }
        });
        namespaces
            .entry(Some(self.session.owner.namespace.clone()))
            .or_insert_with(|| "the inventory".to_owned());
        for (fate, live) in self.fates.iter_mut().zip(&self.lives) {
            let user = match (&fate, live) {
                (Fate::Doomed(target, _), _) if target.id.is_namespace() => {
                    namespaces.get(&Some(target.id.name.clone()))
                }
                (Fate::Doomed(target, _), Some(crd)) if target.id.is_crd() => kinds.get(
                    &[&crd["spec"]["group"], &crd["spec"]["names"]["kind"]]
                        .map(|it| text(it).to_owned()),
                ),
                _ => None,
            };
            if let Some(user) = user {
                *fate =
                    Fate::Retained(Retention::InUse, format!("deleting it would delete {user}"));
            }
        }
    }

    pub(super) fn doomed_uids(&self) -> HashSet<String> {
        let doomed = self.those(|fate| matches!(fate, Fate::Doomed(..)));
        doomed
            .into_iter()
            .map(|(_, live)| uid(live.object).to_owned())
            .collect()
    }

    /// How many objects the controllers of the doomed releases would delete. A release of unknown size counts as large.
    pub(super) fn uninstalled(&self) -> usize {
        let doomed = self
            .those(|fate| matches!(fate, Fate::Doomed(..)))
            .into_iter()
            .map(|(_, live)| live);
        doomed
            .filter(|live| parents::uninstalls(*live))
            .map(|live| parents::installed(live).unwrap_or(HANDFUL))
            .sum()
    }

    pub(super) fn sequence(&self) -> Sequence {
        Sequence::new(self.records, &self.lives)
    }

    pub(super) fn into_fates(self) -> Vec<Fate> {
        self.fates
    }
}
