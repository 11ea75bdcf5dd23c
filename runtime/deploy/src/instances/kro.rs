//! Instances that kro reconciles.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crdsmith_check::{Evaluator, State, Verdict};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};

use crate::cluster::{Call, Failure, Resource, Target};
use crate::compose::Signature;
use crate::inventory::Inventory;
use crate::kro::{API_VERSION, FINGERPRINT, HOLDER, KIND, definition_name, instance_evaluator};
use crate::progress::Subject;
use crate::remove::refusal_to_delete;
use crate::session::{Session, after};
use crate::{
    Blocker, Deletion, Deployer, Owner, Progress, Remaining, is_terminating, items, lock, some_of,
    text, uid,
};
use crate::{Error, ErrorKind, Graph};

/// All instances share a definition, so they share its field manager too.
const MANAGER: &str = "crdsmith";
const PAUSE: Duration = Duration::from_millis(100);

/// One call.
pub(super) struct Kro {
    session: Session,
    signature: Arc<Signature>,
    /// What the call is waiting for, to be told if time runs out.
    obstacle: Mutex<String>,
}

impl Kro {
    pub(super) fn new(
        deployer: &Deployer,
        name: &str,
        signature: Arc<Signature>,
    ) -> Result<Self, Error> {
        Ok(Self {
            session: Session::new(deployer, name)?,
            signature,
            obstacle: Mutex::default(),
        })
    }

    async fn within_limits<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.session
            .until_stopped(work)
            .await
            .unwrap_or_else(|stop| Err(self.session.stopped(stop, &lock(&self.obstacle))))
    }

    fn waiting(&self, target: &Target, cause: String) {
        *lock(&self.obstacle) = format!("\n  {}: {cause}", target.id);
        self.session.reporter.tell(
            &Subject::object(&target.id.name, &target.id),
            Progress::Waiting { message: cause },
        );
    }

    async fn send(&self, call: Call, target: &Target, doing: &str) -> Result<Value, Error> {
        self.session
            .api
            .send(&call)
            .await
            .map(|reply| reply.body)
            .map_err(|failure| self.explain(&failure, target, doing))
    }

    fn explain(&self, failure: &Failure, target: &Target, doing: &str) -> Error {
        self.session
            .api
            .explain(failure, format_args!("cannot {doing} {}", target.id))
    }

    async fn definitions(&self) -> Result<Arc<Resource>, Error> {
        let missing = || {
            format!("the cluster does not serve {KIND}\n  help: install kro, or deploy directly")
        };
        self.session
            .catalog
            .find(API_VERSION, KIND)
            .await?
            .ok_or_else(|| Error::new(ErrorKind::Rejected, missing()))
    }

    /// `None` until kro has made the CRD.
    async fn instances(&self) -> Result<Option<Arc<Resource>>, Error> {
        self.session
            .catalog
            .find(&self.signature.api_version(), &self.signature.kind.name)
            .await
    }

    pub(super) async fn deploy(&self, graph: &Graph) -> Result<Value, Error> {
        let definition = crate::kro::export(graph, &self.session.settings.validator)?;
        graph.validate_with(&self.session.settings.validator)?;
        let mut instance = graph.instance().cloned().unwrap_or_default();
        if self.signature.kind.namespaced {
            instance["metadata"]["namespace"] = self.session.owner.namespace.as_str().into();
        }
        let pairs: Vec<_> = definition
            .singletons()
            .chain([(definition.resource_graph_definition(), &instance)])
            .collect();
        let work = async {
            let definitions = self.definitions().await?;
            for (_, instance) in &pairs {
                self.check_unclaimed(instance).await?;
            }
            if let Some(holder) = definition.holder() {
                self.define(&definitions, &holder).await?;
                self.await_crd(HOLDER.0, HOLDER.1).await?;
            }
            let mut live = Value::Null;
            for (definition, instance) in &pairs {
                self.define(&definitions, definition).await?;
                live = self.instantiate(instance).await?;
            }
            Ok(status_of(live))
        };
        self.within_limits(work).await
    }

    /// Refuses, before any write, an instance that is deployed directly, and a singleton that has another spec.
    async fn check_unclaimed(&self, instance: &Value) -> Result<(), Error> {
        let name = text(&instance["metadata"]["name"]);
        let namespace = instance["metadata"]["namespace"]
            .as_str()
            .unwrap_or(&self.session.owner.namespace);
        match Inventory::load(&self.session.api, &Owner::new(name, namespace)?).await {
            Ok(inventory) if inventory.existed => {
                let cause = format!(
                    "{namespace}/{name} is deployed directly, and kro would take over its objects"
                );
                return Err(Error::new(
                    ErrorKind::Conflict,
                    cause + "\n  help: delete that instance first",
                ));
            }
            // Whoever only hands instances to kro needs no right to ConfigMaps.
            Err(error) if error.kind() != ErrorKind::Forbidden => return Err(error),
            _ => {}
        }
        match self
            .session
            .catalog
            .find(text(&instance["apiVersion"]), text(&instance["kind"]))
            .await?
        {
            Some(resource) => {
                let live = self
                    .session
                    .api
                    .get(&resource.object(namespace, name))
                    .await?;
                live.filter(|live| !is_terminating(live))
                    .map_or(Ok(()), |live| check_fingerprint(&live, instance))
            }
            None => Ok(()),
        }
    }

    async fn define(&self, definitions: &Arc<Resource>, definition: &Value) -> Result<(), Error> {
        let (target, settings) = (
            definitions.object("", text(&definition["metadata"]["name"])),
            &self.session.settings,
        );
        if let Some(live) = self.settled(&target).await? {
            self.check_ours(&target, &live)?;
        }
        let call = Call::apply(
            &target,
            definition,
            MANAGER,
            settings.forces || settings.adopts,
        );
        let live = self.send(call, &target, "apply").await?;
        self.await_ready(&target, live, &Evaluator::for_object(definition))
            .await
            .map(drop)
    }

    fn check_ours(&self, target: &Target, definition: &Value) -> Result<(), Error> {
        let managers = items(&definition["metadata"]["managedFields"]);
        if self.session.settings.adopts || managers.iter().any(|it| it["manager"] == MANAGER) {
            return Ok(());
        }
        let cause = format!(
            "{} is somebody else's\n  help: adopt it, if it is to be replaced or deleted",
            target.id
        );
        Err(Error::new(ErrorKind::Conflict, cause))
    }

    /// The live object, once it is no longer being deleted.
    async fn settled(&self, target: &Target) -> Result<Option<Value>, Error> {
        match self.session.api.get(target).await? {
            Some(live) if is_terminating(&live) => {
                self.session
                    .await_gone(target, live, |_| {
                        self.waiting(target, "it is being deleted".to_owned())
                    })
                    .await?;
                Ok(None)
            }
            live => Ok(live),
        }
    }

    /// Found by group and kind, since kro chooses the plural. A CRD that is being deleted still looks established.
    async fn await_crd(&self, api_version: &str, kind: &str) -> Result<Arc<Resource>, Error> {
        loop {
            if let Some(resource) = self.session.catalog.find(api_version, kind).await? {
                let name = format!("{}.{}", resource.plural, crate::group_of(api_version));
                let crd = self
                    .session
                    .api
                    .get(&Resource::crds().object("", &name))
                    .await?;
                if crd.is_some_and(|crd| Evaluator::for_object(&crd).evaluate(&crd).is_ready()) {
                    return Ok(resource);
                }
            }
            *lock(&self.obstacle) =
                format!("\n  kro has not established the CRD of {kind} in {api_version}");
            sleep(PAUSE).await;
        }
    }

    async fn instantiate(&self, instance: &Value) -> Result<Value, Error> {
        let (metadata, settings) = (&instance["metadata"], &self.session.settings);
        let resource = self
            .await_crd(text(&instance["apiVersion"]), text(&instance["kind"]))
            .await?;
        let target = resource.object(text(&metadata["namespace"]), text(&metadata["name"]));
        let grace_ends = after(settings.grace_period);
        let live = loop {
            // A singleton is only ever created, so of two consumers that race, one meets the other's fingerprint.
            let call = match self.settled(&target).await? {
                Some(live) if is_singleton(instance) => {
                    break check_fingerprint(&live, instance).map(|()| live)?;
                }
                None if is_singleton(instance) => {
                    Call::create(&target, instance).with("fieldValidation", "Strict")
                }
                _ => Call::apply(&target, instance, MANAGER, settings.forces),
            };
            match self.session.api.send(&call).await {
                Ok(reply) => break reply.body,
                Err(failure) if failure.is_namespace_missing() => {
                    self.create_namespace(text(&metadata["namespace"])).await?
                }
                Err(failure) if failure.is_namespace_terminating() => {
                    self.waiting(&target, "its namespace is being deleted".into())
                }
                Err(failure) if failure.code() == 409 && is_singleton(instance) => {}
                // The server takes a moment to follow a CRD that has gained a field.
                Err(failure) if failure.has_undeclared_field() && Instant::now() < grace_ends => {}
                Err(failure) => return Err(self.explain(&failure, &target, "apply")),
            }
            sleep(PAUSE).await;
        };
        self.await_ready(&target, live, &instance_evaluator()).await
    }

    async fn create_namespace(&self, name: &str) -> Result<(), Error> {
        let target = Resource::namespaces().object("", name);
        let object = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        match self.session.api.send(&Call::create(&target, &object)).await {
            Err(failure) if failure.code() != 409 => Err(self.explain(&failure, &target, "create")),
            _ => Ok(()),
        }
    }

    async fn await_ready(
        &self,
        target: &Target,
        live: Value,
        evaluator: &Evaluator,
    ) -> Result<Value, Error> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Failed, format!("{}: {cause}", target.id))
        };
        let (mut live, mut grace_ends) = (Arc::new(live), None);
        let mut follower = self.session.watches.follow(target, Some(live.clone()));
        loop {
            let verdict = evaluator.evaluate(&live);
            grace_ends = match verdict.state {
                State::Ready => return Ok(Arc::unwrap_or_clone(live)),
                State::Suspended => return Err(failed(&verdict)),
                State::Failed => {
                    grace_ends.or_else(|| Some(after(self.session.settings.grace_period)))
                }
                _ => None,
            };
            self.waiting(target, verdict.to_string());
            live = tokio::select! {
                next = follower.next() => next?.ok_or_else(|| failed(&"someone deleted it before it was ready"))?,
                () = sleep_until(grace_ends.unwrap_or_else(Instant::now)), if grace_ends.is_some() => return Err(failed(&verdict)),
            };
        }
    }

    async fn find(&self, name: &str) -> Result<Option<(Target, Value)>, Error> {
        let Some(resource) = self.instances().await? else {
            return Ok(None);
        };
        let target = resource.object(&self.session.owner.namespace, name);
        Ok(self
            .session
            .api
            .get(&target)
            .await?
            .map(|live| (target, live)))
    }

    pub(super) async fn observe(&self, name: &str) -> Result<(Verdict, Value), Error> {
        let missing = || {
            format!(
                "there is no {} {name} in {}",
                self.signature.kind.name, self.session.owner.namespace
            )
        };
        let (_, live) = self
            .within_limits(self.find(name))
            .await?
            .ok_or_else(|| Error::new(ErrorKind::NotFound, missing()))?;
        Ok((instance_evaluator().evaluate(&live), status_of(live)))
    }

    async fn list_in(
        &self,
        resource: Option<Arc<Resource>>,
        namespace: Option<&str>,
    ) -> Result<Vec<Value>, Error> {
        let Some(resource) = resource else {
            return Ok(Vec::new());
        };
        let call =
            Call::get(resource.url(namespace.filter(|_| resource.namespaced))).metadata_only();
        let explain = |failure| {
            self.session
                .api
                .explain(&failure, format_args!("cannot list {}", resource.plural))
        };
        self.session.api.list_all(&call).await.map_err(explain)
    }

    pub(super) async fn list(&self) -> Result<Vec<String>, Error> {
        let all = async {
            self.list_in(self.instances().await?, Some(&self.session.owner.namespace))
                .await
        };
        let all = self.within_limits(all).await?;
        let mut names: Vec<_> = all
            .iter()
            .filter(|it| !is_singleton(it))
            .map(|it| text(&it["metadata"]["name"]).to_owned())
            .collect();
        names.sort();
        Ok(names)
    }

    async fn remove(&self, target: &Target, live: Value) -> Result<(), Error> {
        match self
            .session
            .api
            .send(&Call::delete(target, json!({"uid": uid(&live)})))
            .await
        {
            // It has gone already, and another may have its name.
            Err(failure) if matches!(failure.code(), 404 | 409) => Ok(()),
            Err(failure) => Err(self.explain(&failure, target, "delete")),
            Ok(_) => {
                self.session
                    .await_gone(target, live, |_| {
                        self.waiting(target, "kro is deleting it".to_owned())
                    })
                    .await
            }
        }
    }

    pub(super) async fn delete(&self, name: &str) -> Result<Deletion, Error> {
        let mut deletion = Deletion::default();
        let Some((target, live)) = self.within_limits(self.find(name)).await? else {
            return Ok(deletion);
        };
        if !is_terminating(&live) {
            let refusal = async { Ok(refusal_to_delete(&self.session, &target.id, &live).await) };
            if let Some(refusal) = self.within_limits(refusal).await? {
                return Ok(refusal);
            }
        }
        let finalizers = items(&live["metadata"]["finalizers"])
            .iter()
            .map(|it| text(it).to_owned())
            .collect();
        match self.within_limits(self.remove(&target, live)).await {
            Ok(()) => deletion.deleted.push(target.id),
            Err(error) if error.kind() == ErrorKind::Timeout => {
                let message = "kro has not finished deleting its objects".to_owned();
                deletion.remaining.push(Remaining {
                    object: target.id,
                    blocker: Blocker::Finalizers,
                    message,
                    finalizers,
                });
            }
            Err(error) => return Err(error),
        }
        Ok(deletion)
    }

    pub(super) async fn delete_definition(&self) -> Result<(), Error> {
        let work = async {
            let target = self
                .definitions()
                .await?
                .object("", &definition_name(&self.signature));
            let Some(live) = self.session.api.get(&target).await? else {
                return Ok(());
            };
            self.check_ours(&target, &live)?;
            // It may be of another version than this program's kind.
            let schema = &live["spec"]["schema"];
            let api_version = format!("{}/{}", text(&schema["group"]), text(&schema["apiVersion"]));
            let resource = self
                .session
                .catalog
                .find(&api_version, text(&schema["kind"]))
                .await?;
            let place = |it: &Value| {
                format!(
                    "{}/{}",
                    text(&it["metadata"]["namespace"]),
                    text(&it["metadata"]["name"])
                )
            };
            let left: Vec<_> = self
                .list_in(resource, None)
                .await?
                .iter()
                .map(place)
                .collect();
            if !left.is_empty() {
                let cause = format!(
                    "{} still has instances:{}\n  help: delete them first",
                    target.id,
                    some_of(left)
                );
                return Err(Error::new(ErrorKind::Blocked, cause));
            }
            self.remove(&target, live).await
        };
        self.within_limits(work).await
    }
}

fn is_singleton(instance: &Value) -> bool {
    !instance["metadata"]["annotations"][FINGERPRINT].is_null()
}

fn check_fingerprint(live: &Value, wanted: &Value) -> Result<(), Error> {
    if live["metadata"]["annotations"][FINGERPRINT]
        == wanted["metadata"]["annotations"][FINGERPRINT]
    {
        return Ok(());
    }
    let (kind, name) = (text(&wanted["kind"]), text(&wanted["metadata"]["name"]));
    let cause = if is_singleton(live) {
        "is a singleton with another spec"
    } else {
        "exists, and is no singleton"
    };
    Err(Error::new(
        ErrorKind::Conflict,
        format!("{kind} {name} {cause}\n  help: use the same spec, or delete it first"),
    ))
}

/// The composition's own fields.
fn status_of(mut instance: Value) -> Value {
    let mut status = instance["status"].take();
    status
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|key, _| key != "state" && key != "conditions"));
    status
}
