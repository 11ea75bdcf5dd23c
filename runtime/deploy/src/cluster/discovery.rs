//! Which kinds the cluster serves, and under which URLs. Only the groups in use are asked for.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIResource, APIResourceList};
use serde_json::Value;
use tokio::time::Instant;

use super::api::escape;
use super::{Api, Call, served};
use crate::{Error, ErrorKind};
use crate::{ObjectId, group_of, lock, text};

/// Callers that miss a kind at the same time share one request.
const FRESH_FOR: Duration = Duration::from_millis(10);

pub(crate) struct Resource {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) plural: String,
    pub(crate) namespaced: bool,
    pub(crate) has_status_subresource: bool,
    pub(crate) has_scale_subresource: bool,
    /// Whether its objects can be listed and deleted, unlike metrics and reviews.
    pub(crate) is_stored: bool,
}

/// One object, and how to reach it.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) id: ObjectId,
    pub(crate) resource: Arc<Resource>,
}

impl Resource {
    pub(crate) fn new(api_version: &str, kind: &str, plural: &str, namespaced: bool) -> Arc<Self> {
        let (api_version, kind, plural) =
            (api_version.to_owned(), kind.to_owned(), plural.to_owned());
        Arc::new(Self {
            api_version,
            kind,
            plural,
            namespaced,
            has_status_subresource: false,
            has_scale_subresource: false,
            is_stored: true,
        })
    }

    pub(crate) fn secrets() -> Arc<Self> {
        Self::new("v1", "Secret", "secrets", true)
    }

    pub(crate) fn services() -> Arc<Self> {
        Self::new("v1", "Service", "services", true)
    }

    pub(crate) fn claims() -> Arc<Self> {
        Self::new(
            "v1",
            "PersistentVolumeClaim",
            "persistentvolumeclaims",
            true,
        )
    }

    pub(crate) fn volumes() -> Arc<Self> {
        Self::new("v1", "PersistentVolume", "persistentvolumes", false)
    }

    pub(crate) fn config_maps() -> Arc<Self> {
        Self::new("v1", "ConfigMap", "configmaps", true)
    }

    pub(crate) fn namespaces() -> Arc<Self> {
        Self::new("v1", "Namespace", "namespaces", false)
    }

    pub(crate) fn events() -> Arc<Self> {
        Self::new("v1", "Event", "events", true)
    }

    pub(crate) fn leases() -> Arc<Self> {
        Self::new("coordination.k8s.io/v1", "Lease", "leases", true)
    }

    pub(crate) fn crds() -> Arc<Self> {
        Self::new(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "customresourcedefinitions",
            false,
        )
    }

    pub(crate) fn storage_classes() -> Arc<Self> {
        Self::new("storage.k8s.io/v1", "StorageClass", "storageclasses", false)
    }

    /// `namespace` counts only for a namespaced kind.
    pub(crate) fn object(self: &Arc<Self>, namespace: &str, name: &str) -> Target {
        let id = ObjectId::new(
            self.api_version.clone(),
            self.kind.clone(),
            self.namespaced.then(|| namespace.to_owned()),
            name.to_owned(),
        );
        Target {
            id,
            resource: self.clone(),
        }
    }

    pub(crate) fn at(self: &Arc<Self>, id: &ObjectId) -> Target {
        self.object(id.namespace_or_empty(), &id.name)
    }

    pub(crate) fn url(&self, namespace: Option<&str>) -> String {
        let namespace = namespace
            .map(|name| format!("/namespaces/{}", escape(name)))
            .unwrap_or_default();
        format!(
            "{}{namespace}/{}",
            version_url(&self.api_version),
            escape(&self.plural)
        )
    }

    /// The object that an item of this resource's list stands for.
    pub(crate) fn of_item(self: &Arc<Self>, item: &Value) -> Target {
        self.object(
            text(&item["metadata"]["namespace"]),
            text(&item["metadata"]["name"]),
        )
    }

    /// The items of a built-in kind's list do not say what they are.
    pub(super) fn stamp(&self, object: &mut Value) {
        if let Some(fields) = object.as_object_mut() {
            fields.insert("apiVersion".into(), self.api_version.as_str().into());
            fields.insert("kind".into(), self.kind.as_str().into());
        }
    }
}

impl Target {
    pub(crate) fn collection_url(&self) -> String {
        self.resource.url(self.id.namespace.as_deref())
    }

    pub(crate) fn url(&self) -> String {
        format!("{}/{}", self.collection_url(), escape(&self.id.name))
    }
}

fn version_url(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escape(group), escape(version)),
        None => format!("/api/{}", escape(api_version)),
    }
}

#[derive(Default)]
struct Served {
    read_at: Option<Instant>,
    resources: Vec<Arc<Resource>>,
}

pub(crate) struct Catalog {
    api: Api,
    versions: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Served>>>>,
}

impl Catalog {
    pub(crate) fn new(api: Api) -> Self {
        Self {
            api,
            versions: Mutex::default(),
        }
    }

    /// A kind that is missing is asked for again each time, since it may have been installed.
    pub(crate) async fn find(
        &self,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<Arc<Resource>>, Error> {
        let served = lock(&self.versions)
            .entry(api_version.to_owned())
            .or_default()
            .clone();
        let mut served = served.lock().await;
        let find = |served: &Served| {
            served
                .resources
                .iter()
                .find(|resource| resource.kind == kind)
                .cloned()
        };
        if find(&served).is_none() && served.read_at.is_none_or(|time| time.elapsed() > FRESH_FOR) {
            let resources = Box::pin(self.resources(api_version)).await?;
            *served = Served {
                resources,
                read_at: Some(Instant::now()),
            };
        }
        Ok(find(&served))
    }

    /// An object that was recorded earlier, in another version if its own is served no more.
    pub(crate) async fn locate(&self, id: &ObjectId) -> Result<Option<Target>, Error> {
        Ok(self
            .find_in_any_version(&id.api_version, &id.kind)
            .await?
            .map(|resource| resource.at(id)))
    }

    /// As [`find`](Self::find), but in another version of the group if this one is not served.
    pub(crate) async fn find_in_any_version(
        &self,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<Arc<Resource>>, Error> {
        if let Some(resource) = self.find(api_version, kind).await? {
            return Ok(Some(resource));
        }
        let group = group_of(api_version);
        let group = if group.is_empty() {
            None
        } else {
            self.read(format!("/apis/{}", escape(group))).await?
        };
        for version in group.iter().flat_map(versions) {
            if let Some(resource) = self.find(version, kind).await? {
                return Ok(Some(resource));
            }
        }
        Ok(None)
    }

    /// Every kind whose objects can be listed and deleted, once, and the errors of the groups that did not answer.
    pub(crate) async fn stored_kinds(&self) -> Result<(Vec<Arc<Resource>>, Vec<Error>), Error> {
        let groups = self.read("/apis".to_owned()).await?.unwrap_or_default();
        let groups = groups["groups"]
            .as_array()
            .ok_or_else(|| unreadable("/apis"))?;
        let all: Vec<&str> = ["v1"]
            .into_iter()
            .chain(groups.iter().flat_map(versions))
            .collect();
        let (mut kinds, mut errors) = (Vec::new(), Vec::new());
        for found in join_all(all.iter().map(|version| self.resources(version))).await {
            match found {
                Ok(resources) => kinds.extend(resources),
                Err(error) => errors.push(error),
            }
        }
        let mut seen = HashSet::new();
        kinds.retain(|kind| {
            kind.is_stored
                && seen.insert((group_of(&kind.api_version).to_owned(), kind.kind.clone()))
        });
        Ok((kinds, errors))
    }

    async fn resources(&self, api_version: &str) -> Result<Vec<Arc<Resource>>, Error> {
        let (group, version) = crdsmith_schema::split_api_version(api_version);
        let list = tokio::select! {
            list = self.read(version_url(api_version)) => list?,
            cause = served::until_unavailable(&self.api, group, version) => {
                return Err(Error::new(ErrorKind::Unreachable, cause));
            }
        };
        let Some(list) = list else {
            return Ok(Vec::new());
        };
        let list: APIResourceList =
            serde_json::from_value(list).map_err(|_| unreadable(api_version))?;
        let has_subresource = |found: &APIResource, name: &str| {
            list.resources
                .iter()
                .any(|other| other.name.split_once('/') == Some((&found.name, name)))
        };
        let resource = |found: &APIResource| Resource {
            api_version: api_version.to_owned(),
            kind: found.kind.clone(),
            plural: found.name.clone(),
            namespaced: found.namespaced,
            has_status_subresource: has_subresource(found, "status"),
            has_scale_subresource: has_subresource(found, "scale"),
            is_stored: ["list", "delete"]
                .iter()
                .all(|verb| found.verbs.iter().any(|has| has == verb)),
        };
        Ok(list
            .resources
            .iter()
            .filter(|found| !found.name.contains('/'))
            .map(resource)
            .map(Arc::new)
            .collect())
    }

    async fn read(&self, url: String) -> Result<Option<Value>, Error> {
        match self.api.send(&Call::get(url.clone())).await {
            Ok(reply) => Ok(Some(reply.body)),
            Err(failure) if failure.code() == 404 => Ok(None),
            Err(failure) => Err(self
                .api
                .explain(&failure, format_args!("cannot read {url}"))),
        }
    }
}

fn versions(group: &Value) -> impl Iterator<Item = &str> {
    group["versions"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|version| text(&version["groupVersion"]))
}

fn unreadable(what: &str) -> Error {
    Error::new(
        ErrorKind::Unreachable,
        format!("the answer for {what} is not that of a Kubernetes API server"),
    )
}
