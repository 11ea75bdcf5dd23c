//! Which claims and volumes would go with the objects that are about to be deleted.
//!
//! The search starts at the claims and climbs to their [parents](super::parents), since a child names its parent and
//! nothing lists the children of an object.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use futures::future::join_all;
use serde_json::Value;

use super::parents::{self, Finder};
use crate::cluster::{Call, Resource};
use crate::object::Live;
use crate::session::Session;
use crate::{Error, ErrorKind};
use crate::{ObjectId, is_terminating, uid};

/// Past this many namespaces, one list of the whole cluster is cheaper.
const MAX_LISTS: usize = 4;

#[derive(Default)]
pub(crate) struct Cascade {
    /// By the UID of the object whose deletion would take them.
    taken: HashMap<String, Vec<(ObjectId, String)>>,
    /// The namespaces in which some claim's parents are not known, and why.
    doubts: HashMap<String, String>,
    /// The namespaces in which reading a claim's parent has failed.
    failures: HashMap<String, Error>,
}

impl Cascade {
    /// Besides claims and volumes, it looks after the `kept` objects.
    pub(crate) async fn find(
        session: &Session,
        doomed: &[Live<'_>],
        kept: &[Live<'_>],
    ) -> Result<Self, Error> {
        let mut cascade = Self::default();
        if doomed.is_empty() {
            return Ok(cascade);
        }
        let mut starts = cascade.list_storage(session, doomed).await?;
        starts.extend(
            kept.iter()
                .map(|live| (live.id.clone(), live.object.clone())),
        );
        let mut seen = HashSet::new();
        starts.retain(|(_, object)| !is_terminating(object) && seen.insert(uid(object).to_owned()));

        let finder = Finder::new(session, doomed);
        let climbs: Vec<_> = starts
            .iter()
            .map(|(id, object)| finder.doomed_ancestors(id, object))
            .collect();
        for ((id, object), ancestors) in starts.iter().zip(join_all(climbs).await) {
            if let Some(error) = ancestors.failure {
                let error = error.about(format_args!("cannot tell what {id} belongs to"));
                cascade
                    .failures
                    .insert(id.namespace_or_empty().to_owned(), error);
            }
            for ancestor in ancestors.doomed {
                cascade
                    .taken
                    .entry(ancestor)
                    .or_default()
                    .push((id.clone(), uid(object).to_owned()));
            }
            if let Some(hidden) = ancestors.unreadable {
                let doubt = format!("{hidden}, which {id} belongs to, cannot be read");
                cascade
                    .doubts
                    .insert(id.namespace_or_empty().to_owned(), doubt);
            }
        }
        Ok(cascade)
    }

    /// The metadata of the claims and volumes that could belong to the doomed objects.
    async fn list_storage(
        &mut self,
        session: &Session,
        doomed: &[Live<'_>],
    ) -> Result<Vec<(ObjectId, Value)>, Error> {
        let namespaces: BTreeSet<&str> = doomed
            .iter()
            .flat_map(|live| parents::namespaces_reached(*live))
            .collect();
        let reaches_far = doomed
            .iter()
            .any(|live| live.id.is_custom() || live.id.namespace.is_none());
        let mut found = Vec::new();
        if reaches_far {
            found.extend(
                list(session, Resource::volumes(), None)
                    .await?
                    .unwrap_or_default(),
            );
        }
        if (reaches_far || namespaces.len() > MAX_LISTS)
            && let Some(claims) = list(session, Resource::claims(), None).await?
        {
            found.extend(
                claims
                    .into_iter()
                    .filter(|(id, _)| reaches_far || namespaces.contains(id.namespace_or_empty())),
            );
            return Ok(found);
        }
        let lists: Vec<_> = namespaces
            .iter()
            .map(|name| list(session, Resource::claims(), Some(name)))
            .collect();
        for (namespace, claims) in namespaces.iter().zip(join_all(lists).await) {
            match claims? {
                Some(claims) => found.extend(claims),
                None => {
                    let doubt = format!("this identity may not list the claims in {namespace}");
                    self.doubts.insert((*namespace).to_owned(), doubt);
                }
            }
        }
        Ok(found)
    }

    /// What would go with an object, each with its UID.
    pub(crate) fn taken_by(&self, live: Live<'_>) -> &[(ObjectId, String)] {
        self.taken.get(uid(live.object)).map_or(&[], Vec::as_slice)
    }

    /// Why it is not known what would go with an object. A claim elsewhere does not hold up the whole cluster.
    pub(crate) fn failure(&self, live: Live<'_>) -> Option<&Error> {
        parents::namespaces_reached(live)
            .into_iter()
            .find_map(|namespace| self.failures.get(namespace))
    }

    /// Why an object of a kind that can hold claims is not known to hold none.
    pub(crate) fn doubt(&self, live: Live<'_>) -> Option<String> {
        if parents::installs_elsewhere(live) {
            return Some("it installs into another cluster".to_owned());
        }
        let deletes_claims =
            live.object["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete";
        if !live.id.is_custom() && !deletes_claims {
            return None;
        }
        parents::namespaces_reached(live)
            .into_iter()
            .find_map(|namespace| self.doubts.get(namespace))
            .cloned()
    }
}

/// `None` if this identity may not list them.
async fn list(
    session: &Session,
    resource: Arc<Resource>,
    namespace: Option<&str>,
) -> Result<Option<Vec<(ObjectId, Value)>>, Error> {
    match session
        .api
        .list_all(&Call::get(resource.url(namespace)).metadata_only())
        .await
    {
        Ok(all) => Ok(Some(
            all.into_iter()
                .map(|item| (resource.of_item(&item).id, item))
                .collect(),
        )),
        Err(failure) if failure.kind() == ErrorKind::Forbidden => Ok(None),
        Err(failure) => Err(session.api.explain(
            &failure,
            format_args!("cannot list the {}", resource.plural),
        )),
    }
}
