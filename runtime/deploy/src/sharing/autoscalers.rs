//! Which workloads have their replica count set by an autoscaler.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::sync::OnceCell;

use crate::cluster::{Call, Resource};
use crate::inventory::{Contents, Record};
use crate::marks::Marks;
use crate::session::Session;
use crate::{Error, ErrorKind};
use crate::{Identity, ObjectId, items, lock, text};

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

fn target(id: &ObjectId, autoscaler: &Value) -> ([String; 3], Autoscaler) {
    let reference = &autoscaler["spec"]["scaleTargetRef"];
    // KEDA lets the kind be left out.
    let kind = reference["kind"].as_str().unwrap_or("Deployment");
    let key = [id.namespace_or_empty(), kind, text(&reference["name"])].map(str::to_owned);
    (
        key,
        Autoscaler {
            label: format!("{} {}", id.kind, id.name),
            leaving: None,
        },
    )
}

impl Autoscalers {
    pub(crate) fn new<'a>(graph: impl Iterator<Item = (&'a ObjectId, &'a Value)>) -> Self {
        let scales = |id: &ObjectId| {
            id.is("autoscaling", "HorizontalPodAutoscaler") || id.is("keda.sh", "ScaledObject")
        };
        let in_graph = graph
            .filter(|(id, _)| scales(id))
            .map(|(id, object)| target(id, object))
            .collect();
        Self {
            in_graph,
            ..Self::default()
        }
    }

    pub(crate) fn note_kept(&self, contents: &Contents) {
        let is_kept = |record: &&Record| {
            record.object.group() == "autoscaling"
                && (record.persistent || !record.scopes.is_empty())
        };
        lock(&self.kept).extend(
            contents
                .records()
                .into_iter()
                .filter(is_kept)
                .map(|record| record.object.identity()),
        );
    }

    /// The autoscaler that sets this object's count, in the graph or in the cluster.
    pub(crate) async fn find(
        &self,
        session: &Session,
        id: &ObjectId,
        live: &Value,
    ) -> Result<Option<Autoscaler>, Error> {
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
        if let Some(targets) = listed
            .get_or_try_init(|| Box::pin(self.list(session, namespace)))
            .await?
        {
            return Ok(targets.get(&key).cloned());
        }
        // Without the right to list them, an autoscaler shows only once it has scaled.
        let has_scaled = |entry: &Value| {
            entry["subresource"] == "scale" && !text(&entry["manager"]).starts_with("kubectl")
        };
        let unseen = Autoscaler {
            label: "an autoscaler".to_owned(),
            leaving: None,
        };
        Ok(items(&live["metadata"]["managedFields"])
            .iter()
            .any(has_scaled)
            .then_some(unseen))
    }

    async fn list(&self, session: &Session, namespace: &str) -> Result<Option<Targets>, Error> {
        let resource = Resource::new(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            "horizontalpodautoscalers",
            true,
        );
        let all = match session
            .api
            .list_all(&Call::get(resource.url(Some(namespace))))
            .await
        {
            Ok(all) => all,
            Err(failure) if failure.kind() == ErrorKind::Forbidden => return Ok(None),
            Err(failure) => {
                return Err(session.api.explain(&failure, "cannot list the autoscalers"));
            }
        };
        let mut targets = Targets::new();
        for live in &all {
            let id = resource.of_item(live).id;
            let (key, mut autoscaler) = target(&id, live);
            let is_kept = Marks::of_object(live).keeper().is_some()
                || lock(&self.kept).contains(&id.identity());
            // The graph's own are found before these, so one that the instance has written has left the graph.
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
