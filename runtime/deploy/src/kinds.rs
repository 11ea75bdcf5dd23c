//! What a run knows about each kind: its schema, its scope, and how to tell that an object of it is ready.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crdsmith_check::{Evaluator, ReadinessSource, Validator};
use crdsmith_schema::{FieldPath, Kind, Version, split_api_version};
use serde_json::json;
use tokio::sync::OnceCell;

use super::cluster::Resource;
use super::session::Session;
use super::{group_of, lock};
use crate::KindInfo;
use crate::blueprint::Part;
use crate::{Error, ErrorKind};

/// How a part's objects are judged, closures aside.
pub(super) struct Rule {
    pub(super) evaluator: Evaluator,
    pub(super) json: Arc<str>,
    /// Nothing is known of the kind, so existing has to do.
    pub(super) is_blind: bool,
}

type Once<T> = Mutex<HashMap<(String, String), Arc<OnceCell<T>>>>;

pub(super) struct Kinds {
    /// The CRDs in the graph.
    pub(super) own: Validator,
    in_cluster: Once<Option<Arc<Kind>>>,
    rules: Once<Arc<Rule>>,
}

fn cell<T>(cells: &Once<T>, part: &Part) -> Arc<OnceCell<T>> {
    lock(cells)
        .entry((part.api_version.clone(), part.kind.clone()))
        .or_default()
        .clone()
}

/// The cluster's CRD for a kind, if it has one and lets us read it.
pub(super) async fn read_crd(
    session: &Session,
    resource: &Resource,
) -> Result<Option<Arc<Kind>>, Error> {
    let group = group_of(&resource.api_version);
    if !group.contains('.') {
        return Ok(None);
    }
    match session
        .api
        .get(&Resource::crds().object("", &format!("{}.{group}", resource.plural)))
        .await
    {
        Ok(crd) => Ok(crd.and_then(|crd| Kind::from_crd(&crd).ok()).map(Arc::new)),
        Err(error) if error.kind() == ErrorKind::Forbidden => Ok(None),
        Err(error) => Err(error),
    }
}

impl Kinds {
    pub(super) fn new(own: Validator) -> Self {
        Self {
            own,
            in_cluster: Mutex::default(),
            rules: Mutex::default(),
        }
    }

    pub(super) fn is_own(&self, part: &Part) -> bool {
        self.own.find(&part.api_version, &part.kind).is_some()
    }

    /// The best guess while the cluster does not serve the kind.
    pub(super) fn is_namespaced(
        &self,
        session: &Session,
        part: &Part,
        served: Option<&Resource>,
    ) -> bool {
        let defined = [&self.own, &session.settings.validator]
            .map(|kinds| kinds.find(&part.api_version, &part.kind));
        let [own, given] = defined.map(|found| found.map(|(kind, _)| kind.namespaced));
        served
            .map(|resource| resource.namespaced)
            .or(own)
            .or(part.info.map(|info| info.is_namespaced()))
            .or(given)
            != Some(false)
    }

    pub(super) async fn in_cluster(
        &self,
        session: &Session,
        part: &Part,
        resource: &Resource,
    ) -> Result<Option<Arc<Kind>>, Error> {
        cell(&self.in_cluster, part)
            .get_or_try_init(|| Box::pin(read_crd(session, resource)))
            .await
            .cloned()
    }

    /// The CRD that will be in force when a part's objects are written, as far as that is known.
    pub(super) async fn with_crd<T>(
        &self,
        session: &Session,
        part: &Part,
        resource: &Resource,
        look: impl FnOnce(&Version) -> T,
    ) -> Result<Option<T>, Error> {
        if let Some((_, version)) = self.own.find(&part.api_version, &part.kind) {
            return Ok(Some(look(version)));
        }
        let kind = self.in_cluster(session, part, resource).await?;
        Ok(kind
            .as_ref()
            .and_then(|kind| kind.version(split_api_version(&part.api_version).1))
            .map(look))
    }

    /// Where an object has the count that an autoscaler would set; `None` if its kind cannot be scaled.
    pub(super) async fn replicas_path(
        &self,
        session: &Session,
        part: &Part,
        resource: &Resource,
    ) -> Result<Option<FieldPath>, Error> {
        if !resource.has_scale_subresource {
            return Ok(None);
        }
        let path = self
            .with_crd(session, part, resource, |version| version.scale.clone())
            .await?
            .flatten();
        let path = path
            .as_ref()
            .map_or(".spec.replicas", |scale| &scale.spec_replicas_path);
        Ok(Some(path.split('.').skip(1).collect()))
    }

    /// `served` may be `None` only for a kind whose CRD is in the graph.
    pub(super) async fn rule(
        &self,
        session: &Session,
        part: &Part,
        served: Option<&Resource>,
    ) -> Result<Arc<Rule>, Error> {
        let judge = &part.readiness;
        let generated = part.info.map(KindInfo::evaluator);
        let for_kind = session
            .settings
            .evaluators
            .get(&(group_of(&part.api_version).to_owned(), part.kind.clone()));
        let chosen = judge
            .base
            .as_ref()
            .filter(|base| Some(*base) != generated)
            .or(for_kind);
        let base =
            match chosen.or(generated.filter(|generated| **generated != Evaluator::default())) {
                Some(evaluator) => Arc::new(Rule::new(evaluator.clone(), false)),
                None => cell(&self.rules, part)
                    .get_or_try_init(|| Box::pin(self.infer(session, part, served)))
                    .await?
                    .clone(),
            };
        Ok(match judge.stricter.is_empty() {
            true => base,
            false => Arc::new(Rule::new(
                judge
                    .stricter
                    .iter()
                    .cloned()
                    .fold(base.evaluator.clone(), Evaluator::and),
                false,
            )),
        })
    }

    async fn infer(
        &self,
        session: &Session,
        part: &Part,
        served: Option<&Resource>,
    ) -> Result<Arc<Rule>, Error> {
        let from = |kinds: &Validator| {
            kinds
                .find(&part.api_version, &part.kind)
                .map(|(kind, version)| Evaluator::for_kind(kind, version))
        };
        let by_name =
            Evaluator::for_object(&json!({"apiVersion": part.api_version, "kind": part.kind}));
        let mut known = Some(by_name)
            .filter(|it| it.source() == ReadinessSource::Contract)
            .or_else(|| from(&self.own));
        if let (None, Some(resource)) = (&known, served) {
            known = from(
                &self
                    .in_cluster(session, part, resource)
                    .await?
                    .into_iter()
                    .collect(),
            );
        }
        let rule = match (known.or_else(|| from(&session.settings.validator)), served) {
            (Some(evaluator), _) => Rule::new(evaluator, false),
            // Judged by the object alone, it would wait for ever for a status that may never come.
            (None, Some(resource)) if !resource.has_status_subresource => {
                let group = group_of(&part.api_version);
                Rule::new(
                    Evaluator::exists(),
                    group.contains('.') && !group.ends_with(".k8s.io"),
                )
            }
            (None, _) => Rule::new(Evaluator::default(), false),
        };
        Ok(Arc::new(rule))
    }
}

impl Rule {
    pub(super) fn new(evaluator: Evaluator, is_blind: bool) -> Self {
        // By way of a `Value`, so that it is spelt as it will be when it has been read back.
        let json = serde_json::to_value(&evaluator)
            .unwrap_or_default()
            .to_string()
            .into();
        Self {
            evaluator,
            json,
            is_blind,
        }
    }
}
