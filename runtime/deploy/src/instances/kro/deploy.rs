//! Handing an instance to kro: first its definition, and before that those of its singletons with
//! their instances.

use std::sync::Arc;
use std::time::Duration;

use crdsmith_check::{Evaluator, State};
use crdsmith_runtime_graph::Graph;
use crdsmith_runtime_graph::backend::{Export, instance_evaluator};
use crdsmith_schema::json::text;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};

use super::{Kro, MANAGER, fingerprint, is_singleton, status_of};
use crate::cluster::{Call, Resource, Target};
use crate::inventory::Inventory;
use crate::object::{Owner, is_terminating, name_of, namespace_of};
use crate::session::after;
use crate::util::lock;
use crate::{Error, ErrorExt, ErrorKind, Result};

const PAUSE: Duration = Duration::from_millis(100);

impl Kro {
    /// Returns the instance's status.
    pub(crate) async fn deploy(&self, graph: &Graph) -> Result<Value> {
        let validator = self.session.validator().await;
        let export = Export::new(graph, &validator)?;
        graph.validate_with(&validator)?;
        let mut instance = graph.instance().cloned().unwrap_or_default();
        if self.signature.kind.namespaced {
            instance["metadata"]["namespace"] = self.session.owner.namespace.as_str().into();
        }
        let mut pairs = export.singletons;
        pairs.push((export.definition, instance));
        let work = async {
            let definitions = self.definitions().await?;
            for (_, instance) in &pairs {
                self.check_unclaimed(instance).await?;
            }
            for holder in &export.holders {
                self.define(&definitions, &holder.definition).await?;
                self.await_crd(holder.api_version, &holder.kind).await?;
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

    /// Refuses, before any write, an instance that is deployed directly, and a singleton that has
    /// another spec.
    async fn check_unclaimed(&self, instance: &Value) -> Result<()> {
        let (api, name) = (&self.session.api, name_of(instance));
        let namespace = instance["metadata"]["namespace"].as_str();
        let namespace = namespace.unwrap_or(&self.session.owner.namespace);
        match Inventory::load(api, &Owner::new(name, namespace)?).await {
            Ok(inventory) if inventory.existed => {
                let cause = format!(
                    "{namespace}/{name} is deployed directly, and kro would take over its objects"
                );
                let help = "delete that instance first";
                return Err(Error::new(ErrorKind::Conflict, cause).with_help(help));
            }
            // Whoever only hands instances to kro needs no right to ConfigMaps.
            Err(error) if error.kind() != ErrorKind::Forbidden => return Err(error),
            _ => {}
        }
        let (api_version, kind) = (text(&instance["apiVersion"]), text(&instance["kind"]));
        if let Some(kind) = self.discover(api_version, kind).await?
            && let Some(live) = api.get(&kind.object(namespace, name)).await?
            && !is_terminating(&live)
        {
            check_fingerprint(&live, instance)?;
        }
        Ok(())
    }

    async fn define(&self, definitions: &Arc<Resource>, definition: &Value) -> Result<()> {
        let target = definitions.of_item(definition);
        if let Some(live) = self.get_settled(&target).await? {
            self.check_ours(&target, &live)?;
        }
        let force = self.session.settings.forces || self.session.settings.adopts;
        let call = Call::apply(&target, definition, MANAGER, force);
        let reply = self.session.api.send(&call).await;
        let reply = reply.map_err(|failure| self.cannot("apply", &target, &failure))?;
        let evaluator = Evaluator::for_object(definition);
        self.await_ready(&target, reply.body, &evaluator).await?;
        Ok(())
    }

    /// The live object, once it is no longer being deleted.
    async fn get_settled(&self, target: &Target) -> Result<Option<Value>> {
        match self.session.api.get(target).await? {
            Some(live) if is_terminating(&live) => {
                self.await_gone(target, live, "it is being deleted").await?;
                Ok(None)
            }
            live => Ok(live),
        }
    }

    /// Found by group and kind, since kro chooses the plural. A CRD that is being deleted still
    /// looks established.
    async fn await_crd(&self, api_version: &str, kind: &str) -> Result<Arc<Resource>> {
        loop {
            if let Some(resource) = self.discover(api_version, kind).await?
                && let Some(crd) = self.session.api.get(&resource.crd()).await?
                && Evaluator::for_object(&crd).evaluate(&crd).is_ready()
            {
                return Ok(resource);
            }
            *lock(&self.obstacle) =
                format!("\n  kro has not established the CRD of {kind} in {api_version}");
            sleep(PAUSE).await;
        }
    }

    async fn instantiate(&self, instance: &Value) -> Result<Value> {
        let settings = &self.session.settings;
        let (api_version, kind) = (text(&instance["apiVersion"]), text(&instance["kind"]));
        let target = self.await_crd(api_version, kind).await?.of_item(instance);
        let grace_ends = after(settings.grace_period);
        let live = loop {
            let existing = self.get_settled(&target).await?;
            // A singleton is only ever created, so of two consumers that race, one meets the
            // other's fingerprint.
            let call = if !is_singleton(instance) {
                Call::apply(&target, instance, MANAGER, settings.forces)
            } else if let Some(live) = existing {
                check_fingerprint(&live, instance)?;
                break live;
            } else {
                Call::create(&target, instance).with("fieldValidation", "Strict")
            };
            let failure = match self.session.api.send(&call).await {
                Ok(reply) => break reply.body,
                Err(failure) => failure,
            };
            let has_lost_race = failure.code() == 409 && is_singleton(instance);
            // The server takes a moment to follow a CRD that has gained a field.
            let may_lag = failure.has_undeclared_field() && Instant::now() < grace_ends;
            if failure.is_namespace_missing() {
                self.create_namespace(namespace_of(instance)).await?;
            } else if failure.is_namespace_terminating() {
                self.waiting(&target, "its namespace is being deleted");
            } else if !has_lost_race && !may_lag {
                return Err(self.cannot("apply", &target, &failure));
            }
            sleep(PAUSE).await;
        };
        self.await_ready(&target, live, &instance_evaluator()).await
    }

    async fn create_namespace(&self, name: &str) -> Result<()> {
        let target = Resource::namespaces().object("", name);
        let object = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        match self.session.api.send(&Call::create(&target, &object)).await {
            Err(failure) if failure.code() != 409 => Err(self.cannot("create", &target, &failure)),
            _ => Ok(()),
        }
    }

    async fn await_ready(
        &self,
        target: &Target,
        live: Value,
        evaluator: &Evaluator,
    ) -> Result<Value> {
        let failed = |cause: &str| Error::new(ErrorKind::Failed, cause).about(&target.id);
        let grace_period = self.session.settings.grace_period;
        let mut live = Arc::new(live);
        let mut follower = self.session.watches.follow(target, Some(live.clone()));
        let mut grace_ends = None;
        loop {
            let verdict = evaluator.evaluate(&live);
            let cause = verdict.to_string();
            grace_ends = match verdict.state {
                State::Ready => return Ok(Arc::unwrap_or_clone(live)),
                State::Suspended => return Err(failed(&cause)),
                State::Failed => grace_ends.or(Some(after(grace_period))),
                _ => None,
            };
            self.waiting(target, &cause);
            let alarm = sleep_until(grace_ends.unwrap_or_else(Instant::now));
            let next = tokio::select! {
                next = follower.next() => next?,
                () = alarm, if grace_ends.is_some() => return Err(failed(&cause)),
            };
            live = next.ok_or_else(|| failed("someone deleted it before it was ready"))?;
        }
    }
}

fn check_fingerprint(live: &Value, wanted: &Value) -> Result<()> {
    if fingerprint(live) == fingerprint(wanted) {
        return Ok(());
    }
    let cause = if is_singleton(live) {
        "is a singleton with another spec"
    } else {
        "exists, and is no singleton"
    };
    let message = format!("{} {} {cause}", text(&wanted["kind"]), name_of(wanted));
    Err(Error::new(ErrorKind::Conflict, message).with_help("use the same spec, or delete it first"))
}
