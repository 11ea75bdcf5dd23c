//! Which workloads have their replica count set by an autoscaler.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use crdsmith_schema::json::{items, text};
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::cluster::{Call, Resource};
use crate::inventory::Contents;
use crate::object::marks::Marks;
use crate::session::Session;
use crate::util::lock;
use crate::{ErrorKind, Identity, ObjectId, ObjectIdExt, Result};

const HPA: &str = "HorizontalPodAutoscaler";

#[derive(Clone)]
pub(crate) struct Autoscaler {
    /// How to name it.
    pub(crate) label: String,
    /// Its identity, if it is the instance's own and is about to be pruned.
    pub(crate) leaving: Option<Identity>,
}

/// By the namespace, kind and name of what they scale.
type Targets = HashMap<[String; 3], Autoscaler>;
/// `None` where they may not be listed.
type Listed = Arc<OnceCell<Option<Targets>>>;

#[derive(Default)]
pub(crate) struct Autoscalers {
    in_graph: Targets,
    by_namespace: Mutex<HashMap<String, Listed>>,
    /// The instance's own that it keeps even when they leave the graph.
    kept: Mutex<HashSet<Identity>>,
}

impl Autoscaler {
    fn new(label: String) -> Self {
        let leaving = None;
        Self { label, leaving }
    }
}

/// An autoscaler's entry in [`Targets`].
fn entry(id: &ObjectId, autoscaler: &Value) -> ([String; 3], Autoscaler) {
    let reference = &autoscaler["spec"]["scaleTargetRef"];
    // KEDA lets the kind be left out.
    let kind = reference["kind"].as_str().unwrap_or("Deployment");
    let key = [id.namespace_or_empty(), kind, text(&reference["name"])].map(str::to_owned);
    (key, Autoscaler::new(format!("{} {}", id.kind, id.name)))
}

impl Autoscalers {
    /// Takes note of an object of the graph, if it is an autoscaler.
    pub(crate) fn add(&mut self, id: &ObjectId, object: &Value) {
        if id.is("autoscaling", HPA) || id.is("keda.sh", "ScaledObject") {
            self.in_graph.extend([entry(id, object)]);
        }
    }

    pub(crate) fn note_kept(&self, contents: &Contents) {
        for record in contents.records() {
            let is_kept = record.persistent || !record.scopes.is_empty();
            if is_kept && record.object.group() == "autoscaling" {
                lock(&self.kept).insert(record.object.identity());
            }
        }
    }

    /// The autoscaler that sets this object's count, in the graph or in the cluster.
    pub(crate) async fn find(
        &self,
        session: &Session,
        id: &ObjectId,
        live: &Value,
    ) -> Result<Option<Autoscaler>> {
        let key = [id.namespace_or_empty(), &id.kind, &id.name].map(str::to_owned);
        if let Some(autoscaler) = self.in_graph.get(&key) {
            return Ok(Some(autoscaler.clone()));
        }
        let Some(namespace) = &id.namespace else {
            return Ok(None);
        };
        let listed = lock(&self.by_namespace)
            .entry(namespace.clone())
            .or_default()
            .clone();
        let listed = listed.get_or_try_init(|| Box::pin(self.list(session, namespace)));
        if let Some(targets) = listed.await? {
            return Ok(targets.get(&key).cloned());
        }
        // Without the right to list them, an autoscaler shows only once it has scaled.
        let has_scaled = items(&live["metadata"]["managedFields"])
            .iter()
            .any(|entry| {
                entry["subresource"] == "scale" && !text(&entry["manager"]).starts_with("kubectl")
            });
        Ok(has_scaled.then(|| Autoscaler::new("an autoscaler".to_owned())))
    }

    async fn list(&self, session: &Session, namespace: &str) -> Result<Option<Targets>> {
        let api = &session.api;
        let resource = Resource::new("autoscaling/v2", HPA, "horizontalpodautoscalers", true);
        let request = Call::get(resource.url(Some(namespace)));
        let all = match api.list_all(&request).await {
            Ok(all) => all,
            Err(failure) if failure.kind() == ErrorKind::Forbidden => return Ok(None),
            Err(failure) => return Err(api.explain(&failure, "cannot list the autoscalers")),
        };
        let mut targets = Targets::new();
        for live in &all {
            let id = resource.of_item(live).id;
            let (key, mut autoscaler) = entry(&id, live);
            let is_kept = Marks::of_object(live).keeper().is_some()
                || lock(&self.kept).contains(&id.identity());
            // The graph's own are found before these, so one that the instance has written has left
            // the graph.
            if !is_kept && session.settings.prunes && session.owner.has_written(live) {
                autoscaler.leaving = Some(id.identity());
            }
            if autoscaler.leaving.is_none() || !targets.contains_key(&key) {
                targets.insert(key, autoscaler);
            }
        }
        Ok(Some(targets))
    }
}
