//! Plan: a walk over the graph like that of an apply, with dry runs in place of writes and no waiting.

mod crd;
mod create;
mod diff;
mod estimate;
mod object;
mod refusals;
mod result;
mod update;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

use crate::Action;
pub(super) use diff::differs;
use futures::FutureExt;
use futures::future::{BoxFuture, try_join_all};
pub use result::{Change, FieldChange, FieldValue, Plan};
use serde_json::json;
use tokio::sync::OnceCell;

use super::cluster::Snapshot;
use super::inventory::{Inventory, Record, Slot};
use super::prepare::{Mode, Prepared, Purpose};
use super::progress::Subject;
use super::remove::{self, Deletion, Removal};
use super::session::Session;
use super::{ObjectId, lock, status};
use crate::Error;
use crate::blueprint::{Expansion, Known, Part, Values};
use crate::graph::Role;

const UNKNOWN: &str = "(known after apply)";
/// Pruning this many objects is never too much, however small the instance.
pub(super) const HANDFUL: usize = 5;

struct Planner<'a> {
    prepared: &'a Prepared,
    session: &'a Session,
    /// Edited as an apply would edit it, and never committed.
    inventory: &'a Inventory,
    snapshot: &'a Snapshot,
    /// The nodes that have had an object.
    deployed_nodes: HashSet<String>,
    /// Whether each namespace exists.
    namespaces: Mutex<HashMap<String, Arc<OnceCell<bool>>>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    values: Values,
    /// By part.
    changes: BTreeMap<usize, Vec<Change>>,
    steps: BTreeMap<usize, Vec<String>>,
    excluded: HashSet<usize>,
    /// The tasks that change something or run a step, or that wait for one which does.
    changing: HashSet<usize>,
    /// The records of this graph's objects.
    current: HashSet<Slot>,
    /// The nodes of which some object cannot be named yet.
    open_nodes: HashSet<String>,
    /// How many new ConfigMaps and Secrets of each form have had a dry run.
    tried_forms: HashMap<String, usize>,
    error: Option<Error>,
}

pub(super) fn plan(prepared: &Prepared) -> BoxFuture<'_, Result<Plan, Error>> {
    async move {
        let (inventory, snapshot) = prepared.read_state().await?;
        foresee(prepared, &inventory, &snapshot, true).await
    }
    .boxed()
}

/// The plan from a given state. It edits the `inventory`, which must not be committed afterwards.
pub(super) async fn foresee(
    prepared: &Prepared,
    inventory: &Inventory,
    snapshot: &Snapshot,
    with_pruning: bool,
) -> Result<Plan, Error> {
    let session = &prepared.session;
    let (deployed_nodes, size) = inventory.read(|contents| {
        let records = contents.records();
        let deployed = records
            .iter()
            .filter(|record| record.uid.is_some())
            .map(|record| record.node.clone());
        (
            deployed.collect(),
            records
                .iter()
                .filter(|record| record.is_managed() && !record.stale)
                .count(),
        )
    });
    inventory.edit(|contents| prepared.intend_all(contents, snapshot));
    let planner = Planner {
        prepared,
        session,
        inventory,
        snapshot,
        deployed_nodes,
        namespaces: Mutex::default(),
        state: Mutex::new(State {
            values: prepared.values.clone(),
            ..State::default()
        }),
    };
    prepared
        .order
        .schedule
        .run(|task| planner.run_task(task))
        .await;
    let State {
        changes,
        steps,
        current,
        open_nodes,
        error,
        ..
    } = std::mem::take(&mut *lock(&planner.state));
    error.map_or(Ok(()), Err)?;

    let mut changes: Vec<_> = changes.into_iter().collect();
    changes.sort_by_key(|(part, _)| prepared.order.ranks[*part]);
    let mut changes: Vec<Change> = changes
        .into_iter()
        .flat_map(|(_, changes)| changes)
        .collect();
    refusals::lift_those_in_doubt(&mut changes);
    if changes
        .iter()
        .any(|change| change.action != Action::Unchanged)
    {
        for change in &mut changes {
            let slot = Slot::managed(&change.object);
            if inventory.read(|contents| {
                contents
                    .get(&slot)
                    .is_some_and(|record| prepared.awaits_upgrade(record))
            }) {
                change.action = Action::Create;
            }
        }
    }
    let mut prunes_most = false;
    if with_pruning {
        let leftovers = inventory.edit(|contents| prepared.leftovers(contents, &current));
        let pruning = planner.rehearse_pruning(leftovers, &open_nodes).await;
        let pruned = pruning.deleted.len() + pruning.uninstalled;
        prunes_most = pruned > HANDFUL && pruned * 2 > size + pruning.uninstalled;
        changes.extend(removals(pruning));
    }
    if prunes_most {
        planner.warn(
            &session.reporter.instance(),
            "most of it would be pruned, counting what releases uninstall",
        );
    }
    let home = session.home();
    if prepared.purpose == Purpose::Plan
        && !inventory.existed
        && !changes.iter().any(|change| change.object == home.id)
        && !planner.has_namespace(&home.id.name).await
    {
        planner.warn(
            &Subject::object("", &home.id),
            "it does not exist, so an apply would create it",
        );
    }
    let (steps, basis) = (
        steps.into_values().flatten().collect(),
        inventory.version.clone(),
    );
    Ok(Plan {
        changes,
        steps,
        warnings: session.reporter.warnings(),
        basis,
        prunes_most,
    })
}

pub(super) async fn plan_delete(session: &Session) -> Result<Plan, Error> {
    let inventory = Inventory::load(&session.api, &session.owner).await?;
    let changes = removals(remove::rehearse(session, &inventory).await?).collect();
    Ok(Plan {
        changes,
        steps: Vec::new(),
        warnings: session.reporter.warnings(),
        basis: inventory.version,
        prunes_most: false,
    })
}

fn removals(deletion: Deletion) -> impl Iterator<Item = Change> {
    let delete = |object| Change {
        interruption: Some("it is deleted".to_owned()),
        ..Change::new(object, Action::Delete)
    };
    let unread = deletion.remaining.into_iter().map(move |it| Change {
        note: Some(it.message),
        ..delete(it.object)
    });
    let retain = |it: remove::Retained| Change {
        note: Some(it.message),
        ..Change::new(it.object, Action::Retain)
    };
    deletion
        .deleted
        .into_iter()
        .map(delete)
        .chain(unread)
        .chain(deletion.retained.into_iter().map(retain))
}

impl Planner<'_> {
    /// An apply makes a plan too, but finds out for itself what that would warn of.
    fn warn(&self, subject: &Subject, warning: impl Into<String>) {
        if self.prepared.purpose == Purpose::Plan {
            self.session.reporter.warn(subject, warning.into());
        }
    }

    async fn rehearse_pruning(
        &self,
        leftovers: Vec<Record>,
        open_nodes: &HashSet<String>,
    ) -> Deletion {
        let (open, stale): (Vec<_>, _) = leftovers
            .into_iter()
            .partition(|it| open_nodes.contains(&it.node) && !it.stale);
        for record in open {
            self.warn(
                &Subject::object(&record.node, &record.object),
                "it is pruned if the graph turns out not to have it",
            );
        }
        Removal::prune(self.session, self.inventory, stale)
            .rehearse()
            .await
            .0
    }

    async fn run_task(&self, task: usize) -> bool {
        if task < self.prepared.blueprint.parts.len()
            && let Err(error) = self.try_part(task).await
        {
            lock(&self.state).error.get_or_insert(error);
            return false;
        }
        let follows_change = self.follows_change(task);
        let mut state = lock(&self.state);
        let changes = state
            .changes
            .get(&task)
            .into_iter()
            .flatten()
            .any(|change| change.action != Action::Unchanged);
        if changes || follows_change || state.steps.contains_key(&task) {
            state.changing.insert(task);
        }
        true
    }

    async fn try_part(&self, index: usize) -> Result<(), Error> {
        let part = &self.prepared.blueprint.parts[index];
        let expansion = {
            let state = lock(&self.state);
            let is_left_out = part.needs.iter().any(|need| state.excluded.contains(need));
            let is_skipped = is_left_out || self.prepared.modes[index] == Mode::Skip;
            if is_skipped {
                Expansion::Excluded
            } else {
                part.expand(&state.values)?
            }
        };
        let (changes, variable) = match (&part.role, expansion) {
            (_, Expansion::Excluded) => {
                lock(&self.state).excluded.insert(index);
                return Ok(());
            }
            (Role::Step(_), expansion) => {
                lock(&self.state)
                    .steps
                    .insert(index, vec![part.label.clone()]);
                let is_secret = !matches!(expansion, Expansion::Objects(all) if all.iter().all(|it| it.secret.is_empty()));
                (
                    Vec::new(),
                    Known {
                        secret: is_secret.then(Default::default).into_iter().collect(),
                        ..Known::default()
                    },
                )
            }
            (Role::Singleton(_), _) => Box::pin(self.singleton(index)).await?,
            (_, Expansion::Undecided(cel)) => {
                let known = part
                    .body
                    .render(&lock(&self.state).values, &[])
                    .unwrap_or_default();
                let note = format!(
                    "whether, or how often, depends on `{cel}`, which is {}",
                    UNKNOWN.trim_matches(['(', ')'])
                );
                (
                    self.unnamed(index, &known, note).into_iter().collect(),
                    Known {
                        secret: known.secret,
                        ..Known::default()
                    },
                )
            }
            (_, Expansion::Objects(objects)) => {
                let objects = objects
                    .into_iter()
                    .enumerate()
                    .map(|(item, object)| self.object(index, item, object));
                let (changes, known): (Vec<_>, Vec<_>) = try_join_all(objects.collect::<Vec<_>>())
                    .await?
                    .into_iter()
                    .unzip();
                (
                    changes.into_iter().flatten().collect(),
                    part.as_variable(&known),
                )
            }
        };
        let mut state = lock(&self.state);
        state.changes.insert(index, changes);
        if self.prepared.is_read[index] {
            state.values.0.insert(part.id.clone(), variable);
        }
        Ok(())
    }

    async fn singleton(&self, index: usize) -> Result<(Vec<Change>, Known), Error> {
        let Some(singleton) = self.prepared.singletons.get(&index) else {
            return Ok(Default::default());
        };
        let plan = plan(singleton).await?;
        let status = if plan.has_changes() {
            None
        } else {
            status::status(&singleton.session).await.ok()
        };
        let ready = status.filter(|status| status.is_ready());
        let known = ready
            .map(|found| Known::complete(json!({"status": found.status})))
            .unwrap_or_default();
        if self.prepared.purpose == Purpose::Plan {
            self.session.reporter.include(plan.warnings);
        }
        lock(&self.state).steps.insert(index, plan.steps);
        Ok((plan.changes, known))
    }

    /// The change for an object that cannot be looked up.
    fn unnamed(&self, index: usize, known: &Known, note: String) -> Option<Change> {
        let part: &Part = &self.prepared.blueprint.parts[index];
        lock(&self.state).open_nodes.insert(part.id.clone());
        let shown = |field: &str| {
            let path = ["metadata".into(), field.into()];
            let is_secret = known
                .secret
                .iter()
                .any(|secret| super::overlap(secret.steps(), &path));
            known.value["metadata"][field]
                .as_str()
                .filter(|_| !is_secret)
                .map(str::to_owned)
        };
        let home = self
            .prepared
            .kinds
            .is_namespaced(self.session, part, None)
            .then(|| self.session.owner.namespace.clone());
        let (api_version, kind) = (part.api_version.clone(), part.kind.clone());
        let name = shown("name").unwrap_or_else(|| UNKNOWN.to_owned());
        let object = ObjectId::new(api_version, kind, shown("namespace").or(home), name);
        let existed = self.deployed_nodes.contains(&part.id);
        let change = Change::new(
            object,
            if existed {
                Action::Update
            } else {
                Action::Create
            },
        );
        self.prepared.manages(index).then_some(Change {
            note: Some(note),
            ..change
        })
    }
}
