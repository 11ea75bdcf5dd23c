//! A pending claim that will be bound only once a Pod uses it, which counts as ready.

use crdsmith_check::{Evaluator, ReadinessSource, State, Verdict};
use serde_json::Value;

use crate::cluster::{Api, Call, Resource};
use crate::object::{is_terminating, namespace_of, uid};
use crate::workload;

const MODE: &str = "WaitForFirstConsumer";

/// A verdict of ready, if it is such a claim.
pub(crate) async fn waits_for_consumer(
    api: &Api,
    evaluator: &Evaluator,
    claim: &Value,
) -> Option<Verdict> {
    let is_pending = claim["status"]["phase"] == "Pending" && !is_terminating(claim);
    // A user's own rule means what it says.
    let is_standard = evaluator.source() != ReadinessSource::Rule;
    let class = workload::storage_class(claim);
    if !is_pending || !is_standard || class.is_empty() {
        return None;
    }
    let class = Resource::storage_classes().object("", class);
    let waits = match api.get(&class).await {
        Ok(class) => class?["volumeBindingMode"] == MODE,
        // Namespaced rights do not reach a StorageClass, but the volume controller says the same in
        // an event.
        Err(_) => has_event(api, claim, MODE).await,
    };
    waits.then(|| Verdict::new(State::Ready, MODE, "it is bound once a Pod uses it"))
}

pub(crate) async fn has_event(api: &Api, object: &Value, reason: &str) -> bool {
    let events = Call::get(Resource::events().url(Some(namespace_of(object))));
    let selector = format!("involvedObject.uid={},reason={reason}", uid(object));
    let events = api.list_all(&events.with("fieldSelector", &selector)).await;
    events.is_ok_and(|events| !events.is_empty())
}
