//! Finding an instance's objects again after its inventory has been lost.

use crdsmith_check::Evaluator;
use futures::future::join_all;
use serde_json::Value;

use crate::cluster::{Call, Resource};
use crate::inventory::{Inventory, Position, Record, Relation};
use crate::kinds::Rule;
use crate::session::Session;
use crate::{is_terminating, uid};

/// Puts on record each object that the instance has written, as far as this identity can list them.
///
/// Whether one was persistent or scoped is lost too, so each is persistent until an apply has it in its graph again.
pub(crate) async fn recover_lost_records(session: &Session, inventory: &Inventory) {
    let Ok((kinds, _)) = session.catalog.stored_kinds().await else {
        return;
    };
    let lists: Vec<_> = kinds.iter().map(|kind| labelled(session, kind)).collect();
    let rule = Rule::new(Evaluator::exists(), false);
    let mut count = 0;
    for (kind, objects) in kinds.iter().zip(join_all(lists).await) {
        // Operators copy the label, but not the manager.
        for live in objects
            .iter()
            .filter(|live| session.owner.owns(live, None) && !is_terminating(live))
        {
            let object = kind.of_item(live).id;
            if object == session.home().id {
                continue;
            }
            let record = Record {
                object,
                node: format!("recovered{count}"),
                item: None,
                relation: Relation::Managed,
                uid: Some(uid(live).to_owned()),
                needs: Vec::new(),
                scopes: Default::default(),
                persistent: true,
                stale: true,
                finished: false,
                secret: Default::default(),
                digest: None,
                rule: rule.json.clone(),
            };
            inventory.edit(|contents| contents.put(Position::Stored(count), record));
            count += 1;
        }
    }
    if count > 0 {
        let warning = format!(
            "its inventory is missing, so {count} objects that it has written are put on record again"
        );
        session.reporter.warn(&session.reporter.instance(), warning);
    }
}

async fn labelled(session: &Session, kind: &Resource) -> Vec<Value> {
    let list = |namespace| {
        Call::get(kind.url(namespace))
            .with("labelSelector", &session.owner.selector())
            .metadata_only()
    };
    match session.api.list_all(&list(None)).await {
        Ok(all) => all,
        Err(_) if kind.namespaced => session
            .api
            .list_all(&list(Some(&session.owner.namespace)))
            .await
            .unwrap_or_default(),
        Err(_) => Vec::new(),
    }
}
