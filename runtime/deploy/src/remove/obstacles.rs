//! Objects that must stay for the sake of others: namespaces, CRDs and volumes.

use std::collections::HashSet;

use serde_json::Value;

use super::cascade::Cascade;
use super::{Fate, Retention, occupants, parents, policy};
use crate::Error;
use crate::cluster::{Resource, Target};
use crate::object::{Live, is_true};
use crate::session::Session;
use crate::{ObjectId, is_terminating, items, text, uid};

/// What keeps an object from being deleted, given the UIDs of those that are being deleted anyway.
pub(super) async fn obstacle(
    session: &Session,
    target: &Target,
    doomed: &HashSet<String>,
) -> Option<Fate> {
    let occupied = (Retention::Occupied, "it holds others' objects, such as");
    let ((reason, words), found) = match &target.id {
        id if id.is_namespace() => (occupied, occupants::find(session, &id.name, doomed).await),
        id if id.is_crd() => (occupied, object_of_kind(session, target, doomed).await),
        id if id.is_volume() => (
            (Retention::InUse, "it is bound to"),
            claim_of(session, target, doomed).await,
        ),
        _ => return None,
    };
    match found {
        Ok(other) => Some(Fate::Retained(reason, format!("{words} {}", other?))),
        Err(error) => Some(Fate::unreadable(&error)),
    }
}

/// Why an object may not be deleted to be created again.
pub(crate) async fn objection(
    session: &Session,
    target: &Target,
    live: &Value,
    is_persistent: bool,
) -> Option<String> {
    let cause = if is_persistent && !policy::is_confirmed(session, &target.id) {
        "it is persistent\n  help: confirm it by name (--confirm)".to_owned()
    } else {
        let fate = match spared(session, &target.id, live).await {
            Some(fate) => fate,
            None => obstacle(session, target, &HashSet::new()).await?,
        };
        explanation(fate)?
    };
    Some(format!(
        "an immutable field has changed, so it would have to be recreated, but {cause}"
    ))
}

/// Why an update that would make its controller delete claims may not be made. `sent` is what the graph asks for.
pub(crate) async fn objection_to_update(
    session: &Session,
    id: &ObjectId,
    before: &Value,
    sent: &Value,
    after: &Value,
) -> Option<String> {
    let (live, spec) = (Live { id, object: before }, &after["spec"]);
    if policy::is_confirmed(session, id) {
        return None;
    }
    // A count that the manifest gives is meant. One that it has dropped falls back to a default.
    let shrinks = sent["spec"]["replicas"].is_null()
        && spec["replicas"].as_u64() < before["spec"]["replicas"].as_u64();
    if shrinks && spec["persistentVolumeClaimRetentionPolicy"]["whenScaled"] == "Delete" {
        let cause = format!(
            "without `replicas` it shrinks to {}, which deletes the claims of its other Pods",
            spec["replicas"]
        );
        return Some(format!(
            "{cause}\n  help: set `replicas`, or confirm it (--confirm {})",
            policy::spelling(session, id)
        ));
    }
    if !parents::is_reinstalled(live, after) {
        return None;
    }
    let cause = explanation(holds_data(session, live).await?)?;
    Some(format!(
        "Flux would uninstall the release to give it another name, namespace or chart, and {cause}"
    ))
}

fn explanation(fate: Fate) -> Option<String> {
    match fate {
        Fate::Retained(_, message) => Some(message),
        Fate::Failed(_, error) => Some(error.to_string()),
        _ => None,
    }
}

/// What keeps one object by itself: its marks, or the claims that would go with it.
pub(super) async fn spared(session: &Session, id: &ObjectId, object: &Value) -> Option<Fate> {
    if let Some(fate) = policy::marked(session, id, object) {
        return Some(fate);
    }
    holds_data(session, Live { id, object }).await
}

async fn holds_data(session: &Session, live: Live<'_>) -> Option<Fate> {
    match Cascade::find(session, &[live], &[]).await {
        Ok(cascade) => policy::holds_data(session, &cascade, live, &HashSet::new(), |_| false),
        Err(error) => Some(Fate::unreadable(&error)),
    }
}

async fn object_of_kind(
    session: &Session,
    crd: &Target,
    doomed: &HashSet<String>,
) -> Result<Option<String>, Error> {
    let Some(crd) = session
        .api
        .get(crd)
        .await?
        .filter(|crd| is_true(crd, "Established") && !is_terminating(crd))
    else {
        return Ok(None);
    };
    let (spec, names) = (&crd["spec"], &crd["spec"]["names"]);
    // The stored version needs no conversion webhook, which may have gone already.
    let version = items(&spec["versions"])
        .iter()
        .max_by_key(|it| (it["served"] == true, it["storage"] == true));
    let api_version = format!(
        "{}/{}",
        text(&spec["group"]),
        version.map_or("", |it| text(&it["name"]))
    );
    let kind = Resource::new(
        &api_version,
        text(&names["kind"]),
        text(&names["plural"]),
        spec["scope"] == "Namespaced",
    );
    let is_going = |object: &Value| {
        let mut owners = items(&object["metadata"]["ownerReferences"]).iter();
        is_terminating(object)
            || doomed.contains(uid(object))
            || owners.any(|it| doomed.contains(text(&it["uid"])))
    };
    let found = occupants::first(session, &kind, None, |object| !is_going(object)).await?;
    Ok(found.map(|it| kind.of_item(&it).id.to_string()))
}

async fn claim_of(
    session: &Session,
    volume: &Target,
    doomed: &HashSet<String>,
) -> Result<Option<String>, Error> {
    let volume = session.api.get(volume).await?.unwrap_or_default();
    let reference = &volume["spec"]["claimRef"];
    let Some(bound_uid) = reference["uid"]
        .as_str()
        .filter(|uid| !doomed.contains(*uid))
    else {
        return Ok(None);
    };
    let claim = Resource::claims().object(text(&reference["namespace"]), text(&reference["name"]));
    let stays = session
        .api
        .get(&claim)
        .await?
        .is_some_and(|live| uid(&live) == bound_uid && !is_terminating(&live));
    Ok(stays.then(|| claim.id.to_string()))
}
