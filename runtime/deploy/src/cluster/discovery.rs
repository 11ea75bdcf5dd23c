//! Which kinds the cluster serves. Only the groups in use are asked for.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crdsmith_schema::json::{items, text};
use crdsmith_schema::{group_of, split_api_version};
use futures::future::join_all;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResourceList;
use serde_json::Value;
use tokio::time::Instant;

use super::call::escape;
use super::resource::version_url;
use super::{Api, Resource, Target, served};
use crate::util::lock;
use crate::{Error, ErrorKind, ObjectId, Result};

/// Callers that miss a kind at the same time share one request.
const FRESH_FOR: Duration = Duration::from_millis(10);

/// What one API version serves.
#[derive(Default)]
struct Served {
    read_at: Option<Instant>,
    resources: Vec<Arc<Resource>>,
}

impl Served {
    fn find(&self, kind: &str) -> Option<Arc<Resource>> {
        let found = self.resources.iter().find(|found| found.kind == kind);
        found.cloned()
    }
}

pub(crate) struct Discovery {
    api: Api,
    versions: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Served>>>>,
}

impl Discovery {
    pub(crate) fn new(api: Api) -> Self {
        let versions = Mutex::default();
        Self { api, versions }
    }

    /// A kind that is missing is asked for again each time, since it may have been installed.
    pub(crate) async fn find(
        &self,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<Arc<Resource>>> {
        let served = Arc::clone(lock(&self.versions).entry(api_version.into()).or_default());
        let mut served = served.lock().await;
        let is_stale = served.read_at.is_none_or(|time| time.elapsed() > FRESH_FOR);
        if is_stale && served.find(kind).is_none() {
            served.resources = Box::pin(self.resources(api_version)).await?;
            served.read_at = Some(Instant::now());
        }
        Ok(served.find(kind))
    }

    /// An object that was recorded earlier, in another version if its own is served no more.
    pub(crate) async fn locate(&self, id: &ObjectId) -> Result<Option<Target>> {
        let resource = self.find_in_any_version(&id.api_version, &id.kind).await?;
        Ok(resource.map(|resource| resource.at(id)))
    }

    /// As [`locate`](Self::locate) for each object that is given. A kind is looked up once, even if
    /// it is missing.
    pub(crate) async fn locate_all(
        &self,
        ids: Vec<Option<&ObjectId>>,
    ) -> Vec<Result<Option<Target>>> {
        let mut kinds = HashMap::new();
        let mut targets = Vec::new();
        for id in ids {
            let Some(id) = id else {
                targets.push(Ok(None));
                continue;
            };
            let key = (&id.api_version, &id.kind);
            if let Entry::Vacant(entry) = kinds.entry(key) {
                entry.insert(self.find_in_any_version(&id.api_version, &id.kind).await);
            }
            targets.push(kinds[&key].clone().map(|found| Some(found?.at(id))));
        }
        targets
    }

    /// As [`find`](Self::find), but in another version of the group if this one is not served.
    pub(crate) async fn find_in_any_version(
        &self,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<Arc<Resource>>> {
        let found = self.find(api_version, kind).await?;
        let group = group_of(api_version);
        if found.is_some() || group.is_empty() {
            return Ok(found);
        }
        let group = self.read(&format!("/apis/{}", escape(group))).await?;
        for version in group.iter().flat_map(versions) {
            if let Some(resource) = self.find(version, kind).await? {
                return Ok(Some(resource));
            }
        }
        Ok(None)
    }

    /// Every kind whose objects can be listed and deleted, once, and the errors of the groups that
    /// did not answer.
    pub(crate) async fn stored_kinds(&self) -> Result<(Vec<Arc<Resource>>, Vec<Error>)> {
        let list = self.read("/apis").await?.unwrap_or_default();
        let Some(groups) = list["groups"].as_array() else {
            return Err(unreadable("/apis"));
        };
        let mut all = vec!["v1"];
        all.extend(groups.iter().flat_map(versions));
        let (mut kinds, mut errors) = (Vec::new(), Vec::new());
        for found in join_all(all.iter().map(|version| self.resources(version))).await {
            match found {
                Ok(resources) => kinds.extend(resources),
                Err(error) => errors.push(error),
            }
        }
        let mut seen = HashSet::new();
        kinds.retain(|kind| {
            let group = group_of(&kind.api_version).to_owned();
            kind.is_stored && seen.insert((group, kind.kind.clone()))
        });
        Ok((kinds, errors))
    }

    async fn resources(&self, api_version: &str) -> Result<Vec<Arc<Resource>>> {
        let (group, version) = split_api_version(api_version);
        let url = version_url(api_version);
        let list = tokio::select! {
            list = self.read(&url) => list?,
            error = served::until_unavailable(&self.api, group, version) => return Err(error),
        };
        let Some(list) = list else {
            return Ok(Vec::new());
        };
        let list: APIResourceList = serde_json::from_value(list)
            .map_err(|error| unreadable(api_version).with_source(error))?;
        let names: HashSet<&str> = list.resources.iter().map(|found| &*found.name).collect();
        let mut resources = Vec::new();
        for found in &list.resources {
            if found.name.contains('/') {
                continue;
            }
            let has_subresource = |name| names.contains(&*format!("{}/{name}", found.name));
            let allows = |verb| found.verbs.iter().any(|allowed| allowed == verb);
            resources.push(Arc::new(Resource {
                api_version: api_version.to_owned(),
                kind: found.kind.clone(),
                plural: found.name.clone(),
                namespaced: found.namespaced,
                has_status_subresource: has_subresource("status"),
                has_scale_subresource: has_subresource("scale"),
                is_stored: allows("list") && allows("delete"),
            }));
        }
        Ok(resources)
    }

    async fn read(&self, url: &str) -> Result<Option<Value>> {
        self.api.get_url(url.to_owned(), url).await
    }
}

fn versions(group: &Value) -> impl Iterator<Item = &str> {
    let versions = items(&group["versions"]).iter();
    versions.map(|version| text(&version["groupVersion"]))
}

fn unreadable(what: &str) -> Error {
    let message = format!("the answer for {what} is not that of a Kubernetes API server");
    Error::new(ErrorKind::Unreachable, message)
}
