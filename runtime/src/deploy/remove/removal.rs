//! Deleting a set of recorded objects: for a delete, a prune and a rollback alike.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Mutex;

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::fate::{Fate, announce, await_deletion, request_deletion};
use super::{Deletion, Retention, obstacle, policy};
use crate::deploy::cluster::Snapshot;
use crate::deploy::inventory::{Inventory, Record, Relation, Slot};
use crate::deploy::progress::Subject;
use crate::deploy::session::Session;
use crate::deploy::status::locate_all;
use crate::deploy::{group_of, lock, schedule, text, uid};

pub(crate) struct Removal<'a> {
    session: &'a Session,
    inventory: &'a Inventory,
    /// Each after all that it needs.
    records: Vec<Record>,
    fates: Mutex<Vec<Fate>>,
    keeps_intents: bool,
}

impl<'a> Removal<'a> {
    pub(crate) fn new(session: &'a Session, inventory: &'a Inventory, records: Vec<Record>) -> Self {
        let records = in_dependency_order(&records);
        Self { session, inventory, fates: Mutex::new(vec![Fate::Open; records.len()]), records, keeps_intents: false }
    }

    /// Keeps the intents of absent objects, since the requests that create them may still be on their way.
    pub(crate) fn after_dropped_writes(self) -> Self {
        Self { keeps_intents: true, ..self }
    }

    /// Deletes what may be deleted, and drops the records of what has gone. The caller commits.
    pub(crate) async fn run(self) -> Deletion {
        let work = async {
            let doomed = self.decide().await;
            let groups = self.groups();
            schedule::run(self.dependents(&groups), |group| self.delete_group(groups[group].clone(), &doomed)).await;
        };
        let stop = if self.records.is_empty() { None } else { self.session.until_stopped(work).await.err() };
        let fates = std::mem::take(&mut *lock(&self.fates));
        self.inventory.edit(|contents| {
            for (record, fate) in self.records.iter().zip(&fates).filter(|(record, _)| record.is_managed()) {
                let may_appear = self.keeps_intents && record.uid.is_none();
                if matches!(fate, Fate::Deleted | Fate::Retained(Retention::NotOurs, _))
                    || (matches!(fate, Fate::Absent) && !may_appear)
                {
                    contents.remove(&Slot::of(record));
                }
            }
        });
        Deletion { stop, ..self.summary(fates) }
    }

    /// What [`run`](Self::run) would do, and the UIDs of what it would delete.
    pub(crate) async fn rehearse(self) -> (Deletion, HashSet<String>) {
        let doomed = self.decide().await;
        let mut fates = std::mem::take(&mut *lock(&self.fates));
        for fate in &mut fates {
            if let Fate::Doomed(target, _) = fate {
                *fate = obstacle(self.session, target, &doomed).await.unwrap_or(Fate::Deleted);
            }
        }
        (self.summary(fates), doomed)
    }

    fn summary(&self, fates: Vec<Fate>) -> Deletion {
        let mut deletion = Deletion::default();
        self.records.iter().zip(fates).rev().for_each(|(record, fate)| deletion.add(&record.object, fate));
        deletion
    }

    /// Settles each fate that needs no write, and returns the UIDs of the doomed.
    async fn decide(&self) -> HashSet<String> {
        let (api, owner) = (&self.session.api, &self.session.owner);
        let targets = locate_all(self.session, self.records.iter().collect(), Record::is_managed).await;
        let snapshot = Snapshot::read(api, &owner.selector(), targets.iter().flatten().flatten().collect()).await;
        let (mut fates, mut defined_kinds) = (Vec::new(), HashMap::new());
        for (index, (record, target)) in self.records.iter().zip(targets).enumerate() {
            let found = match target {
                Ok(Some(target)) => snapshot.take(api, &target).await.map(|live| live.map(|live| (target, live))),
                other => other.map(|_| None),
            };
            fates.push(match (found, policy::retention(self.session, record)) {
                _ if record.relation == Relation::Singleton && self.session.settings.only_scopes.is_none() => {
                    Fate::Retained(Retention::Shared, "it is a singleton, which others may use".to_owned())
                }
                (Ok(None), _) => Fate::Absent,
                (Ok(Some((_, live))), _) if !owner.owns(&live, record.uid.as_deref()) => {
                    Fate::Retained(Retention::NotOurs, owner.refusal(&live, record.uid.as_deref()))
                }
                (_, Some((reason, message))) => Fate::Retained(reason, message),
                (Err(error), None) => Fate::unreadable(&error),
                (Ok(Some((target, live))), None) => {
                    if target.id.is_crd() {
                        let spec = &live["spec"];
                        defined_kinds
                            .insert(index, [&spec["group"], &spec["names"]["kind"]].map(|it| text(it).to_owned()));
                    }
                    Fate::Doomed(target, uid(&live).to_owned())
                }
            });
        }
        self.spare_what_is_in_use(&mut fates, &defined_kinds);
        let doomed =
            fates.iter().filter_map(|fate| if let Fate::Doomed(_, uid) = fate { Some(uid.clone()) } else { None });
        let doomed = doomed.collect();
        *lock(&self.fates) = fates;
        doomed
    }

    /// Deleting a namespace or a CRD would take the objects with it that are meant to stay.
    fn spare_what_is_in_use(&self, fates: &mut [Fate], defined_kinds: &HashMap<usize, [String; 2]>) {
        let leaving = self.records.iter().zip(&*fates).filter(|(_, fate)| fate.is_gone_or_going());
        let leaving: HashSet<Slot> = leaving.map(|(record, _)| Slot::of(record)).collect();
        let (mut namespaces, mut kinds) = (HashMap::new(), HashMap::new());
        self.inventory.read(|contents| {
            for record in
                contents.records().into_iter().filter(|it| it.is_managed() && !leaving.contains(&Slot::of(it)))
            {
                let id = &record.object;
                namespaces.entry(id.namespace.clone()).or_insert_with(|| id.to_string());
                kinds.entry([group_of(&id.api_version).to_owned(), id.kind.clone()]).or_insert_with(|| id.to_string());
            }
        });
        namespaces.entry(Some(self.session.owner.namespace.clone())).or_insert_with(|| "the inventory".to_owned());
        for (index, fate) in fates.iter_mut().enumerate() {
            let user = match fate {
                Fate::Doomed(target, _) if target.id.is_namespace() => namespaces.get(&Some(target.id.name.clone())),
                _ => defined_kinds.get(&index).and_then(|kind| kinds.get(kind)),
            };
            if let Some(user) = user {
                *fate = Fate::Retained(Retention::InUse, format!("deleting it would delete {user}"));
            }
        }
    }

    /// The runs of records that belong to one node. Edges join these, so two loops need one edge and not a million.
    fn groups(&self) -> Vec<std::ops::Range<usize>> {
        let mut end = 0;
        let runs = self.records.chunk_by(|one, other| one.node == other.node && one.needs == other.needs);
        runs.map(|run| {
            end += run.len();
            end - run.len()..end
        })
        .collect()
    }

    /// For each group, those that must go first. Edges only lead backwards, so records of several runs form no cycle.
    fn dependents(&self, groups: &[std::ops::Range<usize>]) -> Vec<Vec<usize>> {
        let (mut dependents, mut earlier) = (vec![Vec::new(); groups.len()], HashMap::<&str, Vec<usize>>::new());
        for (index, group) in groups.iter().enumerate() {
            let record = &self.records[group.start];
            let needs = record.needs.iter().filter_map(|node| earlier.get(&**node)).flatten();
            needs.for_each(|&need| dependents[need].push(index));
            earlier.entry(&record.node).or_default().push(index);
        }
        dependents
    }

    async fn delete_group(&self, group: std::ops::Range<usize>, doomed: &HashSet<String>) -> bool {
        let deletions: FuturesUnordered<_> = group.map(|index| self.delete_one(index, doomed)).collect();
        deletions.collect::<Vec<bool>>().await.into_iter().all(|is_settled| is_settled)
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
                    Ok(dying) => Box::pin(await_deletion(self.session, &subject, target, dying, note)).await,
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

/// The records of several runs are stored in no common order, and may even form a cycle, which this cuts.
fn in_dependency_order(records: &[Record]) -> Vec<Record> {
    let mut unvisited = HashMap::<&str, VecDeque<usize>>::new();
    records.iter().enumerate().for_each(|(index, record)| unvisited.entry(&record.node).or_default().push_back(index));
    let (mut sorted, mut path) = (Vec::new(), Vec::new());
    for (index, record) in records.iter().enumerate() {
        path.extend(unvisited.get_mut(&*record.node).and_then(|all| all.pop_front_if(|first| *first == index)));
        while let Some(&last) = path.last() {
            match records[last].needs.iter().find_map(|node| unvisited.get_mut(&**node)?.pop_front()) {
                Some(need) => path.push(need),
                None => sorted.extend(path.pop().map(|done| records[done].clone())),
            }
        }
    }
    sorted
}
