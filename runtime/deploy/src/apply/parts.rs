//! One part, from the moment that its dependencies are ready.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crdsmith_cel::{Dialect, Program};
use crdsmith_check::Evaluator;
use crdsmith_schema::FieldPath;
use futures::StreamExt;
use futures::future::select_all;
use futures::stream::FuturesUnordered;
use serde_json::Value;
use tokio::time::timeout_at;

use super::Run;
use super::board::Place;
use crate::blueprint::{Expansion, Known, Part};
use crate::cluster::{Resource, Target};
use crate::desired;
use crate::graph::Role;
use crate::inventory::Slot;
use crate::kinds::Rule;
use crate::prepare::{Mode, not_served};
use crate::progress::Subject;
use crate::schedule::Until;
use crate::session::after;
use crate::{Action, ObjectId, Progress, has_succeeded, is_finished, lock, status};
use crate::{Error, ErrorKind};

/// A part that starts later than this reads its objects again.
const SNAPSHOT_LIFE: Duration = Duration::from_secs(2);
const LONGEST_SETTLING: Duration = Duration::from_secs(60);
/// The API server learns of a webhook through a watch of its own, and until then lets objects pass unjudged.
const WEBHOOK_LAG: Duration = Duration::from_millis(500);

/// One object on its way to being ready.
pub(super) struct Job<'a> {
    pub(super) part: &'a Part,
    pub(super) index: usize,
    pub(super) item: usize,
    pub(super) target: Target,
    pub(super) rule: Arc<Rule>,
    /// Whether this run writes it.
    pub(super) is_managed: bool,
    pub(super) may_use_snapshot: bool,
    /// Whether it is written a second time, after the run has pruned.
    pub(super) has_pruned: bool,
}

#[derive(Clone)]
pub(super) struct Output {
    target: Target,
    live: Arc<Value>,
    secret: Vec<FieldPath>,
}

impl Job<'_> {
    pub(super) fn place(&self) -> Place {
        (self.index, Some(self.item))
    }

    pub(super) fn subject(&self) -> Subject {
        Subject::object(&self.part.id, &self.target.id)
    }
}

impl Run<'_> {
    /// Runs a part or a barrier, and returns whether its dependents may start.
    pub(super) async fn run_task(&self, task: usize) -> bool {
        let mut has_succeeded = self.await_settling(task).await;
        if has_succeeded && task < self.prepared.blueprint.parts.len() {
            has_succeeded = self.try_part(task).await.unwrap_or_else(|error| {
                self.board.failed((task, None), error);
                false
            });
        }
        let _ = self.ended[task].set(has_succeeded);
        has_succeeded
    }

    /// Gives some dependencies a while to become ready. They may need this task for that, so the wait has an end.
    async fn await_settling(&self, task: usize) -> bool {
        let limit = after(LONGEST_SETTLING.min(self.session.settings.timeout / 4));
        for edge in self
            .prepared
            .order
            .schedule
            .edges(task)
            .iter()
            .filter(|edge| edge.until == Until::Settled)
        {
            if let Ok(false) = Box::pin(timeout_at(limit, async {
                *self.ended[edge.on].wait().await
            }))
            .await
            {
                return false;
            }
        }
        true
    }

    async fn try_part(&self, index: usize) -> Result<bool, Error> {
        let part = &self.prepared.blueprint.parts[index];
        let is_left_out = part
            .needs
            .iter()
            .any(|need| lock(&self.excluded).contains(need));
        let objects = match self.prepared.modes[index] {
            Mode::Run | Mode::Observe if !is_left_out => self.expand(index, part).await?,
            _ => None,
        };
        let Some(objects) = objects else {
            lock(&self.excluded).insert(index);
            self.board.done((index, None), Some(Progress::Skipped));
            return Ok(true);
        };
        let Some(known) = objects
            .first()
            .filter(|_| matches!(part.role, Role::Step(_) | Role::Singleton(_)))
        else {
            return self.run_objects(index, part, objects).await;
        };
        let output = Box::pin(self.run_code(index, part, known)).await?;
        lock(&self.values).0.insert(part.id.clone(), output);
        self.board.done((index, None), Some(Progress::Ready));
        Ok(true)
    }

    /// The part's objects, once each field that it reads has a value; `None` if a condition is false.
    async fn expand(&self, index: usize, part: &Part) -> Result<Option<Vec<Known>>, Error> {
        loop {
            let expansion = part.expand(&lock(&self.values))?;
            let unknown = match expansion {
                Expansion::Excluded => return Ok(None),
                Expansion::Undecided(cel) => cel,
                Expansion::Objects(objects) => {
                    match objects.iter().flat_map(|object| &object.unknown).next() {
                        Some((_, cel)) => cel.clone(),
                        None => return Ok(Some(objects)),
                    }
                }
            };
            Box::pin(self.await_change(index, part, &unknown)).await?;
        }
    }

    /// Waits until one of the objects that an expression reads has changed.
    async fn await_change(&self, index: usize, part: &Part, cel: &str) -> Result<(), Error> {
        let parts = &self.prepared.blueprint.parts;
        let program = Program::compile_open(cel, Dialect::Kro)
            .map_err(|error| Error::definition(error.to_string()))?;
        let reads_item = part.loops.iter().any(|(name, _)| program.uses(name));
        let mut sources = Vec::new();
        for &need in part
            .needs
            .iter()
            .filter(|&&need| reads_item || program.uses(&parts[need].id))
        {
            let outputs = lock(&self.outputs).get(&need).cloned().unwrap_or_default();
            sources.extend(
                outputs
                    .into_iter()
                    .enumerate()
                    .map(|(item, output)| (need, item, output)),
            );
        }
        if sources.is_empty() {
            return Err(Error::new(
                ErrorKind::Failed,
                format!("`{cel}` has no value\n  help: give it a default"),
            ));
        }
        self.board
            .waiting((index, None), format!("`{cel}` has no value yet"));
        let watches = &self.session.watches;
        let mut followers: Vec<_> = sources
            .iter()
            .map(|(.., it)| watches.follow(&it.target, Some(it.live.clone())))
            .collect();
        loop {
            let changes: Vec<_> = followers
                .iter_mut()
                .map(|follower| Box::pin(follower.next()))
                .collect();
            let (change, which, _) = select_all(changes).await;
            if let Some(live) = change? {
                let (need, item, _) = sources[which];
                let mut outputs = lock(&self.outputs).get(&need).cloned().unwrap_or_default();
                outputs
                    .get_mut(item)
                    .into_iter()
                    .for_each(|output| output.live = live.clone());
                self.publish(need, outputs);
                return Ok(());
            }
        }
    }

    fn publish(&self, index: usize, outputs: Vec<Output>) {
        let part = &self.prepared.blueprint.parts[index];
        let known = |output: &Output| {
            let known = desired::as_known(
                &output.target.id,
                Value::clone(&output.live),
                &output.secret,
            );
            self.session
                .api
                .redactor
                .learn_at(&known.value, &known.secret);
            known
        };
        let variable = part.as_variable(&outputs.iter().map(known).collect::<Vec<_>>());
        lock(&self.values).0.insert(part.id.clone(), variable);
        lock(&self.outputs).insert(index, outputs);
    }

    /// Runs a step or deploys a singleton, and returns what others read of it.
    async fn run_code(&self, index: usize, part: &Part, known: &Known) -> Result<Known, Error> {
        let redactor = &self.session.api.redactor;
        if let Role::Step(step) = &part.role {
            self.board
                .waiting((index, None), "the step is running".to_owned());
            redactor.learn_at(&known.value, &known.secret);
            let output = step(known.value["input"].clone()).await;
            let output =
                output.map_err(|cause| Error::new(ErrorKind::Failed, redactor.clean(&cause)))?;
            let secret = known
                .secret
                .first()
                .map(|_| FieldPath::default())
                .into_iter()
                .collect();
            return Ok(Known {
                secret,
                ..Known::complete(output)
            });
        }
        let singleton = self
            .prepared
            .singletons
            .get(&index)
            .ok_or_else(|| Error::definition("it was left out"))?;
        let (namespace, name) = (
            singleton.session.owner.namespace.clone(),
            singleton.session.owner.name.clone(),
        );
        self.board.waiting(
            (index, None),
            format!("the shared instance {namespace}/{name} is not ready yet"),
        );
        let id = ObjectId::new(
            part.api_version.clone(),
            part.kind.clone(),
            Some(namespace),
            name,
        );
        self.claim((index, 0), &id, &Rule::new(Evaluator::exists(), false), &[])
            .await?;
        let applied = super::apply(singleton, None).await?;
        self.session.reporter.include(applied.warnings);
        Ok(status::singleton_as_known(&id, applied.status))
    }

    async fn run_objects(
        &self,
        index: usize,
        part: &Part,
        objects: Vec<Known>,
    ) -> Result<bool, Error> {
        let may_use_snapshot = self.prepared.order.schedule.edges(index).is_empty()
            || self.snapshot_time.elapsed() < SNAPSHOT_LIFE;
        let is_managed = self.prepared.manages(index);
        let mut jobs = Vec::with_capacity(objects.len());
        if !objects.is_empty() {
            let resource = self.await_kind(index, part).await?;
            let rule = self
                .prepared
                .kinds
                .rule(self.session, part, Some(&resource))
                .await?;
            for (item, object) in objects.iter().enumerate() {
                let id = desired::identify(part, object, resource.namespaced, &self.session.owner)?;
                let target = resource.at(&id.ok_or_else(|| Error::definition("it has no name"))?);
                jobs.push(Job {
                    part,
                    index,
                    item,
                    target,
                    rule: rule.clone(),
                    is_managed,
                    may_use_snapshot,
                    has_pruned: false,
                });
            }
        }
        self.board.split(index, jobs.iter().map(Job::subject));
        let unwritten = AtomicUsize::new(jobs.len());
        let mut running = FuturesUnordered::new();
        running.extend(
            jobs.iter()
                .zip(objects)
                .map(|(job, object)| self.run_object(job, object, &unwritten)),
        );
        let mut outputs = Vec::new();
        while let Some(finished) = running.next().await {
            outputs.extend(finished);
        }
        let is_ready = outputs.len() == jobs.len();
        if is_ready && self.prepared.is_read[index] {
            outputs.sort_by_key(|(item, _)| *item);
            self.publish(
                index,
                outputs.into_iter().map(|(_, output)| output).collect(),
            );
        }
        Ok(is_ready)
    }

    /// Discovery lags behind a CRD's `Established`, and an operator may install its CRDs after it is ready.
    async fn await_kind(&self, index: usize, part: &Part) -> Result<Arc<Resource>, Error> {
        let mut pause = Duration::from_millis(15);
        loop {
            if let Some(resource) = self
                .session
                .catalog
                .find(&part.api_version, &part.kind)
                .await?
            {
                return Ok(resource);
            }
            self.board.waiting((index, None), not_served(part) + " yet");
            tokio::time::sleep(pause).await;
            pause = Duration::from_secs(1).min(pause * 2);
        }
    }

    async fn run_object(
        &self,
        job: &Job<'_>,
        object: Known,
        unwritten: &AtomicUsize,
    ) -> Option<(usize, Output)> {
        let settled = self.settle(job, object, unwritten).await;
        let output = settled
            .map_err(|error| self.board.failed(job.place(), error))
            .ok()?;
        Some((job.item, output))
    }

    /// `unwritten` counts the objects of the part that are still to be written.
    async fn settle(
        &self,
        job: &Job<'_>,
        object: Known,
        unwritten: &AtomicUsize,
    ) -> Result<Output, Error> {
        let (session, id) = (self.session, &job.target.id);
        let secret = desired::secret_paths(id, &object.secret);
        if self.prepared.modes[job.index] == Mode::Run {
            self.claim((job.index, job.item), id, &job.rule, &secret)
                .await?;
        }
        let live = if job.is_managed {
            let desired = self
                .prepared
                .desired(job.part, object, id, Some(&job.target.resource))
                .await?;
            session
                .api
                .redactor
                .learn_at(&desired.object, &desired.secret);
            let (action, live) = self.write(job, &desired).await?;
            self.board.did(job.place(), action);
            if action != Action::Unchanged && self.prepared.order.webhooks.contains(&job.index) {
                Box::pin(tokio::time::sleep(WEBHOOK_LAG)).await;
            }
            if unwritten.fetch_sub(1, Ordering::Relaxed) == 1 {
                let _ = self.written.unbounded_send(job.index);
            }
            if live.is_none() {
                self.board.judged(job.place(), status::finished_verdict());
                self.board.done(job.place(), Some(Progress::Ready));
                return Ok(Output {
                    target: job.target.clone(),
                    live: Arc::new(desired.object),
                    secret,
                });
            }
            live
        } else {
            Box::pin(session.api.get(&job.target)).await?
        };
        let live = Box::pin(self.await_ready(job, live.map(Arc::new))).await?;
        if job.is_managed && id.is_job_or_pod() {
            let is_done = is_finished(&live)
                || (self.prepared.is_running_hook(job.index) && has_succeeded(&live));
            self.edit_record(&Slot::managed(id), |record| record.finished = is_done);
            // The Job may go at any moment, and after a crash nothing else would tell that it has run.
            if is_done {
                self.inventory.commit().await?;
            }
        }
        Ok(Output {
            target: job.target.clone(),
            live,
            secret,
        })
    }

    /// Puts an object in the inventory, and makes sure that a crash after its write would not lose track of it.
    async fn claim(
        &self,
        place: (usize, usize),
        id: &ObjectId,
        rule: &Rule,
        secret: &[FieldPath],
    ) -> Result<(), Error> {
        let (slot, is_new) = self
            .inventory
            .edit(|contents| self.prepared.intend(contents, place, id, rule, secret));
        let must_commit = is_new && slot == Slot::managed(id);
        if !lock(&self.current).insert(slot) {
            return Err(Error::definition("it is in the graph twice"));
        }
        if must_commit {
            self.inventory.commit().await
        } else {
            Ok(())
        }
    }
}
