//! The public face of deployment, and its settings.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::time::Duration;

use crdsmith_check::{Evaluator, Validator};
use futures::FutureExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::future::{BoxFuture, Shared};
use kube::Client;

use super::prepare::{Prepared, Purpose};
use super::session::Session;
use super::{
    Applied, Deletion, Event, Events, InstanceStatus, InstanceSummary, Member, Plan, apply, plan,
    remove, status,
};
use crate::{Error, Graph};

/// Deploys graphs from this process, with no controller in the cluster.
///
/// ```no_run
/// # use crdsmith_runtime::{Deployer, Error, Graph, kube::Client};
/// # async fn deploy(client: Client, shop: Graph) -> Result<(), Error> {
/// let deployer = Deployer::new(client).namespace("shop");
/// println!("{}", deployer.plan(&shop).await?);
/// deployer.apply(&shop).await?;
/// deployer.delete("shop").await?.into_result()?;
/// # Ok(()) }
/// ```
///
/// Its futures need a Tokio runtime. They are `Send`, and may be dropped at any point: the lock is then released in the
/// background, and the next run finishes the work.
#[derive(Clone)]
#[must_use]
pub struct Deployer {
    pub(super) client: Client,
    pub(super) namespace: String,
    pub(super) timeout: Duration,
    pub(super) grace_period: Duration,
    pub(super) concurrency: usize,
    pub(super) waits: bool,
    pub(super) adopts: bool,
    pub(super) forces: bool,
    pub(super) rolls_back: bool,
    pub(super) allows_empty: bool,
    pub(super) prunes: bool,
    pub(super) guards_pruning: bool,
    pub(super) normal_events: bool,
    pub(super) scopes: BTreeSet<String>,
    pub(super) only_scopes: Option<BTreeSet<String>>,
    pub(super) confirmed: BTreeSet<String>,
    pub(super) validator: Validator,
    /// By group and kind.
    pub(super) evaluators: HashMap<(String, String), Evaluator>,
    pub(super) listeners: Vec<UnboundedSender<Event>>,
    pub(super) cancellation: Option<Shared<BoxFuture<'static, ()>>>,
}

impl Deployer {
    /// A deployer for the client's default namespace. It makes no request yet.
    pub fn new(client: Client) -> Self {
        Self {
            namespace: client.default_namespace().to_owned(),
            client,
            timeout: Duration::from_secs(300),
            grace_period: Duration::from_secs(30),
            concurrency: 16,
            waits: true,
            adopts: false,
            forces: false,
            rolls_back: false,
            allows_empty: false,
            prunes: true,
            guards_pruning: false,
            normal_events: false,
            scopes: BTreeSet::new(),
            only_scopes: None,
            confirmed: BTreeSet::new(),
            validator: Validator::default(),
            evaluators: HashMap::new(),
            listeners: Vec::new(),
            cancellation: None,
        }
    }

    /// Where instances keep their state, and where objects go that name no namespace. It is created if it is missing.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self {
            namespace: namespace.into(),
            ..self
        }
    }

    /// How long one call may take, waiting for the lock included: five minutes by default. A rollback gets as long again.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long an object may stay failed before that counts, since many faults clear: 30 seconds by default.
    pub fn grace_period(self, grace_period: Duration) -> Self {
        Self {
            grace_period,
            ..self
        }
    }

    /// How many requests run at once, watches aside: 16 by default. Waiting objects do not count.
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self {
            concurrency,
            ..self
        }
    }

    /// Whether to wait for readiness, as is the default. Without it, objects are still applied in order, and wait for
    /// their CRD and for the fields that they read. Pruning then does not wait for replacements to be ready.
    pub fn wait(self, waits: bool) -> Self {
        Self { waits, ..self }
    }

    /// Takes over objects that exist and are not the instance's. From then on they are pruned and deleted like its own.
    ///
    /// What kubectl, Helm or another instance had set and the graph lacks is removed. Helm's release forgets the objects.
    pub fn adopt(self, adopts: bool) -> Self {
        Self { adopts, ..self }
    }

    /// Overwrites fields of the instance's objects that someone else has set to another value.
    pub fn force_conflicts(self, forces: bool) -> Self {
        Self { forces, ..self }
    }

    /// After a failed apply, restores what it updated and deletes what it created, persistent and scoped objects aside.
    pub fn rollback(self, rolls_back: bool) -> Self {
        Self { rolls_back, ..self }
    }

    /// Accepts a graph or an input with no object, and prunes what it used to hold, even all that the instance has.
    pub fn allow_empty(self, allows_empty: bool) -> Self {
        Self {
            allows_empty,
            ..self
        }
    }

    /// Whether an apply deletes what has left the graph, as is the default. Without it, those objects stay on record.
    pub fn prune(self, prunes: bool) -> Self {
        Self { prunes, ..self }
    }

    /// Refuses an apply that [prunes most](Plan::prunes_most) of its instance, with [`ErrorKind::Unconfirmed`] and before
    /// any write. To go ahead, pass the plan to [`apply_as_planned`](Self::apply_as_planned).
    ///
    /// [`ErrorKind::Unconfirmed`]: crate::ErrorKind::Unconfirmed
    pub fn guard_pruning(self, guards_pruning: bool) -> Self {
        Self {
            guards_pruning,
            ..self
        }
    }

    /// Lets pruning and deleting remove the objects of these [scopes](crate::Node::scope) too.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// Applies, prunes and deletes only the objects of these scopes; with none given, only those that have no scope.
    /// Other objects that they depend on are awaited, and never changed. A scope that no object has is refused.
    pub fn only_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.only_scopes
            .get_or_insert_default()
            .extend(scopes.into_iter().map(Into::into));
        self
    }

    /// Lets these persistent objects be deleted. Each is `Kind/name`, or `Kind/namespace/name` outside the deployer's
    /// namespace; `pvc`, `pv` and `crd` stand for their kinds. One that fits several objects is refused: write `Kind.group`.
    pub fn confirm(mut self, objects: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.confirmed.extend(objects.into_iter().map(Into::into));
        self
    }

    /// Schemas by which to validate objects and to infer their readiness. The graph's and the cluster's CRDs outrank them.
    pub fn validator(self, validator: Validator) -> Self {
        Self { validator, ..self }
    }

    /// Judges each object of this group and kind by `evaluator`, unless its node has a check of its own.
    pub fn ready_when(
        mut self,
        group: impl Into<String>,
        kind: impl Into<String>,
        evaluator: Evaluator,
    ) -> Self {
        self.evaluators
            .insert((group.into(), kind.into()), evaluator);
        self
    }

    /// Reports up to ten normal Kubernetes events for each object, beside the warnings.
    pub fn normal_events(self, normal_events: bool) -> Self {
        Self {
            normal_events,
            ..self
        }
    }

    /// Ends every call once `signal` completes. Unlike a dropped call, it has released its lock when it returns.
    pub fn cancel_on(self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        Self {
            cancellation: Some(signal.boxed().shared()),
            ..self
        }
    }

    /// The progress of all later calls, also on clones made from now on. Events queue until they are read.
    pub fn events(&mut self) -> Events {
        let (sender, receiver) = unbounded();
        self.listeners.push(sender);
        Events(receiver)
    }

    /// What [`apply`](Self::apply) would do, with the changes to each live object. It writes nothing and runs no step.
    pub async fn plan(&self, graph: &Graph) -> Result<Plan, Error> {
        let prepared = Prepared::new(
            Session::new(self, graph.name())?,
            graph,
            None,
            Purpose::Plan,
        )
        .await?;
        prepared.session.within_limits(plan::plan(&prepared)).await
    }

    /// Validates the graph, applies each object once those that it depends on are ready, and then prunes what has left
    /// the graph. It returns when all is ready, or says what is not and why.
    pub async fn apply(&self, graph: &Graph) -> Result<Applied, Error> {
        apply::apply(
            &Prepared::new(
                Session::new(self, graph.name())?,
                graph,
                None,
                Purpose::Apply,
            )
            .await?,
            None,
        )
        .await
    }

    /// As [`apply`](Self::apply), for a `plan` that someone has confirmed. It is refused if it would prune an object
    /// that the plan does not.
    pub async fn apply_as_planned(&self, graph: &Graph, plan: &Plan) -> Result<Applied, Error> {
        let prepared = Prepared::new(
            Session::new(self, graph.name())?,
            graph,
            None,
            Purpose::Apply,
        )
        .await?;
        apply::apply(&prepared, Some(plan)).await
    }

    /// Deletes an instance's objects, dependents first, and waits until each has gone. If there is no such instance,
    /// that is complete too. An error means that nothing was deleted; what remains otherwise is in the result.
    pub async fn delete(&self, name: &str) -> Result<Deletion, Error> {
        Box::pin(remove::delete(&Session::new(self, name)?, None)).await
    }

    /// As [`delete`](Self::delete), but refused if the instance has changed since [`plan_delete`](Self::plan_delete) made
    /// `plan`. So an apply while someone thinks it over adds nothing to what is deleted.
    pub async fn delete_as_planned(&self, name: &str, plan: &Plan) -> Result<Deletion, Error> {
        Box::pin(remove::delete(&Session::new(self, name)?, Some(plan))).await
    }

    /// What [`delete`](Self::delete) would delete and retain. It writes nothing.
    pub async fn plan_delete(&self, name: &str) -> Result<Plan, Error> {
        let session = Session::new(self, name)?;
        session.within_limits(plan::plan_delete(&session)).await
    }

    /// Judges an instance's live objects, and computes its status from them. Any process can.
    pub async fn status(&self, name: &str) -> Result<InstanceStatus, Error> {
        let session = Session::new(self, name)?;
        session.within_limits(status::status(&session)).await
    }

    /// An instance's objects and their edges as it has recorded them, dependencies first.
    pub async fn members(&self, name: &str) -> Result<Vec<Member>, Error> {
        let session = Session::new(self, name)?;
        session.within_limits(status::members(&session)).await
    }

    /// The instances in the deployer's namespace, by name.
    pub async fn list(&self) -> Result<Vec<InstanceSummary>, Error> {
        self.list_in(Some(&self.namespace)).await
    }

    /// The instances in all namespaces, by namespace and name.
    pub async fn list_everywhere(&self) -> Result<Vec<InstanceSummary>, Error> {
        self.list_in(None).await
    }

    async fn list_in(&self, namespace: Option<&str>) -> Result<Vec<InstanceSummary>, Error> {
        let session = Session::new(self, "any")?;
        session
            .within_limits(status::list(&session.api, namespace))
            .await
    }

    /// Whether an object with these scopes is among those that this deployer works on.
    pub(super) fn selects(&self, scopes: &BTreeSet<String>) -> bool {
        self.only_scopes
            .as_ref()
            .is_none_or(|only| !only.is_disjoint(scopes) || (only.is_empty() && scopes.is_empty()))
    }
}

impl fmt::Debug for Deployer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Deployer")
            .field("namespace", &self.namespace)
            .finish_non_exhaustive()
    }
}
