//! Deleting recorded objects, for a delete, a prune and a rollback alike.
//!
//! A [`Removal`] first decides which objects may go ([`triage`]), and then deletes them in order ([`sequence`]).

mod cascade;
mod instance;
mod needed;
mod obstacles;
mod occupants;
mod parents;
pub(crate) mod policy;
mod releases;
mod removal;
mod result;
mod sequence;
pub(crate) mod state;
mod triage;
mod updates;

pub(crate) use instance::{conclude, delete, dry_run};
pub(crate) use releases::HANDFUL;
pub(crate) use removal::Removal;
pub use result::{Blocker, Deletion, Remaining, Retained, Retention};
pub(crate) use state::describe_blockers;
pub(crate) use updates::{refusal_to_recreate, refusal_to_update};

/// The UIDs of the objects that a run is deleting.
type Uids = std::collections::HashSet<String>;

// The former names.
use crate::inventory::Inventory;
use crate::session::Session;
pub(crate) use instance::dry_run as rehearse;
use serde_json::Value;
pub(crate) async fn objection(
    session: &Session,
    target: &crate::cluster::Target,
    live: &Value,
    is_persistent: bool,
) -> Option<String> {
    Some(
        refusal_to_recreate(session, target, live, is_persistent)
            .await?
            .to_string(),
    )
}
pub(crate) async fn objection_to_update(
    session: &Session,
    id: &crate::ObjectId,
    before: &Value,
    sent: &Value,
    after: &Value,
) -> Option<String> {
    Some(
        refusal_to_update(session, id, before, sent, after)
            .await?
            .to_string(),
    )
}
pub(crate) fn check_settings<'a>(
    session: &Session,
    inventory: &Inventory,
    scopes: impl IntoIterator<Item = &'a String>,
) -> Result<(), crate::Error> {
    session.check_settings(inventory, scopes)
}
pub(crate) async fn recover_lost_records(session: &Session, inventory: &Inventory) {
    session.recover_lost_records(inventory).await;
}
impl Removal<'_> {
    pub(crate) async fn rehearse(self) -> (Deletion, std::collections::HashSet<String>) {
        self.dry_run().await
    }
}
