//! Whether deleting a namespace would destroy anything of somebody else's.

use std::collections::HashSet;
use std::time::Duration;

use crdsmith_schema::group_of;
use crdsmith_schema::json::{items, text};
use futures::future::try_join_all;
use serde_json::Value;

use super::Uids;
use crate::cluster::{Api, Call, Resource};
use crate::inventory::INSTANCE_OF;
use crate::object::marks::Marks;
use crate::object::{is_terminating, name_of, uid};
use crate::session::Session;
use crate::{ErrorKind, Result};

const DISCOVERY_RETRIES: usize = 4;
const DISCOVERY_LAG: Duration = Duration::from_millis(500);

struct Search<'a> {
    session: &'a Session,
    namespace: &'a str,
    deleting: &'a Uids,
    namespaced_kinds: HashSet<&'a str>,
}

/// One object that is not ours to delete, as `Kind name`. It fails unless every kind could be
/// listed.
pub(super) async fn find(
    session: &Session,
    namespace: &str,
    deleting: &Uids,
) -> Result<Option<String>> {
    for _ in 0..DISCOVERY_RETRIES {
        match find_once(session, namespace, deleting).await {
            // Discovery still names the kind of a CRD that has just been deleted.
            Err(error) if error.kind() == ErrorKind::Rejected => {}
            settled => return settled,
        }
        tokio::time::sleep(DISCOVERY_LAG).await;
    }
    find_once(session, namespace, deleting).await
}

async fn find_once(session: &Session, namespace: &str, deleting: &Uids) -> Result<Option<String>> {
    let (mut kinds, errors) = session.discovery.stored_kinds().await?;
    if let Some(error) = errors.into_iter().next() {
        return Err(error);
    }
    kinds.retain(|kind| kind.namespaced);
    let search = Search {
        session,
        namespace,
        deleting,
        namespaced_kinds: kinds.iter().map(|kind| &*kind.kind).collect(),
    };
    let searches: Vec<_> = kinds.iter().map(|kind| search.of_kind(kind)).collect();
    Ok(try_join_all(searches).await?.into_iter().flatten().next())
}

/// The metadata of the first object of a kind that `fits`, in one namespace or in all.
pub(super) async fn first(
    api: &Api,
    kind: &Resource,
    namespace: Option<&str>,
    fits: impl Fn(&Value) -> bool,
) -> Result<Option<Value>> {
    let call = Call::get(kind.url(namespace)).metadata_only();
    let mut found = None;
    let look = |objects: Vec<Value>| {
        found = objects.into_iter().find(&fits);
        found.is_none()
    };
    match api.list(&call, look).await {
        Ok(_) => Ok(found),
        Err(failure) => Err(api.explain(&failure, format!("cannot list its {}", kind.plural))),
    }
}

impl Search<'_> {
    async fn of_kind(&self, kind: &Resource) -> Result<Option<String>> {
        if kind.kind == "Event" && matches!(group_of(&kind.api_version), "" | "events.k8s.io") {
            return Ok(None);
        }
        let stays = |object: &Value| !self.is_expendable(kind, object);
        let found = first(&self.session.api, kind, Some(self.namespace), stays).await?;
        Ok(found.map(|object| format!("{} {}", kind.kind, name_of(&object))))
    }

    fn is_expendable(&self, kind: &Resource, object: &Value) -> bool {
        if self.deleting.contains(uid(object)) || is_terminating(object) {
            return true;
        }
        let (metadata, instance) = (&object["metadata"], &self.session.owner);
        let is_our_state = metadata["labels"][INSTANCE_OF] == instance.name
            && self.namespace == instance.namespace;
        // Its owner is judged in its place. One outside the namespace would not be, unless it is
        // ours.
        let is_child = items(&metadata["ownerReferences"]).iter().any(|owner| {
            self.namespaced_kinds.contains(text(&owner["kind"]))
                || self.deleting.contains(text(&owner["uid"]))
        });
        match (kind.api_version.as_str(), kind.kind.as_str()) {
            ("v1", "ServiceAccount") if name_of(object) == "default" => true,
            ("v1", "ConfigMap") if name_of(object) == "kube-root-ca.crt" => true,
            ("v1", "PersistentVolumeClaim") => false,
            ("v1", "Secret" | "ConfigMap") if Marks::of_object(object).keeper().is_some() => false,
            // They follow their Service without naming it as their owner.
            ("v1", "Endpoints") => is_child || instance.has_labelled(object),
            _ => is_child || is_our_state,
        }
    }
}
