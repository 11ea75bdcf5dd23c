//! Whether deleting a namespace would destroy anything of somebody else's.

use std::collections::HashSet;
use std::time::Duration;

use futures::future::try_join_all;
use serde_json::Value;

use crate::cluster::{Call, Resource};
use crate::inventory::INSTANCE_OF;
use crate::marks::Marks;
use crate::object::INSTANCE_LABEL;
use crate::session::Session;
use crate::{Error, ErrorKind};
use crate::{group_of, is_terminating, items, text, uid};

const DISCOVERY_RETRIES: usize = 4;

struct Survey<'a> {
    session: &'a Session,
    namespace: &'a str,
    /// The UIDs of the objects that are being deleted anyway.
    doomed: &'a HashSet<String>,
    namespaced_kinds: HashSet<&'a str>,
}

/// One object that is not ours to delete, as `Kind name`. It fails unless every kind could be listed.
pub(super) async fn find(
    session: &Session,
    namespace: &str,
    doomed: &HashSet<String>,
) -> Result<Option<String>, Error> {
    for _ in 0..DISCOVERY_RETRIES {
        match survey(session, namespace, doomed).await {
            // Discovery still names the kind of a CRD that has just been deleted.
            Err(error) if error.kind() == ErrorKind::Rejected => {
                tokio::time::sleep(Duration::from_millis(500)).await
            }
            settled => return settled,
        }
    }
    survey(session, namespace, doomed).await
}

async fn survey(
    session: &Session,
    namespace: &str,
    doomed: &HashSet<String>,
) -> Result<Option<String>, Error> {
    let (mut kinds, errors) = session.catalog.stored_kinds().await?;
    if let Some(error) = errors.into_iter().next() {
        return Err(error);
    }
    kinds.retain(|kind| kind.namespaced);
    let survey = Survey {
        session,
        namespace,
        doomed,
        namespaced_kinds: kinds.iter().map(|it| &*it.kind).collect(),
    };
    let is_event = |kind: &Resource| {
        kind.kind == "Event" && ["", "events.k8s.io"].contains(&group_of(&kind.api_version))
    };
    let searches: Vec<_> = kinds
        .iter()
        .filter(|kind| !is_event(kind))
        .map(|kind| survey.search(kind))
        .collect();
    Ok(try_join_all(searches).await?.into_iter().flatten().next())
}

/// The metadata of the first object of a kind that `fits`, in one namespace or in all.
pub(super) async fn first(
    session: &Session,
    kind: &Resource,
    namespace: Option<&str>,
    fits: impl Fn(&Value) -> bool,
) -> Result<Option<Value>, Error> {
    let (api, mut found) = (&session.api, None);
    let look = |objects: Vec<Value>| {
        found = objects.into_iter().find(&fits);
        found.is_none()
    };
    match api
        .list(&Call::get(kind.url(namespace)).metadata_only(), look)
        .await
    {
        Ok(_) => Ok(found),
        Err(failure) => Err(api.explain(&failure, format_args!("cannot list its {}", kind.plural))),
    }
}

impl Survey<'_> {
    async fn search(&self, kind: &Resource) -> Result<Option<String>, Error> {
        let found = first(self.session, kind, Some(self.namespace), |object| {
            !self.is_expendable(kind, object)
        })
        .await?;
        Ok(found.map(|object| format!("{} {}", kind.kind, text(&object["metadata"]["name"]))))
    }

    fn is_expendable(&self, kind: &Resource, object: &Value) -> bool {
        let (metadata, instance) = (&object["metadata"], &self.session.owner.name);
        let is_our_state = metadata["labels"][INSTANCE_OF] == *instance
            && self.namespace == self.session.owner.namespace;
        // Its owner is judged in its place. One outside the namespace would not be, unless it is ours.
        let is_child = items(&metadata["ownerReferences"]).iter().any(|owner| {
            self.namespaced_kinds.contains(text(&owner["kind"]))
                || self.doomed.contains(text(&owner["uid"]))
        });
        let core_kind = if kind.api_version == "v1" {
            kind.kind.as_str()
        } else {
            ""
        };
        match (core_kind, text(&metadata["name"])) {
            _ if self.doomed.contains(uid(object)) || is_terminating(object) => true,
            ("ServiceAccount", "default") | ("ConfigMap", "kube-root-ca.crt") => true,
            ("PersistentVolumeClaim", _) => false,
            ("Secret" | "ConfigMap", _) if Marks::of_object(object).keeper().is_some() => false,
            // They follow their Service without naming it as their owner.
            ("Endpoints", _) => is_child || metadata["labels"][INSTANCE_LABEL] == *instance,
            _ => is_child || is_our_state,
        }
    }
}
