//! Talking to the API server. Nothing in here knows of graphs or inventories.

mod api;
mod discovery;
mod failure;
mod served;
mod snapshot;
mod watch;

pub(super) use api::{Api, Call, PATCH_MANAGER, Reply, Tenure};
pub(super) use discovery::{Catalog, Resource, Target};
pub(super) use failure::Failure;
pub(super) use snapshot::Snapshot;
pub(super) use watch::Watches;
