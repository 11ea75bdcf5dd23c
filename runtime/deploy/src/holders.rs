//! Finding the Service that has the node port or the address which another asks for.

use serde_json::Value;

use super::cluster::{Api, Call, Failure, Resource};
use super::desired::Desired;
use super::{ObjectId, items};
use crate::{Error, ErrorKind};

/// The server says that a port is taken, but not by whom.
pub(crate) async fn find(
    api: &Api,
    id: &ObjectId,
    desired: &Desired,
    failure: &Failure,
) -> Option<ObjectId> {
    if !id.is("", "Service") || !failure.is_allocated() {
        return None;
    }
    let (services, wanted) = (Resource::services(), allocations(&desired.object));
    let all = match api.list_all(&Call::get(services.url(None))).await {
        Ok(all) => all,
        Err(_) => api
            .list_all(&Call::get(services.url(id.namespace.as_deref())))
            .await
            .ok()?,
    };
    let holders = all.iter().filter(|service| {
        allocations(service)
            .iter()
            .any(|held| wanted.contains(held))
    });
    holders
        .map(|service| services.of_item(service).id)
        .find(|holder| holder != id)
}

fn allocations(service: &Value) -> Vec<&Value> {
    let spec = &service["spec"];
    let mut all = vec![&spec["clusterIP"], &spec["healthCheckNodePort"]];
    all.extend(items(&spec["clusterIPs"]));
    all.extend(items(&spec["ports"]).iter().map(|port| &port["nodePort"]));
    all.retain(|value| !value.is_null() && **value != "None" && **value != "" && **value != 0);
    all
}

pub(crate) fn refusal(holder: &ObjectId) -> Error {
    let help = "choose another, or remove that Service first; what has left the graph is pruned only at the end";
    Error::new(
        ErrorKind::Rejected,
        format!("its node port or address is already allocated to {holder}\n  help: {help}"),
    )
}
